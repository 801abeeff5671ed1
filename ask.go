package reasoning

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/jsontext"
	"github.com/reasoning/reasoning/internal/steps"
	"github.com/reasoning/reasoning/llm"
)

// This file asks the model until its reply can be used, a bounded number of times.

// askForAnswer makes the call that should yield the task's answer, and asks again
// if the reply is cut off or holds none.
func askForAnswer(ctx context.Context, run *Run, task Task, req llm.Request) (Result, error) {
	req.Schema = task.Format.Schema()
	resp, err := run.Conclude(ctx, req)
	if err != nil {
		return Result{}, err
	}
	return readOrAskAgain(ctx, run, &task, &req, resp)
}

func readOrAskAgain(ctx context.Context, run *Run, task *Task, req *llm.Request, resp llm.Response) (Result, error) {
	result, err := ReadReply(resp, *task)
	for range task.reasks() {
		if result.Stop != StopNoAnswer && result.Stop != StopCutOff {
			break
		}
		nudge := "Now give only your final answer. " + task.Format.Instruction()
		if task.Format.spec == nil && !run.Class().ShortAnswer {
			nudge = "Now give your complete final reply, briefly."
		}
		if problem, ok := errors.AsType[schemaError](err); ok {
			nudge = "That does not fit: " + problem.Error() + ". Send the corrected JSON."
		}
		req.Label = "retry"
		req.Messages = append(slices.Clip(req.Messages), said(resp), llm.User(nudge))
		again, callErr := run.Conclude(ctx, *req)
		if callErr != nil {
			return Result{Working: result.Working}, callErr
		}
		working := strings.TrimSpace(resp.Message.Content)
		resp = again
		result, err = ReadReply(resp, *task)
		result.Working = strings.TrimSpace(working + "\n" + result.Working)
	}
	return result, err
}

// said returns a reply as a turn to send back. Some servers refuse an empty one.
func said(resp llm.Response) llm.Message {
	m := resp.Message
	if m.ToolCalls = nil; strings.TrimSpace(m.Content) == "" {
		m.Content = "(no reply)"
	}
	return m
}

type generateFunc func(context.Context, llm.Request) (llm.Response, error)

// askUntil makes a call until read takes its reply, and tells the model each time
// what read objects to. It reports whether read took one. The error is a call's.
func askUntil(ctx context.Context, generate generateFunc, task Task, req llm.Request, read func(reply string) error) (bool, error) {
	for tries := 0; ; tries++ {
		resp, err := generate(ctx, req)
		if err != nil {
			return false, err
		}
		problem := errors.New("the reply was cut off, so keep it shorter")
		if resp.Finish != llm.FinishLength {
			problem = read(resp.Message.Content)
		}
		if problem == nil || tries >= task.reasks() {
			return problem == nil, nil
		}
		req.Messages = append(slices.Clip(req.Messages), said(resp), llm.User("That will not do: "+problem.Error()+". Try again."))
	}
}

// askForJSON is askUntil for a reply that must decode into v and then pass check.
func askForJSON[T any](ctx context.Context, generate generateFunc, task Task, req llm.Request, v *T, check func() error) (bool, error) {
	return askUntil(ctx, generate, task, req, func(reply string) error {
		*v = *new(T)
		if raw, ok := jsontext.Find(reply); !ok || json.Unmarshal(raw, v) != nil {
			return errors.New("it is not the JSON that was asked for")
		}
		return check()
	})
}

// listSchema describes an object with one member, a list of strings.
func listSchema(member string, least, most int) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"object","properties":{%q:{"type":"array","items":{"type":"string"},"minItems":%d,"maxItems":%d}},`+
		`"required":[%[1]q],"additionalProperties":false}`, member, least, most)
}

// readList reads a list of strings: JSON, by itself or as an object's one list, or
// else items as [ParseSteps] finds them.
func readList(reply string) []string {
	var list []string
	raw, isJSON := jsontext.Find(reply)
	var object map[string]json.RawMessage
	if json.Unmarshal(raw, &object) == nil {
		for _, member := range object {
			if member[0] == '[' && (raw[0] == '{' || string(member) > string(raw)) {
				raw = member
			}
		}
	}
	if json.Unmarshal(raw, &list) != nil {
		if list = nil; !isJSON || object == nil {
			list = steps.Split(reply)
		}
	}
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	return slices.DeleteFunc(list, func(s string) bool { return strings.Trim(s, ".…") == "" })
}
