package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reasoning/reasoning/internal/jsontext"
	"github.com/reasoning/reasoning/llm"
)

// A run is resumed by running it again from the start. Labels are the same on
// every run, so each call finds its own record in the stored trace, and takes the
// result from there instead of from the model or the tool.

// A job is what a run shares with the Engines that are called from inside it. All
// but saving are guarded by the lock of the tree.
type job struct {
	id         string
	hasher     llm.Hasher
	past       []Step           // the calls of earlier runs
	byLabel    map[string][]int // those in past that are not used yet
	used       []bool
	settled    map[[2]string]outcome // the side effects that must not run again: approved, denied or in doubt
	checkpoint func(context.Context) error
	saving     sync.Mutex
}

func newJob(task Task) *job {
	j := &job{id: task.ID}
	if task.Resume == nil {
		return j
	}
	j.id, j.byLabel = cmp.Or(task.Resume.ID, j.id), map[string][]int{}
	j.remember(task.Resume.Steps)
	j.used = make([]bool, len(j.past))
	return j
}

// remember collects the calls that were paid for, and the tools that were run.
func (j *job) remember(steps []Step) {
	for _, s := range steps {
		switch settled := s.Kind == StepTool && !s.Unfinished && s.Fate != FatePending; {
		case s.Kind == StepCall || settled || s.Fate == FateInDoubt:
			j.byLabel[s.Label], j.past = append(j.byLabel[s.Label], len(j.past)), append(j.past, s)
		default:
			j.remember(s.Steps)
		}
	}
}

// take returns the first unused record among some that fits, and marks it used.
func (j *job) take(among []int, fits func(*Step) bool) (Step, bool) {
	for _, i := range among {
		if !j.used[i] && fits(&j.past[i]) {
			j.used[i] = true
			step := j.past[i]
			step.Steps, step.Replayed = copySteps(step.Steps), true
			return step, true
		}
	}
	return Step{}, false
}

// leftovers returns the records that this run has not come to. They stay in the
// trace, so that nothing is lost if it has to be resumed once more.
func (j *job) leftovers() []Step {
	var left []Step
	for i, s := range j.past {
		if !j.used[i] {
			left = append(left, s)
		}
	}
	if left == nil {
		return nil
	}
	return []Step{{Kind: StepEarlier, Text: "from before the run was resumed, and not used again", Steps: copySteps(left)}}
}

func copySteps(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Steps = copySteps(steps[i].Steps)
	}
	return steps
}

// recallCall returns the stored reply to a request, as a step of r.
func (r *Run) recallCall(label, hash string) (Step, bool) {
	return r.recall(label, func(j *job) (Step, bool) {
		return j.take(j.byLabel[label], func(s *Step) bool { return s.Kind == StepCall && s.Hash == hash && s.Error == "" && !s.Unfinished })
	})
}

// recallTool returns the stored outcome of a tool call, as a step of r. A side
// effect is also found under another label, in case this run has taken another path.
func (r *Run) recallTool(label string, call llm.ToolCall, tool Tool) (Step, bool) {
	return r.recall(label, func(j *job) (Step, bool) {
		key := effectKey(call)
		fits := func(s *Step) bool {
			return s.Kind == StepTool && s.Name == call.Name && jsontext.Canonical(s.Input) == key[1]
		}
		step, ok := j.take(j.byLabel[label], fits)
		sideEffect := tool.Func != nil && !tool.ReadOnly
		for i := 0; !ok && sideEffect && i < len(j.past); i++ {
			step, ok = j.take([]int{i}, fits)
		}
		for _, i := range j.byLabel[label] { // the same step, which the model has put in other words
			if s := j.past[i]; !ok && sideEffect && !j.used[i] && s.Name == call.Name && (s.Error == "" || s.Fate == FateInDoubt) {
				return Step{Kind: StepTool, Name: call.Name, Input: call.Arguments, Error: fmt.Sprintf(
					"%s did not run, because this step has already called it with %s. Its result: %s", s.Name, s.Input, cmp.Or(s.Text, "unknown"))}, true
			}
		}
		switch {
		case step.Fate == FateInDoubt:
			step.Unfinished, step.Error = false, cmp.Or(step.Error, inDoubt(call.Name).Error())
			j.settle(key, outcome{failure: inDoubt(call.Name)})
		case step.Fate == FateDenied:
			j.settle(key, outcome{failure: errors.New(step.Error), fate: FateDenied})
		case ok && tool.NeedsApproval && step.Error == "":
			j.settle(key, outcome{text: step.Text})
		}
		return step, ok
	})
}

// recall moves a record into the tree in one step, so that no checkpoint misses it.
func (r *Run) recall(label string, find func(*job) (Step, bool)) (Step, bool) {
	s := r.session
	if s.job.past == nil {
		return Step{}, false
	}
	s.tree.Lock()
	step, ok := find(s.job)
	if ok {
		step.Label = label
		r.node.kids = append(r.node.kids, &node{Step: step, parent: r.node, done: true})
		for n := r.node; n != nil; n = n.parent {
			n.Usage = n.Usage.Add(step.Usage)
		}
	}
	s.tree.Unlock()
	if step.Steps = nil; ok {
		s.emitStep(EventStart, new(step))
		s.emitStep(EventStep, new(step))
	}
	return step, ok
}

func (j *job) settle(key [2]string, out outcome) {
	if j.settled == nil {
		j.settled = map[[2]string]outcome{}
	}
	j.settled[key] = out
}

func inDoubt(tool string) error {
	return fmt.Errorf("%s was started, and it is not known whether it took effect. It will not be run again; tell the user to check", tool)
}

// checkpointTo makes r's job call the Engine's hook with the trace so far.
func (r *Run) checkpointTo(hook func(context.Context, *Trace) error, task Task, start time.Time) {
	j := r.session.job
	j.checkpoint = func(ctx context.Context) error {
		j.saving.Lock()
		defer j.saving.Unlock()
		trace := r.snapshot(task, Result{Stop: StopRunning}, nil, start)
		trace.Partial = true
		// What has happened must be stored even if the run has just been cancelled.
		ctx, cancel := context.WithTimeout(context.WithValue(context.WithoutCancel(ctx), runKey{}, nil), time.Minute)
		defer cancel()
		if err := hook(ctx, trace); err != nil {
			return haltError{fmt.Errorf("reasoning: Engine.Checkpoint failed: %w", err)}
		}
		return nil
	}
}

func (r *Run) checkpoint(ctx context.Context) error {
	if r.session.job.checkpoint == nil || r.session.over() {
		return nil
	}
	return r.session.job.checkpoint(ctx)
}
