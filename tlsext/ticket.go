package tlsext

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"runtime"
	"slices"
	"sync"
	"time"
	"weak"

	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/crypto/cryptobyte"

	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// A ticket is what a server needs to resume. The client carries it, sealed, with
// the server name as associated data.
type ticket struct {
	suite    *schedule.Suite
	psk      []byte
	notAfter time.Time
	client   wire.Message // the client's Certificate, or nil if none was asked for
}

// ticketAEAD has nonces long enough to draw at random. Its label names the
// layout of a ticket, and must change with it.
func ticketAEAD(key [32]byte) (cipher.AEAD, error) {
	derived, err := hkdf.Key(sha256.New, key[:], nil, "rqctls ticket 1", chacha20poly1305.KeySize)
	if err != nil {
		return nil, err
	}
	return chacha20poly1305.NewX(derived)
}

func (t *ticket) seal(key [32]byte, serverName string) ([]byte, error) {
	aead, err := ticketAEAD(key)
	if err != nil {
		return nil, err
	}
	var b cryptobyte.Builder
	b.AddUint16(t.suite.ID)
	b.AddUint64(uint64(t.notAfter.Unix()))
	b.AddBytes(t.psk)
	b.AddBytes(t.client)
	nonce := make([]byte, aead.NonceSize())
	rand.Read(nonce)
	return aead.Seal(nonce, nonce, b.BytesOrPanic(), []byte(serverName)), nil
}

// openTicket returns nil unless one of keys sealed it for this server name.
func openTicket(sealed []byte, keys [][32]byte, serverName string) *ticket {
	for _, key := range keys {
		aead, err := ticketAEAD(key)
		if err != nil || len(sealed) < aead.NonceSize() {
			return nil
		}
		if plain, err := aead.Open(nil, sealed[:aead.NonceSize()], sealed[aead.NonceSize():], []byte(serverName)); err == nil {
			return parseTicket(plain)
		}
	}
	return nil
}

func parseTicket(s cryptobyte.String) *ticket {
	var t ticket
	var suite uint16
	var notAfter uint64
	if !s.ReadUint16(&suite) || !s.ReadUint64(&notAfter) {
		return nil
	}
	if t.suite = schedule.Find(schedule.Suites, suite); t.suite == nil || !s.ReadBytes(&t.psk, t.suite.Hash.Size()) {
		return nil
	}
	t.notAfter = time.Unix(int64(notAfter), 0)
	t.client, _, _ = wire.Cut(s)
	return &t
}

// A keyRing is the ticket keys of one tls.Config, newest first.
type keyRing struct {
	mu      sync.Mutex
	keys    [][32]byte
	created []time.Time
}

// keyRings maps a weak.Pointer[tls.Config] to its *keyRing. A tls.Config's own keys
// are closed to us, and a Config has no room for state, since users copy it.
var keyRings sync.Map

// ticketKeys returns the keys of the listener, whose tls.Config is base.
func (s *settings) ticketKeys(base *tls.Config) [][32]byte {
	if len(s.TicketKeys) > 0 {
		return s.TicketKeys
	}
	// crypto/tls fills this deprecated field with a marker when it uses a config. A
	// clone reads it under the config's lock.
	if key := s.TLS.Clone().SessionTicketKey; key != [32]byte{} && string(key[:10]) != "DEPRECATED" { //nolint:staticcheck // a field that is set is honoured
		return [][32]byte{key}
	}
	owner := weak.Make(base)
	ring, existed := keyRings.LoadOrStore(owner, new(keyRing))
	if !existed {
		runtime.AddCleanup(base, func(owner weak.Pointer[tls.Config]) { keyRings.Delete(owner) }, owner)
	}
	return ring.(*keyRing).current(s.now())
}

// current makes a key each day, and forgets those whose tickets have all expired.
func (r *keyRing) current(now time.Time) [][32]byte {
	const rotation = 24 * time.Hour
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.keys) == 0 || now.Sub(r.created[0]) >= rotation {
		live := 0
		for live < len(r.keys) && now.Sub(r.created[live]) < rotation+maxSessionAge {
			live++
		}
		var key [32]byte
		rand.Read(key[:])
		r.keys, r.created = slices.Concat([][32]byte{key}, r.keys[:live]), slices.Concat([]time.Time{now}, r.created[:live])
	}
	return r.keys
}
