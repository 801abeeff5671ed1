package reasoning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// This file asks the model until its reply can be used, a bounded number of times.

// Answer makes the call that should yield task's answer, as [Run.Conclude] does, and
// reads it as [Run.ReadReply] does. If the reply is cut off or holds no answer, it asks again,
// up to task.Reasks times, in calls named "retry". A typed Format's schema is added to req.
//
// What follows "Final answer:" streams as [EventText], if it will be the run's.
func (r *Run) Answer(ctx context.Context, task Task, req llm.Request) (Result, error) {
	if typed := task.Format.Schema(); typed != nil {
		req.Schema = typed
	}
	resp, err := r.concludeAfterWorking(ctx, req, task.Format)
	if err != nil {
		return Result{}, err
	}
	result, problem := r.ReadReply(resp, task)
	for range task.reasks() {
		if result.Stop != StopNoAnswer && result.Stop != StopCutOff {
			break
		}
		req.Label = "retry"
		req.Messages = r.withNudge(req.Messages, resp, r.nudgeForAnswer(task.Format, problem))
		earlier := strings.TrimSpace(resp.Message.Content)
		resp, err = r.concludeAfterWorking(ctx, req, task.Format)
		if err != nil {
			return Result{Working: result.Working}, err
		}
		result, problem = r.ReadReply(resp, task)
		result.Working = strings.TrimSpace(earlier + "\n" + result.Working)
	}
	return result, problem
}

func (r *Run) concludeAfterWorking(ctx context.Context, req llm.Request, f Format) (llm.Response, error) {
	why := intent{purpose: forAnswer}
	if f.IsZero() { // any other answer is short, or has to be checked first
		why.shape = toolcall.AfterLabel
	}
	return r.generate(ctx, &req, why)
}

// Reply is [Run.Answer] for a call whose whole reply is the Text, and streams as it is
// written. It asks again only if the reply cites a passage that the task does not have.
func (r *Run) Reply(ctx context.Context, task Task, req llm.Request) (Result, error) {
	for reasks := task.reasks(); ; reasks-- {
		resp, err := r.ConcludeVerbatim(ctx, req)
		if err != nil {
			return Result{}, err
		}
		result, problem := r.ReadReply(resp, task)
		result.Text = strings.TrimSpace(resp.Message.Content)
		if reasks == 0 || !isA[citationError](problem) {
			return result, problem
		}
		req.Label = "retry"
		req.Messages = r.withNudge(req.Messages, resp, r.nudgeForAnswer(task.Format, problem))
	}
}

func (r *Run) nudgeForAnswer(f Format, problem error) string {
	prompts := prompt.From(r)
	if misfit, ok := errors.AsType[misfitError](problem); ok {
		return prompts.Render("retry.json", prompt.Values{"problem": prompts.RenderError(misfit.Detail)})
	}
	if miscited, ok := errors.AsType[citationError](problem); ok {
		return prompts.Render("retry.citation", prompt.Values{"problem": prompts.RenderError(miscited.Feedback)})
	}
	if r.wantsFullReply(f) {
		return prompts.Render("retry.reply", nil)
	}
	return prompts.Render("retry.answer", prompt.Values{"format": f.instruction(prompts)})
}

// withNudge returns a conversation with a reply and the response to it added.
func (r *Run) withNudge(messages []llm.Message, resp llm.Response, nudge string) []llm.Message {
	turn := textutil.AsTurn(resp.Message, prompt.From(r).Render("retry.empty_turn", nil))
	return append(slices.Clip(messages), turn, llm.User(nudge))
}

// AskUntil makes a call, as [Run.Generate] does, until read takes its reply. Each time that
// read returns an error, the model is told it and asked again, up to task.Reasks times.
// A reply that was cut off is never given to read.
//
// If no reply was taken, the error wraps [ErrNoAnswer] and the last objection.
func (r *Run) AskUntil(ctx context.Context, task Task, req llm.Request, read func(reply string) error) error {
	prompts := prompt.From(r)
	r.skipRejectedTries(req.Label)
	for reasks := task.reasks(); ; reasks-- {
		resp, err := r.generate(ctx, new(req), intent{purpose: forWorking, isRetry: reasks < task.reasks()})
		if err != nil {
			return err
		}
		var problem error = prompt.NewFeedback("problem.too_long", nil)
		if resp.Finish != llm.FinishLength {
			problem = read(resp.Message.Content)
		}
		if problem == nil {
			return nil
		}
		if reasks == 0 {
			return fmt.Errorf("%w: %w", ErrNoAnswer, problem)
		}
		nudge := prompts.Render("retry", prompt.Values{"problem": prompts.RenderError(problem)})
		req.Messages = r.withNudge(req.Messages, resp, nudge)
	}
}

// AskFor is [Run.AskUntil] for a reply in JSON, which must decode into a T and then pass
// check, if that is not nil. Beside an error, the value is zero.
//
// If req has no Schema, it gets that of T, as [NewTool] derives it, and the reply must fit
// it. The prompt should still ask for the JSON, since some servers ignore a schema.
func AskFor[T any](ctx context.Context, r *Run, task Task, req llm.Request, check func(T) error) (T, error) {
	var taken T
	var derived *schema.Schema
	if req.Schema == nil {
		var err error
		derived, err = schema.For[T]()
		if err != nil {
			return taken, fmt.Errorf(
				"reasoning: AskFor cannot describe %T: %w; use a type that encoding/json reads", taken, err)
		}
		if derived.IsObject() { // servers take no other
			req.Schema = derived.JSON
		}
	}
	err := r.AskUntil(ctx, task, req, func(text string) error {
		value, err := decodeReply[T](text, derived)
		if err == nil && check != nil {
			err = check(value)
		}
		if err == nil {
			taken = value
		}
		return err
	})
	return taken, err
}

// decodeReply reads the JSON in a reply, and holds it to fit if that is not nil.
func decodeReply[T any](text string, fit *schema.Schema) (T, error) {
	var value T
	raw, found := schema.FindJSON(text)
	if found && fit != nil {
		var err error
		if raw, err = fit.Coerce(raw); err != nil {
			return value, err
		}
	}
	if !found || schema.Decode(raw, &value) != nil {
		return value, prompt.NewFeedback("problem.other_json", nil)
	}
	return value, nil
}
