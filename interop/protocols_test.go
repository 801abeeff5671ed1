package interop

import (
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOpenAIGoResponses(t *testing.T) {
	base, model := serve(t)
	client := openai.NewClient(option.WithBaseURL(base+"/v1"), option.WithAPIKey("unused"))
	params := responses.ResponseNewParams{Model: model, Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(eggs)}}
	stream := func() (last responses.Response, pieces map[string]string) {
		pieces = map[string]string{}
		events := client.Responses.NewStreaming(t.Context(), params)
		defer func() { assert.NoError(t, events.Close()) }()
		for events.Next() {
			pieces[events.Current().Type] += events.Current().Delta
			last = events.Current().Response
		}
		require.NoError(t, events.Err())
		return last, pieces
	}

	whole, err := client.Responses.New(t.Context(), params)
	require.NoError(t, err)
	reasoned(t, whole.Output[0].AsReasoning().Summary[0].Text, whole.OutputText())
	last, pieces := stream()
	reasoned(t, pieces["response.reasoning_summary_text.delta"], pieces["response.output_text.delta"])
	assert.Equal(t, pieces["response.output_text.delta"], last.OutputText())
	assert.Positive(t, last.Usage.OutputTokens)

	t.Run("tools and errors", func(t *testing.T) {
		needFake(t)
		params.Tools = []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{Name: "stock"}}}
		last, _ := stream()
		assert.JSONEq(t, `{"item":"egg"}`, last.Output[0].AsFunctionCall().Arguments)

		params.PreviousResponseID = openai.String(last.ID)
		_, err := client.Responses.New(t.Context(), params)
		var refusal *openai.Error
		require.ErrorAs(t, err, &refusal)
		assert.Contains(t, refusal.Message, "previous_response_id")
	})
}

func TestAnthropicGo(t *testing.T) {
	base, model := serve(t)
	client := anthropic.NewClient(anthropicoption.WithoutEnvironmentDefaults(), anthropicoption.WithBaseURL(base), anthropicoption.WithAPIKey("unused"))
	params := anthropic.MessageNewParams{
		Model:     model,
		MaxTokens: 512,
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(eggs))},
		Thinking:  anthropic.ThinkingConfigParamUnion{OfAdaptive: &anthropic.ThinkingConfigAdaptiveParam{}},
	}
	stream := func() (message anthropic.Message, err error) {
		events := client.Messages.NewStreaming(t.Context(), params)
		defer func() { assert.NoError(t, events.Close()) }()
		for events.Next() {
			require.NoError(t, message.Accumulate(events.Current()))
		}
		return message, events.Err()
	}

	whole, err := client.Messages.New(t.Context(), params)
	require.NoError(t, err)
	streamed, err := stream()
	require.NoError(t, err)
	for _, message := range []anthropic.Message{*whole, streamed} {
		require.Len(t, message.Content, 2)
		reasoned(t, message.Content[0].Thinking, message.Content[1].Text)
		assert.Positive(t, min(message.Usage.InputTokens+message.Usage.CacheReadInputTokens, message.Usage.OutputTokens))
	}

	t.Run("tools and errors", func(t *testing.T) {
		needFake(t)
		params.Tools = []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{Name: "stock"}}}
		message, err := stream()
		require.NoError(t, err)
		assert.Equal(t, anthropic.StopReasonToolUse, message.StopReason)
		assert.JSONEq(t, `{"item":"egg"}`, string(message.Content[0].Input))

		params.Model, params.Tools = "broken+cot", nil
		_, err = stream()
		assert.ErrorContains(t, err, "the model's server failed")
	})
}
