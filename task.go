package reasoning

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/textutil"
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

	// HighStakes asks for a more careful route, which costs more.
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

	prompts            *prompt.Set // set by a Run that renders a document or passages in its own way
	hasExamplesInNotes bool        // by Engine.NearestExamples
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
	case len(t.Decisions) > 0 && t.Resume == nil && t.Question == "":
		return errors.New("reasoning: there are Decisions, but no run is paused; it may have been decided already")
	case strings.TrimSpace(t.Question) == "" && len(t.Images) == 0:
		return errors.New("reasoning: the question is empty; set Task.Question")
	case t.Resume != nil && !t.Resume.isOf(t.Question):
		return errors.New("reasoning: Task.Resume is the trace of another question; resume with the same task, " +
			"or give that run up by setting Task.Resume or Conversation.Open to nil")
	case !(t.MinConfidence >= 0 && t.MinConfidence <= 1):
		return fmt.Errorf("reasoning: Task.MinConfidence is %g; use a value from 0 to 1", t.MinConfidence)
	}
	return cmp.Or(t.Format.validate(), t.Budget.validate(), validateTools(t.Tools), validatePassages(t.Passages))
}

// isRepeatable reports whether t can be solved twice without repeating a side effect against the user's wish.
func (t Task) isRepeatable() bool { return t.checkRepeatable() == nil }

// checkRepeatable returns an error unless t is repeatable.
func (t Task) checkRepeatable() error {
	for _, tool := range t.Tools {
		if !tool.ReadOnly && !t.RepeatSideEffects {
			return repeatError{tool: tool.Name}
		}
	}
	return nil
}

func (t Task) reasks() int { return max(0, cmp.Or(t.Reasks, 1)) }

// Passages.

// A Passage is a text that an answer may rest on, such as a search has found.
type Passage struct {
	// ID is what the model cites it by. Keep it short. It has up to 200 bytes, and no
	// square or angle bracket, quotation mark or line break.
	ID   string `json:"id"`
	Text string `json:"text"`
}

// maxPassageBytes is the most that a task's passages may hold together. No model reads more.
const maxPassageBytes = 16 << 20

func validatePassages(passages []Passage) error {
	if len(passages) == 0 {
		return nil
	}
	seen := make(map[string]bool, len(passages))
	for i, p := range passages {
		switch {
		case strings.TrimSpace(p.ID) == "":
			return fmt.Errorf("reasoning: passage %d has no ID; give it one to be cited by", i+1)
		case len(p.ID) > 200 || strings.ContainsAny(p.ID, "[]<>\"\r\n") || p.ID != strings.TrimSpace(p.ID):
			return fmt.Errorf("reasoning: the passage ID %q cannot be cited; use up to 200 bytes, "+
				"with no brackets, quotation marks, line breaks or outer blanks", textutil.Clip(p.ID, 80))
		case seen[p.ID]:
			return fmt.Errorf("reasoning: two passages have the ID %q; rename one", p.ID)
		}
		seen[p.ID] = true
	}
	if sizeOf(passages) > maxPassageBytes {
		return errors.New("reasoning: the passages are over 16 MiB; retrieve those that bear on the question")
	}
	return nil
}

func sizeOf(passages []Passage) (bytes int) {
	for _, p := range passages {
		bytes += len(p.ID) + len(p.Text)
	}
	return bytes
}

func (t Task) passageIDs() []string {
	ids := make([]string, len(t.Passages))
	for i, p := range t.Passages {
		ids[i] = p.ID
	}
	return ids
}

// listIDs writes the first of some IDs as they are cited.
func listIDs(ids []string) string {
	const most = 10
	list := "[" + strings.Join(ids[:min(len(ids), most)], "], [") + "]"
	if len(ids) > most {
		list += ", …"
	}
	return list
}

// passageTag matches what would end a passage early, or forge another.
var passageTag = lazy.Regexp(`(?i)<(\s*/?\s*passage)`)

func (t Task) showPassages() string {
	prompts := prompt.From(t.prompts)
	shown := make([]string, len(t.Passages))
	for i, p := range t.Passages {
		escaped := passageTag().ReplaceAllString(p.Text, "&lt;$1")
		shown[i] = prompts.Render("passage", prompt.Values{"id": p.ID, "text": escaped})
	}
	name := "passages"
	if len(t.Tools) > 0 {
		name = "passages.with_tools"
	}
	return prompts.Render(name, prompt.Values{"passages": strings.Join(shown, "\n"), "ids": listIDs(t.passageIDs())})
}

// Digests, by which a resumed run knows its task.

// inputs returns a digest of each thing that the user has asked about, by the name of its
// field. Instructions, prompts and tools are not among them, since those change with a deploy.
// The digests are stored, so the way that they are made never changes.
func (t *Task) inputs() map[string]string {
	var turns, passages []string
	_, messages := chat.CutInstructions(t.History)
	for _, m := range messages {
		images := digest(imageParts(m.Images)...)
		turns = append(turns, string(m.Role), m.Content, chat.DescribeCalls(m.ToolCalls), images)
	}
	for _, p := range t.Passages {
		passages = append(passages, p.ID, p.Text)
	}
	inputs := map[string]string{"Question": digest(t.Question)}
	add := func(name string, parts []string) {
		if len(parts) > 0 {
			inputs[name] = digest(parts...)
		}
	}
	add("History", turns)
	add("Passages", passages)
	add("Images", imageParts(t.Images))
	if t.Document != "" {
		inputs["Document"] = digest(t.Document)
	}
	return inputs
}

func imageParts(images []llm.Image) (parts []string) {
	for _, image := range images {
		parts = append(parts, fmt.Sprintf("%x", sha256.Sum256(image.Data)), image.URL)
	}
	return parts
}

// digest identifies some texts, also after JSON has replaced what is not UTF-8 in them.
func digest(texts ...string) string {
	data := make([]byte, 0, 256)
	for _, text := range texts {
		text = strings.Map(func(r rune) rune { return r }, text) // replaces each bad byte, as JSON does
		data = append(append(strconv.AppendInt(data, int64(len(text)), 10), ':'), text...)
	}
	return textutil.Digest(data)
}

// changedInputs names the inputs in which two tasks differ.
func changedInputs(was, is map[string]string) (names []string) {
	all := maps.Clone(was)
	maps.Copy(all, is)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if was[name] != is[name] {
			names = append(names, "Task."+name)
		}
	}
	return names
}

// Budgets.

// A Budget limits a run and all that is nested in it. A zero field inherits: a
// task's from its Engine, a nested run's from the run around it, and otherwise
// it takes its default. A negative field is unlimited, within the run around it.
type Budget struct {
	// MaxCalls limits model calls, and is never exceeded. A call counts once,
	// however often the client retries it. If the limit is above one, the last
	// call is reserved for the final answer, until there is one. Default 200.
	MaxCalls int
	// MaxTokens limits input and output tokens together. The calls in flight can
	// exceed it. Where a server reports no usage, four bytes count as a token.
	// Default 2,000,000.
	MaxTokens int
	// MaxCost is like MaxTokens, in the currency of Engine.Prices. A call to a
	// model without a price is refused. Default: none.
	MaxCost float64
	// Timeout limits the whole run. Default 30 minutes.
	Timeout time.Duration
	// MaxParallel limits the model calls in flight. Default 16.
	MaxParallel int
	// MaxToolCalls limits calls to tools, and is never exceeded. Default: five for
	// each of MaxCalls and at least 1000, and none if MaxCalls is unlimited.
	MaxToolCalls int `json:",omitempty"`
}

// or returns b with the fields that it leaves zero taken from other.
func (b Budget) or(other Budget) Budget {
	return Budget{
		MaxCalls:     cmp.Or(b.MaxCalls, other.MaxCalls),
		MaxTokens:    cmp.Or(b.MaxTokens, other.MaxTokens),
		MaxCost:      cmp.Or(b.MaxCost, other.MaxCost),
		Timeout:      cmp.Or(b.Timeout, other.Timeout),
		MaxParallel:  cmp.Or(b.MaxParallel, other.MaxParallel),
		MaxToolCalls: cmp.Or(b.MaxToolCalls, other.MaxToolCalls),
	}
}

func (b Budget) withDefaults() Budget {
	b = b.or(Budget{MaxCalls: 200, MaxTokens: 2_000_000, Timeout: 30 * time.Minute, MaxParallel: 16})
	if b.MaxToolCalls == 0 && b.MaxCalls > 0 {
		b.MaxToolCalls = max(1000, 5*min(b.MaxCalls, math.MaxInt/5))
	}
	return b
}

func (b Budget) limits() runstate.Limits {
	return runstate.Limits{
		Calls: b.MaxCalls, Tokens: b.MaxTokens, Cost: b.MaxCost, Parallel: b.MaxParallel, ToolCalls: b.MaxToolCalls,
	}
}

func (b Budget) validate() error {
	if math.IsNaN(b.MaxCost) {
		return errors.New("reasoning: Budget.MaxCost is NaN; use 0 for no cap")
	}
	return nil
}

// A Price is what a million tokens cost, in a currency of your choice.
type Price struct {
	Input, Output float64
	// CachedInput is for input that the server had cached. Default: Input.
	CachedInput float64
	// CacheWrite is for input that it puts in its cache. Default: Input.
	CacheWrite float64 `json:",omitempty"`
	// LongInput and LongOutput replace Input and Output in a call whose input has more than
	// LongAbove tokens. The cache's rates rise in step with Input.
	LongAbove             int     `json:",omitempty"`
	LongInput, LongOutput float64 `json:",omitempty"`
}

func (p Price) of(u llm.Usage) float64 {
	cached := min(u.CachedTokens, u.InputTokens)
	written := min(u.CacheWriteTokens, u.InputTokens-cached)
	input := float64(u.InputTokens-cached-written) * p.Input
	input += float64(cached) * cmp.Or(p.CachedInput, p.Input)
	input += float64(written) * cmp.Or(p.CacheWrite, p.Input)
	if p.LongAbove > 0 && u.InputTokens > p.LongAbove {
		if p.Input > 0 && p.LongInput > 0 {
			input *= p.LongInput / p.Input
		}
		p.Output = cmp.Or(p.LongOutput, p.Output)
	}
	return (input + float64(u.OutputTokens)*p.Output) / 1e6
}

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("%v: the time limit of %v was reached; raise Budget.Timeout", ErrBudget, time.Duration(e))
}

func (timeoutError) Unwrap() []error { return []error{ErrBudget, context.DeadlineExceeded} }
