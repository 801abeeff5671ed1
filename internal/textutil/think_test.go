package textutil

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string][2]string{
		`<think>{"n":1}?</think>{"n":2}`:                                          {`{"n":1}?`, `{"n":2}`},
		`{"n":1}?</think>{"n":2}`:                                                 {`{"n":1}?`, `{"n":2}`},
		"\n<thinking>\nhm\n</thinking>\n\n2":                                      {"hm", "2"},
		"<think>a</think>\n<think>b</think>2":                                     {"a\nb", "2"},
		"<think> so we add</think> the sum is 2":                                  {"so we add", "the sum is 2"},
		"<think> okay, maybe 1 </think> it is 2":                                  {"okay, maybe 1", "it is 2"},
		"\ufeff<think>hm</think>2":                                                {"hm", "2"},
		"<|START_THINKING|>hm<|END_THINKING|><|START_RESPONSE|>2<|END_RESPONSE|>": {"hm", "2"},
		"<think>cut off":                                                          {"cut off", ""},
		"maybe 1 </think> The answer is 2":                                        {"maybe 1", "The answer is 2"},
		"<think>hm</think>A <think> tag opens this.":                              {"hm", "A <think> tag opens this."},
	} {
		thinking, reply := SplitThinking(text)
		assert.Equal(t, want, [2]string{thinking, reply}, text)
	}
}

func TestATagThatIsTalkedAboutStays(t *testing.T) {
	for _, text := range []string{
		"Models put thoughts between <think> and </think> tags.",
		"<think> is a tag that opens a model's thoughts.",
		"<think> and </think> enclose them.",
		"The </think> tag ends them.",
		"They end at `</think>` and the reply follows.",
		"Like this:\n```\nhm\n</think>\n```",
		`{"tag": "it is </think>"}`,
		"analysis of the data shows little.",
		"analysisResult is the name of the field.",
		"Mistral ends it with `[/THINK]` and goes on.",
	} {
		thinking, reply := SplitThinking(text)
		assert.Equal(t, [2]string{"", text}, [2]string{thinking, reply})
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("<think>a</think>b")
	f.Add("a</thinking>`")
	f.Fuzz(func(t *testing.T, text string) {
		_, reply := SplitThinking(text)
		require.True(t, strings.HasSuffix(text, reply))
	})
}
