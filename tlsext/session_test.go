package tlsext

import (
	"crypto/tls"
	"fmt"
	"net"
	"testing"

	utls "github.com/refraction-networking/utls"
)

func expectResumed(t *testing.T, want bool, client, server *Config) outcome {
	t.Helper()
	o := mustConnect(t, client, server)
	if o.client.state.DidResume != want || o.server.state.DidResume != want {
		t.Fatalf("resumed: client %v, server %v, want %v", o.client.state.DidResume, o.server.state.DidResume, want)
	}
	return o
}

func TestResumption(t *testing.T) {
	for _, browser := range []utls.ClientHelloID{{}, utls.HelloChrome_Auto, utls.HelloFirefox_Auto, utls.HelloSafari_Auto} {
		for _, groups := range []string{"X25519RQC128", "P-384"} { // the second takes a retry
			t.Run(browser.Client+" "+groups, func(t *testing.T) {
				client, server := mutualConfigs()
				client.Hello, client.Sessions, server.Groups = browser, new(SessionCache), mustParseGroups(groups)
				expectResumed(t, false, client, server)
				expectResumed(t, true, client, server)
				o := expectResumed(t, true, client, server)
				for _, c := range []*Conn{o.client, o.server} {
					if len(c.state.VerifiedChains) != 1 || c.GroupName() != groups {
						t.Errorf("%s, %+v", c.GroupName(), c.state)
					}
				}
			})
		}
	}
}

func TestResumptionWithCryptoTLS(t *testing.T) {
	for _, mode := range []tls.ClientAuthType{tls.NoClientCert, tls.RequireAndVerifyClientCert} {
		for _, curve := range []tls.CurveID{tls.X25519, tls.CurveP384} {
			client, server := mutualConfigs()
			client.TLS.ClientSessionCache = tls.NewLRUClientSessionCache(1)
			server.TLS.ClientAuth, server.TLS.CurvePreferences = mode, []tls.CurveID{curve}
			for _, want := range []bool{false, true} {
				bothWays(t, client, server, func(t *testing.T, client, server tlsConn) {
					mustConverse(t, client, server)
					if s := client.ConnectionState(); s.DidResume != want || s.HelloRetryRequest != (curve == tls.CurveP384) {
						t.Errorf("%v, %v: resumed %v, retried %v", mode, curve, s.DidResume, s.HelloRetryRequest)
					}
				})
			}
		}
	}
}

func TestResumptionGetsRoundNoCheck(t *testing.T) {
	type change func(client, server *tls.Config)
	nothing := func(_, _ *tls.Config) {}
	for name, c := range map[string]struct{ first, then change }{
		"root withdrawn":   {nothing, func(c, _ *tls.Config) { c.RootCAs = noRoots }},
		"issuer withdrawn": {nothing, func(_, s *tls.Config) { s.ClientCAs = noRoots }},
		"never verified": {
			func(c, s *tls.Config) { c.InsecureSkipVerify, s.Certificates = true, []tls.Certificate{otherCert} },
			func(c, _ *tls.Config) { c.InsecureSkipVerify = false },
		},
		"server expired": {
			func(c, _ *tls.Config) { c.Time = daysFromNow(364) }, func(c, _ *tls.Config) { c.Time = daysFromNow(367) },
		},
		"client expired": {
			func(_, s *tls.Config) { s.Time = daysFromNow(364) }, func(_, s *tls.Config) { s.Time = daysFromNow(367) },
		},
		"certificate now required": {
			func(c, s *tls.Config) { c.Certificates, s.ClientAuth = nil, tls.NoClientCert },
			func(_, s *tls.Config) { s.ClientAuth = tls.RequireAnyClientCert },
		},
		"certificate no longer optional": {
			func(c, s *tls.Config) { c.Certificates, s.ClientAuth = nil, tls.VerifyClientCertIfGiven },
			func(_, s *tls.Config) { s.ClientAuth = tls.RequireAndVerifyClientCert },
		},
	} {
		t.Run(name, func(t *testing.T) {
			client, server := mutualConfigs()
			client.Sessions = new(SessionCache)
			c.first(client.TLS, server.TLS)
			expectResumed(t, false, client, server)
			expectResumed(t, true, client, server)
			c.then(client.TLS, server.TLS)
			if o := connect(client, server); o.clientErr == nil || o.server.state.DidResume {
				t.Errorf("resumed %v, error %v", o.server.state.DidResume, o.clientErr)
			}
		})
	}
}

func TestWhenTicketsAreHonoured(t *testing.T) {
	type change func(client, server *Config)
	nothing := func(_, _ *Config) {}
	anotherServer := func(_, s *Config) { s.TLS = s.TLS.Clone() }
	for name, c := range map[string]struct {
		first, then change
		want        bool
	}{
		"six days on":     {nothing, func(_, s *Config) { s.TLS.Time = daysFromNow(6) }, true},
		"eight days on":   {nothing, func(_, s *Config) { s.TLS.Time = daysFromNow(8) }, false},
		"another server":  {nothing, anotherServer, false},
		"a copied Config": {nothing, func(c, s *Config) { *c, *s = Config{TLS: c.TLS.Clone()}, Config{TLS: s.TLS} }, true},
		"another cache":   {nothing, func(c, _ *Config) { c.TLS.ClientSessionCache = tls.NewLRUClientSessionCache(1) }, false},
		"another hash":    {nothing, func(_, s *Config) { s.TLS.CipherSuites = []uint16{tls.TLS_AES_256_GCM_SHA384} }, false},
		"another hash at retry": {nothing, func(_, s *Config) {
			s.TLS.CipherSuites, s.Groups = []uint16{tls.TLS_AES_256_GCM_SHA384}, []Group{p256Group}
		}, false},
		"off on the server": {nothing, func(_, s *Config) { s.TLS.SessionTicketsDisabled = true }, false},
		"off on the client": {nothing, func(c, _ *Config) { c.TLS.SessionTicketsDisabled = true }, false},
		"rotated keys": {
			func(_, s *Config) { s.TicketKeys = [][32]byte{{1}} },
			func(c, s *Config) { anotherServer(c, s); s.TicketKeys = [][32]byte{{2}, {1}} }, true,
		},
		"SessionTicketKey": {func(_, s *Config) { s.TLS.SessionTicketKey = [32]byte{1} }, anotherServer, true}, //nolint:staticcheck // under test
		"another name": {func(c, _ *Config) { c.Sessions, c.TLS.InsecureSkipVerify = new(SessionCache), true }, func(c, _ *Config) {
			c.TLS.ServerName = "other.test"
			c.Sessions.sessions[sessionKey{server: "other.test"}] = c.Sessions.sessions[sessionKey{server: host}]
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			client, server := configs("", "")
			client.TLS.ClientSessionCache = tls.NewLRUClientSessionCache(1)
			c.first(client, server)
			expectResumed(t, false, client, server)
			c.then(client, server)
			expectResumed(t, c.want, client, server)
		})
	}
}

func TestResumingDoesNotExtendASession(t *testing.T) {
	client, server := configs("", "")
	client.Sessions = new(SessionCache)
	for day, want := range []bool{false, true, true, false} {
		server.TLS.Time = daysFromNow(3 * day)
		expectResumed(t, want, client, server)
	}
}

func TestSessionCacheDropsTheOldest(t *testing.T) {
	cache := &SessionCache{Capacity: 2}
	slot := func(i int) sessionSlot { return sessionSlot{cache, sessionKey{server: fmt.Sprint(i)}} }
	for i := range 3 {
		slot(i).store(&session{received: daysFromNow(i)()})
	}
	if slot(0).load() != nil || slot(1).load() == nil || slot(2).load() == nil {
		t.Errorf("the cache holds %v", cache.sessions)
	}
}

func TestHandshakeOverUnbufferedPipe(t *testing.T) {
	client, server := configs("", "X25519MLKEM768")
	client.Sessions = new(SessionCache)
	a, b := net.Pipe()
	handshakeBoth(t, Client(a, client), Server(b, server))
}
