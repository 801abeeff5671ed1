// Package starlark runs a model's code in Starlark, a dialect of Python: the program of
// a [reasoning.Program], or code against the document of a [reasoning.Recursive].
//
//	task.Strategy = reasoning.Program{Evaluator: starlark.Interpreter{}}
//
// The code has no files, network or clock, and its steps, time and output are limited.
// So is a program's memory. For a document, one line can still ask for gigabytes, so if
// that or the question may be hostile, set MaxMemory.
package starlark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/reasoning/reasoning"
)

// Interpreter implements [reasoning.Interpreter] and [reasoning.Evaluator]. The zero value is ready.
//
// With a document, variables last from one call to the next, within a run. After a resume those of
// the replayed calls are gone, and the model is told that they are undefined.
type Interpreter struct {
	// MaxSteps limits one piece of code. Default 20,000,000, about a second's work.
	MaxSteps uint64
	// MaxOutput limits what it prints, in bytes. Default 4096.
	MaxOutput int
	// Timeout limits its time, apart from waiting for ask. It is checked between
	// steps. Default 30 seconds.
	Timeout time.Duration
	// MaxMemory, if above zero, runs the code in a child process that may use so many
	// bytes. The child is a copy of your program, with an empty environment, which this
	// package takes over before main. On Linux the kernel holds it to the limit;
	// elsewhere it is stopped just after passing it. If negative, not even
	// [Interpreter.Evaluate] starts a process.
	MaxMemory int64
}

const description = `Runs Starlark (Python without imports) and shows what it prints. It has doc, the text; lines, a list; ` +
	`findall(regex, text); sum(list); and ask(question, texts), which has a reader answer for each text.`

var errTooLong = errors.New("it took too long")

type askFunc = func(ctx context.Context, question string, texts []string) ([]string, error)

// Tool returns the tool "code".
func (in Interpreter) Tool(document string, ask func(ctx context.Context, question string, texts []string) ([]string, error)) reasoning.Tool {
	var mu sync.Mutex
	var globals starlark.StringDict
	child := &job{Limits: in, Document: document}
	tool := reasoning.NewTool("code", description, func(ctx context.Context, args struct {
		Code string `json:"code"`
	}) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if in.MaxMemory > 0 {
			result, err := child.run(ctx, args.Code, ask)
			if err != nil {
				return "", err
			}
			return result.Text, nil
		}
		if globals == nil {
			globals = newGlobals(document)
		}
		return in.run(ctx, args.Code, globals, ask)
	})
	tool.ReadOnly = true
	return tool
}

func newGlobals(document string) starlark.StringDict {
	var lines []starlark.Value
	for line := range strings.Lines(document) {
		lines = append(lines, starlark.String(strings.TrimRight(line, "\r\n")))
	}
	return starlark.StringDict{
		"doc": starlark.String(document), "lines": starlark.NewList(lines),
		"findall": starlark.NewBuiltin("findall", findAll), "sum": starlark.NewBuiltin("sum", sum),
	}
}

func (in Interpreter) run(ctx context.Context, code string, globals starlark.StringDict, ask askFunc) (string, error) {
	file, err := (&syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true}).Parse("code", code, 0)
	if err != nil {
		return "", err
	}
	printed, err := in.execute(ctx, file, globals, ask)
	if err != nil {
		return "", err
	}
	return cmp.Or(printed, "(it printed nothing)"), nil
}

// execute runs a file within the limits, and returns what it printed. Ask may be nil.
func (in Interpreter) execute(ctx context.Context, file *syntax.File, globals starlark.StringDict, ask askFunc) (_ string, err error) {
	var out strings.Builder
	limit, timeout := cmp.Or(in.MaxOutput, 4096), cmp.Or(in.Timeout, 30*time.Second)
	thread := &starlark.Thread{Print: func(thread *starlark.Thread, text string) {
		if out.Len()+len(text) > limit {
			thread.Cancel(fmt.Sprintf("it printed over %d bytes; print less", limit))
			text = strings.ToValidUTF8(text[:max(0, min(len(text), limit-out.Len()))], "")
		}
		out.WriteString(text + "\n")
	}}
	thread.SetMaxExecutionSteps(cmp.Or(in.MaxSteps, 20_000_000))
	globals["range"] = boundedRange(cmp.Or(in.MaxSteps, 20_000_000))
	defer context.AfterFunc(ctx, func() { thread.Cancel("the run has ended") })()
	var late atomic.Bool
	timer := time.AfterFunc(timeout, func() {
		late.Store(true)
		thread.Cancel(errTooLong.Error())
	})
	defer timer.Stop()
	if ask != nil {
		globals["ask"] = starlark.NewBuiltin("ask", func(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			timer.Stop()
			defer timer.Reset(timeout)
			return callAsk(ctx, ask, b, args, kwargs)
		})
	}

	// As in any REPL, the value of a last expression is shown.
	var last syntax.Expr
	if n := len(file.Stmts); n > 0 {
		if stmt, ok := file.Stmts[n-1].(*syntax.ExprStmt); ok {
			last, file.Stmts = stmt.X, file.Stmts[:n-1]
		}
	}
	if err = starlark.ExecREPLChunk(file, thread, globals); err == nil && last != nil {
		var value starlark.Value
		if value, err = starlark.EvalExprOptions(file.Options, thread, last, globals); err == nil && value != starlark.None {
			text, isText := starlark.AsString(value)
			if !isText {
				text = value.String()
			}
			if thread.Print(thread, text); len(text) > limit {
				err = errors.New("the value is too long to show whole")
			}
		}
	}
	if err != nil && late.Load() {
		err = errTooLong
	}
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, out.String())
	}
	return strings.TrimSpace(out.String()), nil
}

// boundedRange keeps built-ins such as max, which take no steps, from running for ever.
func boundedRange(limit uint64) *starlark.Builtin {
	return starlark.NewBuiltin("range", func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		r, err := starlark.Call(thread, starlark.Universe["range"], args, kwargs)
		if err == nil && uint64(starlark.Len(r)) > limit {
			return nil, fmt.Errorf("a range may have %d numbers", limit)
		}
		return r, err
	})
}

// callAsk takes one text and returns one answer, or a list and returns a list.
func callAsk(ctx context.Context, ask askFunc, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var question string
	var given starlark.Value
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "question", &question, "texts", &given); err != nil {
		return nil, err
	}
	list, isList := given.(*starlark.List)
	if !isList {
		list = starlark.NewList([]starlark.Value{given})
	}
	var texts []string
	for v := range list.Elements() {
		text, ok := starlark.AsString(v)
		if !ok {
			return nil, errors.New("ask needs a text or a list of texts")
		}
		texts = append(texts, text)
	}
	answers, err := ask(ctx, question, texts)
	if err != nil {
		return nil, err
	}
	if !isList {
		return starlark.String(answers[0]), nil
	}
	return listOf(answers), nil
}

func listOf(texts []string) *starlark.List {
	values := make([]starlark.Value, len(texts))
	for i, text := range texts {
		values[i] = starlark.String(text)
	}
	return starlark.NewList(values)
}

// findAll returns each match, or its first group if the pattern has one.
func findAll(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var pattern, text string
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "regex", &pattern, "text", &text); err != nil {
		return nil, err
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, m := range re.FindAllStringSubmatch(text, -1) {
		found = append(found, m[min(1, len(m)-1)])
	}
	return listOf(found), nil
}

func sum(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var list *starlark.List
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "list", &list); err != nil {
		return nil, err
	}
	var total starlark.Value = starlark.MakeInt(0)
	for v := range list.Elements() {
		var err error
		if total, err = starlark.Binary(syntax.PLUS, total, v); err != nil {
			return nil, err
		}
	}
	return total, nil
}
