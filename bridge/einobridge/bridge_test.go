package einobridge_test

import (
	"testing"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/bridge/einobridge"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
)

func theirTools(t *testing.T) (shelf, count tool.InvokableTool) {
	shelf, err := utils.InferTool("shelf", "Finds an item.", testkit.Shelf)
	require.NoError(t, err)
	count, err = utils.InferTool("count", "Counts a shelf.", testkit.Count)
	require.NoError(t, err)
	return shelf, count
}

func TestTheAgentOverTheirModelAndWithTheirTools(t *testing.T) {
	theirs := einobridge.Model(&reasoning.Engine{LLM: testkit.Clerk{Signs: true}}, "")
	testkit.RunAgent(t, einobridge.LLM(theirs))

	ours := func(theirs tool.InvokableTool) reasoning.Tool {
		converted, err := einobridge.Tool(t.Context(), theirs)
		require.NoError(t, err)
		return converted
	}
	shelf, count := theirTools(t)
	testkit.RunTools(t, einobridge.LLM(theirs), ours(shelf), ours(count))
}

func TestTheirAgentGainsAVote(t *testing.T) {
	engine, check := testkit.Voting(t, testkit.Clerk{Signs: true})
	shelf, count := theirTools(t)
	agent, err := react.NewAgent(t.Context(), &react.AgentConfig{
		ToolCallingModel: einobridge.Model(engine, "consistency"),
		ToolsConfig:      compose.ToolsNodeConfig{Tools: []tool.BaseTool{shelf, count}},
	})
	require.NoError(t, err)
	asked := []*schema.Message{schema.UserMessage(testkit.Question)}

	reply, err := agent.Generate(t.Context(), asked)
	require.NoError(t, err)
	check(reply.Content)

	stream, err := agent.Stream(t.Context(), asked)
	require.NoError(t, err)
	reply, err = schema.ConcatMessageStream(stream)
	require.NoError(t, err)
	check(reply.Content)
}

func TestWhatDoesNotCrossIsRefused(t *testing.T) {
	audio := &schema.Message{Role: schema.User, UserInputMultiContent: []schema.MessageInputPart{{Type: schema.ChatMessagePartTypeAudioURL}}}
	_, err := einobridge.Model(&reasoning.Engine{LLM: testkit.Clerk{}}, "cot").Generate(t.Context(), []*schema.Message{audio})
	require.ErrorIs(t, err, llm.ErrUnsupported)
}

func BenchmarkChat(b *testing.B) {
	testkit.TimeChats(b, func(e *reasoning.Engine, messages []string) func() (string, error) {
		model := einobridge.Model(e, "cot")
		var chat []*schema.Message
		for _, text := range messages {
			chat = append(chat, schema.UserMessage(text))
		}
		return func() (string, error) {
			reply, err := model.Generate(b.Context(), chat)
			if err != nil {
				return "", err
			}
			return reply.Content, nil
		}
	})
}
