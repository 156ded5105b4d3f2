package hqc

import (
	"crypto/sha3"
	"encoding/binary"

	"github.com/rqctls/rqctls/internal/ct"
	"github.com/rqctls/rqctls/internal/keccak"
)

// keyPositions draws the private key's positions by rejection, as the specification
// demands. Its time tells how many candidates it threw away, and nothing of those it kept.
func (p *set) keyPositions(seed []byte) (y, x []uint32) {
	stream := sha3.NewSHAKE256()
	stream.Write(seed)
	stream.Write(domainXOF)
	return p.drawByRejection(stream), p.drawByRejection(stream)
}

func (p *set) drawByRejection(stream *sha3.SHAKE) []uint32 {
	n, positions := uint64(p.n), make([]uint32, 0, p.keyWeight)
	reciprocal, limit := 1<<40/n+1, 1<<24/n*n // exact for values below 2^24, as n is below 2^16
	for len(positions) < p.keyWeight {
		var drawn [4]byte
		stream.Read(drawn[:3])
		value := uint64(binary.LittleEndian.Uint32(drawn[:]))
		position := uint32(value - value*reciprocal>>40*n)
		if isKept(ct.Less(value, limit) &^ contains(positions, position)) {
			positions = append(positions, position)
		}
	}
	return positions
}

// isKept holds the one branch on a secret, in a function of its own, so that the
// Valgrind check can allow it and nothing else.
//
//go:noinline
func isKept(verdict ct.Mask) bool {
	for range verdict & 1 {
		return true
	}
	return false
}

func (p *set) noisePositions(seed []byte) (r2, e, r1 []uint32) {
	size := 4 * p.noiseWeight
	stream := make([]byte, 3*size)
	keccak.SHAKE256(stream, seed, domainXOF)
	return p.distinct(stream), p.distinct(stream[size:]), p.distinct(stream[2*size:])
}

// distinct turns four bytes into each position, without retries.
func (p *set) distinct(drawn []byte) []uint32 {
	positions := make([]uint32, p.noiseWeight)
	for i := len(positions) - 1; i >= 0; i-- {
		position := uint64(i) + uint64(binary.LittleEndian.Uint32(drawn[4*i:]))*uint64(p.n-i)>>32
		// Later positions are all above i, so i itself is free.
		positions[i] = uint32(ct.Select(contains(positions[i+1:], uint32(position)), uint64(i), position))
	}
	return positions
}

func contains(positions []uint32, position uint32) ct.Mask {
	var borrows uint64
	for _, other := range positions {
		borrows |= uint64(other^position) - 1
	}
	return ct.Bit(borrows >> 63)
}
