package runstate

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// ErrExited is the outcome of a goroutine that has ended without one, as by runtime.Goexit.
var ErrExited = errors.New("reasoning: the goroutine exited without a result")

// A carriedPanic is a panic on its way to the caller's goroutine.
type carriedPanic struct {
	value any
	stack []byte
}

func (p carriedPanic) Error() string { return fmt.Sprintf("%v\n\n%s", p.value, p.stack) }

// WithStack returns what recover has returned with the present stack added, so that another
// goroutine can panic with it. WithStack(nil) is nil.
func WithStack(value any) any {
	if _, carried := value.(carriedPanic); carried || value == nil {
		return value
	}
	return carriedPanic{value: value, stack: debug.Stack()}
}
