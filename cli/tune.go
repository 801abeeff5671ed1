package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/tune"
)

type tuneFlags struct {
	*common
	questionFlags
	tuner         tune.Tuner
	split         tune.SplitOptions
	goal          string
	cost          costFlags
	testFile, out string
	fresh         bool
	folder        *folder
}

func (c *common) tune() *cobra.Command {
	t := &tuneFlags{common: c}
	cmd := &cobra.Command{
		Use:   "tune FILE",
		Short: "Learn from your own rows how to be right more often, or to pay less",
		Long: "Learn from the labelled questions of a file, as reason eval reads it. It tries the nearest\n" +
			"examples, rewritten instructions and other strategies, and keeps what wins on validation rows.\n" +
			"If that is measurably better on test rows, it writes a configuration. Each result is saved as\n" +
			"it comes, so the same command goes on from where it stopped.\n\n" +
			"With --for cost, it looks for a cheaper way to the answers of the configuration's model:\n" +
			"cheaper models, a cap on thinking, or a local classifier. The file then needs no answers.",
		Example: `  reason tune tickets.csv --max-error 10% --budget-calls 5000
  reason tune tickets.csv --for cost --config reason.yaml --models small,medium
  reason ask --config tickets.tune/reason.yaml "Where is my card?"`,
		Args: cobra.ExactArgs(1), RunE: t.run,
	}
	f := cmd.Flags()
	f.StringVarP(&t.out, "out", "o", "", "the `folder` to write to (default: the file's name with .tune, here)")
	f.StringVar(&t.goal, "for", "accuracy", "what to tune for: accuracy or cost")
	f.BoolVar(&t.tuner.NoClassifier, "no-classifier", false, "try no local classifier for class labels")
	t.cost.addTo(cmd)
	f.BoolVar(&t.fresh, "fresh", false, "ask everything again; the earlier results are kept under another name")
	f.IntVarP(&t.limit, "limit", "n", 0, "use only the first so many rows")
	f.Uint64Var(&t.split.Seed, "seed", 1, "the seed of the splits")
	f.IntVar(&t.split.Validation, "validation-rows", 0, "how many rows decide what is kept (default: a fifth, up to 200)")
	f.IntVar(&t.split.Test, "test-rows", 0, "how many rows are kept for the test (default: a quarter, up to 500)")
	f.StringVar(&t.testFile, "test", "", "a `file` of rows for the test, in place of those")
	f.StringSliceVarP(&t.tuner.Strategies, "strategy", "s", nil,
		"the strategy to begin with, and others to try (default direct,cot for class labels, else auto,direct,cot,consistency)")
	f.IntSliceVar(&t.tuner.ExampleCounts, "examples", nil, "the numbers of examples to try, or 0 for none (default 8,16,32 for class labels, else 2,4,8)")
	f.StringVar(&c.embeddingModel, "embedding-model", "", "the `model` that compares questions by meaning, for examples and the classifier (default: none; their words are compared)")
	f.IntVar(&t.tuner.MaxRewrites, "rewrites", 8, "the most times that the instructions are rewritten")
	f.StringSliceVar(&t.tuner.PromptNames, "prompt", nil, "prompts to rewrite too, by their names in reason prompts")
	f.StringVar(&t.tuner.RewriterModel, "rewriter", "", "the `model` that rewrites (default: the one that answers)")
	f.IntVar(&t.tuner.Budget.MaxCalls, "budget-calls", 0, "the most model calls in all")
	f.IntVar(&t.tuner.Budget.MaxTokens, "budget-tokens", 0, "the most tokens in all, in and out")
	f.Float64Var(&t.tuner.Budget.MaxCost, "budget-cost", 0, "the most cost in all; needs prices")
	cmd.MarkFlagsMutuallyExclusive("test", "test-rows")
	t.addQuestionFlags(cmd)
	c.addRunFlags(cmd)
	return cmd
}

func (t *tuneFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(t.check(), t.checkGoal(cmd)); err != nil {
		return err
	}
	split := tune.Split
	if t.goal == "cost" {
		split, t.read.Unlabelled = tune.SplitForCost, true
	}
	questions, err := t.load(cmd, args[0])
	if err == nil && t.testFile != "" {
		t.split.TestRows, err = t.load(cmd, t.testFile)
	}
	if err != nil {
		return err
	}
	splits, err := split(t.limited(questions), t.split)
	if err != nil {
		return usageError(err)
	}
	t.out = cmp.Or(t.out, baseName(args[0])+".tune")
	t.measures = true
	return t.start(cmd, func(ctx context.Context, s *session) error {
		return t.search(ctx, s, splits, newFileWriter(cmd, "tune", append(s.file.Paths(), args[0], t.testFile)...))
	})
}

func (t *tuneFlags) search(ctx context.Context, s *session, splits tune.Splits, writer *fileWriter) error {
	if s.Tuning != nil {
		return usagef("the configuration has a tuning already, which may have seen the test rows; tune from one that has none")
	}
	tuner, err := t.tunerFor(s)
	if err != nil {
		return err
	}
	if t.folder, err = openFolder(writer, s.screen, t.out, configName, tuningName, pageName, splitsName, differingName, rewritesName); err != nil {
		return err
	}
	unlock, err := files.Lock(t.folder.path(tuningName))
	if err != nil {
		return err
	}
	defer unlock() //nolint:errcheck // the lock ends with the process in any case
	if t.fresh {
		if err := t.folder.setAside(rewritesName); err != nil {
			return err
		}
	}
	if err := t.showSplits(s, splits); err != nil {
		return err
	}

	var progress *bar
	tuner.OnProgress = func(trial string, done, total int) {
		if done == 1 {
			progress = newBar(s.screen, total)
			progress.title = trial + ": "
		}
		progress.add(false)
		if done == total {
			progress.end()
		}
	}
	tuner.OnTrial = func(trial tune.Trial) { s.result(false, trial.String()) }
	if t.goal == "cost" {
		return t.searchForCost(ctx, s, tuner, splits)
	}
	report, err := tuner.Run(ctx, splits)
	if err != nil {
		return err
	}
	s.result(false, "\n"+report.String())
	return t.write(s, splits, report)
}

func (t *tuneFlags) tunerFor(s *session) (tuner tune.Tuner, err error) {
	tuner = t.tuner
	tuner.Engine, tuner.Setup, tuner.Dir = s.Engine, s.Fingerprint, t.out
	tuner.Judge, tuner.Parallel = t.chosenJudge(), t.parallel
	tuner.MaxError, tuner.Risk = float64(t.maxError), float64(t.risk)
	tuner.MaxRewrites = cmp.Or(tuner.MaxRewrites, -1)
	if len(tuner.ExampleCounts) == 1 && tuner.ExampleCounts[0] == 0 {
		tuner.ExampleCounts = []int{}
	}
	tuner.Strategies, err = s.strategies(tuner.Strategies)
	return tuner, err
}

// showSplits says how the rows are split, and writes where each has gone.
func (t *tuneFlags) showSplits(s *session, splits tune.Splits) error {
	path, err := t.folder.put(splitsName, keepMoreRows(splits), func(w io.Writer) error { return writeSplits(w, splits) })
	if err != nil {
		return err
	}
	s.result(false, fmt.Sprintf("With the seed %d: %v; see %s", splits.Seed, splits, path))
	s.preview(splits.Validation[0])
	return nil
}

// keepMoreRows keeps the files of a run that had more rows than splits.
func keepMoreRows(splits tune.Splits) func(pathFunc) error {
	return func(path pathFunc) error {
		earlier, _ := os.ReadFile(path(splitsName)) // with none, there is nothing to keep
		return keepLarger(path(splitsName), bytes.Count(earlier, []byte("\n")), len(splits.Train)+len(splits.Validation)+len(splits.Test))
	}
}

func writeSplits(w io.Writer, splits tune.Splits) error {
	var lines []map[string]string
	for i, rows := range [][]eval.Question{splits.Train, splits.Validation, splits.Test} {
		for _, q := range rows {
			lines = append(lines, map[string]string{"split": []string{"train", "validation", "test"}[i], "id": q.ID, "question": q.Text, "answer": q.Answer})
		}
	}
	return writeLines(w, lines)
}

func (t *tuneFlags) write(s *session, splits tune.Splits, report *tune.Report) error {
	if report.Test != nil {
		page, err := t.folder.put(pageName, keepMoreRows(splits), report.Test.WriteHTML)
		if err != nil {
			return err
		}
		s.notef("report of the test: %s", page)
	}
	if err := t.writeTuning(s, report.Tuning, report.String()); err != nil {
		return err
	}
	if report.PromiseErr != nil {
		return fmt.Errorf("it has no guarantee of %v errors, and so no threshold", &t.maxError)
	}
	return nil
}

// writeTuning writes a tuning, unless it is nil, and a configuration that opens with the summary.
func (t *tuneFlags) writeTuning(s *session, tuning *tune.Tuning, summary string) error {
	if tuning == nil {
		if _, err := os.Stat(t.folder.path(tuningName)); err == nil {
			s.notef("%s and reason.yaml beside it are from an earlier run, whose splits may have been others", t.folder.path(tuningName))
		}
		return nil
	}
	keepBetter := func(path pathFunc) error {
		earlier, _ := tune.Load(path(tuningName)) // with none, there is nothing to keep
		if earlier == nil {
			return nil
		}
		if hasPromise(earlier) && !hasPromise(tuning) {
			return fmt.Errorf("%s has a threshold from --max-error", path(tuningName))
		}
		return keepLarger(path(tuningName), len(earlier.Seen), len(tuning.Seen))
	}
	path, err := t.folder.place(keepBetter, configName, tuningName)
	if err != nil {
		return err
	}

	tuning.Model = s.Models.OnServer(tuning.Model)
	if tuning.Fit != nil {
		s.useServersNames(tuning.Fit)
	}
	r := t.recommendation(s, "Written by reason tune.\n"+summary)
	if tuning.Plan != nil {
		for _, source := range append(slices.Clip(tuning.Plan.First), tuning.Plan.Then) {
			r.OtherModels = append(r.OtherModels, source.Model)
		}
	}
	r.Tuning, r.TuningHasRoutes, r.TuningHasThreshold = filepath.Base(path(tuningName)), tuning.Fit != nil, tuning.Vote != nil || tuning.Fit != nil && tuning.Fit.Promise != nil
	text, err := s.file.Recommend(r)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.folder.writeJSON(path(tuningName), tuning), t.folder.write(path(configName), text)); err != nil {
		return err
	}
	s.notef("tuned configuration: %s (for --config), and %s beside it (for tune.Load)", path(configName), r.Tuning)
	return nil
}

func hasPromise(t *tune.Tuning) bool { return t.Fit != nil && t.Fit.Promise != nil }
