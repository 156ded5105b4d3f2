package tlsext

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"slices"
	"testing"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

var autoBrowsers = []utls.ClientHelloID{utls.HelloChrome_Auto, utls.HelloFirefox_Auto, utls.HelloSafari_Auto}

func TestEveryPreset(t *testing.T) {
	for _, id := range []utls.ClientHelloID{
		utls.HelloGolang, utls.HelloFirefox_63, utls.HelloFirefox_65, utls.HelloFirefox_99, utls.HelloFirefox_102, utls.HelloFirefox_105,
		utls.HelloFirefox_120, utls.HelloChrome_70, utls.HelloChrome_72, utls.HelloChrome_83, utls.HelloChrome_87, utls.HelloChrome_96,
		utls.HelloChrome_100, utls.HelloChrome_102, utls.HelloChrome_106_Shuffle, utls.HelloChrome_100_PSK, utls.HelloChrome_112_PSK_Shuf,
		utls.HelloChrome_114_Padding_PSK_Shuf, utls.HelloChrome_115_PQ, utls.HelloChrome_115_PQ_PSK, utls.HelloChrome_120,
		utls.HelloChrome_120_PQ, utls.HelloChrome_131, utls.HelloChrome_133, utls.HelloIOS_13, utls.HelloIOS_14, utls.HelloEdge_85,
		utls.HelloEdge_106, utls.HelloSafari_16_0, utls.Hello360_11_0, utls.HelloQQ_11_1,
	} {
		t.Run(id.Str(), func(t *testing.T) {
			client, server := configs("", "")
			client.Hello, client.Sessions = id, new(SessionCache)
			if o := expectResumed(t, false, client, server); o.client.GroupName() != "X25519RQC128" || o.server.state.ServerName != host {
				t.Errorf("negotiated %s for %q", o.client.GroupName(), o.server.state.ServerName)
			}
			server.Groups = mustParseGroups("X25519MLKEM768")
			expectResumed(t, true, client, server)

			client.Fallback, server.Fallback, server.TLS.MaxVersion = true, true, tls.VersionTLS12
			expectResumed(t, false, client, server)
		})
	}
	for _, id := range []utls.ClientHelloID{utls.HelloChrome_58, utls.HelloAndroid_11_OkHttp, utls.HelloCustom} {
		expectError(t, Client(nil, &Config{TLS: &tls.Config{ServerName: host}, Hello: id}).Handshake(), "Config.Hello "+id.Str())
	}
}

func TestRandomizedPresets(t *testing.T) {
	connected := 0
	for seed := range byte(40) {
		client, server := configs("", "")
		client.Hello = utls.HelloRandomized
		client.Hello.Seed = &utls.PRNGSeed{seed}
		if o := connect(client, server); o.clientErr != nil {
			expectError(t, o.clientErr, "does not offer TLS 1.3")
		} else {
			connected++
		}
	}
	if connected == 0 {
		t.Error("no seed gave a hello with TLS 1.3")
	}
}

func helloOf(config *Config) *wire.ClientHello {
	near, far := newPipe()
	far.Close()
	_ = Client(near, config).Handshake() // ends at once: only the hello matters
	return kemtest.Must(wire.ParseClientHello(near.written[5:]))
}

// fingerprint leaves out the groups, what varies between connections, and the
// padding, which a longer hello does not need.
func fingerprint(h *wire.ClientHello, shuffled bool) string {
	plain := func(values []uint16) []uint16 {
		for i, v := range values {
			if wire.IsGREASE(v) {
				values[i] = utls.GREASE_PLACEHOLDER
			}
		}
		return values
	}
	var extensions []string
	for _, e := range h.Extensions {
		switch e.Type {
		case 21:
		case wire.ExtSupportedGroups, wire.ExtKeyShare, wire.ExtSupportedVersions, wire.ExtECH:
			extensions = append(extensions, fmt.Sprint(e.Type))
		default:
			extensions = append(extensions, fmt.Sprintf("%d %x", plain([]uint16{uint16(e.Type)}), e.Data))
		}
	}
	if shuffled {
		slices.Sort(extensions)
	}
	return fmt.Sprint(h.LegacyVersion, len(h.SessionID), plain(h.Suites), plain(h.Versions), extensions)
}

func TestFingerprintIsKept(t *testing.T) {
	for id, want := range map[utls.ClientHelloID]struct{ groups, shares string }{
		utls.HelloChrome_Auto:  {"[X25519RQC128 X25519 P-256 P-384]", "[X25519RQC128 X25519]"},
		utls.HelloFirefox_Auto: {"[X25519RQC128 X25519 P-256 P-384 P-521 ffdhe2048 ffdhe3072]", "[X25519RQC128 X25519 P-256]"},
		utls.HelloSafari_Auto:  {"[X25519RQC128 X25519 P-256 P-384 P-521]", "[X25519RQC128 X25519]"},
	} {
		plain := utls.UClient(nil, &utls.Config{ServerName: host}, id)
		if err := plain.BuildHandshakeState(); err != nil {
			t.Fatal(err)
		}
		client, _ := configs("X25519RQC128", "")
		client.Hello = id
		ours, theirs := helloOf(client), kemtest.Must(wire.ParseClientHello(plain.HandshakeState.Hello.Raw))
		if a, b := fingerprint(ours, id.Client == "Chrome"), fingerprint(theirs, id.Client == "Chrome"); a != b {
			t.Errorf("%s: got\n%s, want\n%s", id.Str(), a, b)
		}
		var shares []tls.CurveID
		for _, share := range ours.Shares {
			shares = append(shares, share.Group)
		}
		greased := wire.IsGREASE(uint16(theirs.Groups[0]))
		if groupNames(ours.Groups, nil) != want.groups || groupNames(shares, nil) != want.shares ||
			wire.IsGREASE(uint16(ours.Groups[0])) != greased || wire.IsGREASE(uint16(shares[0])) != greased {
			t.Errorf("%s: groups %v, shares %v", id.Str(), ours.Groups, shares)
		}
	}
}

func TestSecondHelloRepeatsTheFirst(t *testing.T) {
	for _, id := range autoBrowsers {
		v := ourClient.against(script{browser: id, retry: true, reply: askFor(uint16(tls.CurveP384)).reply})
		first, second := kemtest.Must(wire.ParseClientHello(v.peer.received[0])), kemtest.Must(wire.ParseClientHello(v.peer.received[1]))
		changing := func(e wire.Extension) bool { return e.Type == wire.ExtKeyShare || e.Type == 21 }
		if !sameOffer(first, second) || len(second.Shares) != 1 || !slices.EqualFunc(
			slices.DeleteFunc(first.Extensions, changing), slices.DeleteFunc(second.Extensions, changing),
			func(a, b wire.Extension) bool { return a.Type == b.Type && bytes.Equal(a.Data, b.Data) }) {
			t.Errorf("%s: %v became %v", id.Str(), first.Extensions, second.Extensions)
		}
	}
}

func TestBrowserCurvesNeedFallback(t *testing.T) {
	for _, id := range autoBrowsers {
		client, _ := configs("X25519RQC128", "")
		client.Hello = id
		for _, curve := range helloOf(client).Groups {
			g, known := knownGroup(curve)
			if !known || !g.Classical {
				continue
			}
			_, server := configs("", g.String())
			client.Fallback = false
			expectError(t, connect(client, server).clientErr, "the server chose "+g.String(), "without Fallback")
			client.Fallback = true
			a, b := newPipe()
			server.TLS.CurvePreferences = []tls.CurveID{curve}
			mustConverse(t, Client(a, client), tls.Server(b, server.TLS))
		}
	}
}

func TestUsersSettingsBeatThePreset(t *testing.T) {
	for _, id := range autoBrowsers {
		client, _ := configs("", "")
		client.Hello, client.TLS.NextProtos, client.TLS.MinVersion = id, []string{"mine"}, tls.VersionTLS13
		h := helloOf(client)
		if !slices.Equal(h.Protocols, []string{"mine"}) || h.Extensions.Has(wire.ExtALPS) || slices.Contains(h.Versions, tls.VersionTLS12) {
			t.Errorf("%s offers %q and %x", id.Str(), h.Protocols, h.Versions)
		}
	}
}
