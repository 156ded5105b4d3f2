package clmul

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rqctls/rqctls/internal/isa"
)

// onEveryKernel holds each kernel and its twin to the same definition, on random
// words and on edge words.
func onEveryKernel(t *testing.T, rounds int, check func(t *testing.T, r *rand.Rand, word func() uint64)) {
	isa.Each(func(name string) {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(3, 4))
			edge := func() uint64 { return [...]uint64{0, 1, 1<<64 - 1, comb0, comb3, 1 << r.UintN(64)}[r.IntN(6)] }
			for round := range rounds {
				check(t, r, [...]func() uint64{r.Uint64, edge, func() uint64 { return 1<<64 - 1 }}[round%3])
			}
		})
	})
}

func TestMul(t *testing.T) {
	onEveryKernel(t, 3000, func(t *testing.T, _ *rand.Rand, word func() uint64) {
		a, b := word(), word()
		var wantHi, wantLo uint64
		for i := range 64 {
			wantHi ^= a >> (64 - i) * (b >> i & 1)
			wantLo ^= a << i * (b >> i & 1)
		}
		if hi, lo := Mul(a, b); hi != wantHi || lo != wantLo {
			t.Fatalf("%x·%x = %x %x, want %x %x", a, b, hi, lo, wantHi, wantLo)
		}
	})
}

func (f *Field) mulByShifts(a, b uint64) (product uint64) {
	for ; b != 0; b >>= 1 {
		product ^= a * (b & 1)
		a = a<<1&f[mask] ^ f[tail]*(a>>(f[degree]-1))
	}
	return product
}

func TestField(t *testing.T) {
	fields := []*Field{NewField(43, 6, 4, 3), NewField(52, 3, 1, 1), NewField(60, 1, 2, 2), NewField(8, 4, 3, 2)}
	onEveryKernel(t, 300, func(t *testing.T, r *rand.Rand, word func() uint64) {
		f, n := fields[r.IntN(len(fields))], 1+r.IntN(64)
		scalars := make([]uint64, 1+r.IntN(5))
		vectors := make([]Vector, len(scalars))
		for j := range vectors {
			scalars[j] = word() & f[mask]
			for i := range vectors[j] {
				vectors[j][i] = word() & f[mask]
			}
		}
		combination, squares, scaled := vectors[0], vectors[0], vectors[0]
		for i := range (n + 3) &^ 3 {
			combination[i], squares[i] = 0, f.mulByShifts(squares[i], squares[i])
			scaled[i] = f.mulByShifts(scaled[i], scalars[0])
			for j, scalar := range scalars {
				combination[i] ^= f.mulByShifts(scalar, vectors[j][i])
			}
		}
		got := vectors[0]
		if f.Square(&got, &got, n); got != squares {
			t.Fatalf("m = %d: squares are %x, want %x", f[degree], got, squares)
		}
		got = vectors[0]
		if f.Scale(&got, &got, n, scalars[0]); got != scaled {
			t.Fatalf("m = %d: the multiple is %x, want %x", f[degree], got, scaled)
		}
		if f.Combine(&vectors[0], n, vectors, scalars); vectors[0] != combination {
			t.Fatalf("m = %d: combination is %x, want %x", f[degree], vectors[0], combination)
		}
		a, b := word()&f[mask], word()&f[mask]
		for k, power := 0, a; k < 5; k, power = k+1, f.mulByShifts(power, power) {
			if got, want := f.FrobeniusMul(a, k, b), f.mulByShifts(power, b); got != want {
				t.Fatalf("m = %d: %x^(2^%d)·%x = %x, want %x", f[degree], a, k, b, got, want)
			}
		}
	})
}

func TestMulPoly(t *testing.T) {
	number := func(p []byte) *big.Int {
		p = bytes.Clone(p)
		slices.Reverse(p)
		return new(big.Int).SetBytes(p)
	}
	onEveryKernel(t, 24, func(t *testing.T, r *rand.Rand, word func() uint64) {
		size := BlockSize * (1 + r.IntN(7))
		a, b := make([]byte, size), make([]byte, size)
		for i := range size {
			a[i], b[i] = byte(word()), byte(word())
		}
		want, shifted := new(big.Int), number(a)
		for i := range 8 * size {
			if b[i/8]>>(i%8)&1 == 1 {
				want.Xor(want, shifted)
			}
			shifted.Lsh(shifted, 1)
		}
		got := bytes.Repeat([]byte{0xa5}, 2*size)
		if MulPoly(got, a, b, make([]byte, ScratchSize(size))); number(got).Cmp(want) != 0 {
			t.Fatalf("wrong product of %d blocks", size/BlockSize)
		}
	})
}
