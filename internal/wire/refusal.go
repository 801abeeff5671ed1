package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/llm"
)

// This file reads what a server objects to.

// A Refusal is a server's objection to a request, in lower case. It is empty for any other error.
type Refusal string

// refusalIn returns the objection that err is.
func refusalIn(err error) Refusal {
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || e.Status < 400 || !errors.Is(e, llm.ErrBadRequest) && !errors.Is(e, llm.ErrUnsupported) {
		return ""
	}
	return Refusal(strings.ToLower(e.Param + " " + e.Message))
}

var aName = lazy.Regexp(`[a-z_]+`)

// Names reports whether r has one of the names as a whole word.
func (r Refusal) Names(names ...string) bool {
	for _, word := range aName().FindAllString(string(r), -1) {
		for _, name := range names {
			if word == name {
				return true
			}
		}
	}
	return false
}

// Says reports whether r has a phrase.
func (r Refusal) Says(phrase string) bool { return strings.Contains(string(r), phrase) }

var (
	saysRange   = lazy.Regexp(`too large|(above|below)[ _](max|min)|(less|greater) than|between|range|at (most|least)|must be (in|<|>)`)
	saysUnknown = lazy.Regexp(`unknown|unrecognized|unexpected|unsupported|not (support|permitted|allowed|enabled)|extra|deprecated`)
	saysValue   = lazy.Regexp(`\bvalues?\b|invalid type|\bexpected|must |too (long|many)`)
	namesLimit  = lazy.Regexp(`max_?(completion_|output_?)?tokens`)
	saysMost    = lazy.Regexp(`(?:at most|> |less than or equal to|<= ?|\[\d+, |\(inclusive\) to) ?\D?(\d{3,7})\b( \(exclusive\))?`)
)

// IsOfRange reports whether r is about a value, which is the caller's mistake and must not be hidden.
func (r Refusal) IsOfRange() bool { return saysRange().MatchString(string(r)) }

// IsOfUnknown reports whether r is about a field that the server does not have. If it is about
// the value of one that it has, or does not say, that is for the caller to hear.
func (r Refusal) IsOfUnknown() bool {
	return saysUnknown().MatchString(string(r)) && !saysValue().MatchString(string(r)) && !r.IsOfRange()
}

// mostTokens returns the highest limit on a reply that r allows, if that is below asked, and else 0.
func (r Refusal) mostTokens(asked int) int {
	m := saysMost().FindStringSubmatch(string(r))
	if m == nil || !namesLimit().MatchString(string(r)) {
		return 0
	}
	most, _ := strconv.Atoi(m[1]) // it is a few digits
	if isExclusive := m[2] != ""; isExclusive {
		most--
	}
	if most >= asked {
		return 0
	}
	return most
}

// IsOfSchema reports whether r is about the schema of a reply, or the field that has it.
func (r Refusal) IsOfSchema() bool {
	return r.Names("response_format", "json_schema", "json_object", "schema", "grammar")
}

// Mentions reports whether any text of req, in lower case, has the words. A refusal with those
// may only be quoting it.
func Mentions(req llm.Request, words *regexp.Regexp) bool {
	var decoded any
	data, _ := json.Marshal(req) // it has been sent
	_ = json.Unmarshal(data, &decoded)
	return words.MatchString(strings.ToLower(fmt.Sprint(decoded))) // without the escapes of JSON
}
