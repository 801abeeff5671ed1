package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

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

const (
	assignTemplate = `Request: {question}

Your workers:
{workers}

Give each piece of work that is still needed to one worker. ` +
		`Reply in JSON: {"todo": [{"worker": "…", "task": "…?"}, {"worker": "…", "task": "…?"}]}`

	goalTemplate = "{question}\n\nDo not answer. State in one sentence what I want, with every detail that is needed."

	maxAssignments = 8 // in one round
)

type assignment struct {
	Worker string `json:"worker"`
	Task   string `json:"task"`
}

var errNoPlan = fmt.Errorf("%w: the supervisor's last plan could not be read, so work may be left", ErrUnsure)

type levelsKey struct{} // how many more supervisors may be nested

// Solve implements [Strategy].
func (s Supervisor) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	team, err := s.team()
	if err != nil {
		return Result{}, err
	}
	levels := cmp.Or(s.MaxDepth, 3)
	if above, nested := ctx.Value(levelsKey{}).(int); nested {
		levels = min(levels, above)
	}
	if levels < 1 {
		return Result{}, errors.New("reasoning: supervisors are nested too deep; raise MaxDepth on the outermost")
	}
	ctx = context.WithValue(ctx, levelsKey{}, levels-1)
	brief, err := s.brief(ctx, run, task)
	if err != nil {
		return Result{}, err
	}

	var (
		todo    []assignment
		roundOf []int
		parts   []part
		limit   error
	)
	for round, rounds := 1, cmp.Or(s.MaxRounds, 20); round == 1 || rounds > 1; round++ {
		fresh, err := s.assign(ctx, run, brief.withNotes(findings(parts)), team, todo, parts)
		if errors.Is(err, errNoPlan) {
			run.notef("the plan is of no use")
			limit = err
		} else if err != nil {
			return Result{Working: findings(parts)}, err
		}
		if len(fresh) == 0 {
			break
		}
		if round > rounds {
			limit = fmt.Errorf("%w: work was left after %d rounds; raise Supervisor.MaxRounds", ErrBudget, rounds)
			break
		}
		todo, roundOf = append(todo, fresh...), append(roundOf, slices.Repeat([]int{round}, len(fresh))...)
		noteTodo(run, todo, parts)
		parts, err = s.delegate(ctx, run, brief, team, fresh, parts)
		if noteTodo(run, todo, parts); err != nil {
			return Result{Working: findings(parts)}, err
		}
	}
	if len(parts) == 0 {
		run.notef("nothing was handed out, so the supervisor answers by itself")
		return run.Solve(ctx, worker(task, CoT{}), task)
	}
	result, err := synthesize(ctx, run, task, withoutMended(todo, roundOf, parts))
	if err == nil && limit != nil {
		if result.Stop, err = stopFor(limit), limit; result.Stop == StopBudget {
			result.Stop = StopLimit
		}
	}
	return result, err
}

func (s Supervisor) team() ([]Worker, error) {
	if s.MaxRounds < 0 || s.MaxRounds > 20 || len(s.Workers) == 0 {
		return nil, errors.New("reasoning: a Supervisor needs Workers, and a MaxRounds of at most 20")
	}
	var team []Worker
	names := map[string]bool{}
	for _, w := range s.Workers {
		if strings.TrimSpace(w.Name) == "" || names[w.Name] {
			return nil, fmt.Errorf("reasoning: each worker needs a name of its own, and %q is not one", w.Name)
		}
		if err := validateTools(w.Tools); err != nil {
			return nil, fmt.Errorf("%w (of worker %q)", err, w.Name)
		}
		if names[w.Name] = true; len(s.Only) == 0 || slices.Contains(s.Only, w.Name) {
			team = append(team, w)
		}
	}
	for _, name := range s.Only {
		if !names[name] {
			return nil, fmt.Errorf("reasoning: Supervisor.Only has %q, and no worker has that name", name)
		}
	}
	return team, nil
}

// brief returns the task as the planner and the workers see it.
func (s Supervisor) brief(ctx context.Context, run *Run, task Task) (Task, error) {
	if !s.ExtractGoal {
		return task, nil
	}
	prompt, err := fill(cmp.Or(s.GoalTemplate, goalTemplate), "{question}", task.Question)
	if err != nil {
		return task, err
	}
	resp, err := run.Generate(ctx, llm.Request{Label: "goal", Messages: task.overview().Prompt(prompt)})
	if goal := strings.TrimSpace(resp.Message.Content); goal != "" && resp.Finish == llm.FinishStop {
		task = task.withNotes("Goal: " + goal) // beside the question, since a small model may get it wrong
		run.Note(Step{Name: "goal", Text: goal})
	}
	return task, err
}

// assign asks for the next round. What has been done already is not done again, and
// what has failed gets one more try.
func (s Supervisor) assign(ctx context.Context, run *Run, task Task, team []Worker, done []assignment, parts []part) ([]assignment, error) {
	var names, roster []string
	for _, w := range team {
		names, roster = append(names, w.Name), append(roster, "- "+w.Name+": "+w.Description)
	}
	prompt, err := fill(cmp.Or(s.PlanTemplate, assignTemplate), "{question}", task.Question, "{workers}", strings.Join(roster, "\n"))
	if err != nil {
		return nil, err
	}
	if len(done) > 0 {
		prompt += "\n" + `If what was found is enough, reply {"todo": []}`
	}
	enum, _ := json.Marshal(names) // strings always encode
	req := llm.Request{Label: "plan", Messages: task.overview().Prompt(prompt), Schema: fmt.Appendf(nil,
		`{"type":"object","properties":{"todo":{"type":"array","maxItems":%d,"items":{"type":"object","properties":{"worker":{"type":"string","enum":%s},"task":{"type":"string"}},`+
			`"required":["worker","task"],"additionalProperties":false}}},"required":["todo"],"additionalProperties":false}`, maxAssignments, enum)}
	var plan struct{ Todo []assignment }
	ok, err := askForJSON(ctx, run.Generate, task, req, &plan, func() error {
		for _, a := range plan.Todo {
			if !slices.Contains(names, a.Worker) || strings.TrimSpace(a.Task) == "" {
				return fmt.Errorf("each item needs a task, and one of the workers %s", enum)
			}
		}
		if plan.Todo == nil || len(plan.Todo) > maxAssignments {
			return fmt.Errorf(`"todo" must list at most %d items`, maxAssignments)
		}
		return nil
	})
	if !ok {
		return nil, cmp.Or(err, errNoPlan)
	}
	var fresh []assignment
	for _, a := range plan.Todo {
		first := slices.Index(done, a)
		if !slices.Contains(fresh, a) && (first < 0 || parts[first].err != nil && !slices.Contains(done[first+1:], a) && s.repeatable(task, team, a)) {
			fresh = append(fresh, a)
		}
	}
	return fresh, nil
}

func (s Supervisor) repeatable(task Task, team []Worker, a assignment) bool {
	_, sub := hire(task, team, a, nil)
	return sub.repeatable() == nil
}

// hire returns the strategy and the task for an assignment.
func hire(task Task, team []Worker, a assignment, known []part) (Strategy, Task) {
	w := team[slices.IndexFunc(team, func(w Worker) bool { return w.Name == a.Worker })]
	sub := task.part(a.Task, known)
	if sub.Instructions = strings.TrimSpace(sub.Instructions + "\n\n" + w.Instructions); w.Tools != nil {
		sub.Tools = w.Tools
	}
	return named(w.Name, Using{LLM: w.LLM, Model: w.Model, Of: cmp.Or(w.Strategy, worker(sub, CoT{}))}), sub
}

// delegate adds the results of one round to parts. Its error ends the run.
func (s Supervisor) delegate(ctx context.Context, run *Run, task Task, team []Worker, round []assignment, parts []part) ([]part, error) {
	work := func(ctx context.Context, run *Run, a assignment, known []part) (p part) {
		strategy, sub := hire(task, team, a, known)
		if p.question = a.Task; slices.ContainsFunc(round, func(b assignment) bool { return b.Task == a.Task && b != a }) {
			p.question = a.Worker + ": " + a.Task
		}
		p.Result, p.err = run.Solve(ctx, strategy, sub)
		return p
	}
	if s.InTurn {
		for _, a := range round {
			p := work(ctx, run, a, parts)
			if parts = append(parts, p); outOfRun(ctx, run, p.err) {
				return parts, p.err
			}
		}
		return parts, nil
	}
	results := make([]part, len(round))
	err := run.Each(ctx, "task", len(round), func(ctx context.Context, run *Run, i int) error {
		results[i] = work(ctx, run, round[i], parts)
		return results[i].err
	})
	if !outOfRun(ctx, run, err) {
		err = nil
	}
	return append(parts, results...), err
}

// withoutMended drops the failures that a later round made up for.
func withoutMended(todo []assignment, roundOf []int, parts []part) (kept []part) {
	for i, p := range parts {
		mended := false
		for j, later := range parts {
			mended = mended || roundOf[j] > roundOf[i] && later.err == nil && (todo[j].Task == todo[i].Task || todo[j].Worker == todo[i].Worker)
		}
		if p.err == nil || !mended {
			kept = append(kept, p)
		}
	}
	return kept
}

func noteTodo(run *Run, todo []assignment, parts []part) {
	list := Step{Kind: StepTodo}
	for i, a := range todo {
		item := Step{Kind: StepNote, Name: a.Worker, Text: a.Task, Fate: FatePending}
		if i < len(parts) && parts[i].err == nil {
			item.Fate = FateDone
		} else if i < len(parts) && !errors.Is(parts[i].err, ErrPaused) {
			item.Fate = FateFailed
		}
		list.Steps = append(list.Steps, item)
	}
	run.Note(list)
}
