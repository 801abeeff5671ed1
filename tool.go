package reasoning

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/reasoning/reasoning/internal/action"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// A Tool is a function that a model may call. [NewTool] makes one from a typed Go
// function; a literal with Name, Parameters and Func is the untyped form.
type Tool struct {
	// Name has up to 64 letters, digits, underscores and hyphens.
	Name        string
	Description string
	// Parameters is the JSON Schema of the arguments, which are checked against it
	// before Func runs. Empty: any object.
	Parameters json.RawMessage
	// Func runs the tool. Its result, or the text of its error, goes to the model.
	// The exception is an [ErrPaused] or [ErrBudget] from an Engine that it called: then
	// the run ends too, and calls the tool again when it is resumed.
	Func func(ctx context.Context, args json.RawMessage) (string, error)

	// ReadOnly promises that the tool changes nothing. Only such tools run in
	// parallel, and in attempts that compete, such as the samples of a vote.
	ReadOnly bool
	// NeedsApproval sends each call to Engine.Approve first. Without that hook, the
	// run pauses. A call that has succeeded is not made again in the same run.
	NeedsApproval bool
	// Timeout limits one call. Default 1 minute; negative: none. A tool that
	// ignores its context is abandoned, and the run goes on.
	Timeout time.Duration
	// MaxResultBytes is how much of a result the model sees; the middle of a longer
	// one is left out. Default 16 KiB; negative: all.
	MaxResultBytes int

	err error // from NewTool
}

// NewTool returns a tool whose parameters are the fields of the struct In. They
// are named by their json tags and described by their jsonschema tags, and are
// required unless tagged omitempty. A string result goes to the model as it is,
// and any other as JSON.
//
// If In cannot be described, the task that is given the tool fails and says why.
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	tool := Tool{Name: name, Description: description}
	s, err := schema.For[In]()
	if err == nil && !s.IsObject() {
		err = fmt.Errorf("its input is %T; use a struct", *new(In))
	}
	if tool.err = err; err != nil || fn == nil {
		return tool
	}
	tool.Parameters = s.JSON
	tool.Func = func(ctx context.Context, args json.RawMessage) (string, error) {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return "", fmt.Errorf("bad arguments: %w", err)
		}
		out, err := fn(ctx, in)
		if text, isText := any(out).(string); isText || err != nil {
			return text, err
		}
		data, err := json.Marshal(out)
		return string(data), err
	}
	return tool
}

// Spec returns the tool as a request describes it.
func (t Tool) Spec() llm.ToolSpec {
	return llm.ToolSpec{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
}

func validateTools(tools []Tool) error {
	seen := make(map[string]bool, len(tools))
	for _, t := range tools {
		err := t.err
		switch {
		case err != nil:
		case !action.ValidName(t.Name):
			err = errors.New("its name must be 1 to 64 letters, digits, _ or -")
		case seen[t.Name]:
			err = errors.New("two tools have this name; rename one")
		case t.Func == nil:
			err = errors.New("it has no function; set Func, or use NewTool")
		default:
			_, err = schema.Parse(t.Parameters)
		}
		if seen[t.Name] = true; err != nil {
			return fmt.Errorf("reasoning: tool %q: %w", t.Name, err)
		}
	}
	return nil
}
