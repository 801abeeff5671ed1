package eval

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
)

// A Result is how one strategy did on one question.
type Result struct {
	ID       string  `json:"id"`
	Strategy string  `json:"strategy"`
	Outcome  Outcome `json:"outcome"`
	// Model is the Engine's, if it names one.
	Model    string `json:"model,omitempty"`
	Question string `json:"question,omitempty"`
	Expected string `json:"expected,omitempty"`
	Answer   string `json:"answer,omitempty"`
	// Stop and Error are those of the trace, or Error is the grader's.
	Stop  reasoning.StopReason `json:"stop,omitempty"`
	Error string               `json:"error,omitempty"`
	// Level is what [reasoning.RuleClassifier] makes of the question.
	Level reasoning.Level `json:"level,omitempty"`
	// HadTools reports that the question was offered some.
	HadTools   bool                 `json:"had_tools,omitempty"`
	Confidence reasoning.Confidence `json:"confidence,omitzero"`
	Usage      reasoning.Usage      `json:"usage"`
	Duration   time.Duration        `json:"duration_ns"`
	// Key is a hash of the question and the setup.
	Key string `json:"key,omitempty"`
}

// An Outcome is the grade of a run.
type Outcome string

// The outcomes. The best answer of a run that reached a limit is graded like any other.
const (
	OutcomeRight    Outcome = "right"
	OutcomeWrong    Outcome = "wrong"
	OutcomeNoAnswer Outcome = "no_answer" // the model gave none; Stop says why
	OutcomeError    Outcome = "error"     // a call or the grader failed
)

// fill completes r from a run. It returns the error behind an OutcomeError.
func (r *Result) fill(ctx context.Context, grade func(context.Context, Question, *reasoning.Trace) (bool, error),
	q Question, trace *reasoning.Trace, runErr error) (err error) {
	r.Answer, r.Stop, r.Error = strings.Clone(trace.Answer), trace.Stop, trace.Error // or it would keep the whole reply alive
	r.Confidence, r.Usage, r.Duration = trace.Confidence, trace.Usage, trace.Duration

	right := false
	switch {
	case runErr != nil && (ctx.Err() != nil || trace.Stop == reasoning.StopError || trace.Stop == reasoning.StopPaused || trace.Stop == reasoning.StopCancelled):
		err = runErr
	case trace.Answer == "":
		r.Outcome = OutcomeNoAnswer
		return nil
	case grade == nil:
		right = q.Accepts(trace.Answer)
	default:
		if right, err = grade(ctx, q, trace); err != nil {
			err = fmt.Errorf("eval: the grader failed: %w", err)
		}
	}
	switch {
	case err != nil:
		r.Outcome, r.Error = OutcomeError, cmp.Or(err.Error(), r.Error)
	case right:
		r.Outcome = OutcomeRight
	default:
		r.Outcome = OutcomeWrong
	}
	return err
}

func (r *Result) right() bool { return r.Outcome == OutcomeRight }
