package reasoning

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
)

// A Format says what an answer must look like: how it is asked for, read and
// compared. The zero Format takes anything.
type Format struct {
	spec   *answer.Spec
	detail string       // the options of a choice, the description of a custom format, or a language
	typed  *typedFormat // from SolveAs
}

var (
	// Number takes one number. The answer comes without currency, separators or
	// unit: "64000", "-1.5", "3/4" or "20%", or an expression if it is irrational.
	Number = Format{spec: &answer.Spec{Kind: answer.Number}}
	// YesNo takes yes or no, or true or false. The answer is "yes" or "no".
	YesNo = Format{spec: &answer.Spec{Kind: answer.YesNo}}
)

// OneOf takes one of the options, and the answer is that option as it is written
// here. Options may be letters ("A"), text ("red") or both ("A) red"). A model may
// pick by text or by letter; text alone is lettered in order.
func OneOf(options ...string) Format {
	spec := &answer.Spec{Kind: answer.Choice, Options: answer.Options(options)}
	return Format{spec: spec, detail: strings.Join(options, ", ")}
}

// NewFormat returns a Format of your own. The description completes "The answer
// is …", as "a date like 2024-12-31" does. Parse is given a candidate that
// was found in a reply, and returns it in a standard form, which it must accept
// too. Same compares two such forms; if it is nil, they must be equal.
func NewFormat(
	description string,
	parse func(candidate string) (answer string, ok bool),
	same func(a, b string) bool,
) Format {
	return Format{spec: &answer.Spec{Kind: answer.Custom, Parse: parse, Same: same}, detail: description}
}

// IsZero reports whether f is the zero Format, which takes anything.
func (f Format) IsZero() bool { return f.spec == nil }

// Options returns those of a Format from [OneOf], in a new slice, and nil for any other.
func (f Format) Options() []string {
	var names []string
	for _, option := range f.rules().Options {
		names = append(names, option.Name)
	}
	return names
}

// repeatsOptionsOf reports whether f has options that are more than letters, and question lists them all.
func (f Format) repeatsOptionsOf(question string) bool {
	if f.IsZero() || f.spec.Kind != answer.Choice {
		return false
	}
	isNew := func(o answer.Option) bool { return !o.HasLetterAndText() || !strings.Contains(question, o.Name) }
	return !slices.ContainsFunc(f.spec.Options, isNew)
}

// isListedIn reports whether f has options, and text lists them as a prompt would.
func (f Format) isListedIn(text string) bool {
	return len(f.rules().Options) > 1 && strings.Contains(text, f.detail)
}

// String describes the format, as in "a number".
func (f Format) String() string {
	if f.IsZero() {
		return "anything"
	}
	return f.description().Error()
}

// description is for a Format that is not zero.
func (f Format) description() *prompt.Feedback {
	switch {
	case f.typed != nil:
		return prompt.NewFeedback("format.json", prompt.Values{"schema": f.detail})
	case f.isCode():
		return f.codeDescription()
	case f.spec.Kind == answer.Number:
		return prompt.NewFeedback("format.number", nil)
	case f.spec.Kind == answer.YesNo:
		return prompt.NewFeedback("format.yesno", nil)
	case f.spec.Kind == answer.Choice:
		return prompt.NewFeedback("format.choice", prompt.Values{"options": f.detail})
	}
	return prompt.NewFeedback("format.custom", prompt.Values{"description": f.detail})
}

// Instruction returns a sentence for a prompt, which asks for the answer in a
// way that [ExtractAnswer] reads. Its words never change; [Run.Wording] has those
// of a run, which follow Engine.Prompts.
func (f Format) Instruction() string { return f.instruction(prompt.Renderer{}) }

func (f Format) instruction(prompts prompt.Renderer) string {
	switch {
	case f.IsZero():
		return prompts.Render("instruction.any", nil)
	case f.typed != nil:
		return prompts.Render("instruction.json", prompt.Values{"description": prompts.RenderError(f.description())})
	case f.isCode():
		return prompts.Render("instruction.code", prompt.Values{"description": prompts.RenderError(f.description())})
	case f.spec.Kind == answer.Number:
		return prompts.Render("instruction.number", nil)
	case f.spec.Kind == answer.YesNo:
		return prompts.Render("instruction.yesno", nil)
	case f.spec.Kind == answer.Choice:
		return prompts.Render("instruction.choice", prompt.Values{"options": f.detail})
	}
	return prompts.Render("instruction.custom", prompt.Values{"description": prompts.RenderError(f.description())})
}

// Schema returns the JSON Schema to put in a request for the answer, or nil. Only
// those of [SolveAs], [FormatFor] and [FormatForSchema] have one.
func (f Format) Schema() json.RawMessage {
	if f.typed == nil {
		return nil
	}
	return f.typed.schema
}

// Parse reports whether value, by itself, is an answer in f, and returns it in f's own
// form. [ExtractAnswer] looks for one in a longer text.
func (f Format) Parse(value string) (answer string, ok bool) {
	if f.validate() != nil {
		return "", false
	}
	return f.check(value)
}

func (f Format) check(value string) (string, bool) {
	if f.typed != nil {
		value, err := f.typed.check(json.RawMessage(value))
		return value, err == nil
	}
	if f.isCode() {
		return codeSpec.Parse(value)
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
		for i, option := range spec.Options {
			if strings.TrimSpace(option.Name) == "" {
				return fmt.Errorf("reasoning: option %d of OneOf is empty; give it a name", i+1)
			}
		}
	}
	return nil
}
