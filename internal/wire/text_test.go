package wire

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
)

func TestTextIsTheSameHoweverItIsCut(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for raw, want := range map[string]string{
		"plain <b> text":                       "plain <b> text",
		"<th":                                  "<th",
		" <think>a STOP</think>\n b STOP c":    "b ",
		"<think>a</think> <think>b</think>c<t": "c<t",
		"<think> is a tag":                     "<think> is a tag",
		"STSTOSTOP":                            "STSTO",
		"naïve ✓ STO":                          "naïve ✓ STO",
	} {
		for range 200 {
			var streamed strings.Builder
			text := NewText(llm.Request{Stop: []string{"STOP", ""}, OnDelta: func(d llm.Delta) { streamed.WriteString(d.Content) }})
			for rest := raw; rest != ""; {
				n := 1 + rng.IntN(min(len(rest), 6))
				text.Write(rest[:n])
				rest = rest[n:]
			}
			msg, _ := text.Close()
			require.Equal(t, want, msg.Content)
			require.Equal(t, want, streamed.String())
		}
	}
}

func FuzzFailure(f *testing.F) {
	f.Add(429, `[{"error":{"code":429,"details":[{"retryDelay":"99999999999999999999s"}]}}]`)
	f.Add(0, `{"error":{"error":{"error":[[[["x"]]]]}}}`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		e := Failure(status, nil, []byte(body))
		require.NotEmpty(t, remedies[e.Kind])
		require.GreaterOrEqual(t, e.RetryAfter.Seconds(), 0.0)
	})
}
