package tune

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/saving"
)

// A CostReport is what came of [Tuner.RunForCost].
type CostReport struct {
	// Tuning is nil if there is no safe saving.
	Tuning *Tuning
	// Model is the strong one.
	Model string
	// Candidates are all the plans as they did on the validation rows, the cheapest first.
	Candidates []PlanScore
	// Test is how the chosen plan did on the test rows, or nil if none was chosen.
	Test *PlanScore
	// SavingInterval and LossInterval are the Test's, at 95%.
	SavingInterval, LossInterval eval.Interval
	// Differing has the rows on which the chosen plan, or else the closest, differs from the strong model.
	// It is only for rows that have no answers.
	Differing []DifferingRow
	// Notes say what may make results from the Dir differ from new ones.
	Notes []string
	// Usage is what the tuning has spent.
	Usage reasoning.Usage

	rule    saving.Rule
	closest *PlanScore // of the candidates that save enough
}

// A PlanScore is how a plan did on some rows, beside the strong model.
type PlanScore struct {
	Plan *Plan
	Rows int
	// Accuracy is the share that it got right or, if the rows have no answers, answered as the strong model did.
	// Loss is the strong model's less that.
	Accuracy, Loss float64
	// Cost is the mean for a row, and Saving the share of the strong model's cost that is saved.
	Cost, Saving float64
	// ByFirst is the share of the rows that the plan's First sources answered.
	ByFirst float64
	// Wait and StrongWait are the mean times for a row.
	Wait, StrongWait time.Duration
	// IsSafe reports that a candidate's loss is within the limit by enough.
	IsSafe bool

	family int
}

// A DifferingRow is one that is worth labelling: on any other, the two are right or wrong together.
type DifferingRow struct {
	ID       string `json:"id"`
	Question string `json:"question"`
	Strong   string `json:"strong"`
	Cheap    string `json:"cheap"`
}

func (s *costSearch) describe(score saving.Score) PlanScore {
	rows := float64(score.Rows)
	return PlanScore{
		Plan: s.planOf(score), Rows: score.Rows, Accuracy: float64(score.Right) / rows, Loss: score.Loss(),
		Cost: score.Cost, Saving: score.Saving(), ByFirst: float64(score.ByFirst) / rows, Wait: score.Wait, StrongWait: score.StrongWait,
	}
}

func (s *costSearch) describeCandidates(all []saving.Candidate) {
	for _, c := range all {
		described := s.describe(c.Score)
		described.IsSafe, described.family = c.IsSafe, c.Family
		s.found.Candidates = append(s.found.Candidates, described)
	}
	if closest := s.rule.Closest(all); closest != nil {
		s.found.closest = new(s.describe(closest.Score))
	}
}

func (s *costSearch) describeTest(score saving.Score, rows []saving.Row) {
	around := func(value, standardError float64) eval.Interval {
		const z = 1.96
		return eval.Interval{Low: value - z*standardError, High: min(1, value+z*standardError)}
	}
	s.found.Test = new(s.describe(score))
	s.found.SavingInterval = around(score.Saving(), score.SavingError(rows))
	s.found.LossInterval = around(score.Loss(), score.LossError())
	if s.rule.Unlabelled {
		s.found.LossInterval.Low = max(0, s.found.LossInterval.Low)
	}
}

// PaysAfter returns after how many requests the Tuning has saved what it cost to find, or 0 if it never does.
func (r *CostReport) PaysAfter() int {
	if r.Tuning == nil || r.Test.Saving <= 0 {
		return 0
	}
	return int(math.Ceil(r.Usage.Cost / (r.Test.Plan.StrongCost - r.Test.Cost)))
}

// String says what is saved and at what loss, or why nothing is.
func (r *CostReport) String() string { return strings.Join(r.sentences(), "\n") }

func (r *CostReport) sentences() []string {
	var lines []string
	switch {
	case r.Test == nil:
		lines = append([]string{"No safe saving, so nothing is changed."}, r.whyNone()...)
	case r.Tuning == nil:
		lines = append([]string{"No safe saving: the plan that was chosen lost too much or saved too little in the test, so nothing is changed."}, r.ofTest()...)
	default:
		lines = r.ofTest()
	}
	spent := "Tuning took " + describeUsage(r.Usage)
	if requests := r.PaysAfter(); requests > 0 {
		spent += fmt.Sprintf(", which is saved after about %d requests", requests)
	}
	return slices.Concat(lines, []string{spent + "."}, r.Notes)
}

func (r *CostReport) ofTest() []string {
	t := r.Test
	lines := []string{
		fmt.Sprintf("The plan: %v.", t.Plan),
		fmt.Sprintf("On %d test rows it saves %.0f%% (%.0f%% to %.0f%%): a row costs %.3g, and %.3g with %s alone.",
			t.Rows, 100*t.Saving, 100*r.SavingInterval.Low, 100*r.SavingInterval.High, t.Cost, t.Plan.StrongCost, r.strongName()),
	}
	if r.rule.Unlabelled {
		lines = append(lines, fmt.Sprintf("It differs from that model on %.1f%% of them. With a chance of %.4g%%, it differs on at most %.4g%% of distinct questions like these.",
			100*t.Loss, 100*(1-r.rule.Risk), 100*r.rule.MaxLoss), "That is not accuracy, since the rows have no answers.")
	} else {
		lines = append(lines, fmt.Sprintf("It gets %.1f%% right, and that model %.1f%%: %+.1f points (%+.1f to %+.1f).",
			100*t.Accuracy, 100*(t.Accuracy+t.Loss), points(t.Loss), points(r.LossInterval.High), points(r.LossInterval.Low)))
	}
	if r.Tuning != nil && t.Loss > r.rule.MaxLoss {
		lines = append(lines, "That loss is over the limit, but by no more than chance. More test rows would tell.")
	}
	lines = append(lines,
		fmt.Sprintf("%.0f%% are answered by %s, and %.0f%% by %v.", 100*t.ByFirst, namesOf(t.Plan.First), 100*(1-t.ByFirst), t.Plan.Then),
		fmt.Sprintf("A row takes %v on average, and took %v.", t.Wait.Round(time.Millisecond), t.StrongWait.Round(time.Millisecond)))
	if r.Tuning != nil && r.Tuning.EmbeddingModel != "" {
		lines = append(lines, "The cost of embeddings is not counted.")
	}
	return lines
}

// points returns a loss as a gain in points, which is never minus zero.
func points(loss float64) float64 { return 0 - 100*loss }

func (r *CostReport) strongName() string { return Source{Model: r.Model}.String() }

func (r *CostReport) whyNone() (lines []string) {
	if len(r.Candidates) == 0 {
		return []string{"There was nothing to try: name some cheaper models, and leave a run the budget for two or three calls."}
	}
	if at := slices.IndexFunc(r.Candidates, func(c PlanScore) bool { return c.IsSafe }); at >= 0 && r.Candidates[at].Saving >= 0.01 {
		safe := r.Candidates[at]
		lines = append(lines, fmt.Sprintf("The cheapest safe plan saves only %.0f%% on the validation rows: %v.", 100*safe.Saving, safe.Plan))
	}
	closest := r.closest
	if closest == nil {
		return append(lines, fmt.Sprintf("No plan saves %.4g%%.", 100*r.rule.MinSaving))
	}
	loss := fmt.Sprintf("is at %+.1f points", points(closest.Loss))
	if r.rule.Unlabelled {
		loss = fmt.Sprintf("differs on %.1f%%", 100*closest.Loss)
	}
	lines = append(lines, fmt.Sprintf("Of those that save %.4g%%, the closest %s on %d validation rows: %v.", 100*r.rule.MinSaving, loss, closest.Rows, closest.Plan))
	if closest.Loss <= r.rule.MaxLoss {
		lines = append(lines, "So few rows cannot show that it keeps to the limit: give more (--validation-rows), or allow a larger loss (--max-loss).")
	}
	return lines
}
