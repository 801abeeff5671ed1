package starlark

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	starmath "go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

// This file has the functions and modules of Python that a program may use.

// prelude is what is simplest to say in Starlark itself, where its steps count too.
const prelude = `
def _items(x):
    return x.codepoints() if type(x) == "string" else x

def _over_items(f):
    return lambda x = (), *rest, **options: f(_items(x), *rest, **options)

def _sort(x, **options):
    x_sorted = sorted(x, **options)
    x.clear()
    x.extend(x_sorted)

def _reverse(x):
    x_reversed = reversed(x)
    x.clear()
    x.extend(x_reversed)

def _count(x, item):
    return x.count(item) if type(x) == "string" else len([y for y in x if y == item])

def _copy(x):
    return dict(x) if type(x) == "dict" else list(x)

def _fold(f, items, total):
    for item in items:
        total = f(total, item)
    return total

def _compare(left, *rest):
    for operator, right in zip(rest[::2], rest[1::2]):
        if not _comparisons[operator](left, right):
            return False
        left = right
    return True

_comparisons = {
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    ">": lambda a, b: a > b,
    ">=": lambda a, b: a >= b,
    "==": lambda a, b: a == b,
    "!=": lambda a, b: a != b,
}

def sum(items, start = 0):
    return _fold(lambda a, b: a + (int(b) if type(b) == "bool" else b), items, start)

def map(f, items):
    return [f(item) for item in _items(items)]

def filter(f, items):
    return [item for item in _items(items) if (f or bool)(item)]

def next(items, otherwise = None):
    return items[0] if items else otherwise

def divmod(a, b):
    return a // b, a % b

def round(x, places = None):
    if places == None:
        return int(_math.round(x))
    return _math.round(x * pow(10, places)) / pow(10, places)

def _gcd(a, b):
    while b:
        a, b = b, a % b
    return abs(a)

def gcd(*numbers):
    return _fold(_gcd, numbers, 0)

def lcm(*numbers):
    return _fold(lambda a, b: abs(a * b) // (_gcd(a, b) or 1), numbers, 1)

def prod(items):
    return _fold(lambda a, b: a * b, items, 1)

def factorial(n):
    return prod(range(2, n + 1))

def perm(n, k):
    return prod(range(n - k + 1, n + 1))

def comb(n, k):
    return perm(n, k) // factorial(k)

def isqrt(n):
    x, y = n, (n + 1) // 2
    while y < x:
        x, y = y, (y + n // y) // 2
    return x

def log10(x):
    return _math.log(x, 10)

def log2(x):
    return _math.log(x, 2)

def product(*pools, repeat = 1):
    rows = [()]
    for pool in [list(_items(p)) for p in pools] * repeat:
        rows = [row + (item,) for row in rows for item in pool]
    return rows

def _choose(items, k, may_follow):
    items = list(_items(items))
    rows = [()]
    for _ in range(len(items) if k == None else k):
        rows = [row + (i,) for row in rows for i in range(len(items)) if may_follow(row, i)]
    return [tuple([items[i] for i in row]) for row in rows]

def permutations(items, r = None):
    return _choose(items, r, lambda row, i: i not in row)

def combinations(items, r):
    return _choose(items, r, lambda row, i: not row or row[-1] < i)
`

// pythonGlobals returns what a program starts with.
func pythonGlobals() (starlark.StringDict, error) {
	builtins := starlark.StringDict{
		"_math":    starmath.Module,
		"_format":  starlark.NewBuiltin("format", format),
		"pow":      starlark.NewBuiltin("pow", pow),
		"__name__": starlark.String("__main__"),
	}
	thread := &starlark.Thread{}
	globals, err := starlark.ExecFileOptions(programSyntax, thread, "prelude", prelude, builtins)
	if err != nil {
		return nil, err
	}
	maps.Copy(globals, builtins)
	for _, name := range []string{"list", "set", "tuple", "sorted", "reversed", "enumerate"} {
		globals[name], err = starlark.Call(thread, globals["_over_items"], starlark.Tuple{starlark.Universe[name]}, nil)
		if err != nil {
			return nil, err
		}
	}

	maths := membersOf(globals, "gcd lcm prod factorial perm comb isqrt log10 log2")
	maps.Copy(maths, starmath.Module.Members)
	maths["inf"] = starlark.Float(math.Inf(1))
	modules := map[string]starlark.StringDict{
		"math":                   maths,
		"itertools":              membersOf(globals, "product permutations combinations"),
		"datetime":               dateMembers,
		"dateutil.relativedelta": dateMembers,
	}
	for name, value := range maths {
		if globals[name] == nil { // as after "from math import *"
			globals[name] = value
		}
	}
	globals["math"] = &starlarkstruct.Module{Name: "math", Members: maths}
	globals["format"] = globals["_format"]
	globals["_import"] = importer(modules)
	return globals, nil
}

func membersOf(all starlark.StringDict, names string) starlark.StringDict {
	members := starlark.StringDict{}
	for name := range strings.FieldsSeq(names) {
		members[name] = all[name]
	}
	return members
}

func importer(modules map[string]starlark.StringDict) *starlark.Builtin {
	return starlark.NewBuiltin("import", func(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var name string
		if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &name); err != nil {
			return nil, err
		}
		if modules[name] == nil {
			return nil, fmt.Errorf("there is no module %s; use only math, itertools and datetime", name)
		}
		return &starlarkstruct.Module{Name: name, Members: modules[name]}, nil
	})
}

// pow is exact for whole numbers, whose size it limits since it takes no steps.
func pow(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	const maxBits = 1 << 20
	var base, exponent starlark.Value
	var modulus starlark.Int
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 2, &base, &exponent, &modulus); err != nil {
		return nil, err
	}
	x, xIsWhole := base.(starlark.Int)
	n, nIsWhole := exponent.(starlark.Int)
	switch {
	case len(args) == 3:
		if !xIsWhole || !nIsWhole || modulus.Sign() <= 0 || max(n.BigInt().BitLen(), modulus.BigInt().BitLen()) > 4096 {
			return nil, errors.New("pow with a modulus takes whole numbers of up to 4096 bits")
		}
		power := new(big.Int).Exp(x.BigInt(), n.BigInt(), modulus.BigInt())
		if power == nil {
			return nil, errors.New("the base has no inverse")
		}
		return starlark.MakeBigInt(power), nil
	case xIsWhole && nIsWhole && n.Sign() >= 0:
		if float64(x.BigInt().BitLen()-1)*float64(n.Float()) > maxBits {
			return nil, errors.New("a power is too large")
		}
		return starlark.MakeBigInt(new(big.Int).Exp(x.BigInt(), n.BigInt(), nil)), nil
	}
	f, fOK := starlark.AsFloat(base)
	g, gOK := starlark.AsFloat(exponent)
	if power := math.Pow(f, g); fOK && gOK && !math.IsNaN(power) {
		return starlark.Float(power), nil
	}
	return nil, errors.New("a power is no real number")
}

var numberFormat = regexp.MustCompile(`^(0\d)?d?$|\.(\d\d?)f$`)

// format writes a field of an f-string. It knows fixed places, leading zeros and the codes of dates.
func format(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var value starlark.Value
	var spec string
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &value, &spec); err != nil {
		return nil, err
	}
	number, isNumber := starlark.AsFloat(value)
	moment, isDate := value.(date)
	switch parts := numberFormat.FindStringSubmatch(spec); {
	case isDate && spec != "":
		return starlark.String(moment.strftime(spec)), nil
	case isNumber && parts != nil && parts[2] != "":
		places, _ := strconv.Atoi(parts[2]) // it is digits
		return starlark.String(strconv.FormatFloat(number, 'f', places, 64)), nil
	case isNumber && parts != nil && parts[1] != "":
		return starlark.String(fmt.Sprintf("%"+parts[1]+".0f", number)), nil
	}
	return starlark.String(show(value)), nil
}
