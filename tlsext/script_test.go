package tlsext

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/cloudflare/circl/kem"
	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// A script is a peer that follows the protocol except where it is told not to. It
// shares the codecs with the engine, but none of the handshake logic.
type script struct {
	// on replaces the sending of the named messages.
	on map[string]action
	// hello edits the scripted client's first or second hello.
	hello func(h *scriptedHello, second bool)
	// reply edits the scripted server's ServerHello and HelloRetryRequest.
	reply func(h *wire.ServerHello)
	// configure edits the config of the side under test.
	configure func(c *Config)

	retry, resume bool
	browser       utls.ClientHelloID
	readSize      int
}

type action func(p *scriptedPeer, m wire.Message)

type scriptedPeer struct {
	script
	conn       *pipeEnd
	in         record.Reader
	out        record.Writer
	stream     []byte
	transcript schedule.Transcript
	held       wire.Message // goes out after the next message
	sendSecret schedule.Secret
	received   []wire.Message
	largest    int // protected record from the other side
	ticket     *session
}

var (
	scriptSuite = schedule.Find(schedule.Suites, tls.TLS_AES_128_GCM_SHA256)
	rqcGroup    = mustParseGroups("X25519RQC128")[0]
	p256Group   = mustParseGroups("P-256")[0]
)

// scriptOver ends a script when the other side has stopped cooperating.
type scriptOver struct{}

func need[T any](value T, err error) T {
	if err != nil {
		panic(scriptOver{})
	}
	return value
}

func (p *scriptedPeer) play(role func()) {
	defer p.conn.Close()
	defer func() {
		if r := recover(); r != nil && r != (scriptOver{}) {
			panic(r)
		}
	}()
	p.in.Source, p.out.Sink, p.transcript = p.conn, p.conn, scriptSuite.NewTranscript()
	role()
}

func (p *scriptedPeer) record(t record.Type, content []byte) {
	p.out.Add(t, content)
	need(0, p.out.Flush())
}

func (p *scriptedPeer) raw(t record.Type, body []byte) {
	p.conn.Write(slices.Concat([]byte{byte(t), 3, 3}, vector(2, body)))
}

// sealed sends inner, which has its own type and padding, under the current key.
func (p *scriptedPeer) sealed(inner []byte) {
	aead, nonce := p.sendSecret.TrafficKeys()
	binary.BigEndian.PutUint64(nonce[4:], binary.BigEndian.Uint64(nonce[4:])^p.out.Sealed())
	header := binary.BigEndian.AppendUint16([]byte{23, 3, 3}, uint16(len(inner)+aead.Overhead()))
	p.conn.Write(slices.Concat(header, aead.Seal(nil, nonce[:], inner, header)))
	// The writer has to count this record too.
	p.out.Sink = new(bytes.Buffer)
	p.record(record.ApplicationData, []byte{0})
	p.out.Sink = p.conn
}

func (p *scriptedPeer) send(m wire.Message) {
	p.transcript.Add(m)
	p.record(record.Handshake, m)
}

func (p *scriptedPeer) step(name string, message wire.Marshaler) {
	m, held := kemtest.Must(message.Marshal()), p.held
	p.held = nil
	if act := p.on[name]; act != nil {
		act(p, m)
	} else {
		p.send(m)
	}
	if held != nil {
		p.send(held)
	}
}

func (p *scriptedPeer) setSendKey(secret schedule.Secret) {
	p.sendSecret = secret
	p.out.SetKey(secret)
}

func (p *scriptedPeer) receive() wire.Message {
	for {
		if m, rest, whole := wire.Cut(p.stream); whole {
			p.stream, p.received = rest, append(p.received, m)
			return m
		}
		switch r := need(p.in.Next()); r.Type {
		case record.Handshake:
			if p.stream = append(p.stream, r.Content...); r.Encrypted {
				p.largest = max(p.largest, len(r.Content))
			}
		case record.ChangeCipherSpec:
		default:
			panic(scriptOver{})
		}
	}
}

func (p *scriptedPeer) receiveThroughFinished() {
	for done := false; !done; {
		m := p.receive()
		p.transcript.Add(m)
		done = m.Type() == wire.TypeFinished
	}
}

func (p *scriptedPeer) derive(from schedule.Secret, label schedule.Label) schedule.Secret {
	return from.Derive(label, p.transcript.Sum())
}

func (p *scriptedPeer) prove(cert tls.Certificate, scheme tls.SignatureScheme, hash crypto.Hash, role string) {
	p.step("Certificate", &wire.Certificate{Entries: []wire.CertificateEntry{{DER: cert.Certificate[0]}}})
	content := append([]byte(strings.Repeat("\x20", 64)+"TLS 1.3, "+role+" CertificateVerify\x00"), p.transcript.Sum()...)
	signature := kemtest.Must(crypto.SignMessage(cert.PrivateKey.(crypto.Signer), rand.Reader, content, hash))
	p.step("CertificateVerify", &wire.CertificateVerify{Scheme: scheme, Signature: signature})
}

func (p *scriptedPeer) finish(secret schedule.Secret) {
	p.step("Finished", wire.New(wire.TypeFinished, secret.Finished(p.transcript.Sum())))
}

// sayPing runs under the application keys, and leaves the transcript alone.
func (p *scriptedPeer) sayPing(withTicket bool) {
	transcript := p.transcript
	p.transcript = scriptSuite.NewTranscript()
	if withTicket {
		p.step("NewSessionTicket", &wire.NewSessionTicket{Lifetime: 60, Ticket: []byte("ticket")})
	}
	p.step("KeyUpdate", wire.KeyUpdate(true))
	p.setSendKey(p.sendSecret.Updated())
	p.record(record.ApplicationData, []byte("ping"))
	p.record(record.Alert, []byte{1, 0})
	p.transcript = transcript
}

func (p *scriptedPeer) serve() {
	hello := need(wire.ParseClientHello(p.receive()))
	p.transcript.Add(hello.Raw)
	reply := func(name string, random [32]byte, share wire.Extension) {
		h := &wire.ServerHello{
			LegacyVersion: tls.VersionTLS12, Random: random, SessionID: hello.SessionID, Suite: scriptSuite.ID,
			Extensions: wire.Extensions{wire.Uint16(wire.ExtSupportedVersions, tls.VersionTLS13), share},
		}
		if p.reply != nil {
			p.reply(h)
		}
		p.step(name, h)
	}
	g := rqcGroup
	if p.retry {
		p.transcript.Restart()
		reply("HelloRetryRequest", wire.RetryRandom, wire.Uint16(wire.ExtKeyShare, uint16(p256Group.ID)))
		hello = need(wire.ParseClientHello(p.receive()))
		if p.transcript.Add(hello.Raw); hello.Share(g.ID) == nil {
			g = p256Group
		}
	}
	answer, shared, err := g.Scheme.Encapsulate(need(g.Scheme.UnmarshalBinaryPublicKey(hello.Share(g.ID))))
	reply("ServerHello", [32]byte{1}, wire.ServerShare(g.ID, need(answer, err)))

	secret := scriptSuite.Early(nil).Next(shared)
	own := p.derive(secret, schedule.ServerHandshake)
	p.setSendKey(own)
	p.in.SetKey(p.derive(secret, schedule.ClientHandshake))
	p.step("EncryptedExtensions", new(wire.EncryptedExtensions))
	p.step("CertificateRequest", &wire.CertificateRequest{Extensions: wire.Extensions{wire.SignatureAlgorithms([]tls.SignatureScheme{tls.Ed25519})}})
	p.prove(serverCert, tls.ECDSAWithP256AndSHA256, crypto.SHA256, "server")
	p.finish(own)
	p.setSendKey(p.derive(secret.Next(nil), schedule.ServerApplication))
	p.sayPing(true)
	p.receiveThroughFinished()
}

type scriptedHello struct {
	sessionID, compression []byte
	suites, groups         []uint16
	shares                 []wire.KeyShare
	extensions             wire.Extensions // but for groups, shares and the ticket
	edit                   func(all wire.Extensions) wire.Extensions
}

func vector(prefix int, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body)))[4-prefix:], body...)
}

func numbers(values ...uint16) (b []byte) {
	for _, v := range values {
		b = binary.BigEndian.AppendUint16(b, v)
	}
	return b
}

func ext(t wire.ExtensionType, data ...byte) wire.Extension {
	return wire.Extension{Type: t, Data: data}
}

func (p *scriptedPeer) sendHello(name string, g Group) kem.PrivateKey {
	public, private, err := g.Scheme.GenerateKeyPair()
	h := &scriptedHello{
		sessionID: make([]byte, 32), compression: []byte{0}, suites: []uint16{scriptSuite.ID},
		groups: []uint16{uint16(rqcGroup.ID), uint16(p256Group.ID)},
		shares: []wire.KeyShare{{Group: g.ID, Data: kemtest.Must(need(public, err).MarshalBinary())}},
		extensions: wire.Extensions{
			ext(wire.ExtServerName, vector(2, []byte{0}, vector(2, []byte(host)))...),
			ext(wire.ExtSupportedVersions, 2, 3, 4), ext(wire.ExtPSKModes, 1, 1),
			wire.SignatureAlgorithms([]tls.SignatureScheme{tls.ECDSAWithP256AndSHA256}),
		},
	}
	if p.hello != nil {
		p.hello(h, name != "ClientHello")
	}
	var shares, extensions []byte
	for _, share := range h.shares {
		shares = slices.Concat(shares, numbers(uint16(share.Group)), vector(2, share.Data))
	}
	all := slices.Concat(h.extensions, wire.Extensions{
		ext(wire.ExtSupportedGroups, vector(2, numbers(h.groups...))...), ext(wire.ExtKeyShare, vector(2, shares)...),
	})
	if p.ticket != nil {
		identities := vector(2, vector(2, p.ticket.ticket), make([]byte, 4))
		all = append(all, ext(wire.ExtPreSharedKey, append(identities, vector(2, vector(1, make([]byte, 32)))...)...))
	}
	if h.edit != nil {
		all = h.edit(all)
	}
	for _, e := range all {
		extensions = slices.Concat(extensions, numbers(uint16(e.Type)), vector(2, e.Data))
	}
	m := wire.New(wire.TypeClientHello, slices.Concat(numbers(tls.VersionTLS12), make([]byte, 32),
		vector(1, h.sessionID), vector(2, numbers(h.suites...)), vector(1, h.compression), vector(2, extensions)))
	if p.ticket != nil && h.edit == nil {
		copy(m[len(m)-32:], scriptSuite.Early(p.ticket.psk).Binder(p.transcript.SumWith(m[:len(m)-35])))
	}
	p.step(name, m)
	return private
}

func (p *scriptedPeer) call() {
	g := rqcGroup
	if p.retry {
		g = p256Group
	}
	private := p.sendHello("ClientHello", g)
	m := p.receive()
	reply := need(wire.ParseServerHello(m))
	if reply.IsRetry() {
		p.transcript.Restart()
		p.transcript.Add(m)
		g = rqcGroup
		private = p.sendHello("second ClientHello", g)
		m = p.receive()
		reply = need(wire.ParseServerHello(m))
	}
	p.transcript.Add(m)
	var psk []byte
	if p.ticket != nil && reply.Extensions.Has(wire.ExtPreSharedKey) {
		psk = p.ticket.psk
	}
	secret := scriptSuite.Early(psk).Next(need(g.Scheme.Decapsulate(private, reply.Share.Data)))
	own := p.derive(secret, schedule.ClientHandshake)
	p.setSendKey(own)
	p.in.SetKey(p.derive(secret, schedule.ServerHandshake))
	p.receiveThroughFinished()
	application := p.derive(secret.Next(nil), schedule.ClientApplication)
	if psk == nil {
		p.prove(clientCert, tls.Ed25519, 0, "client")
	}
	p.finish(own)
	p.setSendKey(application)
	p.sayPing(false)
}
