//go:build !purego

package isa

import "golang.org/x/sys/cpu"

func detect() []Set {
	if !cpu.ARM64.HasPMULL {
		return nil
	}
	return []Set{{Name: "pmull", CLMUL: true}}
}

func zeroUpper() {}
