package reasoning

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reasoning/reasoning/internal/prompt"
)

// This file sees to it that a side effect happens once, and one at a time.

// effects is what a job knows of its side effects. The job's lock guards it.
type effects struct {
	// decided has the calls that were approved and succeeded, or were denied. A model
	// that asks for one again in the same step is told what came of it.
	decided map[placedTool][]*settledCall
	// inDoubt has the calls that began and had no known result, by their tools' names.
	inDoubt map[string][]*settledCall
	// abandoned has the tools that outlasted their timeouts, and may still be at work.
	abandoned []abandonedTool
}

// A settledCall is one that is not to be made again.
type settledCall struct {
	use       toolUse
	arguments toolArguments
	outcome   outcome
	turn      int // of the model's, in which it was made
}

// A placedTool is one function in one step. Two tools may well share a name.
type placedTool struct {
	tool funcID
	name string
	in   *node
}

func (u *toolUse) place() placedTool {
	return placedTool{tool: idOf(&u.tool.Func), name: u.call.Name, in: u.in}
}

// mayRetry reports whether u, which has the same name and arguments, may be a second try
// at an earlier call. It may if it has the same function, or if the same strategies have
// made a tool like that one anew; but a parallel branch would have made its call in any case.
func (u *toolUse) mayRetry(earlier *toolUse) bool {
	// A branch that is replayed takes no time, so there it tells nothing that another came after it.
	if own, other := branchesOf(u.in, earlier.in); own != nil && (earlier.replayed || !own.waitedFor(other)) {
		return false
	}
	madeAnew := u.tool.Description == earlier.tool.Description && slices.Equal(u.in.names(), earlier.in.names())
	return madeAnew || idOf(&u.tool.Func) == idOf(&earlier.tool.Func)
}

// names returns those of the strategies and tools that n lies in, from the inside out.
func (n *node) names() []string {
	var names []string
	for ; n != nil; n = n.parent {
		names = append(names, n.Name)
	}
	return names
}

type abandonedTool struct {
	name     string
	returned <-chan struct{}
}

// settle remembers the outcome of a call that is not to be made again.
func (e *effects) settle(use *toolUse, out outcome) {
	if e.decided == nil {
		e.decided = map[placedTool][]*settledCall{}
		e.inDoubt = map[string][]*settledCall{}
	}
	call := &settledCall{use: *use, outcome: out, turn: use.in.turns}
	call.arguments = toolArguments{tool: &call.use.tool, written: use.call.Arguments}
	if out.fate == FateInDoubt {
		e.inDoubt[use.call.Name] = append(e.inDoubt[use.call.Name], call)
	} else {
		e.decided[use.place()] = append(e.decided[use.place()], call)
	}
}

func (r *Run) settle(use *toolUse, out outcome) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	r.session.job.effects.settle(use, out)
}

// settledBefore returns what the model is told of a call that is not to be made again.
func (r *Run) settledBefore(use *toolUse) (outcome, bool) {
	e := &r.session.job.effects
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	if use.tool.ReadOnly || e.decided == nil {
		return outcome{}, false
	}
	arguments := &toolArguments{tool: new(use.tool), written: use.call.Arguments}
	for _, earlier := range e.inDoubt[use.call.Name] {
		if arguments.sameAs(&earlier.arguments) && use.mayRetry(&earlier.use) {
			return outcome{failure: use.phrase("tool.in_doubt")}, true
		}
	}
	for _, earlier := range slices.Backward(e.decided[use.place()]) {
		switch {
		case !arguments.sameAs(&earlier.arguments):
		case earlier.outcome.fate == FateDenied:
			return earlier.outcome, true
		case !use.mayRepeat && earlier.turn != use.in.turns: // two in one reply are both meant
			repeat := prompt.NewFeedback("tool.repeat", prompt.Values{"name": use.call.Name, "result": earlier.outcome.text})
			return outcome{failure: repeat}, true
		}
	}
	return outcome{}, false
}

// takeEffect runs a tool that is not ReadOnly, when no other is running and the trace
// that says so has been stored. Here r is its step.
func (r *Run) takeEffect(ctx context.Context, use *toolUse) outcome {
	turn := r.turn
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return outcome{stop: contextError(ctx)}
	}
	r.turn = make(chan struct{}, 1) // the tools that this one reaches take turns among themselves

	if out, ok := r.settledBefore(use); ok { // by another branch, while this one waited
		return out
	}
	if out, free := r.awaitAbandoned(ctx, use); !free {
		return out
	}
	use.announced = true
	r.update(func(s *Step) { s.Fate = FateInDoubt }) // until there is a result
	if err := cmp.Or(r.save(ctx), contextError(ctx)); err != nil {
		return outcome{stop: err}
	}

	out, running := r.invoke(ctx, use)
	if running != nil {
		r.abandon(abandonedTool{name: use.tool.Name, returned: running})
	}
	interrupted := errors.Is(out.failure, context.Canceled) || errors.Is(out.failure, context.DeadlineExceeded)
	switch {
	case interrupted || running != nil:
		prompts := prompt.From(r)
		text := prompts.RenderError(out.failure) + ": " + prompts.RenderError(use.phrase("tool.in_doubt"))
		out.fate, out.failure = FateInDoubt, wordedError{text: text, cause: out.failure}
		r.settle(use, out)
	case ctx.Err() == nil && r.endsRun(ctx, out.failure):
		out.stop = out.failure // no result: a resumed run calls it again
	case use.tool.NeedsApproval && out.failure == nil:
		r.settle(use, out)
	}
	return out
}

// A wordedError is an error in the words that the model is told.
type wordedError struct {
	text  string
	cause error
}

func (e wordedError) Error() string { return e.text }

func (e wordedError) Unwrap() error { return e.cause }

func (r *Run) abandon(tool abandonedTool) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	effects := &r.session.job.effects
	effects.abandoned = append(effects.abandoned, tool)
}

// awaitAbandoned waits until the abandoned tools have returned, for as long as use
// itself may take. If one has not by then, use does not run.
func (r *Run) awaitAbandoned(ctx context.Context, use *toolUse) (out outcome, free bool) {
	patience := use.tool.Timeout
	if patience <= 0 {
		patience = defaultToolTimeout
	}
	for {
		tool, ok := r.stillRunning()
		if !ok {
			return outcome{}, true
		}
		select {
		case <-tool.returned:
		case <-ctx.Done():
			return outcome{stop: contextError(ctx)}, false
		case <-time.After(patience):
			blocked := prompt.NewFeedback("tool.blocked", prompt.Values{"name": use.tool.Name, "other": tool.name})
			return outcome{failure: blocked}, false
		}
	}
}

// stillRunning returns an abandoned tool that has not returned, and forgets those that have.
func (r *Run) stillRunning() (abandonedTool, bool) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	effects := &r.session.job.effects
	for len(effects.abandoned) > 0 {
		select {
		case <-effects.abandoned[0].returned:
			effects.abandoned = effects.abandoned[1:]
		default:
			return effects.abandoned[0], true
		}
	}
	return abandonedTool{}, false
}
