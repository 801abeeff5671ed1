package stats

import "math"

// This file is the exact test of whether an error rate is below a limit.

// BinomialAtMost returns the chance of at most k errors in n trials, if each errs with the chance p.
func BinomialAtMost(k, n int, p float64) float64 {
	if k >= n {
		return 1
	}
	if float64(k) > p*float64(n) {
		return 1 - BinomialAtMost(n-k-1, n, 1-p)
	}
	// Below the mean the terms shrink towards 0, so few of them matter.
	term := math.Exp(logChoose(n, k) + float64(k)*math.Log(p) + float64(n-k)*math.Log1p(-p))
	sum := 0.0
	for i := k; i >= 0 && term > sum*1e-17; i-- {
		sum += term
		term *= float64(i) / float64(n-i+1) * (1 - p) / p
	}
	return sum
}

func logChoose(n, k int) float64 { return logFactorial(n) - logFactorial(k) - logFactorial(n-k) }

// FewestTrials returns how many trials without an error it takes to rule out, at the given
// risk, an error rate of p or more.
func FewestTrials(p, risk float64) int {
	return int(min(math.MaxInt32, math.Ceil(math.Log(risk)/math.Log1p(-p))))
}
