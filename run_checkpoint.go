package reasoning

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A saver gives the progress of a job to Engine.Checkpoint and Engine.Journal. The methods
// of a nil saver do nothing.
type saver struct {
	session *session   // the outermost
	mu      sync.Mutex // held while a hook runs

	// The job's lock guards the rest.
	entries int    // how many the journal has; with none, the next holds the whole run
	unsaved []Step // go with the next entry
	// outdated says that the journal does not tell which course the run is on. That matters
	// once the run is bound, and its next entry then holds the whole run.
	outdated, bound bool
}

func newSaver(s *session) *saver {
	if s.checkpoint == nil && s.journal == nil {
		return nil
	}
	v := &saver{session: s}
	if earlier := s.task.Resume; earlier != nil && s.journal != nil {
		v.entries, v.bound = earlier.JournalEntries, s.job.past.bound
		v.outdated = !v.bound
	}
	return v
}

func (v *saver) outdate() {
	if v != nil {
		v.outdated = true
	}
}

// journalled returns the number of entries, if they hold all that has happened, and else 0.
func (v *saver) journalled() int {
	if v == nil || len(v.unsaved) > 0 || v.outdated && v.bound {
		return 0
	}
	return v.entries
}

// saveLater has r's step stored with the next one that is saved.
func (r *Run) saveLater() {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	if v := r.session.job.saver; v != nil && v.session.journal != nil {
		v.unsaved = append(v.unsaved, r.node.Step)
	}
}

// saveAgain is save for a step that stands as the earlier run left it, and is in its journal.
func (r *Run) saveAgain(ctx context.Context) error {
	r.session.mu.Lock()
	isStored := r.session.job.saver.journalled() > 0
	r.session.mu.Unlock()
	if isStored {
		return nil
	}
	return r.save(ctx)
}

// save stores r's step, which is a call to a model or a tool that has just changed.
func (r *Run) save(ctx context.Context) error {
	saver := r.session.job.saver
	if saver == nil || r.session.over() {
		return nil
	}
	saver.mu.Lock()
	defer saver.mu.Unlock()

	// What has happened must be stored even if the run has just been cancelled.
	ctx = context.WithValue(context.WithoutCancel(ctx), runKey{}, nil)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	s := saver.session
	if s.journal != nil {
		if err := saver.addEntry(ctx, r.node); err != nil {
			return Halt(fmt.Errorf("reasoning: Engine.Journal failed: %w", err))
		}
	}
	if s.checkpoint != nil {
		if err := s.checkpoint(ctx, s.progress()); err != nil {
			return Halt(fmt.Errorf("reasoning: Engine.Checkpoint failed: %w", err))
		}
	}
	return nil
}

// progress returns the trace of a run that is still going on.
func (s *session) progress() *Trace { return s.snapshot(Result{Stop: StopRunning}, nil) }

// addEntry gives the journal a node that has changed.
func (v *saver) addEntry(ctx context.Context, changed *node) error {
	s := v.session
	s.mu.Lock()
	step := changed.Step
	step.Unfinished = step.Unfinished || !changed.done
	entry := &Trace{
		ID: s.job.id, Stop: StopRunning, Partial: true, Confidence: Confidence{Basis: BasisNone},
		Steps: append(v.unsaved, step),
	}
	v.bound = v.bound || step.binds()
	startsOver := v.entries == 0 || v.outdated && v.bound
	if v.bound {
		v.outdated = false
	}
	number := v.entries + 1
	v.unsaved, v.entries = nil, 0 // if this one is not stored, the next holds the whole run
	s.mu.Unlock()

	if startsOver {
		whole := s.progress()
		entry.Question, entry.Inputs, entry.Strategy = whole.Question, whole.Inputs, whole.Strategy
		entry.Defaults, entry.Start, entry.Steps = whole.Defaults, whole.Start, listRecords(whole.Steps)
	}
	entry.JournalEntries = number
	err := s.journal(ctx, entry)
	if err == nil {
		s.mu.Lock()
		v.entries = number
		s.mu.Unlock()
	}
	return err
}
