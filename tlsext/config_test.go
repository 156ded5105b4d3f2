package tlsext

import (
	"bytes"
	"crypto/sha3"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

func TestRefusedFields(t *testing.T) {
	for _, name := range []string{
		"WrapSession", "UnwrapSession", "Renegotiation", "EncryptedClientHelloConfigList", "EncryptedClientHelloRejectionVerify",
		"EncryptedClientHelloKeys", "GetEncryptedClientHelloKeys", "NextProtos", "CurvePreferences",
	} {
		client, server := configs("", "")
		for _, config := range []*Config{client, server} {
			switch field := reflect.ValueOf(config.TLS).Elem().FieldByName(name); field.Kind() {
			case reflect.Func:
				field.Set(reflect.MakeFunc(field.Type(), nil))
			case reflect.Slice:
				field.Set(reflect.MakeSlice(field.Type(), 1, 1))
			default:
				field.SetInt(1)
			}
		}
		o := connect(client, server)
		expectError(t, o.clientErr, "tls.Config."+name)
		expectError(t, o.serverErr, "tls.Config."+name)
		expectError(t, kemtest.ErrorOf(Listen("tcp", "127.0.0.1:0", server)), "tls.Config."+name)
	}
}

// A new Go release may add a field, which then has to be honoured or refused.
func TestEveryConfigFieldIsAccountedFor(t *testing.T) {
	known := strings.Fields(`Rand Time Certificates NameToCertificate GetCertificate GetClientCertificate GetConfigForClient
		VerifyPeerCertificate VerifyConnection RootCAs NextProtos ServerName ClientAuth ClientCAs InsecureSkipVerify CipherSuites
		PreferServerCipherSuites SessionTicketsDisabled SessionTicketKey ClientSessionCache UnwrapSession WrapSession MinVersion
		MaxVersion CurvePreferences DynamicRecordSizingDisabled Renegotiation KeyLogWriter EncryptedClientHelloConfigList
		EncryptedClientHelloRejectionVerify GetEncryptedClientHelloKeys EncryptedClientHelloKeys`)
	for field := range reflect.TypeFor[tls.Config]().Fields() {
		if field.IsExported() && !slices.Contains(known, field.Name) {
			t.Errorf("tls.Config.%s is new", field.Name)
		}
	}
}

func TestBadConfigs(t *testing.T) {
	for want, config := range map[string]*Config{
		"ServerName":       nil,
		"empty":            {Groups: []Group{}},
		"no Scheme":        {Groups: []Group{{ID: 1}}},
		"MaxVersion is":    {TLS: &tls.Config{MaxVersion: tls.VersionTLS12}},
		"MinVersion and":   {TLS: &tls.Config{MinVersion: tls.VersionTLS13, MaxVersion: tls.VersionTLS12}, Fallback: true},
		"leaves out P-256": {TLS: &tls.Config{CurvePreferences: []tls.CurveID{tls.X25519}}, Groups: []Group{p256Group}},
		"tls.Config.Rand":  {TLS: &tls.Config{ServerName: host, Rand: new(bytes.Buffer)}},
	} {
		expectError(t, Client(nil, config).Handshake(), want)
	}
	expectError(t, kemtest.ErrorOf(Listen("tcp", "127.0.0.1:0", nil)), "Certificates")
}

func TestCurvePreferencesKeepRQC(t *testing.T) {
	client, server := configs("", "")
	client.Fallback, client.TLS.CurvePreferences = true, []tls.CurveID{tls.CurveP384}
	server.TLS.GetConfigForClient = func(info *tls.ClientHelloInfo) (*tls.Config, error) {
		if want := []tls.CurveID{rqcGroup.ID, tls.CurveP384}; !slices.Equal(info.SupportedCurves, want) {
			t.Errorf("the client offers %v, want %v", info.SupportedCurves, want)
		}
		return nil, nil
	}
	mustConnect(t, client, server)
}

func TestRandIsTheOnlySource(t *testing.T) {
	run := func() []byte {
		client, server := configs("", "")
		client.TLS.Rand, server.TLS.Rand = sha3.NewSHAKE128(), sha3.NewSHAKE256()
		client.TLS.InsecureSkipVerify, server.TLS.Certificates = true, []tls.Certificate{clientCert} // Ed25519 draws nothing
		return kemtest.Must(mustConnect(t, client, server).client.ExportKeyingMaterial("label", nil, 32))
	}
	if !bytes.Equal(run(), run()) {
		t.Error("two handshakes from the same Rand differ")
	}
}

func TestChoiceOfCertificate(t *testing.T) {
	for name, edit := range map[string]func(c *tls.Config){
		"by name": func(c *tls.Config) { c.Certificates = []tls.Certificate{otherCert, serverCert} },
		"by map": func(c *tls.Config) {
			c.Certificates = []tls.Certificate{otherCert, otherCert}
			c.NameToCertificate = map[string]*tls.Certificate{"*.test": &serverCert} //nolint:staticcheck // under test
		},
		"by callback": func(c *tls.Config) {
			c.Certificates = []tls.Certificate{otherCert}
			c.GetCertificate = func(info *tls.ClientHelloInfo) (*tls.Certificate, error) {
				return &serverCert, info.SupportsCertificate(&serverCert)
			}
		},
		"by config": func(c *tls.Config) {
			c.Certificates = nil
			c.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
				return &tls.Config{Certificates: []tls.Certificate{serverCert}}, nil
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			client, server := configs("", "")
			edit(server.TLS)
			if c := mustConnect(t, client, server).client; c.VerifyHostname(host) != nil || c.VerifyHostname("other.test") == nil {
				t.Error("VerifyHostname is wrong")
			}
		})
	}
}

var errVeto = errors.New("veto")

var vetoes = map[string]func(c *tls.Config){
	"VerifyConnection": func(c *tls.Config) { c.VerifyConnection = func(tls.ConnectionState) error { return errVeto } },
	"VerifyPeerCertificate": func(c *tls.Config) {
		c.VerifyPeerCertificate = func([][]byte, [][]*x509.Certificate) error { return errVeto }
	},
}

func mutualConfigs() (client, server *Config) {
	client, server = configs("", "")
	client.TLS.Certificates, server.TLS.ClientAuth = []tls.Certificate{clientCert}, tls.RequireAndVerifyClientCert
	return client, server
}

func TestCallbacksCanRefuse(t *testing.T) {
	for name, veto := range vetoes {
		for _, resumed := range []bool{false, true} {
			for _, r := range []role{ourClient, ourServer} {
				client, server := mutualConfigs()
				if client.Sessions = new(SessionCache); resumed {
					mustConnect(t, client, server)
				}
				veto(map[role]*Config{ourClient: client, ourServer: server}[r].TLS)
				o := connect(client, server)
				if err := errors.Join(o.clientErr, o.serverErr); !errors.Is(err, errVeto) || !errors.Is(err, wire.BadCertificate) || o.server.state.DidResume != resumed {
					t.Errorf("%s on the %v, resumed %v: %v", name, r, resumed, err)
				}
			}
		}
	}
}
