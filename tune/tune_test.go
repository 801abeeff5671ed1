package tune_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tune"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var teams = reasoning.OneOf("blue", "green", "red")

// tickets are about a topic, which goes to a team that no model could guess.
func tickets(n int) (questions []eval.Question) {
	for i := range n {
		topic := []string{"refund", "password", "delivery"}[i%3]
		questions = append(questions, eval.Question{Text: fmt.Sprintf("Ticket %d is about my %s again", i, topic), Answer: teamOf(topic), Format: teams})
	}
	return questions
}

func teamOf(text string) string {
	topic := regexp.MustCompile(`refund|password|delivery`).FindAllString(text, -1)
	return map[string]string{"refund": "red", "password": "blue", "delivery": "green"}[topic[len(topic)-1]]
}

// A model replies as its function says, and keeps what it was asked.
type model struct {
	reply func(req llm.Request, system, user string) (string, error)
	mu    sync.Mutex
	asked []llm.Request
}

func (m *model) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if err := ctx.Err(); err != nil {
		return llm.Response{}, err
	}
	m.mu.Lock()
	m.asked = append(m.asked, req)
	m.mu.Unlock()
	text, err := m.reply(req, req.Messages[0].Content, req.Messages[len(req.Messages)-1].Content)
	return llm.Response{Message: llm.Assistant(text), Finish: llm.FinishStop, Usage: llm.Usage{InputTokens: 9, OutputTokens: 1}}, err
}

func (m *model) prompts(label string) (prompts []string) {
	for _, req := range m.asked {
		if strings.HasPrefix(req.Label, label) {
			prompts = append(prompts, req.Messages[len(req.Messages)-1].Content)
		}
	}
	return prompts
}

var anExample = regexp.MustCompile(`\nA: (\w+)`)

// imitator gives the answer of the last example, and without any says red.
func imitator() *model {
	return &model{reply: func(_ llm.Request, _, user string) (string, error) {
		if shown := anExample.FindAllStringSubmatch(user, -1); shown != nil {
			return shown[len(shown)-1][1], nil
		}
		return "red", nil
	}}
}

func split(t *testing.T, questions []eval.Question) tune.Splits {
	t.Helper()
	splits, err := tune.Split(questions, tune.SplitOptions{Seed: 1})
	require.NoError(t, err)
	return splits
}

func namesOf(report *tune.Report) (names []string) {
	for _, trial := range report.Trials {
		names = append(names, strings.TrimSuffix(trial.Name+": "+trial.Verdict, ": "))
	}
	return names
}

func TestExamplesAreLearnedTestedStoredAndApplied(t *testing.T) {
	m, splits := imitator(), split(t, tickets(200))
	engine := &reasoning.Engine{LLM: m, Instructions: "Be exact."}
	report, err := tune.Tuner{Engine: engine}.Run(t.Context(), splits)
	require.NoError(t, err)
	assert.Equal(t, []string{"untuned, with direct", "8 nearest examples: kept"}, namesOf(report), "it stops once all is right")
	assert.Len(t, m.asked, 2*40+2*50)
	assert.Equal(t, 2*40+2*50, report.Usage.Calls)
	assert.Regexp(t, `tuned: +50 of 50 test rows right.*\ntuned − untuned: \+\d\d points`, report.String())
	assert.Empty(t, engine.Examples, "the Engine is not changed")
	for _, q := range slices.Concat(splits.Validation, splits.Test) {
		assert.NotContains(t, strings.Join(m.prompts(""), "\n"), "Q: "+q.Text)
	}

	path := filepath.Join(t.TempDir(), "tuning.json")
	require.NoError(t, report.Tuning.Save(path))
	tuning, err := tune.Load(path)
	require.NoError(t, err)
	assert.Equal(t, report.Tuning, tuning)
	assert.True(t, tuning.Saw(splits.Train[0]))
	assert.True(t, tuning.Saw(splits.Validation[0]))
	assert.True(t, tuning.Saw(splits.Test[0]))
	assert.Len(t, tuning.Examples, len(splits.Train)+len(splits.Validation)+len(splits.Test), "after the test, all rows are examples")

	used := imitator()
	fresh := &reasoning.Engine{LLM: used}
	tuning.Apply(fresh)
	trace, err := fresh.Ask(t.Context(), splits.Test[0].Text)
	require.NoError(t, err)
	assert.Equal(t, splits.Test[0].Answer, trace.Answer)
}

func TestAStoredTuningOpens(t *testing.T) {
	tuning, err := tune.Load("../testdata/tuning-v1.json")
	require.NoError(t, err)
	engine := &reasoning.Engine{LLM: imitator()}
	tuning.Apply(engine)
	trace, err := engine.Ask(t.Context(), "I lost my password")
	require.NoError(t, err)
	assert.Equal(t, "blue", trace.Answer)
	assert.Equal(t, 8, trace.Usage.Calls)
	assert.Equal(t, 0.75, engine.MinConfidence)

	for data, want := range map[string]string{
		`{"format": "reasoning-tuning", "version": 2}`:                                       "upgrade the library",
		`{"format": "reasoning-tuning", "version": 1, "defaults": 2, "prompts": {"x": "y"}}`: "in the tuning",
		`{"format": "reasoning-fit", "version": 1}`:                                          "not a reasoning-tuning",
	} {
		assert.ErrorContains(t, new(tune.Tuning).UnmarshalJSON([]byte(data)), want)
	}
}

func TestAGainThatTheTestDoesNotBearOutChangesNothing(t *testing.T) {
	splits := split(t, tickets(200))
	flattering := &model{reply: func(_ llm.Request, _, user string) (string, error) {
		isValidation := slices.ContainsFunc(splits.Validation, func(q eval.Question) bool { return strings.Contains(user, "\n"+q.Text) })
		if isValidation {
			return teamOf(user), nil
		}
		return "red", nil
	}}
	report, err := tune.Tuner{Engine: &reasoning.Engine{LLM: flattering}}.Run(t.Context(), splits)
	require.NoError(t, err)
	assert.True(t, report.Trials[1].Kept)
	assert.Nil(t, report.Tuning)
	assert.Contains(t, report.String(), "No gain that can be told from chance")
}

func TestWithNoWinTheTestIsNotAsked(t *testing.T) {
	m := &model{reply: func(llm.Request, string, string) (string, error) { return "red", nil }}
	report, err := tune.Tuner{Engine: &reasoning.Engine{LLM: m}, NoClassifier: true}.Run(t.Context(), split(t, tickets(100)))
	require.NoError(t, err)
	assert.Nil(t, report.Test)
	assert.Contains(t, report.String(), "No gain")
	assert.Len(t, m.prompts("rewrite"), 4, "it gives up before its 8 rewrites")
	assert.NotContains(t, namesOf(report), "32 nearest examples: no better")
}

// obedient is right if its prompt says to mind the topic.
func obedient() *model {
	return &model{reply: func(_ llm.Request, system, user string) (string, error) {
		if strings.Contains(system+user, "Mind the topic") {
			return teamOf(user), nil
		}
		return "red", nil
	}}
}

func TestInstructionsAreRewrittenWithoutTheirRowsAndWithinTheContext(t *testing.T) {
	rewriter := &model{reply: func(_ llm.Request, _, user string) (string, error) {
		if len(user) > 2500 {
			return "", llm.ErrContextOverflow
		}
		quote := regexp.MustCompile(`Ticket \d+ is about my \w+ again`).FindString(user)
		return "They differ.\n<instructions>For \"" + quote + "\" say blue. Mind the topic.</instructions>", nil
	}}
	questions := tickets(100)
	for i := range questions {
		questions[i].Text += strings.Repeat(" and so on", 900)
	}
	tuner := tune.Tuner{Engine: &reasoning.Engine{LLM: obedient()}, Rewriter: rewriter, RewriterModel: "large", ExampleCounts: []int{}}
	report, err := tuner.Run(t.Context(), split(t, questions))
	require.NoError(t, err)
	require.NotNil(t, report.Tuning, report.Trials)
	assert.Equal(t, "Mind the topic.", report.Tuning.Instructions)
	assert.Equal(t, "large", rewriter.asked[0].Model)
	assert.Less(t, len(rewriter.prompts("")[0]), 8000)
	assert.Less(t, len(rewriter.prompts("")[1]), len(rewriter.prompts("")[0]))
}

func TestAPromptIsRewrittenOnlyIntoATemplate(t *testing.T) {
	useless := llmtest.Text("Try hard.")
	rewriter := llmtest.New(t, useless, llmtest.Text("Mind the topic."), useless, llmtest.Text("Mind the topic. {question} {format}"))
	tuner := tune.Tuner{Engine: &reasoning.Engine{LLM: obedient()}, Rewriter: rewriter, ExampleCounts: []int{}, PromptNames: []string{"direct"}}
	report, err := tuner.Run(t.Context(), split(t, tickets(100)))
	require.NoError(t, err)
	assert.Contains(t, namesOf(report), "rewrite 2 of direct: the rewriter gave nothing of use")
	assert.Equal(t, map[string]string{"direct": "Mind the topic. {question} {format}"}, report.Tuning.Prompts)
}

func TestARowIsNeverShownItsOwnAnswer(t *testing.T) {
	m := imitator()
	imitate := m.reply
	m.reply = func(req llm.Request, system, user string) (string, error) {
		if _, question, ok := strings.Cut(user, "new question:\n\n"); ok && req.Label == "direct" {
			question, _, _ = strings.Cut(question, "\n")
			assert.NotContains(t, user, "Q: "+question)
			if strings.Contains(question, "7") {
				return "red", nil
			}
		}
		return imitate(req, system, user)
	}
	report, err := tune.Tuner{Engine: &reasoning.Engine{LLM: m}, Strategies: []string{"direct"}}.Run(t.Context(), split(t, tickets(200)))
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(namesOf(report)), "rewrite 1")
}

func TestWorkedExamplesComeFromItsOwnRightRuns(t *testing.T) {
	var questions []eval.Question
	for i := range 100 {
		questions = append(questions, eval.Question{Text: fmt.Sprintf("Double %d.", i), Answer: fmt.Sprint(2 * i), Format: reasoning.Number})
	}
	m := &model{reply: func(_ llm.Request, _, user string) (string, error) {
		var n int
		_, _ = fmt.Sscanf(user[strings.LastIndex(user, "Double"):], "Double %d", &n)
		if n%2 == 0 || strings.Contains(user, "Add it to itself.") {
			return fmt.Sprintf("Add it to itself.\nThe answer is %d.", 2*n), nil
		}
		return "Guess.\nThe answer is 1.", nil
	}}
	report, err := tune.Tuner{Engine: &reasoning.Engine{LLM: m}}.Run(t.Context(), split(t, questions))
	require.NoError(t, err)
	assert.Contains(t, namesOf(report), "2 worked examples: kept")
	for _, example := range report.Tuning.Examples {
		assert.Equal(t, []string{"Add it to itself."}, example.Steps)
	}
	assert.Equal(t, eval.AnswerFormat{Number: true}, report.Tuning.Answer)
	assert.Nil(t, report.Tuning.Fit, "auto keeps its routes")
}

func TestABetterStrategyIsRoutedTo(t *testing.T) {
	m := &model{reply: func(req llm.Request, _, user string) (string, error) {
		return "The answer is " + map[bool]string{true: teamOf(user), false: "red"}[req.Label == "cot"], nil
	}}
	report, err := tune.Tuner{Engine: &reasoning.Engine{LLM: m}, ExampleCounts: []int{}, MaxRewrites: -1}.Run(t.Context(), split(t, tickets(100)))
	require.NoError(t, err)
	assert.Equal(t, "cot", report.Tuning.Fit.Strategy)
}

func TestAPromiseRestsOnTheTestRows(t *testing.T) {
	m := imitator()
	imitate := m.reply
	m.reply = func(req llm.Request, system, user string) (string, error) {
		if strings.Contains(user, "delivery again\n\nOptions") && regexp.MustCompile(`\[[0-4]\]`).MatchString(req.Label) {
			return "red", nil
		}
		return imitate(req, system, user)
	}
	tuner := tune.Tuner{Engine: &reasoning.Engine{LLM: m}, MaxError: 0.05, NoClassifier: true}
	report, err := tuner.Run(t.Context(), split(t, tickets(400)))
	require.NoError(t, err)
	promise := report.Tuning.Fit.Promise
	assert.Equal(t, 1.0, promise.MinConfidence)
	assert.Equal(t, 100, promise.Questions)
	assert.Equal(t, 0, promise.Wrong)
	assert.Contains(t, report.String(), "at most 5% of such answers are wrong")

	report.Tuning.Apply(tuner.Engine)
	_, err = tuner.Engine.Ask(t.Context(), "It is my delivery again")
	assert.ErrorIs(t, err, reasoning.ErrUnsure)

	tuner.Engine = &reasoning.Engine{LLM: m}
	report, err = tuner.Run(t.Context(), split(t, tickets(200)))
	require.NoError(t, err)
	assert.Nil(t, report.Tuning.Fit.Promise)
	assert.Contains(t, report.String(), "There is no guarantee")
}

// halfImitator gains from examples, and is never perfect.
func halfImitator() *model {
	m := imitator()
	imitate := m.reply
	m.reply = func(req llm.Request, system, user string) (string, error) {
		if strings.Contains(user, "delivery again\n\nOptions") {
			return "red", nil
		}
		return imitate(req, system, user)
	}
	return m
}

func TestABudgetEndsTheSearchAndLeavesTheTest(t *testing.T) {
	for _, budget := range []tune.Budget{{MaxCalls: 200}, {MaxTokens: 2000}, {MaxCost: 0.002}} {
		m := halfImitator()
		engine := &reasoning.Engine{LLM: m, Prices: map[string]reasoning.Price{"": {Input: 1, Output: 1}}}
		report, err := tune.Tuner{NoClassifier: true, Engine: engine, Budget: budget}.Run(t.Context(), split(t, tickets(200)))
		require.NoError(t, err)
		assert.NotNil(t, report.Tuning)
		assert.Len(t, m.asked, 180)
		assert.Contains(t, namesOf(report), "the search ends: the rest of the budget is for the test")
	}
}

func TestCallsAreNotOvershotByADearerStrategy(t *testing.T) {
	m := halfImitator()
	tuner := tune.Tuner{NoClassifier: true, Engine: &reasoning.Engine{LLM: m}, Budget: tune.Budget{MaxCalls: 250}, ExampleCounts: []int{8}, MaxRewrites: -1, Strategies: []string{"direct", "consistency"}}
	report, err := tuner.Run(t.Context(), split(t, tickets(200)))
	require.NoError(t, err)
	assert.NotNil(t, report.Tuning)
	assert.InDelta(t, 240, len(m.asked), 10)
}

func TestAKilledRunGoesOnToTheSameEnd(t *testing.T) {
	splits := split(t, tickets(200))
	whole := halfImitator()
	want, err := tune.Tuner{NoClassifier: true, Engine: &reasoning.Engine{LLM: whole}}.Run(t.Context(), splits)
	require.NoError(t, err)

	m := halfImitator()
	tuner := tune.Tuner{NoClassifier: true, Engine: &reasoning.Engine{LLM: m}, Dir: t.TempDir(), Parallel: 1}
	for _, killedIn := range []string{"16 nearest examples, second", "rewrite 2", "the test, tuned"} {
		ctx, cancel := context.WithCancel(t.Context())
		tuner.OnProgress = func(trial string, done, _ int) {
			if strings.HasPrefix(trial, killedIn) && done == 3 {
				cancel()
			}
		}
		_, err := tuner.Run(ctx, splits)
		require.ErrorIs(t, err, context.Canceled)
		cancel()
	}
	got, err := tuner.Run(t.Context(), splits)
	require.NoError(t, err)
	assert.Equal(t, want.Tuning, got.Tuning)
	assert.Equal(t, namesOf(want), namesOf(got))
	assert.LessOrEqual(t, len(m.asked), len(whole.asked))
	assert.Equal(t, len(m.asked), got.Usage.Calls, "what was stored counts too")
}

func TestTooManyExamplesForTheModelLoseAndAnOutageStops(t *testing.T) {
	for _, cause := range []error{llm.ErrContextOverflow, llm.ErrUnavailable} {
		m := halfImitator()
		imitate := m.reply
		m.reply = func(req llm.Request, system, user string) (string, error) {
			if strings.Count(user, "Q: ") > 8 {
				return "", cause
			}
			return imitate(req, system, user)
		}
		report, err := tune.Tuner{NoClassifier: true, Engine: &reasoning.Engine{LLM: m}}.Run(t.Context(), split(t, tickets(200)))
		if cause == llm.ErrUnavailable { //nolint:errorlint // it is the value itself
			assert.ErrorContains(t, err, "20 of 20 runs failed")
			continue
		}
		require.NoError(t, err)
		assert.Contains(t, namesOf(report), "16 nearest examples: too long for the model")
		assert.Equal(t, 8, report.Tuning.NearestExamples)
	}
}

func TestMistakesCostNoCall(t *testing.T) {
	splits := split(t, tickets(100))
	for want, tuner := range map[string]tune.Tuner{
		"unknown strategy":            {Strategies: []string{"direct", "cto"}},
		`no prompt "cto"`:             {PromptNames: []string{"cto"}},
		"the test need 90":            {Budget: tune.Budget{MaxCalls: 89}},
		"needs Engine.Prices":         {Budget: tune.Budget{MaxCost: 1}},
		"needs at least 45 test rows": {MaxError: 0.05},
		"a Judge of Pairs":            {Judge: &eval.Judge{Pairs: true}},
		"must be 1 or more":           {ExampleCounts: []int{0}},
	} {
		tuner.Engine = &reasoning.Engine{LLM: llmtest.New(t)}
		_, err := tuner.Run(t.Context(), splits)
		assert.ErrorContains(t, err, want)
	}
	splits.Test = append(splits.Test, splits.Train[0])
	_, err := tune.Tuner{Engine: &reasoning.Engine{LLM: llmtest.New(t)}}.Run(t.Context(), splits)
	assert.ErrorContains(t, err, "is in two of the splits")
}

func TestEveryPromptOfEvaluationAndTuningCanBeReplaced(t *testing.T) {
	replaced := map[string]string{}
	for name, text := range reasoning.DefaultPrompts() {
		if strings.HasPrefix(name, "eval.") || strings.HasPrefix(name, "tune.") {
			replaced[name] = "«" + name + "»" + strings.Join(regexp.MustCompile(`\{[a-z]+\}`).FindAllString(text, -1), "")
		}
	}
	fake := llmtest.New(t).Always("*", llmtest.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		reply := "The answer is red."
		if req.Label == "judge" {
			reply = map[bool]string{true: "The answer is A.", false: "The answer is no."}[strings.Contains(req.Messages[0].Content, "compare")]
		}
		return llm.Response{Message: llm.Assistant(reply)}, nil
	}))
	engine := &reasoning.Engine{LLM: fake, Prompts: replaced}
	_, err := tune.Tuner{Engine: engine, MaxRewrites: 2, PromptNames: []string{"direct"}}.Run(t.Context(), split(t, tickets(30)))
	require.NoError(t, err)
	labelled := []eval.LabelledReply{{Text: "Hi.", Good: true}, {Text: "No."}}
	questions := []eval.Question{{Text: "Greet.", Labelled: labelled}, {Text: "Part.", Answer: "Bye.", Rubric: "Short.", Labelled: labelled[:1]}}
	_, err = eval.Experiment{Engine: engine, Strategies: []string{"bare", "direct"}, Judge: &eval.Judge{Pairs: true}}.Run(t.Context(), questions)
	require.NoError(t, err)
	said := fmt.Sprint(fake.Requests())
	for name := range maps.Keys(replaced) {
		assert.True(t, strings.Contains(said, "«"+name+"»"), name) //nolint:testifylint // all that was said is too much to print
	}
}

func TestATuningKeepsThePromptsThatItWasTestedWith(t *testing.T) {
	tuning, err := tune.Load("../testdata/tuning-v1.json")
	require.NoError(t, err)
	tuning.Prompts = map[string]string{"tool.already_called": "It is done."}
	tuning.BasePrompts = reasoning.DefaultPrompts()
	tuning.BasePrompts["direct"] = "As it was: {question} {format}"
	tuning.BasePrompts["cot"] = "{question} {gone}"
	path := filepath.Join(t.TempDir(), "tuning.json")
	require.NoError(t, tuning.Save(path))
	loaded, err := tune.Load(path)
	require.NoError(t, err)
	assert.Equal(t, tuning, loaded)
	assert.Equal(t, []string{
		"the tuning's prompt tool.already_called is retired, and is ignored",
		`the tuning's prompt "cot" does not fit this release, and is ignored; tune again`,
	}, loaded.Notices())

	m := imitator()
	engine := &reasoning.Engine{LLM: m}
	loaded.Apply(engine)
	_, err = engine.Ask(t.Context(), "I lost my password")
	require.NoError(t, err)
	assert.Contains(t, m.prompts("")[0], "As it was: ")
}

func TestEachLabelKeepsItsShareOfTheTrainingRows(t *testing.T) {
	labels := strings.Fields("a1 a2 a3 a4 a5 a6 a7 a8 a9 b1 b2 b3")
	var questions []eval.Question
	for i := range 96 {
		questions = append(questions, eval.Question{Text: fmt.Sprint("row ", i), Answer: labels[i%12], Format: reasoning.OneOf(labels...)})
	}
	for seed := range uint64(20) {
		splits, err := tune.Split(questions, tune.SplitOptions{Seed: seed})
		require.NoError(t, err)
		assert.Len(t, splits.Test, 24)
		assert.Len(t, splits.Validation, 19)
		rows := map[string]int{}
		for _, q := range splits.Train {
			rows[q.Answer]++
		}
		for _, label := range labels {
			assert.GreaterOrEqual(t, rows[label], 4, label)
		}
	}
}

func TestAPromiseTakesOneCallWhereThatHasAProbability(t *testing.T) {
	m := imitator()
	withProbability := llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
		resp, err := m.Generate(ctx, req)
		label, _ := reasoning.ExtractAnswer(resp.Message.Content, reasoning.OneOf("red", "green", "blue"))
		resp.Probabilities = map[string]float64{label: 0.9}
		return resp, err
	})
	engine := &reasoning.Engine{LLM: withProbability}
	splits := split(t, tickets(400))
	report, err := tune.Tuner{Engine: engine, MaxError: 0.05}.Run(t.Context(), splits)
	require.NoError(t, err)
	assert.Nil(t, report.Tuning.Vote)
	assert.Equal(t, 0.9, report.Tuning.Fit.Promise.MinConfidence)
	assert.Len(t, report.Tuning.Examples, len(splits.Train), "the promise is for the examples that were tested")

	report.Tuning.Apply(engine)
	trace, err := engine.Ask(t.Context(), "It is my delivery again")
	require.NoError(t, err)
	assert.Equal(t, 1, trace.Usage.Calls)
	assert.Equal(t, reasoning.BasisProbability, trace.Confidence.Basis)
}
