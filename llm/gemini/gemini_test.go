package gemini_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genai"

	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/gemini"
)

const key = "AIza-secret-123"

var (
	hi    = []llm.Message{llm.User("hi")}
	hello = testkit.Reply{Body: `{"candidates":[{"content":{"parts":[{"text":"Hm.","thought":true},{"text":"Hello"}]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,"candidatesTokenCount":2,"thoughtsTokenCount":30}}`}
)

func clientAt(t *testing.T, url string) *gemini.Client {
	options := genai.HTTPOptions{BaseURL: url, RetryOptions: &genai.HTTPRetryOptions{Attempts: new(int32(5))}}
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{APIKey: key, Backend: genai.BackendGeminiAPI, HTTPOptions: options})
	require.NoError(t, err)
	return gemini.New(gemini.Config{Client: client, Model: "clerk", Retry: testkit.QuickRetry})
}

func objection(status int, message string) testkit.Reply {
	return testkit.Reply{Status: status, Body: fmt.Sprintf(`{"error":{"code":%d,"message":%q}}`, status, message)}
}

func TestTheAgent(t *testing.T) {
	testkit.RunAgent(t, clientAt(t, serve(t, testkit.Clerk{Signs: true})))
}

func TestThinkingAndTheCacheAreCounted(t *testing.T) {
	resp, err := clientAt(t, testkit.StartServer(t, hello).URL).Generate(t.Context(), llm.Request{Messages: hi})
	require.NoError(t, err)
	assert.Equal(t, "Hm.", resp.Message.Thinking)
	assert.Equal(t, "Hello", resp.Message.Content)
	assert.Equal(t, llm.Usage{InputTokens: 100, CachedTokens: 60, OutputTokens: 32, ThinkingTokens: 30, Reported: true}, resp.Usage)
}

func TestRequestBody(t *testing.T) {
	const schema = `{"type":"object","properties":{"reasoning":{"type":"string"},"answer":{"type":"string"}}}`
	foreignCall := llm.Message{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{{ID: "1", Name: "f"}}}
	for want, req := range map[string]llm.Request{
		`"propertyOrdering":["reasoning","answer"]`: {Messages: hi, Schema: json.RawMessage(schema)},
		`"thinkingLevel":"HIGH"`:                    {Messages: hi, Effort: llm.EffortHigh},
		`"thinkingBudget":0`:                        {Messages: hi, Effort: llm.EffortNone},
		`"allowedFunctionNames":["f"]`:              {Messages: hi, Tools: []llm.ToolSpec{{Name: "f"}}, ToolChoice: "f"},
		`"topK":5`:                                  {Messages: hi, Options: map[string]any{"topK": 5, "parallel_tool_calls": false}},
		`"thoughtSignature":"c2tpcF90aG91Z2h0`:      {Messages: []llm.Message{hi[0], foreignCall, {Role: llm.RoleTool, ToolCallID: "1"}}},
	} {
		srv := testkit.StartServer(t, hello)
		_, err := clientAt(t, srv.URL).Generate(t.Context(), req)
		require.NoError(t, err)
		assert.Contains(t, srv.Requests()[0].Body, want)
		assert.NotContains(t, srv.Requests()[0].Body, "parallel")
	}
}

func TestAModelThatCannotStopThinkingThinksLittle(t *testing.T) {
	srv := testkit.StartServer(t, objection(400, "Budget 0 is invalid. This model only works in thinking mode."), hello)
	client := clientAt(t, srv.URL)
	for range 2 {
		resp, err := client.Generate(t.Context(), llm.Request{Messages: hi, Effort: llm.EffortNone})
		require.NoError(t, err)
		assert.Regexp(t, "cannot stop thinking", resp.Warnings)
	}
	require.Len(t, srv.Requests(), 3)
	assert.Contains(t, srv.Requests()[2].Body, `"thinkingLevel":"MINIMAL"`)
}

func TestAReplyThatWasStoppedIsNotComplete(t *testing.T) {
	for body, want := range map[string]llm.Finish{
		`{"candidates":[{"content":{"parts":[{"text":"It was the"}]},"finishReason":"RECITATION"}]}`: llm.FinishFiltered,
		`{"promptFeedback":{"blockReason":"OTHER"}}`:                                                 llm.FinishFiltered,
		`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`:                                llm.FinishLength,
	} {
		resp, err := clientAt(t, testkit.StartServer(t, testkit.Reply{Body: body}).URL).Generate(t.Context(), llm.Request{Messages: hi})
		require.NoError(t, err)
		assert.Equal(t, want, resp.Finish, body)
	}
}

func TestErrorsAreOursAndAreRetriedInOneLayer(t *testing.T) {
	for _, tt := range []struct {
		reply    testkit.Reply
		want     error
		attempts int
	}{
		{objection(400, "API key not valid: "+key), llm.ErrAuth, 1},
		{objection(400, "The input token count (1200000) exceeds the maximum number of tokens allowed"), llm.ErrContextOverflow, 1},
		{objection(404, "models/clerk is not found for API version v1beta"), llm.ErrUnknownModel, 1},
		{objection(429, "Resource has been exhausted (e.g. check quota)."), llm.ErrRateLimit, 3},
		{objection(503, "The model is overloaded."), llm.ErrUnavailable, 3},
		{testkit.Reply{Body: `{"candidates":[{}]}`}, llm.ErrUnavailable, 3},
	} {
		srv := testkit.StartServer(t, tt.reply)
		client := clientAt(t, srv.URL)
		_, err := client.Generate(t.Context(), llm.Request{Messages: hi})
		require.ErrorIs(t, err, tt.want, tt.reply.Body)
		assert.Len(t, srv.Requests(), tt.attempts, tt.reply.Body)
		assert.NotContains(t, fmt.Sprintf("%v %+v", err, client), key)
	}
}

func TestOneCallersRefusalChangesNothingForAnother(t *testing.T) {
	srv := testkit.StartServer(t, objection(400, `Invalid schema: unknown name "thinking"`), hello)
	client := clientAt(t, srv.URL)
	for _, name := range []string{"thinking", "answer"} {
		_, err := client.Generate(t.Context(), llm.Request{Messages: hi, Schema: json.RawMessage(`{"type":"object","properties":{"` + name + `":{}}}`)})
		require.NoError(t, err)
	}
	require.Len(t, srv.Requests(), 3)
	assert.Contains(t, srv.Requests()[2].Body, "responseJsonSchema")
	assert.Contains(t, srv.Requests()[2].Body, "includeThoughts")
	assert.True(t, client.Thinks(t.Context(), ""))
}

func TestAModelThatMustThinkNeedNotSaySo(t *testing.T) {
	nameless := objection(400, "Request contains an invalid argument.")
	srv := testkit.StartServer(t, nameless, nameless, hello)
	client := clientAt(t, srv.URL)
	for range 2 {
		_, err := client.Generate(t.Context(), llm.Request{Messages: hi, Effort: llm.EffortNone})
		require.NoError(t, err)
	}
	require.Len(t, srv.Requests(), 4)
	assert.Contains(t, srv.Requests()[3].Body, `"thinkingLevel":"LOW"`)
}

func TestASummaryOfThinkingIsNoReply(t *testing.T) {
	srv := testkit.StartServer(t, testkit.Reply{Body: `{"candidates":[{"content":{"parts":[{"text":"Perhaps 240.","thought":true}]},"finishReason":"STOP"}]}`})
	resp, err := clientAt(t, srv.URL).Generate(t.Context(), llm.Request{Messages: hi})
	require.NoError(t, err)
	assert.Empty(t, resp.Message.Content)
}

func TestAToolWhoseNameStartsWithADigit(t *testing.T) {
	srv := testkit.StartServer(t, testkit.Reply{Body: `{"candidates":[{"content":{"parts":[{"functionCall":{"name":"_3d"}}]},"finishReason":"STOP"}]}`})
	resp, err := clientAt(t, srv.URL).Generate(t.Context(), llm.Request{Messages: hi, Tools: []llm.ToolSpec{{Name: "3d"}}})
	require.NoError(t, err)
	assert.Contains(t, srv.Requests()[0].Body, `"name":"_3d"`)
	assert.Equal(t, "3d", resp.Message.ToolCalls[0].Name)
}

func TestAClosedModelIsUnknown(t *testing.T) {
	srv := testkit.StartServer(t, objection(404, "This model models/clerk is no longer available to new users."))
	_, err := clientAt(t, srv.URL).Generate(t.Context(), llm.Request{Messages: hi})
	assert.ErrorIs(t, err, llm.ErrUnknownModel)
}
