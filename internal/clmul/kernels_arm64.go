//go:build !purego

package clmul

func mulCLMUL(a, b uint64) (hi, lo uint64)

//go:noescape
func combineCLMUL(f *[10]uint64, dst *Vector, n int, vectors *Vector, scalars []uint64)

func scaleCLMUL(f *[10]uint64, dst, src *Vector, n int, scalar uint64) {
	combineCLMUL(f, dst, n, src, []uint64{scalar})
}

//go:noescape
func squareCLMUL(f *[10]uint64, dst, src *Vector, n int)

//go:noescape
func frobeniusMulCLMUL(f *[10]uint64, a uint64, k int, b uint64) uint64

//go:noescape
func mulBlockCLMUL(dst *[2 * BlockSize]byte, a, b *[BlockSize]byte)
