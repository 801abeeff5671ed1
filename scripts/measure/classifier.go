package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/ridge"
	"github.com/reasoning/reasoning/internal/saving"
	"github.com/reasoning/reasoning/llm/ollama"
)

// This file replays the local classifier in front of a strong model.

type message struct {
	modelRow
	text ridge.Text
}

func measureClassifier(w io.Writer, o options) error {
	messages, err := loadMessages(o)
	if err != nil {
		return err
	}
	header(w, "Fitted to", "Later calls", "Points", "Answers that differ", "Splits that keep to the limit")
	for _, byGold := range []bool{false, true} {
		splits := inParallel(o.splits, func(seed int) classified { return classify(shuffled(messages, seed), byGold) })
		if at := slices.IndexFunc(splits, func(c classified) bool { return c.err != nil }); at >= 0 {
			return splits[at].err
		}
		if byGold {
			writeClassified(w, "the gold labels", costRule, splits)
			continue
		}
		for _, limit := range []float64{0.01, 0.05} {
			rule := saving.Rule{MaxLoss: limit, MinSaving: costRule.MinSaving, Risk: costRule.Risk, Unlabelled: true}
			writeClassified(w, fmt.Sprintf("its own answers, at most %.0f%% differ", 100*limit), rule, splits)
		}
	}
	return nil
}

func loadMessages(o options) ([]message, error) {
	recorded, err := load[modelRow](o.dir, "models/banking77-gpt4")
	messages, texts := make([]message, len(recorded)), make([]string, len(recorded))
	for i, r := range recorded {
		messages[i], texts[i] = message{r, ridge.Text{Text: r.Text}}, r.Text
	}
	if err != nil || o.embedder == "" {
		return messages, err
	}
	embedder := ollama.New(ollama.Config{BaseURL: os.Getenv("OLLAMA_HOST"), Model: o.embedder})
	vectors, err := reasoning.NewEmbeddings(embedder).Embed(context.Background(), texts)
	for i, vector := range vectors {
		messages[i].text.Vector = vector
	}
	return messages, err
}

// classified has the messages that a classifier was not fitted to, graded in two ways.
type classified struct {
	byGold, byStrong []saving.Row
	chosenOn         int
	err              error
}

func classify(messages []message, fitsToGold bool) (c classified) {
	fitted := min(1500, len(messages)/2)
	texts, labels := make([]ridge.Text, fitted), make([]string, fitted)
	for i, m := range messages[:fitted] {
		if texts[i], labels[i] = m.text, m.Answer; fitsToGold {
			labels[i] = m.Gold
		}
	}
	model, err := ridge.Fit(texts, labels)
	if err != nil {
		return classified{err: err}
	}
	c.chosenOn = fitted / 3
	for _, m := range messages[fitted:] {
		label, margin, _ := model.Label(m.text) // the vectors are of one size
		row := func(right string) saving.Row {
			return saving.Row{{Answer: 1, Right: m.Answer == right, Cost: 1}, {Answer: 1, Right: label == right, Confidence: margin}}
		}
		c.byGold, c.byStrong = append(c.byGold, row(m.Gold)), append(c.byStrong, row(m.Answer))
	}
	return c
}

func writeClassified(w io.Writer, name string, rule saving.Rule, splits []classified) {
	var accuracy, agreement []saving.Score
	for _, c := range splits {
		seen := c.byGold[:c.chosenOn]
		if rule.Unlabelled {
			seen = c.byStrong[:c.chosenOn]
		}
		accuracy = append(accuracy, scoreOfChoice(rule, seen, c.byGold[c.chosenOn:]))
		agreement = append(agreement, scoreOfChoice(rule, seen, c.byStrong[c.chosenOn:]))
	}
	limited := accuracy
	if rule.Unlabelled {
		limited = agreement
	}
	fmt.Fprintf(w, "| %s | %.0f%% | %+.1f | %.1f%% | %.0f%% |\n", name, meanCost(accuracy), meanPoints(accuracy), 0-meanPoints(agreement),
		100*shareOf(limited, func(s saving.Score) bool { return s.Loss() <= rule.MaxLoss }))
}
