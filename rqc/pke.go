package rqc

import (
	"crypto/sha3"

	set "github.com/rqctls/rqctls/rqc/internal/m43"
)

// This file is the encryption scheme of the paper's Figure 1.

type encryptionKey struct {
	h set.Vector
	s [1]set.Vector
}

type decryptionKey struct{ y set.Block }

type ciphertext struct{ u, v set.Matrix }

// generate draws x and y, and sets s = x + h·y.
func (dk *decryptionKey) generate(ek *encryptionKey, stream *sha3.SHAKE) {
	var noise [2]set.Block
	set.SampleNoise(noise[:], 1, stream)
	x, y := &noise[0], &noise[1]
	y.Mul(ek.s[:], &ek.h)
	x.AddTo(ek.s[:])
	dk.y = *y
}

// encrypt sets U = R1 + h·R2 and V = Encode(message) + s·R2 + E.
func (ek *encryptionKey) encrypt(c *ciphertext, message *set.Message, stream *sha3.SHAKE) {
	var noise [3]set.Block
	set.SampleNoise(noise[:], set.Columns, stream)
	r1, r2, e := &noise[0], &noise[1], &noise[2]
	r2.Mul(c.u[:], &ek.h)
	r1.AddTo(c.u[:])
	r2.Mul(c.v[:], &ek.s[0])
	e.AddTo(c.v[:])
	set.AddCodeword(&c.v, message)
}

// decrypt decodes V - y·U, whose error x·R2 - y·R1 + E has rank at most 16 + 16 + 4.
func (dk *decryptionKey) decrypt(c *ciphertext) set.Message {
	var word set.Matrix
	for column := range word {
		dk.y.Mul(word[column:column+1], &c.u[column])
		set.Add(&word[column], &c.v[column])
	}
	return set.Decode(&word)
}
