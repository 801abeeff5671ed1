package tune

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
)

// This file evolves instructions as GEPA does (Agrawal et al. 2025), without its merging.

const (
	// batchRows is how many training rows a rewrite is made from and first tried on.
	batchRows = 12
	// patience is how many rewrites in a row may fail to give a new best.
	patience = 4
)

func (s *search) checkPrompts() error {
	known := reasoning.DefaultPrompts()
	for _, name := range s.PromptNames {
		if _, ok := known[name]; !ok {
			return fmt.Errorf("tune: there is no prompt %q; use a name from DefaultPrompts, such as cot", name)
		}
	}
	return nil
}

func (s *search) tryRewrites(ctx context.Context) error {
	dice := rand.New(rand.NewPCG(s.splits.Seed, 1))
	parts := append([]string{""}, s.PromptNames...) // "" is the instructions
	pool := []candidate{s.best}
	for round, failures := 0, 0; round < s.MaxRewrites && failures < patience && !s.isPerfect(); round++ {
		if err := s.afford(2*batchRows + 1 + len(s.splits.Validation)); err != nil {
			return err
		}
		before := countRight(s.best.results)
		name := fmt.Sprint("rewrite ", round+1, " of ", cmp.Or(parts[round%len(parts)], "the instructions"))
		child, err := s.evolve(ctx, name, drawParent(pool, dice), parts[round%len(parts)], s.batch(round))
		if err != nil {
			return err
		}
		if len(child.results) == len(s.splits.Validation) {
			pool = append(pool, child)
		}
		failures++
		if countRight(s.best.results) > before {
			failures = 0
		}
	}
	return nil
}

// batch returns the next training rows.
func (s *search) batch(round int) (rows []eval.Question) {
	train := s.splits.Train
	for i := range min(batchRows, len(train)) {
		rows = append(rows, train[(round*batchRows+i)%len(train)])
	}
	return rows
}

// evolve has one part of a parent rewritten from its failures on a batch. If the child does
// better there, it is tried on the validation rows, and comes back with those results.
func (s *search) evolve(ctx context.Context, name string, parent candidate, part string, batch []eval.Question) (candidate, error) {
	before, err := s.measure(ctx, name+", finding failures", withoutExamplesOf(parent, batch), batch)
	if err != nil {
		return candidate{}, s.unlessTooLong(name, err)
	}
	failures := slices.DeleteFunc(slices.Clone(before), isRight)
	if len(failures) == 0 {
		s.note(Trial{Name: name, Verdict: "no failure to learn from"})
		return candidate{}, nil
	}
	text, err := s.rewrite(ctx, parent.tuning.textOf(part), part, failures)
	if err != nil {
		return candidate{}, err
	}
	if text == "" || text == parent.tuning.textOf(part) {
		s.note(Trial{Name: name, Verdict: "the rewriter gave nothing of use"})
		return candidate{}, nil
	}

	child := candidate{tuning: parent.tuning.withText(part, text), strategy: parent.strategy}
	after, err := s.measure(ctx, name+", on its batch", withoutExamplesOf(child, batch), batch)
	if err != nil {
		return candidate{}, s.unlessTooLong(name, err)
	}
	if countRight(after) <= countRight(before) {
		verdict := fmt.Sprintf("no better on its batch, where the old has %d", countRight(before))
		s.note(Trial{Name: name, Right: countRight(after), Questions: len(after), Verdict: verdict})
		return candidate{}, nil
	}
	return s.try(ctx, name, child)
}

// withoutExamplesOf keeps rows from being shown their own answers.
func withoutExamplesOf(c candidate, rows []eval.Question) candidate {
	isAsked := map[string]bool{}
	for _, q := range rows {
		isAsked[digest(wordsOf(q.Text))] = true
	}
	c.tuning.Examples = slices.DeleteFunc(slices.Clone(c.tuning.Examples), func(e reasoning.Example) bool {
		return isAsked[digest(wordsOf(e.Question))]
	})
	return c
}

// drawParent draws among the candidates that no other outdoes on every row, by the number
// of rows that each gets right. So one that alone solves some row lives on.
func drawParent(pool []candidate, dice *rand.Rand) candidate {
	var tickets []int
	for i, c := range pool {
		isOutdone := slices.ContainsFunc(pool, func(other candidate) bool { return outdoes(other.results, c.results) })
		if !isOutdone {
			tickets = append(tickets, slices.Repeat([]int{i}, 1+countRight(c.results))...)
		}
	}
	return pool[tickets[dice.IntN(len(tickets))]]
}

func outdoes(a, b []eval.Result) bool {
	for i := range a {
		if isRight(b[i]) && !isRight(a[i]) {
			return false
		}
	}
	return countRight(a) > countRight(b)
}

// textOf returns the prompt of the given name, or for "" the instructions.
func (t Tuning) textOf(part string) string {
	if part == "" {
		return t.Instructions
	}
	return cmp.Or(t.Prompts[part], t.BasePrompts[part])
}

func (t Tuning) withText(part, text string) Tuning {
	if part == "" {
		t.Instructions = text
		return t
	}
	prompts := map[string]string{}
	maps.Copy(prompts, t.Prompts)
	prompts[part] = text
	t.Prompts = prompts
	return t
}
