package reasoning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// This file has the formats whose answer is chosen from a list, and the probability of such an answer.

// YesNo takes yes or no, or true or false. The answer is "yes" or "no". It is asked for as [OneOf] is.
var YesNo = Format{spec: &answer.Spec{Kind: answer.YesNo}}

// OneOf takes one of the options, and the answer is that option as it is written
// here. Options may be letters ("A"), text ("red") or both ("A) red").
//
// Under [Direct] the server gets them as a schema, and Trace.Probabilities has the probability of
// each, if the server gives any. In prose, a model may pick by text, or by a letter that it was shown.
func OneOf(options ...string) Format {
	spec := &answer.Spec{Kind: answer.Choice, Options: answer.Options(options)}
	return Format{spec: spec, detail: strings.Join(options, ", ")}
}

// AnyOf takes a set of the options, which may be empty. The answer is a JSON list of them, as they
// are written and ordered here: ["billing","bug"], or []. It is asked for as [OneOf] is.
func AnyOf(options ...string) Format {
	spec := &answer.Spec{Kind: answer.Set, Options: answer.Options(options)}
	return Format{spec: spec, detail: strings.Join(options, ", ")}
}

// Options returns those of a Format from [OneOf] or [AnyOf], in a new slice, and nil for any other.
func (f Format) Options() []string {
	var names []string
	for _, option := range f.rules().Options {
		names = append(names, option.Name)
	}
	return names
}

// IsSet reports whether f is from [AnyOf].
func (f Format) IsSet() bool { return f.rules().Kind == answer.Set }

func (f Format) isChoice() bool { return f == YesNo || f.IsSet() || f.rules().Kind == answer.Choice }

func (f Format) validateOptions() error {
	name := "OneOf"
	if f.IsSet() {
		name = "AnyOf"
	}
	if len(f.spec.Options) == 0 {
		return errors.New("reasoning: " + name + " needs at least one option")
	}
	for i, option := range f.spec.Options {
		if strings.TrimSpace(option.Name) == "" {
			return fmt.Errorf("reasoning: option %d of %s is empty; give it a name", i+1, name)
		}
	}
	return nil
}

// choiceSchema describes the answer of a Format that isChoice.
func (f Format) choiceSchema() *schema.Schema {
	switch {
	case f == YesNo:
		return schema.OneOf([]string{"yes", "no"})
	case f.IsSet():
		return schema.ListOf(schema.OneOf(f.distinctOptions()))
	}
	return schema.OneOf(f.distinctOptions())
}

func (f Format) distinctOptions() []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(f.Options(), func(option string) bool {
		isRepeat := seen[option]
		seen[option] = true
		return isRepeat
	})
}

// repeatsOptionsOf reports whether f has options that are more than letters, and question lists them all.
func (f Format) repeatsOptionsOf(question string) bool {
	isNew := func(o answer.Option) bool { return !o.HasLetterAndText() || !strings.Contains(question, o.Name) }
	return len(f.rules().Options) > 0 && !slices.ContainsFunc(f.spec.Options, isNew)
}

// isListedIn reports whether f has options, and text lists them as a prompt would.
func (f Format) isListedIn(text string) bool {
	return len(f.rules().Options) > 1 && strings.Contains(text, f.detail)
}

// asShownIn returns f without the letters that task never shows beside its options.
func (f Format) asShownIn(task *Task) Format {
	if len(f.rules().Options) > 0 {
		f.spec = f.spec.ShownIn(task.Question, task.Instructions, task.Document)
	}
	return f
}

// isLabelling reports whether a task asks which labels fit a text. A problem that has to be worked
// out does not, even if its answer is a choice.
func isLabelling(task *Task) bool {
	if !task.Format.isChoice() || slices.ContainsFunc(task.Format.rules().Options, isLettered) {
		return false
	}
	request := classify.Read(task.Question)
	// If the instructions have the labels, the question is only the text that is to get one.
	return request.Options() < 0 && (task.Format.isListedIn(task.Instructions) || !request.NeedsWorking())
}

// withProbabilities gives a result the confidence that its reply's probabilities allow.
func withProbabilities(result Result, f Format, resp *llm.Response) Result {
	const ofAnswer = "answer"
	p, isKnown := resp.Probabilities[result.Answer]
	switch {
	case f.typed != nil:
		return withFieldProbabilities(result, f, resp.Probabilities)
	case f.IsSet():
		p, isKnown = resp.Probabilities[ofAnswer]
	case isKnown:
		result.Probabilities = resp.Probabilities
	}
	if isKnown {
		result.Confidence = Confidence{Value: p, Basis: BasisProbability}
	}
	return result
}

// orElseVote has a vote of s give the confidence that task asks for, if the first attempt has none that counts.
func (e *Engine) orElseVote(first attempt, s Strategy, task *Task) attempt {
	var alone Result
	return orElse(func(ctx context.Context, run *Run) (_ Result, whyNext string, err error) {
		alone, err = first(ctx, run.WithDrafts())
		isComparable := alone.Answer != "" && !task.Format.isCode()
		canBeVotedOn := err == nil && isComparable && task.isRepeatable() && !isVote(s)
		if !canBeVotedOn || e.canBeHeldToThreshold(alone.Confidence) {
			return alone, "", err
		}
		why := "one reply is too little evidence"
		switch {
		case alone.Confidence.Basis == BasisProbability:
			why = "the threshold was not measured on probabilities"
		case task.Format.isChoice():
			why = "the server gives no probabilities, or none that tell anything"
		}
		return alone, why + ", so the confidence comes from a vote", nil
	}, func(ctx context.Context, run *Run) (Result, error) {
		return run.start(ctx, SelfConsistency{Of: s, First: &alone}, task)
	})
}

// canBeHeldToThreshold reports whether c is evidence that e's MinConfidence speaks of, or else that no vote would be.
func (e *Engine) canBeHeldToThreshold(c Confidence) bool {
	if !e.Calibration.covers(BasisVotes) {
		return true
	}
	if c.Basis == BasisProbability {
		return e.Calibration.covers(BasisProbability)
	}
	return e.Calibration.Apply(c).isEvidence()
}
