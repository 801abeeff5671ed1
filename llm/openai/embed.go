package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"

	goopenai "github.com/sashabaranov/go-openai"

	"github.com/reasoning/reasoning/internal/wire"
)

// Embed implements [llm.Embedder], in one request. Config.Extra is not sent with it.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if c.err != nil {
		return nil, c.err
	}
	return wire.Embed(ctx, c.cfg.Retry, texts, c.embed)
}

func (c *Client) embed(ctx context.Context, texts []string) ([][]float32, error) {
	var reply struct{ Data []goopenai.Embedding }
	read := func(r io.Reader) error { return json.NewDecoder(r).Decode(&reply) }
	request := goopenai.EmbeddingRequestStrings{Input: texts, Model: goopenai.EmbeddingModel(c.cfg.Model)}
	err := c.exchange(ctx, exchange{read: read}, func(ctx context.Context) error {
		_, err := c.api.CreateEmbeddings(ctx, request)
		return err
	})
	slices.SortStableFunc(reply.Data, func(a, b goopenai.Embedding) int { return cmp.Compare(a.Index, b.Index) })
	var vectors [][]float32
	for _, item := range reply.Data {
		vectors = append(vectors, item.Embedding)
	}
	return vectors, err
}
