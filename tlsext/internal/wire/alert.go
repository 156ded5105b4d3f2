package wire

import (
	"crypto/tls"
	"fmt"
)

// An Alert is a description from RFC 8446, section 6.
type Alert = tls.AlertError

const (
	CloseNotify            Alert = 0
	UnexpectedMessage      Alert = 10
	BadRecordMAC           Alert = 20
	RecordOverflow         Alert = 22
	HandshakeFailure       Alert = 40
	BadCertificate         Alert = 42
	UnsupportedCertificate Alert = 43
	CertificateExpired     Alert = 45
	IllegalParameter       Alert = 47
	UnknownCA              Alert = 48
	DecodeError            Alert = 50
	DecryptError           Alert = 51
	ProtocolVersion        Alert = 70
	InsufficientSecurity   Alert = 71
	InternalError          Alert = 80
	UserCanceled           Alert = 90
	MissingExtension       Alert = 109
	UnsupportedExtension   Alert = 110
	UnrecognizedName       Alert = 112
	CertificateRequired    Alert = 116
	NoApplicationProtocol  Alert = 120
)

// An Error ends a connection, and names the alert that tells the peer why.
type Error struct {
	Alert Alert
	Cause error
}

// Errorf makes an Error whose cause fmt.Errorf formats.
func Errorf(alert Alert, format string, args ...any) error {
	return &Error{alert, fmt.Errorf(format, args...)}
}

func (e *Error) Error() string   { return "tlsext: " + e.Cause.Error() }
func (e *Error) Unwrap() []error { return []error{e.Cause, e.Alert} }
