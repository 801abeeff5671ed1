package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/reasoning/reasoning/internal/stats"
)

// This file chooses the default stopping rule, and scores that choice on models that had no part in it.

const (
	sampleCap = 40
	// callBudget is the most calls that a rule may take on average. It is below the 6.5
	// that is wanted, since a new model may take more.
	callBudget = 6.35
)

// A candidate is a stopping rule that may be chosen.
type candidate struct {
	name string
	next func(n, first, second, limit int) int
}

func candidates() []candidate {
	var all []candidate
	for _, votes := range []int{3, 4, 5} {
		for _, shrink := range []float64{0.5, 0.6, 0.7, 0.8, 1} {
			name := fmt.Sprintf("a lead of %d, shrink %g", votes, shrink)
			all = append(all, candidate{name, stats.Lead{Votes: votes, Shrink: shrink}.Next})
		}
	}
	return all
}

// A standing is a vote after some samples. If the right answer ties for the lead, it has a share of the credit.
type standing struct {
	first, second int
	credit        float64
}

// course returns the standing after each number of samples. Answers are compared as strings.
func (q question) course(order int) []standing {
	counts := map[string]int{}
	standings := make([]standing, 1, sampleCap+1)
	for _, at := range q.order(order)[:sampleCap] {
		if answer := q.Answers[at]; answer != "" {
			counts[answer]++
		}
		standings = append(standings, standingOf(counts, q.Gold))
	}
	return standings
}

func standingOf(counts map[string]int, gold string) standing {
	var s standing
	for _, count := range counts {
		s.second = max(s.second, min(s.first, count))
		s.first = max(s.first, count)
	}
	if s.first == 0 || counts[gold] < s.first {
		return s
	}
	leaders := 0
	for _, count := range counts {
		if count == s.first {
			leaders++
		}
	}
	s.credit = 1 / float64(leaders)
	return s
}

// An outcome is what a rule loses to a vote of all samples, in points, and how many calls it takes.
type outcome struct{ loss, calls float64 }

func (o *outcome) add(other outcome, weight float64) {
	o.loss += other.loss * weight
	o.calls += other.calls * weight
}

func (c candidate) follow(course []standing) outcome {
	n := 0
	for n < sampleCap {
		more := c.next(n, course[n].first, course[n].second, sampleCap)
		if more == 0 {
			break
		}
		n += more
	}
	return outcome{loss: 100 * (course[sampleCap].credit - course[n].credit), calls: float64(n)}
}

// A scoreboard has the mean outcome of each candidate on one set of questions, by model.
type scoreboard map[string][]outcome

func newScoreboard(set []question, all []candidate, orders int) scoreboard {
	sizes := map[string]int{}
	for _, q := range set {
		sizes[q.Model]++
	}
	board := scoreboard{}
	for model := range sizes {
		board[model] = make([]outcome, len(all))
	}
	for _, q := range set {
		replays := orders
		if q.unanimous() {
			replays = 1
		}
		for order := range replays {
			course := q.course(order)
			for i, c := range all {
				board[q.Model][i].add(c.follow(course), 1/float64(replays*sizes[q.Model]))
			}
		}
	}
	return board
}

// meanOver weighs the sets equally, and the models within each. ruleFor gives the place of a
// model's candidate, or false to leave the model out.
func meanOver(boards []scoreboard, ruleFor func(model string) (int, bool)) outcome {
	var means []outcome
	for _, board := range boards {
		var outcomes []outcome
		for _, model := range slices.Sorted(maps.Keys(board)) {
			if rule, counts := ruleFor(model); counts {
				outcomes = append(outcomes, board[model][rule])
			}
		}
		if len(outcomes) > 0 {
			means = append(means, meanOf(outcomes))
		}
	}
	return meanOf(means)
}

func meanOf(outcomes []outcome) outcome {
	var mean outcome
	for _, o := range outcomes {
		mean.add(o, 1/float64(len(outcomes)))
	}
	return mean
}

// choose returns the place of the candidate that loses least on the other models, within the budget.
func choose(boards []scoreboard, candidates int, leftOut string) int {
	onOthers := func(rule int) outcome {
		return meanOver(boards, func(model string) (int, bool) { return rule, model != leftOut })
	}
	best := 0
	for rule := range candidates {
		if o := onOthers(rule); o.calls <= callBudget && o.loss < onOthers(best).loss {
			best = rule
		}
	}
	return best
}

func measureChoice(w io.Writer, o options) error {
	all := candidates()
	var boards []scoreboard
	for _, name := range []string{"aime", "gpqa", "math", "exam"} {
		set, err := load[question](o.dir, "votes/"+name)
		if err != nil {
			return err
		}
		boards = append(boards, newScoreboard(set, all, max(1, 10*o.trials/len(set))))
	}
	boards, exam := boards[:3], boards[3:]

	chosen := map[string]int{}
	for _, board := range boards {
		for model := range board {
			chosen[model] = choose(boards, len(all), model)
		}
	}
	header(w, "Left out", "Chosen on the others", "Points lost", "Calls")
	row := func(title, rule string, o outcome) {
		fmt.Fprintf(w, "| %s | %s | %.2f | %.2f |\n", title, rule, o.loss, o.calls)
	}
	for _, leftOut := range slices.Sorted(maps.Keys(chosen)) {
		rule := chosen[leftOut]
		row(leftOut, all[rule].name, meanOver(boards, func(model string) (int, bool) { return rule, model == leftOut }))
	}
	row("each in turn", "", meanOver(boards, func(model string) (int, bool) { return chosen[model], true }))

	rule := choose(boards, len(all), "")
	forAll := func(string) (int, bool) { return rule, true }
	row("none", all[rule].name, meanOver(boards, forAll))
	row("the models of exam", all[rule].name, meanOver(exam, forAll))
	return nil
}
