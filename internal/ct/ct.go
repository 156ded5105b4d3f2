// Package ct turns comparisons into masks, so that code can choose between
// secret values without a branch.
package ct

import "math/bits"

// A Mask is all ones for true and zero for false.
type Mask = uint64

// Bit returns the mask of x's lowest bit.
func Bit(x uint64) Mask { return -(x & 1) }

// NonZero returns the mask of x != 0.
func NonZero(x uint64) Mask { return -((x | -x) >> 63) }

// Equal returns the mask of x == y.
func Equal(x, y uint64) Mask { return ^NonZero(x ^ y) }

// Less returns the mask of x < y.
func Less(x, y uint64) Mask {
	_, borrow := bits.Sub64(x, y, 0)
	return -borrow
}

// Select returns yes where m is set and no elsewhere.
func Select(m Mask, yes, no uint64) uint64 { return no ^ m&(yes^no) }

// Swap exchanges *x and *y if m is set.
func Swap(m Mask, x, y *uint64) {
	difference := m & (*x ^ *y)
	*x ^= difference
	*y ^= difference
}

// Lowest returns x with only its lowest set bit kept.
func Lowest(x uint64) uint64 { return x & -x }

// Copy copies src to dst, which is as long, if m is set.
func Copy(m Mask, dst, src []byte) {
	for i := range dst {
		dst[i] ^= byte(m) & (dst[i] ^ src[i])
	}
}
