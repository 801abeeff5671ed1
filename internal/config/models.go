package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reasoning/reasoning/internal/connect"
	"github.com/reasoning/reasoning/llm"
)

// Models is an LLM that sends a request to the server of the model that it names, and
// one for any other name to the default server.
type Models struct {
	// Default is the model for requests that name none. It may be changed between runs.
	Default string
	// Server is the default server, unless the program has brought an LLM of its own.
	Server *connect.Server

	named     map[string]llm.LLM
	servers   map[string]connect.Server // of the named
	fallback  llm.LLM
	protocols connect.Protocols
}

// ModelName returns m.Default.
func (m *Models) ModelName() string { return m.Default }

// Thinks asks the client that has the model.
func (m *Models) Thinks(ctx context.Context, model string) bool {
	model = cmp.Or(model, m.Default)
	if client := m.named[model]; client != nil {
		return llm.Thinks(ctx, client, "")
	}
	return llm.Thinks(ctx, m.fallback, model)
}

// Generate implements [llm.LLM].
func (m *Models) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	req.Model = cmp.Or(req.Model, m.Default)
	if client := m.named[req.Model]; client != nil {
		req.Model = ""
		return client.Generate(ctx, req)
	}
	resp, err := m.fallback.Generate(ctx, req)
	if errors.Is(err, llm.ErrUnknownModel) && len(m.named) > 0 {
		err = fmt.Errorf("model %q is none of the file's (%s), nor the server's: %w", req.Model, keys(m.named), err)
	} else if errors.Is(err, llm.ErrUnknownModel) {
		err = fmt.Errorf("model %q: %w", req.Model, err)
	}
	return resp, err
}

// Models lists the file's models, and then those of the default server.
func (m *Models) Models(ctx context.Context) ([]string, error) {
	names := slices.Sorted(maps.Keys(m.named))
	others, err := llm.Models(ctx, m.fallback)
	for _, name := range others {
		if m.named[name] == nil {
			names = append(names, name)
		}
	}
	return names, err
}
