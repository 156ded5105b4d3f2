// Package clmul multiplies binary polynomials in constant time: single words,
// vectors over a field that fits a word, and long polynomials.
package clmul

import (
	"math/bits"

	"github.com/rqctls/rqctls/internal/isa"
)

// Mul returns the carry-less product of a and b.
func Mul(a, b uint64) (hi, lo uint64) {
	if isa.Active.CLMUL {
		return mulCLMUL(a, b)
	}
	return mulGo(a, b)
}

// Every fourth bit. An integer product of two such combs keeps its carries in
// the gaps, as long as no sum of teeth reaches 16.
const (
	comb0 = 0x1111111111111111 << iota
	comb1
	comb2
	comb3
)

func mulGo(a, b uint64) (hi, lo uint64) {
	const top = 0xf << 60
	hi, lo = mul60(a&^top, b)
	// Four adjacent bits times one comb never collide, so these have no carries.
	for _, comb := range [...]uint64{comb0, comb1, comb2, comb3} {
		h, l := bits.Mul64(a&top, b&comb)
		hi, lo = hi^h, lo^l
	}
	return hi, lo
}

// mul60 is Mul for an a below 2^60, whose combs have at most 15 teeth.
func mul60(a, b uint64) (hi, lo uint64) {
	a0, a1, a2, a3 := a&comb0, a&comb1, a&comb2, a&comb3
	b0, b1, b2, b3 := b&comb0, b&comb1, b&comb2, b&comb3
	h, l := sumOfProducts(a0, b0, a1, b3, a2, b2, a3, b1)
	hi, lo = h&comb0, l&comb0
	h, l = sumOfProducts(a0, b1, a1, b0, a2, b3, a3, b2)
	hi, lo = hi|h&comb1, lo|l&comb1
	h, l = sumOfProducts(a0, b2, a1, b1, a2, b0, a3, b3)
	hi, lo = hi|h&comb2, lo|l&comb2
	h, l = sumOfProducts(a0, b3, a1, b2, a2, b1, a3, b0)
	return hi | h&comb3, lo | l&comb3
}

func sumOfProducts(a, b, c, d, e, f, g, h uint64) (hi, lo uint64) {
	h0, l0 := bits.Mul64(a, b)
	h1, l1 := bits.Mul64(c, d)
	h2, l2 := bits.Mul64(e, f)
	h3, l3 := bits.Mul64(g, h)
	return h0 ^ h1 ^ h2 ^ h3, l0 ^ l1 ^ l2 ^ l3
}
