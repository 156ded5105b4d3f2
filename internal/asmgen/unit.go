package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	op    = operand.Op
	mem   = operand.Mem
	imm8  = operand.U8
	imm32 = operand.U32
	label = operand.LabelRef
	vec   = reg.VecVirtual
)

// A unit is SSE or AVX2 behind one three-operand face, so that a kernel is
// written once for both widths.
type unit struct {
	suffix string
	words  int
}

var (
	sse = unit{"CLMUL", 2}
	avx = unit{"Wide", 4}
)

// kernel starts a function whose pointers do not escape.
func kernel(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func word(name string) reg.Register { return Load(Param(name), GP64()) }
func pointer(name string) mem       { return mem{Base: word(name)} }

func slice(name string) (mem, reg.Register) {
	return mem{Base: Load(Param(name).Base(), GP64())}, Load(Param(name).Len(), GP64())
}

func copyOf(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// countDown ends a loop that runs until n, less step each time, is used up.
func countDown(n reg.Register, step int, loop string) {
	SUBQ(imm32(step), n)
	JG(label(loop))
}

func (u unit) register() vec {
	if u == avx {
		return YMM()
	}
	return XMM()
}

func (u unit) move(from, to op) {
	if u == avx {
		VMOVDQU(from, to)
	} else {
		MOVOU(from, to)
	}
}

func (u unit) load(from op) vec {
	v := u.register()
	u.move(from, v)
	return v
}

// apply returns a new register that holds a combined with b.
func (u unit) apply(a vec, b op, narrow func(b, a op), wide func(b, a, out op)) vec {
	out := u.register()
	if u == avx {
		wide(b, a, out)
	} else {
		MOVO(a, out)
		narrow(b, out)
	}
	return out
}

func variadic(instruction func(...op)) func(b, a, out op) {
	return func(b, a, out op) { instruction(b, a, out) }
}

func (u unit) xor(a vec, b op) vec    { return u.apply(a, b, PXOR, VPXOR) }
func (u unit) and(a vec, b op) vec    { return u.apply(a, b, PAND, VPAND) }
func (u unit) left(a, count vec) vec  { return u.apply(a, count, PSLLQ, variadic(VPSLLVQ)) }
func (u unit) right(a, count vec) vec { return u.apply(a, count, PSRLQ, variadic(VPSRLVQ)) }
func (u unit) lowWords(a, b vec) vec  { return u.apply(a, b, PUNPCKLQDQ, variadic(VPUNPCKLQDQ)) }
func (u unit) highWords(a, b vec) vec { return u.apply(a, b, PUNPCKHQDQ, variadic(VPUNPCKHQDQ)) }
func (u unit) wordUp(a vec) vec       { return u.apply(a, imm8(8), PSLLDQ, VPSLLDQ) }
func (u unit) wordDown(a vec) vec     { return u.apply(a, imm8(8), PSRLDQ, VPSRLDQ) }

// clmul multiplies, in each 128-bit lane, the words of a and b that which names.
func (u unit) clmul(a, b vec, which imm8) vec {
	return u.apply(a, b,
		func(b, a op) { PCLMULQDQ(which, b, a) },
		func(b, a, out op) { VPCLMULQDQ(which, b, a, out) })
}

func (u unit) add(sum vec, b op) {
	if u == avx {
		VPXOR(b, sum, sum)
	} else {
		PXOR(b, sum)
	}
}

func (u unit) zero() vec {
	v := u.register()
	u.add(v, v)
	return v
}

// low puts a word at the bottom of each lane, where shifts and clmul look for it.
func (u unit) low(from mem) vec {
	v := u.register()
	if u == avx {
		VPBROADCASTQ(from, v)
	} else {
		MOVQ(from, v)
	}
	return v
}

func (u unit) ret() {
	if u == avx {
		VZEROUPPER()
	}
	RET()
}

func roundUpTo4(n reg.Register) reg.Register {
	ADDQ(imm8(3), n)
	ANDQ(operand.I8(-4), n)
	return n
}
