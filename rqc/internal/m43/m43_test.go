package m43

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rqctls/rqctls/internal/isa"
)

func element(r *rand.Rand) Element { return r.Uint64() & (1<<M - 1) }

// span is a plain, variable-time basis.
type span []uint64

func (s *span) add(v uint64) (independent bool) {
	for _, b := range *s {
		v = min(v, v^b)
	}
	if v != 0 {
		*s = append(*s, v)
	}
	return v != 0
}

func independentWords(r *rand.Rand, count, bits int) (words []uint64) {
	for s := (span{}); len(words) < count; {
		if w := r.Uint64() >> (64 - bits); s.add(w) {
			words = append(words, w)
		}
	}
	return words
}

func TestField(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		a := element(r) | 1
		if field.Mul(a, invert(a)) != 1 || squareRoot(field.Mul(a, a)) != a {
			t.Fatalf("wrong inverse or root of %x", a)
		}
	}
	for i, g := range generator[0][:M] {
		for j := range M {
			var trace Element
			for k := range M {
				trace ^= field.FrobeniusMul(field.Mul(g, 1<<j), k, 1)
			}
			if (trace == 1) != (i == j) {
				t.Fatalf("Tr(g_%d·z^%d) = %x", i, j, trace)
			}
		}
	}
}

func TestKeepIndependent(t *testing.T) {
	check := func(candidates []uint64, count int, want []uint64) {
		t.Helper()
		var got Vector
		if keepIndependent(&got, candidates, count); !slices.Equal(got[:count], want) {
			t.Fatalf("%d gives %d, want %d", candidates, got[:count], want)
		}
	}
	isa.Each(func(string) {
		check([]uint64{3, 5, 6, 0, 9, 17}, 4, []uint64{3, 5, 9, 17})
		check([]uint64{3, 5, 6, 9, 10, 12}, 4, []uint64{3, 5, 9, 0})
		r := rand.New(rand.NewPCG(2, 2))
		for round := range 6000 {
			shape := [...]struct{ count, spare int }{{4, spareRows}, {8, spareSupports}, {12, spareSupports}}[round%3]
			// Words this narrow are often dependent.
			bits := r.IntN(shape.count + 3)
			shift := r.IntN(N - bits + 1)
			candidates, want, s := make([]uint64, shape.count+shape.spare), []uint64{}, span{}
			for i := range candidates {
				if candidates[i] = r.Uint64N(1<<bits) << shift; s.add(candidates[i]) {
					want = append(want, candidates[i])
				}
			}
			check(candidates, shape.count, append(want, make([]uint64, shape.count)...)[:shape.count])
		}
	})
}

func TestBlockMulIsTheRingProduct(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	var b Block
	var a Vector
	for j := range Weight {
		b.support[j], b.rows[0][j], b.rows[1][j] = element(r), r.Uint64()>>(64-N), r.Uint64()>>(64-N)
	}
	for i := range N {
		a[i] = element(r)
	}
	var dense, got, want Matrix
	b.AddTo(dense[:])
	for c := range want {
		var product [2 * N]Element
		for i := range N {
			for j := range N {
				product[i+j] ^= field.Mul(a[i], dense[c][j])
			}
		}
		for i := 2*N - 1; i >= N; i-- {
			product[i-N+3] ^= product[i]
			product[i-N] ^= product[i]
		}
		copy(want[c][:], product[:N])
	}
	if new(Multiplier).Mul(got[:], &a, &b); got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}

// noisyWord encodes a random message under an error of exactly the given rank,
// of which exactly missing dimensions stay out of the tail.
func noisyWord(r *rand.Rand, rank, missing int) (word Matrix, message Message) {
	support := independentWords(r, rank, M)
	heads := independentWords(r, rank, M)
	tails := append(independentWords(r, rank-missing, Columns*N-M), make([]uint64, missing)...)
	for j, s := range support {
		for i := range Columns * N {
			if i < M && heads[j]>>i&1 == 1 || i >= M && tails[j]>>(i-M)&1 == 1 {
				word[i/N][i%N] ^= s
			}
		}
	}
	for i := range message {
		message[i] = byte(r.Uint32())
	}
	AddCodeword(&word, &message)
	return word, message
}

// eachErrorShape calls f for every rank and number of missing dimensions that must decode.
func eachErrorShape(f func(rank, missing int)) {
	for rank := range 37 {
		for missing := range min(rank, 4) + 1 {
			f(rank, missing)
		}
	}
}

func TestDecodeAtEveryRank(t *testing.T) {
	isa.Each(func(name string) {
		r := rand.New(rand.NewPCG(4, 4))
		eachErrorShape(func(rank, missing int) {
			for range 10 {
				if word, want := noisyWord(r, rank, missing); Decode(&word) != want {
					t.Fatalf("%s: rank %d with %d missing does not decode", name, rank, missing)
				}
			}
		})
	})
}

// Errors that vanish on some of the points are what gives zero discrepancies.
func TestReconstructWithZeroDiscrepancies(t *testing.T) {
	isa.Each(func(name string) {
		r := rand.New(rand.NewPCG(5, 5))
		for clean := range 1 << shortLength {
			for rank := range 5 {
				var points, values Vector
				copy(points[:], independentWords(r, shortLength, M))
				want, support := [...]Element{element(r), element(r), element(r)}, independentWords(r, rank, M)
				want[r.IntN(Dimension)] *= uint64(r.IntN(2))
				for i, point := range points[:shortLength] {
					for j, coefficient := range want {
						values[i] ^= field.FrobeniusMul(point, j, coefficient)
					}
					for _, s := range support {
						values[i] ^= s * uint64(r.IntN(2)&^(clean>>i))
					}
				}
				if got := divide(reconstruct(&points, &values)); got != want {
					t.Fatalf("%s: rank %d, clean on %011b: got %x, want %x", name, rank, clean, got, want)
				}
			}
		}
	})
}
