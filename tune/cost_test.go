package tune_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tune"
)

func doublings(n int) (questions []eval.Question) {
	for i := range n {
		questions = append(questions, eval.Question{Text: fmt.Sprintf("What is twice %d?", i), Answer: strconv.Itoa(2 * i), Format: reasoning.Number})
	}
	return questions
}

var twice = regexp.MustCompile(`twice (\d+)`)

// A market has models that are right or not by the number in the question.
type market struct{ calls atomic.Int64 }

func (m *market) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if err := ctx.Err(); err != nil {
		return llm.Response{}, err
	}
	m.calls.Add(1)
	n, _ := strconv.Atoi(twice.FindStringSubmatch(req.Messages[len(req.Messages)-1].Content)[1])
	answer, usage := 2*n, llm.Usage{InputTokens: 10, OutputTokens: 10, Reported: true}
	switch {
	case req.Model == "a" && n%10 == 0:
		answer++
	case req.Model == "b" && n%10 == 1, req.Model == "poor" && n%2 == 0:
		answer--
	case req.Model == "locked":
		return llm.Response{}, &llm.Error{Kind: llm.ErrAuth}
	}
	return llm.Response{Message: llm.Assistant(fmt.Sprint("Final answer: ", answer)), Finish: llm.FinishStop, Usage: usage}, nil
}

func priced(model llm.LLM) *reasoning.Engine {
	cheap := reasoning.Price{Input: 1, Output: 1}
	return &reasoning.Engine{LLM: model, Prices: map[string]reasoning.Price{"": {Input: 20, Output: 20}, "a": cheap, "b": cheap, "poor": cheap}}
}

func tuneForCost(t *testing.T, tuner tune.Tuner, questions []eval.Question, opts tune.CostOptions) *tune.CostReport {
	t.Helper()
	splits, err := tune.SplitForCost(questions, tune.SplitOptions{Seed: 1})
	require.NoError(t, err)
	report, err := tuner.RunForCost(t.Context(), splits, opts)
	require.NoError(t, err)
	return report
}

// stored returns a tuning as a later program would load it.
func stored(t *testing.T, tuning *tune.Tuning) *tune.Tuning {
	t.Helper()
	require.NotNil(t, tuning)
	path := filepath.Join(t.TempDir(), "tuning.json")
	require.NoError(t, tuning.Save(path))
	loaded, err := tune.Load(path)
	require.NoError(t, err)
	return loaded
}

func savingIn(trace *reasoning.Trace) (note reasoning.Step) {
	for step := range trace.All() {
		if step.Saving != nil {
			note = step
		}
	}
	return note
}

// assertRunsAsReplayed puts the test rows to the tuned Engine.
func assertRunsAsReplayed(t *testing.T, engine *reasoning.Engine, questions []eval.Question, report *tune.CostReport) {
	t.Helper()
	splits, _ := tune.SplitForCost(questions, tune.SplitOptions{Seed: 1})
	stored(t, report.Tuning).Apply(engine)
	live, err := eval.Experiment{Engine: engine, Strategies: []string{"auto"}}.Run(t.Context(), splits.Test)
	require.NoError(t, err)
	assert.InDelta(t, report.Test.Accuracy, live.Strategies[0].Accuracy, 1e-9)
	assert.InEpsilon(t, report.Test.Cost, live.Strategies[0].Usage.Cost/float64(len(splits.Test)), 1e-6)
}

func TestTwoCheapModelsThatMustAgree(t *testing.T) {
	models := &market{}
	tuner, opts := tune.Tuner{Engine: priced(models), Dir: t.TempDir()}, tune.CostOptions{Models: []string{"a", "b", "poor"}}
	report := tuneForCost(t, tuner, doublings(300), opts)
	assert.Equal(t, "a and b if they agree, else the strong model", report.Tuning.Plan.String())
	assert.InDelta(t, 0.7, report.Test.Saving, 0.08)
	assert.Less(t, report.SavingInterval.Low, report.Test.Saving)
	assert.EqualValues(t, 195*4+100*3, models.calls.Load(), "each row goes to each model once, and in the test only to those of the plan")
	assert.InDelta(t, report.Usage.Cost/(report.Test.Saving*report.Test.Plan.StrongCost), report.PaysAfter(), 1)

	again := tuneForCost(t, tuner, doublings(300), opts)
	assert.EqualValues(t, 195*4+100*3, models.calls.Load(), "a second run asks nothing")
	assert.Equal(t, report.Test, again.Test)

	assertRunsAsReplayed(t, priced(models), doublings(300), report)
}

func TestWithNoSafeSavingNothingChanges(t *testing.T) {
	report := tuneForCost(t, tune.Tuner{Engine: priced(&market{})}, doublings(300), tune.CostOptions{Models: []string{"poor"}})
	assert.Nil(t, report.Tuning)
	assert.Contains(t, report.String(), "No safe saving")
	assert.Contains(t, report.String(), "poor if it has an answer")
}

func TestACheapAnswerStandsIfItPassesVerify(t *testing.T) {
	isEven := func(_ context.Context, result reasoning.Result) error {
		if n, _ := strconv.Atoi(result.Answer); n%2 != 0 {
			return errors.New("it is odd")
		}
		return nil
	}
	opts := tune.CostOptions{Models: []string{"a"}}
	opts.Verify = func(ctx context.Context, _ reasoning.Task, result reasoning.Result) error { return isEven(ctx, result) }
	report := tuneForCost(t, tune.Tuner{Engine: priced(&market{}), Strategies: []string{"direct"}}, doublings(300), opts)
	engine := priced(&market{})
	stored(t, report.Tuning).Apply(engine)

	for question, want := range map[string]string{"What is twice 11?": "a", "What is twice 10?": "the strong model"} {
		trace, err := engine.Solve(t.Context(), reasoning.Task{Question: question, Verify: isEven})
		require.NoError(t, err)
		assert.Equal(t, want, savingIn(trace).Saving.AnsweredBy)
	}
	trace, err := engine.Ask(t.Context(), "What is twice 10?")
	require.NoError(t, err)
	assert.Equal(t, "20", trace.Answer, "with no Verify the cheap model is not trusted")
}

func TestACapOnThinkingAfterWhichAnotherModelAnswers(t *testing.T) {
	models := llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		n, _ := strconv.Atoi(twice.FindStringSubmatch(req.Messages[len(req.Messages)-1].Content)[1])
		resp, err := new(market).Generate(ctx, req)
		if ruminates := req.Model == "" && n%20 == 1; ruminates {
			if resp.Usage.OutputTokens = 5000; req.MaxTokens > 0 {
				resp.Usage.OutputTokens, resp.Finish = req.MaxTokens, llm.FinishLength
			}
		} else if req.Model == "" {
			resp.Usage.OutputTokens += n % 7
		}
		return resp, err
	})
	report := tuneForCost(t, tune.Tuner{Engine: priced(models)}, doublings(300), tune.CostOptions{Models: []string{"poor"}})
	assert.Equal(t, "the strong model within 16 tokens, else poor", report.Tuning.Plan.String())
	assertRunsAsReplayed(t, priced(models), doublings(300), report)
}

func TestACheapModelAnswersWhenItsProbabilityIsHigh(t *testing.T) {
	models := llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		question := req.Messages[len(req.Messages)-1].Content
		team, sure := teamOf(question), 0.99
		if req.Model == "a" && strings.Contains(question, "0 is") {
			team, sure = "red", 0.5
		}
		reply := llmtest.Answer(team).Probabilities(map[string]float64{team: sure}).Usage(llm.Usage{InputTokens: 10})
		return llmtest.New(t, reply).Generate(ctx, req)
	})
	report := tuneForCost(t, tune.Tuner{Engine: priced(models), NoClassifier: true}, tickets(400), tune.CostOptions{Models: []string{"a"}})
	assert.Equal(t, "a if its confidence is 0.99 or more, else the strong model", report.Tuning.Plan.String())
	assertRunsAsReplayed(t, priced(models), tickets(400), report)
}

func TestWithoutLabelsAClassifierLearnsTheStrongModelsAnswers(t *testing.T) {
	strong := llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		question := req.Messages[len(req.Messages)-1].Content
		team := teamOf(question)
		if strings.Contains(question, "77 is") {
			team = "blue"
		}
		return llm.Response{Message: llm.Assistant(team), Usage: llm.Usage{InputTokens: 10, Reported: true}}, nil
	})
	logged := tickets(600)
	for i := range logged {
		logged[i] = eval.Question{Text: logged[i].Text}
	}
	engine := priced(strong)
	engine.Format = teams
	report := tuneForCost(t, tune.Tuner{Engine: engine}, logged, tune.CostOptions{MaxLoss: 0.05})
	assert.Contains(t, report.String(), "That is not accuracy")
	require.NotEmpty(t, report.Differing)
	for _, row := range report.Differing {
		assert.Equal(t, tune.DifferingRow{ID: row.ID, Question: row.Question, Strong: "blue", Cheap: teamOf(row.Question)}, row)
	}

	engine = priced(llmtest.New(t))
	stored(t, report.Tuning).Apply(engine)
	trace, err := engine.Ask(t.Context(), "It is about my refund again")
	require.NoError(t, err)
	assert.Equal(t, "red", trace.Answer)
	assert.Equal(t, reasoning.BasisMargin, trace.Confidence.Basis)
	assert.Equal(t, teams.Options(), engine.Format.Options())
}

func TestAnAuditReportsDriftAndLeavesTheAnswer(t *testing.T) {
	engine := priced(&market{})
	tuning := tune.Tuning{Plan: &tune.Plan{First: []tune.Source{{Model: "poor"}}, StrongCost: 400e-6, Audit: 0.25}}
	tuning.Apply(engine)
	tuning.Apply(engine) // which must not put the plan inside itself
	var audits, differences int
	var last reasoning.Step
	for i, q := range doublings(200) {
		trace, err := engine.Solve(t.Context(), q.Task())
		require.NoError(t, err)
		assert.Equal(t, i%2 == 1, q.Accepts(trace.Answer))
		last = savingIn(trace)
		assert.InDelta(t, 400e-6-trace.Usage.Cost, last.Saving.Saved, 1e-12)
		if last.Saving.Audited {
			assert.Equal(t, i%2 == 0, last.Saving.Differs)
			audits, differences = audits+1, differences+1-i%2
		}
	}
	assert.InDelta(t, 50, audits, 15)
	assert.Contains(t, last.Text, fmt.Sprintf("saved in 200 runs, and %d of %d audits differ", differences, audits))
}

func TestAPlanHidesNoMistakeAndTakesNoTaskThatNeedsCare(t *testing.T) {
	engine := priced(&market{})
	(&tune.Tuning{Plan: &tune.Plan{First: []tune.Source{{Model: "locked"}}}}).Apply(engine)
	_, err := engine.Ask(t.Context(), "What is twice 4?")
	require.ErrorIs(t, err, llm.ErrAuth)

	trace, err := engine.Solve(t.Context(), reasoning.Task{Question: "What is twice 4?", Format: reasoning.Number, MinConfidence: 0.5})
	require.NoError(t, err)
	assert.Equal(t, "8", trace.Answer)
}

func TestAMissingPriceOrASpentBudgetIsAnError(t *testing.T) {
	models := &market{}
	splits, err := tune.SplitForCost(doublings(300), tune.SplitOptions{})
	require.NoError(t, err)
	_, err = tune.Tuner{Engine: priced(models)}.RunForCost(t.Context(), splits, tune.CostOptions{Models: []string{"new"}})
	require.ErrorContains(t, err, "prices:\n  \"new\": {input:")
	assert.Zero(t, models.calls.Load())

	tuner := tune.Tuner{Engine: priced(models), Budget: tune.Budget{MaxCalls: 600}}
	_, err = tuner.RunForCost(t.Context(), splits, tune.CostOptions{Models: []string{"a", "b"}})
	require.ErrorIs(t, err, reasoning.ErrBudget)
	assert.LessOrEqual(t, models.calls.Load(), int64(600))
}

func TestTuningForAccuracyOffersTheClassifier(t *testing.T) {
	red := llmtest.New(t).Always("*", llmtest.Text("red"))
	for _, maxError := range []float64{0, 0.1} {
		tuner := tune.Tuner{Engine: &reasoning.Engine{LLM: red}, MaxRewrites: -1, MaxError: maxError}
		report, err := tuner.Run(t.Context(), split(t, tickets(200)))
		require.NoError(t, err)
		require.NoError(t, report.PromiseErr)

		engine := &reasoning.Engine{LLM: llmtest.New(t)}
		stored(t, report.Tuning).Apply(engine)
		trace, err := engine.Ask(t.Context(), "Ticket 7 is about my password again")
		require.NoError(t, err)
		assert.Equal(t, "blue", trace.Answer)
	}
}

func TestAStoredTuningForCostOpens(t *testing.T) {
	tuning, err := tune.Load("../testdata/tuning-cost-v1.json")
	require.NoError(t, err)
	engine := priced(llmtest.New(t, llmtest.Answer("green")))
	tuning.Apply(engine)
	for question, want := range map[string]string{"my refund": "red", "Hello?": "green"} {
		trace, err := engine.Ask(t.Context(), question)
		require.NoError(t, err)
		assert.Equal(t, want, trace.Answer)
	}
}

func TestAPlanIsOnlyForTheModelThatItWasMeasuredAgainst(t *testing.T) {
	engine := priced(&market{})
	(&tune.Tuning{Plan: &tune.Plan{Model: "big", First: []tune.Source{{Model: "poor"}}}}).Apply(engine)
	for model, want := range map[string]string{"big": "7", "other": "8"} {
		trace, err := engine.Solve(t.Context(), reasoning.Task{Question: "What is twice 4?", Strategy: reasoning.Using{Model: model}})
		require.NoError(t, err)
		assert.Equal(t, want, trace.Answer)
	}
}

func TestTheReplayKeepsToWhatHoldsInService(t *testing.T) {
	opts := tune.CostOptions{Models: []string{"a", "b"}}
	engine := priced(&market{})
	engine.Budget.MaxCalls = 2
	assert.Nil(t, tuneForCost(t, tune.Tuner{Engine: engine}, doublings(300), opts).Tuning, "two models and a fallback take three calls")

	letters := doublings(300)
	for i := range letters {
		letters[i].Text, letters[i].Format = fmt.Sprintf("Write a short email to thank the customer who paid twice %d.", i), reasoning.Format{}
	}
	assertRunsAsReplayed(t, priced(&market{}), letters, tuneForCost(t, tune.Tuner{Engine: priced(&market{})}, letters, opts))
}

func TestASearchThatCouldTellNothingIsRefused(t *testing.T) {
	for want, answer := range map[string]string{"takes 339 validation rows": "", "gets only 0 of 195 rows right": "-1"} {
		rows := doublings(300)
		for i := range rows {
			rows[i].Answer = answer
		}
		splits, err := tune.SplitForCost(rows, tune.SplitOptions{})
		require.NoError(t, err)
		_, err = tune.Tuner{Engine: priced(&market{})}.RunForCost(t.Context(), splits, tune.CostOptions{Models: []string{"a", "b"}})
		assert.ErrorContains(t, err, want)
	}
}

func TestAClassifierHasNoAnswerToAnotherJob(t *testing.T) {
	examples := []reasoning.Example{{Question: "my refund", Answer: "red"}, {Question: "my password", Answer: "blue"}}
	classifier, err := tune.FitClassifier(t.Context(), examples, nil)
	require.NoError(t, err)
	for _, task := range []reasoning.Task{
		{Question: "Привет"},
		{Question: "my refund", History: []llm.Message{llm.System("Say urgent or calm.")}},
		{Question: "my refund", Document: "A letter."},
	} {
		task.Strategy = classifier
		_, err := priced(llmtest.New(t)).Solve(t.Context(), task)
		assert.ErrorIs(t, err, reasoning.ErrNoAnswer)
	}
}
