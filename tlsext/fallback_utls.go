package tlsext

import (
	"crypto/tls"
	"errors"
	"net"
	"reflect"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// uTLS has its own copy of each of crypto/tls's types. This file translates.

func (hs *clientHandshake) configureUTLS() {
	from, to, t := hs.TLS, hs.builder.config, hs.builder.tap
	to.Time, to.RootCAs, to.KeyLogWriter = from.Time, from.RootCAs, from.KeyLogWriter
	to.VerifyPeerCertificate, to.DynamicRecordSizingDisabled = from.VerifyPeerCertificate, from.DynamicRecordSizingDisabled
	// A preset turns renegotiation on. The extension's bytes are the same either way.
	if e := findExtension[*utls.RenegotiationInfoExtension](hs.builder.uconn.Extensions); e != nil {
		e.Renegotiation = utls.RenegotiateNever
	}
	if from.VerifyConnection != nil {
		to.VerifyConnection = func(state utls.ConnectionState) error { return from.VerifyConnection(fromUTLSState(state, t.curve)) }
	}
	to.GetClientCertificate = func(request *utls.CertificateRequestInfo) (*utls.Certificate, error) {
		cert, err := chooseClientCertificate(from, &tls.CertificateRequestInfo{
			AcceptableCAs: request.AcceptableCAs, Version: request.Version,
			SignatureSchemes: convertCodePoints[tls.SignatureScheme](request.SignatureSchemes),
		})
		if err != nil {
			return nil, err
		}
		return &utls.Certificate{
			Certificate: cert.Certificate, PrivateKey: cert.PrivateKey, Leaf: cert.Leaf,
			SupportedSignatureAlgorithms: convertCodePoints[utls.SignatureScheme](cert.SupportedSignatureAlgorithms),
		}, nil
	}
}

func convertCodePoints[To, From ~uint16](from []From) (to []To) {
	for _, v := range from {
		to = append(to, To(v))
	}
	return to
}

func fromUTLSState(from utls.ConnectionState, curve tls.CurveID) tls.ConnectionState {
	to := blankState
	to.Version, to.HandshakeComplete, to.CipherSuite, to.CurveID = from.Version, from.HandshakeComplete, from.CipherSuite, curve
	to.NegotiatedProtocol, to.ServerName, to.TLSUnique = from.NegotiatedProtocol, from.ServerName, from.TLSUnique
	to.PeerCertificates, to.VerifiedChains = from.PeerCertificates, from.VerifiedChains
	to.SignedCertificateTimestamps, to.OCSPResponse = from.SignedCertificateTimestamps, from.OCSPResponse
	return to
}

func fromUTLSError(err error) error {
	if failure, ok := errors.AsType[*utls.CertificateVerificationError](err); ok {
		return &tls.CertificateVerificationError{UnverifiedCertificates: failure.UnverifiedCertificates, Err: failure.Err}
	}
	return err
}

// withAlert gives a peer's alert the type that it has on our own connections. Both
// other stacks report it as a byte of a type that they do not export.
func withAlert(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == remoteError {
		if alert := reflect.ValueOf(op.Err); alert.Kind() == reflect.Uint8 {
			return &net.OpError{Op: remoteError, Err: wire.Alert(alert.Uint())}
		}
	}
	return err
}
