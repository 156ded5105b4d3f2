package wire

import (
	"crypto/tls"
	"encoding/binary"
	"slices"
)

// An ExtensionType is a code point from IANA's registry, or one that browsers use.
type ExtensionType uint16

const (
	ExtServerName             ExtensionType = 0
	ExtStatusRequest          ExtensionType = 5
	ExtSupportedGroups        ExtensionType = 10
	ExtPointFormats           ExtensionType = 11
	ExtSignatureAlgorithms    ExtensionType = 13
	ExtALPN                   ExtensionType = 16
	ExtSCT                    ExtensionType = 18
	ExtCompressCertificate    ExtensionType = 27
	ExtRecordSizeLimit        ExtensionType = 28
	ExtDelegatedCredential    ExtensionType = 34
	ExtPreSharedKey           ExtensionType = 41
	ExtEarlyData              ExtensionType = 42
	ExtSupportedVersions      ExtensionType = 43
	ExtCookie                 ExtensionType = 44
	ExtPSKModes               ExtensionType = 45
	ExtCertificateAuthorities ExtensionType = 47
	ExtKeyShare               ExtensionType = 51
	ExtALPSOld                ExtensionType = 17513
	ExtALPS                   ExtensionType = 17613
	ExtECH                    ExtensionType = 0xfe0d
)

type Extension struct {
	Type ExtensionType
	Data []byte
}

// Extensions keep the order that they have on the wire.
type Extensions []Extension

func (all Extensions) Find(t ExtensionType) (data []byte, found bool) {
	i := slices.IndexFunc(all, func(e Extension) bool { return e.Type == t })
	if i < 0 {
		return nil, false
	}
	return all[i].Data, true
}

func (all Extensions) Has(t ExtensionType) bool {
	_, found := all.Find(t)
	return found
}

// CheckReply applies the rules of RFC 8446, section 4.2, to the extensions of a
// message that answers request.
func (all Extensions) CheckReply(in Type, request Extensions, allowed ...ExtensionType) error {
	for _, e := range all {
		isAllowed := slices.Contains(allowed, e.Type)
		// A cookie is the one extension that nobody asks for.
		if !request.Has(e.Type) && (e.Type != ExtCookie || !isAllowed) {
			return Errorf(UnsupportedExtension, "the peer's %v has extension %d, which we did not offer", in, e.Type)
		}
		if !isAllowed {
			return Errorf(IllegalParameter, "extension %d does not belong in the peer's %v", e.Type, in)
		}
	}
	return nil
}

func (all Extensions) checkDistinct(in Type) error {
	var seen codePointSet
	for _, e := range all {
		if !seen.add(uint16(e.Type)) {
			return Errorf(IllegalParameter, "the peer's %v has extension %d twice", in, e.Type)
		}
	}
	return nil
}

// extensions reads a list of extensions. read takes each one's data in a parser
// that it must use up, or returns false for a type whose content we do not need.
func (p *parser) extensions(read func(t ExtensionType, data *parser) bool) (all Extensions) {
	var data parser
	for v := p.vector(2, 0); v.more(); {
		e := Extension{ExtensionType(v.uint16()), v.opaque(2, 0)}
		all = append(all, e)
		if data = p.within(e.Data); read(e.Type, &data) {
			data.end()
		}
	}
	return all
}

// parseWithExtensions parses a message whose fields end in a list of extensions.
func parseWithExtensions(m Message, all *Extensions, fields func(p *parser)) error {
	if err := parse(m.Type().String(), m.Body(), fields); err != nil {
		return err
	}
	return all.checkDistinct(m.Type())
}

func (all Extensions) build(b *builder) {
	b.AddUint16LengthPrefixed(func(b *builder) {
		for _, e := range all {
			b.AddUint16(uint16(e.Type))
			b.AddUint16LengthPrefixed(raw(e.Data))
		}
	})
}

// Uint16 returns an extension that holds one number.
func Uint16(t ExtensionType, v uint16) Extension {
	return Extension{t, binary.BigEndian.AppendUint16(nil, v)}
}

// prefixed is for an extension's data. If data is too long for its prefix, it is
// too long for the extension as well, and build reports that.
func prefixed(data []byte) []byte {
	return append(binary.BigEndian.AppendUint16(make([]byte, 0, 2+len(data)), uint16(len(data))), data...)
}

func prefixedList(items [][]byte) []byte {
	var list []byte
	for _, item := range items {
		list = append(list, prefixed(item)...)
	}
	return prefixed(list)
}

// ServerShare returns a ServerHello's key_share.
func ServerShare(group tls.CurveID, share []byte) Extension {
	e := Uint16(ExtKeyShare, uint16(group))
	e.Data = append(e.Data, prefixed(share)...)
	return e
}

// SelectedProtocol returns a server's ALPN extension.
func SelectedProtocol(protocol string) Extension {
	return Extension{ExtALPN, prefixed(append([]byte{byte(len(protocol))}, protocol...))}
}

// SignatureAlgorithms returns the extension of that name.
func SignatureAlgorithms(schemes []tls.SignatureScheme) Extension {
	var list []byte
	for _, scheme := range schemes {
		list = binary.BigEndian.AppendUint16(list, uint16(scheme))
	}
	return Extension{ExtSignatureAlgorithms, prefixed(list)}
}

// CertificateAuthorities returns the extension of that name.
func CertificateAuthorities(names [][]byte) Extension {
	return Extension{ExtCertificateAuthorities, prefixedList(names)}
}

const statusTypeOCSP = 1

// OCSPResponse returns a certificate's status_request extension.
func OCSPResponse(response []byte) Extension {
	// It has the shape of a message: a type and a 24-bit length.
	return Extension{ExtStatusRequest, New(statusTypeOCSP, response)}
}

// SCTs returns a certificate's signed_certificate_timestamp extension.
func SCTs(timestamps [][]byte) Extension { return Extension{ExtSCT, prefixedList(timestamps)} }
