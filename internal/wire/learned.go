package wire

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reasoning/reasoning/llm"
)

// This file is for clients that learn what a model takes from its refusals, since lists of
// model names go stale.

// A Mode is a model with all the settings of a request.
//
// What a refusal teaches holds for its own Mode only. The words of a refusal cannot be trusted
// to say whether a field, one value of it or a pair of them is at fault, and they may quote
// what the caller wrote. So one caller's settings never change what is sent for another's.
type Mode [sha256.Size]byte

// ModeOf returns that of a request.
func ModeOf(req llm.Request) Mode {
	hasImages := slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return len(m.Images) > 0 })
	req.Label, req.Messages = "", nil
	// Each sample of a vote has a seed of its own, and no server takes only some of these.
	if req.Seed != nil && *req.Seed >= 0 && *req.Seed <= math.MaxInt32 {
		req.Seed = new(int64(0))
	}
	digest := sha256.New()
	_ = json.NewEncoder(digest).Encode([]any{req, hasImages}) // what is no JSON is never sent
	return Mode(digest.Sum(nil))
}

// LeavesThinking reports whether req leaves it to the model whether it thinks.
func LeavesThinking(req llm.Request) bool { return req.Effort == "" && len(req.Options) == 0 }

// Learned keeps what a client knows of each K, a [Mode] or a model. The zero value is ready.
type Learned[K comparable, T any] struct {
	mu    sync.Mutex
	known map[K]T
}

// maxLearned bounds the memory of a client whose callers choose the model and the settings.
const maxLearned = 1000

// Of returns the zero T if nothing is known.
func (l *Learned[K, T]) Of(key K) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.known[key]
}

// Set replaces what is known.
func (l *Learned[K, T]) Set(key K, value T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.known == nil || len(l.known) >= maxLearned {
		l.known = map[K]T{}
	}
	l.known[key] = value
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
	saysUnknown = regexp.MustCompile(`unknown|unrecognized|unexpected|unsupported|not (support|permitted|allowed)|extra|deprecated`)
	saysValue   = regexp.MustCompile(`\bvalues?\b|invalid type|\bexpected|must |too (long|many)`)
	namesLimit  = regexp.MustCompile(`max_?(completion_|output_?)?tokens`)
	saysMost    = regexp.MustCompile(`(?:at most|> |less than or equal to|<= ?|\[\d+, |\(inclusive\) to) ?\D?(\d{3,7})\b( \(exclusive\))?`)
)

// IsOfRange reports whether r is about a value, which is the caller's mistake and must not be hidden.
func (r Refusal) IsOfRange() bool { return saysRange.MatchString(string(r)) }

// IsOfUnknown reports whether r is about a field that the server does not have. If it is about
// the value of one that it has, or does not say, that is for the caller to hear.
func (r Refusal) IsOfUnknown() bool {
	return saysUnknown.MatchString(string(r)) && !saysValue.MatchString(string(r)) && !r.IsOfRange()
}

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
