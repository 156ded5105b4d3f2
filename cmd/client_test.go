//go:build unix

package cmd

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/internal/kemtest"
)

type clientReport struct {
	Group    string `json:"group"`
	Hello    int    `json:"client_hello_bytes"`
	Second   int    `json:"second_hello_bytes"`
	Sent     int    `json:"sent_bytes"`
	Received int    `json:"received_bytes"`
}

func TestReportAgreesWithTheServer(t *testing.T) {
	_, file := newCertificate(t)
	server, saved := start(t, "server", "--cert", file), filepath.Join(t.TempDir(), "body")
	r := run(t, "client", "https://"+server.address+"/handshake.json", "--ca", file, "--json", "-o", saved)
	ours, theirs := decode[clientReport](r), decode[cli.Handshake](result{t: t, stdout: read(saved)})
	if ours != (clientReport{"X25519RQC128", theirs.ClientHelloBytes, 0, theirs.ClientBytes, theirs.ServerBytes}) || ours.Hello >= 700 || r.stderr != "" {
		t.Errorf("the client says %+v, and the server %+v", ours, theirs)
	}
	chrome := decode[clientReport](run(t, "client", "-k", "--json", "--hello", "Chrome", "--groups", "X25519RQC128", server.address))
	if chrome.Group != "X25519RQC128" || chrome.Hello < 700 || chrome.Hello > 1220 {
		t.Errorf("%+v", chrome)
	}
}

// ordinaryServer is crypto/tls's, and answers with what it was asked.
func ordinaryServer(t *testing.T, cert tls.Certificate, maxVersion uint16) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, r.URL.RawQuery, http.StatusTemporaryRedirect)
		case "/missing":
			http.NotFound(w, r)
		default:
			fmt.Fprintf(w, "%s %s %s %q %q %q", r.Method, r.Host, r.URL, r.Header["X-A"], r.Header["Content-Type"], readAll(r.Body))
		}
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{cert}, MaxVersion: maxVersion}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestCurlsHabits(t *testing.T) {
	cert, file := newCertificate(t)
	address, data := ordinaryServer(t, cert, 0), write(t, filepath.Join(t.TempDir(), "data"), "a\r\nb\n")
	for want, args := range map[string][]string{
		` /p?q [] [] ""`:                               {address + "/p?q"},
		`PUT b / ["1" "2"] [] "x"`:                     {"-XPUT", "-H", "x-a: 1", "-H", "X-A:2", "-H", "Host: b", "-H", "Content-Type:", "-d", "x", address},
		`["application/x-www-form-urlencoded"] "ab&c"`: {"-d", "@" + data, "-d", "c", address},
		`"a\r\nb\n"`:                                   {"--data-binary", "@" + data, "-L", address + "/moved?/"},
		`"from stdin"`:                                 {"-d", "@-", address},
		"HTTP/1.1 307 Temporary":                       {"-i", address + "/moved?/"},
		"Content-Type: text/":                          {"-I", address},
	} {
		cmd := command(t, "client", append(args, "--cacert", file)...)
		cmd.Stdin = strings.NewReader("from stdin")
		finish(t, cmd).expect(0, want, "after a retry: does not fit")
	}
	if r := run(t, "client", "-ks", address); r.stderr != "" {
		t.Errorf("--silent prints %q", r.stderr)
	}
	run(t, "client", "-kL", address+"/moved?http://localhost").expect(1, "", "has no TLS")
	run(t, "client", "-kf", "-o", data, address+"/missing").expect(1, "", "404")
	if read(data) != "a\r\nb\n" {
		t.Error("a failed request overwrote its output")
	}
}

func TestExitCodes(t *testing.T) {
	cert, file := newCertificate(t)
	modern, old := ordinaryServer(t, cert, 0), ordinaryServer(t, cert, tls.VersionTLS12)
	plain, closed := httptest.NewServer(nil), kemtest.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer plain.Close()
	closed.Close()
	for _, c := range []struct {
		code int
		says string
		args []string
	}{
		{0, "TLS 1.2", []string{"--ca", file, old}},
		{0, "X25519 (NOT post-quantum)", []string{"-k", "--groups", "RQC128", "--fallback", modern}},
		{2, "give one URL", nil},
		{2, "not an https URL", []string{plain.URL}},
		{2, "exclude each other", []string{"--raw", "--json", modern}},
		{2, "unknown hello", []string{"--hello", "chrome-1", modern}},
		{2, "does not offer TLS 1.3", []string{"--hello", "chrome-58", modern}},
		{2, "64 hexadecimal", []string{"--pin", "", modern}},
		{3, "connection refused", []string{closed.Addr().String()}},
		{4, "use --ca", []string{modern}},
		{4, "use --ca", []string{old}},
		{4, "not other.test", []string{"--ca", file, "--server-name", "other.test", modern}},
		{4, "not the pinned one", []string{"--pin", strings.Repeat("AB:", 31) + "AB", modern}},
		{4, "not the pinned one", []string{"--pin", strings.Repeat("00", 32), old}},
		{5, "we offered [X25519RQC128]", []string{"-k", "--groups", "X25519RQC128", modern}},
		{5, "TLS 1.3", []string{"-k", "--groups", "X25519", old}},
		{5, "plain HTTP", []string{plain.Listener.Addr().String()}},
	} {
		run(t, "client", c.args...).expect(c.code, "", c.says)
	}
}

func TestServersNamesStayText(t *testing.T) {
	cert, file := newCertificate(t, hostile)
	address := ordinaryServer(t, cert, 0)
	expectInert(t, "the report", run(t, "client", "-k", address).stderr)
	expectInert(t, "the error", run(t, "client", "--ca", file, "--server-name", "other.test", address).stderr)
	for _, format := range []string{"table", "csv", "html", "json"} {
		r := run(t, "measure", "--target", address, "--groups", "X25519", "--runs", "1", "--format", format).expect(0, "", "")
		if expectInert(t, format, r.stdout); format == "html" && strings.Contains(r.stdout, "<img src=x") {
			t.Error("the page has the peer's markup")
		}
	}
}
