package reply

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file reads which passages a reply cites, and whether it says that they hold no answer.

// A Citations is what a reply cites.
type Citations struct {
	// Cited are the given IDs, in the order in which they first appear.
	Cited []string
	// Invented look like the given IDs, and are none of them.
	Invented []string
	// Plain is the reply without its citations.
	Plain string
}

// mark matches code, which cites nothing, or else a citation with the blank before it.
var mark = lazy.Regexp("(?s:```.*?```)|`[^`\n]*`|" +
	` ?(?:\[\^?([^\[\]\n]{1,300})\]|【([^【】\n]{1,300})】|\((?i:sources?|passages?):? ([^()\n]{1,300})\)|` +
	`(?im:^sources?: ([^\[(【\n]{1,300})$))`)

var (
	lead      = lazy.Regexp(`(?i)^(?:(?:sources?|passages?|ids?)\b[:= ]*)+`)
	trail     = lazy.Regexp(`(?:†|: ).*`)
	position  = lazy.Regexp(`^[1-9]\d?$`)
	separator = lazy.Regexp(`\s*(?:[,;，、]| and )\s*`)
	// notAnID matches what prose and Markdown put in brackets.
	notAnID = lazy.Regexp(`^(?:sic|x|(?:19|20)\d\d)$|\s`)
)

// ReadCitations finds the citations of a reply, such as [a], [a, b], [1-3] or (source: a). Brackets
// that stand so in one of the sources are the source's own text, unless they hold an ID.
func ReadCitations(reply string, ids []string, sources ...string) Citations {
	known := newCatalogue(ids)
	var r Citations
	var plain strings.Builder
	listed := map[string]bool{}
	end := 0
	for _, at := range mark().FindAllStringSubmatchIndex(reply, -1) {
		inside := groupOf(reply, at)
		isLink := strings.HasPrefix(reply[at[1]:], "(")
		cited, invented := known.sort(inside)
		if len(cited) == 0 && (isLink || len(invented) == 0 || isIndex(reply, at[0], at[1])) {
			continue
		}
		brackets := strings.TrimSpace(reply[at[0]:at[1]])
		isNumbers := strings.Trim(inside, "0123456789, -") == ""
		isQuoted := func(source string) bool { return strings.Contains(source, brackets) }
		precedesValue := startsValue().MatchString(reply[at[1]:min(len(reply), at[1]+2)])
		if isNumbers && !precedesValue && isValue().MatchString(reply[max(0, at[0]-8):at[0]]) ||
			len(cited) == 0 && !listed[brackets] && slices.ContainsFunc(sources, isQuoted) {
			continue
		}
		listed[brackets] = true
		r.Cited = appendNew(r.Cited, cited, listed)
		r.Invented = appendNew(r.Invented, invented, listed)
		if mayBeIndex := isNumbers && followsName(reply, at[0]); mayBeIndex {
			continue // so it stays in the text
		}
		plain.WriteString(reply[end:at[0]])
		end = at[1]
	}
	r.Plain = plain.String() + reply[end:]
	return r
}

// isValue matches what comes before a list that is a value, and not a remark on one.
var isValue = lazy.Regexp(`(\b(is|are|was|were):?|=)$`)

// startsValue matches a name or a number, as in "The founder was [2] Smith".
var startsValue = lazy.Regexp(`^ [A-Z\d]`)

// isIndex reports whether brackets follow a name with no blank, as in items[1], and end no sentence.
func isIndex(text string, start, end int) bool {
	return followsName(text, start) && end < len(text) && text[end] != '.'
}

func followsName(text string, at int) bool {
	return at > 0 && text[at] == '[' && textutil.IsLetter(text[at-1])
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
	bare := lead().ReplaceAllString(written, "")
	bare = strings.Trim(trail().ReplaceAllString(bare, ""), `"'. `)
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
	if number := lead().ReplaceAllString(inside, ""); position().MatchString(number) {
		return nil, []string{number}
	}
	for _, written := range separator().Split(inside, -1) {
		id, ok := c.find(written)
		switch {
		case ok:
			cited = append(cited, id)
		case c.rangeOf(id) != nil:
			cited = append(cited, c.rangeOf(id)...)
		case id == "0": // an index, or the start of an interval
			return nil, nil
		case c.resembles(id):
			invented = append(invented, id)
		}
	}
	return cited, invented
}

var aRange = lazy.Regexp(`^(\d{1,4})[-–](\d{1,4})$`)

// rangeOf returns the IDs from one number to another, or nil unless all of those were given.
func (c catalogue) rangeOf(written string) (ids []string) {
	m := aRange().FindStringSubmatch(written)
	if m == nil {
		return nil
	}
	first, _ := strconv.Atoi(m[1]) // they are digits
	last, _ := strconv.Atoi(m[2])
	for n := first; n <= last; n++ {
		id, isGiven := c.bySpelling[strconv.Itoa(n)]
		if !isGiven {
			return nil
		}
		ids = append(ids, id)
	}
	return ids
}

// resembles reports whether text is built as the IDs are, or is a word in lower case with a number in it.
func (c catalogue) resembles(text string) bool {
	if text == "" || notAnID().MatchString(text) {
		return false
	}
	shape := shapeOf(text)
	isNumbered := strings.HasPrefix(shape, "a") && strings.Contains(shape, "0")
	return c.shapes[shape] || isNumbered || c.shapes["a"] && strings.HasPrefix(shape, "a")
}

// shapeOf returns "Aa-0" for "Faq-12".
func shapeOf(id string) string {
	var shape []rune
	for _, r := range id {
		switch {
		case unicode.IsUpper(r):
			r = 'A'
		case unicode.IsLetter(r):
			r = 'a'
		case unicode.IsDigit(r):
			r = '0'
		}
		shape = append(shape, r)
	}
	return string(slices.Compact(shape))
}
