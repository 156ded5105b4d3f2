package tlsext

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// A Config may be copied, and shared between connections. Neither it nor what it
// points to may change once it is in use. A nil Config is the zero one.
type Config struct {
	// TLS holds certificates, roots, ALPN, callbacks and the key log. A field that
	// is set is honoured, or refused with an error that names it.
	TLS *tls.Config

	// Groups are what may be negotiated, best first. Nil means X25519RQC128,
	// X25519MLKEM768, X25519, P-256 and P-384, with shares for the first and third.
	Groups []Group

	// Hello is the client's fingerprint. Zero means a compact hello of our own.
	Hello utls.ClientHelloID

	// Fallback also allows peers that have none of Groups, or only TLS 1.2. Such a
	// connection may not be post-quantum.
	Fallback bool

	// Sessions lets a client resume. If it is nil and TLS.ClientSessionCache is not,
	// a default cache is used.
	Sessions *SessionCache

	// TicketKeys protect a server's tickets: the first seals, and all open. Nil means
	// keys that belong to TLS, live in memory and change every day.
	TicketKeys [][32]byte
}

// settings is a Config that has been checked, with its defaults filled in.
type settings struct {
	Config
	suites                 []*schedule.Suite
	minVersion, maxVersion uint16
}

func resolve(c Config) (*settings, error) {
	if c.TLS == nil {
		c.TLS = new(tls.Config)
	}
	s := &settings{
		Config:     c,
		minVersion: cmp.Or(c.TLS.MinVersion, tls.VersionTLS12),
		maxVersion: cmp.Or(c.TLS.MaxVersion, tls.VersionTLS13),
	}
	if err := cmp.Or(refuseUnsupported(c.TLS), s.checkVersions(), s.resolveGroups()); err != nil {
		return nil, &wire.Error{Alert: wire.InternalError, Cause: err}
	}
	if !c.Fallback {
		s.minVersion = tls.VersionTLS13
	}
	for _, id := range c.TLS.CipherSuites {
		if suite := schedule.Find(schedule.Suites, id); suite != nil {
			s.suites = append(s.suites, suite)
		}
	}
	if s.suites == nil {
		s.suites = schedule.Suites
	}
	return s, nil
}

func refuseUnsupported(c *tls.Config) error {
	for _, field := range []struct {
		isSet     bool
		name, why string
	}{
		{c.WrapSession != nil, "WrapSession", "tickets are our own; set tlsext.Config.TicketKeys"},
		{c.UnwrapSession != nil, "UnwrapSession", "tickets are our own; set tlsext.Config.TicketKeys"},
		{c.Renegotiation != tls.RenegotiateNever, "Renegotiation", "we never renegotiate"},
		{c.EncryptedClientHelloConfigList != nil, "EncryptedClientHelloConfigList", "we have no ECH"},
		{c.EncryptedClientHelloRejectionVerify != nil, "EncryptedClientHelloRejectionVerify", "we have no ECH"},
		{c.EncryptedClientHelloKeys != nil, "EncryptedClientHelloKeys", "we have no ECH"},
		{c.GetEncryptedClientHelloKeys != nil, "GetEncryptedClientHelloKeys", "we have no ECH"},
	} {
		if field.isSet {
			return fmt.Errorf("tls.Config.%s is not supported: %s", field.name, field.why)
		}
	}
	if slices.ContainsFunc(c.NextProtos, func(p string) bool { return p == "" || len(p) > 255 }) {
		return errors.New("each of tls.Config.NextProtos must have 1 to 255 bytes")
	}
	return nil
}

func (s *settings) checkVersions() error {
	if s.minVersion > min(s.maxVersion, tls.VersionTLS13) {
		return errors.New("no version lies between tls.Config.MinVersion and MaxVersion")
	}
	if s.maxVersion < tls.VersionTLS13 && !s.Fallback {
		return errors.New("tls.Config.MaxVersion is below TLS 1.3, which needs Fallback")
	}
	return nil
}

func (s *settings) allowsVersion(v uint16) bool { return s.minVersion <= v && v <= s.maxVersion }

// allowsCurve applies CurvePreferences to the groups that crypto/tls has. A
// program that sets it keeps its choice among those, and still gains the others.
func (s *settings) allowsCurve(id tls.CurveID) bool {
	_, governed := findGroup(cryptoTLSGroups, id)
	return !governed || len(s.TLS.CurvePreferences) == 0 || slices.Contains(s.TLS.CurvePreferences, id)
}

func (s *settings) resolveGroups() error {
	switch {
	case s.Groups != nil:
	case len(s.TLS.CurvePreferences) == 0:
		s.Groups = defaultGroups
	default:
		s.Groups = defaultGroups[:1:1]
		shared := false
		for _, id := range s.TLS.CurvePreferences {
			g, known := knownGroup(id)
			if !known {
				return fmt.Errorf("tls.Config.CurvePreferences has the unknown group %s", codePointName(id))
			}
			if _, have := findGroup(s.Groups, id); !have {
				g.Share = g.Classical && !shared
				s.Groups, shared = append(s.Groups, g), shared || g.Share
			}
		}
	}
	for _, g := range s.Groups {
		if !s.allowsCurve(g.ID) {
			return fmt.Errorf("tls.Config.CurvePreferences leaves out %v, which is in Groups", g)
		}
	}
	return checkGroups(s.Groups)
}

func (s *settings) now() time.Time {
	if s.TLS.Time != nil {
		return s.TLS.Time()
	}
	return time.Now()
}

func (s *settings) rand() io.Reader {
	if s.TLS.Rand != nil {
		return s.TLS.Rand
	}
	return rand.Reader
}

func (s *settings) random(n int) ([]byte, error) {
	b := make([]byte, n)
	if _, err := io.ReadFull(s.rand(), b); err != nil {
		return nil, wire.Errorf(wire.InternalError, "reading tls.Config.Rand: %w", err)
	}
	return b, nil
}
