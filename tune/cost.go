package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/saving"
	"github.com/reasoning/reasoning/llm"
)

// This file is the search for a cheaper way to the same answers.

// CostOptions say what [Tuner.RunForCost] may try, and what it must keep to.
type CostOptions struct {
	// Models are the cheaper ones, by names that the Engine's LLM knows. Each needs a price in
	// Engine.Prices, and so does the Engine's own model. With none, only a classifier and lower efforts are tried.
	Models []string
	// Efforts are those to try the Engine's model at. Default: low, if it thinks.
	Efforts []llm.Effort
	// MaxLoss is the most accuracy that may be lost, as a share. Default 0.01, which is one point.
	// If the rows have no answers, it is the most that may differ from the Engine's model, at the Tuner's Risk.
	MaxLoss float64
	// MinSaving is the least share of the cost that is worth a change. Default 0.5.
	MinSaving float64
	// SetupOf, if set, gives the Tuner's Setup for each model, whose runs must then call no other. Its stored results
	// stay in use when other models and prices are added.
	SetupOf func(model string) string
	// Verify is the Task.Verify that the tasks will have in service. A cheap answer that fails it is not used.
	Verify func(ctx context.Context, task reasoning.Task, result reasoning.Result) error
}

// SplitForCost is [Split] with the default sizes for [Tuner.RunForCost]: a third of the rows for the test, up to 500,
// and the rest for validation, up to 1000. Where a classifier may need rows to train on, validation
// gets at most two fifths.
func SplitForCost(questions []eval.Question, opts SplitOptions) (Splits, error) {
	distinct := map[string]bool{}
	for i := range questions {
		distinct[identityOf(&questions[i])] = true
	}
	rows := len(distinct)
	if opts.TestRows == nil {
		opts.Test = cmp.Or(opts.Test, min(500, rows/3))
	}
	validation := min(1000, rows-opts.Test-minRows)
	if hasClasses(questions) || !slices.ContainsFunc(questions, isLabelled) {
		validation = min(validation, 2*rows/5)
	}
	opts.Validation = cmp.Or(opts.Validation, max(1, validation))
	return Split(questions, opts)
}

func isLabelled(q eval.Question) bool {
	return q.Answer != "" || q.Pattern != nil || q.Calls != nil || q.Rubric != ""
}

// RunForCost looks for a [Plan] that gives the answers of the Engine's model for less. It asks each model each
// validation row once, replays every plan on those replies, and takes the cheapest whose loss is within
// the limit by a standard error. The test rows then measure it. The rows need no answers.
//
// Of the Tuner's fields it uses Engine, NoClassifier, Grade, Judge, Risk, Budget, Parallel, Dir, Setup, OnProgress
// and OnTrial. Each model follows the first of the Strategies, or else the Engine's routes. The report is never nil.
func (t Tuner) RunForCost(ctx context.Context, splits Splits, opts CostOptions) (*CostReport, error) {
	s := &costSearch{search: search{Tuner: t, splits: splits, report: &Report{}}, CostOptions: opts, found: &CostReport{}}
	err := s.run(ctx)
	if errors.Is(err, errSpent) {
		err = fmt.Errorf("%w; raise it and run again to go on, or use fewer rows or models", err)
	}
	s.found.Usage, s.found.Notes = s.meter.total(), s.report.Notes
	return s.found, err
}

// A costSearch is one RunForCost of a Tuner.
type costSearch struct {
	search
	CostOptions
	rule     saving.Rule
	coverage Coverage
	prices   map[string]reasoning.Price
	base     Tuning   // the Engine as it is, with any classifier
	sources  []Source // the Engine's model first
	found    *CostReport
}

func (s *costSearch) run(ctx context.Context) error {
	if err := s.prepare(); err != nil {
		return err
	}
	if err := s.checkEmbeddings(ctx); err != nil {
		return err
	}
	validation := &answers{questions: s.splits.Validation}
	if err := s.askAll(ctx, validation); err != nil {
		return err
	}
	best, all := s.rule.Choose(s.replayable(validation))
	s.describeCandidates(all)
	if best == nil {
		if closest := s.rule.Closest(all); closest != nil && s.rule.Unlabelled {
			s.found.Differing = s.differing(closest.Plan, validation)
		}
		return nil
	}

	test := &answers{questions: s.splits.Test}
	for _, source := range append([]int{saving.Strong}, best.Sources()...) {
		if err := s.ask(ctx, test, source, "the test"); err != nil {
			return err
		}
	}
	rows := s.replayable(test)
	score := best.Plan.Score(rows)
	s.describeTest(score, rows)
	if s.rule.Unlabelled {
		s.found.Differing = slices.Concat(s.differing(best.Plan, validation), s.differing(best.Plan, test))
	}
	if !s.rule.Refutes(score) && s.found.SavingInterval.High >= s.MinSaving {
		s.found.Tuning = s.tuningOf(score)
	}
	return nil
}

func (s *costSearch) prepare() error {
	s.MaxLoss, s.MinSaving = cmp.Or(s.MaxLoss, 0.01), cmp.Or(s.MinSaving, 0.5)
	strategies := s.Strategies
	switch {
	case !(s.MaxLoss > 0 && s.MaxLoss < 1 && s.MinSaving > 0 && s.MinSaving < 1):
		return errors.New("tune: MaxLoss and MinSaving must be between 0 and 1; one point is 0.01")
	case len(strategies) > 1:
		return errors.New("tune: a tuning for cost takes one strategy, which each model follows")
	case s.MaxError > 0 || s.Engine != nil && (s.Engine.MinConfidence > 0 || s.Engine.Calibration != nil):
		return errors.New("tune: a calibration or threshold holds for one model, and a tuning for cost uses several; tune without it")
	}
	for _, rows := range []*[]eval.Question{&s.splits.Train, &s.splits.Validation, &s.splits.Test} {
		*rows = askedBy(s.Engine, *rows)
	}
	if err := s.search.prepare(); err != nil {
		return err
	}
	s.Strategies = append(slices.Clip(strategies), "auto")[:1]
	s.base = startFrom(s.Engine, s.splits.all())
	s.prices, s.meter.limit = s.Engine.Prices, s.Budget

	s.rule = saving.Rule{MaxLoss: s.MaxLoss, MinSaving: s.MinSaving, Risk: s.Risk}
	b := s.Engine.Budget
	s.rule.Budget = saving.Spent{Calls: b.MaxCalls, Tokens: b.MaxTokens, Cost: b.MaxCost, Wait: b.Timeout}
	if s.Grade == nil && s.Judge == nil && !slices.ContainsFunc(s.splits.all(), isLabelled) {
		s.rule.Unlabelled = true
		s.Grade = func(context.Context, eval.Question, *reasoning.Trace) (bool, error) { return true, nil } // see replayable
	}
	s.found.Model, s.found.rule = s.base.Model, s.rule

	for _, q := range s.splits.Validation {
		s.coverage.Tools = s.coverage.Tools || len(s.taskOf(q).Tools) > 0
		s.coverage.Texts = s.coverage.Texts || !(Coverage{Tools: true}).covers(classOf(q), reasoning.Task{Question: q.Text})
	}

	s.sources = []Source{{}}
	for _, model := range s.Models {
		if source := (Source{Model: model}); model != s.base.Model && !slices.Contains(s.sources, source) {
			s.sources = append(s.sources, source)
		}
	}
	return cmp.Or(s.checkPrices(), s.checkRows())
}

// checkRows refuses a search without labels in which no plan could pass, before it is paid for.
func (s *costSearch) checkRows() error {
	if needed := s.rule.FewestRows(len(s.sources)); s.rule.Unlabelled && len(s.splits.Validation) < needed {
		return fmt.Errorf("tune: to show that at most %.4g%% differ takes %d validation rows even if none does, and there are %d; "+
			"give more (--validation-rows), or allow more to differ (--max-loss)", 100*s.MaxLoss, needed, len(s.splits.Validation))
	}
	return nil
}

// askedBy returns the rows with e's Format where they have none, so that the tuning keeps it.
func askedBy(e *reasoning.Engine, rows []eval.Question) []eval.Question {
	rows = slices.Clone(rows)
	for i := range rows {
		if e != nil && rows[i].Format.IsZero() {
			rows[i].Format = e.Format
		}
	}
	return rows
}

func (s *costSearch) checkPrices() error {
	for _, source := range s.sources {
		price, isPriced := s.priceOf(source)
		name := cmp.Or(source.Model, s.base.Model)
		switch {
		case !isPriced:
			return fmt.Errorf("tune: the model %q has no price; add what a million tokens cost to Engine.Prices, "+
				"or to the configuration as\nprices:\n  %[1]q: {input: 0.15, output: 0.6}", name)
		case source.Model == "" && price.Input+price.Output == 0:
			return fmt.Errorf("tune: the model %q is priced at 0, so there is nothing to save; give it a price", name)
		}
	}
	return nil
}

func (s *costSearch) priceOf(source Source) (reasoning.Price, bool) {
	price, isPriced := s.prices[cmp.Or(source.Model, s.base.Model)]
	if !isPriced && source.Model == "" {
		price, isPriced = s.prices[""]
	}
	return price, isPriced
}

// askAll gets every source's answers. The strong model goes first, since its replies show what else is worth trying.
func (s *costSearch) askAll(ctx context.Context, validation *answers) error {
	if err := s.ask(ctx, validation, saving.Strong, "validation"); err != nil {
		return err
	}
	strong := validation.bySource[saving.Strong]
	if right := countRight(strong); 10*right < len(strong) {
		return fmt.Errorf("tune: the strong model gets only %d of %d rows right, so any plan would seem to match it; "+
			"check the column of answers and the format", right, len(strong))
	}
	thinks := slices.ContainsFunc(strong, func(r eval.Result) bool { return r.Usage.ThinkingTokens > 0 })
	if s.Efforts == nil && thinks && s.Engine.Effort != llm.EffortLow {
		s.Efforts = []llm.Effort{llm.EffortLow}
	}
	for _, effort := range s.Efforts {
		s.sources = append(s.sources, Source{Effort: effort})
	}
	if err := s.addClassifier(ctx, strong); err != nil {
		return err
	}
	for source := range s.sources {
		if err := s.ask(ctx, validation, source, "validation"); err != nil {
			return err
		}
	}
	return nil
}

// addClassifier fits one to the training rows, with their own answers or else the strong model's.
func (s *costSearch) addClassifier(ctx context.Context, strong []eval.Result) (err error) {
	rows := s.splits.Train
	hasLabels := s.hasClasses || s.rule.Unlabelled && repeatLikeLabels(examplesOf(answeredAs(s.splits.Validation, strong)))
	if !hasLabels || s.NoClassifier || !suitClassifier(s.splits.all()) {
		return nil
	}
	if s.rule.Unlabelled {
		const maxAsked = 5000 // more rows gain little, and each is a call to the strong model
		train := &answers{questions: rows[:min(len(rows), maxAsked)]}
		if err := s.ask(ctx, train, saving.Strong, "training"); err != nil {
			return err
		}
		rows = answeredAs(train.questions, train.bySource[saving.Strong])
	}
	if s.base.Classifier, err = s.fitTo(ctx, examplesOf(rows)); s.base.Classifier != nil {
		s.sources = append(s.sources, Source{Classifier: true})
	}
	return err
}

// answeredAs returns the questions with the answers of their results.
func answeredAs(questions []eval.Question, results []eval.Result) []eval.Question {
	questions = slices.Clone(questions)
	for i, result := range results {
		if result.Stop == reasoning.StopAnswered {
			questions[i].Answer = result.Answer
		}
	}
	return questions
}

// answers are what the sources that have been asked made of some questions.
type answers struct {
	questions []eval.Question
	bySource  map[int][]eval.Result
}

// ask adds a source's results, unless they are there.
func (s *costSearch) ask(ctx context.Context, to *answers, at int, split string) error {
	if to.bySource[at] != nil {
		return nil
	}
	source := s.sources[at]
	asked := candidate{tuning: s.base, strategy: source.String()}
	s.Engine.Strategies = with(s.Engine.Strategies, map[string]reasoning.Strategy{asked.strategy: s.strategyOf(source)})
	name := split + ", " + cmp.Or(source.Model, source.String())
	if s.SetupOf != nil {
		model := cmp.Or(source.Model, s.base.Model)
		price, _ := s.priceOf(source)
		s.Setup, s.Engine.Prices = s.SetupOf(model), map[string]reasoning.Price{model: price}
	}
	results, err := s.measure(ctx, name, asked, to.questions)
	if err != nil {
		return fmt.Errorf("%w (while asking %v)", err, source)
	}
	if slices.ContainsFunc(results, func(r eval.Result) bool { return r.Outcome != eval.OutcomeError && r.Usage.Unpriced > 0 }) {
		return fmt.Errorf("tune: a model that was called for %v has no price; add it to the prices", source)
	}
	if !source.Classifier && !slices.ContainsFunc(results, func(r eval.Result) bool { return r.Usage.Unreported < r.Usage.Calls }) {
		return fmt.Errorf("tune: the server of %v reports no tokens, so its cost is unknown; leave that model out", source)
	}
	if to.bySource == nil {
		to.bySource = map[int][]eval.Result{}
	}
	to.bySource[at] = results

	trial := Trial{Name: name, Right: countRight(results), Questions: len(results)}
	if s.rule.Unlabelled {
		trial = Trial{Name: name, Verdict: fmt.Sprint(len(results), " rows asked")}
	}
	s.note(trial)
	return nil
}

func (s *costSearch) strategyOf(source Source) reasoning.Strategy {
	plan := planStrategy{classifier: s.base.Classifier, of: strategyNamed(s.Engine, s.Strategies[0])}
	if s.Verify == nil {
		return plan.strategyOf(source)
	}
	return verified{Of: plan.strategyOf(source), Verify: s.Verify}
}

// verified gives a task the Verify that it will have in service.
type verified struct {
	Of     reasoning.Strategy
	Verify func(context.Context, reasoning.Task, reasoning.Result) error
}

func (verified) Name() string { return "verified" }

func (v verified) Solve(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	checked := task
	checked.Verify = func(ctx context.Context, result reasoning.Result) error { return v.Verify(ctx, task, result) }
	return run.Delegate(ctx, v.Of, checked)
}

// replayable returns a row for each question. Without labels, an answer is right if it is the strong model's.
func (s *costSearch) replayable(a *answers) []saving.Row {
	rows := make([]saving.Row, len(a.questions))
	for i, q := range a.questions {
		rows[i] = make(saving.Row, len(s.sources))
		isExempt := !s.coverage.covers(classOf(q), s.taskOf(q))
		var distinct []string
		for source := range s.sources {
			if a.bySource[source] == nil {
				continue
			}
			result := a.bySource[source][i]
			price, _ := s.priceOf(s.sources[source])
			o := saving.Outcome{
				Right: isRight(result), Confidence: valueOf(result.Confidence), Wait: result.Duration, Cost: result.Usage.Cost,
				Calls: result.Usage.Calls, Tokens: result.Usage.InputTokens + result.Usage.OutputTokens,
				OutputTokens: result.Usage.OutputTokens, IsExempt: isExempt,
				OutputCost: price.Output * float64(result.Usage.OutputTokens) / 1e6,
			}
			if result.Stop == reasoning.StopAnswered {
				isSame := func(other string) bool { return sameAnswer(result.Answer, other, q.Format) }
				distinct = append(distinct, result.Answer)
				o.Answer = 1 + slices.IndexFunc(distinct, isSame)
			}
			if rows[i][source] = o; s.rule.Unlabelled {
				rows[i][source].Right = o.Answer == rows[i][saving.Strong].Answer
			}
		}
	}
	return rows
}

func (s *costSearch) taskOf(q eval.Question) reasoning.Task {
	task := q.Task()
	if task.Tools == nil {
		task.Tools = s.Engine.Tools
	}
	return task
}

func classOf(q eval.Question) reasoning.Class {
	class, _ := reasoning.RuleClassifier{}.Classify(context.Background(), nil, q.Task()) // it never fails, nor waits
	return class
}

// differing returns the rows on which a plan does not answer as the strong model does.
func (s *costSearch) differing(plan saving.Plan, a *answers) (differing []DifferingRow) {
	for i, row := range s.replayable(a) {
		o, isFirst := plan.Replay(row)
		by := plan.Then
		if isFirst {
			by = plan.First[0]
		}
		if !o.Right {
			q := a.questions[i]
			differing = append(differing, DifferingRow{ID: q.ID, Question: q.Text, Strong: a.bySource[saving.Strong][i].Answer, Cheap: a.bySource[by][i].Answer})
		}
	}
	return differing
}

func (s *costSearch) planOf(score saving.Score) *Plan {
	plan := &Plan{
		MinConfidence: score.MinConfidence, MaxTokens: score.MaxTokens, Then: s.sources[score.Then],
		Model: s.base.Model, Covers: s.coverage, NeedsVerify: s.Verify != nil, StrongCost: score.StrongCost,
	}
	for _, source := range score.First {
		plan.First = append(plan.First, s.sources[source])
	}
	if s.Strategies[0] != "auto" {
		plan.Strategy = s.Strategies[0]
	}
	return plan
}

func (s *costSearch) tuningOf(test saving.Score) *Tuning {
	t := s.base
	t.Plan = s.planOf(test)
	if !t.Plan.usesClassifier() {
		t.Classifier = nil
	}
	t.finish(slices.Concat(s.splits.Train, s.splits.Validation))
	return &t
}
