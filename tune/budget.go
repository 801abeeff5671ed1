package tune

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
)

// A Budget limits all that a tuning spends, the results that it takes from its Dir
// included. A field that is zero is no limit. The search ends early enough for the test.
// Tokens and cost may be overshot by the runs in flight.
type Budget struct {
	MaxCalls, MaxTokens int
	// MaxCost needs Engine.Prices.
	MaxCost float64
}

var errSpent = fmt.Errorf("tune: %w", reasoning.ErrBudget)

var errUnpriced = errors.New("tune: a budget in money needs Engine.Prices for each model that answers, rewrites or judges")

func (b Budget) covers(u reasoning.Usage) bool {
	return (b.MaxCalls == 0 || u.Calls <= b.MaxCalls) &&
		(b.MaxTokens == 0 || u.InputTokens+u.OutputTokens <= b.MaxTokens) &&
		(b.MaxCost == 0 || u.Cost <= b.MaxCost)
}

func (s *search) checkBudget() error {
	fewest := 2*len(s.splits.Validation) + 2*len(s.splits.Test)
	switch b := s.Budget; {
	case b.MaxCalls < 0 || b.MaxTokens < 0 || !(b.MaxCost >= 0):
		return errors.New("tune: the Budget is negative; use 0 for no limit")
	case b.MaxCost > 0 && len(s.Engine.Prices) == 0:
		return errUnpriced
	case b.MaxCalls > 0 && b.MaxCalls < fewest:
		return fmt.Errorf("tune: a budget of %d calls is too small, since one trial and the test need %d; "+
			"raise it, or use fewer rows for validation and the test", b.MaxCalls, fewest)
	}
	return nil
}

// afford returns errSpent unless n more runs leave enough for the test, and holds them to that.
func (s *search) afford(n int) error {
	test := s.costOfTest(s.best)
	if !s.Budget.covers(s.meter.total().Add(test).Add(costOf(n, s.best.results))) {
		return errSpent
	}
	s.meter.reserve(test)
	return nil
}

func (s *search) costOfTest(c candidate) reasoning.Usage {
	rows := len(s.splits.Test)
	runs := rows * s.samplesOf(c)
	cost := costOf(rows, s.untuned.results).Add(costOf(runs, c.results))
	if s.Judge != nil { // it reads about as much as a run has read and written
		cost = cost.Add(costOf(2*rows, s.untuned.results))
	}
	return cost
}

// costOf returns what n runs like those of results would use, with a tenth to spare.
func costOf(n int, results []eval.Result) reasoning.Usage {
	var sum reasoning.Usage
	for i := range results {
		sum = sum.Add(results[i].Usage)
	}
	scale := 1.1 * float64(n) / float64(len(results))
	return reasoning.Usage{
		Calls:        int(scale * float64(sum.Calls)),
		InputTokens:  int(scale * float64(sum.InputTokens)),
		OutputTokens: int(scale * float64(sum.OutputTokens)),
		Cost:         scale * sum.Cost,
	}
}

// A meter counts what is spent, and ends the work that would go over the limit.
type meter struct {
	limit Budget

	mu         sync.Mutex
	spent      reasoning.Usage
	reserved   reasoning.Usage
	counted    map[string]bool // the runs
	overflowed bool            // a call since the last watch was too long for the model
	stop       context.CancelCauseFunc
}

// on returns a copy of e whose calls m counts.
func (m *meter) on(e *reasoning.Engine) *reasoning.Engine {
	metered := *e
	metered.Observer.Call = func(ctx context.Context, req llm.Request) (context.Context, func(llm.Response, error)) {
		m.beginCall()
		end := func(llm.Response, error) {}
		if e.Observer.Call != nil {
			ctx, end = e.Observer.Call(ctx, req)
		}
		return ctx, func(resp llm.Response, err error) {
			m.endCall(resp.Usage, err)
			end(resp, err)
		}
	}
	return &metered
}

// watch returns a context that ends with errSpent when a call would go over the limit.
func (m *meter) watch(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stop, m.overflowed = cancel, false
	return ctx, func() { cancel(nil) }
}

func (m *meter) beginCall() {
	m.mu.Lock()
	defer m.mu.Unlock()
	with := m.spent.Add(reasoning.Usage{Calls: 1})
	if m.limit.covers(with.Add(m.reserved)) {
		m.spent = with
	} else {
		m.stop(errSpent)
	}
}

func (m *meter) endCall(u llm.Usage, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent.InputTokens += u.InputTokens
	m.spent.OutputTokens += u.OutputTokens
	m.overflowed = m.overflowed || errors.Is(err, llm.ErrContextOverflow)
}

// addRun counts the cost of a run, or all of its usage if it was stored and is new to m.
func (m *meter) addRun(key string, u reasoning.Usage, wasStored bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !wasStored:
		m.spent.Cost += u.Cost
	case !m.counted[key]:
		m.spent = m.spent.Add(u)
	}
	if m.limit.MaxCost > 0 && u.Unpriced > 0 {
		m.stop(errUnpriced)
	}
	if m.counted == nil {
		m.counted = map[string]bool{}
	}
	m.counted[key] = true
}

func (m *meter) addCost(u reasoning.Usage) { m.addRun("", u, false) }

func (m *meter) reserve(u reasoning.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reserved = u
}

func (m *meter) total() reasoning.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spent
}

// orOverflow makes err an [llm.ErrContextOverflow] too, if there has been one.
func (m *meter) orOverflow(err error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.overflowed && err != nil {
		return fmt.Errorf("%w (%w)", err, llm.ErrContextOverflow)
	}
	return err
}
