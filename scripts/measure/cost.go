package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/saving"
)

// This file replays the choice of reason tune --for cost on tables of many models' answers.

type modelRow struct {
	ID, Model, Answer, Gold, Text string
	Right, In, Out, Sample        int
	USD                           float64
}

func (r modelRow) check() error {
	if r.ID == "" || r.Model == "" {
		return errors.New(`it needs "id" and "model"`)
	}
	return nil
}

// costRule has the command's defaults.
var costRule = saving.Rule{MaxLoss: 0.01, MinSaving: 0.5, Risk: 0.1}

func measureCost(w io.Writer, o options) error {
	paths, err := filepath.Glob(filepath.Join(o.dir, "models", "*.jsonl*"))
	if err != nil {
		return err
	}
	header(w, "Table", "Strong model", "Rows to choose on", "Splits with a saving", "Cost", "Points", "Splits within a point")
	var all []saving.Score
	for _, path := range paths {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		recorded, err := load[modelRow](filepath.Dir(path), name)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(recorded, func(r modelRow) bool { return r.Answer != "" && r.USD > 0 }) {
			continue
		}
		strong, rows := tableOf(name, recorded)
		chosenOn := 300
		if len(rows) < 400 {
			chosenOn = len(rows) / 2
		}
		scores := inParallel(o.splits, func(seed int) saving.Score {
			dealt := shuffled(rows, seed)
			return scoreOfChoice(costRule, dealt[:chosenOn], dealt[chosenOn:])
		})
		all = append(all, scores...)
		fmt.Fprintf(w, "| %s | %s | %d | %.0f%% | %.0f%% | %+.1f | %.0f%% |\n", name, strong, chosenOn,
			100*shareOf(scores, func(s saving.Score) bool { return s.Saving() != 0 }), meanCost(scores), meanPoints(scores), withinAPoint(scores))
	}
	fmt.Fprintf(w, "| all | | | | | | %.1f%% |\n", withinAPoint(all))
	return nil
}

// scoreOfChoice returns how the plan that is chosen on some rows does on others. With none, the strong model stays.
func scoreOfChoice(rule saving.Rule, chosenOn, others []saving.Row) saving.Score {
	if best, _ := rule.Choose(chosenOn); best != nil {
		return best.Plan.Score(others)
	}
	return saving.Score{Rows: len(others), Cost: 1, StrongCost: 1}
}

// tableOf returns the questions that every model has answered, by their first samples.
func tableOf(name string, recorded []modelRow) (strong string, rows []saving.Row) {
	byQuestion, byModel := map[string]map[string]modelRow{}, map[string][]modelRow{}
	for _, r := range slices.DeleteFunc(recorded, func(r modelRow) bool { return r.Sample > 0 }) {
		if byQuestion[r.ID] == nil {
			byQuestion[r.ID] = map[string]modelRow{}
		}
		byQuestion[r.ID][r.Model], byModel[r.Model] = r, append(byModel[r.Model], r)
	}
	accuracy := func(model string) float64 {
		return shareOf(byModel[model], func(r modelRow) bool { return r.Right == 1 })
	}
	models := slices.Sorted(maps.Keys(byModel))
	slices.SortStableFunc(models, func(a, b string) int { return cmp.Compare(accuracy(b), accuracy(a)) })
	if at := slices.Index(models, "claude-3.5-sonnet"); name == "gsm8k" && at > 0 { // which published savings are against
		models[0], models[at] = models[at], models[0]
	}

	outputPrice := outputPriceOf(byModel[models[0]])
	for _, id := range slices.Sorted(maps.Keys(byQuestion)) {
		if len(byQuestion[id]) < len(models) {
			continue
		}
		var row saving.Row
		var answers []string
		for _, model := range models {
			r := byQuestion[id][model]
			o := saving.Outcome{Right: r.Right == 1, Cost: r.USD, OutputTokens: r.Out}
			if answers = append(answers, r.Answer); r.Answer != "" {
				o.Answer = 1 + slices.IndexFunc(answers, func(other string) bool {
					return other == r.Answer || reasoning.SameAnswer(other, r.Answer, reasoning.Format{})
				})
			}
			row = append(row, o)
		}
		row[saving.Strong].OutputCost = outputPrice * float64(row[saving.Strong].OutputTokens)
		rows = append(rows, row)
	}
	return models[0], rows
}

// outputPriceOf finds what a token of output costs, by least squares on a model's bills.
func outputPriceOf(rows []modelRow) float64 {
	var inIn, inOut, outOut, inUSD, outUSD float64
	for _, r := range rows {
		in, out := float64(r.In), float64(r.Out)
		inIn, inOut, outOut, inUSD, outUSD = inIn+in*in, inOut+in*out, outOut+out*out, inUSD+in*r.USD, outUSD+out*r.USD
	}
	return (outUSD*inIn - inUSD*inOut) / cmp.Or(outOut*inIn-inOut*inOut, 1)
}

func shuffled[T any](rows []T, seed int) []T {
	rows = slices.Clone(rows)
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

func average[T any](all []T, value func(T) float64) (mean float64) {
	for _, one := range all {
		mean += value(one)
	}
	return mean / float64(len(all))
}

func shareOf[T any](all []T, is func(T) bool) float64 {
	return float64(len(slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !is(one) }))) / float64(len(all))
}

func meanCost(scores []saving.Score) float64 {
	return average(scores, func(s saving.Score) float64 { return 100 - 100*s.Saving() })
}

func meanPoints(scores []saving.Score) float64 {
	return average(scores, func(s saving.Score) float64 { return -100 * s.Loss() })
}

func withinAPoint(scores []saving.Score) float64 {
	return 100 * shareOf(scores, func(s saving.Score) bool { return s.Loss() <= 0.01 })
}
