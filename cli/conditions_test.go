package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/testkit"
)

func TestWhatEvalMeasuredHoldsOnlyForItsModelAndPrompts(t *testing.T) {
	for name, flags := range map[string][]string{"a calibration": nil, "a threshold": {"--max-error", "10%"}} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			measure := append([]string{"eval", ticketsFile(t, 40), "-s", "consistency", "--no-bare", "--instructions", "Mind the topic."}, flags...)
			succeed(t, append(measure, "-o", "out")...)
			const config = "out/reason.yaml"
			assert.NotContains(t, succeed(t, "ask", "-c", config, "My refund"), "measure again")

			model := &clerk{}
			got := run(t, model, "", "ask", "-c", config, "-m", "other", "My refund")
			assert.Equal(t, 2, got.status)
			assert.Contains(t, got.err, `is for the model "clerk", and not "other"`)
			assert.Zero(t, model.calls.Load())
			assert.Contains(t, run(t, model, "/model other\n", "chat", "-c", config).err, `and not "other"`)

			write(t, "out/edited.yaml", read(t, config)+"prompts: {cot: 'Think. {question} {format}'}\n")
			for _, changed := range [][]string{{"-c", "out/edited.yaml"}, {"-c", config, "--instructions", "Be brief."}} {
				said := succeed(t, append([]string{"ask", "My refund"}, changed...)...)
				assert.Contains(t, said, "measure again", changed)
				assert.NotContains(t, said, "calibrated", changed)
				assert.Contains(t, succeed(t, append([]string{"ask", "-q", "My refund"}, changed...)...), "measure again", changed)
			}

			succeed(t, append(measure, "-c", config, "-m", "other", "-o", "again")...)
			assert.NotContains(t, succeed(t, "ask", "-c", "again/reason.yaml", "My refund"), "measure again")
		})
	}
}

func TestAFitNamesItsModelAsTheServerDoes(t *testing.T) {
	t.Chdir(t.TempDir())
	server := testkit.StartServer(t, testkit.Reply{Body: `{"choices": [{"message": {"content": "The answer is red."}, "finish_reason": "stop"}]}`})
	for _, name := range []string{"small", "real"} {
		write(t, "mine.yaml", "models:\n  "+name+": {base_url: '"+server.URL+"/v1', model: real}\n")
		got := run(t, nil, "", "eval", ticketsFile(t, 20), "-c", "mine.yaml", "-s", "consistency", "--no-bare", "-o", "out")
		require.Zero(t, got.status, got.err)
		fit, err := eval.LoadFit("out/fit.json")
		require.NoError(t, err)
		assert.Equal(t, "real", fit.Calibration.Conditions.Model)
		assert.Contains(t, run(t, nil, "", "ask", "-c", "out/reason.yaml", "My refund").err, ", calibrated")

		write(t, "out/swapped.yaml", strings.ReplaceAll(read(t, "out/reason.yaml"), "    model: real", "    model: other"))
		assert.Equal(t, 2, run(t, nil, "", "ask", "-c", "out/swapped.yaml", "My refund").status, name)
	}
}

func TestAThresholdThatWasWrittenByHandHoldsForAnyModel(t *testing.T) {
	t.Chdir(t.TempDir())
	const threshold = "model: good\nmin_confidence: 0.5\n"
	for text, want := range map[string]int{
		threshold: 0,
		threshold + "measured_with: {model: good}\n": 2,
		"# Written by reason tune.\n" + threshold:    2,
	} {
		write(t, "mine.yaml", text)
		got := run(t, &clerk{}, "", "ask", "-c", "mine.yaml", "-m", "other", "-s", "consistency", "My refund")
		assert.Equal(t, want, got.status, text+got.err)
	}
}
