//go:build race

package kemtest

// Race reports whether the race detector is on.
const Race = true
