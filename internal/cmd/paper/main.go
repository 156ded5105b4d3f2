// Command paper repeats the experiments of arXiv 2607.20305 with package gabidulin.
package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/pflag"

	"github.com/rqctls/rqctls/internal/cli"
	"github.com/rqctls/rqctls/internal/papercodes"
	"github.com/rqctls/rqctls/rqc/gf2m"
)

const help = `Usage: go run ./internal/cmd/paper [flags] table2 | figure3 | failure-rate

Examples:
  go run ./internal/cmd/paper table2                             augmented against extended decoding
  go run ./internal/cmd/paper figure3 --output docs/figure3.svg  decoding time by error rank
  go run ./internal/cmd/paper failure-rate                       the formula against a simulation
`

func main() { cli.Main("paper", help, new(paper)) }

type paper struct {
	rounds, trials int
	output         string

	random *rand.ChaCha8
	out    *tabwriter.Writer
}

func (p *paper) DefineFlags(f *pflag.FlagSet) {
	f.IntVar(&p.rounds, "rounds", 3000, "how often to time each decoding")
	f.IntVar(&p.trials, "trials", 200_000, "how many words to decode for each simulated code")
	f.StringVar(&p.output, "output", "figure3.svg", "the `FILE` for the plot")
}

func (p *paper) Run(ctx context.Context, args []string) error {
	experiments := map[string]func(context.Context) error{"table2": p.table2, "figure3": p.figure3, "failure-rate": p.failureRate}
	if len(args) != 1 || experiments[args[0]] == nil || p.rounds < 1 || p.trials < 1 {
		return cli.Usagef("name one of table2, figure3 and failure-rate, with positive --rounds and --trials")
	}
	p.random, p.out = rand.NewChaCha8([32]byte{}), tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer p.out.Flush()
	return experiments[args[0]](ctx)
}

// A job is decoding random words of one code and error rank.
type job struct {
	code papercodes.Code
	rank int
}

// timeJobs returns each job's median, in microseconds. Every round runs all jobs in a
// new order, and is scaled to the typical round, which takes out the machine's drift.
func (p *paper) timeJobs(ctx context.Context, jobs []job) (medians []float64, err error) {
	shares, words := make([][]float64, len(jobs)), make([][]gf2m.Element, len(jobs))
	var typical []float64
	for range p.rounds {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		order, times := rand.New(p.random).Perm(len(jobs)), make([]float64, len(jobs))
		for _, i := range order {
			words[i] = jobs[i].code.Word(p.random, jobs[i].rank)
		}
		for _, i := range order {
			start := time.Now()
			ok := jobs[i].code.Decodes(words[i])
			if times[i] = float64(time.Since(start)) / 1e3; !ok {
				return nil, fmt.Errorf("a word of the %s code with an error of rank %d did not decode", jobs[i].code.Name, jobs[i].rank)
			}
		}
		scale := middleMean(times)
		for i, t := range times {
			shares[i] = append(shares[i], t/scale)
		}
		typical = append(typical, scale)
	}
	for _, s := range shares {
		medians = append(medians, median(s)*median(typical))
	}
	return medians, nil
}

// middleMean leaves out the fastest and slowest quarter. Scaling by the median would
// make one share in every round exactly 1, and so pull the jobs' medians together.
func middleMean(values []float64) (mean float64) {
	middle := slices.Sorted(slices.Values(values))[len(values)/4 : len(values)-len(values)/4]
	for _, v := range middle {
		mean += v / float64(len(middle))
	}
	return mean
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
