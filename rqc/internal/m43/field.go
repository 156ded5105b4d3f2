package m43

// An Element of the field has the coefficient of z^i in bit i, and no bit above M.
type Element = uint64

// invert returns a^(2^43 - 2), which is zero for zero. Each aK is a^(2^K - 1).
func invert(a1 Element) Element {
	a2 := field.FrobeniusMul(a1, 1, a1)
	a4 := field.FrobeniusMul(a2, 2, a2)
	a8 := field.FrobeniusMul(a4, 4, a4)
	a10 := field.FrobeniusMul(a8, 2, a2)
	a20 := field.FrobeniusMul(a10, 10, a10)
	a40 := field.FrobeniusMul(a20, 20, a20)
	a42 := field.FrobeniusMul(a40, 2, a2)
	return field.Mul(a42, a42)
}

var rootOfZ = field.FrobeniusMul(0b10, M-1, 1)

// squareRoot splits a as even(z)² + z·odd(z)².
func squareRoot(a Element) Element {
	return evenBits(a) ^ field.Mul(evenBits(a>>1), rootOfZ)
}

func evenBits(a uint64) uint64 {
	a &= 0x5555555555555555
	a = (a | a>>1) & 0x3333333333333333
	a = (a | a>>2) & 0x0f0f0f0f0f0f0f0f
	a = (a | a>>4) & 0x00ff00ff00ff00ff
	a = (a | a>>8) & 0x0000ffff0000ffff
	return (a | a>>16) & 0xffffffff
}

// dualBasis returns the g with Tr(g_i·z^j) = [i = j]. By Euler's lemma, g_i is
// the coefficient of X^i in P(X)/(X - z), over P'(z), where P is the modulus.
func dualBasis() (g Vector) {
	tail := field.Mul(1<<(M-1), 0b10)
	derivative := (1<<M | tail) >> 1 & 0x5555555555555555
	scale, coefficient := invert(derivative), Element(1)
	for i := M - 1; i >= 0; i-- {
		g[i] = field.Mul(coefficient, scale)
		coefficient = field.Mul(coefficient, 0b10) ^ tail>>i&1
	}
	return g
}
