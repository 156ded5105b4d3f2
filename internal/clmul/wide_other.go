//go:build purego || !amd64

package clmul

// Package isa never reports WideCLMUL in these builds.

const noWideKernel = "clmul: no VPCLMULQDQ in this build"

func combineWide(*[10]uint64, *Vector, int, *Vector, []uint64)   { panic(noWideKernel) }
func scaleWide(*[10]uint64, *Vector, *Vector, int, uint64)       { panic(noWideKernel) }
func squareWide(*[10]uint64, *Vector, *Vector, int)              { panic(noWideKernel) }
func mulBlockWide(_ *[2 * BlockSize]byte, _, _ *[BlockSize]byte) { panic(noWideKernel) }
