package tlsext

import (
	"bytes"
	"compress/zlib"
	"crypto/tls"
	"io"
	"slices"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

func reply(edit func(h *wire.ServerHello)) script { return script{reply: edit} }

// atRetry edits the HelloRetryRequest, or else the ServerHello that follows one.
func atRetry(request bool, edit func(h *wire.ServerHello)) script {
	return script{retry: true, reply: func(h *wire.ServerHello) {
		if h.IsRetry() == request {
			edit(h)
		}
	}}
}

func appending(e wire.Extension) func(*wire.ServerHello) {
	return func(h *wire.ServerHello) { h.Extensions = append(h.Extensions, e) }
}

func askFor(group uint16) script {
	return atRetry(true, func(h *wire.ServerHello) { h.Extensions[1] = wire.Uint16(wire.ExtKeyShare, group) })
}

func encrypted(extensions ...wire.Extension) script {
	return instead("EncryptedExtensions", &wire.EncryptedExtensions{Extensions: extensions})
}

func as(browser utls.ClientHelloID, s script) script {
	s.browser = browser
	return s
}

func compress(algorithm uint16, size int, body []byte) wire.Message {
	var packed bytes.Buffer
	var w io.WriteCloser
	switch algorithm {
	case wire.Zlib:
		w = zlib.NewWriter(&packed)
	case wire.Brotli:
		w = brotli.NewWriterLevel(&packed, 2)
	default:
		w = kemtest.Must(zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1)))
	}
	w.Write(body)
	w.Close()
	return wire.New(wire.TypeCompressedCertificate, slices.Concat(numbers(algorithm), []byte{byte(size >> 16), byte(size >> 8), byte(size)}, vector(3, packed.Bytes())))
}

func compressed(algorithm uint16, sizeError int) script {
	return on("Certificate", func(p *scriptedPeer, m wire.Message) { p.send(compress(algorithm, m.BodySize()+sizeError, m.Body())) })
}

func TestBadServer(t *testing.T) {
	answer := func(edit func([]byte) []byte) script {
		return reply(func(h *wire.ServerHello) {
			h.Extensions[1] = wire.ServerShare(rqcGroup.ID, edit(h.Extensions[1].Data[4:]))
		})
	}
	answerAs := func(id tls.CurveID) script {
		return reply(func(h *wire.ServerHello) { h.Extensions[1] = wire.ServerShare(id, make([]byte, 32)) })
	}
	tls12 := func(sentinel string, fallback bool) script {
		s := reply(func(h *wire.ServerHello) { h.Extensions = nil; copy(h.Random[24:], sentinel) })
		s.configure = func(c *Config) { c.Fallback = fallback }
		return s
	}
	configured := func(edit func(c *tls.Config)) script { return script{configure: func(c *Config) { edit(c.TLS) }} }
	chrome, firefox := utls.HelloChrome_Auto, utls.HelloFirefox_Auto
	runBadCases(t, ourClient, map[string]badCase{
		"short share":         {answer(func(b []byte) []byte { return b[1:] }), wire.IllegalParameter},
		"long share":          {answer(func(b []byte) []byte { return append(b, 0) }), wire.IllegalParameter},
		"low-order point":     {answer(func(b []byte) []byte { clear(b[:32]); return b }), wire.IllegalParameter},
		"altered ciphertext":  {answer(func(b []byte) []byte { b[100] ^= 1; return b }), wire.BadRecordMAC},
		"group not offered":   {answerAs(0xFEA2), wire.IllegalParameter},
		"group without share": {answerAs(tls.CurveP384), wire.IllegalParameter},
		"no share":            {reply(func(h *wire.ServerHello) { h.Extensions = h.Extensions[:1] }), wire.MissingExtension},
		"repeated share":      {reply(func(h *wire.ServerHello) { appending(h.Extensions[1])(h) }), wire.IllegalParameter},
		"suite not offered":   {reply(func(h *wire.ServerHello) { h.Suite = tls.TLS_CHACHA20_POLY1305_SHA256 }), wire.IllegalParameter},
		"wrong session ID":    {reply(func(h *wire.ServerHello) { h.SessionID = nil }), wire.IllegalParameter},
		"compression":         {reply(func(h *wire.ServerHello) { h.Compression = 1 }), wire.IllegalParameter},
		"old version in list": {reply(func(h *wire.ServerHello) { h.Extensions[0].Data = []byte{3, 3} }), wire.IllegalParameter},
		"unsolicited":         {reply(appending(ext(999))), wire.UnsupportedExtension},
		"misplaced":           {reply(appending(ext(wire.ExtServerName))), wire.IllegalParameter},
		"cookie, no retry":    {reply(appending(ext(wire.ExtCookie, 0, 1, 1))), wire.UnsupportedExtension},
		"ticket not offered":  {reply(appending(wire.Uint16(wire.ExtPreSharedKey, 0))), wire.UnsupportedExtension},
		"wrong ticket":        {resuming(reply(appending(wire.Uint16(wire.ExtPreSharedKey, 1)))), wire.IllegalParameter},
		"TLS 1.2":             {tls12("", false), wire.ProtocolVersion},
		"downgrade to 1.2":    {tls12("DOWNGRD\x01", true), wire.IllegalParameter},
		"downgrade to 1.1":    {tls12("DOWNGRD\x00", true), wire.IllegalParameter},
		"oversized record":    {before("ServerHello", func(p *scriptedPeer) { p.raw(record.Handshake, make([]byte, record.MaxPlaintext+1)) }), wire.RecordOverflow},

		"retry changes nothing":   {atRetry(true, func(h *wire.ServerHello) { h.Extensions = h.Extensions[:1] }), wire.IllegalParameter},
		"retry without version":   {atRetry(true, func(h *wire.ServerHello) { h.Extensions = h.Extensions[1:] }), wire.MissingExtension},
		"retry for a given share": {askFor(uint16(rqcGroup.ID)), wire.IllegalParameter},
		"retry for another group": {askFor(uint16(tls.CurveP521)), wire.IllegalParameter},
		"second retry": {atRetry(false, func(h *wire.ServerHello) {
			h.Random, h.Extensions[1] = wire.RetryRandom, wire.Uint16(wire.ExtKeyShare, 24)
		}), wire.UnexpectedMessage},
		"retry, then other suite": {atRetry(false, func(h *wire.ServerHello) { h.Suite = tls.TLS_AES_256_GCM_SHA384 }), wire.IllegalParameter},
		"retry, then other group": {atRetry(false, func(h *wire.ServerHello) { h.Extensions[1] = wire.ServerShare(tls.X25519, make([]byte, 32)) }), wire.IllegalParameter},
		"retry, then TLS 1.2":     {atRetry(false, func(h *wire.ServerHello) { h.Extensions = nil }), wire.IllegalParameter},

		"unsolicited ALPN":       {encrypted(wire.SelectedProtocol("h2")), wire.UnsupportedExtension},
		"unsolicited early data": {encrypted(ext(wire.ExtEarlyData)), wire.UnsupportedExtension},
		"protocol not offered":   {as(chrome, encrypted(wire.SelectedProtocol("h3"))), wire.IllegalParameter},
		"ALPS without ALPN":      {as(chrome, encrypted(ext(wire.ExtALPS))), wire.IllegalParameter},
		"encrypted key_share":    {encrypted(ext(wire.ExtKeyShare)), wire.IllegalParameter},
		"duplicate extension":    {encrypted(ext(wire.ExtServerName), ext(wire.ExtServerName)), wire.IllegalParameter},
		"tiny record limit":      {as(firefox, encrypted(wire.Uint16(wire.ExtRecordSizeLimit, 63))), wire.IllegalParameter},
		"request, no signatures": {instead("CertificateRequest", new(wire.CertificateRequest)), wire.MissingExtension},
		"no certificate":         {instead("Certificate", new(wire.Certificate)), wire.DecodeError},
		"wrong host name":        {configured(func(c *tls.Config) { c.ServerName = "other.test" }), wire.BadCertificate},
		"unknown issuer":         {configured(func(c *tls.Config) { c.RootCAs = noRoots }), wire.UnknownCA},
		"expired":                {configured(func(c *tls.Config) { c.Time = daysFromNow(400) }), wire.CertificateExpired},
		"immortal ticket":        {instead("NewSessionTicket", &wire.NewSessionTicket{Lifetime: 1 << 20, Ticket: []byte{1}}), wire.IllegalParameter},
		"flood of tickets": {flood("KeyUpdate", func(p *scriptedPeer) {
			p.step("", &wire.NewSessionTicket{Lifetime: 1, Ticket: []byte{1}})
		}), wire.UnexpectedMessage},

		"compression not offered": {compressed(wire.Brotli, 0), wire.UnexpectedMessage},
		"algorithm not offered":   {as(chrome, compressed(wire.Zlib, 0)), wire.IllegalParameter},
		"unpacks to less":         {as(chrome, compressed(wire.Brotli, 1)), wire.BadCertificate},
		"declared bomb":           {as(chrome, compressed(wire.Brotli, 1<<20)), wire.BadCertificate},
		"hidden bomb":             {as(chrome, instead("Certificate", compress(wire.Brotli, 1000, make([]byte, 32<<20)))), wire.BadCertificate},
	})
}

func TestServerTakesUpWhatBrowsersAdvertise(t *testing.T) {
	chrome, firefox, safari := utls.HelloChrome_Auto, utls.HelloFirefox_Auto, utls.HelloSafari_Auto
	ourClient.against(as(chrome, compressed(wire.Brotli, 0))).expectPing(t)
	ourClient.against(as(safari, compressed(wire.Zlib, 0))).expectPing(t)
	for _, browser := range []utls.ClientHelloID{chrome, firefox} {
		ourClient.against(as(browser, encrypted(ext(wire.ExtECH, 0, 0)))).expectPing(t)
	}
	ourClient.against(as(chrome, atRetry(true, appending(ext(wire.ExtECH, make([]byte, 8)...))))).expectPing(t)

	for alps, browser := range map[wire.ExtensionType]utls.ClientHelloID{wire.ExtALPS: chrome, wire.ExtALPSOld: utls.HelloChrome_120} {
		v := ourClient.against(as(browser, encrypted(wire.SelectedProtocol("h2"), ext(alps, 1, 2, 3))))
		v.expectPing(t)
		if want := wire.New(wire.TypeEncryptedExtensions, numbers(4, uint16(alps), 0)); !bytes.Equal(v.peer.received[1], want) {
			t.Errorf("our answer to ALPS is %x, want %x", v.peer.received[1], want)
		}
	}

	v := ourClient.against(as(firefox, encrypted(wire.Uint16(wire.ExtRecordSizeLimit, 100))))
	if v.expectPing(t); v.peer.largest != 99 {
		t.Errorf("under a limit of 100, our largest record holds %d bytes and its type", v.peer.largest)
	}

	expectError(t, ourClient.against(as(firefox, askFor(256))).err, "ffdhe2048")
	delegated := wire.CertificateEntry{DER: serverCert.Certificate[0], Extensions: wire.Extensions{ext(wire.ExtDelegatedCredential)}}
	expectError(t, ourClient.against(as(firefox, instead("Certificate", &wire.Certificate{Entries: []wire.CertificateEntry{delegated}}))).err, "delegated credential")
}

// No preset of this uTLS lists zstd, so that one is tried on the codec alone.
func TestEveryCompressionAlgorithm(t *testing.T) {
	all, body := []uint16{wire.Zlib, wire.Brotli, wire.Zstd}, serverCert.Certificate[0]
	for _, algorithm := range all {
		if m, err := wire.DecompressCertificate(compress(algorithm, len(body), body), all); err != nil || !bytes.Equal(m.Body(), body) {
			t.Errorf("algorithm %d: %v", algorithm, err)
		}
		_, err := wire.DecompressCertificate(compress(algorithm, 1000, make([]byte, 8<<20)), all)
		expectAlert(t, err, wire.BadCertificate)
	}
}

func TestRetryWithCookie(t *testing.T) {
	cookie := ext(wire.ExtCookie, 0, 3, 'y', 'u', 'm')
	for _, s := range []script{
		resuming(atRetry(true, appending(cookie))),
		as(utls.HelloSafari_Auto, atRetry(true, func(h *wire.ServerHello) { h.Extensions[1] = cookie })),
	} {
		v := ourClient.against(s)
		v.expectPing(t)
		second := kemtest.Must(wire.ParseClientHello(v.peer.received[1]))
		if got, _ := second.Extensions.Find(wire.ExtCookie); !bytes.Equal(got, cookie.Data) || second.CheckTLS13() != nil {
			t.Errorf("the second hello has the cookie %q, and %v", got, second.CheckTLS13())
		}
	}
}
