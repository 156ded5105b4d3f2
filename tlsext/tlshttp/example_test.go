package tlshttp_test

import (
	"crypto/tls"
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/tlsext"
	"github.com/rqctls/rqctls/tlsext/tlshttp"
)

func Example() {
	roots := certs.Pool(cert)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	url, server := "https://"+listener.Addr().String(), &http.Server{Handler: http.NotFoundHandler()}
	defer server.Close()

	config := &tlsext.Config{TLS: &tls.Config{Certificates: []tls.Certificate{cert}, RootCAs: roots}, Fallback: true}
	go func() { log.Print(tlshttp.Serve(server, listener, config)) }()

	client := &http.Client{Transport: &tlshttp.Transport{Config: config}}
	resp, err := client.Get(url)
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	fmt.Printf("%s %#x\n", resp.Proto, uint16(resp.TLS.CurveID))
	// Output: HTTP/2.0 0xfea0
}
