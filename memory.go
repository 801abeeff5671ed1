package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// Memory says when and how Task.History is compacted. The zero Memory does it when the
// model's context overflows.
//
// The result goes into Trace.Messages, so it is paid for once, and it does not change until
// the next compaction, so a server can cache it.
type Memory struct {
	// MaxTokens is the size of the history, at about four bytes a token, above which it is
	// compacted before a run. Leave room for the instructions, the tools, the question and
	// the reply. Default: only on an overflow; negative: never.
	MaxTokens int
	// Compact returns a history that is well below maxTokens. It is not given the system
	// messages that open the history, which always stay. Calls through run are counted and
	// traced. It must not part a tool call from its result.
	//
	// Default: old results of tools are shortened. If that is not enough, the model writes
	// notes that take the place of the older turns, down to half of maxTokens.
	Compact func(ctx context.Context, run *Run, history []llm.Message, maxTokens int) ([]llm.Message, error)
}

func compactByDefault(ctx context.Context, run *Run, messages []llm.Message, maxTokens int) ([]llm.Message, error) {
	shorter, err := chat.Compact(prompt.From(run), messages, maxTokens, func(text string) (llm.Response, error) {
		req := llm.Request{Label: "summarize", Messages: []llm.Message{llm.User(text)}}
		return run.WithoutThinking().Generate(ctx, req)
	})
	if errors.Is(err, chat.ErrNoNotes) {
		err = fmt.Errorf("%w: %w; raise Engine.MaxReplyTokens, or set Memory.Compact", ErrNoAnswer, err)
	}
	return shorter, err
}

// A chatHistory is a task's History while the task is solved. Strategies go on writing it into
// their requests as it was given, and each call swaps in what has become of it. So an
// overflow costs one call, and no strategy has to start again.
type chatHistory struct {
	run          Run           // under which it is compacted
	instructions []llm.Message // the system messages that open it
	given        []llm.Message // the rest
	compacting   chan struct{} // held by the call that compacts

	current historyVersion // the job's lock guards it
}

// A historyVersion is the chat after some number of compactions.
type historyVersion struct {
	messages    []llm.Message
	compactions int
}

// openChat starts to keep the task's history, and compacts it if it is over its size.
func (r *Run) openChat(ctx context.Context) {
	s := r.session
	instructions, given := chat.CutInstructions(s.task.History)
	if len(given) == 0 {
		return
	}
	s.chat = &chatHistory{
		run:          r.nonFinal(),
		instructions: instructions,
		given:        given,
		compacting:   make(chan struct{}, 1),
		current:      historyVersion{messages: given},
	}
	s.chat.run.compacting = true
	if limit := s.engine.Memory.MaxTokens; limit > 0 && chat.Tokens(given...) > limit {
		_ = s.chat.compact(ctx, s.chat.latest(), limit) // its step has the error, and the chat may yet fit
	}
}

func (c *chatHistory) latest() historyVersion {
	c.run.session.job.mu.Lock()
	defer c.run.session.job.mu.Unlock()
	return c.current
}

// insertHistory puts the latest version of the chat into req, in place of the one that was given.
// It returns that version, or nil if req does not hold the chat.
func (r *Run) insertHistory(req *llm.Request, why intent) *historyVersion {
	c := r.session.chat
	if c == nil || r.compacting {
		return nil
	}
	at := chat.Index(req.Messages, c.given)
	if at < 0 {
		return nil
	}

	version := c.latest()
	messages := version.messages
	switch {
	case len(req.Tools) > 0: // the server takes its tool calls as they are
	case len(why.tools) > 0:
		messages = inTextProtocol(prompt.From(r), messages)
	case chat.HasCalls(messages):
		messages = chat.AsNotes(prompt.From(r), messages)
	}
	req.Messages = slices.Concat(req.Messages[:at], messages, req.Messages[at+len(c.given):])
	return &version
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

// makeRoom compacts the chat after req, which held the given version of it, has overflowed the model's
// context. It returns nil if the call is worth making again, and otherwise the error to end it with.
func (r *Run) makeRoom(ctx context.Context, sent *historyVersion, req *llm.Request, overflow error) error {
	s := r.session
	isAllowed := sent != nil && s.engine.Memory.MaxTokens >= 0
	if isAllowed && 10*chat.Tokens(sent.messages...) >= chat.Tokens(req.Messages...) { // or it is too small to matter
		err := s.chat.compact(ctx, *sent, chat.Tokens(sent.messages...))
		if err == nil {
			return nil
		}
		if !errors.Is(err, errNoShorter) {
			overflow = fmt.Errorf("%w; the chat could not be compacted: %w", overflow, err)
		}
	}

	if passages := s.task.Passages; len(passages) > 0 && !r.compacting {
		return fmt.Errorf("%w (Task.Passages has %s of about %d tokens in all: give fewer or shorter ones)",
			overflow, textutil.Count(len(passages), "passage"), sizeOf(passages)/4)
	}
	return overflow
}

var errNoShorter = errors.New("reasoning: compacting the chat did not shorten it")

// compact shortens a version of the chat. Parallel calls overflow together, so it does nothing if
// another has already replaced that version.
func (c *chatHistory) compact(ctx context.Context, from historyVersion, maxTokens int) error {
	select {
	case c.compacting <- struct{}{}:
		defer func() { <-c.compacting }()
	case <-ctx.Done():
		return contextError(ctx)
	}
	if c.latest().compactions != from.compactions {
		return nil
	}
	s := c.run.session
	policy := s.engine.Memory.Compact
	if policy == nil {
		policy = compactByDefault
	}
	step := c.run.open(c.run.node.place.NextLabel("memory"), &Step{Kind: StepMemory})
	shorter, err := policy(step.carry(ctx), step, slices.Clone(from.messages), maxTokens)
	before, after := chat.Tokens(from.messages...), chat.Tokens(shorter...)
	if err == nil && after >= before {
		err = errNoShorter
	}
	// The default policy returns how far it got, which the next turn need not pay for again.
	keep := err == nil || s.engine.Memory.Compact == nil && shorter != nil && after < before
	step.close(err, func(step *Step) {
		if keep {
			step.Text = fmt.Sprintf("the chat is compacted from about %d tokens to %d", before, after)
			c.current = historyVersion{messages: shorter, compactions: from.compactions + 1}
		}
	})
	return err
}

// The chat after the run.

// isRejected reports whether a run's reply has failed a check of the caller's, or cites what it was not given.
func (r *Result) isRejected(task *Task, err error) bool {
	if err == nil {
		return false
	}
	failedVerify := errors.Is(err, ErrUnverified) || r.verified != nil && r.verified.err != nil
	miscites := len(task.Passages) > 0 && checkCitations(r.Text, task) != nil
	return failedVerify || miscites || errors.Is(err, ErrUnsure)
}

// messagesAfter returns the chat with the turn that t records. A reply that was rejected stays
// out, or the next turn would build on it. The caller holds the lock.
func (s *session) messagesAfter(t *Trace, isRejected bool) []llm.Message {
	messages := slices.Clip(s.task.History)
	if s.chat != nil && s.chat.current.compactions > 0 {
		messages = slices.Concat(s.chat.instructions, s.chat.current.messages)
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
	ids := toolcall.NewIDs("turn", messages)
	messages = slices.Grow(messages, 2*len(calls)+2)
	messages = append(messages, llm.User(s.task.Question, s.task.Images...))
	for _, step := range calls {
		call := llm.ToolCall{ID: ids.Next(), Name: step.Name, Arguments: schema.WholeArguments(step.Input)}
		result := toolResult(prompt.From(s.prompts), call, step)
		result.Message.Content = s.withinLimit(result.Message.Content, step.Name)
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
			calls = append(calls, step)
			if !step.SideEffect {
				seen[outcome] = true
			}
		}
	}
	return calls
}

// withinLimit clips a result that a program has got whole, as a model would have got it.
func (s *session) withinLimit(result, toolName string) string {
	const markBytes = 500 // one that has been clipped is longer than the limit by its mark
	limit := cmp.Or(cmp.Or(toolNamed(s.task.Tools, toolName), &Tool{}).MaxResultBytes, defaultResultBytes)
	if limit < 0 || len(result) <= limit+markBytes {
		return result
	}
	return prompt.From(s.prompts).Clip(result, limit)
}
