package gf2m_test

import (
	"bytes"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rqctls/rqctls/internal/isa"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/rqc/gf2m"
)

func Example() {
	f, _ := gf2m.New(43)
	a := gf2m.Element{Lo: 0x1234}
	fmt.Println(f.Modulus(), f.Mul(a, f.Inverse(a)), f.Rank([]gf2m.Element{{Lo: 3}, {Lo: 5}, {Lo: 6}}))
	// Output: [43 6 4 3 0] 1 2
}

func mulByShifts(f *gf2m.Field, a, b gf2m.Element) (product gf2m.Element) {
	for i := range f.Degree() {
		product = gf2m.Select(b.Bit(i), f.Add(product, a), product)
		if a = (gf2m.Element{Lo: a.Lo << 1, Hi: a.Hi<<1 | a.Lo>>63}); a.Bit(f.Degree()) == 1 {
			for _, exponent := range f.Modulus() {
				a = f.Add(a, gf2m.Monomial(exponent))
			}
		}
	}
	return product
}

func TestEveryDegree(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	fields := []*gf2m.Field{kemtest.Must(gf2m.New(127, 126)), kemtest.Must(gf2m.New(7, 6)), kemtest.Must(gf2m.New(8, 1, 2, 3, 4, 6))}
	for m := 1; m <= gf2m.MaxDegree; m++ {
		fields = append(fields, kemtest.Must(gf2m.New(m)))
	}
	isa.Each(func(name string) {
		for _, f := range fields {
			for range 5 {
				v := kemtest.Must(f.RandomVector(random, 2))
				a, b := v[0], v[1]
				if got := f.Mul(a, b); got != mulByShifts(f, a, b) || f.Square(a) != mulByShifts(f, a, a) || f.Contains(a, b, got) != 1 {
					t.Fatalf("%s, modulus %v: %v·%v is not %v", name, f.Modulus(), a, b, got)
				}
				if f.Mul(a, f.Inverse(a)).Lo != uint64(1-a.IsZero()) || f.Square(f.Square(f.Frobenius(a, -2))) != a {
					t.Fatalf("%s, modulus %v: wrong inverse or root of %v", name, f.Modulus(), a)
				}
			}
			if f.Contains(gf2m.Monomial(f.Degree())) != 0 || f.Inverse(gf2m.Element{}).IsZero() != 1 {
				t.Fatalf("modulus %v: wrong edge", f.Modulus())
			}
		}
	})
}

func TestNewAcceptsExactlyTheIrreducible(t *testing.T) {
	// Gauss's count of the irreducible polynomials of each degree.
	for m, want := range map[int]int{2: 1, 3: 2, 4: 3, 6: 9, 8: 30, 9: 56, 10: 99, 12: 335} {
		got := 0
		for middle := 1; middle < 1<<(m-1); middle++ {
			var taps []int
			for rest := uint(middle); rest != 0; rest &= rest - 1 {
				taps = append(taps, 1+bits.TrailingZeros(rest))
			}
			if _, err := gf2m.New(m, taps...); err == nil {
				got++
			}
		}
		if got != want {
			t.Errorf("degree %d has %d moduli, want %d", m, got, want)
		}
	}
}

func TestBadParameters(t *testing.T) {
	f, stuck := kemtest.Must(gf2m.New(5)), bytes.NewReader(make([]byte, 1<<20))
	for want, err := range map[string]error{
		"m = 0": kemtest.ErrorOf(gf2m.New(0)), "m = 128": kemtest.ErrorOf(gf2m.New(128)),
		"taps [5]": kemtest.ErrorOf(gf2m.New(5, 5)), "taps [2 2]": kemtest.ErrorOf(gf2m.New(5, 2, 2)),
		"not irreducible": kemtest.ErrorOf(gf2m.New(5, 1)), "rank 6": kemtest.ErrorOf(f.RandomError(stuck, 9, 6)),
		"n = -1": kemtest.ErrorOf(f.RandomVector(stuck, -1)), "not random": kemtest.ErrorOf(f.RandomError(stuck, 3, 2)),
		"reading randomness": kemtest.ErrorOf(f.RandomError(new(bytes.Buffer), 3, 2)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}

func TestRankAndEchelonAgainstBruteForce(t *testing.T) {
	f, bases := kemtest.Must(gf2m.New(4)), map[uint16][]gf2m.Element{}
	for word := range uint64(1 << 16) {
		v := []gf2m.Element{{Lo: word & 15}, {Lo: word >> 4 & 15}, {Lo: word >> 8 & 15}, {Lo: word >> 12}}
		members, independent := []uint64{0}, []gf2m.Element{}
		for _, a := range v {
			if !slices.Contains(members, a.Lo) {
				independent = append(independent, a)
				for _, member := range members {
					members = append(members, member^a.Lo)
				}
			}
		}
		var support uint16
		for _, member := range members {
			support |= 1 << member
		}
		basis, rank := f.Echelon(v)
		if bases[support] == nil {
			bases[support] = basis
		}
		first := make([]gf2m.Element, 3)
		if rank != len(independent) || f.Rank(v) != rank || f.Independent(first, v) != rank || !slices.Equal(basis, bases[support]) ||
			f.Rank(basis[:rank]) != rank || f.Rank(append(basis, v...)) != rank || !slices.Equal(first, append(independent, make([]gf2m.Element, 3)...)[:3]) {
			t.Fatalf("%v: rank %d, basis %v, first %v", v, rank, basis, first)
		}
	}
}

func TestRandomError(t *testing.T) {
	random, wide := rand.NewChaCha8([32]byte{2}), kemtest.Must(gf2m.New(127))
	for _, rank := range []int{0, 1, 64, 65, 127} {
		if got := wide.Rank(kemtest.Must(wide.RandomError(random, 127, rank))); got != rank {
			t.Errorf("got rank %d, want %d", got, rank)
		}
	}
	// GF(8)² has 42 vectors of rank 2.
	f, seen := kemtest.Must(gf2m.New(3)), map[[2]gf2m.Element]int{}
	for range 42 * 400 {
		seen[[2]gf2m.Element(kemtest.Must(f.RandomError(random, 2, 2)))]++
	}
	for v, count := range seen {
		if len(seen) != 42 || count < 320 || count > 480 {
			t.Errorf("%v, one of %d, came %d times", v, len(seen), count)
		}
	}
}
