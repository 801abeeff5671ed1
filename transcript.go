package reasoning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/action"
	"github.com/reasoning/reasoning/llm"
)

// A transcript is the conversation of a tool loop, which it can put to the model in
// either protocol.
type transcript struct {
	inText bool
	specs  []llm.ToolSpec
	turns  []llm.Message // after the question, in the native form
	size   int           // of their content
	sent   []llm.Message // the opening and the turns, as the model gets them
	opened int           // the length of the opening
}

// usualTurns is room for a few rounds, so that a short loop does not copy its turns.
const usualTurns = 6

const textProtocol = `To use one of the listed tools, write a Thought line and an Action line, and wait for the Observation. ` +
	`When you know the answer, write a Final Answer line.`

// textExample shows the protocol in chat turns, which small models follow far better
// than a description. It lists its tools as the real question will, or they would
// learn from it to make tools up; and its thought starts from the need, or they would
// take the first tool.
var textExample = []llm.Message{
	llm.User(toolQuestion(`- map {"place": string}: Shows where a place is.`+"\n"+`- wiki {"page": string}: Looks up facts.`, "How tall is the Blue Tower?")),
	llm.Assistant("Thought: I need the height of the Blue Tower, so I use wiki.\n" + `Action: wiki {"page": "Blue Tower"}`),
	llm.User("Observation: The Blue Tower rises 120 m."),
	llm.Assistant("Final Answer: It is 120 m tall."),
}

func toolQuestion(tools, question string) string {
	return "Tools:\n" + tools + "\n\nQuestion: " + question
}

// begin writes the opening for a protocol, and keeps the turns so far.
func (t *transcript) begin(r ReAct, task Task, inText bool) error {
	t.inText, t.specs = inText, make([]llm.ToolSpec, len(task.Tools))
	for i, tool := range task.Tools {
		t.specs[i] = tool.Spec()
	}
	var example []llm.Message
	question := task.Question
	switch {
	case inText && r.TextTemplate != "":
		protocol, err := fill(r.TextTemplate, "{tools}", action.Describe(t.specs))
		if err != nil {
			return err
		}
		task.Instructions += "\n\n" + protocol
	case inText:
		task.Instructions += "\n\n" + textProtocol
		example, question = textExample, toolQuestion(action.Describe(t.specs), question)
	}
	if r.Think {
		task.Instructions += "\n\nBefore each action, think briefly between <think> and </think>."
	}
	task.Instructions = strings.TrimSpace(task.Instructions)
	if task.Format.spec != nil {
		question += "\n\nThe final answer must be " + task.Format.String() + "."
	}
	t.sent = slices.Grow(task.Prompt(question, example...), usualTurns)
	t.opened = len(t.sent)
	t.render(t.turns)
	return nil
}

func (t *transcript) add(turn llm.Message, replies ...llm.Message) {
	n := len(t.turns)
	t.turns = append(append(slices.Grow(t.turns, max(0, usualTurns-n)), turn), replies...)
	for _, m := range t.turns[n:] {
		t.size += len(m.Content)
		for _, call := range m.ToolCalls {
			t.size += len(call.Name) + 1 + len(call.Arguments)
		}
	}
	t.render(t.turns[n:])
}

func (t *transcript) render(turns []llm.Message) {
	for _, m := range turns {
		switch {
		case !t.inText:
		case m.Role == llm.RoleTool:
			m = llm.User("Observation: " + m.Content)
		case len(m.ToolCalls) > 0:
			text := ""
			if m.Content != "" {
				text = "Thought: " + m.Content + "\n"
			}
			m = llm.Assistant(text + "Action: " + describeCalls(m.ToolCalls))
		}
		t.sent = append(t.sent, m)
	}
}

func describeCalls(calls []llm.ToolCall) string {
	lines := make([]string, len(calls))
	for i, call := range calls {
		lines[i] = call.Name + " " + call.Arguments
	}
	return strings.Join(lines, "\n")
}

func (t *transcript) request() llm.Request {
	if t.inText {
		return llm.Request{Messages: slices.Clip(t.sent), Stop: []string{"\nObservation:"}}
	}
	return llm.Request{Messages: slices.Clip(t.sent), Tools: t.specs}
}

func (t *transcript) reminder() string {
	if t.inText {
		return `Write either "Action:" with a tool and its JSON, or "Final Answer:" with the answer.`
	}
	return "Call a tool, or give your final answer."
}

// shrink shortens turns, the oldest first and the latest only as far as it must,
// until they fit in limit bytes. It reports whether it saved anything. The opening,
// with the question, is never touched.
func (t *transcript) shrink(limit int) bool {
	before := t.size
	for _, floor := range []int{200, 40} {
		for i := 0; i < len(t.turns) && t.size > limit; i++ {
			m := &t.turns[i]
			if i == len(t.turns)-1 && floor < 200 {
				break
			}
			if short := clip(m.Content, max(floor, len(m.Content)-(t.size-limit)-40)); len(short) < len(m.Content) {
				t.size, m.Content = t.size-len(m.Content)+len(short), short
			}
		}
	}
	if t.size < before {
		t.sent = slices.Clone(t.sent[:t.opened]) // earlier requests keep their messages
		t.render(t.turns)
	}
	return t.size < before
}

// advise adds a remark to the latest result.
func (t *transcript) advise(text string) {
	last := len(t.turns) - 1
	t.turns[last].Content, t.size = t.turns[last].Content+text, t.size+len(text)
	t.sent[len(t.sent)-1].Content += text
}

// history lists the calls and their results, each pair once.
func (t *transcript) history() string {
	var b strings.Builder
	var waiting []llm.ToolCall
	seen := map[string]bool{}
	for _, m := range t.turns {
		if m.Role == llm.RoleAssistant {
			waiting = m.ToolCalls
		} else if m.Role == llm.RoleTool && len(waiting) > 0 {
			result, _, _ := strings.Cut(m.Content, "\n(You have made this call")
			line := fmt.Sprintf("- %s → %s\n", describeCalls(waiting[:1]), result)
			if waiting = waiting[1:]; !seen[line] {
				seen[line] = true
				b.WriteString(line)
			}
		}
	}
	return cmp.Or(strings.TrimSpace(b.String()), "(none)")
}
