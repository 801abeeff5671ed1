package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/action"
	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/jsontext"
	"github.com/reasoning/reasoning/llm"
)

// ReAct lets the model call the task's tools, round after round, until it can
// answer (Yao et al. 2022).
//
// It ends on an answer; on a question back to the user or "I don't know", with
// [ErrNoAnswer]; on the fourth identical call with the same result, with [ErrStuck];
// or at its step limit, with [ErrBudget]. In the last two cases one more call,
// without tools, makes a partial answer of what was found.
//
// A Task.Document of over 32 KiB is read as [Recursive] reads it.
type ReAct struct {
	// MaxSteps is the most rounds. Default 15.
	MaxSteps int
	// Protocol is how tools are called. Default: natively, and in text if the model
	// turns out to have no tool calls.
	Protocol Protocol
	// Polling allows the same call with the same result any number of times. Without
	// it, a side effect that has just succeeded is not run again with the same arguments.
	Polling bool
	// MaxContextBytes is the size of the conversation above which old tool results
	// shrink. They also do when the model's context overflows. Default 128 KiB.
	MaxContextBytes int

	// Think asks the model to think in tags before it acts.
	Think bool
	// Critique has the model check each round's calls before they run. Those that
	// do not pass do not run, and are a setback.
	Critique bool
	// Assess has the model judge each round's results. A verdict to retry or change
	// course is a setback, and more than three end in [ErrStuck]. The last
	// assessment gives the confidence.
	Assess bool

	// TextTemplate explains the text protocol in place of the built-in example, and
	// takes {tools}. CritiqueTemplate
	// takes {action}, {question} and {history}, and must ask for a verdict of correct
	// or incorrect. AssessTemplate takes {history} and {question}, and must ask for
	// JSON with "worked", "failed", "score" and "next".
	TextTemplate, CritiqueTemplate, AssessTemplate string
}

// A Protocol is a way of calling tools.
type Protocol string

// The ways of calling tools.
const (
	ProtocolNative Protocol = "native" // the API's own tool calls
	ProtocolText   Protocol = "text"   // Thought, Action and Observation lines
)

// Name returns "react".
func (ReAct) Name() string { return "react" }

// A loop is one run of a ReAct.
type loop struct {
	ReAct
	run  *Run
	task Task
	transcript
	repeats    map[repeat]int
	changes    int // how many new side effects there have been
	lastEffect [2]string
	lastResult string
	setbacks   int
	confidence Confidence
}

// A repeat is a call and its result. That of a read-only tool counts only since the
// latest change, after which looking again is no repetition.
type repeat struct {
	name, args, result string
	since              int
}

// Solve implements [Strategy].
func (r ReAct) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if r.MaxSteps < 0 || r.Protocol != "" && r.Protocol != ProtocolNative && r.Protocol != ProtocolText {
		return Result{}, errors.New("reasoning: ReAct needs a MaxSteps that is not negative, and ProtocolNative or ProtocolText if any")
	}
	if len(task.Document) > longDocument {
		run.notef("the document is too long for the prompt, so it is read through tools")
		return Recursive{Loop: r}.Solve(ctx, run, task)
	}
	l := &loop{ReAct: r, run: run, task: task, repeats: map[repeat]int{}}
	if err := l.begin(r, task, r.Protocol == ProtocolText); err != nil {
		return Result{}, err
	}
	mistakes := 0 // in a row
	for range cmp.Or(r.MaxSteps, 15) {
		resp, err := l.generate(ctx)
		if errors.Is(err, ErrBudget) {
			return l.lastCall(ctx, err, StopBudget)
		} else if err != nil {
			return Result{}, err
		}
		turn, result, err := l.read(resp)
		if len(turn.ToolCalls) > 0 {
			mistakes = 0
			if err := l.act(ctx, turn); errors.Is(err, ErrStuck) || errors.Is(err, ErrBudget) {
				return l.lastCall(ctx, err, stopFor(err))
			} else if err != nil {
				return Result{}, err
			}
			continue
		}
		if mistakes++; result.Stop != StopNoAnswer && result.Stop != StopCutOff || mistakes > task.reasks() {
			if err == nil {
				result.Confidence = l.confidence
			}
			return result, err
		}
		l.add(said(resp), llm.User("That will not do: "+strings.TrimPrefix(err.Error(), ErrNoAnswer.Error()+": ")+". "+l.reminder()))
	}
	return l.lastCall(ctx, fmt.Errorf("%w: the limit of %d steps was reached; raise ReAct.MaxSteps", ErrBudget, cmp.Or(r.MaxSteps, 15)), StopLimit)
}

// generate asks for the next turn, in a protocol and a size that the model takes.
func (l *loop) generate(ctx context.Context) (llm.Response, error) {
	l.shrink(cmp.Or(l.MaxContextBytes, 128<<10))
	for {
		resp, err := l.run.Generate(ctx, l.request())
		switch {
		case err == nil:
			return resp, nil
		case !l.inText && l.Protocol == "" && (errors.Is(err, llm.ErrToolsUnsupported) || strings.Contains(err.Error(), "does not support tools")):
			l.run.notef("the model has no native tool calls, so the text protocol takes over")
			if err := l.begin(l.ReAct, l.task, true); err != nil {
				return resp, err
			}
		case errors.Is(err, llm.ErrContextOverflow) && l.shrink(l.size/2):
			l.MaxContextBytes = l.size
			l.run.notef("the context is full, so older results are shortened")
		default:
			return resp, err
		}
	}
}

// read returns a turn with tool calls, or else what the reply says as an answer.
func (l *loop) read(resp llm.Response) (llm.Message, Result, error) {
	turn := resp.Message
	if l.Think && turn.Thinking != "" {
		l.run.Note(Step{Kind: StepThought, Text: turn.Thinking})
	}
	if resp.Finish == llm.FinishLength || resp.Finish == llm.FinishFiltered { // even a call may be incomplete
		result, err := ReadReply(resp, l.task)
		return llm.Message{}, result, err
	}
	if len(turn.ToolCalls) > 0 {
		return turn, Result{}, nil
	}
	if l.task.Format.typed != nil && json.Valid([]byte(turn.Content)) { // a value may have a "name" that is a tool's
		if result, err := ReadReply(resp, l.task); err == nil {
			return llm.Message{}, result, nil
		}
	}
	reply := action.Parse(turn.Content, l.specs)
	offered := reply.Call != nil && slices.ContainsFunc(l.specs, func(s llm.ToolSpec) bool { return s.Name == reply.Call.Name })
	switch {
	case reply.Call != nil && (offered || l.inText || reply.Thought == "" || strings.HasPrefix(turn.Content, "Thought")):
		reply.Call.ID = fmt.Sprintf("call_%d", len(l.turns))
		turn.Content, turn.ToolCalls = reply.Thought, []llm.ToolCall{*reply.Call}
		return turn, Result{}, nil
	case reply.Problem != "" && (l.inText || !strings.Contains(reply.Problem, "Observation")):
		return llm.Message{}, Result{Stop: StopNoAnswer}, fmt.Errorf("%w: %s", ErrNoAnswer, reply.Problem)
	case reply.Final == "" && (l.inText || strings.HasPrefix(turn.Content, "Thought")):
		return llm.Message{}, Result{Stop: StopNoAnswer}, fmt.Errorf("%w: the reply has neither an action nor a final answer", ErrNoAnswer)
	}
	result, err := l.final(resp, reply)
	return llm.Message{}, result, err
}

// final reads a reply that calls no tool. All of it but the scratchpad is the Text.
func (l *loop) final(resp llm.Response, reply action.Reply) (Result, error) {
	if reply.Marked {
		resp.Message.Content = reply.Final
	}
	result, err := ReadReply(resp, l.task)
	if text := strings.TrimSpace(resp.Message.Content); l.task.Format.typed == nil && result.Stop != StopCutOff {
		result.Text, result.Working = text, reply.Thought
		if err == nil && answer.AsksBack(text) {
			return Result{Text: text, Stop: StopQuestion}, errAsksBack
		}
	}
	return result, err
}

// act runs a turn's calls, and adds them and their results to the conversation.
func (l *loop) act(ctx context.Context, turn llm.Message) error {
	if turn.Content != "" {
		l.run.Note(Step{Kind: StepThought, Text: turn.Content})
	}
	calls := turn.ToolCalls
	objection, err := l.critique(ctx, calls)
	if err != nil {
		return err
	}
	results, keys := make([]llm.Message, len(calls)), make([][2]string, len(calls))
	for i, call := range calls {
		keys[i] = effectKey(call)
	}
	if objection != "" {
		for i, call := range calls {
			results[i] = llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: "Error: this call was not run. " + objection}
		}
	} else if err := l.callAll(ctx, calls, keys, results); err != nil {
		return err
	}
	var stuck error
	for i, call := range calls {
		key := repeat{name: call.Name, args: keys[i][1], result: results[i].Content}
		switch tool := l.tool(call.Name); {
		case tool == nil:
			key.args = "" // a name that does not exist is the same mistake, whatever goes with it
		case l.Polling:
			continue
		case tool.ReadOnly:
			key.since = l.changes
		}
		if l.repeats[key]++; l.repeats[key] >= 4 {
			stuck = fmt.Errorf("%w: the model called %s four times with the same result", ErrStuck, clip(call.Name, 64))
		} else if l.repeats[key] > 1 {
			results[i].Content += "\n(You have made this call before, with the same result. Give your answer now, or try something else.)"
		}
	}
	l.add(turn, results...)
	if stuck == nil && objection == "" {
		stuck = l.assess(ctx)
	}
	if stuck == nil && l.setbacks > 3 {
		stuck = fmt.Errorf("%w: there were more than three setbacks", ErrStuck)
	}
	return stuck
}

// callAll runs calls in order, and each stretch of read-only ones at once.
func (l *loop) callAll(ctx context.Context, calls []llm.ToolCall, keys [][2]string, results []llm.Message) error {
	readOnly := func(i int) bool {
		return i < len(calls) && l.tool(calls[i].Name) != nil && l.tool(calls[i].Name).ReadOnly
	}
	for i := 0; i < len(calls); {
		n := 1
		for readOnly(i) && readOnly(i+n) && n < 16 {
			n++
		}
		var err error
		if n == 1 {
			results[i], err = l.callOnce(ctx, calls[i], keys[i])
		} else {
			err = l.run.Each(ctx, "tools", n, func(ctx context.Context, run *Run, j int) (err error) {
				results[i+j], err = run.CallTool(ctx, l.task, calls[i+j])
				return err
			})
		}
		if i += n; err != nil {
			return err
		}
	}
	return nil
}

// callOnce does not repeat the latest side effect: small models make a call again
// when it has just succeeded, and nobody wants the same mail twice.
func (l *loop) callOnce(ctx context.Context, call llm.ToolCall, key [2]string) (llm.Message, error) {
	if tool := l.tool(call.Name); tool == nil || tool.ReadOnly {
		return l.run.CallTool(ctx, l.task, call)
	}
	if key == l.lastEffect && !l.Polling {
		l.run.notef("%s has just run with these arguments, and is not run again", call.Name)
		return llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: l.lastResult}, nil
	}
	result, err := l.run.CallTool(ctx, l.task, call)
	if !strings.HasPrefix(result.Content, "Error: ") {
		if l.lastEffect, l.lastResult = key, result.Content; l.repeats[repeat{name: key[0], args: key[1], result: result.Content}] == 0 {
			l.changes++
		}
	}
	return result, err
}

func (l *loop) tool(name string) *Tool {
	if i := slices.IndexFunc(l.task.Tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return &l.task.Tools[i]
	}
	return nil
}

// lastCall gets a partial answer, without tools, when the loop must end for why.
func (l *loop) lastCall(ctx context.Context, why error, stop StopReason) (Result, error) {
	task := l.task.withNotes("Results of tools:\n" + l.history())
	task.Reasks = -1
	prompt := task.Question + "\n\nAnswer from these results alone. If they are not enough, say that you don't know. " + formatHint(task)
	resp, err := l.run.Conclude(ctx, llm.Request{Label: "conclude", Messages: task.Prompt(strings.TrimSpace(prompt)), Schema: task.Format.Schema()})
	if err != nil && !errors.Is(err, ErrBudget) {
		return Result{Stop: stop}, fmt.Errorf("%w; the last call failed too: %w", why, err)
	}
	var result Result
	if reply := action.Parse(resp.Message.Content, l.specs); reply.Final != "" && len(resp.Message.ToolCalls) == 0 {
		result, _ = l.final(resp, reply) // without an answer, its words are still worth having
	}
	result.Stop = stop
	return result, why
}

func formatHint(task Task) string {
	if task.Format.spec == nil {
		return ""
	}
	return task.Format.Instruction()
}

func effectKey(call llm.ToolCall) [2]string {
	return [2]string{call.Name, jsontext.Canonical(call.Arguments)}
}
