package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
)

// A Tool is a function that a model may call. [NewTool] makes one from a typed Go
// function; a literal with Name, Parameters and Func is the untyped form.
type Tool struct {
	// Name has up to 64 letters, digits, underscores and hyphens.
	Name string
	// AltName, if set, takes the place of Name in a task where another tool has that name too.
	AltName     string
	Description string
	// Parameters is the JSON Schema of the arguments, which are checked against it
	// before Func runs. Empty: any object.
	Parameters json.RawMessage
	// Func runs the tool. Its result, or the text of its error, goes to the model.
	// The exceptions are an error from [Halt], and an [ErrPaused] or [ErrBudget] from an
	// Engine that it called: then the run ends too, and calls the tool again when it is resumed.
	Func func(ctx context.Context, args json.RawMessage) (string, error)

	// ReadOnly promises that the tool changes nothing. Only such tools run in
	// parallel, and in attempts that compete, such as the samples of a vote.
	ReadOnly bool
	// NeedsApproval sends each call to Engine.Approve first. Without that hook, the
	// run pauses. If a model asks again, in a later turn of the same loop, for a call that
	// has succeeded or was denied, it is told what came of that one, and the tool does not run.
	NeedsApproval bool
	// Timeout limits one call. Default 1 minute; negative: none. A tool that
	// ignores its context is abandoned, and the run goes on; but until it has
	// returned, no other side effect begins.
	Timeout time.Duration
	// MaxResultBytes is how much of a result the model sees; the middle of a longer
	// one is left out. Default 16 KiB; negative: all.
	MaxResultBytes int

	// These are set by NewTool.
	err    error
	decode func(json.RawMessage) any // returns what the function is given, or nil
}

// NewTool returns a tool whose parameters are the fields of the struct In. They
// are named by their json tags and described by their jsonschema tags, and are
// required unless tagged omitempty. A string result goes to the model as it is,
// and any other as JSON.
//
// A field may have any type that encoding/json reads. These tags reach the schema and are
// checked: enum (a list with commas), minimum, maximum, minLength, maxLength, pattern,
// minItems and maxItems. A type T can also list its values in a method Enum() []T.
//
//	State string `json:"state" enum:"open,closed"`
//	Limit int    `json:"limit,omitempty" minimum:"1" maximum:"50"`
//
// A value whose meaning is plain, such as "2" for 2, is taken. In an interface, a whole
// number that a float64 would round is a [json.Number].
//
// If In cannot be described, the task that is given the tool fails and says why.
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	tool := Tool{Name: name, Description: description}
	s, err := schema.For[In]()
	if err == nil && !s.IsObject() {
		err = fmt.Errorf("its input is %T; use a struct", *new(In))
	}
	tool.err = err
	if err != nil || fn == nil {
		return tool
	}
	tool.Parameters = s.JSON
	tool.Func = func(ctx context.Context, args json.RawMessage) (string, error) {
		var in In
		if err := schema.Decode(args, &in); err != nil {
			return "", &prompt.Feedback{Name: "tool.bad_arguments", Detail: err}
		}
		out, err := fn(ctx, in)
		if text, isText := any(out).(string); isText || err != nil {
			return text, err
		}
		data, err := textutil.MarshalJSON(out)
		return string(data), err
	}
	tool.decode = func(args json.RawMessage) any {
		in := new(In)
		if schema.Decode(args, in) != nil {
			return nil
		}
		return in
	}
	return tool
}

func wholeArguments(written string) string { return cmp.Or(strings.TrimSpace(written), "{}") }

// checkArguments holds arguments to t's schema, and corrects what has one plain meaning.
func (t *Tool) checkArguments(written string) (json.RawMessage, error) {
	parameters, err := schema.Parse(t.Parameters)
	if err != nil {
		return nil, err
	}
	return parameters.Coerce([]byte(wholeArguments(written)))
}

// A callKey is a call whatever the spelling of its JSON.
type callKey struct{ name, arguments string }

func keyOfCall(name, arguments string) callKey {
	return callKey{name: name, arguments: schema.Canonical(arguments)}
}

// toolArguments are those of a call to a tool, which are decoded only if they have to be compared.
type toolArguments struct {
	tool    *Tool
	written string
	value   any
}

// sameAs reports whether the tool's function would be given the same value for a and b.
func (a *toolArguments) sameAs(b *toolArguments) bool {
	return a.written == b.written || reflect.DeepEqual(a.decoded(), b.decoded())
}

func (a *toolArguments) decoded() any {
	if a.value != nil {
		return a.value
	}
	args, err := a.tool.checkArguments(a.written)
	if err != nil {
		args = json.RawMessage(a.written)
	} else if a.tool.decode != nil {
		a.value = a.tool.decode(args)
	}
	if a.value == nil {
		a.value = schema.Canonical(string(args))
	}
	return a.value
}

// Spec returns the tool as a request describes it.
func (t Tool) Spec() llm.ToolSpec {
	return llm.ToolSpec{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
}

// toolNamed returns the tool of a name, or nil.
func toolNamed(tools []Tool, name string) *Tool {
	for i := range tools {
		if tools[i].Name == name {
			return &tools[i]
		}
	}
	return nil
}

// withDistinctNames returns tools with the AltName of each that shares its Name.
func withDistinctNames(tools []Tool) []Tool {
	if !slices.ContainsFunc(tools, func(t Tool) bool { return t.AltName != "" }) {
		return tools
	}
	uses := map[string]int{}
	for _, t := range tools {
		uses[t.Name]++
	}
	tools = slices.Clone(tools)
	for i, t := range tools {
		if uses[t.Name] > 1 {
			tools[i].Name = cmp.Or(t.AltName, t.Name)
		}
	}
	return tools
}

func validateTools(tools []Tool) error {
	seen := make(map[string]bool, len(tools))
	for _, t := range tools {
		err := t.err
		switch {
		case err != nil:
		case !toolcall.ValidName(t.Name):
			err = errors.New("its name must be 1 to 64 letters, digits, _ or -")
		case seen[t.Name]:
			err = errors.New("two tools have this name; rename one")
		case t.Func == nil:
			err = errors.New("it has no function; set Func, or use NewTool")
		default:
			_, err = schema.Parse(t.Parameters)
		}
		if err != nil {
			return fmt.Errorf("reasoning: tool %q: %w", t.Name, err)
		}
		seen[t.Name] = true
	}
	return nil
}

// A ToolResult is what came of a call to a tool.
type ToolResult struct {
	// Message answers the call, for the model.
	Message llm.Message
	// Failed reports that the tool did not run, or gave an error instead of a result.
	Failed bool
}

// A ToolRequest is a tool call that a person may have to look at.
type ToolRequest struct {
	// ID is the same each time the run is resumed, and for no other run, call or
	// arguments. The tool gets it from [CallID].
	ID        string `json:"id"`
	Label     string `json:"label"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// A Decision is the answer to a [ToolRequest].
type Decision string

// The decisions. Any other value is an error in Task.Decisions, and pauses if Engine.Approve returns it.
const (
	DecisionAllow Decision = "allow"
	DecisionDeny  Decision = "deny"  // the model is told, and the run goes on
	DecisionPause Decision = "pause" // the run ends in [ErrPaused], to be resumed
)

func (d Decision) isKnown() bool {
	return d == DecisionAllow || d == DecisionDeny || d == DecisionPause
}

const useADecision = `use "allow", "deny" or "pause"`
