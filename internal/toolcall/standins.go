package toolcall

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// Ready returns those of a reply's calls that can run now. A model that plans ahead writes
// later calls too, with a stand-in for the result of an earlier one. Told is what it was sent.
func Ready(calls []llm.ToolCall, question string, told []llm.Message) []llm.ToolCall {
	const most = 16 // calls that are looked at
	if len(calls) <= 1 {
		return calls
	}
	p := plan{question: strings.ToLower(question), told: told, firstIDs: idsOf(calls[0])}
	if p.isNeedless(calls[0], calls[1]) {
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
	question string // in lower case
	told     []llm.Message
	firstIDs map[string]string // the parameter that each ID has in the first call
}

func idsOf(call llm.ToolCall) map[string]string {
	var arguments map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // the tool will say what is wrong
	parameters := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		id, _ := arguments[name].(string)
		isCode := id != "" && aCode().FindString(id) == id
		if isCode || isID(name) && strings.ContainsFunc(id, unicode.IsLetter) {
			parameters[id] = name
		}
	}
	return parameters
}

// blank matches words in brackets, such as [product_price] or <the ID>, but not the index in rows[key].
var blank = lazy.Regexp(`(?:^|[^\w\])])(\[[A-Za-z][\w' ]{2,60}\]|<[\w' ]{0,60}(?:_|(?i:\bid\b|result))[\w' ]{0,60}>)`)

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
		isDescription := describesValue(text, name) && !p.isGiven(text)
		if isDescription || p.reusesID(text, name) || p.isBlank(text) || p.isInvented(text) {
			return true
		}
	}
	return false
}

func (p plan) isGiven(text string) bool { return strings.Contains(p.question, strings.ToLower(text)) }

var wordAndNumber = lazy.Regexp(`^[A-Za-z][A-Za-z_-]{0,30}\d{1,30}$`)

// isInvented reports whether a value is a code that nobody has given, such as order_123.
func (p plan) isInvented(value string) bool {
	isIn := func(m llm.Message) bool { return strings.Contains(m.Content, value) }
	return wordAndNumber().MatchString(value) && !p.isGiven(value) && !slices.ContainsFunc(p.told, isIn)
}

// mentions reports whether the question has the first word of a name.
func (p plan) mentions(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && p.isGiven(words[0])
}

func (p plan) hasBlank(text string) bool {
	found := blank().FindStringSubmatch(text)
	return found != nil && !p.isGiven(found[1])
}

// isBlank reports whether a value has no words but those of its blanks, as "[price] * 16" has.
func (p plan) isBlank(value string) bool {
	return p.hasBlank(value) && len(wordsOf(blank().ReplaceAllString(value, ""))) == 0
}

// reusesID reports whether id is that of the first call, as a thing of another kind.
func (p plan) reusesID(id, parameter string) bool {
	first, isReused := p.firstIDs[id]
	return isReused && isID(parameter) && first != parameter && !namesAs(p.question, id, parameter)
}

// isNeedless reports whether the first call, which nobody has asked for, takes an ID for what it is
// not, and the second for what the question says that it is.
func (p plan) isNeedless(first, second llm.ToolCall) bool {
	for id, parameter := range idsOf(second) {
		mistaken := p.firstIDs[id]
		namesKind := isID(mistaken) && len(wordsOf(mistaken)) > 1
		if namesKind && namesAs(p.question, id, parameter) && !p.mentions(mistaken) && !p.mentions(first.Name) {
			return true
		}
	}
	return false
}

var saysEarlierResult = lazy.Regexp(`(?i)\b(result|output)[_ ](of|from)|^result$|previous[_ ](step|call|result|action)`)

// describesValue reports whether text says what a parameter's value is to be, as "the member's card" does.
func describesValue(text, parameter string) bool {
	if len(text) >= 100 || strings.ContainsFunc(text, unicode.IsDigit) {
		return false
	}
	words := wordsOf(text)
	isAbout := func(word string) bool { return slices.Contains(words, word) }
	isName := !slices.Contains(words, "id") && strings.ContainsFunc(text, unicode.IsUpper)
	return saysEarlierResult().MatchString(text) || !isName && slices.ContainsFunc(wordsOf(parameter), isAbout)
}

// aCode matches a code, such as SKU-591.
var aCode = lazy.Regexp(`\b[A-Za-z]{1,10}[-_]?\d{2,30}\b`)

// namesAs reports whether a question says what an ID is, as "order ORD-7" does for order_id.
func namesAs(question, id, parameter string) bool {
	words := wordsOf(parameter)
	return len(words) > 0 && strings.Contains(strings.ToLower(question), strings.ToLower(words[0]+" "+id))
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

func isID(parameter string) bool { return slices.Contains(wordsOf(parameter), "id") }
