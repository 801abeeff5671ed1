// Package saving replays what several models made of the same rows, to find a cheaper way to the
// answers of the strong one.
package saving

import (
	"math"
	"slices"
	"time"
)

// An Outcome is what one source, such as a model, made of one row.
type Outcome struct {
	// Answer is the same number for those answers to a row that agree. It is 0 if there is none that stands.
	Answer int
	Right  bool
	// Confidence is a probability or a classifier's margin, or 0.
	Confidence float64
	// OutputCost is the part of Cost that is for the OutputTokens.
	Cost, OutputCost            float64
	Calls, Tokens, OutputTokens int
	// IsExempt marks, in the strong source's outcome, a row that it answers under any plan.
	IsExempt bool
	Wait     time.Duration
}

// A Row has the outcome of each source, the [Strong] one first.
type Row []Outcome

// Strong is the source to match.
const Strong = 0

// A Plan asks its First sources at once. Their answer stands if they all give it, with at least
// MinConfidence and within MaxTokens. Otherwise Then answers.
type Plan struct {
	First         []int
	MinConfidence float64
	MaxTokens     int // 0 is no limit
	Then          int
}

// Replay returns what p makes of a row, and whether its First sources have answered.
func (p Plan) Replay(row Row) (o Outcome, isFirst bool) {
	if row[Strong].IsExempt {
		return row[Strong], false
	}
	var cost float64
	var wait time.Duration
	o, isFirst = row[p.First[0]], true
	for _, source := range p.First {
		tried := row[source].cutOffAt(p.MaxTokens)
		cost, wait = cost+tried.Cost, max(wait, tried.Wait)
		isFirst = isFirst && tried.Answer != 0 && tried.Answer == o.Answer && tried.Confidence >= p.MinConfidence
	}
	if isFirst {
		o.Cost, o.Wait = cost, wait
		return o, true
	}
	o = row[p.Then]
	o.Cost, o.Wait = o.Cost+cost, o.Wait+wait
	return o, false
}

// cutOffAt returns o under a limit on its reply, which also leaves the model no second try.
func (o Outcome) cutOffAt(maxTokens int) Outcome {
	if maxTokens == 0 || o.OutputTokens <= maxTokens && o.Calls <= 1 {
		return o
	}
	written := min(1, float64(maxTokens)/float64(o.OutputTokens))
	return Outcome{Cost: o.Cost - (1-written)*o.OutputCost, Wait: time.Duration(written * float64(o.Wait))}
}

// Spent is what a row takes. As a budget, a field that is not positive is no limit.
type Spent struct {
	Calls, Tokens int
	Cost          float64
	Wait          time.Duration
}

// fits reports whether p keeps to a budget on every row. A run holds one call back for Then, whether or not it is made.
func (p Plan) fits(rows []Row, budget Spent) bool {
	return budget == Spent{} || !slices.ContainsFunc(rows, func(row Row) bool {
		o, isFirst := p.Replay(row)
		calls, tokens := 1, 0
		if !isFirst {
			calls, tokens = row[p.Then].Calls, row[p.Then].Tokens
		}
		for _, source := range p.First {
			calls, tokens = calls+row[source].Calls, tokens+row[source].Tokens
		}
		return exceeds(calls, budget.Calls) || exceeds(tokens, budget.Tokens) || exceeds(o.Cost, budget.Cost) || exceeds(o.Wait, budget.Wait)
	})
}

func exceeds[T ~int | ~int64 | ~float64](spent, limit T) bool { return limit > 0 && spent > limit }

// A Score is how a plan did on some rows, beside the strong source. Costs and waits are means.
type Score struct {
	Plan
	Rows, ByFirst int
	// Won and Lost count the rows that only the plan got right, and only the strong source.
	Right, Won, Lost int
	Cost, StrongCost float64
	Wait, StrongWait time.Duration
}

// Score replays p on rows, of which there is at least one.
func (p Plan) Score(rows []Row) Score {
	s := Score{Plan: p, Rows: len(rows)}
	for _, row := range rows {
		o, isFirst := p.Replay(row)
		strong := row[Strong]
		s.ByFirst += count(isFirst)
		s.Right += count(o.Right)
		s.Won += count(o.Right && !strong.Right)
		s.Lost += count(!o.Right && strong.Right)
		s.Cost, s.StrongCost = s.Cost+o.Cost, s.StrongCost+strong.Cost
		s.Wait, s.StrongWait = s.Wait+o.Wait, s.StrongWait+strong.Wait
	}
	s.Cost, s.StrongCost = s.Cost/float64(s.Rows), s.StrongCost/float64(s.Rows)
	s.Wait, s.StrongWait = s.Wait/time.Duration(s.Rows), s.StrongWait/time.Duration(s.Rows)
	return s
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

// Saving is the share of the strong source's cost that is saved.
func (s Score) Saving() float64 { return 1 - s.Cost/s.StrongCost }

// SavingError is the standard error of the Saving on the rows that were scored, by the delta method.
func (s Score) SavingError(rows []Row) float64 {
	squares := 0.0
	for _, row := range rows {
		o, _ := s.Replay(row)
		squares += math.Pow(o.Cost-(1-s.Saving())*row[Strong].Cost, 2)
	}
	return math.Sqrt(squares) / float64(s.Rows) / s.StrongCost
}

// Loss is the strong source's accuracy less the plan's.
func (s Score) Loss() float64 { return float64(s.Lost-s.Won) / float64(s.Rows) }

// LossError is the standard error of the Loss. It counts one more row that differs, since a few rows
// on which none does are no proof (Agresti and Min 2005).
func (s Score) LossError() float64 {
	n := float64(s.Rows)
	return math.Sqrt(float64(s.Lost+s.Won+1)-n*s.Loss()*s.Loss()) / n
}

// Sources returns those that p asks.
func (p Plan) Sources() []int { return append(slices.Clip(p.First), p.Then) }
