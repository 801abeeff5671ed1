package starlark_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools/starlark"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// run has a model write each piece of code in turn, and returns what it saw last.
func run(t *testing.T, in starlark.Interpreter, doc string, codes ...string) string {
	t.Helper()
	fake := llmtest.New(t).Always("slice[1]", llmtest.Text("I don't know.")).Always("slice", llmtest.Text("seen"))
	for _, code := range codes {
		fake.On("recursive", llmtest.Call("code", map[string]string{"code": code}))
	}
	_, err := (&reasoning.Engine{LLM: fake.On("recursive", llmtest.Answer("done"))}).
		Solve(t.Context(), reasoning.Task{Question: "?", Document: doc, Strategy: reasoning.Recursive{Interpreter: in}})
	require.NoError(t, err)
	messages := fake.Requests()[len(fake.Requests())-1].Messages
	return messages[len(messages)-1].Content
}

func TestACountInTenMegabytes(t *testing.T) {
	doc := strings.Repeat("order paid 12\norder paid 30\norder refunded 7, as the parcel never came\n", 150_000)
	require.Greater(t, len(doc), 10_000_000)
	assert.Equal(t, "300000 6300000", run(t, starlark.Interpreter{}, doc,
		`paid = [int(l.split()[2]) for l in lines if "paid" in l]`, `print(len(paid), sum(paid))`))
}

func TestCode(t *testing.T) {
	for code, want := range map[string]string{
		`findall(r"(\d+)!", doc)`:            `^\["1", "22"\]$`,
		`ask("q", lines)`:                    `^\["seen", ""\]$`,
		`x = ask("q", doc); x + "!"`:         `^seen!$`,
		`x = 1`:                              `printed nothing`,
		"while True:\n  pass":                `^Error: .*too many steps`,
		"for i in range(99999):\n  print(i)": `^Error: .*print less`,
		`"a" * 9999`:                         `^Error: .*too long`,
		`load("os", "open")`:                 `^Error: `,
		`open("notes.txt")`:                  `^Error: .*undefined: open`,
		"def f():\n  f()\nf()":               `^Error: .*recursive`,
		`max(range(2000000000))`:             `^Error: .*a range may`,
		`import re`:                          `^Error: `,
		`ask("q", [doc] * 99)`:               `^Error: .*the limit is 32`,
		`ask("q", "a" * 99999)`:              `^Error: .*smaller`,
	} {
		assert.Regexp(t, want, run(t, starlark.Interpreter{MaxSteps: 100_000}, "a 1!\nb 22!\n", code), code)
	}
}

func TestInAChildProcess(t *testing.T) {
	in := starlark.Interpreter{MaxMemory: 512 << 20}
	const earlier = "x = ask('q', doc)\ny = 1 // 0"
	assert.Equal(t, "seen seen 2", run(t, in, "a\nb", earlier, `print(x, ask("q", doc), len(lines))`), "variables and answers last")
	for _, greedy := range []string{`"a" * 900000000`, `[[i] * 1000000 for i in range(1000)]`} {
		assert.Contains(t, run(t, in, "a", greedy), "needed over 512 MiB")
	}
	assert.Equal(t, "seen", run(t, in, "a", earlier, `x = "a" * 900000000`, "x"), "what was killed is not run again")

	in.Timeout, in.MaxSteps = 50*time.Millisecond, 1<<60
	assert.Contains(t, run(t, in, "a", "while True:\n  pass"), "took too long")
}
