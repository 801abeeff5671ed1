package reasoning

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/llm"
)

// TreeOfThought searches a tree of partial solutions (Yao et al. 2023). It proposes
// a few next thoughts, judges each, prunes the poor ones and goes on from the best.
// The best path is then written up as the answer. With the defaults that takes at
// most 29 calls in 7 waves, unless it has to backtrack.
//
// A thought with wrong arithmetic is pruned without a call. With Task.Verify, a
// result that passes ends the search, and one that fails sends it back to the
// branches that it had set aside. If every branch is pruned, it asks each parent
// once for other thoughts before it gives up, with [ErrUnsure].
//
// The trace ends with a step of kind [StepTree], which holds every thought.
type TreeOfThought struct {
	// Search is the order of the search. Default: [SearchBreadth].
	Search Search
	// Branches is the number of thoughts to propose from each. Default 3.
	Branches int
	// Depth is the most thoughts on a path. Default 3.
	Depth int
	// Beam is how many thoughts of a level a breadth-first search goes on from.
	// Default: Branches.
	Beam int
	// PruneBelow is the least score that survives. Default 0.3; negative: all do. A
	// thought whose score is unknown survives, and comes after those with one.
	PruneBelow float64
	// MaxExpansions limits how many thoughts are extended or written up, and so
	// the backtracking. Default: three times what a straight search needs;
	// negative: only the budget does.
	MaxExpansions int

	// Sample draws each thought with a call of its own, instead of all in one.
	Sample bool
	// Votes, if above zero, is how many times the judge votes for the best thought of
	// a level, instead of scoring each. The shares rank the thoughts and prune none.
	Votes int
	// JudgeLLM and JudgeModel choose the judge. Default: the model in use.
	JudgeLLM   llm.LLM
	JudgeModel string
	// Of writes up the best path, which it gets in Task.Notes. Default: one call,
	// or [ReAct] if the task has tools.
	Of Strategy

	// Propose, if set, replaces the model as the source of next thoughts. A thought
	// that announces an answer, as "Answer: 24" does, ends its path.
	Propose func(ctx context.Context, task Task, path []string) ([]string, error)
	// Evaluate, if set, replaces the judge and the check of arithmetic. It returns
	// a score from 0 to 1, or NaN. Both functions are called concurrently.
	Evaluate func(ctx context.Context, task Task, path []string) (float64, error)
	// State names where a path has got to. Paths of equal length and state are merged,
	// and judged once. Default: its thoughts, whatever their order, case and spacing.
	State func(path []string) string

	// ProposeTemplate takes {question}, {path} and {n}, and must ask for a list.
	// ScoreTemplate takes {question} and {path}, and must ask for a score as that of
	// [Judged] does. VoteTemplate takes {question} and {choices}, and must ask for
	// the number of one.
	ProposeTemplate, ScoreTemplate, VoteTemplate string
}

// A Search is an order in which to search a tree.
type Search string

// The orders of search.
const (
	SearchBreadth Search = "breadth" // level by level, keeping a beam
	SearchDepth   Search = "depth"   // the best child first, backtracking from dead ends
)

// Name returns "tot".
func (TreeOfThought) Name() string { return "tot" }

// Solve implements [Strategy].
func (t TreeOfThought) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, t.solve)
}

func (t TreeOfThought) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	t, err := t.withDefaults()
	if err != nil {
		return Result{}, err
	}
	prompts, err := prompt.From(run).With(
		prompt.Override{Name: "tot.propose", Template: t.ProposeTemplate},
		prompt.Override{Name: "tot.score", Template: t.ScoreTemplate},
		prompt.Override{Name: "tot.vote", Template: t.VoteTemplate},
	)
	if err != nil {
		return Result{}, err
	}
	writer := run.With(CallSettings{}) // a copy, which goes on streaming
	if task.Verify != nil {
		writer = writer.WithDrafts()
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}

	s := &search{TreeOfThought: t, run: run, writer: writer, prompts: prompts, task: task}
	s.root, s.seen = &thought{}, map[string]bool{}
	result, err := s.search(ctx)
	summary := "nothing was verified"
	if task.Verify != nil && err == nil {
		summary = "the answer is verified"
	}
	run.Note(Step{Kind: StepTree, Text: summary, Steps: s.root.steps()})
	return result, err
}

func (t TreeOfThought) withDefaults() (TreeOfThought, error) {
	t.Search = cmp.Or(t.Search, SearchBreadth)
	t.Branches = cmp.Or(t.Branches, 3)
	t.Depth = cmp.Or(t.Depth, 3)
	t.Beam = cmp.Or(t.Beam, t.Branches)
	t.PruneBelow = cmp.Or(t.PruneBelow, 0.3)
	t.MaxExpansions = cmp.Or(t.MaxExpansions, 3*(1+t.Beam*t.Depth))

	sized := min(t.Branches, t.Depth, t.Beam) >= 1 && max(t.Branches, t.Votes) <= 1000
	if !sized || t.Search != SearchBreadth && t.Search != SearchDepth {
		return t, errors.New("reasoning: TreeOfThought needs Branches (up to 1000), Depth and Beam above zero, " +
			"and SearchBreadth or SearchDepth")
	}
	if t.MaxExpansions < 0 {
		t.MaxExpansions = math.MaxInt
	}
	if t.Search == SearchDepth {
		t.Beam = 1
	}
	return t, nil
}
