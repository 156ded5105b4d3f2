// Package docs checks the manual against the code.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
)

func read(name string) string { return string(kemtest.Must(os.ReadFile(name))) }

func pages() []string {
	return slices.Concat(kemtest.Must(filepath.Glob("*.md")), kemtest.Must(filepath.Glob("../*.md")))
}

func TestGoSnippetsAreExamplesThatRun(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	examples := squeeze(read("../tlsext/example_test.go") + read("../tlsext/tlshttp/example_test.go") + read("../rqc/gabidulin/example_test.go"))
	found := 0
	for _, page := range pages() {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(page), -1) {
			if found++; !strings.Contains(examples, squeeze(block[1])) {
				t.Errorf("%s has code that no example has:\n%s", page, block[1])
			}
		}
	}
	if found == 0 {
		t.Error("no page has any Go")
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages() {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[#)]`).FindAllStringSubmatch(read(page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
