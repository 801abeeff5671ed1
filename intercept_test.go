package reasoning_test

import (
	"context"
	"encoding/json"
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

func chat(model string) llm.Request {
	return llm.Request{Model: model, Messages: []llm.Message{llm.User("A box holds 17 eggs. How many are in 5 boxes?")}}
}

func intercepted(t *testing.T, model llm.LLM, req llm.Request) (llm.Response, error) {
	return reasoning.Intercept(&reasoning.Engine{LLM: model}).Generate(t.Context(), req)
}

func TestSplitModel(t *testing.T) {
	engine := &reasoning.Engine{Strategies: map[string]reasoning.Strategy{"my-own": reasoning.CoT{}}}
	for name, want := range map[string][2]string{
		"qwen3:8b+tot": {"qwen3:8b", "tot"}, "qwen3:8b--tot": {"qwen3:8b", "tot"}, "m+cot:latest": {"m", "cot"}, "+cot": {"", "cot"},
		"org/c++coder:7b+my-own": {"org/c++coder:7b", "my-own"}, "a+b--cot": {"a+b", "cot"},
		"m": {"m", ""}, "m:latest": {"m:latest", ""}, "command-r+": {"command-r+", ""}, "m+cto": {"m+cto", ""}, "m-cot": {"m-cot", ""},
	} {
		model, strategy := engine.SplitModel(name)
		assert.Equal(t, want, [2]string{model, strategy}, name)
	}
}

func TestInterceptPassesOnWithNothingDropped(t *testing.T) {
	req := chat("m")
	req.Label, req.Temperature, req.Seed, req.Stop, req.Effort = "mine", new(0.3), new(int64(4)), []string{"x"}, llm.EffortHigh
	req.Options, req.Schema = map[string]any{"top_k": 3}, json.RawMessage(`{}`)
	reply := llm.Response{Message: llm.Assistant(" as it is "), Finish: llm.FinishLength, Model: "m-1"}
	var got llm.Request
	upstream := llm.Func(func(_ context.Context, r llm.Request) (llm.Response, error) { got = r; return reply, nil })

	resp, err := intercepted(t, upstream, req)
	require.NoError(t, err)
	assert.Equal(t, req, got)
	assert.Equal(t, reply, resp)

	req.Model, req.Tools, req.ToolChoice = "m+tot", []llm.ToolSpec{{Name: "mine"}}, "required"
	resp, err = intercepted(t, upstream, req)
	require.NoError(t, err)
	req.Model, reply.Warnings = "m", []string{"no strategy ran, because the request brings its own tools"}
	assert.Equal(t, req, got)
	assert.Equal(t, reply, resp)

	req, reply.Warnings = chat("m+cot"), nil
	req.Messages = append(req.Messages, llm.Assistant("It is"))
	resp, _ = intercepted(t, upstream, req)
	assert.Equal(t, req.Messages, got.Messages)
	assert.Contains(t, resp.Warnings[0], "the last turn is not the user's")
}

func TestInterceptHonoursTheRequest(t *testing.T) {
	fake := llmtest.New(t).Always("*", llmtest.Text("17 * 5 = 85.\nThe answer is 85.").Usage(llm.Usage{InputTokens: 10, OutputTokens: 4}))
	earlier := llm.Message{Role: llm.RoleAssistant, Content: "Hello.", Thinking: "an account of an earlier run"}
	req := llm.Request{Label: "outer", Model: "m+consistency", TopP: new(0.5), Seed: new(int64(9)), MaxTokens: 77, Stop: []string{"."}, Effort: llm.EffortLow,
		Options: map[string]any{"top_k": 3}, Messages: []llm.Message{llm.System("Be brief."), llm.User("Hi"), earlier, llm.User("17 times 5?", llm.Image{URL: "u"})}}
	resp, err := intercepted(t, fake, req)
	require.NoError(t, err)
	assert.Equal(t, "The answer is 85", resp.Message.Content)
	assert.Contains(t, resp.Message.Thinking, "[consistency/sample[2]/cot]\n17 * 5 = 85.")
	assert.Contains(t, resp.Message.Thinking, "votes: 85 ×3")
	assert.Equal(t, llm.Usage{InputTokens: 30, OutputTokens: 12, Reported: true}, resp.Usage)

	seeds := map[int64]bool{}
	for _, sent := range fake.Requests() {
		seeds[*sent.Seed] = true
		assert.Equal(t, []any{"m", 0.5, 77, llm.EffortLow, req.Options}, []any{sent.Model, *sent.TopP, sent.MaxTokens, sent.Effort, sent.Options})
		assert.Equal(t, []llm.Message{llm.System("Be brief."), llm.User("Hi"), llm.Assistant("Hello.")}, sent.Messages[:3])
		assert.Len(t, sent.Messages[3].Images, 1)
		assert.Empty(t, sent.Stop, "a stop string would cut the reasoning")
		assert.True(t, strings.HasPrefix(sent.Label, "outer/consistency/"))
	}
	assert.Len(t, seeds, 3)
	assert.Equal(t, earlier, req.Messages[2], "the caller's messages are not modified")
}

func TestInterceptStreamsSamplesOneAfterAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		upstream := llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
			const text = "One two three. The answer is 85."
			for word := range strings.SplitAfterSeq(text, " ") {
				time.Sleep(time.Second)
				req.OnDelta(llm.Delta{Content: word})
			}
			return llm.Response{Message: llm.Assistant(text)}, nil
		})
		var thinking, content strings.Builder
		start, first := time.Now(), time.Duration(0)
		req := chat("m+consistency")
		req.OnDelta = func(d llm.Delta) {
			if first == 0 {
				first = time.Since(start)
			}
			assert.False(t, content.Len() > 0 && d.Thinking != "", "thinking after content")
			thinking.WriteString(d.Thinking)
			content.WriteString(d.Content)
		}
		resp, err := intercepted(t, upstream, req)
		require.NoError(t, err)
		assert.Equal(t, time.Second, first)
		assert.Equal(t, 3, strings.Count(thinking.String(), "]\nOne two three. The answer is 85."))
		assert.Equal(t, llm.Message{Role: llm.RoleAssistant, Thinking: thinking.String(), Content: "The answer is 85."}, resp.Message)
		assert.Equal(t, resp.Message.Content, content.String())
		assert.False(t, resp.Usage.Known())
	})
}

func TestInterceptEndings(t *testing.T) {
	for name, c := range map[string]struct {
		model   string
		reply   llmtest.Reply
		content string
		finish  llm.Finish
		err     error
	}{
		"cut off":         {"m+direct", llmtest.Text("It is eigh").Finish(llm.FinishLength), "It is eigh", llm.FinishLength, nil},
		"does not know":   {"m+cot", llmtest.Text("I don't know."), "I don't know.", llm.FinishStop, nil},
		"refused":         {"m+cot", llmtest.Text("").Finish(llm.FinishFiltered), "", llm.FinishFiltered, nil},
		"nothing to say":  {"m+cot", llmtest.Text(""), "", "", reasoning.ErrNoAnswer},
		"the model fails": {"m+cot", llmtest.Fail(llm.ErrUnavailable), "", "", llm.ErrUnavailable},
	} {
		resp, err := intercepted(t, llmtest.New(t).Always("*", c.reply), chat(c.model))
		assert.ErrorIs(t, err, c.err, name)
		assert.Equal(t, c.content, resp.Message.Content, name)
		assert.Equal(t, c.finish, resp.Finish, name)
	}
}

type listing struct{ llm.LLM }

func (listing) Models(context.Context) ([]string, error) { return []string{"odd+name"}, nil }

func TestInterceptNeverFallsBackInSilence(t *testing.T) {
	_, err := intercepted(t, llmtest.New(t, llmtest.Fail(llm.ErrUnknownModel)), chat("m+cto"))
	assert.ErrorIs(t, err, llm.ErrUnknownModel)
	assert.ErrorContains(t, err, "consistency, cot")

	_, err = intercepted(t, listing{llmtest.New(t)}, chat("m+cto")) // it would answer to any name
	assert.ErrorContains(t, err, "consistency, cot")
	_, err = intercepted(t, listing{llmtest.New(t, llmtest.Text("hi"))}, chat("odd+name"))
	assert.NoError(t, err)
}

func TestInterceptWithASchema(t *testing.T) {
	req := chat("m+cot")
	req.Schema = json.RawMessage(`{"$defs": {"n": {"type": "integer"}}, "type": "object", "properties": {"eggs": {"$ref": "#/$defs/n"}}}`)
	fake := llmtest.New(t, llmtest.Text(`{"reasoning": "r", "answer": {"eggs": "many"}}`), llmtest.Text(`{"reasoning": "r", "answer": {"eggs": 85}}`))
	resp, err := intercepted(t, fake, req)
	require.NoError(t, err)
	assert.JSONEq(t, `{"eggs": 85}`, resp.Message.Content)
	assert.Contains(t, string(fake.Requests()[0].Schema), `"additionalProperties":false,"$defs":{"n"`)

	for _, bad := range []string{`{"type": 3}`, `{"$ref": "#"}`, `{"$defs": {"a": {"anyOf": [{"$ref": "#/$defs/a"}]}}, "$ref": "#/$defs/a"}`,
		`{"$defs": {"a": {"$anchor": "a", "$ref": "#a"}}, "$ref": "#a"}`, `{"$defs": {"a": {"$id": "x:/a", "not": {"$ref": "#"}}}, "$ref": "#/$defs/a"}`} {
		req.Schema = json.RawMessage(bad)
		_, err = intercepted(t, llmtest.New(t), req)
		assert.ErrorIs(t, err, llm.ErrBadRequest, bad)
	}
	req.Schema = json.RawMessage(`{"type": "object", "properties": {"next": {"$ref": "#"}}}`)
	_, err = intercepted(t, llmtest.New(t, llmtest.Text(`{"reasoning": "", "answer": {"next": {}}}`)), req)
	assert.NoError(t, err, "a recursive type is no cycle")
}

func TestEngineToolsServeTasksWithout(t *testing.T) {
	var asked []string
	fake := llmtest.New(t, llmtest.Call("stock", `{"item": "nut"}`), llmtest.Text("There are 4."))
	resp, trace, err := (&reasoning.Engine{LLM: fake, Tools: []reasoning.Tool{stock(&asked)}}).Respond(t.Context(), chat("m+react"))
	require.NoError(t, err)
	assert.Equal(t, []string{"nut"}, asked)
	assert.Equal(t, "react", trace.Strategy)
	assert.Contains(t, resp.Message.Thinking, `stock {"item": "nut"} → 4`)
	assert.Empty(t, resp.Message.ToolCalls)
}
