package interop

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/certs"
)

func (s scenario) offeredCurves() []tls.CurveID {
	if s.retry {
		return []tls.CurveID{tls.X25519, s.group.ID}
	}
	return []tls.CurveID{s.group.ID}
}

var cryptoTLS = peer{
	name: "crypto/tls", groups: "X25519MLKEM768,SecP256r1MLKEM768,SecP384r1MLKEM1024,X25519,P-256,P-384,P-521",
	client: func(t *testing.T, s scenario, address string) {
		transport := &http.Transport{TLSClientConfig: s.clientTLS(), ForceAttemptHTTP2: true}
		defer transport.CloseIdleConnections()
		transport.TLSClientConfig.CurvePreferences = s.offeredCurves()
		get(t, &http.Client{Transport: transport}, address+s.path())
	},
	server: func(t *testing.T, s scenario) string {
		web, listener := newWebServer(t, s, new(atomic.Pointer[tls.ConnectionState]))
		web.TLSConfig = s.serverTLS()
		web.TLSConfig.CurvePreferences = []tls.CurveID{s.group.ID}
		go web.ServeTLS(listener, "", "") //nolint:errcheck // ends at Close
		return listener.Addr().String()
	},
}

func utlsConfig(own, trusted tls.Certificate, curves []tls.CurveID) *utls.Config {
	config := &utls.Config{
		Certificates: []utls.Certificate{{Certificate: own.Certificate, PrivateKey: own.PrivateKey}}, ServerName: "localhost",
		RootCAs: certs.Pool(trusted), ClientCAs: certs.Pool(trusted), ClientSessionCache: utls.NewLRUClientSessionCache(1),
	}
	for _, id := range curves {
		config.CurvePreferences = append(config.CurvePreferences, utls.CurveID(id))
	}
	return config
}

var plainUTLS = peer{
	name: "uTLS", groups: "X25519MLKEM768,X25519,P-256,P-384,P-521",
	client: func(t *testing.T, s scenario, address string) {
		config := utlsConfig(clientCert, serverCert, s.offeredCurves())
		hello := utls.HelloChrome_Auto
		if s.resume || s.group.ID == tls.CurveP521 { // which Chrome's preset lacks
			hello = utls.HelloGolang
		}
		transport := &http.Transport{Protocols: new(http.Protocols), DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			raw, err := net.Dial(network, address)
			if err != nil {
				return nil, err
			}
			conn := utls.UClient(raw, config, hello)
			return conn, conn.HandshakeContext(ctx)
		}}
		defer transport.CloseIdleConnections()
		transport.Protocols.SetHTTP1(hello == utls.HelloGolang)
		transport.Protocols.SetUnencryptedHTTP2(true)
		get(t, &http.Client{Transport: transport}, address+s.path())
	},
	server: func(t *testing.T, s scenario) string {
		web, listener := newWebServer(t, s, new(atomic.Pointer[tls.ConnectionState]))
		config := utlsConfig(serverCert, clientCert, []tls.CurveID{s.group.ID})
		config.ClientAuth, config.MaxVersion = utls.ClientAuthType(s.serverTLS().ClientAuth), s.serverTLS().MaxVersion
		go web.Serve(utls.NewListener(listener, config)) //nolint:errcheck // ends at Close
		return listener.Addr().String()
	},
}
