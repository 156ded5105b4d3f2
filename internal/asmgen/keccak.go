package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// roundConstants runs the shift register of FIPS 202, section 3.2.5.
func roundConstants() (constants [24]uint64) {
	register := byte(1)
	for round := range constants {
		for j := range 7 {
			constants[round] |= uint64(register&1) << (1<<j - 1)
			register = register<<1 ^ register>>7*0x71
		}
	}
	return constants
}

// rotations are the offsets of ρ (section 3.2.2), by x and y.
func rotations() (offsets [5][5]int) {
	for t, x, y := 0, 1, 0; t < 24; t, x, y = t+1, y, (2*x+3*y)%5 {
		offsets[x][y] = (t + 1) * (t + 2) / 2 % 64
	}
	return offsets
}

func lane(state mem, x, y int) mem { return state.Offset(8 * (5*y + x)) }

// permute is Keccak-f[1600]. Rounds go from the state to the stack and back.
func permute() {
	table := roundConstants()
	constants := constant("roundConstants", table[:]...)
	kernel("permuteBMI", "func(state *[200]byte)")
	state, spare, next, end := pointer("state"), AllocLocal(200), mem{Base: GP64()}, AllocLocal(8)
	LEAQ(constants.Offset(8*len(table)), next.Base)
	MOVQ(next.Base, end)
	LEAQ(constants, next.Base)

	var lastRow [5]reg.Register
	for x := range lastRow {
		lastRow[x] = GP64()
		MOVQ(lane(state, x, 4), lastRow[x])
	}
	Label("rounds")
	round(spare, state, next, lastRow)
	round(state, spare, next.Offset(8), lastRow)
	ADDQ(imm8(16), next.Base)
	CMPQ(next.Base, end)
	JNE(label("rounds"))
	RET()
}

// round takes the last row of src in registers too, and leaves that of dst there.
func round(dst, src, roundConstant mem, lastRow [5]reg.Register) {
	// θ
	parities := lastRow
	for y := range 4 {
		for x, parity := range parities {
			XORQ(lane(src, x, y), parity)
		}
	}
	var effects [5]reg.Register
	for x := range effects {
		effects[x] = GP64()
		RORXQ(imm8(63), parities[(x+1)%5], effects[x])
		XORQ(parities[(x+4)%5], effects[x])
	}
	for y := range 5 {
		// ρ and π
		var row [5]reg.Register
		for x := range row {
			from := (x + 3*y) % 5
			if row[x] = effects[from]; y < 4 {
				row[x] = GP64()
				MOVQ(lane(src, from, x), row[x])
				XORQ(effects[from], row[x])
			} else {
				XORQ(lane(src, from, x), row[x])
			}
			if offset := rotations()[from][x]; offset != 0 {
				RORXQ(imm8(64-offset), row[x], row[x])
			}
		}
		// χ and ι
		for x := range row {
			out := lastRow[x]
			if y < 4 {
				out = GP64()
			}
			ANDNQ(row[(x+2)%5], row[(x+1)%5], out)
			if XORQ(row[x], out); x == 0 && y == 0 {
				XORQ(roundConstant, out)
			}
			MOVQ(out, lane(dst, x, y))
		}
	}
}
