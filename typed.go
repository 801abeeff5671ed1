package reasoning

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file has the formats whose answer is JSON that fits a Go type or a schema.

// A typedFormat is the part of a Format that comes from a Go type or a JSON Schema.
type typedFormat struct {
	// These describe the whole reply, with a member for reasoning and without.
	schema, bareSchema json.RawMessage
	roles              *schema.Role
	quoted             []string // the paths of the fields that must be quoted
	// check validates an answer, and returns it as Go would write it. If only the type's own
	// method has refused it, it comes with the error.
	check func(json.RawMessage) (string, error)
	// hasAnswer is set if the value itself has a member "answer", like its wrapper.
	hasAnswer bool
	err       error
}

// newTypedFormat returns the Format of values that fit s. Servers get the schema sent.
func newTypedFormat(s, sent *schema.Schema, roles *schema.Role, check func(json.RawMessage) (string, error)) Format {
	return Format{spec: &answer.Spec{Kind: answer.Custom}, detail: string(s.JSON), typed: &typedFormat{
		schema:     sent.Wrap(),
		bareSchema: sent.AsAnswer(),
		roles:      roles,
		quoted:     roles.QuotedPaths(),
		check:      check,
		hasAnswer:  s.Declares("answer"),
	}}
}

func (f *typedFormat) instruction(prompts prompt.Renderer, name, description string) string {
	text := prompts.Render(name, prompt.Values{"description": description})
	if len(f.quoted) == 0 {
		return text
	}
	return text + " " + prompts.Render("instruction.quote", prompt.Values{"fields": strings.Join(f.quoted, ", ")})
}

func brokenFormat(err error) Format {
	return Format{spec: &answer.Spec{Kind: answer.Custom}, typed: &typedFormat{err: err}}
}

// FormatForSchema returns a Format whose answer is JSON that fits a JSON Schema. If the
// schema is broken, the task that has the Format fails and says why. A property's keyword
// "x-reasoning" does what the tag "reasoning" does for [SolveAs].
func FormatForSchema(raw json.RawMessage) Format {
	var roles *schema.Role
	s, err := schema.Parse(textutil.CompactJSON(raw))
	if err == nil {
		roles, err = s.Roles()
	}
	if err != nil {
		return brokenFormat(fmt.Errorf("reasoning: the format's schema: %w", err))
	}
	return newTypedFormat(s, s, roles, checkUntyped(s))
}

func checkUntyped(s *schema.Schema) func(json.RawMessage) (string, error) {
	return func(raw json.RawMessage) (string, error) {
		raw, err := s.Coerce(raw)
		if err != nil {
			return "", err
		}
		var out bytes.Buffer
		err = json.Compact(&out, raw)
		return out.String(), err
	}
}

// FormatFor returns the Format that [SolveAs] gives a task, whose answer is a T as JSON.
func FormatFor[T any]() Format {
	s, err := schema.For[T]()
	strict, strictErr := schema.StrictFor[T]()
	if err := cmp.Or(err, strictErr); err != nil {
		return brokenFormat(fmt.Errorf(
			"reasoning: SolveAs cannot describe %T: %w; use a type that encoding/json reads", *new(T), err))
	}
	roles, err := schema.RolesFor[T]()
	if err != nil {
		return brokenFormat(fmt.Errorf("reasoning: the tags of %T: %w", *new(T), err))
	}
	return newTypedFormat(s, strict, roles, checkTyped[T](s))
}

func checkTyped[T any](s *schema.Schema) func(json.RawMessage) (string, error) {
	return func(raw json.RawMessage) (string, error) {
		raw, err := s.Coerce(raw)
		if err != nil {
			return "", err
		}
		var value T
		if err := schema.Decode(raw, &value); err != nil {
			return "", err
		}
		invalid := validateValue(&value)
		out, err := textutil.MarshalJSON(&value)
		return string(out), cmp.Or(invalid, err)
	}
}

// validateValue calls the value's method Validate, if it has one.
func validateValue[T any](value *T) error {
	for _, v := range []any{value, *value} {
		if v, ok := v.(interface{ Validate() error }); ok {
			return v.Validate()
		}
	}
	return nil
}

// A misfitError is the ErrNoAnswer of a reply that does not fit a typed format.
type misfitError struct{ *prompt.Feedback }

func (e misfitError) Error() string { return ErrNoAnswer.Error() + ": " + e.Feedback.Error() }

func (e misfitError) Unwrap() []error { return []error{ErrNoAnswer, e.Feedback} }

// read takes the reply that was asked for, or else the value by itself.
func (f *typedFormat) read(text string) (Result, error) {
	raw, isJSON := schema.FindJSON(text)
	read := answer.Read(text, &anything)
	if read.Declined != "" && !json.Valid([]byte(text)) {
		return readText(text, Format{})
	}
	strayList := isJSON && raw[0] == '[' && !strings.Contains(read.Answer, "[")
	if read.Marked && (!isJSON || strayList) {
		raw = json.RawMessage(read.Answer)
	}
	var wrapper struct {
		Reasoning string
		Answer    json.RawMessage
	}
	candidates := []json.RawMessage{raw}
	if json.Unmarshal(raw, &wrapper) == nil && wrapper.Answer != nil {
		candidates = []json.RawMessage{wrapper.Answer}
		if f.hasAnswer {
			candidates = append(candidates, raw)
		}
	}
	var problem error
	invalid := "" // a value that has the type, and fails its Validate
	for _, candidate := range candidates {
		value, err := f.check(candidate)
		if err == nil && schema.HasSwallowedBackslash(value) {
			value, err = "", prompt.NewFeedback("problem.backslash", nil)
		}
		if err == nil {
			return Result{Answer: value, Text: value, Working: wrapper.Reasoning}, nil
		}
		problem, invalid = cmp.Or(problem, err), cmp.Or(invalid, value)
	}
	if raw == nil {
		problem = prompt.NewFeedback("problem.no_json", nil)
	}
	misfit := misfitError{&prompt.Feedback{Name: "problem.misfit", Detail: problem}}
	return Result{Answer: invalid, Text: text, Stop: StopNoAnswer}, misfit
}

// checkQuotes returns an error unless all that a typed answer must quote stands in the task's
// document or passages, or without those in its question. Spacing and line breaks do not count.
func checkQuotes(value string, task *Task) error {
	f := task.Format.typed
	if f == nil || len(f.quoted) == 0 {
		return nil
	}
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	sources := []string{oneLine(task.Document)}
	for _, passage := range task.Passages {
		sources = append(sources, oneLine(passage.Text))
	}
	if task.Document == "" && len(task.Passages) == 0 {
		sources = []string{oneLine(task.Question)}
	}
	for _, quote := range f.roles.Quotes(value) {
		quote = oneLine(quote)
		if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, quote) }) {
			values := prompt.Values{"quote": strconv.Quote(textutil.Clip(quote, 200))}
			unquoted := prompt.NewFeedback("problem.unquoted", values)
			return misfitError{&prompt.Feedback{Name: "problem.misfit", Detail: unquoted}}
		}
	}
	return nil
}

// withFieldProbabilities gives each field of a typed result its probability, and the result the least of them.
func withFieldProbabilities(result Result, f Format, byPath map[string]float64) Result {
	const wrapper = "answer"
	fields := map[string]Confidence{}
	least, isKnown := byPath[wrapper]
	prefix := ""
	if isKnown { // as the schema asks; a reply without the wrapper is read too
		prefix = wrapper + "."
	}
	if option, isOption := byPath[textutil.JSONText(json.RawMessage(result.Answer))]; isOption { // the type is an enum
		least, isKnown = option, true
	}
	for path := range f.typed.roles.Fields(result.Answer) {
		if p, ok := byPath[prefix+path]; ok {
			if len(fields) == 0 || p < least {
				least = p
			}
			fields[path] = Confidence{Value: p, Basis: BasisProbability}
		}
	}
	if len(fields) > 0 {
		result.Fields = fields
	}
	if isKnown || len(fields) > 0 {
		result.Confidence = Confidence{Value: least, Basis: BasisProbability}
	}
	return result
}
