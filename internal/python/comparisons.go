package python

import (
	"slices"
	"strconv"
	"strings"
)

var (
	comparisons = strings.Fields("< <= > >= == !=")
	separators  = strings.Fields(", : ; = **=")
)

// A chain is a stretch of tokens in which nothing binds more loosely than a comparison.
type chain struct {
	start     int
	operators []int // the places of its comparisons
}

// rewriteChains turns a < b < c into _compare(a, "<", b, "<", c).
func rewriteChains(source string) string {
	tokens := splitLexemes(source + "\n")
	nested := []chain{{}} // one more for each open bracket
	for i, t := range tokens {
		current := &nested[len(nested)-1]
		endsLine := t.text == "\n" || t.text == "\r" || t.text[0] == '#'
		switch {
		case t.partner > i:
			nested = append(nested, chain{start: i + 1})
		case t.partner < i:
			current.rewrite(tokens, i)
			nested = nested[:len(nested)-1]
		case slices.Contains(comparisons, t.text):
			current.operators = append(current.operators, i)
		case slices.Contains(reservedWords, t.text), slices.Contains(separators, t.text), endsLine && len(nested) == 1:
			current.rewrite(tokens, i)
			*current = chain{start: i + 1}
		}
	}
	var b strings.Builder
	for _, t := range tokens {
		b.WriteString(t.before + t.text + t.gap)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// rewrite makes a call of the chain, which ends before a lexeme, if it has several comparisons.
func (c chain) rewrite(tokens []lexeme, end int) {
	if len(c.operators) < 2 {
		return
	}
	tokens[c.start].before += "(_compare(" // the outer bracket parts it from a keyword
	for _, at := range c.operators {
		tokens[at].text = "," + strconv.Quote(tokens[at].text) + ","
	}
	tokens[end].before += "))"
}
