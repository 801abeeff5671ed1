package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// A Trace is the outcome of a run, and the record of how it came about. It
// round-trips through JSON, in a versioned format; it prints as a tree; and it
// logs as a summary that holds no text of the user's or the model's.
type Trace struct {
	Question string `json:"question"`
	// Answer is the short value that can be compared and voted on. A long open-ended
	// reply has no such thing, and then Answer is the whole of Text.
	Answer string `json:"answer"`
	// Text is the final reply for a person. The working is in Steps.
	Text string `json:"text"`
	// Citations are the IDs of the task's Passages that the reply or its working cites.
	Citations []string `json:"citations,omitempty"`
	// Partial marks the best so far of a run that ended in an error.
	Partial    bool       `json:"partial,omitempty"`
	Confidence Confidence `json:"confidence"`
	// Probabilities has the model's own for each option of a choice, if the server gives them.
	// They add up to 1, and are not calibrated.
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	// Tally is the vote that the answer came from, if any.
	Tally
	// Stop says why the run ended, and Error is the text of its error.
	Stop  StopReason `json:"stop"`
	Error string     `json:"error,omitempty"`

	// Strategy is the name of the outermost strategy. If the task did not name it,
	// Class is what the classifier said, and Route names the route that fitted.
	Strategy string `json:"strategy"`
	Class    *Class `json:"class,omitempty"`
	Route    string `json:"route,omitempty"`

	// Defaults is a stamp of the default prompts and routes that the run used. It selects nothing.
	Defaults int `json:"defaults,omitempty"`

	// ID identifies a run that called tools, across resumes.
	ID string `json:"id,omitempty"`
	// Inputs has a digest of the question, history, document, passages and images of such a run,
	// by which a resumed run knows that it has the same.
	Inputs map[string]string `json:"inputs,omitempty"`
	// JournalEntries is how many entries of Engine.Journal hold all that this trace does, or 0.
	JournalEntries int `json:"journal_entries,omitempty"`
	// Pending lists the tool calls that the run waits on. InDoubt lists the side
	// effects that began and have no known result, which someone should check.
	Pending []ToolRequest `json:"pending,omitempty"`
	InDoubt []ToolRequest `json:"in_doubt,omitempty"`

	Steps []Step `json:"steps,omitempty"`
	// Messages is the chat with this turn added, for the next Task.History: the question,
	// the calls to the task's tools with their results, and the reply. Earlier turns may
	// have been compacted; see [Memory].
	Messages []llm.Message `json:"messages,omitempty"`

	// Usage includes that of the runs that this one resumes.
	Usage    Usage         `json:"usage"`
	Start    time.Time     `json:"start"`
	Duration time.Duration `json:"duration_ns"`
}

// A StopReason says why a run or a strategy ended.
type StopReason string

// The reasons for stopping.
const (
	StopAnswered   StopReason = "answered"
	StopDontKnow   StopReason = "dont_know"  // the model said so
	StopQuestion   StopReason = "question"   // the model asked the user something
	StopNoAnswer   StopReason = "no_answer"  // the reply held none in the Format
	StopCutOff     StopReason = "cut_off"    // the reply reached its token limit
	StopFiltered   StopReason = "filtered"   // the model or a filter refused
	StopBudget     StopReason = "budget"     // see [ErrBudget]
	StopLimit      StopReason = "limit"      // a strategy's own, such as ReAct.MaxSteps; also [ErrBudget]
	StopUnverified StopReason = "unverified" // see [ErrUnverified]
	StopUnsure     StopReason = "unsure"     // see [ErrUnsure]
	StopStuck      StopReason = "stuck"      // see [ErrStuck]
	StopPaused     StopReason = "paused"     // see [ErrPaused]
	StopCancelled  StopReason = "cancelled"  // the caller's context ended
	StopRunning    StopReason = "running"    // the trace is a checkpoint
	StopError      StopReason = "error"      // anything else, such as a failed call
)

// stopFor returns the reason for stopping that follows from err.
func stopFor(err error) StopReason {
	switch {
	case err == nil:
		return StopAnswered
	case errors.Is(err, ErrPaused):
		return StopPaused
	case errors.Is(err, ErrBudget):
		return StopBudget
	case errors.Is(err, ErrUnverified):
		return StopUnverified
	case errors.Is(err, ErrUnsure):
		return StopUnsure
	case errors.Is(err, ErrStuck):
		return StopStuck
	case errors.Is(err, ErrNoAnswer):
		return StopNoAnswer
	case errors.Is(err, context.Canceled):
		return StopCancelled
	}
	return StopError
}

// A Saving says what a tuning for cost did in one run; see package tune.
type Saving struct {
	// AnsweredBy names the stage whose answer stands.
	AnsweredBy string `json:"answered_by"`
	// Saved is the strong model's mean cost for a task, less what this one cost with its audit. It may be negative.
	Saved float64 `json:"saved"`
	// Audited reports that the strong model has answered too, and Differs that its answer was another.
	Audited bool `json:"audited,omitempty"`
	Differs bool `json:"differs,omitempty"`
}

// A Step is a node of a trace. Which fields are set depends on its Kind.
type Step struct {
	Kind  StepKind `json:"kind"`
	Label string   `json:"label,omitempty"`
	// Name is that of the strategy or the tool. In a step that classifies, it is the name that
	// [Engine.Strategy] knows the chosen strategy by, and Class and Route are as in a Trace.
	Name  string `json:"name,omitempty"`
	Class *Class `json:"class,omitempty"`
	Route string `json:"route,omitempty"`
	// Input is a tool's arguments, or the last message of a call, of which the
	// middle is left out beyond 8 KiB. For a nested Engine it is a digest of its inputs.
	Input string `json:"input,omitempty"`
	// Text is a reply, a tool's result, a thought or a note.
	Text       string     `json:"text,omitempty"`
	Answer     string     `json:"answer,omitempty"`
	Confidence Confidence `json:"confidence,omitzero"`
	// Saving is set in the note with which a tuning for cost ends its work.
	Saving *Saving `json:"saving,omitempty"`
	// Images go with a tool's result; see [AttachImages].
	Images []llm.Image `json:"images,omitempty"`
	Tally
	Stop  StopReason `json:"stop,omitempty"`
	Error string     `json:"error,omitempty"`
	Fate  Fate       `json:"fate,omitempty"`
	// SideEffect marks a call to a tool that is not ReadOnly.
	SideEffect bool `json:"side_effect,omitempty"`
	// Approved marks a call to a tool that a person has allowed.
	Approved bool `json:"approved,omitempty"`
	// Proposed has the model's arguments, if that person has changed them to Input.
	Proposed string `json:"proposed,omitempty"`
	// Retry marks a call that asks again, since the reply before it could not be used.
	Retry bool `json:"retry,omitempty"`
	// Unfinished marks a step that was still going on when the trace was made.
	Unfinished bool `json:"unfinished,omitempty"`
	// Replayed marks a call whose result came from the trace that was resumed.
	Replayed bool `json:"replayed,omitempty"`
	// Aside marks a note that repeats what a call has said, or is only a guess. An
	// account of the run for a person can leave it out.
	Aside bool `json:"aside,omitempty"`
	// Hash identifies the request of a call or the task of a nested Engine, and is the ID of a tool call.
	// A call that follows a side effect may have none, since its label is enough to find it.
	Hash string `json:"hash,omitempty"`

	// These describe a call.
	Model     string          `json:"model,omitempty"`
	Thinking  string          `json:"thinking,omitempty"`
	ToolCalls []llm.ToolCall  `json:"tool_calls,omitempty"`
	Provider  json.RawMessage `json:"provider,omitempty"`
	Finish    llm.Finish      `json:"finish,omitempty"`
	Warnings  []string        `json:"warnings,omitempty"`
	// LogProbs and Probabilities are as [Run.Generate] returns them.
	LogProbs      []llm.Token        `json:"logprobs,omitempty"`
	Probabilities map[string]float64 `json:"probabilities,omitempty"`

	// Usage includes that of the steps under this one.
	Usage    Usage         `json:"usage,omitzero"`
	Start    time.Time     `json:"start,omitzero"`
	Duration time.Duration `json:"duration_ns,omitempty"`
	Steps    []Step        `json:"steps,omitempty"`
}

// A StepKind says what a [Step] is. More kinds may be added.
type StepKind string

// The kinds of step.
const (
	StepClassify StepKind = "classify" // Text is the class, why, and the route
	StepStrategy StepKind = "strategy"
	StepBranch   StepKind = "branch"  // one of Run.Each, or a nested Engine
	StepCall     StepKind = "call"    // to a model
	StepTool     StepKind = "tool"    // a call to a tool
	StepVerify   StepKind = "verify"  // a call to Task.Verify
	StepThought  StepKind = "thought" // one step of a model's reasoning
	StepTree     StepKind = "tree"    // a search, with its thoughts under it
	StepTodo     StepKind = "todo"    // a Supervisor's list, with its items under it
	StepEarlier  StepKind = "earlier" // a resumed run's calls that were not used again or, if Unfinished, not reached
	StepMemory   StepKind = "memory"  // the chat so far is compacted
	StepFinish   StepKind = "finish"  // the branch of Run.Race with this label is the next to have finished
	StepNote     StepKind = "note"    // a decision of the strategy's
)

// A Fate is what became of a step.
type Fate string

// The fates. A thought without one was kept and not chosen, and a tool call without
// one ran as usual.
const (
	FateChosen  Fate = "chosen"   // a thought on the path to the answer
	FatePruned  Fate = "pruned"   // a thought that scored too low
	FateMerged  Fate = "merged"   // a thought that repeats another
	FateFailed  Fate = "failed"   // a thought or a to-do that led to no good result
	FateDone    Fate = "done"     // a to-do
	FatePending Fate = "pending"  // a tool call that waits for approval, or a to-do for its turn
	FateDenied  Fate = "denied"   // a tool call
	FateInDoubt Fate = "in_doubt" // a side effect that began, and has no known result
	FateDetour  Fate = "detour"   // a new call to the model in a resumed run that has stored side effects ahead
)

// Usage counts every call, failed and cancelled ones too.
type Usage struct {
	Calls        int `json:"calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CachedTokens and CacheWriteTokens are parts of InputTokens, and ThinkingTokens of OutputTokens.
	CachedTokens     int     `json:"cached_tokens,omitempty"`
	CacheWriteTokens int     `json:"cache_write_tokens,omitempty"`
	ThinkingTokens   int     `json:"thinking_tokens,omitempty"`
	Cost             float64 `json:"cost,omitempty"`
	// Unreported counts the calls whose tokens are unknown, and Unpriced those to
	// a model with no price. Above zero, the sums here are only a floor.
	Unreported int `json:"unreported,omitempty"`
	Unpriced   int `json:"unpriced,omitempty"`
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Calls:            u.Calls + v.Calls,
		InputTokens:      u.InputTokens + v.InputTokens,
		OutputTokens:     u.OutputTokens + v.OutputTokens,
		CachedTokens:     u.CachedTokens + v.CachedTokens,
		CacheWriteTokens: u.CacheWriteTokens + v.CacheWriteTokens,
		ThinkingTokens:   u.ThinkingTokens + v.ThinkingTokens,
		Cost:             u.Cost + v.Cost,
		Unreported:       u.Unreported + v.Unreported,
		Unpriced:         u.Unpriced + v.Unpriced,
	}
}

// isOf reports whether t is a trace of question, in which JSON may have replaced invalid bytes.
func (t *Trace) isOf(question string) bool {
	return t.Question == question || t.Question == strings.ToValidUTF8(question, "\uFFFD")
}

// summarize fills in what follows from t's steps.
func (t *Trace) summarize() {
	t.Usage = sumUsage(t.Steps)
	t.listRequests(t.Steps)
}

func (t *Trace) listRequests(steps []Step) {
	for i := range steps {
		switch step := &steps[i]; {
		case step.Kind == StepTool && step.Fate == FatePending && t.Partial:
			t.Pending = append(t.Pending, step.request())
		case step.Fate == FateInDoubt:
			t.InDoubt = append(t.InDoubt, step.request())
		}
		t.listRequests(steps[i].Steps)
	}
}

func (s *Step) request() ToolRequest {
	return ToolRequest{ID: s.Hash, Label: s.Label, Name: s.Name, Arguments: s.Input}
}

func copySteps(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Steps = copySteps(steps[i].Steps)
	}
	return steps
}

// sumUsage adds usage up in the order of the steps, and not in the order in which
// calls happened to end, so that equal runs have equal costs to the last bit.
func sumUsage(steps []Step) (sum Usage) {
	for i := range steps {
		if s := &steps[i]; s.Kind != StepCall {
			s.Usage = sumUsage(s.Steps)
		}
		sum = sum.Add(steps[i].Usage)
	}
	return sum
}

// All yields every step of the tree, each before the steps under it.
func (t *Trace) All() iter.Seq[Step] {
	return func(yield func(Step) bool) { walk(t.Steps, yield) }
}

func walk(steps []Step, yield func(Step) bool) bool {
	for _, s := range steps {
		if !yield(s) || !walk(s.Steps, yield) {
			return false
		}
	}
	return true
}

// Storing.

var traceFormat = store.Format{Name: "reasoning-trace", Version: 1}

type traceFields Trace // without the methods

// MarshalJSON adds the members "format" and "version".
func (t Trace) MarshalJSON() ([]byte, error) { return traceFormat.Marshal(traceFields(t)) }

// UnmarshalJSON reads a trace of this release or an earlier one.
func (t *Trace) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var fields traceFields
	if err := traceFormat.Unmarshal(data, &fields); err != nil {
		return fmt.Errorf("reasoning: %w", err)
	}
	*t = Trace(fields)
	return nil
}

// Save writes t to a JSON file, which it replaces in one step.
func (t *Trace) Save(path string) error { return store.Save(path, t) }

// LoadTrace reads a file that [Trace.Save] wrote.
func LoadTrace(path string) (*Trace, error) { return store.Load[Trace](path) }

// Printing and logging.

// String returns the trace as a tree for a terminal, a line for each step. Long
// text is cut short and control characters are escaped; the JSON has it all.
func (t Trace) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Question: %s\n", textutil.Line(t.Question, 2*lineWidth))
	writeSteps(&b, t.Steps, "", "")
	head := "Answer"
	if t.Partial {
		head = "Partial answer"
	}
	fmt.Fprintf(&b, "%s: %s\n", head, cmp.Or(textutil.Line(t.Answer, 2*lineWidth), "(none)"))
	if t.Partial {
		fmt.Fprintf(&b, "Stopped: %s\n", textutil.Line(string(t.Stop)+": "+t.Error, 4*lineWidth))
	}
	fmt.Fprintf(&b, "Confidence: %s\n", textutil.Line(t.Confidence.String(), lineWidth))
	fmt.Fprintf(&b, "Usage: %v, %v", t.Usage, rounded(t.Duration))
	return b.String()
}

const lineWidth = 160

func writeSteps(b *strings.Builder, steps []Step, indent, parent string) {
	for i, s := range steps {
		branch, below := "├─ ", "│  "
		if i == len(steps)-1 {
			branch, below = "└─ ", "   "
		}
		if s.Kind == StepCall && i+1 < len(steps) && steps[i+1].Kind == StepThought {
			s.Text = "" // the thoughts that follow say the same
		}
		b.WriteString(indent + branch + s.line(parent) + "\n")
		writeSteps(b, s.Steps, indent+below, s.Label)
	}
}

// String describes the step in one line, without the steps under it.
func (s Step) String() string { return s.line("") }

// line describes a step under one with the label parent.
func (s Step) line(parent string) string {
	name := s.title(parent)
	if facts := s.facts(); len(facts) > 0 {
		name += " (" + strings.Join(facts, ", ") + ")"
	}
	line := textutil.Line(name, 2*lineWidth)
	if s.Answer != "" {
		line += " = " + textutil.Line(s.Answer, lineWidth/2)
	}
	text := []string{s.Text}
	for _, call := range s.ToolCalls {
		text = append(text, call.Name)
	}
	if shown := textutil.Line(strings.Join(text, " → "), lineWidth); shown != "" {
		line += ": " + shown
	}
	// An error is shown where it arose, and not again in each step above.
	if s.Error != "" && !slices.ContainsFunc(s.Steps, func(kid Step) bool { return kid.Error == s.Error }) {
		line += " ✗ " + textutil.Line(strings.TrimPrefix(s.Error, "reasoning: "), lineWidth)
	}
	return line
}

func (s Step) title(parent string) string {
	segment := strings.TrimPrefix(strings.TrimPrefix(s.Label, parent), "/")
	switch s.Kind {
	case StepCall:
		return strings.TrimSpace("call " + segment)
	case StepTool:
		return "tool " + s.Name + " " + textutil.Line(s.Input, lineWidth/2)
	case StepStrategy, StepBranch, StepClassify, StepVerify:
		return segment
	}
	return cmp.Or(s.Name, string(s.Kind))
}

func (s Step) facts() []string {
	var facts []string
	add := func(holds bool, fact string) {
		if holds {
			facts = append(facts, fact)
		}
	}
	isCall, isTool, hasCalls := s.Kind == StepCall, s.Kind == StepTool, s.Usage.Calls > 1
	add(isCall, s.Usage.tokens())
	add(s.Finish == llm.FinishLength, "cut off")
	add(s.Finish == llm.FinishFiltered, "filtered")
	add(hasCalls && !isTool && s.Kind != StepEarlier, s.Usage.String())
	add(s.Confidence.Basis != "" && s.Kind != StepStrategy, s.Confidence.String())
	add(rounded(s.Duration) > 0 && (isCall || isTool || hasCalls), rounded(s.Duration).String())
	add(s.Fate != "", string(s.Fate))
	add(s.Replayed, "replayed")
	add(s.Unfinished, "unfinished")
	return append(facts, s.Warnings...)
}

// String returns text such as "3 calls, 120+85 tokens, cost 0.0012".
func (u Usage) String() string {
	s := textutil.Count(u.Calls, "call") + ", " + u.tokens()
	if u.Unpriced < u.Calls && u.Unreported < u.Calls {
		s += fmt.Sprintf(", cost %s%.4g", atLeast(u.Unpriced+u.Unreported > 0), u.Cost)
	}
	return s
}

func (u Usage) tokens() string {
	if u.Calls > 0 && u.Unreported == u.Calls {
		return "tokens unknown"
	}
	return fmt.Sprintf("%s%d+%d tokens", atLeast(u.Unreported > 0), u.InputTokens, u.OutputTokens)
}

func atLeast(floor bool) string {
	if floor {
		return "at least "
	}
	return ""
}

func rounded(d time.Duration) time.Duration {
	if d >= time.Second {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Millisecond)
}

// LogValue implements [slog.LogValuer].
func (t Trace) LogValue() slog.Value {
	attrs := []slog.Attr{
		slog.String("strategy", t.Strategy),
		slog.String("stop", string(t.Stop)),
		slog.Bool("partial", t.Partial),
	}
	if t.Class != nil {
		attrs = append(attrs, slog.String("level", string(t.Class.Level)))
	}
	if c := t.Confidence.checked(); c.Basis != BasisNone {
		attrs = append(attrs, slog.Float64("confidence", c.Value), slog.String("basis", string(c.Basis)))
	}
	return slog.GroupValue(append(attrs, slog.Duration("duration", t.Duration), slog.Any("usage", t.Usage))...)
}

// LogValue implements [slog.LogValuer].
func (u Usage) LogValue() slog.Value {
	attrs := []slog.Attr{
		slog.Int("calls", u.Calls),
		slog.Int("input_tokens", u.InputTokens),
		slog.Int("output_tokens", u.OutputTokens),
	}
	if u.Unreported > 0 {
		attrs = append(attrs, slog.Int("unreported", u.Unreported))
	}
	if u.Unpriced < u.Calls {
		attrs = append(attrs, slog.Float64("cost", u.Cost))
	}
	return slog.GroupValue(attrs...)
}
