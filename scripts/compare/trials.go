package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/scripts/internal/jsonl"
)

// This file tries search and least-to-most on the kinds of task that their papers used.
// Each has a rival made of bare calls, which may spend as much and has the same check.

// A check says what is wrong with a reply to a question.
type check func(ctx context.Context, question string, reply reasoning.Result) error

// verifying returns s with the check as its Verify, within a budget.
func (c check) verifying(s reasoning.Strategy, budget reasoning.Budget) reasoning.Strategy {
	return reasoning.StrategyFunc("verified", func(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
		task.Budget = budget
		task.Verify = func(ctx context.Context, reply reasoning.Result) error { return c(ctx, task.Question, reply) }
		return run.Delegate(ctx, s, task)
	})
}

func (c check) grade(ctx context.Context, q eval.Question, trace *reasoning.Trace) (bool, error) {
	// Verify has seen the working too, which a trace does not hold as one text.
	hasPassed := trace.Confidence.Basis == reasoning.BasisVerifier && trace.Confidence.Value == 1
	return hasPassed || c(ctx, q.Text, reasoning.Result{Answer: trace.Answer, Text: trace.Text}) == nil, nil
}

const puzzleQuestion = "Use the numbers %s and + - * / to make 24, with each number used once. End with one expression."

func game24Set() (set, error) {
	rows, err := eval.Load(filepath.Join(*tasks, "game24.csv"), eval.ReadOptions{QuestionColumn: "Puzzles", AnswerColumn: "Rank"})
	if err != nil {
		return set{}, err
	}
	if len(rows) < 1000 {
		return set{}, errors.New("game24.csv needs the ranks from 1 to 1000; see docs/corpus.md")
	}
	if *tune {
		rows = rows[800:900]
	} else {
		rows = rows[900:1000]
	}
	var questions []eval.Question
	for _, row := range rows {
		questions = append(questions, eval.Question{ID: row.Answer, Text: fmt.Sprintf(puzzleQuestion, row.Text), Answer: "24"})
	}
	budget := reasoning.Budget{MaxTokens: 5000}
	return set{
		name:       "game24",
		questions:  questions,
		strategies: []string{"bare", "bare-again", "search"},
		own: map[string]reasoning.Strategy{
			"bare-again": check(makes24).verifying(reasoning.BestOf{Of: reasoning.Bare{}, N: 7}, budget),
			"search":     check(makes24).verifying(reasoning.TreeOfThought{}, budget),
		},
		grade: check(makes24).grade,
	}, nil
}

var (
	puzzleNumbers = regexp.MustCompile(`\d+( \d+){3}`)
	expression    = regexp.MustCompile(`[\d(][\d ()+*/-]+[\d)]`)
	fraction      = regexp.MustCompile(`\\d?frac\{([^{}]*)\}\{([^{}]*)\}`)
	plainSigns    = strings.NewReplacer(`\times`, "*", `\cdot`, "*", "×", "*", `\div`, "/", "÷", "/", "−", "-",
		`\left`, "", `\right`, "", `\(`, ";", `\)`, ";", "**", ";")
)

// makes24 passes a reply that has a right expression anywhere, so that no side loses by its wording.
func makes24(_ context.Context, question string, reply reasoning.Result) error {
	puzzle := puzzleNumbers.FindString(question)
	text := fraction.ReplaceAllString(plainSigns.Replace(reply.Working+"\n"+reply.Text), "(($1)/($2))")
	failure := errors.New("there is no expression")
	for _, found := range expression.FindAllString(text, -1) {
		if failure = testkit.Game24Check(puzzle, found); failure == nil {
			return nil
		}
	}
	return failure
}

// longSet has the questions of GSM8K whose published solutions have the most steps.
func longSet() (set, error) {
	path := filepath.Join(*tasks, "gsm8k.jsonl")
	questions, err := eval.Load(path, eval.ReadOptions{Decimal: "."})
	if err != nil {
		return set{}, err
	}
	solved, err := jsonl.Read[struct{ Question, Answer string }](path)
	if err != nil {
		return set{}, err
	}
	steps := map[string]int{}
	for _, row := range solved {
		steps[strings.TrimSpace(row.Question)] = strings.Count(row.Answer, "\n")
	}
	slices.SortStableFunc(questions, func(a, b eval.Question) int { return cmp.Compare(steps[b.Text], steps[a.Text]) })
	return set{
		name:       "long",
		questions:  questions,
		strategies: []string{"bare", "bare-vote", "leasttomost"},
		own:        map[string]reasoning.Strategy{"bare-vote": reasoning.SelfConsistency{Of: reasoning.Bare{}, MaxSamples: 3}},
	}, nil
}
