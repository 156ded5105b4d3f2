package hqc

import (
	"encoding/binary"

	"github.com/rqctls/rqctls/internal/ct"
)

// A row is up to 96 elements of GF(256) = GF(2)[a] / 0x11D, eight to a word, so
// that one pass of shifts and masks multiplies them all. No table is indexed.
type row [12]uint64

const eachByte = 0x0101010101010101

// mul8 multiplies eight pairs of elements.
func mul8(x, y uint64) (product uint64) {
	for range 8 {
		product ^= x & (y & eachByte * 0xff)
		x, y = x&^(0x80*eachByte)<<1^x>>7&eachByte*0x1d, y>>1
	}
	return product
}

func mul(x, y byte) byte { return byte(mul8(uint64(x), uint64(y))) }

// invert8 raises eight elements to the power 254.
func invert8(x uint64) uint64 {
	inverse := uint64(eachByte)
	for range 7 {
		x = mul8(x, x)
		inverse = mul8(inverse, x)
	}
	return inverse
}

func (r *row) at(i int) byte     { return byte(r[i/8] >> (i % 8 * 8)) }
func (r *row) add(i int, x byte) { r[i/8] ^= uint64(x) << (i % 8 * 8) }

// addScaled adds x times the first n elements of other, rounded up to whole words.
func (r *row) addScaled(x byte, other *row, n int) {
	for i := range (n + 7) / 8 {
		r[i] ^= mul8(other[i], uint64(x)*eachByte)
	}
}

// shiftIn moves every element up one place, and puts x first.
func (r *row) shiftIn(x byte) {
	for i, word := range r {
		r[i], x = word<<8|uint64(x), byte(word>>56)
	}
}

// dot returns the inner product of the first n elements, rounded up to whole words.
func (r *row) dot(other *row, n int) byte {
	var sum uint64
	for i := range (n + 7) / 8 {
		sum ^= mul8(r[i], other[i])
	}
	sum ^= sum >> 32
	sum ^= sum >> 16
	return byte(sum ^ sum>>8)
}

// A reedSolomon code is systematic, with the message last. Its generator has the
// roots a, a², and so on, one for each parity byte.
type reedSolomon struct {
	length, messageSize, parity int

	generator row
	syndromes []row // those of a 1 at each position
	powers    []row // powers[k] has a^(-ik) at position i
}

func newReedSolomon(length, messageSize int) reedSolomon {
	c := reedSolomon{length: length, messageSize: messageSize, parity: length - messageSize, generator: row{1}}
	exp := [255]byte{1}
	for i := 1; i < len(exp); i++ {
		exp[i] = mul(exp[i-1], 2)
	}
	c.syndromes, c.powers = make([]row, length), make([]row, c.parity)
	for k := range c.parity {
		before := c.generator
		c.generator.shiftIn(0)
		c.generator.addScaled(exp[k+1], &before, c.parity)
		for i := range length {
			c.syndromes[i].add(k, exp[i*(k+1)%255])
			c.powers[k].add(i, exp[(255-i*k%255)%255])
		}
	}
	return c
}

func (c *reedSolomon) encodeOuter(message []byte) []byte {
	var remainder row
	for i := len(message) - 1; i >= 0; i-- {
		top := message[i] ^ remainder.at(c.parity-1)
		remainder.shiftIn(0)
		remainder.addScaled(top, &c.generator, c.parity)
	}
	var word []byte
	for _, eight := range remainder {
		word = binary.LittleEndian.AppendUint64(word, eight)
	}
	return append(word[:c.parity], message...)
}

// decodeOuter corrects up to parity/2 bytes. With more, it returns anything.
func (c *reedSolomon) decodeOuter(word []byte) (message []byte) {
	var syndromes row
	for i, symbol := range word {
		syndromes.addScaled(symbol, &c.syndromes[i], c.parity)
	}
	radius, locator := c.parity/2, c.berlekampMassey(&syndromes)

	// Forney's formula: where the locator vanishes, the error is evaluator / locator′,
	// and the evaluator is the low part of locator·syndromes.
	var window, located, numerators, denominators row
	for k := range radius + 1 {
		window.shiftIn(syndromes.at(k))
		located.addScaled(locator.at(k), &c.powers[k], c.length)
		if k < radius {
			numerators.addScaled(locator.dot(&window, k+1), &c.powers[k], c.length)
		}
		if k%2 == 1 {
			denominators.addScaled(locator.at(k), &c.powers[k-1], c.length)
		}
	}
	for i := c.parity / 8; i < (c.length+7)/8; i++ {
		numerators[i] = mul8(numerators[i], invert8(denominators[i]))
	}
	for i := c.parity; i < c.length; i++ {
		word[i] ^= numerators.at(i) &^ byte(ct.NonZero(uint64(located.at(i))))
	}
	return word[c.parity:]
}

// berlekampMassey returns a multiple of the error locator. It cross-multiplies
// where the textbook divides, and chooses by mask where that branches.
func (c *reedSolomon) berlekampMassey(syndromes *row) (locator row) {
	size := c.parity/2 + 1
	var previous, window row
	locator[0], previous[0] = 1, 1
	degree, previousDiscrepancy := uint64(0), uint64(1)
	for step := range c.parity {
		window.shiftIn(syndromes.at(step))
		previous.shiftIn(0)
		discrepancy := locator.dot(&window, size)
		var next row
		next.addScaled(byte(previousDiscrepancy), &locator, size)
		next.addScaled(discrepancy, &previous, size)

		grows := ct.NonZero(uint64(discrepancy)) &^ ct.Less(uint64(step), 2*degree)
		for i := range previous {
			previous[i] = ct.Select(grows, locator[i], previous[i])
		}
		degree = ct.Select(grows, uint64(step)+1-degree, degree)
		previousDiscrepancy = ct.Select(grows, uint64(discrepancy), previousDiscrepancy)
		locator = next
	}
	return locator
}
