package gabidulin

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rqctls/rqctls/internal/kemtest"
	"github.com/rqctls/rqctls/rqc/gf2m"
)

type vector = []gf2m.Element

func field(m int) *gf2m.Field { return kemtest.Must(gf2m.New(m)) }

// digits spreads a number over n elements of m bits.
func digits(number uint64, m, n int) vector {
	v := make(vector, n)
	for i := range v {
		v[i].Lo = number >> (m * i) & (1<<m - 1)
	}
	return v
}

func (c *Code) sum(a, b vector) vector { return c.ring.Add(a, b) }

// bruteForce tries every codeword, and finds the tail by trying every sum of entries.
func (c *Code) bruteForce(word vector, codewords []vector) (message int, ok bool) {
	f := c.ring.Field
	var seen vector
	for subset := range 1 << len(word) {
		var point, entry gf2m.Element
		for i := range word {
			if subset>>i&1 == 1 {
				point, entry = f.Add(point, c.points[i]), f.Add(entry, word[i])
			}
		}
		if point.IsZero() == 1 {
			seen = append(seen, entry)
		}
	}
	near := 0
	for i, codeword := range codewords {
		if rank := f.Rank(c.sum(word, codeword)); rank <= c.radius {
			if near++; rank-f.Rank(seen) <= c.unseen {
				message, ok = i, true
			}
		}
	}
	return message, ok && near == 1
}

func TestEveryWordOfTinyCodes(t *testing.T) {
	for name, c := range map[string]*Code{
		"Gabidulin [3,1]":       kemtest.Must(New(field(3), digits(0o163, 3, 3), 1)),
		"Gabidulin [3,1], m=4":  kemtest.Must(New(field(4), digits(0x83a, 4, 3), 1)),
		"Gabidulin [2,2]":       kemtest.Must(New(field(2), digits(0b0111, 2, 2), 2)),
		"augmented, 0 erasures": kemtest.Must(NewAugmented(field(3), digits(0o163, 3, 3), 4, 1, 0)),
		"augmented, 1 erasure":  kemtest.Must(NewAugmented(field(3), digits(0o163, 3, 3), 4, 1, 1)),
		"augmented, 2 erasures": kemtest.Must(NewAugmented(field(3), digits(0o421, 3, 3), 5, 1, 2)),
		"extended":              kemtest.Must(NewExtended(field(3), digits(0o76330, 3, 5), 1, 2)),
		"extended, k=2":         kemtest.Must(NewExtended(field(3), digits(0o4321, 3, 4), 2, 1)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := c.ring.Field.Degree()
			var codewords []vector
			for message := range uint64(1) << (m * c.k) {
				codewords = append(codewords, kemtest.Must(c.Encode(digits(message, m, c.k))))
			}
			var atRadius, failures int64
			for number := range uint64(1) << (m * c.Length()) {
				word := digits(number, m, c.Length())
				want, wantOK := c.bruteForce(word, codewords)
				got, ok, err := c.Decode(word)
				if err != nil || ok != wantOK || !slices.Equal(got, digits(uint64(want), m, c.k)) {
					t.Fatalf("%v gives %v, %v, %v; want message %d, %v", word, got, ok, err, want, wantOK)
				}
				if c.ring.Field.Rank(word) == c.radius {
					if atRadius++; !ok {
						failures++
					}
				}
			}
			if got := c.FailureRate(); got.Cmp(big.NewRat(failures, atRadius)) != 0 {
				t.Errorf("the formula gives %v, and counting %d/%d", got, failures, atRadius)
			}
		})
	}
}

func TestRandomCodes(t *testing.T) {
	source := rand.NewChaCha8([32]byte{4})
	r := rand.New(source)
	for round := range 120 {
		f := field([...]int{7, 16, 43, 64, 67, 127}[round/3%6])
		rank := 1 + r.IntN(min(f.Degree(), 24))
		k, n, independent := 1+r.IntN(rank), rank+r.IntN(24), kemtest.Must(f.RandomError(source, rank, rank))
		c := [...]*Code{
			kemtest.Must(New(f, independent, k)),
			kemtest.Must(NewAugmented(f, independent, n, k, r.IntN(min(n-rank, rank-k)+1))),
			kemtest.Must(NewExtended(f, kemtest.Must(f.RandomError(source, n, rank)), k, r.IntN(min(rank-k, (n-k)/2)+1))),
		}[round%3]
		for errorRank := range min(c.radius+2, rank) + 1 {
			message, noise := kemtest.Must(f.RandomVector(source, k)), kemtest.Must(f.RandomError(source, c.Length(), errorRank))
			word := c.sum(kemtest.Must(c.Encode(message)), noise)
			promised := errorRank <= c.radius && errorRank-f.Rank(c.tail(noise)) <= c.unseen
			got, ok, _ := c.Decode(word)
			if (ok && slices.Equal(got, message)) != promised || ok && f.Rank(c.sum(word, kemtest.Must(c.Encode(got)))) > c.radius {
				t.Fatalf("round %d, rank %d of %d: got %v, %v; sent %v", round, errorRank, c.radius, got, ok, message)
			}
		}
	}
}

func TestAllThreeCasesAreReached(t *testing.T) {
	source, f, reached := rand.NewChaCha8([32]byte{5}), field(7), map[string]int{}
	c := kemtest.Must(New(f, kemtest.Must(f.RandomError(source, 7, 7)), 2))
	for round := range 300 {
		message := kemtest.Must(f.RandomVector(source, 2))
		word := c.sum(kemtest.Must(c.Encode(message)), kemtest.Must(f.RandomError(source, 7, round%3)))
		// Points that repeat, as those of an extended code may, leave both pairs without a discrepancy.
		points, values := slices.Concat(c.points, c.points[:2]), slices.Concat(word, word[:2])
		r := newReconstruction(c.ring, points, values, c.k, c.radius)
		for range points[c.k:] {
			r.swapIf(r.other.lighterThan(&r.pivot))
			switch {
			case r.pivot.discrepancies[0].IsZero() == 0:
				reached["interpolation"]++
			case r.other.discrepancies[0].IsZero() == 1:
				reached["no discrepancy"]++
			default:
				reached["exchange"]++
			}
			r.step()
		}
		if got := solve(c.ring, points, values, c.k, c.radius); !slices.Equal(got, message) {
			t.Fatalf("got %v, want %v", got, message)
		}
	}
	if len(reached) != 3 {
		t.Errorf("reached only %v", reached)
	}
}

func TestFailureRateOfRQC(t *testing.T) {
	f := field(43)
	c := kemtest.Must(NewAugmented(f, kemtest.Must(f.RandomError(rand.NewChaCha8([32]byte{}), 43, 43)), 104, 3, 32))
	if rate, _ := c.FailureRate().Float64(); c.Radius() != 36 || math.Abs(math.Log2(rate)+148.3) > 0.05 {
		t.Errorf("radius %d, failure rate 2^%.2f", c.Radius(), math.Log2(rate))
	}
}

func TestBadParameters(t *testing.T) {
	f, points := field(4), digits(0x421, 4, 3)
	c := kemtest.Must(New(f, points, 1))
	_, _, wrongLength := c.Decode(points[:2])
	for want, err := range map[string]error{
		"k = 0": kemtest.ErrorOf(New(f, points, 0)), "k = 4": kemtest.ErrorOf(New(f, points, 4)),
		"not independent":      kemtest.ErrorOf(New(f, digits(0x321, 4, 3), 1)),
		"not all in the field": kemtest.ErrorOf(New(f, vector{{Lo: 16}}, 1)), "field": kemtest.ErrorOf(New(nil, points, 1)),
		"n = 2": kemtest.ErrorOf(NewAugmented(f, points, 2, 1, 0)), "n = 5000": kemtest.ErrorOf(NewAugmented(f, points, 5000, 1, 0)),
		"erasures = 3": kemtest.ErrorOf(NewAugmented(f, points, 9, 1, 3)), "erasures = -1": kemtest.ErrorOf(NewAugmented(f, points, 9, 1, -1)),
		"radius = 2": kemtest.ErrorOf(NewExtended(f, points, 1, 2)), "message has 3": kemtest.ErrorOf(c.Encode(points)), "word has 2": wrongLength,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
	if _, ok, _ := c.Decode(vector{{Hi: 1}, {}, {}}); ok {
		t.Error("a word outside the field decodes")
	}
}
