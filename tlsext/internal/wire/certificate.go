package wire

import "crypto/tls"

type CertificateRequest struct {
	Context    []byte
	Extensions Extensions

	// Parsing reads these out of Extensions.
	Signatures  []tls.SignatureScheme
	Authorities [][]byte
}

func ParseCertificateRequest(m Message) (*CertificateRequest, error) {
	r := new(CertificateRequest)
	return r, parseWithExtensions(m, &r.Extensions, func(p *parser) {
		r.Context = p.opaque(1, 0)
		r.Extensions = p.extensions(func(t ExtensionType, p *parser) bool {
			switch t {
			case ExtSignatureAlgorithms:
				r.Signatures = codePoints[tls.SignatureScheme](p, 2)
			case ExtCertificateAuthorities:
				r.Authorities = p.opaques(2)
			default:
				return false
			}
			return true
		})
	})
}

func (r *CertificateRequest) Marshal() (Message, error) {
	return build(TypeCertificateRequest, func(b *builder) {
		b.AddUint8LengthPrefixed(raw(r.Context))
		r.Extensions.build(b)
	})
}

type CertificateEntry struct {
	DER        []byte
	Extensions Extensions

	// Parsing reads these out of Extensions.
	OCSPResponse []byte
	SCTs         [][]byte
}

type Certificate struct {
	Context []byte
	Entries []CertificateEntry
}

// MaxChainLength bounds the work that a peer's chain can cause.
const MaxChainLength = 32

func ParseCertificate(m Message) (*Certificate, error) {
	c := new(Certificate)
	err := parse("Certificate", m.Body(), func(p *parser) {
		c.Context = p.opaque(1, 0)
		for v := p.vector(3, 0); v.more() && len(c.Entries) <= MaxChainLength; {
			e := CertificateEntry{DER: v.opaque(3, 1)}
			e.Extensions = v.extensions(e.readExtension)
			c.Entries = append(c.Entries, e)
		}
	})
	if err != nil {
		return nil, err
	}
	if len(c.Entries) > MaxChainLength {
		return nil, Errorf(BadCertificate, "the peer's chain has more than %d certificates", MaxChainLength)
	}
	for _, e := range c.Entries {
		if err := e.Extensions.checkDistinct(TypeCertificate); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (e *CertificateEntry) readExtension(t ExtensionType, p *parser) bool {
	switch t {
	case ExtStatusRequest:
		p.require(p.number(1) == statusTypeOCSP)
		e.OCSPResponse = p.opaque(3, 1)
	case ExtSCT:
		e.SCTs = p.opaques(2)
	default:
		return false
	}
	return true
}

func (c *Certificate) Marshal() (Message, error) {
	return build(TypeCertificate, func(b *builder) {
		b.AddUint8LengthPrefixed(raw(c.Context))
		b.AddUint24LengthPrefixed(func(b *builder) {
			for _, e := range c.Entries {
				b.AddUint24LengthPrefixed(raw(e.DER))
				e.Extensions.build(b)
			}
		})
	})
}

type CertificateVerify struct {
	Scheme    tls.SignatureScheme
	Signature []byte
}

func ParseCertificateVerify(m Message) (*CertificateVerify, error) {
	v := new(CertificateVerify)
	return v, parse("CertificateVerify", m.Body(), func(p *parser) {
		v.Scheme, v.Signature = tls.SignatureScheme(p.uint16()), p.opaque(2, 0)
	})
}

func (v *CertificateVerify) Marshal() (Message, error) {
	return build(TypeCertificateVerify, func(b *builder) {
		b.AddUint16(uint16(v.Scheme))
		b.AddUint16LengthPrefixed(raw(v.Signature))
	})
}
