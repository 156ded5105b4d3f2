// Package hybrid joins two key-encapsulation schemes into one, and offers the
// elliptic curves of TLS as schemes to join.
//
// Keys, ciphertexts, seeds and secrets are plain concatenations. That is sound in
// TLS 1.3, which hashes both shares into its keys. It is not a CCA-secure
// combiner elsewhere, and neither are the curves CCA-secure by themselves.
package hybrid

import (
	"errors"
	"slices"

	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/internal/kembase"
	"github.com/rqctls/rqctls/rqc"
)

var (
	x25519RQC128    = New("X25519RQC128", X25519(), rqc.RQC128())
	secP256r1RQC128 = New("SecP256r1RQC128", P256(), rqc.RQC128())
)

// X25519RQC128 returns X25519 joined with RQC-Block-MS-AG-128.
func X25519RQC128() kem.Scheme { return x25519RQC128 }

// SecP256r1RQC128 returns P-256 joined with RQC-Block-MS-AG-128.
func SecP256r1RQC128() kem.Scheme { return secP256r1RQC128 }

// New returns the scheme that runs both first and second, and puts first's bytes
// before second's. Keys work only with the scheme value that made or parsed them.
func New(name string, first, second kem.Scheme) kem.Scheme {
	return kembase.New(name, kembase.Sizes{
		PublicKey:         first.PublicKeySize() + second.PublicKeySize(),
		PrivateKey:        first.PrivateKeySize() + second.PrivateKeySize(),
		Ciphertext:        first.CiphertextSize() + second.CiphertextSize(),
		SharedKey:         first.SharedKeySize() + second.SharedKeySize(),
		Seed:              first.SeedSize() + second.SeedSize(),
		EncapsulationSeed: first.EncapsulationSeedSize() + second.EncapsulationSeedSize(),
	}, &pair{first, second})
}

type pair [2]kem.Scheme

// split cuts b where the first scheme's part ends. Both parts of nil are nil.
func (p *pair) split(b []byte, size func(kem.Scheme) int) [2][]byte {
	if b == nil {
		return [2][]byte{}
	}
	return [2][]byte{b[:size(p[0])], b[size(p[0]):]}
}

type publicKey struct {
	kembase.Public
	schemes *pair
	parts   [2]kem.PublicKey
}

type privateKey struct {
	kembase.Private
	schemes *pair
	parts   [2]kem.PrivateKey
}

func (p *pair) NewKey(s *kembase.Scheme, seed []byte) (kem.PrivateKey, error) {
	var parts [2]kem.PrivateKey
	for i, seed := range p.split(seed, kem.Scheme.SeedSize) {
		var err error
		if seed != nil {
			_, parts[i] = p[i].DeriveKeyPair(seed)
		} else if _, parts[i], err = p[i].GenerateKeyPair(); err != nil {
			return nil, err
		}
	}
	return p.joinPrivate(s, parts)
}

func (p *pair) ParsePrivateKey(s *kembase.Scheme, encoded []byte) (_ kem.PrivateKey, err error) {
	var parts [2]kem.PrivateKey
	for i, part := range p.split(encoded, kem.Scheme.PrivateKeySize) {
		if parts[i], err = p[i].UnmarshalBinaryPrivateKey(part); err != nil {
			return nil, err
		}
	}
	return p.joinPrivate(s, parts)
}

func (p *pair) ParsePublicKey(s *kembase.Scheme, encoded []byte) (_ kem.PublicKey, err error) {
	pk := &publicKey{Public: kembase.NewPublic(s, slices.Clone(encoded)), schemes: p}
	for i, part := range p.split(encoded, kem.Scheme.PublicKeySize) {
		if pk.parts[i], err = p[i].UnmarshalBinaryPublicKey(part); err != nil {
			return nil, err
		}
	}
	return pk, nil
}

func (p *pair) joinPrivate(s *kembase.Scheme, parts [2]kem.PrivateKey) (kem.PrivateKey, error) {
	pk := &publicKey{schemes: p}
	var public, private [2][]byte
	for i, part := range parts {
		var publicErr, privateErr error
		pk.parts[i] = part.Public()
		public[i], publicErr = pk.parts[i].MarshalBinary()
		private[i], privateErr = part.MarshalBinary()
		if err := errors.Join(publicErr, privateErr); err != nil {
			return nil, err
		}
	}
	pk.Public = kembase.NewPublic(s, slices.Concat(public[:]...))
	return &privateKey{kembase.NewPrivate(s, slices.Concat(private[:]...), pk), p, parts}, nil
}

func (pk *publicKey) Encapsulate(seed []byte) (ciphertext, secret []byte, err error) {
	var ciphertexts, secrets [2][]byte
	for i, seed := range pk.schemes.split(seed, kem.Scheme.EncapsulationSeedSize) {
		if seed == nil {
			ciphertexts[i], secrets[i], err = pk.schemes[i].Encapsulate(pk.parts[i])
		} else {
			ciphertexts[i], secrets[i], err = pk.schemes[i].EncapsulateDeterministically(pk.parts[i], seed)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return slices.Concat(ciphertexts[:]...), slices.Concat(secrets[:]...), nil
}

func (sk *privateKey) Decapsulate(ciphertext []byte) (_ []byte, err error) {
	var secrets [2][]byte
	for i, part := range sk.schemes.split(ciphertext, kem.Scheme.CiphertextSize) {
		if secrets[i], err = sk.schemes[i].Decapsulate(sk.parts[i], part); err != nil {
			return nil, err
		}
	}
	return slices.Concat(secrets[:]...), nil
}
