package reasoning

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// A Task is a question, with all that is needed to answer it. Only Question is
// required.
type Task struct {
	Question string
	// Format is what the answer must look like. Default: anything.
	Format Format
	// Strategy, if set, is used without classifying the task.
	Strategy Strategy

	// Instructions is the system prompt.
	Instructions string
	// History is the chat so far, usually the Messages of the previous Trace.
	History []llm.Message
	// Images go with the question.
	Images []llm.Image
	// Document is a text that the question is about.
	Document string
	// Passages are what the answer is to rest on. The model is asked to cite them by their
	// IDs, which Trace.Citations then lists, and is asked again if it makes one up. If it
	// says that they hold no answer, the run ends in [ErrNoAnswer]. An answer in JSON or
	// code is not searched for either.
	Passages []Passage
	// Notes is what is known so far. It is shown just before the question, and is
	// how one strategy hands its findings to another.
	Notes string
	// Examples are worked examples for [FewShotCoT].
	Examples []Example
	// Tools are what the model may call.
	Tools []Tool
	// RepeatSideEffects lets strategies that make competing attempts, such as a vote,
	// use tools that are not ReadOnly, which may then run once for each attempt.
	RepeatSideEffects bool

	// HighStakes asks for a more careful, and dearer, route.
	HighStakes bool
	// Verify checks a result, and its error says what is wrong. A run whose
	// result does not pass ends in [ErrUnverified]. Strategies that make several
	// attempts use it to choose between them, and may call it concurrently.
	Verify func(ctx context.Context, result Result) error
	// MinConfidence, from 0 to 1, makes a run with less end in [ErrUnsure], so that
	// you can hand the task to a person. The structure of one chain counts only if
	// it is calibrated.
	MinConfidence float64
	// Reasks is how often a model is asked again for a reply that could not be
	// used. Default 1; negative: never.
	Reasks int
	// Budget overrides the fields of the Engine's that it sets.
	Budget Budget

	// Resume is the trace or the last checkpoint of an earlier run of this same task.
	// The calls in it are not made again, and do not count against the budget. Once it has a
	// side effect, its course is followed even if instructions, prompts, tools or limits have
	// changed, and the Question, History, Document, Passages and Images must be the same.
	Resume *Trace
	// Decisions answers the requests in Resume.Pending, by their IDs. Another ID is an error.
	Decisions map[string]Decision
	// ID makes the IDs of tool calls depend on it, and not on chance, so that they are
	// the same even if the task is started afresh. It must be this task's alone.
	ID string

	prompts *prompt.Set // set by a Run that words a document or passages in its own way
}

// An Example is a question with a worked answer.
type Example struct {
	Question string   `json:"question"`
	Steps    []string `json:"steps,omitempty"`
	Answer   string   `json:"answer"`
}

// Sub returns a part of t, for a strategy to solve on the way to its answer. It
// keeps the instructions, tools and context, but not Format, Verify or Strategy.
func (t Task) Sub(question string) Task {
	return Task{
		Question:          question,
		Instructions:      t.Instructions,
		History:           t.History,
		Images:            t.Images,
		Document:          t.Document,
		Passages:          t.Passages,
		Notes:             t.Notes,
		Examples:          t.Examples,
		Tools:             t.Tools,
		RepeatSideEffects: t.RepeatSideEffects,
		Reasks:            t.Reasks,
		prompts:           t.prompts,
	}
}

// WithNotes returns t with notes added after those that it has.
func (t Task) WithNotes(notes string) Task {
	t.Notes = strings.TrimSpace(t.Notes + "\n\n" + notes)
	return t
}

// Prompt returns the messages that put text to the model in t's setting: the
// instructions, any turns given, the history, and then text with the document,
// the passages, the notes and the images.
func (t Task) Prompt(text string, turns ...llm.Message) []llm.Message {
	system, history := t.systemPrompt()
	if t.Notes != "" {
		text = t.Notes + "\n\n" + text
	}
	if len(t.Passages) > 0 {
		text = t.showPassages() + "\n\n" + text
	}
	if t.Document != "" {
		text = prompt.From(t.prompts).Render("document", prompt.Values{"document": t.Document}) + "\n\n" + text
	}
	messages := make([]llm.Message, 0, len(turns)+len(history)+2)
	if system != "" {
		messages = append(messages, llm.System(system))
	}
	messages = append(messages, turns...)
	messages = append(messages, history...)
	return append(messages, llm.User(text, t.Images...))
}

// systemPrompt joins the instructions and the system messages that open the history,
// since many chat templates allow only one. It returns the rest of the history too.
func (t Task) systemPrompt() (system string, history []llm.Message) {
	history = t.History
	if len(history) == 0 || history[0].Role != llm.RoleSystem {
		return t.Instructions, history
	}
	joined := []byte(t.Instructions)
	for len(history) > 0 && history[0].Role == llm.RoleSystem {
		if content := history[0].Content; content != t.Instructions {
			joined = append(joined, "\n\n"...)
			joined = append(joined, content...)
			joined = bytes.TrimSpace(joined)
		}
		history = history[1:]
	}
	return string(joined), history
}

// maxQuestion is the longest question, in bytes. No model reads more; a longer
// text belongs in Task.Document.
const maxQuestion = 16 << 20

// Validate reports what would keep t from being solved, such as an empty question or
// two tools of one name. An Engine and a Run call it before they begin.
func (t Task) Validate() error {
	switch {
	case len(t.Question) > maxQuestion:
		return errors.New("reasoning: the question is over 16 MiB; put long text in Task.Document")
	case strings.TrimSpace(t.Question) == "" && len(t.Images) == 0:
		return errors.New("reasoning: the question is empty; set Task.Question")
	case t.Resume != nil && !t.Resume.isOf(t.Question):
		return errors.New("reasoning: Task.Resume is the trace of another question; resume with the same task")
	case !(t.MinConfidence >= 0 && t.MinConfidence <= 1):
		return fmt.Errorf("reasoning: Task.MinConfidence is %g; use a value from 0 to 1", t.MinConfidence)
	}
	return cmp.Or(t.Format.validate(), t.Budget.validate(), validateTools(t.Tools), validatePassages(t.Passages))
}

// checkRepeatable returns an error if solving t twice could repeat a side effect.
func (t Task) checkRepeatable() error {
	for _, tool := range t.Tools {
		if !tool.ReadOnly && !t.RepeatSideEffects {
			return repeatError{tool: tool.Name}
		}
	}
	return nil
}

func (t Task) reasks() int { return max(0, cmp.Or(t.Reasks, 1)) }
