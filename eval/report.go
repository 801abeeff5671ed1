package eval

import (
	"math"
	"slices"
	"time"

	"github.com/reasoning/reasoning"
)

// A Report is what the results say. It prints as a table, and its JSON leaves out the
// results themselves. All intervals are at 95%.
type Report struct {
	// Model is the one that the results name, or several with commas between them.
	Model string `json:"model,omitempty"`
	// Prompts is the hash of [reasoning.Conditions], likewise.
	Prompts string `json:"prompts,omitempty"`
	// Unfinished reports that the experiment stopped early. Nothing is fitted to such a report.
	Unfinished bool `json:"unfinished,omitempty"`
	// Notes say what may make results from the ResultsFile differ from new ones.
	Notes []string `json:"notes,omitempty"`

	Questions  int       `json:"questions"`
	Strategies []Summary `json:"strategies"`
	// Differences has each pair of strategies, the more accurate first.
	Differences []Difference `json:"differences"`
	// Preferences has what a [Judge] of Pairs makes of each strategy, as A, beside its rival.
	// OnlyA counts its wins, and OnlyB its losses.
	Preferences []Difference `json:"preferences,omitempty"`
	// Judge is nil unless the report is from an Experiment with one.
	Judge          *JudgeSummary  `json:"judge,omitempty"`
	Recommendation Recommendation `json:"recommendation"`
	Results        []Result       `json:"-"`

	asked asked // known only to an Experiment
}

const whyUnfinished = "The experiment is unfinished, so nothing is recommended."

// bareCall is the strategy that a [Report] measures the others against, if it has its results.
const bareCall = "bare"

// A Summary is how one strategy did.
type Summary struct {
	Strategy  string `json:"strategy"`
	Questions int    `json:"questions"`
	Right     int    `json:"right"`
	Wrong     int    `json:"wrong"`
	NoAnswer  int    `json:"no_answer"`
	Errors    int    `json:"errors"`
	// Compared counts the questions that a judge compared in pairs.
	Compared int `json:"compared,omitempty"`
	// Accuracy is the share of all its other questions that it got right, so errors lower
	// it. Interval is Wilson's.
	Accuracy float64  `json:"accuracy"`
	Interval Interval `json:"interval"`
	// Usage is the sum over its questions.
	Usage         reasoning.Usage `json:"usage"`
	MedianLatency time.Duration   `json:"median_latency_ns"`
	P95Latency    time.Duration   `json:"p95_latency_ns"`
	// Confidence has an entry for each basis that the strategy gave.
	Confidence []Reliability `json:"confidence"`
	// Fields has the accuracy of each field of JSON answers, the worst first.
	Fields []Field `json:"fields,omitempty"`
	// Confusions has the commonest mistakes of a classification, up to ten.
	Confusions []Confusion `json:"confusions,omitempty"`
}

// An Interval is a range that is likely to hold the true value.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// A Difference compares two strategies on the questions that both were asked.
type Difference struct {
	A         string `json:"a"`
	B         string `json:"b"`
	Questions int    `json:"questions"`
	// OnlyA and OnlyB count the questions that just one got right.
	OnlyA int `json:"only_a"`
	OnlyB int `json:"only_b"`
	// Difference is the accuracy of A less that of B. Interval is Bonett and Price's;
	// the difference is measurable if it leaves out 0.
	Difference float64  `json:"difference"`
	Interval   Interval `json:"interval"`
}

// reversed returns how B compares with A.
func (d Difference) reversed() Difference {
	return Difference{
		A:          d.B,
		B:          d.A,
		Questions:  d.Questions,
		OnlyA:      d.OnlyB,
		OnlyB:      d.OnlyA,
		Difference: share(d.OnlyB-d.OnlyA, d.Questions),
		Interval:   Interval{Low: -d.Interval.High, High: -d.Interval.Low},
	}
}

// Summarize makes a report of results, which it keeps. Of several for one question and
// strategy, the last counts.
func Summarize(results []Result) *Report {
	report := &Report{Strategies: []Summary{}, Differences: []Difference{}, Results: results}
	var names []string
	rows := map[string]int{}
	for i := range results {
		r := &results[i]
		if _, ok := rows[r.ID]; !ok {
			rows[r.ID] = len(rows)
		}
		if !slices.Contains(names, r.Strategy) {
			names = append(names, r.Strategy)
		}
	}
	conditions := conditionsOf(results, func(*Result) bool { return true })
	report.Model, report.Prompts = conditions.Model, conditions.Prompts
	columns := make([][]*Result, len(names)) // by strategy and question; nil where it was not asked
	for i := range columns {
		columns[i] = make([]*Result, len(rows))
	}
	for i := range results {
		columns[slices.Index(names, results[i].Strategy)][rows[results[i].ID]] = &results[i]
	}
	report.Questions = len(rows)
	counts := func(i int) bool {
		return columns[slices.Index(names, results[i].Strategy)][rows[results[i].ID]] == &results[i]
	}
	for i, copied := 0, false; i < len(results); i++ { // usually all do, and nothing is copied
		if !counts(i) && !copied {
			report.Results, copied = slices.Clone(results[:i]), true
		} else if counts(i) && copied {
			report.Results = append(report.Results, results[i])
		}
	}
	for i, name := range names {
		for j := range i {
			if d := pair(names[j], name, columns[j], columns[i]); d.Questions > 0 {
				report.Differences = append(report.Differences, d)
			}
		}
		report.Strategies = append(report.Strategies, summarize(name, slices.DeleteFunc(slices.Clone(columns[i]), func(r *Result) bool { return r == nil })))
	}
	report.Preferences = preferences(report.Results)
	report.Recommendation = report.recommend()
	return report
}

// Summary returns that of the named strategy, which is zero if there is none.
func (r *Report) Summary(strategy string) Summary {
	if i := slices.IndexFunc(r.Strategies, func(s Summary) bool { return s.Strategy == strategy }); i >= 0 {
		return r.Strategies[i]
	}
	return Summary{}
}

func summarize(name string, results []*Result) Summary {
	s := Summary{Strategy: name, Questions: len(results), Confidence: reliabilities(results)}
	counts := map[Outcome]int{}
	latencies := make([]time.Duration, len(results))
	for i, r := range results {
		counts[r.Outcome]++
		s.Usage, latencies[i] = s.Usage.Add(r.Usage), r.Duration
		if r.Scoring == ScoringPair {
			s.Compared++
		}
	}
	s.Fields, s.Confusions = fieldsOf(results), confusionsOf(results)
	s.Right, s.Wrong, s.NoAnswer, s.Errors = counts[OutcomeRight], counts[OutcomeWrong], counts[OutcomeNoAnswer], counts[OutcomeError]
	if graded := s.Questions - s.Compared; graded > 0 {
		s.Accuracy, s.Interval = share(s.Right, graded), wilson(s.Right, graded)
	}
	slices.Sort(latencies)
	n := len(latencies)
	s.MedianLatency, s.P95Latency = (latencies[(n-1)/2]+latencies[n/2])/2, latencies[(95*n+99)/100-1]
	return s
}

func share(part, whole int) float64 { return float64(part) / float64(max(1, whole)) }

// z is the normal quantile of a 95% interval.
const z = 1.959964

func wilson(right, questions int) Interval {
	p, n := share(right, questions), float64(questions)
	centre, spread := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return Interval{min(p, max(0, (centre-spread)/(1+z*z/n))), max(p, min(1, (centre+spread)/(1+z*z/n)))}
}

// pair compares two strategies, the more accurate first.
func pair(a, b string, as, bs []*Result) Difference {
	d := Difference{A: a, B: b}
	for i := range as {
		if as[i] != nil && bs[i] != nil && as[i].Scoring != ScoringPair {
			d.count(as[i].right(), bs[i].right())
		}
	}
	if d.OnlyB > d.OnlyA {
		d = d.reversed()
	}
	return d.measured()
}

func (d *Difference) count(aIsRight, bIsRight bool) {
	d.Questions++
	switch {
	case aIsRight && !bIsRight:
		d.OnlyA++
	case bIsRight && !aIsRight:
		d.OnlyB++
	}
}

// measured returns d with what follows from its counts.
func (d Difference) measured() Difference {
	// One question is added to each side, or two strategies that never differ on a
	// few questions would seem to be known as equal.
	p, q := share(d.OnlyA+1, d.Questions+2), share(d.OnlyB+1, d.Questions+2)
	spread := z * math.Sqrt((p+q-(p-q)*(p-q))/float64(d.Questions+2))
	d.Difference = share(d.OnlyA-d.OnlyB, d.Questions)
	d.Interval = Interval{Low: max(-1, p-q-spread), High: min(1, p-q+spread)}
	return d
}
