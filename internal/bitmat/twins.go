package bitmat

import (
	"encoding/binary"

	"github.com/rqctls/rqctls/internal/ct"
)

// transposeGo swaps ever smaller off-diagonal blocks.
func transposeGo(dst, src *Matrix, rows int) {
	m := *src
	swapBlocks(&m, 32, 0x00000000ffffffff)
	swapBlocks(&m, 16, 0x0000ffff0000ffff)
	swapBlocks(&m, 8, 0x00ff00ff00ff00ff)
	swapBlocks(&m, 4, 0x0f0f0f0f0f0f0f0f)
	swapBlocks(&m, 2, 0x3333333333333333)
	swapBlocks(&m, 1, 0x5555555555555555)
	copy(dst[:], m[:(rows+7)&^7])
}

func swapBlocks(m *Matrix, size uint, left uint64) {
	for i := uint(0); i < 64; i = (i + size + 1) &^ size {
		top, bottom := &m[i], &m[(i+size)%64]
		difference := (*top>>size ^ *bottom) & left
		*top ^= difference << size
		*bottom ^= difference
	}
}

func addProductGo(dst *Matrix, rows int, selectors, words []uint64) {
	for j, selector := range selectors {
		word := words[j]
		for i := range dst[:(rows+3)&^3] {
			dst[i] ^= word & ct.Bit(selector)
			selector >>= 1
		}
	}
}

func eliminateGo(m *[3]Matrix, pivot, rows int, column uint64) {
	a, b, c := m[0][pivot], m[1][pivot], m[2][pivot]
	for i := pivot &^ 3; i < (rows+3)&^3; i++ {
		hit := ct.NonZero(m[0][i] & column)
		m[0][i] ^= a & hit
		m[1][i] ^= b & hit
		m[2][i] ^= c & hit
	}
}

func flipGo(dst []byte, positions []uint32) {
	for _, position := range positions {
		word, bit := uint64(position/32), uint64(uint32(1)<<(position%32))
		for i := range len(dst) / 4 {
			chunk := dst[4*i : 4*i+4]
			flipped := binary.LittleEndian.Uint32(chunk) ^ uint32(bit&ct.Equal(uint64(i), word))
			binary.LittleEndian.PutUint32(chunk, flipped)
		}
	}
}
