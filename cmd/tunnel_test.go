//go:build unix

package cmd

import (
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
)

func tcpService(t *testing.T, handle func(*net.TCPConn)) string {
	listener := kemtest.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// answerAtEOF works only if a half-close comes through.
func answerAtEOF(conn *net.TCPConn) { io.WriteString(conn, digest(readAll(conn))) }

var payload = strings.Repeat("0123456789abcdef", 1<<18)

func TestTunnel(t *testing.T) {
	far := start(t, "server", "--forward", tcpService(t, answerAtEOF))
	near := start(t, "client", "-k", far.address)
	for _, resumed := range []string{"resumed=false", "resumed=true"} {
		conn := kemtest.Must(net.Dial("tcp", near.address)).(*net.TCPConn)
		io.WriteString(conn, payload)
		conn.CloseWrite()
		if got, line := readAll(conn), far.await("msg=tunnel"); got != digest(payload) || !strings.Contains(line, "group=X25519RQC128") || !strings.Contains(line, resumed) {
			t.Errorf("got %q, and the log has %s", got, line)
		}
		conn.Close()
	}

	raw := command(t, "client", "-k", "--raw", far.address)
	raw.Stdin = strings.NewReader(payload)
	finish(t, raw).expect(0, digest(payload), "X25519RQC128")
}

func TestRawOutlivesTheServersHalfClose(t *testing.T) {
	received := make(chan string, 2)
	far := start(t, "server", "--forward", tcpService(t, func(conn *net.TCPConn) {
		conn.CloseWrite()
		received <- readAll(conn)
	}))
	raw := command(t, "client", "-k", "--raw", far.address)
	raw.Stdin = strings.NewReader(payload)
	if finish(t, raw).expect(0, "", ""); <-received != payload {
		t.Error("some of stdin was lost")
	}

	silent := command(t, "client", "-k", "--raw", far.address)
	defer kemtest.Must(silent.StdinPipe()).Close()
	finish(t, silent).expect(0, "", "")
}

func expectReset(t *testing.T, address string) {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err == nil {
		defer conn.Close()
		_, err = io.Copy(io.Discard, conn)
	}
	if !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("got %v, want a reset", err)
	}
}

func TestTunnelRefusesClassicalGroups(t *testing.T) {
	service := tcpService(t, answerAtEOF)
	run(t, "client", "-k", "--raw", "--groups", "X25519", start(t, "server", "--forward", service).address).expect(5, "", "common group")
	run(t, "client", "-k", "--raw", "--groups", "X25519", start(t, "server", "--forward", service, "--fallback").address).expect(0, digest(""), "")

	cert, _ := newCertificate(t)
	for _, classical := range []string{start(t, "server", "--forward", service, "--groups", "X25519").address, ordinaryServer(t, cert, tls.VersionTLS12)} {
		near := start(t, "client", "-k", classical)
		expectReset(t, near.address)
		near.await("no tunnel")
	}
}

func TestBrokenTunnelIsNotAnEnd(t *testing.T) {
	far := start(t, "server", "--forward", tcpService(t, func(conn *net.TCPConn) {
		io.WriteString(conn, "part")
		conn.SetLinger(0)
	}))
	expectReset(t, start(t, "client", "-k", far.address).address)
}

func TestTunnelDrains(t *testing.T) {
	cert, file := newCertificate(t)
	for drain, finishes := range map[string]bool{"30s": true, "50ms": false} {
		far := start(t, "server", "--cert", file, "--forward", tcpService(t, answerAtEOF), "--drain", drain)
		conn := dial(far.address, cert)
		far.await("msg=tunnel")
		if far.signal(syscall.SIGTERM, "draining"); finishes {
			conn.CloseWrite()
		}
		got, err := io.ReadAll(conn)
		if exit := far.Wait(); (string(got) == digest("")) != finishes || (err == nil) != finishes || (exit == nil) != finishes {
			t.Errorf("--drain %s: read %q, %v; exit %v", drain, got, err, exit)
		}
		conn.Close()
	}
}
