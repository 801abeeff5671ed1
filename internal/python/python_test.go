package python

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestToStarlark(t *testing.T) {
	for source, want := range map[string]string{
		"import math, itertools as it":          `math = _import("math"); it = _import("itertools")`,
		"  from datetime import date":           `  date = _import("datetime").date`,
		"2*-x**2":                               "2*-pow(x,2)",
		"a.b(c)[0]**-d.e(f)**2+1":               "pow(a.b(c)[0],-pow(d.e(f),2))+1",
		"f(x, **options)":                       "f(x, **options)",
		"sum(x**2 for x in xs)":                 "sum([pow(x,2) for x in xs])",
		"f([x for x in xs])":                    "f([x for x in xs])",
		"a is not None or b is None":            "a !=  None or b == None",
		`f"{{a}} {b:.2f}"`:                      `("{a} " + _format(b, ".2f") + "")`,
		`'x ** 2 is' # y ** 2`:                  `'x ** 2 is' # y ** 2`,
		"a<b<=c":                                `(_compare(a,"<",b,"<=",c))`,
		"a < b << 1 and b >= c == (d > e)":      `a < b << 1 and (_compare(b ,">=", c ,"==", (d > e)))`,
		"x = a < b\ny = f(a < b, b < c)":        "x = a < b\ny = f(a < b, b < c)",
		"1_000":                                 "1000",
		"def f(a: int, b: list[int]) -> float:": "def f(a, b):",
	} {
		assert.Equal(t, want, ToStarlark(source))
	}
}

func FuzzLinesKeepTheirNumbers(f *testing.F) {
	f.Add("import math\nx = (a ** for b\n) ** f'{c}'\n")
	f.Fuzz(func(t *testing.T, source string) {
		assert.Equal(t, strings.Count(source, "\n"), strings.Count(ToStarlark(source), "\n"))
	})
}
