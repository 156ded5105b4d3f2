package gf2m

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/rqctls/rqctls/internal/clmul"
)

// MaxDegree is the largest m.
const MaxDegree = 127

// A Field is GF(2)[z] modulo an irreducible polynomial. It is safe for concurrent use.
type Field struct {
	m       int
	taps    []int
	mask    Element // z^0 to z^(m-1)
	modulus Element
	barrett Element      // z^2m divided by the modulus
	kernel  *clmul.Field // faster, for the small fields that it can serve
	counts  *Counts
}

// New returns GF(2^m) with the modulus z^m + z^taps[0] + z^taps[1] + ... + 1. With no
// taps it finds the lowest irreducible trinomial, or else the lowest pentanomial.
func New(m int, taps ...int) (*Field, error) {
	if m < 1 || m > MaxDegree {
		return nil, fmt.Errorf("gf2m: the degree m = %d is not from 1 to %d", m, MaxDegree)
	}
	if len(taps) == 0 && m > 1 {
		return lookUp(m), nil
	}
	taps = slices.Sorted(slices.Values(taps))
	for i, tap := range taps {
		if tap < 1 || tap >= m || i > 0 && tap == taps[i-1] {
			return nil, fmt.Errorf("gf2m: the taps %v are not distinct exponents from 1 to %d", taps, m-1)
		}
	}
	slices.Reverse(taps)
	f := newRing(m, taps...)
	if !f.isField() {
		return nil, fmt.Errorf("gf2m: the modulus with m = %d and the taps %v is not irreducible", m, taps)
	}
	return f, nil
}

// lookUp ends because every degree up to MaxDegree has such a modulus.
func lookUp(m int) *Field {
	for a := 1; a <= m/2; a++ {
		if f := newRing(m, a); f.isField() {
			return f
		}
	}
	for a := 3; ; a++ {
		for b := 2; b < a; b++ {
			for c := 1; c < b; c++ {
				if f := newRing(m, a, b, c); f.isField() {
					return f
				}
			}
		}
	}
}

// newRing takes the taps highest first.
func newRing(m int, taps ...int) *Field {
	f := &Field{m: m, taps: taps}
	for _, exponent := range f.Modulus() {
		f.modulus = f.modulus.xor(Monomial(exponent))
	}
	remainder := Monomial(m)
	for i := m; i >= 0; i-- {
		bit := remainder.Bit(m)
		f.barrett, f.mask = f.barrett.xor(Monomial(i).times(bit)), f.mask.xor(Monomial(i-1))
		remainder = multiply(remainder.xor(f.modulus.times(bit)), Monomial(1)).from(0)
	}
	if m <= 60 && (len(taps) == 1 || len(taps) == 3) && 2*taps[0] <= m {
		three := append(slices.Clone(taps), 1, 1)
		f.kernel = clmul.NewField(uint64(m), uint64(three[0]), uint64(three[1]), uint64(three[2]))
	}
	return f
}

// isField is Rabin's test. Once z^(2^m) = z, the ring is a product of fields whose
// degrees divide m, so Inverse works on every unit and can stand in for a gcd.
func (f *Field) isField() bool {
	one := Monomial(0)
	z := f.Mul(Monomial(1), one)
	if f.Square(f.Frobenius(z, f.m-1)) != z {
		return false
	}
	for d := 1; d < f.m; d++ {
		if f.m%d == 0 {
			if u := f.Frobenius(z, d).xor(z); f.Mul(u, f.Inverse(u)) != one {
				return false
			}
		}
	}
	return true
}

// Degree returns m.
func (f *Field) Degree() int { return f.m }

// Modulus returns the exponents of the modulus, from m down to 0.
func (f *Field) Modulus() []int { return slices.Concat([]int{f.m}, f.taps, []int{0}) }

// Contains returns 1 if every element has a degree below m, and otherwise 0.
func (f *Field) Contains(elements ...Element) int {
	all := 1
	for _, a := range elements {
		all &= a.xor(a.and(f.mask)).IsZero()
	}
	return all
}

// Counts are numbers of field operations. An inversion, or a Frobenius map of any
// order, also counts as the products and squarings that it is made of.
type Counts struct{ Additions, Products, Squarings, Inversions int }

// Counting returns the same field, which adds to counts as it works and so is not
// safe for concurrent use.
func (f *Field) Counting(counts *Counts) *Field {
	counting := *f
	counting.counts = counts
	return &counting
}

// Add returns a + b, which is also a - b.
func (f *Field) Add(a, b Element) Element {
	if f.counts != nil {
		f.counts.Additions++
	}
	return a.xor(b)
}

// Mul returns a·b.
func (f *Field) Mul(a, b Element) Element {
	if f.counts != nil {
		f.counts.Products++
	}
	return f.mul(a, b)
}

// Square returns a², the Frobenius map.
func (f *Field) Square(a Element) Element {
	if f.counts != nil {
		f.counts.Squarings++
	}
	return f.mul(a, a)
}

// mul reduces by Barrett's method, which over GF(2) is exact for any modulus.
func (f *Field) mul(a, b Element) Element {
	if f.kernel != nil {
		return Element{Lo: f.kernel.Mul(a.Lo, b.Lo)}
	}
	p := multiply(a, b)
	quotient := multiply(p.from(f.m), f.barrett).from(f.m)
	return p.from(0).xor(multiply(quotient, f.modulus).from(0))
}

// Frobenius returns a^(2^k), written a^[k]. A negative k, which is public, gives roots.
func (f *Field) Frobenius(a Element, k int) Element {
	for range (k%f.m + f.m) % f.m {
		a = f.Square(a)
	}
	return a
}

// Inverse returns 1/a, and zero for zero. It is a^(2^m - 2), by the chain of Itoh and Tsujii.
func (f *Field) Inverse(a Element) Element {
	if f.counts != nil {
		f.counts.Inversions++
	}
	power, ones := a, 1 // power is a^(2^ones - 1)
	for bit := bits.Len(uint(f.m-1)) - 2; bit >= 0; bit-- {
		power, ones = f.Mul(f.Frobenius(power, ones), power), 2*ones
		if (f.m-1)>>bit&1 == 1 {
			power, ones = f.Mul(f.Square(power), a), ones+1
		}
	}
	return f.Square(power)
}
