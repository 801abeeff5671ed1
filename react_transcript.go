package reasoning

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// A transcript is the conversation of a tool loop, which it can put to the model in
// either protocol.
type transcript struct {
	prompts prompt.Renderer
	inText  bool
	specs   []llm.ToolSpec
	hidden  []string      // the names of those that the text protocol does not list for now
	turns   []llm.Message // after the question, in the native form
	size    int           // of their content
	sent    []llm.Message // the opening and the turns, as the model gets them

	remarks map[int]string   // what was added to each result that repeats another, by its turn
	shrunk  [len(floors)]int // how many of the first turns are down to each floor
}

// usualTurns is room for a few rounds, so that a short loop does not copy its turns.
const usualTurns = 6

// speak writes the opening for a protocol, and keeps the turns so far.
func (l *loop) speak(protocol Protocol) {
	l.inText = protocol == ProtocolText
	task, question := l.task, l.task.Question
	var example []llm.Message
	if l.inText {
		tools := toolcall.Describe(l.prompts, l.specs)
		task.Instructions += "\n\n" + l.prompts.Render("react.protocol", prompt.Values{"tools": tools})
	}
	if l.inText && l.TextTemplate == "" {
		example = l.example()
		question = l.prompts.Render("react.question", prompt.Values{"question": l.withFirstUse(question)})
		question = l.listTools() + "\n\n" + question
	}
	if l.Think {
		task.Instructions += "\n\n" + l.prompts.Render("react.think", nil)
	}
	task.Instructions = strings.TrimSpace(task.Instructions)
	if !task.Format.IsZero() {
		question += "\n\n" + l.prompts.Render("react.format", prompt.Values{"description": l.run.Wording(task).Description})
	}
	l.sent = slices.Grow(task.Prompt(question, example...), usualTurns)
	for _, turn := range l.turns {
		l.sent = append(l.sent, l.render(turn))
	}
}

// example shows the text protocol in chat turns.
func (t *transcript) example() []llm.Message {
	turns := []llm.Message{
		llm.User(t.prompts.Render("react.example.question", nil)),
		llm.Assistant(t.prompts.Render("react.example.action", nil)),
		llm.User(t.prompts.Render("react.example.observation", nil)),
		llm.Assistant(t.prompts.Render("react.example.answer", nil)),
	}
	more := strings.Split(t.prompts.Render("react.example.more", nil), "\n---\n")
	for i := 0; i+1 < len(more); i += 2 {
		turns = append(turns, llm.User(more[i]), llm.Assistant(more[i+1]))
	}
	return turns
}

func (t *transcript) listTools() string {
	isHidden := func(tool llm.ToolSpec) bool { return slices.Contains(t.hidden, tool.Name) }
	listed := slices.DeleteFunc(slices.Clone(t.specs), isHidden)
	return t.prompts.Render("react.tools", prompt.Values{"tools": toolcall.Describe(t.prompts, listed)})
}

func (t *transcript) request() llm.Request {
	if t.inText {
		return llm.Request{Messages: slices.Clip(t.sent), Stop: []string{"\nObservation:"}}
	}
	return llm.Request{Messages: slices.Clip(t.sent), Tools: t.specs}
}

func (t *transcript) add(turn llm.Message) {
	if t.turns == nil {
		t.turns = make([]llm.Message, 0, usualTurns)
	}
	t.turns = append(t.turns, turn)
	t.sent = append(t.sent, t.render(turn))
	t.size += turnSize(turn)
}

func turnSize(turn llm.Message) int {
	size := len(turn.Content)
	for _, call := range turn.ToolCalls {
		size += len(call.Name) + 1 + len(call.Arguments)
	}
	return size
}

// render returns a turn as the model gets it.
func (t *transcript) render(turn llm.Message) llm.Message {
	if t.inText {
		return chat.InText(t.prompts, turn)
	}
	return turn
}

// rewrite changes the content of a turn. No request that was sent may share t.sent.
func (t *transcript) rewrite(at int, content string) {
	t.size += len(content) - len(t.turns[at].Content)
	t.turns[at].Content = content
	t.sent[len(t.sent)-len(t.turns)+at] = t.render(t.turns[at])
}

// dropImages puts a note in place of the images in results, and reports whether there were any.
func (t *transcript) dropImages() (dropped bool) {
	t.sent = slices.Clone(t.sent)
	for at, turn := range t.turns {
		if len(turn.Images) > 0 {
			t.turns[at].Images = nil
			t.rewrite(at, chat.WithoutImages(t.prompts, turn).Content)
			dropped = true
		}
	}
	return dropped
}

// nudge adds a reply that was of no use, and tells the model why.
func (t *transcript) nudge(turn llm.Message, problem *prompt.Feedback) {
	told := t.prompts.RenderError(problem)
	switch {
	case t.inText && problem.Name == "problem.unclear_call":
		// Told so by the user, a small model apologises, in more words beside the call.
		told = t.prompts.Render("tool.error", prompt.Values{"error": told})
		told = t.prompts.Render("react.observation", prompt.Values{"result": told})
	case t.inText:
		told = t.prompts.Render("react.retry_text", prompt.Values{"problem": told})
	default:
		told = t.prompts.Render("react.retry", prompt.Values{"problem": told})
	}
	t.add(textutil.AsTurn(turn, t.prompts.Render("retry.empty_turn", nil)))
	t.add(llm.User(told))
}

// remark adds a line to the latest result, which has not been sent yet.
func (t *transcript) remark(line string) {
	last := len(t.turns) - 1
	t.rewrite(last, t.turns[last].Content+"\n"+line)
	if _, repeats := t.remarks[last]; repeats {
		t.remarks[last] += "\n" + line
	}
}

// remarkRepeated tells the model that the latest result is one that it has had before.
func (t *transcript) remarkRepeated() {
	if t.remarks == nil {
		t.remarks = map[int]string{}
	}
	t.remarks[len(t.turns)-1] = ""
	t.remark(t.prompts.Render("react.repeated", nil))
}

// floors are the sizes in bytes that turns shrink to: all to the first before any to the second.
var floors = [...]int{200, 40}

// shrink shortens turns, the oldest first and the latest only as far as it must,
// until they fit in limit bytes. It reports whether it saved anything. The opening,
// with the question, is never touched.
func (t *transcript) shrink(limit int) bool {
	const markSize = 40 // about that of the note on what is left out
	before := t.size
	for pass, floor := range floors {
		end := len(t.turns) - pass // the latest stays above the second floor
		for at := t.shrunk[pass]; at < end && t.size > limit; at++ {
			content := t.turns[at].Content
			keep := max(floor, len(content)-(t.size-limit)-markSize)
			short := t.prompts.Clip(content, keep)
			switch {
			case len(short) < len(content):
				if t.size == before {
					t.sent = append(make([]llm.Message, 0, len(t.sent)+usualTurns), t.sent...)
				}
				t.rewrite(at, short)
			case keep == floor && at == t.shrunk[pass]:
				t.shrunk[pass]++
			}
		}
	}
	return t.size < before
}

// history lists the calls and their results, each pair once.
func (t *transcript) history() string {
	var b strings.Builder
	var waiting []llm.ToolCall
	seen := map[string]bool{}
	for at, turn := range t.turns {
		if turn.Role == llm.RoleAssistant {
			waiting = turn.ToolCalls
		}
		if turn.Role != llm.RoleTool || len(waiting) == 0 {
			continue
		}
		result := strings.TrimSuffix(turn.Content, t.remarks[at])
		line := "- " + chat.DescribeCalls(waiting[:1]) + " → " + result + "\n"
		waiting = waiting[1:]
		if !seen[line] {
			seen[line] = true
			b.WriteString(line)
		}
	}
	if b.Len() == 0 {
		return t.prompts.Render("react.no_history", nil)
	}
	return strings.TrimSpace(b.String())
}
