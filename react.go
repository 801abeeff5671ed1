package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// ReAct lets the model call the task's tools, round after round, until it can
// answer (Yao et al. 2022).
//
// It ends on an answer; on a question back to the user or "I don't know", with
// [ErrNoAnswer]; on the fourth identical call with the same result, with [ErrStuck];
// or at its step limit or that of the budget, with [ErrBudget]. In the last two cases one more call,
// without tools, makes a partial answer of what was found.
//
// A Task.Document of over 32 KiB is read as [Recursive] reads it.
type ReAct struct {
	// MaxSteps is the most rounds, apart from those that a resumed run had come through. Default 15.
	MaxSteps int
	// MaxCorrections is how often an answer that fails Task.Verify goes back to the model,
	// with the failure. The loop goes on from where it was, so no side effect is repeated.
	MaxCorrections int
	// Protocol is how tools are called. Default: natively, and in text if the model
	// turns out to have no tool calls, or stops after a call whose argument another
	// tool should have found first.
	Protocol Protocol
	// Polling allows the same call with the same result any number of times. Without it, a side
	// effect that has just succeeded is not run again when a later reply has the same arguments.
	Polling bool
	// MaxContextBytes is the size of the conversation above which old tool results
	// shrink. Default: they do only when the model's context overflows.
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
	// takes {tools}. CritiqueTemplate takes {action}, {question} and {history}, and must
	// ask for a verdict of correct or incorrect. AssessTemplate takes {history} and
	// {question}, and must ask for JSON with "worked", "failed", "score" and "next".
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

// reActOr returns [ReAct] for a task that has tools, or a document so long that only
// tools can read it. For any other task it returns otherwise.
func reActOr(task Task, otherwise Strategy) Strategy {
	if len(task.Tools) > 0 || retrieve.IsLong(task.Document) {
		return ReAct{}
	}
	return otherwise
}

// Solve implements [Strategy].
func (r ReAct) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, r.solve)
}

func (r ReAct) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if retrieve.IsLong(task.Document) {
		run.Notef("the document is too long for the prompt, so it is read through tools")
		return Recursive{Loop: r}.Solve(ctx, run, task)
	}
	l, err := r.begin(run, task)
	if err != nil {
		return Result{}, err
	}
	var result Result
	var done bool
	err = l.resume(ctx)
	for steps := 0; err == nil && !done; steps++ {
		if steps == l.MaxSteps {
			err = fmt.Errorf("%w: the limit of %d steps was reached; raise ReAct.MaxSteps", ErrBudget, l.MaxSteps)
			return l.lastCall(ctx, err, StopLimit)
		}
		result, done, err = l.round(ctx)
	}
	if errors.Is(err, ErrBudget) || errors.Is(err, ErrStuck) {
		return l.lastCall(ctx, err, stopFor(err))
	}
	return result, err
}

// A loop is one run of a ReAct.
type loop struct {
	ReAct // with its defaults filled in
	run   *Run
	task  Task
	transcript
	repetitions
	latest      toolRound
	mistakes    int // in a row
	setbacks    int
	retreats    int
	corrections int
	objections  []string
	confidence  Confidence
}

func (r ReAct) begin(run *Run, task Task) (*loop, error) {
	if r.MaxSteps < 0 || r.Protocol != "" && r.Protocol != ProtocolNative && r.Protocol != ProtocolText {
		return nil, errors.New(
			"reasoning: ReAct needs a MaxSteps that is not negative, and ProtocolNative or ProtocolText if any")
	}
	r.MaxSteps = cmp.Or(r.MaxSteps, 15)
	prompts, err := prompt.From(run).With(
		prompt.Override{Name: "react.protocol", Template: r.TextTemplate, Needs: "tools"},
		prompt.Override{Name: "react.critique", Template: r.CritiqueTemplate},
		prompt.Override{Name: "react.assess", Template: r.AssessTemplate},
	)
	if err != nil {
		return nil, err
	}
	l := &loop{ReAct: r, run: run, task: task}
	l.prompts = prompts
	l.specs = make([]llm.ToolSpec, len(task.Tools))
	for i, tool := range task.Tools {
		l.specs[i] = tool.Spec()
	}
	l.speak(cmp.Or(r.Protocol, ProtocolNative))
	return l, nil
}

// round asks the model for its next turn, and carries it out. It reports whether the loop is done.
func (l *loop) round(ctx context.Context) (result Result, done bool, err error) {
	resp, err := l.generate(ctx)
	if errors.Is(err, ErrNoAnswer) {
		return l.sendBack(resp.Message, Result{Stop: StopNoAnswer}, err)
	}
	if err != nil {
		return Result{}, true, err
	}
	turn, result, err := l.read(resp)
	if len(turn.ToolCalls) > 0 {
		l.mistakes = 0
		return Result{}, false, l.act(ctx, turn)
	}
	if l.retryAfterGuess(resp.Message.Content) {
		return Result{}, false, nil
	}
	if err == nil && l.object(ctx, resp.Message, result) {
		return Result{}, false, nil
	}
	if err == nil {
		result.Confidence = l.confidence
		return l.finish(ctx, resp.Message, result)
	}
	return l.sendBack(resp.Message, result, err)
}

// sendBack tells the model what is wrong with its turn, unless err must end the loop.
func (l *loop) sendBack(turn llm.Message, result Result, err error) (_ Result, done bool, _ error) {
	l.mistakes++
	problem, mendable := errors.AsType[*prompt.Feedback](err)
	if !mendable || l.mistakes > cmp.Or(l.task.Reasks, 1) {
		return result, true, err
	}
	l.nudge(turn, problem)
	return Result{}, false, nil
}

// finish ends the loop with result, unless that fails Verify and may be corrected.
func (l *loop) finish(ctx context.Context, turn llm.Message, result Result) (_ Result, done bool, err error) {
	if l.corrections >= l.MaxCorrections {
		return result, true, nil
	}
	result, err = l.run.Verify(ctx, l.task, result)
	if _, budgetLeft := l.run.Remaining(ctx); !errors.Is(err, ErrUnverified) || !budgetLeft {
		return result, true, err
	}
	l.corrections++
	failure := l.prompts.Clip(cmp.Or(errors.Unwrap(err), err).Error(), prompt.MaxQuoted)
	l.nudge(turn, prompt.NewFeedback("react.problem.unverified", prompt.Values{"failure": failure}))
	return Result{}, false, nil
}

// generate asks for the next turn, in a protocol and a size that the model takes.
func (l *loop) generate(ctx context.Context) (llm.Response, error) {
	if l.MaxContextBytes > 0 && l.shrink(l.MaxContextBytes) {
		l.run.Notef("the conversation is over %d bytes, so older results are shortened", l.MaxContextBytes)
	}
	for {
		resp, err := l.run.Turn(ctx, l.task, l.request())
		switch {
		case err == nil:
			return resp, nil
		case l.mayChangeProtocol() && errors.Is(err, llm.ErrToolsUnsupported):
			l.run.Notef("the model has no native tool calls, so the text protocol takes over")
			l.speak(ProtocolText)
		case errors.Is(err, llm.ErrContextOverflow) && l.shrink(l.size/2):
			l.MaxContextBytes = l.size
			l.run.Notef("the context is full, so older results are shortened")
		case isRefusal(err) && l.dropImages():
			l.run.Notef("the model refuses a request with the images that tools returned, so they are left out")
		default:
			return resp, err
		}
	}
}

func isRefusal(err error) bool {
	return errors.Is(err, llm.ErrUnsupported) || errors.Is(err, llm.ErrBadRequest)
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
	if l.isTyped() && json.Valid([]byte(turn.Content)) { // a value may have a "name" that is a tool's
		if result, err := ReadReply(resp, l.task); err == nil {
			return llm.Message{}, result, nil
		}
	}

	written := toolcall.Parse(turn.Content, l.specs)
	followsProtocol := l.inText || strings.HasPrefix(turn.Content, "Thought")
	looksLikeCall := written.Call != nil || written.Problem != nil
	if !followsProtocol && looksLikeCall && !toolcall.Calls(turn.Content, l.specs).IsCall() {
		written = toolcall.Reply{Final: turn.Content}
	}
	var problem *prompt.Feedback
	switch call := written.Call; {
	case call != nil && l.hasSideEffect(*call) && !toolcall.StandsAlone(turn.Content, l.specs):
		problem = prompt.NewFeedback("problem.unclear_call", prompt.Values{"name": call.Name})
	case call != nil && (followsProtocol || l.tool(call.Name) != nil || written.Thought == ""):
		call.ID = "call_" + strconv.Itoa(len(l.turns))
		turn.Content, turn.ToolCalls = written.Thought, []llm.ToolCall{*call}
		return turn, Result{}, nil
	case written.Problem != nil && (l.inText || !written.Observed):
		problem = written.Problem
	case written.Final == "" && followsProtocol:
		problem = prompt.NewFeedback("react.problem.idle", nil)
	default:
		result, err := l.readFinal(resp, written)
		return llm.Message{}, result, err
	}
	return llm.Message{}, Result{Stop: StopNoAnswer}, fmt.Errorf("%w: %w", ErrNoAnswer, problem)
}

func (l *loop) isTyped() bool { return l.task.Format.Schema() != nil }

// readFinal reads a reply that calls no tool. All of it but the scratchpad is the Text.
func (l *loop) readFinal(resp llm.Response, written toolcall.Reply) (Result, error) {
	whole := resp
	if written.Marked {
		resp.Message.Content = written.Final
	}
	result, err := l.run.ReadReply(resp, l.task)
	if l.isTyped() || result.Stop == StopCutOff {
		return result, err
	}
	result.Text, result.Working = strings.TrimSpace(resp.Message.Content), written.Thought
	if written.Marked && l.isAllForUser(whole, written) {
		result.Text = strings.TrimSpace(whole.Message.Content)
	}
	if err == nil && answer.AsksBack(result.Text) && !l.writesText() {
		err = fmt.Errorf("%w: the model asks a question back; see Text", ErrNoAnswer)
		return Result{Text: result.Text, Stop: StopQuestion}, err
	}
	return result, err
}

// isAllForUser reports whether what comes before the "Final Answer:" of a reply is no scratchpad.
func (l *loop) isAllForUser(resp llm.Response, written toolcall.Reply) bool {
	if l.inText || written.Thought == "" || strings.HasPrefix(resp.Message.Content, "Thought") {
		return false
	}
	read, _ := l.run.ReadReply(resp, l.task) // readFinal has the error
	return l.run.Class().FreeReply || read.Text == strings.TrimSpace(resp.Message.Content)
}

// writesText reports whether the reply is a text that the user asked for, which may be a question.
func (l *loop) writesText() bool {
	return l.run.Class().FreeReply && classify.Read(l.task.Question).AsksForText()
}

// lastCall gets a partial answer, without tools, when the loop must end for why.
func (l *loop) lastCall(ctx context.Context, why error, stop StopReason) (Result, error) {
	task := l.task.WithNotes(l.prompts.Render("react.results", prompt.Values{"history": l.history()}))
	format := ""
	if !task.Format.IsZero() {
		format = l.run.Wording(task).Instruction
	}
	text := l.prompts.Render("react.conclude", prompt.Values{"question": task.Question, "format": format})
	req := llm.Request{Label: "conclude", Messages: task.Prompt(text), Schema: task.Format.Schema()}
	resp, err := l.run.Conclude(ctx, req)
	if err != nil && !errors.Is(err, ErrBudget) {
		return Result{Stop: stop}, fmt.Errorf("%w; the last call failed too: %w", why, err)
	}
	var result Result
	isCall := len(resp.Message.ToolCalls) > 0 || toolcall.Calls(resp.Message.Content, l.specs).IsCall()
	if written := toolcall.Parse(resp.Message.Content, l.specs); written.Final != "" && !isCall {
		result, _ = l.readFinal(resp, written) // without an answer, its words are still worth having
	}
	result.Stop = stop
	return result, why
}
