package starlark_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools/starlark"
)

var inProcess = starlark.Interpreter{MaxMemory: -1, MaxSteps: 100_000}

func TestPythonAsModelsWriteIt(t *testing.T) {
	const dates = "from datetime import date, datetime, timedelta\n"
	for code, want := range map[string]string{
		"answer = 1 / 3": "1/3",
		"total = 0\nfor i in range(3):\n    total += 0.1\nanswer = total":                    "0.3",
		"answer = sum(n ** 2 for n in range(4) if n is not None)":                            "14",
		"words = 'pear fig apple'.split()\nwords.sort()\nanswer = words":                     "apple, fig, pear",
		"answer = ''.join(sorted('cab', reverse=True))":                                      "cba",
		"answer = sum(map(int, str(2 ** 70))) + [1, 1].count(1)":                             "72",
		"answer = len([c for c in 'strawberry' if c == 'r']) == 3":                           "yes",
		"import math\nanswer = [math.comb(5, 2), round(math.pi, 2)][1:]":                     "3.14",
		"from itertools import permutations as p\nanswer = len(p('abcd', 2))":                "12",
		"def f(n):\n    return n * f(n - 1) if n else 1\nprint(f'The answer is {f(5):.1f}')": "120.0",

		"answer = sorted(['Zoe', 'ann'], key=str.lower)": "ann, Zoe",
		"answer = str.count('banana', 'a') ** 2":         "9",

		"answer = 1 < 5 < 3":   "no",
		"answer = 3 > 2 > 1":   "yes",
		"answer = 2 == 2 == 2": "yes",
		"answer = [n for n in range(9) if not 1 < n ** 2 <= 49]":               "0, 1, 8",
		"if(1)<2<3: # both\n    answer = (0 <  # one\n 1 != 0)":                "yes",
		"def f(n):\n    return 10 <= n % 100 < 14 or n > 200\nanswer = f(112)": "yes",

		dates + "answer = (datetime(2024, 2, 28) + timedelta(days=2)).strftime('%m/%d/%Y')":    "03/01/2024",
		dates + "answer = (date(2025, 1, 1) - datetime.strptime('1/1/2024', '%m/%d/%Y')).days": "366",
		dates + "answer = [date(2026, 12, 27).weekday(), date(1, 1, 1) < date(1, 1, 2)]":       "6, yes",

		dates + "answer = datetime.date(2019, 6, 18) - datetime.timedelta(days=1)": "2019-06-17",

		dates + "from dateutil.relativedelta import relativedelta\nanswer = date(2023, 3, 31) - relativedelta(months=1)": "2023-02-28",
	} {
		evaluation, err := inProcess.Evaluate(t.Context(), code)
		assert.NoError(t, err, code)
		assert.Equal(t, want, evaluation.Answer, code)
	}
}

func TestWhatAProgramCannotDo(t *testing.T) {
	for code, want := range map[string]string{
		"import os\nanswer = os.listdir('.')":                    "there is no module os",
		"answer = open('secrets').read()":                        "undefined: open",
		"load('x.star', 'y')":                                    "load",
		"from datetime import datetime\nanswer = datetime.now()": "there is no clock",
		"while True:\n    pass":                                  "too many steps",
		"answer = 9 ** 9 ** 9":                                   "too large",
		"answer = 'x' * 100000":                                  "too long",
		"for i in range(3):\n    pass":                           "no result",
		"import datetime\nanswer = datetime.date(2023, 2, 29)":   "no such date",
	} {
		_, err := inProcess.Evaluate(t.Context(), code)
		assert.ErrorContains(t, err, want, code)
	}
}

func TestAProgramsMemoryIsCappedByDefault(t *testing.T) {
	fake := llmtest.New(t,
		llmtest.Text("```python\ns = 'x'\nwhile True:\n    s += s\n```"),
		llmtest.Text("```python\nwords = ['b', 'a']\nanswer = ' '.join(sorted(words))\n```"))
	task := reasoning.Task{Question: "Sort b and a.", Strategy: reasoning.Program{Evaluator: starlark.Interpreter{}}}
	trace, err := (&reasoning.Engine{LLM: fake}).Solve(t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, "a b", trace.Answer)
	assert.Contains(t, trace.String(), "words = b, a")
	assert.Contains(t, fake.Requests()[1].Messages[2].Content, "over 256 MiB of memory")
}
