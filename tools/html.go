package tools

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var (
	unseen  = strings.Fields("script style noscript template svg iframe")
	inlines = strings.Fields("a abbr b bdi cite code em font i kbd mark q s small span strong sub sup time u var wbr")
)

// htmlText returns the text that a reader of the page would see, a line for each
// block. It reads tokens and builds no tree, so deep nesting costs nothing.
func htmlText(r io.Reader) string {
	var raw strings.Builder
	hidden, pre := "", false
	for z := html.NewTokenizer(r); z.Next() != html.ErrorToken; {
		switch t := z.Token(); {
		case hidden != "":
			if t.Type == html.EndTagToken && t.Data == hidden {
				hidden = ""
			}
		case t.Type == html.TextToken && pre:
			raw.WriteString(t.Data)
		case t.Type == html.TextToken:
			raw.WriteString(strings.ReplaceAll(t.Data, "\n", " "))
		case t.Type == html.StartTagToken && slices.Contains(unseen, t.Data):
			hidden = t.Data
		case t.Data == "td" || t.Data == "th":
			raw.WriteString(" ")
		case t.Type == html.StartTagToken && t.Data == "sup":
			raw.WriteString("^") // or 10<sup>3</sup> would read as 103
		case t.Type != html.CommentToken && !slices.Contains(inlines, t.Data):
			pre = t.Data == "pre" && t.Type == html.StartTagToken
			raw.WriteString("\n")
		}
	}
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(raw.String(), "\uFEFF")) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, "\n")
}
