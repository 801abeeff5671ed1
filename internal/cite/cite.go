// Package cite reads which passages a reply cites, and whether it says that they hold no answer.
package cite

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/answer"
)

// A Reading is what a reply cites.
type Reading struct {
	// Cited are the given IDs, in the order in which they first appear.
	Cited []string
	// Invented look like the given IDs, and are none of them.
	Invented []string
	// Plain is the reply without its citations.
	Plain string
}

var (
	// mark matches code, which cites nothing, or else a citation with the blank before it.
	mark = regexp.MustCompile("(?s:```.*?```)|`[^`\n]*`|" +
		` ?(?:\[\^?([^\[\]\n]{1,300})\]|【([^【】\n]{1,300})】|\((?i:sources?|passages?):? ([^()\n]{1,300})\))`)
	lead      = regexp.MustCompile(`(?i)^(?:(?:sources?|passages?|ids?)\b[:= ]*)+`)
	separator = regexp.MustCompile(`\s*(?:[,;，、]| and )\s*`)
	// notAnID matches what prose and Markdown put in brackets.
	notAnID = regexp.MustCompile(`^(?:sic|x|X|\d{4})$|\s`)
)

// Read finds the citations of a reply, such as [a], [a, b] or (source: a).
func Read(reply string, ids []string) Reading {
	known := newCatalogue(ids)
	var r Reading
	var plain strings.Builder
	listed := map[string]bool{}
	end := 0
	for _, at := range mark.FindAllStringSubmatchIndex(reply, -1) {
		inside := groupOf(reply, at)
		isLink := strings.HasPrefix(reply[at[1]:], "(")
		cited, invented := known.sort(inside)
		if len(cited) == 0 && (isLink || len(invented) == 0) {
			continue
		}
		r.Cited = appendNew(r.Cited, cited, listed)
		r.Invented = appendNew(r.Invented, invented, listed)
		plain.WriteString(reply[end:at[0]])
		end = at[1]
	}
	r.Plain = plain.String() + reply[end:]
	return r
}

// groupOf returns the group of a match that took part in it, or "".
func groupOf(text string, match []int) string {
	for pair := range slices.Chunk(match[2:], 2) {
		if pair[0] >= 0 {
			return strings.TrimSpace(text[pair[0]:pair[1]])
		}
	}
	return ""
}

func appendNew(list, ids []string, listed map[string]bool) []string {
	for _, id := range ids {
		if !listed[id] {
			listed[id] = true
			list = append(list, id)
		}
	}
	return list
}

// A catalogue has the IDs that were given.
type catalogue struct {
	bySpelling map[string]string // as it is, and in lower case
	shapes     map[string]bool
}

func newCatalogue(ids []string) catalogue {
	c := catalogue{bySpelling: map[string]string{}, shapes: map[string]bool{}}
	for _, id := range ids {
		c.bySpelling[strings.ToLower(id)] = id
		c.shapes[shapeOf(id)] = true
	}
	for _, id := range ids {
		c.bySpelling[id] = id
	}
	return c
}

func (c catalogue) find(written string) (string, bool) {
	bare := strings.Trim(lead.ReplaceAllString(written, ""), `"' `)
	for _, spelling := range []string{written, strings.ToLower(written), bare, strings.ToLower(bare)} {
		if id, ok := c.bySpelling[spelling]; ok {
			return id, true
		}
	}
	return bare, false
}

// sort divides what stands in one pair of brackets.
func (c catalogue) sort(inside string) (cited, invented []string) {
	if id, ok := c.find(inside); ok {
		return []string{id}, nil
	}
	for _, written := range separator.Split(inside, -1) {
		id, ok := c.find(written)
		switch {
		case ok:
			cited = append(cited, id)
		case c.resembles(id):
			invented = append(invented, id)
		}
	}
	return cited, invented
}

// resembles reports whether text is built as the IDs are, or is a word with a number in it.
func (c catalogue) resembles(text string) bool {
	if text == "" || notAnID.MatchString(text) {
		return false
	}
	shape := shapeOf(text)
	isNumbered := strings.Contains(shape, "a") && strings.Contains(shape, "0")
	return c.shapes[shape] || isNumbered || c.shapes["a"] && strings.HasPrefix(shape, "a")
}

// shapeOf returns "a-0" for "faq-12".
func shapeOf(id string) string {
	var shape []rune
	for _, r := range id {
		switch {
		case unicode.IsLetter(r):
			r = 'a'
		case unicode.IsDigit(r):
			r = '0'
		}
		shape = append(shape, r)
	}
	return string(slices.Compact(shape))
}

const sources = `(?:passages?|documents?|context|sources?|texts?|excerpts?|information (?:provided|given))`

var (
	saysSilent = regexp.MustCompile(`(?i)\b` + sources + `(?: \w+){0,2} (?:do not|does not|don['’]t|doesn['’]t)(?: \w+ly)? ` +
		`(?:say|mention|contain|specify|provide|include|state|address|cover|give|answer|indicate|have)|` +
		`\b(?:no (?:information|mention)|not (?:\w+ly )?(?:mentioned|stated|specified|covered|found|provided))\b` +
		`[^.]{0,120}\bin (?:the|these|any of the) (?:\w+ )?` + sources + `|` +
		`\bnone of the (?:\w+ )?` + sources + `|\b` + sources + ` (?:says?|contains?|gives?|provides?) no(?:thing)?\b`)
	saysYet = regexp.MustCompile(`(?i)\b(?:but|however|although|though)\b`)
)

// SaysSilent reports whether a reply comes down to saying that the passages hold no answer.
// One that also answers a part, and cites a passage for that, does not.
func SaysSilent(reply string, cites bool) bool {
	sentences := slices.Collect(answer.Sentences(reply))
	if len(sentences) == 0 || cites && (len(sentences) > 1 || saysYet.MatchString(reply)) {
		return false
	}
	return saysSilent.MatchString(sentences[0]) || saysSilent.MatchString(sentences[len(sentences)-1])
}
