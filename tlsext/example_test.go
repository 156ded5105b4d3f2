package tlsext_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"

	"github.com/cloudflare/circl/kem/frodo/frodo640shake"

	"github.com/rqctls/rqctls/hybrid"
	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/tlsext"
)

// greeter stands for a server somewhere else. It returns a tls.Config that trusts it.
func greeter(groups []tlsext.Group) (net.Listener, *tls.Config) {
	cert, err := certs.Generate(certs.ECDSA, "127.0.0.1")
	if err != nil {
		log.Fatal(err)
	}
	listener, err := tlsext.Listen("tcp", "127.0.0.1:0", &tlsext.Config{TLS: &tls.Config{Certificates: []tls.Certificate{cert}}, Groups: groups})
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			io.WriteString(conn, "hello")
			conn.Close()
		}
	}()
	return listener, &tls.Config{RootCAs: certs.Pool(cert)}
}

func ExampleDial() {
	server, tlsConfig := greeter(nil)
	defer server.Close()
	address := server.Addr().String()

	conn, err := tlsext.Dial("tcp", address, &tlsext.Config{TLS: tlsConfig})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	greeting, err := io.ReadAll(conn)
	fmt.Println(conn.GroupName(), string(greeting), err)
	// Output: X25519RQC128 hello <nil>
}

// Any kem.Scheme is a group, once both sides agree on a code point.
func ExampleGroup() {
	frodo := hybrid.New("X25519Frodo640", hybrid.X25519(), frodo640shake.Scheme())
	groups := []tlsext.Group{{ID: 0xFE00, Scheme: frodo}}

	server, tlsConfig := greeter(groups)
	defer server.Close()
	conn, err := tlsext.Dial("tcp", server.Addr().String(), &tlsext.Config{TLS: tlsConfig, Groups: groups})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	fmt.Println(conn.GroupName())
	// Output: X25519Frodo640
}
