package reasoning

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// This file rebuilds a tool loop from the calls that it made. How its replies were read, and
// what it said to the model in between, may then change without changing its course.

// A Round is a turn in which the model called tools, and what came of the calls.
type Round struct {
	Turn llm.Message
	// Results has one for each of the Turn's calls, and is nil for one that has yet to be made.
	Results []*ToolResult
	// InText reports that the model wrote the calls as Action lines.
	InText bool
}

// Name returns the name of the strategy or the tool whose step r is.
func (r *Run) Name() string { return r.node.Name }

// ResumeRounds returns the rounds that a tool loop had come through, if the run resumes one
// with side effects. It runs a call that was waiting, as [Run.RunTool] does. Only the last round
// can have calls that are yet to be made.
//
// Call it before the loop's first [Run.Turn], in a step that holds nothing but that loop.
// Without it, each stored reply is given to the loop to read again.
func (r *Run) ResumeRounds(ctx context.Context, task Task) ([]Round, error) {
	stored, wasCut := r.storedRounds()
	if len(stored) == 0 {
		return nil, nil
	}
	specs, ids := specsOf(task.Tools), newCallIDs(r.node.Label, task.History)
	var rounds []Round
	for i, s := range stored {
		round := r.replayTurn(s.before, specs)
		places := placeCalls(&round.Turn, s.tools)
		calls := round.Turn.ToolCalls
		for at := range calls {
			if calls[at].ID == "" {
				calls[at].ID = ids.next()
			}
		}
		round.Results = make([]*ToolResult, len(calls))
		if err := r.replayTools(ctx, task, &round, s.tools, places); err != nil {
			return rounds, err
		}
		isOver, lastMade := i < len(stored)-1 || !wasCut, slices.Max(places)
		for at, call := range calls {
			if round.Results[at] != nil {
				continue
			}
			tool := toolNamed(task.Tools, call.Name)
			wasHeldBack := at < lastMade && (tool == nil || !tool.ReadOnly)
			if isOver || wasHeldBack {
				notRun := prompt.From(r).Render("tool.not_run", prompt.Values{"name": call.Name})
				round.Results[at] = new(toolResult(prompt.From(r), call, &Step{Error: cmp.Or(notRun, "?")}))
			}
		}
		rounds = append(rounds, round)
	}
	return rounds, nil
}

// A storedRound has some calls to tools, and all else that happened since the round before.
type storedRound struct{ before, tools []*record }

// storedRounds returns those of r's step, and whether the run ended within the last one.
func (r *Run) storedRounds() (rounds []storedRound, wasCut bool) {
	p := &r.session.job.past
	if !p.bound {
		return nil, false
	}
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	isOwnTool := func(rec *record) bool {
		segment := r.segmentOf(rec)
		_, inBranch := runstate.ParseFork(segment)
		own := runstate.JoinLabel(r.node.Label, segment)
		return rec.Kind == StepTool && (rec.Label == own || inBranch && path.Dir(rec.Label) == own)
	}
	ofTools := map[string]bool{} // the segments that hold a tool, and what that runs
	for _, rec := range p.under[r.node.Label] {
		if isOwnTool(rec) {
			ofTools[r.segmentOf(rec)] = true
		}
	}
	var before []*record
	for _, rec := range p.under[r.node.Label] {
		switch {
		case rec.stale || rec.used:
		case !ofTools[r.segmentOf(rec)]:
			before = append(before, rec)
		case !isOwnTool(rec):
		case len(before) > 0 || len(rounds) == 0:
			rounds, before = append(rounds, storedRound{before: before, tools: []*record{rec}}), nil
		default:
			rounds[len(rounds)-1].tools = append(rounds[len(rounds)-1].tools, rec)
		}
	}
	return rounds, len(before) == 0
}

// replayTurn makes records steps of r, and returns the last turn of the model's among them.
func (r *Run) replayTurn(records []*record, tools []llm.ToolSpec) Round {
	turn := llm.Assistant("")
	for _, rec := range records {
		step := r.skip(rec)
		if name, _ := runstate.SplitUse(r.segmentOf(rec)); name == "call" {
			turn = textutil.NormalizeReply(step.recordedReply(), nil).Message
		}
	}
	if len(turn.ToolCalls) > 0 {
		return Round{Turn: turn}
	}
	written := toolcall.Calls(cmp.Or(turn.Content, turn.Thinking), tools)
	inText := toolcall.HasAction(turn.Content)
	if turn.Content != "" {
		turn.Content = written.Before
	}
	turn.ToolCalls = written.Calls
	return Round{Turn: turn, InText: inText}
}

// placeCalls returns which of a turn's calls each record is. The record has the last word: a call
// takes its arguments, and one that the turn lacks is added.
func placeCalls(turn *llm.Message, tools []*record) (places []int) {
	byCall, byName := map[callKey][]int{}, map[string][]int{}
	for at, call := range turn.ToolCalls {
		key := keyOfCall(call.Name, call.Arguments)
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
	for _, rec := range tools {
		places = append(places, take(byCall[rec.call]))
	}
	for i, rec := range tools {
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

// replayTools makes a round's stored calls at their stored labels, those in branches at once.
func (r *Run) replayTools(ctx context.Context, task Task, round *Round, tools []*record, places []int) error {
	replay := func(ctx context.Context, run *Run, i int) error {
		name, n := runstate.SplitUse(path.Base(tools[i].Label))
		run.setUses(name, n-1)
		call := round.Turn.ToolCalls[places[i]]
		call.Arguments = tools[i].Input
		result, err := run.RunTool(ctx, task, call)
		round.Results[places[i]] = &result
		return err
	}
	for at, n := 0, 1; at < len(tools); at, n = at+n, 1 {
		first, inBranch := runstate.ParseFork(r.segmentOf(tools[at]))
		if !inBranch {
			if err := replay(ctx, r, at); err != nil {
				return err
			}
			continue
		}
		for at+n < len(tools) && r.segmentOf(tools[at+n]) == fmt.Sprintf("%s[%d]", first.Group, first.Index+n) {
			n++
		}
		branches := r.countUses(first.Group+"[]", 0) // a journal lists them as they finished
		r.setUses(first.Group+"[]", first.Index)
		err := r.Each(ctx, first.Group, n, func(ctx context.Context, run *Run, i int) error {
			return replay(ctx, run, at+i)
		})
		r.skipTo(first.Group+"[]", branches)
		if err != nil {
			return err
		}
	}
	return nil
}

// setUses says how often a name has been used in r, and so what its next label is.
func (r *Run) setUses(name string, n int) { r.countUses(name, n-r.countUses(name, 0)) }

// skipTo is setUses that never goes back.
func (r *Run) skipTo(name string, n int) { r.countUses(name, max(0, n-r.countUses(name, 0))) }
