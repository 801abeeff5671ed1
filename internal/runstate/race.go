package runstate

import (
	"context"
	"fmt"
	"slices"
)

// A Race runs branches at once, and hands them to its caller one at a time as they finish. If a
// resumed run or a recording has an order of finishing, it follows that one.
// Only the goroutine that made it may use it.
type Race struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	open   func(branch int) (work func(context.Context))
	log    *OrderLog

	resumed []int // the order in the trace that the run resumes
	order   []int // in this run, so far

	started, running int
	held             []int // branches that the resumed run did not see finish, and that wait until it is caught up with
	endings          chan ending
	waiting          []int // branches that have ended, and not been handed over
	panic            any
}

type ending struct {
	branch int
	panic  any
}

var errNotNeeded = fmt.Errorf("%w: it is not needed any more", context.Canceled)

// NewRace returns a race with no branches yet. The key finds its order in a recording. Open is
// called as each branch starts, and the work that it returns runs on a goroutine of its own.
func NewRace(ctx context.Context, key string, resumed []int, open func(branch int) func(context.Context)) *Race {
	r := &Race{open: open, log: NewOrderLog(ctx, key), resumed: resumed, endings: make(chan ending)}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	return r
}

// Start adds n branches.
func (r *Race) Start(n int) {
	for range n {
		branch := r.started
		r.started++
		if len(r.order) < len(r.resumed) && !slices.Contains(r.resumed, branch) {
			r.held = append(r.held, branch)
		} else {
			r.launch(branch)
		}
	}
}

func (r *Race) launch(branch int) {
	work := r.open(branch)
	r.running++
	go func() {
		defer func() { r.endings <- ending{branch: branch, panic: WithStack(recover())} }()
		work(r.log.InBranch(r.ctx, branch))
	}()
}

// Next waits for the branch whose turn it is, and reports false if none is left.
func (r *Race) Next() (branch int, ok bool) {
	for r.panic == nil {
		due, isFixed := r.due()
		if !isFixed {
			for _, held := range r.held {
				r.launch(held)
			}
			r.held = nil
		}

		if at := slices.IndexFunc(r.waiting, func(i int) bool { return !isFixed || i == due }); at >= 0 {
			branch = r.waiting[at]
			r.waiting = slices.Delete(r.waiting, at, at+1)
			r.order = append(r.order, branch)
			if r.ctx.Err() == nil { // one that the end of the run cut short has not finished
				r.log.Store(r.order)
			}
			return branch, true
		}
		if r.running == 0 {
			break
		}
		r.receive()
	}
	return 0, false
}

// FollowsResumed reports whether the branch that Next returned last had that turn in the resumed run too.
func (r *Race) FollowsResumed() bool {
	at := len(r.order) - 1
	return at < len(r.resumed) && r.resumed[at] == r.order[at]
}

// due returns the branch that finished next in an earlier run, if this one has taken the same course.
func (r *Race) due() (int, bool) {
	earlier := r.resumed
	if len(r.order) >= len(earlier) {
		earlier = r.log.Recorded()
	}
	at := len(r.order)
	if at >= len(earlier) || earlier[at] >= r.started || !slices.Equal(earlier[:at], r.order) {
		return 0, false
	}
	return earlier[at], !slices.Contains(r.order, earlier[at])
}

func (r *Race) receive() {
	e := <-r.endings
	r.running--
	r.waiting = append(r.waiting, e.branch)
	if r.panic == nil {
		r.panic = e.panic
	}
}

// End cancels the branches that are left, waits for them, and raises a panic of theirs again.
// A replay lets them all make their calls, as they had time to when it was recorded.
func (r *Race) End() {
	defer r.cancel(nil)
	if !r.log.IsReplay() {
		r.cancel(errNotNeeded)
	}
	for r.running > 0 {
		r.receive()
	}
	if r.panic != nil {
		panic(r.panic)
	}
}
