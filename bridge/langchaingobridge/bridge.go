// Package langchaingobridge joins this library and langchaingo, in both directions.
//
//	engine := &reasoning.Engine{LLM: langchaingobridge.LLM(model)}
//	voting := langchaingobridge.Model(engine, "consistency") // for a chain or an agent
package langchaingobridge

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/tools"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/bridge"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// LLM returns a langchaingo model as one of ours. A reply to a request with tools does not
// stream, since langchaingo would mix the calls into the text.
func LLM(model llms.Model) llm.LLM {
	return bridge.LLM("", func(ctx context.Context, req llm.Request, text *wire.Text) (llm.Response, string, error) {
		options, err := optionsOf(req)
		if err != nil {
			return llm.Response{}, "", err
		}
		streamed := false
		if req.OnDelta != nil && len(req.Tools) == 0 {
			options = append(options, llms.WithStreamingFunc(func(_ context.Context, chunk []byte) error {
				streamed = streamed || len(chunk) > 0
				text.Write(string(chunk))
				return nil
			}))
		}
		reply, err := model.GenerateContent(ctx, toMessages(req.Messages), options...)
		if err != nil {
			return llm.Response{}, "", err
		}
		var resp llm.Response
		reason := ""
		for _, choice := range reply.Choices { // some of its models give one for each block of a reply
			text.Think(choice.ReasoningContent)
			if !streamed {
				text.Write(choice.Content)
			}
			for _, call := range choice.ToolCalls {
				resp.Message.ToolCalls = append(resp.Message.ToolCalls, fromCall(call))
			}
			reason, resp.Usage = cmp.Or(choice.StopReason, reason), cmp.Or(usageIn(choice.GenerationInfo), resp.Usage)
		}
		return resp, reason, nil
	})
}

func optionsOf(req llm.Request) ([]llms.CallOption, error) {
	var options []llms.CallOption
	add := func(isSet bool, option llms.CallOption) {
		if isSet {
			options = append(options, option)
		}
	}
	add(req.Model != "", llms.WithModel(req.Model))
	add(req.MaxTokens > 0, llms.WithMaxTokens(req.MaxTokens))
	add(len(req.Stop) > 0, llms.WithStopWords(req.Stop))
	add(req.Temperature != nil, func(o *llms.CallOptions) { o.Temperature = *req.Temperature })
	add(req.TopP != nil, func(o *llms.CallOptions) { o.TopP = *req.TopP })
	add(req.Seed != nil, func(o *llms.CallOptions) { o.Seed = int(*req.Seed) })

	var offered []llms.Tool
	for _, t := range req.Tools {
		parameters, err := bridge.Convert[map[string]any](wire.Parameters(t))
		if err != nil {
			return nil, wire.BadRequest("the parameters of tool "+t.Name+" are no object", "pass a JSON Schema")
		}
		function := &llms.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: parameters, Strict: t.Strict}
		offered = append(offered, llms.Tool{Type: "function", Function: function})
	}
	var choice any = req.ToolChoice
	if req.ToolChoice != "none" && req.ToolChoice != "required" {
		choice = llms.ToolChoice{Type: "function", Function: &llms.FunctionReference{Name: req.ToolChoice}}
	}
	add(offered != nil, llms.WithTools(offered))
	add(offered != nil && req.ToolChoice != "", llms.WithToolChoice(choice))
	return options, nil
}

// usageIn reads the names that langchaingo's models use.
func usageIn(info map[string]any) llm.Usage {
	count := func(names ...string) int {
		for _, name := range names {
			if n, _ := bridge.Convert[int](info[name]); n > 0 { // they are of several types
				return n
			}
		}
		return 0
	}
	return llm.Usage{
		InputTokens:    count("PromptTokens", "InputTokens", "input_tokens"),
		OutputTokens:   count("CompletionTokens", "OutputTokens", "output_tokens"),
		CachedTokens:   count("PromptCachedTokens"),
		ThinkingTokens: count("ReasoningTokens"),
	}
}

var notInName = regexp.MustCompile(`[^\w-]+`)

// Tool returns a langchaingo tool as one of ours, with the one parameter "input". Set its
// ReadOnly if it changes nothing.
func Tool(tool tools.Tool) reasoning.Tool {
	type arguments struct {
		Input string `json:"input"`
	}
	call := func(ctx context.Context, in arguments) (string, error) { return tool.Call(ctx, in.Input) }
	return reasoning.NewTool(notInName.ReplaceAllString(tool.Name(), "_"), tool.Description(), call)
}

// Model returns e's model under a strategy, as a langchaingo model. In a tool loop the model
// chooses the calls, and the strategy makes the final reply.
func Model(e *reasoning.Engine, strategy string) llms.Model { return model{bridge.Model(e, strategy)} }

type model struct{ own llm.LLM }

func (m model) Call(ctx context.Context, prompt string, options ...llms.CallOption) (string, error) {
	return llms.GenerateFromSinglePrompt(ctx, m, prompt, options...)
}

func (m model) GenerateContent(ctx context.Context, messages []llms.MessageContent, options ...llms.CallOption) (*llms.ContentResponse, error) {
	o := llms.CallOptions{Temperature: unset}
	for _, option := range options {
		option(&o)
	}
	req, err := requestOf(messages, &o)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if o.StreamingFunc != nil {
		req.OnDelta = func(d llm.Delta) {
			if d.Content == "" {
				return
			}
			if err := o.StreamingFunc(ctx, []byte(d.Content)); err != nil {
				cancel(err)
			}
		}
	}
	resp, err := m.own.Generate(ctx, req)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{choiceOf(resp)}}, nil
}

// unset tells no temperature from one of 0.
const unset = -1

func requestOf(messages []llms.MessageContent, o *llms.CallOptions) (req llm.Request, err error) {
	req = llm.Request{Model: o.Model, MaxTokens: o.MaxTokens, Stop: o.StopWords}
	if o.Temperature != unset {
		req.Temperature = &o.Temperature
	}
	if o.TopP != 0 {
		req.TopP = &o.TopP
	}
	if o.Seed != 0 {
		req.Seed = new(int64(o.Seed))
	}
	if o.JSONMode {
		req.Schema = json.RawMessage(`{"type":"object"}`)
	}
	functions := o.Functions // its own agent gives tools so
	for _, t := range o.Tools {
		if t.Function == nil {
			return req, bridge.Unsupported("a tool of the type " + t.Type)
		}
		functions = append(functions, *t.Function)
	}
	for _, f := range functions {
		spec := llm.ToolSpec{Name: f.Name, Description: f.Description, Strict: f.Strict}
		if f.Parameters != nil {
			if spec.Parameters, err = json.Marshal(f.Parameters); err != nil {
				return req, err
			}
		}
		req.Tools = append(req.Tools, spec)
	}
	if name, isName := o.ToolChoice.(string); isName && name != "auto" {
		req.ToolChoice = name
	} else if named, _ := bridge.Convert[llms.ToolChoice](o.ToolChoice); named.Function != nil {
		req.ToolChoice = named.Function.Name
	}
	req.Messages, err = fromMessages(messages)
	return req, err
}

func choiceOf(resp llm.Response) *llms.ContentChoice {
	u := resp.Usage
	choice := &llms.ContentChoice{
		Content:          resp.Message.Content,
		ReasoningContent: resp.Message.Thinking,
		StopReason:       string(resp.Finish),
		GenerationInfo: map[string]any{
			"PromptTokens":       u.InputTokens,
			"CompletionTokens":   u.OutputTokens,
			"TotalTokens":        u.InputTokens + u.OutputTokens,
			"PromptCachedTokens": u.CachedTokens,
			"ReasoningTokens":    u.ThinkingTokens,
		},
	}
	for _, call := range resp.Message.ToolCalls {
		choice.ToolCalls = append(choice.ToolCalls, toCall(call))
	}
	return choice
}
