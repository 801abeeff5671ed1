package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/jsontext"
	"github.com/reasoning/reasoning/llm"
)

// Decompose plans subtasks with their dependencies, solves each as soon as those
// it needs are done, and then puts the answers together (Khot et al. 2022).
//
// A plan that is empty, cyclic, too large or refers to nothing is asked for again,
// and then one chain answers instead; the trace says so. A subtask that claims to
// need itself keeps only its needs that come before it. If a subtask fails, those
// that do not need it go on, and the answer made of them comes with its error.
type Decompose struct {
	// Of solves each subtask. Default: [ReAct] if the task has tools, else a short [CoT].
	Of Strategy
	// MaxSubtasks is the most subtasks. Default 6.
	MaxSubtasks int
	// Template takes {question} and {n}, and must ask for JSON in which "subtasks"
	// lists objects with "id", "question" and "needs", a list of ids.
	Template string
}

// Name returns "decompose".
func (Decompose) Name() string { return "decompose" }

const planTemplate = `Task: {question}

Do not solve it. Split it into 2 to {n} smaller questions, each about one thing. "needs" lists the ids of the answers that a question depends on, if any. ` +
	`Reply in JSON: {"subtasks": [{"id": 1, "question": "…?", "needs": []}, {"id": 2, "question": "…?", "needs": []}]}`

var planSchema = json.RawMessage(`{"type":"object","properties":{"subtasks":{"type":"array","minItems":2,"items":{"type":"object","properties":{` +
	`"id":{"type":"integer"},"question":{"type":"string"},"needs":{"type":"array","items":{"type":"integer"}}},` +
	`"required":["id","question","needs"],"additionalProperties":false}}},"required":["subtasks"],"additionalProperties":false}`)

// A subtask needs those at the given places in its plan.
type subtask struct {
	question string
	needs    []int
}

// Solve implements [Strategy].
func (d Decompose) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	limit := cmp.Or(d.MaxSubtasks, 6)
	if limit < 2 {
		return Result{}, errors.New("reasoning: Decompose.MaxSubtasks must be at least 2; use 0 for the default")
	}
	prompt, err := fill(cmp.Or(d.Template, planTemplate), "{question}", task.Question, "{n}", fmt.Sprint(limit))
	if err != nil {
		return Result{}, err
	}
	var plan []subtask
	problem := errors.New("it was cut off")
	ok, err := askUntil(ctx, run.Generate, task, llm.Request{Label: "plan", Messages: task.overview().Prompt(prompt), Schema: planSchema}, func(reply string) error {
		plan, problem = readPlan(reply, limit)
		return problem
	})
	if err != nil {
		return Result{}, err
	}
	if !ok {
		run.notef("the plan is of no use (%v), so one chain answers the question", problem)
		return run.Solve(ctx, cmp.Or(d.Of, worker(task, CoT{})), task)
	}
	parts, done := make([]part, len(plan)), make([]chan struct{}, len(plan))
	for i, s := range plan {
		parts[i].question, done[i] = s.question, make(chan struct{})
		run.Note(Step{Name: "plan", Text: s.describe(i)})
	}
	all := run.Each(ctx, "part", len(plan), func(ctx context.Context, run *Run, i int) error {
		defer close(done[i])
		var known []part
		for _, j := range plan[i].needs {
			if <-done[j]; parts[j].err != nil {
				parts[i].err = fmt.Errorf("%w: it needs subtask %d, which has none", ErrNoAnswer, j+1)
				return parts[i].err
			}
			known = append(known, parts[j])
		}
		parts[i].Result, parts[i].err = run.Solve(ctx, cmp.Or(d.Of, worker(task, CoT{MaxSteps: 2})), task.part(plan[i].question, known))
		return parts[i].err
	})
	if fatal(ctx, run, all) {
		return Result{Working: findings(parts)}, all
	}
	return synthesize(ctx, run, task, parts)
}

func (s subtask) describe(at int) string {
	text := fmt.Sprintf("%d. %s", at+1, s.question)
	for _, j := range s.needs {
		text += fmt.Sprintf(" (after %d)", j+1)
	}
	return text
}

// readPlan reads and checks a plan. Its error is for the model.
func readPlan(reply string, limit int) ([]subtask, error) {
	var in struct {
		Subtasks []struct {
			ID       json.RawMessage
			Question string
			Needs    []json.RawMessage
		}
	}
	raw, _ := jsontext.Find(reply)
	switch {
	case json.Unmarshal(raw, &in) != nil && json.Unmarshal(raw, &in.Subtasks) != nil:
		return nil, errors.New("it is not the JSON that was asked for")
	case len(in.Subtasks) == 0:
		return nil, errors.New("it has no subtasks")
	case len(in.Subtasks) > limit:
		return nil, fmt.Errorf("it has more than %d subtasks", limit)
	}
	id := func(raw json.RawMessage) string { return strings.Trim(string(raw), `"`) }
	places, plan := map[string]int{}, make([]subtask, len(in.Subtasks))
	for i, s := range in.Subtasks {
		name := cmp.Or(id(s.ID), fmt.Sprint(i+1))
		if _, taken := places[name]; taken || strings.Trim(s.Question, " .…?") == "" {
			return nil, fmt.Errorf("subtask %s needs a question and an id of its own", name)
		}
		places[name], plan[i].question = i, strings.TrimSpace(s.Question)
	}
	for i, s := range in.Subtasks {
		for _, need := range s.Needs {
			j, ok := places[id(need)]
			if !ok {
				return nil, fmt.Errorf("there is no subtask %s", clip(id(need), 40))
			}
			if !slices.Contains(plan[i].needs, j) {
				plan[i].needs = append(plan[i].needs, j)
			}
		}
		// Small models list a subtask's own id, and often every id. The order still tells.
		if slices.Contains(plan[i].needs, i) {
			plan[i].needs = slices.DeleteFunc(plan[i].needs, func(j int) bool { return j >= i })
		}
	}
	ready := make([]bool, len(plan))
	for range plan { // each pass frees at least one more, unless there is a cycle
		for i, s := range plan {
			ready[i] = !slices.ContainsFunc(s.needs, func(j int) bool { return !ready[j] })
		}
	}
	if slices.Contains(ready, false) {
		return nil, errors.New("its subtasks need each other in a circle")
	}
	return plan, nil
}
