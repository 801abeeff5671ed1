package toolcall

import (
	"encoding/json"
	"errors"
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

	made    []madeCall
	effects int // how many of those have a side effect
	// The first result of each tool shows the model its shape, and its first error what not to try.
	findings []string
	shown    map[shownKey]bool
	// effectsProgram is the latest program that had a side effect of its own.
	effectsProgram string

	present presentProgram
}

type presentProgram struct {
	unclaimed        map[madeKey][]madeCall // the earlier calls that it has not come to
	unclaimedEffects map[string]int         // how many of those have a side effect, by tool
	effectsPassed    int
	hasResult        bool
	hasOwnEffect     bool
}

type shownKey struct {
	tool   string
	failed bool
}

// A madeKey finds a call. What a read-only tool has said holds only until the next side effect.
type madeKey struct {
	call         schema.CallKey
	afterEffects int // zero for a side effect
}

type madeCall struct {
	key          madeKey
	tool, result string
	effectNumber int // from 1, and zero if it has no side effect
}

func keyOf(call llm.ToolCall, hasSideEffect bool, effects int) madeKey {
	if hasSideEffect {
		effects = 0
	}
	return madeKey{schema.KeyOfCall(call.Name, call.Arguments), effects}
}

// BeginProgram comes before each program.
func (p *ProgramCalls) BeginProgram() {
	if p.shown == nil {
		p.shown = map[shownKey]bool{}
	}
	p.present = presentProgram{unclaimed: map[madeKey][]madeCall{}, unclaimedEffects: map[string]int{}}
	for _, call := range p.made {
		p.present.unclaimed[call.key] = append(p.present.unclaimed[call.key], call)
		if call.effectNumber > 0 {
			p.present.unclaimedEffects[call.tool]++
		}
	}
}

// Earlier returns the result of a call that an earlier program has made. The error is for a call that must
// not be made, since it may be one of those side effects in other words.
func (p *ProgramCalls) Earlier(call llm.ToolCall, hasSideEffect bool) (result string, isMade bool, err error) {
	now := &p.present
	key := keyOf(call, hasSideEffect, now.effectsPassed)
	same := now.unclaimed[key]
	if len(same) == 0 {
		if now.unclaimedEffects[call.Name] > 0 {
			err = errors.New(p.Prompts.Render("program.tools.reworded", prompt.Values{"name": call.Name}))
		}
		return "", false, err
	}
	now.unclaimed[key], now.hasResult = same[1:], true
	if hasSideEffect {
		now.unclaimedEffects[call.Name]--
		now.effectsPassed = max(now.effectsPassed, same[0].effectNumber)
	}
	return same[0].result, true, nil
}

// Add notes a call that has just been made.
func (p *ProgramCalls) Add(call llm.ToolCall, result Result, hasSideEffect bool) {
	if !result.Failed {
		made := madeCall{key: keyOf(call, hasSideEffect, p.effects), tool: call.Name, result: result.Text}
		if hasSideEffect {
			p.effects++
			made.effectNumber, p.present.effectsPassed, p.present.hasOwnEffect = p.effects, p.effects, true
		}
		p.made, p.present.hasResult = append(p.made, made), true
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
func (p *ProgramCalls) HasResult() bool { return p.present.hasResult }

// Findings tells the model what is known after a program has failed. It shows a program only if that has had side
// effects, which the next one has to repeat as they were.
func (p *ProgramCalls) Findings(program, problem string) string {
	if p.present.hasOwnEffect {
		p.effectsProgram, p.present.hasOwnEffect = program, false
	}
	text := p.Prompts.Render("program.tools.findings", prompt.Values{"calls": strings.Join(p.findings, ""), "problem": problem})
	if p.effectsProgram != "" {
		text += p.Prompts.Render("program.tools.earlier", prompt.Values{"program": p.effectsProgram})
	}
	return text
}

// NameArguments makes an object of what a program has passed, where its meaning is plain. A lone value is for
// the only parameter. A record that stands where a plain value belongs gives its only member, or that of the same name.
// A number where a string belongs gives its digits, since a result such as 94107 reaches a program as a number.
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
		var number json.Number
		if value := named[p.name]; p.kind == "string" && json.Unmarshal(value, &number) == nil && number != "" {
			named[p.name] = json.RawMessage(`"` + number + `"`)
		}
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
