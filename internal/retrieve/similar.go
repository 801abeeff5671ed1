package retrieve

import (
	"math"

	"github.com/reasoning/reasoning/internal/textutil"
)

// This file compares texts by the words that they share, or by their embeddings.

// Central returns the index of the text whose words the others share the most.
func Central(texts []string) int {
	docs, in := make([][]string, len(texts)), map[string]int{}
	for i, text := range texts {
		docs[i] = textutil.Words(text)
		for _, w := range docs[i] {
			in[w]++
		}
	}
	best, most := 0, 0.0
	for i, doc := range docs {
		shared := 0
		for _, w := range doc {
			shared += in[w] - 1
		}
		if score := float64(shared) / math.Sqrt(float64(len(doc)+1)); score > most {
			best, most = i, score
		}
	}
	return best
}
