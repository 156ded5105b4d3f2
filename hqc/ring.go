package hqc

import (
	"crypto/sha3"
	"crypto/subtle"
	"encoding/binary"

	"github.com/rqctls/rqctls/internal/bitmat"
	"github.com/rqctls/rqctls/internal/clmul"
)

// A ring is GF(2)[X] / (X^n - 1).
type ring struct {
	n          int
	vectorSize int  // bytes on the wire
	lastByte   byte // the bits in use of the last of those
	factorSize int  // bytes that a product reads
}

// A vector is a ring element, lowest bit first, padded with zeros for the kernels.
type vector []byte

func roundUp(n, step int) int { return (n + step - 1) / step * step }

func newRing(n int) ring {
	size := (n + 7) / 8
	return ring{n, size, 1<<(n%8) - 1, roundUp(size, clmul.BlockSize)}
}

func (r *ring) newVector() vector { return make(vector, roundUp(r.factorSize, bitmat.FlipStride)) }

func (r *ring) fromBytes(encoded []byte) vector {
	v := r.newVector()
	copy(v, encoded)
	v[r.vectorSize-1] &= r.lastByte
	return v
}

func (r *ring) uniform(stream *sha3.SHAKE) vector {
	v := r.newVector()
	stream.Read(v[:r.vectorSize])
	v[r.vectorSize-1] &= r.lastByte
	return v
}

func (r *ring) fromPositions(positions []uint32) vector {
	v := r.newVector()
	bitmat.Flip(v, positions)
	return v
}

// mulAdd adds a·b to sum, and then flips the bits at noise. The sparse factor is
// multiplied as a dense one: shifts by its positions would depend on secrets.
func (r *ring) mulAdd(sum, a, b vector, noise []uint32) {
	space := make([]byte, 2*r.factorSize+clmul.ScratchSize(r.factorSize))
	product := space[:2*r.factorSize]
	clmul.MulPoly(product, a[:r.factorSize], b[:r.factorSize], space[len(product):])

	// X^n is 1, so the bits from n on are added to those from 0 on.
	high, shift := product[r.n/8:], uint(r.n%8)
	for i := 0; i < r.vectorSize; i += 8 {
		wrapped := binary.LittleEndian.Uint64(high[i:])>>shift | uint64(high[i+8])<<(64-shift)
		binary.LittleEndian.PutUint64(sum[i:], binary.LittleEndian.Uint64(sum[i:])^wrapped)
	}
	product[r.vectorSize-1] &= r.lastByte
	subtle.XORBytes(sum, sum, product[:r.vectorSize])
	if noise != nil {
		bitmat.Flip(sum, noise)
	}
}
