package js

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"sync/atomic"
	"time"
)

// A worker runs one program, in a process of its own or in a goroutine. Both speak JSON: the worker gets a job,
// and sends a report. If that asks for a call, it gets a toolResult and reports again.

type job struct {
	Code, Document string
	Tools          []toolSpec
	MaxMemory      int64
	MaxOutput      int
}

type toolSpec struct {
	Name   string
	Result json.RawMessage
}

// A report asks for a call to Tool, or else has the outcome.
type report struct {
	Tool, Arguments string
	outcome
}

type toolResult struct {
	Text   string
	Failed bool
}

// ServeWorker runs one program for the [Sandbox] whose Command has started this process. It returns
// once in has ended, which it does when the parent dies. Exit then, since the program may not have stopped.
func ServeWorker(in io.Reader, out io.Writer) error {
	var j job
	messages, reports := json.NewDecoder(in), json.NewEncoder(out)
	if err := messages.Decode(&j); err != nil {
		return fmt.Errorf("js: a worker reads its job from the Sandbox that has started it: %w", err)
	}

	ctx, cancel := context.WithCancel(context.Background())
	results, ended := make(chan toolResult, 1), make(chan struct{})
	go func() {
		defer close(ended)
		// A report that cannot be sent has no reader any more, and then the input ends too.
		_ = reports.Encode(report{outcome: execute(ctx, j, func(tool, arguments string) toolResult {
			_ = reports.Encode(report{Tool: tool, Arguments: arguments})
			return <-results
		})})
	}()
	for result := (toolResult{}); messages.Decode(&result) == nil; {
		results <- result
	}
	cancel()
	close(results)

	select {
	case <-ended:
	case <-time.After(stopWithin):
		stuck.Add(1)
		go func() {
			<-ended
			stuck.Add(-1)
		}()
	}
	return nil
}

// stuck counts the programs that were interrupted over stopWithin ago, and have not stopped.
var stuck atomic.Int32

const (
	stopWithin = 100 * time.Millisecond
	maxStuck   = 16
)

// A worker is the parent's end.
type worker struct {
	messages *json.Encoder
	reports  *json.Decoder
	hangUp   func() // ends any read or write
	wait     func() error
}

// startWorker starts command, or a goroutine if that is empty.
func startWorker(command []string) (*worker, error) {
	if len(command) == 0 {
		return startGoroutine()
	}
	ctx, kill := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = []string{}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		kill()
		return nil, fmt.Errorf("js: the worker did not start; correct Sandbox.Command: %w", err)
	}
	hangUp := func() {
		kill()
		_, _ = in.Close(), out.Close() // a child of the worker may hold the other ends
	}
	return &worker{messages: json.NewEncoder(in), reports: json.NewDecoder(out), hangUp: hangUp, wait: cmd.Wait}, nil
}

func startGoroutine() (*worker, error) {
	if stuck.Load() >= maxStuck {
		return nil, fmt.Errorf("js: %d earlier programs could not be stopped; set Sandbox.Command, so that they can", maxStuck)
	}
	ours, theirs := net.Pipe()
	served := make(chan error, 1)
	go func() { served <- ServeWorker(theirs, theirs) }()
	return &worker{
		messages: json.NewEncoder(ours),
		reports:  json.NewDecoder(ours),
		hangUp:   func() { _ = ours.Close() },
		wait:     func() error { return <-served },
	}, nil
}

// exchange sends a message, and returns the worker's next report. The end of ctx ends the worker.
func (w *worker) exchange(ctx context.Context, message any) (said report, err error) {
	defer context.AfterFunc(ctx, w.hangUp)()
	if err = w.messages.Encode(message); err == nil {
		err = w.reports.Decode(&said)
	}
	if ctx.Err() != nil {
		return report{}, context.Cause(ctx)
	}
	if err != nil {
		return report{}, fmt.Errorf("js: the worker has died, or prints something of its own: %w", err)
	}
	return said, nil
}

func (w *worker) stop() {
	w.hangUp()
	_ = w.wait() // it says only that the worker was stopped
}
