package toolcall

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// This file has the ways in which models write a call.

const (
	toolName = `([\w.-]+)`
	// namespace is what some families put before the name of each tag.
	namespace = `(?:｜DSML｜|\w+:)?`
)

// headers are the syntaxes that name the tool in their markup. Arguments follow the name.
var headers = [...]func() *regexp.Regexp{
	lazy.Regexp(`^<function=` + toolName + `>?`),                                      // Qwen3-Coder, Llama
	lazy.Regexp(`^<` + namespace + `(?:invoke|function) name="` + toolName + `"\s*>`), // DeepSeek, MiniMax
	lazy.Regexp(`^<tool_call>\s*` + toolName + `\s*(?P<next>[<{]|$)`),                 // GLM
	lazy.Regexp(`^\[TOOL_CALLS\]\s*` + toolName + `\s*(?P<next>\[ARGS|\[CALL_ID|\{)`), // Mistral
	lazy.Regexp(`^(?:(?:assistant|commentary|analysis) ?)*to=functions\.` + toolName), // gpt-oss
	lazy.Regexp(`^<\|tool_call_begin\|>\s*` + toolName + `(?::\d+)?`),                 // Kimi
	lazy.Regexp(`^<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?` + toolName),           // DeepSeek V3
	lazy.Regexp(`^call:` + toolName + `(?P<next>\{)`),                                 // Gemma
	lazy.Regexp(`^>>>` + toolName + `\n(?P<next>\{)`),                                 // Functionary
}

// elements are the syntaxes that give each argument a tag of its own. Its value follows.
var elements = [...]func() *regexp.Regexp{
	lazy.Regexp(`^<parameter=([^<>]+)>`),
	lazy.Regexp(`^<` + namespace + `param(?:eter)? name="([^"]+)"(?: string="(true|false)")?\s*>`),
	lazy.Regexp(`^<arg_key>([^<>]+)</arg_key>\s*<arg_value>`),
}

var (
	// elementEnd ends an argument's value, even if its closing tag was left out.
	elementEnd = lazy.Regexp(`</` + namespace + `(?:param(?:eter)?|arg_value)>|(\n<parameter=|\n</function>)`)
	// markup is any tag or special token.
	markup = lazy.Regexp(`^(?:<[/|｜]?[\w|｜▁:.-]{1,60}>|\[/?[A-Z_]{4,30}\]|functools\b)`)
	// filler is what else may stand between a tool's name and its arguments.
	filler = lazy.Regexp("^(?:\\[CALL_ID\\]\\w+|```(?:json)?|(?:json|commentary|code)\\b)")
	// saysCall matches markup that announces or ends a call.
	saysCall = lazy.Regexp(`(?i)call|tool|function|python_|_action|invoke`)
)

// header reads markup that names a tool. If there is none, r does not move.
func (r *reader) header() (name string, ok bool) {
	for _, pattern := range headers {
		groups := r.match(pattern())
		if groups == nil {
			continue
		}
		if next := pattern().SubexpIndex("next"); next > 0 {
			r.at -= len(groups[next])
		}
		return groups[1], true
	}
	return "", false
}

// argumentsAfterHeader reads an object, or elements, or finds that the call ends without either.
func (r *reader) argumentsAfterHeader(name string) (llm.ToolCall, bool) {
	call, params := r.resolve(name)
	for {
		r.skip(blanks)
		if r.take("{") {
			var ok bool
			call.Arguments, ok = r.keywords("}", nil)
			return call, ok
		}
		if members, ok := r.elements(params); len(members) > 0 || !ok {
			call.Arguments = "{" + strings.Join(members, ",") + "}"
			return call, ok
		}
		if r.match(filler()) != nil {
			continue
		}
		tag := r.match(markup())
		if tag == nil || endsCall(tag[0]) {
			call.Arguments = "{}"
			return call, tag != nil || r.rest() == ""
		}
	}
}

func endsCall(tag string) bool {
	return strings.HasPrefix(tag, "</") && saysCall().MatchString(tag) || strings.Contains(tag, "end") || tag == "<|call|>"
}

func (r *reader) elements(params []parameter) (members []string, ok bool) {
	for {
		r.skip(blanks)
		var groups []string
		for _, pattern := range elements {
			if groups == nil {
				groups = r.match(pattern())
			}
		}
		if groups == nil {
			return members, true
		}
		end := elementEnd().FindStringSubmatchIndex(r.rest())
		if end == nil {
			r.at = len(r.text)
			return nil, false
		}
		text := strings.TrimSuffix(strings.TrimPrefix(r.rest()[:end[0]], "\n"), "\n")
		if closingLeftOut := end[2] >= 0; closingLeftOut {
			r.at += end[0]
		} else {
			r.at += end[1]
		}
		name := strings.TrimSpace(groups[1])
		isText := slices.ContainsFunc(params, func(p parameter) bool { return p.name == name && p.kind == "string" })
		members = append(members, quote(name)+":"+elementValue(text, isText || groups[len(groups)-1] == "true"))
	}
}

// elementValue returns as JSON a value that has no quotes to say whether it is text.
func elementValue(text string, isText bool) string {
	if !isText {
		literal := reader{text: strings.TrimSpace(text)}
		if value, ok := literal.value(); ok && literal.rest() == "" {
			return value
		}
	}
	return quote(text)
}

// resolve returns a call to the tool that a model means by name, and that tool's parameters.
func (r *reader) resolve(name string) (llm.ToolCall, []parameter) {
	last := name[strings.LastIndexByte(name, '.')+1:]
	name = strings.TrimPrefix(strings.TrimPrefix(name, "functions."), "default_api.")
	name = strings.ReplaceAll(name, ".", "_") // no provider takes a dot
	tool := cmp.Or(find(name, r.tools), find(last, r.tools))
	if tool == nil {
		return llm.ToolCall{Name: name}, nil
	}
	return llm.ToolCall{Name: tool.Name}, parameters(tool.Parameters)
}

func (r *reader) isOffered(call llm.ToolCall) bool { return find(call.Name, r.tools) != nil }

var (
	callOpening = lazy.Regexp(`^(print\()?([A-Za-z_][\w.-]*)(\(| ?(?:\r?\n(?:` + "```" + `\w*\r?\n)?)?\{)`)
	listOpening = lazy.Regexp(`^\[\s*[A-Za-z_][\w.-]*\(`)
)

// unmarked reads calls that need no markup: in Python, in JSON, or a name before an object.
// Even if they cannot be read in full, it returns those whose names it has seen.
func (r *reader) unmarked() (calls []llm.ToolCall, ok bool) {
	addCall := func() bool {
		call, ok := r.function()
		if call.Name != "" {
			calls = append(calls, call)
		}
		return ok
	}
	switch {
	case listOpening().MatchString(r.ahead()):
		r.take("[")
		ok = r.items("]", addCall)
	case strings.HasPrefix(r.rest(), "{"), strings.HasPrefix(r.rest(), "["):
		if value, whole := r.value(); whole {
			calls = r.callsIn([]byte(value), 0)
		}
		ok = len(calls) > 0
	default:
		ok = addCall()
	}
	return calls, ok
}

// function reads name(a=1) or name {"a": 1}.
func (r *reader) function() (call llm.ToolCall, ok bool) {
	r.skip(blanks)
	groups := r.match(callOpening())
	if groups == nil {
		return call, false
	}
	call, params := r.resolve(groups[2])
	if r.isMethod(groups[2]) {
		call.Name = groups[2]
	}
	switch {
	case groups[3] != "(":
		call.Arguments, ok = r.keywords("}", nil)
	case r.take("**{"), r.opensObjectOf(params) && r.take("{"):
		call.Arguments, ok = r.keywords("}", nil)
		ok = ok && r.take(")")
	default:
		call.Arguments, ok = r.keywords(")", params)
	}
	return call, ok && (groups[1] == "" || r.take(")"))
}

var toolsReceiver = lazy.Regexp(`^(functions?|tools?|api|default_api)\.`)

// isMethod reports whether a name only ends as a tool's does, like re.search.
func (r *reader) isMethod(name string) bool {
	return !toolsReceiver().MatchString(name) && find(strings.ReplaceAll(name, ".", "_"), r.tools) == nil
}

// opensObjectOf reports whether an object comes next that is all the arguments, and not the first.
func (r *reader) opensObjectOf(params []parameter) bool {
	probe := *r
	if !probe.take("{") {
		return false
	}
	name, _ := probe.key()
	return len(params) == 0 || slices.ContainsFunc(params, func(p parameter) bool { return p.name == name })
}

// The names that the members of a call go by in JSON.
var (
	nameKeys      = []string{"name", "tool", "tool_name", "function", "function_name", "action", "recipient_name"}
	argumentsKeys = []string{"arguments", "parameters", "args", "params", "input", "action_input", "tool_input"}
	wrapperKeys   = []string{"function", "function_call", "tool_call", "tool_calls", "tool_uses", "calls"}
)

// callsIn returns the calls that a JSON value is, or nil.
func (r *reader) callsIn(value []byte, depth int) (calls []llm.ToolCall) {
	const maxWrappers = 4
	var text string
	switch {
	case depth > maxWrappers:
	case value[0] == '{':
		return r.callsInObject(value, depth)
	case value[0] == '[':
		for _, item := range schema.Items(value) {
			inner := r.callsIn(item, depth+1)
			if inner == nil {
				return nil
			}
			calls = append(calls, inner...)
		}
	case json.Unmarshal(value, &text) == nil:
		inner := reader{text: text, tools: r.tools}
		if call, ok := inner.function(); ok && inner.rest() == "" {
			calls = append(calls, call)
		}
	}
	return calls
}

func (r *reader) callsInObject(object []byte, depth int) []llm.ToolCall {
	nameKey, name := r.nameIn(object)
	call, params := r.resolve(name)
	var arguments string
	var others []string
	for quoted, value := range schema.Items(object) {
		key := string(quoted[1 : len(quoted)-1])
		isParameter := slices.ContainsFunc(params, func(p parameter) bool { return p.name == key })
		switch {
		case value[0] != '"' && slices.Contains(wrapperKeys, key):
			return r.callsIn(value, depth+1)
		case key == nameKey:
		case arguments == "" && slices.Contains(argumentsKeys, key):
			arguments = string(value)
		case isParameter || key != "type" && key != "id":
			others = append(others, string(quoted)+":"+string(value))
		}
	}
	if name == "" {
		return r.callsByKey(object)
	}
	if arguments == "" && !r.isOffered(call) {
		return nil
	}
	call.Arguments = asObject(cmp.Or(arguments, "{"+strings.Join(others, ",")+"}"))
	return []llm.ToolCall{call}
}

// nameIn returns the member of an object that names the tool: an offered one, or else the first.
func (r *reader) nameIn(object []byte) (key, name string) {
	for quoted, value := range schema.Items(object) {
		candidate := string(quoted[1 : len(quoted)-1])
		if value[0] != '"' || !slices.Contains(nameKeys, candidate) {
			continue
		}
		text := string(value[1 : len(value)-1])
		if call, _ := r.resolve(text); r.isOffered(call) {
			return candidate, text
		}
		if name == "" {
			key, name = candidate, text
		}
	}
	return key, name
}

// callsByKey reads {"tool": {"a": 1}}.
func (r *reader) callsByKey(object []byte) (calls []llm.ToolCall) {
	for quoted, value := range schema.Items(object) {
		call, params := r.resolve(string(quoted[1 : len(quoted)-1]))
		members := reader{text: string(value)}
		if !r.isOffered(call) || !members.opensObjectOf(params) {
			return nil
		}
		call.Arguments = string(value)
		calls = append(calls, call)
	}
	return calls
}

// asObject returns the object that arguments are, or hold as a string.
func asObject(arguments string) string {
	var text string
	if json.Unmarshal([]byte(arguments), &text) != nil {
		return arguments
	}
	inner := reader{text: cmp.Or(text, "{}")}
	if value, ok := inner.value(); ok && value[0] == '{' {
		return value
	}
	return arguments
}
