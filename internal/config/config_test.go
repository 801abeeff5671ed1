package config_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/config"
	"github.com/reasoning/reasoning/internal/connect"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

const sample = "../../testdata/config-v1.yaml"

func build(t *testing.T, text string, add config.Additions) (*config.Setup, error) {
	f, err := config.Parse("../../testdata/r.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return f.Build(t.Context(), add)
}

func TestTheStoredSampleOpens(t *testing.T) {
	f, err := config.Load(sample)
	require.NoError(t, err)
	setup, err := f.Build(t.Context(), config.Additions{})
	require.NoError(t, err)
	e := setup.Engine
	assert.Equal(t, reasoning.Budget{MaxCalls: 40, MaxTokens: 100000, MaxCost: 0.5, Timeout: 5 * time.Minute, MaxParallel: 4}, e.Budget)
	assert.Equal(t, reasoning.Price{Input: 1.25, Output: 10, CachedInput: 0.125}, e.Prices["large"])
	assert.Equal(t, "small", llm.ModelName(e.LLM))
	assert.Equal(t, 64, f.Gateway.MaxRequests)

	todo := func(worker string) llmtest.Reply {
		return llmtest.JSON(map[string]any{"todo": []any{map[string]string{"worker": worker, "task": "Who built it?"}}})
	}
	fake := llmtest.New(t).On("desk/supervisor/plan", todo("researcher")).On("lead/supervisor/plan", todo("desk")).Always("*", llmtest.Answer("85"))
	e.LLM, e.Prices[""] = fake, reasoning.Price{}
	trace, err := e.Ask(t.Context(), "Explain who built the tower.")
	require.NoError(t, err)
	assert.Equal(t, "lead", trace.Strategy)
	var researcher llm.Request
	for _, req := range fake.Requests() {
		if strings.HasSuffix(req.Label, "researcher/react") {
			researcher = req
		}
	}
	require.Len(t, researcher.Tools, 2, fake.Labels())
	assert.Equal(t, "dewiki", researcher.Tools[0].Name)
	assert.Equal(t, "Answer in English.\n\nCite the page.", researcher.Messages[0].Content)

	trace, err = e.Ask(t.Context(), "A box holds 17 eggs. How many are in 5 boxes?")
	require.NoError(t, err)
	assert.Equal(t, "careful", trace.Strategy)
	assert.Equal(t, 3, trace.Usage.Calls)
	assert.True(t, trace.Confidence.Calibrated)
}

func TestMistakesHaveTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"model: m\nbudget:\n  max_call: 3":                               `line 3: unknown key "max_call" in budget; use one of max_calls,`,
		"agents:\n  a:\n    worker: [b]":                                 `line 3: unknown key "worker" in a`,
		"agents:\n  a: {workers: [b]}\n  b:\n    workers: [cot,\n    a]": "line 5: there is a cycle: a → b → a",
		"agents:\n  a: {strategy: auto}\nroutes:\n- strategy: a":         "line 4: there is a cycle: a → auto → a",
		"prompts:\n  cto: x":                                             `line 2: reasoning: there is no prompt named "cto"; use one of`,
		"prompts:\n  retry: x\n  cot: '{question} {stpes}'":              "line 3: reasoning: the prompt \"cot\" has the unknown placeholder {stpes}",
		"routes:\n- strategy: auto":                                      "line 2: there is a cycle: auto → auto",
		"routes:\n- strategy: cot\n- strategy: cto":                      `line 3: unknown agent or strategy "cto"`,
		"routes:\n- when: {level: easy}\n  strategy: cot":                "line 2: the level must be",
		"agents:\n  a:\n    strategy: cot\n    samples: 3":               "line 4: the strategy cot does not take samples",
		"agents:\n  a:\n    tools: [calculator, abacus]":                 `line 3: unknown tool "abacus"`,
		"agents:\n  a: {strategy: supervisor}":                           "line 2: agent a needs workers",
		"agents:\n  a+b: {}":                                             "line 2: an agent cannot be called",
		"tools:\n  web: {type: search}":                                  "line 2: tool web needs the base_url",
		"budget:\n  timeout: 90":                                         "line 2: timeout must be a time such as 90s",
		"budget: {max_calls: 2.5}":                                       "line 1: max_calls must be a whole number",
		"default_tools: calculator":                                      "line 1: default_tools must be a list",
		"prices:\n  m: {input: -1}":                                      "line 2: the price of m must not be negative",
		"model: a\nmodel: b":                                             "line 2: mapping key \"model\" already defined",
		"budget:\n\tmax_calls: 3":                                        "indent with spaces",
		"model: a\n---\nmodel: b":                                        "line 2: a second document",
		"agents:\n  a: {description: Checks sums, dates and units.}":     "line 2: a comma ends a value",
		"budget: {max_calls:5}":                                          "line 1: put a space after the colon that follows max_calls",
		"version: 2\nnew: key":                                           "line 1: this file has version 2",
		"calibration: gone.json":                                         "line 1: open",
		"models:\n  m: {api_key_env: sk-secret}":                         "line 2: api_key_env takes the name of an environment variable",
		"models:\n  m: {api_key: sk-secret}":                             "line 2: unknown key",
	} {
		_, err := build(t, text, config.Additions{})
		if assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), "sk-secret")
		}
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	for _, text := range []string{
		"\uFEFF---\r\nagents:\r\n  a: {strategy: consistency, samples: 3}\r\n...\r\n",
		"agents:\n  b: &b {strategy: consistency, samples: 3}\n  a: {<<: *b}\nroutes:\n",
		`{"agents": {"a": {"strategy": "consistency", "samples": 3}}}`,
	} {
		setup, err := build(t, text, config.Additions{})
		require.NoError(t, err, text)
		assert.Contains(t, setup.Engine.StrategyNames(), "a")
	}
	_, err := build(t, "# nothing yet\n", config.Additions{})
	assert.NoError(t, err)
}

func TestEachModelGetsOnlyItsOwnKey(t *testing.T) {
	server := testkit.StartServer(t, testkit.Reply{Body: `{"choices": [{"message": {"content": "hi"}, "finish_reason": "stop"}], "message": {"content": "hi"}, "done": true}`})
	t.Setenv("OPENAI_API_KEY", "general")
	t.Setenv("OWN_KEY", "own")
	text := strings.ReplaceAll("model: a\nmodels:\n  a: {base_url: 'URL/v1', model: real, api_key_env: OWN_KEY}\n  b: {base_url: 'URL/v1'}\n  c: {base_url: 'URL'}\n"+
		"  d: {base_url: 'URL', api_key_env: UNSET_KEY}", "URL", server.URL)
	call := func(add config.Additions, model string) []string {
		setup, err := build(t, text, add)
		require.NoError(t, err)
		if _, err = setup.Models.Generate(t.Context(), llm.Request{Model: model, Messages: []llm.Message{llm.User("hi")}}); err != nil {
			return []string{err.Error()}
		}
		r := server.Requests()[len(server.Requests())-1]
		return []string{r.URL.Path, r.Field("model"), r.Header.Get("Authorization")}
	}
	assert.Equal(t, []string{"/v1/chat/completions", `"real"`, "Bearer own"}, call(config.Additions{}, ""))
	assert.Equal(t, []string{"/v1/chat/completions", `"other"`, "Bearer own"}, call(config.Additions{}, "other"))
	assert.Equal(t, []string{"/v1/chat/completions", `"b"`, ""}, call(config.Additions{}, "b"))
	assert.Equal(t, []string{"/api/chat", `"c"`, ""}, call(config.Additions{}, "c"))
	t.Setenv("OPENAI_BASE_URL", server.URL+"/env")
	text += "\n  z: {model: zz}"
	assert.Equal(t, []string{"/env/chat/completions", `"zz"`, "Bearer general"}, call(config.Additions{}, "z"))
	assert.Contains(t, call(config.Additions{}, "d")[0], "UNSET_KEY, which is not set")
	assert.Equal(t, []string{"/api/chat", `"real"`, ""}, call(config.Additions{Server: connect.Server{BaseURL: server.URL}}, ""))
}

func TestARecommendationKeepsTheRest(t *testing.T) {
	f, err := config.Load(sample)
	require.NoError(t, err)
	text, err := f.Recommend(config.Recommendation{Comment: "Why.\nBecause.", Model: "large", Tools: []string{"fetch"},
		Fit: &eval.Fit{Strategy: "thrifty", ByLevel: map[reasoning.Level]string{reasoning.LevelSimple: "cot"}}})
	require.NoError(t, err)
	got, err := config.Parse("r.yaml", text)
	require.NoError(t, err, string(text))
	assert.Equal(t, []config.Route{{When: config.When{Level: reasoning.LevelSimple}, Strategy: "cot"}, {Strategy: "thrifty"}}, got.Routes[5:])
	assert.Equal(t, "bare", got.Routes[4].Strategy, "a request for a text is not what was measured")
	assert.Equal(t, new(true), got.Routes[2].When.HighStakes)
	assert.Equal(t, "large", got.Model)
	assert.Empty(t, got.Calibration)
	assert.Equal(t, []string{"calculator", "fetch"}, got.DefaultTools)
	assert.Equal(t, f.Agents, got.Agents)
	assert.Equal(t, f.Instructions, got.Instructions)
}

func FuzzParse(f *testing.F) {
	data, err := os.ReadFile(sample)
	require.NoError(f, err)
	f.Add(string(data))
	f.Add("agents:\n  a: &x {workers: [b], <<: [*x]}\n  b: *x")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := config.Parse("r.yaml", []byte(text))
		if err == nil {
			file.DefaultTools, file.Calibration = nil, "" // which would start programs and read files
			_, err = file.Build(t.Context(), config.Additions{})
		}
		if err != nil {
			assert.NotContains(t, err.Error(), "\x1b")
		}
	})
}

func TestAgentsThatMixAndThink(t *testing.T) {
	setup, err := build(t, `
agents:
  both: {strategy: consistency, mix: [cot, program], rolling: true}
  escalate: {strategy: think, check: direct, samples: 2, then: both}
  best: {strategy: bestof, of: direct, samples: 1}
`, config.Additions{})
	require.NoError(t, err)
	for name, want := range map[string][]string{
		"escalate": {"escalate/think/cot", "escalate/think/consistency/sample[1]/direct",
			"escalate/think/both/consistency/sample[0]/cot", "escalate/think/both/consistency/sample[1]/program"},
		"best":    {"best/bestof/attempt[0]/direct"},
		"program": {"program"},
	} {
		fake := llmtest.New(t).Always("program", llmtest.Text("answer = 17 * 5")).
			Always("direct", llmtest.Text("80")).Always("cot", llmtest.Answer("85"))
		setup.Engine.LLM = fake
		strategy, err := setup.Engine.Strategy(name)
		require.NoError(t, err)
		_, err = setup.Engine.Solve(t.Context(), reasoning.Task{Question: "A box holds 17 eggs. How many are in 5?", Strategy: strategy})
		require.NoError(t, err)
		assert.ElementsMatch(t, want, fake.Labels())
	}
}

func TestAnAgentKeepsANameThatIsBuiltInToo(t *testing.T) {
	setup, err := build(t, "agents:\n  think: {max_steps: 2}\n  outer: {strategy: think}", config.Additions{})
	require.NoError(t, err)
	fake := llmtest.New(t, llmtest.Answer("85"))
	setup.Engine.LLM = fake
	_, err = setup.Engine.Solve(t.Context(), reasoning.Task{Question: "What is 17 * 5?", Strategy: setup.Engine.Strategies["outer"]})
	require.NoError(t, err)
	assert.Equal(t, []string{"outer/think/cot"}, fake.Labels())
}

func TestAnEmbeddingModelIsNeverTheDefaultModel(t *testing.T) {
	setup, err := build(t, "models: {mini: {}, chat: {}}\nembedding_model: mini", config.Additions{})
	require.NoError(t, err)
	assert.Equal(t, "chat", setup.Models.Default)
	assert.Equal(t, "mini", setup.Engine.Embeddings.ModelName())
}

func TestAnEmbeddingModelRefusesWhatOnlyAChatModelTakes(t *testing.T) {
	for entry, want := range map[string]string{
		"{fallback: [chat]}":      "line 3: the embedding model mini cannot have a fallback",
		"{limit: {in_flight: 1}}": "line 3: a limit holds only for chat models",
	} {
		_, err := build(t, "embedding_model: mini\nmodels:\n  mini: "+entry+"\n  chat: {}", config.Additions{})
		assert.ErrorContains(t, err, want)
	}
}
