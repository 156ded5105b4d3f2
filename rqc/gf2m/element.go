// Package gf2m is arithmetic in the binary fields GF(2^m), for m up to 127, and the
// linear algebra of the rank metric over them.
//
// Elements may be secret, and fields and lengths are public: no branch, index or loop
// bound depends on an element. As in crypto/subtle, a condition is an int, 1 or 0.
package gf2m

import (
	"fmt"

	"github.com/rqctls/rqctls/internal/clmul"
	"github.com/rqctls/rqctls/internal/ct"
)

// An Element is a binary polynomial in z. Bit i of Lo is the coefficient of z^i, and
// bit i of Hi that of z^(64+i). A field's operations expect a degree below its own.
type Element struct{ Lo, Hi uint64 }

// Monomial returns z^i, or zero unless 0 <= i < 128.
func Monomial(i int) Element { return Element{1 << uint(i), 1 << uint(i-64)} }

// Bit returns the coefficient of z^i.
func (a Element) Bit(i int) int { return int((a.Lo>>uint(i) | a.Hi>>uint(i-64)) & 1) }

// IsZero returns 1 if a is zero, and otherwise 0.
func (a Element) IsZero() int { return int(^ct.NonZero(a.Lo|a.Hi) & 1) }

// String returns a in hexadecimal. It does not run in constant time.
func (a Element) String() string {
	if a.Hi == 0 {
		return fmt.Sprintf("%x", a.Lo)
	}
	return fmt.Sprintf("%x%016x", a.Hi, a.Lo)
}

// Select returns yes if condition is 1, and no if it is 0.
func Select(condition int, yes, no Element) Element { return no.xor(yes.xor(no).times(condition)) }

func (a Element) xor(b Element) Element { return Element{a.Lo ^ b.Lo, a.Hi ^ b.Hi} }
func (a Element) and(b Element) Element { return Element{a.Lo & b.Lo, a.Hi & b.Hi} }

func (a Element) times(bit int) Element {
	mask := ct.Bit(uint64(bit))
	return Element{a.Lo & mask, a.Hi & mask}
}

// A product of two elements, before it is reduced, lowest word first.
type product [4]uint64

func multiply(a, b Element) product {
	h0, l0 := clmul.Mul(a.Lo, b.Lo)
	h2, l2 := clmul.Mul(a.Hi, b.Hi)
	h1, l1 := clmul.Mul(a.Lo^a.Hi, b.Lo^b.Hi)
	return product{l0, h0 ^ l0 ^ l1 ^ l2, l2 ^ h0 ^ h1 ^ h2, h2}
}

// from returns 128 bits of p, from bit n < 128 on.
func (p product) from(n int) Element {
	w, shift := p[n/64:], uint(n%64)
	return Element{w[0]>>shift | w[1]<<(64-shift), w[1]>>shift | w[2]<<(64-shift)}
}
