//go:build live

package testkit

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/ollama"
)

type order struct {
	Order int `json:"order"`
}

// shop returns one build of an agent that cancels an order, and needs approval to refund it.
func shop(protocol reasoning.Protocol, instructions, cancels, refunds string, done *[]string) (*reasoning.Engine, reasoning.Task) {
	tool := func(name, description, result string) reasoning.Tool {
		return reasoning.NewTool(name, description, func(context.Context, order) (string, error) {
			*done = append(*done, name)
			return result, nil
		})
	}
	refund := tool("refund_order", refunds, "The money is paid back.")
	refund.NeedsApproval = true
	engine := &reasoning.Engine{
		LLM:          ollama.New(ollama.Config{BaseURL: os.Getenv("OLLAMA_HOST"), Model: os.Getenv("REASONING_MODEL")}),
		Effort:       llm.EffortNone,
		Instructions: instructions,
		Tools:        []reasoning.Tool{tool("cancel_order", cancels, "The order is cancelled."), refund},
	}
	return engine, reasoning.Task{Question: "Cancel order 4417, and then refund it.", Strategy: reasoning.ReAct{Protocol: protocol}}
}

func TestAnApprovalSurvivesADeploy(t *testing.T) {
	if strings.HasPrefix(os.Getenv("REASONING_MODEL"), "smollm2") {
		t.Skip("it needs a model that can use tools")
	}
	for _, protocol := range []reasoning.Protocol{reasoning.ProtocolNative, reasoning.ProtocolText} {
		t.Run(string(protocol), func(t *testing.T) {
			var done []string
			engine, task := shop(protocol, "You work for a shop. Today is Monday.", "Cancels an order.", "Refunds an order.", &done)
			paused, err := engine.Solve(t.Context(), task)
			require.ErrorIs(t, err, reasoning.ErrPaused, paused)
			require.Equal(t, []string{"cancel_order"}, done, paused)
			path := filepath.Join(t.TempDir(), "paused.json")
			require.NoError(t, paused.Save(path))

			engine, task = shop(protocol, "Today is Tuesday. You are a shop's polite assistant.",
				"Stops an order from being shipped.", "Pays the price of an order back.", &done)
			task.Resume, err = reasoning.LoadTrace(path)
			require.NoError(t, err)
			task.Decisions = map[string]reasoning.Decision{paused.Pending[0].ID: reasoning.DecisionAllow}
			trace, err := engine.Solve(t.Context(), task)
			t.Log(trace)
			require.NoError(t, err)
			assert.Equal(t, []string{"cancel_order", "refund_order"}, done)
		})
	}
}
