package main

import (
	"math/rand/v2"
	"testing"
)

func TestLargestTFindsAShiftBeneathOutliers(t *testing.T) {
	for shift, leaks := range map[float64]bool{0: false, 0.2: true} {
		r := rand.New(rand.NewPCG(1, 1))
		times, classes := make([]float64, 20000), make([]int, 20000)
		for i := range times {
			classes[i] = r.IntN(2)
			if times[i] = r.NormFloat64() + shift*float64(classes[i]); i%200 == 0 {
				times[i] += 1e4
			}
		}
		if got := largestT(times, classes); (got >= threshold) != leaks {
			t.Errorf("a shift of %v gives |t| = %.2f", shift, got)
		}
	}
}
