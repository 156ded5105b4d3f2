//go:build !purego

// Written by hand: avo generates only amd64.

#include "textflag.h"

// LOAD_FIELD puts the modulus without z^m, shifted to the top of the word, in
// V31, and 64-m in R20.
#define LOAD_FIELD(f) \
	MOVD 8(f), R20;   \
	MOVD 72(f), R21;  \
	LSL  R20, R21;    \
	VDUP R21, V31.D2

// REDUCE takes in V0 a product of which one factor was shifted up by 64-m, so
// that its high word is the part above z^m. Two folds leave the remainder, still
// shifted, in the low word.
#define REDUCE \
	VPMULL2 V31.D2, V0.D2, V1.Q1;   \
	VPMULL2 V31.D2, V1.D2, V2.Q1;   \
	VEOR    V1.B16, V0.B16, V0.B16; \
	VEOR    V2.B16, V0.B16, V0.B16

// MULTIPLY sets a to a·b.
#define MULTIPLY(a, b) \
	LSL    R20, b, R21;         \
	FMOVD  a, F0;               \
	FMOVD  R21, F1;             \
	VPMULL V1.D1, V0.D1, V0.Q1; \
	REDUCE;                     \
	FMOVD  F0, a;               \
	LSR    R20, a

// func mulCLMUL(a, b uint64) (hi, lo uint64)
TEXT ·mulCLMUL(SB), NOSPLIT, $0-32
	FMOVD  a+0(FP), F0
	FMOVD  b+8(FP), F1
	VPMULL V1.D1, V0.D1, V0.Q1
	VMOV   V0.D[1], R0
	MOVD   R0, hi+16(FP)
	FMOVD  F0, lo+24(FP)
	RET

// func combineCLMUL(f *[10]uint64, dst *Vector, n int, vectors *Vector, scalars []uint64)
TEXT ·combineCLMUL(SB), NOSPLIT, $0-56
	MOVD f+0(FP), R0
	LOAD_FIELD(R0)
	MOVD dst+8(FP), R0
	MOVD n+16(FP), R1
	MOVD vectors+24(FP), R2
	ADD  $3, R1
	AND  $~3, R1

pair:
	MOVD R2, R3
	MOVD scalars_base+32(FP), R4
	MOVD scalars_len+40(FP), R5
	VEOR V0.B16, V0.B16, V0.B16
	VEOR V3.B16, V3.B16, V3.B16

term:
	MOVD.P  8(R4), R6
	LSL     R20, R6
	VDUP    R6, V4.D2
	VLD1    (R3), [V5.D2]
	VPMULL  V4.D1, V5.D1, V1.Q1
	VPMULL2 V4.D2, V5.D2, V2.Q1
	VEOR    V1.B16, V0.B16, V0.B16
	VEOR    V2.B16, V3.B16, V3.B16
	ADD     $512, R3
	SUB     $1, R5
	CBNZ    R5, term

	REDUCE
	FMOVD F0, R6
	VMOV  V3.B16, V0.B16
	REDUCE
	FMOVD F0, R7
	LSR   R20, R6
	LSR   R20, R7
	STP.P (R6, R7), 16(R0)
	ADD   $16, R2
	SUB   $2, R1
	CBNZ  R1, pair
	RET

// func squareCLMUL(f *[10]uint64, dst, src *Vector, n int)
TEXT ·squareCLMUL(SB), NOSPLIT, $0-32
	MOVD f+0(FP), R0
	LOAD_FIELD(R0)
	MOVD dst+8(FP), R0
	MOVD src+16(FP), R1
	MOVD n+24(FP), R2
	ADD  $3, R2
	AND  $~3, R2

entry:
	MOVD.P 8(R1), R3
	MULTIPLY(R3, R3)
	MOVD.P R3, 8(R0)
	SUB    $1, R2
	CBNZ   R2, entry
	RET

// func frobeniusMulCLMUL(f *[10]uint64, a uint64, k int, b uint64) uint64
TEXT ·frobeniusMulCLMUL(SB), NOSPLIT, $0-40
	MOVD f+0(FP), R0
	LOAD_FIELD(R0)
	MOVD a+8(FP), R0
	MOVD k+16(FP), R1
	MOVD b+24(FP), R2
	CBZ  R1, multiply

square:
	MULTIPLY(R0, R0)
	SUB  $1, R1
	CBNZ R1, square

multiply:
	MULTIPLY(R0, R2)
	MOVD R0, ret+32(FP)
	RET

// LIMB adds the product of V20 and the limb b to the 128 bits at R0, with the
// carry in V22. V21 is V20 with its words exchanged, and V29 is zero.
#define LIMB(b) \
	VPMULL  V20.D1, b.D1, V23.Q1;          \
	VPMULL  V21.D1, b.D1, V24.Q1;          \
	VPMULL2 V21.D2, b.D2, V25.Q1;          \
	VEOR    V25.B16, V24.B16, V24.B16;     \
	VEOR    V22.B16, V23.B16, V23.B16;     \
	VPMULL2 V20.D2, b.D2, V22.Q1;          \
	VEXT    $8, V24.B16, V29.B16, V25.B16; \
	VEXT    $8, V29.B16, V24.B16, V24.B16; \
	VEOR    V25.B16, V23.B16, V23.B16;     \
	VEOR    V24.B16, V22.B16, V22.B16;     \
	VLD1    (R0), [V25.B16];               \
	VEOR    V25.B16, V23.B16, V23.B16;     \
	VST1.P  [V23.B16], 16(R0)

// func mulBlockCLMUL(dst *[288]byte, a, b *[144]byte)
TEXT ·mulBlockCLMUL(SB), NOSPLIT, $0-24
	MOVD   dst+0(FP), R0
	MOVD   a+8(FP), R1
	MOVD   b+16(FP), R2
	VLD1.P 64(R2), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1.P 64(R2), [V4.B16, V5.B16, V6.B16, V7.B16]
	VLD1   (R2), [V8.B16]
	VEOR   V29.B16, V29.B16, V29.B16
	MOVD   $9, R3

clear:
	STP.P (ZR, ZR), 16(R0)
	SUB   $1, R3
	CBNZ  R3, clear
	SUB   $144, R0
	MOVD  $9, R3

row:
	VLD1.P 16(R1), [V20.B16]
	VEXT   $8, V20.B16, V20.B16, V21.B16
	VEOR   V22.B16, V22.B16, V22.B16
	LIMB(V0)
	LIMB(V1)
	LIMB(V2)
	LIMB(V3)
	LIMB(V4)
	LIMB(V5)
	LIMB(V6)
	LIMB(V7)
	LIMB(V8)
	VST1   [V22.B16], (R0)
	SUB    $128, R0
	SUB    $1, R3
	CBNZ   R3, row
	RET
