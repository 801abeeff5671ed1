package tune

import (
	"fmt"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/textutil"
)

// A Report is what came of a [Tuner]'s Run.
type Report struct {
	// Tuning is nil unless it was measurably more accurate in the test.
	Tuning *Tuning
	// Test has the strategies "untuned" and "tuned". It is nil if no change won on the validation rows.
	Test *eval.Report
	// PromiseErr says why a Tuning lacks the guarantee that was asked for.
	PromiseErr error
	// Notes say what may make results from the Dir differ from new ones.
	Notes  []string
	Trials []Trial
	Usage  reasoning.Usage
}

// A Trial is one change that was tried.
type Trial struct {
	Name             string
	Right, Questions int
	Kept             bool
	// Verdict says in words what became of it.
	Verdict string
	// Usage is that of the whole Run up to its end.
	Usage reasoning.Usage
}

// String returns text such as "16 nearest examples: 71 of 100 right, kept (300 calls and 91200 tokens so far)".
func (t Trial) String() string {
	var parts []string
	if t.Questions > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d right", t.Right, t.Questions))
	}
	if t.Verdict != "" {
		parts = append(parts, t.Verdict)
	}
	return fmt.Sprintf("%s: %s (%s so far)", textutil.Line(t.Name, 200), strings.Join(parts, ", "), describeUsage(t.Usage))
}

// String says what the test has shown, and what is guaranteed.
func (r *Report) String() string {
	spent := strings.Join(append([]string{"Tuning took " + describeUsage(r.Usage) + "."}, r.Notes...), "\n")
	if r.Test == nil {
		return "No gain: no change won on the validation rows, so nothing is changed.\n" + spent
	}
	var lines []string
	for _, s := range r.Test.Strategies {
		tokens := (s.Usage.InputTokens + s.Usage.OutputTokens) / s.Questions
		lines = append(lines, fmt.Sprintf("%-8s %d of %d test rows right, %.0f%%, on %d tokens each", s.Strategy+":", s.Right, s.Questions, 100*s.Accuracy, tokens))
	}
	lines = append(lines, r.Test.Differences[0].String())
	switch {
	case r.Tuning == nil:
		lines = append(lines, "No gain that can be told from chance, so nothing is changed.")
	case r.PromiseErr != nil:
		lines = append(lines, "There is no guarantee: "+strings.TrimPrefix(r.PromiseErr.Error(), "reasoning: "))
	case r.Tuning.Fit != nil && r.Tuning.Fit.Promise != nil:
		lines = append(lines, r.Tuning.Fit.Promise.String())
	}
	return strings.Join(append(lines, spent), "\n")
}

func describeUsage(u reasoning.Usage) string {
	calls, tokens := textutil.Count(u.Calls, "call"), textutil.Count(u.InputTokens+u.OutputTokens, "token")
	if u.Cost > 0 {
		return fmt.Sprintf("%s, %s and a cost of %.3g", calls, tokens, u.Cost)
	}
	return calls + " and " + tokens
}
