package m43

import (
	"github.com/rqctls/rqctls/internal/bitmat"
	"github.com/rqctls/rqctls/internal/ct"
)

// A Vector is a ring element, with the coefficient of X^i in entry i and zeros from N on.
type Vector = [64]Element

// A Matrix is its columns.
type Matrix = [Columns]Vector

// A Block is a matrix of rank Weight, kept factored: column c is the sum over j
// of support[j] times the binary polynomial rows[c][j].
type Block struct {
	support [Weight]Element
	rows    [Columns][Weight]uint64
}

// AddTo adds the first len(dst) columns of b to dst.
func (b *Block) AddTo(dst []Vector) {
	for c := range dst {
		bitmat.AddProduct(&dst[c], N, b.rows[c][:], b.support[:])
	}
}

// Mul sets dst to the products of a with the first len(dst) columns of b.
//
// A vector is an N by M matrix of bits. A field element acts on its rows and a
// binary polynomial on its columns, each by one carry-less product. So a
// transposition between the two brings a ring product down from N² to about
// Weight·(N + M) of them.
func (b *Block) Mul(dst []Vector, a *Vector) {
	var planes [Weight]bitmat.Matrix
	var scaled, sum bitmat.Matrix
	factor := [1]Vector{*a}
	for j := range planes {
		field.Combine(&scaled, N, factor[:], b.support[j:j+1])
		bitmat.Transpose(&planes[j], &scaled, M)
	}
	for c := range dst {
		binaryRing.Combine(&sum, M, planes[:], b.rows[c][:])
		bitmat.Transpose(&dst[c], &sum, N)
	}
}

// Add adds src to dst.
func Add(dst, src *Vector) {
	for i := range N {
		dst[i] ^= src[i]
	}
}

// Equal returns the mask of a == b.
func Equal(a, b *Matrix) ct.Mask {
	var difference uint64
	for c := range a {
		for i := range N {
			difference |= a[c][i] ^ b[c][i]
		}
	}
	return ^ct.NonZero(difference)
}
