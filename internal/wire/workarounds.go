package wire

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/llm"
)

// This file is for clients that learn what a model takes from its refusals, since lists of
// model names go stale.

// Workarounds keeps what refusals have taught a client, as values of T.
//
// A workaround about a field holds only for the value that was refused. The words of a refusal cannot
// be trusted to say whether all values are at fault, and one caller's value must never change what
// is sent for another's. The zero value is ready.
type Workarounds[T any] struct{ known store.Cache[Key, T] }

// Scopes has a T for each set of requests that a workaround can hold for.
type Scopes[T any] struct {
	// Model is all requests to one model.
	Model T
	// Shape is those with one effort that use the same features, such as tools and images.
	Shape T
	// The others are those with one value of a field. Sampling is the temperature with top_p.
	Sampling, Seed, Stop, MaxTokens, Schema T
}

func (s *Scopes[T]) all() []*T {
	return []*T{&s.Model, &s.Shape, &s.Sampling, &s.Seed, &s.Stop, &s.MaxTokens, &s.Schema}
}

// Recall returns what was last remembered in each scope of req. A client takes from each T only
// the workarounds that belong to that scope.
func (l *Workarounds[T]) Recall(req llm.Request) (known Scopes[T]) {
	keys := keysOf(req)
	for i, key := range keys.all() {
		*known.all()[i] = l.known.Of(*key)
	}
	return known
}

// Remember keeps what has made req succeed.
func (l *Workarounds[T]) Remember(req llm.Request, workarounds T) {
	keys := keysOf(req)
	for _, key := range keys.all() {
		l.known.Set(*key, workarounds)
	}
}

func keysOf(req llm.Request) Scopes[Key] {
	// Each sample of a vote has a seed of its own, and no server takes only some of these.
	if req.Seed != nil && *req.Seed >= 0 && *req.Seed <= math.MaxInt32 {
		req.Seed = new(int64(0))
	}
	shape := shapeOf(req)
	return Scopes[Key]{
		Model:     KeyOf(req.Model),
		Shape:     shape,
		Sampling:  KeyOf(req.Model, "sampling", req.Temperature, req.TopP, req.Effort, runstate.HasThinkingOption(req)),
		Seed:      KeyOf(req.Model, "seed", req.Seed),
		Stop:      KeyOf(req.Model, "stop", req.Stop),
		MaxTokens: KeyOf(req.Model, "limit", req.MaxTokens),
		Schema:    KeyOf(shape, []byte(req.Schema)),
	}
}

// shapeOf tells apart the features that a server may take alone and refuse together.
func shapeOf(req llm.Request) Key {
	hasImages := slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return len(m.Images) > 0 })
	features := []bool{len(req.Tools) > 0, req.ToolChoice != "", len(req.Schema) > 0, hasImages, req.LogProbs > 0}
	return KeyOf(req.Model, req.Effort, features, slices.Sorted(maps.Keys(req.Options)))
}

// A Key stands for some values, whatever their size.
type Key [sha256.Size]byte

// KeyOf returns that of the values.
func KeyOf(values ...any) Key {
	data, _ := json.Marshal(values) // what is no JSON is never sent
	return sha256.Sum256(data)
}

// Mentions reports whether any text of req, in lower case, has the words. A refusal with those
// may only be quoting it.
func Mentions(req llm.Request, words *regexp.Regexp) bool {
	var decoded any
	data, _ := json.Marshal(req) // it has been sent
	_ = json.Unmarshal(data, &decoded)
	return words.MatchString(strings.ToLower(fmt.Sprint(decoded))) // without the escapes of JSON
}

// LeavesThinking reports whether req leaves it to the model whether it thinks.
func LeavesThinking(req llm.Request) bool {
	return req.Effort == "" && !runstate.HasThinkingOption(req)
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

// MayRefuseLogProbs reports whether req is worth sending again without its LogProbs. The Engine asks for
// those by itself, so they must never be why a call fails, whatever the words of the refusal. OpenAI's is a 403.
func MayRefuseLogProbs(req llm.Request, err error) bool {
	e, ok := errors.AsType[*llm.Error](err)
	return ok && req.LogProbs > 0 && (RefusalIn(err) != "" || e.Status == http.StatusForbidden)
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
