package tlsext

import (
	"bytes"
	"crypto/tls"
	"slices"

	"github.com/rqctls/rqctls/tlsext/internal/schedule"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// maxEarlyData is how many bytes of declined early data we skip.
const maxEarlyData = 64 << 10

// exchangeHellos ends with the handshake keys in place, or with the connection handed over.
func (hs *serverHandshake) exchangeHellos() error {
	m, consumed, err := hs.receiveFirst(wire.TypeClientHello)
	if err != nil {
		return err
	}
	if hs.clientHello, err = wire.ParseClientHello(m); err != nil {
		return err
	}
	hs.conn.state.ServerName = hs.clientHello.ServerName
	g, ours, err := hs.decideWhoServes(consumed)
	if err != nil || !ours {
		return err
	}
	if err := hs.acceptHello(); err != nil {
		return err
	}
	if hs.clientHello.Share(g.ID) == nil {
		if err := hs.retry(g); err != nil {
			return err
		}
	}
	return hs.answerHello(g)
}

// decideWhoServes returns the group if we do, and otherwise lets crypto/tls.
// Either way GetConfigForClient is called once.
func (hs *serverHandshake) decideWhoServes(consumed []byte) (g Group, ours bool, err error) {
	g, err = hs.chooseGroup()
	if err != nil && hs.Fallback {
		return g, false, hs.fallBack(hs.base, consumed)
	}
	if err != nil || hs.base.GetConfigForClient == nil {
		return g, true, err
	}
	chosen, err := hs.base.GetConfigForClient(hs.helloInfo())
	if err != nil {
		return g, true, &wire.Error{Alert: wire.InternalError, Cause: err}
	}
	if chosen == nil {
		return g, true, nil
	}
	config := hs.conn.config
	config.TLS = chosen
	if hs.settings, err = resolve(config); err != nil {
		return g, true, err
	}
	if g, err = hs.chooseGroup(); err != nil && hs.Fallback {
		decided := hs.base.Clone()
		decided.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { return chosen, nil }
		return g, false, hs.fallBack(decided, consumed)
	}
	return g, true, err
}

// chooseGroup would rather spend a round trip than settle for a classical group.
func (hs *serverHandshake) chooseGroup() (Group, error) {
	hello := hs.clientHello
	if !slices.Contains(hello.Versions, tls.VersionTLS13) || !hs.allowsVersion(tls.VersionTLS13) {
		return Group{}, wire.Errorf(wire.ProtocolVersion, "the client does not offer TLS 1.3, and older versions need Fallback")
	}
	for _, step := range [...]struct{ classical, needsShare bool }{{false, true}, {false, false}, {true, true}, {true, false}} {
		for _, g := range hs.Groups {
			if g.Classical == step.classical && slices.Contains(hello.Groups, g.ID) && (!step.needsShare || hello.Share(g.ID) != nil) {
				return g, nil
			}
		}
	}
	if err := hello.CheckTLS13(); err != nil {
		return Group{}, err
	}
	return Group{}, wire.Errorf(wire.HandshakeFailure, "no common group: the client offers %s, and we accept %v", groupNames(hello.Groups, hs.Groups), hs.Groups)
}

// acceptHello settles all that a second hello may not change.
func (hs *serverHandshake) acceptHello() error {
	hello := hs.clientHello
	if err := hs.checkHello(); err != nil {
		return err
	}
	if hello.Extensions.Has(wire.ExtEarlyData) {
		hs.conn.in.records.EarlyData = maxEarlyData
	}
	if hello.Extensions.Has(wire.ExtRecordSizeLimit) {
		if err := hs.limitRecords(hello.RecordSizeLimit); err != nil {
			return err
		}
	}
	// The client's order says which cipher its hardware is good at.
	i := slices.IndexFunc(hello.Suites, func(id uint16) bool { return schedule.Find(hs.suites, id) != nil })
	if i < 0 {
		return wire.Errorf(wire.HandshakeFailure, "no common cipher suite: the client offers none of ours for TLS 1.3")
	}
	hs.chooseSuite(schedule.Find(hs.suites, hello.Suites[i]))
	return hs.chooseProtocol()
}

func (hs *serverHandshake) checkHello() error {
	if err := hs.clientHello.CheckTLS13(); err != nil {
		return err
	}
	return hs.conn.in.checkBoundary()
}

func (hs *serverHandshake) chooseProtocol() error {
	ours, offered := hs.TLS.NextProtos, hs.clientHello.Protocols
	for _, protocol := range ours {
		if slices.Contains(offered, protocol) {
			hs.conn.state.NegotiatedProtocol = protocol
			return nil
		}
	}
	// Go servers that list only h2 have always served HTTP/1.1 clients, without ALPN.
	if len(ours) == 0 || len(offered) == 0 || slices.Contains(ours, "h2") && slices.Contains(offered, "http/1.1") {
		return nil
	}
	return wire.Errorf(wire.NoApplicationProtocol, "no common protocol: the client offers %q, and we accept %q", offered[:min(len(offered), 16)], ours)
}

func (hs *serverHandshake) sendHello(random [32]byte, extensions ...wire.Extension) error {
	err := hs.send(&wire.ServerHello{
		LegacyVersion: tls.VersionTLS12, Random: random, SessionID: hs.clientHello.SessionID, Suite: hs.suite.ID,
		Extensions: append(wire.Extensions{wire.Uint16(wire.ExtSupportedVersions, tls.VersionTLS13)}, extensions...),
	})
	hs.imitateTLS12()
	return err
}

// retry asks for a share for g, and takes the second hello in place of the first.
func (hs *serverHandshake) retry(g Group) error {
	first := hs.clientHello
	hs.conn.state.HelloRetryRequest = true
	hs.transcript.Add(first.Raw)
	hs.transcript.Restart()
	if err := hs.sendHello(wire.RetryRandom, wire.Uint16(wire.ExtKeyShare, uint16(g.ID))); err != nil {
		return err
	}
	if err := hs.flush(); err != nil {
		return err
	}
	m, err := hs.receive(wire.TypeClientHello)
	if err != nil {
		return err
	}
	hs.conn.in.records.EarlyData = 0
	second, err := wire.ParseClientHello(m)
	switch {
	case err != nil:
		return err
	case len(second.Shares) != 1 || second.Shares[0].Group != g.ID:
		return wire.Errorf(wire.IllegalParameter, "the client's second hello does not have the one %v share that we asked for", g)
	case second.Extensions.Has(wire.ExtEarlyData) || !sameOffer(first, second):
		return wire.Errorf(wire.IllegalParameter, "the client's second hello changes more than a retry allows")
	}
	hs.clientHello = second
	return hs.checkHello()
}

// sameOffer compares all that we act on, but for shares and tickets.
func sameOffer(a, b *wire.ClientHello) bool {
	for _, t := range []wire.ExtensionType{
		wire.ExtServerName, wire.ExtSupportedVersions, wire.ExtSupportedGroups, wire.ExtSignatureAlgorithms,
		wire.ExtALPN, wire.ExtStatusRequest, wire.ExtSCT, wire.ExtRecordSizeLimit, wire.ExtPSKModes,
	} {
		inA, hasA := a.Extensions.Find(t)
		inB, hasB := b.Extensions.Find(t)
		if hasA != hasB || !bytes.Equal(inA, inB) {
			return false
		}
	}
	return a.LegacyVersion == b.LegacyVersion && a.Random == b.Random && bytes.Equal(a.SessionID, b.SessionID) && slices.Equal(a.Suites, b.Suites)
}

func (hs *serverHandshake) answerHello(g Group) error {
	hello := hs.clientHello
	resumed, err := hs.resume()
	if err != nil {
		return err
	}
	if resumed == nil {
		if err := hs.chooseIdentity(); err != nil {
			return err
		}
	}
	answer, shared, err := hs.answerShare(g, hello.Share(g.ID))
	if err != nil {
		return err
	}
	random, err := hs.random(32)
	if err != nil {
		return err
	}
	hs.transcript.Add(hello.Raw)
	if err := hs.sendHello([32]byte(random), append(resumed, wire.ServerShare(g.ID, answer))...); err != nil {
		return err
	}
	return hs.protectHandshake(g, hs.ticket.psk, shared)
}

func (hs *serverHandshake) chooseIdentity() error {
	if hs.clientHello.Signatures == nil {
		return wire.Errorf(wire.MissingExtension, "the client sent no signature_algorithms, and no ticket that we can use")
	}
	cert, err := hs.chooseCertificate()
	if err == nil {
		hs.identity, err = newIdentity(cert, hs.clientHello.Signatures)
	}
	return err
}
