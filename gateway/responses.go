package gateway

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

func openaiResponses(x *exchange) error {
	var in responsesRequest
	var members map[string]json.RawMessage
	if err := x.read(&in, &members); err != nil {
		return err
	}
	req, err := in.request(x)
	if err := cmp.Or(x.askForTrace(in.Trace), x.takeMembers(&req, members, responsesMembers), err); err != nil {
		return err
	}
	r := &response{x: x, in: &in, id: "resp_" + rand.Text(), output: []object{}}
	x.streamError = r.failed
	return x.compose(req, r, in.Stream)
}

func storedResponse(*exchange) error {
	return refuse(http.StatusNotFound, "the gateway stores no responses, and serves only POST /v1/responses; send the whole conversation to that")
}

// A response is a reply of the Responses API as it is composed.
type response struct {
	x      *exchange
	in     *responsesRequest
	id     string
	output []object // the items that are done

	open   *itemKind // of the item that is not
	openID string
	text   strings.Builder

	sent    int
	pending events
}

// An itemKind has the names that an item of text goes by, and its events.
type itemKind struct {
	item, idPrefix, parts, part string
	partEvent, textEvent, index string
}

var (
	reasoningItem = &itemKind{item: "reasoning", idPrefix: "rs_", parts: "summary", part: "summary_text",
		partEvent: "response.reasoning_summary_part", textEvent: "response.reasoning_summary_text", index: "summary_index"}
	messageItem = &itemKind{item: "message", idPrefix: "msg_", parts: "content", part: "output_text",
		partEvent: "response.content_part", textEvent: "response.output_text", index: "content_index"}
)

func (k *itemKind) partOf(text string) object {
	if k == messageItem {
		return object{"type": k.part, "text": text, "annotations": []any{}, "logprobs": []any{}}
	}
	return object{"type": k.part, "text": text}
}

func (k *itemKind) itemOf(id, status string, parts ...object) object {
	item := object{"type": k.item, "id": id, k.parts: append([]object{}, parts...)}
	if k == messageItem {
		item["role"], item["status"] = "assistant", status
	}
	return item
}

func (r *response) emit(kind string, event object) {
	event["type"], event["sequence_number"] = kind, r.sent
	r.sent++
	r.pending = append(r.pending, event)
}

// emitOfText is emit for an event about the text of the open item.
func (r *response) emitOfText(kind string, event object) {
	event["item_id"], event["output_index"], event[r.open.index] = r.openID, len(r.output), 0
	if strings.HasPrefix(kind, messageItem.textEvent) {
		event["logprobs"] = []any{}
	}
	r.emit(kind, event)
}

func (r *response) begin() {
	if r.sent == 0 {
		r.emit("response.created", object{"response": r.whole("in_progress")})
	}
}

func (r *response) add(d llm.Delta) events {
	if isFirst := r.sent == 0; isFirst || d == (llm.Delta{}) {
		r.begin()
		r.emit("response.in_progress", object{"response": r.whole("in_progress")})
	}
	r.write(reasoningItem, d.Thinking)
	r.write(messageItem, d.Content)
	return r.pending.take()
}

func (r *response) write(kind *itemKind, text string) {
	if text == "" {
		return
	}
	if r.open != kind {
		r.closeItem("completed")
		r.open, r.openID = kind, kind.idPrefix+rand.Text()
		r.emit("response.output_item.added", object{"output_index": len(r.output), "item": kind.itemOf(r.openID, "in_progress")})
		r.emitOfText(kind.partEvent+".added", object{"part": kind.partOf("")})
	}
	r.text.WriteString(text)
	r.emitOfText(kind.textEvent+".delta", object{"delta": text})
}

func (r *response) closeItem(status string) {
	if r.open == nil {
		return
	}
	part := r.open.partOf(r.text.String())
	r.emitOfText(r.open.textEvent+".done", object{"text": r.text.String()})
	r.emitOfText(r.open.partEvent+".done", object{"part": part})
	r.done(r.open.itemOf(r.openID, status, part))
	r.open = nil
	r.text.Reset()
}

func (r *response) done(item object) {
	r.emit("response.output_item.done", object{"output_index": len(r.output), "item": item})
	r.output = append(r.output, item)
	if mayBeReferredTo := r.in.Store == nil || *r.in.Store; mayBeReferredTo && !r.x.inProcess {
		data, _ := json.Marshal(item) // it is made of strings
		r.x.h.items.keep(item["id"].(string), data)
	}
}

func (r *response) addCall(call llm.ToolCall) {
	known := cmp.Or(r.in.toolset.byFunction[call.Name], clientTool{name: call.Name})
	kind, id, member, text := "function_call", "fc_"+rand.Text(), "arguments", wire.Arguments(call)
	if known.isCustom {
		kind, id, member, text = "custom_tool_call", "ctc_"+rand.Text(), "input", inputOf(call)
	}
	item := object{"type": kind, "id": id, "call_id": call.ID, "name": known.name, member: "", "status": "in_progress"}
	if known.namespace != "" {
		item["namespace"] = known.namespace
	}
	r.emit("response.output_item.added", object{"output_index": len(r.output), "item": maps.Clone(item)})
	event := "response." + kind + "_" + member
	r.emit(event+".delta", object{"item_id": id, "output_index": len(r.output), "delta": text})
	r.emit(event+".done", object{"item_id": id, "output_index": len(r.output), "name": known.name, member: text})
	item[member], item["status"] = text, "completed"
	r.done(item)
}

var incompleteReasons = map[llm.Finish]string{llm.FinishLength: "max_output_tokens", llm.FinishFiltered: "content_filter"}

func (r *response) end() (events, object) {
	resp, status := r.x.resp, "completed"
	if incompleteReasons[resp.Finish] != "" {
		status = "incomplete"
	}
	r.begin()
	r.closeItem(status)
	m := withCallIDs(resp.Message)
	if state := stateOf(m); state != "" {
		item := reasoningItem.itemOf(reasoningItem.idPrefix+rand.Text(), status)
		item["encrypted_content"] = state
		r.emit("response.output_item.added", object{"output_index": len(r.output), "item": item})
		r.done(item)
	}
	for _, call := range m.ToolCalls {
		r.addCall(call)
	}

	whole := r.whole(status)
	if status == "incomplete" {
		whole["incomplete_details"] = object{"reason": incompleteReasons[resp.Finish]}
	}
	if u := resp.Usage; u.Known() {
		whole["usage"] = object{
			"input_tokens":          u.InputTokens,
			"output_tokens":         u.OutputTokens,
			"total_tokens":          u.InputTokens + u.OutputTokens,
			"input_tokens_details":  object{"cached_tokens": u.CachedTokens, "cache_write_tokens": u.CacheWriteTokens},
			"output_tokens_details": object{"reasoning_tokens": u.ThinkingTokens},
		}
	}
	if account := r.x.account(); account != nil {
		whole["reasoning"] = account
	}
	r.emit("response."+status, object{"response": whole})
	return r.pending.take(), whole
}

func (r *response) whole(status string) object {
	return object{
		"id":                  r.id,
		"object":              "response",
		"created_at":          r.x.start.Unix(),
		"model":               r.x.model,
		"status":              status,
		"output":              r.output,
		"error":               nil,
		"incomplete_details":  nil,
		"usage":               nil,
		"store":               false,
		"metadata":            r.in.Metadata,
		"temperature":         r.in.Temperature,
		"top_p":               r.in.TopP,
		"tools":               append([]json.RawMessage{}, r.in.Tools...),
		"tool_choice":         json.RawMessage(cmp.Or(string(r.in.ToolChoice), `"auto"`)),
		"parallel_tool_calls": r.in.Parallel == nil || *r.in.Parallel,
	}
}

// failed says so in both ways, since some clients read only the response, and the SDKs only
// a member "error".
func (r *response) failed(f *failure) any {
	whole := r.whole("failed")
	whole["error"] = object{"code": f.code(), "message": f.message}
	r.emit("response.failed", object{"response": whole})
	event := openaiError(f)
	event["code"], event["message"], event["param"] = f.code(), f.message, nil
	r.emit("error", event)
	return r.pending.take()
}
