package wire

import (
	"crypto/sha256"
	"crypto/tls"
)

// RetryRandom marks a ServerHello as a HelloRetryRequest.
var RetryRandom = sha256.Sum256([]byte("HelloRetryRequest"))

// A ServerHello may be a HelloRetryRequest, or of an earlier version of TLS.
type ServerHello struct {
	LegacyVersion uint16
	Random        [32]byte
	SessionID     []byte
	Suite         uint16
	Compression   uint8
	Extensions    Extensions

	// Parsing reads these out of Extensions.
	Version     uint16
	Share       KeyShare // a retry has only the group
	Cookie      []byte
	TicketIndex uint16
}

func (h *ServerHello) IsRetry() bool { return h.Random == RetryRandom }

// SignalsDowngrade reports whether Random ends in the sentinel of a server that
// has TLS 1.3 and saw a hello without it.
func (h *ServerHello) SignalsDowngrade() bool {
	return string(h.Random[24:31]) == "DOWNGRD" && h.Random[31] <= 1
}

func ParseServerHello(m Message) (*ServerHello, error) {
	h := new(ServerHello)
	return h, parseWithExtensions(m, &h.Extensions, func(p *parser) {
		h.LegacyVersion, h.Random, h.SessionID = p.uint16(), p.random(), p.opaque(1, 0)
		h.Suite, h.Compression = p.uint16(), uint8(p.number(1))
		if p.more() {
			h.Extensions = p.extensions(h.readExtension)
		}
	})
}

func (h *ServerHello) readExtension(t ExtensionType, p *parser) bool {
	switch t {
	case ExtSupportedVersions:
		h.Version = p.uint16()
	case ExtKeyShare:
		if h.Share.Group = tls.CurveID(p.uint16()); !h.IsRetry() {
			h.Share.Data = p.opaque(2, 1)
		}
	case ExtCookie:
		h.Cookie = p.opaque(2, 1)
	case ExtPreSharedKey:
		h.TicketIndex = p.uint16()
	default:
		return false
	}
	return true
}

func (h *ServerHello) Marshal() (Message, error) {
	return build(TypeServerHello, func(b *builder) {
		b.AddUint16(h.LegacyVersion)
		b.AddBytes(h.Random[:])
		b.AddUint8LengthPrefixed(raw(h.SessionID))
		b.AddUint16(h.Suite)
		b.AddUint8(h.Compression)
		h.Extensions.build(b)
	})
}

type EncryptedExtensions struct {
	Extensions Extensions

	// Parsing reads these out of Extensions.
	Protocol        string
	RecordSizeLimit uint16
}

func ParseEncryptedExtensions(m Message) (*EncryptedExtensions, error) {
	e := new(EncryptedExtensions)
	return e, parseWithExtensions(m, &e.Extensions, func(p *parser) {
		e.Extensions = p.extensions(func(t ExtensionType, p *parser) bool {
			switch t {
			case ExtServerName:
			case ExtALPN:
				v := p.vector(2, 1)
				e.Protocol = string(v.opaque(1, 1))
				v.end()
			case ExtRecordSizeLimit:
				e.RecordSizeLimit = p.uint16()
			default:
				return false
			}
			return true
		})
	})
}

func (e *EncryptedExtensions) Marshal() (Message, error) {
	return build(TypeEncryptedExtensions, e.Extensions.build)
}
