package llmtest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func request(label string) llm.Request {
	return llm.Request{Label: label, Messages: []llm.Message{llm.User("the question")}}
}

func say(t *testing.T, model llm.LLM, label string) string {
	t.Helper()
	resp, err := model.Generate(t.Context(), request(label))
	require.NoError(t, err)
	return resp.Message.Content
}

func texts(all string) (replies []llmtest.Reply) {
	for text := range strings.FieldsSeq(all) {
		replies = append(replies, llmtest.Text(text))
	}
	return replies
}

type spy struct {
	testing.TB
	mu       sync.Mutex
	failures []string
}

func (s *spy) Errorf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}

func TestRulesComeBeforeTheList(t *testing.T) {
	fake := llmtest.New(t, texts("a b")...).On("judge", texts("j1 j2")...).Always("judge", llmtest.Text("j*"))
	assert.Equal(t, 4, fake.Unused())
	var got []string
	for _, label := range []string{"cot", "x/judge", "x/judge#2", "x/judge#3", "x/judge#4", ""} {
		got = append(got, say(t, fake, label))
	}
	assert.Equal(t, []string{"a", "j1", "j2", "j*", "j*", "b"}, got)
	assert.Zero(t, fake.Unused())
}

func TestPatterns(t *testing.T) {
	const label = "consistency/sample[13]/cot#2"
	for pattern, want := range map[string]bool{
		"cot": true, "cot#2": true, "consistency": true, "sample": true, "sample[13]": true, "sample[*]/cot": true, "*/cot": true,
		"consistency/*/cot": true, "con*cy": true, "*": true, label: true, "consistency/sample#1": false,
		"co": false, "sample[1]": false, "sample[3]": false, "cot#1": false, "consistency/cot": false, "cot/*": false,
	} {
		_, err := llmtest.New(nil).Always(pattern, llmtest.Text("")).Generate(t.Context(), request(label))
		assert.Equal(t, want, err == nil, pattern)
	}
}

func TestAnUnscriptedCallFailsTheTest(t *testing.T) {
	s := &spy{TB: t}
	fake := llmtest.New(s, llmtest.Text("once"))
	say(t, fake, "cot")
	_, err := fake.Generate(t.Context(), request("cot/retry"))
	require.ErrorIs(t, err, llmtest.ErrUnscripted)
	require.Len(t, s.failures, 1)
	assert.Contains(t, s.failures[0], `"cot/retry", which ends with "the question"`)
}

func TestAVoteThatWasNotExpectedNamesWhatWasMissing(t *testing.T) {
	s := &spy{TB: t}
	engine := &reasoning.Engine{LLM: llmtest.New(s, llmtest.Answer("billing")), Format: reasoning.OneOf("billing", "delivery"), MinConfidence: 0.9}
	_, err := engine.Ask(t.Context(), "I was charged twice.")
	require.Error(t, err)
	require.Len(t, s.failures, 3)
	assert.Contains(t, s.failures[0], `give the reply to "direct" its Probabilities`)
}

func TestBranchesGetTheSameRepliesInAnyOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		fake := llmtest.New(t, texts("first s0 s1 s2 s3 s4 j0 j1 last first s0 s1")...)
		var labels []string
		wave := func(name string, from, n int) {
			for _, i := range rng.Perm(n) {
				require.Equal(t, fmt.Sprint(name, from+i), say(t, fake, fmt.Sprintf("v/%s[%d]/cot", name, from+i)))
			}
			for i := range n {
				labels = append(labels, fmt.Sprintf("v/%s[%d]/cot", name, from+i))
			}
		}
		one := func(name string) {
			require.Equal(t, name, say(t, fake, name))
			labels = append(labels, name)
		}
		one("first")
		wave("s", 0, 3)
		wave("s", 3, 2)
		wave("j", 0, 2)
		one("last")
		one("first") // the task again
		wave("s", 0, 2)
		require.Equal(t, labels, fake.Labels())
	}
}

func TestAScriptThatWouldDependOnLuckFails(t *testing.T) {
	for want, labels := range map[string][]string{
		"no fixed order":     {"s[0]/draft", "s[0]/check", "s[1]/draft"},
		"branch of a branch": {"part[0]/s[0]"},
	} {
		fake := llmtest.New(nil, texts("a b c d")...)
		var err error
		for _, label := range labels {
			_, err = fake.Generate(t.Context(), request(label))
		}
		require.ErrorContains(t, err, want)
	}
	fake := llmtest.New(t).On("part[0]/s", texts("a b")...).On("part[1]", texts("c d")...)
	assert.Equal(t, "b c a d", strings.Join([]string{
		say(t, fake, "part[0]/s[1]"), say(t, fake, "part[1]/draft"), say(t, fake, "part[0]/s[0]"), say(t, fake, "part[1]/check"),
	}, " "))
}

func TestReplies(t *testing.T) {
	play := func(r llmtest.Reply, req llm.Request) llm.Response {
		resp, err := llmtest.New(t, r).Generate(t.Context(), req)
		require.NoError(t, err)
		return resp
	}
	resp := play(llmtest.Answer("85", "add up").Thinking("hm"), request(""))
	assert.Equal(t, "Step 1: add up\nFinal answer: 85", resp.Message.Content)
	assert.Equal(t, llm.Usage{InputTokens: 2, OutputTokens: 8, ThinkingTokens: 1, Reported: true}, resp.Usage)

	for schema, want := range map[string]string{`{"properties":{"answer":{"type":"string"}}}`: `"85"`, `{"properties":{"answer":{"type":"integer"}}}`: `85`} {
		assert.JSONEq(t, `{"reasoning":"","answer":`+want+`}`, play(llmtest.Answer("85"), llm.Request{Schema: json.RawMessage(schema)}).Message.Content)
	}

	resp = play(llmtest.Call("a", map[string]int{"n": 1}).Call("b", "{broken").Call("c", nil), request(""))
	assert.Equal(t, llm.FinishToolCalls, resp.Finish)
	assert.Equal(t, []llm.ToolCall{{ID: "call_1_0", Name: "a", Arguments: `{"n":1}`}, {ID: "call_1_1", Name: "b", Arguments: "{broken"},
		{ID: "call_1_2", Name: "c", Arguments: "{}"}}, resp.Message.ToolCalls)

	assert.False(t, play(llmtest.JSON(1).Usage(llm.Usage{}), request("")).Usage.Known())
}

func TestDelayAndFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := llmtest.New(t, llmtest.Text("two words").After(time.Minute).Fail(llm.ErrUnavailable), llmtest.Text("").After(time.Hour))
		req, began := request(""), time.Now()
		var deltas []string
		req.OnDelta = func(d llm.Delta) { deltas = append(deltas, d.Content) }
		_, err := fake.Generate(t.Context(), req)
		require.ErrorIs(t, err, llm.ErrUnavailable)
		assert.Equal(t, []string{"two ", "words"}, deltas)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = fake.Generate(ctx, req)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Minute+time.Second, time.Since(began))
	})
}

func TestRecordAndReplay(t *testing.T) {
	signed := llm.Message{Role: llm.RoleAssistant, Content: "<b>", Provider: json.RawMessage(`{ "sig": "<x>" }`)}
	live := llmtest.New(t).On("s", texts("a b")...).On("twice", texts("1 2")...).
		On("signed", llmtest.Func(func(context.Context, llm.Request) (llm.Response, error) { return llm.Response{Message: signed}, nil })).
		On("next", llmtest.Text("ok")).
		On("quota", llmtest.Fail(&llm.Error{Kind: llm.ErrQuota, Status: 402, Message: "pay"})).
		On("foreign", llmtest.Fail(errors.New("bad key hunter22")))
	session := func(model llm.LLM) {
		assert.Equal(t, "b a 1 2", strings.Join([]string{say(t, model, "s[1]"), say(t, model, "s[0]"), say(t, model, "twice"), say(t, model, "twice")}, " "))
		resp, err := model.Generate(t.Context(), request("signed"))
		require.NoError(t, err)
		_, err = model.Generate(t.Context(), llm.Request{Label: "next", Messages: []llm.Message{resp.Message}})
		require.NoError(t, err)
		_, err = model.Generate(t.Context(), request("quota"))
		require.ErrorIs(t, err, llm.ErrQuota)
		_, err = model.Generate(t.Context(), request("foreign"))
		require.Error(t, err)
	}
	var rec llmtest.Recording
	session(rec.Record(live))
	path := filepath.Join(t.TempDir(), "new", "calls.json")
	require.NoError(t, rec.Save(path))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(data), `"content": "<b>"`)
	assert.NotContains(t, string(data), "hunter22")

	replay, err := llmtest.Open(path)
	require.NoError(t, err)
	session(replay)

	_, err = replay.Generate(t.Context(), llm.Request{Label: "s[0]", Messages: []llm.Message{llm.User("reworded")}})
	require.ErrorIs(t, err, llmtest.ErrUnscripted)
	require.ErrorContains(t, err, `"reworded" instead of "the question"`)

	resumed, err := llmtest.Open(path)
	require.NoError(t, err)
	model := resumed.Record(llmtest.New(t, llmtest.Text("paid")))
	assert.Equal(t, "a", say(t, model, "s[0]"), "replayed")
	assert.Equal(t, "paid", say(t, model, "quota"), "a failed call is tried again")
}

func TestRecorded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls.json")
	t.Run("record", func(t *testing.T) {
		t.Setenv("LLMTEST_RECORD", "1")
		say(t, llmtest.Recorded(t, path, func() llm.LLM { return llmtest.New(t, llmtest.Text("live")) }), "cot")
	})
	t.Setenv("LLMTEST_RECORD", "")
	s := &spy{TB: t}
	model := llmtest.Recorded(s, path, nil)
	assert.Equal(t, "live", say(t, model, "cot"))
	_, err := model.Generate(t.Context(), request("other"))
	require.Error(t, err)
	assert.Contains(t, s.failures[0], "LLMTEST_RECORD=1")
}

func TestOpen(t *testing.T) {
	const good = `{"format":"llmtest-recording","version":1,"calls":[]}`
	for content, want := range map[string]string{
		"\uFEFF" + good + "\r\n": "",
		"\xff\xfe" + strings.Join(strings.Split(good, ""), "\x00") + "\x00": "",
		strings.Replace(good, "1", "2", 1):                                  "upgrade",
		strings.Replace(good, "[]", "[null]", 1):                            "call 1",
		`{"calls":[]}`:                                                      "not a llmtest-recording",
		"{\n\n<<<<<<<":                                                      "line 3",
	} {
		path := filepath.Join(t.TempDir(), "calls.json")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		if _, err := llmtest.Open(path); want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}

func TestConformance(t *testing.T) {
	good := func() llm.LLM {
		return llmtest.New(t).On("schema", llmtest.Answer("true")).On("tools", llmtest.Call("stock", `{"item":"nut"}`)).
			Always("*", llmtest.Text("one two three four five six seven"))
	}
	all := llmtest.Features{Schema: true, Tools: true}
	require.NoError(t, llmtest.TestLLM(t.Context(), good(), all))

	for want, spoil := range map[string]struct {
		req  func(*llm.Request)
		resp func(*llm.Response)
	}{
		"stream: the deltas":       {req: func(r *llm.Request) { r.OnDelta = nil }},
		"max tokens: a limit":      {req: func(r *llm.Request) { r.MaxTokens = 0 }},
		"stop: the reply":          {req: func(r *llm.Request) { r.Stop = nil }},
		"schema: the reply":        {req: func(r *llm.Request) { r.Schema = nil }},
		"request was modified":     {req: func(r *llm.Request) { r.Messages[0].Content = "" }},
		"cut off has finish":       {resp: func(r *llm.Response) { r.Finish = llm.FinishStop }},
		"role":                     {resp: func(r *llm.Response) { r.Message.Role = "" }},
		"usage":                    {resp: func(r *llm.Response) { r.Usage.CachedTokens = 99 }},
		"tools: there are 0 tool ": {resp: func(r *llm.Response) { r.Message.ToolCalls = nil }},
		"cancel:":                  {},
	} {
		inner := good()
		err := llmtest.TestLLM(t.Context(), llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
			if spoil.req != nil {
				spoil.req(&req)
			} else if spoil.resp == nil {
				ctx = context.WithoutCancel(ctx)
			}
			resp, err := inner.Generate(ctx, req)
			if spoil.resp != nil {
				spoil.resp(&resp)
			}
			return resp, err
		}), all)
		require.ErrorContains(t, err, want)
	}
}
