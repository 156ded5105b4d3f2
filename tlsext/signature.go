package tlsext

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/tls"
	"slices"
	"strings"

	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// acceptedSignatures is what we advertise. TLS 1.3 has the last three only in
// certificates, and schemeHash refuses them in a handshake.
var acceptedSignatures = []tls.SignatureScheme{
	tls.ECDSAWithP256AndSHA256, tls.Ed25519, tls.PSSWithSHA256,
	tls.ECDSAWithP384AndSHA384, tls.PSSWithSHA384, tls.ECDSAWithP521AndSHA512, tls.PSSWithSHA512,
	tls.PKCS1WithSHA256, tls.PKCS1WithSHA384, tls.PKCS1WithSHA512,
}

var (
	pssHashes = map[tls.SignatureScheme]crypto.Hash{
		tls.PSSWithSHA256: crypto.SHA256, tls.PSSWithSHA384: crypto.SHA384, tls.PSSWithSHA512: crypto.SHA512,
	}
	ecdsaSchemes = map[tls.SignatureScheme]struct {
		curve elliptic.Curve
		hash  crypto.Hash
	}{
		tls.ECDSAWithP256AndSHA256: {elliptic.P256(), crypto.SHA256},
		tls.ECDSAWithP384AndSHA384: {elliptic.P384(), crypto.SHA384},
		tls.ECDSAWithP521AndSHA512: {elliptic.P521(), crypto.SHA512},
	}
)

// schemeHash returns the hash of scheme, and whether key can use that scheme.
func schemeHash(scheme tls.SignatureScheme, key crypto.PublicKey) (hash crypto.Hash, fits bool) {
	switch key := key.(type) {
	case *ecdsa.PublicKey:
		s := ecdsaSchemes[scheme]
		return s.hash, s.curve == key.Curve
	case *rsa.PublicKey:
		hash, isPSS := pssHashes[scheme]
		return hash, isPSS && key.Size() >= 2*hash.Size()+2
	case ed25519.PublicKey:
		return 0, scheme == tls.Ed25519
	default:
		return 0, false
	}
}

func pssOptions(hash crypto.Hash) *rsa.PSSOptions {
	return &rsa.PSSOptions{SaltLength: rsa.PSSSaltLengthEqualsHash, Hash: hash}
}

// signedContent is what a CertificateVerify covers (RFC 8446, section 4.4.3).
func signedContent(byClient bool, transcriptHash []byte) []byte {
	role := "server"
	if byClient {
		role = "client"
	}
	return append([]byte(strings.Repeat(" ", 64)+"TLS 1.3, "+role+" CertificateVerify\x00"), transcriptHash...)
}

// An identity is a certificate with a signature scheme that the peer accepts.
type identity struct {
	*tls.Certificate
	signer  crypto.Signer
	scheme  tls.SignatureScheme
	options crypto.SignerOpts
}

func newIdentity(cert *tls.Certificate, accepted []tls.SignatureScheme) (*identity, error) {
	signer, ok := cert.PrivateKey.(crypto.Signer)
	if !ok || len(cert.Certificate) == 0 {
		return nil, wire.Errorf(wire.InternalError, "our tls.Certificate needs a chain, and a PrivateKey that is a crypto.Signer")
	}
	key, own := signer.Public(), cert.SupportedSignatureAlgorithms
	for _, scheme := range accepted {
		if hash, fits := schemeHash(scheme, key); fits && (own == nil || slices.Contains(own, scheme)) {
			if _, isRSA := key.(*rsa.PublicKey); isRSA {
				return &identity{cert, signer, scheme, pssOptions(hash)}, nil
			}
			return &identity{cert, signer, scheme, hash}, nil
		}
	}
	return nil, wire.Errorf(wire.HandshakeFailure, "our certificate's key (%T) can make no signature that the peer accepts", key)
}

func validSignature(key crypto.PublicKey, hash crypto.Hash, content, signature []byte) bool {
	if hash != 0 {
		h := hash.New()
		h.Write(content)
		content = h.Sum(nil)
	}
	switch key := key.(type) {
	case *ecdsa.PublicKey:
		return ecdsa.VerifyASN1(key, content, signature)
	case *rsa.PublicKey:
		return rsa.VerifyPSS(key, hash, content, signature, pssOptions(hash)) == nil
	case ed25519.PublicKey:
		return ed25519.Verify(key, content, signature)
	default:
		return false
	}
}
