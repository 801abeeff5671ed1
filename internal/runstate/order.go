package runstate

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// This file is how a run and a recording share the order in which parallel branches
// finish, whatever middleware lies between them.
//
// A race puts its [OrderLog] in the context of its calls. A recording that such a call reaches
// puts the log on its [OrderStore]. The race then reads the earlier order from it, and writes its own.

// A OrderStore has the orders of a recording: by the key of a race, one for each time that it was run.
// The zero value is empty.
type OrderStore struct {
	mu     sync.Mutex
	orders map[string][][]int
	taken  map[string]int
}

// Add puts orders on the store, after those that it has.
func (s *OrderStore) Add(orders map[string][][]int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, runs := range orders {
		s.prepare()
		s.orders[key] = append(s.orders[key], runs...)
	}
}

func (s *OrderStore) prepare() {
	if s.orders == nil {
		s.orders = map[string][][]int{}
		s.taken = map[string]int{}
	}
}

// All returns a copy of the orders.
func (s *OrderStore) All() map[string][][]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := maps.Clone(s.orders)
	for key, runs := range all {
		all[key] = slices.Clone(runs)
	}
	return all
}

// take returns the place of the next run of a race, and its order. When the runs are used
// up, a replay gets the last one again, and a recording a new one.
func (s *OrderStore) take(key string, replays bool) (place int, order []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepare()
	runs := s.orders[key]
	place = min(s.taken[key], len(runs))
	s.taken[key]++
	switch {
	case place < len(runs):
		return place, runs[place]
	case !replays:
		s.orders[key] = append(runs, []int{})
	case len(runs) > 0:
		order = runs[len(runs)-1]
	}
	return place, order
}

func (s *OrderStore) put(key string, place int, order []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.orders[key][place] = slices.Clip(order)
}

// A OrderLog is one race's link to a recording.
type OrderLog struct {
	key   string
	outer *RaceBranch // of the race that this one lies in, or nil

	mu       sync.Mutex
	store    *OrderStore // nil unless the race is being recorded
	place    int
	recorded []int
	replays  bool
}

// NewOrderLog returns the log for a race that runs in ctx.
func NewOrderLog(ctx context.Context, key string) *OrderLog {
	return &OrderLog{key: key, outer: RaceBranchOf(ctx)}
}

// Recorded returns the order that the recording has, if there is one.
func (b *OrderLog) Recorded() []int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.recorded
}

// IsReplay reports whether the race's calls are answered by a recording.
func (b *OrderLog) IsReplay() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.replays
}

// Store stores the order so far, if the race is being recorded. The caller only appends to it.
func (b *OrderLog) Store(order []int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.store != nil {
		b.store.put(b.key, b.place, order)
	}
}

func (b *OrderLog) attach(store *OrderStore, replays bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case replays && !b.replays: // perhaps behind a recording that is being made of it
		b.replays = true
		_, b.recorded = store.take(b.key, true)
	case !replays && !b.replays && b.store == nil:
		b.store = store
		b.place, b.recorded = store.take(b.key, false)
	}
}

// A RaceBranch is one of a race. The methods of a nil Branch do nothing.
type RaceBranch struct {
	log    *OrderLog
	number int
}

type branchKey struct{}

// InBranch returns the context for the calls of a branch.
func (b *OrderLog) InBranch(ctx context.Context, number int) context.Context {
	return context.WithValue(ctx, branchKey{}, &RaceBranch{log: b, number: number})
}

// RaceBranchOf returns the branch that makes a call, or nil.
func RaceBranchOf(ctx context.Context) *RaceBranch {
	branch, _ := ctx.Value(branchKey{}).(*RaceBranch)
	return branch
}

// Record has the races that b lies in keep their orders on store.
func (b *RaceBranch) Record(store *OrderStore) {
	for ; b != nil; b = b.log.outer {
		b.log.attach(store, false)
	}
}

// Replay has the races that b lies in follow the orders on store.
func (b *RaceBranch) Replay(store *OrderStore) {
	for ; b != nil; b = b.log.outer {
		b.log.attach(store, true)
	}
}

// WasCancelled reports whether the recorded run gave b up before it had finished.
func (b *RaceBranch) WasCancelled() bool {
	for ; b != nil; b = b.log.outer {
		if order := b.log.Recorded(); len(order) > 0 && !slices.Contains(order, b.number) {
			return true
		}
	}
	return false
}
