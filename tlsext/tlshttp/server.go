// Package tlshttp runs net/http over package tlsext, with HTTP/1.1 and HTTP/2
// chosen by ALPN.
//
// net/http negotiates HTTP/2 only on a *tls.Conn. So this package shows it the
// decrypted stream as plain text, and fills in the TLS state itself.
package tlshttp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/rqctls/rqctls/tlsext"
)

const http1, http2 = "http/1.1", "h2"

// withProtocols returns config with its own copy of the TLS settings, or of
// otherwise if it has none, and with protocols added to their ALPN list.
func withProtocols(config *tlsext.Config, otherwise *tls.Config, protocols []string) *tlsext.Config {
	own := *cmp.Or(config, new(tlsext.Config))
	own.TLS = cmp.Or(own.TLS, otherwise, new(tls.Config)).Clone()
	own.TLS.NextProtos = slices.DeleteFunc(slices.Clone(own.TLS.NextProtos), func(p string) bool {
		return (p == http1 || p == http2) && !slices.Contains(protocols, p)
	})
	for _, p := range protocols {
		if !slices.Contains(own.TLS.NextProtos, p) {
			own.TLS.NextProtos = append(own.TLS.NextProtos, p)
		}
	}
	return &own
}

// alpnFor reads the two ways that net/http has of turning a protocol off.
func alpnFor(set *http.Protocols, http2TurnedOff bool) (protocols []string) {
	if set != nil && set.HTTP2() || set == nil && !http2TurnedOff {
		protocols = append(protocols, http2)
	}
	if set == nil || set.HTTP1() || protocols == nil {
		protocols = append(protocols, http1)
	}
	return protocols
}

// ListenAndServe is Serve on a new listener at server.Addr, or ":https".
func ListenAndServe(server *http.Server, config *tlsext.Config) error {
	listener, err := net.Listen("tcp", cmp.Or(server.Addr, ":https"))
	if err != nil {
		return err
	}
	return Serve(server, listener, config)
}

// Serve takes the place of server.ServeTLS. If config has no TLS, server.TLSConfig
// is used. Shutdown and Close work as usual.
//
// It wraps the server's Handler and ConnContext and replaces its Protocols, so a
// server that is passed here must not also serve in other ways.
func Serve(server *http.Server, listener net.Listener, config *tlsext.Config) error {
	h := adapt(server)
	config = withProtocols(config, h.tlsConfig, h.protocols)
	if c := config.TLS; len(c.Certificates) == 0 && c.GetCertificate == nil && c.GetConfigForClient == nil {
		listener.Close()
		return errors.New("tlshttp: the server has no certificate")
	}
	return server.Serve(&serverListener{listener, server, config})
}

// ConnOf returns the connection that a request to Serve came on, or nil.
func ConnOf(r *http.Request) *tlsext.Conn {
	conn, _ := r.Context().Value(connKey{}).(*tlsext.Conn)
	return conn
}

type connKey struct{}

type handler struct {
	inner     http.Handler
	protocols []string
	tlsConfig *tls.Config
}

var adaptMu sync.Mutex // one server may be given several listeners at once

func adapt(server *http.Server) *handler {
	adaptMu.Lock()
	defer adaptMu.Unlock()
	if h, done := server.Handler.(*handler); done {
		return h
	}
	h := &handler{
		inner:     server.Handler,
		protocols: alpnFor(server.Protocols, server.TLSNextProto != nil && server.TLSNextProto[http2] == nil),
		tlsConfig: server.TLSConfig.Clone(),
	}
	if h.inner == nil {
		h.inner = http.DefaultServeMux
	}
	server.Handler, server.Protocols = h, new(http.Protocols)
	server.Protocols.SetHTTP1(slices.Contains(h.protocols, http1))
	server.Protocols.SetUnencryptedHTTP2(slices.Contains(h.protocols, http2))
	users := server.ConnContext
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		if c, ok := c.(*serverConn); ok {
			ctx = context.WithValue(ctx, connKey{}, c.secure)
		}
		if users != nil {
			return users(ctx, c)
		}
		return ctx
	}
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if conn := ConnOf(r); conn != nil {
		state := conn.ConnectionState()
		// net/http goes by the first bytes, so a client could otherwise get round ALPN.
		if (r.ProtoMajor == 2) != (state.NegotiatedProtocol == http2) {
			http.Error(w, "this is not the protocol that was negotiated", http.StatusHTTPVersionNotSupported)
			return
		}
		r.TLS = &state
	}
	h.inner.ServeHTTP(w, r)
}

type serverListener struct {
	net.Listener
	server *http.Server
	config *tlsext.Config
}

func (l *serverListener) Accept() (net.Conn, error) {
	raw, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	secure := tlsext.Server(raw, l.config)
	return &serverConn{Conn: secure, secure: secure, server: l.server}, nil
}

// A serverConn hides ConnectionState, which would make net/http rule out HTTP/2.
type serverConn struct {
	net.Conn
	secure *tlsext.Conn
	server *http.Server
	once   sync.Once
	err    error
}

func (c *serverConn) CloseWrite() error { return c.secure.CloseWrite() }

// Read runs the handshake under the deadline that net/http has set for the first header.
func (c *serverConn) Read(p []byte) (int, error) {
	if c.once.Do(c.handshake); c.err != nil {
		return 0, io.EOF // it has been reported, and net/http would try to answer any other error
	}
	return c.Conn.Read(p)
}

func (c *serverConn) handshake() {
	ctx := context.Background()
	if timeout := cmp.Or(max(c.server.WriteTimeout, 0), c.server.ReadHeaderTimeout, c.server.ReadTimeout); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	if c.err = c.secure.HandshakeContext(ctx); c.err == nil {
		return
	}
	// Every HTTP method begins with a capital letter, and no TLS record does.
	if e, ok := errors.AsType[tls.RecordHeaderError](c.err); ok && e.Conn != nil && 'A' <= e.RecordHeader[0] && e.RecordHeader[0] <= 'Z' {
		_, _ = io.WriteString(e.Conn, "HTTP/1.0 400 Bad Request\r\nContent-Type: text/plain\r\n\r\nThis port speaks HTTPS, and you sent plain HTTP. Use https://.\n")
	}
	cmp.Or(c.server.ErrorLog, log.Default()).Printf("tlshttp: handshake with %s failed: %q", c.RemoteAddr(), c.err)
}
