package action

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/llm"
)

// This file tells by its form alone that a reply makes its calls, and does not just show them.

// StandsAlone reports whether a reply is nothing but calls, or a Thought and its Actions. What
// a model makes up as their result does not count.
func StandsAlone(text string, tools []llm.ToolSpec) bool {
	text = strings.TrimSpace(text)
	if isEscapedCall(text, tools) {
		text = strings.ReplaceAll(text, `\_`, "_")
	}
	if s := scanAll(text, tools); len(s.found.Calls) > 0 && !s.hasProse {
		return true
	}
	all := sections(text)
	if !slices.ContainsFunc(all, isAction) {
		return all[0].text == text && isOneCall(text) && asPlainText(text, tools).Call != nil
	}
	hasActed := false
	for _, s := range all {
		switch s.label {
		case "observation", "result":
			return hasActed
		case "action", "action input":
			hasActed = true
			if !isOneCall(s.text) {
				return false
			}
		case "thought":
		default:
			if s.text != "" {
				return false
			}
		}
	}
	return true
}

// isOneCall reports whether no word follows the first brackets in text or, if it has none, its first line.
func isOneCall(text string) bool {
	_, rest, _ := strings.Cut(text, "\n")
	if open := strings.IndexAny(text, "([{"); open >= 0 {
		rest = afterBrackets(text[open:])
	}
	return !strings.ContainsFunc(rest, unicode.IsLetter)
}

// afterBrackets returns what follows the brackets that text opens with.
func afterBrackets(text string) string {
	depth, inString := 0, false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\':
			at++
		case c == '"':
			inString = !inString
		case inString:
		case strings.IndexByte("([{", c) >= 0:
			depth++
		case strings.IndexByte(")]}", c) >= 0:
			if depth--; depth == 0 {
				return text[at+1:]
			}
		}
	}
	return ""
}

// opensWithFinalAnswer reports whether a reply says first of all that it is the answer.
func opensWithFinalAnswer(text string) bool {
	match := label.FindStringSubmatch(text[:min(len(text), 60)])
	return match != nil && strings.HasPrefix(strings.ToLower(match[1]), "final")
}
