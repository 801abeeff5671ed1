package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// This file is the order in which a TreeOfThought visits its tree.

// A thought is a node of the search tree.
type thought struct {
	text   string
	path   []string
	bag    []string // the path, flattened and sorted
	parent *thought
	kids   []*thought
	score  Confidence
	fate   Fate
	why    string
	leaf   bool // it is to be written up, and not extended
	asked  int  // how often it has been extended
}

// rank orders thoughts by score, the best first and unknown scores last.
func rank(a, b *thought) int {
	value := func(t *thought) float64 {
		if t.score.Basis == "" {
			return -1
		}
		return t.score.Value
	}
	return cmp.Compare(value(b), value(a))
}

// A search is one run of a TreeOfThought.
type search struct {
	TreeOfThought
	run   *Run
	task  Task
	root  *thought
	seen  map[string]bool
	aside [][]*thought // survivors that wait for their turn, the latest level last
	spent int          // expansions

	best    Result // the first result that did not pass, and why
	failure error
}

func (s *search) search(ctx context.Context) (Result, error) {
	for front := []*thought{s.root}; len(front) > 0 && s.spent < s.MaxExpansions; {
		// Only when the best thought is finished is there anything to write up.
		if front[0].leaf {
			s.spent++
			if result, err := s.writeUp(ctx, front[0]); err == nil || front[0].fate != FateFailed {
				return result, err
			}
			if front = front[1:]; len(front) == 0 {
				front = s.backtrack()
			}
			continue
		}
		open := slices.DeleteFunc(slices.Clone(front), func(t *thought) bool { return t.leaf })
		open = open[:min(len(open), s.MaxExpansions-s.spent)]
		s.spent += len(open)
		kids, err := s.extend(ctx, open)
		if err != nil {
			return s.best, err
		}
		if result, ok, err := s.tryAnswers(ctx, kids); ok || err != nil {
			return result, err
		}
		if err := s.judge(ctx, kids); err != nil {
			return s.best, err
		}
		next := slices.DeleteFunc(append(kids, front...), func(t *thought) bool { return t.fate != "" || t.asked > 0 && !t.leaf })
		slices.SortStableFunc(next, rank)
		if front = s.take(next); len(front) == 0 {
			front = s.backtrack()
		}
	}
	return s.giveUp(ctx)
}

// take returns the beam of ranked thoughts, and sets the rest aside.
func (s *search) take(ranked []*thought) []*thought {
	if len(ranked) <= s.Beam {
		return ranked
	}
	s.aside = append(s.aside, ranked[s.Beam:])
	return ranked[:s.Beam:s.Beam]
}

// backtrack returns the thoughts that were set aside last or, if there are none,
// the deepest that have been extended only once.
func (s *search) backtrack() []*thought {
	if n := len(s.aside); n > 0 {
		ranked := s.aside[n-1]
		s.aside = s.aside[:n-1]
		s.run.notef("a dead end: backtracking to level %d", len(ranked[0].path))
		return s.take(ranked)
	}
	again := s.root.find(func(t *thought) bool { return t.asked == 1 && t.fate == "" && !t.leaf && s.Propose == nil })
	if len(again) > 0 {
		s.run.notef("every branch is a dead end: asking for other thoughts")
	}
	return again[:min(len(again), s.Beam)]
}

// find returns the thoughts under and at t that fit, the deepest and best first.
func (t *thought) find(fits func(*thought) bool) []*thought {
	var found []*thought
	for queue := []*thought{t}; len(queue) > 0; queue = append(queue[1:], queue[0].kids...) {
		if fits(queue[0]) {
			found = append(found, queue[0])
		}
	}
	slices.SortStableFunc(found, func(a, b *thought) int { return cmp.Or(len(b.path)-len(a.path), rank(a, b)) })
	return found
}

// add makes a child of parent, and reports whether it is new.
func (s *search) add(parent *thought, text string) (*thought, bool) {
	flat := func(text string) string {
		return strings.TrimSuffix(strings.ToLower(strings.Join(strings.Fields(text), " ")), ".")
	}
	kid := &thought{text: text, parent: parent, path: append(slices.Clip(parent.path), text)}
	parent.kids = append(parent.kids, kid)
	var state string
	if s.State != nil {
		state = s.State(kid.path)
	} else {
		kid.bag = append(slices.Clone(parent.bag), flat(text))
		slices.Sort(kid.bag)
		state = strings.Join(kid.bag, "\n")
	}
	key := fmt.Sprint(len(kid.path), " ", state)
	if s.seen[key] || s.Propose == nil && slices.ContainsFunc(parent.path, func(p string) bool { return flat(p) == flat(text) }) {
		kid.fate = FateMerged
		return kid, false
	}
	s.seen[key], kid.leaf = true, len(kid.path) == s.Depth || announces(text)
	return kid, true
}

// tryAnswers verifies the thoughts that announce an answer, which costs no call.
func (s *search) tryAnswers(ctx context.Context, kids []*thought) (Result, bool, error) {
	for _, kid := range kids {
		if s.task.Verify == nil || !announces(kid.text) {
			continue
		}
		result, err := readText(kid.text, s.task.Format)
		if err != nil {
			continue
		}
		result.Working = strings.TrimSpace(strings.Join(kid.parent.path, "\n") + "\n" + result.Working)
		if result, err = s.settle(ctx, kid, result, nil); err == nil || kid.fate != FateFailed {
			return result, err == nil, err
		}
	}
	return Result{}, false, nil
}

// writeUp makes an answer of the path to t.
func (s *search) writeUp(ctx context.Context, t *thought) (Result, error) {
	task := s.task
	if task.Verify = nil; len(t.path) > 0 {
		task = task.withNotes("Reasoning so far:\n" + numbered("Step", t.path, maxInput))
	}
	own, err := readText(t.text, task.Format)
	announced := err == nil && announces(t.text)
	result := own
	if !announced || s.Propose == nil || s.Of != nil { // your own function's answer needs no model
		result, err = conclude(ctx, s.run, cmp.Or(s.Of, worker(task, nil)), task)
	}
	result.Working = strings.TrimSpace(strings.Join(t.path, "\n") + "\n" + result.Working)
	if result.Confidence = t.score; announced && !SameAnswer(own.Answer, result.Answer, task.Format) {
		result.Confidence = Confidence{} // the score was for another answer
	}
	return s.settle(ctx, t, result, err)
}

// settle verifies the result of t, and marks t as chosen or as failed. It leaves t
// unmarked if the error is not t's fault.
func (s *search) settle(ctx context.Context, t *thought, result Result, err error) (Result, error) {
	if err == nil {
		result, err = s.run.Verify(ctx, s.task, result)
	}
	switch {
	case err == nil:
		for ; t != nil; t = t.parent {
			t.fate = FateChosen
		}
	case errors.Is(err, ErrUnverified) || errors.Is(err, ErrNoAnswer) && result.Stop != StopQuestion:
		if t.fate, t.why = FateFailed, err.Error(); s.failure == nil || s.best.Answer == "" && result.Answer != "" {
			s.best, s.failure = result, err
		}
	case s.best.Answer != "":
		return s.best, err
	}
	return result, err
}

// giveUp returns the best that can be made of a search that reached no end.
func (s *search) giveUp(ctx context.Context) (Result, error) {
	if s.failure != nil {
		return s.best, s.failure
	}
	why := fmt.Errorf("%w: every branch of the search was pruned", ErrUnsure)
	if s.spent >= s.MaxExpansions {
		why = fmt.Errorf("%w: the search reached its limit of %d expansions; raise MaxExpansions", ErrBudget, s.MaxExpansions)
	}
	if s.Propose != nil && s.Of == nil { // a model that has had no part in it should not guess
		if s.task.Verify != nil {
			return Result{}, fmt.Errorf("%w: no path led to an answer: %w", ErrUnverified, why)
		}
		return Result{}, why
	}
	result, err := s.writeUp(ctx, s.root.find(func(t *thought) bool { return t.fate == "" })[0])
	if err == nil && s.task.Verify == nil {
		return result, why
	}
	return result, err
}

func (t *thought) steps() []Step {
	var steps []Step
	for _, kid := range t.kids {
		step := kid.step()
		step.Steps = kid.steps()
		steps = append(steps, step)
	}
	return steps
}

func (t *thought) step() Step {
	return Step{Kind: StepThought, Text: t.text, Confidence: t.score, Fate: t.fate, Error: t.why}
}
