package gateway_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	goopenai "github.com/sashabaranov/go-openai"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/gateway"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm/llmtest"
)

var upstreamReply = testkit.Reply{Body: `{"choices": [{"message": {"content": "17 * 5 = 85.\nThe answer is 85."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 10, "completion_tokens": 4}}`}

func ask(model string) goopenai.ChatCompletionRequest {
	return goopenai.ChatCompletionRequest{Model: model, Messages: []goopenai.ChatCompletionMessage{{Role: "user", Content: "How many are 17 times 5?"}}}
}

func clientOf(config goopenai.ClientConfig, url string, e *reasoning.Engine) *goopenai.Client {
	config.BaseURL, config.HTTPClient = url, gateway.Client(e)
	return goopenai.NewClientWithConfig(config)
}

func TestClientUsesTheRequestsOwnServer(t *testing.T) {
	server := testkit.StartServer(t, upstreamReply)
	config := goopenai.DefaultConfig("the-key")
	config.OrgID = "org"
	resp, err := clientOf(config, server.URL+"/v1", nil).CreateChatCompletion(t.Context(), ask("m+consistency"))
	require.NoError(t, err)
	assert.Equal(t, "The answer is 85.", resp.Choices[0].Message.Content)
	assert.Contains(t, resp.Choices[0].Message.ReasoningContent, "votes: 85 ×3")
	assert.Equal(t, 42, resp.Usage.TotalTokens)
	for _, r := range server.Requests() {
		assert.Equal(t, completions, r.URL.Path)
		assert.Equal(t, `"m"`, r.Field("model"))
		assert.Equal(t, "Bearer the-key", r.Header.Get("Authorization"))
		assert.Equal(t, "org", r.Header.Get("OpenAI-Organization"))
	}

	_, err = clientOf(goopenai.DefaultAzureConfig("the-key", ""), server.URL, nil).CreateChatCompletion(t.Context(), ask("gpt-3.5+cot"))
	require.NoError(t, err)
	azure := server.Requests()[3]
	assert.Contains(t, azure.URL.String(), "/openai/deployments/gpt-35/chat/completions?api-version=")
	assert.Equal(t, "the-key", azure.Header.Get("Api-Key"))
}

func TestClientPassesOtherRequestsOn(t *testing.T) {
	server := testkit.StartServer(t, upstreamReply)
	for _, body := range []string{`{ "model": "m", "n": 3, "odd": 1.0 }`, `not JSON`, `{"messages":[{"role":"assistant"}],"model":"m+cot","n":3}`, `{"model":"m+cot","n":3,"tools":[{"z":1,"a":2}]}`} {
		resp, err := gateway.Client(nil).Post(server.URL+completions, "application/json", strings.NewReader(body))
		require.NoError(t, err)
		reply, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		assert.Equal(t, upstreamReply.Body, string(reply))
		assert.Equal(t, strings.Replace(body, "m+cot", "m", 1), server.Requests()[len(server.Requests())-1].Body)
		assert.Equal(t, strings.Contains(body, "+cot"), strings.HasPrefix(resp.Header.Get("X-Reasoning-Warning"), "no strategy ran"))
	}
}

func TestClientGivesARequestWithToolsItsStrategy(t *testing.T) {
	server := testkit.StartServer(t, upstreamReply)
	req := ask("m+consistency")
	req.Tools = []goopenai.Tool{{Type: goopenai.ToolTypeFunction, Function: &goopenai.FunctionDefinition{Name: "stock"}}}
	resp, err := clientOf(goopenai.DefaultConfig("the-key"), server.URL+"/v1", nil).CreateChatCompletion(t.Context(), req)
	require.NoError(t, err)
	assert.Empty(t, resp.Header().Get("X-Reasoning-Warning"))
	require.Len(t, server.Requests(), 1+3, "the call that may use a tool, and then the vote")
	assert.Contains(t, server.Requests()[0].Field("tools"), "stock")
}

func TestClientKeepsTheServersErrors(t *testing.T) {
	server := testkit.StartServer(t, testkit.Reply{Status: 401, Body: `{"error": {"message": "the-key is wrong", "code": "invalid_api_key"}}`}, testkit.Reply{Status: 404})
	client := clientOf(goopenai.DefaultConfig("the-key"), server.URL+"/v1", nil)
	_, err := client.CreateChatCompletion(t.Context(), ask("m+cot"))
	apiErr, _ := errors.AsType[*goopenai.APIError](err)
	require.NotNil(t, apiErr, err)
	assert.Equal(t, http.StatusUnauthorized, apiErr.HTTPStatusCode)
	assert.Equal(t, "invalid_api_key", apiErr.Code)
	assert.NotContains(t, err.Error(), "the-key")

	_, err = client.CreateChatCompletion(t.Context(), ask("m+cto"))
	assert.ErrorContains(t, err, "consistency, cot")
}

func TestClientStreamsAndCancels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a run is left behind
		fake := llmtest.New(t, worked, worked.After(time.Hour), worked.After(time.Hour))
		client := clientOf(goopenai.DefaultConfig(""), "http://unused.invalid/v1", &reasoning.Engine{LLM: fake})
		stream, err := client.CreateChatCompletionStream(t.Context(), ask("m+cot"))
		require.NoError(t, err)
		content := ""
		for chunk, err := stream.Recv(); err == nil; chunk, err = stream.Recv() {
			content += chunk.Choices[0].Delta.Content
		}
		assert.Equal(t, "The answer is 85.", content)
		require.NoError(t, stream.Close())

		stream, err = client.CreateChatCompletionStream(t.Context(), ask("m+cot"))
		require.NoError(t, err)
		require.NoError(t, stream.Close())

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = client.CreateChatCompletion(ctx, ask("m+cot"))
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
