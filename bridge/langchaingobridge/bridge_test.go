package langchaingobridge_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tmc/langchaingo/agents"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/openai"
	"github.com/tmc/langchaingo/tools"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/bridge/langchaingobridge"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// A fixedTool has one result.
type fixedTool struct{ name, result string }

func (f fixedTool) Name() string                                 { return f.name }
func (f fixedTool) Description() string                          { return "Looks up a " + f.name }
func (f fixedTool) Call(context.Context, string) (string, error) { return f.result, nil }

func TestTheAgentOverTheirModel(t *testing.T) {
	theirs, err := openai.New(openai.WithBaseURL(testkit.Serve(t, testkit.Clerk{})+"/v1"), openai.WithToken("unused"), openai.WithModel("clerk"))
	require.NoError(t, err)
	testkit.RunAgent(t, langchaingobridge.LLM(theirs))
	testkit.RunAgent(t, langchaingobridge.LLM(langchaingobridge.Model(&reasoning.Engine{LLM: testkit.Clerk{}}, "")))
}

func TestTheirToolInOurAgent(t *testing.T) {
	fake := llmtest.New(t, llmtest.Call("calculator", `{"input":"17 * 5"}`), llmtest.Answer("85"))
	engine := &reasoning.Engine{LLM: fake, Tools: []reasoning.Tool{langchaingobridge.Tool(tools.Calculator{})}}
	_, err := engine.Ask(t.Context(), "How many eggs are in 5 boxes of 17?")
	require.NoError(t, err)
	chat := fake.Requests()[1].Messages
	assert.Equal(t, "85", chat[len(chat)-1].Content)
}

func TestTheirAgentGainsAVote(t *testing.T) {
	engine, check := testkit.Voting(t, testkit.Clerk{})
	agent := agents.NewOpenAIFunctionsAgent(langchaingobridge.Model(engine, "consistency"), []tools.Tool{fixedTool{"shelf", "north"}, fixedTool{"count", "40"}})
	reply, err := chains.Run(t.Context(), agents.NewExecutor(agent), testkit.Question)
	require.NoError(t, err)
	check(reply)
}

func TestTheirAgentOfPlainTextKeepsItsProtocol(t *testing.T) {
	fake := llmtest.New(t, llmtest.Text("Action: count\nAction Input: north"), llmtest.Text("Final Answer: 8"))
	model := langchaingobridge.Model(&reasoning.Engine{LLM: fake}, "consistency")
	agent := agents.NewOneShotAgent(model, []tools.Tool{fixedTool{"count", "40"}})
	reply, err := chains.Run(t.Context(), agents.NewExecutor(agent), testkit.Question)
	require.NoError(t, err)
	assert.Contains(t, reply, "8")
}

func BenchmarkChat(b *testing.B) {
	testkit.TimeChats(b, func(e *reasoning.Engine, messages []string) func() (string, error) {
		model := langchaingobridge.Model(e, "cot")
		var chat []llms.MessageContent
		for _, text := range messages {
			chat = append(chat, llms.TextParts(llms.ChatMessageTypeHuman, text))
		}
		return func() (string, error) {
			reply, err := model.GenerateContent(b.Context(), chat)
			if err != nil {
				return "", err
			}
			return reply.Choices[0].Content, nil
		}
	})
}
