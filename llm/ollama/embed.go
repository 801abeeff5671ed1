package ollama

import (
	"context"
	"encoding/json"
	"io"

	"github.com/reasoning/reasoning/internal/wire"
)

// Embed implements [llm.Embedder], in one request. Ollama cuts a text that outgrows the model's context.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if c.err != nil {
		return nil, c.err
	}
	return wire.Embed(ctx, c.cfg.Retry, texts, c.embed)
}

func (c *Client) embed(ctx context.Context, texts []string) ([][]float32, error) {
	request := map[string]any{"model": c.cfg.Model, "input": texts}
	if c.cfg.KeepAlive != 0 {
		request["keep_alive"] = c.cfg.KeepAlive.String()
	}
	var reply struct{ Embeddings [][]float32 }
	err := c.post(ctx, "embed", request, func(r io.Reader) error { return json.NewDecoder(r).Decode(&reply) })
	return reply.Embeddings, err
}
