package hybrid

import (
	"crypto/ecdh"
	"crypto/sha3"

	"github.com/cloudflare/circl/dh/x25519"
	"github.com/cloudflare/circl/dh/x448"
	"github.com/cloudflare/circl/kem"
)

var (
	x25519Scheme = newCurveScheme("X25519", montgomery(newX25519Scalar), x25519.Size, x25519.Size)
	x448Scheme   = newCurveScheme("X448", montgomery(newX448Scalar), x448.Size, x448.Size)
	p256Scheme   = newCurveScheme("P-256", nist{ecdh.P256(), 0xff}, 32, 65)
	p384Scheme   = newCurveScheme("P-384", nist{ecdh.P384(), 0xff}, 48, 97)
	p521Scheme   = newCurveScheme("P-521", nist{ecdh.P521(), 0x01}, 66, 133)
)

// X25519 returns X25519 as a scheme. A point of low order gives an error when used.
func X25519() kem.Scheme { return x25519Scheme }

// X448 returns X448 as a scheme. A point of low order gives an error when used.
func X448() kem.Scheme { return x448Scheme }

// P256 returns ECDH on P-256 as a scheme, with uncompressed points.
func P256() kem.Scheme { return p256Scheme }

// P384 returns ECDH on P-384 as a scheme, with uncompressed points.
func P384() kem.Scheme { return p384Scheme }

// P521 returns ECDH on P-521 as a scheme, with uncompressed points.
func P521() kem.Scheme { return p521Scheme }

// On a Montgomery curve, every string of the right size is a scalar and a point.
type montgomery func(encoded []byte) scalar

func (m montgomery) deriveScalar(seed []byte) scalar           { return m(seed) }
func (m montgomery) parseScalar(encoded []byte) (scalar, bool) { return m(encoded), true }
func (m montgomery) validPoint([]byte) bool                    { return true }

// circl's ladders are about twice as fast as crypto/ecdh's.
type (
	x25519Scalar struct{ key x25519.Key }
	x448Scalar   struct{ key x448.Key }
)

func newX25519Scalar(encoded []byte) scalar { return &x25519Scalar{x25519.Key(encoded)} }
func newX448Scalar(encoded []byte) scalar   { return &x448Scalar{x448.Key(encoded)} }

func (k *x25519Scalar) bytes() []byte { return k.key[:] }
func (k *x448Scalar) bytes() []byte   { return k.key[:] }

func (k *x25519Scalar) point() []byte {
	var point x25519.Key
	x25519.KeyGen(&point, &k.key)
	return point[:]
}

func (k *x448Scalar) point() []byte {
	var point x448.Key
	x448.KeyGen(&point, &k.key)
	return point[:]
}

func (k *x25519Scalar) multiply(point []byte) ([]byte, bool) {
	var secret x25519.Key
	ok := x25519.Shared(&secret, &k.key, (*x25519.Key)(point))
	return secret[:], ok
}

func (k *x448Scalar) multiply(point []byte) ([]byte, bool) {
	var secret x448.Key
	ok := x448.Shared(&secret, &k.key, (*x448.Key)(point))
	return secret[:], ok
}

type nist struct {
	curve   ecdh.Curve
	topByte byte // the bits that a scalar's first byte may have
}

// deriveScalar does not call GenerateKey, which ignores its reader. The retries,
// one in 2^32 at most, tell only of candidates that were thrown away.
func (n nist) deriveScalar(seed []byte) scalar {
	stream := sha3.NewSHAKE256()
	stream.Write(seed)
	for candidate := make([]byte, len(seed)); ; {
		stream.Read(candidate)
		candidate[0] &= n.topByte
		if k, ok := n.parseScalar(candidate); ok {
			return k
		}
	}
}

func (n nist) parseScalar(encoded []byte) (scalar, bool) {
	key, err := n.curve.NewPrivateKey(encoded)
	return nistScalar{key}, err == nil
}

func (n nist) validPoint(point []byte) bool {
	_, err := n.curve.NewPublicKey(point)
	return err == nil
}

type nistScalar struct{ key *ecdh.PrivateKey }

func (k nistScalar) bytes() []byte { return k.key.Bytes() }
func (k nistScalar) point() []byte { return k.key.PublicKey().Bytes() }

func (k nistScalar) multiply(point []byte) ([]byte, bool) {
	peer, err := k.key.Curve().NewPublicKey(point)
	if err != nil {
		return nil, false
	}
	secret, err := k.key.ECDH(peer)
	return secret, err == nil
}
