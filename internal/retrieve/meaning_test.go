package retrieve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A compass embeds a number of degrees as a vector that points there, and keeps its requests.
type compass struct {
	mu      sync.Mutex
	batches [][]string
}

func (c *compass) embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.batches = append(c.batches, texts)
	for _, text := range texts {
		degrees, _ := strconv.ParseFloat(text, 64)
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		length := 1 + degrees // which must not count
		vectors = append(vectors, []float32{0, 0, 0, float32(length * sin), float32(length * cos)})
	}
	return vectors, nil
}

func nearestAmong(ctx context.Context, m *Meaning, query string, entries ...Entry) ([]int, error) {
	return m.Nearest(ctx, query, 2, len(entries), func(i int) Entry { return entries[i] })
}

func TestMeaningRanksByAngleAndByClass(t *testing.T) {
	m := ByMeaning(new(compass).embed)
	nearest, err := nearestAmong(t.Context(), m, "40", Entry{Text: "170"}, Entry{Text: "45"}, Entry{Text: "30"}, Entry{Text: "55"})
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2}, nearest)

	nearest, err = nearestAmong(t.Context(), m, "40", Entry{"170", "a"}, Entry{"45", "a"}, Entry{"30", "b"}, Entry{"55", "b"})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 3}, nearest, "45 is a stray of its class")
}

func TestEachEntryIsEmbeddedOnce(t *testing.T) {
	var entries []Entry
	for degrees := range 40 {
		entries = append(entries, Entry{Text: strconv.Itoa(degrees)})
	}
	model := &compass{}
	m := ByMeaning(model.embed)
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			_, err := nearestAmong(t.Context(), m, "7", entries...)
			assert.NoError(t, err)
		})
	}
	runs.Wait()
	require.Len(t, model.batches, 2+8)
	assert.Len(t, model.batches[0], 32)

	model.batches = nil
	nearest, err := nearestAmong(t.Context(), m, "80", append(entries, Entry{Text: "90"})...)
	require.NoError(t, err)
	assert.Equal(t, []int{40, 39}, nearest)
	assert.Equal(t, [][]string{{"90"}, {"80"}}, model.batches)
}

func TestTheModelGetsNoEmptyOrBrokenOrEndlessText(t *testing.T) {
	model := &compass{}
	_, err := nearestAmong(t.Context(), ByMeaning(model.embed), " ", Entry{Text: strings.Repeat("蛋", 9000)})
	require.NoError(t, err)
	assert.Len(t, model.batches[0][0], 1998)
	assert.True(t, utf8.ValidString(model.batches[0][0]))
	assert.NotEmpty(t, strings.TrimSpace(model.batches[1][0]))
}

func TestBadVectorsAreErrors(t *testing.T) {
	two := [][]float32{{1, 0}, {0, 1}}
	for _, tt := range []struct {
		entries, query [][]float32
		want           string
	}{
		{entries: two[:1], want: "1 vectors for 2 texts"},
		{entries: [][]float32{{1, 0}, {}}, want: "empty, zero or not finite"},
		{entries: [][]float32{{1, 0}, {float32(math.NaN()), 1}}, want: "empty, zero or not finite"},
		{entries: [][]float32{{1, 0}, {1}}, want: "of 2 numbers and of 1"},
		{entries: two, query: [][]float32{{1, 0, 0}}, want: "of 3 numbers and of 2"},
	} {
		m := ByMeaning(func(_ context.Context, texts []string) ([][]float32, error) {
			if len(texts) == 1 {
				return tt.query, nil
			}
			return tt.entries, nil
		})
		_, err := nearestAmong(t.Context(), m, "q", Entry{Text: "a", Class: "c"}, Entry{Text: "b", Class: "c"})
		assert.ErrorContains(t, err, tt.want, fmt.Sprint(tt))
	}
}

func TestAStuckIndexingHoldsNoRunPastItsDeadlineAndIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		isDown := true
		m := ByMeaning(func(ctx context.Context, texts []string) ([][]float32, error) {
			if isDown {
				time.Sleep(time.Hour)
				return nil, errors.New("down")
			}
			return new(compass).embed(ctx, texts)
		})
		var first sync.WaitGroup
		first.Go(func() {
			_, err := nearestAmong(t.Context(), m, "1", Entry{Text: "2"})
			assert.ErrorContains(t, err, "down")
		})
		synctest.Wait()
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := nearestAmong(ctx, m, "1", Entry{Text: "2"})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(start))

		first.Wait()
		isDown = false
		_, err = nearestAmong(t.Context(), m, "1", Entry{Text: "2"})
		assert.NoError(t, err)
	})
}
