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
