package certs

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	certificateBlock = "CERTIFICATE"
	maxFileSize      = 4 << 20
)

// Load reads a chain and its key. keyFile is empty if certFile holds both.
func Load(certFile, keyFile string) (tls.Certificate, error) {
	blocks, err := readPEM(certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	chain, err := certificatesIn(blocks, certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	if keyFile = cmp.Or(keyFile, certFile); keyFile != certFile {
		if blocks, err = readPEM(keyFile); err != nil {
			return tls.Certificate{}, err
		}
	}
	key, err := keyIn(blocks, keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	var chainPEM []byte
	for _, cert := range chain {
		chainPEM = append(chainPEM, pem.EncodeToMemory(&pem.Block{Type: certificateBlock, Bytes: cert.Raw})...)
	}
	cert, err := tls.X509KeyPair(chainPEM, pem.EncodeToMemory(key))
	if err != nil {
		return cert, fmt.Errorf("the key in %s does not go with the first certificate in %s: %w", keyFile, certFile, err)
	}
	return cert, nil
}

// LoadPool reads certificates to trust.
func LoadPool(file string) (*x509.CertPool, error) {
	blocks, err := readPEM(file)
	if err != nil {
		return nil, err
	}
	// Bundles often hold a root that Go will not parse, and that need not spoil the rest.
	pool, found := x509.NewCertPool(), false
	for _, block := range blocks {
		found = pool.AppendCertsFromPEM(pem.EncodeToMemory(block)) || found
	}
	if !found {
		_, err = certificatesIn(blocks, file)
	}
	return pool, err
}

func certificatesIn(blocks []*pem.Block, file string) (chain []*x509.Certificate, err error) {
	for _, block := range blocks {
		if block.Type == certificateBlock {
			cert, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("certificate %d in %s: %w", len(chain)+1, file, err)
			}
			chain = append(chain, cert)
		}
	}
	if chain == nil {
		return nil, fmt.Errorf("%s holds no PEM certificate; if it is DER, convert it with: openssl x509 -inform der -in FILE", file)
	}
	return chain, nil
}

func keyIn(blocks []*pem.Block, file string) (*pem.Block, error) {
	i := slices.IndexFunc(blocks, func(b *pem.Block) bool { return strings.HasSuffix(b.Type, "PRIVATE KEY") })
	if i < 0 {
		return nil, fmt.Errorf("%s holds no PEM private key; name the key's file with --key", file)
	}
	if key := blocks[i]; strings.Contains(key.Type+key.Headers["Proc-Type"], "ENCRYPTED") {
		return nil, fmt.Errorf("the key in %s is encrypted; decrypt it with: openssl pkey -in FILE", file)
	}
	return blocks[i], nil
}

var (
	lineEnd = regexp.MustCompile(`\r\n?`)
	// What pasting and joining files leave at the start of a line.
	indentation = regexp.MustCompile(`(?m)^[ \t\x{FEFF}]+`)
	blockStart  = regexp.MustCompile(`(?m)(^|-----)-----BEGIN `)
)

func readPEM(file string) (blocks []*pem.Block, err error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a PEM file", file, maxFileSize>>20)
	}
	text = indentation.ReplaceAll(lineEnd.ReplaceAll(text, []byte("\n")), nil)
	begun := len(blockStart.FindAll(text, -1))
	text = blockStart.ReplaceAll(text, []byte("$1\n-----BEGIN "))
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	// pem.Decode passes over a damaged block, which would silently shorten a chain.
	if len(blocks) < begun {
		return nil, fmt.Errorf("%s has a PEM block that is damaged or cut short", file)
	}
	return blocks, nil
}
