package interop

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/internal/peers"
	"github.com/rqctls/rqctls/tlsext"
)

const fromCondaForge = "micromamba create -p DIR -c conda-forge 'openssl>=3.5' curl, and put DIR/bin first on the PATH"

var hasMLKEM = regexp.MustCompile(`OpenSSL[ /](3\.([5-9]|\d\d)|[4-9])`)

// withNewOpenSSL returns a command for openssl or curl.
func withNewOpenSSL(t *testing.T, program, versionFlag string, args ...string) *exec.Cmd {
	peers.Slow(t)
	path := peers.Find(t, fromCondaForge, program)
	if version, _ := exec.Command(path, versionFlag).Output(); !hasMLKEM.Match(version) {
		peers.Missing(t, program+" with OpenSSL 3.5 or later", fromCondaForge)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, path, args...)
}

func expectOutput(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte(want)) {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
}

func (s scenario) offeredNames() string {
	return map[bool]string{true: "X25519:"}[s.retry] + s.group.String()
}

func sClient(t *testing.T, address string, args ...string) *exec.Cmd {
	return withNewOpenSSL(t, "openssl", "version", append([]string{
		"s_client", "-connect", address, "-CAfile", saved(t, serverCert), "-verify_return_error", "-verify_ip", "127.0.0.1",
	}, args...)...)
}

func sServer(t *testing.T, args ...string) (address string) {
	cmd := withNewOpenSSL(t, "openssl", "version", append([]string{"s_server", "-accept", "127.0.0.1:0", "-cert", saved(t, serverCert)}, args...)...)
	stdin, output := kemtest.Must(cmd.StdinPipe()), bufio.NewScanner(kemtest.Must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stdin.Close(); _ = cmd.Wait() }) // the test's context has killed it
	for output.Scan() {
		if address, found := strings.CutPrefix(output.Text(), "ACCEPT "); found {
			return address
		}
	}
	t.Fatalf("%v did not start", cmd)
	return ""
}

func openSSLPeer(name, groups string, providers func(*testing.T) []string) peer {
	return peer{
		name: name, groups: groups, picksSuites: true,
		client: func(t *testing.T, s scenario, address string) {
			session := filepath.Join(t.TempDir(), "session")
			for _, flag := range map[bool][]string{false: {"-sess_out"}, true: {"-sess_out", "-sess_in"}}[s.resume] {
				cmd := sClient(t, address, append(providers(t), "-quiet", "-groups", s.offeredNames(), "-cert", saved(t, clientCert), flag, session)...)
				cmd.Stdin = strings.NewReader("GET / HTTP/1.0\r\n\r\n")
				expectOutput(t, cmd, page)
			}
		},
		server: func(t *testing.T, s scenario) string {
			args := append(providers(t), "-www", "-groups", s.group.String())
			if s.mutual {
				args = append(args, "-Verify", "1", "-verify_return_error", "-CAfile", saved(t, clientCert))
			}
			if s.tls12 {
				args = append(args, "-tls1_2")
			}
			return sServer(t, args...)
		},
	}
}

const openSSLGroups = "X25519MLKEM768,SecP256r1MLKEM768,SecP384r1MLKEM1024,MLKEM512,MLKEM768,MLKEM1024,X25519,X448,P-256,P-384,P-521"

var (
	openSSL = openSSLPeer("OpenSSL", openSSLGroups, func(*testing.T) []string { return nil })

	oqsProvider = openSSLPeer("oqs-provider", "x25519_mlkem512,hqc1,p256_hqc1,x25519_hqc1,hqc3,p384_hqc3,x448_hqc3,hqc5,p521_hqc5", func(t *testing.T) []string {
		dir := os.Getenv("OQS_PROVIDER")
		if dir == "" {
			t.Skip("build oqs-provider with HQC, and set OQS_PROVIDER to the directory that holds it")
		}
		return []string{"-provider-path", dir, "-provider", "oqsprovider", "-provider", "default"}
	})

	curl = peer{name: "curl", groups: openSSLGroups, picksSuites: true, client: func(t *testing.T, s scenario, address string) {
		want := page + map[bool]string{false: " 2", true: " 1.1"}[s.resume]
		expectOutput(t, withNewOpenSSL(t, "curl", "--version", "-q", "-sSL", "--noproxy", "*", "--cacert", saved(t, serverCert), "--cert", saved(t, clientCert),
			"--curves", s.offeredNames(), "--write-out", " %{http_version}", "https://"+address+s.path()), want)
	}}
)

// echoOnce serves one connection, and answers its first line.
func echoOnce(t *testing.T, before func(*tlsext.Conn) error) string {
	listener := kemtest.Must(tlsext.Listen("tcp", "127.0.0.1:0", &tlsext.Config{TLS: &tls.Config{Certificates: []tls.Certificate{serverCert}}}))
	t.Cleanup(func() { listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		if line, err := bufio.NewReader(conn).ReadString('\n'); err == nil && before(conn.(*tlsext.Conn)) == nil {
			io.WriteString(conn, "echo: "+line)
		}
	}()
	return listener.Addr().String()
}

func TestOpenSSLKeyUpdate(t *testing.T) {
	cmd := sClient(t, echoOnce(t, (*tlsext.Conn).KeyUpdate), "-msg")
	stdin, notices := kemtest.Must(cmd.StdinPipe()), bufio.NewScanner(kemtest.Must(cmd.StderrPipe()))
	var output bytes.Buffer
	if cmd.Stdout = &output; cmd.Start() != nil {
		t.Fatal("openssl did not start")
	}
	io.WriteString(stdin, "K\n")
	for notices.Scan() && notices.Text() != "KEYUPDATE" {
	}
	io.WriteString(stdin, "hello\n")
	// Ours are the one that we start and the one that we owe.
	err := cmd.Wait()
	received := regexp.MustCompile(`<<<.*KeyUpdate`).FindAllString(output.String(), -1)
	if err != nil || len(received) != 2 || !strings.Contains(output.String(), "echo: hello") {
		t.Errorf("%v\n%s", err, &output)
	}
}

func TestOpenSSLEarlyDataIsSkipped(t *testing.T) {
	// Only another server will give out a ticket that allows early data.
	session, early := filepath.Join(t.TempDir(), "session"), saved(t, clientCert)
	first := sClient(t, sServer(t, "-www", "-max_early_data", "16384"), "-quiet", "-sess_out", session)
	first.Stdin = strings.NewReader("GET / HTTP/1.0\r\n\r\n")
	expectOutput(t, first, "200 ok")
	for _, groups := range []string{"X25519MLKEM768", "X448:X25519MLKEM768"} { // the second takes a retry
		cmd := sClient(t, echoOnce(t, func(*tlsext.Conn) error { return nil }), "-ign_eof", "-groups", groups, "-sess_in", session, "-early_data", early)
		cmd.Stdin = strings.NewReader("hello\n")
		output, err := cmd.CombinedOutput()
		if err != nil || slices.ContainsFunc([]string{"Early data was rejected", "echo: hello"}, func(s string) bool { return !bytes.Contains(output, []byte(s)) }) {
			t.Errorf("%s: %v\n%s", groups, err, output)
		}
	}
}
