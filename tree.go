package reasoning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/llm"
)

// String returns the trace as a tree for a terminal, a line for each step. Long
// text is cut short and control characters are escaped; the JSON has it all.
func (t Trace) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Question: %s\n", plain.Line(t.Question, 2*lineWidth))
	writeSteps(&b, t.Steps, "", "")
	head := "Answer"
	if t.Partial {
		head = "Partial answer"
	}
	fmt.Fprintf(&b, "%s: %s\n", head, cmp.Or(plain.Line(t.Answer, 2*lineWidth), "(none)"))
	if t.Partial {
		fmt.Fprintf(&b, "Stopped: %s\n", plain.Line(string(t.Stop)+": "+t.Error, 4*lineWidth))
	}
	fmt.Fprintf(&b, "Confidence: %s\n", plain.Line(t.Confidence.String(), lineWidth))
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

func (s Step) line(parent string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(s.Label, parent), "/")
	var facts []string
	switch s.Kind {
	case StepCall:
		name, facts = strings.TrimSpace("call "+name), append(facts, s.Usage.tokens())
		if s.Finish == llm.FinishLength || s.Finish == llm.FinishFiltered {
			facts = append(facts, map[llm.Finish]string{llm.FinishLength: "cut off", llm.FinishFiltered: "filtered"}[s.Finish])
		}
		for _, call := range s.ToolCalls {
			s.Text += " → " + call.Name
		}
	case StepTool:
		name = "tool " + s.Name + " " + plain.Line(s.Input, lineWidth/2)
	case StepStrategy, StepBranch, StepClassify, StepVerify:
		if s.Usage.Calls > 1 {
			facts = append(facts, s.Usage.String())
		}
	default:
		name = cmp.Or(s.Name, string(s.Kind))
	}
	if s.Confidence.Basis != "" && s.Kind != StepStrategy {
		facts = append(facts, s.Confidence.String())
	}
	if rounded(s.Duration) > 0 && (s.Kind == StepCall || s.Kind == StepTool || s.Usage.Calls > 1) {
		facts = append(facts, rounded(s.Duration).String())
	}
	if s.Fate != "" {
		facts = append(facts, string(s.Fate))
	}
	if s.Replayed {
		facts = append(facts, "replayed")
	}
	if s.Unfinished {
		facts = append(facts, "unfinished")
	}
	if facts = append(facts, s.Warnings...); len(facts) > 0 {
		name += " (" + strings.Join(facts, ", ") + ")"
	}
	line := plain.Line(name, 2*lineWidth)
	if s.Answer != "" {
		line += " = " + plain.Line(s.Answer, lineWidth/2)
	}
	if text := plain.Line(s.Text, lineWidth); text != "" {
		line += ": " + text
	}
	// An error is shown where it arose, and not again in each step above.
	if s.Error != "" && !slices.ContainsFunc(s.Steps, func(kid Step) bool { return kid.Error == s.Error }) {
		line += " ✗ " + plain.Line(strings.TrimPrefix(s.Error, "reasoning: "), lineWidth)
	}
	return line
}

// String returns text such as "3 calls, 120+85 tokens, cost 0.0012".
func (u Usage) String() string {
	s := count(u.Calls, "call") + ", " + u.tokens()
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

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func rounded(d time.Duration) time.Duration {
	if d >= time.Second {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Millisecond)
}
