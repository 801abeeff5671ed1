package decision

import (
	"encoding/json"
	"errors"

	"github.com/reasoning/reasoning/internal/wire"
)

func writeOpenAI(model string, d *decision) (any, error) {
	var input any = d.state
	if len(d.images) > 0 {
		parts := []object{{"type": "input_text", "text": d.state}}
		for _, image := range d.images {
			parts = append(parts, object{"type": "input_image", "image_url": wire.ImageURL(image)})
		}
		input = []object{{"role": "user", "content": parts}}
	}
	var questions []object
	for _, q := range d.questions {
		written := object{"type": "predicate", "name": q.name, "instructions": q.instructions}
		if q.options != nil {
			var choices []object
			for _, option := range q.options {
				choices = append(choices, object{"value": option})
			}
			written["type"], written["choices"] = "choice", choices
		}
		questions = append(questions, written)
	}
	return object{"model": model, "input": input, "questions": questions}, nil
}

func readOpenAI(raw json.RawMessage, d *decision) ([]answer, error) {
	var inOrder []struct {
		Type          string
		Probability   *float64
		Probabilities []struct {
			Value       string
			Probability float64
		}
	}
	if err := json.Unmarshal(raw, &inOrder); err != nil || len(inOrder) != len(d.questions) {
		return nil, errors.Join(err, errors.New("the answers are not one for each question"))
	}
	answers := make([]answer, len(inOrder))
	for i, given := range inOrder {
		switch {
		case given.Type == "refusal":
		case d.questions[i].options == nil:
			answers[i] = ofYes(given.Probability)
		default:
			answers[i] = answer{}
			for _, option := range given.Probabilities {
				answers[i][option.Value] = option.Probability
			}
		}
	}
	return answers, nil
}
