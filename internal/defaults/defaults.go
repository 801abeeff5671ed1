// Package defaults is how a run and a recording agree on the version of the default
// prompts and routes, whatever middleware lies between them.
//
// A recording says its version through a method, which the library's own middleware
// passes on. Behind other middleware it is reached only by a call. So a run puts its
// [Choice] in the context of its calls, a recording of another version objects to the
// first one, and the run starts over with that version.
package defaults

import (
	"context"
	"errors"
	"sync/atomic"
)

// Of returns the version of the recording that model replays, or 0 if it does not say.
func Of(model any) int {
	if recorded, ok := model.(interface{ RecordedDefaults() int }); ok {
		return recorded.RecordedDefaults()
	}
	return 0
}

// ErrStartOver is the error of a call that a recording has objected to.
var ErrStartOver = errors.New("reasoning: the run starts over with the defaults of the recording")

// A Choice is the version that a run uses. It is open until it is settled or objected to.
type Choice struct {
	Version int
	state   atomic.Int64 // open, settled, or the version that was asked for
}

const open, settled = 0, -1

// Settle closes c to objections, and reports whether none came first.
func (c *Choice) Settle() bool {
	c.state.CompareAndSwap(open, settled)
	return c.Settled()
}

// Settled reports whether the run will keep its version.
func (c *Choice) Settled() bool { return c.state.Load() == settled }

// Wanted returns the version that the run must start over with, or 0. A nil c has none.
func (c *Choice) Wanted() int {
	if c == nil {
		return 0
	}
	return int(max(0, c.state.Load()))
}

// Object asks for a version, where 0 is any, and reports whether the run will start over.
func (c *Choice) Object(version int) bool {
	if c != nil && version > 0 && version != c.Version {
		c.state.CompareAndSwap(open, int64(version))
	}
	return c.Wanted() > 0
}

// Key is the context key of a run's *Choice.
type Key struct{}

// From returns the Choice of the run that is making a call, or nil.
func From(ctx context.Context) *Choice {
	choice, _ := ctx.Value(Key{}).(*Choice)
	return choice
}

// loaded has a bit for each version of which this process has read a recording.
var loaded atomic.Uint64

// Loaded notes that a recording of the given version has been read.
func Loaded(version int) { loaded.Or(bitOf(version)) }

func bitOf(version int) uint64 { return 1 << min(max(version, 0), 63) }

// MayBeObjectedTo reports whether this process has read a recording of another version
// than c's. Only then need a run hold back its events until c is settled.
func (c *Choice) MayBeObjectedTo() bool { return loaded.Load()&^bitOf(c.Version) != 0 }
