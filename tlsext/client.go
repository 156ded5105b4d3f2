package tlsext

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"slices"

	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

type clientHandshake struct {
	handshake
	host     string
	builder  *helloBuilder
	sessions sessionSlot
	session  *session // what the latest hello offers

	applicationSettings wire.Extensions // our answer to the server's ALPS
	request             *wire.CertificateRequest
}

func runClient(ctx context.Context, c *Conn) error {
	hs, err := newClientHandshake(ctx, c)
	if err != nil {
		return err
	}
	if err = hs.run(); err != nil && hs.session != nil {
		hs.sessions.store(nil) // in case the ticket was the cause
	}
	return err
}

func newClientHandshake(ctx context.Context, c *Conn) (*clientHandshake, error) {
	s, err := resolve(c.config)
	if err != nil {
		return nil, err
	}
	hs := &clientHandshake{handshake: handshake{settings: s, ctx: ctx, conn: c}, host: cmp.Or(s.TLS.ServerName, c.dialed)}
	if hs.host == "" && !s.TLS.InsecureSkipVerify {
		return nil, errors.New("tlsext: a client needs tls.Config.ServerName or InsecureSkipVerify")
	}
	hs.findSession()
	if hs.builder, err = newHelloBuilder(s, hs.host, hs.sessions.cache != nil); err != nil {
		return nil, err
	}
	return hs, hs.buildHello()
}

func (hs *clientHandshake) run() error {
	if err := hs.exchangeHellos(); err != nil || hs.conn.handedTo != nil {
		return err
	}
	if err := hs.receiveExtensions(); err != nil {
		return err
	}
	if err := hs.authenticateServer(); err != nil {
		return err
	}
	if err := hs.receiveFinished(hs.finished(hs.peerSecret)); err != nil {
		return err
	}
	own, peer, err := hs.applicationSecrets()
	if err != nil {
		return err
	}
	hs.conn.in.records.SetKey(peer)
	if err := hs.sendLastFlight(); err != nil {
		return err
	}
	hs.conn.out.records.SetKey(own)
	hs.awaitTickets()
	return hs.flush()
}

func (hs *clientHandshake) receiveExtensions() error {
	m, err := hs.receive(wire.TypeEncryptedExtensions)
	if err != nil {
		return err
	}
	hs.transcript.Add(m)
	reply, err := wire.ParseEncryptedExtensions(m)
	if err != nil {
		return err
	}
	// A server with ECH answers a GREASE offer with its real keys, which we pass over.
	if err := reply.Extensions.CheckReply(m.Type(), hs.clientHello.Extensions, wire.ExtServerName, wire.ExtSupportedGroups,
		wire.ExtALPN, wire.ExtRecordSizeLimit, wire.ExtALPS, wire.ExtALPSOld, wire.ExtECH); err != nil {
		return err
	}
	if reply.Protocol != "" && !slices.Contains(hs.clientHello.Protocols, reply.Protocol) {
		return wire.Errorf(wire.IllegalParameter, "the server chose the protocol %q, which we did not offer", reply.Protocol)
	}
	hs.conn.state.NegotiatedProtocol = reply.Protocol
	for _, alps := range []wire.ExtensionType{wire.ExtALPS, wire.ExtALPSOld} {
		if reply.Extensions.Has(alps) {
			if reply.Protocol == "" {
				return wire.Errorf(wire.IllegalParameter, "the server sent application settings without choosing a protocol")
			}
			hs.applicationSettings = wire.Extensions{{Type: alps}}
		}
	}
	if reply.Extensions.Has(wire.ExtRecordSizeLimit) {
		return hs.limitRecords(reply.RecordSizeLimit)
	}
	return nil
}

func (hs *clientHandshake) authenticateServer() error {
	if hs.conn.state.DidResume {
		return hs.admit(hs.session.server)
	}
	allowed := []wire.Type{wire.TypeCertificateRequest, wire.TypeCertificate}
	if len(hs.clientHello.Compressions) > 0 {
		allowed = append(allowed, wire.TypeCompressedCertificate)
	}
	m, err := hs.receive(allowed...)
	if err == nil && m.Type() == wire.TypeCertificateRequest {
		if err = hs.acceptRequest(m); err == nil {
			m, err = hs.receive(allowed[1:]...)
		}
	}
	if err != nil {
		return err
	}
	hs.transcript.Add(m)
	if m.Type() == wire.TypeCompressedCertificate {
		if m, err = wire.DecompressCertificate(m, hs.clientHello.Compressions); err != nil {
			return err
		}
	}
	server, err := readChain(m, hs.clientHello.Extensions)
	if err != nil {
		return err
	}
	if len(server.certificates) == 0 {
		return wire.Errorf(wire.DecodeError, "the server sent no certificate")
	}
	if err := hs.verify(&server, hs.host); err != nil {
		return err
	}
	if err := hs.admit(server); err != nil {
		return err
	}
	return hs.receiveSignature(hs.clientHello.Signatures)
}

func (hs *clientHandshake) acceptRequest(m wire.Message) (err error) {
	hs.transcript.Add(m)
	switch hs.request, err = wire.ParseCertificateRequest(m); {
	case err != nil:
		return err
	case len(hs.request.Context) > 0:
		return wire.Errorf(wire.IllegalParameter, "the server's CertificateRequest has a context, which a handshake's may not")
	case hs.request.Signatures == nil:
		return wire.Errorf(wire.MissingExtension, "the server's CertificateRequest has no signature_algorithms")
	default:
		return nil
	}
}

func (hs *clientHandshake) sendLastFlight() error {
	hs.imitateTLS12()
	if hs.applicationSettings != nil {
		if err := hs.send(&wire.EncryptedExtensions{Extensions: hs.applicationSettings}); err != nil {
			return err
		}
	}
	if hs.request != nil {
		cert, err := chooseClientCertificate(hs.TLS, &tls.CertificateRequestInfo{
			AcceptableCAs: hs.request.Authorities, SignatureSchemes: hs.request.Signatures, Version: tls.VersionTLS13,
		})
		if err != nil {
			return &wire.Error{Alert: wire.InternalError, Cause: err}
		}
		var id *identity
		if len(cert.Certificate) > 0 {
			if id, err = newIdentity(cert, hs.request.Signatures); err != nil {
				return err
			}
		}
		if err := hs.prove(id, hs.request.Extensions); err != nil {
			return err
		}
	}
	return hs.send(hs.finished(hs.ownSecret))
}

// chooseClientCertificate returns an empty certificate if none fits.
func chooseClientCertificate(config *tls.Config, request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	if config.GetClientCertificate != nil {
		cert, err := config.GetClientCertificate(request)
		return cmp.Or(cert, new(tls.Certificate)), err
	}
	for i := range config.Certificates {
		if request.SupportsCertificate(&config.Certificates[i]) == nil {
			return &config.Certificates[i], nil
		}
	}
	return new(tls.Certificate), nil
}
