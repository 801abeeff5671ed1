package tools

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var (
	unseen  = strings.Fields("script style noscript template svg iframe del")
	inlines = strings.Fields("a abbr b bdi cite code em font i ins kbd mark q s small span strong sub sup time u var wbr")
	// Only these are sure to have an end tag, without which the rest would be lost.
	hideable = strings.Fields("div span section aside nav form table ul a button")
)

func hides(t html.Token) bool {
	return slices.Contains(unseen, t.Data) || slices.Contains(hideable, t.Data) && slices.ContainsFunc(t.Attr, func(a html.Attribute) bool {
		return a.Key == "hidden" || a.Key == "style" && strings.Contains(strings.ReplaceAll(a.Val, " ", ""), "display:none")
	})
}

// indent stands for a space in preformatted text, while other space is squeezed.
const indent = "\x00"

// htmlText returns the text of a page, a line for each block, without what its own
// tags hide. It reads tokens and builds no tree, so deep nesting costs nothing.
func htmlText(r io.Reader) string {
	var raw strings.Builder
	hidden, depth, pre := "", 0, false
	for z := html.NewTokenizer(r); z.Next() != html.ErrorToken; {
		switch t := z.Token(); {
		case depth > 0:
			if t.Data == hidden {
				depth += map[html.TokenType]int{html.StartTagToken: 1, html.EndTagToken: -1}[t.Type]
			}
		case t.Type == html.TextToken && pre:
			raw.WriteString(strings.NewReplacer(" ", indent, "\t", indent+indent).Replace(t.Data))
		case t.Type == html.TextToken:
			raw.WriteString(strings.ReplaceAll(t.Data, "\n", " "))
		case t.Type == html.StartTagToken && hides(t):
			hidden, depth = t.Data, 1
		case t.Data == "td" || t.Data == "th":
			if t.Type == html.StartTagToken {
				raw.WriteString(" | ")
			}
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
	return strings.ReplaceAll(strings.Join(lines, "\n"), indent, " ")
}
