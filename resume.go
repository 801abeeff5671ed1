package reasoning

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// This file stores a run as it goes, and resumes one from its trace. [runstate.Past] has the rules
// by which a call finds its record.

// A storedRun is the trace that a job resumes. It is zero if the job resumes none.
type storedRun struct {
	past        *runstate.Past
	storedSteps []Step           // one for each record of the past
	storedCalls map[string]*Step // those to tools, by their IDs
}

// newJob returns the job of an outermost session.
func newJob(s *session) *job {
	task := &s.task
	j := &job{id: task.ID, decisions: task.Decisions}
	if task.Resume != nil {
		j.id = cmp.Or(task.Resume.ID, task.ID)
		j.storedRun = readStoredRun(task.Resume, task.Tools)
	}
	for id, decision := range task.Decisions {
		switch call := j.storedCalls[id]; {
		case !decision.allows():
		case call == nil:
			j.noteApproved(id, "a call")
		case !call.hasOutcome():
			j.noteApproved(id, call.Name)
		}
	}
	j.saver = newSaver(s, j.past)
	return j
}

// readStoredRun needs the task's tools for a trace that does not say which had side effects.
func readStoredRun(trace *Trace, tools []Tool) storedRun {
	steps := copySteps(trace.Steps)
	if trace.Inputs == nil {
		steps = migrateSteps(trace, steps, tools)
	}

	stored := storedRun{storedCalls: map[string]*Step{}}
	var records []*runstate.Record
	for i, step := range nestUnderTools(flatten(nil, steps, false)) {
		rec := &runstate.Record{
			Index: i, Kind: recordKinds[step.Kind], Stale: step.stale, Retry: step.Retry,
			Label: step.Label, Name: step.Name, Input: step.Input, Hash: step.Hash,
		}
		rec.Answered = step.Error == "" && !step.Unfinished
		rec.Complete = rec.Answered && isComplete(step.Finish)
		walk([]Step{step.Step}, func(step Step) bool {
			rec.Binds = rec.Binds || step.binds()
			if step.Kind == StepTool && step.Hash != "" {
				stored.storedCalls[step.Hash] = &step
			}
			return true
		})
		records, stored.storedSteps = append(records, rec), append(stored.storedSteps, step.Step)
	}
	stored.past = runstate.NewPast(records)
	return stored
}

var recordKinds = map[StepKind]runstate.RecordKind{
	StepCall:     runstate.CallRecord,
	StepTool:     runstate.ToolRecord,
	StepClassify: runstate.RouteRecord,
	StepBranch:   runstate.EngineRecord,
	StepFinish:   runstate.FinishRecord,
}

// isRecord reports whether a resumed run has a use for a step.
func (s *Step) isRecord() bool {
	isEngine := s.Kind == StepBranch && s.Hash != ""
	isRoute := s.Kind == StepClassify && s.Name != ""
	return s.Kind == StepCall || s.Kind == StepTool || s.Kind == StepFinish || isEngine || isRoute
}

// hasOutcome reports whether a tool's step is not to be run again.
func (s *Step) hasOutcome() bool {
	return s.Fate == FateInDoubt || !s.Unfinished && s.Fate != FatePending
}

// binds reports whether a step holds a resumed run to its course: it is a side effect that is
// done or in doubt, or a call that a person has been asked about.
func (s *Step) binds() bool {
	return s.Kind == StepTool && (s.Fate != "" || s.Approved || s.SideEffect && !s.Unfinished)
}

type storedStep struct {
	Step
	stale bool // it is from a course that the run has left
}

// flatten appends the steps that a resumed run has a use for, in order.
func flatten(list []*storedStep, steps []Step, stale bool) []*storedStep {
	for _, step := range steps {
		under := step.Steps
		if step.Kind == StepTool && step.hasOutcome() { // it does not run again, and neither does what it ran
			under = nil
		} else {
			step.Steps = nil
		}
		if step.isRecord() {
			abandoned := step.Kind == StepCall && step.Unfinished || step.Fate == FateDetour
			list = append(list, &storedStep{Step: step, stale: stale || abandoned})
		}
		list = flatten(list, under, stale || step.Kind == StepEarlier && !step.Unfinished)
	}
	return list
}

// nestUnderTools gives each finished tool the steps that it ran, which a journal lists beside it.
func nestUnderTools(steps []*storedStep) []*storedStep {
	finished := map[string]*storedStep{}
	for _, step := range steps {
		if step.Kind == StepTool && step.hasOutcome() && !step.stale {
			finished[step.Label] = step
		}
	}
	steps = slices.DeleteFunc(steps, func(step *storedStep) bool {
		for above := range runstate.LabelPrefixes(step.Label) {
			if tool := finished[above]; tool != nil && tool != step {
				tool.Steps = append(tool.Steps, step.Step)
				return true
			}
		}
		return false
	})
	for _, tool := range finished {
		tool.Usage = sumUsage(tool.Steps)
	}
	return steps
}

// migrateSteps fills in what traces did not say before they had Inputs.
func migrateSteps(trace *Trace, steps []Step, tools []Tool) []Step {
	readOnly := map[string]bool{}
	for _, tool := range tools {
		readOnly[tool.Name] = tool.ReadOnly
	}
	var migrate func([]Step)
	migrate = func(steps []Step) {
		for i := range steps {
			step := &steps[i]
			if step.Kind == StepTool {
				step.SideEffect = step.Hash != "" && !readOnly[step.Name]
			}
			if step.Kind == StepClassify && step.Name == "" { // its text is "class → strategy (why)"
				_, strategy, _ := strings.Cut(step.Text, " → ")
				step.Name, _, _ = strings.Cut(strategy, " (")
			}
			if step.Kind == StepClassify && step.Label == "classify" && step.Class == nil {
				step.Class, step.Route = trace.Class, trace.Route
			}
			if step.Kind == StepCall {
				step.Retry = strings.HasPrefix(step.Input, "That will not do: ")
			}
			migrate(step.Steps)
		}
	}
	migrate(steps)
	if len(steps) == 1 && steps[0].Kind == StepEarlier { // a resume that failed before it began
		steps[0].Unfinished = true
	}
	return steps
}

// unusedSteps returns the stored steps that this run has not come to. They stay in the
// trace, so that nothing is lost if it has to be resumed once more.
func (j *job) unusedSteps() []Step {
	if j.past == nil {
		return nil
	}
	ahead := Step{Kind: StepEarlier, Text: "from before the run was resumed, and not reached", Unfinished: true}
	behind := Step{Kind: StepEarlier, Text: "from before the run was resumed, and not used again"}
	for _, rec := range j.past.Unused() {
		if rec.Stale {
			behind.Steps = append(behind.Steps, j.storedSteps[rec.Index])
		} else {
			ahead.Steps = append(ahead.Steps, j.storedSteps[rec.Index])
		}
	}
	return copySteps(slices.DeleteFunc([]Step{ahead, behind}, func(s Step) bool { return s.Steps == nil }))
}

// Holding a resumed run to its inputs and approvals.

// checkResume returns why a run's task cannot go on from its Resume with its Decisions, or nil.
func (s *session) checkResume() error {
	task := &s.task
	if s.nested() {
		if task.Resume != nil {
			return errors.New(
				"reasoning: Task.Resume is set inside another run; resume the outermost run, which resumes this one")
		}
		return s.ambiguity
	}
	if s.job.past.IsBound() && task.Resume.Inputs != nil {
		if changed := changedInputs(task.Resume.Inputs, task.inputs()); changed != nil {
			return fmt.Errorf("reasoning: the run in Task.Resume has side effects, and had another %s; "+
				"resume it with the same", strings.Join(changed, " and "))
		}
	}
	mayBeForeseen := task.Resume == nil && task.ID != "" // the IDs of its calls do not depend on chance
	for _, id := range slices.Sorted(maps.Keys(task.Decisions)) {
		switch decision := task.Decisions[id]; {
		case !decision.isKnown():
			return fmt.Errorf("reasoning: Task.Decisions[%q] is %q; %s", id, decision, useADecision)
		case s.job.storedCalls[id] == nil && !mayBeForeseen:
			return fmt.Errorf("reasoning: Task.Decisions has the ID %q, and Task.Resume has no such call; "+
				"resume the latest trace, with the IDs in its Pending", id)
		}
	}
	return nil
}

// checkApprovedRan makes it an error that a run has ended without making a call that was approved.
func (s *session) checkApprovedRan(result Result, err error) (Result, error) {
	s.job.mu.Lock()
	defer s.job.mu.Unlock()
	if s.nested() || len(s.job.approved) == 0 {
		return result, err
	}
	var calls []string
	for _, id := range slices.Sorted(maps.Keys(s.job.approved)) {
		calls = append(calls, strings.TrimSpace(s.job.approved[id]+" with the ID "+id))
	}
	notRun := "an approved call has not run: " + textutil.Line(strings.Join(calls, ", "), 1000)
	if err != nil {
		return result, fmt.Errorf("%w; %s", err, notRun)
	}
	result.Stop = StopError
	return result, fmt.Errorf("reasoning: %s; see the trace for why, and if the run never came to it, %s",
		notRun, runstate.ResumeAsBefore)
}

// identify writes into t what a later run needs to resume it. A run that was given the wrong task
// keeps what the resumed trace had, so that the right one still can. The caller holds the lock.
func (s *session) identify(t *Trace) {
	t.JournalEntries = s.job.saver.journalled()
	task := s.task
	if earlier := task.Resume; earlier != nil {
		t.Question, task.Question = earlier.Question, earlier.Question
		t.Strategy = cmp.Or(t.Strategy, earlier.Strategy)
		if s.job.past.IsBound() && earlier.Inputs != nil {
			s.inputs = maps.Clone(earlier.Inputs)
		}
	}
	if s.inputs == nil && (t.ID != "" || s.job.saver != nil) {
		s.inputs = task.inputs()
	}
	t.Inputs = s.inputs
}

// Answering calls from the record.

// replay makes a record a step of r. The caller holds the lock, so that no checkpoint misses
// the step, and then calls announce with what this returns.
func (r *Run) replay(rec *runstate.Record, label string) *Step {
	j := r.session.job
	j.past.Claim(rec)
	step := j.storedSteps[rec.Index]
	step.Label, step.Replayed, step.Unfinished = label, true, false
	if step.Fate == FateDetour {
		step.Fate = ""
	}
	n := &node{Step: step}
	r.node.add(n)
	n.place.End(step.Duration)
	r.node.addUsage(step.Usage)
	return &step
}

// announce sends the events of a step that was replayed, if it is not nil.
func (r *Run) announce(replayed *Step) {
	if replayed == nil {
		return
	}
	step := *replayed
	step.Steps = nil
	r.emitStep(EventStart, r.session.events.copyForEvent(&step))
	r.emitStep(EventStep, r.session.events.copyForEvent(&step))
}

// recallCall returns the stored step of a call to the model, and makes it a step of r. If there is
// none it returns nil, and gives c the hash and the fate for its new step.
func (r *Run) recallCall(c *modelCall) (stored *Step) {
	j := r.session.job
	j.mu.Lock()
	r.node.place.Turns++
	// A later run finds a call that follows a side effect by its label, unless it compacts a chat,
	// or an earlier one went wrong.
	needsHash := !j.hasEffect || j.hasBadCall || r.compacting || j.past != nil || j.saver != nil
	j.mu.Unlock()
	if needsHash {
		c.hash = j.hasher.Hash(c.req)
	}
	if j.past == nil {
		return nil
	}

	j.mu.Lock()
	if rec := j.past.FindCall(c.req.Label, c.hash, r.compacting); rec != nil {
		stored = r.replay(rec, c.req.Label)
	} else if j.past.IsBound() && !r.compacting && j.past.CallAnew(&r.node.place, c.req.Label) {
		c.fate = FateDetour
	}
	j.mu.Unlock()
	r.announce(stored)
	return stored
}

// hashFromHere hashes a call that has failed or was cut off, and has all later ones hashed. A run that
// resumes this one may make that call anew, and then finds the others only by their requests.
func (r *Run) hashFromHere(c *modelCall) {
	j := r.session.job
	if c.hash == "" {
		c.hash = j.hasher.Hash(c.req)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.hasBadCall = true
}

// replayCall returns what came of a stored call, and sends its reply as events.
func replayCall(ctx context.Context, c *modelCall, stored *Step) (llm.Response, error) {
	if stored.Error != "" {
		return llm.Response{}, storedError(stored.Error)
	}
	resp := textutil.NormalizeReply(stored.recordedReply(), &c.req)
	c.relay.flush(&resp)
	return resp, contextError(ctx)
}

// A storedError is a failure that an earlier run went on from. It is any error whose text it has.
type storedError string

func (e storedError) Error() string { return string(e) }

func (e storedError) Is(target error) bool { return strings.Contains(string(e), target.Error()) }

// skipRejectedTries replays the tries of a named call that a bound run asked again after. Today's
// limits might take one of them, but the run's side effects rest on the last.
func (r *Run) skipRejectedTries(name string) {
	for j := r.session.job; j.past.IsBound(); {
		j.mu.Lock()
		try := j.past.RejectedTry(&r.node.place, name)
		j.mu.Unlock()
		if try == nil {
			return
		}
		r.skip(try)
	}
}

// skip replays a record under r's step that nothing is going to ask for, and counts its label as used.
func (r *Run) skip(rec *runstate.Record) *Step {
	place := &r.node.place
	place.SkipTo(runstate.SplitUse(place.SegmentOf(rec.Label)))
	r.session.job.mu.Lock()
	place.Turns++
	step := r.replay(rec, rec.Label)
	r.session.job.mu.Unlock()
	r.announce(step)
	return step
}

// recallTool returns the stored step of a tool call that has an outcome, and makes it a step of r.
// If an earlier run came to the call and has none, it notes that in use. The error is for a new side
// effect that must not begin.
func (r *Run) recallTool(use *toolUse) (stored *Step, err error) {
	j := r.session.job
	if j.past == nil {
		return nil, nil
	}

	j.mu.Lock()
	rec, err := j.past.TakeTool(runstate.ToolCall{
		In: &use.in.place, Label: use.label, Name: use.call.Name,
		Arguments: use.call.Arguments, Written: use.written, HasSideEffect: use.hasSideEffect(),
	})
	if rec != nil {
		if step := &j.storedSteps[rec.Index]; step.hasOutcome() {
			r.rememberStored(use, step)
			stored = r.replay(rec, use.label)
		} else {
			use.record, use.stored = rec, step
		}
	}
	j.mu.Unlock()
	r.announce(stored)
	return stored, Halt(err)
}

// rememberStored notes a stored outcome, so that the call is not made again. The caller holds the lock.
func (r *Run) rememberStored(use *toolUse, step *Step) {
	if use.tool.Func == nil && step.SideEffect {
		r.session.retiredTools = append(r.session.retiredTools, step.Name)
	}
	effects, effect := &r.session.job.effects, use.effect()
	switch {
	case step.Fate == FateInDoubt:
		doubt := use.feedback("tool.in_doubt")
		step.Error = cmp.Or(step.Error, prompt.From(r).RenderError(doubt), doubt.Error())
		effect.Replayed = !step.Unfinished
		effects.AddInDoubt(effect)
	case step.Fate == FateDenied:
		effect.Denial = errors.New(step.Error)
		effects.AddDecided(effect)
	case use.tool.NeedsApproval && step.Error == "":
		effect.Result = step.Text
		effects.AddDecided(effect)
	}
}

// recallRoute returns the step in which a bound run chose its route at a label, or nil.
func (r *Run) recallRoute(label string) *Step {
	j := r.session.job
	if j.past == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if rec := j.past.Route(label); rec != nil {
		return &j.storedSteps[rec.Index]
	}
	return nil
}

// recallOrder returns the order in which a group's branches finished before the run was resumed.
func (r *Run) recallOrder(group string) []int {
	j := r.session.job
	if j.past == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.past.FinishOrder(&r.node.place, group)
}

// storedStrategy returns the strategy that a bound run is to follow where it would start s. That
// is another one only if no record lies under the name of s.
func (r *Run) storedStrategy(s Strategy) (Strategy, error) {
	past := r.session.job.past
	if !past.IsBound() || r.session.nested() {
		return s, nil
	}
	name := runstate.LabelName(cmp.Or(s.Name(), "strategy"))
	r.session.job.mu.Lock()
	isKnown, effect := past.HasStrategy(name), past.EffectAhead(&r.node.place)
	r.session.job.mu.Unlock()
	if isKnown || effect == nil {
		return s, nil
	}
	storedName := runstate.FirstName(effect.Label)
	stored, err := r.session.engine.Strategy(storedName)
	if err != nil || stored.Name() != storedName {
		return nil, Halt(fmt.Errorf("reasoning: the run in Task.Resume had its side effects under the strategy %q, "+
			"and this one has %q; %s", storedName, name, runstate.ResumeAsBefore))
	}
	r.Notef("the resumed run had its side effects under %s, so that goes on in place of %s", storedName, name)
	return stored, nil
}

// openEngine starts the step of an Engine that is called from inside r. With an error, it may be
// any of several stored ones.
func (r *Run) openEngine(task *Task) (*node, error) {
	step := &Step{Kind: StepBranch, Hash: wordingOf(task), Input: digest(task.ID, fmt.Sprint(task.inputs()))}
	var label string
	var isResumed bool
	var err error
	if j := r.session.job; j.past == nil {
		label = r.node.place.NextLabel("engine")
	} else {
		j.mu.Lock()
		label, isResumed, err = j.past.EngineLabel(&r.node.place, step.Input, step.Hash)
		j.mu.Unlock()
	}

	engine := r.open(label, step)
	engine.node.place.IsResumedEngine = isResumed
	if !isResumed {
		engine.saveLater()
	}
	return engine.node, Halt(err)
}

// wordingOf identifies all of a task that is not among its inputs.
func wordingOf(task *Task) string {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %q", task.ID, task.Instructions, task.Question)
	for _, tool := range task.Tools {
		fmt.Fprintf(h, " %q %q", tool.Name, tool.Description)
	}
	if task.Notes != "" || len(task.Examples) > 0 {
		fmt.Fprintf(h, " %q %q", task.Notes, task.Examples)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// Resuming reports whether the run has yet to come to a side effect that an earlier run had, or
// waited for, in r's step. Until then a strategy should not let a limit of its own turn it aside.
func (r *Run) Resuming() bool {

	j := r.session.job
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.past.IsBound() && j.past.HasEffectIn(&r.node.place)
}

// Rebuilding a tool loop from its calls, so that how replies are read may change without changing its course.

// A Round is a turn in which the model called tools, and what came of the calls.
type Round struct {
	Turn llm.Message
	// Results has one for each of the Turn's calls, and is nil for one that has yet to be made.
	Results []*ToolResult
	// InText reports that the model wrote the calls as Action lines.
	InText bool
}

// ResumeRounds returns the rounds that a tool loop had come through, if the run resumes one
// with side effects. It runs a call that was waiting, as [Run.RunTool] does. Only the last round
// can have calls that are yet to be made.
//
// Call it before the loop's first [Run.Turn], in a step that holds nothing but that loop.
// Without it, each stored reply is given to the loop to read again.
func (r *Run) ResumeRounds(ctx context.Context, task Task) ([]Round, error) {
	j := r.session.job
	if !j.past.IsBound() {
		return nil, nil
	}
	j.mu.Lock()
	stored, wasCut := j.past.Rounds(&r.node.place)
	j.mu.Unlock()

	specs, ids := specsOf(task.Tools), toolcall.NewIDs(r.node.Label, task.History)
	var rounds []Round
	for i, s := range stored {
		round := r.replayTurn(s.Before, specs)
		places := s.PlaceCalls(&round.Turn)
		calls := round.Turn.ToolCalls
		for at := range calls {
			if calls[at].ID == "" {
				calls[at].ID = ids.Next()
			}
		}
		round.Results = make([]*ToolResult, len(calls))
		if err := r.replayTools(ctx, task, &round, s.Tools, places); err != nil {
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

// replayTurn makes records steps of r, and returns the last turn of the model's among them.
func (r *Run) replayTurn(records []*runstate.Record, tools []llm.ToolSpec) Round {
	turn := llm.Assistant("")
	for _, rec := range records {
		step := r.skip(rec)
		if name, _ := runstate.SplitUse(r.node.place.SegmentOf(rec.Label)); name == "call" {
			turn = textutil.NormalizeReply(step.recordedReply(), &llm.Request{}).Message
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

// replayTools makes a round's stored calls at their stored labels, those in branches at once.
func (r *Run) replayTools(ctx context.Context, task Task, round *Round, tools []*runstate.Record, places []int) error {
	place := &r.node.place
	replay := func(ctx context.Context, run *Run, i int) error {
		name, n := runstate.SplitUse(path.Base(tools[i].Label))
		run.node.place.SetUses(name, n-1)
		call := round.Turn.ToolCalls[places[i]]
		call.Arguments = tools[i].Input
		result, err := run.RunTool(ctx, task, call)
		round.Results[places[i]] = &result
		return err
	}
	for at, n := 0, 1; at < len(tools); at, n = at+n, 1 {
		first, inBranch := runstate.ParseFork(place.SegmentOf(tools[at].Label))
		if !inBranch {
			if err := replay(ctx, r, at); err != nil {
				return err
			}
			continue
		}
		batch := runstate.Batch{Group: first.Group, First: first.Index}
		for at+n < len(tools) && place.SegmentOf(tools[at+n].Label) == batch.Label(n) {
			n++
		}
		branches := place.Uses(first.Group + "[]") // a journal lists them as they finished
		place.SetUses(first.Group+"[]", first.Index)
		err := r.Each(ctx, first.Group, n, func(ctx context.Context, run *Run, i int) error {
			return replay(ctx, run, at+i)
		})
		place.SkipTo(first.Group+"[]", branches)
		if err != nil {
			return err
		}
	}
	return nil
}

// Checkpoints and the journal.

// A saver gives the progress of a job to Engine.Checkpoint and Engine.Journal.
type saver struct {
	session *session   // the outermost
	mu      sync.Mutex // held while a hook runs

	// The job's lock guards the rest.
	entries int    // how many the journal has; with none, the next holds the whole run
	unsaved []Step // go with the next entry
	bound   bool   // the journal has a side effect
}

// newSaver returns nil if the Engine stores nothing.
func newSaver(s *session, past *runstate.Past) *saver {
	if s.engine.Checkpoint == nil && s.engine.Journal == nil {
		return nil
	}
	v := &saver{session: s}
	if past != nil && s.engine.Journal != nil {
		v.entries, v.bound = s.task.Resume.JournalEntries, past.IsBound()
		past.LeftCourse = !v.bound // it has none to keep to
	}
	return v
}

// isOutdated reports whether the journal has side effects, and no longer tells which course the run
// is on. Its next entry must then hold the whole run.
func (v *saver) isOutdated() bool {
	past := v.session.job.past
	return v.bound && past != nil && past.LeftCourse
}

// journalled returns the number of entries, if they hold all that has happened, and else 0.
func (v *saver) journalled() int {
	if v == nil || len(v.unsaved) > 0 || v.isOutdated() {
		return 0
	}
	return v.entries
}

// saveLater has r's step stored with the next one that is saved.
func (r *Run) saveLater() {
	r.session.job.mu.Lock()
	defer r.session.job.mu.Unlock()
	if v := r.session.job.saver; v != nil && v.session.engine.Journal != nil {
		v.unsaved = append(v.unsaved, r.node.Step)
	}
}

// save stores r's step, which has just changed. One that is unchanged since the earlier run is
// left out if the journal has it.
func (r *Run) save(ctx context.Context, isUnchanged bool) error {
	saver := r.session.job.saver
	if saver == nil || r.session.isOver() {
		return nil
	}
	r.session.job.mu.Lock()
	isStored := isUnchanged && saver.journalled() > 0
	r.session.job.mu.Unlock()
	if isStored {
		return nil
	}

	saver.mu.Lock()
	defer saver.mu.Unlock()

	// What has happened must be stored even if the run has just been cancelled.
	ctx = context.WithValue(context.WithoutCancel(ctx), runKey{}, nil)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	s := saver.session
	if s.engine.Journal != nil {
		if err := saver.addEntry(ctx, r.node); err != nil {
			return Halt(fmt.Errorf("reasoning: Engine.Journal failed: %w", err))
		}
	}
	if s.engine.Checkpoint != nil {
		if err := s.engine.Checkpoint(ctx, s.progress()); err != nil {
			return Halt(fmt.Errorf("reasoning: Engine.Checkpoint failed: %w", err))
		}
	}
	return nil
}

// progress returns the trace of a run that is still going on.
func (s *session) progress() *Trace { return s.snapshot(Result{Stop: StopRunning}, nil) }

// addEntry gives the journal a node that has changed.
func (v *saver) addEntry(ctx context.Context, changed *node) error {
	s := v.session
	s.job.mu.Lock()
	step := changed.Step
	step.Unfinished = step.Unfinished || !changed.place.HasEnded()
	entry := &Trace{
		ID: s.job.id, Stop: StopRunning, Partial: true, Confidence: Confidence{Basis: BasisNone},
		Steps: append(v.unsaved, step),
	}
	v.bound = v.bound || step.binds()
	startsOver := v.entries == 0 || v.isOutdated()
	if v.isOutdated() {
		s.job.past.LeftCourse = false
	}
	number := v.entries + 1
	v.unsaved, v.entries = nil, 0 // if this one is not stored, the next holds the whole run
	s.job.mu.Unlock()

	if startsOver {
		whole := s.progress()
		entry.Question, entry.Inputs, entry.Strategy = whole.Question, whole.Inputs, whole.Strategy
		entry.Defaults, entry.Start, entry.Steps = whole.Defaults, whole.Start, listRecords(whole.Steps)
	}
	entry.JournalEntries = number
	err := s.engine.Journal(ctx, entry)
	if err == nil {
		s.job.mu.Lock()
		v.entries = number
		s.job.mu.Unlock()
	}
	return err
}

// JoinJournal returns the trace to resume from, given the entries that Engine.Journal
// was called with, in that order. They may be those of several runs, each of which
// resumed the one before. A trace that was resumed can stand for the entries before it.
// The steps of the result are a flat list.
func JoinJournal(entries []*Trace) (*Trace, error) {
	var joined *Trace
	placeOf := map[string]int{} // of each step that may come again, in a later state
	for i, entry := range entries {
		switch {
		case entry == nil:
			return nil, fmt.Errorf("reasoning: entry %d of the journal is nil; leave it out", i+1)
		case !entry.Start.IsZero(): // it holds all that came before
			joined = new(*entry)
			joined.Steps, joined.Pending, joined.InDoubt = nil, nil, nil
			clear(placeOf)
		case joined == nil || entry.JournalEntries > joined.JournalEntries+1:
			return nil, fmt.Errorf("reasoning: the journal lacks what came before the entry at place %d; "+
				"give all the entries in order, or first the trace that the run resumed", i+1)
		}
		joined.ID, joined.JournalEntries = cmp.Or(entry.ID, joined.ID), entry.JournalEntries
		for _, step := range listRecords(entry.Steps) {
			if at, begun := placeOf[step.identity()]; begun && joined.Steps[at].isSupersededBy(&step) {
				joined.Steps[at] = step
				continue
			}
			placeOf[step.identity()] = len(joined.Steps)
			joined.Steps = append(joined.Steps, step)
		}
	}
	if joined == nil {
		return nil, errors.New("reasoning: the journal is empty; start the task afresh")
	}
	joined.summarize()
	return joined, nil
}

// identity is the same for each state of a step. A tool call keeps its ID, even at another label.
func (s *Step) identity() string {
	if s.Kind == StepTool && s.Hash != "" {
		return s.Hash
	}
	return string(s.Kind) + " " + s.Label
}

// isSupersededBy reports whether later is a later state of s. A call to the model that was
// made twice was paid for twice, so both stay.
func (s *Step) isSupersededBy(later *Step) bool {
	if s.Kind == StepCall {
		return s.Unfinished || s.Hash == later.Hash && s.Start.Equal(later.Start) && s.Error == later.Error
	}
	return s.Kind != StepEarlier
}

// listRecords returns the steps that a resumed run has a use for, without any under them. Those that
// the run has left behind come last, under one step.
func listRecords(steps []Step) (list []Step) {
	for _, step := range steps {
		under := step.Steps
		if step.Kind == StepEarlier && !step.Unfinished {
			step.Steps = copySteps(under)
			list = append(list, step)
			continue
		}
		if step.isRecord() {
			step.Steps = nil
			list = append(list, step)
		}
		list = append(list, listRecords(under)...)
	}
	return list
}
