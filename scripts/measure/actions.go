package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// An action is a turn of the text protocol, and the call that it makes.
type action struct{ Text, Tool, Input string }

func (a action) check() error {
	if a.Text == "" || a.Tool == "" {
		return errors.New(`it needs "text", "tool" and "input"`)
	}
	return nil
}

// measureActions counts the turns that ReAct acts on as they were meant. The tool
// Finish is the paper's way to give the final answer.
func measureActions(w io.Writer, o options) error {
	actions, err := load[action](o.dir, "react")
	if err != nil {
		return err
	}
	right := 0
	for _, a := range actions {
		var got *string
		task := reasoning.Task{Question: "?", Strategy: reasoning.ReAct{Protocol: reasoning.ProtocolText}}
		if a.Tool != "Finish" {
			task.Tools = []reasoning.Tool{reasoning.NewTool(a.Tool, "", func(_ context.Context, in struct {
				Query string `json:"query"`
			}) (string, error) {
				got = &in.Query
				return "", nil
			})}
		}
		trace, _ := (&reasoning.Engine{LLM: llmtest.New(nil, llmtest.Text(a.Text), llmtest.Text("Done."))}).Solve(context.Background(), task) // "I don't know" is read too
		if a.Tool == "Finish" {
			got = &trace.Text
		}
		if got != nil && *got == strings.TrimSpace(a.Input) {
			right++
		} else if o.credited {
			fmt.Fprintf(w, "missed: %q\n", a.Text)
		}
	}
	fmt.Fprintf(w, "Turns read with the right tool and input: %s\n", percent(right, len(actions)))
	return nil
}
