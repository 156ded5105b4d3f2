package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

func constant(name string, words ...uint64) mem {
	m := GLOBL(name, RODATA|NOPTR)
	for i, w := range words {
		DATA(8*i, operand.U64(w))
	}
	return m
}

// transpose gathers byte c of 32 rows in one register, and VPMOVMSKB then peels
// off one column of bits at a time.
func transpose() {
	const low, high = 0x0b030a0209010800, 0x0f070e060d050c04
	interleave := constant("interleave", low, high, low, high)
	kernel("transposeAVX2", "func(dst, src *[64]uint64, rows int)")
	dst, src, rows := pointer("dst"), pointer("src"), word("rows")
	order := avx.load(interleave)

	for half := range 2 {
		var v [8]vec
		for i := range v {
			v[i] = YMM()
			VBROADCASTI128(src.Offset(256*half+16*i), v[i])
			VINSERTI128(imm8(1), src.Offset(256*half+128+16*i), v[i], v[i])
			VPSHUFB(order, v[i], v[i])
		}
		// Three perfect shuffles transpose 8 by 8 pairs of bytes.
		for range 3 {
			var next [8]vec
			for i := range 4 {
				next[2*i], next[2*i+1] = YMM(), YMM()
				VPUNPCKLWD(v[i+4], v[i], next[2*i])
				VPUNPCKHWD(v[i+4], v[i], next[2*i+1])
			}
			v = next
		}
		done := fmt.Sprint("done", half)
		for c, column := range v {
			CMPQ(rows, imm8(8*c))
			JLE(label(done))
			for bit := 7; bit >= 0; bit-- {
				bits := GP32()
				VPMOVMSKB(column, bits)
				MOVL(bits, dst.Offset(8*(8*c+bit)+4*half))
				if bit > 0 {
					VPADDB(column, column, column)
				}
			}
		}
		Label(done)
	}
	avx.ret()
}

func addProduct() {
	firstBits := constant("firstBits", 1, 2, 4, 8)
	kernel("addProductAVX2", "func(dst *[64]uint64, rows int, selectors, words []uint64)")
	dst, rows := pointer("dst"), word("rows")
	selectors, terms := slice("selectors")
	words := mem{Base: Load(Param("words").Base(), GP64())}
	bits := avx.load(firstBits)

	Label("rows")
	sum, j := avx.load(dst), copyOf(terms)
	Label("term")
	selected := avx.and(avx.low(selectors.Idx(j, 8).Offset(-8)), bits)
	VPCMPEQQ(bits, selected, selected)
	avx.add(sum, avx.and(selected, avx.low(words.Idx(j, 8).Offset(-8))))
	countDown(j, 1, "term")
	VMOVDQU(sum, dst)
	VPSLLQ(imm8(4), bits, bits)
	ADDQ(imm8(32), dst.Base)
	countDown(rows, 4, "rows")
	avx.ret()
}

func eliminate() {
	kernel("eliminateAVX2", "func(m *[3][64]uint64, pivot, rows int, column uint64)")
	m, i, rows, column, zero := pointer("m"), word("pivot"), word("rows"), YMM(), avx.zero()
	VMOVQ(word("column"), column.AsX())
	VPBROADCASTQ(column.AsX(), column)
	row := func(matrix int) mem { return m.Idx(i, 8).Offset(512 * matrix) }
	pivot := [3]vec{avx.low(row(0)), avx.low(row(1)), avx.low(row(2))}
	ANDQ(operand.I8(-4), i)

	Label("rows")
	miss := avx.and(column, row(0))
	VPCMPEQQ(zero, miss, miss)
	for matrix, p := range pivot {
		hit := YMM()
		VPANDN(p, miss, hit)
		VMOVDQU(avx.xor(hit, row(matrix)), row(matrix))
	}
	ADDQ(imm8(4), i)
	CMPQ(i, rows)
	JL(label("rows"))
	avx.ret()
}

// flip shifts a one by each position less each 32-bit word's first position.
// A count outside 0 to 31 gives zero, so only the right word gets a bit.
func flip() {
	const registers = 9 // bitmat.FlipStride / 32
	firstPositions := constant("firstPositions", 32<<32, 64|96<<32, 128|160<<32, 192|224<<32)
	kernel("flipAVX2", "func(dst []byte, positions []uint32)")
	dst, size := slice("dst")
	positions, count := slice("positions")
	start, one, step := avx.load(firstPositions), YMM(), YMM()
	VPCMPEQD(one, one, one)
	VPSRLD(imm8(31), one, one)
	VPSLLD(imm8(8), one, step)

	Label("stride")
	var sums [registers]vec
	for i := range sums {
		sums[i] = avx.load(dst.Offset(32 * i))
	}
	j, shift := copyOf(count), YMM()
	Label("position")
	VPBROADCASTD(positions.Idx(j, 4).Offset(-4), shift)
	VPSUBD(start, shift, shift)
	for _, sum := range sums {
		bit := YMM()
		VPSLLVD(shift, one, bit)
		avx.add(sum, bit)
		VPSUBD(step, shift, shift)
	}
	countDown(j, 1, "position")
	for i, sum := range sums {
		VMOVDQU(sum, dst.Offset(32*i))
		VPADDD(step, start, start)
	}
	ADDQ(imm32(32*registers), dst.Base)
	countDown(size, 32*registers, "stride")
	avx.ret()
}
