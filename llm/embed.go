package llm

import "context"

// An Embedder turns texts into vectors that are near each other if the texts mean much the same.
// The clients of llm/openai and llm/ollama are Embedders if their Config.Model is an embedding model.
type Embedder interface {
	// Embed returns a vector for each text, in order, all of one size. It must be safe for concurrent use.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// ModelName names the model, for errors and stored results.
	ModelName() string
}
