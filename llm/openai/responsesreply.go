package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"

	goopenai "github.com/sashabaranov/go-openai"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// A responseReply assembles a response. A stream's last event repeats the whole
// response, so the events before it only feed the text.
type responseReply struct {
	resp   llm.Response
	text   *wire.Text
	items  []json.RawMessage // reasoning and commentary, to be sent back
	phase  string            // of the final message
	reason string

	inCommentary        bool // the item that is streaming is
	gotText, gotThought bool // as a stream
	wroteText           bool
	commentary          string // the latest
}

type response struct {
	Model, Status string
	Error         json.RawMessage
	Incomplete    goopenai.ResponseIncompleteDetails `json:"incomplete_details"`
	Usage         *responseUsage
	Output        []json.RawMessage
}

func (r *responseReply) read(body io.Reader) error {
	if _, err := wire.ReadEvents(body, r.add); err != nil {
		return err
	}
	if r.reason == "" {
		return wire.Broken("the reply ended before the response did")
	}
	return nil
}

func (r *responseReply) add(data []byte) error {
	var event struct {
		response
		Type     goopenai.ResponseStreamEventType
		Delta    json.RawMessage
		Item     phased
		Response response
	}
	if err := decode(data, &event); err != nil {
		return err
	}
	switch event.Type {
	case "":
		return r.finish(event.response)
	case "response.completed", "response.incomplete", "response.failed":
		return r.finish(event.Response)
	case "error":
		return failureInReply(data)
	case "response.output_item.added":
		r.beginItem(event.Item)
	case "response.output_text.delta", "response.refusal.delta":
		r.gotText = true
		r.write(textutil.JSONText(event.Delta))
	case "response.reasoning_summary_text.delta":
		r.gotThought = true
		r.text.Summarize(textutil.JSONText(event.Delta))
	case "response.reasoning_text.delta":
		r.gotThought = true
		r.text.Think(textutil.JSONText(event.Delta))
	}
	return nil
}

// passingFailures are the codes of a failed response that may not come again. The others that the
// protocol has are about the request, such as a blocked prompt or an image that cannot be read.
var passingFailures = []string{"", "server_error", "rate_limit_exceeded", "vector_store_timeout"}

// failureInReply types an error that came with status 200.
func failureInReply(body []byte) error {
	e := wire.Failure(0, nil, body)
	if _, err := strconv.Atoi(e.Code); err == nil || slices.Contains(passingFailures, e.Code) || !errors.Is(e, llm.ErrUnavailable) {
		return e
	}
	e = wire.Failure(http.StatusBadRequest, nil, body)
	e.Status = 0
	return e
}

// A phased item says whether it is the reply, or commentary on the way to it.
type phased struct{ Type, Phase string }

func (r *responseReply) beginItem(item phased) {
	r.inCommentary = item.Phase == "commentary"
	if item.Type == "message" && !r.inCommentary && r.wroteText {
		r.text.Write("\n\n") // or 36 and 36 would be 3636
	}
}

func (r *responseReply) write(text string) {
	if r.inCommentary {
		r.text.Think(text)
		return
	}
	r.wroteText = r.wroteText || text != ""
	r.text.Write(text)
}

func (r *responseReply) finish(resp response) error {
	r.resp.Model = resp.Model
	if resp.Usage != nil {
		r.resp.Usage = resp.Usage.counts()
	}
	switch {
	case wire.Present(resp.Error):
		return failureInReply(resp.Error)
	case resp.Status == "incomplete" && resp.Incomplete.Reason == "content_filter":
		r.reason = "content_filter"
	case resp.Status == "incomplete":
		r.reason = "length"
	case resp.Status == "completed" || resp.Status == "" && resp.Output != nil:
		r.reason = "stop"
	default:
		return wire.Broken("the response's status is " + cmp.Or(resp.Status, "missing"))
	}
	for _, raw := range resp.Output {
		var item goopenai.ResponseOutputItem
		if json.Unmarshal(raw, &item) != nil {
			return wire.Unreadable(raw)
		}
		r.addItem(item, raw)
	}
	if !r.wroteText && len(r.resp.Message.ToolCalls) == 0 && r.reason == "stop" {
		r.text.Write(r.commentary)
	}
	return nil
}

func (r *responseReply) addItem(item goopenai.ResponseOutputItem, raw json.RawMessage) {
	switch item.Type {
	case "reasoning":
		r.items = append(r.items, raw) // the typed item has no encrypted_content
		for _, part := range item.Summary {
			if !r.gotThought {
				r.text.Summarize(part.Text)
			}
		}
	case "function_call":
		r.resp.Message.ToolCalls = append(r.resp.Message.ToolCalls, llm.ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
	case "message":
		r.addMessage(item, raw)
	}
}

func (r *responseReply) addMessage(item goopenai.ResponseOutputItem, raw json.RawMessage) {
	text := ""
	for _, part := range item.Content {
		if part.Refusal != "" {
			r.reason = "refusal"
		}
		text += part.Text + part.Refusal
	}
	var p struct {
		phased
		Content []struct{ LogProbs []llm.Token }
	}
	_ = json.Unmarshal(raw, &p) // it has been read as an item
	if p.Phase == "commentary" {
		r.items, r.commentary = append(r.items, raw), text
	} else {
		r.phase = p.Phase
		for _, part := range p.Content {
			r.resp.LogProbs = append(r.resp.LogProbs, part.LogProbs...)
		}
	}
	if !r.gotText {
		r.beginItem(p.phased)
		r.write(text)
	}
}
