package python

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file splits a program into lines, and a line into tokens.

// A line is one statement, without its comment.
type line struct {
	text   string
	indent int
}

// piece matches what must be taken whole: a string, a comment, or a line that goes on.
var piece = regexp.MustCompile(`(?s)""".*?"""|"(?:[^"\\\n]|\\.)*"|\B'(?:[^'\\\n]|\\.)*'|f'[^'\n]*'|#[^\n]*|\\\n|[^"'#f\\()\[\]\n;]+|.`)

// logicalLines joins the lines that a bracket or a backslash continues, and splits at semicolons.
func logicalLines(source string) []line {
	var lines []line
	var current strings.Builder
	open, indent, continues := 0, 0, false
	for _, p := range piece.FindAllString(source+"\n", -1) {
		switch {
		case p == "(" || p == "[":
			open++
		case p == ")" || p == "]":
			open = max(0, open-1)
		case p[0] == '#':
			continue
		case p == "\\\n" || p == "\n" && open > 0:
			p = " "
		}
		if p != "\n" && p != ";" {
			current.WriteString(p)
			continue
		}
		text := current.String()
		if !continues {
			indent = len(text) - len(strings.TrimLeft(text, " \t"))
		}
		if text = strings.TrimSpace(text); text != "" {
			lines = append(lines, line{text: text, indent: indent})
		}
		current.Reset()
		continues = p == ";"
	}
	if unclosed := strings.TrimSpace(current.String()); unclosed != "" {
		lines = append(lines, line{text: unclosed})
	}
	return lines
}

type tokenKind uint8

const (
	endToken tokenKind = iota
	numberToken
	nameToken
	stringToken
	markToken // an operator, a bracket or a keyword
)

type token struct {
	kind tokenKind
	text string
}

var (
	aString  = regexp.MustCompile(`^f?("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)
	aGrouped = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+\b(\.\d+)?`)
	aNumber  = regexp.MustCompile(`^(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d{1,3}\b)?`)
	aName    = regexp.MustCompile(`^[\pL_][\pL\pM\d_.]*`)
	aMark    = regexp.MustCompile(`^(\*\*|//|[=!<>]=|[-+*/%^()\[\],=<>×÷−·])`)

	keywords  = []string{"return", "if", "else", "and", "or", "not", "for", "in"}
	spellings = map[string]string{"^": "**", "×": "*", "·": "*", "÷": "/", "−": "-"}
)

// tokenize ends its tokens with an endToken. Names are in lower case, and several words
// in a row are one name.
func tokenize(text string) ([]token, error) {
	var tokens []token
	var commaSeparates []bool // for each open bracket
	for {
		text = strings.TrimLeft(text, " \t\r$€£")
		if text == "" {
			return append(tokens, token{}), nil
		}
		t, size := nextToken(text, len(commaSeparates) > 0 && commaSeparates[len(commaSeparates)-1])
		if size == 0 {
			r, _ := utf8.DecodeRuneInString(text)
			return nil, fmt.Errorf("%q cannot be read", r)
		}
		text = text[size:]
		followsName := len(tokens) > 0 && tokens[len(tokens)-1].kind == nameToken
		switch {
		case t.kind == nameToken && followsName:
			if len(tokens[len(tokens)-1].text) > 200 {
				return nil, errors.New("that is prose")
			}
			tokens[len(tokens)-1].text += "_" + t.text
			continue
		case t.text == "(" || t.text == "[":
			commaSeparates = append(commaSeparates, followsName || t.text == "[")
		case (t.text == ")" || t.text == "]") && len(commaSeparates) > 0:
			commaSeparates = commaSeparates[:len(commaSeparates)-1]
		}
		tokens = append(tokens, t)
	}
}

// nextToken returns the token that text starts with, and its size, which is 0 if there is none.
func nextToken(text string, commaSeparates bool) (token, int) {
	if s := aString.FindString(text); s != "" {
		return token{stringToken, s}, len(s)
	}
	if s := aGrouped.FindString(text); s != "" && !commaSeparates {
		return token{numberToken, strings.ReplaceAll(s, ",", "")}, len(s)
	}
	if s := aNumber.FindString(text); s != "" {
		return token{numberToken, strings.ReplaceAll(s, "_", "")}, len(s)
	}
	if s := aName.FindString(text); slices.Contains(keywords, s) {
		return token{markToken, s}, len(s)
	} else if s != "" {
		return token{nameToken, strings.ToLower(s)}, len(s)
	}
	s := aMark.FindString(text)
	if usual, ok := spellings[s]; ok {
		return token{markToken, usual}, len(s)
	}
	return token{markToken, s}, len(s)
}
