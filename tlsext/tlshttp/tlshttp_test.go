package tlshttp_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext"
	"github.com/rqctls/rqctls/tlsext/tlshttp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	cert   = kemtest.Must(certs.Generate(certs.ECDSA, "127.0.0.1", "origin.test"))
	trust  = &tls.Config{RootCAs: certs.Pool(cert)}
	secret = &tls.Config{Certificates: []tls.Certificate{cert}}
)

func describe(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "%s %#x %s", r.Proto, uint16(r.TLS.CurveID), kemtest.Must(io.ReadAll(r.Body)))
}

func protocols(h1, h2 bool) *http.Protocols {
	p := new(http.Protocols)
	p.SetHTTP1(h1)
	p.SetHTTP2(h2)
	return p
}

// serve returns the server's address, and counts its connections.
func serve(t *testing.T, server *http.Server) (string, *atomic.Int32) {
	listener, connections := kemtest.Must(net.Listen("tcp", "127.0.0.1:0")), new(atomic.Int32)
	server.ConnContext = func(ctx context.Context, _ net.Conn) context.Context { connections.Add(1); return ctx }
	if server.Handler == nil {
		server.Handler = http.HandlerFunc(describe)
	}
	server.TLSConfig = secret.Clone()
	done := make(chan error)
	go func() { done <- tlshttp.Serve(server, listener, &tlsext.Config{Fallback: true}) }()
	t.Cleanup(func() {
		if server.Close(); !errors.Is(<-done, http.ErrServerClosed) {
			t.Error("Serve did not return ErrServerClosed")
		}
	})
	return listener.Addr().String(), connections
}

func newClient(t *testing.T, base *http.Transport) *http.Client {
	client := &http.Client{Transport: &tlshttp.Transport{Config: &tlsext.Config{TLS: trust}, Base: base}}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

// onceOnly is a body that cannot be rewound, or read after Close.
type onceOnly struct {
	io.Reader
	closed atomic.Bool
}

func (o *onceOnly) Close() error { o.closed.Store(true); return nil }

func (o *onceOnly) Read(p []byte) (int, error) {
	if o.closed.Load() {
		return 0, net.ErrClosed
	}
	return o.Reader.Read(p)
}

func expectPost(t *testing.T, client *http.Client, addr, want string) {
	t.Helper()
	resp, err := client.Post("https://"+addr, "", &onceOnly{Reader: strings.NewReader("body")})
	if err != nil {
		t.Error(err)
		return
	}
	defer resp.Body.Close()
	got := string(kemtest.Must(io.ReadAll(resp.Body)))
	if seen := fmt.Sprintf("%s %#x body", resp.Proto, uint16(resp.TLS.CurveID)); got != want+" body" || seen != got {
		t.Errorf("the server saw %q and the client %q, want %q", got, seen, want)
	}
}

func TestProtocolsAndReuse(t *testing.T) {
	for _, c := range []struct {
		client, server *http.Protocols
		want           string
	}{
		{nil, nil, "HTTP/2.0"}, {nil, protocols(true, false), "HTTP/1.1"},
		{protocols(true, false), nil, "HTTP/1.1"}, {protocols(false, true), protocols(false, true), "HTTP/2.0"},
	} {
		addr, connections := serve(t, &http.Server{Protocols: c.server})
		client := newClient(t, &http.Transport{Protocols: c.client})
		for range 3 {
			expectPost(t, client, addr, c.want+" 0xfea0")
		}
		if connections.Load() != 1 {
			t.Errorf("%+v: %d connections", c, connections.Load())
		}
		var all sync.WaitGroup
		client = newClient(t, &http.Transport{Protocols: c.client})
		for range 20 {
			all.Go(func() { expectPost(t, client, addr, c.want+" 0xfea0") })
		}
		all.Wait()
	}
}

func TestWithNetHTTP(t *testing.T) {
	for want, h2 := range map[string]bool{"HTTP/1.1 0x11ec": false, "HTTP/2.0 0x11ec": true} {
		addr, _ := serve(t, new(http.Server))
		standard := &http.Client{Transport: &http.Transport{TLSClientConfig: trust.Clone(), ForceAttemptHTTP2: h2}}
		expectPost(t, standard, addr, want)
		standard.CloseIdleConnections()

		server := httptest.NewUnstartedServer(http.HandlerFunc(describe))
		server.TLS, server.EnableHTTP2 = secret, h2
		server.StartTLS()
		expectPost(t, newClient(t, nil), server.Listener.Addr().String(), want)
		server.Close()
	}
}

func TestFailedDialClosesTheBody(t *testing.T) {
	addr, _ := serve(t, &http.Server{ErrorLog: log.New(io.Discard, "", 0)})
	body := &onceOnly{Reader: strings.NewReader("body")}
	_, err := new(tlshttp.Transport).RoundTrip(kemtest.Must(http.NewRequest(http.MethodPost, "https://"+addr, body)))
	if !errors.As(err, new(*tls.CertificateVerificationError)) || !body.closed.Load() {
		t.Errorf("closed %v, error %v", body.closed.Load(), err)
	}
}

func TestShutdownLetsRequestsFinish(t *testing.T) {
	for want, h2 := range map[string]bool{"HTTP/1.1 0xfea0": false, "HTTP/2.0 0xfea0": true} {
		server, stopping, stopped := &http.Server{Protocols: protocols(true, h2)}, make(chan struct{}), make(chan error)
		server.RegisterOnShutdown(sync.OnceFunc(func() { close(stopping) }))
		server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			go func() { stopped <- server.Shutdown(t.Context()) }()
			<-stopping
			describe(w, r)
		})
		addr, _ := serve(t, server)
		expectPost(t, newClient(t, nil), addr, want)
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	}
}

func TestUpgrade(t *testing.T) {
	addr, _ := serve(t, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		io.CopyN(conn, buffered, 4)
	})})
	req := kemtest.Must(http.NewRequest(http.MethodGet, "https://"+addr, nil))
	req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"echo"}}
	resp := kemtest.Must(newClient(t, nil).Do(req))
	defer resp.Body.Close()
	io.WriteString(resp.Body.(io.Writer), "ping")
	if got := kemtest.Must(io.ReadAll(resp.Body)); string(got) != "ping" {
		t.Errorf("got %q", got)
	}
}

func TestBadVisitors(t *testing.T) {
	const request = "GET / HTTP/1.0\r\n\r\n"
	claimsHTTP2 := trust.Clone()
	claimsHTTP2.NextProtos = []string{"h2"}
	for _, c := range []struct {
		secure               *tls.Config
		timeout              time.Duration
		sent, answer, logged string
	}{
		{nil, 0, request, "you sent plain HTTP", "plain HTTP"},
		{nil, 10 * time.Millisecond, "", "", "handshake with 127.0.0.1"},
		{claimsHTTP2, 0, request, " 505 ", ""},
	} {
		var logged bytes.Buffer
		closed := make(chan struct{})
		addr, _ := serve(t, &http.Server{ErrorLog: log.New(&logged, "", 0), ReadHeaderTimeout: c.timeout, ConnState: func(_ net.Conn, s http.ConnState) {
			if s == http.StateClosed {
				close(closed)
			}
		}})
		conn := kemtest.Must(net.Dial("tcp", addr))
		if c.secure != nil {
			c.secure.ServerName = "127.0.0.1"
			conn = tlsext.Client(conn, &tlsext.Config{TLS: c.secure})
		}
		io.WriteString(conn, c.sent)
		answer, _ := io.ReadAll(conn)
		conn.Close()
		if <-closed; !bytes.Contains(answer, []byte(c.answer)) || !strings.Contains(logged.String(), c.logged) {
			t.Errorf("after %q: the answer is %q, and the log %q", c.sent, answer, &logged)
		}
	}
}

func pipe(a net.Conn, origin string) {
	defer a.Close()
	b := kemtest.Must(net.Dial("tcp", origin))
	go func() {
		io.Copy(b, a)
		b.Close()
	}()
	io.Copy(a, b)
}

// connectProxy leads every tunnel to origin, so that a name which does not resolve
// shows that the proxy was used.
func connectProxy(t *testing.T, origin string, secure bool) *url.URL {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "origin.test:443" || r.Header.Get("Proxy-Authorization") != "Basic dXNlcjpwYXNz" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		pipe(conn, origin)
	}))
	if server.TLS = secret; secure {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	proxy := kemtest.Must(url.Parse(server.URL))
	proxy.User = url.UserPassword("user", "pass")
	return proxy
}

func socksProxy(t *testing.T, origin string) *url.URL {
	listener := kemtest.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		conn := kemtest.Must(listener.Accept())
		r := bufio.NewReader(conn)
		r.Discard(3)
		conn.Write([]byte{5, 0})
		r.Discard(5 + len("origin.test") + 2)
		conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		pipe(conn, origin)
	}()
	return &url.URL{Scheme: "socks5", Host: listener.Addr().String()}
}

func TestProxies(t *testing.T) {
	addr, _ := serve(t, new(http.Server))
	for _, proxy := range []*url.URL{connectProxy(t, addr, false), connectProxy(t, addr, true), socksProxy(t, addr)} {
		expectPost(t, newClient(t, &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: trust.Clone()}), "origin.test", "HTTP/2.0 0xfea0")
	}
	anonymous := connectProxy(t, addr, false)
	anonymous.User = nil
	if _, err := newClient(t, &http.Transport{Proxy: http.ProxyURL(anonymous)}).Get("https://origin.test"); err == nil || !strings.Contains(err.Error(), "407") {
		t.Errorf("got %v, want the proxy's refusal", err)
	}
}

// net/http reads the environment once, so this needs a process of its own.
func TestProxyFromEnvironment(t *testing.T) {
	if testing.Short() {
		t.Skip("an emulator cannot start the child")
	}
	if os.Getenv("TLSHTTP_CHILD") == "" {
		child := exec.Command(os.Args[0], "-test.run=^TestProxyFromEnvironment$")
		child.Env = []string{"TLSHTTP_CHILD=1"}
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	addr, _ := serve(t, new(http.Server))
	t.Setenv("HTTPS_PROXY", connectProxy(t, addr, false).String())
	expectPost(t, newClient(t, nil), "origin.test", "HTTP/2.0 0xfea0")
}
