package main

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/scripts/internal/gym"
	"github.com/reasoning/reasoning/scripts/internal/jsonl"
)

type example struct {
	Request, Reply string
	Turns          []string
	line           int
}

// A kind says how a request is best answered.
type kind int

const (
	freeReply kind = iota
	inProse
	byProgram
)

// A source is requests of one kind. Its odd lines are for fitting and tuning.
type source struct {
	name string
	kind kind
	// weight is that of each request in the fit. Sources with few requests count for more.
	weight float64
	// reported sources keep their even lines for the figures.
	reported bool
	// forPrograms sources are left out of the model that tells problems from other requests.
	forPrograms bool
	examples    []example
}

func (s source) half(tuning bool) []example {
	return slices.DeleteFunc(slices.Clone(s.examples), func(e example) bool {
		return tuning != (e.line%2 == 1 || !s.reported)
	})
}

// These requests were written for this fit, by a model, to cover what the public data lacks.
var (
	//go:embed written-problems.txt
	writtenProblems string
	//go:embed written-computable.txt
	writtenComputable string
	//go:embed written-requests.txt
	writtenRequests string
	// These look like computable problems, and are not.
	//go:embed lookalike-problems.txt
	lookalikeProblems string
	//go:embed lookalike-requests.txt
	lookalikeRequests string
	// These are the last sentences of problems.
	//go:embed asks-for-working.txt
	asksForWorking string
	//go:embed asks-for-answer.txt
	asksForAnswer string
)

// The lines of the two files of everyday requests that are problems with one answer, or
// could be taken for one with good reason. They are model-labelled.
var (
	everydayProblems = []int{56, 107, 112, 128, 168, 226, 242, 265, 335, 366, 446, 484, 570, 628, 635, 641}
	chatProblems     = []int{21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40}
)

func loadSources(folder string) ([]source, error) {
	var errs []error
	keep := func(examples []example, err error) []example {
		errs = append(errs, err)
		return examples
	}
	tasks := func(pattern string) []example { return keep(loadQuestions(filepath.Join(folder, "tasks", pattern))) }
	everyday := keep(loadLines(filepath.Join(folder, "everyday.jsonl.gz")))
	chats := keep(loadLines(filepath.Join(folder, "tasks", "mt_bench.jsonl")))
	gymQuestions := func(group gym.Group) []example {
		questions, err := gym.Load(filepath.Join(folder, "tasks", "gym.jsonl.gz"), group)
		return keep(examplesOf(questions), err)
	}
	return []source{
		{name: "everyday", weight: 2, reported: true, examples: without(everyday, everydayProblems)},
		{name: "MT-Bench", weight: 2, reported: true, examples: without(chats, chatProblems)},
		{name: "written requests", weight: 3, examples: linesOf(writtenRequests)},
		{name: "written problems", kind: inProse, weight: 3, examples: linesOf(writtenProblems)},
		{name: "look-alike requests", forPrograms: true, weight: 3, examples: linesOf(lookalikeRequests)},
		{name: "look-alike problems", forPrograms: true, kind: inProse, weight: 3, examples: linesOf(lookalikeProblems)},
		{name: "written computable problems", forPrograms: true, kind: byProgram, weight: 3, examples: linesOf(writtenComputable)},
		{name: "Reasoning Gym, computable", forPrograms: true, kind: byProgram, weight: 1, examples: gymQuestions(gym.Computable)},
		{name: "Reasoning Gym, other", forPrograms: true, kind: inProse, weight: 1, examples: gymQuestions(gym.OtherForTuning)},
		{name: "GSM8K", kind: inProse, weight: 0.7, reported: true, examples: tasks("gsm8k.jsonl")},
		{name: "MATH-500", kind: inProse, weight: 2, reported: true, examples: tasks("math500.jsonl")},
		{name: "MGSM", kind: inProse, weight: 0.7, reported: true, examples: tasks("mgsm_*.tsv")},
		// Its authors ask that nothing be trained on it.
		{name: "BIG-Bench Hard", kind: inProse, reported: true, examples: tasks("bbh_*.json")},
		{name: "SVAMP", kind: inProse, reported: true, examples: tasks("svamp.jsonl")},
	}, errors.Join(errs...)
}

func without(examples []example, lines []int) []example {
	return slices.DeleteFunc(examples, func(e example) bool { return slices.Contains(lines, e.line) })
}

func linesOf(text string) (examples []example) {
	for line := range strings.Lines(text) {
		examples = append(examples, example{Request: strings.ReplaceAll(strings.TrimSpace(line), `\n`, "\n")})
	}
	return examples
}

func loadQuestions(pattern string) (examples []example, err error) {
	paths, _ := filepath.Glob(pattern) // the patterns are valid
	if len(paths) == 0 {
		return nil, fmt.Errorf("there is no %s; see docs/corpus.md for the layout", pattern)
	}
	for _, path := range paths {
		questions, err := eval.Load(path, eval.ReadOptions{Decimal: "."})
		if err != nil {
			return nil, err
		}
		examples = append(examples, examplesOf(questions)...)
	}
	return examples, nil
}

func examplesOf(questions []eval.Question) (examples []example) {
	for i, q := range questions {
		examples = append(examples, example{Request: q.Text, line: i + 1})
	}
	return examples
}

func loadLines(path string) ([]example, error) {
	examples, err := jsonl.Read[example](path)
	for i := range examples {
		e := &examples[i]
		if e.line = i + 1; len(e.Turns) > 0 {
			e.Request = e.Turns[0]
		}
	}
	return examples, err
}
