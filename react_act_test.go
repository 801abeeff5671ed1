package reasoning_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestARepeatIsKnownByItsValue(t *testing.T) {
	type order struct {
		N    float64 `json:"n"`
		Note string  `json:"note,omitempty"`
	}
	var calls atomic.Int32
	typed := reasoning.NewTool("pay", "", func(context.Context, order) (string, error) { calls.Add(1); return "paid", nil })
	approved := typed
	approved.NeedsApproval = true
	spellings := []string{`{"n":"1"}`, `{"n":1.0}`, `{"n":10e-1}`, `{"note":null,"n":1}`}
	for name, tt := range map[string]struct {
		tool     Tool
		strategy ReAct
		again    []string
	}{
		"typed":    {typed, ReAct{}, append(spellings, `{"n":1,"note":""}`)},
		"untyped":  {counting("pay", "paid", &calls), ReAct{}, spellings},
		"approved": {approved, ReAct{Polling: true}, spellings},
	} {
		for _, again := range tt.again {
			calls.Store(0)
			fake := llmtest.New(t, llmtest.Call("pay", `{"n":1}`), llmtest.Call("pay", again), llmtest.Call("pay", `{"n":1.5}`), text("Paid."))
			_, err := (&Engine{LLM: fake, Approve: allow}).Solve(t.Context(), tooled(tt.strategy, tt.tool))
			require.NoError(t, err)
			assert.EqualValues(t, 2, calls.Load(), name, again)
			assert.Contains(t, prompt(fake, 2), "pay did not run a second time", name, again)
		}
	}
}

func TestARepeatBesideANewCallStaysHeldBack(t *testing.T) {
	var asked []string
	solve(t, llmtest.New(t, nut, nut.Call("stock", item{"bolt"}), nut, text("8")), tooled(nil, stock(&asked)))
	assert.Equal(t, []string{"nut", "bolt"}, asked)
}

func TestEqualCallsInOneReplyAllRun(t *testing.T) {
	for _, needsApproval := range []bool{false, true} {
		var calls atomic.Int32
		add := counting("add", "added", &calls)
		add.NeedsApproval = needsApproval
		coffees := llmtest.Call("add", nil).Call("add", nil).Call("add", nil).Call("add", nil).Call("add", item{"cake"})
		fake := llmtest.New(t, coffees, coffees, text("Added."))
		_, err := (&Engine{LLM: fake, Approve: allow}).Solve(t.Context(), tooled(nil, add))
		require.NoError(t, err)
		assert.EqualValues(t, 5, calls.Load(), "and not again in the next")
		assert.NotContains(t, fmt.Sprint(fake.Requests()[1].Messages), "before")
	}
}

func TestACallAmongOtherWordsHasNoSideEffectUntilItComesAlone(t *testing.T) {
	const call = `{"name": "stock", "arguments": {"item": "nut"}}`
	for _, shown := range []string{
		"So sähe der Aufruf aus, ich führe ihn nicht aus.\n<tool_call>" + call + "</tool_call>",
		"<tool_call>" + call + "</tool_call>\nVoilà l'appel, je ne l'exécute pas.",
		"This is the call, which I am leaving to you.\nAction: stock {\"item\": \"nut\"}",
		"Action: stock {\"item\": \"nut\"}\nDas wäre er (nur als Beispiel)",
		"Thought: They want to see it.\nAction: stock[nut]\nFinal Answer: That is the call.",
		"调用如下\n" + call,
	} {
		for _, strategy := range []ReAct{inText, {}} {
			var asked []string
			task := tooled(strategy, stock(&asked))
			_, err := try(t, llmtest.New(t, text(shown), text(shown)), task)
			require.ErrorIs(t, err, reasoning.ErrNoAnswer, shown)

			fake := llmtest.New(t, text(shown), text("Final Answer: "+shown))
			assert.Contains(t, solve(t, fake, task).Text, "stock", shown)
			assert.Contains(t, prompt(fake, 1), "stock did not run")
			assert.Empty(t, asked, shown)

			solve(t, llmtest.New(t, text(shown), text(call), text("4")), task)
			assert.Equal(t, []string{"nut"}, asked, shown)
		}
	}
}

func TestAResultReachesTheModelAsItIsWritten(t *testing.T) {
	link := reasoning.NewTool("link", "", func(context.Context, struct{}) (item, error) { return item{"a=1&b=<2>"}, nil })
	fake := llmtest.New(t, llmtest.Call("link", nil), text("Done."))
	solve(t, fake, tooled(nil, link))
	assert.Equal(t, `{"item":"a=1&b=<2>"}`, prompt(fake, 1)) //nolint:testifylint // the bytes count
}

func TestBrokenArgumentsAreToldAndNotSentBack(t *testing.T) {
	for _, broken := range []string{`{"item": "nu`, `["nut"]`} {
		fake := llmtest.New(t, llmtest.Call("stock", broken), text("4"))
		solve(t, fake, tooled(nil, stock(nil)))
		assert.Equal(t, "{}", fake.Requests()[1].Messages[1].ToolCalls[0].Arguments)
		assert.Contains(t, prompt(fake, 1), broken)
	}
}

func camera() Tool {
	return Tool{Name: "camera", ReadOnly: true, Func: func(ctx context.Context, _ json.RawMessage) (string, error) {
		reasoning.AttachImages(ctx, llm.Image{Data: []byte("png")})
		return "taken", nil
	}}
}

func TestAToolsImagesFollowItsResult(t *testing.T) {
	for _, strategy := range []ReAct{inText, {}} {
		fake := llmtest.New(t, llmtest.Call("camera", nil).Call("camera", item{"b"}), llmtest.Fail(llm.ErrUnsupported), text("I cannot see it."))
		trace := solve(t, fake, tooled(strategy, camera()))
		messages := fake.Requests()[1].Messages
		assert.Equal(t, llm.RoleUser, messages[len(messages)-1].Role)
		assert.Len(t, messages[len(messages)-1].Images, 2)

		assert.False(t, slices.ContainsFunc(fake.Requests()[2].Messages, func(m llm.Message) bool { return m.Images != nil }))
		assert.Contains(t, prompt(fake, 2), "images that you cannot see")
		assert.Contains(t, trace.String(), "they are left out")
	}
}

func TestResultsAreCutOnlyWhenTheContextNeedsIt(t *testing.T) {
	page := reasoning.NewTool("page", "", func(_ context.Context, in item) (string, error) {
		return in.Item + strings.Repeat(".", 14_000), nil
	})
	for limit, isCut := range map[int]bool{0: false, 100_000: true} {
		fake := llmtest.New(t)
		for i := range 12 {
			fake.On("react", llmtest.Call("page", item{fmt.Sprint(i)}))
		}
		trace := solve(t, fake.On("react", text("12")), tooled(ReAct{MaxContextBytes: limit}, page))
		assert.Equal(t, isCut, bytesIn(fake.Requests()[12].Messages) < 12*14_000)
		assert.Equal(t, isCut, strings.Contains(trace.String(), "older results are shortened"))
	}
}

func TestAReplyToACutPromptIsAnOverflow(t *testing.T) {
	cutting := llm.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Assistant("A guess."), Warnings: []string{textutil.PromptWasCut(2048, 5000)}}, nil
	})
	trace, err := try(t, cutting, Task{})
	require.ErrorIs(t, err, llm.ErrContextOverflow)
	assert.Empty(t, trace.Text)
}
