package tlsext

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"testing"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// genuineMessage returns the named message as an honest script sends it.
func genuineMessage(r role, name string) (genuine []byte) {
	r.against(on(name, func(p *scriptedPeer, m wire.Message) { genuine = m; p.send(m) }))
	return genuine
}

func FuzzParsers(f *testing.F) {
	for _, r := range []role{ourClient, ourServer} {
		for _, name := range messagesTo[r] {
			f.Add(genuineMessage(r, name)[wire.HeaderSize:])
		}
	}
	algorithms := []uint16{wire.Zlib, wire.Brotli, wire.Zstd}
	for _, algorithm := range algorithms {
		f.Add(compress(algorithm, 5, []byte("hello")).Body())
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		m := wire.New(0, body)
		hello, err := wire.ParseClientHello(m)
		if err == nil {
			if err = hello.CheckTLS13(); len(hello.Binders) > 0 && err == nil && len(hello.BeforeBinders()) >= len(m) {
				t.Error("the binders cover themselves")
			}
		}
		for _, err := range []error{
			err, kemtest.ErrorOf(wire.ParseServerHello(m)), kemtest.ErrorOf(wire.ParseEncryptedExtensions(m)),
			kemtest.ErrorOf(wire.ParseCertificateRequest(m)), kemtest.ErrorOf(wire.ParseCertificate(m)), kemtest.ErrorOf(wire.ParseCertificateVerify(m)),
			kemtest.ErrorOf(wire.ParseNewSessionTicket(m)), kemtest.ErrorOf(wire.ParseKeyUpdate(m)), kemtest.ErrorOf(wire.DecompressCertificate(m, algorithms)),
		} {
			if err != nil && !errors.As(err, new(*wire.Error)) {
				t.Errorf("%v has no alert", err)
			}
		}
		if c, err := wire.ParseCertificate(m); err == nil {
			if again, err := c.Marshal(); err != nil || !bytes.Equal(again.Body(), body) {
				t.Errorf("a Certificate does not survive parsing: %v", err)
			}
		}
		if ticket := parseTicket(body); ticket != nil && len(ticket.psk) != ticket.suite.Hash.Size() {
			t.Error("a ticket's key has the wrong size")
		}
	})
}

// fuzzHandshake replaces one message of a script, so that the fuzzer also reaches
// what is encrypted.
func fuzzHandshake(f *testing.F, r role) {
	names := messagesTo[r]
	for i, name := range names {
		for options := range uint8(4) {
			f.Add(uint8(i), options, genuineMessage(r, name))
		}
	}
	f.Fuzz(func(t *testing.T, which, options uint8, replacement []byte) {
		name := names[int(which)%len(names)]
		s := on(name, func(p *scriptedPeer, _ wire.Message) { p.send(replacement) })
		if s.resume = options&1 == 1; options&2 == 2 {
			s.browser = utls.HelloChrome_Auto
		}
		v := r.against(s)
		// The fuzzer cannot know these two for a new handshake.
		forged := name == "Finished" || name == "CertificateVerify" && !v.conn.ConnectionState().DidResume
		if forged && v.conn.ConnectionState().HandshakeComplete {
			t.Errorf("a forged %s was accepted", name)
		}
	})
}

func FuzzClientHandshake(f *testing.F) { fuzzHandshake(f, ourClient) }
func FuzzServerHandshake(f *testing.F) { fuzzHandshake(f, ourServer) }

// FuzzRawStream covers the record layer and the handover.
func FuzzRawStream(f *testing.F) {
	for _, r := range []role{ourClient, ourServer} {
		f.Add(bool(r), r.against(script{retry: true}).peer.conn.written)
	}
	tls12 := reply(func(h *wire.ServerHello) { h.Extensions, h.Suite = nil, 0xc02b })
	f.Add(true, ourClient.against(tls12).peer.conn.written)
	f.Add(false, ourServer.against(without(wire.ExtSupportedVersions)).peer.conn.written)
	f.Add(false, []byte{byte(record.Alert), 3, 3, 0, 2, 2, 40})
	f.Fuzz(func(t *testing.T, isClient bool, stream []byte) {
		near, far := newPipe()
		far.Write(stream)
		far.Close()
		client, server := configs("", "")
		config := map[bool]*Config{true: client, false: server}[isClient]
		config.Fallback = true
		if read, _ := io.ReadAll(newConn(near, config, isClient)); len(read) > 0 {
			t.Errorf("a recording delivered %q", read)
		}
	})
}

func FuzzParseGroups(f *testing.F) {
	f.Add("*x25519rqc128, P-256:0x11ec,RQC128=65000")
	f.Fuzz(func(t *testing.T, list string) {
		groups, err := ParseGroups(list)
		ids := map[uint16]bool{}
		for _, g := range groups {
			ids[uint16(g.ID)] = true
		}
		if (err == nil) != (len(groups) > 0) || len(ids) != len(groups) {
			t.Errorf("got the code points %v and %v", slices.Collect(maps.Keys(ids)), err)
		}
	})
}
