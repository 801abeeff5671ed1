package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
)

// This file is the order in which a TreeOfThought visits its tree.

// A search is one run of a TreeOfThought.
type search struct {
	TreeOfThought
	run     *Run
	writer  *Run // for the call that writes the reply
	prompts prompt.Renderer
	task    Task
	root    *thought
	seen    map[string]bool
	aside   [][]*thought // survivors that wait for their turn, the latest level last
	spent   int          // expansions

	best    Result // the first result that did not pass, and why
	failure error
	// rejection tells the model of the latest answer that failed Verify.
	rejection string
}

func (s *search) search(ctx context.Context) (Result, error) {
	front := []*thought{s.root}
	for len(front) > 0 && s.spent < s.MaxExpansions {
		if best := front[0]; best.leaf { // only then is there anything to write up
			s.spent++
			result, err := s.writeUp(ctx, best)
			if best.fate != FateFailed {
				return result, err
			}
			front = front[1:]
		} else {
			kids, err := s.extend(ctx, s.toExtend(front))
			if err != nil {
				return s.best, err
			}
			if result, done, err := s.tryAnswers(ctx, kids); done {
				return result, err
			}
			if err := s.judge(ctx, kids); err != nil {
				return s.best, err
			}
			front = s.takeBeam(survivors(append(kids, front...)))
		}
		if len(front) == 0 {
			front = s.backtrack()
		}
	}
	return s.giveUp(ctx)
}

// toExtend returns the unfinished thoughts of front that there are expansions for, and spends those.
func (s *search) toExtend(front []*thought) []*thought {
	open := slices.DeleteFunc(slices.Clone(front), func(t *thought) bool { return t.leaf })
	open = open[:min(len(open), s.MaxExpansions-s.spent)]
	s.spent += len(open)
	return open
}

// survivors returns the thoughts that the search can go on from, the best first.
func survivors(thoughts []*thought) []*thought {
	thoughts = slices.DeleteFunc(thoughts, func(t *thought) bool {
		extended := t.asked > 0 && !t.leaf
		return t.fate != "" || extended
	})
	slices.SortStableFunc(thoughts, rank)
	return thoughts
}

// takeBeam returns the beam of ranked thoughts, and sets the rest aside.
func (s *search) takeBeam(ranked []*thought) []*thought {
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
		s.run.Notef("a dead end: backtracking to level %d", len(ranked[0].path))
		return s.takeBeam(ranked)
	}
	if s.Propose != nil { // it would give the same thoughts again
		return nil
	}
	again := s.root.find(func(t *thought) bool { return t.asked == 1 && t.fate == "" && !t.leaf })
	if len(again) > 0 {
		s.run.Notef("every branch is a dead end: asking for other thoughts")
	}
	return again[:min(len(again), s.Beam)]
}

// add makes a child of parent, and reports whether it is new.
func (s *search) add(parent *thought, text string) (*thought, bool) {
	kid := &thought{text: text, parent: parent, path: append(slices.Clip(parent.path), text)}
	parent.kids = append(parent.kids, kid)
	state := fmt.Sprint(len(kid.path), " ", s.stateOf(kid))
	saidBefore := func(earlier string) bool { return plainForm(earlier) == plainForm(text) }
	if s.seen[state] || s.Propose == nil && slices.ContainsFunc(parent.path, saidBefore) {
		kid.fate = FateMerged
		return kid, false
	}
	s.seen[state] = true
	kid.leaf = len(kid.path) == s.Depth || kid.announcesAnswer()
	return kid, true
}

func (s *search) stateOf(t *thought) string {
	if s.State != nil {
		return s.State(t.path)
	}
	t.bag = append(slices.Clone(t.parent.bag), plainForm(t.text))
	slices.Sort(t.bag)
	return strings.Join(t.bag, "\n")
}

// tryAnswers verifies the thoughts that announce an answer, which costs no call. It
// reports whether that ends the search.
func (s *search) tryAnswers(ctx context.Context, kids []*thought) (result Result, done bool, err error) {
	for _, kid := range kids {
		if s.task.Verify == nil || !kid.announcesAnswer() {
			continue
		}
		result, err := kid.ownResult(s.task.Format)
		if err != nil {
			continue
		}
		result.Working = strings.TrimSpace(strings.Join(kid.parent.path, "\n") + "\n" + result.Working)
		result, err = s.settle(ctx, kid, result, nil)
		if kid.fate != FateFailed {
			return result, true, err
		}
	}
	return Result{}, false, nil
}

// writeUp makes an answer of the path to t.
func (s *search) writeUp(ctx context.Context, t *thought) (Result, error) {
	own, err := t.ownResult(s.task.Format)
	announced := err == nil && t.announcesAnswer()
	result := own
	if needsModel := !announced || s.Propose == nil || s.Of != nil; needsModel {
		result, err = s.conclude(ctx, t)
	}
	result.Working = strings.TrimSpace(strings.Join(t.path, "\n") + "\n" + result.Working)
	result.Confidence = t.score
	if announced && !SameAnswer(own.Answer, result.Answer, s.task.Format) {
		result.Confidence = Confidence{} // the score was for another answer
	}
	return s.settle(ctx, t, result, err)
}

// conclude has the model answer the task, given the path to t.
func (s *search) conclude(ctx context.Context, t *thought) (Result, error) {
	task := s.task
	task.Verify = nil // settle does that
	if len(t.path) > 0 {
		path := s.prompts.Numbered("tot.step", t.path, prompt.MaxQuoted)
		task = task.WithNotes(s.prompts.Render("tot.path", prompt.Values{"path": path}))
	}
	task = task.WithNotes(s.rejection)
	if of := cmp.Or(s.Of, reActOr(task, nil)); of != nil {
		return s.run.Delegate(ctx, Named("conclude", of), task)
	}
	return Findings{}.Conclude(ctx, s.writer, task)
}

// settle verifies the result of t, and marks t as chosen or as failed. It leaves t
// unmarked if the error is not t's fault.
func (s *search) settle(ctx context.Context, t *thought, result Result, err error) (Result, error) {
	if err == nil {
		result, err = s.run.Verify(ctx, s.task, result)
	}
	if failure := errors.Unwrap(err); failure != nil && errors.Is(err, ErrUnverified) {
		s.rejection = s.prompts.Render("tot.rejected", prompt.Values{
			"answer":  s.prompts.Clip(result.Answer, prompt.MaxQuoted),
			"failure": s.prompts.Clip(failure.Error(), prompt.MaxQuoted),
		})
	}
	switch {
	case err == nil:
		for ; t != nil; t = t.parent {
			t.fate = FateChosen
		}
	case errors.Is(err, ErrUnverified) || errors.Is(err, ErrNoAnswer) && result.Stop != StopQuestion:
		t.fate, t.why = FateFailed, err.Error()
		if s.failure == nil || s.best.Answer == "" && result.Answer != "" {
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
		why = fmt.Errorf("%w: the search reached its limit of %d expansions; raise MaxExpansions",
			ErrBudget, s.MaxExpansions)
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
