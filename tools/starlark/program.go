package starlark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/python"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file runs the code of a reasoning.Program.

const (
	maxProgram    = 64 << 10 // bytes
	programMemory = 256 << 20
)

// Evaluate implements [reasoning.Evaluator]. Code that is only arithmetic is worked out
// exactly, as with no Evaluator. Other code may have most of the Python that models write:
// loops, strings, sorting, f-strings, and the usual parts of math, itertools and datetime.
//
// It runs in a child process with 256 MiB, unless MaxMemory says otherwise.
func (in Interpreter) Evaluate(ctx context.Context, code string) (reasoning.Evaluation, error) {
	if len(code) > maxProgram {
		return reasoning.Evaluation{}, fmt.Errorf("the program is over %d KiB; write a shorter one", maxProgram>>10)
	}
	if exact, err := python.Calculate(code); err == nil {
		return reasoning.Evaluation(exact), nil
	}
	if in.MaxMemory < 0 {
		return in.evaluate(ctx, code)
	}
	in.MaxMemory = cmp.Or(in.MaxMemory, programMemory)
	child := &job{Limits: in, IsProgram: true}
	result, err := child.run(ctx, code, nil)
	return result.Evaluation, err
}

func (in Interpreter) evaluate(ctx context.Context, code string) (reasoning.Evaluation, error) {
	file, err := programSyntax.Parse("program", python.ToStarlark(code), 0)
	if err != nil {
		return reasoning.Evaluation{}, err
	}
	syntax.Walk(file, adaptToPython)
	assigned := assignedNames(file)
	globals, err := pythonGlobals()
	if err != nil {
		return reasoning.Evaluation{}, err
	}
	printed, err := in.execute(ctx, file, globals, nil)

	var result reasoning.Evaluation
	for _, name := range assigned {
		value := globals[name]
		if _, isCallable := value.(starlark.Callable); value != nil && !isCallable && value.Type() != "module" {
			result.Values = append(result.Values, name+" = "+textutil.Line(show(value), 200))
		}
	}
	if err != nil {
		return result, err
	}
	result.Printed = printed[strings.LastIndexByte(printed, '\n')+1:]
	result.Answer = answerOf(globals, result.Printed)
	switch {
	case result.Answer == "":
		return result, errors.New("it has no result; end it with answer = …")
	case len(result.Answer) > cmp.Or(in.MaxOutput, 4096):
		return reasoning.Evaluation{}, errors.New("the answer is too long")
	}
	return result, nil
}

var programSyntax = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

func answerOf(globals starlark.StringDict, printed string) string {
	for _, name := range python.AnswerNames {
		if value := globals[name]; value != nil && value != starlark.None {
			return show(value)
		}
	}
	if value := globals["result"]; printed == "" && value != nil && value != starlark.None {
		return show(value)
	}
	return cmp.Or(answer.Read(printed, &answer.Spec{}).Answer, printed)
}

// show writes a value as a person would.
func show(value starlark.Value) string {
	switch value := value.(type) {
	case starlark.String:
		return string(value)
	case starlark.Float:
		return python.Decimal(float64(value))
	case starlark.Bool:
		if value {
			return "yes"
		}
		return "no"
	case *starlark.List, *starlark.Set:
		var items []string
		for item := range starlark.Elements(value.(starlark.Iterable)) { //nolint:forcetypeassert // both are
			if _, isNested := item.(starlark.Iterable); isNested { // it may hold itself
				items = append(items, item.String())
			} else {
				items = append(items, show(item))
			}
		}
		return strings.Join(items, ", ")
	}
	return value.String()
}

// assignedNames returns the variables that the statements of a file assign to, in order.
func assignedNames(file *syntax.File) []string {
	const most = 100
	var names []string
	syntax.Walk(file, func(node syntax.Node) bool {
		if assignment, ok := node.(*syntax.AssignStmt); ok && len(names) < most {
			if target, ok := assignment.LHS.(*syntax.Ident); ok && !slices.Contains(names, target.Name) {
				names = append(names, target.Name)
			}
		}
		_, isFunction := node.(*syntax.DefStmt)
		return !isFunction
	})
	return names
}

// adaptToPython lets a loop go over a string, and gives lists the methods that the prelude has for them.
func adaptToPython(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ForStmt:
		node.X = callOf("_items", node.X)
	case *syntax.ForClause:
		node.X = callOf("_items", node.X)
	case *syntax.CallExpr:
		method, ok := node.Fn.(*syntax.DotExpr)
		if ok && slices.Contains([]string{"sort", "reverse", "count", "copy"}, method.Name.Name) {
			*node = *callOf("_"+method.Name.Name, slices.Concat([]syntax.Expr{method.X}, node.Args)...)
		}
	}
	return true
}

func callOf(function string, arguments ...syntax.Expr) *syntax.CallExpr {
	start, end := arguments[0].Span()
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: start, Name: function}, Lparen: start, Args: arguments, Rparen: end}
}
