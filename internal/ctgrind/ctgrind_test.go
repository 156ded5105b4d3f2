//go:build linux && amd64

// Package ctgrind checks under Valgrind that no branch or address depends on a secret.
package ctgrind

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/internal/peers"
)

const module = "github.com/rqctls/rqctls/"

type report struct {
	Kind  string   `xml:"kind"`
	Stack []string `xml:"stack>frame>fn"`
}

func memcheck(t *testing.T, valgrind, tags string) (reports []report, output string) {
	subject, log := filepath.Join(t.TempDir(), "subject"), filepath.Join(t.TempDir(), "log.xml")
	// Older Valgrinds cannot read Go's DWARF, and the symbols are enough.
	if output, err := exec.Command("go", "build", "-tags="+tags, "-ldflags=-w", "-o", subject, "./subject").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// Memcheck takes a frame over the limit for a switch of stacks, and then loses every
	// secret stored in it. RQC's largest is over 4 KiB.
	run := exec.Command(valgrind, "--xml=yes", "--xml-file="+log, "--max-stackframe=16384", "--error-limit=no", "--num-callers=40", subject)
	run.Env = append(os.Environ(), "GOMAXPROCS=1", "GODEBUG=asyncpreemptoff=1", "GOGC=off")
	printed, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	var all struct {
		Reports []report `xml:"error"`
	}
	if err := xml.Unmarshal(kemtest.Must(os.ReadFile(log)), &all); err != nil {
		t.Fatal(err)
	}
	return all.Reports, string(printed)
}

func TestMemcheck(t *testing.T) {
	peers.Slow(t)
	peers.DependOnSources(t, "../..")
	valgrind := peers.Find(t, "install Debian's valgrind", "valgrind")
	for _, tags := range []string{"", "purego"} {
		t.Run("tags="+tags, func(t *testing.T) {
			t.Parallel()
			reports, output := memcheck(t, valgrind, tags)
			// Each of these must be reported. HQC's specification prescribes the last.
			caught := map[string]bool{"main.leakyBranch": false, "main.leakyIndex": false, module + "hqc.isKept": false}
			noise := 0
			for _, r := range reports {
				ours := slices.IndexFunc(r.Stack, func(fn string) bool { return strings.HasPrefix(fn, module) || strings.HasPrefix(fn, "main.leaky") })
				// Any kind of report counts, since a read that Memcheck finds invalid also drops its secret.
				if ours < 0 {
					noise++
				} else if _, expected := caught[r.Stack[0]]; expected && strings.HasPrefix(r.Kind, "Uninit") {
					caught[r.Stack[0]] = true
				} else {
					t.Errorf("%s in %s", r.Kind, strings.Join(r.Stack, " < "))
				}
			}
			for fn, reported := range caught {
				if !reported {
					t.Errorf("Memcheck missed %s, so this run shows nothing", fn)
				}
			}
			t.Logf("%s%d reports were the runtime's", output, noise)
		})
	}
}
