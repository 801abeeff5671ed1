package reasoning

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/jsontext"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/stored"
)

// SolveAs solves a task whose answer is a T, which takes the place of its Format.
//
// The model is given the JSON Schema of T, as [NewTool] derives it, behind a
// member for its reasoning. Its reply is checked against the schema here, and by
// T's method Validate() error if there is one, and what is wrong goes back to the
// model, Task.Reasks times. [SelfConsistency] votes on a struct field by field.
//
// The trace's Answer is the value as JSON. Beside an error, the value is the best
// so far, or zero.
func SolveAs[T any](ctx context.Context, e *Engine, task Task) (T, *Trace, error) {
	var value T
	task.Format = formatOf[T]()
	trace, err := e.Solve(ctx, task)
	if trace.Answer != "" {
		if decodeErr := json.Unmarshal([]byte(trace.Answer), &value); err == nil {
			err = decodeErr
		}
	}
	return value, trace, err
}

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
	return Format{spec: &answer.Spec{Kind: answer.Custom}, description: "JSON that fits the schema " + string(s.JSON), typed: &typedFormat{schema: s.Wrap(), check: check, hasAnswer: s.Declares("answer")}}
}

func brokenFormat(err error) Format {
	return Format{spec: &answer.Spec{Kind: answer.Custom}, typed: &typedFormat{err: err}}
}

func formatOfSchema(raw json.RawMessage) Format {
	s, err := schema.Parse(stored.Compact(raw))
	if err != nil {
		return brokenFormat(fmt.Errorf("reasoning: the request's format: %w", err))
	}
	return newTypedFormat(s, func(value json.RawMessage) (string, error) {
		var out bytes.Buffer
		if err := cmp.Or(s.Validate(value), json.Compact(&out, value)); err != nil {
			return "", err
		}
		return out.String(), nil
	})
}

func formatOf[T any]() Format {
	s, err := schema.For[T]()
	if err != nil {
		return brokenFormat(fmt.Errorf("reasoning: SolveAs cannot describe %T: %w; use a type of plain fields, slices and maps", *new(T), err))
	}
	return newTypedFormat(s, func(raw json.RawMessage) (string, error) {
		var value T
		if err := cmp.Or(s.Validate(raw), json.Unmarshal(raw, &value)); err != nil {
			return "", err
		}
		for _, v := range []any{&value, value} {
			if v, ok := v.(interface{ Validate() error }); ok {
				if err := v.Validate(); err != nil {
					return "", err
				}
				break
			}
		}
		var out bytes.Buffer
		enc := json.NewEncoder(&out)
		enc.SetEscapeHTML(false)
		err := enc.Encode(&value)
		return string(bytes.TrimSpace(out.Bytes())), err
	})
}

// A schemaError says what is wrong with a reply, in words for the model.
type schemaError struct{ error }

// read takes the reply that was asked for, or else the value by itself.
func (f *typedFormat) read(text string) (Result, error) {
	raw, ok := jsontext.Find(text)
	read := answer.Read(text, &anything)
	if read.Declined != "" && !json.Valid([]byte(text)) {
		return readText(text, Format{})
	}
	if read.Marked && (!ok || raw[0] == '[' && !strings.Contains(read.Answer, "[")) {
		raw = json.RawMessage(read.Answer)
	}
	var reply struct {
		Reasoning string
		Answer    json.RawMessage
	}
	candidates := []json.RawMessage{raw}
	if json.Unmarshal(raw, &reply) == nil && reply.Answer != nil {
		if candidates = []json.RawMessage{reply.Answer}; f.hasAnswer {
			candidates = append(candidates, raw)
		}
	}
	var problem error
	for _, candidate := range candidates {
		value, err := f.check(candidate)
		if err == nil {
			return Result{Answer: value, Text: value, Working: reply.Reasoning}, nil
		}
		problem = cmp.Or(problem, err)
	}
	if raw == nil {
		problem = errors.New("it holds no JSON")
	}
	return Result{Text: text, Stop: StopNoAnswer}, fmt.Errorf("%w: the reply does not fit the type: %w", ErrNoAnswer, schemaError{problem})
}

// voteByField votes on each field of typed answers by itself, so that samples
// which are each wrong in a different field can add up to a right one. It declines
// if they are not objects, or if the fields that win do not make a valid whole.
func voteByField(task Task, voters []Result, weights []float64) (Result, Tally, bool) {
	if task.Format.typed == nil || task.Verify != nil || len(voters) == 0 {
		return Result{}, Tally{}, false
	}
	values := make([]json.RawMessage, len(voters))
	for i, r := range voters {
		values[i] = json.RawMessage(r.Answer)
	}
	merged, weakest := mergeFields("", values, weights, task.Question)
	value, err := task.Format.typed.check(merged)
	if err != nil {
		return Result{}, Tally{}, false
	}
	if i := slices.IndexFunc(voters, func(r Result) bool { return r.Answer == value }); i >= 0 {
		return voters[i], weakest, true
	}
	return Result{Answer: value, Text: value}, weakest, true
}

// mergeFields returns the winning value, and the tally of its closest vote. A nil
// value is a field that a sample left out.
func mergeFields(path string, values []json.RawMessage, weights []float64, question string) (json.RawMessage, Tally) {
	objects := make([]map[string]json.RawMessage, len(values))
	names := map[string]json.RawMessage{}
	for i, v := range values {
		if json.Unmarshal(v, &objects[i]) != nil || objects[i] == nil {
			clear(names)
			break
		}
		maps.Copy(names, objects[i])
	}
	if len(names) == 0 {
		return voteOnValue(path, values, weights, question)
	}
	var weakest Tally
	for _, name := range slices.Sorted(maps.Keys(names)) {
		column := make([]json.RawMessage, len(values))
		for i := range objects {
			column[i] = objects[i][name]
		}
		value, tally := mergeFields(path+name+": ", column, weights, question)
		if names[name] = value; value == nil {
			delete(names, name)
		}
		a, b := tally.top()
		if x, y := weakest.top(); weakest.Votes == nil || a < x || a == x && b > y {
			weakest = tally
		}
	}
	merged, _ := json.Marshal(names) // its parts are valid JSON
	return merged, weakest
}

func voteOnValue(path string, values []json.RawMessage, weights []float64, question string) (json.RawMessage, Tally) {
	b := ballot{same: func(x, y Result) bool {
		var s, t string
		if json.Unmarshal([]byte(x.Answer), &s) == nil && json.Unmarshal([]byte(y.Answer), &t) == nil {
			return strings.EqualFold(strings.TrimSpace(s), strings.TrimSpace(t)) // "3.10" is not "3.1" here
		}
		return x.Answer == y.Answer
	}}
	for i, v := range values {
		b.add(Result{Answer: string(v)}, weights[i])
	}
	won, tally := b.count(question)
	for i, v := range tally.Votes {
		tally.Votes[i].Answer = path + cmp.Or(v.Answer, "(left out)")
	}
	if won.members[0].Answer == "" {
		return nil, tally
	}
	return json.RawMessage(won.members[0].Answer), tally
}
