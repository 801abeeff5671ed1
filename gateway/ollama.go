package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// An ollamaRequest is one to /api/chat or /api/generate.
type ollamaRequest struct {
	Model     string
	Stream    *bool
	Format    json.RawMessage
	Think     any
	KeepAlive any `json:"keep_alive"`
	Trace     bool
	Options   struct {
		Temperature *float64
		TopP        *float64 `json:"top_p"`
		Seed        *wholeNumber
		NumPredict  wholeNumber `json:"num_predict"`
		Stop        stringList
	}

	Messages []ollamaMessage
	Tools    []tool

	Prompt, System string
	Images         [][]byte

	logProbsRequest

	// These bypass the chat template, which is all that an Engine speaks.
	Raw              bool
	Template, Suffix string
	Context          []int
}

var (
	ollamaMembers = memberRules{
		fields: strings.Fields("model stream format think keep_alive trace options messages tools prompt system images " +
			"raw logprobs top_logprobs template suffix context"),
		ignoresOthers: true,
	}
	ollamaOptions = memberRules{fields: strings.Fields("temperature top_p seed num_predict stop")}
)

type ollamaMessage struct {
	Role       string       `json:"role"`
	Content    string       `json:"content"`
	Thinking   string       `json:"thinking,omitempty"`
	Images     [][]byte     `json:"images,omitempty"`
	ToolCalls  []ollamaCall `json:"tool_calls,omitempty"`
	ToolName   string       `json:"tool_name,omitempty"`
	ToolCallID string       `json:"tool_call_id,omitempty"`
}

type ollamaCall struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Index     int             `json:"index"`
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

type ollamaChunk struct {
	Model      string         `json:"model"`
	CreatedAt  time.Time      `json:"created_at"`
	Message    *ollamaMessage `json:"message,omitempty"`
	Response   *string        `json:"response,omitempty"`
	Thinking   string         `json:"thinking,omitempty"`
	Done       bool           `json:"done"`
	DoneReason string         `json:"done_reason,omitempty"`
	LogProbs   []object       `json:"logprobs,omitempty"`
	*ollamaMetrics
	Reasoning *account `json:"reasoning,omitempty"`
}

// ollamaMetrics put the whole time down to writing, since a run's calls overlap.
type ollamaMetrics struct {
	Total       time.Duration `json:"total_duration"`
	Load        time.Duration `json:"load_duration"`
	PromptCount int           `json:"prompt_eval_count,omitempty"`
	Prompt      time.Duration `json:"prompt_eval_duration"`
	EvalCount   int           `json:"eval_count,omitempty"`
	Eval        time.Duration `json:"eval_duration"`
}

func ollamaChat(x *exchange) error     { return x.ollama(true) }
func ollamaGenerate(x *exchange) error { return x.ollama(false) }

func (x *exchange) ollama(chat bool) error {
	var in ollamaRequest
	var loose struct{ Options map[string]json.RawMessage }
	var members rawObject
	if err := x.read(&in, &loose, &members); err != nil {
		return err
	}
	if !chat {
		in.Messages, in.Tools = in.promptAsMessages(), nil
	}
	chunkOf := func(m ollamaMessage) ollamaChunk {
		c := ollamaChunk{Model: cmp.Or(x.model, in.Model), CreatedAt: time.Now().UTC()}
		if m.Role = "assistant"; in.Think == false {
			m.Thinking = ""
		}
		if chat {
			c.Message = &m
		} else {
			c.Response, c.Thinking = &m.Content, m.Thinking
		}
		return c
	}
	if len(in.Messages) == 0 { // it only asks for the model to be loaded, or unloaded
		done := chunkOf(ollamaMessage{})
		if done.Done, done.DoneReason = true, "load"; slices.Contains([]string{"0", "0s", "0m"}, fmt.Sprint(in.KeepAlive)) {
			done.DoneReason = "unload"
		}
		if err := x.find(cmp.Or(in.Model, llm.ModelName(x.h.Engine.LLM))); err != nil {
			return err
		}
		return x.json(http.StatusOK, done)
	}
	req, err := in.request(x)
	if err != nil {
		return err
	}
	err = cmp.Or(x.askForTrace(in.Trace), x.takeMembers(&req, members, ollamaMembers), x.takeMembers(&req, loose.Options, ollamaOptions))
	if err != nil {
		return err
	}
	var onDelta func(llm.Delta) any
	if in.Stream == nil || *in.Stream {
		onDelta = func(d llm.Delta) any {
			if in.Think == false && d.Content == "" && d.Thinking != "" {
				return nil
			}
			return chunkOf(ollamaMessage{Content: d.Content, Thinking: d.Thinking})
		}
	}
	if err := x.respond(req, onDelta); err != nil {
		return err
	}

	m := ollamaMessage{ToolCalls: ollamaCalls(x.resp.Message.ToolCalls)}
	if onDelta == nil {
		m.Content, m.Thinking = x.resp.Message.Content, x.resp.Message.Thinking
	}
	done, took := chunkOf(m), time.Since(x.start)
	done.LogProbs = in.tokensOf(x.resp)
	done.ollamaMetrics = &ollamaMetrics{Total: took, Eval: took, PromptCount: x.resp.Usage.InputTokens, EvalCount: x.resp.Usage.OutputTokens}
	if done.Done, done.DoneReason, done.Reasoning = true, "stop", x.account(); x.resp.Finish == llm.FinishLength {
		done.DoneReason = "length"
	}
	if onDelta == nil {
		return x.json(http.StatusOK, done)
	}
	return x.chunk(done)
}

func (in *ollamaRequest) promptAsMessages() (messages []ollamaMessage) {
	if in.Prompt == "" && len(in.Images) == 0 {
		return nil
	}
	if in.System != "" {
		messages = append(messages, ollamaMessage{Role: "system", Content: in.System})
	}
	return append(messages, ollamaMessage{Role: "user", Content: in.Prompt, Images: in.Images})
}

func (in *ollamaRequest) request(x *exchange) (req llm.Request, err error) {
	if in.Raw || in.Template != "" || in.Suffix != "" || len(in.Context) > 0 {
		return req, badRequest("the gateway cannot honour raw, template, suffix or context; use /api/chat with messages, or call Ollama itself")
	}
	o := in.Options
	req = llm.Request{Model: in.Model, Temperature: o.Temperature, TopP: o.TopP, MaxTokens: int(max(0, o.NumPredict)), Stop: o.Stop}
	req.LogProbs = in.wanted()
	if o.Seed != nil && *o.Seed != -1 {
		req.Seed = (*int64)(o.Seed)
	}
	switch format := string(in.Format); {
	case format == `"json"`:
		req.Schema = anyObject
	case strings.HasPrefix(format, "{"):
		req.Schema = in.Format
	case format != "" && format != `""` && format != "null":
		return req, badRequest(`format must be "json" or a JSON Schema`)
	}
	switch think := in.Think.(type) {
	case string:
		req.Effort = llm.Effort(think)
	case bool:
		// Beside a strategy, true asks to see its reasoning, whatever the model is.
		if _, strategy := x.h.Engine.SplitModel(in.Model); !think {
			req.Effort = llm.EffortNone
		} else if strategy == "" {
			req.Effort = llm.EffortOn
		}
	}
	if req.Tools, err = specsOf(in.Tools); err != nil {
		return req, err
	}
	req.Messages, err = fromOllama(in.Messages)
	return req, err
}

// fromOllama gives each call an ID and each result its call's, which Ollama does without.
func fromOllama(in []ollamaMessage) ([]llm.Message, error) {
	var unanswered []llm.ToolCall
	out := make([]llm.Message, len(in))
	for i, m := range in {
		role, err := roleOf(i, strings.ToLower(m.Role))
		if err != nil {
			return nil, err
		}
		msg := llm.Message{Role: role, Content: m.Content, Thinking: m.Thinking, ToolCallID: m.ToolCallID}
		for _, data := range m.Images {
			msg.Images = append(msg.Images, llm.Image{Data: data})
		}
		for j, call := range m.ToolCalls {
			msg.ToolCalls = append(msg.ToolCalls, llm.ToolCall{ID: cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", i, j)), Name: call.Function.Name, Arguments: string(call.Function.Arguments)})
		}
		if role == llm.RoleAssistant {
			unanswered = slices.Clone(msg.ToolCalls[:min(len(msg.ToolCalls), 128)])
		} else if role == llm.RoleTool && len(unanswered) > 0 {
			at := max(0, slices.IndexFunc(unanswered, func(c llm.ToolCall) bool { return c.ID == m.ToolCallID || m.ToolCallID == "" && c.Name == m.ToolName }))
			msg.ToolCallID, unanswered = cmp.Or(msg.ToolCallID, unanswered[at].ID), slices.Delete(slices.Clone(unanswered), at, at+1)
		}
		out[i] = msg
	}
	return out, nil
}

func ollamaCalls(calls []llm.ToolCall) []ollamaCall {
	out := make([]ollamaCall, len(calls))
	for i, call := range calls {
		out[i].ID = call.ID
		out[i].Function.Index, out[i].Function.Name, out[i].Function.Arguments = i, call.Name, wire.ArgumentObject(call)
	}
	return out
}
