// Package einobridge joins this library and cloudwego/eino, in both directions.
//
//	engine := &reasoning.Engine{LLM: einobridge.LLM(chatModel)}
//	voting := einobridge.Model(engine, "consistency") // for an eino agent
package einobridge

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/schema"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/bridge"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
)

// LLM returns an eino chat model as one of ours.
func LLM(chat model.BaseChatModel) llm.LLM {
	return bridge.LLM("", func(ctx context.Context, req llm.Request, text *wire.Text) (llm.Response, string, error) {
		options, err := optionsOf(req)
		if err != nil {
			return llm.Response{}, "", err
		}
		write := func(m *schema.Message) {
			text.Think(m.ReasoningContent)
			text.Write(m.Content)
		}
		var reply *schema.Message
		if req.OnDelta != nil {
			reply, err = stream(ctx, chat, toMessages(req.Messages), options, write)
		} else if reply, err = chat.Generate(ctx, toMessages(req.Messages), options...); err == nil {
			write(reply)
		}
		if err != nil {
			return llm.Response{}, "", err
		}
		resp, reason := responseOf(reply)
		return resp, reason, nil
	})
}

func stream(ctx context.Context, chat model.BaseChatModel, messages []*schema.Message, options []model.Option, write func(*schema.Message)) (*schema.Message, error) {
	reader, err := chat.Stream(ctx, messages, options...)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var chunks []*schema.Message
	for {
		chunk, err := reader.Recv()
		if errors.Is(err, io.EOF) {
			return schema.ConcatMessages(chunks)
		}
		if err != nil {
			return nil, err
		}
		write(chunk)
		chunks = append(chunks, chunk)
	}
}

// Tool returns an eino tool as one of ours. Set its ReadOnly if it changes nothing.
func Tool(ctx context.Context, t tool.InvokableTool) (reasoning.Tool, error) {
	info, err := t.Info(ctx)
	if err != nil {
		return reasoning.Tool{}, err
	}
	spec, err := specOf(info)
	run := func(ctx context.Context, arguments json.RawMessage) (string, error) {
		return t.InvokableRun(ctx, string(arguments))
	}
	return reasoning.Tool{Name: spec.Name, Description: spec.Description, Parameters: spec.Parameters, Func: run}, err
}

// Model returns e's model under a strategy, as an eino chat model. In a tool loop the model
// chooses the calls, and the strategy makes the final reply.
func Model(e *reasoning.Engine, strategy string) model.ToolCallingChatModel {
	return chatModel{own: bridge.Model(e, strategy)}
}

type chatModel struct {
	own   llm.LLM
	tools []*schema.ToolInfo
}

func (m chatModel) WithTools(tools []*schema.ToolInfo) (model.ToolCallingChatModel, error) {
	m.tools = tools
	return m, nil
}

func (m chatModel) Generate(ctx context.Context, messages []*schema.Message, options ...model.Option) (*schema.Message, error) {
	req, err := requestOf(messages, model.GetCommonOptions(&model.Options{Tools: m.tools}, options...))
	if err != nil {
		return nil, err
	}
	resp, err := m.own.Generate(ctx, req)
	if err != nil {
		return nil, err
	}
	return replyOf(resp), nil
}

// Stream gives a reply to a request with tools in one piece, since eino's agent looks for calls
// only in the first.
func (m chatModel) Stream(ctx context.Context, messages []*schema.Message, options ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	req, err := requestOf(messages, model.GetCommonOptions(&model.Options{Tools: m.tools}, options...))
	if err != nil {
		return nil, err
	}
	reader, writer := schema.Pipe[*schema.Message](8)
	go func() {
		defer writer.Close()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		streamed := false
		if len(req.Tools) == 0 {
			req.OnDelta = func(d llm.Delta) {
				streamed = true
				if isClosed := writer.Send(&schema.Message{Role: schema.Assistant, Content: d.Content, ReasoningContent: d.Thinking}, nil); isClosed {
					cancel()
				}
			}
		}
		resp, err := m.own.Generate(ctx, req)
		if streamed {
			resp.Message.Content, resp.Message.Thinking = "", ""
		}
		writer.Send(replyOf(resp), err)
	}()
	return reader, nil
}
