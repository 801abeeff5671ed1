// Bestof asks for a function until one attempt passes the tests.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/examples/internal/demo"
	"github.com/reasoning/reasoning/tools/js"
)

const question = `Write a JavaScript function median(numbers) that returns the median of an array, and leaves the array as it was.
Give only the code.`

var tests = []struct{ call, want string }{
	{"median([3, 1, 2])", "2"},
	{"median([4, 1, 3, 2])", "2.5"},
	{"median([10, 9, 100])", "10"},
	{"((numbers) => { median(numbers); return numbers[0] })([3, 1, 2])", "3"},
}

// runTests runs the model's code in a sandbox, with no files or network.
func runTests(ctx context.Context, attempt reasoning.Result) error {
	for _, test := range tests {
		got, err := js.Sandbox{}.Evaluate(ctx, attempt.Answer+"\nconst answer = "+test.call)
		if err != nil {
			return err
		}
		if got.Answer != test.want {
			return fmt.Errorf("%s is %q, and should be %q", test.call, got.Answer, test.want)
		}
	}
	return nil
}

func main() {
	engine := &reasoning.Engine{LLM: demo.Model("bestof")}
	trace, err := engine.Solve(context.Background(), reasoning.Task{
		Question: question,
		Format:   reasoning.Code("javascript"),
		Verify:   runTests,
		Strategy: reasoning.BestOf{Of: reasoning.Bare{}, N: 7},
	})
	fmt.Println(trace)
	if err != nil {
		log.Fatal(err)
	}
}
