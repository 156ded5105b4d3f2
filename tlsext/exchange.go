package tlsext

import (
	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/internal/isa"
	"github.com/rqctls/rqctls/tlsext/internal/wire"
)

// The three steps of a key exchange are all that the engine asks of a group.
// Each scheme draws its own randomness, unless the user has set a source.

// An offeredKey is the client's half of an exchange.
type offeredKey struct {
	group   Group
	private kem.PrivateKey
	share   []byte
}

func (s *settings) offerKey(g Group) (key offeredKey, err error) {
	defer isa.ResetVectors()
	key.group = g
	var public kem.PublicKey
	if s.TLS.Rand == nil {
		public, key.private, err = g.Scheme.GenerateKeyPair()
	} else {
		seed, err := s.random(g.Scheme.SeedSize())
		if err != nil {
			return key, err
		}
		public, key.private = g.Scheme.DeriveKeyPair(seed)
	}
	if err == nil {
		key.share, err = public.MarshalBinary()
	}
	if err != nil {
		return key, wire.Errorf(wire.InternalError, "making a key for %v: %w", g, err)
	}
	return key, nil
}

func (s *settings) answerShare(g Group, share []byte) (answer, secret []byte, err error) {
	defer isa.ResetVectors()
	if err := checkShareSize(g, share, g.Scheme.PublicKeySize()); err != nil {
		return nil, nil, err
	}
	public, err := g.Scheme.UnmarshalBinaryPublicKey(share)
	if err != nil {
		return nil, nil, invalidShare(g, err)
	}
	if s.TLS.Rand == nil {
		answer, secret, err = g.Scheme.Encapsulate(public)
	} else {
		var seed []byte
		if seed, err = s.random(g.Scheme.EncapsulationSeedSize()); err != nil {
			return nil, nil, err
		}
		answer, secret, err = g.Scheme.EncapsulateDeterministically(public, seed)
	}
	if err != nil {
		return nil, nil, invalidShare(g, err)
	}
	return answer, secret, nil
}

func (k offeredKey) complete(answer []byte) ([]byte, error) {
	defer isa.ResetVectors()
	if err := checkShareSize(k.group, answer, k.group.Scheme.CiphertextSize()); err != nil {
		return nil, err
	}
	secret, err := k.group.Scheme.Decapsulate(k.private, answer)
	if err != nil {
		return nil, invalidShare(k.group, err)
	}
	return secret, nil
}

// checkShareSize does not leave the size to a scheme, which might panic on it.
func checkShareSize(g Group, share []byte, want int) error {
	if len(share) != want {
		return wire.Errorf(wire.IllegalParameter, "the peer's %v share has %d bytes, not %d", g, len(share), want)
	}
	return nil
}

func invalidShare(g Group, cause error) error {
	return wire.Errorf(wire.IllegalParameter, "the peer's %v share is unusable: %w", g, cause)
}
