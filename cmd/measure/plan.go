package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/interop"
)

// names reads a list as people type it.
func names[T ~string](list []string, all ...T) (parsed []T) {
	for _, name := range list {
		if name = strings.ToLower(strings.TrimSpace(name)); name == "all" {
			return all
		}
		parsed = append(parsed, T(name))
	}
	return parsed
}

func (m *measure) readCases() error {
	for _, name := range []string{"runs", "mss", "initial-window", "parallel"} {
		if m.flags.Changed(name) && m.flags.Lookup(name).Value.String() == "0" {
			return fmt.Errorf("--%s must be at least 1", name)
		}
	}
	m.plan.Groups, m.plan.Kinds = m.groups, names(m.kinds, interop.Full, interop.Retried, interop.Resumed, interop.Mutual)
	for _, name := range m.hellos {
		hello, err := cli.ParseHello(name)
		if err != nil {
			return err
		}
		m.plan.Hellos = append(m.plan.Hellos, hello)
	}
	return nil
}

func (m *measure) readCertificates() (err error) {
	var own []tls.Certificate
	if m.certFile != "" {
		cert, err := certs.Load(m.certFile, m.keyFile)
		if err != nil {
			return err
		}
		own = append(own, cert)
	} else if m.keyFile != "" {
		return errors.New("--key needs --cert")
	}
	if m.flags.Changed("target") {
		return m.readTarget(own)
	}
	if m.caFile != "" || m.serverName != "" {
		return errors.New("--ca and --server-name need --target")
	}
	for _, kind := range names(m.certKinds, certs.Kinds...) {
		cert, err := certs.Generate(kind, "localhost")
		if err != nil {
			return err
		}
		m.plan.Certificates = append(m.plan.Certificates, interop.Certificate{Name: string(kind), Certificate: cert})
	}
	for _, cert := range own {
		m.plan.Certificates = append(m.plan.Certificates, interop.Certificate{Name: filepath.Base(m.certFile), Certificate: cert})
	}
	return nil
}

func (m *measure) readTarget(own []tls.Certificate) (err error) {
	if m.kinds != nil || m.certKinds != nil {
		return errors.New("--kinds and --certs are for our own server, not for --target")
	}
	if m.plan.Target, err = cli.ParseAddress(m.plan.Target, "443"); err != nil {
		return err
	}
	m.plan.TargetTLS = &tls.Config{Certificates: own, ServerName: m.serverName, InsecureSkipVerify: m.caFile == ""}
	if m.caFile != "" {
		m.plan.TargetTLS.RootCAs, err = certs.LoadPool(m.caFile)
	}
	return err
}
