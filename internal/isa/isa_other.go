//go:build purego || !(amd64 || arm64)

package isa

func detect() []Set { return nil }

func zeroUpper() {}
