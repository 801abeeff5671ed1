package cli

import (
	"context"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/tune"
)

// costFlags are those of reason tune --for cost.
type costFlags struct {
	models, efforts  []string
	maxLoss          float64 // in points
	minSaving, audit percentage
}

var (
	flagsOfCost     = []string{"models", "efforts", "max-loss", "min-saving", "audit"}
	flagsOfAccuracy = []string{"examples", "rewrites", "prompt", "rewriter", "max-error"}
)

func (c *costFlags) addTo(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&c.models, "models", nil, "for cost: the cheaper models to try; each needs a price in the configuration")
	f.StringSliceVar(&c.efforts, "efforts", nil, "for cost: the efforts to try the strong model at (default: low, if it thinks)")
	f.Float64Var(&c.maxLoss, "max-loss", 1, "for cost: the most `points` of accuracy to lose; with no answers in the file, the most per cent that may differ")
	c.minSaving = 0.5
	f.Var(&c.minSaving, "min-saving", "for cost: the least saving that is worth a change")
	f.Var(&c.audit, "audit", "for cost: the share of the cheap answers that go to the strong model too, in service")
}

// checkGoal refuses the flags that are for the other goal.
func (t *tuneFlags) checkGoal(cmd *cobra.Command) error {
	others, isKnown := map[string][]string{"accuracy": flagsOfCost, "cost": flagsOfAccuracy}[t.goal]
	if !isKnown {
		return usagef("--for takes accuracy or cost")
	}
	for _, name := range others {
		if cmd.Flags().Changed(name) {
			return usagef("--%s has no use with --for %s; leave it out, or change --for", name, t.goal)
		}
	}
	if !(t.cost.maxLoss > 0 && t.cost.maxLoss < 100) || t.cost.minSaving >= 1 {
		return usagef("--max-loss takes points above 0 and below 100, and --min-saving a share below 100%%")
	}
	return nil
}

func (t *tuneFlags) searchForCost(ctx context.Context, s *session, tuner tune.Tuner, splits tune.Splits) error {
	opts := tune.CostOptions{Models: trimmed(t.cost.models), MaxLoss: t.cost.maxLoss / 100, MinSaving: float64(t.cost.minSaving)}
	if len(s.file.Agents) == 0 { // which may call any model
		opts.SetupOf = s.FingerprintFor
	}
	for _, effort := range trimmed(t.cost.efforts) {
		opts.Efforts = append(opts.Efforts, llm.Effort(effort))
	}
	report, err := tuner.RunForCost(ctx, splits, opts)
	if err != nil {
		return err
	}
	s.result(false, "\n"+report.String())
	page, err := t.folder.put(pageName, keepMoreRows(splits), report.WriteHTML)
	if err != nil {
		return err
	}
	s.notef("report: %s", page)
	if len(report.Differing) > 0 {
		path, err := t.folder.put(differingName, keepMoreRows(splits), func(w io.Writer) error { return writeLines(w, report.Differing) })
		if err != nil {
			return err
		}
		s.notef("the %d rows that differ, which are the only ones worth labelling: %s", len(report.Differing), path)
	}
	summary := report.String()
	if report.Tuning != nil {
		report.Tuning.Plan.Audit = float64(t.cost.audit)
		forClients := "Behind reason serve, clients ask for the model " + report.Model + "+auto; its plain name saves nothing."
		s.notef("%s", forClients)
		summary += "\n" + forClients
	}
	return t.writeTuning(s, report.Tuning, summary)
}

func writeLines[T any](w io.Writer, rows []T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, row := range rows {
		if err := enc.Encode(row); err != nil {
			return err
		}
	}
	return nil
}
