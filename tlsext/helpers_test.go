package tlsext

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/kemtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const host = "example.test"

var (
	serverCert = kemtest.Must(certs.Generate(certs.ECDSA, host, "127.0.0.1"))
	clientCert = kemtest.Must(certs.Generate(certs.Ed25519, "client"))
	otherCert  = kemtest.Must(certs.Generate(certs.ECDSA, "other.test"))
)

// configs returns a client and a server that get on. An empty list means the defaults.
func configs(clientGroups, serverGroups string) (client, server *Config) {
	client = &Config{TLS: &tls.Config{ServerName: host, RootCAs: certs.Pool(serverCert)}}
	server = &Config{TLS: &tls.Config{Certificates: []tls.Certificate{serverCert}, ClientCAs: certs.Pool(clientCert)}}
	if clientGroups != "" {
		client.Groups = mustParseGroups(clientGroups)
	}
	if serverGroups != "" {
		server.Groups = mustParseGroups(serverGroups)
	}
	return client, server
}

// A tlsConn is ours or crypto/tls's.
type tlsConn interface {
	net.Conn
	Handshake() error
	CloseWrite() error
	ConnectionState() tls.ConnectionState
}

func echo(c tlsConn) error {
	defer c.Close()
	_, err := io.Copy(c, c)
	return err
}

func ping(c tlsConn) error {
	defer c.Close()
	if _, err := io.WriteString(c, "ping"); err != nil {
		return err
	}
	if err := c.CloseWrite(); err != nil {
		return err
	}
	got, err := io.ReadAll(c)
	if err == nil && string(got) != "ping" {
		err = fmt.Errorf("the echo was %q", got)
	}
	return err
}

func converse(client, server tlsConn) (clientErr, serverErr error) {
	done := make(chan error)
	go func() { done <- echo(server) }()
	return ping(client), <-done
}

type outcome struct {
	client, server       *Conn
	clientErr, serverErr error
}

func connect(client, server *Config) (o outcome) {
	a, b := newPipe()
	o.client, o.server = Client(a, client), Server(b, server)
	o.clientErr, o.serverErr = converse(o.client, o.server)
	return o
}

func mustConnect(t *testing.T, client, server *Config) outcome {
	t.Helper()
	o := connect(client, server)
	if o.clientErr != nil || o.serverErr != nil {
		t.Fatalf("client: %v; server: %v", o.clientErr, o.serverErr)
	}
	return o
}

func expectError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, want := range words {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}

func expectAlert(t *testing.T, err error, want tls.AlertError) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want the alert %q", err, want)
	}
}

func tcpPair(t testing.TB) (client, server net.Conn) {
	listener := kemtest.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	client = kemtest.Must(net.Dial("tcp", listener.Addr().String()))
	server = kemtest.Must(listener.Accept())
	t.Cleanup(func() { client.Close(); server.Close() })
	return client, server
}

func handshakeBoth(t testing.TB, client, server tlsConn) {
	t.Helper()
	done := make(chan error)
	go func() { done <- server.Handshake() }()
	if err := errors.Join(client.Handshake(), <-done); err != nil {
		t.Fatal(err)
	}
}
