package reasoning

import (
	"fmt"
	"slices"
	"strings"
)

// This file words the prompts of the built-in strategies.

// fill replaces the placeholders of a template, given as pairs such as
// "{question}", "Why?". It makes one pass, so that braces in the values stay as
// they are. The first placeholder is required.
func fill(template string, pairs ...string) (string, error) {
	if !strings.Contains(template, pairs[0]) {
		return "", misuseError{fmt.Errorf("reasoning: the template %q lacks %s; add it where that text belongs", clip(template, 80), pairs[0])}
	}
	var b strings.Builder
	for {
		i := strings.IndexByte(template, '{')
		if i < 0 {
			return strings.TrimSpace(b.String() + template), nil
		}
		b.WriteString(template[:i])
		name, value := "{", "{"
		for p := range slices.Chunk(pairs, 2) {
			if strings.HasPrefix(template[i:], p[0]) {
				name, value = p[0], p[1]
			}
		}
		b.WriteString(value)
		template = template[i+len(name):]
	}
}

// sampling is the setting for calls that should differ from each other.
var sampling = CallSettings{Temperature: new(0.7), Seed: new(int64(0))}

// ending asks for the answer, or for a full reply if the task has no short one.
func ending(run *Run, task Task) string {
	if task.Format.spec == nil && !run.Class().ShortAnswer {
		return `Then write "Final answer:" followed by your complete reply.`
	}
	instruction := task.Format.Instruction()
	if task.Format.typed != nil {
		return instruction
	}
	return "Then " + strings.ToLower(instruction[:1]) + instruction[1:]
}

// numbered lists texts as "Noun 1: …", each cut to limit bytes.
func numbered(noun string, texts []string, limit int) string {
	var b strings.Builder
	for i, text := range texts {
		fmt.Fprintf(&b, "%s %d: %s\n", noun, i+1, clip(text, limit))
	}
	return strings.TrimSpace(b.String())
}
