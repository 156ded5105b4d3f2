//go:build purego || !amd64

package bitmat

// Package isa never reports AVX2 in these builds.

func transposeAVX2(dst, src *Matrix, rows int)                 { transposeGo(dst, src, rows) }
func addProductAVX2(dst *Matrix, rows int, s, words []uint64)  { addProductGo(dst, rows, s, words) }
func eliminateAVX2(m *[3]Matrix, pivot, rows int, mask uint64) { eliminateGo(m, pivot, rows, mask) }
func flipAVX2(dst []byte, positions []uint32)                  { flipGo(dst, positions) }
