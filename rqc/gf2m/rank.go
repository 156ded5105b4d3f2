package gf2m

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rqctls/rqctls/internal/ct"
)

// A span is a subspace over GF(2). Slot j is zero, or has its highest bit at j.
type span []Element

// insert adds v to the space, and returns 1 if that made it larger.
func (s span) insert(v Element) (grew int) {
	bit := Monomial(len(s) - 1)
	for j, slot := range slices.Backward(s) {
		leads := 1 - v.and(bit).IsZero()
		fills := leads & slot.IsZero()
		s[j] = slot.xor(v.times(fills))
		v, grew = v.xor(s[j].times(leads)), grew|fills
		bit = Element{bit.Lo>>1 | bit.Hi<<63, bit.Hi >> 1}
	}
	return grew
}

// place writes v to the secret index at, by touching every slot. They start as zero.
func place(slots []Element, at int, v Element) {
	for i := range slots {
		slots[i] = slots[i].xor(v.times(int(ct.Equal(uint64(i), uint64(at)) & 1)))
	}
}

// Rank returns the rank weight of v: the dimension over GF(2) of the span of its
// entries, which is called its support.
func (f *Field) Rank(v []Element) (rank int) {
	s := make(span, f.m)
	for _, a := range v {
		rank += s.insert(a)
	}
	return rank
}

// Echelon returns the reduced echelon basis of v's support, highest pivot first,
// followed by zeros up to the length min(len(v), m). Equal supports have equal bases.
func (f *Field) Echelon(v []Element) (basis []Element, rank int) {
	s, basis := make(span, f.m), make([]Element, min(len(v), f.m))
	for _, a := range v {
		s.insert(a)
	}
	for j := f.m - 1; j >= 0; j-- {
		for i := j - 1; i >= 0; i-- {
			s[j] = s[j].xor(s[i].times(s[j].Bit(i)))
		}
		place(basis, rank, s[j])
		rank += s[j].Bit(j)
	}
	return basis, rank
}

// Independent fills dst with the first entries of v that are independent of those
// before them, and then with zeros. It returns the rank of v.
func (f *Field) Independent(dst, v []Element) (rank int) {
	s, kept := make(span, f.m), make([]Element, len(dst))
	for _, a := range v {
		grew := s.insert(a)
		place(kept, rank, a.times(grew))
		rank += grew
	}
	copy(dst, kept)
	return rank
}

// RandomVector returns n uniform elements.
func (f *Field) RandomVector(random io.Reader, n int) ([]Element, error) {
	if n < 0 {
		return nil, fmt.Errorf("gf2m: the length n = %d is negative", n)
	}
	v, drawn := make([]Element, n), make([]byte, 16*n)
	if _, err := io.ReadFull(random, drawn); err != nil {
		return nil, fmt.Errorf("gf2m: reading randomness: %w", err)
	}
	for i := range v {
		v[i] = Element{binary.LittleEndian.Uint64(drawn[16*i:]), binary.LittleEndian.Uint64(drawn[16*i+8:])}.and(f.mask)
	}
	return v, nil
}

// RandomError returns a uniform vector among those of length n and exactly this rank.
// It samples by rejection, so its time tells how many draws it threw away, and
// nothing of the one that it kept.
func (f *Field) RandomError(random io.Reader, n, rank int) ([]Element, error) {
	if rank < 0 || rank > min(n, f.m) {
		return nil, fmt.Errorf("gf2m: a vector of length n = %d over GF(2^%d) cannot have the rank %d", n, f.m, rank)
	}
	// A draw succeeds at least one time in 13, so this many all fail one time in 2^128.
	const draws = 1200
	for range draws {
		drawn, err := f.RandomVector(random, rank+n)
		if err != nil {
			return nil, err
		}
		support, v := drawn[:rank], make([]Element, n)
		for i, coordinates := range drawn[rank:] {
			for j, s := range support {
				v[i] = v[i].xor(s.times(coordinates.Bit(j)))
			}
		}
		if f.Rank(v) == rank {
			return v, nil
		}
	}
	return nil, errors.New("gf2m: the source of randomness is not random")
}
