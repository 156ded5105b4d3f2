package tlsext

import (
	"context"
	"errors"
	"net"
)

// Dial connects to addr and runs the handshake. Unless the config has a
// TLS.ServerName, the certificate must be valid for addr's host.
func Dial(network, addr string, config *Config) (*Conn, error) {
	return DialWithDialer(nil, network, addr, config)
}

// DialWithDialer is Dial through dialer, whose timeout covers the handshake too.
func DialWithDialer(dialer *net.Dialer, network, addr string, config *Config) (*Conn, error) {
	return (&Dialer{dialer, config}).dial(context.Background(), network, addr)
}

// A Dialer makes client connections. Either field may be nil.
type Dialer struct {
	NetDialer *net.Dialer
	Config    *Config
}

// Dial is DialContext with no context.
func (d *Dialer) Dial(network, addr string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, addr)
}

// DialContext connects and runs the handshake, both within ctx. The result is a *Conn.
func (d *Dialer) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := d.dial(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (d *Dialer) dial(ctx context.Context, network, addr string) (*Conn, error) {
	dialer := d.NetDialer
	if dialer == nil {
		dialer = new(net.Dialer)
	}
	var cancel context.CancelFunc
	if dialer.Timeout != 0 {
		ctx, cancel = context.WithTimeout(ctx, dialer.Timeout)
		defer cancel()
	}
	if !dialer.Deadline.IsZero() {
		ctx, cancel = context.WithDeadline(ctx, dialer.Deadline)
		defer cancel()
	}
	raw, err := dialer.DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	conn := Client(raw, d.Config)
	if conn.dialed, _, err = net.SplitHostPort(addr); err != nil {
		conn.dialed = addr // a Unix socket has no port
	}
	if err := conn.HandshakeContext(ctx); err != nil {
		raw.Close()
		return nil, err
	}
	return conn, nil
}

// Listen listens on addr for connections that are each a *Conn.
func Listen(network, addr string, config *Config) (net.Listener, error) {
	if config == nil || config.TLS == nil ||
		len(config.TLS.Certificates) == 0 && config.TLS.GetCertificate == nil && config.TLS.GetConfigForClient == nil {
		return nil, errors.New("tlsext: a server needs one of tls.Config's Certificates, GetCertificate and GetConfigForClient")
	}
	if _, err := resolve(*config); err != nil {
		return nil, err
	}
	inner, err := net.Listen(network, addr)
	if err != nil {
		return nil, err
	}
	return NewListener(inner, config), nil
}

// NewListener wraps each connection from inner with Server.
func NewListener(inner net.Listener, config *Config) net.Listener { return &listener{inner, config} }

type listener struct {
	net.Listener
	config *Config
}

func (l *listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return Server(conn, l.config), nil
}
