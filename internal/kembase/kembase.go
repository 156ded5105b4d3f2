// Package kembase is what all our kem.Scheme implementations have in common:
// the checks of sizes and types, and the methods of keys. An algorithm supplies
// only its mathematics.
package kembase

import (
	"bytes"
	"crypto/rand"
	"crypto/subtle"

	"github.com/cloudflare/circl/kem"
)

// Sizes are in bytes.
type Sizes struct {
	PublicKey, PrivateKey, Ciphertext, SharedKey, Seed, EncapsulationSeed int
}

// An Algorithm is only ever given inputs of the right size. A nil seed asks it
// for fresh randomness, which can then stay on its stack.
type Algorithm interface {
	NewKey(s *Scheme, seed []byte) (kem.PrivateKey, error)
	ParsePublicKey(s *Scheme, encoded []byte) (kem.PublicKey, error)
	ParsePrivateKey(s *Scheme, encoded []byte) (kem.PrivateKey, error)
}

// An Algorithm's keys embed Public or Private, and add one of these.
type (
	encapsulator interface {
		Encapsulate(seed []byte) (ciphertext, secret []byte, err error)
	}
	decapsulator interface {
		Decapsulate(ciphertext []byte) (secret []byte, err error)
	}
)

// FillSeed copies seed to dst, or draws dst at random if seed is nil.
func FillSeed(dst, seed []byte) {
	if seed == nil {
		rand.Read(dst)
	}
	copy(dst, seed)
}

// Scheme makes an Algorithm a kem.Scheme.
type Scheme struct {
	name      string
	sizes     Sizes
	algorithm Algorithm
}

func New(name string, sizes Sizes, algorithm Algorithm) *Scheme {
	return &Scheme{name, sizes, algorithm}
}

func (s *Scheme) Name() string               { return s.name }
func (s *Scheme) PublicKeySize() int         { return s.sizes.PublicKey }
func (s *Scheme) PrivateKeySize() int        { return s.sizes.PrivateKey }
func (s *Scheme) CiphertextSize() int        { return s.sizes.Ciphertext }
func (s *Scheme) SharedKeySize() int         { return s.sizes.SharedKey }
func (s *Scheme) SeedSize() int              { return s.sizes.Seed }
func (s *Scheme) EncapsulationSeedSize() int { return s.sizes.EncapsulationSeed }

func (s *Scheme) GenerateKeyPair() (kem.PublicKey, kem.PrivateKey, error) {
	key, err := s.algorithm.NewKey(s, nil)
	if err != nil {
		return nil, nil, err
	}
	return key.Public(), key, nil
}

// DeriveKeyPair panics on a seed of the wrong size, as kem.Scheme has it.
func (s *Scheme) DeriveKeyPair(seed []byte) (kem.PublicKey, kem.PrivateKey) {
	if len(seed) != s.sizes.Seed {
		panic(kem.ErrSeedSize)
	}
	key, err := s.algorithm.NewKey(s, seed)
	if err != nil {
		panic(err)
	}
	return key.Public(), key
}

func (s *Scheme) UnmarshalBinaryPublicKey(encoded []byte) (kem.PublicKey, error) {
	if len(encoded) != s.sizes.PublicKey {
		return nil, kem.ErrPubKeySize
	}
	return s.algorithm.ParsePublicKey(s, encoded)
}

func (s *Scheme) UnmarshalBinaryPrivateKey(encoded []byte) (kem.PrivateKey, error) {
	if len(encoded) != s.sizes.PrivateKey {
		return nil, kem.ErrPrivKeySize
	}
	return s.algorithm.ParsePrivateKey(s, encoded)
}

func (s *Scheme) Encapsulate(pk kem.PublicKey) (ciphertext, secret []byte, err error) {
	return s.encapsulate(pk, nil)
}

func (s *Scheme) EncapsulateDeterministically(pk kem.PublicKey, seed []byte) (ciphertext, secret []byte, err error) {
	if len(seed) != s.sizes.EncapsulationSeed {
		return nil, nil, kem.ErrSeedSize
	}
	return s.encapsulate(pk, seed)
}

func (s *Scheme) encapsulate(pk kem.PublicKey, seed []byte) (ciphertext, secret []byte, err error) {
	key, ok := pk.(encapsulator)
	if !ok || pk.Scheme() != kem.Scheme(s) {
		return nil, nil, kem.ErrTypeMismatch
	}
	return key.Encapsulate(seed)
}

func (s *Scheme) Decapsulate(sk kem.PrivateKey, ciphertext []byte) ([]byte, error) {
	key, ok := sk.(decapsulator)
	if !ok || sk.Scheme() != kem.Scheme(s) {
		return nil, kem.ErrTypeMismatch
	}
	if len(ciphertext) != s.sizes.Ciphertext {
		return nil, kem.ErrCiphertextSize
	}
	return key.Decapsulate(ciphertext)
}

// key never changes once made, so keys are safe for concurrent use.
type key struct {
	scheme  *Scheme
	encoded []byte
}

type keyHolder interface{ held() *key }

func (k *key) held() *key                     { return k }
func (k *key) Scheme() kem.Scheme             { return k.scheme }
func (k *key) MarshalBinary() ([]byte, error) { return bytes.Clone(k.encoded), nil }

func (k *key) equal(other keyHolder) bool {
	return k.scheme == other.held().scheme && subtle.ConstantTimeCompare(k.encoded, other.held().encoded) == 1
}

// Public implements kem.PublicKey.
type Public struct{ key }

// NewPublic keeps encoded.
func NewPublic(s *Scheme, encoded []byte) Public { return Public{key{s, encoded}} }

func (k *Public) Equal(other kem.PublicKey) bool {
	o, ok := other.(keyHolder)
	return ok && k.equal(o)
}

// Private implements kem.PrivateKey.
type Private struct {
	key
	public kem.PublicKey
}

// NewPrivate keeps encoded.
func NewPrivate(s *Scheme, encoded []byte, public kem.PublicKey) Private {
	return Private{key{s, encoded}, public}
}

func (k *Private) Public() kem.PublicKey { return k.public }

func (k *Private) Equal(other kem.PrivateKey) bool {
	o, ok := other.(keyHolder)
	return ok && k.equal(o)
}
