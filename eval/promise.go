package eval

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning"
)

// A Promise is an error rate that [reasoning.Guarantee] has found a threshold for.
type Promise struct {
	MaxError      float64 `json:"max_error"`
	Risk          float64 `json:"risk"`
	MinConfidence float64 `json:"min_confidence"`
	// Questions counts those that it rests on. Of these, Answered reach the threshold, and Wrong are wrong.
	Questions int `json:"questions"`
	Answered  int `json:"answered"`
	Wrong     int `json:"wrong"`
}

// String says what is guaranteed, and what that assumes.
func (p Promise) String() string {
	return fmt.Sprintf("With a MinConfidence of %.4g, %s of the questions are answered (%d of %d, with %d wrong). "+
		"With a chance of %.4g%% or more, at most %.4g%% of such answers are wrong. "+
		"That assumes the same model and settings, right labels, and new questions that are drawn like these.",
		p.MinConfidence, percent(share(p.Answered, p.Questions)), p.Answered, p.Questions, p.Wrong, 100*(1-p.Risk), 100*p.MaxError)
}

// FitWithin returns a Fit of one strategy, with a Promise that at most maxError of the
// answers which it lets through are wrong, with a chance of at least 1-risk.
//
// It takes a strategy whose confidence is evidence, such as a vote or a probability. If there are several, or
// only chains, whose confidence must be calibrated, a third of the questions go to choosing
// and calibrating, and the guarantee rests on the others. A question that repeats counts once.
func (r *Report) FitWithin(maxError, risk float64) (*Fit, error) {
	if r.Unfinished {
		return nil, errUnfinished
	}
	candidates, needCalibration := r.withConfidence()
	if len(candidates) == 0 {
		return nil, errors.New("eval: a guarantee needs a strategy with a confidence, other than auto; measure fullvote too")
	}
	fit := &Fit{Questions: r.Summary(candidates[0]).Questions, Strategy: candidates[0], Answer: r.asked.answer}
	fit.CoversTools = slices.ContainsFunc(r.Results, func(r Result) bool { return r.HadTools })
	spare := func(*Result) bool { return true }
	if len(candidates) > 1 || needCalibration {
		spare = func(r *Result) bool { return !isForFitting(r) }
		fit.Strategy = slices.MaxFunc(candidates, func(a, b string) int {
			return cmp.Compare(mostWithin(r.outcomes(a, isForFitting), maxError), mostWithin(r.outcomes(b, isForFitting), maxError))
		})
	}
	if needCalibration {
		var err error
		if fit.Calibration, err = reasoning.FitCalibration(r.outcomes(fit.Strategy, isForFitting)); err != nil {
			return nil, fmt.Errorf("%w, or measure fullvote, which needs none", err)
		}
	}

	outcomes := r.outcomes(fit.Strategy, spare)
	for i := range outcomes {
		outcomes[i].Confidence = fit.Calibration.Apply(outcomes[i].Confidence)
	}
	threshold, err := reasoning.Guarantee(outcomes, maxError, risk)
	if err != nil {
		return nil, fmt.Errorf("%w (%s, on %d of the %d questions)", err, fit.Strategy, len(outcomes), r.Questions)
	}
	fit.Promise = &Promise{MaxError: maxError, Risk: risk, MinConfidence: threshold, Questions: len(outcomes)}
	for _, o := range outcomes {
		isEvidence := o.Confidence.Calibrated || o.Confidence.Basis != reasoning.BasisStructure
		if isEvidence && o.Confidence.Value >= threshold {
			fit.Promise.Answered++
			if !o.Right {
				fit.Promise.Wrong++
			}
		}
	}
	fit.setConditions(r.Results, r.asked)
	if at := slices.IndexFunc(outcomes, func(o reasoning.Graded) bool { return o.Confidence.Value >= threshold }); !needCalibration {
		fit.Conditions.Basis = outcomes[at].Confidence.Basis
	}
	return fit, nil
}

// withConfidence returns the strategies whose confidence is evidence as it is, or if there
// are none, those whose confidence must be calibrated first. "auto" is none of them, since a
// MinConfidence changes its route.
func (r *Report) withConfidence() (strategies []string, needCalibration bool) {
	var chains []string
	for _, s := range r.Strategies {
		isEvidence := func(rel Reliability) bool { return rel.Basis != reasoning.BasisStructure }
		switch {
		case s.Strategy == "auto":
		case slices.ContainsFunc(s.Confidence, isEvidence):
			strategies = append(strategies, s.Strategy)
		case len(s.Confidence) > 0:
			chains = append(chains, s.Strategy)
		}
	}
	if strategies == nil {
		return chains, true
	}
	return strategies, false
}

// isForFitting picks a third of the questions, by their text, so that repeats are on one side.
func isForFitting(r *Result) bool { return sha256.Sum256([]byte(words(r.Question)))[0]%3 == 0 }

// outcomes returns those of a strategy, with their raw confidence: a calibration that the
// Engine had may have been fitted on these very questions. A run that ended in an error of
// any kind has none, since it is never let through.
func (r *Report) outcomes(strategy string, take func(*Result) bool) []reasoning.Graded {
	var outcomes []reasoning.Graded
	seen := map[string]bool{}
	// The same text under another key has another document or history, and is no repeat.
	firstSpelling := map[[2]string]string{}
	for i := range r.Results {
		result := &r.Results[i]
		if result.Strategy != strategy || result.Outcome == OutcomeError || seen[result.Key] || !take(result) {
			continue
		}
		seen[result.Key] = result.Key != ""
		gist := [2]string{words(result.Question), result.Expected}
		firstSpelling[gist] = cmp.Or(firstSpelling[gist], result.Question)
		if firstSpelling[gist] != result.Question {
			continue
		}
		c := result.Confidence
		if c.Calibrated || c.Stale {
			c = reasoning.Confidence{Value: c.Raw, Basis: c.Basis}
		}
		if endedBadly := result.Error != "" && result.Stop != reasoning.StopUnsure; endedBadly || !result.hasConfidence() {
			c = reasoning.Confidence{}
		}
		outcomes = append(outcomes, reasoning.Graded{Confidence: c, Right: result.right()})
	}
	return outcomes
}

// mostWithin returns how many outcomes the best threshold lets through, if the errors
// that are seen are to be within maxError.
func mostWithin(outcomes []reasoning.Graded, maxError float64) (most int) {
	slices.SortFunc(outcomes, func(a, b reasoning.Graded) int { return cmp.Compare(b.Confidence.Value, a.Confidence.Value) })
	wrong := 0
	for i, o := range outcomes {
		if !o.Right {
			wrong++
		}
		isLastOfItsValue := i == len(outcomes)-1 || outcomes[i+1].Confidence.Value < o.Confidence.Value
		if isLastOfItsValue && o.Confidence.Value > 0 && share(wrong, i+1) <= maxError {
			most = i + 1
		}
	}
	return most
}
