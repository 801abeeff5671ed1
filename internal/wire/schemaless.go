package wire

import (
	"context"
	"encoding/json"

	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/llm"
)

// Schemaless finds the models that take no schema at all.
//
// The words of a refusal cannot tell those from a model that dislikes one caller's schema. So once
// a model has refused two, it is tried with a plain one, in a short call that is made only once.
type Schemaless struct {
	models store.Cache[string, schemaTrial]
}

type schemaTrial struct {
	first          Key // the first schema that was refused
	tried, refused bool
}

const plainSchema = `{"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"],"additionalProperties":false}`

// Has reports whether the model is known to take no schema.
func (s *Schemaless) Has(model string) bool { return s.models.Of(model).refused }

// Note learns that the schema of req was refused. It may make a call to once, which must not adapt
// to a refusal, and returns the usage of that.
func (s *Schemaless) Note(ctx context.Context, req llm.Request, once llm.LLM) llm.Usage {
	trial, schema := s.models.Of(req.Model), KeyOf([]byte(req.Schema))
	if trial.tried || trial.first == schema {
		return llm.Usage{}
	}
	if trial.first == (Key{}) {
		s.models.Set(req.Model, schemaTrial{first: schema})
		return llm.Usage{}
	}
	s.models.Set(req.Model, schemaTrial{tried: true})
	resp, err := once.Generate(ctx, llm.Request{
		Model:     req.Model,
		Messages:  []llm.Message{llm.User("Reply in JSON that all is ok.")},
		Schema:    json.RawMessage(plainSchema),
		MaxTokens: 16,
	})
	refusal := RefusalIn(err)
	isConclusive := err == nil || refusal != ""
	s.models.Set(req.Model, schemaTrial{tried: isConclusive, refused: refusal.IsOfSchema() || refusal.Names("format")})
	return resp.Usage
}

// IsOfSchema reports whether r is about the schema of a reply, or the field that has it.
func (r Refusal) IsOfSchema() bool {
	return r.Names("response_format", "json_schema", "json_object", "schema", "grammar")
}
