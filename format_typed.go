package reasoning

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
)

// A typedFormat is the part of a Format that comes from a Go type or a JSON Schema.
type typedFormat struct {
	schema json.RawMessage // of the whole reply
	// check validates an answer, and returns it as Go would write it.
	check func(json.RawMessage) (string, error)
	// hasAnswer is set if the value itself has a member "answer", like its wrapper.
	hasAnswer bool
	err       error
}

func newTypedFormat(s *schema.Schema, check func(json.RawMessage) (string, error)) Format {
	return Format{
		spec:   &answer.Spec{Kind: answer.Custom},
		detail: string(s.JSON),
		typed:  &typedFormat{schema: s.Wrap(), check: check, hasAnswer: s.Declares("answer")},
	}
}

func brokenFormat(err error) Format {
	return Format{spec: &answer.Spec{Kind: answer.Custom}, typed: &typedFormat{err: err}}
}

// FormatForSchema returns a Format whose answer is JSON that fits a JSON Schema. If the
// schema is broken, the task that has the Format fails and says why.
func FormatForSchema(raw json.RawMessage) Format {
	s, err := schema.Parse(textutil.CompactJSON(raw))
	if err != nil {
		return brokenFormat(fmt.Errorf("reasoning: the format's schema: %w", err))
	}
	return newTypedFormat(s, checkUntyped(s))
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
	f := newTypedFormat(s, checkTyped[T](s))
	f.typed.schema = strict.Wrap()
	return f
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
		if err := validateValue(&value); err != nil {
			return "", err
		}
		out, err := textutil.MarshalJSON(&value)
		return string(out), err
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
	for _, candidate := range candidates {
		value, err := f.check(candidate)
		if err == nil {
			return Result{Answer: value, Text: value, Working: wrapper.Reasoning}, nil
		}
		problem = cmp.Or(problem, err)
	}
	if raw == nil {
		problem = prompt.NewFeedback("problem.no_json", nil)
	}
	misfit := misfitError{&prompt.Feedback{Name: "problem.misfit", Detail: problem}}
	return Result{Text: text, Stop: StopNoAnswer}, misfit
}
