// Package rqc implements RQC-Block-MS-AG-128, a key-encapsulation mechanism in the
// rank metric with a 296-byte public key and a 1,134-byte ciphertext.
//
// It is experimental and unaudited. Its paper (arXiv 2607.20305) claims 128 bits
// of security, and our own estimates are lower: see docs/security.md. Use it
// beside a classical exchange, as package hybrid does. docs/spec.md fixes its bytes.
package rqc

import (
	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/internal/ct"
	"github.com/rqctls/rqctls/internal/keccak"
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

// Each use of SHAKE256 begins with the scheme's name and a letter of its own.
var (
	domainKey       = []byte(set.Name + "k")
	domainH         = []byte(set.Name + "h")
	domainPublicKey = []byte(set.Name + "p")
	domainEncrypt   = []byte(set.Name + "e")
	domainReject    = []byte(set.Name + "r")
)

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
	var stream [set.PublicSeedSize + seedSize + set.KeyNoiseSize]byte
	keccak.SHAKE256(stream[:], domainKey, sk.seed[:])
	rest := stream[copy(pk.encoded[:set.PublicSeedSize], stream[:]):]
	rest = rest[copy(sk.rejection[:], rest):]
	pk.expandH()
	sk.generate(&pk.encryptionKey, rest)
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
	var stream [set.UniformSize]byte
	keccak.SHAKE256(stream[:], domainH, pk.encoded[:set.PublicSeedSize])
	set.SampleUniform(&pk.h, stream[:])
}

func (pk *publicKey) finish(s *kembase.Scheme) {
	keccak.SHAKE256(pk.hash[:], domainPublicKey, pk.encoded[:])
	pk.Public = kembase.NewPublic(s, pk.encoded[:])
}

// seal derives the secret and all the noise from message and salt, which lets
// Decapsulate repeat it: the transform of Fujisaki and Okamoto.
func (pk *publicKey) seal(c *ciphertext, secret []byte, message *set.Message, salt []byte) {
	var stream [secretSize + set.CiphertextNoiseSize]byte
	keccak.SHAKE256(stream[:], domainEncrypt, pk.hash[:], message[:], salt)
	pk.encrypt(c, message, stream[copy(secret, stream[:]):])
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
	keccak.SHAKE256(rejected[:], domainReject, sk.rejection[:], encoded)
	// A packed matrix has no unused bits, so this compares every byte but the salt.
	genuine := set.Equal(&received.u, &expected.u) & set.Equal(&received.v, &expected.v)
	ct.Copy(^genuine, secret, rejected[:])
	return secret, nil
}
