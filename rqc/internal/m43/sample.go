package m43

import (
	"crypto/sha3"
	"encoding/binary"

	"github.com/rqctls/rqctls/internal/bitmat"
	"github.com/rqctls/rqctls/internal/ct"
)

const maxBlocks = 3

// SampleUniform sets v to a uniform ring element.
func SampleUniform(v *Vector, stream *sha3.SHAKE) {
	readWords(v[:N], M, stream)
}

// SampleNoise draws blocks whose supports are independent of each other, and each
// of whose first columns has full rank. It reads a fixed amount from stream:
// retries would tell an attacker about the message that seeded it.
func SampleNoise(blocks []Block, columns int, stream *sha3.SHAKE) {
	var supportBuffer [maxBlocks*Weight + spareSupports]Element
	supports := supportBuffer[:len(blocks)*Weight+spareSupports]
	readWords(supports, M, stream)
	keepIndependent(supports, len(blocks)*Weight)

	const perColumn = Weight + spareRows
	var rowBuffer [maxBlocks * Columns * perColumn]uint64
	rows := rowBuffer[:len(blocks)*columns*perColumn]
	readWords(rows, N, stream)
	for b := range blocks {
		blocks[b].support = [Weight]Element(supports[b*Weight:])
		for c := range columns {
			keepIndependent(rows[:perColumn], Weight)
			blocks[b].rows[c], rows = [Weight]uint64(rows), rows[perColumn:]
		}
	}
}

// readWords takes each word from the low bits of the fewest whole bytes.
func readWords(words []uint64, bits uint, stream *sha3.SHAKE) {
	var buffer [N*((M+7)/8) + 8]byte
	size, mask := int(bits+7)/8, uint64(1)<<bits-1
	stream.Read(buffer[:len(words)*size])
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(buffer[i*size:]) & mask
	}
}

// keepIndependent moves to the front, in order, the first count candidates that
// are independent of those before them. Slots that none fills become zero.
func keepIndependent(candidates []uint64, count int) {
	var reduced, slots [maxBlocks*Weight + spareSupports]uint64
	rest := reduced[:copy(reduced[:], candidates)]
	nextSlot := uint64(1) // one bit, so that the slot is never an index
	for i, row := range rest {
		independent := ct.NonZero(row)
		slots[i] = nextSlot & independent
		nextSlot += slots[i]
		pivot := ct.Lowest(row)
		for j := i + 1; j < len(rest); j++ {
			rest[j] ^= row & hasBit(rest[j], pivot)
		}
	}
	var kept bitmat.Matrix
	bitmat.AddProduct(&kept, count, slots[:len(candidates)], candidates)
	copy(candidates, kept[:count])
}

// hasBit is ct.NonZero(word & bit), shortened for a bit that is not the top one.
func hasBit(word, bit uint64) ct.Mask { return ct.Mask(-int64(word&bit) >> 63) }
