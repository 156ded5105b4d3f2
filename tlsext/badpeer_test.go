package tlsext

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"slices"
	"testing"

	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// What each role receives from a script, in order.
var messagesTo = map[role][]string{
	ourClient: {"HelloRetryRequest", "ServerHello", "EncryptedExtensions", "CertificateRequest", "Certificate", "CertificateVerify", "Finished", "NewSessionTicket", "KeyUpdate"},
	ourServer: {"ClientHello", "second ClientHello", "Certificate", "CertificateVerify", "Finished", "KeyUpdate"},
}

func TestEveryMessageMishandled(t *testing.T) {
	const allowed, stalls = wire.CloseNotify, wire.UserCanceled // in place of an alert
	type exceptions = map[string]wire.Alert
	for name, fault := range map[string]struct {
		act    action
		alert  wire.Alert
		except exceptions
	}{
		"skipped": {func(*scriptedPeer, wire.Message) {}, wire.UnexpectedMessage, exceptions{
			"CertificateRequest": allowed, "NewSessionTicket": allowed,
			"ClientHello": stalls, "second ClientHello": stalls, "HelloRetryRequest": stalls,
			"Finished": wire.BadRecordMAC, "KeyUpdate": wire.BadRecordMAC,
		}},
		"repeated": {func(p *scriptedPeer, m wire.Message) { p.send(m); p.send(m) }, wire.UnexpectedMessage, exceptions{
			"NewSessionTicket": allowed, "Finished": wire.BadRecordMAC, "KeyUpdate": wire.BadRecordMAC,
		}},
		"reordered": {func(p *scriptedPeer, m wire.Message) { p.held = m }, wire.UnexpectedMessage, exceptions{
			"ClientHello": stalls, "second ClientHello": stalls, "HelloRetryRequest": stalls,
			"Finished": wire.BadRecordMAC, "NewSessionTicket": wire.BadRecordMAC, "KeyUpdate": wire.BadRecordMAC,
		}},
		"truncated":          {func(p *scriptedPeer, m wire.Message) { p.send(wire.New(m.Type(), m[4:len(m)-1])) }, wire.DecodeError, nil},
		"emptied":            {func(p *scriptedPeer, m wire.Message) { p.send(wire.New(m.Type(), nil)) }, wire.DecodeError, nil},
		"padded":             {func(p *scriptedPeer, m wire.Message) { p.send(wire.New(m.Type(), append(m[4:], 0))) }, wire.DecodeError, nil},
		"oversized":          {func(p *scriptedPeer, m wire.Message) { p.send(wire.Message{m[0], 4, 0, 1}) }, wire.DecodeError, nil},
		"of an unknown type": {func(p *scriptedPeer, m wire.Message) { p.send(wire.New(99, m.Body())) }, wire.UnexpectedMessage, nil},
		"in the clear": {func(p *scriptedPeer, m wire.Message) { p.transcript.Add(m); p.raw(record.Handshake, m) }, wire.UnexpectedMessage, exceptions{
			"ClientHello": allowed, "second ClientHello": allowed, "HelloRetryRequest": allowed, "ServerHello": allowed,
		}},
		"interrupted": {func(p *scriptedPeer, m wire.Message) {
			p.record(record.Handshake, m[:2])
			p.record(record.ChangeCipherSpec, []byte{1})
		}, wire.UnexpectedMessage, nil},
		"a byte a record": {func(p *scriptedPeer, m wire.Message) {
			for i := range m {
				p.send(m[i : i+1])
			}
		}, allowed, nil},
	} {
		for r, messages := range messagesTo {
			for _, message := range messages {
				t.Run(fmt.Sprintf("%v gets %s %s", r, message, name), func(t *testing.T) {
					want, isException := fault.except[message]
					if !isException {
						want = fault.alert
					}
					switch v := r.against(on(message, fault.act)); want {
					case allowed:
						v.expectPing(t)
					case stalls: // nothing was sent that we could object to
						if v.conn.ConnectionState().HandshakeComplete {
							t.Error("the handshake completed")
						}
					default:
						v.expectAlert(t, want)
					}
				})
			}
		}
	}
}

func TestMessageAcrossKeyChange(t *testing.T) {
	for r, messages := range map[role][]string{
		ourClient: {"HelloRetryRequest", "ServerHello", "Finished", "KeyUpdate"},
		ourServer: {"ClientHello", "second ClientHello", "Finished", "KeyUpdate"},
	} {
		for _, message := range messages {
			t.Run(fmt.Sprint(r, " ", message), func(t *testing.T) {
				v := r.against(on(message, func(p *scriptedPeer, m wire.Message) {
					p.transcript.Add(m)
					p.record(record.Handshake, append(m, byte(wire.TypeKeyUpdate)))
				}))
				v.expectAlert(t, wire.UnexpectedMessage)
				expectError(t, v.err, "across a change of keys")
			})
		}
	}
}

type badCase struct {
	script
	alert wire.Alert
}

func runBadCases(t *testing.T, r role, cases map[string]badCase) {
	for name, c := range cases {
		t.Run(fmt.Sprint(r, " ", name), func(t *testing.T) { r.against(c.script).expectAlert(t, c.alert) })
	}
}

func flood(name string, act func(p *scriptedPeer)) script {
	return before(name, func(p *scriptedPeer) {
		for range maxIdleRecords + 1 {
			act(p)
		}
	})
}

func TestBadPeerInEitherRole(t *testing.T) {
	sealed := func(name string, inner ...byte) script {
		return before(name, func(p *scriptedPeer) { p.sealed(inner) })
	}
	raw := func(name string, t record.Type, body []byte) script {
		return before(name, func(p *scriptedPeer) { p.raw(t, body) })
	}
	chain := func(context []byte, entries ...wire.CertificateEntry) script {
		return instead("Certificate", &wire.Certificate{Context: context, Entries: entries})
	}
	leaf, status := wire.CertificateEntry{DER: otherCert.Certificate[0]}, wire.OCSPResponse([]byte{1})
	cases := map[string]badCase{
		"wrong Finished":         {on("Finished", flipLastBit), wire.DecryptError},
		"wrong signature":        {on("CertificateVerify", flipLastBit), wire.DecryptError},
		"signature of other key": {instead("CertificateVerify", &wire.CertificateVerify{Scheme: tls.PSSWithSHA256}), wire.IllegalParameter},
		"PKCS #1 signature":      {instead("CertificateVerify", &wire.CertificateVerify{Scheme: tls.PKCS1WithSHA256}), wire.IllegalParameter},
		"unparsable certificate": {chain(nil, wire.CertificateEntry{DER: []byte{1}}), wire.BadCertificate},
		"endless chain":          {chain(nil, slices.Repeat([]wire.CertificateEntry{leaf}, wire.MaxChainLength+1)...), wire.BadCertificate},
		"request context":        {chain([]byte{1}, leaf), wire.IllegalParameter},
		"unsolicited in chain":   {chain(nil, wire.CertificateEntry{DER: leaf.DER, Extensions: wire.Extensions{ext(999)}}), wire.UnsupportedExtension},
		"duplicate in chain":     {chain(nil, wire.CertificateEntry{DER: leaf.DER, Extensions: wire.Extensions{status, status}}), wire.IllegalParameter},
		"unknown update request": {instead("KeyUpdate", wire.New(wire.TypeKeyUpdate, []byte{2})), wire.IllegalParameter},
		"early KeyUpdate":        {instead("Finished", wire.KeyUpdate(false)), wire.UnexpectedMessage},
		"late Finished":          {instead("KeyUpdate", wire.New(wire.TypeFinished, make([]byte, 32))), wire.UnexpectedMessage},
		"data before Finished":   {sealed("Finished", 'x', 23), wire.UnexpectedMessage},
		"empty handshake record": {sealed("Finished", 22), wire.UnexpectedMessage},
		"only padding":           {sealed("KeyUpdate", 0, 0, 0), wire.UnexpectedMessage},
		"protected CCS":          {sealed("Finished", 1, 20), wire.UnexpectedMessage},
		"unknown inner type":     {sealed("KeyUpdate", 1, 99), wire.UnexpectedMessage},
		"malformed alert":        {sealed("KeyUpdate", 2, 21), wire.DecodeError},
		"oversized plaintext":    {sealed("KeyUpdate", bytes.Repeat([]byte{23}, record.MaxPlaintext+2)...), wire.RecordOverflow},
		"oversized ciphertext":   {raw("KeyUpdate", record.ApplicationData, make([]byte, record.MaxCiphertext+1)), wire.RecordOverflow},
		"forged record":          {raw("KeyUpdate", record.ApplicationData, make([]byte, 40)), wire.BadRecordMAC},
		"record without a tag":   {raw("KeyUpdate", record.ApplicationData, nil), wire.BadRecordMAC},
		"forged close_notify":    {raw("KeyUpdate", record.Alert, []byte{1, 0}), wire.UnexpectedMessage},
		"unknown record type":    {raw("Finished", 99, []byte{1}), wire.UnexpectedMessage},
		"wrong CCS":              {raw("Finished", record.ChangeCipherSpec, []byte{2}), wire.UnexpectedMessage},
		"late CCS":               {raw("KeyUpdate", record.ChangeCipherSpec, []byte{1}), wire.UnexpectedMessage},
		"flood of CCS":           {flood("Finished", func(p *scriptedPeer) { p.raw(record.ChangeCipherSpec, []byte{1}) }), wire.UnexpectedMessage},
		"flood of empty records": {flood("KeyUpdate", func(p *scriptedPeer) { p.sealed([]byte{23}) }), wire.UnexpectedMessage},
		"flood of warnings":      {flood("KeyUpdate", func(p *scriptedPeer) { p.sealed([]byte{1, 90, 21}) }), wire.UnexpectedMessage},
		"flood of KeyUpdate": {flood("KeyUpdate", func(p *scriptedPeer) {
			p.send(wire.KeyUpdate(true))
			p.setSendKey(p.sendSecret.Updated())
		}), wire.UnexpectedMessage},
	}
	runBadCases(t, ourClient, cases)
	runBadCases(t, ourServer, cases)
}

func TestOddButValidRecords(t *testing.T) {
	for _, r := range []role{ourClient, ourServer} {
		r.against(script{readSize: 1}).expectPing(t)
		r.against(script{readSize: 1, retry: true}).expectPing(t)
		r.against(before("KeyUpdate", func(p *scriptedPeer) { p.sealed([]byte{23}) })).expectPing(t)
		r.against(on("Finished", func(p *scriptedPeer, m wire.Message) {
			p.transcript.Add(m)
			p.sealed(slices.Concat(m, []byte{22}, make([]byte, 1000)))
		})).expectPing(t)
	}
}
