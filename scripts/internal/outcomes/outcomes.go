// Package outcomes says how well confidences tell right answers from wrong ones.
package outcomes

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/reasoning/reasoning"
)

// A Run is what one method made of one question.
type Run struct {
	Method string `json:"method"`
	ID     string `json:"id"`
	Tokens int    `json:"tokens"`
	// CutOff counts the replies that ran on to the limit.
	CutOff int `json:"cut_off,omitempty"`
	// Graded has the answer, or each of its fields.
	Graded []reasoning.Graded `json:"graded"`
}

// Save writes runs as JSON Lines.
func Save(path string, runs []Run) error {
	var lines bytes.Buffer
	for _, run := range runs {
		if err := json.NewEncoder(&lines).Encode(run); err != nil {
			return err
		}
	}
	return os.WriteFile(path, lines.Bytes(), 0o600)
}

// A measure is a figure for the outcomes of one method.
type measure struct {
	Name, Format string
	Of           func([]reasoning.Graded) float64
}

var (
	accuracy       = measure{"Right, %", "%.0f", func(all []reasoning.Graded) float64 { return 100 - 100*float64(wrongIn(all))/float64(len(all)) }}
	areaUnderCurve = measure{"AUC", "%.2f", auc}
	caughtInAFifth = measure{"Wrong ones in the least sure fifth, %", "%.0f", func(all []reasoning.Graded) float64 { return 100 * caught(all, 0.2) }}
)

func wrongIn(all []reasoning.Graded) (n int) {
	for _, o := range all {
		if !o.Right {
			n++
		}
	}
	return n
}

// levels returns the outcomes in groups of equal confidence, the lowest first.
func levels(all []reasoning.Graded) (groups [][]reasoning.Graded) {
	sorted := slices.SortedFunc(slices.Values(all), func(a, b reasoning.Graded) int { return cmp.Compare(a.Confidence.Value, b.Confidence.Value) })
	for i, o := range sorted {
		if i == 0 || o.Confidence.Value != sorted[i-1].Confidence.Value {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], o)
	}
	return groups
}

// auc is the chance that a right answer is surer than a wrong one, with a tie as half.
func auc(all []reasoning.Graded) float64 {
	var wins, wrongBelow float64
	for _, level := range levels(all) {
		wrong := float64(wrongIn(level))
		wins += (float64(len(level)) - wrong) * (wrongBelow + wrong/2)
		wrongBelow += wrong
	}
	return wins / (wrongBelow * (float64(len(all)) - wrongBelow))
}

// caught is the share of the wrong answers that lie in the least sure part of all. A tie is drawn at random.
func caught(all []reasoning.Graded, part float64) float64 {
	left, found := part*float64(len(all)), 0.0
	for _, level := range levels(all) {
		taken := min(left, float64(len(level)))
		found += taken / float64(len(level)) * float64(wrongIn(level))
		left -= taken
	}
	return found / float64(wrongIn(all))
}

const resamples = 1000

// A Table has each method's runs, in the same order of questions.
type Table struct {
	methods []string
	runs    map[string][]Run
}

// NewTable sorts runs by their methods.
func NewTable(runs []Run) Table {
	t := Table{runs: map[string][]Run{}}
	for _, run := range runs {
		if t.runs[run.Method] == nil {
			t.methods = append(t.methods, run.Method)
		}
		t.runs[run.Method] = append(t.runs[run.Method], run)
	}
	return t
}

// resampled returns a method's outcomes on questions that are drawn with replacement. The same draw gives each
// method the same questions.
func (t Table) resampled(method string, draw int) (all []reasoning.Graded) {
	runs, dice := t.runs[method], rand.New(rand.NewPCG(uint64(draw), 0))
	for range runs {
		all = append(all, runs[dice.IntN(len(runs))].Graded...)
	}
	return all
}

func (t Table) all(method string) (all []reasoning.Graded) {
	for _, run := range t.runs[method] {
		all = append(all, run.Graded...)
	}
	return all
}

// withInterval writes a value with the middle 95% of what it is in the draws.
func withInterval(format string, value float64, inDraw func(draw int) float64) string {
	values := make([]float64, resamples)
	for draw := range values {
		values[draw] = inDraw(draw)
	}
	slices.Sort(values)
	return fmt.Sprintf(format+" ("+format+" to "+format+")", value, values[resamples/40], values[resamples-1-resamples/40])
}

// WriteAll prints every measure, and for whole answers what a guarantee of 10% errors lets through.
func (t Table) WriteAll(w io.Writer) {
	t.write(w, accuracy, areaUnderCurve, caughtInAFifth)
	if t.all(t.methods[0])[0].Field == "" {
		fmt.Fprintln(w)
		t.writeGuarantees(w, 0.1)
	}
}

// write prints the measures of each method, and then the paired differences of the first from the others.
func (t Table) write(w io.Writer, measures ...measure) {
	first := t.methods[0]
	fmt.Fprintf(w, "| %d questions |", len(t.runs[first]))
	for _, m := range measures {
		fmt.Fprintf(w, " %s |", m.Name)
	}
	fmt.Fprintln(w, " Tokens | Replies cut off |")
	for _, method := range t.methods {
		fmt.Fprintf(w, "| %s |", method)
		for _, m := range measures {
			fmt.Fprintf(w, " %s |", withInterval(m.Format, m.Of(t.all(method)), func(draw int) float64 { return m.Of(t.resampled(method, draw)) }))
		}
		tokens, cutOff := 0, 0
		for _, run := range t.runs[method] {
			tokens, cutOff = tokens+run.Tokens, cutOff+run.CutOff
		}
		fmt.Fprintf(w, " %d | %d |\n", tokens/len(t.runs[method]), cutOff)
	}
	for _, other := range t.methods[1:] {
		fmt.Fprintf(w, "| %s, less %s |", first, other)
		for _, m := range measures {
			fmt.Fprintf(w, " %s |", withInterval("%+"+m.Format[1:], m.Of(t.all(first))-m.Of(t.all(other)), func(draw int) float64 {
				return m.Of(t.resampled(first, draw)) - m.Of(t.resampled(other, draw))
			}))
		}
		fmt.Fprintln(w, " | |")
	}
}

// writeGuarantees prints what [reasoning.Guarantee] lets through. To see whether it holds, the questions
// stand for all that there are, and a threshold is found for each draw from them.
func (t Table) writeGuarantees(w io.Writer, maxError float64) {
	const risk = 0.1
	accepted := func(all []reasoning.Graded, threshold float64) []reasoning.Graded {
		return slices.DeleteFunc(slices.Clone(all), func(o reasoning.Graded) bool { return o.Confidence.Value < threshold })
	}
	fmt.Fprintf(w, "| At most %.0f%% errors | Answered | Wrong | Answered, mean of draws | Draws that miss the rate |\n", 100*maxError)
	for _, method := range t.methods {
		all := t.all(method)
		var answered []reasoning.Graded
		if threshold, err := reasoning.Guarantee(all, maxError, risk); err == nil {
			answered = accepted(all, threshold)
		}
		sum, misses := 0, 0
		for draw := range resamples {
			if threshold, err := reasoning.Guarantee(t.resampled(method, draw), maxError, risk); err == nil {
				through := accepted(all, threshold)
				if sum += len(through); float64(wrongIn(through)) > maxError*float64(len(through)) {
					misses++
				}
			}
		}
		fmt.Fprintf(w, "| %s | %d | %d | %d | %.1f%% |\n", method, len(answered), wrongIn(answered), sum/resamples, 100*float64(misses)/resamples)
	}
}
