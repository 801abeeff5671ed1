package eval

import (
	"cmp"
	"fmt"
	"slices"
)

// This file takes results from an experiment's file.

// A recall is the reading of a ResultsFile. Results go by their keys, so that adding a row to
// the questions, which renumbers the rest, costs one row.
type recall struct {
	*runner
	withKey map[string][]int     // the questions
	used    map[cell]int         // only for the keys of questions that repeat
	legacy  map[string]legacyKey // nil until a result of an earlier release is met
}

type cell struct{ key, strategy string }

func (r *runner) recall() error {
	c := &recall{runner: r, withKey: map[string][]int{}, used: map[cell]int{}}
	for i := range r.questions {
		key := r.resultsOf(i)[0].Key
		c.withKey[key] = append(c.withKey[key], i)
	}
	if r.bench != nil {
		r.bench.journal = r.journal
	}
	return r.journal.read(func(e entry) {
		if e.Result != nil {
			c.take(e.Result)
		} else if r.bench != nil {
			r.bench.verdicts[e.Verdict.Key] = e.Verdict.Answer
		}
	})
}

// take gives a stored result to the first question that is waiting for it, if any is.
func (c *recall) take(old *Result) {
	column := slices.Index(c.Strategies, old.Strategy)
	if column < 0 || old.Outcome == OutcomeError {
		return
	}
	isLegacy := old.Prompts == ""
	if isLegacy {
		c.migrate(old)
	} else if old.Definition != c.definitions[column].hash {
		return
	}
	questions, n := c.withKey[old.Key], c.used[cell{old.Key, old.Strategy}]
	if n >= len(questions) {
		return
	}
	if len(questions) > 1 {
		c.used[cell{old.Key, old.Strategy}]++
	}
	slot := &c.resultsOf(questions[n])[column]
	if slot.Outcome != "" {
		return
	}

	switch {
	case old.Prompts == "":
		c.note("Some results are from an earlier release, which did not record its prompts or the strategies' settings. " + askAgain)
	case old.Prompts != slot.Prompts:
		c.note("Some results were measured with other prompts of the library's. " + askAgain)
	}
	if c.definitions[column].hasCode {
		c.note(fmt.Sprintf("Stored results of %s were used, and a change within your own functions cannot be seen. %s", old.Strategy, askAgain))
	}
	slot.takeFrom(old)
	if c.OnResult != nil {
		c.OnResult(*slot, nil)
	}
}

const askAgain = "To measure again, give the command --fresh; in Go, change Experiment.Setup."

// migrate gives a result of an earlier release the key that it would have today.
func (c *recall) migrate(old *Result) {
	if c.legacy == nil {
		c.legacy, c.storedKeys = c.legacyKeys(), map[string]string{}
	}
	if today, ok := c.legacy[old.Key]; ok {
		c.storedKeys[today.key] = cmp.Or(c.storedKeys[today.key], old.Key)
		old.Key, old.Prompts = today.key, today.prompts
	}
}

func (r *runner) note(text string) {
	if !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}
