package python

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// This file has the functions of Python and its math module that a calculation may call.

// A builtin takes from fewest to most numbers. If most is 0 it takes any number, or one list.
type builtin struct {
	fewest, most int
	call         func(x []number) (value, error)
}

var builtins = map[string]builtin{
	"abs":       {1, 1, func(x []number) (value, error) { return number{new(big.Rat).Abs(x[0].Rat), x[0].rounded}, nil }},
	"floor":     {1, 1, func(x []number) (value, error) { return number{Rat: floor(x[0].settled())}, nil }},
	"ceil":      {1, 1, func(x []number) (value, error) { return ceil(x[0]), nil }},
	"int":       {1, 1, truncate},
	"trunc":     {1, 1, truncate},
	"round":     {1, 2, round},
	"float":     {1, 1, quotient},
	"decimal":   {1, 1, quotient},
	"fraction":  {1, 2, quotient},
	"rational":  {1, 2, quotient},
	"pow":       {2, 3, pow},
	"sqrt":      {1, 1, squareRoot},
	"log":       {1, 2, logarithm},
	"log2":      inFloatingPoint(math.Log2),
	"log10":     inFloatingPoint(math.Log10),
	"exp":       inFloatingPoint(math.Exp),
	"sin":       inFloatingPoint(math.Sin),
	"cos":       inFloatingPoint(math.Cos),
	"tan":       inFloatingPoint(math.Tan),
	"asin":      inFloatingPoint(math.Asin),
	"acos":      inFloatingPoint(math.Acos),
	"atan":      inFloatingPoint(math.Atan),
	"radians":   inFloatingPoint(func(degrees float64) float64 { return degrees * math.Pi / 180 }),
	"degrees":   inFloatingPoint(func(radians float64) float64 { return radians * 180 / math.Pi }),
	"factorial": {1, 1, counting(func(n []int64) *big.Int { return new(big.Int).MulRange(1, n[0]) })},
	"perm":      {2, 2, counting(func(n []int64) *big.Int { return new(big.Int).MulRange(n[0]-n[1]+1, n[0]) })},
	"comb":      {2, 2, counting(func(n []int64) *big.Int { return new(big.Int).Binomial(n[0], n[1]) })},
	"gcd":       {1, 0, folding(gcd)},
	"lcm":       {1, 0, folding(lcm)},
	"sum":       {1, 0, folding(func(a, b number) (value, error) { return arithmetic("+", a, b) })},
	"prod":      {1, 0, folding(func(a, b number) (value, error) { return arithmetic("*", a, b) })},
	"min":       {1, 0, func(x []number) (value, error) { return slices.MinFunc(x, compare), nil }},
	"max":       {1, 0, func(x []number) (value, error) { return slices.MaxFunc(x, compare), nil }},
	"len":       {0, 0, func(x []number) (value, error) { return integer(len(x)), nil }},
}

func callBuiltin(name string, arguments list) (value, error) {
	if name == "str" && len(arguments) == 1 {
		return text{words: arguments[0].String(), shows: arguments[0]}.bounded()
	}
	f, known := builtins[name]
	if !known {
		return nil, fmt.Errorf("there is no function %s; use arithmetic, and work out equations yourself", name)
	}
	if f.most == 0 && len(arguments) == 1 && isAList(arguments[0]) {
		arguments, _ = arguments[0].(list)
	}
	if len(arguments) < f.fewest || f.most > 0 && len(arguments) > f.most {
		return nil, fmt.Errorf("%s does not take %d values", name, len(arguments))
	}
	numbers := make([]number, len(arguments))
	for i, v := range arguments {
		var ok bool
		if numbers[i], ok = asNumber(v); !ok {
			return nil, fmt.Errorf("%s takes only numbers", name)
		}
	}
	return f.call(numbers)
}

var errNotWhole = errors.New("that takes whole numbers")

func compare(a, b number) int { return a.Cmp(b.Rat) }

func ceil(x number) number {
	below := floor(new(big.Rat).Neg(x.settled()))
	return number{Rat: below.Neg(below)}
}

func truncate(x []number) (value, error) {
	if x[0].Sign() < 0 {
		return ceil(x[0]), nil
	}
	return number{Rat: floor(x[0].settled())}, nil
}

// round takes a half away from zero, as people do, and as a model means it to.
func round(x []number) (value, error) {
	unit := big.NewRat(1, 1)
	if len(x) == 2 {
		if !x[1].IsInt() {
			return nil, errNotWhole
		}
		scale, err := wholePower(big.NewRat(1, 10), x[1].Num())
		if err != nil {
			return nil, err
		}
		scaled, _ := asNumber(scale)
		unit = scaled.Rat
	}
	units, _ := new(big.Rat).SetString(new(big.Rat).Quo(x[0].settled(), unit).FloatString(0))
	return number{Rat: units.Mul(units, unit)}.bounded()
}

func quotient(x []number) (value, error) {
	if len(x) == 1 {
		return x[0], nil
	}
	return arithmetic("/", x[0], x[1])
}

func pow(x []number) (value, error) {
	if len(x) == 2 {
		return power(x[0], x[1])
	}
	isUnfit := func(n number) bool { return !n.IsInt() || n.Sign() < 0 || n.Num().BitLen() > 256 }
	if slices.ContainsFunc(x, isUnfit) || x[2].Sign() == 0 {
		return nil, errNotWhole
	}
	return number{Rat: new(big.Rat).SetInt(new(big.Int).Exp(x[0].Num(), x[1].Num(), x[2].Num()))}, nil
}

func squareRoot(x []number) (value, error) {
	if n := x[0]; n.Sign() >= 0 {
		root := new(big.Rat).SetFrac(new(big.Int).Sqrt(n.Num()), new(big.Int).Sqrt(n.Denom()))
		if new(big.Rat).Mul(root, root).Cmp(n.Rat) == 0 {
			return number{Rat: root, rounded: n.rounded}, nil
		}
	}
	return inFloatingPoint(math.Sqrt).call(x)
}

func logarithm(x []number) (value, error) {
	of, _ := x[0].Float64()
	base := math.E
	if len(x) == 2 {
		base, _ = x[1].Float64()
	}
	return fromFloat(math.Log(of) / math.Log(base))
}

func inFloatingPoint(f func(float64) float64) builtin {
	return builtin{1, 1, func(x []number) (value, error) {
		argument, _ := x[0].Float64()
		return fromFloat(f(argument))
	}}
}

// counting holds the arguments of f to the whole numbers for which it is quick.
func counting(f func([]int64) *big.Int) func([]number) (value, error) {
	const most = 2000
	return func(x []number) (value, error) {
		var whole []int64
		for _, n := range x {
			if !n.IsInt() || n.Sign() < 0 || compare(n, integer(most)) > 0 {
				return nil, fmt.Errorf("%w from 0 to %d", errNotWhole, most)
			}
			whole = append(whole, n.Num().Int64())
		}
		return number{Rat: new(big.Rat).SetInt(f(whole))}.bounded()
	}
}

func folding(f func(a, b number) (value, error)) func([]number) (value, error) {
	return func(x []number) (value, error) {
		result := x[0]
		for _, n := range x[1:] {
			v, err := f(result, n)
			if err != nil {
				return nil, err
			}
			result, _ = asNumber(v)
		}
		return result, nil
	}
}

func gcd(a, b number) (value, error) {
	if !a.IsInt() || !b.IsInt() {
		return nil, errNotWhole
	}
	return number{Rat: new(big.Rat).SetInt(new(big.Int).GCD(nil, nil, a.Num(), b.Num()))}, nil
}

func lcm(a, b number) (value, error) {
	common, err := gcd(a, b)
	if err != nil || !isTrue(common) {
		return common, err
	}
	divisor, _ := asNumber(common)
	product := new(big.Rat).Mul(a.Rat, b.Rat)
	return arithmetic("/", number{Rat: product.Abs(product)}, divisor)
}
