package reasoning_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func Example() {
	// A real program uses openai.New or ollama.New here.
	model := llmtest.New(nil, llmtest.Answer("85", "17 * 5 = 85"))
	engine := &reasoning.Engine{LLM: model}

	trace, err := engine.Ask(context.Background(), "A box holds 17 eggs. How many are in 5 boxes?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(trace.Answer, "by", trace.Strategy, "in", trace.Usage.Calls, "call")
	fmt.Println(trace.Class.Why)
	// Output:
	// 85 by cot in 1 call
	// rules: a word problem with 2 numbers
}

func ExampleEngine_Solve() {
	engine := &reasoning.Engine{LLM: llmtest.New(nil, llmtest.Text("Which order do you mean?"))}

	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "Has my order shipped?",
		Format:   reasoning.YesNo,
		Strategy: reasoning.Direct{},
	})
	if errors.Is(err, reasoning.ErrNoAnswer) {
		fmt.Printf("%s: %s\n", trace.Stop, trace.Text)
	}
	// Output: question: Which order do you mean?
}

func ExampleEngine_Stream() {
	engine := &reasoning.Engine{LLM: llmtest.New(nil, llmtest.Text("It is Paris."))}

	for event, err := range engine.Stream(context.Background(), reasoning.Task{Question: "What is the capital of France?"}) {
		if err != nil {
			log.Fatal(err)
		}
		if event.Kind == reasoning.EventText {
			fmt.Printf("%q\n", event.Text)
		}
	}
	// Output:
	// "It"
	// " is"
	// " Paris."
}

func ExampleDefaultRoutes() {
	engine := &reasoning.Engine{
		LLM:        llmtest.New(nil, llmtest.Answer("85")),
		Strategies: map[string]reasoning.Strategy{"terse": reasoning.CoT{Template: reasoning.TemplateTerse}},
		Routes: append([]reasoning.Route{{
			Name:     "save tokens on short answers",
			When:     func(c reasoning.Class, _ reasoning.Task) bool { return c.ShortAnswer },
			Strategy: "terse",
		}}, reasoning.DefaultRoutes()...),
	}
	trace, _ := engine.Ask(context.Background(), "A box holds 17 eggs. How many are in 5 boxes?")
	fmt.Println(trace.Route)
	// Output: save tokens on short answers
}

func ExampleExtractAnswer() {
	fmt.Println(reasoning.ExtractAnswer("So 8 * 8000 = 64000.\n**Final answer:** $64,000", reasoning.Number))
	fmt.Println(reasoning.ExtractAnswer("It lies on the Rhône, so I pick (B).", reasoning.OneOf("Paris", "Lyon")))
	// Output:
	// 64000 true
	// Lyon true
}

func ExampleSameAnswer() {
	fmt.Println(reasoning.SameAnswer(`\frac{1}{2}`, "50%", reasoning.Number))
	fmt.Println(reasoning.SameAnswer("$140 profit", "$140 loss", reasoning.Number))
	// Output:
	// true
	// false
}

func ExampleSelfConsistency() {
	engine := &reasoning.Engine{LLM: llmtest.New(nil).Always("*", llmtest.Answer("85"))}

	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "A box holds 17 eggs. How many are in 5 boxes?",
		Strategy: reasoning.SelfConsistency{MaxSamples: 9},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(trace.Answer, "has", trace.Votes[0].Count, "votes; the confidence is from", trace.Confidence.Basis)
	// Output: 85 has 3 votes; the confidence is from votes
}

func ExampleBudget() {
	engine := &reasoning.Engine{LLM: llmtest.New(nil, llmtest.Answer("85"), llmtest.Answer("58"))}

	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "A box holds 17 eggs. How many are in 5 boxes?",
		Strategy: reasoning.SelfConsistency{},
		Budget:   reasoning.Budget{MaxCalls: 2},
	})
	fmt.Println(errors.Is(err, reasoning.ErrBudget), trace.Partial, trace.Usage.Calls)
	// Output: true true 2
}

func ExampleStrategyFunc() {
	stepBack := func(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
		ask := task.Prompt(task.Question + "\n\nWhat general rule applies? Do not solve it yet.")
		rule, err := run.Generate(ctx, llm.Request{Label: "rule", Messages: ask})
		if err != nil {
			return reasoning.Result{}, err
		}
		return run.Delegate(ctx, reasoning.CoT{}, task.WithNotes(rule.Message.Content))
	}
	engine := &reasoning.Engine{LLM: llmtest.New(nil, llmtest.Text("Equal groups multiply."), llmtest.Answer("85"))}

	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "A box holds 17 eggs. How many are in 5 boxes?",
		Strategy: reasoning.StrategyFunc("stepback", stepBack),
	})
	if err != nil {
		log.Fatal(err)
	}
	for step := range trace.All() {
		if step.Kind == reasoning.StepCall {
			fmt.Println(step.Label)
		}
	}
	// Output:
	// stepback/rule
	// stepback/cot
}
