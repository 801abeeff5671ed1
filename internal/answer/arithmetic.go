package answer

import (
	"math/big"
	"strings"

	"github.com/reasoning/reasoning/internal/calc"
	"github.com/reasoning/reasoning/internal/lazy"
)

// Evaluate returns the exact value of an arithmetic expression.
func Evaluate(expr string) (*big.Rat, bool) {
	v, ok := calc.Evaluate(normalize(expr))
	return v.Rat, ok && v.Exact
}

// modulo matches a % that is not plainly a percentage.
var modulo = lazy.Regexp(`\D%|% *([(\d]|[-+]\S)`)

var spoken = strings.NewReplacer("**", "^", " plus ", "+", " minus ", "-", " times ", "*", " divided by ", "/", "% of ", "%*", "$", "")

// Calculate returns the value of an expression without variables, written for a model to read.
func Calculate(expr string) (string, bool) {
	v, ok := calc.Evaluate(strings.TrimRight(normalize(spoken.Replace(expr)), " ="))
	if !ok || v.Symbolic || modulo().MatchString(expr) {
		return "", false
	}
	return v.Describe(), true
}
