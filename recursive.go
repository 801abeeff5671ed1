package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/document"
)

// Recursive answers a question about a Task.Document that is far longer than the
// model's context (Zhang et al. 2025, Recursive Language Models). The document stays
// out of the prompt. In a tool loop the model peeks at it, searches it, and puts
// questions to slices of it, which are read in parallel.
type Recursive struct {
	// Interpreter, if set, also lets the model write code against the document.
	// Package tools/starlark has one.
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

const documentTemplate = `The question is about a document of {lines} lines, too long to show. Use the tools to read it. It starts:
{start}`

// longDocument is the size in bytes above which the default routes use Recursive.
const longDocument = 32 << 10

// Solve implements [Strategy].
func (r Recursive) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	room := 2 * cmp.Or(r.MaxPromptTokens, 4000)
	if r.MaxSlices = cmp.Or(r.MaxSlices, 32); room < 6000 || r.MaxSlices < 1 {
		return Result{}, errors.New("reasoning: Recursive needs a MaxPromptTokens of at least 3000, and MaxSlices above zero")
	}
	if task.Document == "" {
		return Result{}, errors.New("reasoning: Recursive has no document; set Task.Document")
	}
	const fixed = 2500 // for the tools and the protocol
	doc, slice, result := document.New(task.Document), room-1000, (room-fixed)/4
	start, _ := doc.Peek(1, 200) // line 1 exists
	notes, err := fill(cmp.Or(r.Template, documentTemplate), "{lines}", fmt.Sprint(doc.Lines()), "{start}", start)
	if err != nil {
		return Result{}, err
	}
	ask := func(ctx context.Context, question string, texts []string) ([]string, error) {
		return r.ask(ctx, task, question, texts, slice)
	}
	tools := []Tool{
		NewTool("search_doc", "Counts the matches of a word or phrase, and shows the first lines with it.", func(_ context.Context, in struct {
			Text string `json:"text"`
		}) (string, error) {
			return doc.Search(in.Text, result-100)
		}),
		NewTool("peek_doc", "Shows the document from a line on.", func(_ context.Context, in struct {
			Line int `json:"line"`
		}) (string, error) {
			return doc.Peek(in.Line, result/2)
		}),
		NewTool("ask_doc", "Has readers answer a question about a range of lines.", func(ctx context.Context, in struct {
			Question string `json:"question"`
			First    int    `json:"first"`
			Last     int    `json:"last"`
		}) (string, error) {
			pieces, err := doc.Slices(in.First, in.Last, slice)
			if err != nil {
				return "", err
			}
			answers, err := ask(ctx, in.Question, pieces)
			return digest(answers, result), err
		}),
	}
	if r.Interpreter != nil {
		tools = append(tools, r.Interpreter.Tool(task.Document, ask))
	}
	for i := range tools {
		tools[i].ReadOnly, tools[i].Timeout, tools[i].MaxResultBytes = true, -1, result // the run's own limits hold
	}
	inner := task.withNotes(notes)
	inner.Document, inner.Tools = "", slices.Concat(tools, task.Tools)
	if err := validateTools(inner.Tools); err != nil {
		return Result{}, fmt.Errorf("%w (Recursive has tools named search_doc, peek_doc and ask_doc)", err)
	}
	r.Loop.MaxContextBytes = cmp.Or(r.Loop.MaxContextBytes, room-fixed)
	return r.Loop.Solve(ctx, run, inner) // in this Run, so that it may use the call that is kept back
}

// ask puts a question to each text at once. One that has no answer gives "".
func (r Recursive) ask(ctx context.Context, task Task, question string, texts []string, limit int) ([]string, error) {
	if len(texts) > r.MaxSlices {
		return nil, fmt.Errorf("that is %d slices, and the limit is %d; search first, or ask about a smaller part", len(texts), r.MaxSlices)
	}
	for _, text := range texts {
		if len(text)+len(question) > limit+700 {
			return nil, fmt.Errorf("a text may have %d bytes, and the question 700; use smaller ones", limit)
		}
	}
	answers := make([]string, len(texts))
	errs := make([]error, len(texts))
	_ = RunFrom(ctx).Each(ctx, "slice", len(texts), func(ctx context.Context, run *Run, i int) error {
		sub := Task{Question: question + "\nAnswer briefly from the document alone. If it does not say, reply: I don't know.", Instructions: task.Instructions, Document: texts[i]}
		result, err := run.Solve(ctx, cmp.Or(r.Of, Strategy(Direct{})), sub)
		if result.Stop == StopDontKnow {
			return nil
		}
		answers[i], errs[i] = result.Text, err
		return err
	})
	// A slice that was not read must not pass for one that says nothing. A resumed run
	// pays only for those that are missing.
	if err := cmp.Or(errs...); err != nil && !errors.Is(err, ErrNoAnswer) {
		return nil, haltError{err}
	}
	return answers, cmp.Or(errs...)
}

// digest lists what the slices had to say, each within its share of limit bytes.
func digest(answers []string, limit int) string {
	var b strings.Builder
	silent := 0
	share := (limit-60)/max(1, len(slices.DeleteFunc(slices.Clone(answers), func(a string) bool { return a == "" }))) - len("Slice 99: …\n")
	for i, a := range answers {
		if len(a) > max(share, 8) {
			a = strings.ToValidUTF8(a[:max(share, 8)], "") + "…"
		}
		if a == "" {
			silent++
		} else {
			fmt.Fprintf(&b, "Slice %d: %s\n", i+1, a)
		}
	}
	return fmt.Sprintf("%s%d of %s had nothing on it.", b.String(), silent, count(len(answers), "slice"))
}
