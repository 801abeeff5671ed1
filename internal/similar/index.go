package similar

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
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
	ByWords = &Measure{features: Words}
	// ByParts compares runs of letters, so that it sees through endings and slips of spelling.
	ByParts = &Measure{features: parts}
)

// maxPartsText is how many bytes of a text are compared by their parts.
const maxPartsText = 2000

func parts(text string) []string {
	const size = 4
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) }
	words := strings.FieldsFunc(strings.ToLower(text[:min(len(text), maxPartsText)]), isGap)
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
		return m.newIndex(n, entry)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var index *Index
	if at := slices.IndexFunc(m.recent, func(x *Index) bool { return x.isOf(n, entry) }); at >= 0 {
		index = m.recent[at]
		m.recent = slices.Delete(m.recent, at, at+1)
	} else {
		index = m.newIndex(n, entry)
	}
	m.recent = slices.Insert(m.recent, 0, index)
	m.recent = slices.Delete(m.recent, min(keptIndexes, len(m.recent)), len(m.recent))
	return index
}

func (x *Index) isOf(n int, entry func(i int) Entry) bool {
	if n != len(x.entries) {
		return false
	}
	for i, own := range x.entries {
		if own != entry(i) {
			return false
		}
	}
	return true
}

func (m *Measure) newIndex(n int, entry func(i int) Entry) *Index {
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
	x.classes = classesOf(x, features)
	return x
}

func (x *Index) weight(feature string) float64 {
	rarity := math.Log(1 + float64(len(x.entries))/float64(len(x.with[feature])))
	return rarity * rarity
}

// Nearest returns the places of the k texts that are most like query, the nearest first.
// Of texts that are as near, the earlier comes first.
func (x *Index) Nearest(query string, k int) []int {
	scores := x.scores(query)
	x.classes.addTo(scores)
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

// scores returns the cosine of each text with query, but for a factor that they share.
func (x *Index) scores(query string) []float64 {
	scores := make([]float64, len(x.entries))
	for _, feature := range x.measure.features(query) {
		weight := x.weight(feature)
		for _, i := range x.with[feature] {
			scores[i] += weight
		}
	}
	for i := range scores {
		if scores[i] > 0 {
			scores[i] /= x.lengths[i]
		}
	}
	return scores
}
