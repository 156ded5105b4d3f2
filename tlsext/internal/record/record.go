// Package record is the record layer of TLS 1.3 (RFC 8446, section 5).
//
// Readers and writers borrow their large buffers, so that an idle connection
// holds none and a busy one allocates none.
package record

import (
	"crypto/cipher"
	"encoding/binary"
	"sync"

	"github.com/rqctls/rqctls/tlsext/internal/schedule"
)

// A Type is a record's content type.
type Type uint8

const (
	ChangeCipherSpec Type = 20
	Alert            Type = 21
	Handshake        Type = 22
	ApplicationData  Type = 23
)

const (
	HeaderSize    = 5
	MaxPlaintext  = 1 << 14
	MaxCiphertext = MaxPlaintext + 256
	tagSize       = 16
)

// BodySize returns the length that a header announces.
func BodySize(header []byte) int { return int(binary.BigEndian.Uint16(header[3:])) }

// A buffer holds four full records, which saves system calls on a bulk transfer.
type buffer [4 * (HeaderSize + MaxCiphertext)]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// protection is one direction's key. The zero value leaves records in the clear.
type protection struct {
	secret    schedule.Secret
	aead      cipher.AEAD
	iv, nonce [schedule.NonceSize]byte
	sequence  uint64
}

func protect(secret schedule.Secret) protection {
	aead, iv := secret.TrafficKeys()
	return protection{secret: secret, aead: aead, iv: iv}
}

func (p *protection) currentNonce() []byte {
	p.nonce = p.iv
	binary.BigEndian.PutUint64(p.nonce[4:], binary.BigEndian.Uint64(p.iv[4:])^p.sequence)
	return p.nonce[:]
}

// Protected reports whether there is a key yet.
func (p *protection) Protected() bool { return p.aead != nil }
