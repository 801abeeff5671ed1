package toolcall

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
)

type parameter struct {
	name, kind string
	required   bool
	schema     json.RawMessage
	about      string
}

// parameters returns the properties of a schema, in its own order.
func parameters(schema json.RawMessage) []parameter {
	var s struct {
		Properties json.RawMessage
		Required   []string
	}
	if json.Unmarshal(schema, &s) != nil {
		return nil
	}
	var params []parameter
	dec := json.NewDecoder(bytes.NewReader(s.Properties))
	for _, err := dec.Token(); err == nil && dec.More(); {
		var (
			name json.Token
			raw  json.RawMessage
			p    struct{ Description string }
		)
		if name, err = dec.Token(); err == nil && dec.Decode(&raw) == nil {
			_ = json.Unmarshal(raw, &p) // "true" is a schema too
			_, kind := outlineOf(raw)
			params = append(params, parameter{fmt.Sprint(name), kind, slices.Contains(s.Required, fmt.Sprint(name)), raw, p.Description})
		}
	}
	return params
}

// arguments makes a JSON object of what follows a tool's name, or of its Action
// Input if isInput is set. A problem is worded for the model.
func arguments(text string, isInput bool, toolSchema json.RawMessage) (string, *prompt.Feedback) {
	params := parameters(toolSchema)
	text = strings.TrimSpace(strings.TrimPrefix(strings.TrimLeft(text, "`"), "json\n"))
	line, _, _ := strings.Cut(text, "\n")
	if i := strings.IndexByte(line, '{'); i >= 0 && strings.Trim(line[:i], "([ ") == "" {
		if raw, _ := schema.ScanJSON(text[i:]); raw != nil {
			return string(raw), nil
		}
		return text, nil // broken JSON, of which the caller tells the model
	}
	bracketed := false
	switch {
	case isInput:
		text = strings.TrimSpace(strings.TrimRight(text, "`"))
	case strings.HasPrefix(line, "[") && strings.Contains(line, "]"):
		text, bracketed = line[1:strings.LastIndexByte(line, ']')], true
	case strings.HasPrefix(line, "(") && strings.Contains(line, ")"):
		text = line[1:strings.LastIndexByte(line, ')')]
	case strings.HasPrefix(line, "(") || strings.HasPrefix(line, "["):
		return "", prompt.NewFeedback("react.problem.bracket", nil)
	default:
		text = strings.TrimRight(line, "`*")
	}
	if text = strings.TrimSpace(text); text == "" || len(params) == 0 {
		return "{}", nil
	}

	items := split(text)
	first, _, _ := strings.Cut(strings.Replace(items[0], ":", "=", 1), "=")
	byName := slices.ContainsFunc(params, func(p parameter) bool { return p.name == strings.Trim(first, `"' `) }) && first != items[0]
	if required := slices.IndexFunc(params[1:], func(p parameter) bool { return p.required }); !byName && required < 0 && (bracketed || len(params) == 1 || isInput) {
		items = []string{text} // its commas are part of it
	}
	if len(items) > len(params) {
		return "", prompt.NewFeedback("react.problem.too_many", nil)
	}
	var members []string
	for i, item := range items {
		p := params[i]
		if key, value, ok := strings.Cut(strings.Replace(item, `": `, "=", 1), "="); byName || len(items) > 1 {
			if !ok {
				key, value, ok = strings.Cut(item, ":")
			}
			if j := slices.IndexFunc(params, func(p parameter) bool { return p.name == strings.Trim(key, `"' `) }); ok && j >= 0 {
				p, item = params[j], strings.TrimSpace(value)
			}
		}
		if bare := strings.Trim(item, "<>"); bare == p.name || bare == p.kind || bare == "..." {
			return "", prompt.NewFeedback("react.problem.placeholder", prompt.Values{"value": item, "parameter": strconv.Quote(p.name)})
		}
		name, _ := json.Marshal(p.name) // a string always encodes
		members = append(members, string(name)+":"+value(item, p.kind, bracketed))
	}
	return "{" + strings.Join(members, ",") + "}", nil
}

// value writes one argument as JSON. In brackets, quotes around several words are
// kept, because to a search they mean a phrase.
func value(item, kind string, bracketed bool) string {
	n := len(item)
	quoted := n > 1 && (item[0] == '"' || item[0] == '\'') && item[n-1] == item[0] && (!bracketed || !strings.Contains(item, " "))
	if raw, _ := schema.ScanJSON("[" + item + "]"); raw != nil && (quoted || kind != "string") && len(split(item)) == 1 && json.Valid(raw[1:len(raw)-1]) {
		return string(raw[1 : len(raw)-1])
	}
	raw, _ := json.Marshal(item) // a string always encodes
	return string(raw)
}

// split splits at the commas outside quotes and brackets.
func split(text string) []string {
	var items []string
	var quote byte
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' && (i == 0 || strings.IndexByte(" =(,", text[i-1]) >= 0):
			quote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}
