package tlshttp

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"sync"

	"github.com/rqctls/rqctls/tlsext"
)

// A Transport is an http.RoundTripper that makes https requests through tlsext,
// and others as Base does. Its zero value is ready. Set its fields before first use.
type Transport struct {
	// Config may be nil. If it has no TLS, Base.TLSClientConfig is used.
	Config *tlsext.Config

	// Base is copied for its proxy, dialer, timeouts, limits and protocols, and may not
	// have a TLS dialer. Nil means a transport like http.DefaultTransport, with
	// proxies from the environment.
	Base *http.Transport

	mu    sync.Mutex
	plain *http.Transport
	pools map[poolKey]*http.Transport
	// Hosts that have declined HTTP/2. Forgetting one costs only a new connection.
	oldHosts map[string]bool
}

// net/http is told the protocol before it dials, so each has a pool of its own.
type poolKey struct {
	proxy    string
	protocol string
	upgrades bool // connections that never offer HTTP/2
}

var defaultBase = http.DefaultTransport.(*http.Transport).Clone()

const maxOldHosts = 4096

// RoundTrip implements http.RoundTripper, and fills Response.TLS.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	plain := t.plainTransport()
	if req.URL == nil || req.URL.Scheme != "https" {
		return plain.RoundTrip(req)
	}
	attempt := newAttempt(req)
	defer attempt.finish()
	if plain.DialTLSContext != nil || plain.DialTLS != nil { //nolint:staticcheck // a field that is set is not ignored
		return nil, errors.New("tlshttp: Transport.Base has a TLS dialer, which would bypass tlsext")
	}
	var proxy *url.URL
	if plain.Proxy != nil {
		var err error
		if proxy, err = plain.Proxy(req); err != nil {
			return nil, err
		}
	}
	for range 3 { // the second try finds the connection that the first one made
		resp, err := t.pool(req, proxy).RoundTrip(attempt.request)
		if errors.Is(err, errOtherProtocol) && attempt.canRepeat() {
			continue
		}
		if err == nil {
			state := attempt.conn.Load().ConnectionState()
			resp.TLS, resp.Request = &state, req
		}
		return resp, err
	}
	return nil, errOtherProtocol
}

// CloseIdleConnections closes the connections that no request is using.
func (t *Transport) CloseIdleConnections() {
	t.plainTransport().CloseIdleConnections()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, pool := range t.pools {
		pool.CloseIdleConnections()
	}
}

func (t *Transport) plainTransport() *http.Transport {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.plain == nil {
		if t.plain = defaultBase; t.Base != nil {
			t.plain = t.Base
		}
		t.plain = t.plain.Clone()
		t.pools, t.oldHosts = make(map[poolKey]*http.Transport), make(map[string]bool)
	}
	return t.plain
}

// offered lists the protocols that Base allows.
func (t *Transport) offered() []string {
	if t.Base == nil {
		return alpnFor(nil, false)
	}
	return alpnFor(t.Base.Protocols, t.Base.TLSNextProto != nil && t.Base.TLSNextProto[http2] == nil)
}

func (t *Transport) pool(req *http.Request, proxy *url.URL) *http.Transport {
	t.mu.Lock()
	defer t.mu.Unlock()
	offered := t.offered()
	key := poolKey{protocol: offered[0], upgrades: req.Header.Get("Upgrade") != ""}
	if key.upgrades {
		offered = []string{http1}
	}
	if key.upgrades || t.oldHosts[req.URL.Host] && slices.Contains(offered, http1) {
		key.protocol = http1
	}
	if proxy != nil {
		key.proxy = proxy.String()
	}
	if t.pools[key] == nil {
		t.pools[key] = t.newPool(key.protocol, offered, proxy)
	}
	return t.pools[key]
}

func (t *Transport) newPool(protocol string, offered []string, proxy *url.URL) *http.Transport {
	config := withProtocols(t.Config, t.plain.TLSClientConfig, offered)
	pool := t.plain.Clone()
	// With a Proxy, net/http would use crypto/tls for the origin.
	pool.Proxy, pool.TLSClientConfig, pool.TLSNextProto, pool.Protocols = nil, nil, nil, new(http.Protocols)
	pool.Protocols.SetHTTP1(protocol == http1)
	pool.Protocols.SetUnencryptedHTTP2(protocol == http2)
	pool.DialTLSContext = func(ctx context.Context, _, addr string) (net.Conn, error) {
		attempt := ctx.Value(attemptKey{}).(*attempt)
		conn := attempt.takeSpare()
		if conn == nil {
			var err error
			if conn, err = t.dial(ctx, config, proxy, addr); err != nil {
				return nil, err
			}
		}
		if isOld := conn.ConnectionState().NegotiatedProtocol != http2; isOld != (protocol == http1) {
			t.remember(attempt.host, isOld)
			attempt.keepSpare(conn)
			return nil, errOtherProtocol
		}
		return conn, nil
	}
	return pool
}

func (t *Transport) remember(host string, isOld bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.oldHosts) >= maxOldHosts {
		clear(t.oldHosts)
	}
	t.oldHosts[host] = isOld
}

func (t *Transport) dial(ctx context.Context, shared *tlsext.Config, proxy *url.URL, addr string) (*tlsext.Conn, error) {
	raw, err := dialThrough(ctx, t.plain, proxy, addr)
	if err != nil {
		return nil, err
	}
	config := *shared
	if config.TLS.ServerName == "" {
		config.TLS = config.TLS.Clone()
		config.TLS.ServerName = (&url.URL{Host: addr}).Hostname()
	}
	if timeout := t.plain.TLSHandshakeTimeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	trace := httptrace.ContextClientTrace(ctx)
	if trace.TLSHandshakeStart != nil {
		trace.TLSHandshakeStart()
	}
	conn, state := tlsext.Client(raw, &config), tls.ConnectionState{}
	if err = conn.HandshakeContext(ctx); err == nil {
		state = conn.ConnectionState()
	}
	if trace.TLSHandshakeDone != nil {
		trace.TLSHandshakeDone(state, err)
	}
	if err != nil {
		raw.Close()
		return nil, err
	}
	return conn, nil
}
