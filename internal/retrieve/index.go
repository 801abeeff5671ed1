package retrieve

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/reasoning/reasoning/internal/textutil"
)

// A Measure is a way to compare texts: by the cosine of their features, each weighted by
// how few of the texts have it.
type Measure struct {
	features func(text string) []string // distinct, and sorted

	mu     sync.Mutex
	recent []*Index // the latest first
}

var (
	// ByWords compares whole words.
	ByWords = &Measure{features: textutil.Words}
	// ByParts compares runs of letters, so that it sees through endings and slips of spelling.
	ByParts = &Measure{features: parts}
)

// startOf returns as much of a text as is compared by its parts, or by its meaning.
func startOf(text string) string {
	const maxBytes = 2000
	return text[:min(len(text), maxBytes)]
}

func parts(text string) []string {
	const size = 4
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) }
	words := strings.FieldsFunc(strings.ToLower(startOf(text)), isGap)
	var all []string
	for _, word := range words {
		// By bytes, so that in a script of wide letters a part is one or two of them.
		padded := " " + word + " "
		all = append(all, padded)
		for at := 0; at+size <= len(padded); at++ {
			all = append(all, padded[at:at+size])
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// An Index finds the texts that are most like a query. It is safe for concurrent use.
type Index struct {
	measure *Measure
	entries []Entry
	with    map[string][]int32 // the texts that have each feature
	lengths []float64
	classes classes
}

// An Entry is a text of an Index. Those with the same Class, unless that is empty, are
// also compared with a query as one text, which counts for as much as each by itself.
type Entry struct{ Text, Class string }

// keptIndexes is how many indexes a Measure keeps, and minKept the fewest texts for which that pays.
const keptIndexes, minKept = 4, 32

// Index returns one of n entries. If they are those of a recent call, it does not make it again.
func (m *Measure) Index(n int, entry func(i int) Entry) *Index {
	if n < minKept {
		return m.NewIndex(n, entry)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var index *Index
	if at := slices.IndexFunc(m.recent, func(x *Index) bool { return areEntries(x.entries, n, entry) }); at >= 0 {
		index = m.recent[at]
	} else {
		index = m.NewIndex(n, entry)
	}
	m.recent = withLatest(m.recent, index)
	return index
}

// withLatest puts an index first among the recent ones, and drops the oldest if there are too many.
func withLatest[T comparable](recent []T, latest T) []T {
	recent = slices.DeleteFunc(recent, func(other T) bool { return other == latest })
	recent = slices.Insert(recent, 0, latest)
	return slices.Delete(recent, min(keptIndexes, len(recent)), len(recent))
}

func areEntries(entries []Entry, n int, entry func(i int) Entry) bool {
	if n != len(entries) {
		return false
	}
	for i, own := range entries {
		if own != entry(i) {
			return false
		}
	}
	return true
}

// NewIndex is like [Measure.Index], and keeps nothing.
func (m *Measure) NewIndex(n int, entry func(i int) Entry) *Index {
	x := &Index{measure: m, entries: make([]Entry, n), with: map[string][]int32{}, lengths: make([]float64, n)}
	features := make([][]string, n)
	for i := range n {
		x.entries[i] = entry(i)
		features[i] = m.features(x.entries[i].Text)
		for _, feature := range features[i] {
			x.with[feature] = append(x.with[feature], int32(i))
		}
	}
	for i := range n {
		square := 0.0
		for _, feature := range features[i] {
			square += x.weight(feature)
		}
		x.lengths[i] = math.Sqrt(square)
	}
	x.classes = classesOf(x.entries, func(members []int) float64 { return x.lengthOfSum(members, features) })
	return x
}

func (x *Index) lengthOfSum(members []int, features [][]string) float64 {
	sum := map[string]float64{}
	for _, i := range members {
		for _, feature := range features[i] {
			sum[feature] += 1 / x.lengths[i]
		}
	}
	square := 0.0
	// In a fixed order, since rounding could otherwise change a prompt from run to run.
	for _, feature := range slices.Sorted(maps.Keys(sum)) {
		square += x.weight(feature) * sum[feature] * sum[feature]
	}
	return math.Sqrt(square)
}

func (x *Index) weight(feature string) float64 {
	rarity := math.Log(1 + float64(len(x.entries))/float64(max(1, len(x.with[feature]))))
	return rarity * rarity
}

// Nearest returns the places of the k texts that are most like query, the nearest first.
// Of texts that are as near, the earlier comes first.
func (x *Index) Nearest(query string, k int) []int {
	scores, _ := x.scores(query)
	x.classes.addTo(scores)
	return highest(scores, k)
}

// highest returns the places of the k highest scores, in order.
func highest(scores []float64, k int) []int {
	var nearest []int
	for i := range scores {
		at := len(nearest)
		for at > 0 && scores[nearest[at-1]] < scores[i] {
			at--
		}
		if at < k {
			nearest = slices.Insert(nearest[:min(len(nearest), k-1)], at, i)
		}
	}
	return nearest
}

// Cosines returns that of each text with query.
func (x *Index) Cosines(query string) []float64 {
	scores, length := x.scores(query)
	for i := range scores {
		if scores[i] > 0 {
			scores[i] /= length
		}
	}
	return scores
}

// scores returns the cosine of each text with query, times the query's length.
func (x *Index) scores(query string) (scores []float64, length float64) {
	scores = make([]float64, len(x.entries))
	square := 0.0
	for _, feature := range x.measure.features(query) {
		weight := x.weight(feature)
		square += weight
		for _, i := range x.with[feature] {
			scores[i] += weight
		}
	}
	for i := range scores {
		if scores[i] > 0 {
			scores[i] /= x.lengths[i]
		}
	}
	return scores, math.Sqrt(square)
}
