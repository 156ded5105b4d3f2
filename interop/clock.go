package interop

import (
	"context"
	"net"
	"time"

	"github.com/rqctls/rqctls/tlsext"
)

// A clockedConn adds up the time spent in the socket, which is mostly waiting for the peer.
type clockedConn struct {
	net.Conn
	blocked time.Duration
}

func (c *clockedConn) Read(p []byte) (int, error)  { return c.clock(c.Conn.Read, p) }
func (c *clockedConn) Write(p []byte) (int, error) { return c.clock(c.Conn.Write, p) }

func (c *clockedConn) clock(transfer func([]byte) (int, error), p []byte) (int, error) {
	start := time.Now()
	n, err := transfer(p)
	c.blocked += time.Since(start)
	return n, err
}

type side func(net.Conn, *tlsext.Config) *tlsext.Conn

// shake runs one side's handshake, and returns its whole time and its own share.
func (s side) shake(ctx context.Context, raw net.Conn, config *tlsext.Config, timeout time.Duration) (conn *tlsext.Conn, whole, own float64, err error) {
	raw.SetDeadline(time.Now().Add(timeout))
	clocked := &clockedConn{Conn: raw}
	conn = s(clocked, config)
	start := time.Now()
	err = conn.HandshakeContext(ctx)
	elapsed := time.Since(start)
	return conn, microseconds(elapsed), microseconds(elapsed - clocked.blocked), err
}

func dial(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
	return (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
}

// listen returns a loopback listener that lasts as long as ctx.
func listen(ctx context.Context) (*net.TCPListener, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err == nil {
		context.AfterFunc(ctx, func() { listener.Close() })
	}
	return listener, err
}
