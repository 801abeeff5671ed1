// Package calc reads numerals and evaluates expressions, in exact arithmetic.
package calc

import (
	"crypto/sha256"
	"math/big"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

// A Value is the result of an expression. Rational arithmetic is exact. Roots,
// π and variables, which stand for arbitrary fixed numbers, are carried to
// precision bits and compared to half as many.
type Value struct {
	*big.Rat
	Exact    bool
	Symbolic bool // it has variables
}

// MaxExpr is the length in bytes of the longest expression.
const MaxExpr = 1000

const (
	precision = 512
	maxDepth  = 40      // nested groups
	maxBits   = 1 << 13 // of a numerator or denominator
)

// String returns v as a decimal if that ends, and otherwise as a fraction.
func (v Value) String() string {
	if n, exact := v.FloatPrec(); exact {
		return v.FloatString(n)
	}
	return v.RatString()
}

// Describe returns v exactly, with a decimal beside a fraction, or to 15 digits if it is
// irrational or a very long fraction.
func (v Value) Describe() string {
	about := new(big.Float).SetRat(v.Rat).Text('g', 15)
	switch written := v.String(); {
	case !v.Exact && magnitude(v.Rat) < -precision/2:
		return "about 0"
	case !v.Exact || len(written) > 100 && !v.IsInt():
		return "about " + about
	case strings.Contains(written, "/"):
		return written + ", about " + about
	default:
		return written
	}
}

// Equal reports whether two values are the same, to half the precision unless both are exact.
func (v Value) Equal(w Value) bool {
	if v.Exact && w.Exact {
		return v.Cmp(w.Rat) == 0
	}
	d := new(big.Rat).Sub(v.Rat, w.Rat)
	return d.Sign() == 0 || magnitude(d) < -precision/2
}

// magnitude is log2 |r|, give or take one.
func magnitude(r *big.Rat) int { return r.Num().BitLen() - r.Denom().BitLen() }

// Evaluate computes a normalized expression, in plain or LaTeX notation.
func Evaluate(s string) (Value, bool) { return EvaluateAt(s, 0) }

// EvaluateAt is Evaluate with one of several choices of what the variables stand for.
func EvaluateAt(s string, point int) (Value, bool) {
	if len(s) > MaxExpr || !strings.ContainsAny(s, `0123456789\+^`) && s != "pi" {
		return Value{}, false
	}
	p := &parser{s: s, point: point}
	v := p.sum()
	return v, !p.failed && p.peek() == 0 && p.s == ""
}

// A parser's first failure sticks, and empties its input so that it unwinds.
type parser struct {
	s      string
	point  int
	depth  int
	failed bool
}

func (p *parser) fail() Value {
	p.failed, p.s = true, ""
	return Value{Rat: big.NewRat(1, 1)}
}

func (p *parser) peek() byte {
	if p.s = textutil.TrimBlanks(p.s); p.s == "" {
		return 0
	}
	return p.s[0]
}

func (p *parser) accept(tokens ...string) (ok bool) {
	p.s, ok = textutil.CutAny(textutil.TrimBlanks(p.s), tokens...)
	return ok
}

func (p *parser) apply(op func(z, x, y *big.Rat) *big.Rat, a, b Value) Value {
	return p.bounded(Value{op(new(big.Rat), a.Rat, b.Rat), a.Exact && b.Exact, a.Symbolic || b.Symbolic})
}

// bounded fails for a value that is too large to go on with, or whose rounding
// could hide a difference.
func (p *parser) bounded(v Value) Value {
	if !v.Exact && v.Sign() != 0 {
		if m := magnitude(v.Rat); m > precision/4 || m < -precision/4 && m > -precision*3/4 {
			return p.fail()
		}
		v.Rat, _ = new(big.Float).SetPrec(precision).SetRat(v.Rat).Rat(nil)
	}
	if p.failed || v.Num().BitLen() > maxBits || v.Denom().BitLen() > maxBits {
		return p.fail()
	}
	return v
}

func (p *parser) divide(a, b Value) Value {
	if b.Sign() == 0 {
		return p.fail()
	}
	return p.apply((*big.Rat).Quo, a, b)
}

func (p *parser) sum() Value {
	v := p.product()
	for {
		switch {
		case p.accept("+"):
			v = p.apply((*big.Rat).Add, v, p.product())
		case p.accept("-"):
			v = p.apply((*big.Rat).Sub, v, p.product())
		default:
			return v
		}
	}
}

func (p *parser) product() Value {
	v, divided := p.signed(), false
	for {
		switch c := p.peek(); {
		case p.accept("*"), len(p.s) > 2 && textutil.IsDigit(p.s[2]) && p.accept("x "):
			v, divided = p.apply((*big.Rat).Mul, v, p.signed()), false
		case p.accept("/"):
			v, divided = p.divide(v, p.signed()), true
		case c == '(' || c == '{' || c == '\\' || textutil.IsLetter(c):
			if divided {
				return p.fail() // 1/2x has two readings
			}
			v = p.apply((*big.Rat).Mul, v, p.power())
		default:
			return v
		}
	}
}

func (p *parser) signed() Value {
	negative := p.accept("-")
	if !negative {
		p.accept("+")
	}
	v := p.power()
	if negative {
		v.Rat = new(big.Rat).Neg(v.Rat)
	}
	return v
}

func (p *parser) power() Value {
	if p.depth++; p.depth > maxDepth {
		return p.fail()
	}
	defer func() { p.depth-- }()
	v := p.atom()
	switch {
	case p.accept("!"):
		if !v.Exact || !v.IsInt() || v.Sign() < 0 || v.Cmp(big.NewRat(900, 1)) > 0 {
			return p.fail()
		}
		v.Rat = new(big.Rat).SetInt(new(big.Int).MulRange(1, v.Num().Int64()))
	case p.accept("%"):
		v = p.divide(v, Value{big.NewRat(100, 1), true, false})
	case p.accept("^"):
		v = p.raise(v, p.signed())
	}
	return v
}

func (p *parser) raise(base, exp Value) Value {
	if p.failed || !exp.Exact || exp.Num().BitLen() > 14 || exp.Denom().BitLen() > 3 {
		return p.fail()
	}
	if !exp.IsInt() {
		base = p.root(base, int(exp.Denom().Int64()))
	}
	n := new(big.Int).Abs(exp.Num())
	if max(base.Num().BitLen()-1, base.Denom().BitLen()-1)*int(n.Int64()) > 4*maxBits {
		return p.fail()
	}
	base.Rat = new(big.Rat).SetFrac(new(big.Int).Exp(base.Num(), n, nil), new(big.Int).Exp(base.Denom(), n, nil))
	if exp.Sign() < 0 {
		return p.divide(Value{big.NewRat(1, 1), true, false}, base)
	}
	return p.bounded(base)
}

// root takes the nth root of a/b as that of a·b^(n-1), over b, scaled up so that
// an integer root has enough digits.
func (p *parser) root(v Value, n int) Value {
	if v.Sign() < 0 && n%2 == 0 || v.Num().BitLen()+v.Denom().BitLen() > 4*precision {
		return p.fail()
	}
	if v.Sign() == 0 {
		return v
	}
	degree, lower := big.NewInt(int64(n)), big.NewInt(int64(n-1))
	x := new(big.Int).Exp(v.Denom(), lower, nil)
	x.Lsh(x.Abs(x.Mul(x, v.Num())), uint(n*precision))
	r := new(big.Int).Lsh(big.NewInt(1), uint(x.BitLen()/n+1))
	for { // Newton's method, from above
		next := new(big.Int).Quo(x, new(big.Int).Exp(r, lower, nil))
		next.Quo(next.Add(next, new(big.Int).Mul(r, lower)), degree)
		if next.Cmp(r) >= 0 {
			break
		}
		r = next
	}
	v.Exact = v.Exact && new(big.Int).Exp(r, degree, nil).Cmp(x) == 0
	v.Rat = new(big.Rat).SetFrac(r.Mul(r, big.NewInt(int64(v.Sign()))), new(big.Int).Lsh(v.Denom(), precision))
	return p.bounded(v)
}

func (p *parser) atom() Value {
	switch c := p.peek(); {
	case c == '(' || c == '{':
		p.s = p.s[1:]
		v := p.sum()
		if !p.accept(map[byte]string{'(': ")", '{': "}"}[c]) {
			return p.fail()
		}
		return v
	case textutil.IsDigit(c) || c == '.':
		text, n := ScanDecimal(p.s)
		if mixed, rest := ScanMagnitude(p.s); n > 0 && len(p.s)-len(rest) > n && p.s[n] != '/' {
			text, n = mixed, len(p.s)-len(rest)
		}
		if r := Rat(text); r != nil {
			p.s = p.s[n:]
			return Value{r, true, false}
		}
	case p.accept(`\frac`):
		return p.divide(p.argument(), p.argument())
	case p.accept(`\sqrt`, "sqrt"):
		n := 2
		if len(p.s) > 2 && p.s[0] == '[' && p.s[1] >= '2' && p.s[1] <= '9' && p.s[2] == ']' {
			n, p.s = int(p.s[1]-'0'), p.s[3:]
		}
		if p.depth++; p.depth > maxDepth {
			return p.fail()
		}
		defer func() { p.depth-- }()
		return p.root(p.atom(), n)
	case p.accept(`\pi`, "pi"):
		return Value{pi, false, false}
	case textutil.IsLetter(c):
		// One or two letters are variables; more are a word, and "f(" is a function.
		if len(p.s) < 2 || p.s[1] != '(' && (len(p.s) < 3 || !textutil.IsLetter(p.s[1]) || !textutil.IsLetter(p.s[2])) {
			p.s = p.s[1:]
			return arbitrary(string(c) + strings.Repeat("'", p.point))
		}
	}
	return p.fail()
}

// argument reads a group or, as in \frac12, one character.
func (p *parser) argument() Value {
	if c := p.peek(); textutil.IsDigit(c) {
		p.s = p.s[1:]
		return Value{big.NewRat(int64(c-'0'), 1), true, false}
	}
	if p.depth++; p.depth > maxDepth {
		return p.fail()
	}
	defer func() { p.depth-- }()
	return p.atom()
}

var pi = Rat("3.14159265358979323846264338327950288419716939937510582097494459230781640628620899862803482534211706798")

// arbitrary returns a fixed number between 1 and 2 for a variable.
func arbitrary(name string) Value {
	first := sha256.Sum256([]byte(name))
	second := sha256.Sum256(first[:])
	r := new(big.Rat).SetFrac(new(big.Int).SetBytes(append(append([]byte{1}, first[:]...), second[:]...)), new(big.Int).Lsh(big.NewInt(1), precision))
	return Value{r, false, true}
}
