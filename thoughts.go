package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/jsontext"
	"github.com/reasoning/reasoning/llm"
)

// This file is how a TreeOfThought proposes and judges its thoughts.

const (
	proposeTemplate = `Problem: {question}

Steps so far: {path}

Give {n} for the next step only. Each is one sentence that carries the step out, with its calculation if there is one. Reply in JSON: {"options": ["…"]}`

	thoughtScoreTemplate = `Problem: {question}

Steps so far: {path}

Redo the last step yourself, in one sentence. Then score from 0 to 10 how likely these steps lead to the right answer. Reply in JSON: {"check": "…", "score": number}`

	voteTemplate = `Problem: {question}

{choices}

Which choice is most likely to lead to the right answer? Say why in one sentence. Reply in JSON: {"reason": "…", "best": number}`
)

var voteSchema = json.RawMessage(`{"type":"object","properties":{"reason":{"type":"string"},"best":{"type":"integer"}},"required":["reason","best"],"additionalProperties":false}`)

func announces(text string) bool { return answer.Read(text, &anything).Marked }

func (t *thought) written() string {
	if len(t.path) == 0 {
		return "none."
	}
	return "\n" + numbered("Step", t.path, maxInput)
}

// extend proposes from all the open thoughts at once, and returns the new ones. A
// call that fails costs only its own branch, unless it is the only one.
func (s *search) extend(ctx context.Context, open []*thought) ([]*thought, error) {
	each := 1
	if s.Sample && s.Propose == nil {
		each = s.Branches
	}
	texts, errs := make([][]string, each*len(open)), make([]error, each*len(open))
	all := s.run.Each(ctx, "propose", len(texts), func(ctx context.Context, run *Run, i int) error {
		if s.Propose != nil {
			texts[i], errs[i] = s.Propose(ctx, s.task, slices.Clip(open[i].path))
		} else {
			texts[i], errs[i] = s.propose(ctx, run, open[i/each], s.Branches/each)
		}
		return errs[i]
	})
	if fatal(ctx, s.run, all) || !slices.Contains(errs, nil) || ctx.Err() != nil {
		return nil, cmp.Or(cmp.Or(errs...), ended(ctx))
	}
	var kids []*thought
	for i, parent := range open {
		proposed := slices.Concat(texts[i*each : (i+1)*each]...)
		repeats := 0
		for _, text := range proposed {
			if kid, fresh := s.add(parent, text); fresh {
				kids = append(kids, kid)
			} else if slices.Contains(parent.path, text) {
				repeats++
			}
		}
		// A model with nothing to add to a path has finished it.
		parent.asked++
		parent.leaf = s.Propose == nil && parent != s.root && parent.asked == 1 && repeats == len(proposed) && errs[i*each] == nil
	}
	return kids, nil
}

func (s *search) propose(ctx context.Context, run *Run, from *thought, n int) ([]string, error) {
	prompt, err := fill(cmp.Or(s.ProposeTemplate, proposeTemplate), "{question}", s.task.Question, "{path}", from.written(),
		"{n}", count(n, map[bool]string{true: "option", false: "different option"}[n == 1]))
	if err != nil {
		return nil, err
	}
	if from.asked > 0 {
		prompt += "\n\nThese were tried and failed, so give others:"
		for _, kid := range from.kids {
			prompt += "\n- " + kid.text
		}
	}
	run = run.With(sampling) // at temperature 0 a small model proposes one thought n times
	req := llm.Request{Messages: s.task.Prompt(prompt)}
	if s.ProposeTemplate == "" {
		req.Schema = listSchema("options", n, n)
	}
	var options []string
	_, err = askUntil(ctx, run.Generate, s.task, req, func(reply string) error {
		if options = readList(reply); n == 1 && len(options) > 1 && !strings.Contains(reply, "[") {
			options = []string{strings.TrimSpace(reply)} // one thought of several sentences
		}
		if options = slices.DeleteFunc(options, func(o string) bool { return answer.Read(o, &anything).Declined != "" }); len(options) == 0 {
			return errors.New("it has no options")
		}
		return nil
	})
	return options[:min(n, len(options))], err
}

// judge scores the thoughts of a level at once, and prunes.
func (s *search) judge(ctx context.Context, kids []*thought) error {
	var pending []*thought
	for _, kid := range kids {
		if kid.fate != "" {
			continue
		}
		if err := CheckArithmetic(kid.text); err != nil && s.Evaluate == nil {
			kid.fate, kid.why, kid.score = FatePruned, err.Error(), Confidence{Basis: BasisVerifier}
			continue
		}
		pending = append(pending, kid)
	}
	var err error
	judge := s.run.With(CallSettings{LLM: s.JudgeLLM, Model: s.JudgeModel})
	if s.Votes > 0 && s.Evaluate == nil {
		err = s.vote(ctx, judge, pending)
	} else {
		err = judge.Each(ctx, "judge", len(pending), func(ctx context.Context, run *Run, i int) (err error) {
			t := pending[i]
			if t.score, err = s.score(ctx, run, t); t.score.Basis != "" && t.score.Value < s.PruneBelow {
				t.fate = FatePruned
			}
			return err
		})
	}
	for _, kid := range kids {
		s.run.Note(kid.step())
	}
	if fatal(ctx, s.run, err) || s.Evaluate != nil {
		return err
	}
	return nil // a judge that fails leaves a score unknown
}

func (s *search) score(ctx context.Context, run *Run, t *thought) (Confidence, error) {
	if s.Evaluate != nil {
		value, err := s.Evaluate(ctx, s.task, slices.Clip(t.path))
		if err != nil || math.IsNaN(value) {
			return Confidence{}, err
		}
		return Confidence{Value: value, Basis: BasisJudge}.checked(), nil
	}
	prompt, err := fill(cmp.Or(s.ScoreTemplate, thoughtScoreTemplate), "{path}", t.written(), "{question}", s.task.Question)
	if err != nil {
		return Confidence{}, err
	}
	req := llm.Request{Messages: s.task.Prompt(prompt)}
	if s.ScoreTemplate == "" {
		req.Schema = scoreSchema
	}
	resp, err := run.Generate(ctx, req)
	return readScore(resp), err
}

// vote gives each thought its share of the votes. Each voter sees them in another
// order, because judges favour a position.
func (s *search) vote(ctx context.Context, judge *Run, thoughts []*thought) error {
	if len(thoughts) < 2 {
		return nil
	}
	picks := make([]*thought, s.Votes)
	err := judge.With(sampling).Each(ctx, "vote", s.Votes, func(ctx context.Context, run *Run, i int) error {
		shift := i * max(1, len(thoughts)/s.Votes) % len(thoughts)
		order := slices.Concat(thoughts[shift:], thoughts[:shift])
		paths := make([]string, len(order))
		for j, t := range order {
			paths[j] = strings.Join(t.path, " ")
		}
		prompt, err := fill(cmp.Or(s.VoteTemplate, voteTemplate), "{choices}", numbered("Choice", paths, maxInput), "{question}", s.task.Question)
		if err != nil {
			return err
		}
		req := llm.Request{Messages: s.task.Prompt(prompt)}
		if s.VoteTemplate == "" {
			req.Schema = voteSchema
		}
		resp, err := run.Generate(ctx, req)
		if n := readChoice(resp); n >= 1 && n <= len(order) {
			picks[i] = order[n-1]
		}
		return err
	})
	if cmp.Or(picks...) == nil {
		return err
	}
	for _, t := range thoughts {
		others := slices.DeleteFunc(slices.Clone(picks), func(pick *thought) bool { return pick == t })
		t.score = Confidence{Value: float64(s.Votes-len(others)) / float64(s.Votes), Basis: BasisJudge}
	}
	return err
}

// readChoice returns the number that a voter chose, or 0.
func readChoice(resp llm.Response) int {
	if resp.Finish != llm.FinishStop {
		return 0
	}
	var choice struct{ Best int }
	if raw, ok := jsontext.Find(resp.Message.Content); ok && json.Unmarshal(raw, &choice) == nil {
		return choice.Best
	}
	number, _ := ExtractAnswer(resp.Message.Content, Number)
	n, _ := strconv.Atoi(number)
	return n
}
