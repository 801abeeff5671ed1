package openaigobridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/bridge/openaigobridge"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
)

const key = "sk-secret-123"

func clientAt(url string, options ...option.RequestOption) openai.Client {
	return openai.NewClient(append(options, option.WithBaseURL(url+"/v1"), option.WithAPIKey(key))...)
}

var declared = []openai.FunctionDefinitionParam{{Name: "shelf"}, {Name: "count", Parameters: openai.FunctionParameters{"type": "object"}}}

func run(ctx context.Context, arguments string) (string, error) {
	var in struct {
		testkit.ByItem
		testkit.ByShelf
	}
	if err := json.Unmarshal([]byte(arguments), &in); err != nil || in.Item != "" {
		return testkit.Shelf(ctx, in.ByItem)
	}
	count, err := testkit.Count(ctx, in.ByShelf)
	return fmt.Sprint(count), err
}

func TestTheAgentOverTheirClientAndWithTheirTools(t *testing.T) {
	model := openaigobridge.LLM(clientAt(testkit.Serve(t, testkit.Clerk{})), "clerk")
	testkit.RunAgent(t, model)

	var tools []reasoning.Tool
	for _, function := range declared {
		tool, err := openaigobridge.Tool(function, run)
		require.NoError(t, err)
		tools = append(tools, tool)
	}
	testkit.RunTools(t, model, tools...)
}

// The SDK has no agent, so this is the loop that its users write.
func TestTheirLoopGainsAVote(t *testing.T) {
	engine, check := testkit.Voting(t, testkit.Clerk{})
	for _, client := range []openai.Client{
		clientAt(testkit.StartServer(t, testkit.Reply{Status: 400}).URL, openaigobridge.WithEngine(engine, "consistency")),
		clientAt(testkit.Serve(t, testkit.Clerk{}), openaigobridge.WithEngine(nil, "consistency")),
	} {
		params := openai.ChatCompletionNewParams{Model: "clerk", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(testkit.Question)}}
		for _, function := range declared {
			params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
		}
		var reply openai.ChatCompletionMessage
		for range 3 {
			completion, err := client.Chat.Completions.New(t.Context(), params)
			require.NoError(t, err)
			reply = completion.Choices[0].Message
			params.Messages = append(params.Messages, reply.ToParam())
			for _, call := range reply.ToolCalls {
				result, err := run(t.Context(), call.Function.Arguments)
				require.NoError(t, err)
				params.Messages = append(params.Messages, openai.ToolMessage(result, call.ID))
			}
		}
		check(reply.Content)
	}
}

func TestErrorsAreOursAndHoldNoKey(t *testing.T) {
	srv := testkit.StartServer(t, testkit.Reply{Status: 429, Body: `{"error":{"code":"insufficient_quota","message":"no credit for ` + key + `"}}`})
	_, err := openaigobridge.LLM(clientAt(srv.URL), "m").Generate(t.Context(), llm.Request{Messages: []llm.Message{llm.User("hi")}})
	require.ErrorIs(t, err, llm.ErrQuota)
	assert.NotContains(t, err.Error(), key)
	assert.Len(t, srv.Requests(), 1, "the SDK would have tried again")
}

func BenchmarkChat(b *testing.B) {
	testkit.TimeChats(b, func(e *reasoning.Engine, messages []string) func() (string, error) {
		client := clientAt("http://127.0.0.1:0", openaigobridge.WithEngine(e, "cot")) // the Engine has a model of its own
		params := openai.ChatCompletionNewParams{Model: "m"}
		for _, text := range messages {
			params.Messages = append(params.Messages, openai.UserMessage(text))
		}
		return func() (string, error) {
			reply, err := client.Chat.Completions.New(b.Context(), params)
			if err != nil {
				return "", err
			}
			return reply.Choices[0].Message.Content, nil
		}
	})
}
