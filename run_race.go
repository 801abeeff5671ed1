package reasoning

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/runstate"
)

// Race is [Run.Each] for a strategy that acts on each branch as soon as it has finished.
// It starts n branches, and calls finished with the number of each that ends, one at a time
// and on the caller's goroutine. That returns how many more to start, or stop, upon which
// the branches that are left are cancelled and finished is not called again.
//
// Branches are numbered from 0 in the order in which they start. Race returns when all have
// ended, with an error only if a checkpoint fails. Traces and recordings keep the order
// of finishing, so a run that is resumed or replayed takes the same course. A second race
// of one name has the labels name#2[0] and so on.
func (r *Run) Race(
	ctx context.Context, name string, n int,
	f func(ctx context.Context, run *Run, i int),
	finished func(i int) (more int, stop bool),
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	race := r.newRace(ctx, name, f)
	defer race.end(cancel)
	for stop := false; !stop; {
		race.start(ctx, n)
		i, ok := race.next()
		if !ok {
			break
		}
		if err := race.noteFinish(ctx, i); err != nil {
			return err
		}
		n, stop = finished(i)
	}
	return nil
}

var errNotNeeded = fmt.Errorf("%w: it is not needed any more", context.Canceled)

// A race is one call of Race. Only the caller's goroutine uses it, apart from the channel.
type race struct {
	run   *Run
	work  func(ctx context.Context, run *Run, i int)
	batch *batch
	book  *runstate.OrderLog

	resumed []int // the order in the trace that the run resumes
	order   []int // in this run, so far

	ended   chan ending
	started int
	running int
	held    []func() // start the branches that the resumed run did not see to their end
	waiting []int    // have ended, and not had their turn
	panic   any
}

type ending struct {
	branch int
	panic  any
}

func (r *Run) newRace(ctx context.Context, name string, f func(context.Context, *Run, int)) *race {
	group := r.nextLabel(cmp.Or(name, "branch"))
	question := fnv.New64a()
	fmt.Fprint(question, r.class.task.Question)
	return &race{
		run:     r,
		work:    f,
		batch:   &batch{group: group, size: math.MaxInt},
		book:    runstate.NewOrderLog(ctx, fmt.Sprintf("%s %016x", group, question.Sum64())),
		resumed: r.recallOrder(group),
		ended:   make(chan ending),
	}
}

func (c *race) start(ctx context.Context, n int) {
	for range n {
		i := c.started
		c.started++
		launch := func() { c.launch(ctx, i) }
		if len(c.order) < len(c.resumed) && !slices.Contains(c.resumed, i) {
			c.held = append(c.held, launch)
		} else {
			launch()
		}
	}
}

func (c *race) launch(ctx context.Context, i int) {
	branch := c.run.open(c.labelOf(i), &Step{Kind: StepBranch})
	branch.node.batch = c.batch
	c.running++
	go func() {
		defer func() {
			panicked := withStack(recover())
			branch.close(context.Cause(ctx), nil)
			c.ended <- ending{branch: i, panic: panicked}
		}()
		c.work(branch.carry(c.book.InBranch(ctx, i)), branch, i)
	}()
}

func (c *race) labelOf(i int) string { return c.batch.group + "[" + strconv.Itoa(i) + "]" }

// next waits for the branch whose turn it is, and reports false if none is left.
func (c *race) next() (int, bool) {
	for c.panic == nil {
		due, isSet := c.due()
		if !isSet {
			c.release()
		}
		at := slices.IndexFunc(c.waiting, func(i int) bool { return !isSet || i == due })
		if at >= 0 {
			i := c.waiting[at]
			c.waiting = slices.Delete(c.waiting, at, at+1)
			return i, true
		}
		if c.running == 0 {
			break
		}
		c.receive()
	}
	return 0, false
}

// due returns the branch that finished next in an earlier run, if this one has taken the same course.
func (c *race) due() (int, bool) {
	earlier := c.resumed
	if len(c.order) >= len(earlier) {
		earlier = c.book.Recorded()
	}
	at := len(c.order)
	if at >= len(earlier) || earlier[at] >= c.started || !slices.Equal(earlier[:at], c.order) {
		return 0, false
	}
	return earlier[at], !slices.Contains(c.order, earlier[at])
}

func (c *race) release() {
	for _, launch := range c.held {
		launch()
	}
	c.held = nil
}

func (c *race) receive() {
	e := <-c.ended
	c.running--
	c.waiting = append(c.waiting, e.branch)
	if c.panic == nil {
		c.panic = e.panic
	}
}

// noteFinish stores that a branch has had its turn. One that the end of the run cut short has had none.
func (c *race) noteFinish(ctx context.Context, i int) error {
	c.order = append(c.order, i)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the error would be that of storing, and nothing is stored
	}
	c.book.Store(c.order)
	step := c.run.open(c.labelOf(i), &Step{Kind: StepFinish, Aside: true})
	step.close(nil, nil)
	if len(c.order) <= len(c.resumed) && c.resumed[len(c.order)-1] == i {
		return step.saveAgain(ctx)
	}
	return step.save(ctx)
}

// end waits for every branch. A replay lets them all make their calls, as they had time to when it was recorded.
func (c *race) end(cancel context.CancelCauseFunc) {
	defer cancel(nil)
	if !c.book.IsReplay() {
		cancel(errNotNeeded)
	}
	for c.running > 0 {
		c.receive()
	}
	if c.panic != nil {
		panic(c.panic)
	}
}

// recallOrder returns the order in which a group's branches finished before the run was resumed.
func (r *Run) recallOrder(group string) []int {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	var order []int
	for _, rec := range r.session.job.past.under[r.node.Label] {
		number, isOfGroup := strings.CutPrefix(rec.Label, group+"[")
		i, err := strconv.Atoi(strings.TrimSuffix(number, "]"))
		if rec.Kind != StepFinish || !isOfGroup || err != nil {
			continue
		}
		rec.used = true
		if i >= 0 && !slices.Contains(order, i) {
			order = append(order, i)
		}
	}
	return order
}
