package qpoly_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/rqc/gf2m"
	"github.com/rqctls/rqctls/rqc/qpoly"
)

func Example() {
	field, _ := gf2m.New(8)
	ring := qpoly.Ring{Field: field}
	b := ring.Annihilator([]gf2m.Element{{Lo: 1}, {Lo: 2}})
	quotient, remainder, _ := ring.LeftDivide(ring.Compose(b, qpoly.Poly{{Lo: 7}, {Lo: 9}}), b)
	fmt.Println(ring.Eval(b, gf2m.Element{Lo: 3}), quotient, remainder)
	// Output: 0 [7 9 0 0] [0 0 0 0]
}

func trim(p qpoly.Poly) qpoly.Poly {
	for len(p) > 0 && p[len(p)-1].IsZero() == 1 {
		p = p[:len(p)-1]
	}
	return p
}

func equal(a, b qpoly.Poly) bool { return slices.Equal(trim(a), trim(b)) }

// onRandomInputs draws polynomials with many zero coefficients, some of them longer than m.
func onRandomInputs(check func(r qpoly.Ring, a, b, c qpoly.Poly, x gf2m.Element)) {
	source := rand.NewChaCha8([32]byte{3})
	choose := rand.New(source)
	for _, m := range []int{1, 2, 5, 43, 67, 127} {
		f := kemtest.Must(gf2m.New(m))
		poly := func() qpoly.Poly {
			p := kemtest.Must(f.RandomVector(source, choose.IntN(9)))
			for i := range p {
				p[i] = gf2m.Select(choose.IntN(2), p[i], gf2m.Element{})
			}
			return p
		}
		for range 150 {
			check(qpoly.Ring{Field: f}, poly(), poly(), poly(), kemtest.Must(f.RandomVector(source, 1))[0])
		}
	}
}

func TestRingLaws(t *testing.T) {
	onRandomInputs(func(r qpoly.Ring, a, b, c qpoly.Poly, x gf2m.Element) {
		one, f := gf2m.Monomial(0), r.Field
		degree, leading := a.Degree()
		for law, holds := range map[string]bool{
			"associative":        equal(r.Compose(r.Compose(a, b), c), r.Compose(a, r.Compose(b, c))),
			"left distributive":  equal(r.Compose(a, r.Add(b, c)), r.Add(r.Compose(a, b), r.Compose(a, c))),
			"right distributive": equal(r.Compose(r.Add(a, b), c), r.Add(r.Compose(a, c), r.Compose(b, c))),
			"identity":           equal(r.Compose(a, qpoly.Poly{one}), a),
			"scalar":             equal(r.Scale(x, a), r.Compose(qpoly.Poly{x}, a)),
			"Frobenius":          equal(r.Frobenius(a), r.Compose(qpoly.Poly{{}, one}, a)),
			"monomial":           equal(r.ComposeMonomial(a, x, 2), r.Compose(a, qpoly.Poly{2: x})),
			"evaluation":         r.Eval(r.Compose(a, b), x) == r.Eval(a, r.Eval(b, x)) && r.Eval(qpoly.Poly{2: one}, x) == f.Frobenius(x, 2),
			"degree":             degree == len(trim(a))-1 && (degree < 0 || leading == a[degree]),
			"inverse Frobenius":  f.Frobenius(r.InverseFrobenius(x, a), max(degree, 0)) == x,
		} {
			if !holds {
				t.Fatalf("m = %d: the %s law fails for %v, %v, %v and %v", f.Degree(), law, a, b, c, x)
			}
		}
	})
}

func checkDivision(t *testing.T, r qpoly.Ring, a, b qpoly.Poly) {
	quotient, remainder, ok := r.LeftDivide(a, b)
	if ok != (len(trim(b)) > 0) || !equal(a, r.Add(r.Compose(b, quotient), remainder)) || ok && len(trim(remainder)) >= len(trim(b)) {
		t.Fatalf("m = %d: %v by %v gives %v, %v, %v", r.Field.Degree(), a, b, quotient, remainder, ok)
	}
}

func TestLeftDivide(t *testing.T) {
	onRandomInputs(func(r qpoly.Ring, a, b, _ qpoly.Poly, _ gf2m.Element) { checkDivision(t, r, a, b) })

	// Every pair over GF(4) with four and three coefficients.
	r := qpoly.Ring{Field: kemtest.Must(gf2m.New(2))}
	for digits := range uint64(1 << 14) {
		both := make(qpoly.Poly, 7)
		for i := range both {
			both[i].Lo = digits >> (2 * i) & 3
		}
		checkDivision(t, r, both[:4], both[4:])
	}
}

func TestAnnihilatorAndInterpolation(t *testing.T) {
	onRandomInputs(func(r qpoly.Ring, points, p, _ qpoly.Poly, x gf2m.Element) {
		f, values := r.Field, make([]gf2m.Element, len(points))
		for i, point := range points {
			values[i] = r.Eval(p, point)
		}
		interpolator, annihilator, err := r.Interpolate(points, values)
		degree, leading := annihilator.Degree()
		inSpan := f.Rank(append(points, x)) == f.Rank(points)
		if err != nil || !equal(annihilator, r.Annihilator(points)) || degree != f.Rank(points) || leading != gf2m.Monomial(0) ||
			(r.Eval(annihilator, x).IsZero() == 1) != inSpan {
			t.Fatalf("m = %d: %v have the annihilator %v, %v", f.Degree(), points, annihilator, err)
		}
		for i, point := range points {
			if r.Eval(annihilator, point).IsZero() != 1 || r.Eval(interpolator, point) != values[i] {
				t.Fatalf("m = %d: wrong at point %d of %v", f.Degree(), i, points)
			}
		}
		if _, _, err := r.Interpolate(points, append(values, x)); err == nil {
			t.Fatal("a value too many is accepted")
		}
	})
}
