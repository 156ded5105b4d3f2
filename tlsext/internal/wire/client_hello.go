package wire

import "crypto/tls"

// PSKModeWithExchange is psk_dhe_ke, the only mode that we use.
const PSKModeWithExchange = 1

type KeyShare struct {
	Group tls.CurveID
	Data  []byte
}

// A ClientHello may be of any version of TLS. uTLS marshals ours.
type ClientHello struct {
	Raw                Message
	LegacyVersion      uint16
	Random             [32]byte
	SessionID          []byte
	Suites             []uint16
	CompressionMethods []byte
	Extensions         Extensions

	ServerName      string
	Versions        []uint16
	Groups          []tls.CurveID
	PointFormats    []byte
	Shares          []KeyShare
	Signatures      []tls.SignatureScheme
	Protocols       []string
	Compressions    []uint16 // of certificates
	RecordSizeLimit uint16
	PSKModes        []byte
	Tickets         [][]byte
	Binders         [][]byte
}

func ParseClientHello(m Message) (*ClientHello, error) {
	h := &ClientHello{Raw: m}
	return h, parseWithExtensions(m, &h.Extensions, func(p *parser) {
		h.LegacyVersion, h.Random, h.SessionID = p.uint16(), p.random(), p.opaque(1, 0)
		p.require(len(h.SessionID) <= 32)
		h.Suites, h.CompressionMethods = codePoints[uint16](p, 2), p.opaque(1, 1)
		if p.more() {
			h.Extensions = p.extensions(h.readExtension)
		}
	})
}

func (h *ClientHello) readExtension(t ExtensionType, p *parser) bool {
	switch t {
	case ExtServerName:
		const hostName = 0
		for v := p.vector(2, 1); v.more(); {
			if kind, name := v.number(1), v.opaque(2, 1); kind == hostName {
				p.require(h.ServerName == "")
				h.ServerName = string(name)
			}
		}
	case ExtSupportedVersions:
		h.Versions = codePoints[uint16](p, 1)
	case ExtSupportedGroups:
		h.Groups = codePoints[tls.CurveID](p, 2)
	case ExtPointFormats:
		h.PointFormats = p.opaque(1, 1)
	case ExtKeyShare:
		for v := p.vector(2, 0); v.more(); {
			h.Shares = append(h.Shares, KeyShare{tls.CurveID(v.uint16()), v.opaque(2, 1)})
		}
	case ExtSignatureAlgorithms:
		h.Signatures = codePoints[tls.SignatureScheme](p, 2)
	case ExtALPN:
		for _, protocol := range p.opaques(1) {
			h.Protocols = append(h.Protocols, string(protocol))
		}
	case ExtCompressCertificate:
		h.Compressions = codePoints[uint16](p, 1)
	case ExtRecordSizeLimit:
		h.RecordSizeLimit = p.uint16()
	case ExtPSKModes:
		h.PSKModes = p.opaque(1, 1)
	case ExtEarlyData:
	case ExtPreSharedKey:
		for v := p.vector(2, 1); v.more(); {
			h.Tickets = append(h.Tickets, v.opaque(2, 1))
			v.number(4) // the ticket's age matters only for early data
		}
		h.Binders = p.opaques(1)
	default:
		return false
	}
	return true
}

// BeforeBinders returns the part of the message that its binders cover.
func (h *ClientHello) BeforeBinders() []byte {
	end := len(h.Raw) - 2
	for _, binder := range h.Binders {
		end -= 1 + len(binder)
	}
	return h.Raw[:end]
}

// Share returns the client's share for group, or nil.
func (h *ClientHello) Share(group tls.CurveID) []byte {
	for _, share := range h.Shares {
		if share.Group == group {
			return share.Data
		}
	}
	return nil
}

// CheckTLS13 applies the rules that RFC 8446 sets for every hello that offers it.
func (h *ClientHello) CheckTLS13() error {
	has, hasPSK := h.Extensions.Has, h.Extensions.Has(ExtPreSharedKey)
	switch {
	case string(h.CompressionMethods) != "\x00":
		return Errorf(IllegalParameter, "the client offers TLS 1.3 with compression")
	case hasPSK && h.Extensions[len(h.Extensions)-1].Type != ExtPreSharedKey:
		return Errorf(IllegalParameter, "the client's pre_shared_key is not its last extension")
	case len(h.Tickets) != len(h.Binders):
		return Errorf(IllegalParameter, "the client has %d tickets and %d binders", len(h.Tickets), len(h.Binders))
	case hasPSK && !has(ExtPSKModes):
		return Errorf(MissingExtension, "the client offers a ticket without psk_key_exchange_modes")
	case !hasPSK && !has(ExtSignatureAlgorithms):
		return Errorf(MissingExtension, "the client sent no signature_algorithms")
	case has(ExtSupportedGroups) != has(ExtKeyShare), !hasPSK && !has(ExtKeyShare):
		return Errorf(MissingExtension, "the client did not send both supported_groups and key_share")
	}
	var offered, shared codePointSet
	for _, group := range h.Groups {
		offered.add(uint16(group))
	}
	for _, share := range h.Shares {
		switch group := uint16(share.Group); {
		case !shared.add(group):
			return Errorf(IllegalParameter, "the client sent two shares for group %#04x", group)
		case !offered.has(group) && !IsGREASE(group):
			return Errorf(IllegalParameter, "the client sent a share for group %#04x without offering it", group)
		}
	}
	return nil
}
