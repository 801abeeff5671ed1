package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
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

// What servers say, matched in lower case.
var (
	// Rate limits speak of quota and billing too, so it takes more to show that one will not pass.
	saysLastingLimit = lazy.Regexp(`insufficient.(quota|balance)|credit_balance|budget_exceeded|spend.limit|usage_limit|` +
		`"quotaid"\s*:\s*"[^"]*perday`)
	saysAccount = lazy.Regexp(`(account|organi[sz]ation)(_| (\S+ )?(is|has|was) )|subscription|billing|payment|arrear|` +
		`credit|balance([^r]|$)|funds|budget|quota|spend|(key|usage|daily|weekly|monthly).limit`)
	saysInvalid  = lazy.Regexp(`invalid|incorrect|unknown|unsupported|must be|thinking|reasoning`)
	saysOverflow = lazy.Regexp(`context_length_exceeded|maximum context length|exceeds the context (window|length)|` +
		`exceed_context_size_error|exceeds the available context size|prompt is too long|` +
		`input token count.*exceeds the maximum|longer than the context length|context size has been exceeded|` +
		`context shift is disabled|prompt too long|exceeded max context length|contextwindowexceeded|` +
		`maximum model length|context length is only|too long to fit into the model|input is too long|` +
		`is too long and exceeds limit|exceed context limit`)
	// A request that is larger than a whole minute's tokens comes as a rate limit.
	saysTooLarge   = lazy.Regexp(`request too large`)
	saysModeration = lazy.Regexp(`moderation|flagged|guardrail|content.?(policy|filter)`)
	saysTemplate   = lazy.Regexp(`jinja exception`)
	saysRepetition = lazy.Regexp(`token repeat limit`)
	saysAuth       = lazy.Regexp(`invalid_api_key|api[ _]key[ _](not valid|invalid|expired)|pass a valid api key|` +
		`invalid authorization header|authentication_error`)
	saysRateLimit   = lazy.Regexp(`rate_limit|slow_down|resource_exhausted`)
	saysBadRequest  = lazy.Regexp(`invalid_request_error|invalid_prompt`)
	saysNoTools     = lazy.Regexp(`not support tools|enable-auto-tool-choice|requires --jinja|no endpoints found that support tool`)
	saysUnsupported = lazy.Regexp(`does not support (thinking|image|vision|multimodal|chat)|required for image input|` +
		`image input is not supported|image_url is only supported|support image input`)
	saysNoModel = lazy.Regexp(`model_not_found|deploymentnotfound|not a valid model|model not exist|` +
		`(model\b|"models/)[^\n]{0,120}(not found|does not exist|no longer available)|unknown model|invalid model|"message"\s*:\s*"model: `)
	// Ollama spells a model's name out in full, which its user never does.
	modelPrefix = lazy.Regexp(`^\S+/library/`)
	retryDelay  = lazy.Regexp(`"retrydelay"\s*:\s*"([\d.]+)s"`)
)

// ErrRepetition is in the error with which Ollama cuts off a model that repeats one token.
// What was written until then is a reply that is cut off.
var ErrRepetition = errors.New("the model repeats one token")

// Failure types a server's error. An error that came with status 200, or inside
// a stream, has status 0 and may carry its status as its code.
func Failure(status int, header http.Header, body []byte) *llm.Error {
	e := &llm.Error{Status: status}
	codes := describe(e, body, 0)
	if code, err := strconv.Atoi(e.Code); err == nil && status == 0 && code >= 400 && code < 600 {
		status = code
	}
	e.Message = modelPrefix().ReplaceAllString(e.Message, "")
	text := strings.ToLower(string(body))
	isLimited := status == 429 || status == 0 && saysRateLimit().MatchString(cmp.Or(strings.Join(codes, " "), text))
	mayBlameAccount := status < 500 && status != 422 && e.Param == "" && !saysModeration().MatchString(text)
	seemsOfAccount := mayBlameAccount && isAboutAccount(strings.ToLower(e.Message))
	switch {
	case textutil.SaysBadCall(e.Message): // it quotes the model, and the same request would fail again
		e.Kind, e.Remedy = llm.ErrUnavailable, "ask the model again in other words, or use one that is better at tool calls"
	case saysRepetition().MatchString(text):
		e.Kind, e.Err = llm.ErrUnavailable, ErrRepetition
	case status == 429 && saysTooLarge().MatchString(text):
		e.Kind, e.Remedy = llm.ErrContextOverflow, "shorten the input or lower MaxTokens, or have the account's limit on tokens raised"
	case status == 403 && saysModeration().MatchString(text):
		e.Kind, e.Remedy = llm.ErrBadRequest, "change the input, or use a model without moderation"
	case status == 402 || isLimited && saysLastingLimit().MatchString(text):
		e.Kind = llm.ErrQuota
	case isLimited:
		e.Kind, e.Retryable = llm.ErrRateLimit, true
	case slices.ContainsFunc(codes, isAboutAccount):
		e.Kind = llm.ErrQuota
	case status == 413 || saysOverflow().MatchString(text):
		e.Kind = llm.ErrContextOverflow
	case saysAuth().MatchString(text):
		e.Kind = llm.ErrAuth
	case (status == 401 || status == 403) && !seemsOfAccount:
		e.Kind, e.Unclear = llm.ErrAuth, status == 403 // that may be a limit, a region or a firewall
	case saysNoTools().MatchString(text):
		e.Kind = llm.ErrToolsUnsupported
	case saysUnsupported().MatchString(text):
		e.Kind = llm.ErrUnsupported
	case status < 500 && saysNoModel().MatchString(text):
		e.Kind = llm.ErrUnknownModel
	case saysTemplate().MatchString(text): // the model's chat template has refused, whatever the status
		e.Kind, e.Unclear = llm.ErrBadRequest, true
	case status == 404 || status == 405:
		e.Kind, e.Remedy = llm.ErrBadRequest, "check the path of Config.BaseURL, and the model's name"
	case status >= 300 && status < 400:
		e.Kind, e.Remedy = llm.ErrBadRequest, "set Config.BaseURL to the new address"
		e.Message = "redirected to " + header.Get("Location")
	case seemsOfAccount:
		e.Kind, e.Unclear = llm.ErrQuota, true
	case status == 408 || status == 409 || status >= 500 || status == 0 && !saysBadRequest().MatchString(text):
		e.Kind, e.Retryable = llm.ErrUnavailable, true
	default:
		e.Kind, e.Unclear = llm.ErrBadRequest, !blamesRequest(e, status, text)
	}
	if status == 0 && len(codes) == 0 && (isLimited || e.Retryable) {
		e.Unclear = true
	}
	if should, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil {
		e.Retryable = should
	}
	e.RetryAfter = retryAfter(header, text)
	return e
}

// isAboutAccount reports whether a code or a message, in lower case, names an account or its money,
// and finds no fault with a request. Vendors have no end of words for the state that it is in.
func isAboutAccount(text string) bool {
	return saysAccount().MatchString(text) && !saysInvalid().MatchString(text)
}

// blamesRequest reports whether a refusal is plainly of the request. A status or a number of a
// vendor's own may mean anything.
func blamesRequest(e *llm.Error, status int, text string) bool {
	if e.Param != "" || saysInvalid().MatchString(text) || saysModeration().MatchString(text) {
		return true
	}
	number, err := strconv.Atoi(e.Code)
	hasOwnNumber := err == nil && number != status
	return slices.Contains([]int{400, 414, 415, 422}, status) && !hasOwnNumber
}

// describe finds the message and code in the shapes that servers use: an object or a string
// under "error", a flat object, a list of those, or no JSON at all. It returns all the types and
// codes in lower case. Unlike the rest of the body, those never repeat the request.
func describe(e *llm.Error, body []byte, depth int) (codes []string) {
	body = bytes.TrimSpace(body)
	var (
		list   []json.RawMessage
		object struct {
			Error, Code          json.RawMessage
			Message, Type, Param any
			Detail, Status       any
			Metadata             struct{ Raw json.RawMessage } // OpenRouter has the provider's own error here
		}
	)
	switch {
	case depth > 3:
	case json.Unmarshal(body, &e.Message) == nil:
		return nil
	case json.Unmarshal(body, &list) == nil && len(list) > 0:
		return describe(e, list[0], depth+1)
	case json.Unmarshal(body, &object) == nil:
		str := func(v any) string { s, _ := v.(string); return s }
		if Present(object.Code) {
			e.Code = strings.Trim(string(object.Code), `"`)
		}
		codes = strings.Fields(strings.ToLower(e.Code + " " + str(object.Type) + " " + str(object.Status)))
		e.Code, e.Param = cmp.Or(e.Code, str(object.Type)), str(object.Param)
		if e.Param == "None" { // Python's null, as LiteLLM writes it
			e.Param = ""
		}
		e.Message = cmp.Or(str(object.Message), str(object.Detail))
		if Present(object.Metadata.Raw) {
			text := string(object.Metadata.Raw)
			_ = json.Unmarshal(object.Metadata.Raw, &text) // it may be in a string
			var cause llm.Error
			codes = append(codes, describe(&cause, []byte(text), depth+1)...)
			e.Message += ": " + cause.Message
		}
		if Present(object.Error) && (e.Message == "" || object.Error[0] == '{') {
			if e.Code == "error" {
				e.Code = ""
			}
			codes = append(codes, describe(e, object.Error, depth+1)...)
		}
	}
	e.Message = cmp.Or(e.Message, string(body))
	return codes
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
	if m := retryDelay().FindStringSubmatch(body); m != nil && wait == 0 {
		wait = duration(m[1], time.Second)
	}
	return wait
}
