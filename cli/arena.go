package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/textutil"
)

func (c *common) arena() *cobra.Command {
	var (
		t        taskFlags
		given    []string
		asJSON   bool
		parallel int
	)
	cmd := &cobra.Command{
		Use:     "arena [QUESTION]",
		Short:   "Put one question to several strategies, side by side",
		Example: `  reason arena --strategy direct,cot,consistency "How many r's are in strawberry?"`,
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		task, err := t.task(cmd.Context(), cmd.InOrStdin(), args)
		if err != nil {
			return err
		}
		return c.start(cmd, func(ctx context.Context, s *session) error {
			defaults := []string{"bare", "direct", "cot", "fewshot", "consistency", "reflection", "leasttomost", "decompose", "tot"}
			if len(s.Engine.Tools) > 0 {
				defaults = append(defaults, "react")
			}
			names, err := s.strategies(given, defaults...)
			if err != nil {
				return err
			}
			entries := s.compete(ctx, task, names, max(1, parallel))
			if asJSON {
				err = s.json(entries)
			} else {
				err = s.showArena(entries)
			}
			if !slices.ContainsFunc(entries, func(e entry) bool { return e.err == nil }) {
				err = cmp.Or(err, entries[0].err)
			}
			return cmp.Or(ctx.Err(), err)
		})
	}
	cmd.Flags().StringSliceVarP(&given, "strategy", "s", nil, "the strategies or agents (default: each of the general ones)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each strategy's trace as JSON")
	cmd.Flags().IntVar(&parallel, "parallel", 1, "how many strategies run at once; above 1, they wait for each other's calls")
	t.add(cmd)
	c.addRunFlags(cmd)
	return cmd
}

type entry struct {
	Strategy string           `json:"strategy"`
	Trace    *reasoning.Trace `json:"trace"`
	err      error
}

func (s *session) compete(ctx context.Context, task reasoning.Task, names []string, parallel int) []entry {
	entries := make([]entry, len(names))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, name := range names {
		group.Go(func() error {
			task := task
			task.Strategy, _ = s.Engine.Strategy(name) // it has been checked
			trace, err := s.Engine.Solve(ctx, task)
			if entries[i] = (entry{name, trace, explain(trace, err)}); ctx.Err() == nil {
				s.notef("%d of %d: %s took %s", i+1, len(names), name, seconds(trace.Duration))
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are in the entries
	return entries
}

func (s *session) showArena(entries []entry) error {
	w := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "strategy\tanswer\tconfidence\tcalls\ttokens in\ttokens out\ttime")
	for _, e := range entries {
		t := e.Trace
		answer, tokens := textutil.Line(t.Answer, 48), fmt.Sprintf("%d\t%d", t.Usage.InputTokens, t.Usage.OutputTokens)
		if t.Partial {
			answer = textutil.Line(answer+" ("+string(t.Stop)+")", 64)
		}
		if t.Usage.Unreported == t.Usage.Calls {
			tokens = "–\t–"
		}
		fmt.Fprintf(w, "%s\t%s\t%v\t%d\t%s\t%s\n", e.Strategy, answer, t.Confidence, t.Usage.Calls, tokens, seconds(t.Duration))
	}
	err := w.Flush()
	for _, e := range entries {
		if e.err != nil && !errors.Is(e.err, context.Canceled) {
			s.notef("%s", errorText(fmt.Errorf("%s: %w", e.Strategy, e.err)))
		}
	}
	return err
}
