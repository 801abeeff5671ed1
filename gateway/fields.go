package gateway

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// This file reads what the requests of the APIs have in common.

// A stringList is a JSON string or a list of them.
type stringList []string

func (l *stringList) UnmarshalJSON(data []byte) error {
	var one string
	if data[0] == '"' && json.Unmarshal(data, &one) == nil {
		*l = stringList{one}
		return nil
	}
	if json.Unmarshal(data, (*[]string)(l)) != nil {
		return errors.New("stop must be a string or a list of strings")
	}
	return nil
}

// A wholeNumber may be written as 128.0, as clients do whose numbers are all floats.
type wholeNumber int64

func (n *wholeNumber) UnmarshalJSON(data []byte) error {
	whole, fraction, _ := bytes.Cut(data, []byte("."))
	if len(bytes.Trim(fraction, "0")) == 0 {
		data = whole
	}
	return json.Unmarshal(data, (*int64)(n))
}

// A tool is declared alike in Ollama's API and for chat completions.
type tool struct {
	Type     string
	Function llm.ToolSpec
}

func specsOf(tools []tool) (specs []llm.ToolSpec, err error) {
	for _, t := range tools {
		if t.Type != "" && t.Type != "function" {
			return nil, errToolType(t.Type)
		}
		if string(t.Function.Parameters) == "null" {
			t.Function.Parameters = nil
		}
		specs = append(specs, t.Function)
	}
	return specs, nil
}

func errToolType(kind string) error {
	return badRequest("the gateway cannot honour a tool of the type %s, but only those of the type function; leave it out", textutil.Line(kind, 60))
}

// toolChoiceOf reads that of either of OpenAI's APIs.
func toolChoiceOf(raw json.RawMessage) (choice string, err error) {
	var named struct {
		Name     string
		Function struct{ Name string }
	}
	switch {
	case raw == nil || string(raw) == `"auto"` || json.Unmarshal(raw, &choice) == nil:
		return choice, nil
	case json.Unmarshal(raw, &named) != nil || named.Name+named.Function.Name == "":
		return "", badRequest("tool_choice must be auto, none, required, or name a function")
	}
	return cmp.Or(named.Function.Name, named.Name), nil
}

// schemaOf returns that of a format of the given type. Where names the member that has it.
func schemaOf(where, kind string, schema json.RawMessage) (json.RawMessage, error) {
	switch {
	case kind == "" || kind == "text":
		return nil, nil
	case kind == "json_object":
		return anyObject, nil
	case kind != "json_schema" || len(schema) == 0:
		return nil, badRequest("%s must be of the type text, json_object, or json_schema with a schema", where)
	}
	return schema, nil
}

// withCallIDs returns m with an ID for each call that has none.
func withCallIDs(m llm.Message) llm.Message {
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i := range m.ToolCalls {
		m.ToolCalls[i].ID = cmp.Or(m.ToolCalls[i].ID, "call_"+rand.Text())
	}
	return m
}

func roleOf(i int, name string) (llm.Role, error) {
	switch role := llm.Role(name); role {
	case llm.RoleSystem, llm.RoleUser, llm.RoleAssistant, llm.RoleTool:
		return role, nil
	case "developer":
		return llm.RoleSystem, nil
	}
	return "", badRequest("message %d needs the role system, developer, user, assistant or tool", i)
}

var anyObject = json.RawMessage(`{"type":"object"}`)
