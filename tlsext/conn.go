package tlsext

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rqctls/rqctls/tlsext/internal/schedule"
)

// A Conn is a TLS connection, and behaves as a tls.Conn does.
type Conn struct {
	conn     net.Conn
	config   Config
	isClient bool
	dialed   string // the host that Dial was given, for want of a ServerName

	handshakeMu  sync.Mutex
	handshakeErr error
	established  atomic.Bool
	closed       atomic.Bool

	// The handshake sets these, and they do not change afterwards.
	state      tls.ConnectionState
	group      string
	messages   []Message
	exporter   schedule.Secret
	resumption *resumption
	handedTo   otherStack

	in  inbound
	out outbound
}

// A Message is one part of a handshake as it crossed the wire.
type Message struct {
	Name       string `json:"name"`
	FromClient bool   `json:"from_client"`
	// Bytes includes the header and tag of each record that begins with this message
	// or within it.
	Bytes int `json:"bytes"`
}

// blankState comes from crypto/tls because ExportKeyingMaterial panics on a state
// built from nothing. On this one it returns an error.
var blankState = tls.Client(nil, &tls.Config{Renegotiation: tls.RenegotiateOnceAsClient}).ConnectionState()

// Client returns the client's side of a connection over conn. The config needs a
// TLS.ServerName, or TLS.InsecureSkipVerify.
func Client(conn net.Conn, config *Config) *Conn { return newConn(conn, config, true) }

// Server returns the server's side of a connection over conn.
func Server(conn net.Conn, config *Config) *Conn { return newConn(conn, config, false) }

func newConn(conn net.Conn, config *Config, isClient bool) *Conn {
	c := &Conn{conn: conn, isClient: isClient, state: blankState}
	if config != nil {
		c.config = *config
	}
	c.in.records.Source, c.out.records.Sink = conn, conn
	return c
}

// Handshake runs the handshake, unless it has run. The first Read or Write calls it.
func (c *Conn) Handshake() error { return c.HandshakeContext(context.Background()) }

// HandshakeContext is Handshake, but closes the connection if ctx ends first.
//
// If either side ended the handshake with an alert, errors.As finds it in the
// error as a tls.AlertError.
func (c *Conn) HandshakeContext(ctx context.Context) (err error) {
	if c.established.Load() {
		return nil
	}
	stop := context.AfterFunc(ctx, func() { c.conn.Close() })
	defer func() {
		if !stop() {
			err = ctx.Err()
		}
	}()

	c.handshakeMu.Lock()
	defer c.handshakeMu.Unlock()
	if c.handshakeErr != nil || c.established.Load() {
		return c.handshakeErr
	}
	if c.isClient {
		err = runClient(ctx, c)
	} else {
		err = runServer(ctx, c)
	}
	if err != nil {
		c.handshakeErr = c.abort(err)
		return err
	}
	c.in.records.Release()
	c.state.HandshakeComplete = true
	c.established.Store(true)
	return nil
}

// ConnectionState describes the connection. Its CurveID is the group's code point.
// To export keying material, use the Conn's method and not the state's.
func (c *Conn) ConnectionState() tls.ConnectionState {
	c.handshakeMu.Lock()
	defer c.handshakeMu.Unlock()
	return c.state
}

// GroupName names the negotiated group, which CurveID.String cannot. It is empty
// until there is one.
func (c *Conn) GroupName() string {
	c.handshakeMu.Lock()
	defer c.handshakeMu.Unlock()
	return c.group
}

// Messages lists the handshake so far, through both Finished messages. When
// crypto/tls has taken over a TLS 1.3 handshake, its protected records, with any
// ticket, appear under the name "encrypted".
func (c *Conn) Messages() []Message {
	c.handshakeMu.Lock()
	defer c.handshakeMu.Unlock()
	return slices.Clone(c.messages)
}

func (c *Conn) note(name string, fromClient bool, wireSize int) {
	c.messages = append(c.messages, Message{name, fromClient, wireSize})
}

// noteChangeCipherSpec lists the peer's. A server's follows its HelloRetryRequest,
// though a client comes to read it only after sending the second hello.
func (c *Conn) noteChangeCipherSpec(wireSize int) {
	at := len(c.messages)
	if c.isClient && c.state.HelloRetryRequest && c.messages[at-1].FromClient {
		at = 2
	}
	c.messages = slices.Insert(c.messages, at, Message{changeCipherSpec, !c.isClient, wireSize})
}

var errTooEarly = errors.New("tlsext: the handshake has not completed")

// ExportKeyingMaterial derives length bytes that both sides agree on, as in
// RFC 8446, section 7.5.
func (c *Conn) ExportKeyingMaterial(label string, context []byte, length int) ([]byte, error) {
	switch {
	case !c.established.Load():
		return nil, errTooEarly
	case c.handedTo != nil:
		return c.handedTo.export(label, context, length)
	default:
		return c.exporter.Export(label, context, length)
	}
}

// OCSPResponse returns the response that the peer stapled, if any.
func (c *Conn) OCSPResponse() []byte { return c.ConnectionState().OCSPResponse }

// VerifyHostname checks that the server's verified certificate is valid for host.
func (c *Conn) VerifyHostname(host string) error {
	switch state := c.ConnectionState(); {
	case !c.isClient:
		return errors.New("tlsext: only a client can verify a host name")
	case !state.HandshakeComplete:
		return errTooEarly
	case len(state.VerifiedChains) == 0:
		return errors.New("tlsext: the server's certificate was not verified")
	default:
		return state.PeerCertificates[0].VerifyHostname(host)
	}
}

// NetConn returns the connection underneath.
func (c *Conn) NetConn() net.Conn { return c.conn }

// LocalAddr returns this end's address.
func (c *Conn) LocalAddr() net.Addr { return c.conn.LocalAddr() }

// RemoteAddr returns the peer's address.
func (c *Conn) RemoteAddr() net.Addr { return c.conn.RemoteAddr() }

// SetDeadline sets both the read and the write deadline.
func (c *Conn) SetDeadline(t time.Time) error { return c.conn.SetDeadline(t) }

// SetReadDeadline bounds reads. A Read that has timed out can be tried again.
func (c *Conn) SetReadDeadline(t time.Time) error { return c.conn.SetReadDeadline(t) }

// SetWriteDeadline bounds writes. Once a Write has timed out, all later ones fail.
func (c *Conn) SetWriteDeadline(t time.Time) error { return c.conn.SetWriteDeadline(t) }
