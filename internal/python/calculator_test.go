package python

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnswers(t *testing.T) {
	for source, want := range map[string]string{
		"answer = 0.1 + 0.2":                                    "0.3",
		"answer = 1 / 3":                                        "1/3",
		"third = 1 / 3\nanswer = third * 3":                     "1",
		"answer = 2 ** 64 + 1":                                  "18446744073709551617",
		"answer = -2 ** 2 + 2 ** 3 ** 2 + 2 ** -1":              "508.5",
		"answer = 10 - 3 - 2":                                   "5",
		"answer = 2 == 2 == 2, 3 > 2 > 1, -3 < -4 < 1 or 1 > 2": "yes, yes, no",
		"answer = -7 // 2, -7 % 2":                              "-4, 1",
		"a = 4  # it's four\nb = a * 2\n":                       "8",
		"answer = 5\nunused = 6":                                "5",
		"a = 3; a += 4; a *= 2; a //= 3":                        "4",
		"a, b = 3, 4\nanswer = (a +\n  b)":                      "7",
		"Total Cost = $1,200.50 × 2\nanswer = total cost ÷ 2":   "1200.5",
		"answer = max(100,250)":                                 "250",
		"answer = 80_000 * 15%":                                 "12000",
		"eggs = 16 - 3 - 4 = 8 eggs":                            "9",
		"import math\nanswer = math.ceil(25 / 4)":               "7",
		"answer = round(2.5) + round(1.005, 2) + int(-1.9)":     "3.01",
		"answer = math.floor(math.sqrt(2) ** 2)":                "2",
		"answer = sqrt(2)":                                      "1.41421356237",
		"answer = 27 ** (1/3)":                                  "3",
		"answer = comb(5, 2) + factorial(3) + lcm(4, 6)":        "28",
		"xs = [1, 2, 6,]\nanswer = sum(xs) / len(xs) + xs[-1]":  "9",
		"answer = 10 if 3 > 2 and not 1 == 2 else 20":           "10",
		"answer = 7 <= 7":                                       "yes",
		"answer = '(B) #2'":                                     "(B) #2",
		"a = 6\nb = 1\nprint('It is', a * 7, 'now')":            "42",
		"a = 6\nb = 1\nprint(f'It is ${a:.2f}.')":               "6",
		"a = 6\nb = 1\nprint('It is ' + str(a))":                "6",
		"def solution():\n    \"\"\"Tom's \n eggs.\"\"\"\n    result = 4 * 5\n    return result":         "20",
		"def twice(x: int) -> int:\n    return 2 * x\nif __name__ == '__main__':\n    print(twice(4))\n": "8",
	} {
		outcome, err := Calculate(source)
		assert.NoError(t, err, source)
		assert.Equal(t, want, outcome.Answer, source)
	}
}

func TestValuesAndWhatIsPrinted(t *testing.T) {
	outcome, err := Calculate("price = 7 / 2\ntotal = price * 3\nprint(f'She pays ${total:.2f} in all.')")
	require.NoError(t, err)
	assert.Equal(t, Outcome{Answer: "10.5", Printed: "She pays $10.50 in all.", Values: []string{"price = 3.5", "total = 10.5"}}, outcome)
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		"a = 1\nanswer = a / (a - 1)":          "in `answer = a / (a - 1)`, it divides by zero",
		"answer = apples * 2":                  "apples has no value yet",
		"answer = 5 million":                   `"million" is out of place`,
		"answer = (1 + 2":                      "ends too soon",
		"for i in range(3):\n    a = i":        `there is no "for"`,
		"answer = open('/etc/passwd')":         "there is no function open",
		"answer = 9 ** 9 ** 9":                 "too large",
		"answer = factorial(10 ** 9)":          "whole numbers from 0 to 2000",
		"answer = sqrt(-1)":                    "no real number",
		"answer = (1 < 2) < 3":                 `with "and"`,
		"# nothing":                            "works nothing out",
		"def f(x):\n    return f(x)\na = f(1)": "nested too deep",
		"a = " + strings.Repeat("(", 5000):     "nested too deep",
		strings.Repeat("a = 1\n", 20_000):      "over 64 KiB",

		"a = 'xx'\n" + strings.Repeat("a = a + a\n", 50): "too long",
		"a = 99\n" + strings.Repeat("a = a * a\n", 50):   "too large",
	} {
		_, err := Calculate(source)
		assert.ErrorContains(t, err, want, source[:min(len(source), 60)])
	}
}

func TestCallsThatMultiplyAreStopped(t *testing.T) {
	source := "def f0():\n    return 1\n"
	for i := range 30 {
		source += fmt.Sprintf("def f%d():\n    return f%d() + f%[2]d()\n", i+1, i)
	}
	_, err := Calculate(source + "answer = f30()")
	assert.ErrorContains(t, err, "too many steps")
}

func TestRandomSumsAreExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		source, want := "x = 0\n", new(big.Rat)
		for range 1 + rng.IntN(8) {
			a, b, c := rng.Int64N(2000)-1000, 1+rng.Int64N(99), rng.Int64N(9)
			source += fmt.Sprintf("x = x * %d - %d / %d\n", c, a, b)
			want.Sub(want.Mul(want, big.NewRat(c, 1)), big.NewRat(a, b))
		}
		outcome, err := Calculate(source)
		require.NoError(t, err)
		got, _ := new(big.Rat).SetString(outcome.Answer)
		require.Zero(t, want.Cmp(got), source)
	}
}

func TestFind(t *testing.T) {
	for reply, want := range map[string]string{
		"Here:\n```python\na = 1\n```\nSo a = 1.":                          "a = 1",
		"```\na = 1\n```\nand\n```\nanswer = a\n```\n```\nanswer = 7\n```": "a = 1\nanswer = a",
		"```python\nanswer = 2":                                            "answer = 2",
		"Let me see.\n1. `a = 3`\n- b = a * 2\nThat is all.":               "a = 3\nb = a * 2",
		"def f():\n    x = (1 +\n  2)\n    return x\nDone.":                "def f():\n    x = (1 +\n  2)\n    return x",
		"The war ended in 1945.":                                           "",
		"```\nJane Austen\n```":                                            "",
	} {
		assert.Equal(t, want, FindProgram(reply), reply)
	}
}

func FuzzRun(f *testing.F) {
	f.Add("a = 1\ndef f(x):\n    return [x, 2][0] ** -a\nprint(f'{f(3):.2f}', 5 % 3, 'a' + 'b')")
	f.Add("a, b = print(1), round(1.5, -1) if not pi else 2%")
	f.Fuzz(func(t *testing.T, source string) {
		outcome, err := Calculate(FindProgram(source) + "\n" + source)
		if err != nil {
			assert.Empty(t, outcome.Answer)
		}
	})
}
