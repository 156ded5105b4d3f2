// Package version reads the versions that a program was built from.
package version

import "runtime/debug"

// Own returns the version of rqctls: a tag, a pseudo-version, or "(devel)".
func Own() string { return Of("github.com/rqctls/rqctls") }

// Of returns the version of a module.
func Of(path string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == path && module.Version != "" {
				return module.Version
			}
		}
	}
	return "unknown"
}
