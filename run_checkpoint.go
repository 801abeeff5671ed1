package reasoning

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A saver gives the progress of a job to Engine.Checkpoint and Engine.Journal.
type saver struct {
	session *session // the outermost

	mu    sync.Mutex // held while a hook runs
	begun bool       // the journal has its first entry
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
		if err := s.journal(ctx, saver.entry(r.node)); err != nil {
			return Halt(fmt.Errorf("reasoning: Engine.Journal failed: %w", err))
		}
		saver.begun = true
	}
	if s.checkpoint != nil {
		trace := s.snapshot(Result{Stop: StopRunning}, nil)
		trace.Partial = true
		if err := s.checkpoint(ctx, trace); err != nil {
			return Halt(fmt.Errorf("reasoning: Engine.Checkpoint failed: %w", err))
		}
	}
	return nil
}

// entry returns the journal's entry for a node. The first one also says what run this is,
// and holds all that it resumed.
func (v *saver) entry(changed *node) *Trace {
	s := v.session
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := &Trace{ID: s.job.id, Stop: StopRunning, Partial: true, Confidence: Confidence{Basis: BasisNone}}
	if !v.begun {
		entry.Question = s.task.Question
		entry.Defaults = s.choice.Version
		entry.Start = wallClock(s.root.began)
		for _, rec := range s.job.past.records {
			entry.Steps = append(entry.Steps, rec.Step)
		}
		entry.Steps = copySteps(append(entry.Steps, s.job.past.finishes...))
	}
	step := changed.Step
	step.Unfinished = step.Unfinished || !changed.done
	entry.Steps = append(entry.Steps, step)
	return entry
}
