package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	utls "github.com/refraction-networking/utls"
	"github.com/spf13/pflag"

	"github.com/rqctls/rqctls/internal/caveat"
	"github.com/rqctls/rqctls/tlsext"
)

// GroupsHelp is the end of the help for --groups.
const GroupsHelp = "separated by commas; NAME=0xFEB0 moves a code point; \"all\" is all that --list-groups shows"

// Groups is the value of --groups, and nil if that was not given.
type Groups []tlsext.Group

func (g *Groups) Type() string   { return "LIST" }
func (g *Groups) String() string { return "" }

func (g *Groups) Set(list string) (err error) {
	if !strings.EqualFold(list, "all") {
		*g, err = tlsext.ParseGroups(list)
		return err
	}
	*g = nil
	for _, known := range tlsext.KnownGroups() {
		*g = append(*g, known.Group)
	}
	return nil
}

// Negotiation is the flags that say what a client or server accepts.
type Negotiation struct {
	groups   Groups
	fallback bool
}

func (n *Negotiation) DefineFlags(flags *pflag.FlagSet) {
	flags.Var(&n.groups, "groups", "accept only these groups, best first ('*' sends a share), "+GroupsHelp)
	flags.BoolVar(&n.fallback, "fallback", false, "also accept peers with other groups or TLS 1.2, as is the default without --groups or a tunnel")
}

// Config leaves the TLS field to the caller. A tunnel is only post-quantum unless
// the flags say otherwise, since the programs that use it cannot tell.
func (n *Negotiation) Config(isTunnel bool) (*tlsext.Config, error) {
	config := &tlsext.Config{Groups: n.groups, Fallback: n.fallback || n.groups == nil && !isTunnel}
	if config.Groups != nil || config.Fallback {
		return config, nil
	}
	var err error
	config.Groups, err = tlsext.ParseGroups("X25519RQC128,X25519MLKEM768")
	return config, err
}

// KeyLog opens the file that SSLKEYLOGFILE names, or returns nil.
func KeyLog() (io.Writer, error) {
	name := os.Getenv("SSLKEYLOGFILE")
	if name == "" {
		return nil, nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, Usagef("SSLKEYLOGFILE: %w", err)
	}
	return file, nil
}

// HelloHelp lists the names that ParseHello takes.
const HelloHelp = "compact, chrome, firefox, safari, edge, ios or golang, or one with a version as in chrome-120"

// ParseHello reads the name of a ClientHello.
func ParseHello(name string) (utls.ClientHelloID, error) {
	browser, version, hasVersion := strings.Cut(strings.TrimSpace(name), "-")
	id, known := map[string]utls.ClientHelloID{
		"compact": {}, "chrome": utls.HelloChrome_Auto, "firefox": utls.HelloFirefox_Auto, "safari": utls.HelloSafari_Auto,
		"edge": utls.HelloEdge_Auto, "ios": utls.HelloIOS_Auto, "golang": utls.HelloGolang,
	}[strings.ToLower(browser)]
	if known && !hasVersion {
		return id, nil
	}
	id.Version = version
	spec, err := utls.UTLSIdToSpec(id)
	if err != nil {
		return id, Usagef("unknown hello %q; use %s", name, HelloHelp)
	}
	for _, e := range spec.Extensions {
		if _, hasShares := e.(*utls.KeyShareExtension); hasShares {
			return id, nil
		}
	}
	return id, Usagef("the hello %s does not offer TLS 1.3", name)
}

func listGroups(to io.Writer) error {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "GROUP\tCODE POINT\tCLIENT SHARE\tSERVER SHARE\tCODE POINT BY\tCLAIMED LEVEL AGAINST A QUANTUM COMPUTER")
	for _, g := range tlsext.KnownGroups() {
		fmt.Fprintf(w, "%s\t0x%04X (%[2]d)\t%d\t%d\t%s\t%s\n", g.Name, uint16(g.ID), g.Scheme.PublicKeySize(), g.Scheme.CiphertextSize(), g.Origin, g.Level)
	}
	fmt.Fprintln(w, "\n"+caveat.RQC)
	return w.Flush()
}
