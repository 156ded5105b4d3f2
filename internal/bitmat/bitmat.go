// Package bitmat is constant-time linear algebra on binary matrices whose rows
// are machine words. Lengths and row numbers are public; all words may be secret.
package bitmat

import "github.com/rqctls/rqctls/internal/isa"

// A Matrix has 64 rows of 64 bits. Bit j of word i is the entry (i, j).
type Matrix = [64]uint64

// Transpose writes the first rows of src's transpose to dst, which is another
// matrix. It rounds rows, at least 1, up to a multiple of 8.
func Transpose(dst, src *Matrix, rows int) {
	if isa.Active.AVX2 {
		transposeAVX2(dst, src, rows)
	} else {
		transposeGo(dst, src, rows)
	}
}

// AddProduct adds words[j] to row i of dst wherever selectors[j] has bit i.
// It rounds rows, at least 1, up to a multiple of 4. There must be a selector.
func AddProduct(dst *Matrix, rows int, selectors, words []uint64) {
	if isa.Active.AVX2 {
		addProductAVX2(dst, rows, selectors, words[:len(selectors)])
	} else {
		addProductGo(dst, rows, selectors, words)
	}
}

// Eliminate is one step of Gaussian elimination on three matrices side by side.
// It adds row pivot to each row whose word in m[0] meets the mask column, from
// pivot rounded down to rows rounded up, both to a multiple of 4.
func Eliminate(m *[3]Matrix, pivot, rows int, column uint64) {
	if isa.Active.AVX2 {
		eliminateAVX2(m, pivot, rows, column)
	} else {
		eliminateGo(m, pivot, rows, column)
	}
}

// FlipStride is the number of bytes that Flip handles at a time.
const FlipStride = 288

// Flip flips the bits of dst at the secret positions, of which there is at least
// one. The length of dst is a positive multiple of FlipStride.
func Flip(dst []byte, positions []uint32) {
	if isa.Active.AVX2 {
		flipAVX2(dst, positions)
	} else {
		flipGo(dst, positions)
	}
}
