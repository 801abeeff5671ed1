// Package gym reads questions of Reasoning Gym, and tells the kinds that a program can compute from the rest.
package gym

import (
	"maps"
	"slices"

	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/scripts/internal/jsonl"
)

// A Group is some kinds of question.
type Group int

// The groups. The other kinds take reading or judgement, and little computing.
const (
	Computable Group = iota
	OtherForTuning
	OtherForReport
)

var groups = map[string]Group{
	"aiw": OtherForTuning, "family_relationships": OtherForTuning, "number_sequence": OtherForTuning,
	"color_cube_rotation": OtherForReport, "gsm_symbolic": OtherForReport, "syllogism": OtherForReport,
}

// Load returns the questions of a group in a file. The kinds take turns, so that a limit cuts them all alike.
func Load(path string, group Group) ([]eval.Question, error) {
	rows, err := jsonl.Read[struct{ ID, Kind, Question, Answer string }](path)
	byKind := map[string][]eval.Question{}
	for _, row := range rows {
		if groups[row.Kind] == group {
			byKind[row.Kind] = append(byKind[row.Kind], eval.Question{ID: row.ID, Text: row.Question, Answer: row.Answer})
		}
	}

	var questions []eval.Question
	kinds := slices.Sorted(maps.Keys(byKind))
	for turn := range rows {
		for _, kind := range kinds {
			if turn < len(byKind[kind]) {
				questions = append(questions, byKind[kind][turn])
			}
		}
	}
	return questions, err
}
