package hqc

import (
	"bytes"
	"errors"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/internal/isa"
	"github.com/rqctls/rqctls/internal/kemtest"
)

var sets = []*set{set1, set3, set5}

func TestKnownAnswers(t *testing.T) {
	for _, v := range vectors {
		isa.Each(func(string) { v.Check(t, v.scheme) })
		if testing.Short() {
			continue
		}
		if got := kemtest.Accumulate(t, v.scheme, 100); got != v.digest {
			t.Errorf("%s: the accumulated digest is %s", v.Name, got)
		}
	}
}

func TestDamagedKeys(t *testing.T) {
	s := HQC1()
	pk, sk := s.DeriveKeyPair(make([]byte, seedSize))
	public := kemtest.Must(pk.MarshalBinary())
	public[len(public)-1] |= 1 << 5
	if _, err := s.UnmarshalBinaryPublicKey(public); !errors.Is(err, kem.ErrPubKey) {
		t.Errorf("a padding bit gives %v", err)
	}
	for _, at := range []int{0, 100, len(public), s.PrivateKeySize() - 1} {
		private := kemtest.Must(sk.MarshalBinary())
		private[at] ^= 1
		if _, err := s.UnmarshalBinaryPrivateKey(private); !errors.Is(err, kem.ErrPrivKey) {
			t.Errorf("damage at %d gives %v", at, err)
		}
	}
}

func randomBytes(r *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b
}

func TestOuterCodeAtEveryWeight(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, p := range sets {
		for errs := range p.parity/2 + 1 {
			for round := range 60 {
				message := randomBytes(r, p.messageSize)
				word := p.encodeOuter(message)
				// Equal errors, and runs at either end, give zero discrepancies more often.
				for i, at := range r.Perm(p.length)[:errs] {
					word[[...]int{at, i, p.length - 1 - i}[round%3]] ^= byte(1 + r.IntN(255)*(round%2))
				}
				if !bytes.Equal(p.decodeOuter(word), message) {
					t.Fatalf("length %d: %d errors do not decode", p.length, errs)
				}
			}
		}
	}
}

func TestInnerDecoderFindsTheNearestWord(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for round := range 1000 {
		received := randomBytes(r, innerSize*(3+round%2*2))
		nearest, want := 1<<20, byte(0)
		for i := range 256 {
			symbol, distance := byte(i>>1|i<<7), 0
			for j := range 8 * len(received) {
				distance += int(received[j/8]>>(j%8)^symbol>>7^byte(bits.OnesCount8(symbol&byte(j%128)))) & 1
			}
			if distance < nearest {
				nearest, want = distance, symbol
			}
		}
		if got := decodeInner(received); got != want {
			t.Fatalf("%x decodes to %#x, want %#x", received, got, want)
		}
	}
}

// The worst that is sure to decode: as many inner words destroyed as the outer code
// corrects, and each of the others one bit short of half its minimum distance.
func TestDecodeAtFullRadius(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, p := range sets {
		for range 20 {
			message, word, size := randomBytes(r, p.messageSize), make([]byte, p.codewordSize()), p.copies*innerSize
			p.encode(word, message)
			for i, at := range r.Perm(p.length) {
				flips := 32*p.copies - 1
				if i < p.parity/2 {
					flips = 8 * size
				}
				for _, bit := range r.Perm(8 * size)[:flips] {
					word[at*size+bit/8] ^= 1 << (bit % 8)
				}
			}
			if !bytes.Equal(p.decode(word), message) {
				t.Fatalf("length %d does not decode", p.length)
			}
		}
	}
}

func TestNoiseHasItsWeight(t *testing.T) {
	// In a ring this small, most draws collide.
	p := &set{ring: newRing(331), keyWeight: 300, noiseWeight: 310}
	for seed := range byte(100) {
		_, key := p.keyPositions([]byte{seed})
		_, _, noise := p.noisePositions([]byte{seed})
		for want, positions := range map[int][]uint32{300: key, 310: noise} {
			weight := 0
			for _, b := range p.fromBytes(p.fromPositions(positions)[:p.vectorSize]) {
				weight += bits.OnesCount8(b)
			}
			if weight != want {
				t.Fatalf("%v has weight %d, want %d", positions, weight, want)
			}
		}
	}
}
