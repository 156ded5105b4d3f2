package gabidulin

import "math/big"

// FailureRate returns the exact probability that Decode fails, for an error drawn
// uniformly from those whose rank is the radius t.
//
// Such an error is a basis of its support times a uniform binary t by n matrix of rank
// t. Decoding fails if the columns of the tail have too low a rank s, and the other n′
// columns must then supply the remaining t - s dimensions.
func (c *Code) FailureRate() *big.Rat {
	t, head, tail := c.radius, len(c.basis), len(c.relations)
	failing := new(big.Int)
	for s := 0; s < t-c.unseen && s <= tail; s++ {
		// The tail's span, the ways for its columns to span it, and the ways to complete it.
		ways := new(big.Int).Div(independentRows(s, t), independentRows(s, s))
		ways.Mul(ways, independentRows(s, tail))
		ways.Mul(ways, independentRows(t-s, head))
		failing.Add(failing, ways.Lsh(ways, uint(s*head)))
	}
	return new(big.Rat).SetFrac(failing, independentRows(t, head+tail))
}

// independentRows counts the binary matrices of this shape and of rank rows.
func independentRows(rows, columns int) *big.Int {
	count, one := big.NewInt(1), big.NewInt(1)
	for i := range rows {
		choices := new(big.Int).Lsh(one, uint(columns))
		count.Mul(count, choices.Sub(choices, new(big.Int).Lsh(one, uint(i))))
	}
	return count
}
