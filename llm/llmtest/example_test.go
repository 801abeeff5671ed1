package llmtest_test

import (
	"context"
	"fmt"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

func ExampleFake_On() {
	// In a test, pass t instead of nil, and an unscripted call fails the test.
	fake := llmtest.New(nil).
		On("cot/retry", llmtest.Answer("85")).
		On("cot", llmtest.Text("Multiply them."))

	trace, err := (&reasoning.Engine{LLM: fake}).Solve(context.Background(), reasoning.Task{
		Question: "A box holds 17 eggs. How many are in 5 boxes?",
		Format:   reasoning.Number,
	})
	fmt.Println(trace.Answer, err, fake.Labels())
	// Output: 85 <nil> [cot cot/retry]
}
