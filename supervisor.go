package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/llm"
)

// Supervisor hands parts of a task to named workers, looks at their results, hands
// out more if need be, and then writes the answer. Workers share its budget and its
// trace, and a worker may be a Supervisor itself.
//
// Its to-do list is a step of kind [StepTodo], noted again whenever it changes. If
// a worker fails the others go on, and the answer comes with its error unless that
// worker or that task succeeds in a later round. If the first plan is of no use, the
// supervisor answers by itself; if a later one is, the answer comes with [ErrUnsure].
type Supervisor struct {
	Workers []Worker
	// Only, if set, restricts it to the workers of these names.
	Only []string
	// ExtractGoal first has the model state what the user wants, which helps in a
	// long chat. The planner and the workers see that goal beside the question.
	ExtractGoal bool
	// InTurn runs a round's assignments one after another, each with the earlier
	// results in view. Default: all at once.
	InTurn bool
	// MaxRounds is the most rounds of assignments. Default and limit: 20. With 1 there
	// is one plan, and no call to ask for more.
	MaxRounds int
	// MaxDepth is how deep supervisors may be nested, this one included. Default 3.
	MaxDepth int
	// PlanTemplate takes {question} and {workers}, and must ask for JSON in which
	// "todo" lists objects with "worker" and "task". GoalTemplate takes {question}.
	PlanTemplate, GoalTemplate string
}

// A Worker is someone that a [Supervisor] can hand work to.
type Worker struct {
	// Name and Description are what the supervisor chooses by.
	Name, Description string
	// Strategy defaults to [ReAct] if there are tools, and to [CoT] if not.
	Strategy Strategy
	// Tools, if not nil, replace those of the task.
	Tools []Tool
	// Instructions are added to those of the task.
	Instructions string
	// LLM and Model choose the worker's model. Default: the one in use.
	LLM   llm.LLM
	Model string
}

// Name returns "supervisor".
func (Supervisor) Name() string { return "supervisor" }

// maxRounds is the default and the limit of Supervisor.MaxRounds.
const maxRounds = 20

// Solve implements [Strategy].
func (s Supervisor) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, s.solve)
}

func (s Supervisor) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	t, err := s.newTeam(run, task)
	if err != nil {
		return Result{}, err
	}
	ctx, err = s.descend(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := t.stateGoal(ctx); err != nil {
		return Result{}, err
	}

	workLeft, err := t.work(ctx)
	if err != nil {
		return Result{Working: t.found.Notes(run)}, err
	}
	if len(t.found) == 0 {
		run.Notef("nothing was handed out, so the supervisor answers by itself")
		return run.Delegate(ctx, reActOr(task, CoT{}), task)
	}
	result, err := t.withoutRecovered().Conclude(ctx, run, task)
	if err != nil || workLeft == nil {
		return result, err
	}
	result.Stop = StopUnsure
	if errors.Is(workLeft, ErrBudget) {
		result.Stop = StopLimit
	}
	return result, workLeft
}

type levelsKey struct{} // how many more supervisors may be nested

// descend returns the context for what s nests.
func (s Supervisor) descend(ctx context.Context) (context.Context, error) {
	levels := cmp.Or(s.MaxDepth, 3)
	if above, nested := ctx.Value(levelsKey{}).(int); nested {
		levels = min(levels, above)
	}
	if levels < 1 {
		return nil, errors.New("reasoning: supervisors are nested too deep; raise MaxDepth on the outermost")
	}
	return context.WithValue(ctx, levelsKey{}, levels-1), nil
}

// A team is one run of a Supervisor.
type team struct {
	Supervisor // with only the Workers that it may use
	run        *Run
	prompts    prompt.Renderer
	task       Task // as the planner and the workers see it

	todo         []assignment
	roundOf      []int    // of each assignment
	firstOfRound int      // the place in todo where the latest round starts
	found        Findings // of each assignment that has ended
}

func (s Supervisor) newTeam(run *Run, task Task) (*team, error) {
	if s.MaxRounds < 0 || s.MaxRounds > maxRounds || len(s.Workers) == 0 {
		return nil, errors.New("reasoning: a Supervisor needs Workers, and a MaxRounds of at most 20")
	}
	names := map[string]bool{}
	for _, w := range s.Workers {
		if strings.TrimSpace(w.Name) == "" || names[w.Name] {
			return nil, fmt.Errorf("reasoning: each worker needs a name of its own, and %q is not one", w.Name)
		}
		names[w.Name] = true
		if err := w.equip(task).Validate(); err != nil {
			return nil, fmt.Errorf("%w (of worker %q)", err, w.Name)
		}
	}
	for _, name := range s.Only {
		if !names[name] {
			return nil, fmt.Errorf("reasoning: Supervisor.Only has %q, and no worker has that name", name)
		}
	}
	if len(s.Only) > 0 {
		leftOut := func(w Worker) bool { return !slices.Contains(s.Only, w.Name) }
		s.Workers = slices.DeleteFunc(slices.Clone(s.Workers), leftOut)
	}
	prompts, err := prompt.From(run).With(
		prompt.Override{Name: "supervisor.goal", Template: s.GoalTemplate},
		prompt.Override{Name: "supervisor.plan", Template: s.PlanTemplate},
	)
	return &team{Supervisor: s, run: run, prompts: prompts, task: task}, err
}

// equip returns task with w's instructions and tools.
func (w Worker) equip(task Task) Task {
	task.Instructions = strings.TrimSpace(task.Instructions + "\n\n" + w.Instructions)
	if w.Tools != nil {
		task.Tools = w.Tools
	}
	return task
}

func (t *team) worker(name string) (Worker, bool) {
	at := slices.IndexFunc(t.Workers, func(w Worker) bool { return w.Name == name })
	if at < 0 {
		return Worker{}, false
	}
	return t.Workers[at], true
}

// work plans and hands out rounds until nothing is left to do. If something may be left
// all the same, workLeft says why.
func (t *team) work(ctx context.Context) (workLeft, err error) {
	rounds := cmp.Or(t.MaxRounds, maxRounds)
	for round := 1; ; round++ {
		next, err := t.plan(ctx)
		switch {
		case errors.Is(err, ErrNoAnswer):
			t.run.Notef("the plan is of no use")
			return fmt.Errorf("%w: the supervisor's last plan could not be read, so work may be left", ErrUnsure), nil
		case err != nil || len(next) == 0:
			return nil, err
		case round > rounds && !t.run.Resuming():
			return fmt.Errorf("%w: work was left after %d rounds; raise Supervisor.MaxRounds", ErrBudget, rounds), nil
		}
		t.firstOfRound = len(t.todo)
		for _, a := range next {
			t.todo = append(t.todo, a)
			t.roundOf = append(t.roundOf, round)
		}
		t.noteTodo()
		err = t.handOut(ctx, next)
		t.noteTodo()
		if err != nil || rounds == 1 && !t.run.Resuming() {
			return nil, err
		}
	}
}

// handOut adds the findings of one round. Its error ends the run.
func (t *team) handOut(ctx context.Context, round []assignment) error {
	if t.InTurn {
		for _, a := range round {
			finding := t.carryOut(ctx, t.run, a, round)
			t.found = append(t.found, finding)
			if t.run.Halted(ctx, finding.Err) {
				return finding.Err
			}
		}
		return nil
	}
	found := make(Findings, len(round))
	err := t.run.Each(ctx, "task", len(round), func(ctx context.Context, run *Run, i int) error {
		found[i] = t.carryOut(ctx, run, round[i], round)
		return found[i].Err
	})
	t.found = append(t.found, found...)
	if t.run.Halted(ctx, err) {
		return err
	}
	return nil
}

// carryOut has a worker do one assignment of a round.
func (t *team) carryOut(ctx context.Context, run *Run, a assignment, round []assignment) Finding {
	w, _ := t.worker(a.Worker) // the plan was checked
	subtask := w.equip(t.found.Subtask(run, t.task, a.Task))
	strategy := orDefault(w.Strategy, subtask)

	finding := Finding{Question: a.Task}
	if slices.ContainsFunc(round, func(b assignment) bool { return b.Task == a.Task && b != a }) {
		finding.Question = a.Worker + ": " + a.Task
	}
	run = run.With(CallSettings{LLM: w.LLM, Model: w.Model})
	worker := Named(w.Name, strategy)
	if isRetry := slices.Contains(t.todo[:t.firstOfRound], a); isRetry {
		worker = asSecondTry(w.Name, strategy)
	}
	finding.Result, finding.Err = run.Solve(ctx, worker, subtask)
	return finding
}

// asSecondTry is like [Named], and refuses a side effect, which the first try may have had.
func asSecondTry(name string, s Strategy) Strategy {
	return StrategyFunc(name, func(ctx context.Context, run *Run, task Task) (Result, error) {
		if err := run.Compete(task); err != nil {
			return Result{}, err
		}
		return run.Delegate(ctx, s, task)
	})
}

// withoutRecovered returns the findings without the failures that a later round made up for.
func (t *team) withoutRecovered() Findings {
	var kept Findings
	for i, finding := range t.found {
		if finding.Err == nil || !t.hasRecovered(i) {
			kept = append(kept, finding)
		}
	}
	return kept
}

func (t *team) hasRecovered(failed int) bool {
	for i, later := range t.found {
		related := t.todo[i].Task == t.todo[failed].Task || t.todo[i].Worker == t.todo[failed].Worker
		if related && t.roundOf[i] > t.roundOf[failed] && later.Err == nil {
			return true
		}
	}
	return false
}

func (t *team) noteTodo() {
	list := Step{Kind: StepTodo}
	for i, a := range t.todo {
		item := Step{Kind: StepNote, Name: a.Worker, Text: a.Task, Fate: FateFailed}
		switch {
		case i >= len(t.found) || errors.Is(t.found[i].Err, ErrPaused):
			item.Fate = FatePending
		case t.found[i].Err == nil:
			item.Fate = FateDone
		}
		list.Steps = append(list.Steps, item)
	}
	t.run.Note(list)
}

// Planning.

type assignment struct {
	Worker string `json:"worker"`
	Task   string `json:"task"`
}

type todoList struct{ Todo []assignment }

// maxAssignments is the most that one round has.
const maxAssignments = 8

// todoSchema describes a todoList for the workers of a JSON list.
func todoSchema(names []byte) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"object","properties":{"todo":{"type":"array","maxItems":%d,`+
		`"items":{"type":"object","properties":{"worker":{"type":"string","enum":%s},"task":{"type":"string"}},`+
		`"required":["worker","task"],"additionalProperties":false}}},`+
		`"required":["todo"],"additionalProperties":false}`, maxAssignments, names)
}

// overview returns the task for a call that plans.
func (t *team) overview() Task {
	task := t.task
	task.Document = retrieve.Overview(t.prompts, task.Document)
	return task
}

// stateGoal has the model say what the user wants, if the Supervisor is to.
func (t *team) stateGoal(ctx context.Context) error {
	if !t.ExtractGoal {
		return nil
	}
	text := t.prompts.Render("supervisor.goal", prompt.Values{"question": t.task.Question})
	resp, err := t.run.Generate(ctx, llm.Request{Label: "goal", Messages: t.overview().Prompt(text)})
	if goal := strings.TrimSpace(resp.Message.Content); goal != "" && resp.Finish == llm.FinishStop {
		// It goes beside the question, since a small model may get it wrong.
		t.task = t.task.WithNotes(t.prompts.Render("supervisor.goal_note", prompt.Values{"goal": goal}))
		t.run.Note(Step{Name: "goal", Text: goal})
	}
	return err
}

// plan asks for the next round. If the model gives no usable one, the error is [ErrNoAnswer].
func (t *team) plan(ctx context.Context) ([]assignment, error) {
	var names, roster []string
	for _, w := range t.Workers {
		names = append(names, w.Name)
		roster = append(roster, "- "+w.Name+": "+w.Description)
	}
	namesJSON, _ := json.Marshal(names) // strings always encode
	text := t.prompts.Render("supervisor.plan", prompt.Values{
		"question": t.task.Question,
		"workers":  strings.Join(roster, "\n"),
	})
	if len(t.todo) > 0 {
		text += "\n" + t.prompts.Render("supervisor.enough", nil)
	}
	messages := t.overview().WithNotes(t.found.Notes(t.run)).Prompt(text)
	req := llm.Request{Label: "plan", Messages: messages, Schema: todoSchema(namesJSON)}
	list, err := AskFor(ctx, t.run, t.task, req, func(list todoList) error {
		for _, a := range list.Todo {
			if _, known := t.worker(a.Worker); !known || strings.TrimSpace(a.Task) == "" {
				return prompt.NewFeedback("supervisor.bad_item", prompt.Values{"workers": string(namesJSON)})
			}
		}
		if list.Todo == nil || len(list.Todo) > maxAssignments {
			return prompt.NewFeedback("supervisor.bad_list", prompt.Values{"n": strconv.Itoa(maxAssignments)})
		}
		return nil
	})

	var next []assignment
	for _, a := range list.Todo {
		if !slices.Contains(next, a) && t.isStillToDo(a) {
			next = append(next, a)
		}
	}
	return next, err
}

// isStillToDo reports whether a is new, or has failed once and can safely be tried again.
func (t *team) isStillToDo(a assignment) bool {
	first := slices.Index(t.todo, a)
	if first < 0 {
		return true
	}
	failedOnce := t.found[first].Err != nil && !slices.Contains(t.todo[first+1:], a)
	w, _ := t.worker(a.Worker) // the plan was checked
	return failedOnce && w.equip(t.task).isRepeatable()
}
