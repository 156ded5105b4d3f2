package interop

import (
	"bytes"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/cloudflare/circl/kem"
	"github.com/cloudflare/circl/kem/mlkem/mlkem512"

	"github.com/rqctls/rqctls/hybrid"
	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext"
)

// The table of groups has every scheme that we export.
func TestConformance(t *testing.T) {
	for _, g := range tlsext.KnownGroups() {
		if strings.HasPrefix(g.Name, "MLKEM") {
			continue // circl's own
		}
		t.Run(g.Name, func(t *testing.T) {
			checkExchange(t, g.Scheme)
			checkKeys(t, g.Scheme)
			checkMisuse(t, g.Scheme)
		})
	}
}

func filled(n int, b byte) []byte { return bytes.Repeat([]byte{b}, n) }

func checkExchange(t *testing.T, s kem.Scheme) {
	pk, sk := s.DeriveKeyPair(filled(s.SeedSize(), 1))
	ciphertext, secret, err := s.EncapsulateDeterministically(pk, filled(s.EncapsulationSeedSize(), 2))
	if err != nil || len(ciphertext) != s.CiphertextSize() || len(secret) != s.SharedKeySize() {
		t.Fatalf("%d and %d bytes, %v", len(ciphertext), len(secret), err)
	}
	var sharers sync.WaitGroup
	for range 3 {
		sharers.Go(func() {
			again, _, _ := s.EncapsulateDeterministically(pk, filled(s.EncapsulationSeedSize(), 2))
			fresh, freshSecret, _ := s.Encapsulate(pk)
			if !bytes.Equal(again, ciphertext) || bytes.Equal(freshSecret, secret) ||
				!bytes.Equal(kemtest.Must(s.Decapsulate(sk, again)), secret) || !bytes.Equal(kemtest.Must(s.Decapsulate(sk, fresh)), freshSecret) {
				t.Error("the exchange does not agree")
			}
		})
	}
	sharers.Wait()
	sent, received := kemtest.Exchange(s)
	if other, _ := kemtest.Exchange(s); !bytes.Equal(sent, received) || bytes.Equal(sent, other) {
		t.Error("fresh exchanges do not agree, or repeat")
	}
	for _, at := range []int{1, len(ciphertext) - 2} {
		altered := bytes.Clone(ciphertext)
		altered[at] ^= 1
		if got, err := s.Decapsulate(sk, altered); bytes.Equal(got, secret) || err != nil && !errors.Is(err, kem.ErrCipherText) {
			t.Errorf("byte %d of the ciphertext does not count: %v", at, err)
		}
	}
}

func checkKeys(t *testing.T, s kem.Scheme) {
	seed := filled(s.SeedSize(), 0xff)
	pk, sk := s.DeriveKeyPair(seed)
	samePK, sameSK := s.DeriveKeyPair(seed)
	clear(seed)
	otherPK, otherSK := s.DeriveKeyPair(seed)
	public, private := kemtest.Must(pk.MarshalBinary()), kemtest.Must(sk.MarshalBinary())
	parsedPK, parsedSK := kemtest.Must(s.UnmarshalBinaryPublicKey(public)), kemtest.Must(s.UnmarshalBinaryPrivateKey(private))
	clear(public)
	clear(private)
	for claim, holds := range map[string]bool{
		"sizes":               len(public) == s.PublicKeySize() && len(private) == s.PrivateKeySize(),
		"schemes":             pk.Scheme() == s && sk.Scheme() == s,
		"derivation":          pk.Equal(samePK) && sk.Equal(sameSK) && !pk.Equal(otherPK) && !sk.Equal(otherSK),
		"parsing":             parsedPK.Equal(pk) && parsedSK.Equal(sk) && parsedSK.Public().Equal(pk),
		"no shared buffers":   !bytes.Equal(kemtest.Must(parsedPK.MarshalBinary()), public) && !bytes.Equal(kemtest.Must(parsedSK.MarshalBinary()), private),
		"comparison with nil": !pk.Equal(nil) && !sk.Equal(nil),
	} {
		if !holds {
			t.Errorf("%s: wrong", claim)
		}
	}
}

func checkMisuse(t *testing.T, s kem.Scheme) {
	expect := func(err, want error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	encapsulate := func(pk kem.PublicKey, seed []byte) error {
		_, _, err := s.EncapsulateDeterministically(pk, seed)
		return err
	}
	pk, sk := s.DeriveKeyPair(filled(s.SeedSize(), 1))
	for _, wrong := range []func(int) []byte{func(int) []byte { return nil }, func(n int) []byte { return filled(n-1, 0) }, func(n int) []byte { return filled(n+1, 0) }} {
		expect(kemtest.ErrorOf(s.UnmarshalBinaryPublicKey(wrong(s.PublicKeySize()))), kem.ErrPubKeySize)
		expect(kemtest.ErrorOf(s.UnmarshalBinaryPrivateKey(wrong(s.PrivateKeySize()))), kem.ErrPrivKeySize)
		expect(kemtest.ErrorOf(s.Decapsulate(sk, wrong(s.CiphertextSize()))), kem.ErrCiphertextSize)
		expect(encapsulate(pk, wrong(s.EncapsulationSeedSize())), kem.ErrSeedSize)
		func() {
			defer func() { err, _ := recover().(error); expect(err, kem.ErrSeedSize) }()
			s.DeriveKeyPair(wrong(s.SeedSize()))
		}()
	}
	for _, other := range []kem.Scheme{nil, mlkem512.Scheme(), hybrid.New("", hybrid.X25519(), hybrid.X25519())} {
		var foreignPK kem.PublicKey
		var foreignSK kem.PrivateKey
		if other != nil {
			foreignPK, foreignSK = other.DeriveKeyPair(filled(other.SeedSize(), 1))
		}
		expect(encapsulate(foreignPK, filled(s.EncapsulationSeedSize(), 0)), kem.ErrTypeMismatch)
		expect(kemtest.ErrorOf(s.Decapsulate(foreignSK, filled(s.CiphertextSize(), 0))), kem.ErrTypeMismatch)
	}
	// Keys and ciphertexts of the right size may be refused, but only with circl's errors.
	for _, b := range []byte{0, 0xff} {
		odd, err := s.UnmarshalBinaryPublicKey(filled(s.PublicKeySize(), b))
		if err == nil {
			err = encapsulate(odd, filled(s.EncapsulationSeedSize(), 0))
		}
		for want, err := range map[error]error{
			kem.ErrPubKey: err, kem.ErrPrivKey: kemtest.ErrorOf(s.UnmarshalBinaryPrivateKey(filled(s.PrivateKeySize(), b))),
			kem.ErrCipherText: kemtest.ErrorOf(s.Decapsulate(sk, filled(s.CiphertextSize(), b))),
		} {
			if err != nil {
				expect(err, want)
			}
		}
	}
}

// Code points and the order of parts are bytes on the wire, and may never change.
func TestTableOfGroups(t *testing.T) {
	for name, want := range map[string]struct {
		id             uint16
		client, server int
		first          string
	}{
		"X25519RQC128": {0xFEA0, 328, 1166, "X25519"}, "SecP256r1RQC128": {0xFEA1, 361, 1199, "P-256"}, "RQC128": {0xFEA2, 296, 1134, ""},
		"hqc1": {65075, 2241, 4433, ""}, "p256_hqc1": {65076, 2306, 4498, "P-256"}, "x25519_hqc1": {65077, 2273, 4465, "X25519"},
		"hqc3": {65078, 4514, 8978, ""}, "p384_hqc3": {65079, 4611, 9075, "P-384"}, "x448_hqc3": {65080, 4570, 9034, "X448"},
		"hqc5": {65081, 7237, 14421, ""}, "p521_hqc5": {65082, 7370, 14554, "P-521"}, "x25519_mlkem512": {0x2FB6, 832, 800, "MLKEM512"},
		"MLKEM512": {0x200, 800, 768, ""}, "MLKEM768": {0x201, 1184, 1088, ""}, "MLKEM1024": {0x202, 1568, 1568, ""},
		"SecP256r1MLKEM768": {0x11EB, 1249, 1153, "P-256"}, "X25519MLKEM768": {0x11EC, 1216, 1120, "MLKEM768"}, "SecP384r1MLKEM1024": {0x11ED, 1665, 1665, "P-384"},
	} {
		g := groupNamed(strings.ToUpper(name))
		if g.String() != name || uint16(g.ID) != want.id || g.Scheme.PublicKeySize() != want.client || g.Scheme.CiphertextSize() != want.server || g.Classical {
			t.Errorf("%s is %v at %d, with shares of %d and %d", name, g, g.ID, g.Scheme.PublicKeySize(), g.Scheme.CiphertextSize())
		}
		if want.first == "" {
			continue
		}
		outputs := func(s kem.Scheme) [3][]byte {
			pk, _ := s.DeriveKeyPair(filled(s.SeedSize(), 1))
			ciphertext, secret, _ := s.EncapsulateDeterministically(pk, filled(s.EncapsulationSeedSize(), 2))
			return [3][]byte{kemtest.Must(pk.MarshalBinary()), ciphertext, secret}
		}
		whole := outputs(g.Scheme)
		for i, part := range outputs(groupNamed(want.first).Scheme) {
			if !bytes.HasPrefix(whole[i], part) {
				t.Errorf("%s does not begin with %s", name, want.first)
			}
		}
	}
}
