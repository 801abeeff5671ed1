package ridge

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// clusters returns n noisy vectors, each near the axis of its label.
func clusters(n, size, classes int) (texts []Text, labels []string) {
	dice := rand.New(rand.NewPCG(uint64(n), 0))
	for range n {
		class, vector, square := dice.IntN(classes), make([]float32, size), 0.0
		vector[class] = 8
		for i := range vector {
			vector[i] += float32(dice.NormFloat64())
			square += float64(vector[i] * vector[i])
		}
		for i := range vector {
			vector[i] /= float32(math.Sqrt(square))
		}
		texts, labels = append(texts, Text{Vector: vector}), append(labels, fmt.Sprint(class))
	}
	return texts, labels
}

func TestFewerCentresThanRowsGiveTheSameLabels(t *testing.T) {
	for _, centres := range []int{200, 40} {
		texts, labels := clusters(200, 16, 4)
		model, err := fit(texts, labels, centres)
		require.NoError(t, err)
		require.Equal(t, centres, model.centres())

		texts, labels = clusters(50, 16, 4)
		for i, text := range texts {
			label, margin, err := model.Label(text)
			require.NoError(t, err)
			assert.Equal(t, labels[i], label)
			assert.Greater(t, margin, 0.3)
		}
		_, _, err = model.Label(Text{Vector: []float32{1}})
		assert.ErrorContains(t, err, "embeddings of 16 numbers")
	}
}

func TestByLettersAStrangeTextIsUnsureAndStoringChangesNothing(t *testing.T) {
	texts := []Text{{Text: "lost my card"}, {Text: "lost my card"}, {Text: "card stolen"}, {Text: "refund please"}, {Text: "want a refund"}}
	fitted, err := Fit(texts, []string{"card", "card", "card", "refund", "refund"})
	require.NoError(t, err)
	data, err := json.Marshal(fitted)
	require.NoError(t, err)
	var loaded Model
	require.NoError(t, json.Unmarshal(data, &loaded))

	_, want, _ := fitted.Label(Text{Text: "refunds"})
	label, margin, _ := loaded.Label(Text{Text: "refunds"})
	assert.Equal(t, "refund", label)
	assert.Equal(t, want, margin)
	_, margin, _ = loaded.Label(Text{Text: "天气"})
	assert.Zero(t, margin)

	assert.ErrorContains(t, json.Unmarshal([]byte(`{"labels": ["a", "b"], "sharpness": 1, "weights": "AAAAAAAAAAA="}`), &Model{}), "damaged")
}

func BenchmarkFit10000(b *testing.B) {
	texts, labels := clusters(10_000, 384, 77)
	for b.Loop() {
		_, err := Fit(texts, labels)
		require.NoError(b, err)
	}
}

func BenchmarkLabel(b *testing.B) {
	texts, labels := clusters(maxCentres, 384, 77)
	model, err := Fit(texts, labels)
	require.NoError(b, err)
	for b.Loop() {
		_, _, _ = model.Label(texts[0])
	}
}
