package gabidulin_test

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/rqctls/rqctls/rqc/gabidulin"
	"github.com/rqctls/rqctls/rqc/gf2m"
)

// RQC's code, at its radius and one beyond.
func ExampleNewAugmented() {
	field, _ := gf2m.New(43)
	points, _ := field.RandomError(rand.Reader, 43, 43)
	code, _ := gabidulin.NewAugmented(field, points, 104, 3, 32)
	message, _ := field.RandomVector(rand.Reader, code.Dimension())

	for _, rank := range []int{code.Radius(), code.Radius() + 1} {
		word, _ := code.Encode(message)
		noise, _ := field.RandomError(rand.Reader, code.Length(), rank)
		for i := range word {
			word[i] = field.Add(word[i], noise[i])
		}
		decoded, ok, _ := code.Decode(word)
		fmt.Println(rank, ok, slices.Equal(decoded, message))
	}
	// Output:
	// 36 true true
	// 37 false false
}
