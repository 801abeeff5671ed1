package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/reasoning/reasoning/internal/textutil"
)

// String returns the report as tables for a terminal.
func (r *Report) String() string {
	var b strings.Builder
	if r.Model != "" {
		fmt.Fprintf(&b, "Model: %s\n\n", textutil.Line(r.Model, 200))
	}
	var outcomes, spending [][]string // apart, to fit in 80 columns
	for _, row := range r.summaryTable() {
		outcomes, spending = append(outcomes, row[:7]), append(spending, append(row[:1:1], row[7:]...))
	}
	spending[0][0] = "per question"
	for _, table := range [][][]string{outcomes, spending, r.differenceTable(), r.preferenceTable(), r.confidenceTable(), r.fieldTable(), r.confusionTable()} {
		if len(table) < 2 {
			continue
		}
		w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		for _, row := range table {
			for i := range row {
				row[i] = textutil.Line(row[i], 80)
			}
			fmt.Fprintln(w, strings.Join(row, "\t"))
		}
		fmt.Fprintln(w)
		_ = w.Flush() // a strings.Builder does not fail
	}
	if r.Judge != nil {
		fmt.Fprintf(&b, "%s\n\n", textutil.Escape(r.Judge.String()))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&b, "%s\n\n", textutil.Escape(note))
	}
	return b.String() + textutil.Escape(r.Recommendation.Why)
}

// The tables below have their header first. Spending is the mean for a question.

func (r *Report) summaryTable() [][]string {
	by, _ := r.expense()
	table := [][]string{{"strategy", "accuracy", "95% interval", "right", "wrong", "no answer", "errors", "calls", "tokens in", "tokens out", "cost", "median", "p95"}}
	for _, s := range r.Strategies {
		in, out, cost := "–", "–", "–"
		if s.Usage.Unreported < s.Usage.Calls {
			in, out = fmt.Sprintf("%.0f", share(s.Usage.InputTokens, s.Questions)), fmt.Sprintf("%.0f", share(s.Usage.OutputTokens, s.Questions))
		}
		if by == "cost" {
			cost = fmt.Sprintf("%.3g", s.Usage.Cost/float64(s.Questions))
		}
		accuracy, interval := "–", "–"
		if s.Compared < s.Questions {
			accuracy, interval = percent(s.Accuracy), s.Interval.inPercent()
		}
		table = append(table, []string{s.Strategy, accuracy, interval,
			fmt.Sprint(s.Right), fmt.Sprint(s.Wrong), fmt.Sprint(s.NoAnswer), fmt.Sprint(s.Errors),
			fmt.Sprintf("%.1f", share(s.Usage.Calls, s.Questions)), in, out, cost, seconds(s.MedianLatency), seconds(s.P95Latency)})
	}
	return table
}

// differenceTable sets each strategy against the baseline, and the rest against the most accurate.
func (r *Report) differenceTable() [][]string {
	var fromBaseline, fromBest [][]string
	for _, d := range r.Differences {
		switch best := r.Recommendation.Best; {
		case d.A == bareCall:
			fromBaseline = append(fromBaseline, d.reversed().row())
		case d.B == bareCall:
			fromBaseline = append(fromBaseline, d.row())
		case d.A == best || d.B == best:
			fromBest = append(fromBest, d.row())
		}
	}
	header := [][]string{{"paired", "points", "95% interval", "questions", "measurable"}}
	return slices.Concat(header, fromBaseline, fromBest)
}

func (d Difference) row() []string {
	measurable := "no"
	if d.Interval.Low > 0 || d.Interval.High < 0 {
		measurable = "yes"
	}
	return []string{
		d.A + " − " + d.B,
		fmt.Sprintf("%+.0f", 100*d.Difference),
		fmt.Sprintf("%+.0f to %+.0f", 100*d.Interval.Low, 100*d.Interval.High),
		fmt.Sprint(d.Questions),
		measurable,
	}
}

func (r *Report) confidenceTable() [][]string {
	table := [][]string{{"confidence", "calibration error", "right (kept) at 0.5", "at 0.7", "at 0.9"}}
	for _, s := range r.Strategies {
		for _, rel := range s.Confidence {
			row := []string{s.Strategy + ", " + string(rel.Basis), fmt.Sprintf("%.2f", rel.CalibrationError)}
			for _, tenths := range []int{5, 7, 9} {
				cell := "– (0%)"
				if tenths < len(rel.Thresholds) {
					cell = percent(rel.Thresholds[tenths].Accuracy) + " (" + percent(rel.Thresholds[tenths].Coverage) + ")"
				}
				row = append(row, cell)
			}
			table = append(table, row)
		}
	}
	return table
}

func (r *Report) preferenceTable() [][]string {
	table := [][]string{{"judged in pairs", "wins", "losses", "points", "95% interval", "questions", "measurable"}}
	for _, d := range r.Preferences {
		table = append(table, slices.Insert(d.row(), 1, fmt.Sprint(d.OnlyA), fmt.Sprint(d.OnlyB)))
	}
	return table
}

// maxFieldRows is how many of a strategy's fields a table shows.
const maxFieldRows = 20

func (r *Report) fieldTable() [][]string {
	table := [][]string{{"strategy", "field", "accuracy", "questions"}}
	for _, s := range r.Strategies {
		for _, f := range s.Fields[:min(len(s.Fields), maxFieldRows)] {
			table = append(table, []string{s.Strategy, f.Name, percent(share(f.Right, f.Questions)), fmt.Sprint(f.Questions)})
		}
	}
	return table
}

// confusionTable is for the recommended strategy.
func (r *Report) confusionTable() [][]string {
	s := r.Summary(cmp.Or(r.Recommendation.Strategy, r.Recommendation.Best))
	table := [][]string{{"confusions of " + s.Strategy, "taken for", "times"}}
	for _, c := range s.Confusions {
		table = append(table, []string{c.Expected, c.Answer, fmt.Sprint(c.Count)})
	}
	return table
}

// String says it in a sentence or two.
func (s JudgeSummary) String() string {
	judge := strings.TrimSpace("The judge " + textutil.Line(s.Model, 200))
	text := fmt.Sprintf("%s made %s.", judge, textutil.Count(s.Usage.Calls, "new call"))
	if s.Labelled == 0 {
		return text + " There are no labelled replies to check it against."
	}
	return text + fmt.Sprintf(" It agrees with %d of %s, %s (%s), and favours a bad reply in %d.",
		s.Agreed, textutil.Count(s.Labelled, "label"), percent(share(s.Agreed, s.Labelled)), s.Interval.inPercent(), s.Lenient)
}

// String returns text such as "cot − bare: +4 points (-2 to +10) on 150 questions".
func (d Difference) String() string {
	row := d.row()
	return fmt.Sprintf("%s: %s points (%s) on %s", row[0], row[1], row[2], textutil.Count(d.Questions, "question"))
}

func (i Interval) inPercent() string { return percent(i.Low) + " to " + percent(i.High) }

func percent(p float64) string { return fmt.Sprintf("%.0f%%", 100*p) }

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%dms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1fs", d.Seconds())
}
