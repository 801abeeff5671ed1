package config

import (
	"fmt"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// embeddings returns those of one of the file's models, or else of a model on the default server.
func (f *File) embeddings(name string, m *Models) (*reasoning.Embeddings, error) {
	switch entry := f.Models[name]; {
	case len(entry.Fallback) > 0:
		line := f.node("models", name, "fallback").Line
		return nil, f.errorAt(line, "the embedding model %s cannot have a fallback, since the vectors of two models do not compare; remove it", name)
	case entry.Limit != nil:
		line := f.node("models", name, "limit").Line
		return nil, f.errorAt(line, "a limit holds only for chat models, and %s is the embedding model; remove it", name)
	}
	client := m.Embedder(name)
	if client == nil {
		return nil, fmt.Errorf("the embedding model %s needs a server with the protocol openai or ollama; give it one under models in the configuration", name)
	}
	return reasoning.NewEmbeddings(embedderAlias{Embedder: client, name: name}), nil
}

// Embedder returns one of the file's models, or else a model on the default server. It returns nil
// if that server's protocol has no embeddings.
func (m *Models) Embedder(name string) llm.Embedder {
	server, isNamed := m.servers[name]
	if !isNamed && m.Server != nil {
		server = *m.Server
		server.Model = name
	}
	if server.Model == "" {
		return nil
	}
	client, _ := m.protocols.Client(server).(llm.Embedder)
	return client
}

// An embedderAlias has the file's name for a model, by which a tuning finds it again.
type embedderAlias struct {
	llm.Embedder
	name string
}

func (a embedderAlias) ModelName() string { return a.name }
