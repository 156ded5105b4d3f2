// Package peers finds the other people's programs that some tests need.
package peers

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Find returns the first of names that is on the PATH.
func Find(t *testing.T, howToGet string, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, names[0], howToGet)
	return ""
}

// Missing skips the test, or fails it in our own CI, where every peer is installed.
func Missing(t *testing.T, what, howToGet string) {
	t.Helper()
	if os.Getenv("RQCTLS_REQUIRE_PEERS") != "" {
		t.Fatalf("this test needs %s: %s", what, howToGet)
	}
	t.Skipf("this test needs %s: %s", what, howToGet)
}

// Slow skips a test with peers under -short, as CI's passes for other builds do.
func Slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}

// DependOnSources is for a test that builds a program from the module at root. go test
// reuses a result until a file that the test looked at changes, and cannot see that build.
func DependOnSources(t *testing.T, root string) {
	t.Helper()
	if err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return filepath.SkipDir
		} else if err == nil {
			_, err = os.Lstat(path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}
