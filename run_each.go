package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"sync"

	"github.com/reasoning/reasoning/internal/label"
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
	name = label.Name(cmp.Or(name, "branch"))
	first := r.countUses(name+"[]", n)
	errs := make([]error, n)
	panics := make([]any, n)
	var wg sync.WaitGroup
	for i := range n {
		segment := name + "[" + strconv.Itoa(first+i) + "]"
		branch := r.open(label.Join(r.node.Label, segment), &Step{Kind: StepBranch})
		branch.node.batch = &wg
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

// runAtOnce reports whether two steps lie in different branches of one Each.
func runAtOnce(a, b *node) bool {
	for ; a != nil; a = a.parent {
		for other := b; other != nil && a.batch != nil; other = other.parent {
			if other.batch == a.batch && other != a {
				return true
			}
		}
	}
	return false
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
