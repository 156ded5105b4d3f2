// Command measure makes real handshakes and reports what each group costs.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/interop"
)

const help = `Usage: rqctls-measure [flags]

Makes real TLS 1.3 handshakes over TCP, and reports each group's bytes, segments and time.

Examples:
  rqctls-measure                                                   every group, on loopback
  rqctls-measure --groups X25519RQC128,X25519MLKEM768 --hello compact,chrome --kinds all --messages
  rqctls-measure --network mobile --output mobile.html             latency through a relay
  rqctls-measure --drop-split any --kinds full,retried             what a broken middlebox lets through
  rqctls-measure --target localhost:4433                           what a server accepts and prefers
  rqctls-measure --cert chain.pem --key key.pem --format csv --samples
`

func main() { cli.Main("rqctls-measure", help, new(measure)) }

type measure struct {
	plan                       interop.Plan
	groups                     cli.Groups
	hellos, certKinds, kinds   []string
	certFile, keyFile, caFile  string
	network, bandwidth, drop   string
	format, output, serverName string
	messages                   bool

	flags *pflag.FlagSet
}

func (m *measure) DefineFlags(f *pflag.FlagSet) {
	m.flags = f
	f.Var(&m.groups, "groups", "the groups to measure (default all), "+cli.GroupsHelp)
	f.StringSliceVar(&m.hellos, "hello", nil, "a `LIST` of ClientHellos: "+cli.HelloHelp+" (default compact)")
	f.StringSliceVar(&m.certKinds, "certs", nil, "a `LIST` of certificates to make: ecdsa, rsa, ed25519 or all (default ecdsa)")
	f.StringVar(&m.certFile, "cert", "", "measure with the chain in this PEM `FILE`; with --target, it is the client's")
	f.StringVar(&m.keyFile, "key", "", "its key, if that has a `FILE` of its own")
	f.StringSliceVar(&m.kinds, "kinds", nil, "a `LIST` of handshakes: full, retried, resumed, mutual or all (default full)")
	f.IntVar(&m.plan.Runs, "runs", 0, "make each handshake `N` times (default 100, 20 with --target, 5 with a delay or bandwidth)")
	f.IntVar(&m.plan.MSS, "mss", interop.DefaultMSS, "the `BYTES` in a TCP segment")
	f.IntVar(&m.plan.InitialWindow, "initial-window", interop.DefaultInitialWindow, "TCP's first congestion window, in `SEGMENTS`")
	f.StringVar(&m.network, "network", "", "go through a relay with a `PRESET`: "+presetHelp())
	f.DurationVar(&m.plan.Network.Delay, "delay", 0, "the relay's delay each way")
	f.StringVar(&m.bandwidth, "bandwidth", "", "the relay's `RATE` each way, as in 50kbit or 10Mbit")
	f.StringVar(&m.drop, "drop-split", "", "have the relay drop the `first` ClientHello, or any, if it is longer than a segment")
	f.StringVar(&m.plan.Target, "target", "", "measure the server at `HOST:PORT`")
	f.StringVar(&m.caFile, "ca", "", "verify the target against the certificates in `FILE` (default: do not verify)")
	f.StringVar(&m.serverName, "server-name", "", "send this `NAME` to the target, not the address's")
	f.IntVar(&m.plan.Parallel, "parallel", 1, "make `N` connections to the target at once")
	f.DurationVar(&m.plan.Timeout, "timeout", 0, "the limit for one handshake (default 10s, and more on a slow relay)")
	f.StringVar(&m.format, "format", "", "`table`, json, csv or html (default table, or by the ending of --output)")
	f.StringVarP(&m.output, "output", "o", "", "write the report to `FILE`")
	f.BoolVar(&m.messages, "messages", false, "list each flight and message under the table; the other formats always have them")
	f.BoolVar(&m.plan.KeepSamples, "samples", false, "also give the times of every single handshake")
}

func (m *measure) Run(ctx context.Context, args []string) error {
	if len(args) > 0 {
		return cli.Usagef("unexpected argument %q; name a server with --target", args[0])
	}
	write, err := m.writer()
	if err != nil {
		return err
	}
	if err := cmp.Or(m.readCases(), m.readNetwork(), m.readCertificates(), m.checkOutput()); err != nil {
		return cli.Usage(err)
	}
	stopProgress := m.showProgress()
	report, err := interop.Run(ctx, m.plan)
	stopProgress()
	if errors.As(err, new(*interop.PlanError)) {
		return cli.Usage(err)
	} else if err != nil {
		return err
	}

	var text bytes.Buffer
	if err := write(&text, report); err != nil {
		return err
	}
	if m.output == "" {
		_, err = text.WriteTo(os.Stdout)
	} else {
		err = os.WriteFile(m.output, text.Bytes(), 0o666)
	}
	if err == nil && !slices.ContainsFunc(report.Results, func(r interop.Result) bool { return r.Outcome != interop.Refused }) {
		return &cli.Error{Code: cli.ExitNegotiation, Err: fmt.Errorf("the target accepted none of the groups: %s", report.Results[0].Error)}
	}
	return err
}

func (m *measure) writer() (func(io.Writer, *interop.Report) error, error) {
	writers := map[string]func(io.Writer, *interop.Report) error{"json": writeJSON, "csv": writeCSV, "html": writeHTML, "table": m.writeTable}
	if write := writers[strings.ToLower(cmp.Or(m.format, strings.TrimPrefix(filepath.Ext(m.output), ".")))]; write != nil {
		return write, nil
	}
	if m.format != "" {
		return nil, cli.Usagef("--format is table, json, csv or html, not %q", m.format)
	}
	return m.writeTable, nil
}

// checkOutput finds a wrong path before a long run, and leaves an old report whole until after it.
func (m *measure) checkOutput() error {
	if m.output == "" {
		return nil
	}
	_, missing := os.Lstat(m.output)
	file, err := os.OpenFile(m.output, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if file.Close(); missing != nil {
		return os.Remove(m.output)
	}
	return nil
}

func (m *measure) showProgress() (stop func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}
	}
	bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("measuring"),
		progressbar.OptionThrottle(200*time.Millisecond), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish())
	m.plan.Progress = func(done, total int) {
		if bar.GetMax() != total {
			bar.ChangeMax(total)
		}
		_ = bar.Set(done) // a bar that cannot be drawn is no reason to stop
	}
	return func() { _ = bar.Clear() }
}
