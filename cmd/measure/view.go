package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/interop"
)

// A view is a report as people read it, in the table and in the page. All its text is printable.
type view struct {
	Context  []string
	Heads    [2][]string // two lines
	Rows     [][]string
	Findings []string
	Details  []detail
	Notes    []string
}

// A detail is the flights and samples of one result.
type detail struct {
	Title   string
	Flights []string
	Samples []string
}

type column struct {
	above, below string
	shown        bool
	value        func(r interop.Result) string
}

func newView(report *interop.Report) view {
	v := view{Context: describeRun(report), Findings: findings(report), Notes: report.Notes}
	columns := slices.DeleteFunc(columnsFor(report), func(c column) bool { return !c.shown })
	for _, c := range columns {
		v.Heads[0], v.Heads[1] = append(v.Heads[0], c.above), append(v.Heads[1], c.below)
	}
	for _, r := range report.Results {
		if r.Outcome == interop.Refused {
			continue
		}
		var row []string
		for _, c := range columns {
			row = append(row, cli.Text(c.value(r)))
		}
		if v.Rows = append(v.Rows, row); len(r.Messages) > 0 {
			v.Details = append(v.Details, newDetail(report, r))
		}
	}
	return v
}

func varies(report *interop.Report, field func(interop.Result) string) bool {
	return slices.ContainsFunc(report.Results, func(r interop.Result) bool { return field(r) != field(report.Results[0]) })
}

// caseColumns tell results apart, and are shown only where they do.
func caseColumns(report *interop.Report) []column {
	columns := []column{
		{below: "group", value: func(r interop.Result) string { return r.Group }},
		{below: "hello", value: func(r interop.Result) string { return r.Hello }},
		{below: "certificate", value: func(r interop.Result) string { return r.Certificate }},
		{below: "kind", value: func(r interop.Result) string { return string(r.Kind) }},
	}
	for i, c := range columns {
		columns[i].shown = i == 0 || varies(report, c.value)
	}
	return columns
}

func label(report *interop.Report, r interop.Result) string {
	var parts []string
	for _, c := range caseColumns(report) {
		if c.shown {
			parts = append(parts, c.value(r))
		}
	}
	return cli.Text(strings.Join(parts, ", "))
}

func timeUnit(report *interop.Report) (name string, microseconds float64, decimals int) {
	if slices.ContainsFunc(report.Results, func(r interop.Result) bool { return r.Handshake.Median >= 20000 }) {
		return "ms", 1000, 1
	}
	return "µs", 1, 0
}

func columnsFor(report *interop.Report) []column {
	sized := func(value func(r interop.Result) string) func(interop.Result) string {
		return func(r interop.Result) string {
			if len(r.Messages) == 0 {
				return "-"
			}
			return value(r)
		}
	}
	times := func(pick func(interop.Result) interop.Times, scale float64, decimals int) func(interop.Result) string {
		return func(r interop.Result) string {
			if t := pick(r); t.Median > 0 {
				return fmt.Sprintf("%.*[2]f/%.[1]*[3]f/%.[1]*[4]f", decimals, t.Median/scale, t.P95/scale, t.Spread/scale)
			}
			return "-"
		}
	}
	yes := map[bool]string{true: "yes", false: "no"}
	unit, scale, decimals := timeUnit(report)
	network, isTarget := report.Settings.Network, report.Target != nil
	const statistics = "med/p95/IQR"
	return append(caseColumns(report), []column{
		{"", "outcome", network.Drop != "" || slices.ContainsFunc(report.Results, func(r interop.Result) bool { return r.Outcome == interop.Impossible }),
			func(r interop.Result) string { return string(r.Outcome) }},
		{"ClientHello", "bytes", true, sized(func(r interop.Result) string {
			return strings.TrimSuffix(fmt.Sprintf("%d+%d", r.ClientHelloBytes, r.SecondHelloBytes), "+0")
		})},
		{"one", "segment", true, sized(func(r interop.Result) string { return yes[r.HelloFits] })},
		{"bytes", "up/down", true, sized(func(r interop.Result) string { return fmt.Sprintf("%d/%d", r.ClientBytes, r.ServerBytes) })},
		{"segments", "up/down", true, sized(func(r interop.Result) string { return fmt.Sprintf("%d/%d", r.ClientSegments, r.ServerSegments) })},
		{"fits", "window", true, sized(func(r interop.Result) string { return yes[r.FlightFits] })},
		{"round", "trips", true, sized(func(r interop.Result) string { return fmt.Sprint(r.RoundTrips) })},
		{"handshake " + unit, statistics, true, times(func(r interop.Result) interop.Times { return r.Handshake }, scale, decimals)},
		{"network " + unit, "computed", network.Delay > 0 || network.BitsPerSecond > 0, func(r interop.Result) string {
			return map[bool]string{true: fmt.Sprintf("%.*f", decimals, r.NetworkTime/scale), false: "-"}[r.Outcome == interop.Completed]
		}},
		{"client µs", statistics, true, times(func(r interop.Result) interop.Times { return r.Client }, 1, 0)},
		{"server µs", statistics, !isTarget, times(func(r interop.Result) interop.Times { return r.Server }, 1, 0)},
		{"per", "second", isTarget, func(r interop.Result) string { return fmt.Sprintf("%.1f", r.PerSecond) }},
		{"", "claimed level", true, func(r interop.Result) string { return r.Level }},
	}...)
}

func describeRun(report *interop.Report) []string {
	e, s := report.Environment, report.Settings
	path := "loopback TCP"
	if report.Target != nil {
		path = fmt.Sprintf("%s, %d at a time", report.Target.Address, s.Parallel)
	}
	if n := s.Network; n != (interop.Network{}) {
		path += fmt.Sprintf(", through a relay (%v each way, %s)", n.Delay, formatRate(n.BitsPerSecond))
		if n.Drop != "" {
			path += fmt.Sprintf(" that drops split hellos (%s)", n.Drop)
		}
	}
	settings := fmt.Sprintf("%d runs over %s; MSS %d; initial window %d", s.Runs, path, s.MSS, s.InitialWindow)
	for _, c := range caseColumns(report) {
		if !c.shown {
			settings += fmt.Sprintf("; %s %s", c.below, c.value(report.Results[0]))
		}
	}
	return []string{
		fmt.Sprintf("rqctls %s, %s, circl %s, uTLS %s; %s", e.Version, e.Go, e.Circl, e.UTLS, e.Date.Format("2006-01-02 15:04 MST")),
		fmt.Sprintf("%s, %d cores, %s, %s kernels", cli.Text(e.CPU), e.Cores, e.Platform, e.Kernels),
		cli.Text(settings),
	}
}

func findings(report *interop.Report) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, cli.Text(fmt.Sprintf(format, args...))) }
	var refused []string
	for _, r := range report.Results {
		switch {
		// Anything but the usual alert may be a fault on the way, and not the server's choice.
		case r.Outcome == interop.Refused && strings.Contains(r.Error, "common group"):
			refused = append(refused, label(report, r))
		case r.Outcome == interop.Refused:
			add("Failed: %s: %s", label(report, r), r.Error)
		case r.Outcome == interop.Impossible && !slices.Contains(lines, "Impossible: "+r.Error):
			add("Impossible: %s", r.Error)
		case r.Failures > 0:
			add("Failed %d times: %s: %s", r.Failures, label(report, r), r.Error)
		}
	}
	if refused != nil {
		add("Refused: %s", strings.Join(refused, "; "))
	}
	if t := report.Target; t != nil && (t.Certificate != "" || len(t.Preference) > 0) {
		add("Prefers: %s (%s)", strings.Join(t.Preference, ", "), map[bool]string{true: "it follows the client's order", false: "its own order"}[t.FollowsClient])
		add("A ClientHello in two segments: %s", map[bool]string{true: "accepted", false: "FAILS"}[t.SurvivesSplitHello])
		add("Certificate: %s (%s)", t.Certificate, map[bool]string{true: "verified", false: "not verified"}[t.Verified])
	}
	return lines
}

var sender = map[bool]string{true: "client", false: "server"}

func newDetail(report *interop.Report, r interop.Result) detail {
	d, messages := detail{Title: label(report, r)}, r.Messages
	for _, f := range r.Flights {
		var parts []string
		for ; len(messages) > 0 && messages[0].FromClient == f.FromClient; messages = messages[1:] {
			parts = append(parts, fmt.Sprint(messages[0].Name, " ", messages[0].Bytes))
		}
		d.Flights = append(d.Flights, fmt.Sprintf("%s %5d bytes in %2d: %s", sender[f.FromClient], f.Bytes, f.Segments, strings.Join(parts, ", ")))
	}
	for _, s := range r.Samples {
		d.Samples = append(d.Samples, fmt.Sprintf("handshake %.1f µs, client %.1f µs, server %.1f µs", s.Handshake, s.Client, s.Server))
	}
	return d
}
