package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// doubler serves the models big, which is always right, and a and b, which are wrong on different numbers.
func doubler(t *testing.T) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var req struct{ Model string }
		asked := regexp.MustCompile(`twice (\d+)`).FindSubmatch(body)
		if json.Unmarshal(body, &req) != nil || asked == nil {
			http.NotFound(w, r)
			return
		}
		n, _ := strconv.Atoi(string(asked[1]))
		answer := 2 * n
		if req.Model == "a" && n%10 == 0 || req.Model == "b" && n%10 == 1 {
			answer++
		}
		if n == 7 && req.Model != "big" {
			answer = 0
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices": [{"message": {"content": "Final answer: %d"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 9, "completion_tokens": 5}}`, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

const threePrices = "model: big\nprices: {big: {input: 20, output: 20}, a: {input: 1, output: 1}, b: {input: 1, output: 1}}\n"

func rowsOf(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestTuneForCostWritesAConfigurationThatRunsAsItIs(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := file(t, "sums.csv", "question,answer\n"+rowsOf(450, func(i int) string { return fmt.Sprintf("What is twice %d?,%d", i, 2*i) }))
	own := file(t, "r.yaml", threePrices+"routes: [{strategy: direct}]")
	got := run(t, nil, "", "tune", rows, "--for", "cost", "--models", "a,b", "-c", own, "--base-url", doubler(t), "--audit", "100%")
	require.Zero(t, got.status, got.err)
	assert.Contains(t, got.out, "The plan: a and b if they agree, else the strong model.")
	assert.Contains(t, read(t, "sums.tune/report.html"), "<svg")

	const config = "sums.tune/reason.yaml"
	got = run(t, nil, "", "ask", "-c", config, "--json", "What is twice 1002?")
	assert.Contains(t, got.out, "answered by a and b, and the audit agrees", got.err)
	assert.NotContains(t, got.out, "cot", "the file's own routes still hold")
	assert.Equal(t, "2000\n", run(t, nil, "", "ask", "-c", config, "-a", "What is twice 1000?").out)

	write(t, config, read(t, config)+"audit: 0\n")
	assert.NotContains(t, run(t, nil, "", "ask", "-c", config, "--json", "What is twice 1002?").out, "audit")
	assert.Regexp(t, `auto +(99|100)%`, run(t, nil, "", "eval", rows, "-c", config).out)
	assert.Contains(t, served(t, `"model": "big+auto", "prompt": "What is twice 1002?"`, "-c", config), "2004")
}

func TestTuneForCostTakesALogWithNoAnswers(t *testing.T) {
	url := doubler(t)
	for name, text := range map[string]string{
		"log.csv": "text\n" + rowsOf(300, func(i int) string { return fmt.Sprintf("What is twice %d?", i) }),
		"log.jsonl": rowsOf(300, func(i int) string {
			return fmt.Sprintf(`{"model": "big", "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "What is twice %d?"}]}`, i)
		}),
	} {
		t.Chdir(t.TempDir())
		got := run(t, nil, "", "tune", file(t, name, text), "--for", "cost", "--models", "a,b", "--max-loss", "5", "--validation-rows", "195",
			"-c", file(t, "r.yaml", threePrices), "--base-url", url)
		require.Zero(t, got.status, got.err)
		assert.Contains(t, got.out, "it differs on at most 5% of distinct questions like these", name)
		assert.JSONEq(t, `{"id": "8", "question": "What is twice 7?", "strong": "14", "cheap": "0"}`, read(t, "log.tune/differing.jsonl"))
	}
}

func TestTuneRefusesTheFlagsOfTheOtherGoal(t *testing.T) {
	rows := ticketsFile(t, 100)
	assert.Contains(t, run(t, nil, "", "tune", rows, "--models", "a").err, "--models has no use with --for accuracy")
	assert.Contains(t, run(t, nil, "", "tune", rows, "--for", "speed").err, "--for takes accuracy or cost")
}

func TestTuneForCostAsksOnlyAModelThatIsAddedAndWritesWhereEachWas(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := file(t, "sums.csv", "question,answer\n"+rowsOf(450, func(i int) string { return fmt.Sprintf("What is twice %d?,%d", i, 2*i) }))
	url := doubler(t)
	tuneWith := func(config, models string) outcome {
		return run(t, nil, "", "tune", rows, "--for", "cost", "--models", models, "-c", file(t, "r.yaml", config), "--base-url", url)
	}
	assert.Contains(t, tuneWith(strings.Replace(threePrices, ", b: {input: 1, output: 1}", "", 1), "a").out, "No safe saving")
	require.Zero(t, tuneWith(threePrices+"models: {small: {model: b}}", "a,small").status)

	assert.Equal(t, 3*295+3*150, strings.Count(read(t, "sums.tune/results.jsonl"), `"outcome"`))
	assert.Equal(t, 3, strings.Count(read(t, "sums.tune/reason.yaml"), url))
}

func TestALogThatMayHaveOneColumnOrTwoIsRefused(t *testing.T) {
	log := file(t, "log.csv", "text\n"+rowsOf(100, func(i int) string { return fmt.Sprintf("Hi, what is twice %d?", i) }))
	assert.Contains(t, run(t, nil, "", "tune", log, "--for", "cost").err, "may be the header of one column")
}
