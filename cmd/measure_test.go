//go:build unix

package cmd

import (
	"encoding/csv"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/internal/peers"
	"github.com/rqctls/rqctls/interop"
	"github.com/rqctls/rqctls/tlsext"
)

func TestTableHasEveryGroup(t *testing.T) {
	r := run(t, "measure", "--runs", "2", "--messages").expect(0, "client   498 bytes in  1: ClientHello 498", "")
	for _, g := range tlsext.KnownGroups() {
		if !regexp.MustCompile(`(?m)^` + g.Name + ` +\d+ +(yes|no) +\d+/\d+ .* \d+/\d+/\d+ +` + g.Level + `$`).MatchString(r.stdout) {
			t.Errorf("no row for %s in\n%s", g.Name, r.stdout)
		}
	}
}

func TestEveryCombination(t *testing.T) {
	_, own := newCertificate(t, "*.example.test")
	report := decode[interop.Report](run(t, "measure", "--groups", "X25519RQC128,P-256", "--hello", "compact,firefox", "--certs", "all", "--cert", own,
		"--kinds", "all", "--runs", "2", "--samples", "--mss", "536", "--format", "json"))
	if len(report.Results) != 2*2*4*4 || report.Settings.MSS != 536 || report.Environment.UTLS != "v1.8.2" {
		t.Fatalf("%d results, %+v, %+v", len(report.Results), report.Settings, report.Environment)
	}
	for _, r := range report.Results {
		impossible := r.Hello != "compact" && (r.Certificate == "ed25519" || r.Group == "P-256" && r.Kind == interop.Retried)
		if (r.Outcome == interop.Impossible) != impossible ||
			!impossible && (len(r.Samples) != 2 || r.Server.Median <= 0 || (r.RoundTrips == 2) != (r.Kind == interop.Retried)) {
			t.Errorf("%+v", r)
		}
	}
}

// Programs read these names, so none may go or move.
func TestFormatsKeepTheirFields(t *testing.T) {
	args := []string{"--target", start(t, "server").address, "--groups", "X25519RQC128,hqc1", "--network", "broadband", "--runs", "2", "--samples", "--format"}
	r := run(t, "measure", append(args, "json")...)
	for name := range strings.FieldsSeq(`format environment date version go circl utls platform cpu cores kernels settings runs parallel mss
		initial_window timeout_ns network delay_ns bits_per_second drop_split_hello target address certificate verified preference follows_client_order
		survives_split_hello results group code_point claimed_level hello kind outcome error failures client_hello_bytes second_hello_bytes client_bytes
		server_bytes client_segments server_segments round_trips client_hello_fits server_flight_fits flights from_client bytes segments messages name
		handshake_us median p95 spread client_us computed_network_us handshakes_per_second samples notes`) {
		r.expect(0, `"`+name+`":`, "")
	}
	rows := kemtest.Must(csv.NewReader(strings.NewReader(run(t, "measure", append(args, "csv")...).stdout)).ReadAll())
	want := strings.Fields(`group code_point claimed_level hello certificate kind outcome client_hello_bytes second_hello_bytes client_bytes server_bytes
		client_segments server_segments round_trips client_hello_fits server_flight_fits flights messages handshake_median_us handshake_p95_us
		handshake_spread_us client_median_us client_p95_us client_spread_us server_median_us server_p95_us server_spread_us computed_network_us
		handshakes_per_second sample_handshake_us sample_client_us sample_server_us failures error target target_certificate target_preference
		target_survives_split_hello runs parallel mss initial_window delay_ns bits_per_second drop_split_hello date version go circl utls platform
		cpu cores kernels notes`)
	if len(rows) != 1+2+1 || !slices.Equal(rows[0][:len(want)], want) || rows[1][6] != "completed" || rows[3][6] != "refused" {
		t.Errorf("%q", rows)
	}
}

func TestCellsAreNotFormulas(t *testing.T) {
	_, file := newCertificate(t)
	named := write(t, filepath.Join(t.TempDir(), "=1+1"), read(file))
	run(t, "measure", "--cert", named, "--groups", "X25519", "--runs", "1", "--format", "csv").expect(0, ",'=1+1,", "")
}

func TestReportPageStandsAlone(t *testing.T) {
	cert, _ := newCertificate(t)
	page := filepath.Join(t.TempDir(), "report.html")
	run(t, "measure", "--groups", "X25519RQC128,hqc1", "--runs", "2", "-o", page).expect(0, "", "")
	if got := peers.Evaluate[[3]int](t, peers.Chromium(t, peers.Home(t), cert.Leaf), "file://"+page, `[[...document.images].filter(i => i.naturalWidth > 0).length,
		document.querySelectorAll("tbody tr").length, document.querySelectorAll("[src]:not([src^='data:']), [href]:not([href^='data:'])").length]`); got != [3]int{3, 2, 0} {
		t.Errorf("charts, rows and links to elsewhere: %v", got)
	}
}

func TestMeasureFailures(t *testing.T) {
	server := start(t, "server", "--groups", "hqc1").address
	_, other := newCertificate(t)
	run(t, "measure", "--target", "https://"+server+"/", "--runs", "1").expect(0, "Prefers: hqc1 (its own order)", "")
	run(t, "measure", "--target", server, "--groups", "X25519").expect(5, "Refused: X25519", "none of the groups")
	run(t, "measure", "--target", server, "--groups", "hqc1", "--ca", other).expect(4, "", "")
	for want, args := range map[string][]string{
		"--format is": {"--format", "xml"}, "unknown network": {"--network", "x"}, "--bandwidth takes": {"--bandwidth", "1MB"}, "at least 1": {"--runs", "0"},
		"unknown kind of handshake": {"--kinds", "x"}, "unknown kind of certificate": {"--certs", "x"}, "--target": {server}, "no such file": {"-o", other + "x/y"},
	} {
		run(t, "measure", args...).expect(2, "", want)
	}
}
