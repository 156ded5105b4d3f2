package m43

import (
	"math/rand/v2"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/rqc/gabidulin"
	"github.com/rqctls/rqctls/rqc/gf2m"
)

func libraryElements(parts ...[]Element) (elements []gf2m.Element) {
	for _, part := range parts {
		for _, e := range part {
			elements = append(elements, gf2m.Element{Lo: e})
		}
	}
	return elements
}

var libraryCode = kemtest.Must(gabidulin.NewAugmented(kemtest.Must(gf2m.New(M)), libraryElements(generator[0][:M]), Columns*N, Dimension, Erasures))

func TestShortRouteAgreesWithAlgorithm2(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	eachErrorShape(func(rank, missing int) {
		word, _ := noisyWord(r, rank, missing)
		f, ok, err := libraryCode.Decode(libraryElements(word[0][:N], word[1][:N]))
		if !ok || messageOf([...]Element{f[0].Lo, f[1].Lo, f[2].Lo}) != Decode(&word) {
			t.Fatalf("rank %d with %d missing: Algorithm 2 gives %v, %v, %v", rank, missing, f, ok, err)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	word, _ := noisyWord(rand.New(rand.NewPCG(7, 7)), 36, 0)
	b.Run("decoder=algorithm2", func(b *testing.B) {
		for elements := libraryElements(word[0][:N], word[1][:N]); b.Loop(); {
			if _, ok, _ := libraryCode.Decode(elements); !ok {
				b.Fatal("no message")
			}
		}
	})
	b.Run("decoder=short", func(b *testing.B) {
		for b.Loop() {
			Decode(&word)
		}
	})
}
