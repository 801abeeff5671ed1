package reasoning_test

import (
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"log"
	"strings"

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

func ExampleNewTool() {
	type query struct {
		Item string `json:"item" enum:"nut,bolt"`
	}
	count := reasoning.NewTool("stock", "Counts an item.", func(_ context.Context, in query) (int, error) {
		return map[string]int{"nut": 4, "bolt": 9}[in.Item], nil
	})
	count.ReadOnly = true
	model := llmtest.New(nil, llmtest.Call("stock", query{"bolt"}), llmtest.Text("We have 9 bolts."))
	engine := &reasoning.Engine{LLM: model, Tools: []reasoning.Tool{count}}

	trace, err := engine.Ask(context.Background(), "How many bolts do we have?")
	if err != nil {
		log.Fatal(err)
	}
	for _, message := range trace.Messages { // the next turn's History
		fmt.Printf("%s: %q\n", message.Role, message.Content)
	}
	// Output:
	// user: "How many bolts do we have?"
	// assistant: ""
	// tool: "9"
	// assistant: "We have 9 bolts."
}

func ExampleTool_approval() {
	type order struct {
		ID string `json:"id"`
	}
	cancel := reasoning.NewTool("cancel", "Cancels an order.", func(_ context.Context, in order) (string, error) {
		fmt.Println("cancelling", in.ID)
		return "done", nil
	})
	cancel.NeedsApproval = true
	engine := &reasoning.Engine{LLM: llmtest.New(nil, llmtest.Call("cancel", order{"A7"}), llmtest.Text("It is cancelled."))}
	task := reasoning.Task{Question: "Cancel order A7.", Tools: []reasoning.Tool{cancel}}

	paused, err := engine.Solve(context.Background(), task)
	fmt.Println("paused:", errors.Is(err, reasoning.ErrPaused))

	task.Resume = paused
	task.Decisions = map[string]reasoning.Decision{paused.Pending[0].ID: reasoning.DecisionAllow}
	trace, err := engine.Solve(context.Background(), task)
	fmt.Println(trace.Text, err)
	// Output:
	// paused: true
	// cancelling A7
	// It is cancelled. <nil>
}

func ExamplePassage() {
	engine := &reasoning.Engine{LLM: llmtest.New(nil, llmtest.Text("You have 30 days [returns]."))}

	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: "When must I send it back?",
		Passages: []reasoning.Passage{
			{ID: "shipping", Text: "Shipping takes 3 days."},
			{ID: "returns", Text: "Returns are taken for 30 days."},
		},
	})
	fmt.Println(trace.Citations, err)
	// Output: [returns] <nil>
}

func ExampleMemory() {
	model := llmtest.New(nil, llmtest.Text("- The user's locker is number 12."), llmtest.Text("Number 12."))
	engine := &reasoning.Engine{LLM: model, Memory: reasoning.Memory{MaxTokens: 200}}
	history := []llm.Message{llm.User("My locker is number 12."), llm.Assistant("Noted.")}
	for range 20 {
		history = append(history, llm.User("Tell me something about the pool."), llm.Assistant("It is 25 metres long."))
	}

	trace, err := engine.Solve(context.Background(), reasoning.Task{History: history, Question: "Which locker is mine?"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(trace.Messages[0].Content)
	fmt.Println("shorter:", len(trace.Messages) < len(history))
	// Output:
	// Notes on our conversation so far:
	// - The user's locker is number 12.
	// shorter: true
}

func ExampleSolveAs() {
	type ticket struct {
		Team     string `json:"team" enum:"billing,shipping"`
		Priority int    `json:"priority" minimum:"1" maximum:"3"`
	}
	model := llmtest.New(nil,
		llmtest.Answer(`{"team": "billing", "priority": 9}`), // this one goes back
		llmtest.Answer(`{"team": "billing", "priority": 3}`),
	)
	task := reasoning.Task{Question: "File this: I was charged twice!", Strategy: reasoning.Direct{}}

	filed, trace, err := reasoning.SolveAs[ticket](context.Background(), &reasoning.Engine{LLM: model}, task)
	fmt.Printf("%+v in %d calls, %v\n", filed, trace.Usage.Calls, err)
	// Output: {Team:billing Priority:3} in 2 calls, <nil>
}

func ExampleCode() {
	model := llmtest.New(nil, llmtest.Text("This doubles it:\n```go\nfunc double(n int) int { return 2 * n }\n```"))

	trace, err := (&reasoning.Engine{LLM: model}).Solve(context.Background(), reasoning.Task{
		Question: "Write a function that doubles a number.",
		Format:   reasoning.Code("go"),
		Verify: func(_ context.Context, result reasoning.Result) error {
			if !strings.HasPrefix(result.Answer, "func double") { // a real check would run tests
				return errors.New("the function must be named double")
			}
			return nil
		},
	})
	fmt.Println(trace.Answer, err)
	// Output: func double(n int) int { return 2 * n } <nil>
}

func ExampleProgram() {
	model := llmtest.New(nil, llmtest.Text("price = 19.99\nanswer = price * 3 - 0.1"))
	trace, err := (&reasoning.Engine{LLM: model}).Solve(context.Background(), reasoning.Task{
		Question: "What do three lamps at $19.99 cost, with ten cents off?",
		Strategy: reasoning.Program{},
	})
	fmt.Println(trace.Text, err)
	// Output: The answer is 59.87. <nil>
}

func ExampleBestOf() {
	model := llmtest.New(nil).
		On("attempt[0]", llmtest.Text("```go\nfunc Double(n int) int { return n * 2\n```")).
		Always("*", llmtest.Text("```go\nfunc Double(n int) int { return n * 2 }\n```"))
	trace, err := (&reasoning.Engine{LLM: model}).Solve(context.Background(), reasoning.Task{
		Question: "Write a Go function Double.",
		Format:   reasoning.Code("go"),
		Strategy: reasoning.BestOf{N: 8},
		Verify: func(_ context.Context, r reasoning.Result) error {
			_, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+r.Answer, 0)
			return err // or that of your tests, run in a sandbox
		},
	})
	fmt.Println(trace.Answer, trace.Usage.Calls, err)
	// Output: func Double(n int) int { return n * 2 } 3 <nil>
}
