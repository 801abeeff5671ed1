package config

import (
	"context"

	"github.com/reasoning/reasoning"
)

// This file makes every built-in strategy usable by its name alone.

// CompleteStrategies gives examples, stages and workers to the strategies that need them, unless
// e has its own under those names. Its Strategies must not be nil.
func CompleteStrategies(e *reasoning.Engine) {
	defaults := []reasoning.Strategy{
		reasoning.Cascade{Stages: []reasoning.Strategy{reasoning.Direct{}, reasoning.CoT{}}},
		team{},
	}
	if len(e.Examples) == 0 {
		defaults = append(defaults, reasoning.FewShotCoT{Examples: DefaultExamples})
	}
	for _, s := range defaults {
		if e.Strategies[s.Name()] == nil {
			e.Strategies[s.Name()] = s
		}
	}
}

// DefaultExamples are for a FewShotCoT that is given none.
var DefaultExamples = []reasoning.Example{
	{Question: "A shelf holds 23 books and 4 plants. 9 books are lent out. How many books are left?",
		Steps: []string{"The plants do not matter.", "Books left: 23 - 9 = 14."}, Answer: "14"},
	{Question: "A club buys 6 packs of 8 pens, and shares them among 4 teams. How many pens does each team get?",
		Steps: []string{"Pens bought: 6 * 8 = 48.", "Pens for each team: 48 / 4 = 12."}, Answer: "12"},
	{Question: "A pond had some ducks. After 5 more came, it had 18. How many ducks did it have at first?",
		Steps: []string{"The ducks at first and 5 more make 18.", "Ducks at first: 18 - 5 = 13."}, Answer: "13"},
}

// team is a Supervisor with a worker for reasoning, and one for each of the task's tools.
type team struct{}

func (team) Name() string { return "supervisor" }

func (team) Solve(ctx context.Context, run *reasoning.Run, task reasoning.Task) (reasoning.Result, error) {
	s := reasoning.Supervisor{MaxRounds: 3, Workers: []reasoning.Worker{
		{Name: "thinker", Description: "Works out a question step by step.", Tools: []reasoning.Tool{}},
	}}
	for _, tool := range task.Tools {
		s.Workers = append(s.Workers, reasoning.Worker{Name: tool.Name, Description: tool.Description, Tools: []reasoning.Tool{tool}})
	}
	return s.Solve(ctx, run, task) // in this step, which already has its name
}
