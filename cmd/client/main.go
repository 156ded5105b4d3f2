// Command client fetches a URL, or is the near end of a tunnel, over post-quantum TLS.
package main

import (
	"context"
	"crypto/tls"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/tlsext"
)

const help = `Usage: rqctls-client [flags] URL | HOST[:PORT]

Fetches a URL over X25519RQC128. The body goes to stdout, and the group and the bytes of the
handshake to stderr. SSLKEYLOGFILE names a key log. Experimental and unaudited.

Examples:
  rqctls-client --ca server.pem localhost:4433
  rqctls-client --hello chrome --groups X25519RQC128 --json --ca server.pem localhost:4433
  rqctls-client -X PUT -H 'Content-Type: application/json' -d @item.json https://example.com/items/1
  echo hello | rqctls-client --raw --ca server.pem localhost:4433
  rqctls-client --listen 127.0.0.1:2222 --ca server.pem localhost:4433

Exit codes: 0 success, 1 other, 2 usage, 3 network, 4 certificate, 5 negotiation.
`

func main() { cli.Main("rqctls-client", help, new(client)) }

type client struct {
	cli.Negotiation
	request
	reporting
	hello, caFile, pin, certFile, keyFile, serverName, listen string
	insecure, raw                                             bool
	protocols                                                 []string
	connectTimeout, maxTime, keepalive                        seconds

	flags *pflag.FlagSet
}

func (c *client) DefineFlags(f *pflag.FlagSet) {
	c.flags, c.connectTimeout, c.keepalive = f, seconds(30*time.Second), seconds(15*time.Second)
	c.Negotiation.DefineFlags(f)
	f.StringVar(&c.hello, "hello", "compact", "the ClientHello's `NAME`: "+cli.HelloHelp)
	f.StringVar(&c.caFile, "ca", "", "trust the certificates in `FILE`, not the system's")
	f.StringVar(&c.pin, "pin", "", "trust only the certificate with this `SHA256`, whatever its names and dates")
	f.BoolVarP(&c.insecure, "insecure", "k", false, "trust any certificate")
	f.StringVar(&c.certFile, "cert", "", "the client's certificate chain, in a PEM `FILE`")
	f.StringVar(&c.keyFile, "key", "", "its key, if that has a `FILE` of its own")
	f.StringVar(&c.serverName, "server-name", "", "send and verify this `NAME`, not the address's")
	c.request.defineFlags(f)
	c.reporting.defineFlags(f)
	f.BoolVar(&c.raw, "raw", false, "no HTTP: send stdin, and print what comes back")
	f.StringVar(&c.listen, "listen", "", "carry each connection to `ADDRESS` through a tunnel to the server's --forward")
	f.StringSliceVar(&c.protocols, "alpn", nil, "the `PROTOCOLS` to offer with --raw or --listen")
	f.Var(&c.connectTimeout, "connect-timeout", "the limit for connecting, and again for the handshake")
	f.VarP(&c.maxTime, "max-time", "m", "the limit for everything")
	f.Var(&c.keepalive, "keepalive", "the idle time before TCP keepalives")
	f.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "cacert" { // curl's name
			name = "ca"
		}
		return pflag.NormalizedName(name)
	})
}

// seconds is a duration that may be a bare number, as curl's are.
type seconds time.Duration

func (s *seconds) Type() string { return "TIME" }

func (s *seconds) String() string {
	if *s == 0 {
		return ""
	}
	return time.Duration(*s).String()
}

func (s *seconds) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil {
		d, err = time.ParseDuration(text + "s")
	}
	if *s = seconds(d); err != nil || d < 0 {
		return fmt.Errorf("%q is not a time such as 5, 0.5 or 2m", text)
	}
	return nil
}

func (c *client) check(args []string) error {
	if len(args) != 1 {
		return cli.Usagef("give one URL or HOST:PORT, not %d; try --help", len(args))
	}
	httpOnly := []string{"request", "header", "data", "data-binary", "output", "include", "head", "location", "fail", "http1.1", "json"}
	for flag, excluded := range map[string][]string{
		"raw": append(httpOnly, "listen"), "listen": httpOnly, "pin": {"ca", "insecure"}, "insecure": {"ca"}, "head": {"data", "data-binary"}, "data": {"data-binary"},
	} {
		for _, other := range excluded {
			if c.flags.Changed(flag) && c.flags.Changed(other) {
				return cli.Usagef("--%s and --%s exclude each other", flag, other)
			}
		}
	}
	switch {
	case c.keyFile != "" && c.certFile == "":
		return cli.Usagef("--key needs --cert")
	case c.protocols != nil && !c.raw && c.listen == "":
		return cli.Usagef("--alpn needs --raw or --listen")
	default:
		return nil
	}
}

func (c *client) Run(ctx context.Context, args []string) error {
	if err := c.check(args); err != nil {
		return err
	}
	config, err := c.configure()
	if err != nil {
		return cli.Usage(err)
	}
	if c.maxTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(c.maxTime))
		defer cancel()
	}
	if !c.raw && c.listen == "" {
		return explain(c.fetch(ctx, args[0], config))
	}
	address, err := cli.ParseAddress(args[0], "443")
	if err != nil {
		return err
	}
	if c.raw {
		return explain(c.pipe(ctx, address, config))
	}
	return c.serveTunnel(ctx, address, config)
}

func (c *client) configure() (*tlsext.Config, error) {
	config, err := c.Config(c.listen != "")
	if err != nil {
		return nil, err
	}
	if config.Hello, err = cli.ParseHello(c.hello); err != nil {
		return nil, err
	}
	config.TLS = &tls.Config{ServerName: c.serverName, InsecureSkipVerify: c.insecure, NextProtos: c.protocols}
	if config.TLS.KeyLogWriter, err = cli.KeyLog(); err != nil {
		return nil, err
	}
	if c.caFile != "" {
		if config.TLS.RootCAs, err = certs.LoadPool(c.caFile); err != nil {
			return nil, err
		}
	}
	if c.certFile != "" {
		cert, err := certs.Load(c.certFile, c.keyFile)
		if err != nil {
			return nil, err
		}
		// Sent even if the server names other issuers, whose refusal is then the clearer one.
		config.TLS.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &cert, nil }
	}
	if c.flags.Changed("pin") {
		err = pinTo(config.TLS, c.pin)
	}
	return config, err
}

// pinTo also takes a fingerprint as OpenSSL prints it.
func pinTo(config *tls.Config, pin string) error {
	want := strings.ToLower(strings.ReplaceAll(pin, ":", ""))
	if digest, err := hex.DecodeString(want); err != nil || len(digest) != 32 {
		return fmt.Errorf("--pin takes a SHA-256 of 64 hexadecimal digits, not %q", pin)
	}
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if got := certs.Fingerprint(state.PeerCertificates[0].Raw); got != want {
			return &cli.Error{Code: cli.ExitCertificate, Err: fmt.Errorf("the server's certificate is not the pinned one: its SHA-256 is %s", got)}
		}
		return nil
	}
	return nil
}
