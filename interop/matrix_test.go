package interop

import (
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext"
	"github.com/rqctls/rqctls/tlsext/tlshttp"
)

var matrixFile = flag.String("matrix", "", "replace the table in this Markdown file with the results of TestMatrix")

var (
	serverCert = kemtest.Must(certs.Generate(certs.ECDSA, "localhost", "127.0.0.1"))
	clientCert = kemtest.Must(certs.Generate(certs.RSA, "client"))
)

func saved(t *testing.T, cert tls.Certificate) string {
	file := filepath.Join(t.TempDir(), "cert.pem")
	if err := os.WriteFile(file, kemtest.Must(certs.Encode(cert)), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// In a scenario the server has one group. The client has that one, and to force a
// retry it guesses X25519.
type scenario struct {
	name                         string
	group                        tlsext.Group
	retry, resume, mutual, tls12 bool
	suite                        uint16
}

// A peer's client fetches the path of a scenario, and its server answers any path.
type peer struct {
	name   string
	groups string
	client func(t *testing.T, s scenario, address string)
	server func(t *testing.T, s scenario) (address string)
	// picksSuites says whether the peer can be made to use each cipher suite.
	picksSuites bool
}

const page = "served by tlsext"

// path leads to the page. /again redirects to itself until a connection is resumed,
// since a browser may have opened several before it had a ticket.
func (s scenario) path() string { return map[bool]string{false: "/", true: "/again"}[s.resume] }

func groupNamed(name string) tlsext.Group { return kemtest.Must(tlsext.ParseGroups(name))[0] }

func scenarios() (all []scenario) {
	for _, known := range tlsext.KnownGroups() {
		all = append(all, scenario{name: known.Name, group: known.Group})
	}
	hybrid, p384 := groupNamed("X25519MLKEM768"), groupNamed("P-384")
	return append(all,
		scenario{name: "retry", group: p384, retry: true},
		scenario{name: "resumption", group: hybrid, resume: true},
		scenario{name: "resumption across a retry", group: p384, retry: true, resume: true},
		scenario{name: "client certificate", group: hybrid, mutual: true},
		scenario{name: "TLS 1.2", group: groupNamed("P-256"), tls12: true},
		scenario{name: "TLS 1.2, client certificate", group: groupNamed("P-256"), tls12: true, mutual: true},
		scenario{name: "AES-128-GCM", group: hybrid, suite: tls.TLS_AES_128_GCM_SHA256},
		scenario{name: "AES-256-GCM", group: hybrid, suite: tls.TLS_AES_256_GCM_SHA384},
		scenario{name: "ChaCha20-Poly1305", group: hybrid, suite: tls.TLS_CHACHA20_POLY1305_SHA256},
	)
}

func (s scenario) clientTLS() *tls.Config {
	config := &tls.Config{RootCAs: certs.Pool(serverCert), Certificates: []tls.Certificate{clientCert}, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	if s.suite != 0 {
		config.CipherSuites = []uint16{s.suite}
	}
	return config
}

func (s scenario) serverTLS() *tls.Config {
	config := s.clientTLS()
	config.Certificates, config.ClientCAs = []tls.Certificate{serverCert}, certs.Pool(clientCert)
	if s.mutual {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	if s.tls12 {
		config.MaxVersion, config.CurvePreferences = tls.VersionTLS12, []tls.CurveID{s.group.ID}
	}
	return config
}

func (s scenario) check(t *testing.T, state *tls.ConnectionState) {
	t.Helper()
	if state == nil {
		t.Fatal("no request arrived")
	}
	if state.CurveID != s.group.ID || state.DidResume != s.resume || s.retry && !state.HelloRetryRequest ||
		(state.Version == tls.VersionTLS12) != s.tls12 || s.suite != 0 && state.CipherSuite != s.suite {
		t.Errorf("group %v, resumed %v, retried %v, version %x, suite %x", state.CurveID, state.DidResume, state.HelloRetryRequest, state.Version, state.CipherSuite)
	}
}

func newWebServer(t *testing.T, s scenario, seen *atomic.Pointer[tls.ConnectionState]) (*http.Server, net.Listener) {
	quiet := log.New(io.Discard, "", 0) // browsers abandon spare connections
	web := &http.Server{ErrorLog: quiet, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/again" && !r.TLS.DidResume {
			http.Redirect(w, r, "/again?x"+r.URL.RawQuery, http.StatusFound)
		} else if io.WriteString(w, page); r.URL.Path != "/favicon.ico" {
			seen.Store(r.TLS)
		}
	})}
	if s.resume {
		web.SetKeepAlivesEnabled(false)
		web.Protocols = new(http.Protocols)
		web.Protocols.SetHTTP1(true)
	}
	t.Cleanup(func() { web.Close() })
	return web, kemtest.Must(net.Listen("tcp", "127.0.0.1:0"))
}

func testOurServer(t *testing.T, s scenario, p peer) {
	var seen atomic.Pointer[tls.ConnectionState]
	web, listener := newWebServer(t, s, &seen)
	go tlshttp.Serve(web, listener, &tlsext.Config{TLS: s.serverTLS(), Groups: []tlsext.Group{s.group}, Fallback: s.tls12}) //nolint:errcheck // ends at Close
	p.client(t, s, listener.Addr().String())
	if s.check(t, seen.Load()); (len(seen.Load().VerifiedChains) > 0) != s.mutual {
		t.Errorf("the client's chains are %v", seen.Load().VerifiedChains)
	}
}

func testOurClient(t *testing.T, s scenario, p peer) {
	address, groups := p.server(t, s), []tlsext.Group{s.group}
	if s.retry {
		groups = append(groups, groupNamed("*X25519"))
	}
	for _, hello := range []utls.ClientHelloID{{}, utls.HelloChrome_Auto, utls.HelloFirefox_Auto, utls.HelloSafari_Auto} {
		config := &tlsext.Config{TLS: s.clientTLS(), Groups: groups, Hello: hello, Fallback: s.tls12}
		asked := false
		config.TLS.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { asked = true; return &clientCert, nil }
		web := &http.Client{Timeout: 30 * time.Second, Transport: &tlshttp.Transport{Config: config, Base: &http.Transport{DisableKeepAlives: true}}}
		if s.resume {
			get(t, web, address+"/")
		}
		if s.check(t, get(t, web, address+"/").TLS); asked != s.mutual {
			t.Errorf("%s: asked for a certificate: %v", helloName(hello), asked)
		}
	}
}

func get(t *testing.T, web *http.Client, addressAndPath string) *http.Response {
	t.Helper()
	resp, err := web.Get("https://" + addressAndPath)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, err := io.ReadAll(resp.Body); err != nil || len(body) == 0 || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %q, %v", resp.Status, body, err)
	}
	return resp
}

func TestMatrix(t *testing.T) {
	type column struct {
		peer
		role string
		test func(*testing.T, scenario, peer)
	}
	var columns []column
	table, rule := "| |", "|---|"
	for _, p := range []peer{cryptoTLS, plainUTLS, openSSL, curl, chromium, oqsProvider} {
		if columns = append(columns, column{p, "client", testOurServer}); p.server != nil {
			columns = append(columns, column{p, "server", testOurClient})
		}
	}
	for _, c := range columns {
		table, rule = table+fmt.Sprintf(" %s %s |", c.name, c.role), rule+"---|"
	}
	table += "\n" + rule + "\n"
	for _, s := range scenarios() {
		table += "| " + s.name + " |"
		for _, c := range columns {
			result := ""
			if slices.ContainsFunc(kemtest.Must(tlsext.ParseGroups(c.groups)), func(g tlsext.Group) bool { return g.ID == s.group.ID }) && (s.suite == 0 || c.picksSuites) {
				result = "**not run**"
				if !t.Run(fmt.Sprint(strings.ReplaceAll(c.name, "/", ""), " ", c.role, "/", s.name), func(t *testing.T) {
					c.test(t, s, c.peer)
					result = "pass"
				}) {
					result = "**FAIL**"
				}
			}
			table += " " + result + " |"
		}
		table += "\n"
	}
	if *matrixFile != "" {
		const marker = "<!-- matrix -->\n"
		parts := strings.Split(string(kemtest.Must(os.ReadFile(*matrixFile))), marker)
		if err := os.WriteFile(*matrixFile, []byte(parts[0]+marker+"\n"+table+"\n"+marker+parts[2]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
