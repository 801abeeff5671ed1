package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func chat(model string) llm.Request {
	return llm.Request{Model: model, Messages: []llm.Message{llm.User("A box holds 17 eggs. How many are in 5 boxes?")}}
}

func intercepted(t *testing.T, model llm.LLM, req llm.Request) (llm.Response, error) {
	return reasoning.Intercept(&reasoning.Engine{LLM: model}).Generate(t.Context(), req)
}

func TestSplitModel(t *testing.T) {
	engine := &reasoning.Engine{Strategies: map[string]reasoning.Strategy{"my-own": reasoning.CoT{}}}
	for name, want := range map[string][2]string{
		"qwen3:8b+tot": {"qwen3:8b", "tot"}, "qwen3:8b--tot": {"qwen3:8b", "tot"}, "m+cot:latest": {"m", "cot"}, "+cot": {"", "cot"},
		"org/c++coder:7b+my-own": {"org/c++coder:7b", "my-own"}, "a+b--cot": {"a+b", "cot"},
		"m": {"m", ""}, "m:latest": {"m:latest", ""}, "command-r+": {"command-r+", ""}, "m+cto": {"m+cto", ""}, "m-cot": {"m-cot", ""},
	} {
		model, strategy := engine.SplitModel(name)
		assert.Equal(t, want, [2]string{model, strategy}, name)
	}
}

func TestInterceptPassesOnWithNothingDropped(t *testing.T) {
	req := chat("m")
	req.Label, req.Temperature, req.Seed, req.Stop, req.Effort = "mine", new(0.3), new(int64(4)), []string{"x"}, llm.EffortHigh
	req.Options, req.Schema = map[string]any{"top_k": 3}, json.RawMessage(`{}`)
	reply := llm.Response{Message: llm.Assistant(" as it is "), Finish: llm.FinishLength, Model: "m-1"}
	var got llm.Request
	upstream := llm.Func(func(_ context.Context, r llm.Request) (llm.Response, error) { got = r; return reply, nil })

	resp, err := intercepted(t, upstream, req)
	require.NoError(t, err)
	assert.Equal(t, req, got)
	assert.Equal(t, reply, resp)

	req.Model, req.Tools, req.ToolChoice = "m+tot", []llm.ToolSpec{{Name: "mine"}}, "required"
	resp, err = intercepted(t, upstream, req)
	require.NoError(t, err)
	req.Model, reply.Warnings = "m", []string{"no strategy ran, because the request brings its own tools"}
	assert.Equal(t, req, got)
	assert.Equal(t, reply, resp)

	req, reply.Warnings = chat("m+cot"), nil
	req.Messages = append(req.Messages, llm.Assistant("It is"))
	resp, _ = intercepted(t, upstream, req)
	assert.Equal(t, req.Messages, got.Messages)
	assert.Contains(t, resp.Warnings[0], "the last turn is not the user's")
}

func TestInterceptHonoursTheRequest(t *testing.T) {
	fake := llmtest.New(t).Always("*", llmtest.Text("17 * 5 = 85.\nThe answer is 85.").Usage(llm.Usage{InputTokens: 10, OutputTokens: 4}))
	earlier := llm.Message{Role: llm.RoleAssistant, Content: "Hello.", Thinking: "an account of an earlier run"}
	req := llm.Request{Label: "outer", Model: "m+consistency", TopP: new(0.5), Seed: new(int64(9)), MaxTokens: 77, Stop: []string{"."}, Effort: llm.EffortLow,
		Options: map[string]any{"top_k": 3}, Messages: []llm.Message{llm.System("Be brief."), llm.User("Hi"), earlier, llm.User("17 times 5?", llm.Image{URL: "u"})}}
	resp, err := intercepted(t, fake, req)
	require.NoError(t, err)
	assert.Equal(t, "The answer is 85", resp.Message.Content)
	assert.Contains(t, resp.Message.Thinking, "[consistency/sample[2]/cot]\n17 * 5 = 85.")
	assert.Contains(t, resp.Message.Thinking, "votes: 85 ×3")
	assert.Equal(t, llm.Usage{InputTokens: 30, OutputTokens: 12, Reported: true}, resp.Usage)

	seeds := map[int64]bool{}
	for _, sent := range fake.Requests() {
		seeds[*sent.Seed] = true
		assert.Equal(t, "m", sent.Model)
		assert.Equal(t, 0.5, *sent.TopP)
		assert.Equal(t, 77, sent.MaxTokens)
		assert.Equal(t, llm.EffortLow, sent.Effort)
		assert.Equal(t, req.Options, sent.Options)
		assert.Equal(t, []llm.Message{llm.System("Be brief."), llm.User("Hi"), llm.Assistant("Hello.")}, sent.Messages[:3])
		assert.Len(t, sent.Messages[3].Images, 1)
		assert.Empty(t, sent.Stop, "a stop string would cut the reasoning")
		assert.True(t, strings.HasPrefix(sent.Label, "outer/consistency/"))
	}
	assert.Len(t, seeds, 3)
	assert.Equal(t, earlier, req.Messages[2], "the caller's messages are not modified")
}

func TestInterceptStreamsSamplesOneAfterAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		upstream := llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
			const text = "One two three. The answer is 85."
			for word := range strings.SplitAfterSeq(text, " ") {
				time.Sleep(time.Second)
				req.OnDelta(llm.Delta{Content: word})
			}
			return llm.Response{Message: llm.Assistant(text)}, nil
		})
		var thinking, content strings.Builder
		start, first := time.Now(), time.Duration(0)
		req := chat("m+consistency")
		req.OnDelta = func(d llm.Delta) {
			if first == 0 {
				first = time.Since(start)
			}
			assert.False(t, content.Len() > 0 && d.Thinking != "", "thinking after content")
			thinking.WriteString(d.Thinking)
			content.WriteString(d.Content)
		}
		resp, err := intercepted(t, upstream, req)
		require.NoError(t, err)
		assert.Equal(t, time.Second, first)
		assert.Equal(t, 3, strings.Count(thinking.String(), "]\nOne two three. The answer is 85."))
		assert.Equal(t, llm.Message{Role: llm.RoleAssistant, Thinking: thinking.String(), Content: "The answer is 85."}, resp.Message)
		assert.Equal(t, resp.Message.Content, content.String())
		assert.False(t, resp.Usage.Known())
	})
}

func TestInterceptEndings(t *testing.T) {
	for name, c := range map[string]struct {
		model   string
		reply   llmtest.Reply
		content string
		finish  llm.Finish
		err     error
	}{
		"cut off":         {"m+direct", llmtest.Text("It is eigh").Finish(llm.FinishLength), "It is eigh", llm.FinishLength, nil},
		"does not know":   {"m+cot", llmtest.Text("I don't know."), "I don't know.", llm.FinishStop, nil},
		"refused":         {"m+cot", llmtest.Text("").Finish(llm.FinishFiltered), "", llm.FinishFiltered, nil},
		"nothing to say":  {"m+cot", llmtest.Text(""), "", "", reasoning.ErrNoAnswer},
		"the model fails": {"m+cot", llmtest.Fail(llm.ErrUnavailable), "", "", llm.ErrUnavailable},
	} {
		resp, err := intercepted(t, llmtest.New(t).Always("*", c.reply), chat(c.model))
		assert.ErrorIs(t, err, c.err, name)
		assert.Equal(t, c.content, resp.Message.Content, name)
		assert.Equal(t, c.finish, resp.Finish, name)
	}
}

type listing struct{ llm.LLM }

func (listing) Models(context.Context) ([]string, error) { return []string{"odd+name"}, nil }

func TestInterceptNeverFallsBackInSilence(t *testing.T) {
	_, err := intercepted(t, llmtest.New(t, llmtest.Fail(llm.ErrUnknownModel)), chat("m+cto"))
	assert.ErrorIs(t, err, llm.ErrUnknownModel)
	assert.ErrorContains(t, err, "consistency, cot")

	_, err = intercepted(t, listing{llmtest.New(t)}, chat("m+cto")) // it would answer to any name
	assert.ErrorContains(t, err, "consistency, cot")
	_, err = intercepted(t, listing{llmtest.New(t, llmtest.Text("hi"))}, chat("odd+name"))
	assert.NoError(t, err)
}

func TestInterceptWithASchema(t *testing.T) {
	req := chat("m+cot")
	req.Schema = json.RawMessage(`{"$defs": {"n": {"type": "integer"}}, "type": "object", "properties": {"eggs": {"$ref": "#/$defs/n"}}}`)
	fake := llmtest.New(t, llmtest.Text(`{"reasoning": "r", "answer": {"eggs": "many"}}`), llmtest.Text(`{"reasoning": "r", "answer": {"eggs": 85}}`))
	resp, err := intercepted(t, fake, req)
	require.NoError(t, err)
	assert.JSONEq(t, `{"eggs": 85}`, resp.Message.Content)
	assert.Contains(t, string(fake.Requests()[0].Schema), `"additionalProperties":false,"$defs":{"n"`)

	for _, bad := range []string{`{"type": 3}`, `{"$ref": "#"}`, `{"$defs": {"a": {"anyOf": [{"$ref": "#/$defs/a"}]}}, "$ref": "#/$defs/a"}`,
		`{"$defs": {"a": {"$anchor": "a", "$ref": "#a"}}, "$ref": "#a"}`, `{"$defs": {"a": {"$id": "x:/a", "not": {"$ref": "#"}}}, "$ref": "#/$defs/a"}`} {
		req.Schema = json.RawMessage(bad)
		_, err = intercepted(t, llmtest.New(t), req)
		assert.ErrorIs(t, err, llm.ErrBadRequest, bad)
	}
	req.Schema = json.RawMessage(`{"type": "object", "properties": {"next": {"$ref": "#"}}}`)
	_, err = intercepted(t, llmtest.New(t, llmtest.Text(`{"reasoning": "", "answer": {"next": {}}}`)), req)
	assert.NoError(t, err, "a recursive type is no cycle")
}

func TestEngineToolsServeTasksWithout(t *testing.T) {
	var asked []string
	fake := llmtest.New(t, llmtest.Call("stock", `{"item": "nut"}`), llmtest.Text("There are 4."))
	resp, trace, err := (&reasoning.Engine{LLM: fake, Tools: []reasoning.Tool{stock(&asked)}}).Respond(t.Context(), chat("m+react"))
	require.NoError(t, err)
	assert.Equal(t, []string{"nut"}, asked)
	assert.Equal(t, "react", trace.Strategy)
	assert.Contains(t, resp.Message.Thinking, `stock {"item": "nut"} → 4`)
	assert.Empty(t, resp.Message.ToolCalls)
}

func TestAnAgentsOwnLoopGetsTheStrategyOnceItCallsNoMore(t *testing.T) {
	used := llm.Usage{InputTokens: 10}
	fake := llmtest.New(t, llmtest.Call("stock", `{}`), llmtest.Text("About 7.").Usage(used)).On("sample[*]",
		llmtest.Answer("8").Usage(used), llmtest.Answer("8").Usage(used), llmtest.Answer("8").Usage(used))
	engine := &reasoning.Engine{LLM: fake, ReasonAfterTools: true}
	shown := ""
	req := llm.Request{
		Model:    "m+consistency",
		Messages: []llm.Message{llm.User("How many crates of 5 are in stock?")},
		Tools:    []llm.ToolSpec{{Name: "stock"}},
		OnDelta:  func(d llm.Delta) { shown += d.Content },
	}
	first, trace, err := engine.Respond(t.Context(), req)
	require.NoError(t, err)
	assert.Nil(t, trace)
	require.Len(t, first.Message.ToolCalls, 1)

	result := llm.Message{Role: llm.RoleTool, ToolCallID: first.Message.ToolCalls[0].ID, Content: "40 items"}
	req.Messages = append(req.Messages, first.Message, result)
	final, trace, err := engine.Respond(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, "8", trace.Answer)
	assert.Equal(t, 40, final.Usage.InputTokens)
	assert.Equal(t, final.Message.Content, shown)
	sample := fake.Requests()[4]
	assert.Empty(t, sample.Tools)
	assert.Regexp(t, "40 items", sample.Messages)
}

// A sentReply is what the sender of a request got, as pieces and in the end.
type sentReply struct {
	llm.Response
	err      error
	pieces   []llm.Delta
	streamed llm.Message
}

func (s sentReply) everything() string { return fmt.Sprint(s.Response, s.pieces) }

// wholeAndStreamed runs a test on the reply to a gateway's client in both forms, each from a new Engine.
func wholeAndStreamed(t *testing.T, name string, engine func(*testing.T) *reasoning.Engine, req llm.Request, test func(*testing.T, sentReply)) {
	for _, streams := range []bool{false, true} {
		t.Run(fmt.Sprintf("%s/stream=%t", name, streams), func(t *testing.T) {
			var got sentReply
			if streams {
				req.OnDelta = func(d llm.Delta) {
					got.pieces = append(got.pieces, d)
					got.streamed.Content += d.Content
					got.streamed.Thinking += d.Thinking
				}
			}
			got.Response, got.err = reasoning.Intercept(engine(t)).Generate(runstate.ForClient(t.Context()), req)
			test(t, got)
			if streams {
				assert.Equal(t, got.Message.Content, got.streamed.Content)
				assert.Equal(t, got.Message.Thinking, got.streamed.Thinking)
			}
		})
	}
}

func ownStrategy(of reasoning.Strategy, change func(*reasoning.Task)) map[string]reasoning.Strategy {
	solve := func(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
		change(&task)
		return run.Delegate(ctx, of, task)
	}
	return map[string]reasoning.Strategy{"own": reasoning.StrategyFunc("own", solve)}
}

func withHandbook(task *reasoning.Task) {
	task.Passages = []reasoning.Passage{{ID: "returns", Text: "SECRET"}}
}

func TestTheWorkingStaysOnAServerThatAddsToTheRun(t *testing.T) {
	examples := []reasoning.Example{{Question: "SECRET?", Answer: "1"}}
	noted := ownStrategy(reasoning.CoT{}, func(task *reasoning.Task) { task.Notes = "SECRET" })
	toOwn := []reasoning.Route{{Strategy: "own"}}
	for name, tt := range map[string]struct {
		model  string
		engine reasoning.Engine
	}{
		"instructions":          {"m+cot", reasoning.Engine{Instructions: "SECRET"}},
		"examples":              {"m+fewshot", reasoning.Engine{Examples: examples}},
		"passages":              {"m+own", reasoning.Engine{Strategies: ownStrategy(reasoning.CoT{}, withHandbook)}},
		"notes":                 {"m+own", reasoning.Engine{Strategies: noted}},
		"a strategy's examples": {"m+own", reasoning.Engine{Strategies: map[string]reasoning.Strategy{"own": reasoning.SelfConsistency{Of: reasoning.FewShotCoT{Examples: examples}}}}},
		"a named template":      {"m+own", reasoning.Engine{Strategies: map[string]reasoning.Strategy{"own": reasoning.Named("own", &reasoning.CoT{Template: "SECRET {question}"})}}},
		"a replaced built-in":   {"m+cot", reasoning.Engine{Strategies: map[string]reasoning.Strategy{"cot": noted["own"]}}},
		"a route":               {"m+auto", reasoning.Engine{Strategies: noted, Routes: toOwn}},
		"a route with no step":  {"m+auto", reasoning.Engine{Strategies: map[string]reasoning.Strategy{"own": reasoning.Using{Of: noted["own"]}}, Routes: toOwn}},
	} {
		engine := func(t *testing.T) *reasoning.Engine {
			tt.engine.LLM = llmtest.New(t).Always("*", llmtest.Text("<think>SECRET</think>I was told SECRET.\nThe answer is 85."))
			return &tt.engine
		}
		wholeAndStreamed(t, name, engine, chat(tt.model), func(t *testing.T, got sentReply) {
			require.NoError(t, got.err)
			assert.Equal(t, "The answer is 85.", got.Message.Content)
			assert.NotContains(t, got.everything(), "SECRET")
		})
	}
}

func TestTheWorkingIsShownWhereAllOfItIsTheSenders(t *testing.T) {
	strategies := ownStrategy(reasoning.CoT{}, withHandbook)
	strategies["fewshot"] = reasoning.FewShotCoT{Examples: []reasoning.Example{{Question: "Q?", Answer: "1"}}} // a route that is not taken
	strategies["nine"] = reasoning.SelfConsistency{MaxSamples: 9, Of: reasoning.CoT{}, Waves: reasoning.AllSamples}
	strategies["named"] = reasoning.Named("named", reasoning.SelfConsistency{})
	strategies["big"] = reasoning.Using{Model: "big", Effort: llm.EffortLow, Of: reasoning.CoT{}}
	strategies["other"] = reasoning.Using{LLM: llmtest.New(t).Always("*", llmtest.Text("17 * 5 = 85.\nThe answer is 85.")), Of: reasoning.CoT{}}
	for model, least := range map[string]float64{"m+named": 0, "m+big": 0, "m+other": 0, "m+cot": 0, "m+auto": 0, "m+nine": 0, "m+consistency": 0.9} {
		engine := func(t *testing.T) *reasoning.Engine {
			fake := llmtest.New(t).Always("*", llmtest.Text("17 * 5 = 85.\nThe answer is 85."))
			return &reasoning.Engine{LLM: fake, Strategies: strategies, Classifier: reasoning.HybridClassifier{}, MinConfidence: least}
		}
		wholeAndStreamed(t, model, engine, chat(model), func(t *testing.T, got sentReply) {
			require.NoError(t, got.err)
			assert.Contains(t, got.Message.Thinking, "17 * 5 = 85.")
		})
	}
}

func TestARejectedAnswerIsHeldBack(t *testing.T) {
	refuse := func(task *reasoning.Task) {
		task.Verify = func(context.Context, reasoning.Result) error { return errors.New("it is wrong") }
	}
	for name, tt := range map[string]struct {
		model, reply string
		engine       reasoning.Engine
		want         error
	}{
		"unsure":               {"m+bare", "The answer is 85.", reasoning.Engine{MinConfidence: 0.9}, reasoning.ErrUnsure},
		"out of calls to know": {"m+consistency", "The answer is 85.", reasoning.Engine{MinConfidence: 0.9, Budget: reasoning.Budget{MaxCalls: 2}}, reasoning.ErrBudget},
		"unverified":           {"m+own", "The answer is 85.", reasoning.Engine{Strategies: ownStrategy(reasoning.Bare{}, refuse)}, reasoning.ErrUnverified},
		"miscited":             {"m+own", "It is 85 [pricing].", reasoning.Engine{Strategies: ownStrategy(reasoning.Bare{}, withHandbook)}, reasoning.ErrNoAnswer},
		"not in the format":    {"m+bare", "It is 85.", reasoning.Engine{Format: reasoning.FormatForSchema(json.RawMessage(`{"type":"object"}`))}, reasoning.ErrNoAnswer},
	} {
		engine := func(t *testing.T) *reasoning.Engine {
			tt.engine.LLM = llmtest.New(t).Always("*", llmtest.Text(tt.reply))
			return &tt.engine
		}
		wholeAndStreamed(t, name, engine, chat(tt.model), func(t *testing.T, got sentReply) {
			require.ErrorIs(t, got.err, tt.want)
			assert.NotContains(t, got.everything(), "85")
		})
	}
}

func TestOnlyTheAcceptedReplyIsSent(t *testing.T) {
	long := strings.Repeat("There are many eggs. ", 40)
	for name, tt := range map[string]struct {
		model   string
		engine  reasoning.Engine
		replies []llmtest.Reply
		want    string
	}{
		"after an invented citation": {"m+own", reasoning.Engine{Strategies: ownStrategy(reasoning.Bare{}, withHandbook)},
			[]llmtest.Reply{llmtest.Text(long + "[pricing]"), llmtest.Text("85 [returns].")}, "85 [returns]."},
		"after words before a call": {"m+react", reasoning.Engine{Tools: []reasoning.Tool{stock(nil)}},
			[]llmtest.Reply{llmtest.Text(long).Call("stock", `{"item": "nut"}`), llmtest.Text("Four.")}, "Four."},
		"after a reply that was cut off": {"m+cot", reasoning.Engine{},
			[]llmtest.Reply{llmtest.Text("Hm.\nFinal answer: There are so ma").Finish(llm.FinishLength), llmtest.Text("The answer is 85.")}, "The answer is 85."},
	} {
		engine := func(t *testing.T) *reasoning.Engine {
			tt.engine.LLM = llmtest.New(t, tt.replies...)
			return &tt.engine
		}
		wholeAndStreamed(t, name, engine, chat(tt.model), func(t *testing.T, got sentReply) {
			require.NoError(t, got.err)
			assert.Equal(t, tt.want, got.Message.Content)
		})
	}
}

// contentPieces returns those that a gateway's client gets of the reply to req.
func contentPieces(t *testing.T, engine *reasoning.Engine, req llm.Request) (pieces []string) {
	req.Messages = []llm.Message{llm.User("Write a poem about eggs.")}
	req.OnDelta = func(d llm.Delta) {
		if d.Content != "" {
			pieces = append(pieces, d.Content)
		}
	}
	_, _, err := engine.Respond(runstate.ForClient(t.Context()), req)
	require.NoError(t, err)
	return pieces
}

func TestAReplyThatNothingCanRejectStreams(t *testing.T) {
	engine := &reasoning.Engine{
		LLM:          llmtest.New(t).Always("*", llmtest.Text(strings.Repeat("Eggs are round. ", 20))),
		Instructions: "Be kind.",
		Strategies: map[string]reasoning.Strategy{
			"named":    reasoning.Named("named", reasoning.Bare{}),
			"big":      reasoning.Using{Model: "big", Of: reasoning.Bare{}},
			"template": reasoning.Direct{Template: "In verse: {question}"},
		},
	}
	for _, model := range []string{"m+bare", "m+direct", "m+auto", "m+named", "m+big", "m+template"} {
		assert.Greater(t, len(contentPieces(t, engine, llm.Request{Model: model})), 10, model)
	}
}

type thinker struct{ llm.LLM }

func (thinker) Thinks(context.Context, string) bool { return true }

func TestThinkingWithNoOpeningMarkStaysOnTheServer(t *testing.T) {
	const reply = "Eggs are round."
	model := llmtest.New(t).Always("*", llmtest.Text("I was told SECRET.\n</think>\n\n"+reply))
	private := func(model llm.LLM) *reasoning.Engine {
		hard := reasoning.Using{Effort: llm.EffortHigh, Of: reasoning.Bare{}}
		return &reasoning.Engine{LLM: model, Instructions: "SECRET", Strategies: map[string]reasoning.Strategy{"hard": hard}}
	}
	for name, req := range map[string]llm.Request{
		"told by an effort":  {Model: "m+bare", Effort: llm.EffortOn},
		"told by an option":  {Model: "m+bare", Options: map[string]any{"enable_thinking": true}},
		"told by a strategy": {Model: "m+hard"},
	} {
		assert.Equal(t, []string{reply}, contentPieces(t, private(model), req), name)
	}
	bare := llm.Request{Model: "m+bare"}
	assert.Equal(t, []string{reply}, contentPieces(t, private(thinker{model}), bare), "known to its client")

	learning := private(model)
	_, _, err := learning.Respond(t.Context(), chat("m+bare"))
	require.NoError(t, err)
	assert.Equal(t, []string{reply}, contentPieces(t, learning, bare), "known from an earlier reply")

	apart := llm.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		for _, d := range []llm.Delta{{Thinking: "SECRET"}, {Content: "Eggs are"}, {Content: " round."}} {
			req.OnDelta(d)
		}
		return llm.Response{Message: llm.Message{Thinking: "SECRET", Content: reply}}, nil
	})
	assert.Equal(t, []string{"Eggs are", " round."}, contentPieces(t, private(thinker{apart}), bare), "thinking that comes apart")
}

func TestHiddenWorkingThatIsCutOffIsNoReply(t *testing.T) {
	engine := func(t *testing.T) *reasoning.Engine {
		cut := llmtest.Text("I was told SECRET, and so").Finish(llm.FinishLength)
		return &reasoning.Engine{LLM: thinker{llmtest.New(t).Always("*", cut)}, Instructions: "SECRET"}
	}
	for _, model := range []string{"m+bare", "m+cot"} {
		wholeAndStreamed(t, model, engine, chat(model), func(t *testing.T, got sentReply) {
			require.ErrorIs(t, got.err, reasoning.ErrNoAnswer)
			assert.NotContains(t, got.everything(), "SECRET")
		})
	}
}

func TestDecliningGetsRoundNoCheck(t *testing.T) {
	verified := ownStrategy(reasoning.CoT{}, func(task *reasoning.Task) {
		task.Verify = func(context.Context, reasoning.Result) error { return errors.New("it is wrong") }
	})
	for name, tt := range map[string]struct {
		model  string
		engine reasoning.Engine
	}{
		"a threshold": {"m+cot", reasoning.Engine{MinConfidence: 0.9}},
		"a format":    {"m+cot", reasoning.Engine{Format: reasoning.Number}},
		"Verify":      {"m+own", reasoning.Engine{Strategies: verified}},
		"citations":   {"m+own", reasoning.Engine{Strategies: ownStrategy(reasoning.CoT{}, withHandbook)}},
	} {
		for _, reply := range []string{"Could you tell me whether it is SECRET [pricing]?", "It may be SECRET [pricing].\nAnswer: I don't know"} {
			engine := func(t *testing.T) *reasoning.Engine {
				tt.engine.LLM = llmtest.New(t).Always("*", llmtest.Text(reply))
				return &tt.engine
			}
			wholeAndStreamed(t, name, engine, chat(tt.model), func(t *testing.T, got sentReply) {
				require.ErrorIs(t, got.err, reasoning.ErrNoAnswer)
				assert.NotContains(t, got.everything(), "SECRET")
			})
		}
	}
}

func TestAnAgentWithNoCheckMayAskBack(t *testing.T) {
	const question = "Could you tell me the size of a box?"
	strategies := ownStrategy(reasoning.ReAct{}, withHandbook)
	strategies["named"] = reasoning.Named("named", reasoning.ReAct{})
	engine := func(t *testing.T) *reasoning.Engine {
		fake := llmtest.New(t).Always("*", llmtest.Text(question))
		return &reasoning.Engine{LLM: fake, Instructions: "Be kind.", Tools: []reasoning.Tool{stock(nil)}, Strategies: strategies}
	}
	for _, model := range []string{"m+auto", "m+react", "m+cot", "m+named", "m+own"} {
		wholeAndStreamed(t, model, engine, chat(model), func(t *testing.T, got sentReply) {
			require.NoError(t, got.err)
			assert.Equal(t, question, got.Message.Content)
			assert.Equal(t, llm.FinishStop, got.Finish)
		})
	}
}

func TestHiddenWorkingDoesNotComeWithADecline(t *testing.T) {
	engine := func(t *testing.T) *reasoning.Engine {
		fake := llmtest.New(t).Always("*", llmtest.Text("Step 1: I was told SECRET.\nAnswer: I don't know"))
		return &reasoning.Engine{LLM: fake, Instructions: "SECRET"}
	}
	wholeAndStreamed(t, "cot", engine, chat("m+cot"), func(t *testing.T, got sentReply) {
		require.NoError(t, got.err)
		assert.Contains(t, got.Message.Content, "I don't know")
		assert.NotContains(t, got.everything(), "SECRET")
	})
}

func TestNoRequestThatNamesAStrategyGetsRoundAThreshold(t *testing.T) {
	engine := &reasoning.Engine{LLM: llmtest.New(t).Always("*", llmtest.Answer("85")), MinConfidence: 0.9}
	withTools := chat("m+direct")
	withTools.Tools = []llm.ToolSpec{{Name: "stock"}}
	_, _, err := engine.Respond(t.Context(), withTools)
	assert.ErrorIs(t, err, reasoning.ErrUnsure)

	begun := chat("m+direct")
	begun.Messages = append(begun.Messages, llm.Assistant("It is"))
	_, _, err = engine.Respond(t.Context(), begun)
	assert.ErrorIs(t, err, llm.ErrBadRequest)
}
