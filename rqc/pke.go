package rqc

import (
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
func (dk *decryptionKey) generate(ek *encryptionKey, random []byte) {
	var noise [2]set.Block
	set.SampleNoise(noise[:], 1, random)
	x, y := &noise[0], &noise[1]
	new(set.Multiplier).Mul(ek.s[:], &ek.h, y)
	x.AddTo(ek.s[:])
	dk.y = *y
}

// encrypt sets U = R1 + h·R2 and V = Encode(message) + s·R2 + E.
func (ek *encryptionKey) encrypt(c *ciphertext, message *set.Message, random []byte) {
	var noise [3]set.Block
	set.SampleNoise(noise[:], set.Columns, random)
	r1, r2, e := &noise[0], &noise[1], &noise[2]
	var m set.Multiplier
	m.Mul(c.u[:], &ek.h, r2)
	r1.AddTo(c.u[:])
	m.Mul(c.v[:], &ek.s[0], r2)
	e.AddTo(c.v[:])
	set.AddCodeword(&c.v, message)
}

// decrypt decodes V - y·U, whose error x·R2 - y·R1 + E has rank at most 16 + 16 + 4.
func (dk *decryptionKey) decrypt(c *ciphertext) set.Message {
	var word set.Matrix
	var m set.Multiplier
	for column := range word {
		m.Mul(word[column:column+1], &c.u[column], &dk.y)
		set.Add(&word[column], &c.v[column])
	}
	return set.Decode(&word)
}
