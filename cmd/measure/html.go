package main

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/color"
	"io"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/rqctls/rqctls/internal/chart"
	"github.com/rqctls/rqctls/interop"
)

//go:embed report.html
var pageSource string

var page = template.Must(template.New("report").Parse(pageSource))

type figure struct {
	Title string
	Image template.URL
}

// A series is one layer of each bar.
type series struct {
	name   string
	colour color.Color
	value  func(interop.Result) float64
}

func writeHTML(w io.Writer, report *interop.Report) error {
	unit, scale, _ := timeUnit(report)
	mss := float64(report.Settings.MSS)
	var figures []figure
	for _, c := range []struct {
		title  string
		line   float64
		layers []series
	}{
		{fmt.Sprintf("ClientHello, in bytes (the line is one segment of %.0f)", mss), mss, []series{
			{"", chart.Blue, func(r interop.Result) float64 { return float64(max(r.ClientHelloBytes, r.SecondHelloBytes)) }},
		}},
		{"The whole handshake, in bytes", 0, []series{
			{"from the client", chart.Blue, func(r interop.Result) float64 { return float64(r.ClientBytes) }},
			{"from the server", chart.Orange, func(r interop.Result) float64 { return float64(r.ServerBytes) }},
		}},
		{"Median handshake time, in " + unit, 0, []series{
			{"", chart.Blue, func(r interop.Result) float64 { return r.Handshake.Median / scale }},
		}},
	} {
		svg, err := drawBars(report, c.title, c.line, c.layers)
		if err != nil {
			return err
		}
		// As an image, a chart cannot run anything, whatever its labels say.
		if svg != nil {
			figures = append(figures, figure{c.title, template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))})
		}
	}
	return page.Execute(w, struct {
		view
		Figures []figure
	}{newView(report), figures})
}

// drawBars returns nil if no result has a value.
func drawBars(report *interop.Report, title string, line float64, layers []series) ([]byte, error) {
	results := slices.DeleteFunc(slices.Clone(report.Results), func(r interop.Result) bool { return layers[0].value(r) == 0 })
	if len(results) == 0 {
		return nil, nil
	}
	slices.Reverse(results) // the axis runs upwards
	p := chart.New(title)
	var labels []string
	totals := plotter.XYLabels{XYs: make(plotter.XYs, len(results))}
	for _, r := range results {
		labels = append(labels, label(report, r))
	}
	var below *plotter.BarChart
	for _, layer := range layers {
		var values plotter.Values
		for i, r := range results {
			values = append(values, layer.value(r))
			totals.XYs[i] = plotter.XY{X: totals.XYs[i].X + layer.value(r), Y: float64(i)}
		}
		bars, err := plotter.NewBarChart(values, 12)
		if err != nil {
			return nil, err
		}
		if bars.Horizontal, bars.Color, bars.LineStyle.Width = true, layer.colour, 0; below != nil {
			bars.StackOn(below)
		}
		if p.Add(bars); layer.name != "" {
			p.Legend.Add(layer.name, bars)
			p.Y.Max = float64(len(results)) + 1.5 // a strip above the bars for the legend
		}
		below = bars
	}
	if err := annotate(p, totals, line); err != nil {
		return nil, err
	}
	p.NominalY(labels...)
	p.HideX() // each bar has its number
	return chart.SVG(p, vg.Length(22+18*(len(results)+2*len(layers)-1)))
}

// annotate writes each bar's total beside it, and draws the line unless that is at zero.
func annotate(p *plot.Plot, totals plotter.XYLabels, line float64) error {
	for _, total := range totals.XYs {
		totals.Labels = append(totals.Labels, fmt.Sprintf("%.0f", total.X))
	}
	labels, err := plotter.NewLabels(totals)
	if err != nil {
		return err
	}
	labels.Offset = vg.Point{X: 4, Y: -3}
	p.Add(labels)
	p.X.Max *= 1.1 // room for the numbers
	if line == 0 {
		return nil
	}
	rule, err := plotter.NewLine(plotter.XYs{{X: line, Y: -0.6}, {X: line, Y: float64(len(totals.XYs)) - 0.4}})
	if err != nil {
		return err
	}
	rule.Color, rule.Dashes = chart.Orange, []vg.Length{4, 3}
	p.Add(rule)
	return nil
}
