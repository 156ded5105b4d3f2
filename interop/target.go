package interop

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/hybrid"
	"github.com/rqctls/rqctls/tlsext"
)

// A prober is a client of someone else's server.
type prober struct {
	plan    *Plan
	address string // the target's, or a relay's
	tls     *tls.Config
}

func prepareTarget(ctx context.Context, plan *Plan, report *Report) (trials []*trial, err error) {
	host, _, err := net.SplitHostPort(plan.Target)
	if err != nil {
		return nil, &PlanError{err}
	}
	// A relay would hide why a target cannot be reached.
	reachable, err := dial(ctx, plan.Target, plan.Timeout)
	if err != nil {
		return nil, err
	}
	reachable.Close()
	p := &prober{plan: plan, tls: plan.TargetTLS.Clone()}
	p.tls.ServerName = cmp.Or(p.tls.ServerName, host)
	if p.address, err = plan.Network.relayTo(ctx, plan.Target, plan); err != nil {
		return nil, err
	}
	report.Target = &Target{Address: plan.Target, Verified: !p.tls.InsecureSkipVerify, Preference: []string{}}

	var accepted []tlsext.Group
	for _, hello := range plan.Hellos {
		for _, g := range plan.Groups {
			g.Share = false
			t, err := p.try(ctx, g, hello, report.Target)
			if err != nil {
				return nil, err
			}
			if trials = append(trials, t); t.Outcome == Completed && hello == plan.Hellos[0] {
				accepted = append(accepted, g)
			}
			plan.progress(0, plan.Runs*len(plan.Hellos)*len(plan.Groups))
		}
	}
	if len(accepted) > 0 {
		report.Target.Preference, report.Target.FollowsClient = p.rank(ctx, accepted)
		report.Target.SurvivesSplitHello = p.survivesSplit(ctx, accepted[0])
	}
	return trials, nil
}

// try returns an error only for what no other group could cure.
func (p *prober) try(ctx context.Context, g tlsext.Group, hello utls.ClientHelloID, target *Target) (*trial, error) {
	t, config := newTrial(g, hello, "the target's", Full), &tlsext.Config{TLS: p.tls, Groups: []tlsext.Group{g}, Hello: hello}
	switch o := p.handshake(ctx, config, nil); {
	case o.err == nil:
		t.count(p.plan, o.conn)
		target.Certificate = o.conn.ConnectionState().PeerCertificates[0].Subject.String()
	case ctx.Err() != nil, errors.As(o.err, new(*tls.CertificateVerificationError)), errors.As(o.err, new(tls.RecordHeaderError)):
		return nil, o.err
	case p.plan.Network.drops(o.conn, p.plan.MSS):
		t.Outcome = Dropped
	default:
		t.Outcome, t.Error = Refused, o.err.Error()
	}
	t.run = func(ctx context.Context) []observation {
		observations := make([]observation, p.plan.Parallel)
		var all sync.WaitGroup
		for i := range observations {
			all.Go(func() { observations[i] = p.handshake(ctx, config, nil) })
		}
		all.Wait()
		return observations
	}
	return t, nil
}

func (p *prober) handshake(ctx context.Context, config *tlsext.Config, wrap func(net.Conn) net.Conn) (o observation) {
	raw, err := dial(ctx, p.address, p.plan.Timeout)
	if err != nil {
		return observation{err: err}
	}
	if wrap != nil {
		raw = wrap(raw)
	}
	o.conn, o.Handshake, o.Client, o.err = side(tlsext.Client).shake(ctx, raw, config, p.plan.Timeout)
	o.conn.Close()
	return o
}

// decoy gives a hello its one share, under a private code point that no server has.
// The server must then ask for a group, and shows which it would really like.
var decoy = tlsext.Group{ID: 0xFEFF, Scheme: hybrid.X25519(), Classical: true, Share: true}

func (p *prober) pick(ctx context.Context, among []tlsext.Group) (index int) {
	o := p.handshake(ctx, &tlsext.Config{TLS: p.tls, Groups: append(slices.Clip(among), decoy)}, nil)
	return slices.IndexFunc(among, func(g tlsext.Group) bool { return o.err == nil && g.ID == o.conn.ConnectionState().CurveID })
}

// rank takes the server's pick out of the list, again and again.
func (p *prober) rank(ctx context.Context, accepted []tlsext.Group) (names []string, followsClient bool) {
	names = []string{}
	for left := slices.Clone(accepted); len(left) > 0; {
		i := p.pick(ctx, left)
		if i < 0 {
			break
		}
		reversed := slices.Clone(left)
		slices.Reverse(reversed)
		if j := p.pick(ctx, reversed); j >= 0 && reversed[j].ID != left[i].ID {
			followsClient = true
		}
		names = append(names, left[i].String())
		left = slices.Delete(left, i, i+1)
	}
	return names, followsClient
}

func (p *prober) survivesSplit(ctx context.Context, g tlsext.Group) bool {
	config := &tlsext.Config{TLS: p.tls, Groups: []tlsext.Group{g}, Hello: p.plan.Hellos[0]}
	return p.handshake(ctx, config, func(c net.Conn) net.Conn { return &splitter{Conn: c} }).err == nil
}

// A splitter sends its first write as two segments, far enough apart that a server
// which reads only once gets only the first.
type splitter struct {
	net.Conn
	done bool
}

func (s *splitter) Write(p []byte) (n int, err error) {
	if !s.done {
		s.done = true
		if n, err = s.Conn.Write(p[:len(p)/2]); err != nil {
			return n, err
		}
		time.Sleep(100 * time.Millisecond)
	}
	rest, err := s.Conn.Write(p[n:])
	return n + rest, err
}
