package reasoning

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/llm"
)

// This file is how a TreeOfThought proposes and judges its thoughts.

// describePath returns the path to t, to follow a colon.
func (s *search) describePath(t *thought) string {
	if len(t.path) == 0 {
		return s.prompts.Render("tot.no_steps", nil)
	}
	return "\n" + s.prompts.Numbered("tot.step", t.path, prompt.MaxQuoted)
}

// extend proposes from all the open thoughts at once, and returns the new ones. A
// call that fails costs only its own branch, unless it is the only one.
func (s *search) extend(ctx context.Context, open []*thought) ([]*thought, error) {
	callsEach := 1
	if s.Sample && s.Propose == nil {
		callsEach = s.Branches
	}
	texts := make([][]string, callsEach*len(open))
	errs := make([]error, len(texts))
	all := s.run.Each(ctx, "propose", len(texts), func(ctx context.Context, run *Run, i int) error {
		texts[i], errs[i] = s.propose(ctx, run, open[i/callsEach], s.Branches/callsEach)
		return errs[i]
	})
	if allFailed := !slices.Contains(errs, nil); allFailed || s.run.Futile(ctx, all) || ctx.Err() != nil {
		return nil, cmp.Or(cmp.Or(errs...), context.Cause(ctx))
	}

	var kids []*thought
	for i, parent := range open {
		proposed := slices.Concat(texts[i*callsEach : (i+1)*callsEach]...)
		repeats := 0
		for _, text := range proposed {
			if kid, fresh := s.add(parent, text); fresh {
				kids = append(kids, kid)
			} else if slices.Contains(parent.path, text) {
				repeats++
			}
		}
		parent.asked++
		// A model with nothing to add to a path has finished it.
		nothingToAdd := s.Propose == nil && errs[i*callsEach] == nil && repeats == len(proposed)
		parent.leaf = nothingToAdd && parent != s.root && parent.asked == 1
	}
	return kids, nil
}

// propose returns up to n thoughts to follow from.
func (s *search) propose(ctx context.Context, run *Run, from *thought, n int) ([]string, error) {
	if s.Propose != nil {
		return s.Propose(ctx, s.task, slices.Clip(from.path))
	}
	req := llm.Request{Messages: s.task.Prompt(s.askForThoughts(from, n))}
	if s.ProposeTemplate == "" {
		req.Schema = reply.ListSchema("options", n, n)
	}
	var options []string
	// At temperature 0 a small model proposes one thought n times.
	err := run.WithSampling().AskUntil(ctx, s.task, req, func(text string) error {
		options = reply.ReadList(text, s.ProposeTemplate, "options")
		if n == 1 && len(options) > 1 && !strings.Contains(text, "[") {
			options = []string{strings.TrimSpace(text)} // one thought of several sentences
		}
		options = slices.DeleteFunc(options, declines)
		if len(options) == 0 {
			return prompt.NewFeedback("tot.options.none", nil)
		}
		return nil
	})
	if errors.Is(err, ErrNoAnswer) {
		return nil, nil
	}
	return options[:min(n, len(options))], err
}

func declines(text string) bool { return answer.Read(text, &answer.Spec{}).Declined != "" }

func (s *search) askForThoughts(from *thought, n int) string {
	options := s.prompts.Render("tot.options.one", nil)
	if n > 1 {
		options = s.prompts.Render("tot.options.many", prompt.Values{"n": strconv.Itoa(n)})
	}
	text := s.prompts.Render("tot.propose", prompt.Values{
		"question": s.task.Question,
		"path":     s.describePath(from),
		"n":        options,
	})
	if s.rejection != "" {
		text += "\n\n" + s.rejection
	}
	if from.asked == 0 {
		return text
	}
	var tried strings.Builder
	for _, kid := range from.kids {
		tried.WriteString("\n- " + kid.text)
	}
	return text + "\n\n" + s.prompts.Render("tot.tried", prompt.Values{"thoughts": tried.String()})
}

// judge scores the thoughts of a level at once, and prunes.
func (s *search) judge(ctx context.Context, kids []*thought) error {
	var pending []*thought
	for _, kid := range kids {
		if kid.fate == "" && s.Evaluate == nil {
			pruneIfMiscalculated(kid)
		}
		if kid.fate == "" {
			pending = append(pending, kid)
		}
	}
	rate := s.scoreEach
	if s.Votes > 0 && s.Evaluate == nil {
		rate = s.vote
	}
	err := rate(ctx, s.run.With(CallSettings{LLM: s.JudgeLLM, Model: s.JudgeModel}), pending)
	for _, kid := range kids {
		s.run.Note(kid.step())
	}
	if s.run.Futile(ctx, err) || s.Evaluate != nil {
		return err
	}
	return nil // a judge that fails leaves a score unknown
}

func pruneIfMiscalculated(t *thought) {
	if err := CheckArithmetic(t.text); err != nil {
		t.fate, t.why = FatePruned, err.Error()
		t.score = Confidence{Basis: BasisVerifier}
	}
}

func (s *search) scoreEach(ctx context.Context, judge *Run, thoughts []*thought) error {
	return judge.Each(ctx, "judge", len(thoughts), func(ctx context.Context, run *Run, i int) error {
		score, err := s.score(ctx, run, thoughts[i])
		thoughts[i].score = score
		if score.Basis != "" && score.Value < s.PruneBelow {
			thoughts[i].fate = FatePruned
		}
		return err
	})
}

func (s *search) score(ctx context.Context, run *Run, t *thought) (Confidence, error) {
	if s.Evaluate != nil {
		value, err := s.Evaluate(ctx, s.task, slices.Clip(t.path))
		if err != nil || math.IsNaN(value) {
			return Confidence{}, err
		}
		return Confidence{Value: max(0, min(1, value)), Basis: BasisJudge}, nil
	}
	text := s.prompts.Render("tot.score", prompt.Values{"question": s.task.Question, "path": s.describePath(t)})
	req := llm.Request{Messages: s.task.Prompt(text)}
	if s.ScoreTemplate == "" {
		req.Schema = reply.ScoreSchema
	}
	resp, err := run.WithoutThinking().Generate(ctx, req)
	if score, ok := reply.ScoreIn(resp); ok {
		return Confidence{Value: score, Basis: BasisJudge}, err
	}
	return Confidence{}, err
}

// vote gives each thought its share of the votes. Each voter sees them in another
// order, because judges favour a position.
func (s *search) vote(ctx context.Context, judge *Run, thoughts []*thought) error {
	if len(thoughts) < 2 {
		return nil
	}
	picks := make([]*thought, s.Votes)
	voters := judge.WithSampling().WithoutThinking()
	err := voters.Each(ctx, "vote", s.Votes, func(ctx context.Context, run *Run, i int) (err error) {
		shift := i * max(1, len(thoughts)/s.Votes) % len(thoughts)
		picks[i], err = s.askVoter(ctx, run, slices.Concat(thoughts[shift:], thoughts[:shift]))
		return err
	})
	votes := map[*thought]int{}
	for _, pick := range picks {
		votes[pick]++
	}
	if votes[nil] == s.Votes {
		return err
	}
	for _, t := range thoughts {
		t.score = Confidence{Value: float64(votes[t]) / float64(s.Votes), Basis: BasisJudge}
	}
	return err
}

// askVoter returns the thought that the model chooses, or nil.
func (s *search) askVoter(ctx context.Context, run *Run, choices []*thought) (*thought, error) {
	paths := make([]string, len(choices))
	for i, t := range choices {
		paths[i] = strings.Join(t.path, " ")
	}
	text := s.prompts.Render("tot.vote", prompt.Values{
		"question": s.task.Question,
		"choices":  s.prompts.Numbered("tot.choice", paths, prompt.MaxQuoted),
	})
	req := llm.Request{Messages: s.task.Prompt(text)}
	if s.VoteTemplate == "" {
		req.Schema = reply.ChoiceSchema
	}
	resp, err := run.Generate(ctx, req)
	n := reply.Choice(resp.Message.Content)
	if resp.Finish != llm.FinishStop || n < 1 || n > len(choices) {
		return nil, err
	}
	return choices[n-1], err
}
