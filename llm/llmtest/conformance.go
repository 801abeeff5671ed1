package llmtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/reasoning/reasoning/llm"
)

// Features names the optional parts of [llm.Request] for [TestLLM] to check.
type Features struct {
	Schema bool // the reply obeys a JSON Schema
	Tools  bool // the model calls a tool when told to, and takes its result
}

// TestLLM checks that model keeps the contract of [llm.LLM], with about a dozen
// short calls. It tests the adapter and not the model's wits, so the smallest
// model will do, unless it spends its tokens on thinking. It returns all that
// it finds wrong, joined:
//
//	if err := llmtest.TestLLM(t.Context(), myLLM, llmtest.Features{}); err != nil {
//		t.Fatal(err)
//	}
func TestLLM(ctx context.Context, model llm.LLM, features Features) error {
	c := &checker{model: model}
	first, err := c.generate(ctx, counting("basic"))
	if err == nil && strings.TrimSpace(first.Message.Content) == "" {
		err = errors.New("the reply has no content")
	}
	if err != nil {
		return fmt.Errorf("basic: %w", err)
	}
	c.content = first.Message.Content

	var errs []error
	for _, check := range []struct {
		name string
		on   bool
		run  func(context.Context, llm.Request) error
	}{
		{"stream", true, c.stream}, {"max tokens", true, c.maxTokens}, {"stop", true, c.stop},
		{"cancel", true, c.cancel}, {"concurrent", true, c.concurrent},
		{"schema", features.Schema, c.schema}, {"tools", features.Tools, c.tools},
	} {
		if !check.on {
			continue
		}
		if err := check.run(ctx, counting(check.name)); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", check.name, err))
		}
	}
	if c.late.Load() {
		errs = append(errs, errors.New("stream: OnDelta was called after Generate returned"))
	}
	return errors.Join(errs...)
}

type checker struct {
	model   llm.LLM
	content string // the reply to the basic request
	late    atomic.Bool
}

func counting(name string) llm.Request {
	return llm.Request{
		Label:       "conformance/" + strings.ReplaceAll(name, " ", "_"),
		Messages:    []llm.Message{llm.System("Be brief."), llm.User("Count from one to twenty in words.")},
		Temperature: new(0.0),
		MaxTokens:   64,
	}
}

// generate makes a call and checks what holds for every call.
func (c *checker) generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	before := mustJSON(req)
	resp, err := c.model.Generate(ctx, req)
	u := resp.Usage
	switch {
	case err != nil:
	case mustJSON(req) != before:
		err = errors.New("the request was modified")
	case resp.Message.Role != llm.RoleAssistant:
		err = fmt.Errorf("the reply's role is %q, not assistant", resp.Message.Role)
	case resp.Finish != llm.FinishStop && resp.Finish != llm.FinishLength && resp.Finish != llm.FinishToolCalls:
		err = fmt.Errorf("the finish reason is %q", resp.Finish)
	case min(u.InputTokens, u.OutputTokens, u.CachedTokens, u.ThinkingTokens) < 0 ||
		u.CachedTokens > u.InputTokens || u.ThinkingTokens > u.OutputTokens:
		err = fmt.Errorf("the usage makes no sense: %+v", u)
	}
	return resp, err
}

func (c *checker) stream(ctx context.Context, req llm.Request) error {
	var (
		mu            sync.Mutex
		content       strings.Builder
		done, overlap atomic.Bool
	)
	req.OnDelta = func(d llm.Delta) {
		if done.Load() {
			c.late.Store(true)
			return
		}
		if !mu.TryLock() {
			overlap.Store(true)
			mu.Lock()
		}
		defer mu.Unlock()
		content.WriteString(d.Content)
	}
	resp, err := c.generate(ctx, req)
	done.Store(true)
	mu.Lock()
	defer mu.Unlock()
	switch {
	case err != nil:
		return err
	case overlap.Load():
		return errors.New("OnDelta was called concurrently")
	case resp.Message.Content == "" || content.String() != resp.Message.Content:
		return fmt.Errorf("the deltas add up to %q, and the content is %q", content.String(), resp.Message.Content)
	}
	return nil
}

func (c *checker) maxTokens(ctx context.Context, req llm.Request) error {
	req.MaxTokens = 2
	resp, err := c.generate(ctx, req)
	switch {
	case err != nil:
		return err
	case words(resp.Message.Content) > 2*req.MaxTokens:
		return fmt.Errorf("a limit of %d tokens gave %q", req.MaxTokens, resp.Message.Content)
	case words(c.content) > 2*req.MaxTokens && resp.Finish != llm.FinishLength:
		return fmt.Errorf("a reply that was cut off has finish reason %q", resp.Finish)
	}
	return nil
}

func (c *checker) stop(ctx context.Context, req llm.Request) error {
	all := strings.Fields(c.content)
	req.Stop = []string{all[len(all)/2]}
	resp, err := c.generate(ctx, req)
	if err == nil && strings.Contains(resp.Message.Content, req.Stop[0]) {
		return fmt.Errorf("the reply %q holds the stop string %q", resp.Message.Content, req.Stop[0])
	}
	return err
}

func (c *checker) cancel(ctx context.Context, req llm.Request) error {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := c.model.Generate(ctx, req); !errors.Is(err, context.Canceled) {
		return fmt.Errorf("with a cancelled context the error must wrap context.Canceled, and it is: %s", fmt.Sprint(err))
	}
	return nil
}

func (c *checker) concurrent(ctx context.Context, _ llm.Request) error {
	var wg sync.WaitGroup
	errs := make([]error, 4)
	for i := range errs {
		req := counting(fmt.Sprintf("concurrent[%d]", i))
		req.MaxTokens = 8
		wg.Go(func() { _, errs[i] = c.generate(ctx, req) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (c *checker) schema(ctx context.Context, req llm.Request) error {
	req.Messages = []llm.Message{llm.User(`Is snow cold? Reply with JSON only: {"answer": true} or {"answer": false}.`)}
	req.Schema = json.RawMessage(`{"type":"object","properties":{"answer":{"type":"boolean"}},"required":["answer"],"additionalProperties":false}`)
	resp, err := c.generate(ctx, req)
	var got struct{ Answer *bool }
	if err == nil && (json.Unmarshal([]byte(resp.Message.Content), &got) != nil || got.Answer == nil) {
		return fmt.Errorf("the reply %q does not fit the schema", resp.Message.Content)
	}
	return err
}

func (c *checker) tools(ctx context.Context, req llm.Request) error {
	req.Messages, req.MaxTokens = []llm.Message{llm.User(`Use the stock tool to look up the item "nut".`)}, 256
	req.Tools = []llm.ToolSpec{{Name: "stock", Description: "Returns how many of an item are in stock.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"item":{"type":"string"}},"required":["item"]}`)}}
	resp, err := c.generate(ctx, req)
	if err != nil {
		return err
	}
	if len(resp.Message.ToolCalls) == 0 || resp.Finish != llm.FinishToolCalls {
		return fmt.Errorf("there are %d tool calls, and the finish reason is %q", len(resp.Message.ToolCalls), resp.Finish)
	}
	req.Label, req.Messages = req.Label+"#2", append(req.Messages, resp.Message)
	for _, call := range resp.Message.ToolCalls {
		if call.ID == "" || call.Name != "stock" || !json.Valid([]byte(call.Arguments)) {
			return fmt.Errorf("the call needs an id, the tool's name and JSON arguments: %+v", call)
		}
		req.Messages = append(req.Messages, llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: "4"})
	}
	_, err = c.generate(ctx, req)
	return err
}
