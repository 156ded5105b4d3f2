package main

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"runtime"
	"slices"

	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/hqc"
	"github.com/rqctls/rqctls/internal/papercodes"
	"github.com/rqctls/rqctls/rqc"
	"github.com/rqctls/rqctls/rqc/gf2m"
)

type experiment struct {
	name  string
	leaks bool
	// prepare returns the operation on a new input of class 0 or 1.
	prepare func(class int) func()
}

func random(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

// drawFrom makes each class's inputs once. Every sample gets a copy of its own, so
// that where an input lies in memory says nothing of its class.
func drawFrom[T byte | gf2m.Element](zero, one func() []T) func(class int) []T {
	var pools [2][256][]T
	for i := range pools[0] {
		pools[0][i], pools[1][i] = zero(), one()
	}
	return func(class int) []T { return slices.Clone(pools[class][mathrand.IntN(len(pools[class]))]) }
}

func fixedOrRandom(size int) func(class int) []byte {
	fixed := random(size)
	return drawFrom(func() []byte { return slices.Clone(fixed) }, func() []byte { return random(size) })
}

func experiments() []experiment {
	s := rqc.RQC128()
	pk, sk := s.DeriveKeyPair(random(s.SeedSize()))
	// An all-zero ciphertext hands the decoder a word with no error.
	zeroOrValid := drawFrom(func() []byte { return make([]byte, s.CiphertextSize()) }, validCiphertexts(pk))
	seeds := fixedOrRandom(s.SeedSize())
	all := slices.Concat([]experiment{control(pk, sk), {name: s.Name() + " key generation, fixed/random seed", prepare: func(class int) func() {
		seed := seeds(class)
		return func() { s.DeriveKeyPair(seed) }
	}}, {name: s.Name() + " decapsulation, error rank 0/36", prepare: func(class int) func() {
		return decapsulation(sk, zeroOrValid(class))
	}}}, kemExperiments(s), kemExperiments(hqc.HQC1()))

	for _, c := range []papercodes.Code{papercodes.Gabidulin(papercodes.Field), papercodes.Augmented(papercodes.Field), papercodes.Extended(papercodes.Field)} {
		words := drawFrom(func() []gf2m.Element { return c.Word(rand.Reader, 0) }, func() []gf2m.Element { return c.Word(rand.Reader, c.Radius()) })
		all = append(all, experiment{name: fmt.Sprintf("%s decoder, error rank 0/%d", c.Name, c.Radius()), prepare: func(class int) func() {
			word := words(class)
			return func() { c.Decodes(word) }
		}})
	}
	return slices.Concat(all, kemExperiments(hqc.HQC3()), kemExperiments(hqc.HQC5()))
}

func check(err error) {
	if err != nil {
		panic(err) // every input here has the right size
	}
}

func validCiphertexts(pk kem.PublicKey) func() []byte {
	return func() []byte {
		ciphertext, _, err := pk.Scheme().Encapsulate(pk)
		check(err)
		return ciphertext
	}
}

func decapsulation(sk kem.PrivateKey, ciphertext []byte) func() {
	return func() {
		_, err := sk.Scheme().Decapsulate(sk, ciphertext)
		check(err)
	}
}

func kemExperiments(s kem.Scheme) []experiment {
	pk, sk := s.DeriveKeyPair(random(s.SeedSize()))
	keySeeds, seeds, ciphertext := fixedOrRandom(s.SeedSize()), fixedOrRandom(s.EncapsulationSeedSize()), random(s.CiphertextSize())
	ciphertexts := drawFrom(validCiphertexts(pk), func() []byte { return random(s.CiphertextSize()) })
	return []experiment{
		{name: s.Name() + " encapsulation, fixed/random message", prepare: func(class int) func() {
			seed := seeds(class)
			return func() {
				_, _, err := s.EncapsulateDeterministically(pk, seed)
				check(err)
			}
		}},
		{name: s.Name() + " decapsulation, valid/invalid ciphertext", prepare: func(class int) func() {
			return decapsulation(sk, ciphertexts(class))
		}},
		{name: s.Name() + " decapsulation, fixed/random key", prepare: func(class int) func() {
			_, sk := s.DeriveKeyPair(keySeeds(class))
			return decapsulation(sk, ciphertext)
		}},
	}
}

// control is a decapsulation with the classic mistake, a comparison that stops at the
// first difference.
func control(pk kem.PublicKey, sk kem.PrivateKey) experiment {
	valid := validCiphertexts(pk)()
	ciphertexts := drawFrom(func() []byte { return slices.Clone(valid) }, func() []byte { return random(len(valid)) })
	return experiment{name: "control: decapsulation with an early-exit comparison", leaks: true, prepare: func(class int) func() {
		ciphertext := ciphertexts(class)
		decapsulate := decapsulation(sk, ciphertext)
		return func() {
			agreeing := 0
			for agreeing < len(valid) && ciphertext[agreeing] == valid[agreeing] {
				agreeing++
			}
			runtime.KeepAlive(agreeing)
			decapsulate()
		}
	}}
}
