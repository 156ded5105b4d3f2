package bitmat

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/rqctls/rqctls/internal/isa"
)

// onEveryKernel holds each kernel and its twin to the same definition, on random
// matrices and on ones full of edge words.
func onEveryKernel(t *testing.T, check func(t *testing.T, r *rand.Rand, matrix func() Matrix)) {
	isa.Each(func(name string) {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			for round := range 200 {
				check(t, r, func() (m Matrix) {
					for i := range m {
						m[i] = [...]uint64{r.Uint64(), 0, 1<<64 - 1, 1 << r.UintN(64)}[round%4]
					}
					return m
				})
			}
		})
	})
}

func TestTranspose(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, r *rand.Rand, matrix func() Matrix) {
		src, got, rows := matrix(), matrix(), 1+r.IntN(64)
		want := got
		for i := range (rows + 7) &^ 7 {
			want[i] = 0
			for j := range 64 {
				want[i] |= src[j] >> i & 1 << j
			}
		}
		if Transpose(&got, &src, rows); got != want {
			t.Fatalf("%d rows: got %x, want %x", rows, got, want)
		}
	})
}

func TestAddProduct(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, r *rand.Rand, matrix func() Matrix) {
		got, selectors, words, rows, terms := matrix(), matrix(), matrix(), 1+r.IntN(64), 1+r.IntN(64)
		want := got
		for i := range (rows + 3) &^ 3 {
			for j := range terms {
				want[i] ^= words[j] * (selectors[j] >> i & 1)
			}
		}
		if AddProduct(&got, rows, selectors[:terms], words[:]); got != want {
			t.Fatalf("%d rows, %d terms: got %x, want %x", rows, terms, got, want)
		}
	})
}

func TestEliminate(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, r *rand.Rand, matrix func() Matrix) {
		got, rows, column := [3]Matrix{matrix(), matrix(), matrix()}, 1+r.IntN(64), uint64(1)<<r.UintN(65)
		want, pivot := got, r.IntN(rows)
		for i := pivot &^ 3; i < (rows+3)&^3; i++ {
			for k := range want {
				if got[0][i]&column != 0 {
					want[k][i] ^= got[k][pivot]
				}
			}
		}
		if Eliminate(&got, pivot, rows, column); got != want {
			t.Fatalf("pivot %d of %d: got %x, want %x", pivot, rows, got, want)
		}
	})
}

func TestFlip(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, r *rand.Rand, _ func() Matrix) {
		got := bytes.Repeat([]byte{byte(r.Uint32())}, FlipStride*(1+r.IntN(4)))
		want, size := bytes.Clone(got), uint32(8*len(got))
		positions := []uint32{0, 31, 32, 255, 256, size - 1, r.Uint32N(size), r.Uint32N(size)}
		for _, p := range positions {
			want[p/8] ^= 1 << (p % 8)
		}
		if Flip(got, positions); !bytes.Equal(got, want) {
			t.Fatalf("positions %d: got %x, want %x", positions, got, want)
		}
	})
}
