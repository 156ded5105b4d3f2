// Package keccak is SHA-3 for inputs and outputs of known length.
//
// Hashing is half of an RQC exchange, and crypto/sha3's amd64 code does not use ANDN
// or RORX. So this package has a permutation that does, with crypto/sha3 as its twin.
package keccak

import (
	"crypto/sha3"
	"crypto/subtle"

	"github.com/rqctls/rqctls/internal/isa"
)

// SHAKE256 fills out from the concatenation of inputs.
func SHAKE256(out []byte, inputs ...[]byte) {
	if isa.Active.BMI {
		sponge(136, 0x1f, out, inputs)
		return
	}
	h := sha3.NewSHAKE256()
	for _, input := range inputs {
		h.Write(input)
	}
	h.Read(out)
}

// Sum256 returns the SHA3-256 of the concatenation of inputs.
func Sum256(inputs ...[]byte) (out [32]byte) {
	sum(out[:], sha3.New256(), inputs)
	return out
}

// Sum512 returns the SHA3-512 of the concatenation of inputs.
func Sum512(inputs ...[]byte) (out [64]byte) {
	sum(out[:], sha3.New512(), inputs)
	return out
}

func sum(out []byte, twin *sha3.SHA3, inputs [][]byte) {
	if isa.Active.BMI {
		sponge(twin.BlockSize(), 0x06, out, inputs)
		return
	}
	for _, input := range inputs {
		twin.Write(input)
	}
	twin.Sum(out[:0])
}

// sponge is FIPS 202's, with padding the suffix bits and the first bit of the pad.
func sponge(rate int, padding byte, out []byte, inputs [][]byte) {
	var state [200]byte
	at := 0
	for _, input := range inputs {
		for len(input) > 0 {
			n := subtle.XORBytes(state[at:rate], state[at:rate], input)
			if input, at = input[n:], at+n; at == rate {
				permuteBMI(&state)
				at = 0
			}
		}
	}
	state[at] ^= padding
	state[rate-1] ^= 0x80
	for len(out) > 0 {
		permuteBMI(&state)
		out = out[copy(out, state[:rate]):]
	}
}
