// Command asmgen writes the amd64 kernels of the package that -pkg names.
// It is a module of its own so that users of the library do not download avo.
package main

import (
	"flag"
	"log"
	"os"
	"regexp"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -pkg isa -out ../isa/kernels_amd64.s -stubs ../isa/kernels_amd64.go
//go:generate go run . -pkg bitmat -out ../bitmat/kernels_amd64.s -stubs ../bitmat/kernels_amd64.go
//go:generate go run . -pkg keccak -out ../keccak/kernels_amd64.s -stubs ../keccak/kernels_amd64.go
//go:generate go run . -pkg clmul -out ../clmul/kernels_amd64.s -stubs ../clmul/kernels_amd64.go

func main() {
	flag.Parse()
	ConstraintExpr("!purego")
	switch pkg := flag.Lookup("pkg").Value.String(); pkg {
	case "isa":
		extendedFeatures()
		zeroUpper()
	case "bitmat":
		transpose()
		addProduct()
		eliminate()
		flip()
	case "keccak":
		permute()
	case "clmul":
		mulWord()
		frobeniusMul()
		for _, u := range []unit{sse, avx} {
			combine(u)
			scale(u)
			square(u)
			mulBlock(u)
		}
	default:
		log.Fatalf("package %q has no kernels", pkg)
	}
	Generate()
	refuseAVX512(flag.Lookup("out").Value.String())
}

// refuseAVX512 catches avo running out of the 16 registers of AVX2, when it
// quietly takes those of AVX-512.
func refuseAVX512(path string) {
	assembly, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	if register := regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b`).Find(assembly); register != nil {
		log.Fatalf("%s uses %s, which needs AVX-512", path, register)
	}
}

func extendedFeatures() {
	TEXT("extendedFeatures", NOSPLIT, "func() uint32")
	Doc("extendedFeatures returns ECX of CPUID leaf 7.")
	MOVL(imm32(7), reg.EAX)
	XORL(reg.ECX, reg.ECX)
	CPUID()
	Store(reg.ECX, ReturnIndex(0))
	RET()
}

func zeroUpper() {
	TEXT("zeroUpper", NOSPLIT, "func()")
	VZEROUPPER()
	RET()
}
