package genkitbridge_test

import (
	"context"
	"testing"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/bridge/genkitbridge"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
)

func theirTools(g *genkit.Genkit) (shelf, count ai.Tool) {
	findShelf := func(ctx *ai.ToolContext, in testkit.ByItem) (string, error) { return testkit.Shelf(ctx, in) }
	countShelf := func(ctx *ai.ToolContext, in testkit.ByShelf) (int, error) { return testkit.Count(ctx, in) }
	return genkit.DefineTool(g, "shelf", "Finds an item.", findShelf), genkit.DefineTool(g, "count", "Counts a shelf.", countShelf)
}

func TestTheAgentOverTheirModelAndWithTheirTools(t *testing.T) {
	g := genkit.Init(t.Context())
	theirs := genkitbridge.DefineModel(g, &reasoning.Engine{LLM: testkit.Clerk{Signs: true}}, "")
	testkit.RunAgent(t, genkitbridge.LLM(theirs))

	ours := func(theirs ai.Tool) reasoning.Tool {
		converted, err := genkitbridge.Tool(theirs)
		require.NoError(t, err)
		return converted
	}
	shelf, count := theirTools(g)
	testkit.RunTools(t, genkitbridge.LLM(theirs), ours(shelf), ours(count))
}

func TestTheirAgentGainsAVote(t *testing.T) {
	engine, check := testkit.Voting(t, testkit.Clerk{Signs: true})
	g := genkit.Init(t.Context())
	shelf, count := theirTools(g)
	options := []ai.GenerateOption{
		ai.WithModel(genkitbridge.DefineModel(g, engine, "consistency")), ai.WithPrompt(testkit.Question), ai.WithTools(shelf, count),
	}
	reply, err := genkit.GenerateText(t.Context(), g, options...)
	require.NoError(t, err)
	check(reply)

	shown := ""
	show := func(_ context.Context, chunk *ai.ModelResponseChunk) error {
		shown += chunk.Text()
		return nil
	}
	reply, err = genkit.GenerateText(t.Context(), g, append(options, ai.WithStreaming(show))...)
	require.NoError(t, err)
	assert.Equal(t, reply, shown)
}

func TestAToolOfAPlainStringIsRefused(t *testing.T) {
	echo := func(_ *ai.ToolContext, text string) (string, error) { return text, nil }
	_, err := genkitbridge.Tool(genkit.DefineTool(genkit.Init(t.Context()), "echo", "Repeats.", echo))
	require.ErrorIs(t, err, llm.ErrUnsupported)
}

func TestAVendorsPluginGetsItsOwnNames(t *testing.T) {
	var config any
	theirs := genkit.DefineModel(genkit.Init(t.Context()), "anthropic/m", nil,
		func(_ context.Context, request *ai.ModelRequest, _ ai.ModelStreamCallback) (*ai.ModelResponse, error) {
			config = request.Config
			return &ai.ModelResponse{Message: ai.NewModelTextMessage("hi")}, nil
		})
	_, err := genkitbridge.LLM(theirs).Generate(t.Context(), llm.Request{Messages: []llm.Message{llm.User("hi")}, MaxTokens: 9})
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"max_tokens": 9.0}, config)
}

func BenchmarkChat(b *testing.B) {
	testkit.TimeChats(b, func(e *reasoning.Engine, messages []string) func() (string, error) {
		g := genkit.Init(b.Context())
		model := genkitbridge.DefineModel(g, e, "cot")
		var chat []*ai.Message
		for _, text := range messages {
			chat = append(chat, ai.NewUserTextMessage(text))
		}
		return func() (string, error) {
			return genkit.GenerateText(b.Context(), g, ai.WithModel(model), ai.WithMessages(chat...))
		}
	})
}
