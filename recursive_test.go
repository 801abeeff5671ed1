package reasoning_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// logbook is 10 MB, with a fault in every 1000th line and a code in line 123456.
func logbook() string {
	var b strings.Builder
	for n := 1; n <= 200_000; n++ {
		switch {
		case n == 123_456:
			b.WriteString("The vault's code was changed to 7391 by the night shift.\n")
		case n%1000 == 0:
			fmt.Fprintf(&b, "Entry %06d: a FAULT was found in the third pump.\n", n)
		default:
			fmt.Fprintf(&b, "Entry %06d: all of the pumps ran as they should.\n", n)
		}
	}
	return b.String()
}

// reads answers with what the pattern's group finds in the last message.
func reads(pattern string) llmtest.Reply {
	return llmtest.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		time.Sleep(time.Second)
		if m := regexp.MustCompile(pattern).FindStringSubmatch(req.Messages[len(req.Messages)-1].Content); m != nil {
			return llm.Response{Message: llm.Assistant(m[1])}, nil
		}
		return llm.Response{Message: llm.Assistant("I don't know.")}, nil
	})
}

func TestAFactAndACountInTenMegabytes(t *testing.T) {
	doc := logbook()
	require.Greater(t, len(doc), 10_000_000)
	type args = map[string]any
	for _, tt := range []struct {
		want    string
		seconds int
		script  []llmtest.Reply
	}{
		{"7391", 1, []llmtest.Reply{llmtest.Call("search_doc", args{"text": "Vault's code"}), reads(`123456: .* to (\d+)`)}},
		{"200", 1, []llmtest.Reply{llmtest.Call("search_doc", args{"text": `entry \d+000: a fault`}), reads(`Matches: (\d+)`)}},
		{"7391", 1, []llmtest.Reply{llmtest.Call("peek_doc", args{"line": 123_450}), reads(`to (\d+)`)}},
		{"7391", 2, []llmtest.Reply{llmtest.Call("ask_doc", args{"question": "Code?", "first": 122_500, "last": 124_000}), reads(`Slice 7: (\d+)\n10 of 11`)}},
		{"No", 1, []llmtest.Reply{llmtest.Call("search_doc", args{"text": "73.1"}), reads(`(No) matches`)}},
		{"32", 1, []llmtest.Reply{llmtest.Call("ask_doc", args{"question": "Code?", "first": 1, "last": 1e6}), reads(`the limit is (\d+)`)}},
	} {
		synctest.Test(t, func(t *testing.T) {
			fake := llmtest.New(t, tt.script...).Always("slice", reads(`changed to (\d+)`))
			trace := solve(t, fake, Task{Question: "Look it up", Document: doc})
			assert.Equal(t, "recursive", trace.Strategy)
			assert.Equal(t, tt.want, trace.Answer)
			assert.Equal(t, tt.seconds, int(trace.Duration.Seconds()))
			assertSmallPrompts(t, fake)
		})
	}
}

func assertSmallPrompts(t *testing.T, fake *llmtest.Fake) {
	t.Helper()
	for _, req := range fake.Requests() {
		size := 0
		for _, tool := range req.Tools {
			size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
		}
		for _, m := range req.Messages {
			size += len(m.Content) + len(fmt.Sprintf("%s", m.ToolCalls))
		}
		assert.LessOrEqual(t, size, 2*4000, req.Label)
	}
}

func TestPromptsStaySmallThroughALongLoop(t *testing.T) {
	for _, loop := range []ReAct{{}, inText} {
		fake := llmtest.New(t).On("conclude", answer("4"))
		for i := range 15 {
			fake.On("recursive", llmtest.Call("peek_doc", map[string]int{"line": 1 + 9*i}))
		}
		trace, err := try(t, fake, Task{Document: strings.Repeat("一行", 50_000), Strategy: reasoning.Recursive{Loop: loop}}) // all on one line
		require.ErrorIs(t, err, reasoning.ErrBudget)
		assert.NotContains(t, stepsOf(trace, reasoning.StepTool)[14].Text, "\uFFFD")
		assertSmallPrompts(t, fake)
	}
}

func TestALongDocumentBesideToolsStaysOutOfThePrompt(t *testing.T) {
	fake, task := llmtest.New(t, nut, answer("4")), tooled(nil, stock(nil))
	task.Document = strings.Repeat("text\n", 20_000)
	solve(t, fake, task)
	assert.Len(t, fake.Requests()[0].Tools, 4)
	assertSmallPrompts(t, fake)
}

func TestNoSliceIsLost(t *testing.T) {
	ask, task := llmtest.Call("ask_doc", `{"question":"q","first":1,"last":42000}`), Task{Document: strings.Repeat("text\n", 42_000), Strategy: reasoning.Recursive{}}
	fake := llmtest.New(t, ask, answer("4")).Always("slice", text(strings.Repeat("long ", 20)))
	solve(t, fake, task)
	assert.Equal(t, 30, strings.Count(prompt(fake, 31), "Slice "))

	_, err := try(t, llmtest.New(t, ask).Always("slice[1]", llmtest.Fail(llm.ErrUnavailable)).Always("slice", text("x")), task)
	require.ErrorIs(t, err, llm.ErrUnavailable)
}

func TestSlicesThatWerePaidForAreNotReadAgain(t *testing.T) {
	task := Task{Document: strings.Repeat("text\n", 7000), Strategy: reasoning.Recursive{}, Budget: Budget{MaxCalls: 5}}
	first, err := try(t, llmtest.New(t, llmtest.Call("ask_doc", `{"question":"q","first":1,"last":7000}`), text("I don't know.")).Always("slice", text("x")), task)
	require.ErrorIs(t, err, reasoning.ErrBudget)
	task.Resume = stored(t, first)
	fake := llmtest.New(t, answer("4")).Always("slice", text("x"))
	solve(t, fake, task)
	assert.Len(t, fake.Requests(), 2+1)
}
