package tlsext

import (
	"crypto/tls"
	"io"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// We write no TLS 1.2. A peer that needs it, or a client with none of our groups,
// is handed over to a stack that starts from the bytes that we have read.

type otherStack interface {
	io.ReadWriteCloser
	CloseWrite() error
	export(label string, context []byte, length int) ([]byte, error)
}

type cryptoTLSConn struct{ *tls.Conn }

func (c cryptoTLSConn) export(label string, context []byte, length int) ([]byte, error) {
	state := c.ConnectionState()
	return state.ExportKeyingMaterial(label, context, length)
}

type utlsConn struct{ *utls.UConn }

func (c utlsConn) export(label string, context []byte, length int) ([]byte, error) {
	state := c.ConnectionState()
	return state.ExportKeyingMaterial(label, context, length)
}

// handOver runs the other stack's handshake, which talks through t.
func (hs *handshake) handOver(to otherStack, t *tap, consumed []byte, run func() error, state func() tls.ConnectionState) error {
	c := hs.conn
	// The tap sees the peer's first message again.
	if c.messages = c.messages[:1]; !c.isClient {
		c.messages = nil
	}
	*t = tap{Conn: c.conn, owner: c, replay: consumed, muted: c.isClient}
	c.handedTo = to
	c.in.stream, c.in.records = nil, record.Reader{}
	err := run()
	if c.state = state(); c.state.CurveID != 0 {
		c.group = codePointName(c.state.CurveID)
	}
	t.stopWatching()
	return withAlert(err)
}

func (hs *serverHandshake) fallBack(config *tls.Config, consumed []byte) error {
	t := new(tap)
	other := tls.Server(t, config)
	return hs.handOver(cryptoTLSConn{other}, t, consumed, func() error { return other.HandshakeContext(hs.ctx) }, other.ConnectionState)
}

// fallBack lets the uTLS connection that built our hello carry on from it.
func (hs *clientHandshake) fallBack(reply *wire.ServerHello, consumed []byte) error {
	switch version := reply.LegacyVersion; {
	case reply.SignalsDowngrade() && hs.allowsVersion(tls.VersionTLS13):
		return wire.Errorf(wire.IllegalParameter, "downgrade detected: the server has TLS 1.3, but our offer of it did not arrive")
	case version >= tls.VersionTLS13:
		return wire.Errorf(wire.MissingExtension, "the server's hello has no supported_versions")
	case !hs.Fallback:
		return wire.Errorf(wire.ProtocolVersion, "the server chose %s, which needs Fallback", tls.VersionName(version))
	case !hs.allowsVersion(version):
		return wire.Errorf(wire.ProtocolVersion, "the server chose %s, below our minimum of %s", tls.VersionName(version), tls.VersionName(hs.minVersion))
	}
	b := hs.builder
	hs.configureUTLS()
	return hs.handOver(utlsConn{b.uconn}, b.tap, consumed,
		func() error { return fromUTLSError(b.uconn.HandshakeContext(hs.ctx)) },
		func() tls.ConnectionState { return fromUTLSState(b.uconn.ConnectionState(), b.tap.curve) })
}
