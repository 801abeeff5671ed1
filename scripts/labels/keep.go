package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/llm/ollama"
	"github.com/reasoning/reasoning/scripts/internal/kept"
	"github.com/reasoning/reasoning/tune"
)

// keep adds every side's results on the test rows of a folder to the kept ones.
func keep(folder string) error {
	ours, err := eval.LoadResults(filepath.Join(folder, "results.jsonl"))
	if err != nil {
		return err
	}
	slices.Reverse(ours) // so that a second try comes before the failure that it replaces
	theirs, err := eval.LoadResults(filepath.Join(folder, "dspy.jsonl"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	splits, err := readSplits(filepath.Join(folder, "splits.jsonl"))
	if err != nil {
		return err
	}
	tuning, err := tune.Load(filepath.Join(folder, "tuning.json"))
	if err != nil {
		return err
	}
	nearest, err := nearestAlone(splits["train"], splits["test"], tuning.EmbeddingModel)
	if err != nil {
		return err
	}
	ours = append(onTest(ours, splits["test"]), nearest...)
	for i := range ours {
		if tuning.EmbeddingModel != "" && ours[i].Strategy != "untuned" {
			ours[i].Strategy += "-embeddings"
		}
	}
	return kept.Add(keptFile, slices.Concat(ours, theirs))
}

// onTest returns the results of reason tune for the test rows, with a name for each side.
func onTest(results []eval.Result, test []row) []eval.Result {
	var named []eval.Result
	for _, r := range results {
		if !slices.Contains(test, row{ID: r.ID, Question: r.Question, Answer: r.Expected, Split: "test"}) {
			continue
		}
		switch {
		case r.Strategy != "auto":
			r.Strategy = "untuned"
		case r.Confidence.Basis == reasoning.BasisVotes:
			r.Strategy = "tuned-vote"
		default:
			r.Strategy = "tuned"
		}
		named = append(named, r)
	}
	return named
}

// nearestAlone answers with the label of the example that the Engine ranks first, and no language
// model. An embedding model is asked of the Ollama at OLLAMA_HOST.
func nearestAlone(train, test []row, embeddingModel string) ([]eval.Result, error) {
	entry := func(i int) retrieve.Entry { return retrieve.Entry{Text: train[i].Question, Class: train[i].Answer} }
	rank := func(question string) ([]int, error) {
		return retrieve.ByParts.Index(len(train), entry).Nearest(question, 1), nil
	}
	if embeddingModel != "" {
		embedder := ollama.New(ollama.Config{BaseURL: os.Getenv("OLLAMA_HOST"), Model: embeddingModel})
		meaning := retrieve.ByMeaning(embedder.Embed)
		rank = func(question string) ([]int, error) {
			return meaning.Nearest(context.Background(), question, 1, len(train), entry)
		}
	}
	var results []eval.Result
	for _, q := range test {
		ranked, err := rank(q.Question)
		if err != nil {
			return nil, err
		}
		nearest := train[ranked[0]]
		r := eval.Result{ID: q.ID, Strategy: "nearest", Outcome: eval.OutcomeWrong, Answer: nearest.Answer, Expected: q.Answer}
		if nearest.Answer == q.Answer {
			r.Outcome = eval.OutcomeRight
		}
		results = append(results, r)
	}
	return results, nil
}

type row struct{ ID, Question, Answer, Split string }

func readSplits(path string) (map[string][]row, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	splits := map[string][]row{}
	for line := range bytes.Lines(data) {
		var r row
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		splits[r.Split] = append(splits[r.Split], r)
	}
	return splits, nil
}
