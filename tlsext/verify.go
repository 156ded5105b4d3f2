package tlsext

import (
	"bytes"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"runtime"
	"sync"
	"weak"

	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// A peer is who the other side says it is, in a Certificate or in a resumed session.
// Both go through verify and then admit, so resuming gets round no check.
type peer struct {
	certificates []*x509.Certificate
	chains       [][]*x509.Certificate // set by verify
	ocspResponse []byte
	scts         [][]byte
}

// verify checks p's chain against the roots, the clock and, on a client, the host.
func (hs *handshake) verify(p *peer, host string) error {
	p.chains = nil
	options := x509.VerifyOptions{Roots: hs.TLS.RootCAs, DNSName: host, CurrentTime: hs.now()}
	skip := hs.TLS.InsecureSkipVerify
	if !hs.conn.isClient {
		mode := hs.TLS.ClientAuth
		if len(p.certificates) == 0 && (mode == tls.RequireAnyClientCert || mode == tls.RequireAndVerifyClientCert) {
			return wire.Errorf(wire.CertificateRequired, "the client sent no certificate")
		}
		options.Roots, options.KeyUsages = hs.TLS.ClientCAs, []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
		skip = len(p.certificates) == 0 || mode < tls.VerifyClientCertIfGiven
	}
	if skip {
		return nil
	}
	options.Intermediates = x509.NewCertPool()
	for _, cert := range p.certificates[1:] {
		options.Intermediates.AddCert(cert)
	}
	chains, err := p.certificates[0].Verify(options)
	if err != nil {
		return &wire.Error{Alert: verificationAlert(err), Cause: &tls.CertificateVerificationError{UnverifiedCertificates: p.certificates, Err: err}}
	}
	p.chains = chains
	return nil
}

func verificationAlert(err error) wire.Alert {
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		return wire.UnknownCA
	}
	if invalid := new(x509.CertificateInvalidError); errors.As(err, invalid) && invalid.Reason == x509.Expired {
		return wire.CertificateExpired
	}
	return wire.BadCertificate
}

// admit makes a verified p the connection's peer, if the user's callbacks agree.
func (hs *handshake) admit(p peer) error {
	state := &hs.conn.state
	state.PeerCertificates, state.VerifiedChains = p.certificates, p.chains
	state.OCSPResponse, state.SignedCertificateTimestamps = p.ocspResponse, p.scts
	if check := hs.TLS.VerifyPeerCertificate; check != nil && (hs.conn.isClient || hs.TLS.ClientAuth != tls.NoClientCert) {
		if err := check(rawChain(p.certificates), p.chains); err != nil {
			return &wire.Error{Alert: wire.BadCertificate, Cause: err}
		}
	}
	if check := hs.TLS.VerifyConnection; check != nil {
		if err := check(*state); err != nil {
			return &wire.Error{Alert: wire.BadCertificate, Cause: err}
		}
	}
	return nil
}

func rawChain(certificates []*x509.Certificate) (chain [][]byte) {
	for _, cert := range certificates {
		chain = append(chain, cert.Raw)
	}
	return chain
}

// maxRSABits keeps a peer from making us verify with a huge key.
const maxRSABits = 8192

func parseChain(chain [][]byte) (certificates []*x509.Certificate, err error) {
	for _, der := range chain {
		cert, err := parseShared(der)
		if err != nil {
			return nil, wire.Errorf(wire.BadCertificate, "the peer's certificate does not parse: %w", err)
		}
		if key, ok := cert.PublicKey.(*rsa.PublicKey); ok && key.N.BitLen() > maxRSABits {
			return nil, wire.Errorf(wire.BadCertificate, "the peer's RSA key has more than %d bits", maxRSABits)
		}
		certificates = append(certificates, cert)
	}
	return certificates, nil
}

// parsed maps DER to a weak.Pointer[x509.Certificate], so that many connections to
// one peer hold one copy of its chain.
var parsed sync.Map

func parseShared(der []byte) (*x509.Certificate, error) {
	key := string(der)
	if held, ok := parsed.Load(key); ok {
		if cert := held.(weak.Pointer[x509.Certificate]).Value(); cert != nil {
			return cert, nil
		}
	}
	cert, err := x509.ParseCertificate(bytes.Clone(der))
	if err != nil {
		return nil, err
	}
	held := weak.Make(cert)
	parsed.Store(key, held)
	runtime.AddCleanup(cert, func(key string) { parsed.CompareAndDelete(key, held) }, key)
	return cert, nil
}
