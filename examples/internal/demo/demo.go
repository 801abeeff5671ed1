// Package demo finds a model for the examples. Your own program needs none of
// this: it calls openai.New or ollama.New.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"

	"github.com/reasoning/reasoning/internal/connect"
	"github.com/reasoning/reasoning/internal/probability"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// Model returns a client for the server that the environment names. If it names
// none, the model is a replay of testdata/recordings/EXAMPLE.json. With
// LLMTEST_RECORD set, the server's replies are written to that file; with
// LLMTEST_RECORD=upgrade and no server, its own replies are, beside today's requests.
func Model(example string) llm.LLM {
	log.SetFlags(0)
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join("testdata", "recordings", example+".json")
	if filepath.IsAbs(here) {
		path = filepath.Join(filepath.Dir(here), "..", "..", "..", path)
	}
	live, err := fromEnvironment()
	switch {
	case err != nil:
		log.Fatal(err)
	case live == nil && os.Getenv("LLMTEST_RECORD") == "upgrade":
		return saving(open(path), path)
	case live == nil:
		return replay(path)
	case os.Getenv("LLMTEST_RECORD") != "":
		return record(live, path)
	}
	return live
}

func open(path string) *llmtest.Recording {
	rec, err := llmtest.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	return rec
}

func replay(path string) llm.LLM {
	rec := open(path)
	log.Printf("No server is named by OPENAI_API_KEY, OPENAI_BASE_URL or OLLAMA_HOST: replaying a recording of %s.\n\n", rec.ModelName())
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		resp, err := rec.Generate(ctx, req)
		if errors.Is(err, llmtest.ErrUnscripted) {
			err = errors.New("the recording has no reply to this; for a real model, put scripts/with-local-model before the command")
		}
		return resp, err
	})
}

// withoutTokens gives what log probabilities come to in their place, which keeps a recording small.
type withoutTokens struct{ llm.LLM }

func (w withoutTokens) ModelName() string { return llm.ModelName(w.LLM) }

func (w withoutTokens) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	resp, err := w.LLM.Generate(ctx, req)
	resp.Probabilities, resp.LogProbs = probability.Of(req.Schema, &resp), nil
	return resp, err
}

func record(live llm.LLM, path string) llm.LLM {
	live = withoutTokens{live}
	if old, err := llmtest.Open(path); err == nil && old.ModelName() == llm.ModelName(live) {
		live = old.Record(live) // only what has changed is asked again
	}
	return saving(live, path)
}

// saving writes each call to live into a new recording at path.
func saving(live llm.LLM, path string) llm.LLM {
	rec := &llmtest.Recording{}
	recorded, turn := rec.Record(live), make(chan struct{}, 1)
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		resp, err := recorded.Generate(ctx, req)
		turn <- struct{}{}
		defer func() { <-turn }()
		return resp, errors.Join(err, rec.Save(path))
	})
}

// fromEnvironment returns nil if the environment names no server.
func fromEnvironment() (_ llm.LLM, err error) {
	server, named := connect.Server{}.FromEnvironment()
	if !named {
		return nil, nil
	}
	if server.Model == "" {
		server.Model, err = server.PickModel(context.Background())
	}
	if errors.Is(err, connect.ErrWhichModel) {
		err = fmt.Errorf("%w; set REASONING_MODEL", err)
	}
	return unthinking{server.Client()}, err
}

// unthinking tells a model not to think, which would take minutes on a laptop.
type unthinking struct{ llm.LLM }

func (u unthinking) ModelName() string { return llm.ModelName(u.LLM) }

func (u unthinking) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	req.Effort = cmp.Or(req.Effort, llm.EffortNone)
	return u.LLM.Generate(ctx, req)
}

// Safe escapes the characters with which a model's text could steer a terminal.
func Safe(text string) string { return textutil.Escape(text) }
