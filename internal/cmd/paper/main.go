// Command paper repeats the experiments of arXiv 2607.20305 with package gabidulin.
package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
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
	f.IntVar(&p.rounds, "rounds", 6000, "how often to time each decoding")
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

// timeJobs runs all jobs in a new order every round, and returns each one's typical
// time in microseconds. floor is the same for times dealt to the jobs at random, and so
// shows what noise alone would make of them.
func (p *paper) timeJobs(ctx context.Context, jobs []job) (typical, floor []float64, err error) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	samples, dealt := make([][]float64, len(jobs)), make([][]float64, len(jobs))
	for range p.rounds {
		order, deal := rand.New(p.random).Perm(len(jobs)), rand.New(p.random).Perm(len(jobs))
		times, err := p.timeRound(jobs, order)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		for turn, t := range times {
			samples[order[turn]], dealt[deal[turn]] = append(samples[order[turn]], t), append(dealt[deal[turn]], t)
		}
	}
	for i := range jobs {
		typical, floor = append(typical, tenthPercentile(samples[i])), append(floor, tenthPercentile(dealt[i]))
	}
	return typical, floor, nil
}

func (p *paper) timeRound(jobs []job, order []int) ([]float64, error) {
	words, times := make([][]gf2m.Element, len(order)), make([]float64, len(order))
	for turn, i := range order {
		words[turn] = jobs[i].code.Word(p.random, jobs[i].rank)
	}
	runtime.GC()
	for turn, i := range order {
		start := time.Now()
		ok := jobs[i].code.Decodes(words[turn])
		if times[turn] = float64(time.Since(start)) / 1e3; !ok {
			return nil, fmt.Errorf("a word of the %s code with an error of rank %d did not decode", jobs[i].code.Name, jobs[i].rank)
		}
	}
	return times, nil
}

// tenthPercentile is steadier than the median, since other work only ever adds time.
func tenthPercentile(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/10]
}
