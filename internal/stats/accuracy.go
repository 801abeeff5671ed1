package stats

import "math"

// VoteAccuracy returns the chance that a vote of n is right, if each sample is right
// with probability p and otherwise one of w equally likely wrong answers, and
// ties split evenly.
func VoteAccuracy(p float64, w, n int) float64 {
	sum := 0.0
	for k := 1; k <= n; k++ {
		chance := math.Exp(logFactorial(n)-logFactorial(k)-logFactorial(n-k)) * math.Pow(p, float64(k)) * math.Pow(1-p, float64(n-k))
		if chance > 1e-15 {
			sum += chance * wins(k, n-k, w)
		}
	}
	return min(1, sum)
}

func logFactorial(n int) float64 {
	v, _ := math.Lgamma(float64(n) + 1)
	return v
}

// wins returns the chance that k votes beat m others, spread over w answers.
//
// Let each answer's count be Poisson, and A and B the generating functions of a
// count below k and of one up to k. A tie with t others is won once in t+1, which
// sums to the mean of A^i·B^(w-i) over i from 0 to w. Its coefficient at m,
// divided by the chance that the counts add up to m, is the result.
func wins(k, m, w int) float64 {
	if m < k {
		return 1
	}
	poisson := func(mean float64, j int) float64 { return math.Exp(float64(j)*math.Log(mean) - mean - logFactorial(j)) }
	b := make([]float64, k+1)
	for j := range b {
		b[j] = poisson(float64(m)/float64(w), j)
	}
	sum, _, _ := geometric(b[:k], b, w+1, m)
	if len(sum) <= m {
		return 0
	}
	return sum[m] / float64(w+1) / poisson(float64(m), m)
}

// geometric returns the sum of a^i·b^(n-1-i) for i below n, and a^n and b^n, up to
// the given degree.
func geometric(a, b []float64, n, degree int) (sum, aN, bN []float64) {
	if n == 1 {
		return []float64{1}, a, b
	}
	sum, aN, bN = geometric(a, b, n/2, degree)
	sum, aN, bN = times(sum, plus(aN, bN), degree), times(aN, aN, degree), times(bN, bN, degree)
	if n%2 == 1 {
		sum, aN, bN = plus(times(sum, b, degree), aN), times(aN, a, degree), times(bN, b, degree)
	}
	return sum, aN, bN
}

func plus(x, y []float64) []float64 {
	z := make([]float64, max(len(x), len(y)))
	copy(z, x)
	for i, v := range y {
		z[i] += v
	}
	return z
}

func times(x, y []float64, degree int) []float64 {
	z := make([]float64, min(len(x)+len(y)-1, degree+1))
	for i, u := range x {
		for j, v := range y[:min(len(y), len(z)-i)] {
			z[i+j] += u * v
		}
	}
	return z
}
