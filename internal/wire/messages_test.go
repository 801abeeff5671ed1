package wire_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

type reply = testkit.Reply

var hello = reply{Body: `{"type":"message","content":[{"type":"text","text":"The answer is 85."}],"stop_reason":"end_turn",` +
	`"usage":{"input_tokens":10,"cache_read_input_tokens":200,"cache_creation_input_tokens":3000,"output_tokens":4}}`}

func start(t *testing.T, replies ...reply) (*wire.MessagesClient, *testkit.Server) {
	srv := testkit.StartServer(t, replies...)
	return &wire.MessagesClient{Send: wire.MessagesOver(&wire.Sender{Client: srv.Client()}, srv.URL), Model: "m", Retry: testkit.QuickRetry}, srv
}

func generate(t *testing.T, client llm.LLM, req llm.Request) llm.Response {
	t.Helper()
	if req.Messages == nil {
		req.Messages = []llm.Message{llm.User("hi")}
	}
	resp, err := client.Generate(t.Context(), req)
	require.NoError(t, err)
	return resp
}

func events(all ...string) reply {
	return reply{Body: "data: " + strings.Join(all, "\n\ndata: ") + "\n\n"}
}

func TestRequestBody(t *testing.T) {
	const cached = `"cache_control":{"type":"ephemeral"}`
	const ordered = `{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"string"}},"additionalProperties":false}`
	calls := llm.Message{Role: llm.RoleAssistant, Provider: json.RawMessage(`{"of":"another"}`), ToolCalls: []llm.ToolCall{{ID: "a:1", Name: "f"}, {ID: "b", Name: "f"}}}
	for name, tt := range map[string]struct {
		req  llm.Request
		want map[string]string
	}{
		"a lone question is not cached": {llm.Request{Messages: []llm.Message{llm.System("s"), llm.User("hi")}}, map[string]string{
			"system": `[{"type":"text","text":"s",` + cached + `}]`, "messages": `[{"role":"user","content":[{"type":"text","text":"hi"}]}]`, "max_tokens": "16384"}},
		"a sample is": {llm.Request{Seed: new(int64(1)), Temperature: new(1.3)}, map[string]string{
			"messages": `[{"role":"user","content":[{"type":"text","text":"hi",` + cached + `}]}]`, "temperature": "1", "seed": ""}},
		"results are one turn": {llm.Request{Messages: []llm.Message{calls, {Role: llm.RoleTool, ToolCallID: "a:1"}, {Role: llm.RoleTool, ToolCallID: "b"}}},
			map[string]string{"messages": `[{"role":"assistant","content":[{"type":"tool_use","id":"a_1","name":"f","input":{}},{"type":"tool_use","id":"b","name":"f","input":{}}]},` +
				`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a_1"},{"type":"tool_result","tool_use_id":"b",` + cached + `}]}]`}},
		"a schema keeps its order beside options": {llm.Request{Schema: json.RawMessage(ordered), Options: map[string]any{"top_k": 5}},
			map[string]string{"output_config": `{"format":{"type":"json_schema","schema":` + ordered + `}}`, "top_k": "5"}},
		"a map is outside the subset": {llm.Request{Schema: json.RawMessage(`{"type":"object","additionalProperties":{"type":"string"}}`)},
			map[string]string{"output_config": ""}},
		"thinking takes no temperature": {llm.Request{Effort: llm.EffortHigh, Temperature: new(0.7)},
			map[string]string{"thinking": `{"type":"adaptive","display":"summarized"}`, "output_config": `{"effort":"high"}`, "temperature": ""}},
		"one call at a time": {llm.Request{Tools: []llm.ToolSpec{{Name: "f"}}, Options: map[string]any{"parallel_tool_calls": false}},
			map[string]string{"tool_choice": `{"type":"auto","disable_parallel_tool_use":true}`, "parallel_tool_calls": ""}},
		"a long reply is streamed": {llm.Request{MaxTokens: 30000}, map[string]string{"stream": "true"}},
		"a forced tool":            {llm.Request{Tools: []llm.ToolSpec{{Name: "f"}}, ToolChoice: "f"}, map[string]string{"tool_choice": `{"type":"tool","name":"f"}`}},
	} {
		client, srv := start(t, hello)
		generate(t, client, tt.req)
		for field, want := range tt.want {
			assert.Equal(t, want, srv.Requests()[0].Field(field), name)
		}
	}
}

func TestSignedThinkingGoesBackInItsPlace(t *testing.T) {
	client, srv := start(t, events(
		`{"type":"message_start","message":{"model":"m-1","usage":{"input_tokens":9,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Look it up."}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"x"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"t","name":"f","input":{}}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"a\":"}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"1}"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":30}}`), hello)
	resp := generate(t, client, llm.Request{OnDelta: func(llm.Delta) {}})
	assert.Equal(t, "Look it up.", resp.Message.Thinking)
	assert.Equal(t, llm.FinishToolCalls, resp.Finish)
	assert.Equal(t, 9, resp.Usage.InputTokens)
	assert.Equal(t, 30, resp.Usage.OutputTokens)
	assert.True(t, client.Thinks(t.Context(), ""))

	generate(t, client, llm.Request{Messages: []llm.Message{llm.User("hi"), resp.Message, {Role: llm.RoleTool, ToolCallID: "t"}}})
	assert.Contains(t, srv.Requests()[1].Body, `[{"type":"thinking","thinking":"Look it up.","signature":"sig"},`+
		`{"type":"redacted_thinking","data":"x"},{"type":"tool_use","id":"t","name":"f","input":{"a":1}}]`)
}

func TestTheCacheIsCountedAndPriced(t *testing.T) {
	client, _ := start(t, hello)
	engine := &reasoning.Engine{LLM: client, Prices: map[string]reasoning.Price{"m": {Input: 4, CachedInput: 0.4, CacheWrite: 5, Output: 20}}}
	trace, err := engine.Ask(t.Context(), "How many eggs are in 5 boxes of 17?")
	require.NoError(t, err)
	assert.Equal(t, 3210, trace.Usage.InputTokens)
	assert.Equal(t, 200, trace.Usage.CachedTokens)
	assert.Equal(t, 3000, trace.Usage.CacheWriteTokens)
	assert.InDelta(t, (10*4+200*0.4+3000*5+4*20)/1e6, trace.Usage.Cost, 1e-12)
}

func TestRefusalsAreLearned(t *testing.T) {
	for refusal, tt := range map[string]struct {
		req         llm.Request
		field, want string
	}{
		"`temperature` is deprecated for this model.":      {llm.Request{Temperature: new(0.0)}, "temperature", ""},
		"adaptive thinking is not supported on this model": {llm.Request{Effort: llm.EffortOn}, "thinking", `{"type":"enabled","budget_tokens":8192}`},
		"thinking.type.disabled is not supported":          {llm.Request{Effort: llm.EffortNone}, "output_config", `{"effort":"low"}`},
		"max_tokens: 16384 > 8192, which is the maximum":   {llm.Request{}, "max_tokens", "8192"},
	} {
		client, srv := start(t, reply{Status: 400, Body: `{"type":"error","error":{"type":"invalid_request_error","message":"` + refusal + `"}}`}, hello)
		generate(t, client, tt.req)
		tt.req.Stop = []string{"another"}
		generate(t, client, tt.req)
		require.Len(t, srv.Requests(), 3)
		assert.Equal(t, tt.want, srv.Requests()[2].Field(tt.field), refusal)
	}
}

func TestAStreamThatBreaksIsAnError(t *testing.T) {
	const begun = `{"type":"message_start","message":{}}`
	for _, broken := range []reply{events(begun), events(begun, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)} {
		client, _ := start(t, broken)
		_, err := client.Generate(t.Context(), llm.Request{Messages: []llm.Message{llm.User("hi")}})
		require.ErrorIs(t, err, llm.ErrUnavailable)
	}
}

func TestSamplesOfALongPromptWaitUntilItIsCached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, waits := time.Now(), make(chan time.Duration, 3)
		client := &wire.MessagesClient{Model: "m", Send: func(_ context.Context, _ json.RawMessage, _ bool, handle func([]byte) error) error {
			waits <- time.Since(began)
			time.Sleep(time.Second)
			err := handle([]byte(hello.Body))
			time.Sleep(time.Minute)
			return err
		}}
		var samples sync.WaitGroup
		for seed := range int64(3) {
			samples.Go(func() {
				_, err := client.Generate(t.Context(), llm.Request{Seed: &seed, Messages: []llm.Message{llm.User(strings.Repeat("word ", 3000))}})
				assert.NoError(t, err)
			})
		}
		samples.Wait()
		assert.Equal(t, []time.Duration{0, time.Second, time.Second}, []time.Duration{<-waits, <-waits, <-waits})
	})
}

func objection(message string) reply {
	return reply{Status: 400, Body: `{"type":"error","error":{"type":"invalid_request_error","message":"` + message + `"}}`}
}

func TestOneCallersRefusalChangesNothingForAnother(t *testing.T) {
	schema := func(name string) json.RawMessage {
		return json.RawMessage(`{"type":"object","properties":{"` + name + `":{"type":"string"}},"additionalProperties":false}`)
	}
	for refusal, tt := range map[string]struct {
		first, second llm.Request
		field, want   string
	}{
		"the schema does not support this pattern": {llm.Request{Schema: schema("a")}, llm.Request{Schema: schema("b")}, "output_config", `"b"`},
		"temperature 0.9 is not allowed":           {llm.Request{Temperature: new(0.9)}, llm.Request{Temperature: new(0.2)}, "temperature", "0.2"},
		"messages.1.content.0: thinking blocks cannot be modified": {
			llm.Request{Effort: llm.EffortOn}, llm.Request{Effort: llm.EffortOn}, "thinking", "adaptive"},
	} {
		client, srv := start(t, objection(refusal), hello)
		generate(t, client, tt.first)
		generate(t, client, tt.second)
		require.Len(t, srv.Requests(), 3, refusal)
		assert.Contains(t, srv.Requests()[2].Field(tt.field), tt.want, refusal)
	}
}

func TestAModelThatRefusesAPlainSchemaIsOfferedNoMore(t *testing.T) {
	refused := objection("output_config.format: Extra inputs are not permitted")
	client, srv := start(t, refused, hello, refused, hello, refused, hello)
	for _, name := range []string{"a", "b", "c"} {
		schema := `{"type":"object","properties":{"` + name + `":{"type":"string"}},"additionalProperties":false}`
		generate(t, client, llm.Request{Schema: json.RawMessage(schema)})
	}
	require.Len(t, srv.Requests(), 6)
	assert.Empty(t, srv.Requests()[5].Field("output_config"))
}

func TestOnlyThinkingComesOutOfAnEditedPayload(t *testing.T) {
	client, srv := start(t, hello)
	edited := llm.Assistant("Yes.")
	edited.Provider = json.RawMessage(`{"from":"anthropic","blocks":[{"type":"document","source":{"type":"url","url":"stored"}},` +
		`{"type":"thinking","thinking":"Hm.","signature":"sig","content":[{"file_id":"stored"}],"id":"stored"}]}`)
	generate(t, client, llm.Request{Messages: []llm.Message{llm.User("hi"), edited, llm.User("so?")}})
	assert.Contains(t, srv.Requests()[0].Body, `[{"type":"thinking","thinking":"Hm.","signature":"sig"},{"type":"text","text":"Yes."}]`)
	assert.NotContains(t, srv.Requests()[0].Body, "stored")
}
