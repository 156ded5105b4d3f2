// Package wire is the syntax of TLS 1.3's handshake messages (RFC 8446, section 4).
// What it parses points into its input.
package wire

import (
	"fmt"

	"golang.org/x/crypto/cryptobyte"
)

// A Type is the first byte of a handshake message.
type Type uint8

const (
	TypeClientHello           Type = 1
	TypeServerHello           Type = 2
	TypeNewSessionTicket      Type = 4
	TypeEncryptedExtensions   Type = 8
	TypeCertificate           Type = 11
	TypeServerKeyExchange     Type = 12
	TypeCertificateRequest    Type = 13
	TypeCertificateVerify     Type = 15
	TypeFinished              Type = 20
	TypeKeyUpdate             Type = 24
	TypeCompressedCertificate Type = 25
	TypeMessageHash           Type = 254
)

var typeNames = map[Type]string{
	TypeClientHello: "ClientHello", TypeServerHello: "ServerHello", TypeNewSessionTicket: "NewSessionTicket",
	5: "EndOfEarlyData", TypeEncryptedExtensions: "EncryptedExtensions", TypeCertificate: "Certificate",
	TypeServerKeyExchange: "ServerKeyExchange", TypeCertificateRequest: "CertificateRequest",
	14: "ServerHelloDone", TypeCertificateVerify: "CertificateVerify", 16: "ClientKeyExchange",
	TypeFinished: "Finished", 22: "CertificateStatus", TypeKeyUpdate: "KeyUpdate",
	TypeCompressedCertificate: "CompressedCertificate",
}

func (t Type) String() string {
	if name, ok := typeNames[t]; ok {
		return name
	}
	return fmt.Sprintf("message of type %d", t)
}

// HeaderSize covers a message's type and length.
const HeaderSize = 4

// MaxSize is the longest body that we take for a message of this type.
func (t Type) MaxSize() int {
	if t == TypeCertificate || t == TypeCompressedCertificate {
		return 256 << 10
	}
	return 128 << 10
}

// A Message has at least its header.
type Message []byte

func (m Message) Type() Type   { return Type(m[0]) }
func (m Message) Body() []byte { return m[HeaderSize:] }

// BodySize is the length that the header announces.
func (m Message) BodySize() int { return int(m[1])<<16 | int(m[2])<<8 | int(m[3]) }

// Name tells a HelloRetryRequest from the ServerHello that it is dressed as.
func (m Message) Name() string {
	if body := m.Body(); m.Type() == TypeServerHello && len(body) >= 34 && [32]byte(body[2:]) == RetryRandom {
		return "HelloRetryRequest"
	}
	return m.Type().String()
}

// Cut splits off the first message of stream, if all of it is there.
func Cut(stream []byte) (m Message, rest []byte, whole bool) {
	if len(stream) < HeaderSize || len(stream) < HeaderSize+Message(stream).BodySize() {
		return nil, stream, false
	}
	end := HeaderSize + Message(stream).BodySize()
	return stream[:end:end], stream[end:], true
}

// A Marshaler fails only when a field is too long for its length prefix.
type Marshaler interface {
	Marshal() (Message, error)
}

// Marshal lets a Message go wherever a structure that becomes one can.
func (m Message) Marshal() (Message, error) { return m, nil }

// New puts a header before a body that is under 16 MiB.
func New(t Type, body []byte) Message {
	n := len(body)
	return append(append(make(Message, 0, HeaderSize+n), byte(t), byte(n>>16), byte(n>>8), byte(n)), body...)
}

type builder = cryptobyte.Builder

func build(t Type, body func(*builder)) (Message, error) {
	var b builder
	b.AddUint8(uint8(t))
	b.AddUint24LengthPrefixed(body)
	m, err := b.Bytes()
	if err != nil {
		return nil, Errorf(InternalError, "our %v is too large: %w", t, err)
	}
	return m, nil
}

func raw(data []byte) func(*builder) {
	return func(b *builder) { b.AddBytes(data) }
}
