package tlsext

import (
	"errors"
	"fmt"
	"slices"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// A helloBuilder has uTLS write a connection's ClientHellos. It keeps one UConn for
// both, because a second hello must repeat the random and GREASE values of the first.
type helloBuilder struct {
	uconn  *utls.UConn
	config *utls.Config
	tap    *tap // what uconn would talk through, if it had to carry on
	shares *utls.KeyShareExtension

	accepted []Group // what the server may choose
	keys     []offeredKey
}

func newHelloBuilder(s *settings, serverName string, resumable bool) (*helloBuilder, error) {
	spec, err := s.helloSpec(resumable)
	if err != nil {
		return nil, err
	}
	b := &helloBuilder{
		config: &utls.Config{ServerName: serverName, InsecureSkipVerify: s.TLS.InsecureSkipVerify, Rand: s.TLS.Rand},
		tap:    new(tap),
		shares: findExtension[*utls.KeyShareExtension](spec.Extensions),
	}
	if err := b.offerGroups(s, findExtension[*utls.SupportedCurvesExtension](spec.Extensions)); err != nil {
		return nil, err
	}
	b.uconn = utls.UClient(b.tap, b.config, utls.HelloCustom)
	if err := b.uconn.ApplyPreset(spec); err != nil {
		return nil, fmt.Errorf("tlsext: building the ClientHello: %w", err)
	}
	return b, nil
}

// offerGroups puts our groups first, after any GREASE value. Of the groups that the
// hello had, it keeps the classical ones, and the shares for all that stay.
func (b *helloBuilder) offerGroups(s *settings, listed *utls.SupportedCurvesExtension) error {
	var grease, ours, others []utls.CurveID
	b.accepted = slices.Clip(s.Groups)
	for _, g := range s.Groups {
		ours = append(ours, utls.CurveID(g.ID))
	}
	for _, curve := range listed.Curves {
		switch id := curveID(curve); {
		case wire.IsGREASE(uint16(id)):
			grease = append(grease, curve)
		case isClassical(id) && s.allowsCurve(id) && !slices.Contains(ours, curve):
			others = append(others, curve)
			if g, known := knownGroup(id); known && s.Fallback {
				b.accepted = append(b.accepted, g)
			}
		}
	}
	listed.Curves = slices.Concat(grease, ours, others)

	noneMarked := !slices.ContainsFunc(s.Groups, func(g Group) bool { return g.Share })
	hadShares := b.shares.KeyShares
	b.shares.KeyShares = nil
	for _, curve := range listed.Curves {
		had := slices.IndexFunc(hadShares, func(share utls.KeyShare) bool { return share.Group == curve })
		g, usable := findGroup(s.Groups, curveID(curve))
		if !usable {
			g, usable = knownGroup(curveID(curve))
		}
		switch {
		case usable && (had >= 0 || g.Share || noneMarked && curve == ours[0]):
			if err := b.addShare(s, g); err != nil {
				return err
			}
		case had >= 0 && slices.Contains(grease, curve):
			b.shares.KeyShares = append(b.shares.KeyShares, hadShares[had])
		}
	}
	return nil
}

func (b *helloBuilder) addShare(s *settings, g Group) error {
	key, err := s.offerKey(g)
	b.keys = append(b.keys, key)
	b.shares.KeyShares = append(b.shares.KeyShares, utls.KeyShare{Group: utls.CurveID(g.ID), Data: key.share})
	return err
}

// replaceShares leaves one share, for g.
func (b *helloBuilder) replaceShares(s *settings, g Group) error {
	b.keys, b.shares.KeyShares = nil, nil
	return b.addShare(s, g)
}

func (b *helloBuilder) addCookie(cookie []byte) {
	b.uconn.Extensions = insertExtension(b.uconn.Extensions, &utls.CookieExtension{Cookie: cookie})
}

// offerTicket makes ticket the only one in the hello, or withdraws it if nil. The
// caller fills in binder later and marshals again.
func (b *helloBuilder) offerTicket(ticket []byte, age uint32, binder []byte) {
	b.uconn.Extensions = slices.DeleteFunc(b.uconn.Extensions, isExtension[utls.PreSharedKeyExtension])
	if ticket != nil {
		b.uconn.Extensions = append(b.uconn.Extensions, &utls.FakePreSharedKeyExtension{
			Identities: []utls.PskIdentity{{Label: ticket, ObfuscatedTicketAge: age}},
			Binders:    [][]byte{binder},
		})
	}
}

// marshal parses what uTLS wrote, so that replies are checked against what was really sent.
func (b *helloBuilder) marshal() (*wire.ClientHello, error) {
	size := 0
	for _, e := range b.uconn.Extensions {
		size += e.Len()
	}
	if size > 0xffff {
		return nil, wire.Errorf(wire.InternalError, "the ClientHello's extensions would take %d bytes, and TLS allows 65535: send fewer shares", size)
	}
	err := b.uconn.MarshalClientHello()
	if err == nil {
		var hello *wire.ClientHello
		if hello, err = wire.ParseClientHello(b.uconn.HandshakeState.Hello.Raw); err == nil {
			return hello, nil
		}
		err = errors.New("uTLS wrote a malformed one")
	}
	return nil, wire.Errorf(wire.InternalError, "building the ClientHello: %w", err)
}
