package action

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/llm"
)

// Ready returns those of a reply's calls that can run now. A model that plans ahead writes
// later calls too, with a stand-in for the result of an earlier one.
func Ready(calls []llm.ToolCall, question string) []llm.ToolCall {
	const most = 16 // calls that are looked at
	if len(calls) <= 1 {
		return calls
	}
	p := plan{question: strings.ToLower(question), firstIDs: idsOf(calls[0])}
	if p.isNeedlessBefore(calls[1]) {
		calls = calls[1:]
		p.firstIDs = idsOf(calls[0])
	}
	for i, call := range calls[:min(len(calls), most)] {
		if call.Name != calls[0].Name && p.hasStandIn(call) {
			return calls[:i]
		}
	}
	return calls
}

// A plan is what the later calls of a reply are read against.
type plan struct {
	question string            // in lower case
	firstIDs map[string]string // the parameter that each ID has in the first call
}

func idsOf(call llm.ToolCall) map[string]string {
	var arguments map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // the tool will say what is wrong
	parameters := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		id, _ := arguments[name].(string)
		isCode := id != "" && aCode.FindString(id) == id
		if isCode || isID(name) && strings.ContainsFunc(id, unicode.IsLetter) {
			parameters[id] = name
		}
	}
	return parameters
}

// blank matches words in brackets, such as [product_price] or <the ID>, but not the index in rows[key].
var blank = regexp.MustCompile(`(?:^|[^\w\])])(\[[A-Za-z][\w' ]{2,60}\]|<[A-Za-z]+[_ ][\w' ]{1,60}>)`)

func (p plan) hasStandIn(call llm.ToolCall) bool {
	var arguments map[string]any
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil {
		return p.hasBlank(call.Arguments)
	}
	for name, value := range arguments {
		text, isText := value.(string)
		if !isText {
			continue
		}
		if p.reusesID(text, name) || p.hasBlank(text) || describesValue(text, name) && !p.isGiven(text) {
			return true
		}
	}
	return false
}

func (p plan) isGiven(text string) bool { return strings.Contains(p.question, strings.ToLower(text)) }

func (p plan) mentions(word string) bool { return word != "id" && p.isGiven(word) }

func (p plan) hasBlank(text string) bool {
	found := blank.FindStringSubmatch(text)
	return found != nil && !p.isGiven(found[1])
}

// reusesID reports whether id is that of the first call, as a thing of another kind.
func (p plan) reusesID(id, parameter string) bool {
	first, isReused := p.firstIDs[id]
	return isReused && isID(parameter) && first != parameter && !namesAs(p.question, id, parameter)
}

// isNeedlessBefore reports whether the first call takes an ID for what it is not, and the second
// for what the question says that it is.
func (p plan) isNeedlessBefore(second llm.ToolCall) bool {
	for id, parameter := range idsOf(second) {
		first, isReused := p.firstIDs[id]
		if isReused && namesAs(p.question, id, parameter) && !slices.ContainsFunc(wordsOf(first), p.mentions) {
			return true
		}
	}
	return false
}

// describesValue reports whether text says what a parameter's value is to be, as "the member's card" does.
func describesValue(text, parameter string) bool {
	words := wordsOf(text)
	isAbout := func(word string) bool { return slices.Contains(words, word) }
	return len(text) < 100 && !strings.ContainsFunc(text, unicode.IsDigit) &&
		(isAbout("result") || isAbout("previous") || slices.ContainsFunc(wordsOf(parameter), isAbout))
}
