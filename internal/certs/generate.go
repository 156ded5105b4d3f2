// Package certs makes certificates, and loads them as people have them saved.
package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"net"
	"time"
)

// A Kind is a type of key.
type Kind string

const (
	ECDSA   Kind = "ecdsa" // on P-256
	RSA     Kind = "rsa"   // of 2048 bits
	Ed25519 Kind = "ed25519"
)

// Kinds lists them all.
var Kinds = []Kind{ECDSA, RSA, Ed25519}

// Generate returns a self-signed certificate for hosts, of which there is at least
// one. It lasts a year, and serves a client as well as a server.
func Generate(kind Kind, hosts ...string) (tls.Certificate, error) {
	key, err := newKey(kind)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: hosts[0]},
		NotBefore:   time.Now().Add(-time.Hour), // for clocks that lag
		NotAfter:    time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

func newKey(kind Kind) (crypto.Signer, error) {
	switch kind {
	case ECDSA:
		return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	case RSA:
		return rsa.GenerateKey(rand.Reader, 2048)
	case Ed25519:
		_, key, err := ed25519.GenerateKey(rand.Reader)
		return key, err
	default:
		return nil, fmt.Errorf("unknown kind of certificate %q; the known ones are %v", kind, Kinds)
	}
}

// Pool trusts the last certificate of each chain.
func Pool(chains ...tls.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, chain := range chains {
		pool.AppendCertsFromPEM(pem.EncodeToMemory(&pem.Block{Type: certificateBlock, Bytes: chain.Certificate[len(chain.Certificate)-1]}))
	}
	return pool
}

// Encode returns the chain and then the key, in PEM.
func Encode(cert tls.Certificate) (encoded []byte, err error) {
	for _, der := range cert.Certificate {
		encoded = append(encoded, pem.EncodeToMemory(&pem.Block{Type: certificateBlock, Bytes: der})...)
	}
	key, err := x509.MarshalPKCS8PrivateKey(cert.PrivateKey)
	return append(encoded, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), err
}

// Fingerprint returns the SHA-256 of a certificate, in hexadecimal.
func Fingerprint(der []byte) string {
	digest := sha256.Sum256(der)
	return hex.EncodeToString(digest[:])
}
