package reasoning

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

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
