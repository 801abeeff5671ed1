package reasoning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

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
	Func func(ctx context.Context, args json.RawMessage) (string, error)

	// ReadOnly promises that the tool changes nothing. Only such tools run in
	// parallel, and in attempts that compete, such as the samples of a vote.
	ReadOnly bool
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

var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func validateTools(tools []Tool) error {
	seen := make(map[string]bool, len(tools))
	for _, t := range tools {
		err := t.err
		switch {
		case err != nil:
		case !toolName.MatchString(t.Name):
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

// CallTool runs a call to one of the task's tools, as a step of r, and returns the
// message that answers it.
//
// A mistake in the call, and a tool's error, panic or timeout, are told to the
// model in that message, which then starts with "Error:". The error is only for
// what must end the strategy, such as the end of the context.
func (r *Run) CallTool(ctx context.Context, task Task, call llm.ToolCall) (llm.Message, error) {
	if err := ended(ctx); err != nil {
		return llm.Message{}, err
	}
	step := r.open(StepTool, r.unique("tool"), Step{Name: call.Name, Input: call.Arguments})
	var text string
	tool, args, err := resolve(task.Tools, call)
	if err == nil {
		text, err = step.runTool(ctx, tool, args)
	}
	if err != nil {
		text = "Error: " + err.Error()
	}
	if limit := cmp.Or(tool.MaxResultBytes, 16<<10); limit > 0 {
		text = clip(text, limit)
	}
	step.close(err, func(s *Step) {
		if err == nil {
			s.Text = text
		}
	})
	return llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: text}, ended(ctx)
}

// resolve finds a call's tool and checks its arguments. Its error is for the model.
func resolve(tools []Tool, call llm.ToolCall) (Tool, json.RawMessage, error) {
	var names []string
	for _, tool := range tools {
		if tool.Name != call.Name {
			names = append(names, tool.Name)
			continue
		}
		args := json.RawMessage(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
		s, err := schema.Parse(tool.Parameters)
		if err == nil {
			err = s.Validate(args)
		}
		if err != nil {
			return tool, nil, fmt.Errorf("%s did not run, because of its arguments: %w", tool.Name, err)
		}
		return tool, args, nil
	}
	return Tool{}, nil, fmt.Errorf("there is no tool named %q. The tools are: %s", call.Name, strings.Join(names, ", "))
}

func (r *Run) runTool(ctx context.Context, tool Tool, args json.RawMessage) (string, error) {
	if !tool.ReadOnly {
		release, err := r.takeTurn(ctx)
		if err != nil {
			return "", err
		}
		defer release()
	}
	timeout := cmp.Or(tool.Timeout, time.Minute)
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	type outcome struct {
		text string
		err  error
	}
	done := make(chan outcome, 1)
	go func() {
		out := outcome{err: errExited}
		defer func() {
			if p := recover(); p != nil {
				out.err = fmt.Errorf("%s panicked: %v", tool.Name, p)
			}
			done <- out
		}()
		out.text, out.err = tool.Func(r.carry(ctx), args)
	}()
	select {
	case out := <-done:
		return out.text, out.err
	case <-ctx.Done():
		return "", fmt.Errorf("%s did not finish in time", tool.Name)
	}
}

// takeTurn waits until no other tool with side effects runs. Tools that this one
// reaches through an Engine of its own then take turns among themselves.
func (r *Run) takeTurn(ctx context.Context) (release func(), err error) {
	turn := r.turn
	select {
	case turn <- struct{}{}:
		r.turn = make(chan struct{}, 1)
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ended(ctx)
	}
}
