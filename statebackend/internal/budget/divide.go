package budget

type claim struct {
	need   int64
	weight float64
}

// divideAmong meets the needs that lie within a weighted part of what is left, and
// splits the rest among the others by weight.
func divideAmong(pool int64, claims []claim) []int64 {
	shares := make([]int64, len(claims))
	met := make([]bool, len(claims))
	for open := len(claims); open > 0; {
		var weights float64
		for i, c := range claims {
			if !met[i] {
				weights += c.weight
			}
		}
		before, left := open, pool
		for i, c := range claims {
			if met[i] {
				continue
			}
			shares[i] = int64(float64(pool) * c.weight / weights)
			if c.need <= shares[i] {
				shares[i], met[i] = c.need, true
				left -= c.need
				open--
			}
		}
		if open == before {
			return shares
		}
		pool = left
	}
	for i := range shares {
		shares[i] += pool / int64(len(shares))
	}
	return shares
}
