package tlsext

import (
	"crypto/tls"
	"encoding/binary"
	"net"

	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// A tap is the connection as another stack sees it. It replays what we have read,
// and watches the records go by so that Messages can list them.
type tap struct {
	net.Conn
	replay []byte
	muted  bool // drop writes until the first read: they repeat the hello that we sent

	owner          *Conn // nil once the handshake is over
	received, sent tapDirection
	isTLS13        bool
	curve          tls.CurveID // of a TLS 1.2 exchange, which uTLS does not report
}

type tapDirection struct {
	partial   []byte // of a record
	stream    []byte // of a handshake message
	overhead  int
	encrypted bool
}

func (t *tap) stopWatching() { t.owner, t.received, t.sent = nil, tapDirection{}, tapDirection{} }

func (t *tap) Read(p []byte) (n int, err error) {
	if t.owner != nil {
		t.muted = false
		// Stopping at each record's end keeps data that follows the handshake out of its count.
		p = p[:min(len(p), t.received.missing())]
	}
	if len(t.replay) > 0 {
		n = copy(p, t.replay)
		t.replay = t.replay[n:]
	} else {
		n, err = t.Conn.Read(p)
	}
	if t.owner != nil {
		t.watch(&t.received, p[:n], !t.owner.isClient)
	}
	return n, err
}

func (t *tap) Write(p []byte) (int, error) {
	if t.muted {
		return len(p), nil
	}
	if t.owner != nil {
		t.watch(&t.sent, p, t.owner.isClient)
	}
	return t.Conn.Write(p)
}

// missing returns how many bytes would complete the current header or record.
func (d *tapDirection) missing() int {
	if len(d.partial) < record.HeaderSize {
		return record.HeaderSize - len(d.partial)
	}
	return record.HeaderSize + record.BodySize(d.partial) - len(d.partial)
}

func (t *tap) watch(d *tapDirection, data []byte, fromClient bool) {
	for len(data) > 0 {
		n := min(len(data), d.missing())
		if d.partial, data = append(d.partial, data[:n]...), data[n:]; d.missing() == 0 {
			t.noteRecord(d, fromClient)
			d.partial = d.partial[:0]
		}
	}
}

func (t *tap) noteRecord(d *tapDirection, fromClient bool) {
	switch kind := record.Type(d.partial[0]); {
	case kind == record.ChangeCipherSpec:
		d.encrypted = !t.isTLS13
		t.owner.note(changeCipherSpec, fromClient, len(d.partial))
	case kind == record.ApplicationData:
		t.owner.note("encrypted", fromClient, len(d.partial))
	case kind != record.Handshake:
	case d.encrypted:
		t.owner.note(wire.TypeFinished.String(), fromClient, len(d.partial))
	default:
		d.stream, d.overhead = append(d.stream, d.partial[record.HeaderSize:]...), d.overhead+record.HeaderSize
		for m, rest, whole := wire.Cut(d.stream); whole; m, rest, whole = wire.Cut(rest) {
			t.owner.note(m.Name(), fromClient, len(m)+d.overhead)
			d.stream, d.overhead = rest, 0
			t.learnFrom(m)
		}
	}
}

func (t *tap) learnFrom(m wire.Message) {
	const namedCurve = 3
	switch body := m.Body(); {
	case m.Type() == wire.TypeServerHello:
		hello, err := wire.ParseServerHello(m)
		t.isTLS13 = err == nil && hello.Version == tls.VersionTLS13
	case m.Type() == wire.TypeServerKeyExchange && len(body) >= 3 && body[0] == namedCurve:
		t.curve = tls.CurveID(binary.BigEndian.Uint16(body[1:]))
	}
}
