package main

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/rqctls/rqctls/internal/cli"
)

type reporting struct{ json, verbose, silent bool }

func (r *reporting) defineFlags(f *pflag.FlagSet) {
	f.BoolVar(&r.json, "json", false, "print only the report, as one JSON object on stdout")
	f.BoolVarP(&r.verbose, "verbose", "v", false, "also report each message of the handshake")
	f.BoolVarP(&r.silent, "silent", "s", false, "report nothing but errors")
}

type jsonReport struct {
	cli.Handshake
	SentBytes     int    `json:"sent_bytes"`
	ReceivedBytes int    `json:"received_bytes"`
	URL           string `json:"url"`
	HTTP          string `json:"http_version"`
	Status        int    `json:"status"`
	BodyBytes     int64  `json:"body_bytes"`
}

func (r jsonReport) print() error {
	r.SentBytes, r.ReceivedBytes = r.ClientBytes, r.ServerBytes
	return json.NewEncoder(os.Stdout).Encode(r)
}

func (r *reporting) report(h cli.Handshake) {
	if r.silent || r.json {
		return
	}
	say := func(label, format string, args ...any) {
		fmt.Fprintf(os.Stderr, "%-13s %s\n", label, cli.Text(fmt.Sprintf(format, args...)))
	}
	say("group", "%s (%s)", h.Group, map[bool]string{true: "post-quantum", false: "NOT post-quantum"}[h.PostQuantum])
	say("connection", "%s, %s, certificate %s", h.Version, h.CipherSuite, h.Peer)
	hellos := fmt.Sprint(h.ClientHelloBytes, " bytes")
	if h.SecondHelloBytes > 0 {
		hellos += fmt.Sprint(", then ", h.SecondHelloBytes, " after a retry")
	}
	say("ClientHello", "%s: %s one segment of %d", hellos, map[bool]string{true: "fits", false: "does not fit"}[h.HelloFits], h.MSS)
	say("handshake", "%d bytes sent, %d received; round trips: %d", h.ClientBytes, h.ServerBytes, h.RoundTrips)
	if r.verbose {
		for _, m := range h.Messages {
			say("", "%-8s %6d  %s", map[bool]string{true: "sent", false: "received"}[m.FromClient], m.Bytes, m.Name)
		}
	}
}

// explain adds what the user can do about the errors that a first try meets.
func explain(err error) error {
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("%w; to trust this server, use --ca FILE or the --pin that it printed", err)
	case errors.Is(err, io.EOF):
		return fmt.Errorf("the server closed the connection: %w", err)
	default:
		return err
	}
}
