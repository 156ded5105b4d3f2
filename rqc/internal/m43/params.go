// Package m43 is the arithmetic of RQC-Block-MS-AG-128: its parameters, ring,
// sampler and code. All of it relies on a field element and a binary ring
// element each fitting one word, and all of it runs in constant time.
package m43

import "github.com/rqctls/rqctls/internal/clmul"

// The parameter set.
const (
	Name = "RQC-Block-MS-AG-128"

	M       = 43 // degree of the field
	N       = 52 // degree of the ring
	Columns = 2  // columns of a matrix
	Weight  = 4  // rank of each block of noise

	Dimension = 3  // of the code
	Erasures  = 32 // error dimensions that the decoder reads from the tail

	MessageSize    = 16
	SaltSize       = 16
	PublicSeedSize = 16

	// Spare candidates leave a slot of the sampler empty with probability under 2^-128.
	spareSupports = 4
	spareRows     = 2
)

var (
	field      = clmul.NewField(M, 6, 4, 3) // GF(2)[z] / (z^43 + z^6 + z^4 + z^3 + 1)
	binaryRing = clmul.NewField(N, 3, 1, 1) // GF(2)[X] / (X^52 + X^3 + 1)
)

// Packed sizes in bytes.
const (
	VectorSize = (N*M + 7) / 8
	MatrixSize = (Columns*N*M + 7) / 8
)
