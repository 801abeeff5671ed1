package stats

import (
	"sync"
)

// This file has the mathematics of voting: when to stop sampling, and how
// often a vote is right.

// The model behind the stopping rule. The answers to a question fall into groups
// as in a Chinese restaurant process: after n samples, the next one joins a group
// of k with probability k/(n+novelty), and is new otherwise. An answer is right
// with the probability with which it is given. So to stop is worth k/(n+novelty)
// for the leader's k, and more samples are worth something only if they can
// change the leader.
const (
	novelty = 0.1
	// waveCost is the price of waiting for one more wave, in samples.
	waveCost = 0.4
	maxWave  = 16
	// horizon is the most samples that the rule plans for.
	horizon = 64
)

// A plan gives the best size of the next wave, by samples so far, the leader's
// votes and the runner-up's.
type plan [][][]uint8

type planKey struct {
	limit int
	cost  float64
}

var (
	mu    sync.Mutex
	plans = map[planKey]plan{}
)

// NextWave returns how many more samples to draw, or 0 to stop. Of n samples so far,
// first went to the leader and second to the runner-up. A sample is drawn if it
// is expected to raise the chance of a right answer by cost or more.
func NextWave(n, first, second, limit int, cost float64) int {
	if n >= horizon || n > 0 && first == 0 {
		if first-second > min(limit-n, 1) {
			return 0
		}
		return min(3, limit-n)
	}
	key := planKey{min(limit, horizon), cost}
	mu.Lock()
	defer mu.Unlock()
	if plans[key] == nil {
		if len(plans) >= 64 {
			clear(plans)
		}
		plans[key] = derive(key.limit, cost)
	}
	return int(plans[key][n][first][second])
}

// derive solves the optimal stopping problem backwards from the limit.
func derive(limit int, cost float64) plan {
	// worth[a][b][k] is the expected worth of drawing k more from (n, a, b) and
	// then going on in the best way. Only layers n and n+1 are kept.
	type layer [][][maxWave + 1]float64
	p := make(plan, limit+1)
	var next layer
	for n := limit; n >= 1; n-- {
		worth := make(layer, n+1)
		p[n] = make([][]uint8, n+1)
		for a := 1; a <= n; a++ {
			worth[a], p[n][a] = make([][maxWave + 1]float64, a+1), make([]uint8, a+1)
			for b := 0; b <= min(a, n-a); b++ {
				total := float64(n) + novelty
				lead, chase := float64(a)/total, float64(b)/total
				switch b {
				case 0:
					chase = novelty / total
				case 1:
					chase = float64(n-a) / total // any of the lone answers may be repeated
				}
				w := &worth[a][b]
				if w[0] = lead; a == b && n < limit {
					w[0] = -1e9 // never stop on a tie that could be broken
				}
				for k := 1; k <= min(maxWave, limit-n); k++ {
					w[k] = lead*next[a+1][b][k-1] + chase*next[max(a, b+1)][min(a, b+1)][k-1] + (1-lead-chase)*next[a][b][k-1]
					if v := w[k] - cost*(float64(k)+waveCost); v > w[0] {
						w[0], p[n][a][b] = v, uint8(k)
					}
				}
			}
		}
		next = worth
	}
	// The first sample always makes it 1–0, and costs no wave of its own.
	size, start := 1, next[1][0]
	for k := 1; k < min(maxWave, limit); k++ {
		if size == 1 || start[k]-cost*float64(k) > start[size-1]-cost*float64(size-1) {
			size = k + 1
		}
	}
	p[0] = [][]uint8{{uint8(size)}}
	return p
}
