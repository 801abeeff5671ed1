package gateway_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// recording returns a model with one reply, and the last request that it got.
func recording(reply llmtest.Reply) (llm.LLM, *llm.Request) {
	var last llm.Request
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		last = req
		return llmtest.New(nil, reply).Generate(ctx, req)
	}), &last
}

func TestAnAgentGetsItsStrategyOrAnError(t *testing.T) {
	const loop = `{"model": "m+cot", "tools": [{"name": "f", "input_schema": {}}], "messages": [{"role": "user", "content": "How many?"},
		{"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "f", "input": {}}]},
		{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": [{"type": "tool_reference", "tool_name": "f"},
			{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGk="}}]}]}, %s]}`
	h := handler(llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		for _, m := range req.Messages {
			assert.False(t, m.Role == llm.RoleTool && m.Images != nil, "most servers refuse an image in a result")
		}
		return llmtest.New(nil, worked).Generate(ctx, req)
	}))
	w := post(h, anthropic, fmt.Sprintf(loop, `{"role": "system", "content": "It is late."}`))
	assert.Equal(t, "cot", at(w.Body.String(), "reasoning.strategy"), w.Body.String())

	w = post(h, anthropic, fmt.Sprintf(loop, `{"role": "assistant", "content": "It is"}`))
	assert.Equal(t, http.StatusBadRequest, w.Code)
	assert.Contains(t, w.Body.String(), "no strategy can run")
}

func TestToolsInNamespaces(t *testing.T) {
	const request = `{"model": "m", "tools": [{"type": "web_search"}, {"type": "namespace", "name": "crm", "tools": [{"type": "function", "name": "find"}]}],
		"input": [{"type": "additional_tools", "tools": [{"type": "namespace", "name": "functions", "tools": [{"type": "custom", "name": "exec"}]}]},
		{"role": "user", "content": "Go."}, {"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": "ls"},
		{"type": "custom_tool_call_output", "call_id": "1", "output": "a.txt"}]}`
	model, got := recording(llmtest.Call("crm__find", `{}`))
	reply := post(handler(model), responses, request).Body.String()
	require.Len(t, got.Tools, 2, reply)
	assert.JSONEq(t, `{"input":"ls"}`, got.Messages[1].ToolCalls[0].Arguments)
	assert.Equal(t, []any{"crm", "find"}, []any{at(reply, "output.0.namespace"), at(reply, "output.0.name")})
	assert.Contains(t, at(reply, "reasoning.warnings.0"), "web_search")

	model, _ = recording(llmtest.Call("exec", `{"input":"pwd"}`))
	reply = post(handler(model), responses, request).Body.String()
	assert.Equal(t, []any{"custom_tool_call", "pwd"}, []any{at(reply, "output.0.type"), at(reply, "output.0.input")})
}

func TestAnItemByReference(t *testing.T) {
	model, got := recording(llmtest.Text("Hello."))
	h := handler(model)
	referTo := func(store string) int {
		id := at(post(h, responses, `{"model": "m", `+store+input+`}`).Body.String(), "output.0.id")
		return post(h, responses, fmt.Sprintf(`{"model": "m", "input": [{"type": "item_reference", "id": %q}, {"role": "user", "content": "And?"}]}`, id)).Code
	}
	require.Equal(t, http.StatusOK, referTo(""))
	assert.Equal(t, llm.Assistant("Hello."), got.Messages[0])
	assert.Equal(t, http.StatusBadRequest, referTo(`"store": false, `))
}

func TestCallsThatWereCutOffDoNotPass(t *testing.T) {
	cut := llm.Response{Finish: llm.FinishLength, Message: llm.Message{ToolCalls: []llm.ToolCall{{ID: "1", Name: "erase"}}}}
	h := handler(llm.Func(func(context.Context, llm.Request) (llm.Response, error) { return cut, nil }))
	for _, route := range []string{completions, responses, anthropic, "/api/chat"} {
		w := post(h, route, `{"model": "m", `+cmp.Or(map[string]string{responses: input}[route], question)+`}`)
		assert.Equal(t, http.StatusOK, w.Code, route)
		assert.NotContains(t, w.Body.String(), "erase", route)
	}
}

func TestCountingTokens(t *testing.T) {
	h, long := handler(llmtest.New(t)), strings.Repeat("word", 1000)
	w := post(h, anthropic+"/count_tokens", `{"model": "m", "tools": [{"name": "f", "description": "`+long+`"}], `+question+`}`)
	assert.InDelta(t, 1015, at(w.Body.String(), "input_tokens"), 10)
	w = post(h, responses+"/input_tokens", `{"model": "m", "input": "`+long+`"}`)
	assert.InDelta(t, 1000, at(w.Body.String(), "input_tokens"), 10)
}

type lengths struct{}

func (lengths) ModelName() string { return "e" }

func (lengths) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		vectors = append(vectors, []float32{float32(len(text))})
	}
	return vectors, nil
}

func TestEmbeddings(t *testing.T) {
	h := handler(llmtest.New(t))
	assert.Equal(t, http.StatusNotFound, post(h, "/v1/embeddings", `{"model": "e", "input": "a"}`).Code)
	h.Embedder, h.Models = func(string) llm.Embedder { return lengths{} }, []string{"e"}
	assert.EqualValues(t, 2, at(post(h, "/v1/embeddings", `{"model": "e", "input": ["a", "bc"]}`).Body.String(), "data.1.embedding.0"))
	assert.Equal(t, "AACAPw==", at(post(h, "/v1/embeddings", `{"model": "e", "input": "a", "encoding_format": "base64"}`).Body.String(), "data.0.embedding"))
	assert.EqualValues(t, 1, at(post(h, "/api/embed", `{"model": "e", "input": "a"}`).Body.String(), "embeddings.0.0"))
	for _, body := range []string{`"other", "input": "a"`, `"e", "input": [1, 2]`, `"e"`, `"e", "input": "a", "dimensions": 3`} {
		assert.Equal(t, 4, post(h, "/v1/embeddings", `{"model": `+body+`}`).Code/100, body)
	}
}
