package main

import (
	"context"
	"errors"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/scripts/internal/outcomes"
)

// This file measures confidences: those of labels, and those of the fields of an object.

type method struct {
	name     string
	strategy reasoning.Strategy
}

// A confidenceTrial asks each of its questions by each of its methods.
type confidenceTrial struct {
	name      string
	engine    *reasoning.Engine
	questions []eval.Question
	methods   []method
	grade     func(eval.Question, *reasoning.Trace) []reasoning.Graded
}

var confidenceTrials = map[string]func(*reasoning.Engine) (confidenceTrial, error){"labels": labelsTrial, "fields": fieldsTrial}

func voteOf(n int) reasoning.Strategy {
	return reasoning.SelfConsistency{Of: reasoning.Direct{}, MaxSamples: n, Waves: reasoning.AllSamples}
}

// labelsTrial takes the files of "labels draw", and the examples that reason tune chooses for them by words.
func labelsTrial(e *reasoning.Engine) (confidenceTrial, error) {
	train, trainErr := eval.Load(filepath.Join(*out, "train.csv"), eval.ReadOptions{})
	test, testErr := eval.Load(filepath.Join(*out, "test.csv"), eval.ReadOptions{})
	if err := errors.Join(trainErr, testErr); err != nil {
		return confidenceTrial{}, err
	}
	const heldOut = 100
	if *tune {
		test = train[:heldOut]
	}
	eval.AnswerFormatOf(train).Apply(e)
	e.NearestExamples = 4
	for _, row := range train[heldOut:] {
		e.Examples = append(e.Examples, reasoning.Example{Question: row.Text, Answer: row.Answer})
	}
	for i := range test {
		test[i].Format = e.Format
	}
	return confidenceTrial{
		name: "labels", engine: e, questions: test,
		methods: []method{{"one call", reasoning.Auto{}}, {"a vote of 8", voteOf(8)}},
		grade: func(q eval.Question, trace *reasoning.Trace) []reasoning.Graded {
			return []reasoning.Graded{{Confidence: trace.Confidence, Right: q.Accepts(trace.Answer)}}
		},
	}, nil
}

func fieldsTrial(e *reasoning.Engine) (confidenceTrial, error) {
	unlike := reasoning.SelfConsistency{Mix: []reasoning.Strategy{reasoning.Direct{}, reasoning.CoT{}}, MaxSamples: 2, Waves: reasoning.AllSamples}
	return confidenceTrial{
		name: "fields", engine: e, questions: invoices(*limit, *tune), grade: gradeInvoice,
		methods: []method{{"one call", reasoning.Direct{}}, {"a vote of 3", voteOf(3)}, {"two unlike readings", unlike}},
	}, nil
}

type slotKey struct{}

// inSlot has llama-server make a call in the slot that the context names, which has its prompt cached.
func inSlot(ctx context.Context, req llm.Request) llm.Request {
	if slot := ctx.Value(slotKey{}); slot != nil {
		req.Options = maps.Clone(req.Options)
		if req.Options == nil {
			req.Options = map[string]any{}
		}
		req.Options["id_slot"] = slot
	}
	return req
}

// measure makes the calls for one question in turn, so that its prompt is read only once.
func (c confidenceTrial) measure(ctx context.Context) error {
	c.engine.Budget.MaxParallel = 1
	c.questions = c.questions[:min(*limit, len(c.questions))]
	c.methods = slices.DeleteFunc(c.methods, func(m method) bool { return !isChosen(m.name) })
	runs := make([][]outcomes.Run, len(c.questions))
	workers, ctx := errgroup.WithContext(ctx)
	for slot := range *parallel {
		workers.Go(func() (err error) {
			for i := slot; i < len(c.questions) && err == nil; i += *parallel {
				runs[i], err = c.ask(context.WithValue(ctx, slotKey{}, slot), c.questions[i])
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	all := slices.Concat(runs...)
	outcomes.NewTable(all).WriteAll(os.Stdout)
	return outcomes.Save(filepath.Join(*out, c.name+".jsonl"), all)
}

func (c confidenceTrial) ask(ctx context.Context, q eval.Question) (runs []outcomes.Run, err error) {
	for _, m := range c.methods {
		task := q.Task()
		task.Strategy = m.strategy
		trace, err := c.engine.Solve(ctx, task)
		if err != nil && !errors.Is(err, reasoning.ErrNoAnswer) {
			return nil, err
		}
		run := outcomes.Run{Method: m.name, ID: q.ID, Tokens: trace.Usage.InputTokens + trace.Usage.OutputTokens, Graded: c.grade(q, trace)}
		for step := range trace.All() {
			if step.Finish == llm.FinishLength {
				run.CutOff++
			}
		}
		log.Printf("%s, %s, %s: %s for %s, %v", c.name, m.name, q.ID, trace.Answer, q.Answer, trace.Confidence)
		runs = append(runs, run)
	}
	return runs, nil
}
