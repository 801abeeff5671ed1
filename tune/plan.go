package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file runs what a tuning for cost has found.

// A Plan is a cheaper way to the answers of the Engine's model. It asks its First sources at once. Their
// answer stands if they all give it, with at least MinConfidence, and it passes any Task.Verify.
// Otherwise Then answers.
type Plan struct {
	First []Source `json:"first"`
	// MinConfidence is the least probability of a model, or margin of the classifier.
	MinConfidence float64 `json:"min_confidence,omitempty"`
	// MaxTokens, if set, cuts off the replies of the First sources, thinking included.
	MaxTokens int    `json:"max_tokens,omitempty"`
	Then      Source `json:"then"`

	// Strategy is the name of the one that each model follows. Default: the Engine's routes.
	Strategy string `json:"strategy,omitempty"`
	// Model, Covers and NeedsVerify say what it was measured with. A run that differs goes on as if there were no plan.
	Model       string   `json:"model,omitempty"`
	Covers      Coverage `json:"covers,omitzero"`
	NeedsVerify bool     `json:"needs_verify,omitempty"`
	// StrongCost is what a row cost with the Engine's model alone. Savings are reckoned from it.
	StrongCost float64 `json:"strong_cost"`
	// Audit is the share of the cheap answers that the Engine's model is asked for too. Default: none.
	Audit float64 `json:"audit,omitempty"`
}

// Coverage says whether a plan was measured on tasks with tools, and on requests to write a text.
type Coverage struct {
	Tools bool `json:"tools,omitempty"`
	Texts bool `json:"texts,omitempty"`
}

func (c Coverage) covers(class reasoning.Class, t reasoning.Task) bool {
	class.FreeReply = class.FreeReply && !c.Texts
	hasSideEffect := slices.ContainsFunc(t.Tools, func(tool reasoning.Tool) bool { return !tool.ReadOnly })
	return (&eval.Fit{CoversTools: c.Tools}).Covers(class, t) && !hasSideEffect && t.MinConfidence == 0
}

// A Source is a model, or the tuning's classifier. The zero Source is the Engine's model as it is set.
type Source struct {
	// Model is a name that the Engine's LLM knows.
	Model      string     `json:"model,omitempty"`
	Effort     llm.Effort `json:"effort,omitempty"`
	Classifier bool       `json:"classifier,omitempty"`
}

// String returns text such as "small", or "the strong model at low effort".
func (s Source) String() string {
	name := cmp.Or(s.Model, "the strong model")
	switch {
	case s.Classifier:
		return "the classifier"
	case s.Effort != "":
		return fmt.Sprintf("%s at %s effort", name, s.Effort)
	}
	return name
}

// String returns text such as "a and b if they agree, else the strong model".
func (p *Plan) String() string {
	first := namesOf(p.First)
	switch {
	case len(p.First) > 1:
		first += " if they agree"
	case p.MinConfidence > 0:
		first += fmt.Sprintf(" if its confidence is %.4g or more", p.MinConfidence)
	case p.MaxTokens > 0:
		first += fmt.Sprintf(" within %d tokens", p.MaxTokens)
	case p.NeedsVerify:
		first += " if it passes Verify"
	default:
		first += " if it has an answer"
	}
	return first + ", else " + p.Then.String()
}

func namesOf(sources []Source) string {
	var names []string
	for _, source := range sources {
		names = append(names, source.String())
	}
	return strings.Join(names, " and ")
}

func (p *Plan) sources() []Source { return append(slices.Clip(p.First), p.Then) }

func (p *Plan) usesClassifier() bool {
	return slices.ContainsFunc(p.sources(), func(s Source) bool { return s.Classifier })
}

func (p *Plan) check(classifier *Classifier) error {
	switch {
	case len(p.First) == 0 || p.MaxTokens < 0 || p.usesClassifier() && classifier == nil:
		return errors.New("tune: the tuning's plan is damaged; tune again")
	case !(p.Audit >= 0 && p.Audit <= 1):
		return fmt.Errorf("tune: the plan's audit is %g; use a share from 0 to 1", p.Audit)
	}
	return nil
}

const planName = "plan"

// apply puts p before e's routes, for the tasks that are like those it was measured on.
func (p *Plan) apply(e *reasoning.Engine, t *Tuning) {
	routes := reasoning.DefaultRoutes()
	if e.Routes != nil {
		routes = slices.DeleteFunc(slices.Clone(e.Routes), func(r reasoning.Route) bool { return r.Strategy == planName })
	}
	s := &planStrategy{Plan: *p, classifier: t.Classifier, onServer: t.Model, of: reasoning.Routed(routes), totals: &totals{}}
	if p.Strategy != "" {
		s.of = strategyNamed(e, p.Strategy)
	}
	e.Strategies = with(e.Strategies, map[string]reasoning.Strategy{planName: s})

	covers := func(c reasoning.Class, t reasoning.Task) bool {
		return s.Covers.covers(c, t) && s.NeedsVerify == (t.Verify != nil)
	}
	e.Routes = slices.Insert(slices.Clone(routes), 0, reasoning.Route{Name: "tuned for cost", When: covers, Strategy: planName})
}

type planStrategy struct {
	Plan
	onServer   string // the Model, by its server's name for it
	classifier *Classifier
	of         reasoning.Strategy // what each model follows
	totals     *totals
}

func (*planStrategy) Name() string { return planName }

func (s *planStrategy) Solve(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	return run.Guard(ctx, task, s.solve)
}

func (s *planStrategy) solve(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	if model := run.Model(); model != "" && s.Model != "" && !textutil.SameModel(model, s.Model) && !textutil.SameModel(model, s.onServer) {
		run.Notef("the plan was measured against %s, so %s answers by itself", s.Model, model)
		return run.Delegate(ctx, s.of, task)
	}
	if err := cmp.Or(s.check(s.classifier), run.Compete(task)); err != nil {
		return reasoning.Result{}, err
	}
	result, stands, err := s.askFirst(ctx, run, task)
	if err != nil {
		return reasoning.Result{}, err
	}
	saving := reasoning.Saving{AnsweredBy: namesOf(s.First)}
	if !stands {
		saving.AnsweredBy = s.Then.String()
		result, err = run.Delegate(ctx, s.strategyOf(s.Then), task)
	}

	isCheap := stands && s.First[0] != Source{} || !stands && s.Then != Source{}
	if err == nil && isCheap && isDrawn(task.Question, s.Audit) {
		// If the strong model has no answer, that is a difference. No other failure is, nor may it cost the caller an answer.
		strong, auditErr := run.Solve(ctx, reasoning.Named("audit", s.of), task)
		saving.Audited = auditErr == nil || errors.Is(auditErr, reasoning.ErrNoAnswer)
		saving.Differs = saving.Audited && (auditErr != nil || !agree(result, strong, task.Format))
		if !saving.Audited {
			run.Notef("the audit failed, and is not counted")
		}
	}
	saving.Saved = s.StrongCost - run.Usage().Cost
	run.Note(reasoning.Step{Name: "saving", Text: s.totals.add(saving), Saving: &saving})
	return result, err
}

// askFirst returns an error only if it is no use to go on, or if it would hide a mistake such as a wrong key.
func (s *planStrategy) askFirst(ctx context.Context, run *reasoning.Run, task reasoning.Task) (_ reasoning.Result, stands bool, _ error) {
	if s.MaxTokens > 0 {
		run, task.Reasks = run.With(reasoning.CallSettings{MaxTokens: s.MaxTokens}), -1
	}
	results := make([]reasoning.Result, len(s.First))
	ended := run.Each(ctx, "first", len(s.First), func(ctx context.Context, run *reasoning.Run, i int) (err error) {
		results[i], err = run.Solve(ctx, s.strategyOf(s.First[i]), task)
		return err
	})
	if run.Futile(ctx, ended) {
		return reasoning.Result{}, false, ended
	}
	isUnsure := func(r reasoning.Result) bool {
		return !agree(r, results[0], task.Format) || valueOf(r.Confidence) < s.MinConfidence
	}
	return results[0], ended == nil && !slices.ContainsFunc(results, isUnsure), nil
}

func (s *planStrategy) strategyOf(source Source) reasoning.Strategy {
	if source.Classifier {
		return s.classifier
	}
	return reasoning.Using{Model: source.Model, Effort: source.Effort, Of: s.of}
}

func agree(a, b reasoning.Result, format reasoning.Format) bool {
	return sameAnswer(cmp.Or(a.Answer, a.Text), cmp.Or(b.Answer, b.Text), format)
}

func sameAnswer(a, b string, format reasoning.Format) bool {
	return a == b || reasoning.SameAnswer(a, b, format)
}

// valueOf returns a confidence that a plan's threshold speaks of, and otherwise 0.
func valueOf(c reasoning.Confidence) float64 {
	if c.Basis != reasoning.BasisProbability && c.Basis != reasoning.BasisMargin {
		return 0
	}
	return c.Value
}

// isDrawn picks a share of all questions. It picks the same ones each time, so that a run can be resumed or replayed.
func isDrawn(question string, share float64) bool {
	lot, _ := strconv.ParseUint(digest(question)[:8], 16, 32) // it is hexadecimal
	return float64(lot) < share*(1<<32)
}

// totals counts what a plan has done since it was applied.
type totals struct {
	mu                        sync.Mutex
	runs, audits, differences int
	saved                     float64
}

// add counts a run, and says how things stand.
func (t *totals) add(s reasoning.Saving) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.runs++
	t.saved += s.Saved
	text := "answered by " + s.AnsweredBy
	switch {
	case s.Differs:
		t.audits, t.differences = t.audits+1, t.differences+1
		text += ", and the audit differs"
	case s.Audited:
		t.audits++
		text += ", and the audit agrees"
	}
	text += fmt.Sprintf("; about %.3g saved in %s", t.saved, textutil.Count(t.runs, "run"))
	if t.audits > 0 {
		text += fmt.Sprintf(", and %d of %s differ (%.1f%%)", t.differences, textutil.Count(t.audits, "audit"), 100*float64(t.differences)/float64(t.audits))
	}
	return text
}
