package reasoning_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestTraceRoundTrips(t *testing.T) {
	fake := llmtest.New(t).On("part[1]/cot", llmtest.Fail(llm.ErrQuota)).Always("*", answer("85", "17 < 85").Thinking("hm"))
	for _, task := range []Task{{Images: []llm.Image{{Data: []byte{1}}}}, {Strategy: busy}} {
		trace, _ := try(t, fake, task)
		data, err := json.Marshal(trace)
		require.NoError(t, err)
		assert.Contains(t, string(data), `{"format":"reasoning-trace","version":1,`)
		var back reasoning.Trace
		require.NoError(t, json.Unmarshal(data, &back))
		assert.Equal(t, trace, &back)
	}
}

func TestStoredTraces(t *testing.T) {
	data, err := os.ReadFile("testdata/trace-v1.json")
	require.NoError(t, err)
	var trace reasoning.Trace
	require.NoError(t, json.Unmarshal(data, &trace))
	again, err := json.Marshal(trace)
	require.NoError(t, err)
	assert.JSONEq(t, string(data), string(again), "nothing is lost")

	require.ErrorContains(t, json.Unmarshal([]byte(`{"format":"reasoning-trace","version":2}`), &trace), "upgrade")
	require.ErrorContains(t, json.Unmarshal([]byte(`{"answer":"85"}`), &trace), "not a reasoning-trace")
}

func TestTraceAsATree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := llmtest.New(t, text("Let me\x1b[2J\nsee\u202e").Finish(llm.FinishLength).Usage(llm.Usage{}).After(time.Second),
			llmtest.Fail(llm.ErrQuota).Usage(llm.Usage{InputTokens: 9}))
		trace, _ := try(t, fake, Task{Strategy: reasoning.Direct{}, Format: reasoning.Number})
		assert.Equal(t, `Question: A box holds 17 eggs. How many are in 5 boxes?
└─ direct (2 calls, at least 9+0 tokens, 1s)
   ├─ call (tokens unknown, cut off, 1s): Let me\x1b[2J see\u202e
   └─ call retry (9+0 tokens) ✗ call direct/retry: out of quota or credit
Partial answer: (none)
Stopped: error: reasoning: call direct/retry: out of quota or credit
Confidence: unknown
Usage: 2 calls, at least 9+0 tokens, 1s`, trace.String())
	})
}

func TestLogsHoldNoText(t *testing.T) {
	var out bytes.Buffer
	engine := &Engine{LLM: llmtest.New(t, answer("private")), Logger: slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	_, err := engine.Ask(t.Context(), eggs)
	require.NoError(t, err)
	for _, want := range []string{"label=cot", "trace.strategy=cot", "trace.usage.calls=1", "trace.usage.output_tokens=3"} {
		assert.Contains(t, out.String(), want)
	}
	assert.NotRegexp(t, "private|eggs|cost", out.String())
}

func TestATracesJSONCanStandInAScriptElement(t *testing.T) {
	data, err := reasoning.Trace{Question: "</script>"}.MarshalJSON()
	require.NoError(t, err)
	assert.NotContains(t, string(data), "</script>")
}
