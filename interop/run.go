package interop

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/tlsext"
)

// A trial is a Result in the making.
type trial struct {
	Result
	// run makes the handshakes of one round.
	run     func(ctx context.Context) []observation
	elapsed time.Duration
}

// An observation is one handshake, or why there was none.
type observation struct {
	Sample
	conn *tlsext.Conn
	err  error
}

func newTrial(g tlsext.Group, hello utls.ClientHelloID, certificate string, kind Kind) *trial {
	return &trial{Result: Result{
		Group: g.String(), CodePoint: g.ID, Level: known(g).Level, Hello: helloName(hello),
		Certificate: certificate, Kind: kind, Outcome: Completed,
	}}
}

// Run carries out a plan.
func Run(ctx context.Context, plan Plan) (*Report, error) {
	if err := plan.fillDefaults(); err != nil {
		return nil, &PlanError{err}
	}
	ctx, cancel := context.WithCancel(ctx) // which also ends the listeners
	defer cancel()
	report, prepare := newReport(&plan), prepareLoopback
	if plan.Target != "" {
		prepare = prepareTarget
	}
	trials, err := prepare(ctx, &plan, report)
	if err != nil {
		return nil, err
	}
	if err := interleave(ctx, &plan, trials); err != nil {
		return nil, err
	}
	for _, t := range trials {
		report.Results = append(report.Results, t.finish(&plan))
	}
	return report, nil
}

// A PlanError means that a Plan asks for something that cannot be done.
type PlanError struct{ error }

func (p *Plan) progress(done, total int) {
	if p.Progress != nil {
		p.Progress(done, total)
	}
}

// interleave gives each trial one turn a round, in a new order every time, so that
// neither drift nor a neighbour's use of the caches favours any.
func interleave(ctx context.Context, plan *Plan, trials []*trial) error {
	order := rand.New(rand.NewPCG(1, 2))
	for round := range plan.Runs {
		for turn, i := range order.Perm(len(trials)) {
			if t := trials[i]; t.Outcome == Completed {
				start := time.Now()
				observations := t.run(ctx)
				t.elapsed += time.Since(start)
				if ctx.Err() != nil {
					return ctx.Err()
				}
				if err := t.record(plan, observations); err != nil {
					return err
				}
			}
			plan.progress(round*len(trials)+turn+1, plan.Runs*len(trials))
		}
	}
	return nil
}

// record counts a target's failures, but treats one of our own as a fault.
func (t *trial) record(plan *Plan, observations []observation) error {
	for _, o := range observations {
		switch {
		case o.err == nil:
			t.Samples = append(t.Samples, o.Sample)
			t.count(plan, o.conn)
		case plan.Network.drops(o.conn, plan.MSS):
			t.Outcome = Dropped
		case plan.Target != "":
			t.Failures, t.Error = t.Failures+1, o.err.Error()
		default:
			return t.describe(o.err)
		}
	}
	return nil
}

func (t *trial) describe(err error) error {
	return fmt.Errorf("%s, %s hello, %s certificate, %s: %w", t.Group, t.Hello, t.Certificate, t.Kind, err)
}

func (t *trial) count(plan *Plan, conn *tlsext.Conn) {
	if w := Count(conn.Messages(), plan.MSS, plan.InitialWindow); w.ClientBytes+w.ServerBytes > t.ClientBytes+t.ServerBytes {
		t.Wire = w
	}
}

func (t *trial) finish(plan *Plan) Result {
	r := t.Result
	if r.Outcome == Completed {
		r.Handshake = summarize(r.Samples, func(s Sample) float64 { return s.Handshake })
		r.Client = summarize(r.Samples, func(s Sample) float64 { return s.Client })
		r.Server = summarize(r.Samples, func(s Sample) float64 { return s.Server })
		r.NetworkTime = microseconds(plan.Network.predict(r.Flights))
		if plan.Target != "" {
			r.PerSecond = float64(len(r.Samples)) / t.elapsed.Seconds()
		}
	}
	if !plan.KeepSamples || r.Outcome != Completed {
		r.Samples = nil
	}
	return r
}
