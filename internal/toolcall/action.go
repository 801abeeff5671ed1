package toolcall

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// This file reads one turn of the text protocol.

// A Reply is one turn of the text protocol. At most one of Call and Final is set.
// With neither, the model only thought, or Problem says what is wrong.
type Reply struct {
	Thought string
	Call    *llm.ToolCall
	Final   string
	// Marked reports that Final came under a label, and is not just a plain reply.
	Marked  bool
	Problem *prompt.Feedback
	// Observed reports that the problem is an Observation that the model made up.
	Observed bool
}

var label = lazy.Regexp(`(?i)^[\s>#*_\-\d.)]*(thought|action[ _]input|action|observation|result|final[ _]answer|answer)(?: \d+)?[*_]*\s*[:：][*_]*[ \t]*`)

type section struct {
	label, text string
	whole       string // as it was written, from its label on
}

// sections splits a reply at its labels, outside code fences.
func sections(text string) []section {
	if body, ok := answer.InFence(text); ok {
		if _, inner, _ := strings.Cut(body, "\n"); strings.HasPrefix(inner, "Thought") || strings.HasPrefix(inner, "Action") {
			text = inner
		}
	}
	var out []section
	name, labelStart, start, at, fenced := "", 0, 0, 0, false
	closeAt := func(end int) {
		out = append(out, section{label: name, text: strings.TrimSpace(text[start:end]), whole: text[labelStart:end]})
		labelStart = end
	}
	for line := range strings.Lines(text) {
		if m := label().FindStringSubmatch(line[:min(len(line), 60)]); m != nil && !fenced && !strings.HasPrefix(line, ">") {
			closeAt(at)
			name, start = strings.ReplaceAll(strings.ToLower(m[1]), "_", " "), at+len(m[0])
		}
		if i := strings.Index(line, " Action: "); i >= 0 && name == "thought" && !fenced && at+i >= start && strings.HasSuffix(line[:i], ".") {
			closeAt(at + i)
			name, start = "action", at+i+len(" Action: ")
		}
		fenced, at = fenced != answer.TogglesFence(line), at+len(line)
	}
	closeAt(len(text))
	return out
}

// Parse reads a reply. The first action or final answer counts, and whatever the
// model made up after it is dropped.
func Parse(text string, tools []llm.ToolSpec) Reply {
	text = strings.TrimSpace(text)
	if !strings.ContainsAny(text, ":：{[(") { // it has no label and no call
		return Reply{Final: text}
	}
	if r, ok := asJSON(text, tools); ok && !opensWithFinalAnswer(text) {
		return r
	}
	all := sections(text)
	var thoughts []string
	var r Reply
	protocol := false // the reply has used one of its labels
	for i, s := range all {
		done := false
		switch s.label {
		case "", "thought":
			protocol = protocol || s.label != ""
			if s.text != "" {
				thoughts = append(thoughts, s.text)
			}
		case "action":
			protocol = true
			done = r.act(s.text, inputAfter(all[i+1:]), tools)
		case "observation":
			r.Problem, r.Observed = prompt.NewFeedback("react.problem.observation", nil), true
			done = true
		case "final answer", "answer":
			if s.label == "answer" && !protocol {
				continue // a plain reply, which is read as a whole
			}
			r.Final, r.Marked = finalAnswer(all[i:], tools, opensWithFinalAnswer(text)), true
			done = true
		}
		if done {
			protocol = true
			break
		}
	}
	if !protocol {
		return asPlainText(text, tools)
	}
	r.Thought = strings.Join(thoughts, "\n")
	return r
}

// inputAfter returns the Action Input that the sections start with, or "".
func inputAfter(rest []section) string {
	if len(rest) > 0 && rest[0].label == "action input" {
		return rest[0].text
	}
	return ""
}

// finalAnswer returns the text of the first section with those that are part of it, since
// an answer may have such labels in it. It ends where the model goes back to the protocol.
// In a reply that opens with its answer, that takes an Observation, since an Action may be only shown.
func finalAnswer(from []section, tools []llm.ToolSpec, opensReply bool) string {
	isWhole := opensReply && !slices.ContainsFunc(from, func(s section) bool { return s.label == "observation" })
	first := from[0]
	var text strings.Builder
	text.WriteString(first.whole[len(strings.TrimRightFunc(first.whole, unicode.IsSpace))-len(first.text):])
	for i, s := range from[1:] {
		isProse := isWhole || s.label == "result" || s.label == "answer" || listItem().MatchString(s.whole) ||
			isAction(s) && !isCallInProse(from[1+i:], first.text, tools)
		if !isProse {
			break
		}
		text.WriteString(s.whole)
	}
	return strings.TrimSpace(text.String())
}

var listItem = lazy.Regexp(`^\s*(\d+[.)]|[-*]) `)

// asPlainText reads a reply without labels, which is the answer unless all of it is a call.
func asPlainText(text string, tools []llm.ToolSpec) Reply {
	name, rest := cutName(text)
	inParentheses := strings.HasPrefix(rest, "(") && strings.HasSuffix(rest, ")")
	inBrackets := strings.HasPrefix(rest, "[") && strings.HasSuffix(rest, "]")
	isAside := strings.HasPrefix(text, name+" ") // as in "Search (beta)"
	if find(name, tools) == nil || isAside || !inParentheses && !inBrackets {
		return Reply{Final: text}
	}
	var r Reply
	r.act(text, "", tools)
	return r
}

const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

func leadingName(s string) string { return s[:len(s)-len(strings.TrimLeft(s, nameBytes))] }

// ValidName reports whether every provider takes name for a tool: 1 to 64 letters,
// digits, underscores and hyphens.
func ValidName(name string) bool {
	return name != "" && len(name) <= 64 && leadingName(name) == name
}

// cutName splits off the name that s starts with.
func cutName(s string) (name, rest string) {
	s = strings.TrimLeft(s, "*`\"' ")
	end := len(leadingName(s))
	return s[:end], strings.TrimSpace(strings.TrimLeft(s[end:], "*`\"'"))
}

func find(name string, tools []llm.ToolSpec) *llm.ToolSpec {
	var loose *llm.ToolSpec
	for i, t := range tools {
		if t.Name == name {
			return &tools[i]
		}
		if strings.EqualFold(t.Name, name) {
			loose = &tools[i]
		}
	}
	return loose
}

// act reads an action and its input into r, and reports whether there was one.
func (r *Reply) act(text, input string, tools []llm.ToolSpec) bool {
	if call, ok := asJSON(text, nil); ok && call.Call != nil {
		r.Call = call.Call
		return true
	}
	name, rest := cutName(text)
	tool := find(name, tools)
	if input != "" && (rest == "" || rest == "()" || strings.IndexByte("([{", rest[0]) < 0) {
		rest = input
	} else if rest != "" {
		rest = strings.TrimSpace(strings.TrimPrefix(rest, ":"))
	}
	switch lower := strings.ToLower(name); {
	case tool != nil:
	case lower == "" || lower == "none" || lower == "n" || lower == "no":
		return false
	case lower == "finish" || lower == "final" || lower == "final_answer":
		rest = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(rest, "Answer"), "answer"), ":"))
		if rest = cmp.Or(input, rest); strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, "(") {
			rest = rest[1:max(1, strings.LastIndexAny(rest, "])"))]
		}
		r.Final, r.Marked = rest, true
		return rest != ""
	default:
		tool = &llm.ToolSpec{Name: name} // the caller tells the model which tools there are
	}
	args, problem := arguments(rest, rest == input, tool.Parameters)
	r.Problem = problem
	if problem == nil {
		r.Call = &llm.ToolCall{Name: tool.Name, Arguments: args}
	}
	return true
}

// asJSON reads a reply that is a call in JSON: by itself, in a fence, or in the
// tags that chat templates use. If tools is not nil it must name one of them.
func asJSON(text string, tools []llm.ToolSpec) (Reply, bool) {
	var r Reply
	for _, tag := range []string{"<tool_call>", "[TOOL_CALLS]", "<|python_tag|>"} {
		if before, after, ok := strings.Cut(text, tag); ok && strings.Count(before, "`")%2 == 0 {
			r.Thought, text = strings.TrimSpace(before), strings.TrimSpace(after)
		}
	}
	if lead, _, ok := strings.Cut(text, "\n"); ok && len(lead) < 80 && strings.HasPrefix(text[len(lead):], "\n{") && strings.HasSuffix(text, "}") && !strings.ContainsAny(lead, "{[`:") {
		r.Thought, text = lead, text[len(lead)+1:] // "Checking." and then the call
	}
	text = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(text, "```"), "json"))
	if text == "" || text[0] != '{' && text[0] != '[' {
		return r, false
	}
	type function struct {
		Name, Tool, Action                 string
		Arguments, Parameters, Args, Input json.RawMessage
		ActionInput                        json.RawMessage `json:"action_input"`
		Function                           *function
	}
	raw, _ := schema.ScanJSON(text)
	list := make([]function, 1)
	if json.Unmarshal(raw, &list[0]) != nil && (json.Unmarshal(raw, &list) != nil || len(list) == 0) {
		return r, false
	}
	f := cmp.Or(list[0].Function, &list[0])
	name := cmp.Or(f.Name, f.Tool, f.Action)
	args := cmp.Or(string(f.Arguments), string(f.Parameters), string(f.Args), string(f.Input), string(f.ActionInput))
	tool := find(name, tools)
	if name == "" || tools != nil && tool == nil {
		return r, false
	}
	var quoted string
	if json.Unmarshal([]byte(args), &quoted) == nil && (quoted == "" || quoted[0] == '{') {
		args = quoted
	}
	if r.Call = (&llm.ToolCall{Name: name, Arguments: cmp.Or(args, "{}")}); tool != nil {
		r.Call.Name = tool.Name
		if repaired, problem := arguments(args, true, tool.Parameters); problem == nil {
			r.Call.Arguments = repaired
		}
	}
	return r, true
}
