package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
)

// saveCommand is the name under which ask and chat write traces, so that each may replace the other's.
const saveCommand = "ask"

func (c *common) ask() *cobra.Command {
	var (
		t                  taskFlags
		d                  display
		strategy, save     string
		asJSON, answerOnly bool
		minConfidence      float64
	)
	cmd := &cobra.Command{
		Use:   "ask [QUESTION]",
		Short: "Answer one question",
		Long:  "Answer one question, given as arguments or on standard input. The reply goes to\nstandard output, and the steps, as they happen, to standard error.",
		Example: `  reason ask "A box holds 17 eggs. How many are in 5 boxes?"
  reason ask -m qwen3:8b+consistency --format number "What is 15% of 240?"
  reason ask --tools calculator,wikipedia "How many years did Ada Lovelace live?"
  git diff | reason ask --document - "What does this change break?"`,
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		task, err := t.task(cmd.Context(), cmd.InOrStdin(), args)
		if err != nil {
			return err
		}
		if task.MinConfidence = minConfidence; !(minConfidence >= 0 && minConfidence <= 1) {
			return usagef("--min-confidence takes a number from 0 to 1")
		}
		return c.start(cmd, func(ctx context.Context, s *session) error {
			names, err := s.strategies([]string{strategy}, "auto")
			if err != nil {
				return err
			}
			files := newFileWriter(cmd, saveCommand, t.paths()...)
			if save != "" {
				if err := files.refuse(save); err != nil {
					return err
				}
			}
			task.Strategy, _ = s.Engine.Strategy(names[0]) // it has been checked
			// Reading it unasked would hang a script whose input stays open.
			if len(args) > 0 && args[0] != "-" && t.document != "-" && isRedirected(s.in) {
				s.notef("standard input is not read; to ask about it, add --document -")
			}
			if s.Engine.Approve == nil {
				s.Engine.Approve = newPrompter(s.screen).approve
			}
			w := &watcher{session: s, display: d, debug: c.debug, mute: asJSON || answerOnly}
			w.atEnd = !isTerminal(s.out)
			trace, err := w.run(ctx, task)
			switch {
			case asJSON:
				err = cmp.Or(err, s.json(trace))
			case ctx.Err() != nil:
				fmt.Fprintf(s.err, "\n%v\n", trace)
			case answerOnly && trace.Answer != "":
				s.write(s.out, trace.Answer+"\n")
			}
			if save != "" {
				err = errors.Join(err, files.writeJSON(save, trace))
			}
			return explain(trace, err)
		})
	}
	f := cmd.Flags()
	f.StringVarP(&strategy, "strategy", "s", "", "a strategy or an agent (default auto, which picks one)")
	f.BoolVar(&asJSON, "json", false, "print the whole trace as JSON")
	f.BoolVarP(&answerOnly, "answer", "a", false, "print only the short answer")
	f.StringVar(&save, "save", "", "write the trace to a `file`, for reason trace")
	f.Float64Var(&minConfidence, "min-confidence", 0, "exit with 3 if the confidence is below this")
	cmd.MarkFlagsMutuallyExclusive("json", "answer")
	t.add(cmd)
	d.add(cmd)
	c.addRunFlags(cmd)
	return cmd
}

// explain rewords a pause, from which the command has no way to resume.
func explain(trace *reasoning.Trace, err error) error {
	if len(trace.Pending) == 0 {
		return err
	}
	call := trace.Pending[0]
	return exitError{fmt.Errorf("%s %s was not run, since it may change things; allow that with --yes, or ask from a terminal", call.Name, textutil.Line(call.Arguments, 200)), exitIncomplete}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1fs", d.Seconds()) }
