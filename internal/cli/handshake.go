package cli

import (
	"crypto/tls"
	"log/slog"

	"github.com/rqctls/rqctls/interop"
	"github.com/rqctls/rqctls/tlsext"
)

// A Handshake is one connection as the client reports it and the server's page shows it.
type Handshake struct {
	Group       string      `json:"group"`
	CodePoint   tls.CurveID `json:"code_point"`
	PostQuantum bool        `json:"post_quantum"`
	Version     string      `json:"version"`
	CipherSuite string      `json:"cipher_suite"`
	ServerName  string      `json:"server_name"`
	Protocol    string      `json:"alpn"`
	Peer        string      `json:"peer_certificate"` // its subject
	Resumed     bool        `json:"resumed"`
	Retried     bool        `json:"retried"`
	MSS         int         `json:"mss"`
	interop.Wire
}

// Describe needs a connection whose handshake is complete.
func Describe(conn *tlsext.Conn) Handshake {
	state := conn.ConnectionState()
	h := Handshake{
		Group: conn.GroupName(), CodePoint: state.CurveID, Version: tls.VersionName(state.Version),
		CipherSuite: tls.CipherSuiteName(state.CipherSuite), ServerName: state.ServerName, Protocol: state.NegotiatedProtocol,
		Resumed: state.DidResume, Retried: state.HelloRetryRequest,
		MSS: interop.DefaultMSS, Wire: interop.Count(conn.Messages(), interop.DefaultMSS, interop.DefaultInitialWindow),
	}
	for _, known := range tlsext.KnownGroups() {
		h.PostQuantum = h.PostQuantum || known.Name == h.Group && !known.Classical
	}
	if len(state.PeerCertificates) > 0 {
		h.Peer = state.PeerCertificates[0].Subject.String()
	}
	return h
}

// LogValue is the part of a Handshake that goes in a log.
func (h Handshake) LogValue() slog.Value {
	return slog.GroupValue(slog.String("group", h.Group), slog.String("version", h.Version), slog.Bool("resumed", h.Resumed),
		slog.Int("client_hello_bytes", h.ClientHelloBytes),
		slog.String("sni", Text(h.ServerName)), slog.String("alpn", Text(h.Protocol)), slog.String("peer", Text(h.Peer)))
}
