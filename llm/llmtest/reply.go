package llmtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// A Reply is one scripted reply. Its methods return a changed copy.
//
// Like a server, a Reply streams word by word if it is asked to, obeys stop
// strings and MaxTokens, and reports its usage. It counts a word as a token.
type Reply struct {
	content  func(llm.Request) string
	handler  llm.Func
	thinking string
	calls    []llm.ToolCall
	finish   llm.Finish
	usage    *llm.Usage
	chances  map[string]float64
	delay    time.Duration
	err      error
}

// Text replies with exactly text.
func Text(text string) Reply { return Reply{content: func(llm.Request) string { return text }} }

// Answer replies with a final answer, in a form that every built-in strategy but
// Program reads, so the test survives a change of prompt or of strategy. It writes
// the steps of working first, if there are any. To a request with a schema, it
// replies with JSON.
func Answer(answer string, steps ...string) Reply {
	return Reply{content: func(req llm.Request) string {
		if len(req.Schema) > 0 {
			return answerJSON(req.Schema, answer, strings.Join(steps, "\n"))
		}
		var b strings.Builder
		for i, step := range steps {
			fmt.Fprintf(&b, "Step %d: %s\n", i+1, step)
		}
		return b.String() + "Final answer: " + answer
	}}
}

func answerJSON(schema json.RawMessage, answer, working string) string {
	var s struct {
		Properties struct{ Answer struct{ Type any } }
	}
	_ = json.Unmarshal(schema, &s) // a schema of another shape leaves the type unknown
	value := json.RawMessage(answer)
	if s.Properties.Answer.Type == "string" || !json.Valid(value) {
		value = json.RawMessage(mustJSON(answer))
	}
	return `{"reasoning":` + mustJSON(working) + `,"answer":` + string(value) + `}`
}

// JSON replies with v as JSON. It panics if v cannot be encoded.
func JSON(v any) Reply { return Text(mustJSON(v)) }

func mustJSON(v any) string {
	b, err := json.Marshal(v)
	if err != nil {
		panic("llmtest: " + err.Error())
	}
	return string(b)
}

// Call replies with a call to a tool. A string args is taken as the JSON itself,
// broken or not; nil is no arguments; any other value is encoded.
func Call(name string, args any) Reply { return Reply{}.Call(name, args) }

// Fail fails the call with err, for example [llm.ErrRateLimit].
func Fail(err error) Reply { return Reply{}.Fail(err) }

// Func replies with whatever f returns.
func Func(f llm.Func) Reply { return Reply{handler: f} }

// Call adds a call to a tool, as the function [Call] makes it.
func (r Reply) Call(name string, args any) Reply {
	arguments, isText := args.(string)
	if args == nil {
		arguments = "{}"
	} else if !isText {
		arguments = mustJSON(args)
	}
	r.calls = append(slices.Clip(r.calls), llm.ToolCall{Name: name, Arguments: arguments})
	return r
}

// Fail makes the call fail with err, after the reply's text has been streamed.
func (r Reply) Fail(err error) Reply {
	if err == nil {
		panic("llmtest: Fail needs an error")
	}
	r.err = err
	return r
}

// After delays the reply by d, or until the context ends. Under
// [testing/synctest] that takes no real time.
func (r Reply) After(d time.Duration) Reply {
	r.delay = d
	return r
}

// Thinking adds thinking before the reply.
func (r Reply) Thinking(text string) Reply {
	r.thinking = text
	return r
}

// Probabilities gives those of the options of a choice, or of the fields of a [JSON] reply by their
// paths, for a confidence from one call. Without them, the reply is that of a server which has none.
func (r Reply) Probabilities(byName map[string]float64) Reply {
	r.chances = byName
	return r
}

// Finish sets why the reply ended. With [llm.FinishLength] it was cut off.
func (r Reply) Finish(finish llm.Finish) Reply {
	r.finish = finish
	return r
}

// Usage sets the usage to report. The zero Usage reports none.
func (r Reply) Usage(usage llm.Usage) Reply {
	r.usage = &usage
	return r
}

func (r Reply) play(ctx context.Context, req llm.Request) (llm.Response, error) {
	if r.delay > 0 {
		select {
		case <-time.After(r.delay):
		case <-ctx.Done():
			return llm.Response{}, ctx.Err()
		}
	}
	if r.handler != nil {
		return r.handler(ctx, req)
	}
	resp := r.response(req)
	if err := stream(ctx, req, resp.Message); err != nil {
		return llm.Response{}, err
	}
	if r.err != nil {
		return llm.Response{Usage: *cmp.Or(r.usage, &llm.Usage{})}, r.err
	}
	return resp, nil
}

func (r Reply) response(req llm.Request) llm.Response {
	msg := llm.Message{Role: llm.RoleAssistant, Thinking: r.thinking, ToolCalls: slices.Clone(r.calls)}
	finish := llm.FinishStop
	if r.content != nil {
		msg.Content = r.content(req)
	}
	msg.Content, _ = textutil.CutAtStop(msg.Content, req.Stop)
	out := words(msg.Content) + words(msg.Thinking)
	for i, call := range msg.ToolCalls {
		msg.ToolCalls[i].ID = fmt.Sprintf("call_%d_%d", len(req.Messages), i)
		out, finish = out+1+words(call.Arguments), llm.FinishToolCalls
	}
	if req.MaxTokens > 0 && out > req.MaxTokens {
		pieces := strings.SplitAfter(msg.Content, " ")
		msg.Content = strings.Join(pieces[:min(len(pieces), max(0, req.MaxTokens-words(msg.Thinking)))], "")
		out, finish = req.MaxTokens, llm.FinishLength
	}
	usage := llm.Usage{OutputTokens: out, ThinkingTokens: min(out, words(msg.Thinking)), Reported: true}
	for _, m := range req.Messages {
		usage.InputTokens += words(m.Content)
	}
	return llm.Response{
		Message: msg, Finish: cmp.Or(r.finish, finish), Usage: *cmp.Or(r.usage, &usage), Model: req.Model,
		Probabilities: maps.Clone(r.chances),
	}
}

func words(s string) (n int) {
	for range strings.FieldsSeq(s) {
		n++
	}
	return n
}

// stream sends msg word by word, if req asks for that.
func stream(ctx context.Context, req llm.Request, msg llm.Message) error {
	if req.OnDelta == nil {
		return nil
	}
	for word := range strings.SplitAfterSeq(msg.Thinking, " ") {
		if word != "" && ctx.Err() == nil {
			req.OnDelta(llm.Delta{Thinking: word})
		}
	}
	for word := range strings.SplitAfterSeq(msg.Content, " ") {
		if word != "" && ctx.Err() == nil {
			req.OnDelta(llm.Delta{Content: word})
		}
	}
	return ctx.Err()
}
