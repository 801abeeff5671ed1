package reasoning

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
)

// A Format says what an answer must look like: how it is asked for, read and
// compared. The zero Format takes anything.
type Format struct {
	spec        *answer.Spec
	description string
	typed       *typedFormat // from SolveAs
}

var (
	// Number takes one number. The answer comes without currency, separators or
	// unit: "64000", "-1.5", "3/4" or "20%", or an expression if it is irrational.
	Number = Format{spec: &answer.Spec{Kind: answer.Number}, description: "a number"}
	// YesNo takes yes or no, or true or false. The answer is "yes" or "no".
	YesNo = Format{spec: &answer.Spec{Kind: answer.YesNo}, description: "yes or no"}
)

// OneOf takes one of the options, and the answer is that option as it is written
// here. Options may be letters ("A"), text ("red") or both ("A) red"). A model may
// pick by text or by letter; text alone is lettered in order.
func OneOf(options ...string) Format {
	return Format{spec: &answer.Spec{Kind: answer.Choice, Options: answer.Options(options)}, description: "one of: " + strings.Join(options, ", ")}
}

// NewFormat returns a Format of your own. The description completes "The answer
// is …", as "a date like 2024-12-31" does. Parse is given a candidate that
// was found in a reply, and returns it in a standard form, which it must accept
// too. Same compares two such forms; if it is nil, they must be equal.
func NewFormat(description string, parse func(candidate string) (answer string, ok bool), same func(a, b string) bool) Format {
	return Format{spec: &answer.Spec{Kind: answer.Custom, Parse: parse, Same: same}, description: description}
}

// String describes the format, as in "a number".
func (f Format) String() string {
	if f.spec == nil {
		return "anything"
	}
	return f.description
}

// Instruction returns a sentence for a prompt, which asks for the answer in a
// way that [ExtractAnswer] reads.
func (f Format) Instruction() string {
	if f.typed != nil {
		return `Reply only in JSON, as {"reasoning": "…", "answer": …}, where the answer is ` + f.description + "."
	}
	switch f.rules().Kind {
	case answer.Any:
		return `End with "The answer is" and the answer.` // a small model would copy a gap such as <answer>
	case answer.Number:
		return `End with "The answer is" and the number.`
	case answer.YesNo:
		return `End with "The answer is yes" or "The answer is no".`
	case answer.Choice, answer.Custom:
	}
	return `End with "The answer is" and ` + strings.Replace(f.description, "one of:", "one of these:", 1) + "."
}

// Schema returns the JSON Schema to put in a request for the answer, or nil. Only
// the format of [SolveAs] has one.
func (f Format) Schema() json.RawMessage {
	if f.typed == nil {
		return nil
	}
	return f.typed.schema
}

// check returns value in f's own form, if it is an answer in f.
func (f Format) check(value string) (string, bool) {
	if f.typed != nil {
		value, err := f.typed.check(json.RawMessage(value))
		return value, err == nil
	}
	return answer.Check(value, f.rules())
}

var anything answer.Spec

func (f Format) rules() *answer.Spec {
	if f.spec == nil {
		return &anything
	}
	return f.spec
}

func (f Format) validate() error {
	switch spec := f.rules(); {
	case f.typed != nil:
		return f.typed.err
	case spec.Kind == answer.Custom && spec.Parse == nil:
		return errors.New("reasoning: NewFormat needs a parse function")
	case spec.Kind == answer.Choice && len(spec.Options) == 0:
		return errors.New("reasoning: OneOf needs at least one option")
	case spec.Kind == answer.Choice:
		if i := slices.IndexFunc(spec.Options, func(o answer.Option) bool { return strings.TrimSpace(o.Name) == "" }); i >= 0 {
			return fmt.Errorf("reasoning: option %d of OneOf is empty; give it a name", i+1)
		}
	}
	return nil
}
