package wire

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reasoning/reasoning/llm"
)

// This file is for clients that learn what a model takes from its refusals, since lists of
// model names go stale.

// A Mode is a model at one effort, since what it takes depends on both.
type Mode struct {
	Model  string
	Effort llm.Effort
}

// ModeOf returns that of a request.
func ModeOf(req llm.Request) Mode { return Mode{Model: req.Model, Effort: req.Effort} }

// Learned keeps what a client knows of each Mode. The zero value is ready.
type Learned[T any] struct {
	mu    sync.Mutex
	known map[Mode]T
}

// maxLearned bounds the memory of a client whose callers choose the model.
const maxLearned = 1000

// Of returns the zero T for a mode of which nothing is known.
func (l *Learned[T]) Of(mode Mode) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.known[mode]
}

// Update changes what is known of a mode.
func (l *Learned[T]) Update(mode Mode, change func(*T)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.known == nil || len(l.known) >= maxLearned {
		l.known = map[Mode]T{}
	}
	known := l.known[mode]
	change(&known)
	l.known[mode] = known
}

// A Refusal is a server's objection to a request, in lower case. It is empty for any other error.
type Refusal string

// RefusalIn returns the objection that err is.
func RefusalIn(err error) Refusal {
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || e.Status < 400 || !errors.Is(e, llm.ErrBadRequest) && !errors.Is(e, llm.ErrUnsupported) {
		return ""
	}
	return Refusal(strings.ToLower(e.Param + " " + e.Message))
}

var aName = regexp.MustCompile(`[a-z_]+`)

// Names reports whether r has one of the names as a whole word.
func (r Refusal) Names(names ...string) bool {
	for _, word := range aName.FindAllString(string(r), -1) {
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
	saysRange   = regexp.MustCompile(`too large|(above|below)[ _](max|min)|(less|greater) than|between|range|at (most|least)|must be (in|<|>)`)
	saysUnknown = regexp.MustCompile(`unknown|unrecognized|unsupported|not (supported|permitted|allowed)|extra`)
	namesLimit  = regexp.MustCompile(`max_?(completion_|output_?)?tokens`)
	saysMost    = regexp.MustCompile(`(?:at most|> |less than or equal to|<= ?|\[\d+, |\(inclusive\) to) ?\D?(\d{3,7})\b( \(exclusive\))?`)
)

// IsOfRange reports whether r is about a value, which is the caller's mistake and must not be hidden.
func (r Refusal) IsOfRange() bool { return saysRange.MatchString(string(r)) }

// IsOfUnknown reports whether r is about something that the server does not have.
func (r Refusal) IsOfUnknown() bool { return saysUnknown.MatchString(string(r)) }

// MostTokens returns the highest limit on a reply that r allows, if that is below asked, and else 0.
func (r Refusal) MostTokens(asked int) int {
	m := saysMost.FindStringSubmatch(string(r))
	if m == nil || !namesLimit.MatchString(string(r)) {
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

// ParallelCalls is the option of OpenAI's that clients of the gateway send to any model.
const ParallelCalls = "parallel_tool_calls"

// LeftOut is the warning for a part of a request that the server did not get.
func LeftOut(what string) string { return "the model does not take " + what + ", so it was left out" }

// These are warnings too.
const (
	SchemaInPrompt = "the model does not enforce a schema, so it was put in the prompt"
	LeastThinking  = "the model cannot stop thinking, so it was asked to think as little as it can"
)

// Lowered is the warning for a limit on a reply that is above the model's.
func Lowered(most int) string {
	return "the model writes at most " + strconv.Itoa(most) + " tokens, so the limit was lowered"
}

// SchemaPrompt asks in words for what a server will not enforce.
func SchemaPrompt(schema []byte) string {
	return "Reply with only JSON that fits this JSON Schema: " + string(schema)
}

// WithSchemaPrompt returns messages with the [SchemaPrompt] in their system prompt.
func WithSchemaPrompt(messages []llm.Message, schema []byte) []llm.Message {
	if messages[0].Role != llm.RoleSystem {
		return append([]llm.Message{llm.System(SchemaPrompt(schema))}, messages...)
	}
	messages = slices.Clone(messages)
	messages[0].Content += "\n\n" + SchemaPrompt(schema)
	return messages
}
