package gateway

import (
	"encoding/json"
	"errors"

	"github.com/reasoning/reasoning/llm"
)

// This file reads what the requests of both APIs have in common.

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

// A tool is declared alike in both APIs.
type tool struct {
	Type     string
	Function llm.ToolSpec
}

func specsOf(tools []tool) (specs []llm.ToolSpec, err error) {
	for _, t := range tools {
		if t.Type != "" && t.Type != "function" {
			return nil, badRequest("only tools of the type function can be passed on")
		}
		if string(t.Function.Parameters) == "null" {
			t.Function.Parameters = nil
		}
		specs = append(specs, t.Function)
	}
	return specs, nil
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

// optionsOf returns the members that are set and have no field in a Request.
func optionsOf(members map[string]json.RawMessage, taken []string) (options map[string]any) {
	for name, value := range members {
		if !listed(taken, name) && string(value) != "null" {
			if options == nil {
				options = map[string]any{}
			}
			options[name] = value
		}
	}
	return options
}

var anyObject = json.RawMessage(`{"type":"object"}`)
