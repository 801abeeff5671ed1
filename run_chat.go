package reasoning

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// This file puts the chat so far into a run's requests, and adds the run's turn to it.

// A chat is a task's history while the task is solved. Strategies go on writing it into
// their requests as it was given, and each is sent with what has become of it. So an
// overflow costs one call, and no strategy has to start again.
type runChat struct {
	run          Run           // under which it is compacted
	instructions []llm.Message // the system messages that open it
	given        []llm.Message // the rest
	compacting   chan struct{} // held by the call that compacts

	// The session's lock guards these.
	current     []llm.Message
	compactions int
}

// openChat takes the task's history in hand, and compacts it if it is over its size.
func (r *Run) openChat(ctx context.Context) {
	s := r.session
	s.chat = nil
	instructions, given := chat.CutInstructions(s.task.History)
	if len(given) == 0 {
		return
	}
	s.chat = &runChat{run: r.aside(), instructions: instructions, given: given, current: given}
	s.chat.run.compacting = true
	s.chat.compacting = make(chan struct{}, 1)
	if limit := s.memory.MaxTokens; limit > 0 && chat.Tokens(given...) > limit {
		_ = s.chat.compact(ctx, 0, limit) // its step has the error, and the chat may yet fit
	}
}

func (c *runChat) state() (current []llm.Message, compactions int) {
	c.run.session.mu.Lock()
	defer c.run.session.mu.Unlock()
	return c.current, c.compactions
}

// generate makes a call of r's, again after each compaction that an overflow calls for.
func (c *runChat) generate(ctx context.Context, r *Run, req *llm.Request, why intent) (llm.Response, error) {
	at := chat.Index(req.Messages, c.given)
	if at < 0 {
		return r.generateAdapting(ctx, req, why)
	}
	asked := *req
	for {
		current, compactions := c.state()
		*req = asked
		req.Messages = slices.Concat(asked.Messages[:at], c.render(current, req, why), asked.Messages[at+len(c.given):])
		resp, err := r.generateAdapting(ctx, req, why)
		if !errors.Is(err, llm.ErrContextOverflow) || !c.mayMakeRoom(current, req) {
			return resp, err
		}
		switch failure := c.compact(ctx, compactions, chat.Tokens(current...)); {
		case errors.Is(failure, errNoShorter):
			return resp, err
		case failure != nil:
			return resp, fmt.Errorf("%w; the chat could not be compacted: %w", err, failure)
		}
	}
}

// render returns messages in a form that a server takes in req.
func (c *runChat) render(messages []llm.Message, req *llm.Request, why intent) []llm.Message {
	prompts := prompt.From(&c.run)
	switch {
	case len(req.Tools) > 0:
		return messages
	case len(why.tools) > 0:
		return inTextProtocol(prompts, messages)
	case chat.HasCalls(messages):
		return chat.AsNotes(prompts, messages)
	}
	return messages
}

// inTextProtocol labels the replies too, since a small model follows the chat more than the rules.
func inTextProtocol(prompts prompt.Renderer, messages []llm.Message) []llm.Message {
	inText := make([]llm.Message, len(messages))
	for i, m := range messages {
		inText[i] = chat.InText(prompts, m)
		if m.Role == llm.RoleAssistant && len(m.ToolCalls) == 0 {
			inText[i].Content = prompts.Render("react.final", prompt.Values{"reply": m.Content})
		}
	}
	return chat.JoinUserTurns(inText)
}

// mayMakeRoom reports whether compacting is allowed, and the chat is enough of req to matter.
func (c *runChat) mayMakeRoom(current []llm.Message, req *llm.Request) bool {
	allowed := c.run.session.memory.MaxTokens >= 0
	return allowed && 10*chat.Tokens(current...) >= chat.Tokens(req.Messages...)
}

var errNoShorter = errors.New("reasoning: compacting the chat did not shorten it")

// compact shortens the chat, unless another call has done so since it had been compacted so often.
func (c *runChat) compact(ctx context.Context, seen, maxTokens int) error {
	select {
	case c.compacting <- struct{}{}:
		defer func() { <-c.compacting }()
	case <-ctx.Done():
		return contextError(ctx)
	}
	current, compactions := c.state()
	if compactions != seen {
		return nil
	}
	s := c.run.session
	policy := s.memory.Compact
	if policy == nil {
		policy = compactByDefault
	}
	step := c.run.open(c.run.nextLabel("memory"), &Step{Kind: StepMemory})
	shorter, err := policy(step.carry(ctx), step, slices.Clone(current), maxTokens)
	before, after := chat.Tokens(current...), chat.Tokens(shorter...)
	if err == nil && after >= before {
		err = errNoShorter
	}
	// The default policy returns how far it got, which the next turn need not pay for again.
	keep := err == nil || s.memory.Compact == nil && shorter != nil && after < before
	step.close(err, func(step *Step) {
		if keep {
			step.Text = fmt.Sprintf("the chat is compacted from about %d tokens to %d", before, after)
			c.current = shorter
			c.compactions++
		}
	})
	return err
}

// isRejected reports whether a run's reply has failed a check of the caller's, or cites what it was not given.
func (r *Result) isRejected(task *Task, err error) bool {
	if err == nil {
		return false
	}
	failedVerify := errors.Is(err, ErrUnverified) || r.verdict != nil && r.verdict.err != nil
	miscites := len(task.Passages) > 0 && checkCitations(r.Text, task) != nil
	return failedVerify || miscites || errors.Is(err, ErrUnsure)
}

// messagesAfter returns the chat with the turn that t is. A reply that was rejected stays
// out, or the next turn would build on it. The caller holds the lock.
func (s *session) messagesAfter(t *Trace, isRejected bool) []llm.Message {
	messages := slices.Clip(s.task.History)
	if s.chat != nil && s.chat.compactions > 0 {
		messages = slices.Concat(s.chat.instructions, s.chat.current)
	}
	var calls []*Step
	if len(s.task.Tools)+len(s.retiredTools) > 0 {
		calls = s.appendToolCalls(make([]*Step, 0, 8), t.Steps, map[toolOutcome]bool{})
	}
	reply := withoutCitations(t.Text, &s.task)
	if isRejected {
		reply = ""
	}
	hadSideEffect := slices.ContainsFunc(calls, func(call *Step) bool { return call.SideEffect })
	if reply == "" && t.Stop != StopPaused && hadSideEffect {
		reply = prompt.From(s.prompts).Render("retry.empty_turn", nil) // the next turn must know of it
	}
	if reply == "" {
		return messages
	}
	ids := newCallIDs("turn", messages)
	messages = slices.Grow(messages, 2*len(calls)+2)
	messages = append(messages, llm.User(s.task.Question, s.task.Images...))
	for _, step := range calls {
		call := llm.ToolCall{ID: ids.next(), Name: step.Name, Arguments: wholeArguments(step.Input)}
		result := toolResult(prompt.From(s.prompts), call, step)
		result.Message = chat.WithoutImages(prompt.From(s.prompts), result.Message)
		asked := llm.Message{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{call}}
		messages = append(messages, asked, result.Message)
	}
	return append(messages, llm.Assistant(reply))
}

type toolOutcome struct{ name, arguments, text, failure string }

// appendToolCalls adds the calls to the task's tools that have come to a result. One that
// only reads, and is repeated with the same result, as by the samples of a vote, counts once.
func (s *session) appendToolCalls(calls []*Step, steps []Step, seen map[toolOutcome]bool) []*Step {
	for i := range steps {
		step := &steps[i]
		if step.Kind == StepStrategy || step.Kind == StepBranch || step.Kind == StepEarlier && step.Unfinished {
			calls = s.appendToolCalls(calls, step.Steps, seen)
		}
		wasValid := step.Hash != ""
		if step.Kind != StepTool || !wasValid || step.Unfinished || step.Fate == FatePending {
			continue
		}
		isOffered := toolNamed(s.task.Tools, step.Name) != nil
		outcome := toolOutcome{name: step.Name, arguments: step.Input, text: step.Text, failure: step.Error}
		if (isOffered || slices.Contains(s.retiredTools, step.Name)) && !seen[outcome] {
			seen[outcome] = !step.SideEffect
			calls = append(calls, step)
		}
	}
	return calls
}
