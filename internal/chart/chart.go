// Package chart gives the commands' plots one look.
package chart

import (
	"bytes"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

var (
	Blue   = color.RGBA{0x2f, 0x6f, 0xd0, 0xff}
	Orange = color.RGBA{0xd9, 0x73, 0x0d, 0xff}
)

func New(title string) *plot.Plot {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
	p := plot.New()
	p.Title.Text, p.Title.Padding, p.Legend.Top = title, 6, true
	return p
}

func SVG(p *plot.Plot, height vg.Length) ([]byte, error) {
	const width, margin = 560, 8
	canvas := vgsvg.New(width, height+2*margin)
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	p.Draw(draw.Crop(whole, margin, -margin, margin, -margin))
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	return svg.Bytes(), err
}
