package tlsext

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// exchangeHellos ends with the handshake keys in place, or with the connection handed over.
func (hs *clientHandshake) exchangeHellos() error {
	c := hs.conn
	c.state.ServerName = hs.clientHello.ServerName
	c.out.records.FirstHello = true
	hs.queue(hs.clientHello.Raw)
	c.out.records.FirstHello = false
	if err := hs.flush(); err != nil {
		return err
	}
	m, consumed, err := hs.receiveFirst(wire.TypeServerHello)
	if err != nil {
		return hs.explainRefusal(err)
	}
	reply, err := wire.ParseServerHello(m)
	if err != nil {
		return err
	}
	if !reply.Extensions.Has(wire.ExtSupportedVersions) && !reply.IsRetry() {
		return hs.fallBack(reply, consumed)
	}
	if err := hs.checkReply(reply); err != nil {
		return err
	}
	hs.chooseSuite(schedule.Find(hs.suites, reply.Suite))
	hs.transcript.Add(hs.clientHello.Raw)
	if reply.IsRetry() {
		if m, reply, err = hs.retry(m, reply); err != nil {
			return err
		}
	}
	hs.transcript.Add(m)
	return hs.completeExchange(reply)
}

// buildHello marshals the hello, with a ticket and its binder if there is a session.
func (hs *clientHandshake) buildHello() (err error) {
	if hs.session == nil {
		hs.builder.offerTicket(nil, 0, nil)
		hs.clientHello, err = hs.builder.marshal()
		return err
	}
	suite := hs.session.suite
	binder := make([]byte, suite.Hash.Size())
	hs.builder.offerTicket(hs.session.ticket, hs.session.obfuscatedAge(hs.now()), binder)
	if hs.clientHello, err = hs.builder.marshal(); err != nil {
		return err
	}
	transcript := hs.transcript
	if hs.suite == nil {
		transcript = suite.NewTranscript()
	}
	copy(binder, suite.Early(hs.session.psk).Binder(transcript.SumWith(hs.clientHello.BeforeBinders())))
	hs.clientHello, err = hs.builder.marshal()
	return err
}

// explainRefusal adds what we offered to an alert that may be about it.
func (hs *clientHandshake) explainRefusal(err error) error {
	switch {
	case errors.As(err, new(*wire.Error)):
		return err
	case errors.Is(err, wire.HandshakeFailure), errors.Is(err, wire.InsufficientSecurity):
		return fmt.Errorf("tlsext: the server refused our hello, most likely for want of a common group, suite or signature; we offered %s: %w",
			groupNames(hs.clientHello.Groups, hs.Groups), err)
	case errors.Is(err, wire.ProtocolVersion):
		return fmt.Errorf("tlsext: the server has none of our versions, of which the oldest is %s: %w", tls.VersionName(hs.minVersion), err)
	default:
		return err
	}
}

// checkReply applies the rules that a ServerHello and a HelloRetryRequest share.
func (hs *clientHandshake) checkReply(reply *wire.ServerHello) error {
	hello := hs.clientHello
	switch {
	case !reply.Extensions.Has(wire.ExtSupportedVersions) && reply.IsRetry():
		return wire.Errorf(wire.MissingExtension, "the server's HelloRetryRequest has no supported_versions")
	case reply.Version != tls.VersionTLS13 || reply.LegacyVersion != tls.VersionTLS12 || !hs.allowsVersion(reply.Version):
		return wire.Errorf(wire.IllegalParameter, "the server's hello has the wrong versions for TLS 1.3")
	case !bytes.Equal(reply.SessionID, hello.SessionID):
		return wire.Errorf(wire.IllegalParameter, "the server did not echo our session ID")
	case reply.Compression != 0:
		return wire.Errorf(wire.IllegalParameter, "the server chose compression, which TLS 1.3 does not have")
	case schedule.Find(hs.suites, reply.Suite) == nil || !slices.Contains(hello.Suites, reply.Suite):
		return wire.Errorf(wire.IllegalParameter, "the server chose %s, which we did not offer for TLS 1.3", tls.CipherSuiteName(reply.Suite))
	case hs.suite != nil && hs.suite.ID != reply.Suite:
		return wire.Errorf(wire.IllegalParameter, "the server changed its cipher suite after its HelloRetryRequest")
	}
	allowed := []wire.ExtensionType{wire.ExtSupportedVersions, wire.ExtKeyShare, wire.ExtPreSharedKey}
	if reply.IsRetry() {
		allowed = append(allowed[:2], wire.ExtCookie, wire.ExtECH)
	}
	if err := reply.Extensions.CheckReply(wire.TypeServerHello, hello.Extensions, allowed...); err != nil {
		return err
	}
	return hs.conn.in.checkBoundary()
}

// acceptGroup returns the group that the server named, if we will have it.
func (hs *clientHandshake) acceptGroup(id tls.CurveID) (Group, error) {
	g, accepted := findGroup(hs.builder.accepted, id)
	_, known := knownGroup(id)
	switch {
	case accepted:
		return g, nil
	case !slices.Contains(hs.clientHello.Groups, id) || wire.IsGREASE(uint16(id)):
		return g, wire.Errorf(wire.IllegalParameter, "the server chose the group %s, which we did not offer", codePointName(id))
	case !known:
		return g, wire.Errorf(wire.HandshakeFailure, "the server chose %s, which this browser's hello lists but we do not support", codePointName(id))
	default:
		return g, wire.Errorf(wire.HandshakeFailure, "no common group: the server chose %s, and without Fallback we accept only %v", codePointName(id), hs.Groups)
	}
}

// retry obeys a HelloRetryRequest, and returns the ServerHello that follows.
func (hs *clientHandshake) retry(m wire.Message, request *wire.ServerHello) (wire.Message, *wire.ServerHello, error) {
	hs.conn.state.HelloRetryRequest = true
	hs.transcript.Restart()
	hs.transcript.Add(m)
	if err := hs.amendHello(request); err != nil {
		return nil, nil, err
	}
	hs.imitateTLS12()
	if err := hs.send(hs.clientHello.Raw); err != nil {
		return nil, nil, err
	}
	if err := hs.flush(); err != nil {
		return nil, nil, err
	}
	m, err := hs.receive(wire.TypeServerHello)
	if err != nil {
		return nil, nil, err
	}
	reply, err := wire.ParseServerHello(m)
	if err != nil {
		return nil, nil, err
	}
	if reply.IsRetry() {
		return nil, nil, wire.Errorf(wire.UnexpectedMessage, "the server sent a second HelloRetryRequest")
	}
	return m, reply, hs.checkReply(reply)
}

func (hs *clientHandshake) amendHello(request *wire.ServerHello) error {
	switch id := request.Share.Group; {
	case !request.Extensions.Has(wire.ExtKeyShare):
		if request.Cookie == nil {
			return wire.Errorf(wire.IllegalParameter, "the server's HelloRetryRequest asks for no change")
		}
	case hs.clientHello.Share(id) != nil:
		return wire.Errorf(wire.IllegalParameter, "the server's HelloRetryRequest asks for a %s share, which it has had", codePointName(id))
	default:
		g, err := hs.acceptGroup(id)
		if err != nil {
			return err
		}
		if err := hs.builder.replaceShares(hs.settings, g); err != nil {
			return err
		}
	}
	if request.Cookie != nil {
		hs.builder.addCookie(request.Cookie)
	}
	if hs.session != nil && hs.session.suite.Hash != hs.suite.Hash {
		hs.session = nil
	}
	return hs.buildHello()
}

func (hs *clientHandshake) completeExchange(reply *wire.ServerHello) error {
	var psk []byte
	if reply.Extensions.Has(wire.ExtPreSharedKey) {
		if reply.TicketIndex != 0 || hs.session.suite.Hash != hs.suite.Hash || reply.Share.Data == nil {
			return wire.Errorf(wire.IllegalParameter, "the server resumed with a ticket, hash or mode that we did not offer")
		}
		psk = hs.session.psk
	}
	if reply.Share.Data == nil {
		return wire.Errorf(wire.MissingExtension, "the server's hello has no key_share")
	}
	g, err := hs.acceptGroup(reply.Share.Group)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(hs.builder.keys, func(k offeredKey) bool { return k.group.ID == g.ID })
	if i < 0 {
		return wire.Errorf(wire.IllegalParameter, "the server answered with %v, for which we sent no share", g)
	}
	shared, err := hs.builder.keys[i].complete(reply.Share.Data)
	if err != nil {
		return err
	}
	return hs.protectHandshake(g, psk, shared)
}
