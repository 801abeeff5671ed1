package toolcall

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// This file looks for the start of a call in a reply that is still being written.

var (
	callTag = lazy.Regexp(`^(?:<[|｜]|\[TOOL_|<[^<>\n]{0,20}(?i:call|tool|function|invoke))`)
	// plainBracket matches what opens as a call might, and has turned out to be none.
	plainBracket = lazy.Regexp(`^(?:<[\s\d=-]|</?[a-z]{1,4}>|\[[^(){}"']*\])`)
	lineOpenings = []string{"call:", "Thought:", "Action:", "**Action:", "Observation:", "to=functions.", "functools[", "print("}
)

// Opening returns where a call may start in text, or its length if nowhere. If it is not
// sure, more of the text will tell. startsLine says whether text starts a line.
func Opening(text string, startsLine bool, tools []llm.ToolSpec) (at int, sure bool) {
	const enough = 80 // bytes in which a call names its tool
	for at := range len(text) {
		c, ahead := text[at], text[at:min(len(text), at+enough)]
		isBracket := c == '<' || c == '[' || startsLine && (c == '{' || c == '`')
		switch {
		case isBracket && callTag().MatchString(ahead):
			return at, true
		case isBracket && plainBracket().MatchString(ahead):
		case isBracket && (mentionsTool(ahead, tools) || len(ahead) < enough):
			return at, len(ahead) == enough
		case startsLine:
			if may, sure := opensLine(ahead, tools); may {
				return at, sure
			}
		}
		startsLine = c == '\n' || startsLine && (c == ' ' || c == '\t')
	}
	return len(text), false
}

func opensLine(line string, tools []llm.ToolSpec) (may, sure bool) {
	openings := slices.Clip(lineOpenings)
	for _, tool := range tools {
		openings = append(openings, tool.Name+"(", tool.Name+"{", tool.Name+" {", tool.Name+"\n{", tool.Name+"\n```")
	}
	for _, opening := range openings {
		if strings.HasPrefix(line, opening) {
			return true, true
		}
		may = may || strings.HasPrefix(opening, line)
	}
	return may, false
}
