package hqc

import (
	"crypto/subtle"
	"encoding/binary"
	"sync"

	"github.com/rqctls/rqctls/internal/bitmat"
	"github.com/rqctls/rqctls/internal/clmul"
	"github.com/rqctls/rqctls/internal/keccak"
)

// A ring is GF(2)[X] / (X^n - 1).
type ring struct {
	n          int
	vectorSize int        // bytes on the wire
	lastByte   byte       // the bits in use of the last of those
	factorSize int        // bytes that a product reads
	spaces     *sync.Pool // of room for a product and its scratch
}

// A vector is a ring element, lowest bit first, padded with zeros for the kernels.
type vector []byte

func roundUp(n, step int) int { return (n + step - 1) / step * step }

func newRing(n int) ring {
	size := (n + 7) / 8
	factorSize := roundUp(size, clmul.BlockSize)
	return ring{n, size, 1<<(n%8) - 1, factorSize, &sync.Pool{New: func() any {
		return new(make([]byte, 2*factorSize+clmul.ScratchSize(factorSize)))
	}}}
}

func (r *ring) newVector() vector { return make(vector, roundUp(r.factorSize, bitmat.FlipStride)) }

func (r *ring) fromBytes(encoded []byte) vector {
	v := r.newVector()
	copy(v, encoded)
	v[r.vectorSize-1] &= r.lastByte
	return v
}

func (r *ring) uniform(seed []byte) vector {
	v := r.newVector()
	keccak.SHAKE256(v[:r.vectorSize], seed, domainXOF)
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
	space := r.spaces.Get().(*[]byte)
	defer r.spaces.Put(space)
	product := (*space)[:2*r.factorSize]
	clmul.MulPoly(product, a[:r.factorSize], b[:r.factorSize], (*space)[len(product):])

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
