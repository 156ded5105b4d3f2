package certs

import (
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rqctls/rqctls/internal/kemtest"
)

func save(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func block(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func TestLoad(t *testing.T) {
	ec, other := kemtest.Must(Generate(ECDSA, "a")), kemtest.Must(Generate(RSA, "b"))
	leaf, issuer := block("CERTIFICATE", ec.Certificate[0]), block("CERTIFICATE", other.Certificate[0])
	key := block("PRIVATE KEY", kemtest.Must(x509.MarshalPKCS8PrivateKey(ec.PrivateKey)))
	sec1 := block("EC PARAMETERS", []byte{6, 0}) + block("EC PRIVATE KEY", kemtest.Must(x509.MarshalECPrivateKey(ec.PrivateKey.(*ecdsa.PrivateKey))))
	pkcs1 := block("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(other.PrivateKey.(*rsa.PrivateKey)))
	whole := leaf + issuer + key

	for name, text := range map[string]string{
		"chain then key":      whole,
		"key then chain":      key + leaf + issuer,
		"SEC 1":               leaf + issuer + sec1,
		"PKCS #1":             issuer + leaf + pkcs1,
		"CRLF":                strings.ReplaceAll(whole, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(whole, "\n", "\r"),
		"byte-order marks":    "\ufeff" + leaf + "\ufeff" + issuer + "\ufeff" + key,
		"UTF-16":              kemtest.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(whole)),
		"text around":         "Bag Attributes\n  name: caf\xe9\n" + leaf + "subject=x\n" + issuer + key + "the end",
		"indented":            "  " + strings.ReplaceAll(whole, "\n", "\n  "),
		"joined without ends": strings.TrimSpace(leaf) + strings.TrimSpace(issuer) + strings.TrimSpace(key),
	} {
		file := save(t, text)
		if cert, err := Load(file, ""); err != nil || len(cert.Certificate) != 2 {
			t.Errorf("%s: %d certificates, %v", name, len(cert.Certificate), err)
		}
		if pool, err := LoadPool(file); err != nil || !pool.Equal(Pool(ec, other)) {
			t.Errorf("%s: wrong pool, %v", name, err)
		}
	}

	legacy := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Headers: map[string]string{"Proc-Type": "4,ENCRYPTED"}, Bytes: []byte{1}}))
	for _, bad := range []struct{ chain, key, want string }{
		{leaf, block("ENCRYPTED PRIVATE KEY", []byte{1}), "is encrypted"},
		{leaf, legacy, "is encrypted"},
		{issuer, key, "does not go with"},
		{leaf, leaf, "no PEM private key"},
		{string(ec.Certificate[0]), key, "no PEM certificate"},
		{leaf + issuer[:200], key, "damaged or cut short"},
		{leaf + block("CERTIFICATE", []byte{1}), key, "certificate 2 in"},
		{strings.Repeat("x", maxFileSize+1), key, "over the limit"},
	} {
		if _, err := Load(save(t, bad.chain), save(t, bad.key)); err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("got %v, want an error that says %q", err, bad.want)
		}
	}
}
