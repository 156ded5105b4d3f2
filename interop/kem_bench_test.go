package interop

import (
	"strings"
	"testing"

	"github.com/cloudflare/circl/kem"
	"github.com/cloudflare/circl/kem/mlkem/mlkem512"
	"github.com/cloudflare/circl/kem/mlkem/mlkem768"

	"github.com/rqctls/rqctls/hqc"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/rqc"
)

// Names have no dashes, since benchstat reads a last "-128" as a number of CPUs.
func BenchmarkKEM(b *testing.B) {
	for _, s := range []kem.Scheme{rqc.RQC128(), mlkem512.Scheme(), mlkem768.Scheme(), hqc.HQC1()} {
		pk, sk := s.DeriveKeyPair(make([]byte, s.SeedSize()))
		ciphertext, _, err := s.Encapsulate(pk)
		if err != nil {
			b.Fatal(err)
		}
		for _, operation := range []struct {
			name string
			run  func()
		}{
			{"exchange", func() { kemtest.Exchange(s) }},
			{"keygen", func() { _, _, err = s.GenerateKeyPair() }},
			{"encapsulate", func() { _, _, err = s.Encapsulate(pk) }},
			{"decapsulate", func() { _, err = s.Decapsulate(sk, ciphertext) }},
		} {
			b.Run("op="+operation.name+"/scheme="+strings.ReplaceAll(s.Name(), "-", ""), func(b *testing.B) {
				for b.Loop() {
					if operation.run(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
