package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/interop"
)

// writeCSV repeats the settings on every row, so that the file is one plain table and
// several can be joined. With samples, a result has one row for each.
func writeCSV(to io.Writer, report *interop.Report) error {
	var rows [][]string
	for _, r := range report.Results {
		samples := r.Samples
		if samples == nil {
			samples = []interop.Sample{{}}
		}
		for _, s := range samples {
			row := newCSVRow(report, r, s)
			if rows == nil {
				rows = append(rows, row.names)
			}
			rows = append(rows, row.values)
		}
	}
	return csv.NewWriter(to).WriteAll(rows)
}

type csvRow struct{ names, values []string }

// text keeps a spreadsheet from taking value for a formula.
func (c *csvRow) text(name, value string) {
	if value = cli.Text(value); strings.IndexAny(strings.TrimSpace(value), "=+-@") == 0 {
		value = "'" + value
	}
	c.names, c.values = append(c.names, name), append(c.values, value)
}

func (c *csvRow) count(name string, value int) { c.text(name, strconv.Itoa(value)) }
func (c *csvRow) flag(name string, value bool) { c.text(name, strconv.FormatBool(value)) }

// measured leaves the cell empty if nothing was.
func (c *csvRow) measured(name string, value float64, known bool) {
	c.text(name, map[bool]string{true: strconv.FormatFloat(value, 'f', 1, 64)}[known])
}

func (c *csvRow) times(name string, t interop.Times) {
	c.measured(name+"_median_us", t.Median, t.Median > 0)
	c.measured(name+"_p95_us", t.P95, t.Median > 0)
	c.measured(name+"_spread_us", t.Spread, t.Median > 0)
}

// New columns go at the end.
func newCSVRow(report *interop.Report, r interop.Result, s interop.Sample) *csvRow {
	c := new(csvRow)
	c.text("group", r.Group)
	c.count("code_point", int(r.CodePoint))
	c.text("claimed_level", r.Level)
	c.text("hello", r.Hello)
	c.text("certificate", r.Certificate)
	c.text("kind", string(r.Kind))
	c.text("outcome", string(r.Outcome))
	c.addWire(r.Wire)
	c.times("handshake", r.Handshake)
	c.times("client", r.Client)
	c.times("server", r.Server)
	c.measured("computed_network_us", r.NetworkTime, r.NetworkTime > 0)
	c.measured("handshakes_per_second", r.PerSecond, r.PerSecond > 0)
	c.measured("sample_handshake_us", s.Handshake, s.Handshake > 0)
	c.measured("sample_client_us", s.Client, s.Client > 0)
	c.measured("sample_server_us", s.Server, s.Server > 0)
	c.count("failures", r.Failures)
	c.text("error", r.Error)
	c.addRun(report)
	return c
}

func (c *csvRow) addWire(w interop.Wire) {
	c.count("client_hello_bytes", w.ClientHelloBytes)
	c.count("second_hello_bytes", w.SecondHelloBytes)
	c.count("client_bytes", w.ClientBytes)
	c.count("server_bytes", w.ServerBytes)
	c.count("client_segments", w.ClientSegments)
	c.count("server_segments", w.ServerSegments)
	c.count("round_trips", w.RoundTrips)
	c.flag("client_hello_fits", w.HelloFits)
	c.flag("server_flight_fits", w.FlightFits)
	var flights, messages []string
	for _, f := range w.Flights {
		flights = append(flights, fmt.Sprintf("%s:%d", sender[f.FromClient], f.Bytes))
	}
	for _, m := range w.Messages {
		messages = append(messages, fmt.Sprintf("%s:%s:%d", sender[m.FromClient], m.Name, m.Bytes))
	}
	c.text("flights", strings.Join(flights, " "))
	c.text("messages", strings.Join(messages, " "))
}

func (c *csvRow) addRun(report *interop.Report) {
	target, s, e := cmp.Or(report.Target, new(interop.Target)), report.Settings, report.Environment
	c.text("target", target.Address)
	c.text("target_certificate", target.Certificate)
	c.text("target_preference", strings.Join(target.Preference, " "))
	c.text("target_survives_split_hello", map[bool]string{true: strconv.FormatBool(target.SurvivesSplitHello)}[report.Target != nil])
	c.count("runs", s.Runs)
	c.count("parallel", s.Parallel)
	c.count("mss", s.MSS)
	c.count("initial_window", s.InitialWindow)
	c.text("delay_ns", fmt.Sprint(s.Network.Delay.Nanoseconds()))
	c.text("bits_per_second", fmt.Sprint(s.Network.BitsPerSecond))
	c.text("drop_split_hello", string(s.Network.Drop))
	c.text("date", e.Date.Format(time.RFC3339))
	c.text("version", e.Version)
	c.text("go", e.Go)
	c.text("circl", e.Circl)
	c.text("utls", e.UTLS)
	c.text("platform", e.Platform)
	c.text("cpu", e.CPU)
	c.count("cores", e.Cores)
	c.text("kernels", e.Kernels)
	c.text("notes", strings.Join(report.Notes, " "))
}
