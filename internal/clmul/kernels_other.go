//go:build purego || !(amd64 || arm64)

package clmul

// Package isa never reports CLMUL in these builds.

const noKernel = "clmul: no assembly in this build"

func mulCLMUL(_, _ uint64) (hi, lo uint64)                        { panic(noKernel) }
func combineCLMUL(*[10]uint64, *Vector, int, *Vector, []uint64)   { panic(noKernel) }
func scaleCLMUL(*[10]uint64, *Vector, *Vector, int, uint64)       { panic(noKernel) }
func squareCLMUL(*[10]uint64, *Vector, *Vector, int)              { panic(noKernel) }
func frobeniusMulCLMUL(*[10]uint64, uint64, int, uint64) uint64   { panic(noKernel) }
func mulBlockCLMUL(_ *[2 * BlockSize]byte, _, _ *[BlockSize]byte) { panic(noKernel) }
