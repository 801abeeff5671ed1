package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

var vendors = map[string]string{
	OpenAI:    "https://api.openai.com",
	Decisions: "https://api.openai.com",
	SystemOne: "http://localhost:11434",
	Anthropic: "https://api.anthropic.com",
	Gemini:    "https://generativelanguage.googleapis.com",
}

// Protocols are those that a program adds, or puts in place of built-in ones.
type Protocols map[string]func(baseURL, apiKey, model string) (llm.LLM, error)

// Check reports a protocol that is not known. The empty one is.
func (p Protocols) Check(name string) error {
	known := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq([]string{OpenAI, Ollama, Anthropic, SystemOne, Decisions}, maps.Keys(p)))))
	switch {
	case name == "" || slices.Contains(known, name):
		return nil
	case name == Gemini:
		return errors.New("the protocol gemini needs Google's SDK; install the command that has it, with 'go -C cmd/native/reason install'")
	}
	return fmt.Errorf("the protocol must be one of %s", strings.Join(known, ", "))
}

// Client returns a client for s. If none can be made, its calls say why.
func (p Protocols) Client(s Server) llm.LLM {
	open := p[s.protocol()]
	if open == nil {
		return s.Client()
	}
	client, err := open(s.BaseURL, s.key(), s.Model)
	if err != nil {
		return failing(err)
	}
	return client
}

func failing(err error) llm.LLM {
	return llm.Func(func(context.Context, llm.Request) (llm.Response, error) { return llm.Response{}, err })
}

func (s Server) key() string {
	if s.keyIsForOther {
		return ""
	}
	return strings.TrimSpace(os.Getenv(s.KeyVariable))
}

func (s Server) anthropicClient() llm.LLM {
	base, err := wire.ParseURL(cmp.Or(s.BaseURL, vendors[Anthropic]))
	if err != nil {
		return failing(err)
	}
	base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, "/messages"), "/v1") + "/v1/messages"
	sender := &wire.Sender{Protocol: Anthropic, Timeout: s.Timeout, Header: http.Header{}}
	if key := s.key(); key != "" {
		sender.Header.Set("X-Api-Key", key)
	}
	return &wire.MessagesClient{Send: wire.MessagesOver(sender, base.String()), Model: s.Model}
}
