package main

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// A row starts with a rank and a puzzle, however they are separated and quoted.
var (
	row          = regexp.MustCompile(`^\W*(\d+)(?:\.0+)?"?\s*[,;\t|]\s*"?(\d{1,4}(?: \d{1,4}){3})\s*($|[",;\t|])`)
	looksLikeOne = regexp.MustCompile(`^\W*\d|\d \d+ \d+ \d`)
)

// puzzles returns ranks 901 to 1000, the ones that Yao et al. report on.
func puzzles(dir string) ([]string, error) {
	path := filepath.Join(dir, "tasks", "game24.csv")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var out []string
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n") {
		m := row.FindStringSubmatch(line)
		if m == nil && looksLikeOne.MatchString(line) {
			return nil, fmt.Errorf("%s, line %d: %.40q does not start with a rank and a puzzle, as in 901,4 5 6 10", path, i+1, line)
		}
		if m == nil {
			continue // a title, the header or a blank
		}
		if rank, _ := strconv.Atoi(m[1]); rank > 900 && rank <= 1000 {
			out = append(out, m[2])
		}
	}
	if len(out) == 0 {
		err = fmt.Errorf("%s has no ranks from 901 to 1000; it needs rows such as 901,4 5 6 10", path)
	}
	return out, err
}

// play solves one puzzle with no model, and counts each proposal and evaluation as
// a call. The evaluator is exact if noise is 0. Otherwise it says 0.7 for a state
// that can be solved and 0.3 for one that cannot, plus Gaussian noise.
func play(tree reasoning.TreeOfThought, puzzle string, noise float64, seed uint64) (solved bool, calls int) {
	var n atomic.Int64
	rng := func(key string) *rand.Rand {
		h := fnv.New64a()
		fmt.Fprint(h, puzzle, key)
		return rand.New(rand.NewPCG(seed, h.Sum64()))
	}
	tree.State = testkit.Game24State
	tree.Propose = func(_ context.Context, _ reasoning.Task, path []string) ([]string, error) {
		n.Add(1)
		moves := testkit.Game24Moves(puzzle, path)
		if tree.Branches == 1 && len(path) < 2 { // a chain takes a move blindly, but knows 24 when it sees it
			return []string{moves[rng(fmt.Sprint(path)).IntN(len(moves))]}, nil
		}
		return moves, nil
	}
	tree.Evaluate = func(_ context.Context, _ reasoning.Task, path []string) (float64, error) {
		if tree.Branches == 1 {
			return 1, nil
		}
		n.Add(1)
		truth := map[bool]float64{true: 1}[testkit.Game24Solvable(path)]
		if noise == 0 {
			return truth, nil
		}
		return 0.3 + 0.4*truth + noise*rng(testkit.Game24State(path)).NormFloat64(), nil
	}
	trace, err := (&reasoning.Engine{LLM: llmtest.New(nil)}).Solve(context.Background(), reasoning.Task{
		Question: puzzle, Strategy: tree, Verify: func(_ context.Context, r reasoning.Result) error { return testkit.Game24Check(puzzle, r.Answer) },
	})
	return err == nil && testkit.Game24Check(puzzle, trace.Answer) == nil, int(n.Load())
}

func measureSearch(w io.Writer, o options) error {
	all, err := puzzles(o.dir)
	if err != nil {
		return err
	}
	header(w, "Search", "Exact: solved", "calls", "Noise 0.2: solved", "calls", "Noise 0.4: solved", "calls")
	for _, mode := range []struct {
		name string
		tree reasoning.TreeOfThought
	}{
		{"One chain, no evaluator", reasoning.TreeOfThought{Branches: 1, MaxExpansions: 3}},
		{"Greedy, no backtracking", reasoning.TreeOfThought{Beam: 1, MaxExpansions: 3}},
		{"Breadth, beam 3", reasoning.TreeOfThought{}},
		{"Breadth, beam 5", reasoning.TreeOfThought{Beam: 5}},
		{"Depth", reasoning.TreeOfThought{Search: reasoning.SearchDepth}},
	} {
		fmt.Fprintf(w, "| %s |", mode.name)
		for _, noise := range []float64{0, 0.2, 0.4} {
			const seeds = 5
			var calls atomic.Int64
			solved := inParallel(seeds*len(all), func(i int) bool {
				ok, n := play(mode.tree, all[i/seeds], noise, uint64(i%seeds))
				calls.Add(int64(n))
				return ok
			})
			fmt.Fprintf(w, " %.1f%% | %.0f |", 100*share(solved), float64(calls.Load())/float64(len(solved)))
		}
		fmt.Fprintln(w)
	}
	return nil
}
