package hybrid_test

import (
	"bytes"
	"crypto/ecdh"
	"crypto/sha256"
	"errors"
	"fmt"
	"testing"

	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/hqc"
	"github.com/rqctls/rqctls/hybrid"
	"github.com/rqctls/rqctls/internal/kemtest"
)

func ExampleNew() {
	scheme := hybrid.New("x448_hqc1", hybrid.X448(), hqc.HQC1())
	public, private, _ := scheme.GenerateKeyPair()
	ciphertext, sent, _ := scheme.Encapsulate(public)
	received, _ := scheme.Decapsulate(private, ciphertext)
	fmt.Println(len(ciphertext), len(sent), bytes.Equal(sent, received))
	// Output: 4489 88 true
}

func TestCurvesAgreeWithCryptoECDH(t *testing.T) {
	for s, curve := range map[kem.Scheme]ecdh.Curve{hybrid.X25519(): ecdh.X25519(), hybrid.P256(): ecdh.P256(), hybrid.P384(): ecdh.P384(), hybrid.P521(): ecdh.P521()} {
		pk, sk := s.DeriveKeyPair(bytes.Repeat([]byte{7}, s.SeedSize()))
		ciphertext, secret, err := s.Encapsulate(pk)
		theirs := kemtest.Must(curve.NewPrivateKey(kemtest.Must(sk.MarshalBinary())))
		if err != nil || !bytes.Equal(theirs.PublicKey().Bytes(), kemtest.Must(pk.MarshalBinary())) ||
			!bytes.Equal(kemtest.Must(theirs.ECDH(kemtest.Must(curve.NewPublicKey(ciphertext)))), secret) {
			t.Errorf("%s disagrees: %v", s.Name(), err)
		}
	}
}

// crypto/ecdh refuses exactly the points that give an all-zero result.
func TestLowOrderPoints(t *testing.T) {
	s := hybrid.X25519()
	_, sk := s.DeriveKeyPair(make([]byte, 32))
	reference := kemtest.Must(ecdh.X25519().NewPrivateKey(make([]byte, 32)))
	nearPrime := func(low byte) []byte { return append([]byte{low}, bytes.Repeat([]byte{0xff}, 31)...) }
	for _, point := range [][]byte{
		make([]byte, 32), append([]byte{1}, make([]byte, 31)...), nearPrime(0xec), nearPrime(0xed), nearPrime(0xee),
		kemtest.Hex("e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800"),
		kemtest.Hex("5f9c95bca3508c24b1d0b1559c83ef5b04445cc4581c8e86d8224eddd09f1157"),
	} {
		for range 2 {
			point[31] ^= 0x80 // which is ignored
			_, _, encapsulating := s.Encapsulate(kemtest.Must(s.UnmarshalBinaryPublicKey(point)))
			if kemtest.ErrorOf(reference.ECDH(kemtest.Must(ecdh.X25519().NewPublicKey(point)))) == nil ||
				!errors.Is(encapsulating, kem.ErrPubKey) || !errors.Is(kemtest.ErrorOf(s.Decapsulate(sk, point)), kem.ErrCipherText) {
				t.Errorf("%x is accepted", point)
			}
		}
	}
	_, sk = hybrid.X448().DeriveKeyPair(make([]byte, 56))
	if _, err := hybrid.X448().Decapsulate(sk, make([]byte, 56)); !errors.Is(err, kem.ErrCipherText) {
		t.Errorf("X448 gives %v", err)
	}
}

// Users may store a seed, so what it derives may never change. These digests were
// taken from this package.
func TestDerivationIsStable(t *testing.T) {
	for s, want := range map[kem.Scheme]string{
		hybrid.X25519RQC128(): "fb083e5b985f9fad", hybrid.P256(): "0f86885cedb26c9b", hybrid.P384(): "8d0472dc28a11853", hybrid.P521(): "c12a5ea266dc8588",
	} {
		pk, _ := s.DeriveKeyPair(make([]byte, s.SeedSize()))
		if got := fmt.Sprintf("%.8x", sha256.Sum256(kemtest.Must(pk.MarshalBinary()))); got != want {
			t.Errorf("%s: got %s, want %s", s.Name(), got, want)
		}
	}
}
