package clmul

import (
	"crypto/subtle"
	"encoding/binary"

	"github.com/rqctls/rqctls/internal/isa"
)

// BlockSize is the length in bytes at which Karatsuba's recursion stops. Sixteen
// blocks just hold an HQC-1 vector, and 32 an HQC-3 vector.
const BlockSize = 144

// ScratchSize returns the scratch space that MulPoly needs for factors of size bytes.
func ScratchSize(size int) int {
	if size == BlockSize {
		return 0
	}
	return 4*lowHalf(size) + ScratchSize(lowHalf(size))
}

func lowHalf(size int) int { return (size/BlockSize + 1) / 2 * BlockSize }

// MulPoly sets dst to the product of a and b, which are stored lowest bit first.
// They have the same length, a multiple of BlockSize, and dst has twice that.
func MulPoly(dst, a, b, scratch []byte) {
	if len(a) == BlockSize {
		mulBlock((*[2 * BlockSize]byte)(dst), (*[BlockSize]byte)(a), (*[BlockSize]byte)(b))
		return
	}
	half := lowHalf(len(a))
	low, high := dst[:2*half], dst[2*half:2*len(a)]
	MulPoly(low, a[:half], b[:half], scratch)
	MulPoly(high, a[half:], b[half:], scratch)

	sumA, sumB, middle := scratch[:half], scratch[half:2*half], scratch[2*half:4*half]
	addHalves(sumA, a)
	addHalves(sumB, b)
	MulPoly(middle, sumA, sumB, scratch[4*half:])
	subtle.XORBytes(middle, middle, low)
	subtle.XORBytes(middle, middle, high)
	subtle.XORBytes(dst[half:], dst[half:], middle)
}

func addHalves(sum, p []byte) {
	n := subtle.XORBytes(sum, p[:len(sum)], p[len(sum):])
	copy(sum[n:], p[n:])
}

func mulBlock(dst *[2 * BlockSize]byte, a, b *[BlockSize]byte) {
	switch {
	case isa.Active.WideCLMUL:
		mulBlockWide(dst, a, b)
	case isa.Active.CLMUL:
		mulBlockCLMUL(dst, a, b)
	default:
		mulBlockGo(dst, a, b)
	}
}

// mulBlockGo takes one product for each pair of words, since
// a_i·b_j + a_j·b_i = (a_i + a_j)(b_i + b_j) + a_i·b_i + a_j·b_j.
func mulBlockGo(dst *[2 * BlockSize]byte, a, b *[BlockSize]byte) {
	const words = BlockSize / 8
	var x, y [words]uint64
	var product [2 * words]uint64
	for i := range words {
		x[i], y[i] = binary.LittleEndian.Uint64(a[8*i:]), binary.LittleEndian.Uint64(b[8*i:])
		hi, lo := mulGo(x[i], y[i])
		for j := range words {
			product[i+j] ^= lo
			product[i+j+1] ^= hi
		}
		for j := range i {
			hi, lo := mulGo(x[i]^x[j], y[i]^y[j])
			product[i+j] ^= lo
			product[i+j+1] ^= hi
		}
	}
	for i, word := range product {
		binary.LittleEndian.PutUint64(dst[8*i:], word)
	}
}
