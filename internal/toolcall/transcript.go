package toolcall

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// A Transcript is the conversation of a tool loop, which it can put to the model in either protocol.
type Transcript struct {
	Prompts prompt.Renderer
	Specs   []llm.ToolSpec

	inText bool
	turns  []llm.Message // after the question, in the native form
	size   int           // of their content
	sent   []llm.Message // the opening and the turns, as the model gets them

	remarks map[int]string   // what was added to each result that repeats another, by its turn
	shrunk  [len(floors)]int // how many of the first turns are down to each floor
}

// usualTurns is room for a few rounds, so that a short loop does not copy its turns.
const usualTurns = 6

// Open sets the protocol and the messages that lead up to the loop. The turns so far stay.
func (t *Transcript) Open(opening []llm.Message, inText bool) {
	t.inText = inText
	t.sent = slices.Grow(opening, usualTurns)
	for _, turn := range t.turns {
		t.sent = append(t.sent, t.render(turn))
	}
}

// InText reports whether the text protocol is in use.
func (t *Transcript) InText() bool { return t.inText }

// Turns returns those after the opening, in the native form.
func (t *Transcript) Turns() []llm.Message { return t.turns }

// Size returns the bytes in the turns.
func (t *Transcript) Size() int { return t.size }

// Example shows the text protocol in chat turns.
func (t *Transcript) Example() []llm.Message {
	turns := []llm.Message{
		llm.User(t.Prompts.Render("react.example.question", nil)),
		llm.Assistant(t.Prompts.Render("react.example.action", nil)),
		llm.User(t.Prompts.Render("react.example.observation", nil)),
		llm.Assistant(t.Prompts.Render("react.example.answer", nil)),
	}
	more := strings.Split(t.Prompts.Render("react.example.more", nil), "\n---\n")
	for i := 0; i+1 < len(more); i += 2 {
		turns = append(turns, llm.User(more[i]), llm.Assistant(more[i+1]))
	}
	return turns
}

// Request returns the request for the model's next turn.
func (t *Transcript) Request() llm.Request {
	if t.inText {
		return llm.Request{Messages: slices.Clip(t.sent), Stop: []string{"\nObservation:"}}
	}
	return llm.Request{Messages: slices.Clip(t.sent), Tools: t.Specs}
}

// Add appends a turn.
func (t *Transcript) Add(turn llm.Message) {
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
func (t *Transcript) render(turn llm.Message) llm.Message {
	if t.inText {
		return chat.InText(t.Prompts, turn)
	}
	return turn
}

// rewrite changes the content of a turn. No request that was sent may share t.sent.
func (t *Transcript) rewrite(at int, content string) {
	t.size += len(content) - len(t.turns[at].Content)
	t.turns[at].Content = content
	t.sent[len(t.sent)-len(t.turns)+at] = t.render(t.turns[at])
}

// DropImages puts a note in place of the images in results, and reports whether there were any.
func (t *Transcript) DropImages() (dropped bool) {
	t.sent = slices.Clone(t.sent)
	for at, turn := range t.turns {
		if len(turn.Images) > 0 {
			t.turns[at].Images = nil
			t.rewrite(at, chat.WithoutImages(t.Prompts, turn).Content)
			dropped = true
		}
	}
	return dropped
}

// SendBack adds a reply that was of no use, and tells the model why.
func (t *Transcript) SendBack(turn llm.Message, problem *prompt.Feedback) {
	told := t.Prompts.RenderError(problem)
	switch {
	case t.inText && problem.Name == "problem.unclear_call":
		// Told so by the user, a small model apologises, in more words beside the call.
		told = t.Prompts.Render("tool.error", prompt.Values{"error": told})
		told = t.Prompts.Render("react.observation", prompt.Values{"result": told})
	case t.inText:
		told = t.Prompts.Render("react.retry_text", prompt.Values{"problem": told})
	default:
		told = t.Prompts.Render("react.retry", prompt.Values{"problem": told})
	}
	t.Add(textutil.AsTurn(turn, t.Prompts.Render("retry.empty_turn", nil)))
	t.Add(llm.User(told))
}

// Remark adds a line to the latest result, which has not been sent yet.
func (t *Transcript) Remark(line string) {
	last := len(t.turns) - 1
	t.rewrite(last, t.turns[last].Content+"\n"+line)
	if _, repeats := t.remarks[last]; repeats {
		t.remarks[last] += "\n" + line
	}
}

// RemarkRepeated tells the model that the latest result is one that it has had before.
func (t *Transcript) RemarkRepeated() {
	if t.remarks == nil {
		t.remarks = map[int]string{}
	}
	t.remarks[len(t.turns)-1] = ""
	t.Remark(t.Prompts.Render("react.repeated", nil))
}

// floors are the sizes in bytes that turns shrink to: all to the first before any to the second.
var floors = [...]int{200, 40}

// Shrink shortens turns, the oldest first and the latest only as far as it must,
// until they fit in limit bytes. It reports whether it saved anything. The opening,
// with the question, is never touched.
func (t *Transcript) Shrink(limit int) bool {
	const markSize = 40 // about that of the note on what is left out
	before := t.size
	for pass, floor := range floors {
		end := len(t.turns) - pass // the latest stays above the second floor
		for at := t.shrunk[pass]; at < end && t.size > limit; at++ {
			content := t.turns[at].Content
			keep := max(floor, len(content)-(t.size-limit)-markSize)
			short := t.Prompts.Clip(content, keep)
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

// History lists the calls and their results, each pair once.
func (t *Transcript) History() string {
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
		return t.Prompts.Render("react.no_history", nil)
	}
	return strings.TrimSpace(b.String())
}

// HasUntriedTool reports whether there is one that no turn has called.
func (t *Transcript) HasUntriedTool() bool {
	tried := map[string]bool{}
	for _, turn := range t.Turns() {
		for _, call := range turn.ToolCalls {
			tried[call.Name] = true
		}
	}
	return slices.ContainsFunc(t.Specs, func(tool llm.ToolSpec) bool { return !tried[tool.Name] })
}

// EndsInResult reports whether the latest turn is a tool's.
func (t *Transcript) EndsInResult() bool {
	turns := t.Turns()
	return len(turns) > 0 && turns[len(turns)-1].Role == llm.RoleTool
}

// DropLatestRound takes back the latest results, and the turn that asked for them.
func (t *Transcript) DropLatestRound() {
	for isResult := true; isResult; {
		last := len(t.turns) - 1
		isResult = t.turns[last].Role == llm.RoleTool
		t.size -= turnSize(t.turns[last])
		t.turns = t.turns[:last]
		delete(t.remarks, last)
	}
	t.shrunk = [len(floors)]int{}
}
