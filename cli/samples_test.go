package cli_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/tune"
)

// A clerk is the model with which the folders in testdata were written. It sorts tickets rightly
// if it is told to mind the topic, and otherwise only those about refunds.
type clerk struct {
	calls atomic.Int64
	// interrupt, if set, is called in place of the call with the number interruptAt.
	interrupt   func()
	interruptAt int64
}

func (*clerk) ModelName() string { return "clerk" }

var aTopic = regexp.MustCompile(`refund|password`)

func (c *clerk) Generate(ctx context.Context, req llm.Request) (llm.Response, error) {
	if c.calls.Add(1) == c.interruptAt {
		c.interrupt()
		return llm.Response{}, ctx.Err()
	}
	topics := aTopic.FindAllString("refund "+req.Messages[len(req.Messages)-1].Content, -1)
	reply := "The answer is red."
	switch {
	case req.Label == "rewrite":
		reply = "<instructions>Mind the topic.</instructions>"
	case req.Label == "judge":
		reply = "The answer is yes."
	case strings.Contains(req.Messages[0].Content, "Mind the topic") && topics[len(topics)-1] == "password":
		reply = "The answer is blue."
	}
	return llm.Response{Message: llm.Assistant(reply), Finish: llm.FinishStop}, nil
}

// inSample goes to a copy of a folder in testdata.
func inSample(t *testing.T, name string) {
	root := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(root, name), os.DirFS(filepath.Join("../testdata", name))))
	write(t, filepath.Join(root, "calibration-v1.json"), read(t, "../testdata/calibration-v1.json"))
	t.Chdir(filepath.Join(root, name))
}

func TestAnInterruptedEvalOfAnEarlierReleaseResumes(t *testing.T) {
	for name, c := range map[string]struct {
		args           string
		missing, runs  int
		notice, inText string
	}{
		"eval-interrupted-v1": {"tickets.csv -c mine.yaml -s direct,auto", 8, 18, "line 4: the prompt tool.already_called is retired", "from an earlier release"},
		"eval-defaults-v1":    {"tickets.csv -c mine.yaml -s cot", 3, 8, "line 1: the key defaults is retired", "measured with other prompts"},
		"eval-judged-v1":      {"mail.csv --judge -s bare", 2, 3, "2 results were taken", "from an earlier release"},
	} {
		t.Run(name, func(t *testing.T) {
			inSample(t, name)
			earlier, model := read(t, "out/report.json"), &clerk{}
			args := strings.Fields("eval -o out " + c.args)
			got := run(t, model, "", args...)
			require.Zero(t, got.status, got.err)
			assert.EqualValues(t, c.missing, model.calls.Load())
			assert.Contains(t, got.err, c.notice)
			assert.Contains(t, got.out, c.inText)

			report, err := eval.LoadReport("out/report.json")
			require.NoError(t, err)
			assert.Len(t, report.Results, c.runs)
			copies, _ := filepath.Glob("out/report-*.json")
			require.Len(t, copies, 1)
			assert.Equal(t, earlier, read(t, copies[0]))

			require.Zero(t, run(t, model, "", args...).status)
			assert.EqualValues(t, c.missing, model.calls.Load(), "old and new results are found together")
		})
	}
}

func TestAnInterruptedTuningOfAnEarlierReleaseResumes(t *testing.T) {
	inSample(t, "tune-interrupted-v1")
	model := &clerk{}
	args := strings.Fields("tune tickets.csv -o out --examples 0 --test-rows 14 --validation-rows 6 --max-error 30%")
	for range 2 {
		got := run(t, model, "", args...)
		require.Zero(t, got.status, got.err)
		assert.EqualValues(t, 11*8, model.calls.Load(), "the votes on the 11 test rows that were left, and no rewrite")
	}
	tuning, err := tune.Load("out/tuning.json")
	require.NoError(t, err)
	assert.Equal(t, "Mind the topic.", tuning.Instructions)
	assert.Equal(t, reasoning.DefaultPrompts(), tuning.BasePrompts)

	got := run(t, model, "", "ask", "-c", "out/reason.yaml", "My password")
	assert.Equal(t, "The answer is blue.\n", got.out)
	assert.NotContains(t, got.err, "measure again")
	assert.Contains(t, run(t, model, "", "ask", "-c", "out/reason.yaml", "-m", "other", "My password").err, `for the model "clerk"`)
}

func TestAThresholdOfAnEarlierReleaseIsKeptAndTiedToItsModel(t *testing.T) {
	inSample(t, "eval-promise-v1")
	assert.Zero(t, run(t, &clerk{}, "", "ask", "-c", "out/reason.yaml", "My refund").status)
	assert.Equal(t, 2, run(t, &clerk{}, "", "ask", "-c", "out/reason.yaml", "-m", "other", "My refund").status)
	fit, err := eval.LoadFit("out/fit.json")
	require.NoError(t, err)
	assert.Equal(t, &eval.Promise{MaxError: 0.3, Risk: 0.1, MinConfidence: 1, Questions: 8, Answered: 8}, fit.Promise)

	earlier, model := read(t, "out/reason.yaml"), &clerk{}
	got := run(t, model, "", "eval", "tickets.csv", "-o", "out", "-s", "consistency", "--no-bare", "--instructions", "Mind the topic.", "--against", "out")
	require.Zero(t, got.status, got.err)
	assert.Zero(t, model.calls.Load())
	assert.Equal(t, earlier, read(t, "out/reason.yaml"))
}

func TestAnUnfinishedReportOfAnEarlierReleaseIsNoGate(t *testing.T) {
	inSample(t, "eval-defaults-v1")
	got := run(t, &clerk{}, "", "eval", "tickets.csv", "-s", "cot", "--against", "out")
	assert.Equal(t, 2, got.status)
	assert.Contains(t, got.err, "unfinished")
}

func TestAStoredLogOfWrittenFilesOpens(t *testing.T) {
	log := read(t, "../testdata/written-v1.jsonl")
	t.Chdir(t.TempDir())
	write(t, ".reason-written", log)
	write(t, "run.json", "{}\n")
	assert.Zero(t, run(t, &clerk{}, "", "ask", "--save", "run.json", "My refund").status)
}
