package tlsext

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"slices"

	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// prove sends our Certificate and CertificateVerify, in answer to the extensions of
// request. A client without an identity sends an empty Certificate.
func (hs *handshake) prove(id *identity, request wire.Extensions) error {
	var message wire.Certificate
	if id == nil {
		return hs.send(&message)
	}
	for _, der := range id.Certificate.Certificate {
		message.Entries = append(message.Entries, wire.CertificateEntry{DER: der})
	}
	leaf := &message.Entries[0]
	if len(id.OCSPStaple) > 0 && request.Has(wire.ExtStatusRequest) {
		leaf.Extensions = append(leaf.Extensions, wire.OCSPResponse(id.OCSPStaple))
	}
	if len(id.SignedCertificateTimestamps) > 0 && request.Has(wire.ExtSCT) {
		leaf.Extensions = append(leaf.Extensions, wire.SCTs(id.SignedCertificateTimestamps))
	}
	if err := hs.send(&message); err != nil {
		return err
	}
	signature, err := crypto.SignMessage(id.signer, hs.rand(), signedContent(hs.conn.isClient, hs.transcript.Sum()), id.options)
	if err != nil {
		return wire.Errorf(wire.InternalError, "signing the handshake: %w", err)
	}
	return hs.send(&wire.CertificateVerify{Scheme: id.scheme, Signature: signature})
}

// readChain parses the peer's Certificate, which answers the extensions of request.
func readChain(m wire.Message, request wire.Extensions) (p peer, err error) {
	message, err := wire.ParseCertificate(m)
	if err != nil {
		return p, err
	}
	if len(message.Context) > 0 {
		return p, wire.Errorf(wire.IllegalParameter, "the peer's Certificate has a request context that we did not send")
	}
	var chain [][]byte
	for _, entry := range message.Entries {
		if request.Has(wire.ExtDelegatedCredential) && entry.Extensions.Has(wire.ExtDelegatedCredential) {
			return p, wire.Errorf(wire.UnsupportedCertificate, "the server uses a delegated credential, which this browser's hello lists but we do not support")
		}
		if err := entry.Extensions.CheckReply(wire.TypeCertificate, request, wire.ExtStatusRequest, wire.ExtSCT); err != nil {
			return p, err
		}
		chain = append(chain, entry.DER)
	}
	if len(chain) > 0 {
		// Copies, so that the connection does not keep the whole flight alive.
		p.ocspResponse = bytes.Clone(message.Entries[0].OCSPResponse)
		for _, sct := range message.Entries[0].SCTs {
			p.scts = append(p.scts, bytes.Clone(sct))
		}
	}
	p.certificates, err = parseChain(chain)
	return p, err
}

// receiveSignature checks that the peer holds its certificate's key.
func (hs *handshake) receiveSignature(offered []tls.SignatureScheme) error {
	m, err := hs.receive(wire.TypeCertificateVerify)
	if err != nil {
		return err
	}
	verify, err := wire.ParseCertificateVerify(m)
	if err != nil {
		return err
	}
	key := hs.conn.state.PeerCertificates[0].PublicKey
	hash, fits := schemeHash(verify.Scheme, key)
	if !fits || !slices.Contains(offered, verify.Scheme) {
		return wire.Errorf(wire.IllegalParameter, "the peer signed with %v, which we did not offer for its kind of key", verify.Scheme)
	}
	if !validSignature(key, hash, signedContent(!hs.conn.isClient, hs.transcript.Sum()), verify.Signature) {
		return wire.Errorf(wire.DecryptError, "the peer's signature does not match its certificate")
	}
	hs.transcript.Add(m)
	return nil
}
