package wire_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/ollama"
	"github.com/reasoning/reasoning/llm/openai"
)

func refusedWith(status int, message string) reply {
	return reply{Status: status, Body: fmt.Sprintf(`{"error":{"message":%q}}`, message)}
}

var chatHello = reply{Body: `{"choices":[{"message":{"content":"Hello"},"finish_reason":"stop"}]}`}

func startOpenAI(t *testing.T, replies ...reply) (llm.LLM, *testkit.Server) {
	srv := testkit.StartServer(t, replies...)
	return openai.New(openai.Config{BaseURL: srv.URL, Model: "m", Retry: testkit.QuickRetry}), srv
}

func TestEveryAdapterLearnsARefusalOnce(t *testing.T) {
	adapters := map[string]func(refusal reply) (llm.LLM, *testkit.Server){
		"messages": func(refusal reply) (llm.LLM, *testkit.Server) { return start(t, refusal, hello) },
		"openai":   func(refusal reply) (llm.LLM, *testkit.Server) { return startOpenAI(t, refusal, chatHello) },
		"ollama": func(refusal reply) (llm.LLM, *testkit.Server) {
			srv := testkit.StartServer(t, refusal, reply{Body: `{"message":{"content":"Hello"},"done":true,"done_reason":"stop"}`})
			return ollama.New(ollama.Config{BaseURL: srv.URL, Model: "m"}), srv
		},
	}
	for says, tt := range map[string]struct {
		req  llm.Request
		gone string
	}{
		"num_ctx: Extra inputs are not permitted":     {llm.Request{Options: map[string]any{"num_ctx": 9}}, "num_ctx"},
		"`top_k` is deprecated for this model.":       {llm.Request{Options: map[string]any{"top_k": 9}}, "top_k"},
		"Penalty is not enabled for this model":       {llm.Request{Options: map[string]any{"presence_penalty": 1}}, "presence_penalty"},
		"`temperature` is deprecated for this model.": {llm.Request{Temperature: new(0.5)}, "temperature"},
	} {
		for name, startWith := range adapters {
			client, srv := startWith(refusedWith(400, says))
			for range 2 {
				assert.Len(t, generate(t, client, tt.req).Warnings, 1, name, says)
			}
			require.Len(t, srv.Requests(), 3, name, says)
			assert.NotContains(t, srv.Requests()[2].Body, tt.gone, name)
		}
	}
}

func TestATemplateThatTakesOneSystemPrompt(t *testing.T) {
	call := llm.Message{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{{ID: "1", Name: "f"}}}
	result := llm.Message{Role: llm.RoleTool, ToolCallID: "1"}
	chat := []llm.Message{llm.System("a"), llm.System("b"), llm.User("hi"), call, llm.System("c"), result}
	assert.Equal(t, []llm.Message{llm.System("a\n\nb"), llm.User("hi"), call, result, llm.User("c")}, wire.WithOneSystemPrompt(chat))

	for _, status := range []int{400, 500} {
		client, srv := startOpenAI(t, refusedWith(status, "Jinja Exception: System message must be at the beginning."), chatHello)
		generate(t, client, llm.Request{Messages: chat})
		generate(t, client, llm.Request{Messages: chat})
		require.Len(t, srv.Requests(), 3)
		assert.Equal(t, 1, strings.Count(srv.Requests()[2].Body, `"system"`))
	}
}

func TestARefusalThatNamesNothing(t *testing.T) {
	nameless := refusedWith(400, "Request contains an invalid argument.")
	client, srv := startOpenAI(t, nameless, nameless, chatHello)
	for range 2 {
		assert.Equal(t, []string{wire.LeastThinking}, generate(t, client, llm.Request{Effort: llm.EffortNone}).Warnings)
	}
	require.Len(t, srv.Requests(), 4)
	assert.Equal(t, `"low"`, srv.Requests()[3].Field("reasoning_effort"))

	client, _ = startOpenAI(t, refusedWith(400, "first"), nameless)
	_, err := client.Generate(t.Context(), llm.Request{Messages: []llm.Message{llm.User("hi")}, Effort: llm.EffortNone})
	assert.ErrorContains(t, err, "first", "a guess that fails hides nothing")
}

func TestAModelThatIsNoChatModel(t *testing.T) {
	client, srv := startOpenAI(t, refusedWith(404, "This is not a chat model"), reply{Body: `{"status":"completed","output":[]}`})
	generate(t, client, llm.Request{})
	assert.Equal(t, "/v1/responses", srv.Requests()[1].URL.Path)
}

func TestOnlyPassingFailuresInAResponseAreRetried(t *testing.T) {
	for code, attempts := range map[string]int{"server_error": 3, "rate_limit_exceeded": 3, "bio_policy": 1, "image_parse_error": 1} {
		srv := testkit.StartServer(t, reply{Body: `{"status":"failed","error":{"code":"` + code + `","message":"No."}}`})
		client := openai.New(openai.Config{BaseURL: srv.URL, Model: "m", API: openai.APIResponses, Retry: testkit.QuickRetry})
		_, err := client.Generate(t.Context(), llm.Request{Messages: []llm.Message{llm.User("hi")}, Effort: llm.EffortNone})
		assert.Equal(t, attempts == 1, errors.Is(err, llm.ErrBadRequest), code)
		assert.Len(t, srv.Requests(), attempts, code)
	}
}

func TestAKnownModelCostsNoRefusal(t *testing.T) {
	client, srv := startOpenAI(t, chatHello)
	generate(t, client, llm.Request{Model: "gpt-6.2-sol", Effort: llm.EffortNone, Temperature: new(0.0)})
	assert.Empty(t, srv.Requests()[0].Field("temperature"))
	assert.Equal(t, `"low"`, srv.Requests()[0].Field("reasoning_effort"))
}

func TestAModelThatThinksGetsRoomAndShowsIt(t *testing.T) {
	client, srv := start(t, reply{Body: `{"type":"message","stop_reason":"end_turn","content":[{"type":"thinking","thinking":"","signature":"s"}]}`})
	generate(t, client, llm.Request{})
	generate(t, client, llm.Request{})
	assert.Equal(t, "128000", srv.Requests()[1].Field("max_tokens"))
	assert.JSONEq(t, `{"type":"adaptive","display":"summarized"}`, srv.Requests()[1].Field("thinking"))
}

func TestAnthropicsLimitsOnSchemas(t *testing.T) {
	const union = `{"anyOf":[{"$ref":"#/$defs/a"},{"properties":{"k":{"const":2},"y":{"type":"string"}}}],"$defs":{"a":{"properties":{"k":{"const":1}}}}}`
	tools := []llm.ToolSpec{{Name: "either", Parameters: json.RawMessage(union)}}
	var optional []string
	for i := range 25 {
		tools = append(tools, llm.ToolSpec{Name: fmt.Sprint("t", i), Strict: true, Parameters: json.RawMessage(`{"type":"object","properties":{"a":{"type":"string"}}}`)})
		optional = append(optional, fmt.Sprintf(`"p%d":{"type":["string","null"],"enum":["a",null]}`, i))
	}
	objectOf := func(properties []string) json.RawMessage {
		return json.RawMessage(`{"type":"object","properties":{` + strings.Join(properties, ",") + `}}`)
	}
	client, srv := start(t, hello)
	generate(t, client, llm.Request{Tools: tools, Schema: objectOf(optional[:16])})
	generate(t, client, llm.Request{Schema: objectOf(optional[:17])})

	first := srv.Requests()[0]
	assert.Equal(t, 20, strings.Count(first.Body, `"strict":true`))
	assert.Contains(t, first.Body, `"type":"object","properties":{"k":{"anyOf":[{"const":1},{"const":2}]},"y":{"type":"string"}}`)
	assert.Contains(t, first.Body, `"p0":{"anyOf":[{"type":"string","enum":["a"]},{"type":"null"}]}`)
	assert.Empty(t, srv.Requests()[1].Field("output_config"))
}

func TestAModelThatKeepsItsWorkingIsAskedForTheAnswerAlone(t *testing.T) {
	refusal := func(category string) reply {
		return reply{Body: `{"type":"message","stop_reason":"refusal","stop_details":{"category":"` + category + `","explanation":"No."}}`}
	}
	task := reasoning.Task{Question: "How many?", Strategy: reasoning.CoT{}}
	client, srv := start(t, refusal("reasoning_extraction"), reply{Body: `{"type":"message","stop_reason":"end_turn","content":[{"type":"text","text":"{\"answer\":7}"}]}`})
	n, _, err := reasoning.SolveAs[int](t.Context(), &reasoning.Engine{LLM: client}, task)
	require.NoError(t, err)
	assert.Equal(t, 7, n)
	assert.NotContains(t, srv.Requests()[1].Body, `reasoning\"`)

	client, srv = start(t, refusal("cyber"))
	_, _, err = reasoning.SolveAs[int](t.Context(), &reasoning.Engine{LLM: client}, task)
	require.ErrorContains(t, err, "as cyber: No.")
	assert.Len(t, srv.Requests(), 1)
}

func TestOllamaSaysWhenItIgnoresAnEffort(t *testing.T) {
	srv := testkit.StartServer(t, reply{Body: `{"message":{"content":"Hello"},"done":true,"thinking":{"values":["low","high"]}}`})
	client := ollama.New(ollama.Config{BaseURL: srv.URL, Model: "m"})
	assert.Empty(t, generate(t, client, llm.Request{Effort: llm.EffortLow}).Warnings)
	assert.Len(t, generate(t, client, llm.Request{Effort: "xhigh"}).Warnings, 1)
}
