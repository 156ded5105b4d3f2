package main

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/cli"
)

// credentials are the server's certificate and those that it trusts.
type credentials struct {
	certFile, keyFile, keepFile, clientCAFile string
	hosts                                     []string
	clientOptional                            bool

	current atomic.Pointer[tls.Config]
}

func (c *credentials) defineCertificateFlags(f *pflag.FlagSet) {
	f.StringVar(&c.certFile, "cert", "", "the certificate chain, in a PEM `FILE` (default: make one)")
	f.StringVar(&c.keyFile, "key", "", "its key, if that has a `FILE` of its own")
	f.StringVar(&c.keepFile, "keep", "", "save the certificate that is made, with its key, in `FILE`, and use it from then on")
	f.StringSliceVar(&c.hosts, "host", nil, "more `NAMES` for the certificate that is made")
	f.StringVar(&c.clientCAFile, "client-ca", "", "require a client certificate that one in `FILE` vouches for")
	f.BoolVar(&c.clientOptional, "client-optional", false, "with --client-ca, also accept clients with no certificate")
}

func (c *credentials) check() error {
	switch {
	case c.certFile == "" && c.keyFile != "":
		return cli.Usagef("--key needs --cert")
	case c.certFile != "" && (c.keepFile != "" || c.hosts != nil):
		return cli.Usagef("--keep and --host are for a certificate that the server makes, not for --cert")
	case c.clientOptional && c.clientCAFile == "":
		return cli.Usagef("--client-optional needs --client-ca")
	default:
		return nil
	}
}

// watch returns a config that follows the files, which it reads again at each SIGHUP.
func (c *credentials) watch(ctx context.Context, ownAddress string, isTunnel bool, log *slog.Logger) (*tls.Config, error) {
	keyLog, err := cli.KeyLog()
	if err != nil {
		return nil, err
	}
	template := &tls.Config{KeyLogWriter: keyLog}
	if !isTunnel {
		template.NextProtos = []string{"h2", "http/1.1"}
	}
	if c.certFile == "" {
		if err := c.generate(template, ownAddress); err != nil {
			return nil, cli.Usage(err)
		}
	}
	if err := c.load(template); err != nil {
		return nil, cli.Usage(err)
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		for range hangups {
			if err := c.load(template); err != nil {
				log.ErrorContext(ctx, "reload failed; keeping the old certificates", "error", err)
			} else {
				log.InfoContext(ctx, "reloaded", "pin", c.pin())
			}
		}
	}()
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return c.current.Load(), nil }}, nil
}

// generate never overwrites a file.
func (c *credentials) generate(template *tls.Config, ownAddress string) error {
	hosts := slices.Concat(c.hosts, []string{"localhost", "127.0.0.1", "::1"})
	if !slices.Contains(hosts, ownAddress) {
		hosts = append(hosts, ownAddress)
	}
	cert, err := certs.Generate(certs.ECDSA, hosts...)
	if template.Certificates = []tls.Certificate{cert}; err != nil || c.keepFile == "" {
		return err
	}
	encoded, err := certs.Encode(cert)
	if err != nil {
		return err
	}
	c.certFile = c.keepFile
	file, err := os.OpenFile(c.keepFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write(encoded)
	return errors.Join(err, file.Close())
}

func (c *credentials) load(template *tls.Config) (err error) {
	config := template.Clone()
	if c.certFile != "" {
		cert, err := certs.Load(c.certFile, c.keyFile)
		if err != nil {
			return err
		}
		config.Certificates = []tls.Certificate{cert}
	}
	if c.clientCAFile != "" {
		if config.ClientCAs, err = certs.LoadPool(c.clientCAFile); err != nil {
			return err
		}
		if config.ClientAuth = tls.RequireAndVerifyClientCert; c.clientOptional {
			config.ClientAuth = tls.VerifyClientCertIfGiven
		}
	}
	c.current.Store(config)
	return nil
}

func (c *credentials) pin() string {
	return certs.Fingerprint(c.current.Load().Certificates[0].Certificate[0])
}
