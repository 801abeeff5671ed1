package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/prompt"
)

// An AnswerFormat is a [reasoning.Format] that can be stored. At most one field is set, but for Several.
type AnswerFormat struct {
	Labels []string `json:"labels,omitempty"`
	// Several makes the answer a set of the Labels.
	Several bool            `json:"several,omitempty"`
	Number  bool            `json:"number,omitempty"`
	YesNo   bool            `json:"yes_no,omitempty"`
	Schema  json.RawMessage `json:"schema,omitempty"`
}

// AnswerFormatOf returns the format that all the questions have. It is the zero value if they
// differ, or if it cannot be stored.
func AnswerFormatOf(questions []Question) AnswerFormat {
	if len(questions) == 0 {
		return AnswerFormat{}
	}
	format := questions[0].Format
	switch {
	case prompt.ShareClasses(len(questions), func(i int) []string { return questions[i].Format.Options() }):
		return AnswerFormat{Labels: format.Options(), Several: format.IsSet()}
	case slices.ContainsFunc(questions, func(q Question) bool { return q.Format.String() != format.String() }):
		return AnswerFormat{}
	}
	var wrapper struct {
		Properties struct{ Answer json.RawMessage }
	}
	_ = json.Unmarshal(format.Schema(), &wrapper)          // most formats have none
	if bytes.Contains(format.Schema(), []byte(`"$ref"`)) { // what it refers to may lie outside the answer's part
		return AnswerFormat{}
	}
	return AnswerFormat{Number: format == reasoning.Number, YesNo: format == reasoning.YesNo, Schema: wrapper.Properties.Answer}
}

func (a AnswerFormat) format() reasoning.Format {
	switch {
	case a.Labels != nil && a.Several:
		return reasoning.AnyOf(a.Labels...)
	case a.Labels != nil:
		return reasoning.OneOf(a.Labels...)
	case a.Number:
		return reasoning.Number
	case a.YesNo:
		return reasoning.YesNo
	case a.Schema != nil:
		return reasoning.FormatForSchema(a.Schema)
	}
	return reasoning.Format{}
}

// Apply makes e ask as an [Experiment] does: in this format, and with any labels listed after
// its Instructions. The zero value changes nothing.
func (a AnswerFormat) Apply(e *reasoning.Engine) {
	e.Format = cmp.Or(a.format(), e.Format)
	if a.Labels != nil {
		e.Instructions = prompt.WithClasses(e.Prompts, e.Instructions, "", e.Format.Options())
	}
}
