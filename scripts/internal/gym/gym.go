// Package gym reads the questions of Reasoning Gym, and keeps the kinds to tune on apart from those to report on.
package gym

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/scripts/internal/jsonl"
)

// A Group is some kinds of question.
type Group bool

// The groups.
const (
	Computable Group = true
	Other      Group = false
)

// otherKinds take reading or judgement, and little computing.
var otherKinds = []string{"aiw", "color_cube_rotation", "family_relationships", "gsm_symbolic", "number_sequence", "syllogism"}

// A Half is every second kind of a group, in alphabetical order.
type Half int

// The halves.
const (
	ForTuning Half = iota
	ForReport
)

// Load returns a half of a group. The kinds take turns, so that a limit cuts them all alike.
func Load(folder string, group Group, half Half) ([]eval.Question, error) {
	rows, err := jsonl.Read[struct{ ID, Kind, Question, Answer string }](filepath.Join(folder, "gym.jsonl.gz"))
	byKind := map[string][]eval.Question{}
	for _, row := range rows {
		if slices.Contains(otherKinds, row.Kind) == (group == Other) {
			byKind[row.Kind] = append(byKind[row.Kind], eval.Question{ID: row.ID, Text: row.Question, Answer: row.Answer})
		}
	}

	var questions []eval.Question
	kinds := slices.Sorted(maps.Keys(byKind))
	for turn := range rows {
		for i, kind := range kinds {
			if Half(i%2) == half && turn < len(byKind[kind]) {
				questions = append(questions, byKind[kind][turn])
			}
		}
	}
	return questions, err
}
