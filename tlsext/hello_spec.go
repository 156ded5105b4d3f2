package tlsext

import (
	"crypto/tls"
	"fmt"
	"slices"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// helloSpec returns the shape of the hello, before our groups go in.
func (s *settings) helloSpec(resumable bool) (spec *utls.ClientHelloSpec, err error) {
	if s.Hello.Client == "" {
		spec = s.compactSpec()
	} else if spec, err = presetSpec(s.Hello); err != nil {
		return nil, fmt.Errorf("tlsext: Config.Hello %s: %w", s.Hello.Str(), err)
	}
	s.imposeVersions(spec)
	s.imposeSuites(spec)
	s.imposeProtocols(spec)
	// A preset's own ticket extension is for sessions that uTLS keeps.
	spec.Extensions = slices.DeleteFunc(spec.Extensions, isExtension[utls.PreSharedKeyExtension])
	if resumable && findExtension[*utls.PSKKeyExchangeModesExtension](spec.Extensions) == nil {
		spec.Extensions = insertExtension(spec.Extensions, &utls.PSKKeyExchangeModesExtension{Modes: []uint8{wire.PSKModeWithExchange}})
	}
	return spec, nil
}

var tls12Suites = []uint16{
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
	tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA,
	tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA,
}

func (s *settings) compactSpec() *utls.ClientHelloSpec {
	versions, curves, signatures := new(utls.SupportedVersionsExtension), new(utls.SupportedCurvesExtension), new(utls.SignatureAlgorithmsExtension)
	spec := &utls.ClientHelloSpec{Extensions: []utls.TLSExtension{
		new(utls.SNIExtension), versions, curves, signatures,
		new(utls.StatusRequestExtension), new(utls.SCTExtension), new(utls.KeyShareExtension),
	}}
	for v := uint16(tls.VersionTLS13); v >= max(s.minVersion, tls.VersionTLS10); v-- {
		versions.Versions = append(versions.Versions, v)
	}
	for _, scheme := range acceptedSignatures {
		signatures.SupportedSignatureAlgorithms = append(signatures.SupportedSignatureAlgorithms, utls.SignatureScheme(scheme))
	}
	for _, suite := range s.suites {
		spec.CipherSuites = append(spec.CipherSuites, suite.ID)
	}
	if s.Fallback {
		for _, g := range fallbackGroups {
			curves.Curves = append(curves.Curves, utls.CurveID(g.ID))
		}
	}
	if s.minVersion < tls.VersionTLS13 {
		older := tls12Suites
		if s.TLS.CipherSuites != nil {
			older = slices.DeleteFunc(slices.Clone(s.TLS.CipherSuites), isTLS13Suite)
		}
		spec.CipherSuites = append(spec.CipherSuites, older...)
		spec.Extensions = append(spec.Extensions, new(utls.ExtendedMasterSecretExtension),
			new(utls.RenegotiationInfoExtension), &utls.SupportedPointsExtension{SupportedPoints: []uint8{0}})
	}
	return spec
}

func presetSpec(id utls.ClientHelloID) (*utls.ClientHelloSpec, error) {
	load := utls.UTLSIdToSpec
	if id == utls.HelloGolang {
		load = golangSpec
	}
	spec, err := load(id)
	if err != nil {
		return nil, err
	}
	versions := findExtension[*utls.SupportedVersionsExtension](spec.Extensions)
	if versions == nil || !slices.Contains(versions.Versions, tls.VersionTLS13) ||
		findExtension[*utls.KeyShareExtension](spec.Extensions) == nil ||
		findExtension[*utls.SupportedCurvesExtension](spec.Extensions) == nil {
		return nil, fmt.Errorf("this hello does not offer %s", tls.VersionName(tls.VersionTLS13))
	}
	return &spec, nil
}

// golangSpec reads a spec off a sample, since uTLS has this one preset only as code.
func golangSpec(id utls.ClientHelloID) (spec utls.ClientHelloSpec, err error) {
	sample := utls.UClient(nil, &utls.Config{ServerName: "sample"}, id)
	if err := sample.BuildHandshakeState(); err != nil {
		return spec, err
	}
	hello, err := sample.HandshakeState.Hello.Marshal()
	if err != nil {
		return spec, err
	}
	header := []byte{byte(record.Handshake), 3, 1, byte(len(hello) >> 8), byte(len(hello))}
	err = spec.FromRaw(append(header, hello...), true)
	return spec, err
}

// imposeVersions trims the list only by the limits that the user set, to keep a
// browser's fingerprint otherwise. The default limits apply to the server's answer.
func (s *settings) imposeVersions(spec *utls.ClientHelloSpec) {
	e := findExtension[*utls.SupportedVersionsExtension](spec.Extensions)
	e.Versions = slices.DeleteFunc(e.Versions, func(v uint16) bool {
		return !wire.IsGREASE(v) && (v < s.TLS.MinVersion || v > s.maxVersion)
	})
	spec.TLSVersMin, spec.TLSVersMax = max(s.minVersion, tls.VersionTLS10), min(s.maxVersion, tls.VersionTLS13)
}

func isTLS13Suite(id uint16) bool { return schedule.Find(schedule.Suites, id) != nil }

func (s *settings) imposeSuites(spec *utls.ClientHelloSpec) {
	spec.CipherSuites = slices.DeleteFunc(spec.CipherSuites, func(id uint16) bool {
		if isTLS13Suite(id) {
			return schedule.Find(s.suites, id) == nil
		}
		return s.TLS.CipherSuites != nil && !wire.IsGREASE(id) && !slices.Contains(s.TLS.CipherSuites, id)
	})
}

// imposeProtocols leaves a browser its own ALPN list only if the user has none.
func (s *settings) imposeProtocols(spec *utls.ClientHelloSpec) {
	protocols := s.TLS.NextProtos
	if len(protocols) == 0 {
		return
	}
	if e := findExtension[*utls.ALPNExtension](spec.Extensions); e != nil {
		e.AlpnProtocols = protocols
	} else {
		spec.Extensions = insertExtension(spec.Extensions, &utls.ALPNExtension{AlpnProtocols: protocols})
	}
	// ALPS may speak only of protocols that ALPN offers.
	noneLeft := func(list *[]string) bool {
		*list = slices.DeleteFunc(*list, func(p string) bool { return !slices.Contains(protocols, p) })
		return len(*list) == 0
	}
	spec.Extensions = slices.DeleteFunc(spec.Extensions, func(e utls.TLSExtension) bool {
		switch e := e.(type) {
		case *utls.ApplicationSettingsExtension:
			return noneLeft(&e.SupportedProtocols)
		case *utls.ApplicationSettingsExtensionNew:
			return noneLeft(&e.SupportedProtocols)
		default:
			return false
		}
	})
}

func curveID(id utls.CurveID) tls.CurveID { return tls.CurveID(id) }

func isExtension[E utls.TLSExtension](e utls.TLSExtension) bool {
	_, ok := e.(E)
	return ok
}

func findExtension[E utls.TLSExtension](all []utls.TLSExtension) (found E) {
	if i := slices.IndexFunc(all, isExtension[E]); i >= 0 {
		found = all[i].(E)
	}
	return found
}

// insertExtension puts e before the key share, clear of those that must come last.
func insertExtension(all []utls.TLSExtension, e utls.TLSExtension) []utls.TLSExtension {
	return slices.Insert(all, slices.IndexFunc(all, isExtension[*utls.KeyShareExtension]), e)
}
