// Package js runs the programs that models write, in a JavaScript engine (QuickJS, in pure Go).
//
//	engine := &reasoning.Engine{LLM: model, Sandbox: js.Sandbox{}}
//
// A program has no files, network, clock or environment, and its time, memory, stack and output
// are limited. Its time zone is UTC, and Math.random gives the same numbers on every run.
//
// The answer is the variable "answer", or else the value of a last expression, or else the last line
// that was printed. A number is written as a person would: 0.1 + 0.2 is 0.3. NaN, an infinity, and an
// integer past 2^53 that is no BigInt are errors.
//
// # Limits
//
// A program has up to 256 KiB of code and about 5000 nested calls. Up to 64 programs that have tools run at
// once. Dates and numbers are formatted only as en-US.
//
// Some faults are not noticed. Bit operators work on 32 bits. A large number can lose digits in the middle of a
// calculation. An error in a promise that nothing awaits is dropped, unless it is a tool's.
package js

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/reasoning/reasoning"
)

// A Sandbox runs programs, each in a fresh engine. The zero value is ready, and safe for concurrent use.
type Sandbox struct {
	// Timeout limits a program's time, apart from waiting for its turn or for a tool. Default 10 seconds.
	Timeout time.Duration
	// MaxMemory limits what a program allocates, in bytes. Default 128 MiB.
	MaxMemory int64
	// MaxOutput limits what a program prints, and its answer, in bytes. Default 64 KiB.
	MaxOutput int
	// MaxPrograms is how many programs run at once in this process; others wait. Default: GOMAXPROCS.
	MaxPrograms int

	// Command, if set, is started for each program, with an empty environment. It must call [ServeWorker]
	// on its standard input and output, and then exit; "reason sandbox-worker" does.
	//
	// Set it if questions may be hostile. A few built-in functions cannot be interrupted, such as indexOf on a
	// huge sparse array. A worker that is in one is killed. Without a worker, the call still returns on time,
	// but leaves a goroutine busy; with 16 of those, no further program is run.
	Command []string
}

// Language returns "JavaScript".
func (Sandbox) Language() string { return "JavaScript" }

// Evaluate implements [reasoning.Evaluator].
func (s Sandbox) Evaluate(ctx context.Context, code string) (reasoning.Evaluation, error) {
	return s.EvaluateWithTools(ctx, code, nil)
}

// EvaluateWithTools implements [reasoning.ToolEvaluator]. A result that is JSON reaches the program as a value.
// A tool's error ends the program, and so does reading a member that neither the result nor its schema has.
func (s Sandbox) EvaluateWithTools(
	ctx context.Context, code string, tools []reasoning.Tool,
) (reasoning.Evaluation, error) {
	out, err := s.run(ctx, job{Code: code}, tools)
	if err != nil {
		return reasoning.Evaluation{}, err
	}
	return out.evaluation(code)
}

const (
	maxCode = 256 << 10 // bytes
	// maxWaiting is how many programs may have tools at once. They keep their memory while they wait for one.
	maxWaiting = 64
)

// run runs a job within the limits, and makes the calls that it asks for.
func (s Sandbox) run(ctx context.Context, j job, tools []reasoning.Tool) (outcome, error) {
	if s.Timeout < 0 || s.MaxMemory < 0 || s.MaxOutput < 0 || s.MaxPrograms < 0 {
		return outcome{}, errors.New("js: a limit of the Sandbox is negative; use zero for its default")
	}
	if len(j.Code) > maxCode {
		return outcome{}, fmt.Errorf("the program is over %d KiB; write a shorter one", maxCode>>10)
	}
	j.MaxMemory, j.MaxOutput = cmp.Or(s.MaxMemory, 128<<20), cmp.Or(s.MaxOutput, 64<<10)
	for _, tool := range tools {
		if !json.Valid(tool.Result) {
			tool.Result = nil
		}
		j.Tools = append(j.Tools, toolSpec{Name: tool.Name, Result: tool.Result})
	}

	// A program that a tool has started must not wait for the one that called that tool.
	if len(tools) > 0 && ctx.Value(inToolKey{}) == nil {
		place := withTools.slot(maxWaiting)
		if err := place.take(ctx); err != nil {
			return outcome{}, err
		}
		defer place.release()
		ctx = context.WithValue(ctx, inToolKey{}, true)
	}
	turn := running.slot(cmp.Or(s.MaxPrograms, runtime.GOMAXPROCS(0)))
	if err := turn.take(ctx); err != nil {
		return outcome{}, err
	}
	defer turn.release()

	w, err := startWorker(s.Command)
	if err != nil {
		return outcome{}, err
	}
	defer w.stop()
	return s.supervise(ctx, w, j, tools, turn)
}

type inToolKey struct{}

// supervise gives a worker its job, and then the result of each call, until it has an outcome.
func (s Sandbox) supervise(ctx context.Context, w *worker, j job, tools []reasoning.Tool, turn *slot) (outcome, error) {
	timeout := cmp.Or(s.Timeout, 10*time.Second)
	tooLong := fmt.Errorf("it took too long: over %v", timeout)
	var next any = j
	for left := timeout; ; {
		began := time.Now()
		limited, cancel := context.WithTimeoutCause(ctx, left, tooLong)
		said, err := w.exchange(limited, next)
		cancel()
		switch {
		case err != nil:
			return outcome{}, err
		case said.Tool == "" && said.Error != "":
			return said.outcome, errors.New(said.Error)
		case said.Tool == "":
			return said.outcome, nil
		}
		left -= time.Since(began)

		turn.release()
		next = callTool(ctx, tools, said)
		if err := turn.take(ctx); err != nil {
			return outcome{}, err
		}
	}
}

func callTool(ctx context.Context, tools []reasoning.Tool, call report) toolResult {
	at := slices.IndexFunc(tools, func(tool reasoning.Tool) bool { return tool.Name == call.Tool })
	if at < 0 {
		return toolResult{Text: "there is no such tool", Failed: true}
	}
	text, err := tools[at].Func(ctx, []byte(call.Arguments))
	if err != nil {
		return toolResult{Text: err.Error(), Failed: true}
	}
	return toolResult{Text: text}
}
