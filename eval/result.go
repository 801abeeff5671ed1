package eval

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
)

// A Result is how one strategy did on one question.
type Result struct {
	ID       string  `json:"id"`
	Strategy string  `json:"strategy"`
	Outcome  Outcome `json:"outcome"`
	// Model, OtherModels and Prompts are the [reasoning.Conditions] of its run.
	Model       string   `json:"model,omitempty"`
	OtherModels []string `json:"other_models,omitempty"`
	Prompts     string   `json:"prompts,omitempty"`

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
	Scoring    Scoring              `json:"scoring,omitempty"`
	// Text and Working are the reply's, with KeepReplies.
	Text    string `json:"text,omitempty"`
	Working string `json:"working,omitempty"`
	// Preference says how a [Judge] of Pairs finds the reply beside that of the strategy Rival.
	Preference Preference `json:"preference,omitempty"`
	Rival      string     `json:"rival,omitempty"`
	// Key is a hash of the question and the setup.
	Key string `json:"key,omitempty"`
	// Definition is a hash of the strategy and the grader, where those are your own.
	Definition string `json:"definition,omitempty"`
}

// An Outcome is the grade of a run.
type Outcome string

// The outcomes. The best answer of a run that reached a limit is graded like any other.
const (
	OutcomeRight    Outcome = "right"
	OutcomeWrong    Outcome = "wrong"
	OutcomeNoAnswer Outcome = "no_answer" // the model gave none; Stop says why
	OutcomeError    Outcome = "error"     // a call or the grader failed
	OutcomeReplied  Outcome = "replied"   // it is not graded, but has a Preference
)

// check refuses an outcome that a report would not know how to count.
func (o Outcome) check() error {
	if !slices.Contains([]Outcome{OutcomeRight, OutcomeWrong, OutcomeNoAnswer, OutcomeError, OutcomeReplied}, o) {
		return fmt.Errorf("the outcome %q is none of right, wrong, no_answer, error and replied", textutil.Line(string(o), 40))
	}
	return nil
}

// A Scoring says what more than right or wrong there is to a result.
type Scoring string

// The scorings.
const (
	ScoringClass  Scoring = "class"  // the answers are labels, which may be confused
	ScoringFields Scoring = "fields" // they are JSON objects
	ScoringPair   Scoring = "pair"   // it is compared with a rival's, and has no part in accuracy
)

// describe gives r what a run says of itself.
func (r *Result) describe(trace *reasoning.Trace, keepReply bool) {
	r.Answer = strings.Clone(trace.Answer) // or it would keep the whole reply alive
	r.Stop, r.Error = trace.Stop, trace.Error
	r.Confidence, r.Usage, r.Duration = trace.Confidence, trace.Usage, trace.Duration
	for step := range trace.All() {
		isOther := step.Kind == reasoning.StepCall && r.Model != "" && step.Model != r.Model && step.Model != ""
		if isOther && !slices.Contains(r.OtherModels, step.Model) {
			r.OtherModels = append(r.OtherModels, step.Model)
		}
	}
	if keepReply {
		r.Text, r.Working = trace.Text, workingOf(trace)
	}
}

// workingOf returns the thoughts of the first strategy that came to the trace's answer with any.
func workingOf(trace *reasoning.Trace) string {
	for step := range trace.All() {
		var thoughts []string
		for _, part := range step.Steps {
			if part.Kind == reasoning.StepThought && part.Name == "" {
				thoughts = append(thoughts, part.Text)
			}
		}
		if thoughts != nil && step.Kind == reasoning.StepStrategy && step.Answer == trace.Answer {
			return strings.Join(thoughts, "\n")
		}
	}
	return ""
}

// takeFrom completes r from a stored result with the same key.
func (r *Result) takeFrom(old *Result) {
	asked := *r
	*r = *old
	r.ID, r.Strategy, r.Model, r.Key = asked.ID, asked.Strategy, asked.Model, asked.Key
	r.Question, r.Expected, r.Scoring = asked.Question, asked.Expected, asked.Scoring
}

// conditionsOf returns those of the results that count. Where they differ, it has them
// all with commas between, which no Engine matches.
func conditionsOf(results []Result, counts func(*Result) bool) reasoning.Conditions {
	var models, others, prompts []string
	add := func(list *[]string, names ...string) {
		for _, name := range names {
			if name != "" && !slices.Contains(*list, name) {
				*list = append(*list, name)
			}
		}
	}
	for i := range results {
		if !counts(&results[i]) {
			continue
		}
		add(&models, results[i].Model)
		add(&others, results[i].OtherModels...)
		add(&prompts, results[i].Prompts)
	}
	return reasoning.Conditions{Model: strings.Join(models, ", "), OtherModels: others, Prompts: strings.Join(prompts, ", ")}
}

func (r *Result) right() bool { return r.Outcome == OutcomeRight }
