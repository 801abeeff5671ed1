package reasoning

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/textutil"
)

// A sample is one attempt and what it cost.
type sample struct {
	turn
	hasFallback bool // the vote had an answer when this sample was started
	Result
	err    error
	tokens int
}

// A poll is the samples of a vote so far. Each is looked at once, when it is added.
type poll struct {
	task     Task
	short    bool // the task should have a short answer
	weighted bool // by the inverse of each sample's tokens
	kinds    *rotation

	drawn                 int      // without those that are set aside
	setAside              int      // the abstentions of kinds that do not apply
	answered              []Result // the samples that ended without an error
	prose                 int      // how many of them are free text
	abstentions, failures int
	votes                 ballot
	fields                *fieldVote // nil unless the vote is field by field

	// For a vote in which no sample has an answer.
	rejected  ballot // the answers that did not pass Verify
	rejection error
	words     Result // of the first sample that had none
	failure   error

	// As of the latest count.
	winner Result
	tally  Tally
}

func newPoll(task Task, class Class, weighted bool) *poll {
	same := func(a, b Result) bool { return agree(a, b, task.Format) }
	p := &poll{task: task, short: class.ShortAnswer, weighted: weighted}
	p.votes.same, p.rejected.same = same, same
	if typed := task.Format.Schema() != nil; typed && task.Verify == nil {
		p.fields = newFieldVote(task.Format)
	}
	return p
}

// agree reports whether two results give the same answer. A number's unit is not
// part of its Answer, but "$140 profit" and "$140 loss" are still not one vote.
func agree(a, b Result, f Format) bool {
	if !SameAnswer(a.Answer, b.Answer, f) {
		return false
	}
	return f != Number || a.Text == b.Text || !answer.Contradict(a.Text, b.Text)
}

func (p *poll) add(s sample) {
	if p.kinds.doesNotApply(s) {
		p.setAside++
		return
	}
	p.drawn++
	switch {
	case s.err == nil:
		p.addAnswered(s)
	case errors.Is(s.err, ErrUnverified):
		p.abstentions++
		p.rejected.add(s.Result, 1)
		p.rejection = cmp.Or(p.rejection, s.err)
	case errors.Is(s.err, ErrNoAnswer):
		p.abstentions++
		if p.words.Stop == "" {
			p.words = Result{Text: s.Text, Stop: s.Stop}
			p.failure = s.err
		}
	default:
		p.failures++
		p.failure = cmp.Or(p.failure, s.err)
	}
}

func (p *poll) addAnswered(s sample) {
	p.answered = append(p.answered, s.Result)
	if s.tokens == 0 { // the server does not say
		p.weighted = false
	}
	if p.isProse(s.Result) {
		p.prose++
	}
	if s.Answer == "" {
		p.abstentions++
		return
	}
	weight := 1 / float64(max(1, s.tokens))
	p.votes.add(s.Result, weight).addKind(s.kind)
	if p.fields != nil {
		p.fields.add(s.Result, weight)
	}
}

func (p *poll) isProse(r Result) bool {
	if r.Answer == "" {
		return !p.short || len(r.Text) > 200
	}
	return strings.Count(r.Answer, " ") >= 4 && !strings.ContainsAny(r.Answer, `=\{[`)
}

// count brings the winner and the tally up to date.
func (p *poll) count() {
	rules := countRules{lot: p.task.Question, weighted: p.weighted}
	byField := false
	if p.fields != nil {
		p.winner, p.tally, byField = p.fields.count(p.task.Format, rules, p.drawn)
	}
	if !byField {
		p.winner, p.tally = p.votes.count(rules)
	}
	p.tally.Abstentions, p.tally.Failures = p.abstentions+p.setAside, p.failures
	if len(p.tally.Votes) > 0 && p.drawn > 1 { // one sample agreeing with itself is no evidence
		share := float64(p.tally.Votes[0].Count) / float64(p.drawn)
		p.winner.Confidence = Confidence{Value: share, Basis: BasisVotes}
	}
}

// unlikeAgreeOn reports whether attempts of two kinds have given the answer at a place in the tally.
func (p *poll) unlikeAgreeOn(place int) bool {
	vote := p.tally.Votes[place]
	return p.kinds.isMix && slices.ContainsFunc(p.votes.groups, func(g *group) bool {
		isUnanimous := g.size == len(p.answered) // as a vote on each field then is too
		return g.isUnlike && (isUnanimous || g.spellings[0].Answer == vote.Answer)
	})
}

// isFree reports whether the replies are mostly prose, no two of which agree.
func (p *poll) isFree() bool {
	lead, _ := topTwo(p.tally)
	return p.task.Format.IsZero() && lead <= 1 && 2*p.prose > len(p.answered)
}

// explainNoVotes returns the outcome of a vote in which no sample had an answer. If some
// had one that did not pass Verify, the commonest of those is the best so far.
func (p *poll) explainNoVotes() (Result, error) {
	if p.rejection != nil {
		commonest, _ := p.rejected.count(countRules{lot: p.task.Question})
		return commonest, p.rejection
	}
	why := cmp.Or(p.failure, ErrNoAnswer)
	return p.words, fmt.Errorf("%w (none of %s had an answer)", why, textutil.Count(p.drawn, "sample"))
}

// describeTally returns text such as "42 ×4, 41 ×1, 2 abstained".
func describeTally(t Tally) string {
	var parts []string
	for _, v := range t.Votes {
		parts = append(parts, fmt.Sprintf("%s ×%d", textutil.Line(v.Answer, 40), v.Count))
	}
	if t.Abstentions > 0 {
		parts = append(parts, fmt.Sprint(t.Abstentions, " abstained"))
	}
	if t.Failures > 0 {
		parts = append(parts, fmt.Sprint(t.Failures, " failed"))
	}
	if t.Tie {
		parts = append(parts, "a tie")
	}
	return strings.Join(parts, ", ")
}
