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
const tuningShare = 60

// turns says from which source each of five questions comes. MATH-500 has one, since its
// replies take as many tokens as those of the other two together.
var turns = [...]int{0, 1, 2, 0, 2}

// mixedQuestions returns n questions from GSM8K, MATH-500 and BIG-Bench Hard.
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
		from := turns[i%len(turns)]
		if len(sources[from]) == 0 {
			break
		}
		mixed = append(mixed, sources[from][0])
		sources[from] = sources[from][1:]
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
