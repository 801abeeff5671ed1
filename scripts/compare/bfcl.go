package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/scripts/internal/jsonl"
)

// This file puts questions of the Berkeley Function Calling Leaderboard to the model. A run
// is judged by the first calls that it would carry out.

type bfclRow struct {
	ID        string
	Question  string
	Functions []struct {
		Name, Description string
		Parameters        map[string]any
	}
	// Calls has, for each call, its function's name and the values that each argument may have.
	Calls []map[string]map[string]any
}

var bfclStrategies = []reasoning.Strategy{
	reasoning.StrategyFunc("bare", bareCall),
	reasoning.Named("native", reasoning.ReAct{Protocol: reasoning.ProtocolNative}),
	reasoning.Named("text", reasoning.ReAct{Protocol: reasoning.ProtocolText}),
}

// bareCall sends the question and the tools, and nothing else.
func bareCall(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	req := llm.Request{Messages: task.Prompt(task.Question)}
	for _, tool := range task.Tools {
		req.Tools = append(req.Tools, tool.Spec())
	}
	resp, err := run.Generate(ctx, req)
	if err != nil {
		return reasoning.Result{}, err
	}
	calls, err := json.Marshal(resp.Message.ToolCalls)
	return reasoning.Result{Answer: string(calls)}, err
}

func measureBFCL(ctx context.Context, model llm.LLM) error {
	rows, err := loadBFCL(filepath.Join(*tasks, "bfcl.jsonl.gz"))
	if err != nil {
		return err
	}
	for _, strategy := range bfclStrategies {
		if !isChosen(strategy.Name()) {
			continue
		}
		var right, calls, tokensIn, tokensOut atomic.Int64
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(*parallel)
		for _, row := range rows {
			group.Go(func() error {
				isRight, usage, err := row.ask(ctx, engine(model), strategy)
				if isRight {
					right.Add(1)
				}
				calls.Add(int64(usage.Calls))
				tokensIn.Add(int64(usage.InputTokens))
				tokensOut.Add(int64(usage.OutputTokens))
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		fmt.Printf("bfcl %s: %d of %d right, in %d calls and %d+%d tokens\n",
			strategy.Name(), right.Load(), len(rows), calls.Load(), tokensIn.Load(), tokensOut.Load())
	}
	return nil
}

func loadBFCL(path string) ([]bfclRow, error) {
	rows, err := jsonl.Read[bfclRow](path)
	if err != nil {
		return nil, err
	}
	const forTuning = 60
	if len(rows) <= forTuning {
		return nil, fmt.Errorf("%s has too few rows; see docs/corpus.md", path)
	}
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	if *tune {
		rows = rows[:forTuning]
	} else {
		rows = rows[forTuning:]
	}
	return rows[:max(0, min(*limit, len(rows)))], nil
}

// ask returns an error only if the run says nothing about the strategy.
func (row bfclRow) ask(ctx context.Context, e *reasoning.Engine, s reasoning.Strategy) (isRight bool, _ reasoning.Usage, _ error) {
	offered, err := row.tools()
	if err != nil {
		return false, reasoning.Usage{}, err
	}
	trace, err := e.Solve(ctx, reasoning.Task{Question: row.Question, Tools: offered, Strategy: s})
	if trace.Stop == reasoning.StopError || ctx.Err() != nil {
		return false, trace.Usage, fmt.Errorf("%s: %w", row.ID, err)
	}
	var calls []llm.ToolCall
	for _, pending := range trace.Pending {
		calls = append(calls, llm.ToolCall{Name: pending.Name, Arguments: pending.Arguments})
	}
	if s.Name() == "bare" {
		if err := json.Unmarshal([]byte(trace.Answer), &calls); err != nil {
			return false, trace.Usage, err
		}
	}
	isRight = row.accepts(calls)
	log.Printf("bfcl %s %s: %t", s.Name(), row.ID, isRight)
	return isRight, trace.Usage, trace.Save(filepath.Join(*out, "traces", "bfcl", s.Name()+"-"+row.ID+".json"))
}

// tools need approval and may run at once, so that a run pauses at all its first calls.
func (row bfclRow) tools() ([]reasoning.Tool, error) {
	var offered []reasoning.Tool
	for _, f := range row.Functions {
		parameters, err := json.Marshal(asJSONSchema(f.Parameters))
		if err != nil {
			return nil, err
		}
		offered = append(offered, reasoning.Tool{
			Name:          toolName(f.Name),
			Description:   f.Description,
			Parameters:    parameters,
			NeedsApproval: true,
			ReadOnly:      true,
			Func:          func(context.Context, json.RawMessage) (string, error) { return "", errors.ErrUnsupported },
		})
	}
	return offered, nil
}

// toolName returns a function's name as providers take it.
func toolName(function string) string { return strings.ReplaceAll(function, ".", "_") }

var jsonTypes = map[any]string{"dict": "object", "float": "number", "tuple": "array"}

// asJSONSchema replaces the names that Python has for types.
func asJSONSchema(schema map[string]any) map[string]any {
	converted := map[string]any{}
	for key, value := range schema {
		switch value := value.(type) {
		case map[string]any:
			converted[key] = asJSONSchema(value)
		case string:
			converted[key] = value
			if name, ok := jsonTypes[value]; ok && key == "type" {
				converted[key] = name
			}
		default:
			converted[key] = value
		}
	}
	if converted["type"] == "any" {
		delete(converted, "type")
	}
	return converted
}
