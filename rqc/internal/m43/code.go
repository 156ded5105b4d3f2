package m43

import (
	"github.com/rqctls/rqctls/internal/bitmat"
	"github.com/rqctls/rqctls/internal/ct"
)

// The code is an augmented Gabidulin code: M evaluation points, then a tail of
// zeros. Package gabidulin decodes any such code. Because this one has as many
// points as the field has bits, its words can be transposed into those of a far
// shorter code, which BenchmarkDecode shows to be worth a decoder of its own.
// Below, a^[i] is a^(2^i).

const shortLength = M - Erasures

// generator has the rows g, g^[1] and g^[2].
var generator = func() (rows [Dimension]Vector) {
	rows[0] = dualBasis()
	for i := 1; i < Dimension; i++ {
		field.Square(&rows[i], &rows[i-1], M)
	}
	return rows
}()

// AddCodeword adds the encoding of message to word.
func AddCodeword(word *Matrix, message *Message) {
	var codeword Vector
	f := message.elements()
	field.Combine(&codeword, M, generator[:], f[:])
	Add(&word[0], &codeword)
}

// Decode returns the message of word if its error has rank at most 36, of which
// the tail misses at most 4 dimensions. Otherwise it returns anything.
func Decode(word *Matrix) Message {
	points, values := shorten(word)
	// The values are of the message's adjoint, the sum of (f_j·x)^[-j]. Raising them
	// to the [2] makes that a q-polynomial, with the coefficients f_(2-j)^[j].
	field.Square(&values, &values, shortLength)
	field.Square(&values, &values, shortLength)
	adjoint := divide(reconstruct(&points, &values))
	return messageOf([...]Element{squareRoot(squareRoot(adjoint[2])), squareRoot(adjoint[1]), adjoint[0]})
}

// shorten transposes word, so that bit j of every entry makes the value and the
// tail at the point g_j. It returns shortLength sums of these rows that cancel
// Erasures dimensions of the tail, and so of the error.
func shorten(word *Matrix) (points, values Vector) {
	var head, tail bitmat.Matrix
	copy(head[:M], word[0][:])
	copy(tail[copy(tail[:], word[0][M:N]):], word[1][:N])

	const tails, rowValues, rowPoints = 0, 1, 2
	rows := [3]bitmat.Matrix{rowPoints: generator[0]}
	bitmat.Transpose(&rows[tails], &tail, M)
	bitmat.Transpose(&rows[rowValues], &head, M)

	// A row is a pivot, until there are Erasures of those, or else it is kept.
	var slots [M]uint64
	nextSlot, pivots := uint64(1), uint64(0)
	for i := range slots {
		column := ct.Lowest(rows[tails][i]) & ct.Less(pivots, Erasures)
		bitmat.Eliminate(&rows, i, M, column)
		isPivot := ct.NonZero(column)
		pivots += isPivot & 1
		slots[i] = nextSlot &^ isPivot
		nextSlot += slots[i]
	}
	bitmat.AddProduct(&points, shortLength, slots[:], rows[rowPoints][:])
	bitmat.AddProduct(&values, shortLength, slots[:], rows[rowValues][:])
	return points, values
}

// A pair (N, V) of q-polynomials is held in a Vector: the lowest coefficients of
// each, which are all that divide needs, and then its discrepancy
// N(point) + V(value) at each point still to come.
const (
	lowN          = 0
	lowV          = Dimension
	discrepancies = 2 * Dimension
)

// reconstruct is Loidreau's algorithm. It returns the lightest pair that has no
// discrepancy at any point, where a pair weighs max(deg N, deg V + Dimension - 1).
func reconstruct(points, values *Vector) (n, v [Dimension]Element) {
	var state [3]Vector
	squared, pivot, other := &state[0], &state[1], &state[2]
	pivot[lowN], other[lowV] = 1, 1
	copy(pivot[discrepancies:], points[:shortLength])
	copy(other[discrepancies:], values[:shortLength])
	// Weights are doubled, and the low bit breaks ties in favour of N.
	pivotWeight, otherWeight := uint64(0), uint64(2*(Dimension-1)+1)

	for live := discrepancies + shortLength - 1; live >= discrepancies; live-- {
		// The pivot is the lighter of the pairs that have a discrepancy at this point.
		swap := ct.NonZero(other[live]) & (ct.Less(otherWeight, pivotWeight) | ^ct.NonZero(pivot[live]))
		ct.Swap(swap, &pivotWeight, &otherWeight)
		for i := range live + 1 {
			ct.Swap(swap, &pivot[i], &other[i])
		}
		d, otherD := pivot[live], other[live]
		idle := ^ct.NonZero(d) & 1 // neither has one, and both stay as they are

		// Composing with X^[1] squares everything and moves the coefficients up.
		field.Square(squared, pivot, live)
		for i := discrepancies - 1; i > 0; i-- {
			squared[i] = squared[i-1]
		}
		squared[lowN], squared[lowV] = 0, 0

		field.Combine(other, live, state[1:], []Element{otherD, d | idle})
		field.Combine(pivot, live, state[:2], []Element{1 ^ idle, d | idle})
		pivotWeight += 2 * (1 ^ idle)
	}

	useOther := ct.Less(otherWeight, pivotWeight)
	for i := range Dimension {
		n[i] = ct.Select(useOther, other[lowN+i], pivot[lowN+i])
		v[i] = ct.Select(useOther, other[lowV+i], pivot[lowV+i])
	}
	return n, v
}

// divide returns the F with N = V∘F. V vanishes on the error's support and has
// no repeated root, so its lowest coefficient is not zero. The left division can
// thus start from the low end, and never needs the secret degree of V.
func divide(n, v [Dimension]Element) (f [Dimension]Element) {
	inverse := invert(v[0])
	for i, rest := range n {
		for j := 1; j <= i; j++ {
			rest ^= field.FrobeniusMul(f[i-j], j, v[j])
		}
		f[i] = field.Mul(rest, inverse)
	}
	return f
}
