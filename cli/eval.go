package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/config"
	"github.com/reasoning/reasoning/internal/plain"
)

type evalFlags struct {
	*common
	read                          eval.ReadOptions
	given                         []string
	format, out                   string
	limit, parallel               int
	seed                          uint64
	asJSON, fresh, list, doTraces bool
	noBare                        bool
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
		Example: "  reason eval questions.csv --strategy cot,consistency\n  reason ask --config questions.eval/reason.yaml \"…\"",
		Args:    cobra.MaximumNArgs(1), RunE: e.run,
	}
	f := cmd.Flags()
	f.StringSliceVarP(&e.given, "strategy", "s", nil, "the strategies or agents to compare (default cot,consistency)")
	f.BoolVar(&e.noBare, "no-bare", false, "leave out the baseline bare, which is otherwise added")
	f.BoolVar(&e.asJSON, "json", false, "print the report as JSON")
	f.StringVarP(&e.out, "out", "o", "", "the `folder` to write to (default: the file's name with .eval, here)")
	f.IntVarP(&e.limit, "limit", "n", 0, "use only so many questions (default: all of a file, or 40 of the starter set)")
	f.Uint64Var(&e.seed, "seed", 1, "the seed of the starter set")
	f.IntVar(&e.parallel, "parallel", 4, "how many runs go on at once")
	f.BoolVar(&e.fresh, "fresh", false, "ask everything again; the earlier results are kept under another name")
	f.BoolVar(&e.doTraces, "traces", false, "also save the trace of each run that is not right")
	f.BoolVar(&e.list, "list", false, "only print the questions as they are read")
	f.StringVar(&e.read.QuestionColumn, "question-column", "", "the name or number of the questions' column")
	f.StringVar(&e.read.AnswerColumn, "answer-column", "", "the name or number of the answers' column")
	f.StringVar(&e.read.Decimal, "decimal", "", "the answers' decimal mark, . or ,")
	f.StringVarP(&e.format, "format", "f", "", formatHelp+" (default: like the right one)")
	c.addRunFlags(cmd)
	return cmd
}

func (e *evalFlags) run(cmd *cobra.Command, args []string) error {
	if e.limit < 0 || e.limit > 1_000_000 || e.parallel < 1 {
		return usagef("--limit takes 1 to 1000000, and --parallel 1 or more")
	}
	// The rows are most of the heap, and a model is slow enough for more collections to be free.
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	questions, name, err := e.questions(cmd, args)
	if err != nil {
		return err
	}
	if e.list {
		for _, q := range questions {
			fmt.Fprintf(cmd.OutOrStdout(), "%s\t%s\t%s\t%s\n", plain.Line(q.ID, 100), plain.Line(q.Text, 2000), plain.Line(q.Answer, 200), plain.Line(q.Format.String(), 40))
		}
		return nil
	}
	e.out = cmp.Or(e.out, name+".eval")
	return e.start(cmd, func(ctx context.Context, s *session) error { return e.measure(ctx, s, questions) })
}

func (e *evalFlags) questions(cmd *cobra.Command, args []string) (questions []eval.Question, name string, err error) {
	if len(args) == 0 {
		return eval.Starter(e.seed, cmp.Or(e.limit, 40)), "starter", nil
	}
	format, err := parseFormat(e.format)
	if err != nil {
		return nil, "", err
	} else if e.format != "" {
		e.read.Format = &format
	}
	if name = strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0])); args[0] == "-" {
		name = "questions"
		questions, err = eval.Read(cmd.InOrStdin(), e.read)
	} else {
		questions, err = eval.Load(args[0], e.read)
	}
	return questions[:min(len(questions), cmp.Or(e.limit, len(questions)))], name, usageError(err)
}

func (e *evalFlags) measure(ctx context.Context, s *session, questions []eval.Question) error {
	defaults := []string{"cot", "consistency"}
	if len(s.Engine.Tools) > 0 {
		defaults = []string{"cot", "react"}
	}
	names, err := s.strategies(e.given, defaults...)
	if err != nil {
		return err
	}
	if !e.noBare && !slices.Contains(names, eval.Baseline) {
		names = append([]string{eval.Baseline}, names...)
	}
	results := filepath.Join(e.out, "results.jsonl")
	if e.fresh {
		if err := os.Rename(results, filepath.Join(e.out, time.Now().Format("results-20060102-150405.000.jsonl"))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	bar := newBar(s.screen, len(questions)*len(names))
	var saveErr error
	x := eval.Experiment{Engine: s.Engine, Strategies: names, Parallel: e.parallel, ResultsFile: results, Setup: s.Fingerprint, OnResult: func(r eval.Result, trace *reasoning.Trace) {
		if bar.add(trace == nil); e.doTraces && trace != nil && r.Outcome != eval.OutcomeRight {
			saveErr = cmp.Or(saveErr, trace.Save(filepath.Join(e.out, "traces", fileName(r.Strategy+"-"+r.ID)+".json")))
		}
	}}
	report, err := x.Run(ctx, questions)
	if bar.end(); bar.recalled > 0 {
		s.notef("%d results were taken from %s; --fresh asks again", bar.recalled, results)
	}
	failed := 0
	for _, r := range report.Results {
		if r.Outcome != eval.OutcomeError {
			continue
		}
		if failed++; failed == 1 && err == nil {
			s.notef("%s", errorText(fmt.Errorf("the first error, of %s on question %s: %s", r.Strategy, r.ID, r.Error)))
		}
	}
	if failed == len(report.Results) {
		return cmp.Or(err, errors.New("every run ended in an error"))
	}
	if e.asJSON {
		saveErr = cmp.Or(saveErr, s.json(report))
	} else {
		fmt.Fprintln(s.out, report)
	}
	if err != nil || failed > 0 {
		s.notef("%d of %d runs are done and saved; the same command does the rest", len(report.Results)-failed, bar.total)
	}
	return cmp.Or(err, saveErr, e.write(s, report, err == nil))
}

// write saves the report, and the recommendation if the experiment is complete.
func (e *evalFlags) write(s *session, report *eval.Report, complete bool) error {
	var page bytes.Buffer
	path := filepath.Join(e.out, "report.html")
	if err := cmp.Or(report.WriteHTML(&page), os.WriteFile(path, page.Bytes(), 0o600)); err != nil {
		return err
	}
	s.notef("report: %s", path)
	fit, err := report.Fit()
	if !complete || err != nil {
		return nil //nolint:nilerr // the table says why nothing is recommended
	}
	r := config.Recommendation{Comment: "Written by reason eval, which replaces it on each run.\n" + report.Recommendation.Why,
		Fit: fit, Model: s.Models.Default, Tools: trimmed(e.tools),
		Instructions: e.instructions, Effort: e.effort, MaxReplyTokens: e.maxReplyTokens, Budget: config.Budget(s.Engine.Budget)}
	if s.Models.Server != nil && e.server.BaseURL+e.server.Protocol != "" {
		r.Server = *s.Models.Server
	}
	if e.code || e.mcp != nil {
		r.Comment += "\nGive --mcp and --code again where you use it."
	}
	if fit.Calibration != nil {
		r.Calibration = "calibration.json"
		err = fit.Calibration.Save(filepath.Join(e.out, r.Calibration))
	}
	text, encodeErr := s.file.Recommend(r)
	path = filepath.Join(e.out, "reason.yaml")
	if err = cmp.Or(err, encodeErr); err == nil {
		err = cmp.Or(fit.Save(filepath.Join(e.out, "fit.json")), os.WriteFile(path, text, 0o600))
	}
	if err == nil {
		s.notef("recommended configuration: %s (for --config), and fit.json beside it (for eval.LoadFit)", path)
	}
	return err
}

func fileName(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\:*?"<>| `, r) {
			return '_'
		}
		return r
	}, plain.Line(text, 60))
}
