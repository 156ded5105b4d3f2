package interop

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext"
)

type secureConn interface {
	net.Conn
	Handshake() error
}

type stack struct {
	name    string
	connect func(a, b net.Conn) (client, server secureConn)
}

// Both stacks verify the same ECDSA certificate, and neither sends a ticket.
func benchConfig() *tls.Config {
	return &tls.Config{ServerName: "localhost", RootCAs: certs.Pool(serverCert), Certificates: []tls.Certificate{serverCert}, SessionTicketsDisabled: true}
}

func ourStack(group string) stack {
	config := &tlsext.Config{TLS: benchConfig(), Groups: groups(group)}
	return stack{"tlsext+" + group, func(a, b net.Conn) (_, _ secureConn) { return tlsext.Client(a, config), tlsext.Server(b, config) }}
}

func goStack(curve tls.CurveID) stack {
	config := benchConfig()
	config.CurvePreferences = []tls.CurveID{curve}
	return stack{"cryptotls+" + curve.String(), func(a, b net.Conn) (_, _ secureConn) { return tls.Client(a, config), tls.Server(b, config) }}
}

func (s stack) handshake(b *testing.B, near, far net.Conn) (client, server secureConn) {
	client, server = s.connect(near, far)
	done := make(chan error)
	go func() { done <- server.Handshake() }()
	if err := errors.Join(client.Handshake(), <-done); err != nil {
		b.Fatal(err)
	}
	return client, server
}

// BenchmarkHandshake times both sides together, over a pipe in memory.
func BenchmarkHandshake(b *testing.B) {
	for _, s := range []stack{ourStack("X25519RQC128"), ourStack("X25519MLKEM768"), goStack(tls.X25519MLKEM768), goStack(tls.X25519)} {
		b.Run("stack="+s.name, func(b *testing.B) {
			for b.Loop() {
				near, far := net.Pipe()
				s.handshake(b, near, far)
			}
		})
	}
}

// BenchmarkBulk sends AES-128-GCM over loopback TCP, in writes and reads of io.Copy's 32 KiB.
func BenchmarkBulk(b *testing.B) {
	for _, s := range []stack{ourStack("X25519RQC128"), goStack(tls.X25519MLKEM768)} {
		b.Run("stack="+s.name, func(b *testing.B) {
			listener := kemtest.Must(listen(b.Context()))
			near := kemtest.Must(net.Dial("tcp", listener.Addr().String()))
			client, server := s.handshake(b, near, kemtest.Must(listener.Accept()))
			defer client.Close()
			defer server.Close()
			go func() {
				var err error
				for chunk := make([]byte, 32<<10); err == nil; {
					_, err = server.Write(chunk)
				}
			}()
			chunk := make([]byte, 32<<10)
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				if _, err := io.ReadFull(client, chunk); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
