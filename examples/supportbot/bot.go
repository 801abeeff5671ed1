package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
	"github.com/reasoning/reasoning/llm"
)

type bot struct {
	engine *reasoning.Engine
	shop   *shop
	out    io.Writer
}

func newBot(model llm.LLM, s *shop, out io.Writer) bot {
	// In a context of 4000 tokens, this leaves room for the tools, the passages and the reply.
	engine := &reasoning.Engine{LLM: model, Memory: reasoning.Memory{MaxTokens: 1000}}
	return bot{engine: engine, shop: s, out: out}
}

func (b bot) task(question string) reasoning.Task {
	task := reasoning.Task{
		Instructions: "You are the support agent of a shop. Reply in one or two sentences.",
		Question:     question,
		Passages:     pagesAbout(question),
	}
	// A larger model can have its tools on every turn, natively. In a chat, a small one soon
	// stops making native calls, and in the text protocol it calls a tool for everything.
	if needsTools.MatchString(question) {
		task.Tools = b.shop.tools()
		task.Strategy = reasoning.ReAct{Protocol: reasoning.ProtocolText}
	}
	return task
}

var needsTools = regexp.MustCompile(`(?i)invoice|sell|catalogue`)

// answer takes a turn.
func (b bot) answer(ctx context.Context, c *reasoning.Conversation, question string) error {
	return b.run(ctx, c, b.task(question))
}

// decide carries on with a paused turn. It may run days later, in another process.
func (b bot) decide(ctx context.Context, c *reasoning.Conversation, decision reasoning.Decision) error {
	task := b.task(c.Open.Question)
	task.Decisions = map[string]reasoning.Decision{}
	for _, request := range c.Open.Pending {
		task.Decisions[request.ID] = decision
	}
	return b.run(ctx, c, task)
}

func (b bot) run(ctx context.Context, c *reasoning.Conversation, task reasoning.Task) error {
	trace, err := b.stream(ctx, c.Continue(task))
	c.Record(trace)
	isForCustomer := trace.Stop == reasoning.StopQuestion || trace.Stop == reasoning.StopDontKnow
	switch {
	case errors.Is(err, reasoning.ErrPaused):
		return nil
	case err != nil && !isForCustomer:
		return err
	}
	fmt.Fprintln(b.out)
	if len(trace.Citations) > 0 {
		fmt.Fprintf(b.out, "(handbook: %s)\n", strings.Join(trace.Citations, ", "))
	}
	return nil
}

// stream prints the reply as it is written.
func (b bot) stream(ctx context.Context, task reasoning.Task) (trace *reasoning.Trace, err error) {
	for event, eventErr := range b.engine.Stream(ctx, task) {
		switch event.Kind {
		case reasoning.EventText:
			fmt.Fprint(b.out, demo.Safe(event.Text))
		case reasoning.EventWithdrawn:
			fmt.Fprintln(b.out, " (withdrawn)")
		case reasoning.EventStep:
			b.showProgress(event.Step)
		case reasoning.EventDone:
			trace, err = event.Trace, eventErr
		}
	}
	return trace, err
}

func (b bot) showProgress(step *reasoning.Step) {
	switch step.Kind {
	case reasoning.StepTool:
		if step.Fate != reasoning.FatePending {
			fmt.Fprintf(b.out, "(%s)\n", demo.Safe(step.Name+" "+step.Input))
		}
	case reasoning.StepMemory:
		fmt.Fprintf(b.out, "(%s)\n", demo.Safe(cmp.Or(step.Error, step.Text)))
	}
}
