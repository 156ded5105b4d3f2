package main

import . "github.com/mmcloughlin/avo/build"

// limbs is clmul.BlockSize in 128-bit limbs.
const limbs = 9

// mulBlock scans the product limb by limb. A limb product takes three clmuls, by
// Karatsuba, and their recombination is linear, so it is done once for each sum.
// On AVX2 the upper lane works on the next limb of b, and so of the product.
func mulBlock(u unit) {
	TEXT("mulBlock"+u.suffix, 0, "func(dst *[288]byte, a, b *[144]byte)")
	Pragma("noescape")
	dst, a, b := pointer("dst"), pointer("a"), pointer("b")
	lanes := u.words / 2
	sumsA, sumsB := AllocLocal(16*limbs), AllocLocal(16*(limbs+1))

	// fromB loads limb j and, on AVX2, limb j+1 or zero.
	fromB := func(base mem, j int) vec {
		if u == avx && j == limbs-1 {
			v := u.zero()
			VMOVDQU(base.Offset(16*j), v.AsX())
			return v
		}
		return u.load(base.Offset(16 * j))
	}
	fromA := func(base mem, i int) vec {
		if u == sse {
			return u.load(base.Offset(16 * i))
		}
		v := YMM()
		VBROADCASTI128(base.Offset(16*i), v)
		return v
	}
	addWords := func(v vec) vec { return u.xor(v, u.wordDown(v)) }
	for i := range limbs {
		u.move(addWords(fromA(a, i)).AsX(), sumsA.Offset(16*i))
	}
	for j := 0; j < limbs; j += lanes {
		u.move(addWords(fromB(b, j)), sumsB.Offset(16*j))
	}

	carry, upperLane := u.zero(), u.zero()
	for k := range 2 * limbs {
		lo, mid, hi := u.zero(), u.zero(), u.zero()
		for j := 0; j < limbs; j += lanes {
			if i := k - j; 0 <= i && i < limbs {
				x, y := fromA(a, i), fromB(b, j)
				u.add(lo, u.clmul(x, y, 0x00))
				u.add(hi, u.clmul(x, y, 0x11))
				u.add(mid, u.clmul(fromA(sumsA, i), u.load(sumsB.Offset(16*j)), 0x00))
			}
		}
		u.add(mid, u.xor(lo, hi))
		limb := u.xor(u.xor(lo, carry), u.wordUp(mid))
		carry = u.xor(hi, u.wordDown(mid))
		if u == avx {
			next := YMM()
			VPERM2I128(imm8(0x81), limb, limb, next)
			u.add(limb, upperLane)
			upperLane = next
		}
		u.move(limb.AsX(), dst.Offset(16*k))
	}
	u.ret()
}
