package cli_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/cli"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

// succeed runs a command with a clerk, and returns what it wrote to standard error.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	got := run(t, &clerk{}, "", args...)
	require.Zero(t, got.status, got.err)
	return got.err
}

func TestNoCommandReplacesAFileOfTheUsers(t *testing.T) {
	const mine = "# mine\n"
	tickets := ticketsFile(t, 40)
	saved := filepath.Join(t.TempDir(), "run.json")
	succeed(t, "ask", "--save", saved, "Hello")
	for _, c := range []struct{ name, args string }{
		{"reason.yaml", "eval TICKETS --config reason.yaml --out ."},
		{"reason.yaml", "tune TICKETS --config reason.yaml --out ."},
		{"reason.yaml", "eval TICKETS --out ."},
		{"report.html", "tune TICKETS --out ."},
		{"report.json", "eval TICKETS --out ."},
		{"splits.jsonl", "tune TICKETS --out ."},
		{"results.jsonl", "eval TICKETS --out . --fresh"},
		{"d", "ask --document d --save d Why?"},
		{"d", "ask --save d Why?"},
		{"d", "ask --save link Why?"},
		{"d", "trace TRACE --out d"},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Chdir(t.TempDir())
			write(t, c.name, mine)
			require.NoError(t, os.Symlink(c.name, "link"))
			args := strings.Fields(strings.NewReplacer("TICKETS", tickets, "TRACE", saved).Replace(c.args))
			got := run(t, llmtest.New(t), "", args...)
			assert.Equal(t, 2, got.status, got.err)
			assert.Contains(t, got.err, "name another")
			assert.Equal(t, mine, read(t, c.name))
		})
	}
}

func TestACommandReplacesItsOwnFileUntilThatIsEdited(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "run.json", "") // as mktemp leaves it
	succeed(t, "ask", "--save", "run.json", "First")
	succeed(t, "ask", "--save", "run.json", "Second")
	assert.Zero(t, run(t, &clerk{}, "Third\n/save run.json\n/save run.json\n", "chat").status)
	assert.Contains(t, read(t, "run.json"), "Third")
	succeed(t, "trace", "run.json", "-o", os.DevNull)

	succeed(t, "ask", "--save", "other.json", "Fourth")
	assert.Contains(t, run(t, nil, "", "trace", "run.json", "-o", "other.json").err, "no record that reason trace wrote it")
	assert.Contains(t, run(t, &clerk{}, "", "ask", "-d", "run.json", "--save", "./run.json", "Why?").err, "is an input")

	edited := read(t, "run.json") + "\n"
	write(t, "run.json", edited)
	assert.Contains(t, run(t, &clerk{}, "", "ask", "--save", "run.json", "Fifth").err, "has been edited")
	assert.Contains(t, run(t, &clerk{}, "Sixth\n/save run.json\n", "chat").err, "has been edited")
	assert.Equal(t, edited, read(t, "run.json"))
}

func TestAThresholdOrAnEditOutlivesTheNextEval(t *testing.T) {
	t.Chdir(t.TempDir())
	plain := []string{"eval", ticketsFile(t, 40), "-s", "consistency", "--no-bare", "--instructions", "Mind the topic.", "-o", "out"}
	succeed(t, plain...)
	succeed(t, append(plain, "--max-error", "10%")...)
	withThreshold := read(t, "out/reason.yaml")
	require.Contains(t, withThreshold, "min_confidence: 1")

	assert.Contains(t, succeed(t, plain...), "has a threshold from --max-error, so it is kept")
	assert.Equal(t, withThreshold, read(t, "out/reason.yaml"))
	assert.Contains(t, read(t, "out/reason-2.yaml"), "calibration: calibration-2.json")
	assert.Contains(t, succeed(t, "ask", "-c", "out/reason-2.yaml", "My refund"), ", calibrated")

	edited := withThreshold + "temperature: 0.5\n"
	write(t, "out/reason.yaml", edited)
	assert.Contains(t, succeed(t, append(plain, "--max-error", "20%")...), "has been edited")
	assert.Equal(t, edited, read(t, "out/reason.yaml"))
	assert.Contains(t, read(t, "out/reason-2.yaml"), "min_confidence: 1")
	assert.NoFileExists(t, "out/reason-3.yaml")
}

func TestAThresholdOutlivesTheNextTuning(t *testing.T) {
	t.Chdir(t.TempDir())
	plain := []string{"tune", ticketsFile(t, 100), "--examples", "0", "-o", "out"}
	succeed(t, append(plain, "--max-error", "20%")...)
	withThreshold := read(t, "out/tuning.json")
	assert.Contains(t, succeed(t, plain...), "has a threshold from --max-error, so it is kept")
	assert.Equal(t, withThreshold, read(t, "out/tuning.json"))
	assert.Contains(t, read(t, "out/reason-2.yaml"), "tuning: tuning-2.json")
}

func TestAnInterruptedEvalNeitherReplacesAWholeReportNorIsAGate(t *testing.T) {
	t.Chdir(t.TempDir())
	args := []string{"eval", ticketsFile(t, 40), "-s", "direct", "--instructions", "Mind the topic.", "--parallel", "1"}
	interrupt := func(more ...string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		require.Equal(t, 130, runIn(ctx, cli.App{LLM: &clerk{interrupt: cancel, interruptAt: 3}}, "", append(args, more...)...).status)
	}
	gate := func(against string) outcome {
		return run(t, llmtest.New(t).Always("*", llmtest.Text("red")), "", append(args, "-o", t.TempDir(), "--against", against)...)
	}
	succeed(t, append(args, "-o", "whole")...)
	report, page := read(t, "whole/report.json"), read(t, "whole/report.html")
	interrupt("-o", "whole", "--fresh")
	assert.Equal(t, report, read(t, "whole/report.json"))
	assert.Equal(t, page, read(t, "whole/report.html"))
	assert.Contains(t, gate("whole").err, "direct is measurably less accurate")

	interrupt("-o", "partial")
	assert.Equal(t, 2, gate("partial").status)

	succeed(t, append(args, "-o", "small", "-n", "1")...)
	got := gate("small")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.err, "share only 1 of 40 questions")
	assert.Contains(t, run(t, &clerk{}, "", append(args, "-s", "cot", "--against", "whole")...).err, "no results of cot")
}

func TestARunOnFewerQuestionsReplacesNothing(t *testing.T) {
	tickets := ticketsFile(t, 100)
	for command, names := range map[string][]string{
		"eval -s consistency --no-bare": {"report.json", "report.html", "reason.yaml", "fit.json", "calibration.json"},
		"tune --examples 0":             {"splits.jsonl", "report.html", "reason.yaml", "tuning.json"},
	} {
		t.Chdir(t.TempDir())
		args := append(strings.Fields(command), tickets, "-o", ".")
		succeed(t, args...)
		whole := map[string]string{}
		for _, name := range names {
			whole[name] = read(t, name)
		}
		assert.Contains(t, succeed(t, append(args, "-n", "80")...), "rests on 100 questions, and this run on 80")
		for _, name := range names {
			assert.Equal(t, whole[name], read(t, name), name)
		}
		assert.FileExists(t, "reason-2.yaml", command)
		assert.NotContains(t, succeed(t, args...), "is kept", command)
	}
}

func TestAGateComparesTheSharedStrategiesOnEnoughQuestions(t *testing.T) {
	t.Chdir(t.TempDir())
	args := []string{"eval", ticketsFile(t, 40), "--instructions", "Mind the topic."}
	succeed(t, append(args, "-s", "cot", "-o", "earlier")...)
	args = append(args, "-s", "cot,direct", "--against", "earlier")
	assert.Contains(t, succeed(t, args...), "no results of direct")

	wrong := llmtest.New(t).Always("*", llmtest.Answer("red"))
	assert.Contains(t, run(t, wrong, "", args...).err, "cot is measurably less accurate")
	got := run(t, wrong, "", append(args, "-n", "2")...)
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.err, "share only 2 of 40 questions")
}

func TestATraceCanBeSavedToRedirectedOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	out, err := os.Create("out")
	require.NoError(t, err)
	defer out.Close()
	require.NoError(t, os.Symlink("out", "stdout")) // as /dev/stdout is
	var said strings.Builder
	status := cli.App{LLM: &clerk{}}.Run(t.Context(), []string{"ask", "--save", "stdout", "My refund"}, strings.NewReader(""), out, &said)
	require.Zero(t, status, said.String())
	assert.Regexp(t, `^The answer is red.\n\{\s+"format"`, read(t, "out"))
	assert.NoFileExists(t, ".reason-written")
}
