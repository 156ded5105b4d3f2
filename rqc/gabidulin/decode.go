package gabidulin

import (
	"crypto/subtle"
	"slices"

	"github.com/rqctls/rqctls/rqc/gf2m"
	"github.com/rqctls/rqctls/rqc/qpoly"
)

// decodePlain is Algorithm 1. It serves extended codes too, once their independent
// points come first.
func (c *Code) decodePlain(word []gf2m.Element) qpoly.Poly {
	var points, values []gf2m.Element
	for _, i := range c.basis {
		points, values = append(points, c.points[i]), append(values, word[i])
	}
	for _, r := range c.relations {
		points, values = append(points, c.points[r.position]), append(values, word[r.position])
	}
	return solve(c.ring, points, values, c.k, c.radius)
}

// decodeAugmented is Algorithm 2. The annihilator of the erasures removes them from the
// error, and leaves a word of a Gabidulin code whose dimension is that much higher.
func (c *Code) decodeAugmented(word, tail []gf2m.Element) qpoly.Poly {
	// The paper gives up on a tail of low rank, and so on every light error. Any
	// independent elements can fill the gap: erasing what is not there does no harm.
	candidates, erasures := slices.Clip(tail), make([]gf2m.Element, c.erasures)
	for i := range erasures {
		candidates = append(candidates, gf2m.Monomial(i))
	}
	c.ring.Field.Independent(erasures, candidates)
	annihilator, head := c.ring.Annihilator(erasures), len(c.basis)

	masked := solve(c.ring, c.points[:head], c.evaluate(annihilator, word[:head]), c.k+c.erasures, c.unseen)
	message, _, _ := c.ring.LeftDivide(masked, annihilator)
	return message[:c.k]
}

// solve returns the F of k coefficients whose values at points differ from values by
// an error of rank up to t, if there is one. The first k points are independent.
func solve(ring qpoly.Ring, points, values []gf2m.Element, k, t int) qpoly.Poly {
	r := newReconstruction(ring, points, values, k, t)
	for range points[k:] {
		r.step()
	}
	r.swapIf(r.other.lighterThan(&r.pivot))
	quotient, _, _ := ring.LeftDivide(r.pivot.n, r.pivot.v)
	return quotient[:k]
}

// A pair has N(point) = V(value) at every point so far. In the end the lightest has
// N = V∘F, with V the annihilator of the error.
type pair struct {
	n, v          qpoly.Poly
	discrepancies qpoly.Poly // N(point) + V(value) at each point to come, as a plain vector
	// weight is twice max(deg N, deg V + k - 1), plus one if V reaches that maximum.
	weight int
}

func (p *pair) lighterThan(q *pair) int { return subtle.ConstantTimeLessOrEq(p.weight, q.weight) }

// A reconstruction is Loidreau's algorithm. Where the paper's form searches for a
// position to exchange, this one exchanges the pairs, which a mask can do.
type reconstruction struct {
	ring         qpoly.Ring
	pivot, other pair
	// Lengths of N and V in a solution. A pair that outgrows them can be cut short: it
	// is too heavy to be added to the solution ever again.
	nLength, vLength int
}

func newReconstruction(ring qpoly.Ring, points, values []gf2m.Element, k, t int) *reconstruction {
	interpolator, annihilator, _ := ring.Interpolate(points[:k], values[:k]) // the lengths agree
	r := &reconstruction{
		ring: ring, nLength: k + t, vLength: t + 1,
		pivot: pair{n: append(interpolator, gf2m.Element{}), v: qpoly.Poly{gf2m.Monomial(0)}, weight: 2*(k-1) + 1},
		other: pair{n: annihilator, v: qpoly.Poly{{}}, weight: 2 * k},
	}
	for i := k; i < len(points); i++ {
		r.pivot.discrepancies = append(r.pivot.discrepancies, ring.Field.Add(ring.Eval(interpolator, points[i]), values[i]))
		r.other.discrepancies = append(r.other.discrepancies, ring.Eval(annihilator, points[i]))
	}
	return r
}

func (r *reconstruction) swapIf(condition int) {
	p, q := &r.pivot, &r.other
	for _, both := range [...][2]qpoly.Poly{{p.n, q.n}, {p.v, q.v}, {p.discrepancies, q.discrepancies}} {
		a, b := both[0], both[1]
		for i := range a {
			a[i], b[i] = gf2m.Select(condition, b[i], a[i]), gf2m.Select(condition, a[i], b[i])
		}
	}
	p.weight, q.weight = subtle.ConstantTimeSelect(condition, q.weight, p.weight), subtle.ConstantTimeSelect(condition, p.weight, q.weight)
}

// step makes both pairs fit the next point. It covers Loidreau's three cases with the
// same operations: the lighter pair has a discrepancy, neither has, or only the heavier.
func (r *reconstruction) step() {
	p, q := &r.pivot, &r.other
	r.swapIf((1 - q.discrepancies[0].IsZero()) & (q.lighterThan(p) | p.discrepancies[0].IsZero()))
	f, d, otherD := r.ring.Field, p.discrepancies[0], q.discrepancies[0]
	idle := d.IsZero()
	d = gf2m.Select(idle, gf2m.Monomial(0), d)
	p.weight += 2 * (1 - idle)

	// The other pair cancels its discrepancy against the pivot's. The pivot is composed
	// with X^[1] + d·X, which moves coefficients up one place but not discrepancies.
	update := func(pivot, other qpoly.Poly, shift int) {
		for i, c := range slices.Backward(pivot) {
			other[i], pivot[i] = f.Add(f.Mul(d, other[i]), f.Mul(otherD, c)), f.Mul(d, c)
			if i+shift < len(pivot) {
				pivot[i+shift] = f.Add(pivot[i+shift], gf2m.Select(idle, gf2m.Element{}, f.Square(c)))
			}
		}
	}
	for _, each := range [...]*pair{p, q} {
		each.n, each.v, each.discrepancies = lengthen(each.n, r.nLength), lengthen(each.v, r.vLength), each.discrepancies[1:]
	}
	update(p.n, q.n, 1)
	update(p.v, q.v, 1)
	update(p.discrepancies, q.discrepancies, 0)
}

func lengthen(p qpoly.Poly, limit int) qpoly.Poly {
	p = append(p, gf2m.Element{})
	return p[:min(len(p), limit)]
}
