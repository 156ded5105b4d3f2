package main

import (
	"slices"
	"unsafe"

	"github.com/rqctls/rqctls/rqc/gf2m"
)

//go:noescape
func request(arguments *[6]uintptr) uintptr

// Memcheck's requests. It reports any branch or address that depends on undefined memory.
const (
	makeUndefined = 0x4d430001
	getValidity   = 0x4d430008
)

func extent[T byte | gf2m.Element](data []T) (start, size uintptr) {
	return uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)) * unsafe.Sizeof(data[0])
}

func markSecret[T byte | gf2m.Element](data []T) []T {
	start, size := extent(data)
	request(&[6]uintptr{makeUndefined, start, size})
	return data
}

// isSecret reports whether Memcheck followed a secret into data.
func isSecret[T byte | gf2m.Element](data []T) bool {
	start, size := extent(data)
	validity := make([]byte, size)
	into, _ := extent(validity)
	request(&[6]uintptr{getValidity, start, into, size})
	return slices.Max(validity) != 0
}
