package tune_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tune"
)

// topics embeds a ticket as its team, unless it has an error to give.
type topics struct{ err error }

func (topics) ModelName() string { return "topics" }

func (e topics) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	for _, text := range texts {
		team := teamOf("refund " + text)
		vectors = append(vectors, map[string][]float32{"red": {1, 0, 0}, "blue": {0, 1, 0}, "green": {0, 0, 1}}[team])
	}
	return vectors, e.err
}

func TestATuningNeedsTheEmbeddingsThatItWasMadeWith(t *testing.T) {
	dir, splits := t.TempDir(), split(t, tickets(200))
	byWords, err := tune.Tuner{Engine: &reasoning.Engine{LLM: imitator()}, Dir: dir}.Run(t.Context(), splits)
	require.NoError(t, err)

	m, embeddings := imitator(), reasoning.NewEmbeddings(topics{})
	byMeaning, err := tune.Tuner{Engine: &reasoning.Engine{LLM: m, Embeddings: embeddings}, Dir: dir}.Run(t.Context(), splits)
	require.NoError(t, err)
	assert.Len(t, m.asked, len(splits.Validation)+len(splits.Test), "of the stored results, only the untuned hold")

	path := filepath.Join(dir, "tuning.json")
	require.NoError(t, byMeaning.Tuning.Save(path))
	tuning, err := tune.Load(path)
	require.NoError(t, err)
	engine := &reasoning.Engine{LLM: m}
	tuning.Apply(engine)
	_, err = engine.Ask(t.Context(), "I forgot my password")
	assert.ErrorContains(t, err, "the tuning needs its embedding model; set Engine.Embeddings")

	engine.Embeddings = embeddings
	tuning.Apply(engine)
	trace, err := engine.Ask(t.Context(), "I forgot my password")
	require.NoError(t, err)
	assert.Equal(t, "blue", trace.Answer)

	byWords.Tuning.Apply(engine)
	assert.Nil(t, engine.Embeddings)
}

func TestAStoredTuningWithEmbeddingsOpens(t *testing.T) {
	tuning, err := tune.Load("../testdata/tuning-embeddings-v1.json")
	require.NoError(t, err)
	assert.Equal(t, "topics", tuning.EmbeddingModel)

	engine := &reasoning.Engine{LLM: imitator(), Embeddings: reasoning.NewEmbeddings(topics{})}
	tuning.Apply(engine)
	trace, err := engine.Ask(t.Context(), "I want my money")
	require.NoError(t, err)
	assert.Equal(t, "red", trace.Answer)
}

func TestAWrongEmbeddingModelCostsNoCall(t *testing.T) {
	engine := &reasoning.Engine{LLM: llmtest.New(t), Embeddings: reasoning.NewEmbeddings(topics{err: llm.ErrUnknownModel})}
	_, err := tune.Tuner{Engine: engine}.Run(t.Context(), split(t, tickets(200)))
	assert.ErrorIs(t, err, llm.ErrUnknownModel)
}
