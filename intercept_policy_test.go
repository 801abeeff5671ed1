package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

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
