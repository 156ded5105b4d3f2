#include "textflag.h"

// func request(arguments *[6]uintptr) uintptr
//
// On a real CPU the rotations cancel out. Valgrind takes them as a client request.
TEXT ·request(SB), NOSPLIT, $0-16
	MOVQ  arguments+0(FP), AX
	XORQ  DX, DX
	ROLQ  $3, DI
	ROLQ  $13, DI
	ROLQ  $61, DI
	ROLQ  $51, DI
	XCHGQ BX, BX
	MOVQ  DX, ret+8(FP)
	RET
