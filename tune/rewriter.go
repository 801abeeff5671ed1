package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/llm"
)

// This file asks a model for better instructions.

const (
	maxFailures = 5
	// failureBytes is how much of the failures the rewriter reads at first. It gets half as
	// much each time that it has no room, down to minFailureBytes.
	failureBytes, minFailureBytes = 6000, 500
	// maxWords is the length that is asked for. A reply of three times that is not used.
	maxWords = 150
)

// rewrite returns a better text for a part of the prompts, or "" if the model gave none that can be used.
func (s *search) rewrite(ctx context.Context, old, part string, failures []eval.Result) (string, error) {
	failures = failures[:min(len(failures), maxFailures)]
	model := cmp.Or(s.RewriterModel, llm.ModelName(cmp.Or(s.Rewriter, s.Engine.LLM)))
	key := digest(model, old, part, s.Engine.Prompts)
	for _, f := range failures {
		key = digest(key, f.Key, f.Text)
	}
	reply, err := s.remembered(key, func() (*reasoning.Trace, error) { return s.askWithinContext(ctx, old, part, failures) })
	if err != nil {
		return "", err
	}

	text := withoutCopies(newTextIn(reply), failures, s.splits.Train)
	if len(strings.Fields(text)) > 3*maxWords+len(strings.Fields(old)) {
		return "", nil
	}
	if isUsable := part == "" || prompt.Check(part, text) == nil; !isUsable {
		return "", nil
	}
	return text, nil
}

func (s *search) askWithinContext(ctx context.Context, old, part string, failures []eval.Result) (*reasoning.Trace, error) {
	ctx, stop := s.meter.watch(ctx)
	defer stop()
	for room := failureBytes; ; room /= 2 {
		trace, err := s.askRewriter(ctx, old, part, failures, room)
		switch {
		case errors.Is(err, llm.ErrContextOverflow) && room/2 >= minFailureBytes:
			failures = failures[:(len(failures)+1)/2]
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.Is(err, reasoning.ErrNoAnswer), errors.Is(err, llm.ErrContextOverflow):
			trace.Text = ""
			return trace, nil
		case err != nil:
			return nil, fmt.Errorf("tune: the rewriter failed: %w", err)
		default:
			return trace, nil
		}
	}
}

var aPlaceholder = lazy.Regexp(`\{[a-z_]{2,}\}`)

func (s *search) askRewriter(ctx context.Context, old, part string, failures []eval.Result, room int) (*reasoning.Trace, error) {
	ask := func(ctx context.Context, run *reasoning.Run, _ reasoning.Task) (reasoning.Result, error) {
		prompts := prompt.From(run)
		each := room / len(failures) / 5
		var cases []string
		for _, f := range failures {
			cases = append(cases, prompts.Render("tune.failure", prompt.Values{
				"question": prompts.Clip(f.Question, 2*each),
				"reply":    prompts.Clip(prompts.Solution(f.Working, f.Text, f.Answer), 2*each),
				"expected": prompts.Clip(f.Expected, each),
			}))
		}
		keep := ""
		if names := aPlaceholder().FindAllString(old, -1); part != "" && names != nil {
			keep = prompts.Render("tune.keep", prompt.Values{"placeholders": strings.Join(names, ", ")})
		}
		text := prompts.Render("tune.rewrite", prompt.Values{
			"instructions": old,
			"failures":     strings.Join(cases, "\n"),
			"words":        fmt.Sprint(maxWords),
			"keep":         keep,
		})
		req := llm.Request{Model: s.RewriterModel, Messages: []llm.Message{llm.User(text)}}
		resp, err := run.WithSampling().Conclude(ctx, req)
		if err == nil && resp.Finish != llm.FinishStop {
			err = reasoning.ErrNoAnswer
		}
		return reasoning.Result{Answer: resp.Message.Content, Text: resp.Message.Content}, err
	}
	engine := &reasoning.Engine{
		LLM:      cmp.Or(s.Rewriter, s.Engine.LLM),
		Prompts:  s.Engine.Prompts,
		Prices:   s.Engine.Prices,
		Effort:   s.Engine.Effort,
		Budget:   reasoning.Budget{Timeout: s.Engine.Budget.Timeout},
		Observer: s.Engine.Observer,
	}
	return engine.Solve(ctx, reasoning.Task{Question: "rewrite", Strategy: reasoning.StrategyFunc("rewrite", ask)})
}

// newTextIn returns what the last pair of tags holds. A reply with none is taken whole.
func newTextIn(reply string) string {
	const open, end = "<instructions>", "</instructions>"
	if at := strings.LastIndex(reply, open); at >= 0 {
		reply = reply[at+len(open):]
	}
	reply, _, _ = strings.Cut(reply, end)
	return strings.TrimSpace(reply)
}

// copiedWords is how many words in a row make a copy.
const copiedWords = 6

var aSentence = lazy.Regexp(`(?s).+?([.!?] +|\n+|$)`)

// withoutCopies drops the sentences of text that quote one of the questions which the
// rewriter has read. Words that many rows share are those of the task, and may stay.
func withoutCopies(text string, shown []eval.Result, train []eval.Question) string {
	spaced := func(words []string) string { return " " + strings.Join(words, " ") + " " }
	whole := spaced(wordsOf(text))
	var copies []string
	for _, r := range shown {
		words := wordsOf(r.Question)
		size := min(copiedWords, len(words))
		for at := 0; size > 1 && at+size <= len(words); at++ {
			if phrase := spaced(words[at : at+size]); strings.Contains(whole, phrase) {
				copies = append(copies, phrase)
			}
		}
	}
	rowsWith := map[string]int{}
	for i := 0; i < len(train) && copies != nil; i++ {
		question := spaced(wordsOf(train[i].Text))
		for _, phrase := range copies {
			if strings.Contains(question, phrase) {
				rowsWith[phrase]++
			}
		}
	}
	copies = slices.DeleteFunc(copies, func(phrase string) bool { return 2*rowsWith[phrase] > len(train) })

	holdsCopy := func(text string) bool {
		words := spaced(wordsOf(text))
		return slices.ContainsFunc(copies, func(phrase string) bool { return strings.Contains(words, phrase) })
	}
	kept := strings.Join(slices.DeleteFunc(aSentence().FindAllString(text, -1), holdsCopy), "")
	if holdsCopy(kept) { // across two sentences
		return ""
	}
	return strings.TrimSpace(kept)
}

var rewriteFormat = store.Format{Name: "reasoning-rewrite", Version: 1}

type storedRewrite struct {
	Reply string          `json:"reply"`
	Usage reasoning.Usage `json:"usage"`
}

// remembered returns the reply that the Dir has under key, or else that of ask, which it stores.
func (s *search) remembered(key string, ask func() (*reasoning.Trace, error)) (string, error) {
	path := filepath.Join(s.Dir, "rewrites", key+".json")
	data, err := []byte(nil), fs.ErrNotExist
	if s.Dir != "" {
		data, err = os.ReadFile(path)
	}
	if err == nil {
		var old storedRewrite
		if err := rewriteFormat.Unmarshal(data, &old); err != nil {
			return "", fmt.Errorf("tune: %s: %w", path, err)
		}
		s.meter.addRun(key, old.Usage, true)
		return old.Reply, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}

	trace, err := ask()
	if err != nil {
		return "", err
	}
	s.meter.addRun(key, trace.Usage, false)
	if s.Dir != "" {
		err = rewriteFormat.Save(path, storedRewrite{Reply: trace.Text, Usage: trace.Usage})
	}
	return trace.Text, err
}
