package m43

import (
	"encoding/binary"

	"github.com/rqctls/rqctls/internal/bitmat"
	"github.com/rqctls/rqctls/internal/ct"
)

const (
	maxBlocks = 3
	perColumn = Weight + spareRows

	// A word takes the low bits of the fewest whole bytes.
	elementSize, rowSize         = (M + 7) / 8, (N + 7) / 8
	blockSupportSize, columnSize = Weight * elementSize, perColumn * rowSize
)

// How many random bytes the samplers take. These are fixed: retries would tell an
// attacker about the message that seeded them.
const (
	UniformSize         = N * elementSize
	KeyNoiseSize        = spareSupports*elementSize + 2*(blockSupportSize+columnSize)
	CiphertextNoiseSize = spareSupports*elementSize + 3*(blockSupportSize+Columns*columnSize)
)

// SampleUniform sets v to a uniform ring element.
func SampleUniform(v *Vector, random []byte) { readWords(v[:N], M, random) }

// SampleNoise draws blocks whose supports are independent of each other, and each
// of whose first columns has full rank.
func SampleNoise(blocks []Block, columns int, random []byte) {
	var buffer [maxBlocks*Weight + spareSupports]Element
	var supports, rows bitmat.Matrix
	candidates := buffer[:len(blocks)*Weight+spareSupports]
	random = readWords(candidates, M, random)
	keepIndependent(&supports, candidates, len(blocks)*Weight)
	for b := range blocks {
		blocks[b].support = [Weight]Element(supports[b*Weight:])
		for c := range columns {
			random = readWords(buffer[:perColumn], N, random)
			clear(rows[:Weight])
			keepIndependent(&rows, buffer[:perColumn], Weight)
			blocks[b].rows[c] = [Weight]uint64(rows[:])
		}
	}
}

func readWords(words []uint64, bits uint, random []byte) (rest []byte) {
	size, mask := int(bits+7)/8, uint64(1)<<bits-1
	for i := range words {
		// Two loads that overlap, so as not to read past the end.
		words[i] = (uint64(binary.LittleEndian.Uint32(random)) | uint64(binary.LittleEndian.Uint32(random[size-4:]))<<(8*(size-4)&63)) & mask
		random = random[size:]
	}
	return random
}

// keepIndependent puts in kept, which starts as zero, the first count candidates that
// are independent of those before them. Slots that none fills stay zero.
func keepIndependent(kept *bitmat.Matrix, candidates []uint64, count int) {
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
	bitmat.AddProduct(kept, count, slots[:len(candidates)], candidates)
}

// hasBit is ct.NonZero(word & bit), shortened for a bit that is not the top one.
func hasBit(word, bit uint64) ct.Mask { return ct.Mask(-int64(word&bit) >> 63) }
