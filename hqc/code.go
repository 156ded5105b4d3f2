package hqc

import (
	"encoding/binary"

	"github.com/rqctls/rqctls/internal/ct"
)

// A code is Reed-Solomon outside. Inside, each of its bytes becomes copies of a
// 128-bit word of the Reed-Muller code RM(1, 7).
type code struct {
	reedSolomon
	copies int
}

const innerSize = 16 // bytes

func newCode(length, messageSize, copies int) code {
	return code{newReedSolomon(length, messageSize), copies}
}

func (c *code) codewordSize() int { return c.length * c.copies * innerSize }

func (c *code) encode(word, message []byte) {
	for _, symbol := range c.encodeOuter(message) {
		lo, hi := encodeInner(symbol)
		for range c.copies {
			binary.LittleEndian.PutUint64(word, lo)
			binary.LittleEndian.PutUint64(word[8:], hi)
			word = word[innerSize:]
		}
	}
}

func (c *code) decode(word []byte) (message []byte) {
	symbols, size := make([]byte, c.length), c.copies*innerSize
	for i := range symbols {
		symbols[i] = decodeInner(word[i*size : (i+1)*size])
	}
	return c.decodeOuter(symbols)
}

// encodeInner sets bit j to bit 7 of symbol plus the parity of symbol AND j.
func encodeInner(symbol byte) (lo, hi uint64) {
	lo = ct.Bit(uint64(symbol >> 7))
	for i, row := range [...]uint64{
		0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0,
		0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000,
	} {
		lo ^= row & ct.Bit(uint64(symbol>>i))
	}
	return lo, lo ^ ct.Bit(uint64(symbol>>6))
}

// Four 16-bit numbers share a word, and never carry into each other.
const (
	lanes     = 0x0001000100010001
	evenLanes = 0x0000ffff0000ffff
)

// decodeInner returns the nearest codeword's symbol, the lowest one on a tie. A
// Hadamard transform gives the distances to all 128 words that have bit 7 clear.
func decodeInner(copies []byte) byte {
	// Lane l of word w counts the ones at position 4w + l.
	var distances [32]uint64
	for i, b := range copies {
		const spread = 1 | 1<<15 | 1<<30 | 1<<45
		distances[2*i%32] += uint64(b&15) * spread & lanes
		distances[(2*i+1)%32] += uint64(b>>4) * spread & lanes
	}
	// Each step joins two halves of size bits: the second is compared once as it is,
	// and once complemented.
	size := uint64(len(copies) / innerSize)
	for w, d := range distances {
		a, b := d&evenLanes, d>>16&evenLanes
		d = a + b | (a+size*(lanes&evenLanes)-b)<<16
		a, b = d&0xffffffff, d>>32
		distances[w] = a + b | (a+2*size*0x10001-b)<<32
	}
	size *= 4
	for step := 1; step < len(distances); step, size = 2*step, 2*size {
		for w := 0; w < len(distances); w = (w + step + 1) &^ step {
			a, b := distances[w], distances[(w+step)%32]
			distances[w], distances[(w+step)%32] = a+b, a+size*lanes-b
		}
	}

	best := uint64(1) << 32 // a distance, then the low 7 bits of its symbol, then bit 7
	for w, d := range distances {
		for l := range 4 {
			distance := d >> (16 * l) & 0xffff
			candidate := smaller(distance<<8, (size-distance)<<8|1) | uint64(4*w+l)<<1
			best = smaller(best, candidate)
		}
	}
	return byte(best)>>1 | byte(best)<<7
}

func smaller(a, b uint64) uint64 { return ct.Select(ct.Less(a, b), a, b) }
