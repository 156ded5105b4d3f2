package interop

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/internal/peers"
	"github.com/rqctls/rqctls/tlsext"
)

type turn struct {
	fromClient bool
	data       []byte
}

// A wiretap keeps what crosses the client's socket, and knows nothing of TLS.
type wiretap struct {
	net.Conn
	turns []turn
}

func (w *wiretap) keep(fromClient bool, data []byte) {
	if len(data) == 0 {
		return
	}
	if len(w.turns) == 0 || w.turns[len(w.turns)-1].fromClient != fromClient {
		w.turns = append(w.turns, turn{fromClient: fromClient})
	}
	last := &w.turns[len(w.turns)-1]
	last.data = append(last.data, data...)
}

func (w *wiretap) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	w.keep(false, p[:n])
	return n, err
}

func (w *wiretap) Write(p []byte) (int, error) {
	w.keep(true, p)
	return w.Conn.Write(p)
}

// tapped completes a handshake with a server that then echoes.
func tapped(t *testing.T, client, server *tlsext.Config) (*tlsext.Conn, *wiretap) {
	listener := kemtest.Must(tlsext.Listen("tcp", "127.0.0.1:0", server))
	defer listener.Close()
	tap := &wiretap{Conn: kemtest.Must(net.Dial("tcp", listener.Addr().String()))}
	far, conn := kemtest.Must(listener.Accept()), tlsext.Client(tap, client)
	go func() {
		io.Copy(far, far)
		far.Close()
	}()
	t.Cleanup(func() { conn.Close() })
	if err := conn.Handshake(); err != nil {
		t.Fatal(err)
	}
	return conn, tap
}

func withoutLastRecord(stream []byte) []byte {
	for at := 0; ; {
		next := at + 5 + int(binary.BigEndian.Uint16(stream[at+3:]))
		if next == len(stream) {
			return stream[:at]
		}
		at = next
	}
}

func expectSocketAgrees(t *testing.T, what string, flights []Flight, turns []turn) {
	t.Helper()
	if !slices.EqualFunc(flights, turns, func(f Flight, s turn) bool { return f.FromClient == s.fromClient && f.Bytes == len(s.data) }) {
		for _, s := range turns {
			what += fmt.Sprint(" ", len(s.data))
		}
		t.Errorf("%s on the socket, but we count %v", what, flights)
	}
}

func TestCountsMatchTheSocket(t *testing.T) {
	// RSA's signatures have a fixed size, so that separate handshakes can be compared.
	cert := Certificate{string(certs.RSA), kemtest.Must(certs.Generate(certs.RSA, "localhost"))}
	clientTLS, serverTLS, _ := trusting(cert)
	plan := Plan{
		Groups: kemtest.Must(tlsext.ParseGroups("X25519RQC128,X25519MLKEM768,p521_hqc5")), Hellos: []utls.ClientHelloID{{}, utls.HelloSafari_Auto},
		Certificates: []Certificate{cert}, Kinds: []Kind{Full, Retried, Resumed, Mutual}, Settings: Settings{Runs: 1},
	}
	results := kemtest.Must(Run(t.Context(), plan)).Results
	for i, r := range results {
		client, server := configure(clientTLS, serverTLS, groupNamed(r.Group), plan.Hellos[2*i/len(results)], r.Kind)
		conn, tap := tapped(t, client, server)
		if r.Kind == Resumed {
			conn.CloseWrite()
			io.Copy(io.Discard, conn)
			conn, tap = tapped(t, client, server)
			tap.turns[1].data = withoutLastRecord(tap.turns[1].data) // the next ticket follows the server's Finished
		}
		what := fmt.Sprint(r.Group, " ", r.Hello, " ", r.Kind)
		expectSocketAgrees(t, what, Count(conn.Messages(), DefaultMSS, DefaultInitialWindow).Flights, tap.turns)
		if r.Kind != Mutual { // whose client certificate is new, with a serial number of any length
			expectSocketAgrees(t, what+" in the report", r.Flights, tap.turns)
		}
		if r.ClientHelloBytes != len(tap.turns[0].data) {
			t.Errorf("%s: the hello has %d bytes, not %d", what, len(tap.turns[0].data), r.ClientHelloBytes)
		}
	}

	serverTLS.MaxVersion = tls.VersionTLS12
	conn, tap := tapped(t, &tlsext.Config{TLS: clientTLS, Fallback: true}, &tlsext.Config{TLS: serverTLS, Fallback: true})
	expectSocketAgrees(t, "TLS 1.2", Count(conn.Messages(), DefaultMSS, DefaultInitialWindow).Flights, tap.turns)
}

// The capture is the socket's bytes in made-up TCP headers, since a live one needs root.
func TestTsharkDecryptsWithOurKeyLog(t *testing.T) {
	peers.Slow(t)
	tshark, text2pcap := peers.Find(t, "install Debian's tshark", "tshark"), peers.Find(t, "install Debian's tshark", "text2pcap")
	var keyLog bytes.Buffer
	client := &tls.Config{ServerName: "localhost", RootCAs: certs.Pool(serverCert), KeyLogWriter: &keyLog}
	conn, tap := tapped(t, &tlsext.Config{TLS: client}, &tlsext.Config{TLS: &tls.Config{Certificates: []tls.Certificate{serverCert}}})
	io.WriteString(conn, "GET /secret-path HTTP/1.1\r\nHost: localhost\r\n\r\n")

	var dump strings.Builder
	for _, s := range tap.turns {
		fmt.Fprintf(&dump, "%s\n000000 % x\n", map[bool]string{true: "I", false: "O"}[s.fromClient], s.data)
	}
	dir := t.TempDir()
	text, capture, keys := filepath.Join(dir, "dump"), filepath.Join(dir, "capture"), filepath.Join(dir, "keys")
	if err := errors.Join(os.WriteFile(text, []byte(dump.String()), 0o600), os.WriteFile(keys, keyLog.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, exec.Command(text2pcap, "-D", "-T", "50000,443", text, capture), "")
	dissect := func(keys string) string {
		return string(kemtest.Must(exec.Command(tshark, "-r", capture, "-o", "tls.keylog_file:"+keys, "-T", "fields",
			"-e", "tls.handshake.type", "-e", "tls.handshake.extensions_key_share_group", "-e", "http.request.uri").Output()))
	}
	if with, without := dissect(keys), dissect(os.DevNull); !strings.Contains(with, "2,8,11,15,20\t65184") || !strings.Contains(with, "/secret-path") || strings.Contains(without, "/secret-path") {
		t.Errorf("with the log:\n%s\nwithout it:\n%s", with, without)
	}
}
