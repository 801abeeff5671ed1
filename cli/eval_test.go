package cli_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func ticketsFile(t *testing.T, n int) string {
	text := "text,category\n"
	for i := range n {
		text += fmt.Sprintf("Ticket %d is about my %s\n", i, []string{"refund,red", "password,blue"}[i%2])
	}
	return file(t, "tickets.csv", text)
}

func saying(reply func(label, user string) (string, error)) llm.LLM {
	return llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		text, err := reply(req.Label, req.Messages[len(req.Messages)-1].Content)
		return llm.Response{Message: llm.Assistant(text)}, err
	})
}

// sorter is sure and right about refunds, and its samples are split on passwords, mostly wrongly.
var sorter = saying(func(label, user string) (string, error) {
	if strings.Contains(user, "password") && strings.Contains(label, "sample[0]") {
		return "The answer is blue", nil
	}
	return "The answer is red", nil
})

func TestEvalShowsWhatItReadBeforeItSpends(t *testing.T) {
	t.Chdir(t.TempDir())
	got := run(t, llmtest.New(t).Always("*", llmtest.Fail(llm.ErrAuth)), "", "eval", ticketsFile(t, 4))
	assert.Contains(t, got.err, `4 questions, from the columns: question "text", answer "category"
the first question is asked as:
  user: Ticket 0 is about my refund
  format: one of: blue, red
  right answer: red
`)
}

func TestEvalFailsOnAnOutageAndAsksOnlyThatAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	path := ticketsFile(t, 4)
	flaky := saying(func(_, user string) (string, error) {
		return "red", map[bool]error{true: llm.ErrUnavailable}[strings.Contains(user, "Ticket 2")]
	})
	got := run(t, flaky, "", "eval", path, "-s", "bare")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.err, "1 run ended in an error; the first, of bare on question 3")
	assert.NoFileExists(t, "tickets.eval/reason.yaml")
	assert.Equal(t, 0, run(t, llmtest.New(t, llmtest.Text("red")), "", "eval", path, "-s", "bare").status)
}

func TestEveryResultHasATraceFileOfItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "id,question,answer\n"
	for _, id := range []string{"a/b", "a_b", "a b", "A_B", "../x", strings.Repeat("n", 300) + "1", strings.Repeat("n", 300) + "2"} {
		text += id + ",Two?,2\n"
	}
	run(t, llmtest.New(t).Always("*", llmtest.Text("3")), "", "eval", file(t, "q.csv", text), "-s", "bare", "--traces")
	names, err := filepath.Glob("q.eval/traces/*")
	require.NoError(t, err)
	distinct := map[string]bool{}
	for _, name := range names {
		distinct[strings.ToLower(name)] = true
	}
	assert.Len(t, distinct, 7)
}

func TestEvalPromisesAnErrorRateAndAskKeepsIt(t *testing.T) {
	t.Chdir(t.TempDir())
	got := run(t, llmtest.New(t), "", "eval", ticketsFile(t, 40), "--max-error", "5%")
	assert.Equal(t, 2, got.status)
	assert.Contains(t, got.err, "needs at least 45")

	got = run(t, sorter, "", "eval", ticketsFile(t, 120), "--max-error", "5%")
	require.Equal(t, 0, got.status, got.err)
	assert.Regexp(t, `The guarantee is for fullvote\. With a MinConfidence of 1, 50% of the questions are answered .* That assumes`, got.out)
	config, err := os.ReadFile("tickets.eval/reason.yaml")
	require.NoError(t, err)
	assert.Contains(t, string(config), "\nmin_confidence: 1\n")
	assert.Contains(t, string(config), "labels: [blue, red]")

	ask := func(question string) int {
		return run(t, sorter, "", "ask", "-c", "tickets.eval/reason.yaml", question).status
	}
	assert.Equal(t, 0, ask("My refund"))
	assert.Equal(t, 3, ask("My password"))
}

func TestEvalAsAGateInCI(t *testing.T) {
	t.Chdir(t.TempDir())
	path := ticketsFile(t, 40)
	exact := saying(func(_, user string) (string, error) {
		return map[bool]string{true: "red", false: "blue"}[strings.Contains(user, "refund")], nil
	})
	assert.Equal(t, 0, run(t, exact, "", "eval", path, "-s", "direct", "--min-accuracy", "100%").status)
	assert.Equal(t, 0, run(t, exact, "", "eval", path, "-s", "direct", "--against", "tickets.eval", "--fresh").status)

	red := llmtest.New(t).Always("*", llmtest.Text("red"))
	for range 2 { // a failure does not become the standard
		got := run(t, red, "", "eval", path, "-s", "direct", "--against", "tickets.eval/report.json", "--fresh")
		assert.Equal(t, 1, got.status)
		assert.Contains(t, got.out, "direct − earlier: -50 points")
	}
	got := run(t, red, "", "eval", path, "-s", "direct", "--min-accuracy", "0.6")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.err, "direct has an accuracy of 50.0%, and --min-accuracy is 60%")

	for _, flags := range [][]string{{"--min-accuracy", "80"}, {"--against", "none.json"}, {"--against", "tickets.eval", "-s", "cot"}} {
		assert.Equal(t, 2, run(t, llmtest.New(t), "", append([]string{"eval", path}, flags...)...).status, flags)
	}
}

func TestEvalWithAJudge(t *testing.T) {
	t.Chdir(t.TempDir())
	path := file(t, "mail.csv", "prompt,response,verdict\nWrite to Al,Dear Al,pass\n")
	fake := llmtest.New(t).Always("judge", llmtest.Answer("yes")).Always("*", llmtest.Text("Hello, Al."))
	got := run(t, fake, "", "eval", path, "-s", "bare", "--rubric", "It greets.", "--judge-model", "large")
	assert.Regexp(t, `(?s)bare +100%.*The judge large made 2 new calls. It agrees with 1 of 1 label`, got.out, got.err)
	assert.Equal(t, "large", fake.Requests()[1].Model)
}

func TestTuneFromACSVToAConfiguration(t *testing.T) {
	t.Chdir(t.TempDir())
	path := ticketsFile(t, 200)
	imitator := saying(func(_, user string) (string, error) {
		shown := regexp.MustCompile(`\nA: (\w+)`).FindAllStringSubmatch("\nA: red"+user, -1)
		return shown[len(shown)-1][1], nil
	})
	got := run(t, imitator, "", "tune", path, "-m", "m", "--max-error", "10%")
	require.Equal(t, 0, got.status, got.err)
	assert.Regexp(t, `(?s)110 rows to train on, 40 for validation and 50 for the test.*8 nearest examples: 40 of 40 right, kept.*`+
		`tuned − untuned: \+.*100% of the questions are answered`, got.out)
	assert.Contains(t, got.err, "the test, tuned: 50 of 50 runs")
	assert.FileExists(t, "tickets.tune/splits.jsonl")
	assert.Equal(t, got.out, run(t, llmtest.New(t), "", "tune", path, "-m", "m", "--max-error", "10%").out, "a second run asks nothing")

	const config = "tickets.tune/reason.yaml"
	assert.Equal(t, "blue\n", run(t, imitator, "", "ask", "-c", config, "-a", "I forgot my password").out)
	got = run(t, imitator, "", "eval", path, "-c", config)
	assert.Contains(t, got.err, "tuned on them: 150 questions")
	assert.Regexp(t, `auto +100%`, got.out)
	assert.NoFileExists(t, "tickets.eval/reason.yaml", "it would route away from the tuning")
	assert.Equal(t, 2, run(t, imitator, "", "tune", path, "-c", config).status)

	got = run(t, llmtest.New(t).Always("*", llmtest.Text("red")), "", "tune", path, "-o", "vain", "--no-classifier")
	assert.Equal(t, 0, got.status)
	assert.Contains(t, got.out, "No gain")
	assert.NoFileExists(t, "vain/reason.yaml")
}

func TestTuneUsesNoVoteOfAnotherStrategyAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	path := ticketsFile(t, 200)
	var samples atomic.Int64
	imitator := saying(func(label, user string) (string, error) {
		if strings.Contains(label, "sample") {
			samples.Add(1)
		}
		shown := regexp.MustCompile(`\nA: .*?(red|blue)`).FindAllStringSubmatch("\nA: red"+user, -1)
		return "The answer is " + shown[len(shown)-1][1], nil
	})
	for _, strategy := range []string{"direct", "cot"} {
		got := run(t, imitator, "", "tune", path, "-m", "m", "-s", strategy, "--examples", "2", "--rewrites", "0", "--max-error", "20%")
		require.Zero(t, got.status, got.err)
		assert.EqualValues(t, 50*8, samples.Swap(0), strategy)
	}

	otherPrices := file(t, "r.yaml", "prices: {other: {input: 1}}")
	assert.Contains(t, run(t, imitator, "", "tune", path, "-m", "m", "-c", otherPrices, "--budget-cost", "1").err, "a budget in money needs")
}
