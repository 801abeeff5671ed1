package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/calc"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// Program is program of thoughts (Chen et al. 2022): the model writes the calculation,
// and the library runs it. It makes one call, and one more if the program fails, with
// the error in view. The trace has the program.
//
// If the task has Tools and the Evaluator is a [ToolEvaluator], the program calls them (CodeAct, Wang et
// al. 2024), and their results stay out of the prompt. Each call is a step of the run, as in [ReAct]. A program
// gives no answer if a call has failed, or if it has no result from any tool. After one that fails, the
// model is shown what the tools have returned and starts afresh, by default up to twice. Calls that have
// succeeded are not made again.
//
// It suits questions whose answer can be computed. For another, it ends in [ErrNoAnswer],
// and in a SelfConsistency.Mix it stands aside.
//
// A tool's failure or denial ends the program. The model then starts afresh, and calls that have succeeded are
// not made again. A program gets each result whole, and a resumed run runs it again over the stored results.
type Program struct {
	// Evaluator runs the program. Default: Engine.Sandbox, and without that a calculator
	// for lines of "name = expression", in exact fractions.
	Evaluator Evaluator
	// Template is the prompt, with {question}, and with {tools} if the program calls them.
	// The default asks for the Evaluator's language.
	Template string
	// NoProse ends in [ErrNoAnswer] as soon as a tool returns words that are not JSON, which a
	// program could only pick at. It is for a caller who has a tool loop to fall back on.
	NoProse bool
}

// An Evaluator runs the code that a model has written for a [Program]. That code is not
// to be trusted: keep files and the network from it, and limit its time and memory.
// Package tools/js has one.
//
// It may name its language with a method Language() string. Otherwise it is given Python.
type Evaluator interface {
	// Evaluate may be called concurrently. Its error is shown to the model.
	Evaluate(ctx context.Context, code string) (Evaluation, error)
}

// A ToolEvaluator is an [Evaluator] whose programs can call tools, as in tools.name({parameter: value}).
type ToolEvaluator interface {
	Evaluator
	// EvaluateWithTools calls the Func of a tool for each call of the program. Given the same results,
	// a program must make the same calls, since a run is resumed by running it again.
	EvaluateWithTools(ctx context.Context, code string, tools []Tool) (Evaluation, error)
}

// An Evaluation is what a program came to.
type Evaluation struct {
	Answer string
	// JSON is the answer as JSON, if it has that form. A typed Format reads it in place of Answer.
	JSON string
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
	run = run.WithLastCall()
	p.Evaluator = p.evaluatorOr(run.Sandbox())
	if sandbox, ok := p.Evaluator.(ToolEvaluator); ok && len(task.Tools) > 0 {
		return p.solveWithTools(ctx, run, task, sandbox)
	}

	name, values := "program", prompt.Values{}
	switch evaluator := p.Evaluator.(type) {
	case calculator:
		name = "program.arithmetic"
	case interface{ Language() string }:
		name, values["language"] = "program.language", evaluator.Language()
	}
	req, err := p.request(run, task, name, values)
	if err != nil {
		return Result{}, err
	}

	var result Result
	err = run.AskUntil(ctx, task, req, func(reply string) (problem error) {
		result, problem = evaluate(ctx, run, task, p.Evaluator.Evaluate, answer.Program(reply))
		return problem
	})
	if ctx.Err() != nil && errors.Is(err, ErrNoAnswer) {
		return Result{}, context.Cause(ctx)
	}
	if err == nil && task.Format.IsZero() && isWrittenOut(result, task.Question) {
		return Result{Working: result.Working}, fmt.Errorf("%w: the program only holds a text", ErrNoAnswer)
	}
	return result, err
}

// isWrittenOut reports whether an answer is a text that the model has put in its program, and nothing computed:
// it has no number, and many words that come from the code and not from the question.
func isWrittenOut(result Result, question string) bool {
	const many = 6
	wordsOf := func(text string) map[string]bool {
		words := map[string]bool{}
		isGap := func(r rune) bool { return !unicode.IsLetter(r) }
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), isGap) {
			words[word] = true
		}
		return words
	}
	own, inCode, given := wordsOf(result.Answer), wordsOf(result.Working), wordsOf(question)
	maps.DeleteFunc(own, func(word string, _ bool) bool { return given[word] || !inCode[word] })
	return len(own) >= many && !strings.ContainsFunc(result.Answer, unicode.IsDigit)
}

// evaluatorOr returns what runs p's programs on an Engine with the given sandbox.
func (p Program) evaluatorOr(sandbox Evaluator) Evaluator {
	switch {
	case p.Evaluator != nil:
		return p.Evaluator
	case sandbox != nil:
		return sandbox
	}
	return calculator{}
}

// request asks for a program with the named prompt, which takes values beside the question and its format.
func (p Program) request(run *Run, task Task, name string, values prompt.Values) (llm.Request, error) {
	prompts, err := prompt.From(run).With(prompt.Override{Name: name, Template: p.Template})
	if err != nil {
		return llm.Request{}, err
	}
	values["question"], values["format"] = task.Question, ""
	if !task.Format.IsZero() {
		values["format"] = prompts.Render("program.format", prompt.Values{"description": run.Wording(task).Description})
	}
	return llm.Request{Messages: task.Prompt(prompts.Render(name, values)), Stop: []string{afterCode}}, nil
}

// evaluate runs code, and holds what it comes to to the task's Format. Its error is for the model.
func evaluate(
	ctx context.Context, run *Run, task Task, execute func(context.Context, string) (Evaluation, error), code string,
) (Result, error) {
	prompts := prompt.From(run)
	if code == "" {
		return Result{}, prompt.NewFeedback("program.missing", nil)
	}
	run.Note(Step{Kind: StepThought, Name: "program", Text: code})
	outcome, err := execute(ctx, code)
	if len(outcome.Values) > 0 {
		run.Note(Step{Name: "values", Text: strings.Join(outcome.Values, "\n")})
	}
	if err != nil {
		failure := prompts.Clip(strings.TrimSpace(err.Error()), maxFailure)
		run.Notef("the program failed: %s", failure)
		return Result{Working: code}, prompt.NewFeedback("program.failed", prompt.Values{"error": failure})
	}

	value, ok := valueIn(task.Format, outcome)
	if !ok {
		return Result{Working: code}, prompt.NewFeedback("program.misfit", prompt.Values{
			"answer":      prompts.Clip(outcome.Answer, 200),
			"description": run.Wording(task).Description,
		})
	}
	return Result{Answer: value, Text: sentenceFor(value, outcome.Printed, task.Format), Working: code}, nil
}

// maxFailure is how much of a program's error the model and the trace get, in bytes.
const maxFailure = 1000

// valueIn returns what a program came to as an answer in f.
func valueIn(f Format, outcome Evaluation) (string, bool) {
	value := outcome.Answer
	if f.IsZero() {
		return value, value != ""
	}
	if f.Schema() != nil {
		value = cmp.Or(outcome.JSON, value)
	}
	if checked, ok := f.Parse(value); ok {
		return checked, true
	}
	return answer.OptionWith(value, f.Options())
}

// sentenceFor returns what a program printed if that is a sentence with its answer, and otherwise one of its own.
func sentenceFor(value, printed string, f Format) string {
	if f.Schema() != nil || strings.Contains(value, "\n") {
		return value
	}
	const fewestWords = 4
	stated := answer.Read(printed, &answer.Spec{Kind: answer.Number}).Answer
	if len(strings.Fields(printed)) >= fewestWords && (printed == value || SameAnswer(stated, value, Number)) {
		return printed
	}
	return fmt.Sprintf("The answer is %s.", strings.TrimSuffix(value, "."))
}

type calculator struct{}

func (calculator) Evaluate(_ context.Context, code string) (Evaluation, error) {
	result, values, err := calc.RunLines(code)
	return Evaluation{Answer: result, Values: values}, err
}

// Programs that call tools.

// solveWithTools asks for programs until one has an answer. A small model that sees its failed program
// writes it again, so each request is a fresh one, with what the earlier programs have found out.
func (p Program) solveWithTools(ctx context.Context, run *Run, task Task, sandbox ToolEvaluator) (Result, error) {
	prompts := prompt.From(run)
	c := &codeAct{sandbox: sandbox, run: run, task: task, noProse: p.NoProse}
	c.calls.Prompts = prompts
	c.task.Tools = slices.Clone(task.Tools)
	var tools []string
	for i, tool := range task.Tools {
		c.task.Tools[i].MaxResultBytes = -1 // that limit is for a model
		tools = append(tools, toolcall.DescribeFunction(prompts, tool.Spec(), tool.Result))
	}

	values := prompt.Values{"tools": strings.Join(tools, "\n"), "findings": ""}
	for reasks := cmp.Or(task.Reasks, 2); ; reasks-- {
		req, err := p.request(run, task, "program.tools", values)
		if err != nil {
			return Result{}, err
		}
		resp, err := run.Generate(ctx, req)
		if err != nil {
			return Result{}, err
		}

		result, problem := Result{}, error(prompt.NewFeedback("problem.too_long", nil))
		if isComplete(resp.Finish) {
			result, problem = evaluate(ctx, run, task, c.execute, answer.Program(resp.Message.Content))
		}
		switch halted := cmp.Or(c.halted, context.Cause(ctx)); {
		case halted != nil:
			return Result{Working: result.Working}, halted
		case problem == nil:
			return result, nil
		case reasks <= 0 && !run.Resuming():
			return result, fmt.Errorf("%w: %w", ErrNoAnswer, problem)
		}
		values["findings"] = c.calls.Findings(result.Working, prompts.RenderError(problem))
	}
}

// A codeAct runs the programs of one task, and makes each of their calls a step of the run.
type codeAct struct {
	sandbox ToolEvaluator
	run     *Run
	task    Task
	noProse bool

	mu     sync.Mutex // a sandbox may make several calls at once
	calls  toolcall.ProgramCalls
	halted error // such as a pause, or the end of the budget
}

func (c *codeAct) execute(ctx context.Context, code string) (Evaluation, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var failure error // of a call; the program may catch it, and go on to an answer that lacks a part
	functions := slices.Clone(c.task.Tools)
	for i, tool := range c.task.Tools {
		functions[i].Func = func(ctx context.Context, arguments json.RawMessage) (string, error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			result, err := c.call(ctx, tool, toolcall.NameArguments(tool.Parameters, arguments))
			failure = cmp.Or(failure, err)
			if c.halted != nil {
				stop()
			}
			return result, err
		}
	}

	c.calls.BeginProgram()
	outcome, err := c.sandbox.EvaluateWithTools(ctx, code, functions)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err = cmp.Or(err, failure); err == nil && !c.calls.HasResult() { // so it has made its answer up
		err = errors.New(c.calls.Prompts.Render("program.tools.unused", nil))
	}
	return outcome, cmp.Or(c.halted, err)
}

// call returns a tool's result, which an earlier program may have got. Its error is for the program.
func (c *codeAct) call(ctx context.Context, tool Tool, arguments string) (string, error) {
	if c.halted != nil {
		return "", c.halted
	}
	call := llm.ToolCall{Name: tool.Name, Arguments: arguments}
	if earlier, isMade, err := c.calls.Earlier(call, !tool.ReadOnly); isMade || err != nil {
		return earlier, err
	}

	var result ToolResult
	result, c.halted = c.run.RunTool(ctx, c.task, call)
	c.calls.Add(call, toolcall.Result{Text: result.Message.Content, Failed: result.Failed}, !tool.ReadOnly)
	if result.Failed {
		return "", errors.New(result.Message.Content)
	}
	if c.noProse && c.halted == nil && isProse(result.Message) {
		c.halted = fmt.Errorf("%w: %s returns something that only a model can read", ErrNoAnswer, tool.Name)
	}
	return result.Message.Content, c.halted
}

func isProse(result llm.Message) bool {
	return len(result.Images) > 0 || len(strings.Fields(result.Content)) > 1 && !json.Valid([]byte(result.Content))
}
