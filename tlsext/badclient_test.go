package tlsext

import (
	"crypto/tls"
	"slices"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

func hello(edit func(h *scriptedHello)) script {
	return script{hello: func(h *scriptedHello, _ bool) { edit(h) }}
}

func secondHello(edit func(h *scriptedHello)) script {
	return script{retry: true, hello: func(h *scriptedHello, second bool) {
		if second {
			edit(h)
		}
	}}
}

func adding(extensions ...wire.Extension) func(*scriptedHello) {
	return func(h *scriptedHello) { h.extensions = append(h.extensions, extensions...) }
}

func without(types ...wire.ExtensionType) script {
	return hello(func(h *scriptedHello) {
		h.edit = func(all wire.Extensions) wire.Extensions {
			return slices.DeleteFunc(all, func(e wire.Extension) bool { return slices.Contains(types, e.Type) })
		}
	})
}

func resuming(s script) script {
	s.resume = true
	return s
}

// withEarlyData offers early data, and sends that many records of it.
func withEarlyData(records int, retry bool) script {
	s := on("ClientHello", func(p *scriptedPeer, m wire.Message) {
		p.send(m)
		for range records {
			p.raw(record.ApplicationData, make([]byte, 16000))
		}
	})
	s.resume, s.retry, s.hello = true, retry, func(h *scriptedHello, second bool) {
		if !second {
			adding(ext(wire.ExtEarlyData))(h)
		}
	}
	return s
}

func TestBadClient(t *testing.T) {
	share := func(edit func([]byte) []byte) script {
		return hello(func(h *scriptedHello) { h.shares[0].Data = edit(h.shares[0].Data) })
	}
	stray := wire.KeyShare{Group: tls.X25519, Data: make([]byte, 32)}
	onlyProtocol := hello(adding(wire.SelectedProtocol("a")))
	onlyProtocol.configure = func(c *Config) { c.TLS.NextProtos = []string{"b"} }
	runBadCases(t, ourServer, map[string]badCase{
		"short share":        {share(func(b []byte) []byte { return b[1:] }), wire.IllegalParameter},
		"long share":         {share(func(b []byte) []byte { return append(b, 0) }), wire.IllegalParameter},
		"empty share":        {share(func([]byte) []byte { return nil }), wire.DecodeError},
		"low-order point":    {share(func(b []byte) []byte { clear(b[:32]); return b }), wire.IllegalParameter},
		"padding in the key": {share(func(b []byte) []byte { b[len(b)-1] |= 0x80; return b }), wire.IllegalParameter},
		"point off the curve": {hello(func(h *scriptedHello) {
			h.groups, h.shares = h.groups[1:], []wire.KeyShare{{Group: tls.CurveP256, Data: append([]byte{4}, make([]byte, 64)...)}}
		}), wire.IllegalParameter},
		"repeated share":      {hello(func(h *scriptedHello) { h.shares = append(h.shares, h.shares[0]) }), wire.IllegalParameter},
		"share not offered":   {hello(func(h *scriptedHello) { h.shares = append(h.shares, stray) }), wire.IllegalParameter},
		"no common group":     {hello(func(h *scriptedHello) { h.groups, h.shares = []uint16{256}, nil }), wire.HandshakeFailure},
		"no common suite":     {hello(func(h *scriptedHello) { h.suites = []uint16{0x1304} }), wire.HandshakeFailure},
		"no common signature": {hello(func(h *scriptedHello) { h.extensions[3].Data = []byte{0, 2, 8, 7} }), wire.HandshakeFailure},
		"no common protocol":  {onlyProtocol, wire.NoApplicationProtocol},
		"compression":         {hello(func(h *scriptedHello) { h.compression = []byte{1, 0} }), wire.IllegalParameter},
		"long session ID":     {hello(func(h *scriptedHello) { h.sessionID = make([]byte, 33) }), wire.DecodeError},
		"duplicate extension": {hello(adding(ext(999), ext(999))), wire.IllegalParameter},
		"tiny record limit":   {hello(adding(wire.Uint16(wire.ExtRecordSizeLimit, 63))), wire.IllegalParameter},
		"no versions":         {without(wire.ExtSupportedVersions), wire.ProtocolVersion},
		"no key_share":        {without(wire.ExtKeyShare), wire.MissingExtension},
		"no groups":           {without(wire.ExtSupportedGroups), wire.MissingExtension},
		"no signatures":       {without(wire.ExtSignatureAlgorithms), wire.MissingExtension},
		"CCS first":           {before("ClientHello", func(p *scriptedPeer) { p.raw(record.ChangeCipherSpec, []byte{1}) }), wire.UnexpectedMessage},
		"oversized record":    {before("ClientHello", func(p *scriptedPeer) { p.raw(record.Handshake, make([]byte, record.MaxPlaintext+1)) }), wire.RecordOverflow},
		"no certificate":      {instead("Certificate", new(wire.Certificate)), wire.CertificateRequired},
		"unknown issuer":      {instead("Certificate", &wire.Certificate{Entries: []wire.CertificateEntry{{DER: otherCert.Certificate[0]}}}), wire.UnknownCA},
		"ticket from client":  {instead("KeyUpdate", &wire.NewSessionTicket{Ticket: []byte{1}}), wire.UnexpectedMessage},

		"retry ignored":         {secondHello(func(h *scriptedHello) { h.shares[0].Group = tls.CurveP256 }), wire.IllegalParameter},
		"retry without share":   {secondHello(func(h *scriptedHello) { h.shares = nil }), wire.IllegalParameter},
		"retry with two shares": {secondHello(func(h *scriptedHello) { h.shares = append(h.shares, stray) }), wire.IllegalParameter},
		"retry changes suites":  {secondHello(func(h *scriptedHello) { h.suites = append(h.suites, 0x1302) }), wire.IllegalParameter},
		"retry changes name":    {secondHello(func(h *scriptedHello) { h.extensions[0].Data[6] ^= 1 }), wire.IllegalParameter},
		"retry with early data": {secondHello(adding(ext(wire.ExtEarlyData))), wire.IllegalParameter},

		"wrong binder":             {resuming(on("ClientHello", flipLastBit)), wire.DecryptError},
		"wrong binder after retry": {resuming(on("second ClientHello", flipLastBit)), wire.DecryptError},
		"ticket without modes":     {resuming(without(wire.ExtPSKModes)), wire.MissingExtension},
		"ticket not last": {resuming(hello(func(h *scriptedHello) {
			h.edit = func(all wire.Extensions) wire.Extensions { return append(all, ext(999)) }
		})), wire.IllegalParameter},
		"too much early data":          {withEarlyData(5, false), wire.UnexpectedMessage},
		"too much early data at retry": {withEarlyData(5, true), wire.UnexpectedMessage},
	})
}

func TestOddButValidClient(t *testing.T) {
	mlkem := mustParseGroups("X25519MLKEM768")[0]
	public, _ := mlkem.Scheme.DeriveKeyPair(make([]byte, mlkem.Scheme.SeedSize()))
	withShare := func(at int, share wire.KeyShare) script {
		return hello(func(h *scriptedHello) {
			h.groups, h.shares = append(h.groups, uint16(share.Group)), slices.Insert(h.shares, at, share)
		})
	}
	for name, s := range map[string]script{
		"empty session ID":     hello(func(h *scriptedHello) { h.sessionID = nil }),
		"ML-KEM share first":   withShare(0, wire.KeyShare{Group: mlkem.ID, Data: kemtest.Must(public.MarshalBinary())}),
		"ML-KEM share last":    withShare(1, wire.KeyShare{Group: mlkem.ID, Data: kemtest.Must(public.MarshalBinary())}),
		"huge unknown share":   withShare(0, wire.KeyShare{Group: 0x7777, Data: make([]byte, 40000)}),
		"resumed":              {resume: true},
		"resumed across retry": {resume: true, retry: true},
		"early data":           withEarlyData(4, false),
		"early data at retry":  withEarlyData(4, true),
		"GREASE everywhere": hello(func(h *scriptedHello) {
			h.suites, h.groups = append([]uint16{0x1a1a, 0x7777}, h.suites...), append([]uint16{0x2a2a, 0x7777}, h.groups...)
			h.shares = append([]wire.KeyShare{{Group: 0x3a3a, Data: []byte{0}}}, h.shares...)
			h.extensions[1].Data, h.extensions[3].Data = []byte{6, 0x4a, 0x4a, 3, 5, 3, 4}, []byte{0, 4, 0x5a, 0x5a, 4, 3}
			adding(ext(0x6a6a, 0), ext(999, 1, 2))(h)
		}),
	} {
		t.Run(name, func(t *testing.T) {
			v := ourServer.against(s)
			v.expectPing(t)
			if state := v.conn.ConnectionState(); state.CurveID != rqcGroup.ID || state.DidResume != s.resume || state.HelloRetryRequest != s.retry {
				t.Errorf("group %v, resumed %v, retried %v", state.CurveID, state.DidResume, state.HelloRetryRequest)
			}
		})
	}
	v := ourServer.against(hello(adding(wire.Uint16(wire.ExtRecordSizeLimit, 64))))
	if v.expectPing(t); v.peer.largest != 63 {
		t.Errorf("under a limit of 64, our largest record holds %d bytes and its type", v.peer.largest)
	}
}
