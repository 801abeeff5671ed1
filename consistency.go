package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// SelfConsistency samples a strategy several times and takes the answer that most
// samples agree on (Wang et al. 2023). Votes are counted in code, by [SameAnswer].
// Samples are drawn in parallel waves, until more would be unlikely to matter.
//
// The confidence is the winner's share of all samples, so abstentions and failures
// lower it. With Task.Verify only samples that pass vote, and the first wave with
// one is the last. If the replies are free text that cannot be counted, a model
// picks the most consistent of five (Chen et al. 2023).
type SelfConsistency struct {
	// Of is the strategy to sample. Default: [CoT], or [ReAct] if the task has tools.
	Of Strategy
	// MaxSamples is the most samples to draw. Default 40, of which the default
	// Waves use about 6.
	MaxSamples int
	// Waves sizes the waves, and ends them. Default: UntilSettled(0). [AllSamples] draws them all.
	Waves WaveRule
	// Quorum is the fewest votes that the winner needs. Sampling goes on until it has
	// them, and otherwise ends in [ErrUnsure]. Default 1.
	Quorum int
	// Temperatures are given to the samples in turn. Default: 0.7.
	Temperatures []float64
	// Seed changes the samples' seeds, each of which is its own in any case.
	Seed int64
	// PreferShort weights each vote by the inverse of its output tokens, since a
	// model tends to go on longer when it is wrong.
	PreferShort bool
	// Aggregate, if set, makes the result from the samples that succeeded, instead
	// of the vote or the model's pick.
	Aggregate func(ctx context.Context, run *Run, task Task, samples []Result) (Result, error)
	// PickTemplate is the prompt for choosing among free replies, with {replies}
	// and {question}. It must ask for JSON with "agreeing" and "best".
	PickTemplate string
}

// Name returns "consistency".
func (SelfConsistency) Name() string { return "consistency" }

// A sample is one attempt and what it cost.
type sample struct {
	Result
	err    error
	tokens int
}

const (
	// patience is how many samples may come to nothing before a vote gives up.
	// With Verify and a MaxSamples of the user's, it goes on to that.
	patience = 9
	// freeSamples is how many free replies a model picks from.
	freeSamples = 5
)

// Solve implements [Strategy].
func (s SelfConsistency) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	limit := cmp.Or(s.MaxSamples, 40)
	if limit < 1 || limit > 10_000 || s.Quorum > limit {
		return Result{}, fmt.Errorf("reasoning: SelfConsistency has MaxSamples %d and Quorum %d; use 1 to 10000 samples, and no more for the quorum", limit, s.Quorum)
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}
	p := &poll{task: task, short: run.Class().ShortAnswer, weighted: s.PreferShort}
	var err error // why sampling had to end early
	for {
		n := min(s.nextWave(p, limit), limit-len(p.samples))
		if n <= 0 {
			if errors.Is(err, ErrBudget) && ctx.Err() == nil {
				err = nil // the samples that it refused were not needed
			}
			break
		}
		if err != nil {
			break
		}
		err = s.draw(ctx, run, p, n)
	}

	result, tally := p.count()
	if tally.Samples() > 0 {
		run.Note(Step{Name: "votes", Text: tally.summary()})
	}
	switch answered := p.answered(); {
	case err != nil:
	case len(answered) > 0 && s.Aggregate != nil:
		result, err = s.Aggregate(ctx, run, task, answered)
	case p.free():
		result, err = s.pick(ctx, run, task, answered, len(p.samples))
		if agreeing := int(math.Round(result.Confidence.Value * float64(len(p.samples)))); err == nil && s.Quorum > max(1, agreeing) {
			err = fmt.Errorf("%w: fewer replies agree than the quorum of %d", ErrUnsure, s.Quorum)
		}
		return result, err
	case len(tally.Votes) == 0:
		result, err = p.nothing()
	case tally.Votes[0].Count < s.Quorum:
		err = fmt.Errorf("%w: the winner has %s, and the quorum is %d", ErrUnsure, count(tally.Votes[0].Count, "vote"), s.Quorum)
	}
	result.Tally = tally
	return result, err
}

func (s SelfConsistency) nextWave(p *poll, limit int) int {
	_, tally := p.count()
	drawn, rule := len(p.samples), s.Waves
	first, _ := tally.top()
	if rule == nil {
		rule = UntilSettled(0)
	}
	switch {
	case p.free() && s.Waves == nil:
		return freeSamples - drawn
	case p.task.Verify != nil && first >= max(1, s.Quorum):
		return 0
	case first == 0 && drawn >= patience && !p.free() && (s.MaxSamples == 0 || p.task.Verify == nil):
		return 0
	}
	return max(rule(tally, limit), s.Quorum-first)
}

// draw adds a wave of n samples. Its error is one that further samples would share.
func (s SelfConsistency) draw(ctx context.Context, run *Run, p *poll, n int) error {
	task := p.task
	task.Reasks = cmp.Or(task.Reasks, -1) // another sample is worth more than a mended one
	wave := make([]sample, n)
	_ = run.Each(ctx, "sample", n, func(ctx context.Context, run *Run, i int) error { // the errors are in wave
		settings := CallSettings{Temperature: sampling.Temperature, Seed: &s.Seed}
		if len(s.Temperatures) > 0 {
			settings.Temperature = &s.Temperatures[(len(p.samples)+i)%len(s.Temperatures)]
		}
		wave[i].Result, wave[i].err = run.With(settings).Solve(ctx, cmp.Or(s.Of, worker(task, CoT{})), task)
		wave[i].tokens = run.Usage().OutputTokens
		return wave[i].err
	})
	var first error
	for _, one := range wave {
		if fatal(ctx, run, one.err) {
			first = cmp.Or(first, one.err)
			if errors.Is(one.err, ErrBudget) && ctx.Err() == nil {
				continue // it was never drawn
			}
		}
		p.samples = append(p.samples, one)
	}
	p.counted = false
	return first
}

// A poll is the samples so far.
type poll struct {
	task            Task
	short, weighted bool
	samples         []sample

	counted bool
	winner  Result
	tally   Tally
}

func (p *poll) answered() (results []Result) {
	for _, s := range p.samples {
		if s.err == nil {
			results = append(results, s.Result)
		}
	}
	return results
}

// count returns the result that the votes make, and their tally.
func (p *poll) count() (Result, Tally) {
	if p.counted {
		return p.winner, p.tally
	}
	weighted := p.weighted && !slices.ContainsFunc(p.samples, func(s sample) bool { return s.err == nil && s.tokens == 0 })
	var voters []Result
	var weights []float64
	abstentions, failures := 0, 0
	for _, s := range p.samples {
		switch {
		case s.err == nil && s.Answer != "" && weighted:
			voters, weights = append(voters, s.Result), append(weights, 1/float64(s.tokens))
		case s.err == nil && s.Answer != "":
			voters, weights = append(voters, s.Result), append(weights, 1)
		case s.err == nil || errors.Is(s.err, ErrNoAnswer) || errors.Is(s.err, ErrUnverified):
			abstentions++
		default:
			failures++
		}
	}
	var byField bool
	if p.winner, p.tally, byField = voteByField(p.task, voters, weights); !byField {
		b := ballot{same: func(x, y Result) bool { return agree(x, y, p.task.Format) }}
		for i, r := range voters {
			b.add(r, weights[i])
		}
		var won *group
		if won, p.tally = b.count(p.task.Question); won != nil {
			p.winner = won.members[0]
		}
	}
	p.tally.Abstentions, p.tally.Failures, p.counted = abstentions, failures, true
	if len(voters) > 0 && len(p.samples) > 1 { // one sample agreeing with itself is no evidence
		p.winner.Confidence = Confidence{Value: float64(p.tally.Votes[0].Count) / float64(len(p.samples)), Basis: BasisVotes}
	}
	return p.winner, p.tally
}

// free reports whether the replies are mostly prose, no two of which agree.
func (p *poll) free() bool {
	_, tally := p.count()
	if first, _ := tally.top(); p.task.Format.spec != nil || first > 1 {
		return false
	}
	prose, answered := 0, p.answered()
	for _, r := range answered {
		if isProse(r.Answer) || r.Answer == "" && (!p.short || len(r.Text) > 200) {
			prose++
		}
	}
	return 2*prose > len(answered)
}

// nothing explains a vote in which no sample had an answer. If some had one that
// did not pass Verify, the commonest of those is the best so far.
func (p *poll) nothing() (Result, error) {
	b := ballot{same: func(x, y Result) bool { return agree(x, y, p.task.Format) }}
	var unverified, other error
	var words Result
	for _, s := range p.samples {
		switch {
		case errors.Is(s.err, ErrUnverified):
			b.add(s.Result, 1)
			unverified = cmp.Or(unverified, s.err)
		case errors.Is(s.err, ErrNoAnswer) && words.Stop == "":
			words = Result{Text: s.Text, Stop: s.Stop}
			other = s.err
		default:
			other = cmp.Or(other, s.err)
		}
	}
	if won, _ := b.count(p.task.Question); won != nil {
		return won.members[0], unverified
	}
	return words, fmt.Errorf("%w (none of %s had an answer)", cmp.Or(other, ErrNoAnswer), count(len(p.samples), "sample"))
}
