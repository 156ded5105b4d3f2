// Package papercodes builds the codes that the paper measures, for the commands and
// tests that repeat its experiments. It panics on an error, as its inputs are constants.
package papercodes

import (
	"io"
	"math/rand/v2"

	"github.com/rqctls/rqctls/rqc/gabidulin"
	"github.com/rqctls/rqctls/rqc/gf2m"
)

// A Code knows its field.
type Code struct {
	*gabidulin.Code
	Name  string
	Field *gf2m.Field
}

// Field is GF(2^43).
var Field = must(gf2m.New(43))

func points(f *gf2m.Field, n, rank int) []gf2m.Element {
	return must(f.RandomError(rand.NewChaCha8([32]byte{}), n, rank))
}

// Gabidulin is the [43, 3] code, of radius 20.
func Gabidulin(f *gf2m.Field) Code {
	return Code{must(gabidulin.New(f, points(f, 43, 43), 3)), "Gabidulin", f}
}

// Augmented is RQC's [104, 3] code, of radius 36.
func Augmented(f *gf2m.Field) Code { return AugmentedOf(f, 43, 104, 32) }

// AugmentedOf is a code of dimension 3 like it.
func AugmentedOf(f *gf2m.Field, head, n, erasures int) Code {
	return Code{must(gabidulin.NewAugmented(f, points(f, head, head), n, 3, erasures)), "augmented", f}
}

// Extended is a [104, 3] code on points of rank 43, of radius 36.
func Extended(f *gf2m.Field) Code {
	return Code{must(gabidulin.NewExtended(f, points(f, 104, 43), 3, 36)), "extended", f}
}

// Word returns a random codeword plus a random error of this rank.
func (c Code) Word(random io.Reader, rank int) []gf2m.Element {
	word := must(c.Encode(must(c.Field.RandomVector(random, c.Dimension()))))
	for i, e := range must(c.Field.RandomError(random, c.Length(), rank)) {
		word[i] = c.Field.Add(word[i], e)
	}
	return word
}

// Decodes reports whether Decode succeeds.
func (c Code) Decodes(word []gf2m.Element) bool {
	_, ok, _ := c.Decode(word) // a word from Word has the right length
	return ok
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
