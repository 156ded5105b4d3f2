// Command subject runs the constant-time code on secrets that Memcheck tracks.
// Only the test in the directory above builds it.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/cloudflare/circl/kem"

	"github.com/rqctls/rqctls/hqc"
	"github.com/rqctls/rqctls/internal/isa"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/internal/papercodes"
	"github.com/rqctls/rqctls/rqc"
	"github.com/rqctls/rqctls/rqc/gf2m"
)

var random = rand.NewChaCha8([32]byte{})

func public(n int) []byte {
	b := make([]byte, n)
	random.Read(b)
	return b
}

func main() {
	growStack(0)
	// The wide field takes the library's other way of multiplying.
	codes := []papercodes.Code{
		papercodes.Gabidulin(papercodes.Field), papercodes.Augmented(papercodes.Field), papercodes.Extended(papercodes.Field),
		papercodes.AugmentedOf(kemtest.Must(gf2m.New(127)), 12, 20, 4),
	}
	var words [][]gf2m.Element
	for _, c := range codes {
		words = append(words, c.Word(random, c.Radius()))
	}
	isa.Each(func(kernels string) {
		for _, s := range []kem.Scheme{rqc.RQC128(), hqc.HQC1(), hqc.HQC3(), hqc.HQC5()} {
			exchange(s)
		}
		for i, c := range codes {
			message, _, _ := c.Decode(markSecret(words[i]))
			basis, _ := c.Field.Echelon(words[i])
			expectSecret(c.Name+" decoding", isSecret(message) && isSecret(kemtest.Must(c.Encode(message))) && isSecret(basis))
		}
		fmt.Println("checked", kernels)
	})
	leakyBranch(markSecret(public(1)))
	leakyIndex(markSecret(public(1)))
}

// growStack keeps the runtime from moving the stack later, which would confuse Memcheck.
//
//go:noinline
func growStack(depth int) byte {
	var frame [2048]byte
	if frame[depth%len(frame)] = 1; depth < 512 {
		return growStack(depth+1) + frame[depth]
	}
	return 0
}

// A secret that does not reach the result would mean that nothing was checked.
func expectSecret(what string, secret bool) {
	if !secret {
		log.Fatalf("Memcheck lost the secret in %s", what)
	}
}

func exchange(s kem.Scheme) {
	pk, sk := s.DeriveKeyPair(markSecret(public(s.SeedSize())))
	expectSecret(s.Name()+" key generation", isSecret(kemtest.Must(pk.MarshalBinary())))
	ciphertext, sent, err := s.EncapsulateDeterministically(pk, markSecret(public(s.EncapsulationSeedSize())))
	expectSecret(s.Name()+" encapsulation", err == nil && isSecret(sent))
	for _, received := range [][]byte{ciphertext, public(len(ciphertext))} {
		expectSecret(s.Name()+" decapsulation", isSecret(kemtest.Must(s.Decapsulate(sk, received))))
	}
}

// The controls, which Memcheck must catch.

var table [256]byte

//go:noinline
func leakyBranch(secret []byte) {
	if secret[0] > 127 {
		table[0]++
	}
}

//go:noinline
func leakyIndex(secret []byte) { table[secret[0]]++ }
