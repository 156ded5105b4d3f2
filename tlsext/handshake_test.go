package tlsext

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cloudflare/circl/kem/frodo/frodo640shake"

	"github.com/rqctls/rqctls/hybrid"
	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

var noRoots = x509.NewCertPool()

func daysFromNow(days int) func() time.Time {
	return func() time.Time { return time.Now().Add(time.Duration(days) * 24 * time.Hour) }
}

func TestEveryGroup(t *testing.T) {
	frodo := frodo640shake.Scheme()
	groups := []Group{{ID: 0xFE00, Scheme: hybrid.New("shares larger than a record", frodo, frodo)}}
	for _, known := range KnownGroups() {
		groups = append(groups, known.Group)
	}
	for _, g := range groups {
		t.Run(g.String(), func(t *testing.T) {
			client, server := configs("", "")
			client.Groups, server.Groups = []Group{g}, []Group{g}
			o := mustConnect(t, client, server)
			for _, c := range []*Conn{o.client, o.server} {
				if c.ConnectionState().CurveID != g.ID || c.GroupName() != g.String() {
					t.Errorf("negotiated %v", c.GroupName())
				}
			}
			if !slices.Equal(o.client.Messages(), o.server.Messages()) {
				t.Errorf("the client saw %v, and the server %v", o.client.Messages(), o.server.Messages())
			}
		})
	}
}

func TestNegotiation(t *testing.T) {
	for _, c := range []struct {
		client, server, want string
		retry                bool
	}{
		{"", "", "X25519RQC128", false},
		{"", "X25519,X25519MLKEM768", "X25519MLKEM768", true},
		{"", "X25519MLKEM768,X25519RQC128", "X25519RQC128", false},
		{"", "P-256,X25519", "X25519", false},
		{"", "P-384,P-256", "P-384", true},
		{"*X25519RQC128,*X25519MLKEM768", "X25519MLKEM768,X25519RQC128", "X25519MLKEM768", false},
		{"RQC128=0xFE00", "X25519RQC128,RQC128=65024", "RQC128", false},
	} {
		client, server := configs(c.client, c.server)
		o := mustConnect(t, client, server)
		if !slices.Equal(o.client.Messages(), o.server.Messages()) {
			t.Errorf("the client saw %v, and the server %v", o.client.Messages(), o.server.Messages())
		}
		for _, conn := range []*Conn{o.client, o.server} {
			if conn.GroupName() != c.want || conn.ConnectionState().HelloRetryRequest != c.retry {
				t.Errorf("%+v: got %s, retry %v", c, conn.GroupName(), conn.ConnectionState().HelloRetryRequest)
			}
		}
	}
}

func TestNoCommonGroupNamesBothSides(t *testing.T) {
	o := connect(configs("X25519RQC128,P-384", "X25519MLKEM768,X25519"))
	expectError(t, o.serverErr, "no common group", "[X25519RQC128 P-384]", "[X25519MLKEM768 X25519]")
	expectError(t, o.clientErr, "common group", "[X25519RQC128 P-384]")
	expectAlert(t, o.clientErr, wire.HandshakeFailure)
}

func TestDefaultHelloFitsOneSegment(t *testing.T) {
	client, server := configs("", "")
	client.Fallback, client.Sessions, client.TLS.NextProtos = true, new(SessionCache), []string{"h2", "http/1.1"}
	for _, limit := range []int{700, 1220} { // full, then resumed
		if hello := mustConnect(t, client, server).client.Messages()[0]; hello.Bytes >= limit {
			t.Errorf("%+v is not under %d", hello, limit)
		}
	}
}

func TestParseGroups(t *testing.T) {
	groups, err := ParseGroups(" *x25519rqc128, secp256r1:0x11EC,*P384,29,ml-kem-512=0xFE01,")
	var got []string
	for _, g := range groups {
		got = append(got, fmt.Sprint(g, " ", uint16(g.ID), " ", g.Share, " ", g.Classical))
	}
	want := []string{"X25519RQC128 65184 true false", "P-256 23 false true", "X25519MLKEM768 4588 false false", "P-384 24 true true", "X25519 29 false true", "MLKEM512 65025 false false"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for list, want := range map[string]string{
		"": "empty", "kyber": "the known ones are X25519RQC128, ", "0x1234": "unknown group", "P-256,prime256v1": "both have",
		"X25519=70000": "not a number", "X25519=0x0a0a": "reserved", "*": "unknown group",
	} {
		expectError(t, kemtest.ErrorOf(ParseGroups(list)), want)
	}
}

// bothWays runs check with our client against crypto/tls's server, and the reverse.
func bothWays(t *testing.T, client, server *Config, check func(t *testing.T, client, server tlsConn)) {
	t.Helper()
	t.Run("our client", func(t *testing.T) {
		a, b := newPipe()
		check(t, Client(a, client), tls.Server(b, server.TLS))
	})
	t.Run("our server", func(t *testing.T) {
		a, b := newPipe()
		check(t, tls.Client(a, client.TLS), Server(b, server))
	})
}

func mustConverse(t *testing.T, client, server tlsConn) {
	t.Helper()
	if err := errors.Join(converse(client, server)); err != nil {
		t.Fatal(err)
	}
}

// issue returns a certificate on curve that parent signed, or a root if parent is nil.
func issue(name string, curve elliptic.Curve, isCA bool, parent *tls.Certificate) *tls.Certificate {
	key := kemtest.Must(ecdsa.GenerateKey(curve, rand.Reader))
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: daysFromNow(1)(), IsCA: isCA, BasicConstraintsValid: true}
	template.Subject.CommonName = name
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := kemtest.Must(x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey))
	return &tls.Certificate{Certificate: append([][]byte{der}, parent.Certificate...), PrivateKey: key, Leaf: kemtest.Must(x509.ParseCertificate(der))}
}

func TestCertificateKinds(t *testing.T) {
	intermediate := issue("intermediate", elliptic.P256(), true, issue("root", elliptic.P256(), true, nil))
	all := []tls.Certificate{*issue(host, elliptic.P384(), false, intermediate), *issue(host, elliptic.P521(), false, intermediate)}
	for _, kind := range certs.Kinds {
		all = append(all, kemtest.Must(certs.Generate(kind, host)))
	}
	for _, scheme := range []tls.SignatureScheme{tls.PSSWithSHA384, tls.PSSWithSHA512} {
		rsa := all[3]
		rsa.SupportedSignatureAlgorithms = []tls.SignatureScheme{scheme}
		all = append(all, rsa)
	}
	for _, cert := range all {
		cert.OCSPStaple, cert.SignedCertificateTimestamps = []byte("staple"), [][]byte{{1}, {2, 3}}
		config := &Config{TLS: &tls.Config{
			ServerName: host, Certificates: []tls.Certificate{cert}, ClientAuth: tls.RequireAndVerifyClientCert,
			RootCAs: certs.Pool(cert), ClientCAs: certs.Pool(cert), NextProtos: []string{"a", "b"},
		}}
		bothWays(t, config, config, func(t *testing.T, client, server tlsConn) {
			mustConverse(t, client, server)
			for _, s := range []tls.ConnectionState{client.ConnectionState(), server.ConnectionState()} {
				if len(s.VerifiedChains) != 1 || len(s.VerifiedChains[0]) != len(cert.Certificate) || string(s.OCSPResponse) != "staple" ||
					len(s.SignedCertificateTimestamps) != 2 || s.ServerName != host || s.NegotiatedProtocol != "a" || !s.HandshakeComplete {
					t.Errorf("the state is %+v", s)
				}
			}
		})
	}
}

func TestSuitesExportersAndKeyLog(t *testing.T) {
	export := func(c tlsConn) []byte {
		if ours, ok := c.(*Conn); ok {
			return kemtest.Must(ours.ExportKeyingMaterial("label", []byte("context"), 100))
		}
		state := c.ConnectionState()
		return kemtest.Must(state.ExportKeyingMaterial("label", []byte("context"), 100))
	}
	for _, suite := range schedule.Suites {
		client, server := configs("", "")
		var clientLog, serverLog bytes.Buffer
		client.TLS.CipherSuites, client.TLS.KeyLogWriter = []uint16{suite.ID}, &clientLog
		server.TLS.CipherSuites, server.TLS.KeyLogWriter = []uint16{suite.ID}, &serverLog
		bothWays(t, client, server, func(t *testing.T, client, server tlsConn) {
			clientLog.Reset()
			serverLog.Reset()
			mustConverse(t, client, server)
			if got := client.ConnectionState().CipherSuite; got != suite.ID || !bytes.Equal(export(client), export(server)) {
				t.Errorf("suite %x exports %x and %x", got, export(client), export(server))
			}
			common := 0
			for line := range bytes.Lines(clientLog.Bytes()) {
				common += bytes.Count(serverLog.Bytes(), line)
			}
			if common != 4 {
				t.Errorf("the logs have %d lines in common:\n%s\n%s", common, &clientLog, &serverLog)
			}
		})
	}

	client, server := configs("", "")
	c := mustConnect(t, client, server).client
	state := c.ConnectionState()
	expectError(t, kemtest.ErrorOf(state.ExportKeyingMaterial("label", nil, 1)), "ExportKeyingMaterial")
	expectError(t, kemtest.ErrorOf(c.ExportKeyingMaterial(string(make([]byte, 250)), nil, 1)), "label")
	expectError(t, kemtest.ErrorOf(c.ExportKeyingMaterial("label", nil, -1)), "not -1")
	expectError(t, kemtest.ErrorOf(Client(nil, nil).ExportKeyingMaterial("label", nil, 1)), "not completed")
}

func TestClientAuthModesMatchCryptoTLS(t *testing.T) {
	for mode := tls.NoClientCert; mode <= tls.RequireAndVerifyClientCert; mode++ {
		for name, cert := range map[string]tls.Certificate{"none": {}, "trusted": clientCert, "untrusted": otherCert} {
			client, server := configs("", "")
			server.TLS.ClientAuth = mode
			client.TLS.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &cert, nil }
			describe := func(client, server tlsConn) string {
				clientErr, serverErr := converse(client, server)
				if s := server.ConnectionState(); serverErr == nil {
					return fmt.Sprint(clientErr, len(s.PeerCertificates), len(s.VerifiedChains))
				}
				return fmt.Sprint(clientErr)
			}
			a, b := newPipe()
			want := describe(tls.Client(a, client.TLS), tls.Server(b, server.TLS))
			bothWays(t, client, server, func(t *testing.T, client, server tlsConn) {
				if got := describe(client, server); got != want {
					t.Errorf("%v, %s: got %s, want %s", mode, name, got, want)
				}
			})
		}
	}
}
