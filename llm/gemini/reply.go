package gemini

import (
	"cmp"
	"encoding/json"

	"google.golang.org/genai"

	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// A payload is what Gemini needs to see again with a message or a call.
type payload struct {
	From      string `json:"from"`
	Signature []byte `json:"signature,omitempty"`
	// ID is Gemini's own for a call. Vertex AI has none, and refuses any.
	ID string `json:"id,omitempty"`
}

const origin = "gemini"

func seal(p payload) json.RawMessage {
	if p.Signature == nil && p.ID == "" {
		return nil
	}
	p.From = origin
	raw, _ := json.Marshal(p) // it is made of strings
	return raw
}

func open(raw json.RawMessage) (p payload) {
	if json.Unmarshal(raw, &p) != nil || p.From != origin {
		return payload{}
	}
	return p
}

// A reply assembles a response from its chunks. One that is not streamed is a single chunk.
type reply struct {
	resp   llm.Response
	text   *wire.Text
	tools  []llm.ToolSpec
	reason string
}

func (r *reply) add(chunk *genai.GenerateContentResponse) {
	r.resp.Model = cmp.Or(chunk.ModelVersion, r.resp.Model)
	if u := chunk.UsageMetadata; u != nil && u.PromptTokenCount > 0 {
		r.resp.Usage = llm.Usage{
			InputTokens:    int(u.PromptTokenCount + u.ToolUsePromptTokenCount),
			OutputTokens:   int(u.CandidatesTokenCount + u.ThoughtsTokenCount),
			CachedTokens:   int(u.CachedContentTokenCount),
			ThinkingTokens: int(u.ThoughtsTokenCount),
			Reported:       true,
		}
	}
	if feedback := chunk.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
		r.reason = "prompt_filter"
	}
	if len(chunk.Candidates) == 0 {
		return
	}
	candidate := chunk.Candidates[0]
	r.reason = cmp.Or(string(candidate.FinishReason), r.reason)
	for _, part := range cmp.Or(candidate.Content, &genai.Content{}).Parts {
		r.addPart(part)
	}
}

func (r *reply) addPart(part *genai.Part) {
	m := &r.resp.Message
	switch call := part.FunctionCall; {
	case call != nil:
		var arguments []byte
		if call.Args != nil {
			arguments, _ = json.Marshal(call.Args) // they came from JSON
		}
		sealed := seal(payload{Signature: part.ThoughtSignature, ID: call.ID})
		m.ToolCalls = append(m.ToolCalls, llm.ToolCall{ID: call.ID, Name: r.toolName(call.Name), Arguments: string(arguments), Provider: sealed})
		return
	case part.Thought:
		r.text.Summarize(part.Text)
	default:
		r.text.Write(part.Text)
	}
	if part.ThoughtSignature != nil {
		m.Provider = seal(payload{Signature: part.ThoughtSignature})
	}
}

// toolName undoes functionName.
func (r *reply) toolName(function string) string {
	for _, t := range r.tools {
		if functionName(t.Name) == function {
			return t.Name
		}
	}
	return function
}
