package wire

import (
	"context"
	"fmt"

	"github.com/reasoning/reasoning/llm"
)

// Embed calls once until it succeeds or retry gives up, and checks that each text has got a vector.
func Embed(ctx context.Context, retry llm.Retry, texts []string, once func(context.Context, []string) ([][]float32, error)) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	var vectors [][]float32
	attempt := llm.Func(func(ctx context.Context, _ llm.Request) (_ llm.Response, err error) {
		vectors, err = once(ctx, texts)
		return llm.Response{}, err
	})
	if _, err := llm.WithRetry(attempt, retry).Generate(ctx, llm.Request{Label: "embed"}); err != nil {
		return nil, err
	}
	if len(vectors) != len(texts) {
		return nil, &llm.Error{
			Kind:    llm.ErrUnsupported,
			Message: fmt.Sprintf("%d vectors came back for %d texts", len(vectors), len(texts)),
			Remedy:  "check that Config.Model is an embedding model",
		}
	}
	return vectors, nil
}
