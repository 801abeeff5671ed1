package interop

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ollama/ollama/api"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func text(raw string) (s string) {
	_ = json.Unmarshal([]byte(raw), &s)
	return s
}

func TestOpenAIGo(t *testing.T) {
	base, model := serve(t)
	client := openai.NewClient(option.WithBaseURL(base+"/v1"), option.WithAPIKey("unused"))
	params := openai.ChatCompletionNewParams{Model: model, Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(eggs)}}
	stream := func() (acc openai.ChatCompletionAccumulator, thinking string, err error) {
		params := params
		params.StreamOptions.IncludeUsage = openai.Bool(true)
		chunks := client.Chat.Completions.NewStreaming(t.Context(), params)
		defer func() { assert.NoError(t, chunks.Close()) }()
		for chunks.Next() {
			require.True(t, acc.AddChunk(chunks.Current()))
			for _, choice := range chunks.Current().Choices {
				thinking += text(choice.Delta.JSON.ExtraFields["reasoning_content"].Raw())
			}
		}
		return acc, thinking, chunks.Err()
	}

	whole, err := client.Chat.Completions.New(t.Context(), params)
	require.NoError(t, err)
	reasoned(t, text(whole.Choices[0].Message.JSON.ExtraFields["reasoning_content"].Raw()), whole.Choices[0].Message.Content)
	acc, thinking, err := stream()
	require.NoError(t, err)
	reasoned(t, thinking, acc.Choices[0].Message.Content)
	assert.Positive(t, acc.Usage.CompletionTokens)

	models, err := client.Models.List(t.Context())
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(models.Data, func(m openai.Model) bool { return m.ID == model }))

	t.Run("tools and errors", func(t *testing.T) {
		needFake(t)
		params.Tools = []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "stock"})}
		acc, _, err := stream()
		require.NoError(t, err)
		assert.JSONEq(t, `{"item":"egg"}`, acc.Choices[0].Message.ToolCalls[0].Function.Arguments)

		params.Model, params.Tools = "broken+cot", nil
		_, _, err = stream()
		assert.ErrorContains(t, err, "the model's server failed")
		_, err = client.Chat.Completions.New(t.Context(), params)
		apiErr, _ := errors.AsType[*openai.Error](err)
		require.NotNil(t, apiErr)
		assert.Equal(t, 502, apiErr.StatusCode)
		assert.Equal(t, "0", apiErr.Request.Header.Get("X-Stainless-Retry-Count"))
	})
}

func TestOllamaGo(t *testing.T) {
	base, model := serve(t)
	u, _ := url.Parse(base)
	client := api.NewClient(u, http.DefaultClient)
	require.NoError(t, client.Heartbeat(t.Context()))
	chat := func(req api.ChatRequest) (all api.Message, last api.ChatResponse, err error) {
		req.Messages = []api.Message{{Role: "user", Content: eggs}}
		err = client.Chat(t.Context(), &req, func(r api.ChatResponse) error {
			all.Thinking, all.Content, all.ToolCalls, last = all.Thinking+r.Message.Thinking, all.Content+r.Message.Content, append(all.ToolCalls, r.Message.ToolCalls...), r
			return nil
		})
		return all, last, err
	}
	for _, stream := range []bool{true, false} {
		m, last, err := chat(api.ChatRequest{Model: model, Stream: &stream})
		require.NoError(t, err)
		reasoned(t, m.Thinking, m.Content)
		assert.True(t, last.Done && last.EvalCount > 0)

		var thinking, content string
		require.NoError(t, client.Generate(t.Context(), &api.GenerateRequest{Model: model, Prompt: eggs, Stream: &stream}, func(r api.GenerateResponse) error {
			thinking, content = thinking+r.Thinking, content+r.Response
			return nil
		}))
		reasoned(t, thinking, content)
	}
	list, err := client.List(t.Context())
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(list.Models, func(m api.ListModelResponse) bool { return m.Name == model }))
	shown, err := client.Show(t.Context(), &api.ShowRequest{Model: model})
	require.NoError(t, err)
	assert.Len(t, shown.Capabilities, 4)

	t.Run("tools and errors", func(t *testing.T) {
		needFake(t)
		m, _, err := chat(api.ChatRequest{Model: model, Tools: api.Tools{{Type: "function", Function: api.ToolFunction{Name: "stock"}}}})
		require.NoError(t, err)
		assert.JSONEq(t, `{"item":"egg"}`, m.ToolCalls[0].Function.Arguments.String())
		for _, stream := range []bool{true, false} {
			_, _, err = chat(api.ChatRequest{Model: "broken+cot", Stream: &stream})
			assert.ErrorContains(t, err, "the model's server failed")
		}
	})
}

func TestPythonClients(t *testing.T) {
	python := program(t, os.Getenv("INTEROP_PYTHON"))
	base, model := serve(t)
	out, err := output(t, nil, python, "clients.py", base, model, eggs)
	require.NoError(t, err, out)
	var got struct {
		Replies [][2]string
		Models  [][]string
		Eggs    []int
	}
	require.NoError(t, json.Unmarshal([]byte(out), &got), out)
	require.Len(t, got.Replies, 8)
	for _, reply := range got.Replies {
		reasoned(t, reply[0], reply[1])
	}
	assert.Contains(t, got.Models[0], model)
	assert.Contains(t, got.Models[1], model)
	require.Len(t, got.Eggs, 4)
	assert.NotContains(t, got.Eggs, 0, "each client has parsed a count")
	if !live() { // a small model may give another number
		assert.Equal(t, []int{60, 60, 60, 60}, got.Eggs)
	}
}

func TestOllamaCommand(t *testing.T) {
	ollama := program(t, "ollama")
	base, model := serve(t)
	env := []string{"OLLAMA_HOST=" + base, "HOME=" + t.TempDir()}
	out, err := output(t, env, ollama, "list")
	require.NoError(t, err, out)
	assert.Contains(t, out, model)

	for _, name := range []string{model, strings.Replace(model, "+", "--", 1)} {
		out, err = output(t, env, ollama, "run", "--nowordwrap", name, eggs)
		require.NoError(t, err, out)
		thinking, content, _ := strings.Cut(out, "...done thinking.")
		reasoned(t, thinking, content)
	}
	out, err = output(t, env, ollama, "run", model+"x", eggs)
	require.Error(t, err)
	assert.Contains(t, out, "consistency, cot")
}
