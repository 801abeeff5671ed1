package js

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reasoning/reasoning/internal/lazy"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"modernc.org/quickjs"
	"modernc.org/quickjs/intl"

	"github.com/reasoning/reasoning/internal/textutil"
)

//go:embed prelude.js
var preludeSource string

// prelude is compiled with its lines after any that a program can have, since a stack trace
// gives both the same file name.
var prelude = sync.OnceValues(func() ([]byte, error) {
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	code, err := vm.Compile(strings.Repeat("\n", maxCode+1)+preludeSource, quickjs.EvalGlobal)
	return code, errors.Join(err, vm.Close())
})

// allowAwait is the engine's flag for a script that may await, and whose value is a promise.
const allowAwait = 1 << 7

// An execution is one program in its engine. It answers the requests of prelude.js.
type execution struct {
	job
	vm        *quickjs.VM
	call      func(tool, arguments string) toolResult
	ctx       context.Context
	stop      context.CancelCauseFunc
	printed   strings.Builder
	collator  *collate.Collator // the latest, with the locale and options in collation
	collation string
	hasEnded  bool
	outcome   outcome
}

// execute runs a job until it ends, or ctx does.
func execute(ctx context.Context, j job, call func(tool, arguments string) toolResult) outcome {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	e := &execution{job: j, call: call, ctx: ctx, stop: stop}
	err := e.run()
	if thrown, ok := errors.AsType[*quickjs.Error](err); ok {
		err = errors.New(e.withLine(thrown.Error(), thrown.Stack))
		if thrown.Error() == "null" { // the engine had no room for an error either
			err = errors.New("out of memory")
		}
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		e.outcome.Error = textutil.Clip(err.Error(), 1200)
	}
	e.outcome.Printed = e.printed.String()
	return e.outcome
}

func (e *execution) run() (err error) {
	if e.vm, err = quickjs.NewVM(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.vm.Close()) }()
	defer interruptAtEnd(e.ctx, e.vm)()

	conclude, err := e.setUp()
	if err != nil {
		return err
	}
	defer conclude.Free()
	e.vm.SetMemoryLimit(uintptr(e.MaxMemory))

	program, err := e.vm.EvalValue(e.Code, quickjs.EvalGlobal|allowAwait)
	if err != nil {
		return err
	}
	defer program.Free()
	if _, err := e.vm.ExecutePendingJobs(); err != nil { // a callback may yet set the answer
		return err
	}
	concluded, err := conclude.CallValue(quickjs.UndefinedValue, program)
	if err != nil {
		return err
	}
	defer concluded.Free()
	if _, err := e.vm.ExecutePendingJobs(); err != nil || e.hasEnded {
		return err
	}
	return errors.New("it ran out of memory, or awaits something that never comes")
}

// interruptAtEnd interrupts vm from the end of ctx until stop is called. Once is not enough, since the engine
// forgets an interrupt that comes between two calls into it.
func interruptAtEnd(ctx context.Context, vm *quickjs.VM) (stop func()) {
	stopped := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		for {
			vm.Interrupt()
			select {
			case <-stopped:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() {
		cancel()
		close(stopped)
	}
}

// setUp runs the prelude, and returns its function that reports how a program has ended.
func (e *execution) setUp() (conclude quickjs.Value, err error) {
	code, err := prelude()
	if err = errors.Join(err, e.vm.RegisterHostFunc("host", e.serve)); err != nil {
		return conclude, err
	}
	host, err := e.vm.EvalValue("[host, delete globalThis.host][0]", quickjs.EvalGlobal)
	if err != nil {
		return conclude, err
	}
	defer host.Free()
	setUp, err := e.vm.EvalBytecodeValue(code)
	if err != nil {
		return conclude, err
	}
	defer setUp.Free()
	tools, _ := json.Marshal(e.Tools) // they have come as JSON
	return setUp.CallValue(quickjs.UndefinedValue, host, string(tools), e.Document, e.MaxOutput)
}

// serve is the function that prelude.js calls host.
func (e *execution) serve(values []any) (any, error) {
	var v [5]string
	for i := range min(len(values), len(v)) {
		v[i], _ = values[i].(string)
	}
	switch v[0] {
	case "print":
		return "", e.print(v[1], v[2])
	case "call":
		if err := context.Cause(e.ctx); err != nil { // an interrupt takes a moment to arrive
			return "", err
		}
		result := e.call(v[1], v[2])
		if result.Failed {
			return "", fmt.Errorf("%s: %s", v[1], result.Text)
		}
		return result.Text, nil
	case "compare":
		return e.compare(v[1], v[2], v[3], v[4])
	case "intl":
		return "", intl.Register(e.vm, intl.TimeZone("UTC"))
	case "endsInExpression":
		return e.endsInExpression(), nil
	case "end":
		e.hasEnded, e.outcome.Value = true, v[1]
		if len(v[1]) > e.MaxOutput {
			e.outcome.Value, e.outcome.Error = "", fmt.Sprintf("the answer is over %d bytes", e.MaxOutput)
		}
	case "fail":
		e.stop(errors.New(e.withLine(v[1], v[2])))
	}
	return "", nil
}

func (e *execution) print(line, flaw string) error {
	if e.printed.Len()+len(line) > e.MaxOutput {
		err := fmt.Errorf("it printed over %d bytes; print less", e.MaxOutput)
		e.stop(err) // the program may catch the error
		return err
	}
	e.printed.WriteString(line + "\n")
	if strings.TrimSpace(line) != "" {
		e.outcome.LastPrinted, e.outcome.FlawInLastPrinted = strings.TrimSpace(line), flaw
	}
	return nil
}

// compare is String.prototype.localeCompare. The engine's own goes by code points, which put Zoe before ann.
func (e *execution) compare(a, b, locale, options string) (string, error) {
	if e.collation != locale+options {
		var asked struct {
			Numeric     bool
			Sensitivity string
		}
		if err := json.Unmarshal([]byte(options), &asked); err != nil {
			return "", fmt.Errorf("the options of localeCompare: %w", err)
		}
		with := map[string][]collate.Option{
			"base": {collate.Loose}, "accent": {collate.IgnoreCase}, "case": {collate.IgnoreDiacritics},
		}[asked.Sensitivity]
		if asked.Numeric {
			with = append(with, collate.Numeric)
		}
		e.collator, e.collation = collate.New(language.Make(locale), with...), locale+options
	}
	return strconv.Itoa(e.collator.CompareString(a, b)), nil
}

// notAnExpression matches the openings that the grammar denies an expression statement, but not an expression.
var notAnExpression = lazy.Regexp(`^(\{|(function|class|async\s+function|let)\b)`)

// endsInExpression reports whether the program's last statement is an expression. Otherwise its value is
// that of any earlier one, such as a push in a loop, and is no answer.
func (e *execution) endsInExpression() bool {
	compiles := func(code string) bool {
		_, err := e.vm.Compile(code, quickjs.EvalGlobal|allowAwait)
		return err == nil
	}
	const mostTries = 50
	at := len(e.Code)
	for range mostTries {
		at = strings.LastIndexAny(e.Code[:max(0, at)], "\n;")
		before, last := e.Code[:at+1], strings.TrimSpace(e.Code[at+1:])
		isBlank := compiles("try {}" + last + "\nfinally {}") // only a comment may stand there
		if !isBlank && compiles(before) && compiles(last) {
			return !notAnExpression().MatchString(last) && compiles("0, "+last)
		}
	}
	return false
}

var aFrame = lazy.Regexp(`<eval>:(\d+)`)

// withLine adds to an error's message the innermost line of the program that its stack has.
func (e *execution) withLine(message, stack string) string {
	lines := strings.Split(e.Code, "\n")
	for _, frame := range aFrame().FindAllStringSubmatch(stack, -1) {
		if n, _ := strconv.Atoi(frame[1]); n >= 1 && n <= len(lines) {
			return fmt.Sprintf("%s, in the line `%s`", message, textutil.Line(lines[n-1], 150))
		}
	}
	return message
}
