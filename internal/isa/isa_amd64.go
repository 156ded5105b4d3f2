//go:build !purego

package isa

import "golang.org/x/sys/cpu"

func detect() []Set {
	if !cpu.X86.HasPCLMULQDQ {
		return nil
	}
	sets := []Set{{Name: "pclmulqdq", CLMUL: true}}
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 {
		return sets
	}
	sets = append(sets, Set{Name: "pclmulqdq+avx2", CLMUL: true, AVX2: true, BMI: true})
	// x/sys/cpu reports VPCLMULQDQ only beside AVX-512, which Zen 3 and Alder Lake lack.
	const vpclmulqdq = 1 << 10
	if extendedFeatures()&vpclmulqdq == 0 {
		return sets
	}
	return append(sets, Set{Name: "vpclmulqdq+avx2", CLMUL: true, AVX2: true, BMI: true, WideCLMUL: true})
}
