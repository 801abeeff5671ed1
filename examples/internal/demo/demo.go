// Package demo finds a model for the examples. Your own program needs none of
// this: it calls openai.New or ollama.New.
package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/llm/ollama"
	"github.com/reasoning/reasoning/llm/openai"
)

// Model returns a client for the server that the environment names. If it names
// none, the model is a replay of testdata/recordings/EXAMPLE.json. With
// LLMTEST_RECORD set, the server's replies are written to that file.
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
	case live == nil:
		return replay(path)
	case os.Getenv("LLMTEST_RECORD") != "":
		return record(live, path)
	}
	return live
}

func replay(path string) llm.LLM {
	rec, err := llmtest.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("No server is named by OPENAI_API_KEY, OPENAI_BASE_URL or OLLAMA_HOST: replaying a recording of %s.\n\n", rec.ModelName())
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		resp, err := rec.Generate(ctx, req)
		if errors.Is(err, llmtest.ErrUnscripted) {
			err = errors.New("the recording has no reply to this; for a real model, put scripts/with-local-model before the command")
		}
		return resp, err
	})
}

func record(live llm.LLM, path string) llm.LLM {
	rec := &llmtest.Recording{}
	recorded, saving := rec.Record(live), make(chan struct{}, 1)
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		resp, err := recorded.Generate(ctx, req)
		saving <- struct{}{}
		defer func() { <-saving }()
		return resp, errors.Join(err, rec.Save(path))
	})
}

// fromEnvironment returns nil if the environment names no server. The OpenAI
// variables come first, unless they only point at the same Ollama.
func fromEnvironment() (model llm.LLM, err error) {
	key, base, host := os.Getenv("OPENAI_API_KEY"), os.Getenv("OPENAI_BASE_URL"), os.Getenv("OLLAMA_HOST")
	name := os.Getenv("REASONING_MODEL")
	switch {
	case host != "" && (key == "" && base == "" || base == strings.TrimSuffix(host, "/")+"/v1"):
		if name = cmp.Or(name, os.Getenv("OLLAMA_MODEL")); name == "" {
			name, err = onlyModel(wire.OllamaURL, host, "")
		}
		return ollama.New(ollama.Config{BaseURL: host, Model: name}), err
	case key != "" || base != "":
		if name = cmp.Or(name, os.Getenv("OPENAI_MODEL")); name == "" {
			name, err = onlyModel(wire.ParseURL, base, key)
		}
		return openai.New(openai.Config{BaseURL: base, APIKey: key, Model: name}), err
	}
	return nil, nil
}

// onlyModel returns the server's model if it has just one. Of several, none is
// picked for the user, who may be paying for it.
func onlyModel(parse func(string) (*url.URL, error), base, key string) (string, error) {
	u, err := parse(base)
	if base == "" || err != nil {
		return "", errors.New("set REASONING_MODEL to the name of the model to use")
	}
	u.Path = cmp.Or(u.Path, "/v1") + "/models"
	req := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{}}
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	var list struct{ Data []struct{ ID string } }
	err = (&wire.Sender{Timeout: 10 * time.Second}).Send(req, func(r io.Reader) error { return json.NewDecoder(r).Decode(&list) })
	switch {
	case errors.Is(err, llm.ErrUnreachable) || errors.Is(err, llm.ErrAuth):
		return "", err
	case err != nil:
		return "default", nil //nolint:nilerr // a server without a list usually has one model, under any name
	case len(list.Data) == 1:
		return list.Data[0].ID, nil
	}
	var names []string
	for _, m := range list.Data {
		names = append(names, m.ID)
	}
	return "", fmt.Errorf("the server has %d models; set REASONING_MODEL to one: %s", len(names), plain.Line(strings.Join(names, ", "), 400))
}

// Safe escapes the characters with which a model's text could steer a terminal.
func Safe(text string) string { return plain.Text(text) }
