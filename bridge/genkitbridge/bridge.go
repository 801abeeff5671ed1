// Package genkitbridge joins this library and Genkit, in both directions.
//
//	engine := &reasoning.Engine{LLM: genkitbridge.LLM(model)}
//	voting := genkitbridge.DefineModel(g, engine, "consistency") // for ai.WithModel
package genkitbridge

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/bridge"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// LLM returns a Genkit model as one of ours. The temperature and the like go to it as a map with
// the names of [ai.GenerationCommonConfig], or under the plugins openai and anthropic with those of
// the vendor. Request.Options are added to that.
func LLM(model ai.Model) llm.LLM {
	plugin, _, _ := strings.Cut(model.Name(), "/")
	return bridge.LLM(model.Name(), func(ctx context.Context, req llm.Request, text *wire.Text) (llm.Response, string, error) {
		request, err := toRequest(plugin, req)
		if err != nil {
			return llm.Response{}, "", err
		}
		streamed := false
		var onChunk ai.ModelStreamCallback
		if req.OnDelta != nil {
			onChunk = func(_ context.Context, chunk *ai.ModelResponseChunk) error {
				streamed = write(text, chunk.Content) || streamed
				return nil
			}
		}
		reply, err := model.Generate(ctx, request, onChunk)
		if err != nil {
			return llm.Response{}, "", err
		}
		message := cmp.Or(reply.Message, &ai.Message{})
		if !streamed {
			write(text, message.Content)
		}
		own, _, err := fromMessage(message)
		u := cmp.Or(reply.Usage, &ai.GenerationUsage{})
		usage := llm.Usage{
			InputTokens:    u.InputTokens,
			OutputTokens:   max(u.OutputTokens, u.TotalTokens-u.InputTokens, u.ThoughtsTokens), // some plugins count thinking apart
			CachedTokens:   u.CachedContentTokens,
			ThinkingTokens: u.ThoughtsTokens,
		}
		reason := string(reply.FinishReason)
		if reply.FinishReason == ai.FinishReasonBlocked {
			reason = "content_filter"
		}
		return llm.Response{Message: own, Usage: usage}, reason, err
	})
}

// write reports whether parts had any text or thinking.
func write(text *wire.Text, parts []*ai.Part) (wrote bool) {
	for _, part := range parts {
		switch {
		case part.IsReasoning():
			text.Think(part.Text)
		case part.IsText():
			text.Write(part.Text)
		default:
			continue
		}
		wrote = wrote || part.Text != ""
	}
	return wrote
}

// Tool returns a Genkit tool as one of ours. Set its ReadOnly if it changes nothing.
func Tool(tool ai.Tool) (reasoning.Tool, error) {
	spec, err := specOf(tool.Definition())
	if kind := tool.Definition().InputSchema["type"]; kind != nil && kind != "object" {
		err = bridge.Unsupported("a tool whose input is no struct")
	}
	run := func(ctx context.Context, arguments json.RawMessage) (string, error) {
		input, err := bridge.Convert[any](arguments)
		if err != nil {
			return "", err
		}
		output, err := tool.RunRaw(ctx, input)
		if err != nil {
			return "", err
		}
		return textOf(output)
	}
	return reasoning.Tool{Name: spec.Name, Description: spec.Description, Parameters: spec.Parameters, Func: run}, err
}

var supports = ai.ModelSupports{Multiturn: true, SystemRole: true, Media: true, Tools: true, ToolChoice: true, Constrained: ai.ConstrainedSupportAll}

// DefineModel registers e's model under a strategy, as the Genkit model "reasoning/STRATEGY". In
// a tool loop the model chooses the calls, and the strategy makes the final reply.
func DefineModel(g *genkit.Genkit, e *reasoning.Engine, strategy string) ai.Model {
	own := bridge.Model(e, strategy)
	generate := func(ctx context.Context, request *ai.ModelRequest, onChunk ai.ModelStreamCallback) (*ai.ModelResponse, error) {
		req, err := fromRequest(request)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		if onChunk != nil {
			req.OnDelta = func(d llm.Delta) {
				if err := onChunk(ctx, chunkOf(d)); err != nil {
					cancel(err)
				}
			}
		}
		resp, err := own.Generate(ctx, req)
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return nil, err
		}
		return replyOf(request, resp), nil
	}
	return genkit.DefineModel(g, "reasoning/"+cmp.Or(strategy, "model"), &ai.ModelOptions{Supports: &supports}, generate)
}

// chunkOf always has a part of text, since a chunk's Text gives any lone part, even one of thinking.
func chunkOf(d llm.Delta) *ai.ModelResponseChunk {
	chunk := &ai.ModelResponseChunk{Role: ai.RoleModel}
	if d.Thinking != "" {
		chunk.Content = append(chunk.Content, &ai.Part{Kind: ai.PartReasoning, Text: d.Thinking})
	}
	chunk.Content = append(chunk.Content, ai.NewTextPart(d.Content))
	return chunk
}

var finishReasons = map[llm.Finish]ai.FinishReason{llm.FinishLength: ai.FinishReasonLength, llm.FinishFiltered: ai.FinishReasonBlocked}

func replyOf(request *ai.ModelRequest, resp llm.Response) *ai.ModelResponse {
	u := resp.Usage
	resp.Message.Role = llm.RoleAssistant
	return &ai.ModelResponse{
		Request:      request,
		Message:      toMessage(resp.Message, map[string]string{}),
		FinishReason: cmp.Or(finishReasons[resp.Finish], ai.FinishReasonStop),
		Usage: &ai.GenerationUsage{
			InputTokens:         u.InputTokens,
			OutputTokens:        u.OutputTokens,
			TotalTokens:         u.InputTokens + u.OutputTokens,
			CachedContentTokens: u.CachedTokens,
			ThoughtsTokens:      u.ThinkingTokens,
		},
	}
}
