package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/textutil"
)

type evalFlags struct {
	*common
	questionFlags
	given                         []string
	out, against                  string
	seed                          uint64
	minAccuracy                   percentage
	asJSON, fresh, list, doTraces bool
	noBare                        bool

	earlier *eval.Report // that of --against
	folder  *folder
}

func (c *common) eval() *cobra.Command {
	e := &evalFlags{common: c}
	cmd := &cobra.Command{
		Use:   "eval [FILE]",
		Short: "Measure strategies on labelled questions, and recommend one",
		Long: "Measure strategies on the questions and answers of a CSV, TSV, JSON or JSON Lines file, or\n" +
			"without one on a starter set. It prints a table, and writes a report and a recommended\n" +
			"configuration to a folder. Each result is saved as it comes, so the same command goes on\n" +
			"from where it stopped.",
		Example: `  reason eval questions.csv --strategy cot,consistency
  reason ask --config questions.eval/reason.yaml "…"
  reason eval questions.csv --max-error 5%
  reason eval questions.csv --strategy auto --min-accuracy 80% --against last/report.json`,
		Args: cobra.MaximumNArgs(1), RunE: e.run,
	}
	f := cmd.Flags()
	f.StringSliceVarP(&e.given, "strategy", "s", nil, "the strategies or agents to compare (default cot,consistency; with --max-error, direct for labels and fullvote for the rest)")
	f.BoolVar(&e.noBare, "no-bare", false, "leave out the baseline bare, which is otherwise added")
	f.BoolVar(&e.asJSON, "json", false, "print the report as JSON")
	f.StringVarP(&e.out, "out", "o", "", "the `folder` to write to (default: the file's name with .eval, here)")
	f.IntVarP(&e.limit, "limit", "n", 0, "use only so many questions (default: all of a file, or 40 of the starter set)")
	f.Uint64Var(&e.seed, "seed", 1, "the seed of the starter set")
	f.BoolVar(&e.fresh, "fresh", false, "ask everything again; the earlier results are kept under another name")
	f.BoolVar(&e.doTraces, "traces", false, "also save the trace of each run that is not right")
	f.BoolVar(&e.list, "list", false, "only print the questions as they are read")
	f.BoolVar(&e.judge.Pairs, "pairs", false, "have the judge compare each open reply with the baseline's, in both orders")
	f.Var(&e.minAccuracy, "min-accuracy", "fail if a strategy that you chose is less accurate than this, such as 80%")
	f.StringVar(&e.against, "against", "", "fail if one is measurably less accurate than in this earlier report `file`, or its folder")
	e.addQuestionFlags(cmd)
	c.addRunFlags(cmd)
	return cmd
}

func (e *evalFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(e.check(), e.loadEarlier()); err != nil {
		return err
	}
	// The rows are most of the heap, and a model is slow enough for more collections to be free.
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	questions, name, err := e.questions(cmd, args)
	if err != nil {
		return err
	}
	if e.list {
		for _, q := range questions {
			fmt.Fprintf(cmd.OutOrStdout(), "%s\t%s\t%s\t%s\n", textutil.Line(q.ID, 100), textutil.Line(q.Text, 2000), textutil.Line(q.Answer, 200), textutil.Line(q.Format.String(), 40))
		}
		return nil
	}
	e.out = cmp.Or(e.out, name+".eval")
	e.measures = true
	return e.start(cmd, func(ctx context.Context, s *session) error {
		return e.measure(ctx, s, questions, newFileWriter(cmd, "eval", append(s.file.Paths(), args...)...))
	})
}

func (e *evalFlags) questions(cmd *cobra.Command, args []string) (questions []eval.Question, name string, err error) {
	if len(args) == 0 {
		return eval.Starter(e.seed, cmp.Or(e.limit, 40)), "starter", nil
	}
	questions, err = e.load(cmd, args[0])
	hasWinner := func(q eval.Question) bool { return len(q.Labelled) == 2 }
	if !e.judge.Pairs && slices.ContainsFunc(questions, hasWinner) {
		err = usagef("the file says which of two replies is better, and that checks only a judge of pairs; add --pairs")
	}
	return e.limited(questions), baseName(args[0]), err
}

// strategiesOf returns those to measure, and those of them that are not just the baseline.
func (e *evalFlags) strategiesOf(s *session, questions []eval.Question) (all, chosen []string, err error) {
	defaults := []string{"cot", "consistency"}
	switch {
	case e.maxError > 0 && eval.AnswerFormatOf(questions).Labels != nil:
		defaults = []string{"direct"}
	case e.maxError > 0: // a vote that stops early has too few grades of confidence
		defaults = []string{"fullvote"}
	case s.Tuning != nil:
		defaults = []string{"auto"}
	case len(s.Engine.Tools) > 0 || len(questions[0].Tools) > 0:
		defaults = []string{"cot", "react"}
	}
	chosen, err = s.strategies(e.given, defaults...)
	if e.noBare || slices.Contains(chosen, baseline) {
		return chosen, chosen, err
	}
	return append([]string{baseline}, chosen...), chosen, err
}

// unseen leaves out the questions that the configuration was tuned on.
func (s *session) unseen(questions []eval.Question) ([]eval.Question, error) {
	if s.Tuning == nil {
		return questions, nil
	}
	all := len(questions)
	questions = slices.DeleteFunc(questions, s.Tuning.Saw)
	if len(questions) == 0 {
		return nil, usagef("the configuration was tuned on all of these questions; give others")
	}
	if len(questions) < all {
		s.notef("left out, since the configuration was tuned on them: %s", textutil.Count(all-len(questions), "question"))
	}
	return questions, nil
}

func (e *evalFlags) measure(ctx context.Context, s *session, questions []eval.Question, files *fileWriter) error {
	questions, err := s.unseen(questions)
	if err != nil {
		return err
	}
	names, chosen, err := e.strategiesOf(s, questions)
	if err != nil {
		return err
	}
	if err := cmp.Or(e.checkPromise(questions, names), e.checkEarlier(s, chosen)); err != nil {
		return err
	}
	if err := e.openFolder(s, files); err != nil {
		return err
	}
	s.preview(questions[0])

	report, saveErr, err := e.ask(ctx, s, names, questions)
	if err == nil && e.maxError > 0 && e.given == nil && slices.Contains(chosen, "direct") && lacksProbabilities(report) {
		s.notef("the server gives no probabilities, so the confidence comes from fullvote")
		names, chosen = append(names, "fullvote"), []string{"fullvote"}
		report, saveErr, err = e.ask(ctx, s, names, questions)
	}

	failed, failure := failuresIn(report)
	err = cmp.Or(err, failure)
	if failed == len(report.Results) {
		return err
	}
	report.Unfinished = err != nil
	if e.asJSON {
		saveErr = cmp.Or(saveErr, s.json(report))
	} else {
		fmt.Fprintln(s.out, report)
	}
	if err != nil {
		s.notef("%d of %d runs are done and saved; the same command does the rest", len(report.Results)-failed, len(questions)*len(names))
		return errors.Join(err, saveErr, e.writeReport(s, report))
	}
	return errors.Join(saveErr, e.writeReport(s, report), e.recommend(s, report), e.gate(s, report, chosen))
}

// ask runs the strategies on the questions. An error in saving a trace does not end that.
func (e *evalFlags) ask(ctx context.Context, s *session, names []string, questions []eval.Question) (_ *eval.Report, saveErr, err error) {
	results := e.folder.path(resultsName)
	bar := newBar(s.screen, len(questions)*len(names))
	report, err := eval.Experiment{
		Engine:      s.Engine,
		Strategies:  names,
		Judge:       e.chosenJudge(),
		Parallel:    e.parallel,
		ResultsFile: results,
		Setup:       s.Fingerprint,
		OnResult: func(r eval.Result, trace *reasoning.Trace) {
			bar.add(trace == nil)
			if e.doTraces && trace != nil && r.Outcome != eval.OutcomeRight {
				saveErr = cmp.Or(saveErr, e.writeTrace(r, trace))
			}
		},
	}.Run(ctx, questions)
	bar.end()
	if bar.recalled > 0 {
		s.notef("%d results were taken from %s; --fresh asks again", bar.recalled, results)
	}
	return report, saveErr, err
}

// lacksProbabilities reports whether all runs have ended, and none has a probability.
func lacksProbabilities(report *eval.Report) bool {
	return !slices.ContainsFunc(report.Results, func(r eval.Result) bool {
		return r.Outcome == eval.OutcomeError || r.Confidence.Basis == reasoning.BasisProbability
	})
}

func failuresIn(report *eval.Report) (failed int, err error) {
	var first eval.Result
	for _, r := range slices.Backward(report.Results) {
		if r.Outcome == eval.OutcomeError {
			first = r
			failed++
		}
	}
	if failed == 0 {
		return 0, nil
	}
	return failed, fmt.Errorf("%s ended in an error; the first, of %s on question %s: %s", textutil.Count(failed, "run"), first.Strategy, first.ID, first.Error)
}

// baseline is what every strategy is measured against.
const baseline = "bare"
