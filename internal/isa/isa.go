// Package isa says which assembly kernels this CPU can run.
package isa

// A Set is a choice of kernels. The zero Set runs only Go.
type Set struct {
	Name      string
	CLMUL     bool // PCLMULQDQ on amd64, PMULL on arm64
	AVX2      bool
	BMI       bool // both BMI1 and BMI2
	WideCLMUL bool // VPCLMULQDQ on 256 bits
}

// Available lists the sets that this build and CPU can run, slowest first.
var Available = append([]Set{{Name: "go"}}, detect()...)

// Active is the set in use. Only tests and benchmarks change it.
var Active = Available[len(Available)-1]

// Each calls f with every available set active in turn.
// Nothing else may be running a kernel meanwhile.
func Each(f func(name string)) {
	defer func(best Set) { Active = best }(Active)
	for _, Active = range Available {
		f(Active.Name)
	}
}

// ResetVectors follows other people's AVX code. circl's ML-KEM leaves the upper halves
// of the vector registers in use, and on Zen 3 the SHA-256 after it then runs so slowly
// that it becomes a fifth of a handshake.
func ResetVectors() {
	if Active.AVX2 {
		zeroUpper()
	}
}
