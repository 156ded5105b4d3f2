package tlsext

import (
	"bytes"
	"crypto/tls"
	"errors"
	"slices"
	"testing"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

func tls12Configs(browser utls.ClientHelloID) (client, server *Config) {
	client, server = mutualConfigs()
	client.Hello, client.Fallback, server.Fallback, server.TLS.MaxVersion = browser, true, true, tls.VersionTLS12
	return client, server
}

func TestFallbackToTLS12(t *testing.T) {
	for _, browser := range append(autoBrowsers, utls.ClientHelloID{}) {
		t.Run(browser.Client, func(t *testing.T) {
			client, server := tls12Configs(browser)
			client.TLS.NextProtos, server.TLS.NextProtos = []string{"mine"}, []string{"mine"}
			o := mustConnect(t, client, server)
			for _, c := range []*Conn{o.client, o.server} {
				if s := c.ConnectionState(); s.Version != tls.VersionTLS12 || c.GroupName() != "X25519" || s.NegotiatedProtocol != "mine" || len(s.VerifiedChains) != 1 {
					t.Errorf("%s, %+v", c.GroupName(), s)
				}
			}
			if !bytes.Equal(kemtest.Must(o.client.ExportKeyingMaterial("label", nil, 8)), kemtest.Must(o.server.ExportKeyingMaterial("label", nil, 8))) {
				t.Error("the exporters differ")
			}
			if m := o.client.Messages(); !slices.Equal(m, o.server.Messages()) || m[0].Name != "ClientHello" || m[len(m)-1].Name != "Finished" {
				t.Errorf("the client saw %v, and the server %v", m, o.server.Messages())
			}
		})
	}
}

func TestFallbackStillChecks(t *testing.T) {
	for _, name := range []string{"other.test", "127.0.0.2"} {
		client, server := tls12Configs(utls.ClientHelloID{})
		client.TLS.ServerName = name
		o := connect(client, server)
		if !errors.As(o.clientErr, new(*tls.CertificateVerificationError)) {
			t.Errorf("%s: %v", name, o.clientErr)
		}
		expectAlert(t, o.serverErr, wire.BadCertificate)
	}
	for name, veto := range vetoes {
		client, server := tls12Configs(utls.HelloChrome_Auto)
		if veto(client.TLS); !errors.Is(connect(client, server).clientErr, errVeto) {
			t.Errorf("%s is ignored", name)
		}
	}
}

func TestMinimumVersionIsKept(t *testing.T) {
	for _, c := range []struct {
		minimum, offered uint16
		ok               bool
	}{
		{0, tls.VersionTLS10, false}, {tls.VersionTLS12, tls.VersionTLS11, false},
		{tls.VersionTLS13, tls.VersionTLS12, false}, {tls.VersionTLS10, tls.VersionTLS10, true},
	} {
		for _, r := range []role{ourClient, ourServer} {
			client, server := configs("", "")
			client.Hello, client.Fallback, server.Fallback = utls.HelloSafari_Auto, true, true
			strict, old := client, server
			if r == ourServer {
				strict, old = server, client
			}
			strict.TLS.MinVersion, old.TLS.MinVersion, old.TLS.MaxVersion = c.minimum, c.offered, c.offered
			if o := connect(client, server); (o.clientErr == nil) != c.ok || !c.ok && !errors.Is(errors.Join(o.clientErr, o.serverErr), wire.ProtocolVersion) {
				t.Errorf("%v with %+v: %v; %v", r, c, o.clientErr, o.serverErr)
			}
		}
	}
}

func TestTLS12NeedsFallback(t *testing.T) {
	for _, browser := range []utls.ClientHelloID{{}, utls.HelloChrome_Auto} {
		client, server := tls12Configs(browser)
		client.Fallback = false
		expectAlert(t, connect(client, server).clientErr, wire.ProtocolVersion)
	}
	client, server := configs("", "")
	client.Fallback, client.TLS.MaxVersion = true, tls.VersionTLS12
	expectError(t, connect(client, server).serverErr, "need Fallback")
}

// An attacker takes TLS 1.3 out of the hello on its way.
type downgrader struct{ *pipeEnd }

func (d downgrader) Write(p []byte) (int, error) {
	return d.pipeEnd.Write(bytes.Replace(p, []byte{4, 3, 4, 3, 3}, []byte{4, 3, 3, 3, 3}, 1))
}

func TestDowngradeIsDetected(t *testing.T) {
	client, server := configs("", "")
	client.Fallback, server.Fallback, client.TLS.Rand = true, true, bytes.NewReader(bytes.Repeat([]byte{7}, 1000))
	a, b := newPipe()
	clientErr, _ := converse(Client(downgrader{a}, client), Server(b, server))
	expectError(t, clientErr, "downgrade detected")
}

func TestServerLeavesOtherVisitorsToCryptoTLS(t *testing.T) {
	client, server := configs("", "X25519RQC128")
	calls := 0
	server.Fallback = true
	server.TLS.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { calls++; return nil, nil }
	a, b := newPipe()
	ours := Server(b, server)
	mustConverse(t, tls.Client(a, client.TLS), ours)
	if m := ours.Messages(); ours.GroupName() != "X25519MLKEM768" || ours.handedTo == nil || calls != 1 || m[len(m)-1].Name != "encrypted" {
		t.Errorf("%s after %d calls: %v", ours.GroupName(), calls, m)
	}

	calls = 0
	server.TLS.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
		calls++
		return &tls.Config{Certificates: []tls.Certificate{serverCert}, MaxVersion: tls.VersionTLS12}, nil
	}
	client.Fallback = true
	if o := mustConnect(t, client, server); o.client.state.Version != tls.VersionTLS12 || calls != 1 {
		t.Errorf("version %x after %d calls", o.client.state.Version, calls)
	}
}
