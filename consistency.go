package reasoning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/stats"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// SelfConsistency samples a strategy several times and takes the answer that most
// samples agree on (Wang et al. 2023). Votes are counted in code, by [SameAnswer].
// Samples are drawn in parallel waves, until more would be unlikely to matter.
//
// The confidence is the winner's share of the samples, so abstentions and failures lower it.
// With Task.Verify only samples that pass count, and a wave in which those agree is the last.
// A typed answer is the sample whose fields have the most votes. If the replies are free text
// that cannot be counted, a model picks the most consistent of five (Chen et al. 2023).
type SelfConsistency struct {
	// Of is the strategy to sample. Default: [CoT], or [ReAct] if the task has tools.
	Of Strategy
	// Mix, in place of Of, has strategies to sample in turn, such as CoT and [Program], or
	// one strategy on two models with [Using]. Attempts of two kinds are less likely to make
	// the same mistake, so the default Waves count their agreement as one more vote, and stop
	// at 2–0. The first attempt of each kind is made as if alone, and not at a temperature
	// for sampling. If that has no answer, the kind does not apply: it is not drawn again,
	// and its abstention counts against neither the confidence nor MaxSamples.
	Mix []Strategy
	// First, if set, counts as the first sample. It is what [Run.Solve] has returned
	// for the same task, by Of or the first strategy of Mix.
	First *Result
	// MaxSamples is the most samples to draw. Default 40, of which the default
	// Waves use about 6.
	MaxSamples int
	// Waves sizes the waves, and ends them. The default stops at 3–0 or at a lead of 4, and
	// at less near MaxSamples.
	// [AllSamples] draws them all.
	Waves WaveRule
	// Rolling counts each sample as it finishes, in place of waiting for its wave, and
	// cancels the rest once the vote is settled. After a disagreement it keeps six in flight.
	// That shortens the wait, for some more calls. Cancelled calls count in the usage.
	Rolling bool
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
	// PickTemplate is the prompt for choosing among open-ended replies, with {replies}
	// and {question}. It must ask for JSON with "agreeing" and "best".
	PickTemplate string
}

// Name returns "consistency".
func (SelfConsistency) Name() string { return "consistency" }

// Solve implements [Strategy].
func (s SelfConsistency) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, s.solve)
}

func (s SelfConsistency) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	v, err := s.newVote(run, task)
	if err != nil {
		return Result{}, err
	}
	if err := run.Compete(task); err != nil { // each sample would repeat a side effect
		return Result{}, err
	}

	if s.Rolling {
		err = v.sampleRolling(ctx, run)
	} else {
		err = v.sampleInWaves(ctx, run)
	}
	if v.wanted() <= 0 && wasRefused(ctx, err) {
		err = nil // the budget has refused only samples that were not needed
	}

	result := v.winner
	if v.tally.Samples() > 0 {
		run.Note(Step{Name: "votes", Text: describeTally(v.tally)})
	}
	switch {
	case err != nil:
	case len(v.succeeded) > 0 && s.Aggregate != nil:
		result, err = s.Aggregate(ctx, run, task, v.succeeded)
	case v.isOpenEnded():
		return v.pick(ctx, run)
	case len(v.tally.Votes) == 0:
		result, err = v.explainNoVotes()
	case v.tally.Votes[0].Count < s.Quorum:
		votes := textutil.Count(v.tally.Votes[0].Count, "vote")
		err = fmt.Errorf("%w: the winner has %s, and the quorum is %d", ErrUnsure, votes, s.Quorum)
	}
	result.Tally = v.tally
	return result, err
}

// A vote is one run of a SelfConsistency. It draws samples, adds each to a ballot, and counts that
// after each wave to see how many more are wanted.
type vote struct {
	SelfConsistency
	task           Task
	prompts        prompt.Renderer
	limit          int
	hasShortAnswer bool
	mix            *mix

	drawn                 int // without those that are set aside
	setAside              int // the abstentions of strategies that do not apply
	abstentions, failures int
	succeeded             []Result
	prose                 int  // how many of those are free text
	tokensUnknown         bool // of one of those, so PreferShort has nothing to go by
	ballot                stats.Ballot
	fields                *stats.FieldVote // nil unless the answer is typed, and voted on field by field

	// These explain a vote in which no sample has an answer.
	rejected  []Result // by Verify
	rejection error
	declined  Result // the first sample that had no answer
	failure   error

	// These are as of the latest count.
	winner Result
	tally  Tally
}

func (s SelfConsistency) newVote(run *Run, task Task) (*vote, error) {
	limit := cmp.Or(s.MaxSamples, 40)
	if limit < 1 || limit > 10_000 || s.Quorum > limit {
		return nil, fmt.Errorf("reasoning: SelfConsistency has MaxSamples %d and Quorum %d; "+
			"use 1 to 10000 samples, and no more for the quorum", limit, s.Quorum)
	}
	if s.Of != nil && len(s.Mix) > 0 {
		return nil, errors.New("reasoning: SelfConsistency has both Of and Mix; put all the strategies in Mix")
	}
	prompts, err := prompt.From(run).With(prompt.Override{Name: "consistency.pick", Template: s.PickTemplate})
	if err != nil {
		return nil, err
	}

	v := &vote{SelfConsistency: s, task: task, prompts: prompts, limit: limit, hasShortAnswer: run.Class().ShortAnswer}
	v.mix = newMix(s.Mix, orDefault(s.Of, task))
	v.ballot.Same = v.agree
	if typed := task.Format.typed; typed != nil {
		v.fields = &stats.FieldVote{Roles: typed.roles}
	}
	return v, nil
}

// When to stop.

const (
	// patience is how many samples may come to nothing before a vote gives up.
	// With Verify and a MaxSamples of the user's, it goes on to that.
	patience = 9
	// openEndedSamples is how many open-ended replies a model picks from.
	openEndedSamples = 5
)

// wanted returns how many more samples to draw now.
func (v *vote) wanted() int {
	top, second := topTwo(v.tally)
	isVerified := v.task.Verify != nil
	persists := isVerified && v.MaxSamples != 0
	switch {
	case v.isOpenEnded() && v.Waves == nil:
		return min(openEndedSamples, v.limit) - v.drawn
	case isVerified && top >= max(1, v.Quorum) && (second == 0 || !v.countsVerified()):
		return 0
	case top == 0 && v.drawn >= patience && !v.isOpenEnded() && !persists:
		return 0
	}
	return min(max(v.nextWave(), v.Quorum-top), v.limit-v.drawn)
}

// countsVerified reports whether samples that pass Verify can be expected to agree. Programs and prose cannot.
func (v *vote) countsVerified() bool { return !v.task.Format.isCode() && !v.isOpenEnded() }

// nextWave applies the user's [WaveRule], or else the default one: draw until one answer is far enough
// ahead. That is 3–0, so the first wave has three samples, or else a lead of 4. Agreement between two
// strategies of a mix counts as one more vote.
func (v *vote) nextWave() int {
	tally := v.tally
	tally.Abstentions -= v.setAside
	if v.Waves != nil {
		return v.Waves(tally, v.limit)
	}
	if v.mix.kindsLeft() > 1 && v.drawn < 2 {
		return 2 - v.drawn
	}

	tally.Votes = slices.Clone(tally.Votes)
	extra := 0
	for i := range tally.Votes {
		if v.mixAgreesOn(tally.Votes[i].Answer) {
			tally.Votes[i].Count++
			extra++
		}
	}
	first, second := topTwo(tally)
	return stats.DefaultLead.Next(tally.Samples(), first, second, v.limit+extra)
}

// mixAgreesOn reports whether two different strategies have given an answer.
func (v *vote) mixAgreesOn(answer string) bool {
	return slices.ContainsFunc(v.ballot.Groups(), func(g *stats.Group) bool {
		isUnanimous := g.Size == len(v.succeeded) // as a vote on each field then is too
		return g.IsMixed && (isUnanimous || g.First().Answer == answer)
	})
}

// A WaveRule is given the tally so far, which is empty at first, and the most
// samples that may be drawn. It returns how many to draw in the next wave, or 0.
type WaveRule func(t Tally, maxSamples int) int

// AllSamples is the [WaveRule] that turns early stopping off: one wave of all.
func AllSamples(t Tally, maxSamples int) int { return maxSamples - t.Samples() }

// UntilSettled returns the [WaveRule] that stops at the lead which further samples would overturn with
// a chance of at most minGain, if the leader is six times as likely as its rival. Zero means 0.001,
// which is the default rule. At 0.01 it stops at 2–0 or a lead of 3.
func UntilSettled(minGain float64) WaveRule {
	lead := stats.DefaultLead
	if minGain > 0 {
		lead.Votes = max(1, int(math.Ceil(-math.Log(minGain)/math.Log(6))))
	}
	return func(t Tally, maxSamples int) int {
		first, second := topTwo(t)
		return lead.Next(t.Samples(), first, second, maxSamples)
	}
}

// VoteAccuracy predicts how often a vote of n samples is right, if each is right
// with probability p and is otherwise one of w equally likely wrong answers, and
// ties split evenly. Voting helps only if p is above (1-p)/w.
//
// It returns NaN unless p is from 0 to 1, w is at least 1 and n is from 1 to 1000.
func VoteAccuracy(p float64, w, n int) float64 {
	if !(p >= 0 && p <= 1) || w < 1 || n < 1 || n > 1000 {
		return math.NaN()
	}
	return stats.VoteAccuracy(p, min(w, 1<<30), n)
}

func topTwo(t Tally) (first, second int) {
	return stats.TopTwo(t.Votes, func(v Vote) int { return v.Count })
}

// Drawing samples.

// A sample is one attempt and what it cost.
type sample struct {
	mixTurn
	Result
	err    error
	tokens int
}

// sampleInWaves draws waves until no more are wanted. Its error is why it had to end sooner.
func (v *vote) sampleInWaves(ctx context.Context, run *Run) error {
	for n := v.wanted(); n > 0; n = v.wanted() {
		// If the budget has too few calls, those go first. Once they have given an answer, the
		// reserved call can be a sample too.
		if first := v.affordable(ctx, run, n); first < n {
			if err := v.drawWave(ctx, run, first); err != nil {
				return err
			}
			n -= first
		}
		if err := v.drawWave(ctx, run, n); err != nil {
			return err
		}
	}
	return nil
}

// affordable returns how many of n samples to start while the budget still reserves a call.
func (v *vote) affordable(ctx context.Context, run *Run, n int) int {
	if left, _ := run.Remaining(ctx); len(v.tally.Votes) == 0 && left.MaxCalls > 0 {
		return min(n, left.MaxCalls)
	}
	return n
}

// drawWave draws n samples at once, and counts them. Its error is one that further samples would share.
func (v *vote) drawWave(ctx context.Context, run *Run, n int) (err error) {
	if len(v.tally.Votes) > 0 {
		run = run.WithLastCall() // there is an answer, so the budget need not reserve a call for getting one
	}
	samples := make([]sample, n)
	for i := range samples {
		samples[i].mixTurn = v.mix.next()
	}
	_ = run.Each(ctx, "sample", n, func(ctx context.Context, run *Run, i int) error {
		v.draw(ctx, run, &samples[i]) // which keeps the error
		return samples[i].err
	})

	for i := range samples {
		err = cmp.Or(err, v.add(ctx, run, &samples[i]))
	}
	v.count()
	return err
}

// draw makes the attempt for one sample.
func (v *vote) draw(ctx context.Context, run *Run, one *sample) {
	if v.First != nil {
		if one.number == 0 {
			run.Notef("the first attempt counts as this sample")
			one.Result = *v.First
			return
		}
		ctx = runstate.WithFirstBranchSkipped(ctx) // for a fake that scripts replies by branch
	}
	task := v.task
	task.Reasks = cmp.Or(task.Reasks, -1) // another sample is worth more than a second try at this one
	settings := CallSettings{}
	if len(v.Temperatures) > 0 {
		settings.Temperature = &v.Temperatures[one.number%len(v.Temperatures)]
	}
	if !one.isFirstOfMix || settings.Temperature != nil {
		run, settings.Seed = run.WithSampling(), &v.Seed
	}
	one.Result, one.err = run.With(settings).Solve(ctx, one.strategy, task)
	one.tokens = run.Usage().OutputTokens
}

// contestedWidth is how many samples a rolling vote keeps in flight once two have disagreed.
const contestedWidth = 6

// sampleRolling counts samples as they finish, until no more are wanted. Its error is why it had to end sooner.
func (v *vote) sampleRolling(ctx context.Context, run *Run) error {
	type planned struct {
		sample
		hasFallback bool // the vote had an answer when it was started
	}
	var mu sync.Mutex // guards the slice, but not the samples in it
	var samples []*planned
	at := func(i int) *planned {
		mu.Lock()
		defer mu.Unlock()
		return samples[i]
	}

	inFlight := 0
	planMore := func() int {
		mu.Lock()
		defer mu.Unlock()
		n := v.toStart(ctx, run, inFlight)
		for range n {
			samples = append(samples, &planned{sample{mixTurn: v.mix.next()}, len(v.tally.Votes) > 0})
		}
		inFlight += n
		return n
	}
	draw := func(ctx context.Context, run *Run, i int) {
		if at(i).hasFallback {
			run = run.WithLastCall()
		}
		v.draw(ctx, run, &at(i).sample)
	}

	var interruption error
	err := run.Race(ctx, "sample", planMore(), draw, func(i int) (more int, stop bool) {
		inFlight--
		interruption = cmp.Or(interruption, v.add(ctx, run, &at(i).sample))
		v.count()
		if isSettled := v.wanted() <= 0; isSettled || interruption != nil {
			return 0, isSettled
		}
		return planMore(), false
	})
	return cmp.Or(err, interruption)
}

// toStart returns how many samples a rolling vote starts beside those that are in flight.
func (v *vote) toStart(ctx context.Context, run *Run, inFlight int) int {
	_, second := topTwo(v.tally)
	width := v.wanted()
	switch {
	case v.Waves != nil && width >= v.limit-v.drawn: // the rule wants them all
	case second > 0 && !v.isOpenEnded():
		width = min(contestedWidth, v.limit-v.drawn)
	case inFlight > 0 && v.abstentions+v.failures == 0:
		return 0 // all is going as the wave was planned
	}
	return max(0, v.affordable(ctx, run, width-inFlight))
}

// A mix deals a vote's strategies out to its samples in turn. Equal strategies are of one kind.
type mix struct {
	strategies []Strategy
	kinds      []int // of each strategy: the place of the first that is equal to it
	turns, at  int   // how many have been dealt, and which is next

	tried, setAside map[int]bool // by kind
}

// A mixTurn says which strategy a sample is an attempt of.
type mixTurn struct {
	strategy     Strategy
	number, kind int
	isFirstOfMix bool // no attempt of its kind comes before it, and there are other kinds
}

func newMix(strategies []Strategy, otherwise Strategy) *mix {
	if len(strategies) == 0 {
		strategies = []Strategy{otherwise}
	}
	m := &mix{strategies: strategies, tried: map[int]bool{}, setAside: map[int]bool{}}
	for i, s := range strategies {
		kind := i
		if s == nil || reflect.ValueOf(s).Comparable() {
			kind = slices.Index(strategies, s)
		}
		m.kinds = append(m.kinds, kind)
	}
	return m
}

func (m *mix) next() mixTurn {
	for m.setAside[m.kinds[m.at]] {
		m.at = (m.at + 1) % len(m.kinds)
	}
	kind := m.kinds[m.at]
	turn := mixTurn{strategy: m.strategies[m.at], number: m.turns, kind: kind}
	turn.isFirstOfMix = !m.tried[kind] && slices.Max(m.kinds) > 0
	m.tried[kind] = true
	m.turns++
	m.at = (m.at + 1) % len(m.kinds)
	return turn
}

// kindsLeft returns how many kinds have not been set aside.
func (m *mix) kindsLeft() (n int) {
	for i, kind := range m.kinds {
		if kind == i && !m.setAside[kind] {
			n++
		}
	}
	return n
}

// doesNotApply reports whether a sample shows that its kind is of no use for the task, and
// if so draws no more of it. The last kind stays.
func (m *mix) doesNotApply(s *sample) bool {
	if s.Stop != StopNoAnswer {
		return false
	}
	if s.isFirstOfMix && m.kindsLeft() > 1 {
		m.setAside[s.kind] = true
	}
	return m.setAside[s.kind]
}

// Counting.

// add takes a finished sample, and returns its error if further samples would share that.
func (v *vote) add(ctx context.Context, run *Run, s *sample) (futile error) {
	if run.Futile(ctx, s.err) {
		futile = s.err
	}
	if wasRefused(ctx, s.err) && futile != nil { // it never ran, and so is no sample
		return futile
	}
	if v.mix.doesNotApply(s) {
		v.setAside++
		return futile
	}

	v.drawn++
	switch {
	case s.err == nil:
		v.addSuccess(s)
	case errors.Is(s.err, ErrUnverified):
		v.abstentions++
		v.rejected, v.rejection = append(v.rejected, s.Result), cmp.Or(v.rejection, s.err)
	case errors.Is(s.err, ErrNoAnswer):
		v.abstentions++
		if v.declined.Stop == "" {
			v.declined, v.failure = Result{Text: s.Text, Stop: s.Stop}, s.err
		}
	default:
		v.failures++
		v.failure = cmp.Or(v.failure, s.err)
	}
	return futile
}

func (v *vote) addSuccess(s *sample) {
	v.succeeded = append(v.succeeded, s.Result)
	v.tokensUnknown = v.tokensUnknown || s.tokens == 0
	if v.isProse(s.Result) {
		v.prose++
	}
	if s.Answer == "" {
		v.abstentions++
		return
	}

	sample, weight := len(v.succeeded)-1, 1/float64(max(1, s.tokens))
	v.ballot.Add(stats.Entry{Answer: s.Answer, Text: s.Text, Sample: sample, Kind: s.kind, Weight: weight})
	if v.fields != nil {
		v.fields.Add(s.Answer, weight)
	}
}

// agree reports whether two samples give the same answer. A number's unit is not
// part of its Answer, but "$140 profit" and "$140 loss" are still not one vote.
func (v *vote) agree(a, b stats.Entry) bool {
	if !SameAnswer(a.Answer, b.Answer, v.task.Format) {
		return false
	}
	return v.task.Format != Number || a.Text == b.Text || !answer.Contradict(a.Text, b.Text)
}

// count brings the winner and the tally up to date. A tie is drawn by a hash of the question.
func (v *vote) count() {
	rules := stats.Rules{TieSeed: v.task.Question, Weighted: v.PreferShort && !v.tokensUnknown}
	if count := v.ballot.Count(rules); len(count.Ranked) > 0 {
		v.winner, v.tally = v.succeeded[count.Ranked[0].First().Sample], tallyOf(count, "")
		votes := v.tally.Votes[0].Count
		if v.fields != nil {
			votes = v.countFields(rules, votes)
		}
		if v.isEvidence() {
			v.winner.Confidence, v.winner.Probabilities = v.share(votes), nil
		}
	}
	v.tally.Abstentions, v.tally.Failures = v.abstentions+v.setAside, v.failures
}

// countFields picks the winner by its fields, if it has any, and returns the votes of its weakest.
func (v *vote) countFields(rules stats.Rules, ofWhole int) (fewest int) {
	count, hasFields := v.fields.Count(rules)
	if !hasFields {
		return ofWhole
	}
	v.winner, v.tally = v.succeeded[count.Winner], tallyOf(count.Weakest, count.WeakestPath)
	fewest = len(v.succeeded)
	fields := map[string]Confidence{}
	for path, agreeing := range count.Agreeing {
		fields[path], fewest = v.share(len(agreeing)), min(fewest, len(agreeing))
	}
	if v.tally.Fields = v.winner.Fields; v.isEvidence() {
		v.tally.Fields = fields
	}
	return fewest
}

// voters is how many samples count. One that Verify has shown to be wrong is no evidence against the others.
func (v *vote) voters() int { return v.drawn - len(v.rejected) }

// isEvidence is false for a sample that agrees only with itself.
func (v *vote) isEvidence() bool {
	return v.voters() > 1 && (v.task.Verify == nil || v.countsVerified())
}

// share returns the confidence that so many votes give. Samples that failed or abstained lower it.
func (v *vote) share(votes int) Confidence {
	return Confidence{Value: float64(votes) / float64(v.voters()), Basis: BasisVotes}
}

// tallyOf returns a count as a Tally. The answers for a field start with its path.
func tallyOf(count stats.Count, path string) Tally {
	prefix := ""
	if path != "" {
		prefix = strings.ReplaceAll(path, ".", ": ") + ": "
	}
	tally := Tally{Tie: count.Tie}
	for _, g := range count.Ranked {
		tally.Votes = append(tally.Votes, Vote{Answer: prefix + cmp.Or(g.First().Answer, "(left out)"), Count: g.Size})
	}
	return tally
}

// A Tally is the count of a vote.
type Tally struct {
	// Votes has the winner first, and the rest by their counts. In a vote field by
	// field, it is that of the field that was least agreed on.
	Votes []Vote `json:"votes,omitempty"`
	// Abstentions counts the samples that had no answer, or did not pass Verify,
	// and Failures those that ended in another error.
	Abstentions int `json:"abstentions,omitempty"`
	Failures    int `json:"failures,omitempty"`
	// Tie reports that the winner was drawn from several with the same count.
	Tie bool `json:"tie,omitempty"`
	// Fields has the confidence of each field of a typed answer, by its path in the JSON, such
	// as "ship.city". It is from the vote, or from the probabilities of one call. A list is one
	// field, and one that has the tag "novote" is not here.
	Fields map[string]Confidence `json:"fields,omitempty"`
}

// A Vote is the support for one answer.
type Vote struct {
	Answer string `json:"answer"`
	Count  int    `json:"count"`
}

// Samples returns the number of samples, with or without a vote.
func (t Tally) Samples() int {
	n := t.Abstentions + t.Failures
	for _, v := range t.Votes {
		n += v.Count
	}
	return n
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

// Votes with nothing to count.

// explainNoVotes returns the outcome of a vote in which no sample had an answer. If some
// had one that did not pass Verify, the commonest of those is the best so far.
func (v *vote) explainNoVotes() (Result, error) {
	if v.rejection == nil {
		why := cmp.Or(v.failure, ErrNoAnswer)
		return v.declined, fmt.Errorf("%w (none of %s had an answer)", why, textutil.Count(v.drawn, "sample"))
	}
	ballot := stats.Ballot{Same: v.agree}
	for i, r := range v.rejected {
		ballot.Add(stats.Entry{Answer: r.Answer, Text: r.Text, Sample: i})
	}
	commonest := ballot.Count(stats.Rules{TieSeed: v.task.Question}).Ranked[0]
	return v.rejected[commonest.First().Sample], v.rejection
}

// isOpenEnded reports whether the replies are mostly prose, no two of which agree.
func (v *vote) isOpenEnded() bool {
	top, _ := topTwo(v.tally)
	return v.task.Format.IsZero() && top <= 1 && 2*v.prose > len(v.succeeded)
}

func (v *vote) isProse(r Result) bool {
	if r.Answer == "" {
		return !v.hasShortAnswer || len(r.Text) > 200
	}
	return strings.Count(r.Answer, " ") >= 4 && !strings.ContainsAny(r.Answer, `=\{[`)
}

// pick has a model choose the most consistent of replies that cannot be counted. The
// confidence is the share of all samples that it says agree.
func (v *vote) pick(ctx context.Context, run *Run) (Result, error) {
	result, agreeing, err := v.askForPick(ctx, run.WithLastCall())
	result.Confidence = Confidence{}
	if agreeing > 0 {
		result.Confidence = Confidence{Value: float64(agreeing) / float64(v.drawn), Basis: BasisJudge}
	}
	if err == nil && v.Quorum > max(1, agreeing) {
		err = fmt.Errorf("%w: fewer replies agree than the quorum of %d", ErrUnsure, v.Quorum)
	}
	return result, err
}

// askForPick returns the model's choice, and how many replies it says agree. Failing
// that, it returns the reply that shares the most words with the others, and 0.
func (v *vote) askForPick(ctx context.Context, run *Run) (best Result, agreeing int, err error) {
	replies, prompts, task := v.succeeded, v.prompts, v.task
	if len(replies) == 1 {
		return replies[0], 0, nil
	}
	texts := make([]string, len(replies))
	for i, r := range replies {
		texts[i] = r.Text
	}
	text := prompts.Render("consistency.pick", prompt.Values{
		"question": task.Question,
		"replies":  prompts.Numbered("consistency.reply", texts, 4000),
	})
	outOfRange := func(n int) bool { return n < 1 || n > len(replies) }
	req := llm.Request{Label: "pick", Messages: []llm.Message{llm.User(text)}, Schema: reply.PickSchema}
	pick, err := AskFor(ctx, run.WithoutThinking(), task, req, func(pick reply.Pick) error {
		if outOfRange(pick.Best) {
			return prompt.NewFeedback("consistency.bad_pick", prompt.Values{"n": strconv.Itoa(len(replies))})
		}
		return nil
	})
	if err != nil {
		run.Notef("the model's pick is of no use, so the reply that shares the most words with the others is taken")
		if errors.Is(err, ErrNoAnswer) {
			err = nil
		}
		return replies[retrieve.Central(texts)], 0, err
	}

	numbers := slices.DeleteFunc(append(pick.Agreeing, pick.Best), outOfRange)
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	run.Notef("the model picks reply %d, and says that %v agree", pick.Best, numbers)
	return replies[pick.Best-1], len(numbers), nil
}
