// Package kemtest holds the checks and benchmarks that apply to any kem.Scheme.
package kemtest

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha3"
	"encoding/hex"
	"testing"

	"github.com/cloudflare/circl/kem"
)

// Hex decodes a constant.
func Hex(s string) []byte { return Must(hex.DecodeString(s)) }

// Must is for calls that a test does not expect to fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ErrorOf is for calls that a test expects to fail.
func ErrorOf[T any](_ T, err error) error { return err }

// A Case is a known answer, in hexadecimal. Its public key and ciphertext are
// given by their SHA-256 digests.
type Case struct {
	Name, KeySeed, EncapsulationSeed string
	PublicKey, Ciphertext, Secret    string
	SecretWithFirstBitFlipped        string // optional
}

// Check runs c, with keys that went through their encodings.
func (c Case) Check(t *testing.T, s kem.Scheme) {
	t.Helper()
	expect := func(what string, got []byte, want string) {
		t.Helper()
		if hex.EncodeToString(got) != want {
			t.Errorf("%s: %s is %x, want %s", c.Name, what, got, want)
		}
	}
	digest := func(b []byte) []byte { d := sha256.Sum256(b); return d[:] }
	pk, sk := s.DeriveKeyPair(Hex(c.KeySeed))
	encoded := Must(pk.MarshalBinary())
	pk, sk = Must(s.UnmarshalBinaryPublicKey(encoded)), Must(s.UnmarshalBinaryPrivateKey(Must(sk.MarshalBinary())))
	ciphertext, secret, err := s.EncapsulateDeterministically(pk, Hex(c.EncapsulationSeed))
	if err != nil {
		t.Fatal(err)
	}
	expect("the public key's digest", digest(encoded), c.PublicKey)
	expect("the ciphertext's digest", digest(ciphertext), c.Ciphertext)
	expect("the secret", secret, c.Secret)
	expect("the decapsulated secret", Must(s.Decapsulate(sk, ciphertext)), c.Secret)
	if c.SecretWithFirstBitFlipped != "" {
		ciphertext[0] ^= 1
		expect("the rejection secret", Must(s.Decapsulate(sk, ciphertext)), c.SecretWithFirstBitFlipped)
	}
}

// Accumulate returns the digest of count seeded exchanges that docs/spec.md defines.
func Accumulate(t *testing.T, s kem.Scheme, count int) string {
	source, sink := sha3.NewSHAKE128(), sha3.NewSHAKE128()
	read := func(from *sha3.SHAKE, n int) []byte {
		b := make([]byte, n)
		from.Read(b)
		return b
	}
	for i := range count {
		pk, sk := s.DeriveKeyPair(read(source, s.SeedSize()))
		ciphertext, secret, err := s.EncapsulateDeterministically(pk, read(source, s.EncapsulationSeedSize()))
		if err != nil || !bytes.Equal(Must(s.Decapsulate(sk, ciphertext)), secret) {
			t.Fatalf("exchange %d does not agree: %v", i, err)
		}
		rejected := Must(s.Decapsulate(sk, read(source, s.CiphertextSize())))
		for _, b := range [][]byte{Must(pk.MarshalBinary()), ciphertext, secret, rejected} {
			sink.Write(b)
		}
	}
	return hex.EncodeToString(read(sink, 32))
}

// Exchange is key generation, marshalling and parsing the public key,
// encapsulation and decapsulation.
func Exchange(s kem.Scheme) (sent, received []byte) {
	pk, sk, err := s.GenerateKeyPair()
	if err != nil {
		panic(err)
	}
	ciphertext, sent, err := s.Encapsulate(Must(s.UnmarshalBinaryPublicKey(Must(pk.MarshalBinary()))))
	if err != nil {
		panic(err)
	}
	return sent, Must(s.Decapsulate(sk, ciphertext))
}
