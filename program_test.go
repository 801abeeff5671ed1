package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools/js"
)

var inJS = reasoning.Program{Evaluator: js.Sandbox{}}

const eggProgram = "```python\nper_box = 17\nanswer = per_box * 5\n```\nThe answer is 80."

func TestAProgramIsRunAndNotBelieved(t *testing.T) {
	fake := llmtest.New(t, text(eggProgram))
	trace := solve(t, fake, Task{Strategy: reasoning.Program{}, Format: number, Budget: Budget{MaxCalls: 1}})
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, "The answer is 85.", trace.Text)
	assert.Equal(t, []string{"program"}, fake.Labels())
	assert.Contains(t, prompt(fake, 0), "must be a number")
	assert.Equal(t, "per_box = 17\nanswer = per_box * 5", stepsOf(trace, reasoning.StepThought)[0].Text)
	assert.Equal(t, "per_box = 17\nanswer = 85", stepsOf(trace, reasoning.StepNote)[0].Text)
}

func TestAProgramIsStoppedAtItsFence(t *testing.T) {
	fake := llmtest.New(t, text("```python\nanswer = 17 * 5"))
	assert.Equal(t, "85", solve(t, fake, Task{Strategy: reasoning.Program{}}).Answer)
	assert.Equal(t, []string{"\n```\n\n"}, fake.Requests()[0].Stop)
}

func TestAProgramsOwnSentenceIsItsText(t *testing.T) {
	for printed, want := range map[string]string{
		"There are ${answer} eggs in all.": "There are 85 eggs in all.",
		"There are 80 eggs in all.":        "The answer is 85.",
		"${answer}":                        "The answer is 85.",
	} {
		fake := llmtest.New(t, text("const answer = 17 * 5\nconsole.log(`"+printed+"`)"))
		assert.Equal(t, want, solve(t, fake, Task{Strategy: inJS}).Text)
	}
}

func TestAProgramsMistakeGoesBack(t *testing.T) {
	for want, first := range map[string]llmtest.Reply{
		"'boxes' is not defined": text("answer = 17 * boxes"),
		"SyntaxError":            text("There are many eggs."),
		"has no program":         text("```js\n```"),
		"must be a number":       text("answer = 'many'"),
		"cut off":                text("answer = 17").Finish(llm.FinishLength),
	} {
		fake := llmtest.New(t, first, text(eggProgram))
		assert.Equal(t, "85", solve(t, fake, Task{Strategy: inJS, Format: number}).Answer)
		assert.Contains(t, prompt(fake, 1), want)

		trace, err := try(t, llmtest.New(t, first, first), Task{Strategy: inJS, Format: number})
		assert.ErrorIs(t, err, reasoning.ErrNoAnswer)
		assert.Empty(t, trace.Answer)
	}
}

func TestTheModelIsAskedForTheLanguageThatWillRun(t *testing.T) {
	for want, engine := range map[string]*Engine{
		"`name = expression`":  {},
		"JavaScript program":   {Sandbox: js.Sandbox{}, Prompts: map[string]string{"program": "In Python: {question}"}},
		"short Python program": {Sandbox: failingEvaluator},
	} {
		fake := llmtest.New(t, text("answer = 85"))
		engine.LLM = fake
		_, _ = engine.Solve(t.Context(), Task{Question: eggs, Strategy: reasoning.Program{}, Reasks: -1})
		assert.Contains(t, prompt(fake, 0), want)
	}
}

func TestATextInAProgramIsNoComputedAnswer(t *testing.T) {
	const question = "Reverse the words: one two three four five six seven"
	for code, isComputed := range map[string]bool{
		"['He asked many questions', 'and looked for contradictions']":             false,
		"'one two three four five six seven'.split(' ').reverse()":                 true,
		"[...'one two three four five six seven'].reverse().join('')":              true,
		"`When all is said and done, there are ${3 + 4} of them left in the list`": true,
	} {
		_, err := try(t, llmtest.New(t, text("const answer = "+code)), Task{Question: question, Strategy: inJS})
		assert.Equal(t, !isComputed, errors.Is(err, reasoning.ErrNoAnswer), code)
	}
}

func TestAProgramGivesATypedAnswer(t *testing.T) {
	engine := &Engine{LLM: llmtest.New(t, text("const answer = ['b', 'a'].sort()")), Sandbox: js.Sandbox{}}
	got, _, err := reasoning.SolveAs[[]string](t.Context(), engine, Task{Question: "Sort b, a.", Strategy: reasoning.Program{}})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, got)

	trace := solve(t, llmtest.New(t, text("const answer = 1 < 2")), Task{Strategy: inJS, Format: reasoning.YesNo})
	assert.Equal(t, "yes", strings.ToLower(trace.Answer))
}

func TestAHugeErrorIsClippedInTheTraceToo(t *testing.T) {
	huge := evaluatorFunc(func(context.Context, string) (reasoning.Evaluation, error) {
		return reasoning.Evaluation{}, errors.New(strings.Repeat("x", 1<<20))
	})
	trace, _ := try(t, llmtest.New(t, text("1")), Task{Strategy: reasoning.Program{Evaluator: huge}, Reasks: -1})
	stored, err := json.Marshal(trace)
	require.NoError(t, err)
	assert.Less(t, len(stored), 20_000)
}

type evaluatorFunc func(ctx context.Context, code string) (reasoning.Evaluation, error)

func (f evaluatorFunc) Evaluate(ctx context.Context, code string) (reasoning.Evaluation, error) {
	return f(ctx, code)
}

func TestAnEvaluatorGetsCodeInAnyLanguage(t *testing.T) {
	sql := evaluatorFunc(func(_ context.Context, code string) (reasoning.Evaluation, error) {
		require.Equal(t, "SELECT 17 * 5;", code)
		return reasoning.Evaluation{Answer: "85"}, nil
	})
	fake := llmtest.New(t, text("```sql\nSELECT 17 * 5;\n```"))
	trace := solve(t, fake, Task{Strategy: reasoning.Program{Evaluator: sql, Template: "In SQL: {question}"}})
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, "In SQL: "+eggs, prompt(fake, 0))
}

func TestAValueThatIsPartOfOneOptionIsThatOption(t *testing.T) {
	balls := reasoning.OneOf("(A) red ball", "(B) blue ball", "(C) not green", "(D) 5 to 10")
	for value, want := range map[string]string{"Blue": "(B) blue ball", "ball": "", "blu": "", "green": "", "5": ""} {
		trace, _ := try(t, llmtest.New(t, text("answer = '"+value+"'")), Task{Strategy: inJS, Format: balls, Reasks: -1})
		assert.Equal(t, want, trace.Answer, value)
	}
}

// A till has orders to list and to refund.
type till struct{ refunded []int }

type sale struct {
	ID   int    `json:"id"`
	Note string `json:"note"`
}

func (s *till) tools(needsApproval bool) []Tool {
	list := reasoning.NewTool("list_sales", "Lists the sales.", func(context.Context, struct{}) (sales []sale, _ error) {
		for id := range 2000 {
			sales = append(sales, sale{ID: id, Note: "a long and private note"})
		}
		return sales, nil
	})
	refund := reasoning.NewTool("refund-sale", "Refunds a sale.", func(_ context.Context, in struct {
		ID int `json:"id"`
	}) (int, error) {
		s.refunded = append(s.refunded, in.ID)
		return 10 * in.ID, nil
	})
	list.ReadOnly, refund.NeedsApproval = true, needsApproval
	return []Tool{list, refund}
}

func TestAProgramCallsToolsAndTheirResultsStayOutOfThePrompt(t *testing.T) {
	fake := llmtest.New(t, text("const answer = tools.list_sales().filter(s => s.id % 2).length"))
	trace := solve(t, fake, Task{Strategy: inJS, Tools: new(till).tools(false)})
	assert.Equal(t, "1000", trace.Answer)
	assert.Contains(t, prompt(fake, 0), `tools.list_sales({}) → [{"id": integer, "note": string}, ...]`)
	assert.Contains(t, prompt(fake, 0), `tools["refund-sale"]({"id": integer}) → integer`)
	require.Len(t, stepsOf(trace, reasoning.StepTool), 1)

	require.Len(t, trace.Messages, 4)
	assert.Less(t, len(trace.Messages[2].Content), 17<<10, "the next turn of a chat has the usual limit")
}

func TestAProgramThatCallsNoToolHasNoAnswer(t *testing.T) {
	for _, standIn := range []string{
		"function list_sales() { return [1] }\nconst answer = list_sales().length",
		"const tools = {list_sales: () => [1]}\nconst answer = tools.list_sales().length",
		"const answer = (tools => tools.list_sales().length)({list_sales: () => [1]})",
		"try { tools['refund-sale']({id: 'x'}) } catch {}\nconst answer = 1",
	} {
		trace, err := try(t, llmtest.New(t).Always("*", text(standIn)), Task{Strategy: inJS, Tools: new(till).tools(false)})
		require.ErrorIs(t, err, reasoning.ErrNoAnswer, standIn)
		assert.Empty(t, trace.Answer, standIn)
	}
}

func TestAProgramThatIsWrittenAgainRepeatsNoSideEffect(t *testing.T) {
	const refund = "const refund = id => tools['refund-sale']({id})\n"
	var shop till
	fake := llmtest.New(t,
		text(refund+"refund(1); refund(1); oops"),
		text(refund+"const answer = refund(7)"),
		text(refund+"const answer = refund(1) + refund(1) + refund(1) + refund(2)"))
	assert.Equal(t, "50", solve(t, fake, Task{Strategy: inJS, Tools: shop.tools(false)}).Answer)
	assert.Equal(t, []int{1, 1, 1, 2}, shop.refunded)
	assert.Contains(t, prompt(fake, 1), `tools["refund-sale"]({"id":1}) gave 10`)
	assert.Contains(t, prompt(fake, 2), "with other arguments")
	assert.Contains(t, prompt(fake, 2), "refund(1); refund(1); oops", "the program to repeat is the one that had the effects")
}

func TestAProgramThatIsWrittenAgainReadsAnewAfterASideEffect(t *testing.T) {
	for second, want := range map[string]string{
		"tools.spend(); const answer = tools.balance()":                           "70",
		"const before = tools.balance(); tools.spend(); before - tools.balance()": "30",
	} {
		balance := 100
		look := reasoning.NewTool("balance", "", func(context.Context, struct{}) (int, error) { return balance, nil })
		look.ReadOnly = true
		spend := reasoning.NewTool("spend", "", func(context.Context, struct{}) (bool, error) { balance -= 30; return true, nil })
		fake := llmtest.New(t, text("tools.balance(); tools.spend(); oops"), text(second))
		assert.Equal(t, want, solve(t, fake, Task{Strategy: inJS, Tools: []Tool{look, spend}}).Answer)
	}
}

func TestAProgramHasNoAnswerAfterACallThatWasDenied(t *testing.T) {
	var shop till
	const hopeful = "const answer = 'all refunded'; for (const id of [1, 2, 3]) try { tools['refund-sale']({id}) } catch {}"
	engine := &Engine{LLM: llmtest.New(t).Always("*", text(hopeful)), Sandbox: js.Sandbox{}}
	asked := 0
	engine.Approve = func(_ context.Context, call reasoning.ToolRequest) (reasoning.Decision, error) {
		if asked++; call.Arguments == `{"id":2}` {
			return reasoning.DecisionDeny, nil
		}
		return reasoning.DecisionAllow, nil
	}
	_, err := engine.Solve(t.Context(), Task{Question: "Refund them.", Strategy: reasoning.Program{}, Tools: shop.tools(true)})
	require.ErrorIs(t, err, reasoning.ErrNoAnswer)
	assert.ErrorContains(t, err, "not approved")
	assert.Equal(t, []int{1}, shop.refunded)
	assert.Equal(t, 2, asked)
}

func TestAProgramCannotCatchTheEndOfTheRun(t *testing.T) {
	const stubborn = "for (let id = 0; ; id++) try { tools['refund-sale']({id}) } catch {}"
	var shop till
	_, err := try(t, llmtest.New(t, text(stubborn), text("I don't know.")), Task{Strategy: inJS, Tools: shop.tools(false), Budget: Budget{MaxToolCalls: 3}})
	require.ErrorIs(t, err, reasoning.ErrBudget)
	assert.Equal(t, []int{0, 1, 2}, shop.refunded)

	trace, err := try(t, llmtest.New(t, text(stubborn)), Task{Strategy: inJS, Tools: shop.tools(true)})
	require.ErrorIs(t, err, reasoning.ErrPaused)
	assert.Len(t, trace.Pending, 1)
}

// randomRefunds returns a model whose first programs fail partway, and the refunds of its last.
func randomRefunds(rng *rand.Rand) (model llm.LLM, ids []int) {
	for range 1 + rng.IntN(4) {
		ids = append(ids, 1+rng.IntN(9))
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	programOf := func(ids []int) string {
		list, _ := json.Marshal(append([]int{}, ids...))
		return fmt.Sprintf("let answer = tools.list_sales().length\nfor (const id of %s) answer += tools['refund-sale']({id})\n", list)
	}
	var programs []string
	for range rng.IntN(3) {
		programs = append(programs, programOf(ids[:rng.IntN(len(ids)+1)])+"oops")
	}
	programs = append(programs, programOf(ids))
	return llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		try := slices.Index([]string{"program", "program/call#2", "program/call#3"}, req.Label)
		return llm.Response{Message: llm.Assistant(programs[min(try, len(programs)-1)]), Finish: llm.FinishStop}, nil
	}), ids
}

func TestAProgramsSideEffectsHappenOnceAcrossPausesAndKills(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		model, ids := randomRefunds(rand.New(rand.NewPCG(seed, 0)))
		var shop till
		var journal []*reasoning.Trace
		var doneAt []int // how many refunds there were at each entry
		engine := &Engine{LLM: model, Sandbox: js.Sandbox{}, Journal: func(_ context.Context, entry *reasoning.Trace) error {
			journal, doneAt = append(journal, entry), append(doneAt, len(shop.refunded))
			return nil
		}}
		task := Task{Question: "Refund them.", Strategy: reasoning.Program{}, Tools: shop.tools(true)}
		whole, err := engine.Solve(t.Context(), task)
		for errors.Is(err, reasoning.ErrPaused) {
			task.Resume, task.Decisions = whole, map[string]reasoning.Decision{whole.Pending[0].ID: reasoning.DecisionAllow}
			whole, err = engine.Solve(t.Context(), task)
		}
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, ids, shop.refunded, "seed %d", seed)

		for at := range journal {
			task.Resume, err = reasoning.JoinJournal(journal[:at+1])
			require.NoError(t, err)
			again := till{refunded: slices.Clone(ids[:doneAt[at]])}
			task.Tools, task.Decisions = again.tools(true), nil
			trace, err := (&Engine{LLM: model, Sandbox: js.Sandbox{}, Approve: allow}).Solve(t.Context(), task)
			if len(task.Resume.InDoubt) > 0 {
				require.ErrorContains(t, err, "not known whether", "seed %d, entry %d", seed, at)
				require.Equal(t, ids[:doneAt[at]], again.refunded, "seed %d, entry %d", seed, at)
				continue
			}
			require.NoError(t, err, "seed %d, entry %d", seed, at)
			require.Equal(t, whole.Answer, trace.Answer, "seed %d, entry %d", seed, at)
			require.Equal(t, ids, again.refunded, "seed %d, entry %d", seed, at)
		}
	}
}
