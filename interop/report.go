package interop

import (
	"cmp"
	"crypto/tls"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/klauspost/cpuid/v2"
	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/caveat"
	"github.com/rqctls/rqctls/internal/isa"
	"github.com/rqctls/rqctls/internal/version"
	"github.com/rqctls/rqctls/tlsext"
)

// A Report is what came of a Plan. Its JSON form only ever gains fields.
type Report struct {
	Format      int         `json:"format"`
	Environment Environment `json:"environment"`
	Settings    Settings    `json:"settings"`
	Target      *Target     `json:"target,omitempty"`
	Results     []Result    `json:"results"`
	// Notes say what was measured, what was computed, and what to beware of.
	Notes []string `json:"notes"`
}

// An Environment is where and with what a Report was made.
type Environment struct {
	Date     time.Time `json:"date"`
	Version  string    `json:"version"`
	Go       string    `json:"go"`
	Circl    string    `json:"circl"`
	UTLS     string    `json:"utls"`
	Platform string    `json:"platform"`
	CPU      string    `json:"cpu"`
	Cores    int       `json:"cores"`
	Kernels  string    `json:"kernels"`
}

// A Target is what was learned of another server as a whole.
type Target struct {
	Address     string `json:"address"`
	Certificate string `json:"certificate"` // its subject
	Verified    bool   `json:"verified"`
	// Preference lists the accepted groups as the server picks them when it has no share to go by.
	Preference []string `json:"preference"`
	// FollowsClient is whether the pick changes when the client reverses its list.
	FollowsClient      bool `json:"follows_client_order"`
	SurvivesSplitHello bool `json:"survives_split_hello"`
}

// An Outcome says whether a Result has times.
type Outcome string

// The outcomes.
const (
	Completed  Outcome = "completed"
	Dropped    Outcome = "dropped"    // by the relay, for a hello longer than a segment
	Refused    Outcome = "refused"    // by the target
	Impossible Outcome = "impossible" // with this hello, as Error explains
)

// A Result is one combination of a Plan. Its sizes are those of the largest
// handshake seen, since signatures and GREASE vary a little.
type Result struct {
	Group       string      `json:"group"`
	CodePoint   tls.CurveID `json:"code_point"`
	Level       string      `json:"claimed_level"`
	Hello       string      `json:"hello"`
	Certificate string      `json:"certificate"`
	Kind        Kind        `json:"kind"`
	Outcome     Outcome     `json:"outcome"`
	// Error is the latest one, and Failures counts the runs that had one.
	Error    string `json:"error,omitempty"`
	Failures int    `json:"failures"`
	Wire

	// Handshake is how long the client waited, not counting TCP's connect.
	Handshake Times `json:"handshake_us,omitzero"`
	// Client and Server are each side's time outside the socket's reads and writes.
	Client Times `json:"client_us,omitzero"`
	Server Times `json:"server_us,omitzero"`
	// NetworkTime is the part of Handshake that the Network's delay and bandwidth predict.
	NetworkTime float64 `json:"computed_network_us,omitzero"`
	// PerSecond is the rate of whole connections to a Target, Parallel at a time.
	PerSecond float64  `json:"handshakes_per_second,omitzero"`
	Samples   []Sample `json:"samples,omitempty"`
}

// A Sample is the times of one handshake, in microseconds.
type Sample struct {
	Handshake float64 `json:"handshake_us"`
	Client    float64 `json:"client_us"`
	Server    float64 `json:"server_us,omitzero"`
}

// Times sum up samples, in microseconds.
type Times struct {
	Median float64 `json:"median"`
	P95    float64 `json:"p95"`
	// Spread is the distance between the first and the third quartile.
	Spread float64 `json:"spread"`
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func summarize(samples []Sample, pick func(Sample) float64) Times {
	if len(samples) == 0 {
		return Times{}
	}
	sorted := make([]float64, len(samples))
	for i, s := range samples {
		sorted[i] = pick(s)
	}
	slices.Sort(sorted)
	// Linear between neighbours, as R and NumPy do by default.
	quantile := func(q float64) float64 {
		below, part := math.Modf(q * float64(len(sorted)-1))
		return sorted[int(below)]*(1-part) + sorted[min(int(below)+1, len(sorted)-1)]*part
	}
	round := func(us float64) float64 { return math.Round(us*10) / 10 }
	return Times{round(quantile(0.5)), round(quantile(0.95)), round(quantile(0.75) - quantile(0.25))}
}

func newReport(p *Plan) *Report {
	r := &Report{Format: 1, Settings: p.Settings, Environment: Environment{
		Date: time.Now().UTC().Truncate(time.Second), Version: version.Own(), Go: runtime.Version(),
		Circl: version.Of("github.com/cloudflare/circl"), UTLS: version.Of("github.com/refraction-networking/utls"),
		Platform: runtime.GOOS + "/" + runtime.GOARCH, CPU: cmp.Or(cpuid.CPU.BrandName, "unknown"), Cores: runtime.NumCPU(), Kernels: isa.Active.Name,
	}}
	r.Notes = []string{
		"Measured: bytes, with record headers, through both Finished messages; and times, without TCP's connect.",
		"Computed from the bytes: segments, and whether the hello and the server's flight fit.",
	}
	if p.Network.isSlow() {
		r.Notes = append(r.Notes, "Handshake times are measured through a relay, and the network's part is computed. "+
			"A relay hides packet loss and the congestion window: for those, use netem and a target (docs/measure.md).")
	}
	if slices.ContainsFunc(p.Groups, func(g tlsext.Group) bool { return known(g).Origin == "rqctls" }) {
		r.Notes = append(r.Notes, caveat.RQC)
	}
	return r
}

func known(g tlsext.Group) tlsext.KnownGroup {
	for _, k := range tlsext.KnownGroups() {
		if k.Scheme == g.Scheme {
			return k
		}
	}
	return tlsext.KnownGroup{Level: "unknown"}
}

func helloName(id utls.ClientHelloID) string {
	if id.Client == "" {
		return "compact"
	}
	return id.Str()
}
