//go:build unix

package cmd

import (
	"crypto/tls"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/internal/peers"
	"github.com/rqctls/rqctls/tlsext"
)

func TestEveryCommandExplainsItself(t *testing.T) {
	for _, name := range []string{"server", "client", "measure"} {
		run(t, name, "--help").expect(0, "Examples:", "")
		run(t, name, "--version").expect(0, "rqctls-"+name+" ", "")
		run(t, name, "--list-groups").expect(0, "0xFE35 (65077)  2273          4465          oqs-provider   NIST category 1", "")
		run(t, name, "--bogus").expect(2, "", "--help")
		run(t, name, "--groups", "kyber").expect(2, "", "the known ones are X25519RQC128")
	}
}

func TestPrintedCommandWorks(t *testing.T) {
	for want, args := range map[string][]string{"X25519RQC128": nil, "hqc1": {"--groups", "HQC-1=0xFE00"}} {
		pasted := exec.Command("sh", "-c", scanFor(t, start(t, "server", args...).stdout, "--pin"))
		finish(t, pasted).expect(0, `<span id="group">`+want, want+" (post-quantum)")
	}
}

func TestServerRefusesBadSetups(t *testing.T) {
	_, one := newCertificate(t)
	_, another := newCertificate(t)
	run(t, "server", "--listen", start(t, "server").address).expect(3, "", "address already in use")
	for want, args := range map[string][]string{
		"does not go with": {"--cert", one, "--key", another}, "no such file": {"--cert", one + "x"}, "--key needs --cert": {"--key", one},
		"exclude each other": {"--proxy", "a", "--forward", "b:1"}, "needs a port": {"--forward", "localhost"}, "over 65535": {"--listen", ":70000"},
	} {
		run(t, "server", append([]string{"--listen", "0"}, args...)...).expect(2, "", want)
	}
}

func TestKeptCertificateAndReload(t *testing.T) {
	kept := filepath.Join(t.TempDir(), "kept.pem")
	start(t, "server", "--keep", kept)
	first := write(t, kept+".first", read(kept))
	server := start(t, "server", "--keep", kept)
	run(t, "client", "--ca", first, server.address).expect(0, "", "")
	if mode := kemtest.Must(os.Stat(kept)).Mode().Perm(); mode != 0o600 {
		t.Errorf("the key's mode is %o", mode)
	}

	write(t, kept, "damaged")
	server.signal(syscall.SIGHUP, "reload failed")
	run(t, "client", "--ca", first, server.address).expect(0, "", "")
	_, second := newCertificate(t)
	write(t, kept, read(second))
	server.signal(syscall.SIGHUP, "reloaded")
	run(t, "client", "--ca", second, server.address).expect(0, "", "")
	run(t, "client", "--ca", first, server.address).expect(4, "", "")
}

func TestClientCertificatesLogsAndKeyLog(t *testing.T) {
	keyLog := filepath.Join(t.TempDir(), "keys")
	t.Setenv("TEST_KEY_LOG", keyLog)
	_, known := newCertificate(t, hostile[:len(hostile)-4])
	_, stranger := newCertificate(t)
	server := start(t, "server", "--client-ca", known, "--log-format", "json")
	r := run(t, "client", "-k", "--cert", known, "--server-name", hostile, server.address).expect(0, "&lt;img src=x", "")
	expectInert(t, "the page", r.stdout)
	line := server.await(`"msg":"request"`)
	if expectInert(t, "the log", line); !strings.Contains(line, `"group":"X25519RQC128"`) || strings.Contains(r.stdout, "<img") {
		t.Errorf("the log has %s", line)
	}
	if keys := read(keyLog); strings.Count(keys, strings.SplitAfter(keys, "\n")[0]) != 2 {
		t.Errorf("both ends should have logged each key:\n%s", keys)
	}
	for range 5 {
		for _, version := range [][]string{nil, {"--http1.1"}, {"--groups", "P-521"}} {
			run(t, "client", append(version, "-k", server.address)...).expect(4, "", "certificate required")
		}
	}
	run(t, "client", "-k", "--cert", stranger, server.address).expect(4, "", "unknown certificate authority")
	run(t, "client", "-k", start(t, "server", "--client-ca", known, "--client-optional").address).expect(0, "", "")
}

func TestPageInChromium(t *testing.T) {
	cert, file := newCertificate(t)
	server, browser := start(t, "server", "--cert", file), peers.Chromium(t, peers.Home(t), cert.Leaf)
	shown := peers.Evaluate[struct {
		Group string
		Bars  []struct{ Bytes, Width float64 }
	}](t, browser, "https://"+server.address, `({group: group.innerText, bars: [...document.querySelectorAll(".bar")].map(bar =>
		({bytes: +bar.closest("tr").querySelector(".bytes").innerText, width: bar.getBoundingClientRect().width}))})`)
	if shown.Group != "X25519MLKEM768" || len(shown.Bars) < 7 || shown.Bars[0].Bytes < 1220 || shown.Bars[0].Width < 100 {
		t.Fatalf("%+v", shown)
	}
	for _, bar := range shown.Bars {
		if math.Abs(bar.Width-bar.Bytes*shown.Bars[0].Width/shown.Bars[0].Bytes) > 1 {
			t.Errorf("%+v is not to the scale of %+v", bar, shown.Bars[0])
		}
	}
	if h := peers.Evaluate[cli.Handshake](t, browser, "https://"+server.address+"/handshake.json", `JSON.parse(document.querySelector("pre").innerText)`); h.Group != shown.Group || h.HelloFits {
		t.Errorf("%+v", h)
	}
}

func dial(address string, trusted tls.Certificate) *tlsext.Conn {
	return kemtest.Must(tlsext.Dial("tcp", address, &tlsext.Config{TLS: &tls.Config{RootCAs: certs.Pool(trusted)}}))
}

func TestSlowClientsAreCutOff(t *testing.T) {
	cert, file := newCertificate(t)
	released := make(chan struct{})
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		for r.URL.Path == "/endless" {
			if _, err := w.Write(make([]byte, 1<<16)); err != nil {
				close(released)
				return
			}
		}
	}))
	defer backend.Close()
	var address string
	for _, mode := range [][]string{{"--forward", backend.Listener.Addr().String()}, nil, {"--proxy", backend.URL}} {
		address = start(t, "server", append(mode, "--cert", file, "--timeout", "1s")...).address
		slow := []net.Conn{kemtest.Must(net.Dial("tcp", address))}
		for _, begun := range []string{"GET / HT", "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nx"} {
			if len(mode) == 0 || mode[0] != "--forward" { // a tunnel may be silent for as long as it likes
				slow = append(slow, dial(address, cert))
				io.WriteString(slow[len(slow)-1], begun)
			}
		}
		for i, conn := range slow {
			conn.SetDeadline(time.Now().Add(20 * time.Second))
			if _, err := io.Copy(io.Discard, conn); os.IsTimeout(err) {
				t.Errorf("%v: slow client %d is still connected", mode, i)
			}
		}
	}
	reader := dial(address, cert)
	defer reader.Close()
	io.WriteString(reader, "GET /endless HTTP/1.1\r\nHost: a\r\n\r\n")
	<-released
}

func TestConnectionLimit(t *testing.T) {
	cert, file := newCertificate(t)
	server := start(t, "server", "--cert", file, "--max-connections", "1", "--timeout", "1m")
	only := dial(server.address, cert)
	run(t, "client", "-k", "-m", "0.3", server.address).expect(3, "", "")
	only.Close()
	run(t, "client", "-k", server.address).expect(0, "", "")
}

func TestProxyDrains(t *testing.T) {
	arrived, proceed := make(chan struct{}), make(chan struct{})
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-proceed
		fmt.Fprint(w, r.URL.Path, r.Header["X-Forwarded-Tls-Group"], r.Header["X-Forwarded-Proto"])
	}))
	defer backend.Close()
	server, fetched := start(t, "server", "--proxy", backend.Listener.Addr().String()+"/base"), make(chan result)
	go func() { fetched <- run(t, "client", "-k", "-H", "X-Forwarded-Tls-Group: forged", server.address+"/x") }()
	<-arrived
	server.signal(syscall.SIGTERM, "draining")
	close(proceed)
	(<-fetched).expect(0, "/base/x[X25519RQC128] [https]", "")
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
}
