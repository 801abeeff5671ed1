package reasoning

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/python"
	"github.com/reasoning/reasoning/llm"
)

// Program is program of thoughts (Chen et al. 2022): the model writes the calculation,
// and the library runs it. It makes one call, and one more if the program fails, with
// the error in view. The trace has the program and its values.
//
// It suits questions whose answer can be computed. For another, it ends in [ErrNoAnswer],
// and in a SelfConsistency.Mix it stands aside.
type Program struct {
	// Evaluator runs the program. Default: lines of "name = expression" in exact
	// arithmetic, with Python's habits but no loops. For loops, strings, sorting and
	// dates, use the Interpreter of package tools/starlark.
	Evaluator Evaluator
	// Template is the prompt, with {question}. The default asks for Python.
	Template string
}

// An Evaluator runs the code that a model has written for a [Program]. That code is not
// to be trusted: keep files and the network from it, and limit its time and memory.
type Evaluator interface {
	// Evaluate may be called concurrently. Its error is shown to the model.
	Evaluate(ctx context.Context, code string) (Evaluation, error)
}

// An Evaluation is what a program came to.
type Evaluation struct {
	Answer string
	// Printed is the last line that it printed. If that states the answer, it is the Text.
	Printed string
	// Values are for the trace, each as "name = value".
	Values []string
}

// Name returns "program".
func (Program) Name() string { return "program" }

// Solve implements [Strategy].
func (p Program) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, p.solve)
}

// afterCode is where a model goes on to explain its program, though it is told not to.
const afterCode = "\n```\n\n"

func (p Program) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	name := "program"
	if p.Evaluator == nil {
		name, p.Evaluator = "program.arithmetic", exactArithmetic{}
	}
	prompts, err := prompt.From(run).With(prompt.Override{Name: name, Template: p.Template})
	if err != nil {
		return Result{}, err
	}
	format := ""
	if !task.Format.IsZero() {
		format = prompts.Render("program.format", prompt.Values{"description": run.Wording(task).Description})
	}
	text := prompts.Render(name, prompt.Values{"question": task.Question, "format": format})

	var result Result
	req := llm.Request{Messages: task.Prompt(text), Stop: []string{afterCode}}
	err = run.WithLastCall().AskUntil(ctx, task, req, func(reply string) (problem error) {
		result, problem = p.evaluate(ctx, run, task, python.FindProgram(reply))
		return problem
	})
	if err != nil && ctx.Err() != nil && errors.Is(err, ErrNoAnswer) {
		return Result{}, context.Cause(ctx)
	}
	return result, err
}

// evaluate runs code. Its error is for the model.
func (p Program) evaluate(ctx context.Context, run *Run, task Task, code string) (Result, error) {
	if code == "" {
		return Result{}, prompt.NewFeedback("program.missing", nil)
	}
	run.Note(Step{Kind: StepThought, Name: "program", Text: code})
	outcome, err := p.Evaluator.Evaluate(ctx, code)
	if len(outcome.Values) > 0 {
		run.Note(Step{Name: "values", Text: strings.Join(outcome.Values, "\n")})
	}
	if err != nil {
		run.Notef("the program failed: %v", err)
		failure := prompt.From(run).Clip(strings.TrimSpace(err.Error()), 1000)
		return Result{Working: code}, prompt.NewFeedback("program.failed", prompt.Values{"error": failure})
	}
	value, ok := valueIn(task.Format, outcome.Answer)
	if !ok {
		return Result{Working: code}, prompt.NewFeedback("program.misfit", prompt.Values{
			"answer":      prompt.From(run).Clip(outcome.Answer, 200),
			"description": run.Wording(task).Description,
		})
	}
	return Result{Answer: value, Text: sentenceFor(value, outcome.Printed, task.Format), Working: code}, nil
}

// valueIn returns what a program came to as an answer in f.
func valueIn(f Format, value string) (string, bool) {
	if f.IsZero() {
		return value, value != ""
	}
	if checked, ok := f.Parse(value); ok {
		return checked, true
	}
	return answer.OptionWith(value, f.Options())
}

// sentenceFor returns what a program printed if that is a sentence with its answer, and otherwise one of its own.
func sentenceFor(value, printed string, f Format) string {
	if f.Schema() != nil {
		return value
	}
	const fewestWords = 4
	stated := answer.Read(printed, &answer.Spec{Kind: answer.Number}).Answer
	if len(strings.Fields(printed)) >= fewestWords && SameAnswer(stated, value, Number) {
		return printed
	}
	return fmt.Sprintf("The answer is %s.", strings.TrimSuffix(value, "."))
}

type exactArithmetic struct{}

func (exactArithmetic) Evaluate(_ context.Context, code string) (Evaluation, error) {
	outcome, err := python.Calculate(code)
	return Evaluation(outcome), err
}
