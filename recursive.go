package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/retrieve"
)

// Recursive answers a question about a Task.Document that is far longer than the
// model's context (Zhang et al. 2025, Recursive Language Models). The document stays
// out of the prompt. In a tool loop the model peeks at it, searches it, and puts
// questions to slices of it, which are read in parallel.
type Recursive struct {
	// Interpreter also lets the model write code against the document.
	// Default: Engine.Sandbox, if it is an Interpreter, as that of package tools/js is.
	Interpreter Interpreter
	// MaxPromptTokens is the size that every prompt is kept to, at two bytes a token,
	// apart from the task's own question, instructions and history. Default 4000,
	// and at least 3000.
	MaxPromptTokens int
	// MaxSlices is the most slices that one question is put to. Default 32.
	MaxSlices int
	// Of reads a slice. Default: [Direct].
	Of Strategy
	// Loop is the tool loop, for its options.
	Loop ReAct
	// Template tells the model of the document. It takes {lines} and {start}.
	Template string
}

// An Interpreter runs a model's code against a document.
type Interpreter interface {
	// Tool returns a ReadOnly tool for one run. Its code may call ask, with the context
	// of the tool call, to put a question to some texts in parallel.
	Tool(document string, ask func(ctx context.Context, question string, texts []string) ([]string, error)) Tool
}

// Name returns "recursive".
func (Recursive) Name() string { return "recursive" }

// The sizes of the parts of a prompt, in bytes.
const (
	bytesPerToken  = 2
	protocolBytes  = 2500 // the tools and the protocol
	sliceOverhead  = 1000 // what goes with a slice
	maxAskedBytes  = 700  // the question in that
	resultsInView  = 4    // how many results of tools share the rest
	minPromptBytes = 6000
)

// Solve implements [Strategy].
func (r Recursive) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, r.solve)
}

func (r Recursive) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	room := bytesPerToken * cmp.Or(r.MaxPromptTokens, 4000)
	r.MaxSlices = cmp.Or(r.MaxSlices, 32)
	if room < minPromptBytes || r.MaxSlices < 1 {
		return Result{}, errors.New(
			"reasoning: Recursive needs a MaxPromptTokens of at least 3000, and MaxSlices above zero")
	}
	if task.Document == "" {
		return Result{}, errors.New("reasoning: Recursive has no document; set Task.Document")
	}
	prompts, err := prompt.From(run).With(prompt.Override{Name: "recursive", Template: r.Template})
	if err != nil {
		return Result{}, err
	}
	if r.Interpreter == nil {
		r.Interpreter, _ = run.Sandbox().(Interpreter)
	}
	doc := &reader{
		Recursive:  r,
		prompts:    prompts,
		task:       task,
		doc:        retrieve.NewDocument(task.Document),
		sliceSize:  room - sliceOverhead,
		resultSize: (room - protocolBytes) / resultsInView,
	}

	inner := task.WithNotes(doc.introduce())
	inner.Document = ""
	inner.Tools = append(doc.tools(), task.Tools...)
	if err := inner.Validate(); err != nil {
		return Result{}, fmt.Errorf("%w (Recursive has tools named search_doc, peek_doc, ask_doc and code)", err)
	}
	r.Loop.MaxContextBytes = cmp.Or(r.Loop.MaxContextBytes, room-protocolBytes)
	return r.Loop.solve(ctx, run, inner) // in this step, and with its labels
}

// A reader gives a tool loop the document of a task.
type reader struct {
	Recursive
	prompts               prompt.Renderer
	task                  Task
	doc                   *retrieve.Document
	sliceSize, resultSize int
}

func (r *reader) introduce() string {
	start, _ := r.doc.Peek(1, 200) // line 1 exists
	return r.prompts.Render("recursive", prompt.Values{"lines": strconv.Itoa(r.doc.Lines()), "start": start})
}

func (r *reader) tools() []Tool {
	tools := []Tool{
		NewTool("search_doc", r.prompts.Render("recursive.search", nil), r.searchDoc),
		NewTool("peek_doc", r.prompts.Render("recursive.peek", nil), r.peekDoc),
		NewTool("ask_doc", r.prompts.Render("recursive.ask", nil), r.askDoc),
	}
	if r.Interpreter != nil {
		tools = append(tools, r.Interpreter.Tool(r.task.Document, r.askEach))
	}
	for i := range tools {
		tools[i].ReadOnly = true
		tools[i].Timeout = -1 // the run's own limits hold
		tools[i].MaxResultBytes = r.resultSize
	}
	return tools
}

type (
	searchArgs struct {
		Text string `json:"text"`
	}
	peekArgs struct {
		Line int `json:"line"`
	}
	askArgs struct {
		Question string `json:"question"`
		First    int    `json:"first"`
		Last     int    `json:"last"`
	}
)

func (r *reader) searchDoc(_ context.Context, args searchArgs) (string, error) {
	return r.doc.Search(r.prompts, args.Text, r.resultSize-100)
}

func (r *reader) peekDoc(_ context.Context, args peekArgs) (string, error) {
	return r.doc.Peek(args.Line, r.resultSize/2)
}

func (r *reader) askDoc(ctx context.Context, args askArgs) (string, error) {
	texts, err := r.doc.Slices(args.First, args.Last, r.sliceSize)
	if err != nil {
		return "", err
	}
	answers, err := r.askEach(ctx, args.Question, texts)
	return r.digest(answers), err
}

// askEach puts a question to each text at once. One that has no answer gives "".
func (r *reader) askEach(ctx context.Context, question string, texts []string) ([]string, error) {
	if len(texts) > r.MaxSlices {
		values := prompt.Values{"n": strconv.Itoa(len(texts)), "limit": strconv.Itoa(r.MaxSlices)}
		return nil, prompt.NewFeedback("recursive.ask.too_many", values)
	}
	for _, text := range texts {
		if len(text)+len(question) > r.sliceSize+maxAskedBytes {
			return nil, prompt.NewFeedback("recursive.ask.too_long", prompt.Values{"limit": strconv.Itoa(r.sliceSize)})
		}
	}
	question = r.prompts.Render("recursive.slice", prompt.Values{"question": question})
	answers := make([]string, len(texts))
	errs := make([]error, len(texts))
	_ = RunFrom(ctx).Each(ctx, "slice", len(texts), func(ctx context.Context, run *Run, i int) error {
		task := Task{Question: question, Instructions: r.task.Instructions, Document: texts[i]}
		result, err := run.Solve(ctx, cmp.Or(r.Of, Strategy(Direct{})), task)
		if result.Stop != StopDontKnow {
			answers[i], errs[i] = result.Text, err
		}
		return errs[i]
	})
	// A slice that was not read must not pass for one that says nothing. A resumed run
	// pays only for those that are missing.
	err := cmp.Or(errs...)
	if err != nil && !errors.Is(err, ErrNoAnswer) {
		return nil, Halt(err)
	}
	return answers, err
}

// digest lists what the slices had to say, each within its share of a result.
func (r *reader) digest(answers []string) string {
	silent := 0
	for _, answer := range answers {
		if answer == "" {
			silent++
		}
	}
	const closingSize, headingSize, leastShare = 60, len("Slice 99: …\n"), 8
	share := max(leastShare, (r.resultSize-closingSize)/max(1, len(answers)-silent)-headingSize)
	var lines []string
	for i, text := range answers {
		if len(text) > share {
			text = strings.ToValidUTF8(text[:share], "") + "…"
		}
		if text != "" {
			values := prompt.Values{"n": strconv.Itoa(i + 1), "text": text}
			lines = append(lines, r.prompts.Render("recursive.slice.answer", values))
		}
	}
	closing := r.prompts.Render("recursive.slice.silent_of_1", prompt.Values{"silent": strconv.Itoa(silent)})
	if len(answers) != 1 {
		values := prompt.Values{"silent": strconv.Itoa(silent), "n": strconv.Itoa(len(answers))}
		closing = r.prompts.Render("recursive.slice.silent", values)
	}
	return strings.Join(append(lines, closing), "\n")
}
