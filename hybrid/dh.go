package hybrid

import (
	"slices"

	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/internal/kembase"
)

// A curve is a Diffie-Hellman group. As a scheme, its ciphertext is a fresh
// public point and its secret the raw result, as TLS has them.
type curve interface {
	// deriveScalar maps any seed of a scalar's size to a valid scalar.
	deriveScalar(seed []byte) scalar
	parseScalar(encoded []byte) (scalar, bool)
	validPoint(point []byte) bool
}

type scalar interface {
	bytes() []byte
	point() []byte
	// multiply fails on an invalid point, and on one of low order.
	multiply(point []byte) (secret []byte, ok bool)
}

type diffieHellman struct {
	curve
	scalarSize int
}

func newCurveScheme(name string, c curve, scalarSize, pointSize int) kem.Scheme {
	return kembase.New(name, kembase.Sizes{
		PublicKey: pointSize, Ciphertext: pointSize,
		PrivateKey: scalarSize, SharedKey: scalarSize, Seed: scalarSize, EncapsulationSeed: scalarSize,
	}, &diffieHellman{c, scalarSize})
}

type pointKey struct {
	kembase.Public
	group *diffieHellman
	point []byte
}

type scalarKey struct {
	kembase.Private
	scalar scalar
}

func (dh *diffieHellman) draw(seed []byte) scalar {
	drawn := make([]byte, dh.scalarSize)
	kembase.FillSeed(drawn, seed)
	return dh.deriveScalar(drawn)
}

func (dh *diffieHellman) publicKey(s *kembase.Scheme, point []byte) kem.PublicKey {
	return &pointKey{kembase.NewPublic(s, point), dh, point}
}

func (dh *diffieHellman) privateKey(s *kembase.Scheme, k scalar) kem.PrivateKey {
	return &scalarKey{kembase.NewPrivate(s, k.bytes(), dh.publicKey(s, k.point())), k}
}

func (dh *diffieHellman) NewKey(s *kembase.Scheme, seed []byte) (kem.PrivateKey, error) {
	return dh.privateKey(s, dh.draw(seed)), nil
}

func (dh *diffieHellman) ParsePrivateKey(s *kembase.Scheme, encoded []byte) (kem.PrivateKey, error) {
	k, ok := dh.parseScalar(encoded)
	if !ok {
		return nil, kem.ErrPrivKey
	}
	return dh.privateKey(s, k), nil
}

func (dh *diffieHellman) ParsePublicKey(s *kembase.Scheme, point []byte) (kem.PublicKey, error) {
	if !dh.validPoint(point) {
		return nil, kem.ErrPubKey
	}
	return dh.publicKey(s, slices.Clone(point)), nil
}

func (pk *pointKey) Encapsulate(seed []byte) (ciphertext, secret []byte, err error) {
	ephemeral := pk.group.draw(seed)
	secret, ok := ephemeral.multiply(pk.point)
	if !ok {
		return nil, nil, kem.ErrPubKey
	}
	return ephemeral.point(), secret, nil
}

func (sk *scalarKey) Decapsulate(ciphertext []byte) ([]byte, error) {
	secret, ok := sk.scalar.multiply(ciphertext)
	if !ok {
		return nil, kem.ErrCipherText
	}
	return secret, nil
}
