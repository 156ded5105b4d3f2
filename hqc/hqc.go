// Package hqc implements HQC-1, HQC-3 and HQC-5, the code-based key-encapsulation
// mechanism that NIST has selected, as specified on 2025-08-22.
//
// It is unaudited. It runs in constant time, but for the rejection sampling that the
// specification prescribes for the private key: see docs/security.md.
package hqc

import (
	"bytes"
	"crypto/subtle"
	"slices"

	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/internal/ct"
	"github.com/rqctls/rqctls/internal/keccak"
	"github.com/rqctls/rqctls/internal/kembase"
)

const (
	seedSize   = 32
	saltSize   = 16
	secretSize = 32
)

// A parameter set.
type set struct {
	ring
	code
	keyWeight, noiseWeight int
}

var (
	set1 = &set{newRing(17669), newCode(46, 16, 3), 66, 75}
	set3 = &set{newRing(35851), newCode(56, 24, 5), 100, 114}
	set5 = &set{newRing(57637), newCode(90, 32, 5), 131, 149}

	hqc1, hqc3, hqc5 = set1.scheme("HQC-1"), set3.scheme("HQC-3"), set5.scheme("HQC-5")
)

// HQC1 returns the scheme for NIST's category 1.
func HQC1() kem.Scheme { return hqc1 }

// HQC3 returns the scheme for NIST's category 3.
func HQC3() kem.Scheme { return hqc3 }

// HQC5 returns the scheme for NIST's category 5.
func HQC5() kem.Scheme { return hqc5 }

func (p *set) scheme(name string) kem.Scheme {
	publicKeySize := seedSize + p.vectorSize
	return kembase.New(name, kembase.Sizes{
		PublicKey: publicKeySize, PrivateKey: publicKeySize + seedSize + p.messageSize + seedSize,
		Ciphertext: p.vectorSize + p.codewordSize() + saltSize, SharedKey: secretSize,
		Seed: seedSize, EncapsulationSeed: p.messageSize + saltSize,
	}, p)
}

// Each of the specification's hash functions ends its input with one of these.
var domainG, domainH, domainI, domainJ, domainXOF = []byte{0}, []byte{1}, []byte{2}, []byte{3}, []byte{1}

type publicKey struct {
	kembase.Public
	set  *set
	h, s vector
	hash [32]byte
}

type privateKey struct {
	kembase.Private
	public *publicKey
	y      vector
	sigma  []byte
}

func (p *set) NewKey(s *kembase.Scheme, given []byte) (kem.PrivateKey, error) {
	seed, expanded := make([]byte, seedSize), make([]byte, seedSize+p.messageSize)
	kembase.FillSeed(seed, given)
	keccak.SHAKE256(expanded, seed, domainXOF)
	seeds, sigma := keccak.Sum512(expanded[:seedSize], domainI), expanded[seedSize:]
	privateSeed, publicSeed := seeds[:seedSize], seeds[seedSize:]

	sparseY, x := p.keyPositions(privateSeed)
	y := p.fromPositions(sparseY)
	pk := &publicKey{set: p, h: p.uniform(publicSeed), s: p.newVector()}
	p.mulAdd(pk.s, pk.h, y, x)
	encoded := slices.Concat(publicSeed, pk.s[:p.vectorSize])
	pk.Public, pk.hash = kembase.NewPublic(s, encoded), keccak.Sum256(encoded, domainH)
	return &privateKey{kembase.NewPrivate(s, slices.Concat(encoded, privateSeed, sigma, seed), pk), pk, y, sigma}, nil
}

// ParsePrivateKey derives the key anew from the seed at its end, and so finds any damage.
func (p *set) ParsePrivateKey(s *kembase.Scheme, encoded []byte) (kem.PrivateKey, error) {
	sk, err := p.NewKey(s, encoded[len(encoded)-seedSize:])
	if err != nil {
		return nil, err
	}
	if derived, err := sk.MarshalBinary(); err != nil || subtle.ConstantTimeCompare(derived, encoded) != 1 {
		return nil, kem.ErrPrivKey
	}
	return sk, nil
}

func (p *set) ParsePublicKey(s *kembase.Scheme, encoded []byte) (kem.PublicKey, error) {
	if encoded[len(encoded)-1]&^p.lastByte != 0 {
		return nil, kem.ErrPubKey
	}
	return &publicKey{
		Public: kembase.NewPublic(s, bytes.Clone(encoded)), set: p, hash: keccak.Sum256(encoded, domainH),
		h: p.uniform(encoded[:seedSize]), s: p.fromBytes(encoded[seedSize:]),
	}, nil
}

func (pk *publicKey) Encapsulate(seed []byte) (ciphertext, secret []byte, err error) {
	drawn := make([]byte, pk.set.messageSize+saltSize)
	kembase.FillSeed(drawn, seed)
	ciphertext, secret = pk.seal(drawn[:pk.set.messageSize], drawn[pk.set.messageSize:])
	return ciphertext, secret, nil
}

// seal returns u = r1 + h·r2, v = Encode(message) + s·r2 + e cut to a codeword's
// length, and salt. The noise follows from message and salt, so Decapsulate can repeat it.
func (pk *publicKey) seal(message, salt []byte) (ciphertext, secret []byte) {
	p, derived := pk.set, keccak.Sum512(pk.hash[:], message, salt, domainG)
	sparseR2, e, r1 := p.noisePositions(derived[secretSize:])
	r2, u, v := p.fromPositions(sparseR2), p.newVector(), p.newVector()
	p.mulAdd(u, pk.h, r2, r1)
	p.encode(v, message)
	p.mulAdd(v, pk.s, r2, e)
	return slices.Concat(u[:p.vectorSize], v[:p.codewordSize()], salt), bytes.Clone(derived[:secretSize])
}

func (sk *privateKey) Decapsulate(ciphertext []byte) ([]byte, error) {
	p, saltAt := sk.public.set, len(ciphertext)-saltSize
	word := p.fromBytes(ciphertext[p.vectorSize:saltAt])
	p.mulAdd(word, p.fromBytes(ciphertext[:p.vectorSize]), sk.y, nil)
	expected, secret := sk.public.seal(p.decode(word), ciphertext[saltAt:])
	forged := ^ct.Bit(uint64(subtle.ConstantTimeCompare(expected, ciphertext)))
	rejected := keccak.Sum256(sk.public.hash[:], sk.sigma, ciphertext, domainJ)
	ct.Copy(forged, secret, rejected[:])
	return secret, nil
}
