package main

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/scripts/internal/jsonl"
)

// This file hands the questions to peers.py, and grades what comes back.

func writeQuestions(questions []eval.Question) error {
	var lines []byte
	for _, q := range questions {
		line, err := json.Marshal(map[string]string{"id": q.ID, "question": q.Task().Question})
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	return os.WriteFile(filepath.Join(*out, "questions.jsonl"), lines, 0o600)
}

// A peerReply is a line of peers.jsonl.
type peerReply struct {
	Strategy, ID, Reply string
	Usage               reasoning.Usage
	// Awaited counts the output tokens that came one after another.
	Awaited int
}

// gradePeers grades each of the peers' replies as if the bare call had made it.
func gradePeers(ctx context.Context, questions []eval.Question) ([]eval.Result, error) {
	replies, err := jsonl.Read[peerReply](filepath.Join(*out, "peers.jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var results []eval.Result
	for _, reply := range replies {
		i := slices.IndexFunc(questions, func(q eval.Question) bool { return q.ID == reply.ID })
		if i < 0 {
			continue // beyond -limit
		}
		result, err := reply.grade(ctx, questions[i])
		if err != nil {
			return nil, err
		}
		if result.Outcome != eval.OutcomeRight {
			ending := reply.Reply[max(0, len(reply.Reply)-200):]
			log.Printf("%s %s: %s, for %q in %q", reply.Strategy, reply.ID, result.Outcome, result.Expected, ending)
		}
		results = append(results, result)
	}
	return results, nil
}

func (p peerReply) grade(ctx context.Context, q eval.Question) (eval.Result, error) {
	model := llm.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Message{Role: llm.RoleAssistant, Content: p.Reply}, Finish: llm.FinishStop}, nil
	})
	experiment := eval.Experiment{Engine: &reasoning.Engine{LLM: model}, Strategies: []string{"bare"}}
	report, err := experiment.Run(ctx, []eval.Question{q})
	if err != nil {
		return eval.Result{}, err
	}
	result := report.Results[0]
	result.Strategy = p.Strategy
	result.Usage = p.Usage
	result.Duration = time.Duration(p.Awaited) * time.Second / tokensPerSecond
	return result, nil
}
