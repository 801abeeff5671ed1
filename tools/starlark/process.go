package starlark

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/reasoning/reasoning"
)

// This file runs code in a child process, for Interpreter.MaxMemory. A child lives for
// one piece of code, so none is left behind. It gets its variables by running the
// earlier pieces again, with the answers that they had; Starlark is deterministic.

// childVariable tells a copy of the program that it is such a child.
const childVariable = "REASONING_STARLARK_CHILD"

// exitMemory is the status of a child that has used too much.
const exitMemory = 3

func init() {
	if os.Getenv(childVariable) == "1" {
		if err := serve(os.Stdin, os.Stdout); err != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// A job is what a child is to do. Its last piece is the new one.
type job struct {
	Limits    Interpreter
	Document  string
	IsProgram bool // its one piece is for Evaluate
	Pieces    []string
	Answers   []message // to the asks of the earlier pieces
}

// A message is a child's ask or its result, or the parent's answer to an ask.
type message struct {
	Ask        bool
	Text       string
	Texts      []string
	Evaluation reasoning.Evaluation
	Failed     bool
	Late       bool // it ran out of time, so it might end otherwise if it ran again
}

func messageOf(text string, texts []string, err error) message {
	if err != nil {
		return message{Text: err.Error(), Failed: true, Late: errors.Is(err, errTooLong)}
	}
	return message{Text: text, Texts: texts}
}

func (m message) err() error {
	if m.Failed {
		return errors.New(m.Text)
	}
	return nil
}

// run runs one more piece. If the child dies, j is as it was.
func (j *job) run(ctx context.Context, code string, ask askFunc) (message, error) {
	program, err := os.Executable()
	if err != nil {
		return message{}, err
	}
	limit := time.Duration(len(j.Pieces)+1)*cmp.Or(j.Limits.Timeout, 30*time.Second) + 5*time.Second // with time to start
	running, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	timer := time.AfterFunc(limit, func() { kill(errTooLong) })
	defer timer.Stop()

	var stderr bytes.Buffer
	cmd := exec.CommandContext(running, program)
	cmd.Env, cmd.Stderr = []string{childVariable + "=1", "GOTRACEBACK=none"}, &stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return message{}, fmt.Errorf("the interpreter's process did not start: %w", err)
	}
	next := *j
	next.Pieces = append(next.Pieces, code)
	enc, dec := gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	var m message
	for err = enc.Encode(next); err == nil; {
		m = message{}
		if err = dec.Decode(&m); err != nil || !m.Ask {
			break
		}
		timer.Stop()
		texts, askErr := ask(ctx, m.Text, m.Texts)
		timer.Reset(limit)
		next.Answers = append(next.Answers, messageOf("", texts, askErr))
		err = enc.Encode(next.Answers[len(next.Answers)-1])
	}
	stdin.Close()
	waitErr := cmd.Wait()
	switch {
	case err == nil:
		if !m.Late {
			*j = next
		}
		return m, m.err()
	case running.Err() != nil:
		return message{}, context.Cause(running)
	case outOfMemory(cmd.ProcessState.ExitCode(), stderr.String()):
		return message{}, fmt.Errorf("it needed over %d MiB of memory; work on less at a time", j.Limits.MaxMemory>>20)
	}
	return message{}, fmt.Errorf("the interpreter's process failed: %w", cmp.Or(waitErr, err))
}

// outOfMemory reports whether a child died for lack of memory. When the kernel refuses
// it, the runtime dies in whatever way it was using it, such as for a thread's stack. So
// any death of the runtime, status 2, counts unless it is a panic.
func outOfMemory(status int, stderr string) bool {
	return status == exitMemory || status == 2 && !strings.HasPrefix(stderr, "panic: ") ||
		strings.Contains(stderr, "allocate") || strings.Contains(stderr, "out of memory")
}

// serve is the child.
func serve(in io.Reader, out io.Writer) error {
	enc, dec := gob.NewEncoder(out), gob.NewDecoder(in)
	var j job
	if err := dec.Decode(&j); err != nil {
		return err
	}
	debug.SetMemoryLimit(j.Limits.MaxMemory * 3 / 4)
	go watchMemory(uint64(j.Limits.MaxMemory))
	if err := limitMemory(uint64(j.Limits.MaxMemory)); err != nil {
		return err
	}
	if j.IsProgram {
		evaluation, err := j.Limits.evaluate(context.Background(), j.Pieces[0])
		result := messageOf("", nil, err)
		result.Evaluation = evaluation
		return enc.Encode(result)
	}
	ask := func(_ context.Context, question string, texts []string) ([]string, error) {
		var m message
		if len(j.Answers) > 0 {
			m, j.Answers = j.Answers[0], j.Answers[1:]
		} else if err := cmp.Or(enc.Encode(message{Ask: true, Text: question, Texts: texts}), dec.Decode(&m)); err != nil {
			return nil, err
		}
		return m.Texts, m.err()
	}
	globals := newGlobals(j.Document)
	var result message
	for _, code := range j.Pieces {
		text, err := j.Limits.run(context.Background(), code, globals, ask)
		if result = messageOf(text, nil, err); result.Late {
			break // an earlier piece that is late this time has left the variables unknown
		}
	}
	return enc.Encode(result)
}

// watchMemory is the limit on systems that have none of their own.
func watchMemory(limit uint64) {
	used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		if metrics.Read(used); used[0].Value.Uint64() > limit {
			os.Exit(exitMemory)
		}
	}
}
