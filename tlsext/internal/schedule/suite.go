package schedule

import (
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	_ "crypto/sha256" // registers crypto.SHA256
	_ "crypto/sha512" // registers crypto.SHA384
	"crypto/tls"
	"runtime"

	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/sys/cpu"
)

// A Suite is a TLS 1.3 cipher suite.
type Suite struct {
	ID      uint16
	Hash    crypto.Hash
	keySize int
	newAEAD func(key []byte) (cipher.AEAD, error)
}

// Suites lists all three, the fastest on this CPU first.
var Suites = func() []*Suite {
	aes128 := &Suite{tls.TLS_AES_128_GCM_SHA256, crypto.SHA256, 16, newGCM}
	aes256 := &Suite{tls.TLS_AES_256_GCM_SHA384, crypto.SHA384, 32, newGCM}
	chacha := &Suite{tls.TLS_CHACHA20_POLY1305_SHA256, crypto.SHA256, 32, chacha20poly1305.New}
	if cpu.X86.HasAES || cpu.ARM64.HasAES || cpu.S390X.HasAES || runtime.GOARCH == "ppc64le" {
		return []*Suite{aes128, aes256, chacha}
	}
	return []*Suite{chacha, aes128, aes256}
}()

// Find returns the suite with this code point, or nil.
func Find(among []*Suite, id uint16) *Suite {
	for _, suite := range among {
		if suite.ID == id {
			return suite
		}
	}
	return nil
}

func newGCM(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

func (s *Suite) digest(data []byte) []byte {
	h := s.Hash.New()
	h.Write(data)
	return h.Sum(nil)
}
