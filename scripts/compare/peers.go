package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

func (s set) writeQuestions() error {
	var lines bytes.Buffer
	for _, q := range s.questions {
		var tools []llm.ToolSpec
		for _, tool := range q.Tools {
			tools = append(tools, tool.Spec())
		}
		line := map[string]any{"id": q.ID, "question": q.Task().Question, "tools": tools}
		if err := json.NewEncoder(&lines).Encode(line); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(*out, "questions-"+s.name+".jsonl"), lines.Bytes(), 0o600)
}

// callTool prints what a tool of the set freight answers.
func callTool(ctx context.Context, name, arguments string) error {
	for _, tool := range newFreight().tools() {
		if tool.Name == name {
			result, err := tool.Func(ctx, json.RawMessage(arguments))
			fmt.Print(result)
			return err
		}
	}
	return fmt.Errorf("there is no tool %q", name)
}

// A peerReply is a line of peers.jsonl.
type peerReply struct {
	Strategy, ID, Reply string
	Usage               reasoning.Usage
	// Awaited counts the output tokens that came one after another.
	Awaited int
}

// gradePeers grades each of the peers' replies as if the bare call had made it.
func (s set) gradePeers(ctx context.Context) ([]eval.Result, error) {
	replies, err := jsonl.Read[peerReply](filepath.Join(*out, "peers.jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var results []eval.Result
	for _, reply := range replies {
		i := slices.IndexFunc(s.questions, func(q eval.Question) bool { return q.ID == reply.ID })
		if i < 0 {
			continue // of another set, or beyond -limit
		}
		result, err := s.gradePeer(ctx, reply, s.questions[i])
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

func (s set) gradePeer(ctx context.Context, p peerReply, q eval.Question) (eval.Result, error) {
	q.Tools = nil
	model := llm.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Message{Role: llm.RoleAssistant, Content: p.Reply}, Finish: llm.FinishStop}, nil
	})
	experiment := eval.Experiment{Engine: &reasoning.Engine{LLM: model}, Strategies: []string{"bare"}, Grade: s.grade}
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
