package reasoning

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/llm"
)

// A thought is a node of the search tree.
type thought struct {
	text   string
	path   []string
	bag    []string // the path in plain form, sorted
	parent *thought
	kids   []*thought
	score  Confidence
	fate   Fate
	why    string
	leaf   bool // it is to be written up, and not extended
	asked  int  // how often it has been extended
}

// rank orders thoughts by score, the best first and unknown scores last.
func rank(a, b *thought) int {
	value := func(t *thought) float64 {
		if t.score.Basis == "" {
			return -1
		}
		return t.score.Value
	}
	return cmp.Compare(value(b), value(a))
}

// find returns the thoughts under and at t that fit, the deepest and best first.
func (t *thought) find(fits func(*thought) bool) []*thought {
	var found []*thought
	for queue := []*thought{t}; len(queue) > 0; {
		next := queue[0]
		queue = append(queue[1:], next.kids...)
		if fits(next) {
			found = append(found, next)
		}
	}
	slices.SortStableFunc(found, func(a, b *thought) int { return cmp.Or(len(b.path)-len(a.path), rank(a, b)) })
	return found
}

// announcesAnswer reports whether t says what the answer is, which ends its path.
func (t *thought) announcesAnswer() bool { return answer.Read(t.text, &answer.Spec{}).Marked }

// ownResult reads t as a reply.
func (t *thought) ownResult(f Format) (Result, error) {
	return ReadReply(llm.Response{Message: llm.Assistant(t.text)}, Task{Format: f})
}

// plainForm is what is left of a thought without its case, spacing and full stop.
func plainForm(text string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Join(strings.Fields(text), " ")), ".")
}

func (t *thought) steps() []Step {
	var steps []Step
	for _, kid := range t.kids {
		step := kid.step()
		step.Steps = kid.steps()
		steps = append(steps, step)
	}
	return steps
}

func (t *thought) step() Step {
	return Step{Kind: StepThought, Text: t.text, Confidence: t.score, Fate: t.fate, Error: t.why}
}
