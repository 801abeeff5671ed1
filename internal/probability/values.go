package probability

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/llm"
)

// ofValues returns, for each value of the reply's object, the probability that the model writes just
// that there: the product of those of its tokens, and of the token that ends it.
func (r reply) ofValues() map[string]float64 {
	spans := r.spans()
	if len(spans) == 0 {
		return nil
	}
	ends := make([]int, len(r.tokens))
	at := 0
	for i, token := range r.tokens {
		at += len(token.Text)
		ends[i] = at
	}

	byPath := make(map[string]float64, len(spans))
	for path, value := range spans {
		last := value.end - 1
		if isOpenEnded := !strings.ContainsAny(r.written[last:last+1], `"]}`); isOpenEnded { // more digits might have followed
			last++
		}
		first, _ := slices.BinarySearch(ends, value.start+1)
		product := 1.0
		for i := first; i < len(ends) && ends[i]-len(r.tokens[i].Text) <= last; i++ {
			product *= chanceOfMeaning(r.tokens[i], ends[i] > last)
		}
		byPath[path] = product
	}
	return byPath
}

var (
	withoutBlanks = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "")
	// What follows a value says nothing of it.
	afterValue = blanks + ",}"
)

// chanceOfMeaning adds up the candidates that differ from a token only in the layout of the JSON.
func chanceOfMeaning(token llm.Token, endsValue bool) (sum float64) {
	meaning := func(text string) string {
		if endsValue {
			text = strings.TrimRight(text, afterValue)
		}
		return withoutBlanks.Replace(text)
	}
	written := meaning(token.Text)
	for _, candidate := range candidatesAt(token) {
		if meaning(candidate.Text) == written {
			sum += chance(candidate)
		}
	}
	return min(1, sum)
}
