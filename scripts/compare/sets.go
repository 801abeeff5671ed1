package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/builtin"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/tools"
	"github.com/reasoning/reasoning/tools/starlark"
)

// A set is some questions and the strategies that get them.
type set struct {
	name       string
	questions  []eval.Question
	strategies []string
	own        map[string]reasoning.Strategy // those that only this set has
	grade      func(context.Context, eval.Question, *reasoning.Trace) (bool, error)
}

// trials are the sets that run only when they are named.
var trials = map[string]func() (set, error){"game24": game24Set, "code": codeSet, "long": longSet}

// engine has the strategies of the reason command, except that a vote has the peer's
// cap of five samples.
func engine(model llm.LLM) *reasoning.Engine {
	e := &reasoning.Engine{LLM: model, Budget: reasoning.Budget{Timeout: -1}, Strategies: map[string]reasoning.Strategy{
		"consistency": reasoning.SelfConsistency{MaxSamples: 5},
		"bare":        greedyBare,
		"program":     reasoning.Program{Evaluator: starlark.Interpreter{}},
		"careful":     highStakes,
		"thinking":    reasoning.Using{Effort: llm.EffortOn, Of: reasoning.CoT{}},
		"native":      reasoning.ReAct{Protocol: reasoning.ProtocolNative},
		"text":        reasoning.ReAct{Protocol: reasoning.ProtocolText},
	}}
	if *arithmetic {
		delete(e.Strategies, "program")
	}
	e.Effort, e.Defaults, e.MaxReplyTokens = llm.Effort(*effort), *defaults, *maxReply
	if *chainPrompt != "" {
		e.Prompts = map[string]string{"cot": *chainPrompt}
	}
	builtin.Complete(e)
	return e
}

// greedyBare is the bare call at temperature 0, as the strategies have it, so that only
// the prompts differ and a run repeats.
var greedyBare = reasoning.StrategyFunc("bare", func(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	return reasoning.Bare{}.Solve(ctx, run.With(reasoning.CallSettings{Temperature: new(0.0)}), task)
})

var highStakes = reasoning.StrategyFunc("careful", func(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	task.HighStakes = true
	return run.Delegate(ctx, nil, task)
})

// sets returns the questions to report on, or others to tune on.
func sets(svamp, mixed []eval.Question, tuning bool) []set {
	words, facts, seed, chains := svamp[100:160], reportFacts, uint64(2), rentals.questions(30)
	if tuning {
		words, facts, seed = svamp[800:840], tuneFacts, 1
		chains = nil
		for _, w := range []world{campus, airline, shop, library} {
			chains = append(chains, w.questions(30)[:12]...)
		}
	}
	withTools := toolQuestions(seed, 20)
	return []set{
		{name: "baseline", questions: mixed, strategies: []string{"bare", "cot", "program", "auto", "careful", "consistency", "think", "thinking"}},
		{name: "words", questions: words, strategies: []string{"bare", "direct", "cot", "fewshot", "consistency"}},
		{name: "tools", questions: withTools, strategies: []string{"direct", "cot", "react"}},
		{name: "mix", questions: slices.Concat(lookups(facts), words[:10], withTools[:10]), strategies: []string{"auto", "direct", "cot", "react", "consistency"}},
		{name: "chains", questions: chains, strategies: []string{"react", "native", "text"}},
		{name: "dear", questions: words[:15], strategies: []string{"cot", "consistency", "reflection", "leasttomost", "decompose", "cascade", "supervisor", "tot"}},
	}
}

const (
	reportFacts = `What is the capital of Canada?|Ottawa
Which planet is closest to the Sun?|Mercury
What is the chemical symbol for iron?|Fe
Who painted the Mona Lisa?|Leonardo da Vinci|da Vinci|Leonardo
What language is spoken in Brazil?|Portuguese|Brazilian Portuguese
Which ocean is the largest?|Pacific|Pacific Ocean
What is the currency of Japan?|yen|Japanese yen
Who wrote Pride and Prejudice?|Jane Austen|Austen
What year did the Second World War end?|1945
Which continent is Kenya in?|Africa|East Africa`
	tuneFacts = `What is the capital of Egypt?|Cairo
Which planet is the largest?|Jupiter
What is the chemical symbol for sodium?|Na
Who wrote Hamlet?|William Shakespeare|Shakespeare
What language is spoken in Austria?|German
Which river flows through London?|Thames|River Thames
What is the currency of India?|rupee|Indian rupee
Who developed the theory of relativity?|Albert Einstein|Einstein
What year did the Berlin Wall fall?|1989
Which continent is Peru in?|South America`
)

func lookups(facts string) (questions []eval.Question) {
	for line := range strings.Lines(facts) {
		parts := strings.Split(strings.TrimSpace(line), "|")
		questions = append(questions, eval.Question{ID: fmt.Sprint("fact", len(questions)+1), Text: parts[0], Answer: parts[1], Also: parts[2:]})
	}
	return questions
}

// toolQuestions need a calculator, a made-up warehouse, or one and then the other.
func toolQuestions(seed uint64, n int) []eval.Question {
	r := rand.New(rand.NewPCG(seed, 0))
	items := strings.Fields("bolts hinges washers rivets clamps gaskets springs valves")
	stock := map[string]int{}
	for _, item := range items {
		stock[item] = 100 + r.IntN(900)
	}
	lookup := reasoning.NewTool("stock", "Tells how many of one item are in the warehouse.", func(_ context.Context, in struct {
		Item string `json:"item"`
	}) (int, error) {
		if n, ok := stock[strings.TrimSuffix(strings.ToLower(in.Item), "s")+"s"]; ok {
			return n, nil
		}
		return 0, fmt.Errorf("ask for one item at a time, out of %s", strings.Join(items, ", "))
	})
	lookup.ReadOnly = true

	questions := make([]eval.Question, n)
	for i := range questions {
		order, a, b := r.Perm(len(items)), 1000+r.IntN(9000), 13+r.IntN(86)
		item, other := items[order[0]], items[order[1]]
		var text string
		var answer int
		switch i % 5 {
		case 0:
			text, answer = fmt.Sprintf("What is %d times %d?", a, b), a*b
		case 1:
			text, answer = fmt.Sprintf("How many %s are in the warehouse?", item), stock[item]
		case 2:
			text, answer = fmt.Sprintf("%d seats are split evenly among %d halls. How many seats does each hall get?", a*b, b), a
		case 3:
			text, answer = fmt.Sprintf("We ship %d of the %s in the warehouse. How many are left?", b, item), stock[item]-b
		case 4:
			text, answer = fmt.Sprintf("How many %s and %s does the warehouse hold together?", item, other), stock[item]+stock[other]
		}
		questions[i] = eval.Question{ID: fmt.Sprint("tool", i+1), Text: text, Answer: strconv.Itoa(answer), Format: reasoning.Number,
			Tools: []reasoning.Tool{tools.Calculator(), lookup}}
	}
	return questions
}
