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

// LeastToMost breaks a question into easier ones, answers them in order with the
// earlier answers in view, and then concludes (Zhou et al. 2022). If the model gives
// no usable list, it falls back on one chain, and the trace says so.
type LeastToMost struct {
	// Of answers each part. Default: [ReAct] if the task has tools, [FewShotCoT] if
	// there are examples, and otherwise a short [CoT].
	Of Strategy
	// MaxParts is the most subquestions. Default 4.
	MaxParts int
	// SingleCall asks for the subquestions and their answers in one reply, unless
	// the task has tools.
	SingleCall bool
	// Examples show the model both how to break a question down and how to answer.
	Examples []Breakdown
	// Template asks for the list of subquestions, or with SingleCall for the whole
	// solution. It takes {question}, {n} and, with SingleCall, {format}.
	Template string
}

// A Breakdown is a worked example for [LeastToMost].
type Breakdown struct {
	Question string `json:"question"`
	// Parts are the subquestions in order, each with its working and answer. The
	// answer of the last one is that of the whole.
	Parts []Example `json:"parts"`
}

// Name returns "leasttomost".
func (LeastToMost) Name() string { return "leasttomost" }

const (
	breakdownTemplate = `Problem: {question}

Do not solve it. What simpler questions must be answered first? List at most {n}, in order. Reply in JSON: {"questions": ["…?"]}`

	singleCallTemplate = `{question}

First ask yourself at most {n} simpler questions, one at a time, and answer each before the next. {format}`
)

// Solve implements [Strategy].
func (l LeastToMost) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if l.MaxParts = cmp.Or(l.MaxParts, 4); l.MaxParts < 1 {
		return Result{}, errors.New("reasoning: LeastToMost.MaxParts is negative; use 0 for the default")
	}
	for i, b := range l.Examples {
		if len(b.Parts) == 0 {
			return Result{}, fmt.Errorf("reasoning: example %d of LeastToMost has no Parts", i+1)
		}
		if err := CheckArithmetic(b.worked()); err != nil {
			return Result{}, fmt.Errorf("reasoning: in example %d, %w; correct it", i+1, err)
		}
	}
	if l.SingleCall && len(task.Tools) == 0 {
		return l.inOneCall(ctx, run, task)
	}
	questions, err := l.breakDown(ctx, run, task)
	if err != nil {
		return Result{}, err
	}
	if len(questions) == 0 {
		run.notef("there are no usable subquestions, so one chain answers the question")
		return run.Solve(ctx, cmp.Or(l.Of, worker(task, CoT{})), task)
	}
	run.Note(Step{Name: "plan", Text: numbered("Q", questions, maxInput)})

	parts := make([]part, len(questions))
	for i, q := range questions {
		parts[i].question = q
		parts[i].Result, parts[i].err = run.Solve(ctx, named("part", cmp.Or(l.Of, worker(task, l.solver()))), task.part(q, parts[:i]))
		if fatal(ctx, run, parts[i].err) {
			return Result{Working: findings(parts[:i])}, parts[i].err
		}
	}
	return synthesize(ctx, run, task, parts)
}

func (l LeastToMost) breakDown(ctx context.Context, run *Run, task Task) ([]string, error) {
	var turns []llm.Message
	ask := func(question string) (string, error) {
		return fill(cmp.Or(l.Template, breakdownTemplate), "{question}", question, "{n}", fmt.Sprint(l.MaxParts))
	}
	prompt, err := ask(task.Question)
	if err != nil {
		return nil, err
	}
	for _, b := range l.Examples {
		var list []string
		for _, p := range b.Parts {
			list = append(list, p.Question)
		}
		reply, _ := json.Marshal(map[string][]string{"questions": list}) // strings always encode
		shown, _ := ask(b.Question)                                      // the template was fine above
		turns = append(turns, llm.User(shown), llm.Assistant(string(reply)))
	}
	req := llm.Request{Label: "plan", Messages: task.overview().Prompt(prompt, turns...)}
	if l.Template == "" {
		req.Schema = listSchema("questions", 1, l.MaxParts)
	}
	var questions []string
	ok, err := askUntil(ctx, run.Generate, task, req, func(reply string) error {
		switch questions = slices.Compact(readList(reply)); {
		case len(questions) == 0 || !strings.ContainsAny(strings.TrimSpace(reply), "[?？\n"):
			return errors.New("it lists no questions")
		case len(questions) > l.MaxParts:
			return fmt.Errorf("it has more than %d questions", l.MaxParts)
		}
		return nil
	})
	if !ok {
		return nil, err
	}
	// The conclusion answers the question itself.
	return slices.DeleteFunc(questions, func(q string) bool { return strings.HasSuffix(strings.TrimSpace(task.Question), q) }), nil
}

// solver returns the default strategy for a part.
func (l LeastToMost) solver() Strategy {
	few := FewShotCoT{CoT: CoT{MaxSteps: 2}}
	for _, b := range l.Examples {
		var earlier []part
		for _, p := range b.Parts {
			shown := Task{Question: b.Question}.part(p.Question, earlier)
			few.Examples = append(few.Examples, Example{Question: shown.Notes + "\n\n" + p.Question, Steps: p.Steps, Answer: p.Answer})
			earlier = append(earlier, part{question: p.Question, Result: Result{Answer: p.Answer}})
		}
	}
	if few.Examples == nil {
		return few.CoT
	}
	return few
}

func (l LeastToMost) inOneCall(ctx context.Context, run *Run, task Task) (Result, error) {
	prompt, err := fill(cmp.Or(l.Template, singleCallTemplate), "{question}", task.Question, "{n}", fmt.Sprint(l.MaxParts), "{format}", ending(run, task))
	if err != nil {
		return Result{}, err
	}
	var turns []llm.Message
	for _, b := range l.Examples {
		turns = append(turns, llm.User(b.Question), llm.Assistant(b.worked()))
	}
	return CoT{}.think(ctx, run, task, task.Prompt(prompt, turns...))
}

func (b Breakdown) worked() string {
	var text strings.Builder
	for i, p := range b.Parts {
		fmt.Fprintf(&text, "%d. %s %s\n", i+1, p.Question, cmp.Or(strings.Join(p.Steps, " "), p.Answer))
	}
	return text.String() + Example{Answer: b.Parts[len(b.Parts)-1].Answer}.worked("")
}
