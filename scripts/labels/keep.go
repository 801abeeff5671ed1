package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/similar"
	"github.com/reasoning/reasoning/scripts/internal/kept"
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
	nearest := nearestAlone(splits["train"], splits["test"])
	return kept.Add(keptFile, slices.Concat(onTest(ours, splits["test"]), theirs, nearest))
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

// nearestAlone answers with the label of the example that the Engine ranks first, and no model.
func nearestAlone(train, test []row) []eval.Result {
	index := similar.ByParts.Index(len(train), func(i int) similar.Entry {
		return similar.Entry{Text: train[i].Question, Class: train[i].Answer}
	})
	var results []eval.Result
	for _, q := range test {
		nearest := train[index.Nearest(q.Question, 1)[0]]
		r := eval.Result{ID: q.ID, Strategy: "nearest", Outcome: eval.OutcomeWrong, Answer: nearest.Answer, Expected: q.Answer}
		if nearest.Answer == q.Answer {
			r.Outcome = eval.OutcomeRight
		}
		results = append(results, r)
	}
	return results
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
