// Command timing looks for timing leaks as dudect does (Reparaz, Balasch and
// Verbauwhede, 2017): it times an operation on two classes of input in random order,
// and asks Welch's t-test whether they differ.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/rqctls/rqctls/internal/cli"
)

const help = `Usage: go run ./internal/cmd/timing [flags]

Fails if any |t| reaches 4.5, or if that of the leaky control does not. All experiments
at a million samples take over an hour.

Examples:
  go run ./internal/cmd/timing --only RQC
  go run ./internal/cmd/timing --samples 20000
`

const threshold = 4.5

func main() { cli.Main("timing", help, new(timing)) }

type timing struct {
	samples int
	only    string
}

func (c *timing) DefineFlags(f *pflag.FlagSet) {
	f.IntVar(&c.samples, "samples", 1_000_000, "how many times to run each operation")
	f.StringVar(&c.only, "only", "", "run the experiments that match this `REGEXP`, and the control")
}

func (c *timing) Run(ctx context.Context, args []string) (failure error) {
	only, err := regexp.Compile(c.only)
	if err != nil || len(args) > 0 || c.samples < 1000 || c.samples > 1e8 {
		return cli.Usage(errors.Join(err, errors.New("give a valid --only, and from 1000 to 100000000 --samples")))
	}
	for _, e := range experiments() {
		if !e.leaks && !only.MatchString(e.name) {
			continue
		}
		times, classes := e.sample(ctx, c.samples)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		t, verdict := largestT(times, classes), "as expected"
		if (t >= threshold) != e.leaks {
			verdict, failure = "UNEXPECTED", errors.New("not every result was as expected")
		}
		fmt.Printf("%-64s %d samples  |t| = %6.2f  %s\n", e.name, len(times), t, verdict)
	}
	return failure
}

// sample prepares a whole batch before it times any of it, so that the preparation
// of one class leaves no trace in the caches.
func (e experiment) sample(ctx context.Context, n int) (times []float64, classes []int) {
	const batchSize = 250
	for len(times) < n && ctx.Err() == nil {
		batch := make([]func(), min(batchSize, n-len(times)))
		for i := range batch {
			classes = append(classes, rand.IntN(2))
			batch[i] = e.prepare(classes[len(classes)-1])
		}
		for _, run := range batch {
			start := time.Now()
			run()
			times = append(times, float64(time.Since(start)))
		}
	}
	return times, classes
}

// largestT also tests the faster samples alone, since interruptions in the slow tail
// can drown a small difference.
func largestT(times []float64, classes []int) (largest float64) {
	sorted := slices.Sorted(slices.Values(times))
	for _, kept := range []float64{0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1} {
		limit := sorted[int(kept*float64(len(sorted)-1))]
		var n, mean, squares [2]float64
		for i, t := range times {
			if c := classes[i]; t <= limit { // Welford's method
				n[c]++
				before := t - mean[c]
				mean[c] += before / n[c]
				squares[c] += before * (t - mean[c])
			}
		}
		// A crop that leaves one class empty, or no variance, has no t.
		if t := math.Abs(mean[0]-mean[1]) / math.Sqrt(squares[0]/(n[0]-1)/n[0]+squares[1]/(n[1]-1)/n[1]); t > largest {
			largest = t
		}
	}
	return largest
}
