//go:build purego || !amd64

package keccak

// Package isa never reports BMI in these builds.
func permuteBMI(*[200]byte) { panic("keccak: no assembly in this build") }
