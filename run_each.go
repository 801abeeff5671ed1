package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reasoning/reasoning/internal/runstate"
)

// Each calls f for each i from 0 to n-1, all at once, each with the Run of a
// branch, and waits for them all. A failure does not stop the others. It returns
// their errors joined in order, and a panic in f is raised again in the caller.
//
// Branches are labelled name[0], name[1] and so on. A further Each with the same
// name goes on counting in its labels, while i starts again from 0.
func (r *Run) Each(
	ctx context.Context, name string, n int, f func(ctx context.Context, run *Run, i int) error,
) error {
	if n <= 0 {
		return nil
	}
	name = runstate.LabelName(cmp.Or(name, "branch"))
	first := r.countUses(name+"[]", n)
	batch := &batch{group: runstate.JoinLabel(r.node.Label, name), first: first, size: n}
	errs := make([]error, n)
	panics := make([]any, n)
	var wg sync.WaitGroup
	for i := range n {
		branch := r.open(batch.group+"["+strconv.Itoa(first+i)+"]", &Step{Kind: StepBranch})
		branch.node.batch = batch
		wg.Go(func() {
			errs[i] = errExited
			defer func() {
				panics[i] = withStack(recover())
				branch.close(errs[i], nil)
			}()
			errs[i] = f(branch.carry(ctx), branch, i)
		})
	}
	wg.Wait()
	for _, p := range panics {
		if p != nil {
			panic(p)
		}
	}
	return errors.Join(errs...)
}

// A batch is the branches of one Each.
type batch struct {
	group       string // their label, without a number
	first, size int
}

// isBeside reports whether a label lies in a branch that runs at once with one that n is in.
// Nested Engines may do so too.
func (n *node) isBeside(other string) bool {
	forks := runstate.Forks(other, "")
	for ; n != nil; n = n.parent {
		b := n.batch
		isOwn := other == n.Label || strings.HasPrefix(other, n.Label+"/")
		if n.isResumed && !isOwn && n.parent.hasEngineAt(other) {
			return true
		}
		if b == nil || isOwn {
			continue
		}
		inBatch := func(f runstate.Fork) bool {
			return f.Group == b.group && f.Index >= b.first && f.Index < b.first+b.size
		}
		if slices.ContainsFunc(forks, inBatch) {
			return true
		}
	}
	return false
}

// branchesOf returns the two branches of one Each that a and b lie in, or nil if there are none.
func branchesOf(a, b *node) (*node, *node) {
	for ; a != nil; a = a.parent {
		for other := b; other != nil && a.batch != nil; other = other.parent {
			if other.batch == a.batch && other != a {
				return a, other
			}
		}
	}
	return nil, nil
}

// waitedFor reports whether a branch set to work only after another had ended. The other's last step
// counts as its end, since a branch lets those that wait for it go just before it returns.
// The caller holds the lock.
func (n *node) waitedFor(other *node) bool {
	if n.setToWorkAfter(other) {
		return true
	}
	return len(other.kids) > 0 && n.setToWorkAfter(other.kids[len(other.kids)-1])
}

func (n *node) setToWorkAfter(other *node) bool {
	return other.done && (len(n.kids) == 0 || !n.kids[0].began.Before(other.began.Add(other.Duration)))
}

var errExited = errors.New("reasoning: the goroutine exited without a result")

// A carriedPanic is a panic on its way to the caller's goroutine.
type carriedPanic struct {
	value any
	stack []byte
}

func (p carriedPanic) Error() string { return fmt.Sprintf("%v\n\n%s", p.value, p.stack) }

func withStack(value any) any {
	if _, carried := value.(carriedPanic); carried || value == nil {
		return value
	}
	return carriedPanic{value: value, stack: debug.Stack()}
}
