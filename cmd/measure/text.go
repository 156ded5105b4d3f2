package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/rqctls/rqctls/interop"
)

func writeJSON(w io.Writer, report *interop.Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

func (m *measure) writeTable(to io.Writer, report *interop.Report) error {
	v, w := newView(report), tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	paragraph := func(lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(w, "\n%s\n", strings.Join(lines, "\n"))
		}
	}
	fmt.Fprintf(w, "%s\n\n", strings.Join(v.Context, "\n"))
	for _, row := range slices.Concat(v.Heads[:], v.Rows) {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	paragraph(v.Findings)
	for _, d := range v.Details {
		if m.messages || d.Samples != nil {
			paragraph([]string{d.Title + " (flights, with their segments)\n  " + strings.Join(slices.Concat(d.Flights, d.Samples), "\n  ")})
		}
	}
	paragraph(v.Notes)
	return w.Flush()
}
