package openai_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/openai"
)

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func text(s string) string { return delta(`"content":"` + s + `"`) }

func end(reason string) string { return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}` }

func whole(message, reason, rest string) string {
	return `{"choices":[{"message":{` + message + `},"finish_reason":"` + reason + `"}]` + rest + `}`
}

func calls(list string) string { return delta(`"tool_calls":[` + list + `]`) }

func TestReplies(t *testing.T) {
	const usage = `"usage":{"prompt_tokens":7,"completion_tokens":3}`
	used := llm.Usage{InputTokens: 7, OutputTokens: 3, Reported: true}
	big := strings.Repeat("x", 5<<20)
	for _, tt := range []struct {
		name, body        string
		stop              []string
		content, thinking string
		calls             []string
		finish            llm.Finish
		usage             llm.Usage
	}{
		{name: "no usage is unknown", body: whole(`"content":"a"`, "stop", ""), content: "a"},
		{name: "zero usage is known", body: whole(`"content":"a"`, "stop", `,"usage":{}`), content: "a", usage: llm.Usage{Reported: true}},
		{name: "usage details", body: whole(`"content":"a"`, "stop", `,"usage":{"prompt_tokens":7,"completion_tokens":3,"prompt_tokens_details":{"cached_tokens":5},"completion_tokens_details":{"reasoning_tokens":2}}`),
			content: "a", usage: llm.Usage{InputTokens: 7, OutputTokens: 3, CachedTokens: 5, ThinkingTokens: 2, Reported: true}},
		{name: "thinking only in the total", body: whole(`"content":"a"`, "stop", `,"usage":{"prompt_tokens":7,"completion_tokens":3,"total_tokens":30}`),
			content: "a", usage: llm.Usage{InputTokens: 7, OutputTokens: 23, ThinkingTokens: 20, Reported: true}},
		{name: "content as parts", body: whole(`"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]`, "stop", ""), content: "ab"},
		{name: "reasoning_content", body: whole(`"content":"a","reasoning_content":"t"`, "stop", ""), content: "a", thinking: "t"},
		{name: "reasoning", body: sse(delta(`"reasoning":"t"`), text("a"), end("stop")), content: "a", thinking: "t"},
		{name: "thinking that a stop string ended", body: whole(`"reasoning_content":"t"`, "stop", ""), stop: []string{"x"}, thinking: "t"},
		{name: "thinking that was cut off", body: whole(`"reasoning_content":"t"`, "length", ""), thinking: "t", finish: llm.FinishLength},
		{name: "Harmony without its tokens", body: sse(text("ana"), text("lysis"), text("We add.assistant"), text("final4"), end("stop")), content: "4", thinking: "We add."},
		{name: "inline thinking in pieces", body: sse(text("<thi"), text("nk>t</th"), text(`ink>\n\na`), end("stop")), content: "a", thinking: "t"},
		{name: "thinking used the limit", body: whole(`"content":"<think>t"`, "length", ""), thinking: "t", finish: llm.FinishLength},
		{name: "refusal", body: whole(`"content":null,"refusal":"no"`, "stop", ""), content: "no", finish: llm.FinishFiltered},
		{name: "content_filter", body: whole(`"content":""`, "content_filter", ""), finish: llm.FinishFiltered},
		{name: "an unknown reason", body: whole(`"content":"a"`, "eos", ""), content: "a"},
		{name: "end_turn", body: whole(`"content":"a"`, "end_turn", ""), content: "a"},
		{name: "max_tokens", body: whole(`"content":"a"`, "max_tokens", ""), content: "a", finish: llm.FinishLength},
		{name: "context window", body: whole(`"content":"a"`, "model_context_window_exceeded", ""), content: "a", finish: llm.FinishLength},
		{name: "tool_calls without calls", body: whole(`"content":"a"`, "tool_calls", ""), content: "a"},
		{name: "Ollama cut off a repeating model", body: whole(`"content":"aaaa"`, "", `,"usage":{"prompt_tokens":0}`), content: "aaaa", finish: llm.FinishLength},
		{name: "logprobs are harmless", body: `{"choices":[{"message":{"content":"a"},"logprobs":{"content":[]},"finish_reason":"stop"}]}`, content: "a"},
		{name: "only the first choice", body: `{"choices":[{"index":1,"message":{"content":"b"}},{"index":0,"message":{"content":"a"}}]}`, content: "a"},
		{name: "an ignored stop string", stop: []string{"END"}, body: sse(text("aE"), text("ND b"), end("length"), `{`+usage+`}`), content: "a", usage: used},
		{name: "half a stop string", stop: []string{"END"}, body: sse(text("aEN"), end("stop")), content: "aEN"},
		{name: "a stop string in thinking", stop: []string{"END"}, body: sse(text("<think>END</think>a"), end("stop")), content: "a", thinking: "END"},

		{name: "no DONE", body: sse(text("a"), end("stop")), content: "a"},
		{name: "no last newline", body: strings.TrimSpace(sse(text("a"), end("stop"))), content: "a"},
		{name: "usage after the reason", body: sse(text("a"), end("stop"), `{"choices":[],`+usage+`}`, "[DONE]"), content: "a", usage: used},
		{name: "the reason repeated", body: sse(text("a"), end("stop"), `{"choices":[{"delta":{},"finish_reason":"stop"}],`+usage+`}`), content: "a", usage: used},
		{name: "1000 keep-alives", body: strings.Repeat(": wait\n\n", 1000) + sse(text("a"), end("stop")), content: "a"},
		{name: "CRLF and no space", body: "data:" + text("a") + "\r\n\r\ndata:" + end("stop") + "\r\n\r\n", content: "a"},
		{name: "data on several lines, and empty", body: "data:\n\ndata: {\"choices\":\ndata: [{\"delta\":{\"content\":\"a\"}}]}\n\n" + sse(end("stop")), content: "a"},
		{name: "no blank lines", body: "data: " + text("a") + "\ndata: " + end("stop") + "\ndata: [DONE]\n", content: "a"},
		{name: "a 5 MiB line", body: sse(text(big), end("stop")), content: big},

		{name: "arguments as an object", body: whole(`"tool_calls":[{"id":"1","function":{"name":"f","arguments":{"x":1}}}]`, "tool_calls", ""), calls: []string{`f{"x":1}`}},
		{name: "the old function_call", body: whole(`"function_call":{"name":"f","arguments":""}`, "function_call", ""), calls: []string{`f{}`}},
		{name: "one id twice", body: whole(`"tool_calls":[{"id":"1","function":{"name":"f"}},{"id":"1","function":{"name":"g"}}]`, "stop", ""), calls: []string{`f{}`, `g{}`}},
		{name: "interleaved by index", body: sse(text("Checking."), calls(`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}}`),
			calls(`{"index":1,"id":"b","function":{"name":"g","arguments":"{"}}`), calls(`{"index":0,"function":{"arguments":":1}"}}`),
			calls(`{"index":1,"function":{"arguments":"}"}}`), end("tool_calls")), content: "Checking.", calls: []string{`f{"x":1}`, `g{}`}},
		{name: "a new id at the same index", body: sse(calls(`{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}`),
			calls(`{"index":0,"id":"b","function":{"name":"g","arguments":"{"}}`), calls(`{"index":0,"function":{"arguments":"}"}}`), end("tool_calls")), calls: []string{`f{}`, `g{}`}},
		{name: "by id alone", body: sse(calls(`{"id":"a","function":{"name":"f","arguments":"{"}}`), calls(`{"id":"b","function":{"name":"g"}}`),
			calls(`{"id":"a","function":{"name":"f","arguments":"}"}}`), end("tool_calls")), calls: []string{`f{}`, `g{}`}},
		{name: "Gemini: no id, no index, a lone signature, and stop", body: sse(calls(`{"extra_content":{"s":1}}`), calls(`{"function":{"name":"f","arguments":"{"}}`),
			calls(`{"function":{"arguments":"}"}}`), calls(`{"function":{"name":"g","arguments":"{}"}}`), calls(`{"extra_content":{"s":2}}`), end("stop")), calls: []string{`f{}`, `g{}`}},
	} {
		for _, streamed := range []bool{false, true} { // servers ignore "stream" both ways
			t.Run(tt.name, func(t *testing.T) {
				client, _ := start(t, openai.Config{}, reply{Body: tt.body})
				req := hi(llm.Request{Stop: tt.stop})
				var got llm.Delta
				if streamed {
					req.OnDelta = func(d llm.Delta) {
						got = llm.Delta{Content: got.Content + d.Content, Thinking: got.Thinking + d.Thinking}
					}
				}
				resp, err := client.Generate(t.Context(), req)
				require.NoError(t, err)
				want := llm.Delta{Content: tt.content, Thinking: tt.thinking}
				assert.Equal(t, want, llm.Delta{Content: resp.Message.Content, Thinking: resp.Message.Thinking})
				if streamed {
					assert.Equal(t, want, got)
				}
				var called []string
				ids := map[string]bool{"": true}
				for _, c := range resp.Message.ToolCalls {
					called = append(called, c.Name+c.Arguments)
					assert.False(t, ids[c.ID], "ids are there and differ")
					ids[c.ID], tt.finish = true, llm.FinishToolCalls
				}
				assert.Equal(t, tt.calls, called)
				assert.Equal(t, cmp.Or(tt.finish, llm.FinishStop), resp.Finish)
				assert.Equal(t, tt.usage, resp.Usage)
			})
		}
	}
}

func TestWarnsOfASilentlyCutPrompt(t *testing.T) {
	req := llm.Request{Messages: []llm.Message{llm.User(strings.Repeat("word ", 9000))}}
	for tokens, warnings := range map[string]int{"4096": 1, "9010": 0} {
		client, _ := start(t, openai.Config{}, reply{Body: whole(`"content":"a"`, "stop", `,"usage":{"prompt_tokens":`+tokens+`}`)})
		resp, err := client.Generate(t.Context(), req)
		require.NoError(t, err)
		assert.Len(t, resp.Warnings, warnings)
	}
}

func TestAClientLearnsWhichModelsThink(t *testing.T) {
	client, _ := start(t, openai.Config{}, reply{Body: whole(`"content":"4","reasoning":"t"`, "stop", "")})
	for _, req := range []llm.Request{{Model: "unasked"}, {Model: "asked", Effort: llm.EffortHigh}} {
		assert.False(t, client.Thinks(t.Context(), req.Model))
		_, err := client.Generate(t.Context(), hi(req))
		require.NoError(t, err)
		assert.Equal(t, req.Effort == "", client.Thinks(t.Context(), req.Model))
	}
}

func TestAFinishedReplyThatCameAsThinkingIsTheContent(t *testing.T) {
	client, _ := start(t, openai.Config{}, reply{Body: sse(delta(`"reasoning_content":"It is 4."`), end("stop"))})
	var streamed string
	resp, err := client.Generate(t.Context(), hi(llm.Request{OnDelta: func(d llm.Delta) { streamed += d.Content }}))
	require.NoError(t, err)
	assert.Equal(t, "It is 4.", resp.Message.Content)
	assert.Equal(t, "It is 4.", streamed)
	assert.Empty(t, resp.Message.Thinking)
}
