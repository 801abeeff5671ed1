package reasoning

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/llm"
)

// This file is how a Supervisor finds out what is to be done.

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
	hasSideEffects := slices.ContainsFunc(w.equip(t.task).Tools, func(tool Tool) bool { return !tool.ReadOnly })
	return failedOnce && (!hasSideEffects || t.task.RepeatSideEffects)
}
