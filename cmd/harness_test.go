//go:build unix

// Package cmd tests the three commands as a user runs them.
package cmd

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"flag"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/internal/peers"
)

var bin string

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		return
	}
	bin = kemtest.Must(os.MkdirTemp("", "rqctls bin")) // with a space, which a printed command must survive
	defer os.RemoveAll(bin)
	if output, err := exec.Command("go", "build", "-o", bin, "./...").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, output)
	}
	m.Run()
}

var once sync.Once

func command(t *testing.T, name string, args ...string) *exec.Cmd {
	once.Do(func() { peers.DependOnSources(t, "..") })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, filepath.Join(bin, name), args...)
	cmd.Env = []string{"SSLKEYLOGFILE=" + os.Getenv("TEST_KEY_LOG")} // and no proxy
	return cmd
}

type result struct {
	t              *testing.T
	stdout, stderr string
	code           int
}

func finish(t *testing.T, cmd *exec.Cmd) result {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func run(t *testing.T, name string, args ...string) result {
	return finish(t, command(t, name, args...))
}

func (r result) expect(code int, stdout, stderr string) result {
	r.t.Helper()
	if r.code != code || !strings.Contains(r.stdout, stdout) || !strings.Contains(r.stderr, stderr) {
		r.t.Errorf("want exit %d, %q and %q; got exit %d\nstdout: %.2000s\nstderr: %s", code, stdout, stderr, r.code, r.stdout, r.stderr)
	}
	return r
}

func decode[T any](r result) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		r.t.Fatalf("%v\n%s\n%s", err, r.stdout, r.stderr)
	}
	return value
}

// A daemon is a server, or a client that listens.
type daemon struct {
	*exec.Cmd
	t       *testing.T
	stdout  *bufio.Scanner
	log     *bufio.Scanner
	address string
}

func start(t *testing.T, name string, args ...string) *daemon {
	d := &daemon{Cmd: command(t, name, append([]string{"--listen", "127.0.0.1:0"}, args...)...), t: t}
	d.stdout, d.log = bufio.NewScanner(kemtest.Must(d.StdoutPipe())), bufio.NewScanner(kemtest.Must(d.StderrPipe()))
	if err := d.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Wait() }) // the test's context has killed it
	d.address = regexp.MustCompile(`(127\.0\.0\.1|\[::1\]):\d+`).FindString(d.await("listening"))
	return d
}

func scanFor(t *testing.T, lines *bufio.Scanner, text string) string {
	t.Helper()
	var seen []string
	for lines.Scan() {
		if seen = append(seen, lines.Text()); strings.Contains(lines.Text(), text) {
			return lines.Text()
		}
	}
	t.Fatalf("no line has %q:\n%s", text, strings.Join(seen, "\n"))
	return ""
}

func (d *daemon) await(text string) string { d.t.Helper(); return scanFor(d.t, d.log, text) }

func (d *daemon) signal(s os.Signal, logged string) {
	d.t.Helper()
	if err := d.Process.Signal(s); err != nil {
		d.t.Fatal(err)
	}
	d.await(logged)
}

func newCertificate(t *testing.T, hosts ...string) (tls.Certificate, string) {
	cert := kemtest.Must(certs.Generate(certs.ECDSA, append(hosts, "127.0.0.1", "localhost")...))
	return cert, write(t, filepath.Join(t.TempDir(), "cert.pem"), string(kemtest.Must(certs.Encode(cert))))
}

func write(t *testing.T, file, text string) string {
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func read(file string) string { return string(kemtest.Must(os.ReadFile(file))) }

func readAll(r io.Reader) string {
	text, _ := io.ReadAll(r)
	return string(text)
}

// hostile would run in a page, a spreadsheet and a terminal.
const hostile = "=<img src=x onerror=alert(1)>\x1b[2J"

func expectInert(t *testing.T, where, text string) {
	t.Helper()
	if strings.Contains(text, "\x1b") || !strings.Contains(text, "onerror") {
		t.Errorf("%s does not show the peer's text as text:\n%q", where, text)
	}
}
