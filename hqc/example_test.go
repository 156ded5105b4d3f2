package hqc_test

import (
	"bytes"
	"fmt"

	"github.com/rqctls/rqctls/hqc"
)

func Example() {
	scheme := hqc.HQC1()
	public, private, _ := scheme.GenerateKeyPair()
	ciphertext, sent, _ := scheme.Encapsulate(public)
	received, _ := scheme.Decapsulate(private, ciphertext)
	fmt.Println(scheme.Name(), scheme.PublicKeySize(), len(ciphertext), bytes.Equal(sent, received))
	// Output: HQC-1 2241 4433 true
}
