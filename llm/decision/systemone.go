package decision

import (
	"encoding/json"

	"github.com/reasoning/reasoning/llm"
)

type object = map[string]any

func writeSystemOne(model string, d *decision) (any, error) {
	if len(d.images) > 0 { // servers differ in how they take them
		return nil, &llm.Error{Kind: llm.ErrUnsupported, Message: "this client sends no images to System One", Remedy: "use APIOpenAI"}
	}
	questions := object{}
	for _, q := range d.questions {
		written := object{"type": "noul", "instructions": q.instructions}
		if q.options != nil {
			criteria := object{}
			for _, option := range q.options {
				criteria[option] = nil // so the model goes by its name
			}
			written["type"], written["criteria"] = "choice", criteria
		}
		questions[q.name] = written
	}
	return object{"model": model, "state": d.state, "questions": questions}, nil
}

func readSystemOne(raw json.RawMessage, d *decision) ([]answer, error) {
	var byName map[string]struct {
		Noul          *float64
		Probabilities answer
	}
	err := json.Unmarshal(raw, &byName)
	answers := make([]answer, len(d.questions))
	for i, q := range d.questions {
		switch given, isAnswered := byName[q.name]; {
		case !isAnswered:
		case q.options != nil && given.Probabilities != nil:
			answers[i] = given.Probabilities
		case q.options != nil:
			answers[i] = answer{}
		default:
			answers[i] = ofYes(given.Noul)
		}
	}
	return answers, err
}
