package runstate

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// A ToolCall is one that a resumed run is about to make.
type ToolCall struct {
	In          *Place
	Label, Name string
	// Arguments are those that would run, and Written those that the model wrote.
	Arguments, Written string
	HasSideEffect      bool
}

// ResumeAsBefore is the remedy for a run that cannot find its way to a stored side effect.
const ResumeAsBefore = "resume it with the strategy, workers and nested tasks that it had"

// TakeTool returns the record of a call, which no other can then have, or nil. The error is for
// a side effect that has no record, and must not begin since it may be one that has.
func (p *Past) TakeTool(call ToolCall) (*Record, error) {
	key := schema.KeyOfCall(call.Name, call.Arguments)
	if rec := p.findTool(&call, key); rec != nil {
		rec.taken = true
		return rec, nil
	}
	if !call.HasSideEffect {
		return nil, nil
	}

	if p.overruled[key] {
		return nil, fmt.Errorf("reasoning: %s did not run at %s, since the resumed run made that call at another place; %s",
			call.Name, call.Label, ResumeAsBefore)
	}
	leftBehind := func(rec *Record) bool { return rec.call == key && !call.In.isBeside(rec.Label) }
	if rec := cmp.Or(p.EffectAhead(call.In), p.unclaimedEffect(leftBehind)); rec != nil {
		return nil, fmt.Errorf("reasoning: %s did not run at %s, since the run has not come to its stored call of %s at %s; %s",
			call.Name, call.Label, rec.Name, rec.Label, ResumeAsBefore)
	}
	return nil, nil
}

// findTool returns the record of a call, which is known by its place. A strategy that makes its
// calls in another order, or with other arguments, still finds its side effects.
func (p *Past) findTool(call *ToolCall, key schema.CallKey) *Record {
	isSame := func(rec *Record) bool {
		return rec.Name == call.Name && (rec.call == key || rec.Input == call.Written)
	}
	var stale, reworded *Record
	for _, rec := range p.byLabel[call.Label] {
		switch {
		case rec.Kind != ToolRecord || rec.Name != call.Name:
		case !isSame(rec) && rec.pinned:
			reworded = rec
		case !isSame(rec) || rec.taken:
		case rec.Stale:
			stale = rec
		default:
			return rec
		}
	}
	// Another step's call is its own, unless the two seem to have changed places.
	moved := p.unclaimedEffect(func(rec *Record) bool {
		return isSame(rec) && (reworded != nil || path.Dir(rec.Label) == path.Dir(call.Label))
	})
	if found := cmp.Or(stale, moved); found != nil || reworded == nil || reworded.taken {
		return found
	}
	p.overruled[reworded.call] = true
	return reworded
}

// A Round is the stored calls that one reply made to tools.
type Round struct {
	// Before has all else that happened since the round before, such as that reply.
	Before []*Record
	Tools  []*Record
}

// Rounds returns those of the tool loop in a step, and whether the run ended within the last one.
func (p *Past) Rounds(in *Place) (rounds []Round, wasCut bool) {
	isOwnTool := func(rec *Record) bool {
		segment := in.SegmentOf(rec.Label)
		_, inBranch := ParseFork(segment)
		own := JoinLabel(in.Label, segment)
		return rec.Kind == ToolRecord && (rec.Label == own || inBranch && path.Dir(rec.Label) == own)
	}
	ofTools := map[string]bool{} // the segments that hold a tool, and what that runs
	for _, rec := range p.under[in.Label] {
		if isOwnTool(rec) {
			ofTools[in.SegmentOf(rec.Label)] = true
		}
	}
	var before []*Record
	for _, rec := range p.under[in.Label] {
		switch {
		case rec.Stale || rec.used:
		case !ofTools[in.SegmentOf(rec.Label)]:
			before = append(before, rec)
		case !isOwnTool(rec):
		case len(before) > 0 || len(rounds) == 0:
			rounds, before = append(rounds, Round{Before: before, Tools: []*Record{rec}}), nil
		default:
			rounds[len(rounds)-1].Tools = append(rounds[len(rounds)-1].Tools, rec)
		}
	}
	return rounds, len(before) == 0
}

// PlaceCalls returns which of a turn's calls each of the Tools is. The record has the last word: a call
// takes its arguments, and one that the turn lacks is added.
func (r Round) PlaceCalls(turn *llm.Message) (places []int) {
	byCall, byName := map[schema.CallKey][]int{}, map[string][]int{}
	for at, call := range turn.ToolCalls {
		key := schema.KeyOfCall(call.Name, call.Arguments)
		byCall[key], byName[call.Name] = append(byCall[key], at), append(byName[call.Name], at)
	}
	taken := make([]bool, len(turn.ToolCalls))
	take := func(candidates []int) int {
		i := slices.IndexFunc(candidates, func(at int) bool { return !taken[at] })
		if i < 0 {
			return -1
		}
		taken[candidates[i]] = true
		return candidates[i]
	}
	for _, rec := range r.Tools {
		places = append(places, take(byCall[rec.call]))
	}
	for i, rec := range r.Tools {
		if places[i] >= 0 {
			continue
		}
		if places[i] = take(byName[rec.Name]); places[i] < 0 { // its arguments were corrected, or read otherwise
			places[i] = len(turn.ToolCalls)
			turn.ToolCalls = append(turn.ToolCalls, llm.ToolCall{Name: rec.Name})
		}
		turn.ToolCalls[places[i]].Arguments = rec.Input
	}
	return places
}
