package reasoning

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"time"

	"github.com/reasoning/reasoning/internal/stored"
	"github.com/reasoning/reasoning/llm"
)

// A Trace is the outcome of a run, and the record of how it came about. It
// round-trips through JSON, in a versioned format; it prints as a tree; and it
// logs as a summary that holds no text of the user's or the model's.
type Trace struct {
	Question string `json:"question"`
	// Answer is the short value that can be compared and voted on. A long free
	// reply has no such thing, and then Answer is the whole of Text.
	Answer string `json:"answer"`
	// Text is the final reply for a person. The working is in Steps.
	Text string `json:"text"`
	// Partial marks the best so far of a run that ended in an error.
	Partial    bool       `json:"partial,omitempty"`
	Confidence Confidence `json:"confidence"`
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

	// ID identifies a run that called tools, across resumes.
	ID string `json:"id,omitempty"`
	// Pending lists the tool calls that a paused run waits on. InDoubt lists the side
	// effects that began and have no known result, which someone should check.
	Pending []ToolRequest `json:"pending,omitempty"`
	InDoubt []ToolRequest `json:"in_doubt,omitempty"`

	Steps []Step `json:"steps,omitempty"`
	// Messages is the chat with this turn added, for the next Task.History.
	Messages []llm.Message `json:"messages,omitempty"`

	// Usage includes that of the runs that this one resumes.
	Usage    Usage         `json:"usage"`
	Start    time.Time     `json:"start"`
	Duration time.Duration `json:"duration_ns"`
}

// A Step is a node of a trace. Which fields are set depends on its Kind.
type Step struct {
	Kind  StepKind `json:"kind"`
	Label string   `json:"label,omitempty"`
	// Name is that of the strategy or the tool.
	Name string `json:"name,omitempty"`
	// Input is a tool's arguments, or the last message of a call, of which the
	// middle is left out beyond 8 KiB.
	Input string `json:"input,omitempty"`
	// Text is a reply, a tool's result, a thought or a note.
	Text       string     `json:"text,omitempty"`
	Answer     string     `json:"answer,omitempty"`
	Confidence Confidence `json:"confidence,omitzero"`
	Tally
	Stop  StopReason `json:"stop,omitempty"`
	Error string     `json:"error,omitempty"`
	Fate  Fate       `json:"fate,omitempty"`
	// Unfinished marks a step that was still going on when the trace was made.
	Unfinished bool `json:"unfinished,omitempty"`
	// Replayed marks a call whose result came from the trace that was resumed.
	Replayed bool `json:"replayed,omitempty"`
	// Hash identifies the request of a call, and is the ID of a tool call.
	Hash string `json:"hash,omitempty"`

	// These describe a call.
	Model     string          `json:"model,omitempty"`
	Thinking  string          `json:"thinking,omitempty"`
	ToolCalls []llm.ToolCall  `json:"tool_calls,omitempty"`
	Provider  json.RawMessage `json:"provider,omitempty"`
	Finish    llm.Finish      `json:"finish,omitempty"`
	Warnings  []string        `json:"warnings,omitempty"`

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
	StepEarlier  StepKind = "earlier" // calls from before a resume that were not used again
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
)

// Usage counts every call, failed and cancelled ones too.
type Usage struct {
	Calls        int `json:"calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CachedTokens is part of InputTokens, and ThinkingTokens of OutputTokens.
	CachedTokens   int     `json:"cached_tokens,omitempty"`
	ThinkingTokens int     `json:"thinking_tokens,omitempty"`
	Cost           float64 `json:"cost,omitempty"`
	// Unreported counts the calls whose tokens are unknown, and Unpriced those to
	// a model with no price. Above zero, the sums here are only a floor.
	Unreported int `json:"unreported,omitempty"`
	Unpriced   int `json:"unpriced,omitempty"`
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Calls + v.Calls, u.InputTokens + v.InputTokens, u.OutputTokens + v.OutputTokens, u.CachedTokens + v.CachedTokens,
		u.ThinkingTokens + v.ThinkingTokens, u.Cost + v.Cost, u.Unreported + v.Unreported, u.Unpriced + v.Unpriced}
}

// snapshot returns the trace as it stands.
func (r *Run) snapshot(task Task, result Result, err error, start time.Time) *Trace {
	s := r.session
	t := &Trace{
		Question: task.Question, Answer: result.Answer, Text: result.Text, Confidence: result.Confidence.checked(), Tally: result.Tally,
		Stop: cmp.Or(result.Stop, stopFor(err)), Messages: slices.Clip(task.History), Start: wallClock(start), Duration: time.Since(start),
	}
	if err != nil {
		t.Partial, t.Error = true, err.Error()
	} else {
		t.Answer = cmp.Or(t.Answer, t.Text)
	}
	if t.Text != "" {
		t.Messages = append(t.Messages, llm.User(task.Question, task.Images...), llm.Assistant(t.Text))
	}
	s.tree.Lock()
	defer s.tree.Unlock()
	t.Strategy, t.Class, t.Route, t.ID, t.Steps = s.strategy, s.class, s.route, s.job.id, s.root.steps()
	if s.root.parent == nil {
		t.Steps = append(t.Steps, s.job.leftovers()...)
	}
	t.Usage = sumUsage(t.Steps)
	walk(t.Steps, func(step Step) bool {
		if step.Kind == StepTool && step.Fate == FatePending && t.Stop == StopPaused {
			t.Pending = append(t.Pending, step.request())
		} else if step.Fate == FateInDoubt {
			t.InDoubt = append(t.InDoubt, step.request())
		}
		return true
	})
	return t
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

const (
	traceFormat  = "reasoning-trace"
	traceVersion = 1
)

type traceFields Trace // without the methods

// MarshalJSON adds the members "format" and "version".
func (t Trace) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
		traceFields
	}{traceFormat, traceVersion, traceFields(t)})
}

// UnmarshalJSON reads a trace of this release or an earlier one.
func (t *Trace) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var fields traceFields
	if err := stored.Decode(data, traceFormat, traceVersion, &fields); err != nil {
		return fmt.Errorf("reasoning: %w", err)
	}
	*t = Trace(fields)
	return nil
}

// Save writes t to a JSON file, which it replaces in one step.
func (t *Trace) Save(path string) error { return stored.Save(path, t) }

// LoadTrace reads a file that [Trace.Save] wrote.
func LoadTrace(path string) (*Trace, error) { return stored.Load[Trace](path) }

// LogValue implements [slog.LogValuer].
func (t Trace) LogValue() slog.Value {
	attrs := []slog.Attr{slog.String("strategy", t.Strategy), slog.String("stop", string(t.Stop)), slog.Bool("partial", t.Partial)}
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
	attrs := []slog.Attr{slog.Int("calls", u.Calls), slog.Int("input_tokens", u.InputTokens), slog.Int("output_tokens", u.OutputTokens)}
	if u.Unreported > 0 {
		attrs = append(attrs, slog.Int("unreported", u.Unreported))
	}
	if u.Unpriced < u.Calls {
		attrs = append(attrs, slog.Float64("cost", u.Cost))
	}
	return slog.GroupValue(attrs...)
}
