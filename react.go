package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/chat"
	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/internal/textutil"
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
//
// Calls that a model writes as text run too: as actions, JSON, Python, tags, or the special tokens of common
// models. One with a side effect runs only if the reply is nothing but calls, since among other words it may
// only be shown. A broken call goes back to the model, and so does, once, an answer that rests on wrong
// arithmetic.
type ReAct struct {
	// MaxSteps is the most rounds, apart from those that a resumed run had come through. Default 15.
	MaxSteps int
	// MaxCorrections is how often an answer that fails Task.Verify goes back to the model,
	// with the failure. The loop goes on from where it was, so no side effect is repeated.
	MaxCorrections int
	// Protocol is how tools are called. Default: natively, and in text if the model
	// turns out to have no tool calls, or has no answer after a call that has failed.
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

// Solve implements [Strategy].
func (r ReAct) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, r.solve)
}

// orDefault returns s or, if that is nil, [CoT] or the tool loop that the task needs.
func orDefault(s Strategy, task Task) Strategy { return cmp.Or(s, reActOr(task, CoT{})) }

// reActOr returns [ReAct] for a task that has tools, or a document so long that only
// tools can read it. For any other task it returns otherwise.
func reActOr(task Task, otherwise Strategy) Strategy {
	if len(task.Tools) > 0 || retrieve.IsLong(task.Document) {
		return ReAct{}
	}
	return otherwise
}

func (r ReAct) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if retrieve.IsLong(task.Document) {
		run.Notef("the document is too long for the prompt, so it is read through tools")
		return Recursive{Loop: r}.solve(ctx, run, task)
	}
	l, err := r.newLoop(run, task)
	if err != nil {
		return Result{}, err
	}

	result, err := l.loop(ctx)
	if errors.Is(err, ErrBudget) || errors.Is(err, ErrStuck) {
		return l.concludeWithoutTools(ctx, result.Stop, err)
	}
	return result, err
}

// loop has the model think, act and observe, until it gives a reply that stands.
func (l *toolLoop) loop(ctx context.Context) (Result, error) {
	if err := l.resume(ctx); err != nil {
		return Result{}, err
	}
	for range l.MaxSteps {
		turn, err := l.nextTurn(ctx)
		if err != nil {
			return Result{}, err
		}
		if len(turn.ToolCalls) > 0 {
			if err := l.act(ctx, turn.Message); err != nil {
				return Result{}, err
			}
		} else if !l.sendBack(ctx, &turn) {
			return turn.result, turn.err
		}
	}
	err := fmt.Errorf("%w: the limit of %d steps was reached; raise ReAct.MaxSteps", ErrBudget, l.MaxSteps)
	return Result{Stop: StopLimit}, err
}

// A toolLoop is one run of a ReAct.
type toolLoop struct {
	ReAct      // with its defaults filled in
	run        *Run
	task       Task
	prompts    prompt.Renderer
	transcript toolcall.Transcript
	repeats    toolcall.Repeats
	latest     struct{ hasFailed, hasSideEffect bool } // said of any call of the latest round

	mistakes    int // replies in a row that were neither a call nor an answer
	corrections int // answers that failed Verify
	setbacks    int // objections of the critique, and bad assessments
	hasSlipped  bool
	confidence  Confidence
}

func (r ReAct) newLoop(run *Run, task Task) (*toolLoop, error) {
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

	l := &toolLoop{ReAct: r, run: run, task: task, prompts: prompts}
	l.transcript = toolcall.Transcript{Prompts: prompts, Specs: specsOf(task.Tools)}
	l.repeats = toolcall.Repeats{Tools: (*toolbox)(&l.task.Tools), Polling: r.Polling}
	l.useProtocol(cmp.Or(r.Protocol, ProtocolNative))
	return l, nil
}

// useProtocol writes the opening of the conversation for a protocol, and keeps the turns so far.
func (l *toolLoop) useProtocol(protocol Protocol) {
	inText := protocol == ProtocolText
	task, question := l.task, l.task.Question
	var example []llm.Message
	if inText {
		tools := toolcall.Describe(l.prompts, l.transcript.Specs)
		task.Instructions += "\n\n" + l.prompts.Render("react.protocol", prompt.Values{"tools": tools})
	}
	if inText && l.TextTemplate == "" {
		example = l.transcript.Example()
		question = l.prompts.Render("react.question", prompt.Values{"question": question})
		question = l.listTools() + "\n\n" + question
	}
	if l.Think {
		task.Instructions += "\n\n" + l.prompts.Render("react.think", nil)
	}
	task.Instructions = strings.TrimSpace(task.Instructions)
	if !task.Format.IsZero() {
		description := l.run.Wording(task).Description
		question += "\n\n" + l.prompts.Render("react.format", prompt.Values{"description": description})
	}
	l.transcript.Open(task.Prompt(question, example...), inText)
}

func (l *toolLoop) listTools() string {
	return l.prompts.Render("react.tools", prompt.Values{"tools": toolcall.Describe(l.prompts, l.transcript.Specs)})
}

func (l *toolLoop) mayChangeProtocol() bool { return l.Protocol == "" && !l.transcript.InText() }

// resume takes the loop through the rounds that a resumed run had come through.
func (l *toolLoop) resume(ctx context.Context) error {
	if name := l.run.Name(); name != l.Name() && name != (Recursive{}).Name() {
		return nil // the step is another strategy's, and may hold more than this loop
	}
	rounds, err := l.run.ResumeRounds(ctx, l.task)
	var stuck error
	for _, round := range rounds {
		if round.InText && l.mayChangeProtocol() {
			l.useProtocol(ProtocolText)
		}
		l.noteThought(round.Turn)
		l.repeats.BeginRound(round.Turn.ToolCalls)
		if err := l.runAll(ctx, round.Turn.ToolCalls, round.Results); err != nil {
			return err
		}
		stuck = l.observe(round.Turn, round.Results)
	}
	if err != nil || stuck != nil || len(rounds) == 0 {
		return cmp.Or(err, stuck)
	}
	return l.assess(ctx)
}

// Thinking: the model's turn.

// A loopTurn is a reply of the model's. It has calls, or else a result, which is partial if err is set.
type loopTurn struct {
	llm.Message
	result Result
	err    error
	// hasBadCall says that err is about a call that could not be read, or may only have been shown.
	hasBadCall bool
}

// nextTurn asks the model for its next turn, in a protocol and a size that it takes.
func (l *toolLoop) nextTurn(ctx context.Context) (loopTurn, error) {
	if l.MaxContextBytes > 0 && l.transcript.Shrink(l.MaxContextBytes) {
		l.run.Notef("the conversation is over %d bytes, so older results are shortened", l.MaxContextBytes)
	}
	for {
		resp, err := l.run.Turn(ctx, l.task, l.transcript.Request())
		switch {
		case err == nil:
			return l.read(resp), nil
		case l.adaptTo(err):
		case errors.Is(err, ErrNoAnswer):
			return loopTurn{Message: resp.Message, result: Result{Stop: StopNoAnswer}, err: err, hasBadCall: true}, nil
		default:
			return loopTurn{}, err
		}
	}
}

// adaptTo changes the conversation so that the model may take it after err, and reports whether it could.
func (l *toolLoop) adaptTo(err error) bool {
	isRefusal := errors.Is(err, llm.ErrUnsupported) || errors.Is(err, llm.ErrBadRequest)
	switch {
	case errors.Is(err, llm.ErrToolsUnsupported) && l.mayChangeProtocol():
		l.run.Notef("the model has no native tool calls, so the text protocol takes over")
		l.useProtocol(ProtocolText)
	case errors.Is(err, llm.ErrContextOverflow) && l.transcript.Shrink(l.transcript.Size()/2):
		l.MaxContextBytes = l.transcript.Size()
		l.run.Notef("the context is full, so older results are shortened")
	case isRefusal && l.transcript.DropImages():
		l.run.Notef("the model refuses a request with the images that tools returned, so they are left out")
	default:
		return false
	}
	return true
}

func (l *toolLoop) read(resp llm.Response) loopTurn {
	turn := loopTurn{Message: resp.Message}
	if l.Think && turn.Thinking != "" {
		l.run.Note(Step{Kind: StepThought, Text: turn.Thinking})
	}
	if !isComplete(resp.Finish) {
		turn.ToolCalls = nil // even a call may be incomplete
	} else if len(turn.ToolCalls) > 0 {
		return turn
	}
	if !isComplete(resp.Finish) || isTypedAnswer(resp, &l.task) {
		turn.result, turn.err = ReadReply(resp, l.task)
		return turn
	}

	reader := toolcall.Reader{Specs: l.transcript.Specs, Tools: l.repeats.Tools}
	switch written := reader.Rest(turn.Content, l.transcript.InText()); {
	case written.Problem != nil:
		turn.result, turn.err = Result{Stop: StopNoAnswer}, fmt.Errorf("%w: %w", ErrNoAnswer, written.Problem)
	case written.Call != nil:
		written.Call.ID = "call_" + strconv.Itoa(len(l.transcript.Turns()))
		turn.Content, turn.ToolCalls = written.Thought, []llm.ToolCall{*written.Call}
	default:
		turn.result, turn.err = l.readFinal(resp, written)
	}
	return turn
}

// readFinal reads a reply that calls no tool. All of it but the scratchpad is the Text.
func (l *toolLoop) readFinal(resp llm.Response, written toolcall.Reply) (Result, error) {
	whole := resp
	if written.Marked {
		resp.Message.Content = written.Final
	}
	result, err := l.run.ReadReply(resp, l.task)
	if l.isTyped() || result.Stop == StopCutOff {
		return result, err
	}
	result.Text, result.Working = strings.TrimSpace(resp.Message.Content), written.Thought
	if written.Marked && l.keepsTextBeforeLabel(whole, written) {
		result.Text = strings.TrimSpace(whole.Message.Content)
	}
	if err == nil && answer.AsksBack(result.Text) && !l.writesText() {
		err = fmt.Errorf("%w: the model asks a question back; see Text", ErrNoAnswer)
		return Result{Text: result.Text, Stop: StopQuestion}, err
	}
	return result, err
}

// keepsTextBeforeLabel reports whether what comes before the "Final Answer:" of a reply is no scratchpad.
func (l *toolLoop) keepsTextBeforeLabel(resp llm.Response, written toolcall.Reply) bool {
	if l.transcript.InText() || written.Thought == "" || strings.HasPrefix(resp.Message.Content, "Thought") {
		return false
	}
	read, _ := l.run.ReadReply(resp, l.task) // readFinal has the error
	return l.run.Class().FreeReply || read.Text == strings.TrimSpace(resp.Message.Content)
}

// writesText reports whether the reply is a text that the user asked for, which may be a question.
func (l *toolLoop) writesText() bool {
	return l.run.Class().FreeReply && classify.Read(l.task.Question).AsksForText()
}

func (l *toolLoop) isTyped() bool { return l.task.Format.Schema() != nil }

// sendBack tells the model what is wrong with a turn that has no calls, and reports whether it did.
// Otherwise the turn ends the loop.
func (l *toolLoop) sendBack(ctx context.Context, turn *loopTurn) bool {
	if turn.err != nil {
		return l.retryInText(turn) || l.sendBackMistake(turn)
	}
	turn.result.Confidence = l.confidence
	return l.sendBackSlip(ctx, turn) || l.sendBackUnverified(ctx, turn)
}

func (l *toolLoop) sendBackMistake(turn *loopTurn) bool {
	l.mistakes++
	problem, canBeFixed := errors.AsType[*prompt.Feedback](turn.err)
	if !canBeFixed || l.mistakes > l.task.reasks() {
		return false
	}
	l.transcript.SendBack(turn.Message, problem)
	return true
}

func (l *toolLoop) sendBackUnverified(ctx context.Context, turn *loopTurn) bool {
	if l.corrections >= l.MaxCorrections {
		return false
	}
	turn.result, turn.err = l.run.Verify(ctx, l.task, turn.result)
	if _, budgetLeft := l.run.Remaining(ctx); !errors.Is(turn.err, ErrUnverified) || !budgetLeft {
		return false
	}
	l.corrections++
	failure := prompt.Values{"failure": l.prompts.Clip(verifyFailure(turn.err), prompt.MaxQuoted)}
	l.transcript.SendBack(turn.Message, prompt.NewFeedback("react.problem.unverified", failure))
	return true
}

// concludeWithoutTools gets a partial answer from what was found, after the loop has ended for why.
func (l *toolLoop) concludeWithoutTools(ctx context.Context, stop StopReason, why error) (Result, error) {
	if stop != StopLimit {
		stop = stopFor(why)
	}
	task := l.task.WithNotes(l.prompts.Render("react.results", prompt.Values{"history": l.transcript.History()}))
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
	isCall := toolcall.IsCall(resp.Message, l.transcript.Specs)
	if written := toolcall.Parse(resp.Message.Content, l.transcript.Specs); written.Final != "" && !isCall {
		result, _ = l.readFinal(resp, written) // without an answer, its words are still worth having
	}
	result.Stop = stop
	return result, why
}

// Acting and observing: the tools' turn.

const (
	maxRepeats  = 3 // of a call with the same result
	maxSetbacks = 3
	maxAtOnce   = 16 // read-only calls
)

// act runs a turn's calls, and adds them and their results to the conversation.
func (l *toolLoop) act(ctx context.Context, turn llm.Message) error {
	calls := turn.ToolCalls
	l.mistakes = 0
	l.noteThought(turn)
	if left, _ := l.run.Remaining(ctx); left.MaxToolCalls >= 0 && len(calls) > max(1, left.MaxToolCalls) {
		return fmt.Errorf("%w: one reply has %d tool calls, and %d are left; raise Budget.MaxToolCalls",
			ErrBudget, len(calls), left.MaxToolCalls)
	}
	objection, err := l.critique(ctx, calls)
	if err != nil {
		return err
	}

	l.repeats.BeginRound(calls)
	results := make([]*ToolResult, len(calls))
	if objection != "" {
		l.refuseAll(calls, results, objection)
	} else if err := l.runAll(ctx, calls, results); err != nil {
		return err
	}

	err = l.observe(turn, results)
	if err == nil && objection == "" {
		err = l.assess(ctx)
	}
	if err == nil && l.setbacks > maxSetbacks {
		err = fmt.Errorf("%w: there were more than three setbacks", ErrStuck)
	}
	return err
}

func (l *toolLoop) noteThought(turn llm.Message) {
	if turn.Content != "" {
		l.run.Note(Step{Kind: StepThought, Text: turn.Content})
	}
}

func (l *toolLoop) refuseAll(calls []llm.ToolCall, results []*ToolResult, objection string) {
	notRun := l.prompts.Render("react.critique.not_run", prompt.Values{"objection": objection})
	text := l.prompts.Render("tool.error", prompt.Values{"error": notRun})
	for i, call := range calls {
		results[i] = resultOf(call, text)
	}
	l.repeats.RefuseRound()
}

func resultOf(call llm.ToolCall, text string) *ToolResult {
	return &ToolResult{Message: llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: text}}
}

// runAll runs the calls that have no result yet in order, and each stretch of read-only ones at once.
func (l *toolLoop) runAll(ctx context.Context, calls []llm.ToolCall, results []*ToolResult) error {
	for at, n := 0, 0; at < len(calls); at += n {
		n = max(1, l.countReadOnly(calls[at:], results[at:]))
		var err error
		switch {
		case results[at] != nil:
		case n == 1:
			results[at], err = l.runUnlessRepeat(ctx, calls[at], at)
		default:
			err = l.runParallel(ctx, calls[at:at+n], results[at:at+n])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// countReadOnly returns how many of the first calls may run at once.
func (l *toolLoop) countReadOnly(calls []llm.ToolCall, results []*ToolResult) int {
	for i, call := range calls {
		if l.repeats.Tools.Kind(call.Name) != toolcall.ReadOnly || results[i] != nil || i == maxAtOnce {
			return i
		}
	}
	return len(calls)
}

func (l *toolLoop) runParallel(ctx context.Context, calls []llm.ToolCall, results []*ToolResult) error {
	return l.run.Each(ctx, "tools", len(calls), func(ctx context.Context, run *Run, i int) error {
		result, err := run.RunTool(ctx, l.task, calls[i])
		results[i] = &result
		return err
	})
}

// runUnlessRepeat runs the round's call i, unless it is a side effect that has just succeeded.
func (l *toolLoop) runUnlessRepeat(ctx context.Context, call llm.ToolCall, i int) (*ToolResult, error) {
	if earlier, isDone := l.repeats.JustDone(i); isDone {
		l.run.Notef("%s has just run with these arguments, and is not run again", call.Name)
		return resultOf(call, l.prompts.Render("tool.repeat", prompt.Values{"name": call.Name, "result": earlier})), nil
	}
	result, err := l.run.RunTool(ctx, l.task, call)
	return &result, err
}

// observe adds a turn and its results to the conversation. Its error says that the loop is stuck.
func (l *toolLoop) observe(turn llm.Message, results []*ToolResult) (stuck error) {
	times := l.repeats.EndRound(turn.ToolCalls, func(i int) toolcall.Result {
		return toolcall.Result{Text: results[i].Message.Content, Failed: results[i].Failed}
	})
	l.transcript.Add(turn)
	l.latest.hasFailed, l.latest.hasSideEffect = false, false
	for i, call := range turn.ToolCalls {
		l.transcript.Add(results[i].Message)
		l.latest.hasFailed = l.latest.hasFailed || results[i].Failed
		l.latest.hasSideEffect = l.latest.hasSideEffect || l.repeats.Tools.Kind(call.Name) == toolcall.SideEffect
		if times[i] > maxRepeats {
			name := textutil.Clip(call.Name, 64)
			stuck = fmt.Errorf("%w: the model called %s four times with the same result", ErrStuck, name)
		} else if times[i] > 1 {
			l.transcript.RemarkRepeated()
		}
	}
	return stuck
}

// The optional checks, before and after tools run.

// critique returns why calls should not run, or "". No verdict is not a pass.
func (l *toolLoop) critique(ctx context.Context, calls []llm.ToolCall) (objection string, err error) {
	if !l.Critique {
		return "", nil
	}
	text := l.prompts.Render("react.critique", prompt.Values{
		"question": l.task.Question,
		"history":  l.transcript.History(),
		"action":   chat.DescribeCalls(calls),
	})
	req := llm.Request{Label: "critique", Messages: l.task.Prompt(l.listTools() + "\n\n" + text)}
	req.Schema = schemaUnless(l.CritiqueTemplate, reply.VerdictSchema)
	verdict, err := askForVerdict(ctx, l.run, l.task, req)
	switch {
	case errors.Is(err, ErrNoAnswer):
		objection = l.prompts.Render("react.critique.no_verdict", nil)
	case err != nil || verdict.sound:
		return "", err
	default:
		objection = l.prompts.Clip(cmp.Or(verdict.critique, l.prompts.Render("react.critique.rejected", nil)), 1000)
	}
	objection = cmp.Or(objection, "?") // a prompt that was replaced by nothing is no pass either
	l.setbacks++
	l.run.Note(Step{Name: "objection", Text: objection})
	return objection, nil
}

// assess has the model judge the latest round, and passes its advice on to the next.
func (l *toolLoop) assess(ctx context.Context) error {
	if !l.Assess {
		return nil
	}
	l.confidence = Confidence{}
	values := prompt.Values{"question": l.task.Question, "history": l.transcript.History()}
	text := l.prompts.Render("react.assess", values)
	req := llm.Request{Label: "assess", Messages: l.task.Prompt(text), Schema: reply.AssessmentSchema}
	a, err := AskFor(ctx, l.run.WithoutThinking(), l.task, req, func(a reply.Assessment) error {
		if !slices.Contains([]string{"continue", "retry", "change"}, a.Next) {
			return prompt.NewFeedback("react.assess.bad_next", nil)
		}
		return nil
	})
	if errors.Is(err, ErrNoAnswer) {
		return nil
	}
	if err != nil {
		return err
	}

	if score, ok := reply.Score(string(a.Score)); ok {
		l.confidence = Confidence{Value: score, Basis: BasisJudge}
	}
	summary := fmt.Sprintf("%s. Worked: %s Failed: %s", a.Next, a.Worked, a.Failed)
	l.run.Note(Step{Name: "assessment", Text: summary, Confidence: l.confidence})
	if a.Next != "continue" {
		l.setbacks++
		failed := l.prompts.Clip(a.Failed, 500)
		l.transcript.Remark(l.prompts.Render("react.assess."+a.Next, prompt.Values{"failed": failed}))
	}
	return nil
}

// Second tries, for mistakes that can be seen without another call.

// retryInText gives the model another try if it has no answer after a call that has failed, and reports whether it
// did. With native calls, a small model goes straight for the last tool of a chain, with an argument that it does
// not have, and then gives up. In the text protocol it thinks before each call, and follows the example.
func (l *toolLoop) retryInText(turn *loopTurn) bool {
	givesUp := !turn.hasBadCall && turn.result.Stop != StopCutOff
	mayAskBack := turn.result.Stop == StopQuestion && l.task.Format.IsZero()
	if !l.mayChangeProtocol() || !l.latest.hasFailed || !givesUp || mayAskBack || !l.transcript.HasUntriedTool() {
		return false
	}
	l.run.Notef("the model gives up after a failed call, so the text protocol takes over")
	if !l.latest.hasSideEffect && l.transcript.EndsInResult() {
		l.transcript.DropLatestRound() // a small model would copy its own mistake
	}
	l.useProtocol(ProtocolText)
	return true
}

// sendBackSlip tells the model, once, that its answer is the result of a wrong calculation, and reports whether it did.
func (l *toolLoop) sendBackSlip(ctx context.Context, turn *loopTurn) bool {
	const longest = 2000 // bytes
	text := turn.result.Text
	if l.hasSlipped || l.task.Reasks < 0 || len(text) > longest || !strings.Contains(text, "=") || l.isTyped() {
		return false
	}
	if _, budgetLeft := l.run.Remaining(ctx); !budgetLeft || l.writesText() {
		return false
	}
	for _, equation := range reply.Equations(text) {
		if !equation.Wrong || !SameAnswer(equation.Claimed.RatString(), turn.result.Answer, Number) {
			continue
		}
		objection := l.prompts.Render("react.slip", prompt.Values{"slip": l.prompts.RenderError(equation.Slip())})
		if l.hasSlipped = objection != ""; l.hasSlipped {
			l.transcript.Add(turn.Message)
			l.transcript.Add(llm.User(objection))
		}
		return l.hasSlipped
	}
	return false
}
