package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// replies is a model that keeps each reply with the time that it took, which a
// recording does not.
type replies struct {
	live   llm.LLM
	slots  *semaphore.Weighted
	hasher llm.Hasher

	mu   sync.Mutex
	file *os.File
	kept map[string]reply
}

type reply struct {
	Key      string
	Response llm.Response
	Took     time.Duration
}

func openReplies(path string, live llm.LLM) (*replies, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	r := &replies{live: live, slots: semaphore.NewWeighted(int64(*parallel)), file: file, kept: map[string]reply{}}
	for dec := json.NewDecoder(file); ; {
		var old reply
		if err := dec.Decode(&old); errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		r.kept[old.Key] = old
	}
}

func (r *replies) ModelName() string { return llm.ModelName(r.live) }

func (r *replies) find(hash string) (reply, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := r.ModelName() + " " + hash
	old, ok := r.kept[key]
	old.Key = key
	return old, ok
}

func (r *replies) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if req.Effort == llm.EffortOn {
		req.MaxTokens = *maxThinking
	}
	got, ok := r.find(r.hasher.Hash(req))
	if !ok {
		got, ok = r.find(r.poolHash(req))
	}
	if ok {
		return got.Response, nil
	}
	if err := r.slots.Acquire(ctx, 1); err != nil {
		return llm.Response{}, err
	}
	defer r.slots.Release(1)
	start := time.Now()
	resp, err := generateUntilLoop(ctx, r.live, req)
	if err != nil {
		return resp, err
	}
	got.Response, got.Took = resp, time.Since(start)
	r.mu.Lock()
	defer r.mu.Unlock()
	if first, ok := r.kept[got.Key]; ok { // another strategy made the same call meanwhile
		return first.Response, nil
	}
	r.kept[got.Key] = got
	return resp, json.NewEncoder(r.file).Encode(got)
}

// timeOf adds up the times of a run's calls.
func (r *replies) timeOf(trace *reasoning.Trace) (sum time.Duration) {
	for step := range trace.All() {
		if step.Kind == reasoning.StepCall {
			old, _ := r.find(step.Hash)
			sum += old.Took
		}
	}
	return sum
}

// readability counts the replies that the model finished, and those of them that had to
// be asked for again, or that left their strategy without an answer.
type readability struct{ finished, unreadable int }

func (r readability) with(steps []reasoning.Step) readability {
	for i, step := range steps {
		r = r.with(step.Steps)
		if step.Kind == reasoning.StepStrategy && step.Stop == reasoning.StopNoAnswer && lastCall(step.Steps).Finish == llm.FinishStop {
			r.unreadable++
		}
		if step.Kind != reasoning.StepCall {
			continue
		}
		if step.Finish == llm.FinishStop || step.Finish == llm.FinishToolCalls {
			r.finished++
		}
		again := strings.Contains(step.Label, "/retry") || strings.HasPrefix(step.Input, "That will not do")
		if again && lastCall(steps[:i]).Finish == llm.FinishStop {
			r.unreadable++
		}
	}
	return r
}

func lastCall(steps []reasoning.Step) (last reasoning.Step) {
	for _, step := range steps {
		if step.Kind == reasoning.StepCall {
			last = step
		}
	}
	return last
}
