// Package probability turns the log probabilities of a reply's tokens into those of what it says:
// of each option of a choice, or of each field of an object.
//
// Servers report the values from before a schema's mask or from after it. Both are taken, since
// only the tokens that lead to an option are counted.
package probability

import (
	"encoding/json"
	"math"
	"strings"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// TokensFor returns the llm.Request.LogProbs that [Of] needs for a schema.
func TokensFor(requested json.RawMessage) int {
	if _, isChoice := schema.ChoiceIn(requested); isChoice {
		return 20 // the most that servers give
	}
	return 5 // enough to find those that differ only in their spacing
}

// Of returns the probabilities in a reply to a request that has a schema. If that has a [schema.Choice],
// they are those of its options, and otherwise those of the reply's values by their paths. It returns
// nil if the tokens do not tell.
func Of(requested json.RawMessage, resp *llm.Response) map[string]float64 {
	if resp.Finish != llm.FinishStop || !areInformative(resp.LogProbs) {
		return nil
	}
	var written strings.Builder
	for _, token := range resp.LogProbs {
		written.WriteString(token.Text)
	}
	r := reply{tokens: resp.LogProbs, written: written.String(), content: strings.TrimSpace(resp.Message.Content)}
	if choice, isChoice := schema.ChoiceIn(requested); isChoice {
		return r.ofOptions(choice)
	}
	return r.ofValues()
}

// areInformative reports whether tokens have a real distribution. Some servers give every token
// a probability of 1, whatever the model thought.
func areInformative(tokens []llm.Token) bool {
	const rounding = 0.05
	hasDoubt := false
	for _, token := range tokens {
		sum := 0.0
		for _, candidate := range candidatesAt(token) {
			p := chance(candidate)
			sum += p
			hasDoubt = hasDoubt || p > 0 && p < 1
		}
		if !(sum <= 1+rounding) {
			return false
		}
	}
	return hasDoubt
}

func chance(token llm.Token) float64 { return math.Exp(token.LogProb) }

// candidatesAt returns a token, and then the others that the server lists for its place.
func candidatesAt(token llm.Token) []llm.Token {
	candidates := append(make([]llm.Token, 0, 1+len(token.Top)), token)
	for _, other := range token.Top {
		if other.Text != token.Text {
			candidates = append(candidates, other)
		}
	}
	return candidates
}

// A reply has the text of its tokens, which may start with thinking, beside its content.
type reply struct {
	tokens           []llm.Token
	written, content string
}

// A span is the place of a value in the text of the tokens.
type span struct{ start, end int }

// maxDepth is where an object counts as one value.
const maxDepth = 16

// spans returns the place of each value in the reply's JSON object, by its path. A list is one value.
func (r reply) spans() map[string]span {
	start, end := strings.IndexByte(r.content, '{'), strings.LastIndexByte(r.content, '}')
	if start < 0 || end < start {
		return nil
	}
	object := r.content[start : end+1]
	at := strings.LastIndex(r.written, object)
	if at < 0 || !json.Valid([]byte(object)) {
		return nil
	}
	spans := map[string]span{}
	addSpans(spans, object, at, "", 0)
	return spans
}

// addSpans adds the members of a valid object that stands at offset.
func addSpans(spans map[string]span, object string, offset int, path string, depth int) {
	dec := json.NewDecoder(strings.NewReader(object))
	_, _ = dec.Token() // the brace; nothing here can fail on valid JSON
	for dec.More() {
		key, _ := dec.Token()
		var value json.RawMessage
		_ = dec.Decode(&value)
		name, _ := key.(string)
		end := offset + int(dec.InputOffset())
		spans[path+name] = span{start: end - len(value), end: end}
		if value[0] == '{' && depth < maxDepth {
			addSpans(spans, string(value), end-len(value), path+name+".", depth+1)
		}
	}
}
