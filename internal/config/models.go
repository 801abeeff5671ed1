package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/reasoning/reasoning/internal/connect"
	"github.com/reasoning/reasoning/internal/defaults"
	"github.com/reasoning/reasoning/llm"
)

// Models is an LLM that sends a request to the server of the model that it names, and
// one for any other name to the default server.
type Models struct {
	// Default is the model for requests that name none. It may be changed between runs.
	Default string
	// Server is the default server, unless the program has brought an LLM of its own.
	Server *connect.Server

	named    map[string]llm.LLM
	fallback llm.LLM
}

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

func (f *File) models(add Additions) (*Models, error) {
	m := &Models{Default: cmp.Or(add.Server.Model, f.Model), named: map[string]llm.LLM{}, fallback: add.LLM}
	names := slices.Sorted(maps.Keys(f.Models))
	if m.Default == "" && len(names) == 1 && add.LLM == nil {
		m.Default = names[0]
	}
	home := f.Model // the entry whose server is the default one
	if _, named := f.Models[m.Default]; named {
		home = m.Default
	} else if home == "" && len(names) == 1 {
		home = names[0]
	}
	given, _ := add.Server.FromEnvironment()
	fallback := given
	for _, name := range names {
		server, err := f.server(name)
		if err != nil {
			return nil, err
		}
		switch flags := add.Server.BaseURL+add.Server.Protocol != ""; {
		case name == m.Default && flags && add.Server.BaseURL == "":
			server.Protocol = add.Server.Protocol
		case name == m.Default && flags || server.BaseURL+server.Protocol+server.KeyVariable == "":
			server.BaseURL, server.Protocol, server.KeyVariable = given.BaseURL, given.Protocol, given.KeyVariable
		}
		if m.named[name] = server.Client(); name == home && (name == m.Default || add.Server.BaseURL == "") {
			fallback = server
		}
		if variable := f.Models[name].APIKeyEnv; variable != "" && variable == server.KeyVariable && os.Getenv(variable) == "" {
			err := &llm.Error{Kind: llm.ErrAuth, Message: fmt.Sprintf("model %s needs the variable %s, which is not set", name, variable), Remedy: "put the key in it"}
			m.named[name] = llm.Func(func(context.Context, llm.Request) (llm.Response, error) { return llm.Response{}, err })
		}
	}
	if add.LLM != nil {
		m.Default = cmp.Or(m.Default, llm.ModelName(add.LLM))
		return m, nil
	}
	m.Default, m.Server, m.fallback = cmp.Or(m.Default, fallback.Model), &fallback, fallback.Client()
	return m, nil
}

// server returns a model's server. A key goes only where the file sends it: OPENAI_API_KEY
// is assumed for OpenAI itself, and for no other address.
func (f *File) server(name string) (connect.Server, error) {
	entry := f.Models[name]
	s := connect.Server{BaseURL: entry.BaseURL, Protocol: entry.Protocol, KeyVariable: entry.APIKeyEnv, Model: cmp.Or(entry.Model, name), ContextSize: entry.ContextSize}
	switch {
	case !slices.Contains([]string{"", connect.OpenAI, connect.Ollama}, s.Protocol):
		return s, f.errorAt(f.node("models", name, "protocol").Line, "the protocol must be openai or ollama")
	case s.KeyVariable != "" && !variableName.MatchString(s.KeyVariable):
		return s, f.errorAt(f.node("models", name, "api_key_env").Line, "api_key_env takes the name of an environment variable, such as OPENAI_API_KEY, and never the key")
	case s.BaseURL == "" && s.Protocol+s.KeyVariable != "":
		s.Protocol = cmp.Or(s.Protocol, connect.OpenAI)
		s, _ = s.FromEnvironment()
	}
	return s, nil
}

// ModelName returns m.Default.
func (m *Models) ModelName() string { return m.Default }

// RecordedDefaults passes on that of an LLM that the program has brought.
func (m *Models) RecordedDefaults() int { return defaults.Of(m.fallback) }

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
