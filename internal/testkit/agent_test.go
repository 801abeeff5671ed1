package testkit

import (
	"context"
	"testing"

	"github.com/reasoning/reasoning/internal/connect"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/ollama"
	"github.com/reasoning/reasoning/llm/openai"
)

func TestTheAgentOverEachAdapterOfThisModule(t *testing.T) {
	url := Serve(t, Clerk{})
	for name, model := range map[string]llm.LLM{
		"none":               Clerk{Signs: true},
		"chat completions":   openai.New(openai.Config{BaseURL: url, Model: "clerk"}),
		"ollama":             ollama.New(ollama.Config{BaseURL: url, Model: "clerk"}),
		"responses":          openai.New(openai.Config{BaseURL: Serve(t, Clerk{Signs: true}), Model: "clerk", API: openai.APIResponses}),
		"messages":           connect.Server{Protocol: connect.Anthropic, BaseURL: Serve(t, Clerk{Signs: true}), Model: "clerk"}.Client(),
		"a limited fallback": llm.WithFallback(llm.Func(down), llm.WithLimit(Clerk{Signs: true}, llm.Limit{InFlight: 1})),
	} {
		t.Run(name, func(t *testing.T) { RunAgent(t, model) })
	}
}

func down(context.Context, llm.Request) (llm.Response, error) {
	return llm.Response{}, llm.ErrUnavailable
}
