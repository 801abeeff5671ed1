package wire

import (
	"context"
	"encoding/json"

	"github.com/reasoning/reasoning/llm"
)

// This file finds the models that take no schema at all.
//
// The words of a refusal cannot tell those from a model that dislikes one caller's schema. So once
// a model has refused two, it is tried with a plain one, in a short call that is made only once.

type schemaTrial struct {
	first key // the first schema that was refused
	tried bool
}

const plainSchema = `{"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"],"additionalProperties":false}`

// noteRefusedSchema returns the usage of the trial, if it makes one.
func (l *Learner) noteRefusedSchema(ctx context.Context, req llm.Request, p Protocol) llm.Usage {
	trial, schema := l.schemaTrials.Of(req.Model), keyOf([]byte(req.Schema))
	if trial.tried || trial.first == schema {
		return llm.Usage{}
	}
	if trial.first == (key{}) {
		l.schemaTrials.Set(req.Model, schemaTrial{first: schema})
		return llm.Usage{}
	}
	l.schemaTrials.Set(req.Model, schemaTrial{tried: true})
	plain := llm.Request{
		Model:     req.Model,
		Messages:  []llm.Message{llm.User("Reply in JSON that all is ok.")},
		Schema:    json.RawMessage(plainSchema),
		MaxTokens: 16,
	}
	ws := append(p.given(plain), l.recall(plain)...)
	resp, err := p.send(ctx, plain, ws)
	refusal := refusalIn(err)
	if p.ExplainSchema(plain, ws, refusal).Has(NoSchema) {
		l.remember(plain, Workaround{Name: NoSchema.Name, Scope: ForModel})
	}
	l.schemaTrials.Set(req.Model, schemaTrial{tried: err == nil || refusal != ""})
	return resp.Usage
}
