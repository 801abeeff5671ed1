package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/tools"
)

// This file makes questions in which each tool call needs the result of the one before.

// A world is some made-up records, and the ways to ask about them.
type world struct {
	name  string
	links []link
	// patterns say how each field's values are written. The others are numbers.
	patterns  map[string]string
	templates []template
}

// A link is a tool that finds one field of a record by another.
type link struct{ tool, description, from, to string }

// A template is a question about the value at %[1]s. If it has %[2]d, the answer is that
// many times the value at the end of its path.
type template struct {
	text string
	path []string // of tools
}

// questions returns n questions. Each is about a record of its own.
func (w world) questions(n int) []eval.Question {
	records := w.records(n)
	offered := []reasoning.Tool{tools.Calculator()}
	byTool := map[string]link{}
	for _, l := range w.links {
		offered = append(offered, l.toolOver(records))
		byTool[l.tool] = l
	}
	questions := make([]eval.Question, n)
	for i, record := range records {
		t := w.templates[i%len(w.templates)]
		first, last := byTool[t.path[0]], byTool[t.path[len(t.path)-1]]
		answer := record[last.to].(int)
		values := []any{record[first.from]}
		if strings.Contains(t.text, "%[2]d") {
			times := 13 + i
			answer *= times
			values = append(values, times)
		}
		questions[i] = eval.Question{
			ID:     fmt.Sprint(w.name, i+1),
			Text:   fmt.Sprintf(t.text, values...),
			Answer: strconv.Itoa(answer),
			Format: reasoning.Number,
			Tools:  offered,
		}
	}
	return questions
}

// A record has a value for each field.
type record map[string]any

func (w world) records(n int) []record {
	records := make([]record, n)
	for i := range records {
		records[i] = record{}
	}
	r := rand.New(rand.NewPCG(1, 0))
	for _, l := range w.links {
		for _, field := range []string{l.from, l.to} {
			for i, number := range r.Perm(900)[:n] {
				records[i][field] = 100 + number
				if pattern, ok := w.patterns[field]; ok {
					records[i][field] = fmt.Sprintf(pattern, 100+number)
				}
			}
		}
	}
	return records
}

func (l link) toolOver(records []record) reasoning.Tool {
	parameters := fmt.Sprintf(`{"type":"object","properties":{%[1]q:{"type":"string"}},"required":[%[1]q]}`, l.from)
	find := func(_ context.Context, arguments json.RawMessage) (string, error) {
		var asked record
		if err := json.Unmarshal(arguments, &asked); err != nil {
			return "", err
		}
		for _, record := range records {
			if record[l.from] == asked[l.from] {
				found, err := json.Marshal(map[string]any{l.to: record[l.to]})
				return string(found), err
			}
		}
		return "", fmt.Errorf("there is no such %s", l.from)
	}
	return reasoning.Tool{Name: l.tool, Description: l.description, Parameters: json.RawMessage(parameters), Func: find, ReadOnly: true}
}
