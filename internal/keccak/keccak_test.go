package keccak

import (
	"bytes"
	"crypto/sha3"
	"math/rand/v2"
	"testing"

	"github.com/rqctls/rqctls/internal/isa"
)

func TestMatchesCryptoSHA3(t *testing.T) {
	random := make([]byte, 420)
	rand.NewChaCha8([32]byte{}).Read(random)
	isa.Each(func(name string) {
		for _, data := range [][]byte{random, make([]byte, 420), bytes.Repeat([]byte{0xff}, 420)} {
			for n := range data { // every length across three blocks, in and out
				a, b, out := data[:n/3], data[n/3:n], make([]byte, len(data)-n)
				SHAKE256(out, a, nil, b)
				if !bytes.Equal(out, sha3.SumSHAKE256(data[:n], len(out))) || Sum256(a, b) != sha3.Sum256(data[:n]) || Sum512(a, b) != sha3.Sum512(data[:n]) {
					t.Fatalf("%s: wrong for %d bytes", name, n)
				}
			}
		}
	})
}

func BenchmarkSHAKE256(b *testing.B) {
	data := make([]byte, 1200)
	isa.Each(func(name string) {
		b.Run("kernel="+name, func(b *testing.B) {
			for b.Loop() {
				SHAKE256(data[:32], data)
			}
		})
	})
}
