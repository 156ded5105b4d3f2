package rqc_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/internal/isa"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/rqc"
)

func Example() {
	scheme := rqc.RQC128()
	public, private, _ := scheme.GenerateKeyPair()
	ciphertext, sent, _ := scheme.Encapsulate(public)
	received, _ := scheme.Decapsulate(private, ciphertext)
	fmt.Println(scheme.Name(), scheme.PublicKeySize(), len(ciphertext), bytes.Equal(sent, received))
	// Output: RQC-Block-MS-AG-128 296 1134 true
}

func TestKnownAnswers(t *testing.T) {
	isa.Each(func(name string) {
		t.Run(name, func(t *testing.T) {
			for _, c := range cases {
				c.Check(t, rqc.RQC128())
			}
			if got := kemtest.Accumulate(t, rqc.RQC128(), accumulatedCount); got != accumulatedDigest {
				t.Errorf("the accumulated digest is %s", got)
			}
		})
	})
}

func TestPublicKeyPadding(t *testing.T) {
	for bit := range 8 {
		encoded := make([]byte, rqc.RQC128().PublicKeySize())
		encoded[len(encoded)-1] = 1 << bit
		if _, err := rqc.RQC128().UnmarshalBinaryPublicKey(encoded); errors.Is(err, kem.ErrPubKey) != (bit >= 4) {
			t.Errorf("bit %d of the last byte: %v", bit, err)
		}
	}
}

func TestEveryCiphertextBitCounts(t *testing.T) {
	s := rqc.RQC128()
	pk, sk := s.DeriveKeyPair(make([]byte, 32))
	ciphertext, secret, _ := s.EncapsulateDeterministically(pk, make([]byte, 32))
	for i := range 8 * len(ciphertext) {
		ciphertext[i/8] ^= 1 << (i % 8)
		if bytes.Equal(kemtest.Must(s.Decapsulate(sk, ciphertext)), secret) {
			t.Fatalf("bit %d is ignored", i)
		}
		ciphertext[i/8] ^= 1 << (i % 8)
	}
}

func TestAllocatesOnlyResults(t *testing.T) {
	if kemtest.Race {
		t.Skip("the race detector moves buffers to the heap")
	}
	// Two keys, the encoded key, the parsed key, the ciphertext and two secrets.
	if got := testing.AllocsPerRun(100, func() { kemtest.Exchange(rqc.RQC128()) }); got != 7 {
		t.Errorf("an exchange allocates %v times, want 7", got)
	}
}
