package retrieve

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reasoning/reasoning/internal/prompt"
)

// This file searches and slices a long text by its lines.

// IsLong reports whether text is too long for a prompt, and must be read through tools.
func IsLong(text string) bool { return len(text) > 32<<10 }

// Overview returns text for a call that plans or sums up: all of it, or the two ends of a long one.
func Overview(prompts prompt.Renderer, text string) string {
	if IsLong(text) {
		return prompts.Clip(text, 1000)
	}
	return text
}

// A Document is a text with the offsets of its lines. A line of over maxLine bytes
// counts as several, so that every part of the text has a small address.
type Document struct {
	text   string
	starts []int // of each line, and then the end
}

const maxLine = 400

// NewDocument indexes text.
func NewDocument(text string) *Document {
	d := &Document{text: text}
	for at := 0; at < len(text); {
		d.starts = append(d.starts, at)
		window := text[at:min(len(text), at+maxLine)]
		n := strings.IndexByte(window, '\n') + 1
		if n == 0 && at+len(window) < len(text) {
			if n = strings.LastIndexByte(window, ' ') + 1; n < maxLine/2 {
				for n = maxLine; n > maxLine-utf8.UTFMax && !utf8.RuneStart(text[at+n]); {
					n--
				}
			}
		} else if n == 0 {
			n = len(window)
		}
		at += n
	}
	d.starts = append(d.starts, len(text))
	return d
}

// Lines returns the number of lines.
func (d *Document) Lines() int { return len(d.starts) - 1 }

func (d *Document) line(n int) string {
	return fmt.Sprintf("%d: %s\n", n, strings.TrimRight(d.text[d.starts[n-1]:d.starts[n]], "\r\n"))
}

// Peek returns numbered lines from the given one on, counted from 1, within limit bytes.
func (d *Document) Peek(from, limit int) (string, error) {
	if from < 1 || from > d.Lines() {
		return "", prompt.NewFeedback("recursive.peek.range", prompt.Values{"lines": strconv.Itoa(d.Lines())})
	}
	var b strings.Builder
	for n := from; n <= d.Lines() && (n == from || b.Len()+len(d.line(n)) <= limit); n++ {
		b.WriteString(d.line(n))
	}
	return b.String(), nil
}

// Search counts the matches of a text, whatever its case, and shows the first lines
// with one. A pattern that is not in the document as it stands, and looks like a regular
// expression, is tried as one.
func (d *Document) Search(prompts prompt.Renderer, pattern string, limit int) (string, error) {
	if strings.TrimSpace(pattern) == "" {
		return "", prompt.NewFeedback("recursive.search.empty", nil)
	}
	matches, lines, shown := d.matches(regexp.QuoteMeta(pattern), limit)
	phrase := strings.Trim(pattern, `"`)
	asRegexp := matches == 0 && strings.ContainsAny(phrase, `\|[*+^`)
	if asRegexp {
		matches, lines, shown = d.matches(phrase, limit)
	} else if matches == 0 && phrase != pattern {
		matches, lines, shown = d.matches(regexp.QuoteMeta(phrase), limit)
	}
	if matches == 0 {
		return prompts.Render("recursive.search.none", nil), nil
	}
	name := "recursive.search.found"
	values := prompt.Values{"matches": strconv.Itoa(matches), "first": shown}
	if lines != matches {
		name = "recursive.search.found_lines"
		values["lines"] = strconv.Itoa(lines)
	}
	found := prompts.Render(name, values)
	if asRegexp {
		return prompts.Render("recursive.search.pattern", prompt.Values{"found": found}), nil
	}
	return found, nil
}

func (d *Document) matches(pattern string, limit int) (matches, lines int, shown string) {
	re, err := regexp.Compile("(?im)" + pattern)
	if err != nil || re.MatchString("") {
		return 0, 0, ""
	}
	var b strings.Builder
	last := 0
	for _, m := range re.FindAllStringIndex(d.text, -1) {
		n, _ := slices.BinarySearch(d.starts, m[0]+1)
		matches++
		if n == last || n > d.Lines() {
			continue
		}
		lines++
		last = n
		if lines <= 3 && (lines == 1 || b.Len()+len(d.line(n)) <= limit) {
			b.WriteString(d.line(n))
		}
	}
	return matches, lines, b.String()
}

// Slices cuts the lines from first to last into pieces of at most size bytes, which
// must be at least 400.
func (d *Document) Slices(first, last, size int) ([]string, error) {
	last = min(last, d.Lines())
	if first < 1 || first > last {
		return nil, prompt.NewFeedback("recursive.ask.range", prompt.Values{"lines": strconv.Itoa(d.Lines())})
	}
	var pieces []string
	start := d.starts[first-1]
	for n := first; n <= last; n++ {
		if n == last || d.starts[n+1]-start > size {
			pieces, start = append(pieces, d.text[start:d.starts[n]]), d.starts[n]
		}
	}
	return pieces, nil
}
