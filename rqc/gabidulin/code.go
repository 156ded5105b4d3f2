// Package gabidulin encodes and decodes Gabidulin codes, and their augmented and
// extended forms, in constant time. It follows Aragon, Baïsse, Fraga, Gaborit and
// Zappatore (arXiv 2607.20305).
//
// A code is public. Messages, words and errors may be secret.
//
// The points of an augmented or extended code are linearly dependent. The same sums
// of a word's entries are then zero in every codeword, and so show a part of the
// error's support. These sums are called the tail.
package gabidulin

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"

	"github.com/rqctls/rqctls/rqc/gf2m"
	"github.com/rqctls/rqctls/rqc/qpoly"
)

// MaxLength is the largest length n of a code.
const MaxLength = 4096

// A Code maps a message, the k coefficients of a q-polynomial, to its values at fixed
// points. It is safe for concurrent use.
type Code struct {
	ring   qpoly.Ring
	points []gf2m.Element
	k      int
	radius int
	// unseen is how many dimensions of the error the tail may miss.
	unseen int
	// erasures is the paper's ε, for an augmented code, and otherwise 0.
	erasures int

	basis     []int // positions of the first independent points
	relations []relation
}

// A relation says that the point at a position is a sum of those in the basis.
type relation struct {
	position int
	terms    gf2m.Element // bit j stands for basis[j]
}

// New returns the Gabidulin code of dimension k on independent points. For n points,
// it corrects every error of rank up to (n - k)/2.
func New(field *gf2m.Field, points []gf2m.Element, k int) (*Code, error) {
	return NewAugmented(field, points, len(points), k, 0)
}

// NewAugmented returns the code of length n whose words are those of New, followed by
// zeros. For n′ points its radius is t = (n′ - k + erasures)/2. It corrects an error
// of rank up to t if the tail misses at most t - erasures of its dimensions.
func NewAugmented(field *gf2m.Field, points []gf2m.Element, n, k, erasures int) (*Code, error) {
	if n < len(points) || n > MaxLength {
		return nil, fmt.Errorf("gabidulin: the length n = %d is not from the number of points, %d, to %d", n, len(points), MaxLength)
	}
	c, err := newCode(field, slices.Concat(points, make([]gf2m.Element, n-len(points))), k)
	if err != nil {
		return nil, err
	}
	rank := len(c.basis)
	if rank != len(points) {
		return nil, fmt.Errorf("gabidulin: the %d points are not independent: their rank is %d", len(points), rank)
	}
	if most := min(n-rank, rank-k); erasures < 0 || erasures > most {
		return nil, fmt.Errorf("gabidulin: erasures = %d is not from 0 to min(n - n′, n′ - k) = %d", erasures, most)
	}
	c.erasures, c.radius = erasures, (rank-k+erasures)/2
	c.unseen = c.radius - erasures
	return c, nil
}

// NewExtended returns the code of dimension k on any points, of rank n′. It corrects an
// error of rank up to radius if the tail misses at most n′ - k - radius of its dimensions.
func NewExtended(field *gf2m.Field, points []gf2m.Element, k, radius int) (*Code, error) {
	if len(points) > MaxLength {
		return nil, fmt.Errorf("gabidulin: the length n = %d is over %d", len(points), MaxLength)
	}
	c, err := newCode(field, slices.Clone(points), k)
	if err != nil {
		return nil, err
	}
	if most := min(len(c.basis)-k, (len(points)-k)/2); radius < 0 || radius > most {
		return nil, fmt.Errorf("gabidulin: radius = %d is not from 0 to min(n′ - k, (n - k)/2) = %d", radius, most)
	}
	c.radius, c.unseen = radius, len(c.basis)-k-radius
	return c, nil
}

func newCode(field *gf2m.Field, points []gf2m.Element, k int) (*Code, error) {
	if field == nil || field.Contains(points...) != 1 {
		return nil, errors.New("gabidulin: the points are not all in the field")
	}
	c := &Code{ring: qpoly.Ring{Field: field}, points: points, k: k}
	c.findRelations()
	if k < 1 || k > len(c.basis) {
		return nil, fmt.Errorf("gabidulin: the dimension k = %d is not from 1 to the points' rank, %d", k, len(c.basis))
	}
	return c, nil
}

// findRelations may branch, since the points are public.
func (c *Code) findRelations() {
	f := c.ring.Field
	type row struct{ value, terms gf2m.Element }
	rows := make([]*row, f.Degree()) // by highest bit
next:
	for position, point := range c.points {
		r := row{value: point}
		for j, pivot := range slices.Backward(rows) {
			switch {
			case r.value.Bit(j) == 0:
			case pivot != nil:
				r = row{f.Add(r.value, pivot.value), f.Add(r.terms, pivot.terms)}
			default:
				rows[j] = &row{r.value, f.Add(r.terms, gf2m.Monomial(len(c.basis)))}
				c.basis = append(c.basis, position)
				continue next
			}
		}
		c.relations = append(c.relations, relation{position, r.terms})
	}
}

// Length returns n, the number of entries in a word.
func (c *Code) Length() int { return len(c.points) }

// Dimension returns k, the number of entries in a message.
func (c *Code) Dimension() int { return c.k }

// Radius returns the highest rank of an error that Decode corrects.
func (c *Code) Radius() int { return c.radius }

// Encode returns the codeword of message, whose entries must be in the field.
func (c *Code) Encode(message []gf2m.Element) ([]gf2m.Element, error) {
	if len(message) != c.k {
		return nil, fmt.Errorf("gabidulin: the message has %d entries, not k = %d", len(message), c.k)
	}
	return c.evaluate(message, c.points), nil
}

func (c *Code) evaluate(p qpoly.Poly, at []gf2m.Element) []gf2m.Element {
	values := make([]gf2m.Element, len(at))
	for i, x := range at {
		values[i] = c.ring.Eval(p, x)
	}
	return values
}

// Decode returns the message of word. ok is true exactly when word is a codeword plus an
// error that the code's constructor promises to correct, and then no other codeword is
// within the radius. Otherwise the message is zero. Only a wrong length gives an error.
func (c *Code) Decode(word []gf2m.Element) (message []gf2m.Element, ok bool, err error) {
	if len(word) != len(c.points) {
		return nil, false, fmt.Errorf("gabidulin: the word has %d entries, not n = %d", len(word), len(c.points))
	}
	f, tail := c.ring.Field, c.tail(word)
	if c.erasures > 0 {
		message = c.decodeAugmented(word, tail)
	} else {
		message = c.decodePlain(word)
	}

	// Two codewords that both passed this check, or one that did and another within the
	// radius, would be at most radius + unseen <= n′ - k apart: less than any two are.
	noise := c.evaluate(message, c.points)
	for i := range noise {
		noise[i] = f.Add(noise[i], word[i])
	}
	rank := f.Rank(noise)
	valid := f.Contains(word...) & subtle.ConstantTimeLessOrEq(rank, c.radius) & subtle.ConstantTimeLessOrEq(rank, f.Rank(tail)+c.unseen)
	for i := range message {
		message[i] = gf2m.Select(valid, message[i], gf2m.Element{})
	}
	return message, valid == 1, nil
}

func (c *Code) tail(word []gf2m.Element) []gf2m.Element {
	tail := make([]gf2m.Element, len(c.relations))
	for i, r := range c.relations {
		tail[i] = word[r.position]
		for j, position := range c.basis {
			if r.terms.Bit(j) == 1 {
				tail[i] = c.ring.Field.Add(tail[i], word[position])
			}
		}
	}
	return tail
}
