package retrieve

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A Meaning compares texts by the cosine of their embeddings. It is safe for concurrent use.
type Meaning struct {
	embed    func(ctx context.Context, texts []string) ([][]float32, error)
	indexing *semaphore.Weighted // so that runs that start together embed their entries once

	mu     sync.Mutex
	recent []*vectorIndex // the latest first
}

// ByMeaning returns a Meaning that gets its vectors from embed.
func ByMeaning(embed func(ctx context.Context, texts []string) ([][]float32, error)) *Meaning {
	return &Meaning{embed: embed, indexing: semaphore.NewWeighted(1)}
}

type vectorIndex struct {
	entries []Entry
	vectors []vector
	classes classes
}

// Nearest is like [Index.Nearest], among n entries, of which there is at least one.
// Only those that no recent call had are embedded.
func (m *Meaning) Nearest(ctx context.Context, query string, k, n int, entry func(i int) Entry) ([]int, error) {
	index, err := m.index(ctx, n, entry)
	if err != nil {
		return nil, err
	}
	asked, err := m.Vectors(ctx, []string{query})
	if err != nil {
		return nil, err
	}
	if err := checkSizes(asked[0], index.vectors[:1]); err != nil { // the rest are of its size
		return nil, err
	}
	scores := dots(index.vectors, asked[0])
	index.classes.addTo(scores)
	return highest(scores, k), nil
}

func (m *Meaning) index(ctx context.Context, n int, entry func(i int) Entry) (*vectorIndex, error) {
	if index := m.recall(n, entry); index != nil {
		return index, nil
	}
	if err := m.indexing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer m.indexing.Release(1)
	if index := m.recall(n, entry); index != nil {
		return index, nil
	}
	index, err := m.newIndex(ctx, n, entry)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.recent = withLatest(m.recent, index)
	return index, nil
}

// recall returns the recent index of those entries, or nil.
func (m *Meaning) recall(n int, entry func(i int) Entry) *vectorIndex {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, index := range m.recent {
		if areEntries(index.entries, n, entry) {
			m.recent = withLatest(m.recent, index)
			return index
		}
	}
	return nil
}

func (m *Meaning) newIndex(ctx context.Context, n int, entry func(i int) Entry) (*vectorIndex, error) {
	x := &vectorIndex{entries: make([]Entry, n), vectors: make([]vector, n)}
	known := m.recentVectors()
	var unknown []string
	for i := range n {
		x.entries[i] = entry(i)
		if text := x.entries[i].Text; known[text] == nil {
			unknown = append(unknown, text)
		}
	}
	vectors, err := m.Vectors(ctx, unknown)
	if err != nil {
		return nil, err
	}
	for i, text := range unknown {
		known[text] = vectors[i]
	}
	for i := range n {
		x.vectors[i] = known[x.entries[i].Text]
	}
	if err := checkSizes(x.vectors[0], x.vectors); err != nil {
		return nil, err
	}
	x.classes = classesOf(x.entries, x.lengthOfSum)
	return x, nil
}

func (m *Meaning) recentVectors() map[string]vector {
	m.mu.Lock()
	defer m.mu.Unlock()
	vectors := map[string]vector{}
	for _, index := range m.recent {
		for i, entry := range index.entries {
			vectors[entry.Text] = index.vectors[i]
		}
	}
	return vectors
}

// batchSize is the most texts in one request. Text Embeddings Inference takes no more by default.
const batchSize = 32

// Vectors returns a vector of length 1 for each text.
func (m *Meaning) Vectors(ctx context.Context, texts []string) ([][]float32, error) {
	var vectors []vector
	for batch := range slices.Chunk(texts, batchSize) {
		var inputs []string
		for _, text := range batch {
			start := strings.ToValidUTF8(startOf(text), "")
			inputs = append(inputs, cmp.Or(strings.TrimSpace(start), "(empty)")) // servers refuse an empty text
		}
		embedded, err := m.embed(ctx, inputs)
		if err != nil {
			return nil, err
		}
		if len(embedded) != len(inputs) {
			return nil, fmt.Errorf("it gave %d vectors for %d texts", len(embedded), len(inputs))
		}
		for _, raw := range embedded {
			v, err := unitVector(raw)
			if err != nil {
				return nil, err
			}
			vectors = append(vectors, v)
		}
	}
	return vectors, nil
}

func (x *vectorIndex) lengthOfSum(members []int) float64 {
	sum := make(vector, len(x.vectors[0]))
	for _, i := range members {
		for at, value := range x.vectors[i] {
			sum[at] += value
		}
	}
	return math.Sqrt(dot(sum, sum))
}
