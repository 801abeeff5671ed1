package reply

import (
	"strings"
	"unicode/utf8"

	"github.com/reasoning/reasoning/internal/answer"
)

// This file splits written reasoning into its steps.

// A style recognises one way of starting a step, and returns what follows.
type style func(line string) (rest string, ok bool)

// SplitSteps returns the steps of text, without their markers. It uses the first of
// these that it finds: the given markers, "Step n", arrows, numbers, headings,
// bullets, lines, and sentences.
func SplitSteps(text string, markers ...string) []string {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	if len(markers) > 0 {
		custom := prefixes(markers...)
		if steps := byStyle(text, custom); len(steps) > 1 {
			return steps
		}
		if steps := inline(text, custom); steps != nil {
			return steps
		}
	}
	for i, s := range []style{stepWord, arrow, numbered, heading, lettered, bullet} {
		steps := byStyle(text, s)
		if len(steps) == 1 && i < 3 && !strings.Contains(text, "\n") { // all on one line
			return inline(text, []style{stepWord, arrow, inTurn()}[i])
		}
		if len(steps) > 1 || len(steps) == 1 && i < 3 {
			return steps
		}
	}
	if steps := inline(text, stepWord); len(steps) > 1 {
		return steps
	}
	if !strings.Contains(text, "\n") && strings.Count(text, " → ")+strings.Count(text, " -> ") > 1 {
		return inline("→ "+text, arrow)
	}
	if steps := byStyle(text, anyLine); len(steps) > 1 || strings.Contains(text, "```") || strings.Contains(text, "~~~") {
		return steps
	}
	var sentences []string
	for s := range answer.Sentences(text) {
		sentences = append(sentences, s)
	}
	return sentences
}

// byStyle starts a step at each outermost line in the style. Other lines belong
// to the step above, and what comes before the first step is an introduction.
func byStyle(text string, starts style) []string {
	var (
		steps         []string
		start, indent = -1, -1
		at            int
		closing       string // ends the code or the formula that we are in
	)
	flush := func(end int) {
		if start >= 0 {
			if step := tidy(text[start:end]); step != "" {
				steps = append(steps, step)
			}
		}
	}
	for line := range strings.Lines(text) {
		body := strings.TrimLeft(line, " \t")
		depth := len(line) - len(body)
		if rest, ok := starts(body); ok && closing == "" && (indent < 0 || depth <= indent+1 || depth <= 4 && at > 0 && start < 8 && len(steps) == 0 && isSibling(text, body)) {
			flush(at)
			start, indent = at+len(line)-len(rest), depth
		}
		closing = stillOpen(closing, body)
		at += len(line)
	}
	flush(len(text))
	return steps
}

// isSibling allows for the first line having lost its indentation to trimming.
func isSibling(text, line string) bool {
	return strings.HasPrefix(text, "1") && strings.HasPrefix(line, "2") || strings.HasPrefix(text, "Step") && strings.HasPrefix(line, "Step")
}

func stillOpen(closing, line string) string {
	if closing != "" {
		if strings.Contains(line, closing) {
			return ""
		}
		return closing
	}
	for _, pair := range [][2]string{{"```", "```"}, {"~~~", "~~~"}, {"$$", "$$"}, {`\[`, `\]`}} {
		if _, rest, ok := strings.Cut(line, pair[0]); ok && !strings.Contains(rest, pair[1]) {
			return pair[1]
		}
	}
	return ""
}

// inline splits text wherever a word begins in the style.
func inline(text string, starts style) []string {
	var steps []string
	start := -1
	for i := 0; i < len(text); i++ {
		if i > 0 && text[i-1] != ' ' && text[i-1] != '\n' && text[i-1] < utf8.RuneSelf || text[i] == ' ' {
			continue
		}
		window := text[i:min(len(text), i+64)]
		if rest, ok := starts(window); ok {
			if start >= 0 && tidy(text[start:i]) != "" {
				steps = append(steps, tidy(text[start:i]))
			}
			start = i + len(window) - len(rest)
			i = max(i, start-1)
		}
	}
	if start >= 0 && tidy(text[start:]) != "" {
		steps = append(steps, tidy(text[start:]))
	}
	return steps
}

// tidy drops the emphasis that a marker such as "**Step 1: add**" leaves open.
func tidy(step string) string {
	line, _, _ := strings.Cut(step, "\n")
	if strings.Count(line, "**")%2 == 1 {
		step = strings.Replace(step, "**", "", 1)
	}
	return strings.TrimSpace(step)
}
