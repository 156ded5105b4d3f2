// Package tlsext is TLS 1.3 with any circl kem.Scheme as a key-exchange group, and
// X25519RQC128 by default. It is shaped like crypto/tls and takes a tls.Config, so a
// program changes only the lines that dial or listen.
//
// uTLS builds the ClientHello. The handshake and the record layer are this package's
// own, and the same for every group. With Config.Fallback, a peer that has none of
// the groups, or only TLS 1.2, is handed over to crypto/tls or uTLS.
//
// It is experimental and unaudited. docs/library.md lists its limits and where it
// differs from crypto/tls.
package tlsext
