package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/reasoning/reasoning/internal/probability"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/llm"
)

// An attempt is one way to solve a task.
type attempt func(ctx context.Context, run *Run) (Result, error)

// A stage is an attempt that may hand over to a fallback. It does so by returning a reason, which is
// noted in the trace. With an empty reason, its result stands.
type stage func(ctx context.Context, run *Run) (result Result, whyNext string, err error)

// orElse returns the attempt that runs first, and runs then if first hands over. If then fails with no
// answer, and first had one, that comes with the error. [Cascade], [ThinkIfNeeded] and the fallbacks of
// a [Route] are all made of it.
func orElse(first stage, then attempt) attempt {
	return func(ctx context.Context, run *Run) (Result, error) {
		earlier, whyNext, err := first(ctx, run)
		isWorthKeeping := err == nil || earlier.Answer != ""
		if whyNext == "" || run.Halted(ctx, err) {
			return earlier, err
		}

		run.Notef("%s", whyNext)
		if isWorthKeeping {
			run = run.WithLastCall()
		}
		later, err := then(ctx, run)
		if err == nil || later.Answer != "" || !isWorthKeeping {
			return later, err
		}

		earlier.Stop = later.Stop
		if later.Stop == StopQuestion || later.Stop == StopDontKnow {
			earlier.Text = later.Text
		}
		return earlier, err
	}
}

// Cascade tries cheap stages first, and goes on to a costlier strategy or model only
// when a stage is unsure (Chen et al. 2023, FrugalGPT; Yue et al. 2024).
//
// A stage is sure if its result passes Task.Verify. Without one, it is sampled a
// few times, unless it is a vote itself, and is sure if all the samples agree; but see
// MinConfidence. A stage that fails is unsure. The last stage runs once, and its result stands.
type Cascade struct {
	// Stages are tried in order. Use [Using] for another model.
	Stages []Strategy
	// Samples is how many samples must agree. Default 3.
	Samples int
	// MinConfidence, if set, replaces the sampling: each stage runs once, and is sure if its own
	// confidence is at least that, before any calibration. [Direct] has one for a choice. A stage
	// that has no evidence is unsure.
	MinConfidence float64
	// Sure, if set, does the same with a judgement of your own.
	Sure func(Result) bool
}

// Name returns "cascade".
func (Cascade) Name() string { return "cascade" }

// Solve implements [Strategy].
func (c Cascade) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, c.solve)
}

func (c Cascade) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if len(c.Stages) == 0 || c.Samples < 0 || c.Samples == 1 {
		return Result{}, errors.New("reasoning: a Cascade needs Stages, cheapest first, and at least 2 Samples")
	}
	if !(c.MinConfidence >= 0 && c.MinConfidence <= 1) {
		return Result{}, fmt.Errorf("reasoning: Cascade.MinConfidence is %g; use a value from 0 to 1", c.MinConfidence)
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}
	return c.from(0, task)(ctx, run)
}

// from returns the attempt that starts at stage i.
func (c Cascade) from(i int, task Task) attempt {
	s := c.Stages[i]
	if i == len(c.Stages)-1 {
		return delegating(s, task)
	}
	hasCheck := c.Sure != nil || c.MinConfidence > 0 || task.Verify != nil
	if !hasCheck && !isVote(s) { // only agreement can tell if it is sure
		s = SelfConsistency{Of: cmp.Or(s, Strategy(Auto{})), MaxSamples: cmp.Or(c.Samples, 3), Waves: AllSamples}
	}

	return orElse(func(ctx context.Context, run *Run) (Result, string, error) {
		solve := run.Solve
		if isVote(s) { // a vote spends the reserved call only once it has an answer
			solve = run.Delegate
		}
		result, err := solve(ctx, s, task)
		if err == nil && c.isSure(task, result) {
			return result, "", nil
		}
		return result, fmt.Sprintf("stage %d is unsure, so stage %d takes over", i+1, i+2), err
	}, c.from(i+1, task))
}

func delegating(s Strategy, task Task) attempt {
	return func(ctx context.Context, run *Run) (Result, error) { return run.Delegate(ctx, s, task) }
}

func (c Cascade) isSure(task Task, r Result) bool {
	if c.Sure != nil {
		return c.Sure(r)
	}
	if c.MinConfidence > 0 {
		return r.Confidence.meets(c.MinConfidence) == nil
	}
	return task.Verify != nil || r.Confidence.Value == 1 && r.Confidence.Basis != BasisStructure
}

func isVote(s Strategy) bool {
	switch s := s.(type) {
	case SelfConsistency, *SelfConsistency:
		return true
	case Using:
		return isVote(s.Of)
	case *Using:
		return isVote(s.Of)
	}
	return false
}

// ThinkIfNeeded is a cascade for a model that can think, which is slow and costly. It mixes two
// strategies without thinking, and accepts the first answer that two agree on. If none
// agree, the model thinks. With Task.Verify, one attempt that passes is enough.
//
// If the model thinks though it is told not to, its first reply stands. If it does not
// think when it is told to, a vote decides. An open-ended task has nothing to agree on,
// and one with side effects cannot be repeated: these get one attempt, at the Engine's effort.
type ThinkIfNeeded struct {
	// Of makes the first attempt, and the one that thinks. Default: [CoT], or [ReAct] if
	// the task has tools.
	Of Strategy
	// Check takes turns with Of, unless the task has tools. Default: [Program].
	Check Strategy
	// Attempts is the most that are made without thinking. Default 5. With 2, the least,
	// any disagreement is enough to think.
	Attempts int
	// Then takes over if no two agree. Default: Of, with thinking. For a larger model, or a
	// certain effort, give a [Using].
	Then Strategy
}

// Name returns "think".
func (ThinkIfNeeded) Name() string { return "think" }

// Solve implements [Strategy].
func (t ThinkIfNeeded) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, t.solve)
}

func (t ThinkIfNeeded) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	if t.Attempts < 0 || t.Attempts == 1 {
		return Result{}, fmt.Errorf("reasoning: ThinkIfNeeded has Attempts %d; give 2 or more, to agree", t.Attempts)
	}
	if run.Class().FreeReply && task.Format.IsZero() && task.Verify == nil {
		return run.Delegate(ctx, cmp.Or(t.Of, reActOr(task, Bare{})), task)
	}
	t.Of = orDefault(t.Of, task)
	if !task.isRepeatable() {
		return run.Delegate(ctx, t.Of, task)
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}

	if t.Then != nil {
		return orElse(t.quickly(task), delegating(t.Then, task))(ctx, run)
	}
	vote := SelfConsistency{Of: t.Of, MaxSamples: 9}
	return orElse(t.quickly(task), orElse(t.thinking(task), delegating(vote, task)))(ctx, run)
}

// quickly makes attempts without thinking, and hands over unless one is confirmed.
func (t ThinkIfNeeded) quickly(task Task) stage {
	return func(ctx context.Context, run *Run) (Result, string, error) {
		run = run.With(CallSettings{Effort: llm.EffortNone})
		first, err := run.Delegate(ctx, t.Of, task)
		switch {
		case run.Futile(ctx, err), err == nil && task.Verify != nil:
			return first, "", err
		case err == nil && run.HasThought():
			run.Notef("the model cannot stop thinking, so its first answer stands")
			return first, "", nil
		case err == nil:
			voted, voteErr := run.WithLastCall().Solve(ctx, t.quickVote(task, first), task)
			if voteErr == nil && len(voted.Votes) > 0 {
				return voted, "", nil
			}
		}
		return first, "no quick answer is confirmed, so more is spent", err
	}
}

// quickVote returns the vote that goes on from the first attempt until two agree.
func (t ThinkIfNeeded) quickVote(task Task, first Result) Strategy {
	mix := []Strategy{t.Of}
	if len(task.Tools) == 0 {
		mix = append(mix, cmp.Or(t.Check, Strategy(Program{})))
	}
	onlyForQuorum := func(Tally, int) int { return 0 }
	return SelfConsistency{Mix: mix, First: &first, MaxSamples: cmp.Or(t.Attempts, 5), Quorum: 2, Waves: onlyForQuorum}
}

// thinking makes one attempt with thinking, and hands over if the model does not think.
func (t ThinkIfNeeded) thinking(task Task) stage {
	return func(ctx context.Context, run *Run) (Result, string, error) {
		result, err := run.With(CallSettings{Effort: llm.EffortOn}).WithSampling().Delegate(ctx, t.Of, task)
		if run.HasThought() || run.Futile(ctx, err) || err == nil && task.Verify != nil {
			return result, "", err
		}
		return result, "the model does not think, so a vote decides", err
	}
}

// BestOf makes several attempts, and returns the one with the highest score
// (Cobbe et al. 2021). It suits replies that can be checked but not voted on, such as code.
//
// The attempts are scored by Score, or else by Task.Verify, or else by a model, as in
// [Judged]. One that fails Verify is never the best. With Verify alone, the first that
// passes ends the search: attempts are made in waves of 1, 2, 4 and so on, so that an
// easy task takes one. Otherwise all are made at once.
type BestOf struct {
	// Of is the strategy to attempt. Default: [Bare] for an open-ended task with no Format,
	// and otherwise [CoT], or [ReAct] if the task has tools.
	Of Strategy
	// N is the most attempts. Default 4.
	N int
	// OneAtATime makes no attempt while an earlier one may yet pass Verify. That saves tokens, and takes longer.
	OneAtATime bool
	// Score says how good a result is, on any scale on which higher is better. It may be
	// called concurrently. An error rules the attempt out. A score is not a confidence, so
	// the result keeps its own.
	Score func(ctx context.Context, result Result) (float64, error)
}

// Name returns "bestof".
func (BestOf) Name() string { return "bestof" }

// Solve implements [Strategy].
func (b BestOf) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, b.solve)
}

// A candidate is one attempt.
type candidate struct {
	Result
	err   error
	score float64 // minus infinity if it has none
}

func (b BestOf) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	b.N = cmp.Or(b.N, 4)
	if b.N < 1 || b.N > 10_000 {
		return Result{}, fmt.Errorf("reasoning: BestOf has N %d; use 1 to 10000", b.N)
	}
	if err := run.Compete(task); err != nil {
		return Result{}, err
	}
	b.Of = b.strategyFor(run.Class(), task)
	stopsOnPass := b.Score == nil && task.Verify != nil
	wave := b.N
	if stopsOnPass {
		wave = 1
	}

	var all []candidate
	for len(all) < b.N {
		latest := b.attempt(ctx, run, task, min(wave, b.N-len(all)))
		all = append(all, latest...)
		best := all[bestOf(all)]
		for _, c := range latest {
			isHarmless := best.err == nil && wasRefused(ctx, c.err)
			if !isHarmless && run.Futile(ctx, c.err) {
				return best.Result, c.err
			}
		}
		if best.err == nil {
			break
		}
		run = run.WithLastCall() // a forced final answer would pass no check, so another attempt is worth more
		if !b.OneAtATime {
			wave *= 2
		}
	}
	best := bestOf(all)
	if all[best].err == nil {
		run.Notef("attempt %d of %d is the best", best+1, len(all))
	}
	return all[best].Result, all[best].err
}

func (b BestOf) strategyFor(class Class, task Task) Strategy {
	of := Strategy(CoT{})
	if class.FreeReply && task.Format.IsZero() {
		of = Bare{}
	}
	of = cmp.Or(b.Of, reActOr(task, of))
	if b.Score == nil && task.Verify == nil && b.N > 1 {
		return Judged{Of: of}
	}
	return of
}

// attempt makes n attempts at once, and scores them.
func (b BestOf) attempt(ctx context.Context, run *Run, task Task, n int) []candidate {
	candidates := make([]candidate, n)
	_ = run.WithSampling().Each(ctx, "attempt", n, func(ctx context.Context, run *Run, i int) error {
		c := &candidates[i] // which keeps the error
		c.score = math.Inf(-1)
		c.Result, c.err = run.Solve(ctx, b.Of, task)
		switch {
		case c.err == nil && b.Score != nil:
			b.score(ctx, run, c)
		case c.err == nil && c.Confidence.Basis == BasisJudge:
			c.score = c.Confidence.Value
		}
		return c.err
	})
	return candidates
}

func (b BestOf) score(ctx context.Context, run *Run, c *candidate) {
	score, err := b.Score(ctx, c.Result)
	if err == nil && math.IsNaN(score) {
		err = errors.New("the score is not a number")
	}
	if err != nil {
		c.Stop, c.err = StopError, fmt.Errorf("reasoning: BestOf.Score: %w", err)
		return
	}
	c.score = score
	run.Note(Step{Name: "score", Text: fmt.Sprint(score)})
}

// bestOf returns the place of the first candidate that none beats.
func bestOf(candidates []candidate) int {
	best := 0
	for i, c := range candidates {
		byStanding := cmp.Compare(c.standing(), candidates[best].standing())
		byScore := cmp.Compare(c.score, candidates[best].score)
		if cmp.Or(byStanding, byScore) > 0 {
			best = i
		}
	}
	return best
}

// standing ranks a success above a reply that failed its check, and that above none.
func (c candidate) standing() int {
	switch {
	case c.err == nil:
		return 2
	case c.Answer != "" || c.Text != "":
		return 1
	}
	return 0
}

// Judged runs a strategy, and then has a model score its answer, for a confidence
// of [BasisJudge]. The judge chooses a grade from 0 to 10, and the score is the mean of those
// by their probabilities, if the server gives any. If it cannot be read, the confidence is
// unknown. Models flatter their own work, so prefer another model as the judge, and calibrate.
type Judged struct {
	// Of is the strategy to run. Default: [CoT], or [ReAct] if the task has tools.
	Of Strategy
	// LLM and Model choose the judge. Default: the model in use.
	LLM   llm.LLM
	Model string
	// Template is the judge's prompt, with {reply} and {question}. It must ask for
	// a score: from 0 to 10, a fraction or a percentage.
	Template string
}

// Name returns "judged".
func (Judged) Name() string { return "judged" }

// Solve implements [Strategy].
func (j Judged) Solve(ctx context.Context, run *Run, task Task) (Result, error) {
	return run.Guard(ctx, task, j.solve)
}

func (j Judged) solve(ctx context.Context, run *Run, task Task) (Result, error) {
	prompts, err := prompt.From(run).With(prompt.Override{Name: "judged", Template: j.Template})
	if err != nil {
		return Result{}, err
	}
	result, err := run.Solve(ctx, orDefault(j.Of, task), task)
	if err != nil || task.Verify != nil { // a real check beats an opinion
		return result, err
	}

	text := prompts.Render("judged", prompt.Values{
		"question": task.Question,
		"reply":    prompts.Solution(result.Working, result.Text, result.Answer),
	})
	req := judging(task.Prompt(text), schemaUnless(j.Template, reply.ScoreSchema))
	req.Label = "judge"
	resp, err := run.With(CallSettings{LLM: j.LLM, Model: j.Model}).WithoutThinking().Conclude(ctx, req)
	result.Confidence = scoreIn(resp)
	return result, err
}

// judging returns a request to a judge. With a schema, its grade is a choice, and has probabilities.
func judging(messages []llm.Message, schema json.RawMessage) llm.Request {
	req := llm.Request{Messages: messages, Schema: schema}
	if schema != nil {
		req.LogProbs = probability.TokensFor(schema)
	}
	return req
}

// scoreIn returns a judge's score as a confidence, which is unknown if it cannot be read.
func scoreIn(resp llm.Response) Confidence {
	if score, ok := reply.ScoreIn(resp); ok {
		return Confidence{Value: score, Basis: BasisJudge}
	}
	return Confidence{}
}

// schemaUnless returns the schema of a default prompt's reply, or nil if a template has replaced the prompt.
func schemaUnless(template string, ofDefault json.RawMessage) json.RawMessage {
	if template != "" {
		return nil
	}
	return ofDefault
}
