// Package qpoly is the ring of q-polynomials over GF(2^m), for q = 2: the sums of
// p_i·X^[i], where X^[i] is X^(2^i), under addition and composition.
//
// A polynomial's length is a public bound on its degree. Its coefficients and true
// degree may be secret: no branch, index or loop bound depends on them. Algorithm
// numbers are those of Aragon, Baïsse, Fraga, Gaborit and Zappatore, "Constant-time
// decoding of Gabidulin codes and their generalizations with application to RQC"
// (arXiv 2607.20305).
package qpoly

import (
	"crypto/subtle"
	"fmt"

	"github.com/rqctls/rqctls/rqc/gf2m"
)

// A Poly has the coefficient of X^[i] at index i. Its highest ones may be zero, and
// an empty Poly is zero.
type Poly []gf2m.Element

// Degree returns the q-degree of p, or -1 for zero, and its leading coefficient (Algorithm 3).
func (p Poly) Degree() (degree int, leading gf2m.Element) {
	degree = -1
	for i, c := range p {
		zero := c.IsZero()
		degree, leading = subtle.ConstantTimeSelect(zero, degree, i), gf2m.Select(zero, leading, c)
	}
	return degree, leading
}

// A Ring is the q-polynomials over a field. Its methods return new polynomials.
type Ring struct{ Field *gf2m.Field }

// Add returns a + b, as long as the longer.
func (r Ring) Add(a, b Poly) Poly {
	sum := make(Poly, max(len(a), len(b)))
	copy(sum, a)
	r.addTo(sum, b)
	return sum
}

func (r Ring) addTo(sum, p Poly) {
	for i, c := range p {
		sum[i] = r.Field.Add(sum[i], c)
	}
}

// Scale returns c·p.
func (r Ring) Scale(c gf2m.Element, p Poly) Poly {
	scaled := make(Poly, len(p))
	for i := range p {
		scaled[i] = r.Field.Mul(c, p[i])
	}
	return scaled
}

// Frobenius returns X^[1]∘p, one coefficient longer.
func (r Ring) Frobenius(p Poly) Poly {
	raised := make(Poly, len(p)+1)
	for i, c := range p {
		raised[i+1] = r.Field.Square(c)
	}
	return raised
}

// Eval returns p(x).
func (r Ring) Eval(p Poly, x gf2m.Element) (value gf2m.Element) {
	for i, c := range p {
		if i > 0 {
			x = r.Field.Square(x)
		}
		value = r.Field.Add(value, r.Field.Mul(c, x))
	}
	return value
}

// ComposeMonomial returns p∘(c·X^[i]), which is i coefficients longer (Algorithm 5).
func (r Ring) ComposeMonomial(p Poly, c gf2m.Element, i uint) Poly {
	product := make(Poly, uint(len(p))+i)
	r.addComposed(product[i:], p, c)
	return product
}

// addComposed adds to sum as much of p∘(c·X) as fits.
func (r Ring) addComposed(sum, p Poly, c gf2m.Element) {
	for j := range min(len(sum), len(p)) {
		if j > 0 {
			c = r.Field.Square(c)
		}
		sum[j] = r.Field.Add(sum[j], r.Field.Mul(p[j], c))
	}
}

// Compose returns a∘b, the ring's product, which maps x to a(b(x)).
func (r Ring) Compose(a, b Poly) Poly {
	product := make(Poly, max(len(a)+len(b)-1, 0))
	for i, c := range b {
		r.addComposed(product[i:], a, c)
	}
	return product
}

// InverseFrobenius returns e^[-d], where d is the secret degree of p, and 0 if p is
// zero (Algorithm 4). It undoes as many maps as the bound allows, and then redoes
// one for each zero above p's leading coefficient.
func (r Ring) InverseFrobenius(e gf2m.Element, p Poly) gf2m.Element {
	e = r.Field.Frobenius(e, -max(len(p)-1, 0))
	above := 1
	for i := len(p) - 1; i > 0; i-- {
		above &= p[i].IsZero()
		e = gf2m.Select(above, r.Field.Square(e), e)
	}
	return e
}

// LeftDivide returns the quotient and remainder with a = b∘quotient + remainder, the
// remainder of lower degree than b (Algorithm 6). Both are as long as a. If b is zero,
// ok is false, the quotient is zero and the remainder is a.
func (r Ring) LeftDivide(a, b Poly) (quotient, remainder Poly, ok bool) {
	quotient, remainder = make(Poly, len(a)), append(Poly{}, a...)
	degree, leading := b.Degree()
	inverse := r.Field.Inverse(leading)
	for i := len(a) - 1; i >= 0; i-- {
		// Every step does the same work. One that has no term to cancel does it with zero.
		remainderDegree, top := remainder.Degree()
		due := subtle.ConstantTimeEq(int32(remainderDegree), int32(degree+i))
		quotient[i] = r.InverseFrobenius(r.Field.Mul(gf2m.Select(due, top, gf2m.Element{}), inverse), b)
		r.addComposed(remainder[i:], b, quotient[i])
	}
	return quotient, remainder, degree >= 0
}

// Annihilator returns the monic polynomial whose roots are exactly the span of points,
// each once. Its degree is their rank, and its length len(points) + 1.
func (r Ring) Annihilator(points []gf2m.Element) Poly {
	a := Poly{gf2m.Monomial(0)}
	for _, point := range points {
		a = r.addRoot(a, r.Eval(a, point))
	}
	return a
}

// addRoot makes a vanish where it now has this value: it returns (X^[1] + value·X)∘a.
func (r Ring) addRoot(a Poly, value gf2m.Element) Poly {
	f, next, already := r.Field, r.Frobenius(a), value.IsZero()
	for i, c := range a {
		next[i] = gf2m.Select(already, c, f.Add(next[i], f.Mul(value, c)))
	}
	next[len(a)] = gf2m.Select(already, gf2m.Element{}, next[len(a)])
	return next
}

// Interpolate returns the p of length len(points) that has these values, and the
// Annihilator of the points, which Newton's method yields on the way. A point that
// depends on earlier ones is passed over, so check the rank if that can happen.
func (r Ring) Interpolate(points, values []gf2m.Element) (p, annihilator Poly, err error) {
	if len(points) != len(values) {
		return nil, nil, fmt.Errorf("qpoly: there are %d points and %d values", len(points), len(values))
	}
	annihilator = Poly{gf2m.Monomial(0)}
	for i, point := range points {
		scale, miss := r.Eval(annihilator, point), r.Field.Add(values[i], r.Eval(p, point))
		p = r.Add(p, r.Scale(r.Field.Mul(miss, r.Field.Inverse(scale)), annihilator))
		annihilator = r.addRoot(annihilator, scale)
	}
	return p, annihilator, nil
}
