package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/rqctls/rqctls/internal/chart"
	"github.com/rqctls/rqctls/internal/papercodes"
	"github.com/rqctls/rqctls/rqc/gf2m"
)

func (p *paper) table2(ctx context.Context) error {
	rows := []struct {
		build func(*gf2m.Field) papercodes.Code
		paper string
	}{
		{papercodes.Augmented, "12400\t9200\t5800\t\t675K cycles"},
		{papercodes.Extended, "12500\t32600\t14600\t\t1.50M cycles"},
	}
	times, _, err := p.timeJobs(ctx, []job{{rows[0].build(papercodes.Field), 36}, {rows[1].build(papercodes.Field), 36}})
	if err != nil {
		return err
	}
	fmt.Fprintln(p.out, "[104, 3] over GF(2^43)\tadditions\tproducts\tsquarings\tinversions\ttime")
	for i, row := range rows {
		var counts gf2m.Counts
		code := row.build(papercodes.Field.Counting(&counts))
		word := code.Word(p.random, 36)
		counts = gf2m.Counts{}
		code.Decodes(word)
		fmt.Fprintf(p.out, "%s, here\t%d\t%d\t%d\t%d\t%.0f µs\n", code.Name, counts.Additions, counts.Products, counts.Squarings, counts.Inversions, times[i])
		fmt.Fprintf(p.out, "%s, the paper\t%s\n", code.Name, row.paper)
	}
	fmt.Fprintf(p.out, "\nExtended takes %.2f times as long here, and 2.22 times in the paper, on another machine.\n", times[1]/times[0])
	return nil
}

func (p *paper) figure3(ctx context.Context) error {
	code := papercodes.Augmented(papercodes.Field)
	var jobs []job
	for rank := range code.Radius() + 1 {
		jobs = append(jobs, job{code, rank})
	}
	times, floor, err := p.timeJobs(ctx, jobs)
	if err != nil {
		return err
	}
	var points plotter.XYs
	for rank, t := range times {
		points = append(points, plotter.XY{X: float64(rank), Y: t})
		fmt.Fprintf(p.out, "rank %d\t%.2f µs\n", rank, t)
	}
	spread := fmt.Sprintf("spread %.2f%%; noise alone gives %.2f%%", percentSpread(times), percentSpread(floor))
	fmt.Fprintf(p.out, "\n%s; the paper's spread is under 0.2%%\n", spread)

	figure := chart.New("Decoding the augmented code, by error rank (" + spread + ")")
	line, dots, err := plotter.NewLinePoints(points)
	if err != nil {
		return err
	}
	line.Color, dots.Color = chart.Blue, chart.Blue
	figure.Add(line, dots)
	// The paper's axis also spans 6%.
	figure.Y.Min, figure.Y.Max = min(figure.Y.Min, 0.97*times[0]), max(figure.Y.Max, 1.03*times[0])
	figure.X.Label.Text, figure.Y.Label.Text = "error rank", "time, µs (10th percentile)"
	svg, err := chart.SVG(figure, 240)
	if err != nil {
		return err
	}
	return os.WriteFile(p.output, svg, 0o666)
}

func percentSpread(values []float64) float64 {
	return 100 * (slices.Max(values)/slices.Min(values) - 1)
}

func (p *paper) failureRate(ctx context.Context) (failure error) {
	rate, _ := papercodes.Augmented(papercodes.Field).FailureRate().Float64()
	fmt.Fprintf(p.out, "RQC's code fails on 2^%.1f of the uniform errors of rank 36. The paper says 2^-145.\n\n", math.Log2(rate))
	fmt.Fprintln(p.out, "m = n′\tn\terasures\tradius\trate\texpected\tfailed\tdeviations")
	for _, shape := range []struct{ m, tail, erasures int }{{11, 4, 4}, {11, 6, 4}, {13, 8, 6}, {15, 8, 6}} {
		field, err := gf2m.New(shape.m)
		if err != nil {
			return err
		}
		code, failed := papercodes.AugmentedOf(field, shape.m, shape.m+shape.tail, shape.erasures), 0
		for range p.trials {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if !code.Decodes(code.Word(p.random, code.Radius())) {
				failed++
			}
		}
		rate, _ := code.FailureRate().Float64()
		expected := rate * float64(p.trials)
		deviations := (float64(failed) - expected) / math.Sqrt(expected*(1-rate))
		fmt.Fprintf(p.out, "%d\t%d\t%d\t%d\t2^%.2f\t%.1f\t%d\t%+.1f\n", shape.m, code.Length(), shape.erasures, code.Radius(), math.Log2(rate), expected, failed, deviations)
		if math.Abs(deviations) > 4 {
			failure = errors.New("the simulation and the formula disagree")
		}
	}
	return failure
}
