package python

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A value is a number, a truth, a text, a list, or nothing.
type value interface{ String() string }

// A number is exact, unless it comes from a root, a logarithm or the like.
type number struct {
	*big.Rat
	rounded bool
}

// String gives a whole number or a decimal if that is exact, and otherwise a fraction.
func (n number) String() string {
	if n.rounded {
		f, _ := n.Float64()
		return Decimal(f)
	}
	if places, exact := n.FloatPrec(); exact {
		return n.FloatString(places)
	}
	return n.RatString()
}

// Decimal writes f to twelve figures, which hides the errors of floating point.
func Decimal(f float64) string {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'g', 12, 64), 64) // it reads what it writes
	return strconv.FormatFloat(short+0, 'f', -1, 64)
}

// nothing is what a function without a value returns.
type nothing struct{}

func (nothing) String() string { return "None" }

type truth bool

func (t truth) String() string {
	if t {
		return "yes"
	}
	return "no"
}

type list []value

func (l list) String() string {
	items := make([]string, len(l))
	for i, v := range l {
		items[i] = v.String()
	}
	return strings.Join(items, ", ")
}

func isAList(v value) bool {
	_, isList := v.(list)
	return isList
}

// weight is how many steps it costs to use v.
func weight(v value) int {
	switch v := v.(type) {
	case number:
		return (v.Num().BitLen() + v.Denom().BitLen()) / 256
	case text:
		return len(v.words) / 64
	case list:
		sum := len(v)
		for _, item := range v {
			sum += weight(item)
		}
		return sum
	}
	return 0
}

var (
	errTooLarge = errors.New("a number is too large")
	errByZero   = errors.New("it divides by zero")
)

func integer(n int) number { return number{Rat: big.NewRat(int64(n), 1)} }

func approximately(f float64) number { return number{Rat: new(big.Rat).SetFloat64(f), rounded: true} }

func fromFloat(f float64) (value, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, errors.New("the result is no real number")
	}
	return approximately(f), nil
}

func parseNumber(written string) (value, error) {
	if len(written) > maxBits/4 {
		return nil, errTooLarge
	}
	r, ok := new(big.Rat).SetString(written)
	if !ok {
		return nil, fmt.Errorf("%s is no number", written)
	}
	return number{Rat: r}.bounded()
}

func (n number) bounded() (value, error) {
	if max(n.Num().BitLen(), n.Denom().BitLen()) > maxBits {
		return nil, errTooLarge
	}
	return n, nil
}

// settled returns the number that n is shown as, so that the root of 2, squared, rounds down to 2.
func (n number) settled() *big.Rat {
	if !n.rounded {
		return n.Rat
	}
	r, ok := new(big.Rat).SetString(n.String())
	if !ok {
		return n.Rat
	}
	return r
}

func floor(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

func isTrue(v value) bool { return v != (nothing{}) && v != truth(false) && !equal(v, integer(0)) }

func equal(a, b value) bool { return a.String() == b.String() }

func asNumber(v value) (number, bool) {
	if v == truth(true) {
		return integer(1), true
	}
	if v == truth(false) {
		return integer(0), true
	}
	n, ok := v.(number)
	return n, ok
}

func binary(operator string, a, b value) (value, error) {
	switch operator {
	case "and":
		return truth(isTrue(a) && isTrue(b)), nil
	case "or":
		return truth(isTrue(a) || isTrue(b)), nil
	case "==", "!=":
		return truth(equal(a, b) == (operator == "==")), nil
	}
	if _, chained := a.(truth); chained && precedence[operator] == precedence["<"] {
		return nil, errors.New(`join two comparisons with "and"`)
	}
	x, xIsNumber := asNumber(a)
	y, yIsNumber := asNumber(b)
	if xIsNumber && yIsNumber {
		return arithmetic(operator, x, y)
	}
	first, firstIsText := a.(text)
	second, secondIsText := b.(text)
	if operator == "+" && firstIsText && secondIsText {
		return first.join(second)
	}
	return nil, fmt.Errorf("%s needs two numbers", operator)
}

func arithmetic(operator string, x, y number) (value, error) {
	if y.Sign() == 0 && slices.Contains([]string{"/", "//", "%"}, operator) {
		return nil, errByZero
	}
	z := number{Rat: new(big.Rat), rounded: x.rounded || y.rounded}
	switch operator {
	case "+":
		z.Add(x.Rat, y.Rat)
	case "-":
		z.Sub(x.Rat, y.Rat)
	case "*":
		z.Mul(x.Rat, y.Rat)
	case "/":
		z.Quo(x.Rat, y.Rat)
	case "//":
		z.Quo(x.Rat, y.Rat)
		z = number{Rat: floor(z.settled())}
	case "%":
		times := floor(z.Quo(x.Rat, y.Rat))
		z.Sub(x.Rat, times.Mul(times, y.Rat))
	case "**":
		return power(x, y)
	default:
		order := x.settled().Cmp(y.settled())
		return truth(order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) == 2), nil
	}
	return z.bounded()
}

func power(x, y number) (value, error) {
	if x.Sign() == 0 && y.Sign() < 0 {
		return nil, errByZero
	}
	if y.IsInt() && !x.rounded {
		exact, err := wholePower(x.Rat, y.Num())
		if err == nil || x.IsInt() {
			return exact, err
		}
	}
	base, _ := x.Float64()
	exponent, _ := y.Float64()
	return fromFloat(math.Pow(base, exponent))
}

func wholePower(x *big.Rat, n *big.Int) (value, error) {
	times := new(big.Int).Abs(n)
	growth := int64(max(x.Num().BitLen(), x.Denom().BitLen()) - 1)
	if growth > 0 && (times.BitLen() > 31 || growth*times.Int64() > maxBits) {
		return nil, errTooLarge
	}
	z := new(big.Rat).SetFrac(new(big.Int).Exp(x.Num(), times, nil), new(big.Int).Exp(x.Denom(), times, nil))
	if n.Sign() < 0 {
		z.Inv(z)
	}
	return number{Rat: z}.bounded()
}
