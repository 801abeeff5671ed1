package ollama

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// A reply assembles a chat response from one JSON object, or a stream of them.
type reply struct {
	resp   llm.Response
	text   *wire.Text
	reason string
}

type chunk struct {
	Model        string
	Message      *message
	Error        json.RawMessage
	Done         bool
	LogProbs     []llm.Token
	DoneReason   string `json:"done_reason"`
	InputTokens  *int   `json:"prompt_eval_count"`
	CachedTokens int    `json:"prompt_eval_cached_count"`
	OutputTokens *int   `json:"eval_count"`
}

func (r *reply) read(body io.Reader) error {
	dec := json.NewDecoder(body)
	for chunks := 0; ; chunks++ {
		var ch chunk
		err := dec.Decode(&ch)
		if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON {
			rest, _ := io.ReadAll(dec.Buffered()) // reading a buffer cannot fail
			return wire.Unreadable(rest)
		}
		switch {
		case errors.Is(err, io.EOF) && chunks == 0:
			return wire.Broken("the reply is empty")
		case errors.Is(err, io.EOF):
			// Ollama cuts off a model that repeats one token, and never says "done".
			r.reason = "length"
			return nil
		case err != nil:
			return err
		case wire.Present(ch.Error):
			return wire.Failure(0, nil, ch.Error)
		case ch.Message == nil && !ch.Done:
			e := wire.Broken("the reply has no message")
			e.Remedy = "check that Config.BaseURL is an Ollama server"
			return e
		case ch.DoneReason == "load" || ch.DoneReason == "unload":
			return wire.Broken("Ollama did a model " + ch.DoneReason + " instead of replying")
		}
		r.add(ch)
		if ch.Done {
			return nil
		}
	}
}

func (r *reply) add(ch chunk) {
	r.resp.Model, r.reason = cmp.Or(ch.Model, r.resp.Model), ch.DoneReason
	if ch.InputTokens != nil || ch.OutputTokens != nil {
		r.resp.Usage = llm.Usage{
			InputTokens:  *cmp.Or(ch.InputTokens, new(0)),
			OutputTokens: *cmp.Or(ch.OutputTokens, new(0)),
			CachedTokens: ch.CachedTokens,
			Reported:     true,
		}
	}
	r.resp.LogProbs = append(r.resp.LogProbs, ch.LogProbs...)
	if ch.Message == nil {
		return
	}
	r.text.Think(ch.Message.Thinking)
	r.text.Write(ch.Message.Content)
	for _, tc := range ch.Message.ToolCalls {
		call := llm.ToolCall{ID: tc.ID, Name: tc.Function.Name}
		if json.Unmarshal(tc.Function.Arguments, &call.Arguments) != nil {
			call.Arguments = string(tc.Function.Arguments)
		}
		r.resp.Message.ToolCalls = append(r.resp.Message.ToolCalls, call)
	}
}
