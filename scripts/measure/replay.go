package main

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
)

// A question has the answers of many samples of one model.
type question struct {
	ID, Model, Gold string
	Answers         []string
	Tokens          []int
}

func (q question) check() error {
	if q.ID == "" || len(q.Answers) < 40 || q.Tokens != nil && len(q.Tokens) != len(q.Answers) {
		return errors.New(`it needs an "id", at least 40 "answers", and as many "tokens" or none`)
	}
	return nil
}

// recorded takes a recorded answer as it is, and compares as the zero Format does.
var recorded = reasoning.NewFormat("an answer", func(s string) (string, bool) { return s, true },
	func(a, b string) bool { return reasoning.SameAnswer(a, b, reasoning.Format{}) })

// order returns a seeded order of the samples, so that every rule sees the same ones, drawn without replacement.
func (q question) order(seed int) []int {
	h := fnv.New64a()
	fmt.Fprint(h, q.ID, q.Model)
	return rand.New(rand.NewPCG(h.Sum64(), uint64(seed))).Perm(len(q.Answers))
}

// model gives sample i the ith answer of an order.
func (q question) model(order int) llm.LLM {
	drawn := q.order(order)
	return llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		at := drawn[sampleNumber(req.Label)]
		resp := llm.Response{Message: llm.Assistant("<answer>" + q.Answers[at] + "</answer>")}
		if q.Tokens != nil {
			resp.Usage.OutputTokens = q.Tokens[at]
		}
		return resp, nil
	})
}

// sampleNumber returns the i of a label with sample[i], or 0.
func sampleNumber(label string) int {
	_, rest, _ := strings.Cut(label, "[")
	digits, _, _ := strings.Cut(rest, "]")
	i, _ := strconv.Atoi(digits)
	return i
}

// replay runs a strategy on one order of q's samples.
func (q question) replay(order int, s reasoning.Strategy) (trace *reasoning.Trace, right bool) {
	return q.replayOn(q.model(order), order, s)
}

func (q question) replayOn(model llm.LLM, order int, s reasoning.Strategy) (trace *reasoning.Trace, right bool) {
	engine := &reasoning.Engine{LLM: model, Budget: reasoning.Budget{MaxTokens: -1, Timeout: -1, MaxParallel: -1}}
	trace, err := engine.Solve(context.Background(), reasoning.Task{Question: q.ID + " " + strconv.Itoa(order), Format: recorded, Strategy: s, Reasks: -1})
	return trace, err == nil && reasoning.SameAnswer(trace.Answer, q.Gold, reasoning.Format{})
}

func (q question) unanimous() bool {
	for _, a := range q.Answers {
		if a != q.Answers[0] {
			return false
		}
	}
	return true
}
