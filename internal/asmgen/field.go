package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// A field is a clmul.Field held in registers.
type field struct {
	unit
	degree, headroom, mask vec
	taps, spills           [3]vec
}

func loadField(u unit) field {
	p := pointer("f")
	at := func(index int) vec { return u.low(p.Offset(8 * index)) }
	f := field{unit: u, degree: at(0), headroom: at(1), mask: at(8)}
	for i := range 3 {
		f.taps[i], f.spills[i] = at(2+i), at(5+i)
	}
	if u == sse {
		PUNPCKLQDQ(f.mask, f.mask)
	}
	return f
}

// reduce takes the products for the even and the odd entries of a vector.
func (f field) reduce(even, odd vec) vec {
	lo, hi := f.lowWords(even, odd), f.highWords(even, odd)
	return f.addOverflow(lo, f.xor(f.right(lo, f.degree), f.left(hi, f.headroom)))
}

// addOverflow folds over, the part of a product above z^m, into the rest.
func (f field) addOverflow(lo, over vec) vec {
	over = f.fold(over, f.right, f.spills)
	return f.and(f.xor(lo, f.fold(over, f.left, f.taps)), f.mask)
}

func (f field) fold(v vec, shift func(v, count vec) vec, counts [3]vec) vec {
	first := f.xor(v, shift(v, counts[0]))
	return f.xor(first, f.xor(shift(v, counts[1]), shift(v, counts[2])))
}

func combine(u unit) {
	kernel("combine"+u.suffix, "func(f *[10]uint64, dst *[64]uint64, n int, vectors *[64]uint64, scalars []uint64)")
	f, dst, vectors, n := loadField(u), pointer("dst"), pointer("vectors"), roundUpTo4(word("n"))
	scalars, terms := slice("scalars")

	Label("entries")
	even, odd := u.zero(), u.zero()
	vector, scalar, left := mem{Base: copyOf(vectors.Base)}, mem{Base: copyOf(scalars.Base)}, copyOf(terms)
	Label("term")
	v, s := u.load(vector), u.low(scalar)
	u.add(even, u.clmul(v, s, 0x00))
	u.add(odd, u.clmul(v, s, 0x01))
	ADDQ(imm32(512), vector.Base)
	ADDQ(imm8(8), scalar.Base)
	countDown(left, 1, "term")

	u.move(f.reduce(even, odd), dst)
	ADDQ(imm8(8*u.words), vectors.Base)
	ADDQ(imm8(8*u.words), dst.Base)
	countDown(n, u.words, "entries")
	u.ret()
}

// scale shifts its scalar to the top of the word, so that each product splits at z^m by itself.
func scale(u unit) {
	kernel("scale"+u.suffix, "func(f *[10]uint64, dst, src *[64]uint64, n int, scalar uint64)")
	f, dst, src, n := loadField(u), pointer("dst"), pointer("src"), roundUpTo4(word("n"))
	s := u.left(u.low(operand.NewParamAddr("scalar", 32)), f.headroom)
	Label("entries")
	v := u.load(src)
	even, odd := u.clmul(v, s, 0x00), u.clmul(v, s, 0x01)
	u.move(f.addOverflow(u.right(u.lowWords(even, odd), f.headroom), u.highWords(even, odd)), dst)
	ADDQ(imm8(8*u.words), src.Base)
	ADDQ(imm8(8*u.words), dst.Base)
	countDown(n, u.words, "entries")
	u.ret()
}

func square(u unit) {
	kernel("square"+u.suffix, "func(f *[10]uint64, dst, src *[64]uint64, n int)")
	f, dst, src, n := loadField(u), pointer("dst"), pointer("src"), roundUpTo4(word("n"))
	Label("entries")
	v := u.load(src)
	u.move(f.reduce(u.clmul(v, v, 0x00), u.clmul(v, v, 0x11)), dst)
	ADDQ(imm8(8*u.words), src.Base)
	ADDQ(imm8(8*u.words), dst.Base)
	countDown(n, u.words, "entries")
	u.ret()
}

func frobeniusMul() {
	kernel("frobeniusMulCLMUL", "func(f *[10]uint64, a uint64, k int, b uint64) uint64")
	f, k, a, b := loadField(sse), word("k"), XMM(), XMM()
	MOVQ(word("a"), a)
	MOVQ(word("b"), b)
	multiplyBy := func(factor vec) {
		product := sse.clmul(a, factor, 0x00)
		MOVO(f.reduce(product, product), a)
	}
	TESTQ(k, k)
	JZ(label("multiply"))
	Label("square")
	multiplyBy(a)
	countDown(k, 1, "square")
	Label("multiply")
	multiplyBy(b)
	storeLowWord(a, 0)
	RET()
}

func mulWord() {
	TEXT("mulCLMUL", NOSPLIT, "func(a, b uint64) (hi, lo uint64)")
	a, b := XMM(), XMM()
	MOVQ(word("a"), a)
	MOVQ(word("b"), b)
	product := sse.clmul(a, b, 0x00)
	storeLowWord(sse.wordDown(product), 0)
	storeLowWord(product, 1)
	RET()
}

func storeLowWord(v vec, result int) {
	r := GP64()
	MOVQ(v, r)
	Store(r, ReturnIndex(result))
}
