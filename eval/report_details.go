package eval

import (
	"cmp"
	"maps"
	"slices"
)

// This file has the parts of a report that only some kinds of question give.

// A Field is how often one field of a JSON answer was right. One inside another is named
// as in "address.city".
type Field struct {
	Name      string `json:"name"`
	Questions int    `json:"questions"`
	Right     int    `json:"right"`
}

// A Confusion is how often one class was taken for another.
type Confusion struct {
	Expected string `json:"expected"`
	Answer   string `json:"answer"`
	Count    int    `json:"count"`
}

const maxConfusions = 10

func fieldsOf(results []*Result) []Field {
	byName := map[string]Field{}
	for _, r := range results {
		if r.Scoring != ScoringFields {
			continue
		}
		for name, right := range gradeFields(r.Answer, r.Expected) {
			f := byName[name]
			f.Name = name
			f.Questions++
			if right {
				f.Right++
			}
			byName[name] = f
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Field) int {
		return cmp.Or(cmp.Compare(share(a.Right, a.Questions), share(b.Right, b.Questions)), cmp.Compare(a.Name, b.Name))
	})
}

func confusionsOf(results []*Result) []Confusion {
	counts := map[Confusion]int{}
	for _, r := range results {
		if r.Scoring == ScoringClass && r.Outcome == OutcomeWrong {
			counts[Confusion{Expected: r.Expected, Answer: r.Answer}]++
		}
	}
	var all []Confusion
	for confusion, count := range counts {
		confusion.Count = count
		all = append(all, confusion)
	}
	slices.SortFunc(all, func(a, b Confusion) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Expected, b.Expected), cmp.Compare(a.Answer, b.Answer))
	})
	return all[:min(len(all), maxConfusions)]
}

func preferences(results []Result) []Difference {
	var all []Difference
	for i := range results {
		r := &results[i]
		if r.Preference == "" {
			continue
		}
		at := slices.IndexFunc(all, func(d Difference) bool { return d.A == r.Strategy && d.B == r.Rival })
		if at < 0 {
			at = len(all)
			all = append(all, Difference{A: r.Strategy, B: r.Rival})
		}
		all[at].count(r.Preference == PreferenceBetter, r.Preference == PreferenceWorse)
	}
	for i := range all {
		all[i] = all[i].measured()
	}
	return all
}
