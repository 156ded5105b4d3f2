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

// A Multiplier is the space that ring products work in. One serves several, so that
// it is cleared only once.
type Multiplier struct {
	planes [Weight]bitmat.Matrix
	work   bitmat.Matrix
}

// Mul sets dst to the products of a with the first len(dst) columns of b.
//
// A vector is an N by M matrix of bits. A field element acts on its rows and a
// binary polynomial on its columns, each by one carry-less product. So a
// transposition between the two brings a ring product down from N² to about
// Weight·(N + M) of them.
func (m *Multiplier) Mul(dst []Vector, a *Vector, b *Block) {
	for j := range m.planes {
		field.Scale(&m.work, a, N, b.support[j])
		bitmat.Transpose(&m.planes[j], &m.work, M)
	}
	clear(m.work[M:N])
	for c := range dst {
		binaryRing.Combine(&m.work, M, m.planes[:], b.rows[c][:])
		bitmat.Transpose(&dst[c], &m.work, N)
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
		for i := 0; i < N; i += 4 {
			x, y := (*[4]Element)(a[c][i:]), (*[4]Element)(b[c][i:])
			difference |= (x[0] ^ y[0]) | (x[1] ^ y[1]) | (x[2] ^ y[2]) | (x[3] ^ y[3])
		}
	}
	return ^ct.NonZero(difference)
}
