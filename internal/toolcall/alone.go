package toolcall

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/lazy"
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
	all := sections(text)
	if !slices.ContainsFunc(all, isAction) {
		if len(all) > 1 && all[0].text == "" && all[1].label == "thought" {
			_, text, _ = strings.Cut(text, "\n")
		}
		return isOnlyCalls(text, tools) || endsWithItsCall(text) && asPlainText(text, tools).Call != nil
	}
	if isOnlyCalls(text, tools) { // the Action is within an argument
		return true
	}
	hasActed := false
	for i, s := range all {
		switch s.label {
		case "observation":
			return hasActed
		case "action", "action input":
			hasActed = true
			isPlainInput := s.label == "action input" && !strings.Contains(s.text, "\n") && !strings.HasPrefix(s.text, "{")
			if !isPlainInput && !isOnlyCalls(s.text, tools) && !endsWithItsCall(s.text) {
				return false
			}
		case "thought":
			if i == len(all)-1 {
				return false
			}
		default:
			if s.text != "" {
				return false
			}
		}
	}
	return true
}

func isOnlyCalls(text string, tools []llm.ToolSpec) bool {
	s := scanAll(text, tools)
	return len(s.found.Calls) > 0 && !s.hasProse
}

// endsWithItsCall reports whether no word follows a call whose arguments may be any text. It ends
// with the first line that ends in its closing bracket or, if it has none, with its first line.
func endsWithItsCall(text string) bool {
	const closers = ")]}"
	_, rest, _ := strings.Cut(text, "\n")
	if open := strings.IndexAny(text, "([{"); open >= 0 {
		closer := closers[strings.IndexByte("([{", text[open]):][:1]
		rest = text
		for line := range strings.Lines(text) {
			rest = rest[len(line):]
			if strings.HasSuffix(strings.TrimRight(specialToken().ReplaceAllString(line, ""), " \t\r\n`*.,"), closer) {
				return !hasWords(rest)
			}
		}
		return false
	}
	return !hasWords(rest)
}

var specialToken = lazy.Regexp(`<[|｜][^<>]{1,60}>`)

func hasWords(text string) bool {
	return strings.ContainsFunc(specialToken().ReplaceAllString(text, ""), unicode.IsLetter)
}

// opensWithFinalAnswer reports whether a reply says first of all that it is the answer.
func opensWithFinalAnswer(text string) bool {
	match := label().FindStringSubmatch(text[:min(len(text), 60)])
	return match != nil && strings.HasPrefix(strings.ToLower(match[1]), "final")
}
