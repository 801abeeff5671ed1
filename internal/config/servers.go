package config

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/reasoning/reasoning/internal/connect"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// This file makes the clients of a file's models.

func (f *File) models(add Additions) (*Models, error) {
	m := &Models{Default: cmp.Or(add.Server.Model, f.Model), named: map[string]llm.LLM{}, servers: map[string]connect.Server{}, fallback: add.LLM}
	names := slices.Sorted(maps.Keys(f.Models))
	embeddingModel := cmp.Or(add.EmbeddingModel, f.EmbeddingModel)
	chatNames := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == embeddingModel })
	if m.Default == "" && len(chatNames) == 1 && add.LLM == nil {
		m.Default = chatNames[0]
	}
	home := f.Model // the entry whose server is the default one
	if _, named := f.Models[m.Default]; named {
		home = m.Default
	} else if home == "" && len(chatNames) == 1 {
		home = chatNames[0]
	}
	if err := add.Protocols.Check(add.Server.Protocol); err != nil {
		return nil, fmt.Errorf("--protocol: %w", err)
	}
	given, _ := add.Server.FromEnvironment()
	defaultServer := given
	for _, name := range names {
		server, err := f.server(name, add.Protocols)
		if err != nil {
			return nil, err
		}
		// Under another protocol, a vendor's address and key are not those of the entry.
		keepsItsServer := f.Models[name].BaseURL != "" || server.Protocol == add.Server.Protocol
		switch flags := add.Server.BaseURL+add.Server.Protocol != ""; {
		case name == m.Default && flags && add.Server.BaseURL == "" && keepsItsServer:
			server.Protocol = add.Server.Protocol
		case name == m.Default && flags || server.BaseURL+server.Protocol+server.KeyVariable == "":
			own := server
			server = given
			server.Model, server.ContextSize, server.Timeout = own.Model, own.ContextSize, own.Timeout
		}
		if name == home && (name == m.Default || add.Server.BaseURL == "") {
			defaultServer = server
		}
		m.servers[name] = server
		m.named[name] = f.clientOf(name, server, add.Protocols)
	}
	if err := f.addFallbacks(m.named); err != nil {
		return nil, err
	}
	if add.LLM != nil {
		m.Default = cmp.Or(m.Default, llm.ModelName(add.LLM))
		return m, nil
	}
	m.Default, m.Server = cmp.Or(m.Default, defaultServer.Model), &defaultServer
	m.fallback = add.Protocols.Client(defaultServer)
	return m, nil
}

var variableName = lazy.Regexp(`^[A-Z_][A-Z0-9_]*$`)

// server returns a model's server. A key goes only where the file sends it: a vendor's usual
// variable is assumed for the vendor itself, and for no other address.
func (f *File) server(name string, protocols connect.Protocols) (connect.Server, error) {
	entry := f.Models[name]
	s := connect.Server{BaseURL: entry.BaseURL, Protocol: entry.Protocol, KeyVariable: entry.APIKeyEnv, Model: cmp.Or(entry.Model, name), ContextSize: entry.ContextSize}
	switch err := protocols.Check(s.Protocol); {
	case err != nil:
		return s, f.errorAt(f.node("models", name, "protocol").Line, "%w", err)
	case s.KeyVariable != "" && !variableName().MatchString(s.KeyVariable):
		return s, f.errorAt(f.node("models", name, "api_key_env").Line, "api_key_env takes the name of an environment variable, such as OPENAI_API_KEY, and never the key")
	case entry.Limit != nil && min(entry.Limit.InFlight, entry.Limit.PerMinute) < 0:
		return s, f.errorAt(f.node("models", name, "limit").Line, "a limit cannot be negative")
	case s.BaseURL == "" && s.Protocol+s.KeyVariable != "":
		s.Protocol = cmp.Or(s.Protocol, connect.OpenAI)
		s, _ = s.FromEnvironment()
	}
	return s, nil
}

func (f *File) clientOf(name string, server connect.Server, protocols connect.Protocols) llm.LLM {
	entry := f.Models[name]
	if variable := entry.APIKeyEnv; variable != "" && variable == server.KeyVariable && os.Getenv(variable) == "" {
		err := &llm.Error{Kind: llm.ErrAuth, Message: fmt.Sprintf("model %s needs the variable %s, which is not set", name, variable), Remedy: "put the key in it"}
		return llm.Func(func(context.Context, llm.Request) (llm.Response, error) { return llm.Response{}, err })
	}
	if entry.Limit != nil {
		return llm.WithLimit(protocols.Client(server), llm.Limit(*entry.Limit))
	}
	return protocols.Client(server)
}

// addFallbacks puts each client in front of its fallbacks. Those keep their limits, and their
// own fallbacks are not followed, so that two models can stand in for each other.
func (f *File) addFallbacks(clients map[string]llm.LLM) error {
	alone := maps.Clone(clients)
	for _, name := range slices.Sorted(maps.Keys(f.Models)) {
		var others []llm.LLM
		for _, other := range f.Models[name].Fallback {
			if alone[other] == nil || other == name {
				return f.errorAt(f.node("models", name, "fallback").Line, "a fallback of %s must be another of the models %s", name, keys(alone))
			}
			others = append(others, alias{LLM: alone[other], name: other})
		}
		if others != nil {
			clients[name] = llm.WithFallback(alone[name], others...)
		}
	}
	return nil
}

// An alias is a client under the name that the file has for it, and prices it by.
type alias struct {
	llm.LLM
	name string
}

func (a alias) ModelName() string { return a.name }
