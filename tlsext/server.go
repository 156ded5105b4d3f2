package tlsext

import (
	"context"
	"crypto/tls"
	"slices"
	"strings"

	"github.com/rqctls/rqctls/tlsext/internal/record"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

type serverHandshake struct {
	handshake
	base     *tls.Config // before GetConfigForClient
	identity *identity   // nil when resuming
	// What the client resumed, or else what its next ticket will hold.
	ticket ticket
	client peer
}

func runServer(ctx context.Context, c *Conn) error {
	s, err := resolve(c.config)
	if err != nil {
		return err
	}
	hs := &serverHandshake{handshake: handshake{settings: s, ctx: ctx, conn: c}, base: s.TLS}
	if err := hs.exchangeHellos(); err != nil || c.handedTo != nil {
		return err
	}
	if err := hs.sendExtensions(); err != nil {
		return err
	}
	request, err := hs.authenticateServer()
	if err != nil {
		return err
	}
	if err := hs.send(hs.finished(hs.ownSecret)); err != nil {
		return err
	}
	own, peer, err := hs.applicationSecrets()
	if err != nil {
		return err
	}
	c.out.records.SetKey(own)
	if request == nil {
		err = hs.finishWithoutCertificate()
	} else {
		err = hs.finishWithCertificate(request)
	}
	c.in.records.SetKey(peer)
	return err
}

func (hs *serverHandshake) sendExtensions() error {
	var reply wire.EncryptedExtensions
	hello := hs.clientHello
	if protocol := hs.conn.state.NegotiatedProtocol; protocol != "" {
		reply.Extensions = append(reply.Extensions, wire.SelectedProtocol(protocol))
	}
	if hello.ServerName != "" && !hs.conn.state.DidResume {
		reply.Extensions = append(reply.Extensions, wire.Extension{Type: wire.ExtServerName})
	}
	if hello.Extensions.Has(wire.ExtRecordSizeLimit) {
		reply.Extensions = append(reply.Extensions, wire.Uint16(wire.ExtRecordSizeLimit, record.MaxPlaintext+1))
	}
	return hs.send(&reply)
}

// authenticateServer returns the extensions of our CertificateRequest, if we sent one.
func (hs *serverHandshake) authenticateServer() (request wire.Extensions, err error) {
	if hs.conn.state.DidResume {
		return nil, nil
	}
	if hs.TLS.ClientAuth != tls.NoClientCert {
		request = append(stapleRequests(), wire.SignatureAlgorithms(acceptedSignatures))
		if pool := hs.TLS.ClientCAs; pool != nil {
			if names := pool.Subjects(); len(names) > 0 { //nolint:staticcheck // there is no other way to list a pool
				request = append(request, wire.CertificateAuthorities(names))
			}
		}
		if err := hs.send(&wire.CertificateRequest{Extensions: request}); err != nil {
			return nil, err
		}
	}
	return request, hs.prove(hs.identity, hs.clientHello.Extensions)
}

func stapleRequests() wire.Extensions {
	return wire.Extensions{{Type: wire.ExtStatusRequest}, {Type: wire.ExtSCT}}
}

// finishWithoutCertificate knows what the client will send, so the ticket can leave
// with our flight. A later write would block on a pipe whose client is not reading.
func (hs *serverHandshake) finishWithoutCertificate() error {
	if err := hs.admit(hs.client); err != nil {
		return err
	}
	awaited := hs.finished(hs.peerSecret)
	if err := hs.issueTicket(awaited); err != nil {
		return err
	}
	if err := hs.flush(); err != nil {
		return err
	}
	return hs.receiveFinished(awaited)
}

func (hs *serverHandshake) finishWithCertificate(request wire.Extensions) error {
	if err := hs.flush(); err != nil {
		return err
	}
	m, err := hs.receive(wire.TypeCertificate)
	if err != nil {
		return err
	}
	hs.transcript.Add(m)
	hs.ticket.client = m
	if hs.client, err = readChain(m, request); err != nil {
		return err
	}
	if err := hs.verify(&hs.client, ""); err != nil {
		return err
	}
	if err := hs.admit(hs.client); err != nil {
		return err
	}
	if len(hs.client.certificates) > 0 {
		if err := hs.receiveSignature(acceptedSignatures); err != nil {
			return err
		}
	}
	if err := hs.receiveFinished(hs.finished(hs.peerSecret)); err != nil {
		return err
	}
	if err := hs.issueTicket(nil); err != nil {
		return err
	}
	return hs.flush()
}

func (hs *serverHandshake) helloInfo() *tls.ClientHelloInfo {
	hello := hs.clientHello
	info := &tls.ClientHelloInfo{
		CipherSuites: hello.Suites, ServerName: hello.ServerName, SupportedCurves: hello.Groups,
		SupportedPoints: hello.PointFormats, SignatureSchemes: hello.Signatures, SupportedProtos: hello.Protocols,
		SupportedVersions: hello.Versions, Conn: hs.conn.conn, HelloRetryRequest: hs.conn.state.HelloRetryRequest,
	}
	for _, e := range hello.Extensions {
		info.Extensions = append(info.Extensions, uint16(e.Type))
	}
	return info
}

// chooseCertificate follows the order that tls.Config documents.
func (hs *serverHandshake) chooseCertificate() (*tls.Certificate, error) {
	config, info := hs.TLS, hs.helloInfo()
	if config.GetCertificate != nil && (info.ServerName != "" || len(config.Certificates) == 0) {
		cert, err := config.GetCertificate(info)
		if err != nil {
			return nil, &wire.Error{Alert: wire.InternalError, Cause: err}
		}
		if cert != nil {
			return cert, nil
		}
	}
	if len(config.Certificates) == 0 {
		return nil, wire.Errorf(wire.UnrecognizedName, "we have no certificate for the name %q", info.ServerName)
	}
	if len(config.Certificates) > 1 {
		name := strings.ToLower(info.ServerName)
		_, parent, _ := strings.Cut(name, ".")
		for _, name := range []string{name, "*." + parent} {
			if cert := config.NameToCertificate[name]; cert != nil { //nolint:staticcheck // a field that is set is honoured
				return cert, nil
			}
		}
		if i := slices.IndexFunc(config.Certificates, func(c tls.Certificate) bool { return info.SupportsCertificate(&c) == nil }); i >= 0 {
			return &config.Certificates[i], nil
		}
	}
	return &config.Certificates[0], nil
}
