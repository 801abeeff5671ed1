package toolcall

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// ProgramCalls keeps the calls that have succeeded in the programs of one task. A program that fails is written
// again from its start, and the new one is given those results, so that no side effect is repeated.
type ProgramCalls struct {
	Prompts prompt.Renderer

	made     []madeCall
	shown    map[shownKey]bool
	findings []string // the first result of each tool shows its shape, and its first error what not to try
	// The rest is about the present program.
	unclaimed        map[schema.CallKey][]madeCall // the earlier calls that it has not come to
	unclaimedEffects map[string]int                // how many of those have a side effect, by tool
	hasResult        bool
}

type shownKey struct {
	tool   string
	failed bool
}

type madeCall struct {
	llm.ToolCall
	result        string
	hasSideEffect bool
}

// BeginProgram comes before each program.
func (p *ProgramCalls) BeginProgram() {
	if p.shown == nil {
		p.shown = map[shownKey]bool{}
	}
	p.unclaimed, p.unclaimedEffects, p.hasResult = map[schema.CallKey][]madeCall{}, map[string]int{}, false
	for _, call := range p.made {
		key := schema.KeyOfCall(call.Name, call.Arguments)
		p.unclaimed[key] = append(p.unclaimed[key], call)
		if call.hasSideEffect {
			p.unclaimedEffects[call.Name]++
		}
	}
}

// Earlier returns the result of a call that an earlier program has made. The error is for a call that must
// not be made, since it may be one of those side effects in other words.
func (p *ProgramCalls) Earlier(call llm.ToolCall) (result string, isMade bool, err error) {
	key := schema.KeyOfCall(call.Name, call.Arguments)
	same := p.unclaimed[key]
	if len(same) == 0 {
		if p.unclaimedEffects[call.Name] > 0 {
			err = errors.New(p.Prompts.Render("program.tools.reworded", prompt.Values{"name": call.Name}))
		}
		return "", false, err
	}
	p.unclaimed[key], p.hasResult = same[1:], true
	if same[0].hasSideEffect {
		p.unclaimedEffects[call.Name]--
	}
	return same[0].result, true, nil
}

// Add notes a call that has just been made.
func (p *ProgramCalls) Add(call llm.ToolCall, result Result, hasSideEffect bool) {
	if !result.Failed {
		p.made, p.hasResult = append(p.made, madeCall{call, result.Text, hasSideEffect}), true
	}

	const shownBytes = 300
	if key := (shownKey{call.Name, result.Failed}); !p.shown[key] {
		p.shown[key] = true
		p.findings = append(p.findings, p.Prompts.Render("program.tools.result", prompt.Values{
			"call":   functionName(call.Name) + "(" + p.Prompts.Clip(call.Arguments, shownBytes) + ")",
			"result": p.Prompts.Clip(result.Text, shownBytes),
		}))
	}
}

// HasResult reports whether the present program has got a result from any tool.
func (p *ProgramCalls) HasResult() bool { return p.hasResult }

// Findings tells the model what is known after a program has failed. It shows the program only if side
// effects have happened, which the next one has to repeat as they were.
func (p *ProgramCalls) Findings(program, problem string) string {
	text := p.Prompts.Render("program.tools.findings", prompt.Values{"calls": strings.Join(p.findings, ""), "problem": problem})
	if slices.ContainsFunc(p.made, func(call madeCall) bool { return call.hasSideEffect }) {
		text += p.Prompts.Render("program.tools.earlier", prompt.Values{"program": program})
	}
	return text
}

// NameArguments makes an object of what a program has passed, where its meaning is plain. A lone value is for
// the only parameter. A record that stands where a plain value belongs gives its only member, or that of the same name.
func NameArguments(toolSchema, passed json.RawMessage) string {
	params := parameters(toolSchema)
	var named map[string]json.RawMessage
	if json.Unmarshal(passed, &named) != nil {
		if len(params) != 1 {
			return string(passed)
		}
		named = map[string]json.RawMessage{params[0].name: passed}
	}

	for _, p := range params {
		var record map[string]json.RawMessage
		if p.kind == "" || p.kind == "object" || json.Unmarshal(named[p.name], &record) != nil {
			continue
		}
		for name, value := range record {
			if name == p.name || len(record) == 1 {
				named[p.name] = value
			}
		}
	}
	arguments, _ := textutil.MarshalJSON(named) // its members are JSON already
	return string(arguments)
}
