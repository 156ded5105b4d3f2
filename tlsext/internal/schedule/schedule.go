// Package schedule is the key schedule of TLS 1.3 (RFC 8446, section 7).
package schedule

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"fmt"
)

// A Secret is any of the schedule's secrets.
type Secret struct {
	Suite *Suite
	Bytes []byte
}

// A Label names a secret that is derived from a transcript.
type Label string

const (
	ClientHandshake   Label = "c hs traffic"
	ServerHandshake   Label = "s hs traffic"
	ClientApplication Label = "c ap traffic"
	ServerApplication Label = "s ap traffic"
	Exporter          Label = "exp master"
	Resumption        Label = "res master"
)

// Early starts the schedule. psk is nil unless a session is resumed.
func (s *Suite) Early(psk []byte) Secret { return s.extract(psk, nil) }

// Next leads from the early secret to the handshake secret, given the result of
// the key exchange, and from there to the master secret, given nil.
func (s Secret) Next(input []byte) Secret {
	return s.Suite.extract(input, s.Derive("derived", s.Suite.digest(nil)).Bytes)
}

func (s Secret) Derive(label Label, transcriptHash []byte) Secret {
	return Secret{s.Suite, s.expand(label, transcriptHash, s.Suite.Hash.Size())}
}

// Finished returns the body of a Finished message, from a handshake traffic secret.
func (s Secret) Finished(transcriptHash []byte) []byte {
	mac := hmac.New(s.Suite.Hash.New, s.Derive("finished", nil).Bytes)
	mac.Write(transcriptHash)
	return mac.Sum(nil)
}

// Binder proves knowledge of a ticket's key, from the early secret.
func (s Secret) Binder(transcriptHash []byte) []byte {
	return s.Derive("res binder", s.Suite.digest(nil)).Finished(transcriptHash)
}

// TicketKey returns a ticket's pre-shared key, from the resumption secret.
func (s Secret) TicketKey(nonce []byte) []byte { return s.Derive("resumption", nonce).Bytes }

// Updated returns the traffic secret that follows a KeyUpdate.
func (s Secret) Updated() Secret { return s.Derive("traffic upd", nil) }

// NonceSize is the same for every suite.
const NonceSize = 12

// TrafficKeys returns what protects records under a traffic secret.
func (s Secret) TrafficKeys() (cipher.AEAD, [NonceSize]byte) {
	aead, err := s.Suite.newAEAD(s.expand("key", nil, s.Suite.keySize))
	check(err)
	return aead, [NonceSize]byte(s.expand("iv", nil, NonceSize))
}

const labelPrefix = "tls13 "

// Export is the exporter of section 7.5, from the exporter secret.
func (s Secret) Export(label string, context []byte, length int) ([]byte, error) {
	if limit := 255 - len(labelPrefix); len(label) > limit {
		return nil, fmt.Errorf("tlsext: an exporter's label has at most %d bytes, not %d", limit, len(label))
	}
	if limit := 255 * s.Suite.Hash.Size(); length < 0 || length > limit {
		return nil, fmt.Errorf("tlsext: an exporter gives 0 to %d bytes, not %d", limit, length)
	}
	return s.Derive(Label(label), s.Suite.digest(nil)).expand("exporter", s.Suite.digest(context), length), nil
}

func (s *Suite) extract(input, salt []byte) Secret {
	if input == nil {
		input = make([]byte, s.Hash.Size())
	}
	secret, err := hkdf.Extract(s.Hash.New, input, salt)
	check(err)
	return Secret{s, secret}
}

// expand is HKDF-Expand-Label.
func (s Secret) expand(label Label, context []byte, length int) []byte {
	info := string([]byte{byte(length >> 8), byte(length), byte(len(labelPrefix) + len(label))}) +
		labelPrefix + string(label) + string([]byte{byte(len(context))}) + string(context)
	out, err := hkdf.Expand(s.Suite.Hash.New, s.Bytes, info, length)
	check(err)
	return out
}

// check is for errors that only sizes other than the suites' own can cause.
func check(err error) {
	if err != nil {
		panic("tlsext: key schedule: " + err.Error())
	}
}
