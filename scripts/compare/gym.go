package main

import (
	"context"
	"math"
	"math/big"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/scripts/internal/gym"
)

// This file has the questions of Reasoning Gym, in two sets: those that a program can compute, and the rest.

// computableSet has the kinds that gym.py writes. All those of the corpus are for tuning.
func computableSet() (set, error) {
	if *tune {
		return gymSet("computable", *tasks, "gym.jsonl.gz", gym.Computable)
	}
	return gymSet("computable", *out, "gym-new.jsonl", gym.Computable)
}

func otherSet() (set, error) {
	if *tune {
		return gymSet("other", *tasks, "gym.jsonl.gz", gym.OtherForTuning)
	}
	return gymSet("other", *tasks, "gym.jsonl.gz", gym.OtherForReport)
}

func gymSet(name, folder, file string, group gym.Group) (set, error) {
	questions, err := gym.Load(filepath.Join(folder, file), group)
	return set{name: name, questions: questions, strategies: []string{"bare", "program", "auto"}, grade: gradeLeniently}, err
}

var (
	aClauseEnd  = regexp.MustCompile(`\n|[=:]| is | are `)
	aLatexRatio = regexp.MustCompile(`\\[dt]?frac\{(\d+)\}\{(\d+)\}`)
	aPower      = regexp.MustCompile(`(\d+)\^\{?(\d)\}?`)
	aNumber     = regexp.MustCompile(`(- ?)?(0x[\da-f]+|\d+(\.\d+)?(e[-+]?\d+|/\d+)?)`)
	aWord       = regexp.MustCompile(`[\pL-]+`)
)

// gradeLeniently passes a reply that ends in the right values, however it writes them. The bare call
// is told no format, and must not lose by its wording.
func gradeLeniently(_ context.Context, q eval.Question, trace *reasoning.Trace) (bool, error) {
	if reasoning.SameAnswer(trace.Answer, q.Answer, reasoning.Format{}) {
		return true, nil
	}
	gold, reply := strings.ToLower(q.Answer), strings.ToLower(trace.Text)
	if words := aWord.FindAllString(gold, -1); !aNumber.MatchString(gold) {
		return endsInWords(reply, words), nil
	}

	const closingClauses = 3
	var clauses [][]string
	for _, clause := range aClauseEnd.Split(reply, -1) {
		if numbers := numbersIn(clause); numbers != nil {
			clauses = append(clauses, numbers)
		}
	}
	want := numbersIn(gold)
	if len(want) == 1 && len(gold) > longestExact && isNear(numbersIn(strings.ToLower(trace.Answer)), want[0]) {
		return true, nil
	}
	if len(want) == 1 && trace.Answer != trace.Text { // one number may be right by chance, so it must be the answer
		parts := aClauseEnd.Split(strings.ToLower(trace.Answer), -1)
		clauses = [][]string{numbersIn(parts[len(parts)-1])}
	}
	clauses = append(clauses[max(0, len(clauses)-closingClauses):], numbersIn(strings.ToLower(trace.Answer)))
	return slices.ContainsFunc(clauses, func(numbers []string) bool { return slices.Equal(numbers, want) }), nil
}

// longestExact is the length of a gold answer above which it is a float in full, of which the question asks for three figures.
const longestExact = 16

func isNear(numbers []string, want string) bool {
	if len(numbers) != 1 {
		return false
	}
	valueOf := func(number string) float64 {
		exact, ok := new(big.Rat).SetString(number)
		if !ok {
			return math.NaN()
		}
		value, _ := exact.Float64()
		return value
	}
	return math.Abs(valueOf(numbers[0])/valueOf(want)-1) < 0.005
}

// endsInWords reports whether a reply last has some words in their order. A single one must be in its last line.
func endsInWords(reply string, want []string) bool {
	if len(want) == 1 {
		return slices.Contains(aWord.FindAllString(reply[strings.LastIndexByte(reply, '\n')+1:], -1), want[0])
	}
	written := slices.DeleteFunc(aWord.FindAllString(reply, -1), func(word string) bool { return !slices.Contains(want, word) })
	return slices.Equal(written[max(0, len(written)-len(want)):], want)
}

// numbersIn returns the numbers of a text in one spelling, with a power written out as its factors.
func numbersIn(text string) (numbers []string) {
	text = aPower.ReplaceAllStringFunc(aLatexRatio.ReplaceAllString(text, "$1/$2"), func(power string) string {
		parts := aPower.FindStringSubmatch(power)
		times, _ := strconv.Atoi(parts[2])
		return strings.Repeat(parts[1]+" ", times)
	})
	for _, written := range aNumber.FindAllString(text, -1) {
		written = strings.ReplaceAll(written, " ", "")
		if n, ok := new(big.Rat).SetString(written); ok && !strings.Contains(written, "/") { // a fraction must be reduced
			written = n.RatString()
		}
		numbers = append(numbers, written)
	}
	return numbers
}
