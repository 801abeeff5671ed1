package answer

import (
	"math/big"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/calc"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file reads and compares equations and inequalities.

// A relation is two or more terms with a sign between each and the next, as in 0 < x <= 1.
type relation struct{ terms, signs []string }

// parseRelation splits s, which is normalized, at the signs outside its brackets.
func parseRelation(s string) (r relation, ok bool) {
	if len(s) > calc.MaxExpr || !strings.ContainsAny(s, "=<>") && !strings.Contains(s, `\in`) {
		return r, false
	}
	start, level := 0, 0
	for i := 0; i < len(s); i++ {
		level += nesting(s[i])
		if _, isOtherMark := textutil.CutAny(s[i:], "->", "=>", "<<", ">>"); isOtherMark {
			return r, false
		}
		sign := signAt(s[i:])
		if sign == "" || level != 0 {
			continue
		}
		r.terms = append(r.terms, strings.TrimSpace(s[start:i]))
		r.signs = append(r.signs, sign)
		start = i + len(sign)
		i = start - 1
	}
	r.terms = append(r.terms, strings.TrimSpace(s[start:]))
	return r, len(r.signs) > 0 && !slices.Contains(r.terms, "")
}

func signAt(s string) string {
	for _, sign := range [...]string{"<=", ">=", "!=", "=", "<", ">"} {
		if strings.HasPrefix(s, sign) {
			return sign
		}
	}
	if rest, ok := strings.CutPrefix(s, `\in`); ok && rest != "" && !textutil.IsLetter(rest[0]) {
		return `\in`
	}
	return ""
}

func (r relation) last() string { return r.terms[len(r.terms)-1] }

func (r relation) isEquation() bool {
	return !slices.ContainsFunc(r.signs, func(sign string) bool { return sign != "=" })
}

// mirrored returns r as it reads from right to left.
func (r relation) mirrored() relation {
	m := relation{slices.Clone(r.terms), slices.Clone(r.signs)}
	slices.Reverse(m.terms)
	slices.Reverse(m.signs)
	for i, sign := range m.signs {
		m.signs[i] = opposite.Replace(sign)
	}
	return m
}

var opposite = strings.NewReplacer("<", ">", ">", "<")

// A name is what a value can be given to: x, x_1, AB, f(x), |AB|, \theta, (a,b) or V_1:V_2.
var isName = lazy.Regexp(`^(?:` + oneName + `(?: ?: ?` + oneName + `)*|\|` + oneName + `\||` +
	`\(` + oneName + `(?:, ?` + oneName + `)+\))$`)

const oneName = `(?:[a-zA-Z]|[A-Z]{2,4}|\\[a-zA-Z]+(?: [A-Z]{1,3})?)(?:_\w|_\{\w+\})?'*(?:\([\w, ]{1,12}\))?`

// value returns what r gives as its result: the 3 of x = 3, of x = 1 + 2 = 3 and of 1 + 2 = 3.
// An equation such as 3x + y = 8 has none, since all of it is the statement.
func (r relation) value() (string, bool) {
	if len(r.terms) < 2 || !r.isEquation() || slices.ContainsFunc(r.terms[1:], runsOn) {
		return "", false
	}
	first, ok := calc.Evaluate(r.terms[0])
	isSum := ok && !first.Symbolic && !isAtom(r.terms[0])
	return r.last(), len(r.terms) > 2 || isName().MatchString(r.terms[0]) || isSum
}

// runsOn reports whether a term goes on to another statement, as the middle of x = 1, y = 2 does.
func runsOn(term string) bool {
	items, brackets := splitList(term)
	return len(items) > 1 && brackets == "" || conjunction().MatchString(term)
}

// isOpenStatement reports whether r says something of unknowns, and does not give a value.
func (r relation) isOpenStatement() bool {
	if !r.isEquation() {
		return !slices.ContainsFunc(r.terms, hasWord)
	}
	_, hasValue := r.value()
	first, ok := calc.Evaluate(r.terms[0])
	return !hasValue && ok && first.Symbolic
}

// hasWord reports whether s has three letters in a row that are no LaTeX command or function.
func hasWord(s string) bool {
	return slices.ContainsFunc(aWord().FindAllString(s, -1), func(word string) bool {
		return word[0] != '\\' && word[0] != '{' && !slices.Contains(functions, word) && word != strings.ToUpper(word)
	})
}

var (
	aWord     = lazy.Regexp(`[\\{]?\pL{3,}`)
	functions = strings.Fields("sin cos tan log sqrt exp mod")
)

// interval returns the variable that r bounds, and its range in interval notation.
func (r relation) interval() (variable, bounds string, ok bool) {
	if r.signs[0] == `\in` {
		return r.terms[0], r.last(), len(r.terms) == 2
	}
	if r.signs[0][0] == '>' {
		r = r.mirrored()
	}
	if slices.ContainsFunc(r.signs, func(sign string) bool { return sign[0] != '<' }) {
		return "", "", false
	}
	opening, closing := "(", ")"
	if r.signs[0] == "<=" {
		opening = "["
	}
	if r.signs[len(r.signs)-1] == "<=" {
		closing = "]"
	}
	first, second := isName().MatchString(r.terms[0]), isName().MatchString(r.terms[1])
	switch {
	case len(r.terms) == 3:
		return r.terms[1], opening + r.terms[0] + ", " + r.terms[2] + closing, second
	case len(r.terms) > 3 || first == second:
		return "", "", false
	case first:
		return r.terms[0], `(-\infty, ` + r.terms[1] + closing, true
	}
	return r.terms[1], opening + r.terms[0] + `, \infty)`, true
}

// sameRelation compares two answers of which at least one is a relation.
func sameRelation(a, b string, depth int) (same, decided bool) {
	x, xOK := parseRelation(a)
	y, yOK := parseRelation(b)
	switch {
	case xOK && yOK:
		return x.same(y, depth), true
	case xOK:
		return x.gives(b, depth), true
	case yOK:
		return y.gives(a, depth), true
	}
	return false, false
}

// gives reports whether r comes to other, which is no relation.
func (r relation) gives(other string, depth int) bool {
	// Inequalities are not taken for (1, 3), which may be a point.
	if len(r.signs) == 1 && r.signs[0] == `\in` {
		return sameValue(r.last(), other, depth)
	}
	value, ok := r.value()
	return ok && sameValue(value, other, depth)
}

func (r relation) same(other relation, depth int) bool {
	sameTerm := func(a, b string) bool { return sameValue(a, b, depth) }
	for _, o := range []relation{other, other.mirrored()} {
		if slices.Equal(r.signs, o.signs) && slices.EqualFunc(r.terms, o.terms, sameTerm) {
			return true
		}
	}
	x, xBounds, xOK := r.interval()
	y, yBounds, yOK := other.interval()
	if xOK && yOK {
		return x == y && sameValue(xBounds, yBounds, depth)
	}
	return len(r.signs) == 1 && len(other.signs) == 1 && r.terms[0] != other.terms[0] && r.isMultipleOf(other)
}

// isMultipleOf reports whether two relations of two terms are one, but for a factor and for
// the side that a term stands on.
func (r relation) isMultipleOf(other relation) bool {
	var ratios [2]calc.Value
	for point := range ratios {
		x, xOK := r.difference(point)
		y, yOK := other.difference(point)
		if !xOK || !yOK || x.Sign() == 0 || y.Sign() == 0 {
			return false
		}
		ratios[point] = calc.Value{Rat: new(big.Rat).Quo(x.Rat, y.Rat)}
	}
	sign := other.signs[0]
	if ratios[0].Sign() < 0 {
		sign = opposite.Replace(sign)
	}
	return ratios[0].Equal(ratios[1]) && r.signs[0] == sign
}

// difference returns the left term less the right one, at one choice of the variables.
func (r relation) difference(point int) (calc.Value, bool) {
	v, ok := calc.EvaluateAt("("+r.terms[0]+")-("+r.terms[1]+")+0", point)
	return v, ok && v.Symbolic
}
