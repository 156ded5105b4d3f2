// Package rqc implements RQC-Block-MS-AG-128, a key-encapsulation mechanism in the
// rank metric with a 296-byte public key and a 1,134-byte ciphertext.
//
// It is experimental and unaudited. Its paper (arXiv 2607.20305) claims 128 bits
// of security, and our own estimates are lower: see docs/security.md. Use it
// beside a classical exchange, as package hybrid does. docs/spec.md fixes its bytes.
package rqc

import (
	"crypto/sha3"

	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/internal/ct"
	"github.com/rqctls/rqctls/internal/kembase"
	set "github.com/rqctls/rqctls/rqc/internal/m43"
)

const (
	seedSize       = 32
	secretSize     = 32
	publicKeySize  = set.PublicSeedSize + set.VectorSize
	ciphertextSize = 2*set.MatrixSize + set.SaltSize
)

// RQC128 returns the scheme RQC-Block-MS-AG-128. Its keys are safe for concurrent
// use. A wrong ciphertext of the right size gives an unrelated secret, not an error.
func RQC128() kem.Scheme { return scheme }

var scheme = kembase.New(set.Name, kembase.Sizes{
	PublicKey: publicKeySize, PrivateKey: seedSize, Ciphertext: ciphertextSize, SharedKey: secretSize,
	Seed: seedSize, EncapsulationSeed: set.MessageSize + set.SaltSize,
}, algorithm{})

// A domain is the letter that sets one use of SHAKE256 apart from the others.
type domain byte

const (
	domainKey       domain = 'k'
	domainH         domain = 'h'
	domainPublicKey domain = 'p'
	domainEncrypt   domain = 'e'
	domainReject    domain = 'r'
)

// xof returns its stream by value to keep it off the heap.
func xof(d domain, inputs ...[]byte) sha3.SHAKE {
	stream := sha3.NewSHAKE256()
	stream.Write([]byte(set.Name))
	stream.Write([]byte{byte(d)})
	for _, input := range inputs {
		stream.Write(input)
	}
	return *stream
}

type publicKey struct {
	kembase.Public
	encryptionKey
	encoded [publicKeySize]byte
	hash    [32]byte
}

type privateKey struct {
	kembase.Private
	decryptionKey
	public          *publicKey
	seed, rejection [seedSize]byte
}

type algorithm struct{}

func (algorithm) NewKey(s *kembase.Scheme, seed []byte) (kem.PrivateKey, error) {
	pk, sk := new(publicKey), new(privateKey)
	kembase.FillSeed(sk.seed[:], seed)
	stream := xof(domainKey, sk.seed[:])
	stream.Read(pk.encoded[:set.PublicSeedSize])
	stream.Read(sk.rejection[:])
	pk.expandH()
	sk.generate(&pk.encryptionKey, &stream)
	set.Pack(pk.encoded[set.PublicSeedSize:], pk.s[:])
	pk.finish(s)
	sk.public, sk.Private = pk, kembase.NewPrivate(s, sk.seed[:], pk)
	return sk, nil
}

func (a algorithm) ParsePrivateKey(s *kembase.Scheme, seed []byte) (kem.PrivateKey, error) {
	return a.NewKey(s, seed)
}

func (algorithm) ParsePublicKey(s *kembase.Scheme, encoded []byte) (kem.PublicKey, error) {
	if !set.Canonical(encoded[set.PublicSeedSize:]) {
		return nil, kem.ErrPubKey
	}
	pk := &publicKey{encoded: [publicKeySize]byte(encoded)}
	pk.expandH()
	set.Unpack(pk.s[:], encoded[set.PublicSeedSize:])
	pk.finish(s)
	return pk, nil
}

func (pk *publicKey) expandH() {
	stream := xof(domainH, pk.encoded[:set.PublicSeedSize])
	set.SampleUniform(&pk.h, &stream)
}

func (pk *publicKey) finish(s *kembase.Scheme) {
	stream := xof(domainPublicKey, pk.encoded[:])
	stream.Read(pk.hash[:])
	pk.Public = kembase.NewPublic(s, pk.encoded[:])
}

// seal derives the secret and all the noise from message and salt, which lets
// Decapsulate repeat it: the transform of Fujisaki and Okamoto.
func (pk *publicKey) seal(c *ciphertext, secret []byte, message *set.Message, salt []byte) {
	stream := xof(domainEncrypt, pk.hash[:], message[:], salt)
	stream.Read(secret)
	pk.encrypt(c, message, &stream)
}

func (pk *publicKey) Encapsulate(seed []byte) (encoded, secret []byte, err error) {
	var drawn [set.MessageSize + set.SaltSize]byte
	kembase.FillSeed(drawn[:], seed)
	message, salt := (*set.Message)(drawn[:]), drawn[set.MessageSize:]

	var c ciphertext
	encoded, secret = make([]byte, ciphertextSize), make([]byte, secretSize)
	pk.seal(&c, secret, message, salt)
	set.Pack(encoded[:set.MatrixSize], c.u[:])
	set.Pack(encoded[set.MatrixSize:2*set.MatrixSize], c.v[:])
	copy(encoded[2*set.MatrixSize:], salt)
	return encoded, secret, nil
}

func (sk *privateKey) Decapsulate(encoded []byte) ([]byte, error) {
	var received, expected ciphertext
	set.Unpack(received.u[:], encoded[:set.MatrixSize])
	set.Unpack(received.v[:], encoded[set.MatrixSize:2*set.MatrixSize])
	message := sk.decrypt(&received)
	secret := make([]byte, secretSize)
	sk.public.seal(&expected, secret, &message, encoded[2*set.MatrixSize:])

	var rejected [secretSize]byte
	stream := xof(domainReject, sk.rejection[:], encoded)
	stream.Read(rejected[:])
	// A packed matrix has no unused bits, so this compares every byte but the salt.
	genuine := set.Equal(&received.u, &expected.u) & set.Equal(&received.v, &expected.v)
	ct.Copy(^genuine, secret, rejected[:])
	return secret, nil
}
