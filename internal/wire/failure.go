package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/llm"
)

var remedies = map[error]string{
	llm.ErrAuth:             "check the API key, and that it may use this model",
	llm.ErrQuota:            "add credit or raise the limit with the provider; retrying will not help",
	llm.ErrRateLimit:        "make fewer calls at once, or bound them with llm.WithLimit",
	llm.ErrContextOverflow:  "shorten the input or history, lower MaxTokens, or use a larger context",
	llm.ErrUnknownModel:     "check the model's name against the server's list",
	llm.ErrUnreachable:      "check Config.BaseURL, and that the server is running",
	llm.ErrUnavailable:      "try again later, or look at the server's log",
	llm.ErrBadRequest:       "change what the server objects to",
	llm.ErrUnsupported:      "use another model, or leave that part out",
	llm.ErrToolsUnsupported: "use a model with tool calls, or turn them on in the server",
	llm.ErrReplyTooLarge:    "set MaxTokens, or raise Config.MaxReplyBytes",
}

// What servers say, matched against the whole body in lower case. The word
// "quota" alone proves nothing: Gemini uses it for per-minute limits.
var (
	saysQuota = regexp.MustCompile(`insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|` +
		`"quotaid"\s*:\s*"[^"]*perday|spend limit`)
	saysOverflow = regexp.MustCompile(`context_length_exceeded|maximum context length|exceeds the context (window|length)|` +
		`exceed_context_size_error|exceeds the available context size|prompt is too long|` +
		`input token count.*exceeds the maximum|longer than the context length|context size has been exceeded|` +
		`context shift is disabled|prompt too long|exceeded max context length|contextwindowexceeded|` +
		`maximum model length|context length is only|too long to fit into the model|input is too long|` +
		`is too long and exceeds limit|exceed context limit`)
	// A request that is larger than a whole minute's tokens comes as a rate limit.
	saysTooLarge   = regexp.MustCompile(`request too large`)
	saysModeration = regexp.MustCompile(`moderation|flagged|guardrail|content.?(policy|filter)`)
	saysRepetition = regexp.MustCompile(`token repeat limit`)
	saysAuth       = regexp.MustCompile(`invalid_api_key|api[ _]key[ _](not valid|invalid|expired)|pass a valid api key|` +
		`invalid authorization header|authentication_error`)
	saysRateLimit   = regexp.MustCompile(`rate_limit|slow_down|resource_exhausted`)
	saysBadRequest  = regexp.MustCompile(`invalid_request_error|invalid_prompt`)
	saysNoTools     = regexp.MustCompile(`not support tools|enable-auto-tool-choice|requires --jinja|no endpoints found that support tool`)
	saysUnsupported = regexp.MustCompile(`does not support (thinking|image|vision|multimodal|chat)|required for image input|` +
		`image input is not supported|image_url is only supported|support image input`)
	saysNoModel = regexp.MustCompile(`model_not_found|deploymentnotfound|not a valid model|model not exist|` +
		`(model\b|"models/)[^\n]{0,120}(not found|does not exist)|unknown model|invalid model|"message"\s*:\s*"model: `)
	// Ollama spells a model's name out in full, which its user never does.
	modelPrefix = regexp.MustCompile(`^\S+/library/`)
	retryDelay  = regexp.MustCompile(`"retrydelay"\s*:\s*"([\d.]+)s"`)
)

// ErrRepetition is in the error with which Ollama cuts off a model that repeats one token.
// What was written until then is a reply that is cut off.
var ErrRepetition = errors.New("the model repeats one token")

// Failure types a server's error. An error that came with status 200, or inside
// a stream, has status 0 and may carry its status as its code.
func Failure(status int, header http.Header, body []byte) *llm.Error {
	e := &llm.Error{Status: status}
	describe(e, body, 0)
	if code, err := strconv.Atoi(e.Code); err == nil && status == 0 && code >= 400 && code < 600 {
		status = code
	}
	e.Message = modelPrefix.ReplaceAllString(e.Message, "")
	text := strings.ToLower(string(body))
	switch {
	case reply.SaysBadCall(e.Message): // it quotes the model, and the same request would fail again
		e.Kind, e.Remedy = llm.ErrUnavailable, "ask the model again in other words, or use one that is better at tool calls"
	case saysRepetition.MatchString(text):
		e.Kind, e.Err = llm.ErrUnavailable, ErrRepetition
	case status == 429 && saysTooLarge.MatchString(text):
		e.Kind, e.Remedy = llm.ErrContextOverflow, "shorten the input or lower MaxTokens, or have the account's limit on tokens raised"
	case status == 403 && saysModeration.MatchString(text):
		e.Kind, e.Remedy = llm.ErrBadRequest, "change the input, or use a model without moderation"
	case status == 402 || saysQuota.MatchString(text):
		e.Kind = llm.ErrQuota
	case status == 429 || status == 0 && saysRateLimit.MatchString(text):
		e.Kind, e.Retryable = llm.ErrRateLimit, true
	case status == 413 || saysOverflow.MatchString(text):
		e.Kind = llm.ErrContextOverflow
	case status < 500 && e.Param == "" && isAboutAccount(e.Message, text):
		e.Kind = llm.ErrQuota
	case status == 401 || status == 403 || saysAuth.MatchString(text):
		e.Kind = llm.ErrAuth
	case saysNoTools.MatchString(text):
		e.Kind = llm.ErrToolsUnsupported
	case saysUnsupported.MatchString(text):
		e.Kind = llm.ErrUnsupported
	case status < 500 && saysNoModel.MatchString(text):
		e.Kind = llm.ErrUnknownModel
	case status == 404 || status == 405:
		e.Kind, e.Remedy = llm.ErrBadRequest, "check the path of Config.BaseURL, and the model's name"
	case status >= 300 && status < 400:
		e.Kind, e.Remedy = llm.ErrBadRequest, "set Config.BaseURL to the new address"
		e.Message = "redirected to " + header.Get("Location")
	case status == 408 || status == 409 || status >= 500 || status == 0 && !saysBadRequest.MatchString(text):
		e.Kind, e.Retryable = llm.ErrUnavailable, true
	default:
		e.Kind = llm.ErrBadRequest
	}
	if should, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil {
		e.Retryable = should
	}
	e.RetryAfter = retryAfter(header, text)
	return e
}

// An account's trouble has no status of its own, and each vendor words it otherwise. What the
// wordings share is a clause with something that an account has, and a state that it is in.
var (
	accountPart = regexp.MustCompile(`\b(account|organi[sz]ation|billing|payment|subscription|credits?|balance|funds|` +
		`budget|quota|spend(ing)?|(key|usage|daily|weekly|monthly) limits?)\b`)
	accountState = regexp.MustCompile(`\b(exceeded|reached|exhausted|depleted|used (all|up)|out of|insufficient|not enough|` +
		`too low|negative|overdue|unpaid|arrears|good standing|suspended|disabled|restricted|expired|inactive|not active)\b`)
	// ofRequest matches what a message quotes from a request, and the budgets that a request sets.
	ofRequest  = regexp.MustCompile(`\B'[^']*'\B|"[^"]*"|` + "`[^`]*`" + `|(thinking|reasoning|token).?budget|budget.?tokens`)
	clauseEnd  = regexp.MustCompile(`[.;!] `)
	typeOrCode = regexp.MustCompile(`"(?:type|code)"\s*:\s*"(\w+)"`)
)

// isAboutAccount reports whether an error says that the account cannot be served. Of its body, in
// lower case, only types and codes count, since the rest may repeat the request. It is not for a
// 429, since rate limits are worded in the same way.
func isAboutAccount(message, body string) bool {
	clauses := clauseEnd.Split(ofRequest.ReplaceAllString(strings.ToLower(message), " "), -1)
	for _, match := range typeOrCode.FindAllStringSubmatch(body, -1) {
		clauses = append(clauses, match[1])
	}
	return slices.ContainsFunc(clauses, func(clause string) bool {
		words := strings.ReplaceAll(clause, "_", " ")
		return accountPart.MatchString(words) && accountState.MatchString(words)
	})
}

// describe finds the message and code in the shapes that servers use: an object
// or a string under "error", a flat object, a list of those, or no JSON at all.
func describe(e *llm.Error, body []byte, depth int) {
	body = bytes.TrimSpace(body)
	var (
		list   []json.RawMessage
		object struct {
			Error, Code          json.RawMessage
			Message, Type, Param any
			Detail               any
			Metadata             struct{ Raw json.RawMessage } // OpenRouter has the provider's own error here
		}
	)
	switch {
	case depth > 3:
	case json.Unmarshal(body, &e.Message) == nil:
		return
	case json.Unmarshal(body, &list) == nil && len(list) > 0:
		describe(e, list[0], depth+1)
		return
	case json.Unmarshal(body, &object) == nil:
		str := func(v any) string { s, _ := v.(string); return s }
		if Present(object.Code) {
			e.Code = strings.Trim(string(object.Code), `"`)
		}
		e.Code, e.Param = cmp.Or(e.Code, str(object.Type)), str(object.Param)
		e.Message = cmp.Or(str(object.Message), str(object.Detail))
		if Present(object.Metadata.Raw) {
			e.Message += ": " + causeIn(object.Metadata.Raw, depth)
		}
		if Present(object.Error) && (e.Message == "" || object.Error[0] == '{') {
			if e.Code == "error" {
				e.Code = ""
			}
			describe(e, object.Error, depth+1)
		}
	}
	e.Message = cmp.Or(e.Message, string(body))
}

// causeIn returns the message of an error that is JSON, or a string of that or of text.
func causeIn(raw json.RawMessage, depth int) string {
	text := string(raw)
	_ = json.Unmarshal(raw, &text) // only a string changes it
	var cause llm.Error
	describe(&cause, []byte(text), depth+1)
	return cause.Message
}

// Present reports whether a JSON member is there and is not null or "".
func Present(raw json.RawMessage) bool {
	return len(raw) > 0 && string(raw) != "null" && string(raw) != `""`
}

func retryAfter(header http.Header, body string) time.Duration {
	duration := func(s string, unit time.Duration) time.Duration {
		n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
		if err != nil || math.IsNaN(n) {
			return 0
		}
		return time.Duration(max(0, min(n*float64(unit), float64(365*24*time.Hour))))
	}
	wait := cmp.Or(duration(header.Get("Retry-After-Ms"), time.Millisecond), duration(header.Get("Retry-After"), time.Second))
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil && wait == 0 {
		wait = max(0, time.Until(date))
	}
	if m := retryDelay.FindStringSubmatch(body); m != nil && wait == 0 {
		wait = duration(m[1], time.Second)
	}
	return wait
}
