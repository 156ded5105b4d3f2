package interop

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	utls "github.com/refraction-networking/utls"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/tlsext"
)

func groups(list string) []tlsext.Group { return kemtest.Must(tlsext.ParseGroups(list)) }

func ExampleRun() {
	groups, _ := tlsext.ParseGroups("X25519RQC128,X25519MLKEM768")
	report, _ := Run(context.Background(), Plan{Groups: groups, Settings: Settings{Runs: 3}})
	for _, r := range report.Results {
		fmt.Println(r.Group, r.ClientHelloBytes, r.HelloFits)
	}
	// Output:
	// X25519RQC128 498 true
	// X25519MLKEM768 1386 false
}

func TestCount(t *testing.T) {
	message := func(name string, fromClient bool, bytes int) tlsext.Message {
		return tlsext.Message{Name: name, FromClient: fromClient, Bytes: bytes}
	}
	got := Count([]tlsext.Message{
		message("ClientHello", true, 100), message("HelloRetryRequest", false, 50), message("ChangeCipherSpec", true, 6),
		message("ClientHello", true, 101), message("ServerHello", false, 150), message("Finished", false, 51), message("Finished", true, 50),
	}, 100, 2)
	got.Messages = nil
	if want := "{100 101 257 251 4 4 2 false false [{true 100 1} {false 50 1} {true 107 2} {false 201 3} {true 50 1}] []}"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestSummarize(t *testing.T) {
	var samples []Sample
	for _, v := range []float64{50, 10, 40, 20, 30} {
		samples = append(samples, Sample{Client: v})
	}
	if got := summarize(samples, func(s Sample) float64 { return s.Client }); got != (Times{Median: 30, P95: 48, Spread: 20}) {
		t.Errorf("got %+v", got)
	}
}

func TestRoundsAreInterleaved(t *testing.T) {
	var order []int
	var trials []*trial
	for i := range 4 {
		trials = append(trials, &trial{Result: Result{Outcome: Completed}, run: func(context.Context) []observation { order = append(order, i); return nil }})
	}
	if err := interleave(t.Context(), &Plan{Settings: Settings{Runs: 6}}, trials); err != nil || len(order) != 24 {
		t.Fatal(order, err)
	}
	orders := map[string]bool{}
	for round := range slices.Chunk(order, 4) {
		if orders[fmt.Sprint(round)] = true; !slices.Equal(slices.Sorted(slices.Values(round)), []int{0, 1, 2, 3}) {
			t.Errorf("a round was %v", round)
		}
	}
	if len(orders) == 1 {
		t.Error("every round has the same order")
	}
}

// A relay can only be late, so this holds on any machine.
func TestRelayTakesAtLeastWhatIsComputed(t *testing.T) {
	network := Network{Delay: 5 * time.Millisecond, BitsPerSecond: 800e3}
	report := kemtest.Must(Run(t.Context(), Plan{Groups: groups("X25519RQC128"), Kinds: []Kind{Full, Retried}, Settings: Settings{Runs: 2, Network: network}, KeepSamples: true}))
	for _, r := range report.Results {
		awaited := r.ClientBytes + r.ServerBytes - r.Flights[len(r.Flights)-1].Bytes
		if want := float64(10000*r.RoundTrips + 10*awaited); r.NetworkTime != want || r.Handshake.Median < want-100 || len(r.Samples) != 2 {
			t.Errorf("%s: computed %v, want %v; measured %v", r.Kind, r.NetworkTime, want, r.Samples)
		}
	}
	if notes := strings.Join(report.Notes, " "); !strings.Contains(notes, "hides packet loss") || !strings.Contains(notes, "2^117") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestDroppingSplitHellos(t *testing.T) {
	// Full and then retried, each for RQC and ML-KEM.
	for drop, want := range map[Drop][]Outcome{DropFirst: {Completed, Dropped, Completed, Completed}, DropAny: {Completed, Dropped, Completed, Dropped}} {
		report := kemtest.Must(Run(t.Context(), Plan{Groups: groups("X25519RQC128,X25519MLKEM768"), Kinds: []Kind{Full, Retried}, Settings: Settings{Runs: 2, Network: Network{Drop: drop}}}))
		for i, r := range report.Results {
			if r.Outcome != want[i] || (r.Handshake.Median > 0) != (want[i] == Completed) || r.ClientHelloBytes == 0 {
				t.Errorf("%s: %+v", drop, r)
			}
		}
	}
	for mss, want := range map[int]Outcome{498: Completed, 497: Dropped} {
		if r := kemtest.Must(Run(t.Context(), Plan{Groups: groups("X25519RQC128"), Settings: Settings{Runs: 1, MSS: mss, Network: Network{Drop: DropAny}}})).Results[0]; r.Outcome != want {
			t.Errorf("MSS %d: %s", mss, r.Outcome)
		}
	}
}

func TestRetryThatCannotBeForced(t *testing.T) {
	plan := Plan{Groups: groups("X25519MLKEM768"), Hellos: []utls.ClientHelloID{utls.HelloChrome_Auto}, Kinds: []Kind{Retried}}
	if r := kemtest.Must(Run(t.Context(), plan)).Results[0]; r.Outcome != Impossible {
		t.Errorf("%+v", r)
	}
}

func serveHandshakes(t *testing.T, secure func(net.Conn) io.ReadCloser) string {
	listener := kemtest.Must(listen(t.Context()))
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				io.Copy(io.Discard, secure(conn))
			}()
		}
	}()
	return listener.Addr().String()
}

// readsOnce is the server bug that long hellos uncovered: it takes one read for the whole hello.
type readsOnce struct {
	net.Conn
	first *bytes.Reader
}

func (c *readsOnce) Read(p []byte) (int, error) {
	if c.first == nil {
		hello := make([]byte, 1<<16)
		n, _ := c.Conn.Read(hello)
		if c.first = bytes.NewReader(hello[:n]); n < 5+int(hello[3])<<8+int(hello[4]) {
			return 0, io.ErrUnexpectedEOF
		}
	}
	return io.MultiReader(c.first, c.Conn).Read(p)
}

func TestTarget(t *testing.T) {
	config := &tls.Config{Certificates: []tls.Certificate{serverCert}}
	ours := &tlsext.Config{TLS: config, Groups: groups("P-256,hqc1,X25519RQC128")}
	for want, secure := range map[string]func(net.Conn) io.ReadCloser{
		"[hqc1 X25519RQC128 P-256] false true": func(c net.Conn) io.ReadCloser { return tlsext.Server(c, ours) },
		"[X25519MLKEM768 P-256] false false":   func(c net.Conn) io.ReadCloser { return tls.Server(&readsOnce{Conn: c}, config) },
	} {
		report := kemtest.Must(Run(t.Context(), Plan{Target: serveHandshakes(t, secure), Groups: groups("X25519RQC128,X25519MLKEM768,hqc1,P-256"), Settings: Settings{Runs: 2, Parallel: 3}, KeepSamples: true}))
		if got := report.Target; fmt.Sprint(got.Preference, got.FollowsClient, got.SurvivesSplitHello) != want || got.Certificate != "CN=localhost" {
			t.Errorf("got %+v, want %s", got, want)
		}
		for _, r := range report.Results {
			if accepted := slices.Contains(report.Target.Preference, r.Group); (r.Outcome == Refused) == accepted || accepted && (len(r.Samples) != 6 || r.PerSecond == 0 || r.ServerBytes == 0) {
				t.Errorf("%+v", r)
			}
		}
	}
}

func TestTargetThatFollowsTheClient(t *testing.T) {
	report := kemtest.Must(Run(t.Context(), Plan{Target: sServer(t, "-www", "-groups", "X25519:P-256"), Groups: groups("P-256,X25519"), Settings: Settings{Runs: 1}}))
	if got := report.Target; !got.FollowsClient || !got.SurvivesSplitHello || len(got.Preference) != 2 {
		t.Errorf("%+v", got)
	}
}

func TestBadPlans(t *testing.T) {
	for want, plan := range map[string]Plan{
		"unknown kind": {Kinds: []Kind{"x"}}, "is empty": {Groups: []tlsext.Group{}}, "runs = -1": {Settings: Settings{Runs: -1}},
		"runs = 1000000000": {Settings: Settings{Runs: 1e9}}, "needs a target": {Settings: Settings{Parallel: 2}}, "MSS -1": {Settings: Settings{MSS: -1}},
		"negative": {Settings: Settings{Network: Network{Delay: -1}}}, `not "x"`: {Settings: Settings{Network: Network{Drop: "x"}}},
		"missing port": {Target: "localhost"}, "it is empty": {Certificates: []Certificate{{}}},
	} {
		if _, err := Run(t.Context(), plan); !errors.As(err, new(*PlanError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a PlanError that says %q", err, want)
		}
	}
}
