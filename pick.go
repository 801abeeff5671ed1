package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/similar"
	"github.com/reasoning/reasoning/llm"
)

// This file is SelfConsistency's way with replies that cannot be counted.

func isProse(answer string) bool {
	return strings.Count(answer, " ") >= 4 && !strings.ContainsAny(answer, `=\{[`)
}

const pickTemplate = `Question: {question}

{replies}

Which of these replies agree with each other, and which one is most consistent with the rest? ` +
	`Reply in JSON: {"agreeing": [numbers], "best": number}`

var pickSchema = json.RawMessage(`{"type":"object","properties":{"agreeing":{"type":"array","items":{"type":"integer"}},"best":{"type":"integer"}},` +
	`"required":["agreeing","best"],"additionalProperties":false}`)

// pick has a model choose the most consistent of the replies, of drawn samples.
// The confidence is the share that it says agree.
func (s SelfConsistency) pick(ctx context.Context, run *Run, task Task, replies []Result, drawn int) (Result, error) {
	texts := make([]string, len(replies))
	for i, r := range replies {
		texts[i] = r.Text
	}
	central := replies[similar.Central(texts)]
	if central.Confidence = (Confidence{}); len(replies) == 1 {
		return central, nil
	}
	prompt, err := fill(cmp.Or(s.PickTemplate, pickTemplate), "{replies}", numbered("Reply", texts, 4000), "{question}", task.Question)
	if err != nil {
		return central, err
	}
	var choice struct {
		Agreeing []int
		Best     int
	}
	req := llm.Request{Label: "pick", Messages: []llm.Message{llm.User(prompt)}, Schema: pickSchema}
	ok, err := askForJSON(ctx, run.Conclude, task, req, &choice, func() error {
		if choice.Best < 1 || choice.Best > len(replies) {
			return fmt.Errorf(`"best" must be from 1 to %d`, len(replies))
		}
		return nil
	})
	if !ok {
		run.notef("the model's pick is of no use, so the reply that shares the most words with the others is taken")
		return central, err
	}
	agreeing := slices.DeleteFunc(append(choice.Agreeing, choice.Best), func(n int) bool { return n < 1 || n > len(replies) })
	slices.Sort(agreeing)
	agreeing = slices.Compact(agreeing)
	run.notef("the model picks reply %d, and says that %v agree", choice.Best, agreeing)
	result := replies[choice.Best-1]
	result.Confidence = Confidence{Value: float64(len(agreeing)) / float64(drawn), Basis: BasisJudge}
	return result, nil
}
