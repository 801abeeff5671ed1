package gemini_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/genai"

	"github.com/reasoning/reasoning/llm"
)

// serve puts a model behind Gemini's protocol. As on Vertex AI, calls have no IDs.
func serve(t *testing.T, model llm.LLM) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in request
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		req, frame := in.ours(), "%s"
		write := func(chunk *genai.GenerateContentResponse) {
			data, _ := json.Marshal(chunk)
			_, _ = fmt.Fprintf(w, frame, data)
			_ = http.NewResponseController(w).Flush()
		}
		if strings.HasSuffix(r.URL.Path, ":streamGenerateContent") {
			frame = "data: %s\n\n"
			req.OnDelta = func(d llm.Delta) { write(chunkOf(&genai.Part{Text: d.Content})) }
		}
		resp, err := model.Generate(r.Context(), req)
		if err != nil {
			http.Error(w, fmt.Sprintf(`{"error":{"code":400,"message":%q}}`, err), http.StatusBadRequest)
			return
		}
		if req.OnDelta != nil {
			resp.Message.Content = ""
		}
		write(lastChunkOf(resp))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

type request struct {
	SystemInstruction genai.Content
	Contents          []genai.Content
	Tools             []genai.Tool
	GenerationConfig  struct {
		MaxOutputTokens    int
		StopSequences      []string
		ResponseJSONSchema json.RawMessage
	}
}

func (in *request) ours() llm.Request {
	config := in.GenerationConfig
	req := llm.Request{MaxTokens: config.MaxOutputTokens, Stop: config.StopSequences, Schema: config.ResponseJSONSchema}
	for _, tool := range in.Tools {
		for _, f := range tool.FunctionDeclarations {
			req.Tools = append(req.Tools, llm.ToolSpec{Name: f.Name})
		}
	}
	for _, content := range append(in.Contents, in.SystemInstruction) {
		for _, part := range content.Parts {
			req.Messages = append(req.Messages, messageOf(part))
		}
	}
	return req
}

func messageOf(part *genai.Part) llm.Message {
	switch call, result := part.FunctionCall, part.FunctionResponse; {
	case call != nil:
		return llm.Message{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{{ID: call.Name, Name: call.Name, Provider: part.ThoughtSignature}}}
	case result != nil:
		return llm.Message{Role: llm.RoleTool, ToolCallID: result.Name, Content: fmt.Sprint(result.Response["output"])}
	case part.InlineData != nil:
		return llm.User("", llm.Image{Data: part.InlineData.Data})
	}
	return llm.User(part.Text)
}

func chunkOf(parts ...*genai.Part) *genai.GenerateContentResponse {
	return &genai.GenerateContentResponse{Candidates: []*genai.Candidate{{Content: &genai.Content{Role: genai.RoleModel, Parts: parts}}}}
}

func lastChunkOf(resp llm.Response) *genai.GenerateContentResponse {
	parts := []*genai.Part{{Text: resp.Message.Content}}
	for _, call := range resp.Message.ToolCalls {
		function := &genai.FunctionCall{Name: call.Name}
		_ = json.Unmarshal([]byte(call.Arguments), &function.Args)
		parts = append(parts, &genai.Part{FunctionCall: function, ThoughtSignature: call.Provider})
	}
	chunk := chunkOf(parts...)
	chunk.Candidates[0].FinishReason = genai.FinishReasonStop
	if resp.Finish == llm.FinishLength {
		chunk.Candidates[0].FinishReason = genai.FinishReasonMaxTokens
	}
	chunk.UsageMetadata = &genai.GenerateContentResponseUsageMetadata{
		PromptTokenCount: int32(resp.Usage.InputTokens), CandidatesTokenCount: int32(resp.Usage.OutputTokens),
	}
	return chunk
}
