package tlsext

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

const (
	// maxSessionAge is RFC 8446's limit on a ticket. We count it from the last full
	// handshake, so that a chain of resumptions cannot outlive it either.
	maxSessionAge = 7 * 24 * time.Hour
	// maxTicketSize leaves a hello room for its shares.
	maxTicketSize = 16 << 10
)

// A session is what a client needs to resume.
type session struct {
	suite       *schedule.Suite
	psk, ticket []byte
	ageAdd      uint32
	server      peer

	received, expires, notAfter time.Time
}

func (s *session) obfuscatedAge(now time.Time) uint32 {
	return uint32(now.Sub(s.received).Milliseconds()) + s.ageAdd
}

// A SessionCache holds a client's latest session with each server. It is safe for
// concurrent use, and its zero value is ready.
type SessionCache struct {
	// Capacity is how many sessions to keep, and 1024 if zero. The oldest goes first.
	Capacity int

	mu       sync.Mutex
	sessions map[sessionKey]*session
}

type sessionKey struct {
	server string
	// The default cache keeps apart the sessions of different ClientSessionCaches.
	owner       tls.ClientSessionCache
	ownerConfig *tls.Config
}

var defaultSessions SessionCache

// A sessionSlot is the place in a cache for one server. Its cache is nil if the
// client does not resume.
type sessionSlot struct {
	cache *SessionCache
	key   sessionKey
}

func (s sessionSlot) load() *session {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	return s.cache.sessions[s.key]
}

// store empties the slot if latest is nil.
func (s sessionSlot) store(latest *session) {
	c := s.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.sessions, s.key); latest == nil {
		return
	}
	if c.sessions == nil {
		c.sessions = make(map[sessionKey]*session)
	}
	if len(c.sessions) >= cmp.Or(c.Capacity, 1024) {
		var oldest sessionKey
		for key, held := range c.sessions {
			if rival := c.sessions[oldest]; rival == nil || held.received.Before(rival.received) {
				oldest = key
			}
		}
		delete(c.sessions, oldest)
	}
	c.sessions[s.key] = latest
}

// findSession picks the slot for this server, and the session in it if a new
// handshake would accept that session's certificate.
func (hs *clientHandshake) findSession() {
	slot := sessionSlot{cache: hs.Sessions, key: sessionKey{server: hs.host}}
	if owner := hs.TLS.ClientSessionCache; slot.cache == nil && owner != nil {
		if slot.cache = &defaultSessions; reflect.ValueOf(owner).Comparable() {
			slot.key.owner = owner
		} else {
			slot.key.ownerConfig = hs.TLS
		}
	}
	if slot.cache == nil || hs.TLS.SessionTicketsDisabled || !hs.allowsVersion(tls.VersionTLS13) {
		return
	}
	if address := hs.conn.RemoteAddr(); hs.host == "" && address != nil {
		slot.key.server = address.String()
	}
	hs.sessions = slot
	held := slot.load()
	if held == nil || !hs.now().Before(held.expires) ||
		!slices.ContainsFunc(hs.suites, func(s *schedule.Suite) bool { return s.Hash == held.suite.Hash }) {
		return
	}
	if own := *held; hs.verify(&own.server, hs.host) == nil {
		hs.session = &own
	}
}

// A resumption is what a client keeps after its handshake to turn tickets into sessions.
type resumption struct {
	slot     sessionSlot
	secret   schedule.Secret
	server   peer
	settings *settings
	notAfter time.Time
}

func (hs *clientHandshake) awaitTickets() {
	if hs.sessions.cache == nil {
		return
	}
	state := &hs.conn.state
	hs.conn.resumption = &resumption{
		slot: hs.sessions, settings: hs.settings, notAfter: hs.now().Add(maxSessionAge),
		secret: hs.master.Derive(schedule.Resumption, hs.transcript.Sum()),
		server: peer{certificates: state.PeerCertificates, ocspResponse: state.OCSPResponse, scts: state.SignedCertificateTimestamps},
	}
	if state.DidResume {
		hs.conn.resumption.notAfter = hs.session.notAfter
	}
}

// acceptTicket only checks m if r is nil.
func (r *resumption) acceptTicket(m wire.Message) error {
	t, err := wire.ParseNewSessionTicket(m)
	if err != nil {
		return err
	}
	lifetime := time.Duration(t.Lifetime) * time.Second
	if lifetime > maxSessionAge {
		return wire.Errorf(wire.IllegalParameter, "the server's ticket would last more than seven days")
	}
	if r == nil || lifetime == 0 || len(t.Ticket) > maxTicketSize {
		return nil
	}
	now := r.settings.now()
	r.slot.store(&session{
		suite: r.secret.Suite, psk: r.secret.TicketKey(t.Nonce), ticket: bytes.Clone(t.Ticket), ageAdd: t.AgeAdd,
		server: r.server, received: now, expires: now.Add(min(lifetime, r.notAfter.Sub(now))), notAfter: r.notAfter,
	})
	return nil
}
