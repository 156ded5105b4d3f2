package clmul

import "github.com/rqctls/rqctls/internal/isa"

// A Vector holds up to 64 elements of a Field. Operations on the first n
// entries round n, at least 1, up to a multiple of 4.
type Vector = [64]uint64

// A Field is GF(2)[z] modulo z^m + z^a + z^b + z^c + 1. The kernels read it as
// an array, at the indexes below.
type Field [10]uint64

const (
	degree   = 0 // m
	headroom = 1 // 64 - m
	taps     = 2 // a, b, c
	spills   = 5 // m - a, m - b, m - c
	mask     = 8 // 2^m - 1
	tail     = 9 // the modulus without z^m
)

// NewField needs m <= 60 and taps of at most m/2. For a trinomial, let two taps cancel.
func NewField(m, a, b, c uint64) *Field {
	return &Field{
		degree: m, headroom: 64 - m, mask: 1<<m - 1, tail: 1<<a ^ 1<<b ^ 1<<c ^ 1,
		taps: a, taps + 1: b, taps + 2: c,
		spills: m - a, spills + 1: m - b, spills + 2: m - c,
	}
}

// Combine sets the first n entries of dst to the sum of scalars[j]·vectors[j],
// over at least one scalar. dst may be one of the vectors.
func (f *Field) Combine(dst *Vector, n int, vectors []Vector, scalars []uint64) {
	vectors = vectors[:len(scalars)]
	switch {
	case isa.Active.WideCLMUL:
		combineWide((*[10]uint64)(f), dst, n, &vectors[0], scalars)
	case isa.Active.CLMUL:
		combineCLMUL((*[10]uint64)(f), dst, n, &vectors[0], scalars)
	default:
		f.combineGo(dst, n, vectors, scalars)
	}
}

// Scale sets the first n entries of dst to those of src times scalar.
func (f *Field) Scale(dst, src *Vector, n int, scalar uint64) {
	switch {
	case isa.Active.WideCLMUL:
		scaleWide((*[10]uint64)(f), dst, src, n, scalar)
	case isa.Active.CLMUL:
		scaleCLMUL((*[10]uint64)(f), dst, src, n, scalar)
	default:
		f.scaleGo(dst, src, n, scalar)
	}
}

// Square sets the first n entries of dst to the squares of src's.
func (f *Field) Square(dst, src *Vector, n int) {
	switch {
	case isa.Active.WideCLMUL:
		squareWide((*[10]uint64)(f), dst, src, n)
	case isa.Active.CLMUL:
		squareCLMUL((*[10]uint64)(f), dst, src, n)
	default:
		f.squareGo(dst, src, n)
	}
}

// FrobeniusMul returns a^(2^k)·b.
func (f *Field) FrobeniusMul(a uint64, k int, b uint64) uint64 {
	if isa.Active.CLMUL {
		return frobeniusMulCLMUL((*[10]uint64)(f), a, k, b)
	}
	for range k {
		a = f.reduce(mul60(a, a))
	}
	return f.reduce(mul60(a, b))
}

// Mul returns a·b.
func (f *Field) Mul(a, b uint64) uint64 { return f.FrobeniusMul(a, 0, b) }

func (f *Field) combineGo(dst *Vector, n int, vectors []Vector, scalars []uint64) {
	for i := range dst[:(n+3)&^3] {
		var hi, lo uint64
		for j, scalar := range scalars {
			h, l := mul60(scalar, vectors[j][i])
			hi, lo = hi^h, lo^l
		}
		dst[i] = f.reduce(hi, lo)
	}
}

func (f *Field) scaleGo(dst, src *Vector, n int, scalar uint64) {
	for i, a := range src[:(n+3)&^3] {
		dst[i] = f.reduce(mul60(scalar, a))
	}
}

func (f *Field) squareGo(dst, src *Vector, n int) {
	for i, a := range src[:(n+3)&^3] {
		dst[i] = f.reduce(mul60(a, a))
	}
}

// reduce folds the part above z^m down once, having first added to it what that fold spills.
func (f *Field) reduce(hi, lo uint64) uint64 {
	over := lo>>(f[degree]%64) | hi<<(f[headroom]%64)
	over ^= over>>(f[spills]%64) ^ over>>(f[spills+1]%64) ^ over>>(f[spills+2]%64)
	return (lo ^ over ^ over<<(f[taps]%64) ^ over<<(f[taps+1]%64) ^ over<<(f[taps+2]%64)) & f[mask]
}
