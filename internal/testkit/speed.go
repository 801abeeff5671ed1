package testkit

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// TimeChats times a bridge on chats of 10 and of 100 messages from the user, with a model that takes no time.
// prepare returns a function that has the Engine reply to them through the bridge.
func TimeChats(b *testing.B, prepare func(e *reasoning.Engine, messages []string) func() (string, error)) {
	const reply = "The answer is 85."
	engine := &reasoning.Engine{LLM: llm.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Assistant("17 * 5 = 85.\n" + reply), Finish: llm.FinishStop}, nil
	})}
	for _, size := range []int{10, 100} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var messages []string
			for i := range size {
				messages = append(messages, fmt.Sprintf("A box in row %d holds 17 eggs. How many are in 5 such boxes?", i))
			}
			ask := prepare(engine, messages)
			for b.Loop() {
				got, err := ask()
				require.NoError(b, err)
				require.Equal(b, reply, got)
			}
		})
	}
}
