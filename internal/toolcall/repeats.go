package toolcall

import (
	"slices"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// Repeats notices the calls that a tool loop makes again. It holds back a side effect that has just
// succeeded, since small models ask for one twice and nobody wants the same mail twice. And it
// counts equal calls with equal results, which show that the loop is stuck.
type Repeats struct {
	Tools Toolbox
	// Polling allows a known tool to be called any number of times.
	Polling bool

	counts  map[outcome]argumentCounts
	changes int // how many new side effects there have been

	// justDone has the side effects that succeeded, or were held back, in the latest round that had a new one.
	justDone []*effect
	round    []*effect // one for each call of the present round, and nil if it changes nothing
}

// An outcome is a tool and its result. That of a read-only tool counts only since the
// latest change, after which looking again is no repetition.
type outcome struct {
	name, result string
	since        int
}

// argumentCounts counts the arguments that led to one outcome. Most have only the first, which is then never parsed.
type argumentCounts struct {
	first  string
	counts map[string]int // by their canonical form, from the second on
}

// An effect is a side effect that the model has asked for.
type effect struct {
	name      string
	arguments schema.Arguments
	result    string
	isDone    bool
}

// A Result is what came of a call.
type Result struct {
	Text   string
	Failed bool
}

// BeginRound takes the calls of a reply, before they run.
func (r *Repeats) BeginRound(calls []llm.ToolCall) {
	r.round = r.round[:0]
	for _, call := range calls {
		r.round = append(r.round, r.effectOf(call))
	}
}

// effectOf returns the side effect that a call is, which may have been done already, or nil.
func (r *Repeats) effectOf(call llm.ToolCall) *effect {
	if r.Tools.Kind(call.Name) != SideEffect {
		return nil
	}
	asked := &effect{name: call.Name, arguments: r.Tools.Arguments(call)}
	for _, done := range r.justDone {
		if !r.Polling && done.name == asked.name && done.arguments.Equal(&asked.arguments) {
			return done
		}
	}
	return asked
}

// RefuseRound notes that none of the round's calls will run.
func (r *Repeats) RefuseRound() { clear(r.round) }

// JustDone reports whether the round's call i is a side effect that has just succeeded, and with what result.
func (r *Repeats) JustDone(i int) (result string, isDone bool) {
	if e := r.round[i]; e != nil {
		return e.result, e.isDone
	}
	return "", false
}

// EndRound takes the result of each call, and returns how often each has now had that result.
// A call that stands twice in the reply counts once, and has 0 the second time.
func (r *Repeats) EndRound(calls []llm.ToolCall, resultOf func(i int) Result) (times []int) {
	times = make([]int, len(calls))
	counted, hasNewEffect := map[schema.CallKey]bool{}, false
	for i, call := range calls {
		result, e := resultOf(i), r.round[i]
		isNew := e != nil && !e.isDone && !result.Failed
		switch {
		case isNew:
			e.result, e.isDone, hasNewEffect = result.Text, true, true
		case e != nil && e.isDone: // it was held back
			call.Arguments, result.Text = e.arguments.Written, e.result
		}

		if len(calls) > 1 {
			key := schema.KeyOfCall(call.Name, call.Arguments)
			if counted[key] {
				continue
			}
			counted[key] = true
		}
		times[i] = r.count(call, result.Text)
		if isNew && times[i] == 1 {
			r.changes++
		}
	}

	if hasNewEffect {
		isUndone := func(e *effect) bool { return e == nil || !e.isDone }
		r.justDone, r.round = slices.DeleteFunc(r.round, isUndone), r.justDone
	}
	return times
}

// count returns how often a call has now had this result.
func (r *Repeats) count(call llm.ToolCall, result string) int {
	key := outcome{name: call.Name, result: result}
	switch kind := r.Tools.Kind(call.Name); {
	case kind == Unknown:
		call.Arguments = "" // a name that does not exist is the same mistake, whatever goes with it
	case r.Polling:
		return 1
	case kind == ReadOnly:
		key.since = r.changes
	}
	if r.counts == nil {
		r.counts = map[outcome]argumentCounts{}
	}
	tally, isSeen := r.counts[key]
	if !isSeen {
		r.counts[key] = argumentCounts{first: call.Arguments}
		return 1
	}
	if tally.counts == nil {
		tally.counts = map[string]int{schema.Canonical(tally.first): 1}
		r.counts[key] = tally
	}
	arguments := schema.Canonical(call.Arguments)
	tally.counts[arguments]++
	return tally.counts[arguments]
}
