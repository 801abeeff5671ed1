package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reasoning/reasoning/llm"
)

// tokensPerSecond is the speed of the imagined server on which waiting is measured. The real one
// is shared by all calls, so its times tell only how busy it was.
const tokensPerSecond = 100

// replies is a model that keeps each reply, and gives it to any strategy that asks the same.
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
		return got.Response, wait(ctx, got.Response.Usage.OutputTokens)
	}
	if err := r.slots.Acquire(ctx, 1); err != nil {
		return llm.Response{}, err
	}
	defer r.slots.Release(1)
	resp, err := generateUntilLoop(ctx, r.live, inSlot(ctx, req))
	if err != nil {
		return resp, err
	}
	got.Response = resp
	r.mu.Lock()
	defer r.mu.Unlock()
	if first, ok := r.kept[got.Key]; ok { // another strategy made the same call meanwhile
		return first.Response, nil
	}
	r.kept[got.Key] = got
	return resp, json.NewEncoder(r.file).Encode(got)
}

// wait takes as long as a server would that writes tokensPerSecond, if results are being kept.
func wait(ctx context.Context, outputTokens int) error {
	if *resultsFile == "" {
		return nil
	}
	select {
	case <-time.After(time.Duration(outputTokens) * time.Second / tokensPerSecond):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
