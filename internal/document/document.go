// Package document searches and slices a long text by its lines.
package document

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Document is a text with the offsets of its lines. A line of over maxLine bytes
// counts as several, so that every part of the text has a small address.
type Document struct {
	text   string
	starts []int // of each line, and then the end
}

const maxLine = 400

// New indexes text.
func New(text string) *Document {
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
		return "", fmt.Errorf("the lines are 1 to %d", d.Lines())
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
func (d *Document) Search(pattern string, limit int) (string, error) {
	if strings.TrimSpace(pattern) == "" {
		return "", errors.New("give a text to search for")
	}
	matches, lines, shown := d.matches(regexp.QuoteMeta(pattern), limit)
	how := ""
	if phrase := strings.Trim(pattern, `"`); matches == 0 && strings.ContainsAny(phrase, `\|[*+^`) {
		matches, lines, shown = d.matches(phrase, limit)
		how = "As a regular expression. "
	} else if matches == 0 && phrase != pattern {
		matches, lines, shown = d.matches(regexp.QuoteMeta(phrase), limit)
	}
	switch matches {
	case 0:
		return "No matches. Try one shorter word.", nil
	case lines:
		return how + fmt.Sprintf("Matches: %d. The first:\n%s", matches, shown), nil
	}
	return how + fmt.Sprintf("Matches: %d, on %d lines. The first:\n%s", matches, lines, shown), nil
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
		if matches++; n == last || n > d.Lines() {
			continue
		}
		if lines, last = lines+1, n; lines <= 3 && (lines == 1 || b.Len()+len(d.line(n)) <= limit) {
			b.WriteString(d.line(n))
		}
	}
	return matches, lines, b.String()
}

// Slices cuts the lines from first to last into pieces of at most size bytes, which
// must be at least 400.
func (d *Document) Slices(first, last, size int) ([]string, error) {
	if last = min(last, d.Lines()); first < 1 || first > last {
		return nil, fmt.Errorf("the lines are 1 to %d, and the first must not come after the last", d.Lines())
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
