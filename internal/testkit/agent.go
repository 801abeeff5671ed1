package testkit

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/gateway"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// This file has the one test of an agent that every adapter and bridge passes, and the
// scripted model that stands behind them for it.

// Question is what the [Clerk] answers with its tools.
const Question = "How many of the item nut are in stock, in crates of 5?"

// A Clerk is a model that looks up a shelf, counts what is on it, and works out the crates. It
// goes only by what a request holds, so it fails if a part of that is lost on the way.
type Clerk struct {
	// Signs gives each call a payload, and refuses a call that comes back without it.
	Signs bool
}

var signature = json.RawMessage(`{"signed":true}`)

// ModelName returns "clerk".
func (Clerk) ModelName() string { return "clerk" }

// Generate implements [llm.LLM].
func (c Clerk) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	results, err := c.resultsIn(req.Messages)
	if err != nil {
		return llm.Response{}, err
	}
	reply := replyTo(req, results).Usage(llm.Usage{InputTokens: 10, OutputTokens: 2})
	resp, err := llmtest.New(nil).Always("*", reply).Generate(ctx, req)
	for i := range resp.Message.ToolCalls {
		call := &resp.Message.ToolCalls[i]
		call.ID = fmt.Sprint("call_", len(results))
		if c.Signs {
			call.Provider = signature
		}
	}
	return resp, err
}

// resultsIn returns those of the tools, by their names.
func (c Clerk) resultsIn(messages []llm.Message) (map[string]string, error) {
	names, results := map[string]string{}, map[string]string{}
	for _, m := range messages {
		for _, call := range m.ToolCalls {
			names[call.ID] = call.Name
			if c.Signs && string(call.Provider) != string(signature) {
				return nil, &llm.Error{Kind: llm.ErrBadRequest, Message: "a call has lost its signature"}
			}
		}
		if m.Role == llm.RoleTool {
			results[names[m.ToolCallID]] = m.Content
		}
	}
	return results, nil
}

// countInNotes finds the results where a strategy without tools shows them.
var countInNotes = regexp.MustCompile(`(?s)north.*count.*40`)

func replyTo(req llm.Request, results map[string]string) llmtest.Reply {
	all := fmt.Sprint(req.Messages)
	offers := func(name string) bool {
		return slices.ContainsFunc(req.Tools, func(t llm.ToolSpec) bool { return t.Name == name })
	}
	hasImage := func(m llm.Message) bool { return len(m.Images) == 1 }
	switch {
	case strings.Contains(all, "Count from one"):
		return llmtest.Text("one two three four five six seven eight nine ten")
	case strings.Contains(all, "Is snow cold?"):
		return llmtest.Text(`{"answer": true}`)
	case offers("stock") && results["stock"] == "":
		return llmtest.Call("stock", `{"item":"nut"}`)
	case offers("shelf") && results["shelf"] == "":
		return llmtest.Call("shelf", `{"item":"nut"}`)
	case offers("count") && results["count"] == "" && strings.Contains(results["shelf"], "north"):
		return llmtest.Call("count", `{"shelf":"north"}`)
	case strings.Contains(results["count"], "40"), len(req.Tools) == 0 && countInNotes.MatchString(all):
		return llmtest.Text("40 / 5 = 8.\nThe answer is 8.")
	case strings.Contains(all, `"crates"`) && strings.Contains(all, "Be exact.") && slices.ContainsFunc(req.Messages, hasImage):
		return llmtest.Text(`{"reasoning": "I see them.", "answer": {"crates": 8}}`)
	}
	return llmtest.Text("I don't know.")
}

// Serve returns the address of a gateway in front of model, which stops with the test.
func Serve(t *testing.T, model llm.LLM) string {
	server := httptest.NewServer(&gateway.Handler{Engine: &reasoning.Engine{LLM: model}})
	t.Cleanup(server.Close)
	return server.URL
}

// ByItem is the argument of [Shelf].
type ByItem struct {
	Item string `json:"item"`
}

// ByShelf is the argument of [Count].
type ByShelf struct {
	Shelf string `json:"shelf"`
}

// Shelf says where an item lies.
func Shelf(_ context.Context, in ByItem) (string, error) {
	return map[string]string{"nut": "north"}[in.Item], nil
}

// Count says how many items a shelf holds.
func Count(_ context.Context, in ByShelf) (int, error) {
	return map[string]int{"north": 40}[in.Shelf], nil
}

// RunAgent checks a model that leads to a [Clerk]: the contract of an LLM, a tool loop with and
// without a stream, and a typed vote on an image.
func RunAgent(t *testing.T, model llm.LLM) {
	t.Helper()
	require.NoError(t, llmtest.TestLLM(t.Context(), model, llmtest.Features{Schema: true, Tools: true}))
	RunTools(t, model, reasoning.NewTool("shelf", "Finds an item.", Shelf), reasoning.NewTool("count", "Counts a shelf.", Count))

	type stock struct {
		Crates int `json:"crates"`
	}
	got, trace, err := reasoning.SolveAs[stock](t.Context(), &reasoning.Engine{LLM: model, Instructions: "Be exact."}, reasoning.Task{
		Question: "How many are in the picture?",
		Images:   []llm.Image{{Data: []byte("\x89PNG\r\n\x1a\n")}},
		Strategy: reasoning.SelfConsistency{},
	})
	require.NoError(t, err)
	assert.Equal(t, []any{stock{Crates: 8}, 1.0, 3}, []any{got, trace.Confidence.Value, trace.Usage.Calls})
}

// RunTools is the tool loop of [RunAgent], with tools that do as [Shelf] and [Count] do.
func RunTools(t *testing.T, model llm.LLM, tools ...reasoning.Tool) {
	t.Helper()
	for _, onEvent := range []func(reasoning.Event){nil, func(reasoning.Event) {}} {
		engine := &reasoning.Engine{LLM: model, Tools: tools, OnEvent: onEvent}
		trace, err := engine.Solve(t.Context(), reasoning.Task{Question: Question, Format: reasoning.Number})
		require.NoError(t, err, trace)
		assert.Equal(t, "8", trace.Answer)
		assert.Equal(t, []int{3, 30, 6}, []int{trace.Usage.Calls, trace.Usage.InputTokens, trace.Usage.OutputTokens}, trace)
	}
}

// Voting returns an Engine on a [Clerk], and a check that a vote has made the reply of another
// framework's agent that was asked the [Question].
func Voting(t *testing.T, clerk Clerk) (engine *reasoning.Engine, check func(reply string)) {
	fake := llmtest.New(t).Always("*", llmtest.Func(clerk.Generate))
	return &reasoning.Engine{LLM: fake}, func(reply string) {
		t.Helper()
		assert.Equal(t, "The answer is 8.", reply)
		assert.Contains(t, fake.Labels(), "consistency/sample[2]/cot")
	}
}
