package gateway

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// This file offers the tools of the Responses API to a model, which knows only functions.

// A responsesTool is a function, a custom tool that takes plain text, a namespace of those,
// or a tool that the vendor would run.
type responsesTool struct {
	llm.ToolSpec
	Type   string
	Tools  []responsesTool
	Format struct{ Syntax, Definition string }
}

// A clientTool is how a client knows one of the functions that the model is offered.
type clientTool struct {
	namespace, name string
	isCustom        bool
}

// function returns the name under which the model knows t.
func (t clientTool) function() string {
	if t.namespace == "" || t.namespace == "functions" {
		return t.name
	}
	name := t.namespace + "__" + t.name
	if !toolcall.ValidName(name) { // it is too long
		digest := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%.54s_%x", t.name, digest[:4])
	}
	return name
}

// A toolset gathers those of one request.
type toolset struct {
	specs      []llm.ToolSpec
	byFunction map[string]clientTool
	hosted     []string // the types of those that the vendor would run
}

// textInput holds the text that a custom tool takes.
type textInput struct {
	Input *string `json:"input"`
}

var textInputSchema = json.RawMessage(`{"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}`)

func (s *toolset) add(namespace string, tools []responsesTool) {
	for _, t := range tools {
		switch t.Type {
		case "namespace":
			s.add(t.Name, t.Tools)
			continue
		case "custom":
			t.Parameters = textInputSchema
			if f := t.Format; f.Definition != "" {
				t.Description += "\n\nThe input follows this grammar (" + f.Syntax + "):\n" + f.Definition
			}
		case "", "function":
			if !wire.Present(t.Parameters) {
				t.Parameters = nil
			}
		default:
			s.hosted = append(s.hosted, t.Type)
			continue
		}
		known := clientTool{namespace: namespace, name: t.Name, isCustom: t.Type == "custom"}
		t.Name = known.function()
		if _, isOffered := s.byFunction[t.Name]; !isOffered {
			s.specs, s.byFunction[t.Name] = append(s.specs, t.ToolSpec), known
		}
	}
}

// offered returns the functions. An agent that has some goes on without the vendor's tools. A request
// with no others is made for their sake, so it is refused.
func (s *toolset) offered(x *exchange) ([]llm.ToolSpec, error) {
	if s.hosted != nil && s.specs == nil {
		return nil, errToolType(s.hosted[0])
	}
	if s.hosted != nil {
		x.warnings = append(x.warnings, "tools that a vendor would run were left out: "+textutil.Line(strings.Join(s.hosted, ", "), 200))
	}
	return s.specs, nil
}

// inputOf returns the text in the arguments of a call to a custom tool. A model may write it bare.
func inputOf(call llm.ToolCall) string {
	var in textInput
	if json.Unmarshal([]byte(call.Arguments), &in) != nil || in.Input == nil {
		return call.Arguments
	}
	return *in.Input
}
