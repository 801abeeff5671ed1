package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/reasoning/reasoning/eval"
)

// The questions that the default prompts were tuned on come first in each shuffled source,
// and those to report on after them.
const tuningShare = 20

// mixedQuestions returns n questions, in turn from GSM8K, MATH-500 and BIG-Bench Hard.
func mixedQuestions(folder string, tuning bool, n int) ([]eval.Question, error) {
	var sources [][]eval.Question
	for _, pattern := range []string{"gsm8k.jsonl", "math500.jsonl", "bbh_*.json"} {
		questions, err := loadShuffled(filepath.Join(folder, pattern))
		if err != nil {
			return nil, err
		}
		if len(questions) <= tuningShare {
			return nil, fmt.Errorf("%s has too few questions in %s; see docs/corpus.md for the layout", folder, pattern)
		}
		if tuning {
			sources = append(sources, questions[:tuningShare])
		} else {
			sources = append(sources, questions[tuningShare:])
		}
	}
	var mixed []eval.Question
	for i := range n {
		source, at := sources[i%len(sources)], i/len(sources)
		if at == len(source) {
			break
		}
		mixed = append(mixed, source[at])
	}
	return mixed, nil
}

func loadShuffled(pattern string) ([]eval.Question, error) {
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, err
	}
	var all []eval.Question
	for _, path := range paths {
		questions, err := eval.Load(path, eval.ReadOptions{Decimal: "."})
		if err != nil {
			return nil, err
		}
		for _, q := range questions {
			q.ID = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) + "-" + q.ID
			all = append(all, q)
		}
	}
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all, nil
}
