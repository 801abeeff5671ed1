package js_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/tools/js"
)

func assertAnswers(t *testing.T, sandbox js.Sandbox, want map[string]string) {
	t.Helper()
	for code, answer := range want {
		got, err := sandbox.Evaluate(t.Context(), code)
		assert.NoError(t, err, code)
		assert.Equal(t, answer, got.Answer, code)
	}
}

func assertErrors(t *testing.T, sandbox js.Sandbox, want map[string]string) {
	t.Helper()
	for code, message := range want {
		got, err := sandbox.Evaluate(t.Context(), code)
		assert.ErrorContains(t, err, message, code)
		assert.Empty(t, got.Answer, code)
	}
}

func TestTheAnswerIsTheVariableOrTheLastValueOrTheLastLine(t *testing.T) {
	assertAnswers(t, js.Sandbox{}, map[string]string{
		"const answer = 1; console.log(2); 3": "1",
		"answer = 1":                          "1",
		"let answer; Promise.resolve(4).then(n => answer = n)":                         "4",
		"const answer = await (async () => 5)()":                                       "5",
		"const answer = (async () => 6)()":                                             "6",
		"console.log(2); 3":                                                            "3",
		"function f() { return 7 }\nf(); // seven\n// end":                             "7",
		"[1, 2]\n  .map(n => n * 2)\n  .join('-')":                                     "2-4",
		"console.log(1); console.log('Total:', 0.1 + 0.2)":                             "Total: 0.3",
		"console.log(NaN); console.log([1, 2])":                                        "1, 2",
		"const a = []; for (const n of [5]) a.push(n)\nconsole.log(a[0])\nconst b = 1": "5",
	})
	assertErrors(t, js.Sandbox{}, map[string]string{
		"const a = []; for (const n of [5]) a.push(n)":            "no result",
		"const a = []; a.push(5)\nfunction unused() {}":           "no result",
		"const a = []; a.push(5)\nconst result = a[0]":            "no result",
		"const answer = null":                                     "no result",
		"console.log(1); const answer = [][0]":                    "undefined",
		"function answer() {}":                                    "a function",
		"async function main() { throw new Error('oh') }\nmain()": "oh",
		"const answer = await new Promise(() => {})":              "never comes",
	})
}

func TestAValueIsWrittenAsAPersonWould(t *testing.T) {
	assertAnswers(t, js.Sandbox{}, map[string]string{
		"0.1 + 0.2": "0.3", "100.1 - 100": "0.1", "1 / 3": "0.333333333333333", "1000000000.001": "1000000000.001",
		"1234.56 - 1234.5": "0.06", "2500000000000 + 2 / 3": "2500000000000.67", "console.log(JSON.stringify({a: 1}, null, 1))": "{\n \"a\": 1\n}",
		"-0": "0", "1e-7": "0.0000001", "2 ** 53 - 1": "9007199254740991", "2n ** 70n": "1180591620717411303424",
		"'007'": "007", "'1.50'": "1.50", "1 < 2": "true", "new Set(['a', 'b'])": "a, b", "[]": "[]",
		"['a, b', 'c']": `["a, b","c"]`, "[[1, 0.1 + 0.2]]": "[[1,0.3]]", "new Map([['a', 1n]])": `{"a":1}`,
		"new Date(2024, 2, 15)": "2024-03-15", "'café'.length": "4", "[...'año'].reverse().join('')": "oña",
		"const R = 5, r = 3; R ** 2 - r ** 2": "16", "'a NaN'.toLowerCase() + ' NaN'": "a nan NaN",
	})
	assertErrors(t, js.Sandbox{}, map[string]string{
		"0 / 0": "NaN", "[1, -1 / 0]": "Infinity", "2 ** 53 + 1": "BigInt", "console.log('n:', 3 ** 40)": "BigInt",
		"isNaN(1) ? 0 : (0 / 0).toFixed(2)": "NaN", "let answer = 0; (async () => oops)().catch(console.error)": "oops",
		"`${0 / 0}/4`": "NaN", "'is ' + {}": "[object Object]", "String(3 ** 50)": "e+23",
	})
}

func TestAnErrorQuotesItsLine(t *testing.T) {
	assertErrors(t, js.Sandbox{}, map[string]string{
		"const a = 1\nconst b = a.x.y\nb": "TypeError: cannot read property 'y' of undefined, in the line `const b = a.x.y`",
		"const a = 1\nconst b = = 2":      "in the line `const b = = 2`",
		"const a = 1\nnew Date()":         "in the line `new Date()`",
	})
}

func TestNothingOfTheHostIsInReach(t *testing.T) {
	assertErrors(t, js.Sandbox{}, map[string]string{
		"require('fs')": "not defined", "process.env": "not defined", "fetch": "not defined", "std": "not defined",
		"os": "not defined", "host": "not defined", "performance.now()": "not defined", "await import('./go.mod')": "load",
		"Date.now()": "no clock", "Date()": "no clock", "new (new Date(0).constructor)()": "no clock",
		"new Intl.DateTimeFormat().format()": "no clock",
	})
}

// The worker's test runs these in another time zone.
var inUTC = map[string]string{
	"new Date(2024, 2, 15, 10).toISOString()":                         "2024-03-15T10:00:00.000Z",
	"new Date('2024-03-15T10:00').toISOString()":                      "2024-03-15T10:00:00.000Z",
	"new Date('2024-03-15T10:00+02:00').toISOString()":                "2024-03-15T08:00:00.000Z",
	"new Date('March 15, 2024 10:00').toISOString()":                  "2024-03-15T10:00:00.000Z",
	"new Date('Mar 15 2024 10:00 GMT+0200').toISOString()":            "2024-03-15T08:00:00.000Z",
	"new Date('03/15/2024')":                                          "2024-03-15",
	"new Date('2024-03-15').getDay()":                                 "5",
	"const d = new Date('2024-02-28'); d.setDate(d.getDate() + 2); d": "2024-03-01",
	"String(new Date(0))":                                             "Thu Jan 01 1970 00:00:00 GMT+0000",
	"new Date(0).toLocaleString('en-US')":                             "1/1/1970, 12:00:00 AM",
}

func TestLocalesAreRealOrRefused(t *testing.T) {
	assertAnswers(t, js.Sandbox{}, map[string]string{
		"['Zoe', 'émile', 'ann'].sort((a, b) => a.localeCompare(b))":             "ann, émile, Zoe",
		"['ö', 'z'].sort((a, b) => a.localeCompare(b, 'sv'))":                    "z, ö",
		"'a10'.localeCompare('a9', undefined, {numeric: true})":                  "1",
		"'A'.localeCompare('á', 'en', {sensitivity: 'base'})":                    "0",
		"new Date('2024-03-15').toLocaleDateString('en-US', {weekday: 'long'})":  "Friday",
		"(1234.5).toLocaleString() + ' ' + new Intl.NumberFormat().format(1000)": "1,234.5 1,000",
	})
	assertErrors(t, js.Sandbox{}, map[string]string{
		"new Date(0).toLocaleDateString('en-GB')": "only locale", "new Intl.NumberFormat('de').format(1.5)": "only locale",
	})
}

func TestAProgramTakesTheSameCourseEachTime(t *testing.T) {
	const code = "const answer = [Math.random(), Math.random(), globalThis.seen ?? 0]; globalThis.seen = 1"
	first, err := js.Sandbox{}.Evaluate(t.Context(), code)
	require.NoError(t, err)
	assertAnswers(t, js.Sandbox{}, map[string]string{code: first.Answer, "Math.random() === Math.random()": "false"})
}

func TestLimits(t *testing.T) {
	assertErrors(t, js.Sandbox{Timeout: 50 * time.Millisecond}, map[string]string{
		"for (;;) {}": "too long", "for (;;) try { for (;;) {} } catch {}": "too long",
		"/(a+)+b/.test('a'.repeat(99))": "too long", "for (;;) await 0": "too long",
	})
	assertErrors(t, js.Sandbox{MaxMemory: 8 << 20}, map[string]string{
		"const a = []; for (;;) a.push('x'.repeat(1e5) + a.length)": "memory",
		"const a = []; for (;;) a.push({a})":                        "memory",
	})
	assertErrors(t, js.Sandbox{}, map[string]string{
		"const f = () => f() + 1; f()":               "stack overflow",
		"JSON.parse('['.repeat(1e6))":                "stack overflow",
		"const a = []; a.push(a); a":                 "stack overflow",
		"for (;;) try { console.log('x') } catch {}": "printed over",
		"'x'.repeat(1e6)":                            "answer is over",
		"1 //" + strings.Repeat("x", 1<<20):          "256 KiB",
	})
	assertErrors(t, js.Sandbox{MaxOutput: -1}, map[string]string{"1": "negative"})
	assertAnswers(t, js.Sandbox{}, map[string]string{"const depth = n => n && 1 + depth(n - 1); depth(4000)": "4000"})

	_, err := js.Sandbox{}.Evaluate(t.Context(), "throw new Error('x'.repeat(5e7))")
	assert.Less(t, len(err.Error()), 1500)
}

func TestTheEndOfTheContextEndsAProgram(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	end := toolOf("end", func(context.Context, json.RawMessage) (string, error) { cancel(); return "", nil })
	_, err := js.Sandbox{Timeout: time.Hour}.EvaluateWithTools(ctx, "tools.end(); for (;;) {}", []reasoning.Tool{end})
	assert.ErrorIs(t, err, context.Canceled)
}

func toolOf(name string, f func(context.Context, json.RawMessage) (string, error)) reasoning.Tool {
	return reasoning.Tool{Name: name, Func: f}
}

func returning(name, result string) reasoning.Tool {
	return toolOf(name, func(context.Context, json.RawMessage) (string, error) { return result, nil })
}

var someTools = []reasoning.Tool{
	returning("orders", `[{"id": 12345678901234567890, "total": 5}, {"id": 2, "total": 7, "coupon": "X"}]`),
	{Name: "nested", Func: returning("", `[{"customer": {"name": "Ann"}}]`).Func, Result: json.RawMessage(`{"items": {"properties": {"paid": {}}}}`)},
	returning("version", "1.10"),
	returning("find-name", "Ann Lee"),
	toolOf("echo", func(_ context.Context, args json.RawMessage) (string, error) { return string(args), nil }),
	toolOf("broken", func(context.Context, json.RawMessage) (string, error) { return "", errors.New("it is down") }),
}

func TestAProgramCallsTools(t *testing.T) {
	for code, want := range map[string]string{
		"tools.orders().filter(o => !o.coupon).map(o => o.total)": "5",
		"(await tools.orders())[0].id":                            "12345678901234567890",
		"tools.echo(tools.orders()[0])":                           `{"id":12345678901234567890,"total":5}`,
		"tools.nested().filter(o => !o.paid).length":              "1",
		"tools.version()":                                         "1.10",
		"String(tools.echo({n: 1700000000.000123}).n)":            "1700000000.000123",
		"3 * tools.echo({price: 5})":                              "15",
		"tools['find-name']({}).length":                           "7",
		"tools.orders = () => []; tools.orders().length":          "2",
	} {
		got, err := js.Sandbox{}.EvaluateWithTools(t.Context(), code, someTools)
		assert.NoError(t, err, code)
		assert.Equal(t, want, got.Answer, code)
	}
	for code, want := range map[string]string{
		"tools.orders().filter(o => o.amount > 1).length":                                 "a result of orders has no member amount; it has id, total",
		"tools.nested().filter(o => o.name).length":                                       "no member name",
		"let answer = 0; [1].forEach(async () => { answer += tools.orders()[0].amount })": "no member amount",
		"let answer = 0; try { tools.broken() } catch {}":                                 "broken: it is down",
		"tools.users()":              "tools has no member users; it has orders, nested,",
		"tools.echo(1, 2)":           "takes one object",
		"tools.echo({n: 0 / 0})":     "NaN",
		"tools.broken()":             "broken: it is down, in the line `tools.broken()`",
		"const tools = {f: () => 1}": "tools",
	} {
		_, err := js.Sandbox{}.EvaluateWithTools(t.Context(), code, someTools)
		assert.ErrorContains(t, err, want, code)
	}
}

func TestWaitingForAToolTakesNeitherTimeNorATurn(t *testing.T) {
	sandbox := js.Sandbox{MaxPrograms: 1, Timeout: 300 * time.Millisecond}
	slow := toolOf("slow", func(ctx context.Context, _ json.RawMessage) (string, error) {
		_, err := sandbox.Evaluate(ctx, "for (;;) {}")
		return fmt.Sprint(err), nil
	})
	got, err := sandbox.EvaluateWithTools(t.Context(), "tools.slow()", []reasoning.Tool{slow})
	require.NoError(t, err)
	assert.Contains(t, got.Answer, "too long")
}

func TestOnlySoManyProgramsWaitForTools(t *testing.T) {
	const programs, limit = 80, 64
	var waiting atomic.Int32
	full, overfull := make(chan struct{}), false
	wait := toolOf("wait", func(context.Context, json.RawMessage) (string, error) {
		if waiting.Add(1) == limit {
			time.Sleep(100 * time.Millisecond) // for any more to come
			overfull = waiting.Load() > limit
			close(full)
		}
		<-full
		return "1", nil
	})
	var all sync.WaitGroup
	for range programs {
		all.Go(func() {
			_, err := js.Sandbox{}.EvaluateWithTools(t.Context(), "tools.wait()", []reasoning.Tool{wait})
			assert.NoError(t, err)
		})
	}
	all.Wait()
	assert.False(t, overfull)
}

func TestCodeAgainstADocument(t *testing.T) {
	errSpent := errors.New("the budget is spent")
	ask := func(_ context.Context, question string, texts []string) ([]string, error) {
		if question == "costly" {
			return nil, errSpent
		}
		return []string{question + texts[0]}, nil
	}
	run := func(document, code string) (string, error) {
		args, _ := json.Marshal(map[string]string{"code": code})
		return js.Sandbox{}.Tool(document, ask).Func(t.Context(), args)
	}
	for code, want := range map[string]string{
		"console.log(lines.length); doc.length":      "2\n9",
		"const lines = doc.split('o'); lines.length": "3",
		"tools.ask({question: 'q:', texts: lines})":  "q:one",
		"const n = 1": "(it printed nothing)",
	} {
		got, err := run("one\r\ntwo\n", code)
		assert.NoError(t, err, code)
		assert.Equal(t, want, got, code)
	}

	_, err := run("one", "try { tools.ask({question: 'costly', texts: []}) } catch {}")
	assert.ErrorIs(t, err, errSpent)
	_, err = run(strings.Repeat("a line of some length\n", 12_000), "lines.map(l => (doc + l).toUpperCase()).length")
	assert.ErrorContains(t, err, "memory")
}
