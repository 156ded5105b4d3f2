// Package interop measures real handshakes: their bytes, segments and time, on
// loopback, through a relay that imitates a network, or against another server. Its
// tests run tlsext against other people's TLS.
package interop

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"time"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/certs"
	"github.com/rqctls/rqctls/tlsext"
)

// A Kind is one way for a handshake to go.
type Kind string

// The kinds of handshake.
const (
	Full    Kind = "full"
	Retried Kind = "retried" // the first hello has a share for another group
	Resumed Kind = "resumed"
	Mutual  Kind = "mutual" // the client has a certificate too
)

// A Certificate is a server's chain and key, under a name for the report.
type Certificate struct {
	Name string
	tls.Certificate
}

// A Plan asks for every combination of its groups, hellos, certificates and kinds.
// Its zero value measures full handshakes with every known group on loopback.
type Plan struct {
	Groups       []tlsext.Group
	Hellos       []utls.ClientHelloID // nil means the compact one
	Certificates []Certificate        // nil means a new ECDSA one
	Kinds        []Kind

	// Target, if set, is the host:port of a server to measure in place of our own.
	// Certificates and Kinds then do not apply.
	Target string
	// TargetTLS is the client's config for Target. Nil means not to verify it.
	TargetTLS *tls.Config

	Settings
	// KeepSamples puts every single handshake in the report.
	KeepSamples bool
	// Progress, if set, is called as the handshakes go by.
	Progress func(done, total int)
}

// Settings are the numbers of a Plan. Zero means the default.
type Settings struct {
	// Runs is how often to make each handshake: by default 100, or 20 with a Target, or
	// 5 over a slow Network.
	Runs int `json:"runs"`
	// Parallel is how many connections each run makes to a Target at once.
	Parallel      int           `json:"parallel"`
	MSS           int           `json:"mss"`
	InitialWindow int           `json:"initial_window"`
	Timeout       time.Duration `json:"timeout_ns"` // for one handshake; by default 10 s and the Network's share
	Network       Network       `json:"network"`
}

const (
	maxSamples  = 10_000_000
	maxParallel = 1000
)

func (p *Plan) fillDefaults() error {
	if p.Groups == nil {
		for _, known := range tlsext.KnownGroups() {
			p.Groups = append(p.Groups, known.Group)
		}
	}
	if p.Hellos == nil {
		p.Hellos = []utls.ClientHelloID{{}}
	}
	if p.Kinds == nil {
		p.Kinds = []Kind{Full}
	}
	if p.Certificates == nil && p.Target == "" {
		cert, err := certs.Generate(certs.ECDSA, "localhost")
		if err != nil {
			return err
		}
		p.Certificates = []Certificate{{string(certs.ECDSA), cert}}
	}
	p.TargetTLS = cmp.Or(p.TargetTLS, &tls.Config{InsecureSkipVerify: true}) // no data is sent
	switch {
	case p.Network.isSlow():
		p.Runs = cmp.Or(p.Runs, 5)
	case p.Target != "":
		p.Runs = cmp.Or(p.Runs, 20)
	default:
		p.Runs = cmp.Or(p.Runs, 100)
	}
	p.Parallel, p.MSS, p.InitialWindow = cmp.Or(p.Parallel, 1), cmp.Or(p.MSS, DefaultMSS), cmp.Or(p.InitialWindow, DefaultInitialWindow)
	p.Timeout = cmp.Or(p.Timeout, 10*time.Second+6*p.Network.Delay+p.Network.sendingTime(64<<10))
	return p.check()
}

func (p *Plan) check() error {
	for _, kind := range p.Kinds {
		if known := []Kind{Full, Retried, Resumed, Mutual}; !slices.Contains(known, kind) {
			return fmt.Errorf("unknown kind of handshake %q; the known ones are %v", kind, known)
		}
	}
	cases := len(p.Groups) * len(p.Hellos) * max(len(p.Certificates), 1) * len(p.Kinds)
	switch {
	case cases == 0:
		return errors.New("a list of groups, hellos or kinds is empty")
	case p.Parallel < 1 || p.Parallel > maxParallel || p.Parallel > 1 && p.Target == "":
		return fmt.Errorf("parallel = %d: it needs a target, and is from 1 to %d", p.Parallel, maxParallel)
	case p.Runs < 1 || p.Runs > maxSamples/cases/p.Parallel:
		return fmt.Errorf("runs = %d is not from 1 to %d, which would make %d handshakes", p.Runs, maxSamples/cases/p.Parallel, maxSamples)
	case p.MSS < 1 || p.MSS > 0xffff:
		return fmt.Errorf("the MSS %d is not from 1 to 65535", p.MSS)
	case p.InitialWindow < 1 || p.Timeout < 0 || p.Network.Delay < 0 || p.Network.BitsPerSecond < 0:
		return errors.New("the initial window, timeout, delay and bandwidth cannot be negative")
	case p.Network.Drop != "" && p.Network.Drop != DropFirst && p.Network.Drop != DropAny:
		return fmt.Errorf("a relay drops the %q split hello or %q, not %q", DropFirst, DropAny, p.Network.Drop)
	default:
		return nil
	}
}
