// Package otelreasoning reports an Engine's work to OpenTelemetry, under the names of
// its conventions for generative AI:
//
//	otelreasoning.Instrument(engine, otelreasoning.Config{})
//
// A run is an invoke_workflow span, a strategy invoke_agent, a call chat, and a tool
// call execute_tool. They nest under the caller's span, and a tool's own spans nest
// under them. Calls are also measured, in tokens and in time.
package otelreasoning

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/wire"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/ollama"
	"github.com/reasoning/reasoning/llm/openai"
)

// Config says where to report, and what.
type Config struct {
	// TracerProvider and MeterProvider default to the global ones.
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	// Provider is the value of gen_ai.provider.name. Default: the protocol of the adapter
	// that made the call, such as "openai", and else "unknown".
	Provider string
	// Content adds prompts, replies, tool arguments and results, and the text of errors,
	// any of which may hold personal data.
	Content bool
}

const scope = "github.com/reasoning/reasoning/otelreasoning"

// Instrument sets e.Observer. Call it before e is in use.
func Instrument(e *reasoning.Engine, cfg Config) {
	o := &observer{content: cfg.Content, isProviderGiven: cfg.Provider != "", provider: providerName.String(cmp.Or(cfg.Provider, providerOf(e.LLM))),
		tracer: cmp.Or(cfg.TracerProvider, otel.GetTracerProvider()).Tracer(scope)}
	meter := cmp.Or(cfg.MeterProvider, otel.GetMeterProvider()).Meter(scope)
	var tokensErr, durationErr error
	o.tokens, tokensErr = meter.Int64Histogram(tokenUsage, metric.WithUnit("{token}"), metric.WithDescription("Tokens of a call to a model."),
		metric.WithExplicitBucketBoundaries(powers(1, 4)...))
	o.duration, durationErr = meter.Float64Histogram(operationDuration, metric.WithUnit("s"), metric.WithDescription("Time of a call to a model."),
		metric.WithExplicitBucketBoundaries(powers(0.01, 2)...))
	if err := errors.Join(tokensErr, durationErr, o.savings.init(meter)); err != nil {
		otel.Handle(err) // the instruments are usable all the same
	}
	e.Observer = reasoning.Observer{Run: o.run, Step: o.step, Call: o.call}
}

func powers(first, factor float64) (bounds []float64) {
	for ; len(bounds) < 14; first *= factor {
		bounds = append(bounds, first)
	}
	return bounds
}

func providerOf(model llm.LLM) string {
	switch model.(type) {
	case *openai.Client:
		return "openai"
	case *ollama.Client:
		return "ollama"
	}
	return "unknown"
}

type observer struct {
	tracer   trace.Tracer
	tokens   metric.Int64Histogram
	duration metric.Float64Histogram
	savings  savings
	provider attribute.KeyValue
	// isProviderGiven is false if provider is only a guess, until an adapter names its protocol.
	isProviderGiven bool
	content         bool
}

func (o *observer) start(ctx context.Context, operation, name string, kind trace.SpanKind, attrs ...attribute.KeyValue) (context.Context, trace.Span) {
	if name != "" {
		name = " " + name
	}
	return o.tracer.Start(ctx, operation+name, trace.WithSpanKind(kind), trace.WithAttributes(append(attrs, operationName.String(operation))...))
}

func (o *observer) end(span trace.Span, err error) {
	if err != nil {
		span.SetAttributes(errorType.String(typeOf(err)))
		if o.content {
			span.SetStatus(codes.Error, err.Error())
		} else {
			span.SetStatus(codes.Error, typeOf(err))
		}
	}
	span.End()
}

func (o *observer) run(ctx context.Context, task reasoning.Task) (context.Context, func(*reasoning.Trace, error)) {
	isNested := reasoning.RunFrom(ctx) != nil
	ctx, span := o.start(ctx, "invoke_workflow", "reasoning", trace.SpanKindInternal, workflowName.String("reasoning"))
	return ctx, func(t *reasoning.Trace, err error) {
		// The sums have names of their own, or a backend would add them to those of the calls.
		span.SetAttributes(append(confidence(t.Confidence), strategyName.String(t.Strategy), stopReason.String(string(t.Stop)), totalCalls.Int(t.Usage.Calls))...)
		if t.Usage.Unreported < t.Usage.Calls {
			span.SetAttributes(totalInput.Int(t.Usage.InputTokens), totalOutput.Int(t.Usage.OutputTokens))
		}
		if t.Usage.Unpriced < t.Usage.Calls {
			span.SetAttributes(totalCost.Float64(t.Usage.Cost))
		}
		if !isNested { // or its steps would count twice
			o.savings.record(ctx, span, t)
		}
		if o.content {
			span.SetAttributes(inputMessages.String(messages("", llm.User(task.Question))), outputMessages.String(messages(string(t.Stop), llm.Assistant(t.Text))))
		}
		o.end(span, err)
	}
}

func (o *observer) step(ctx context.Context, s reasoning.Step) (context.Context, func(reasoning.Step, error)) {
	if s.Kind != reasoning.StepTool {
		ctx, span := o.start(ctx, "invoke_agent", s.Name, trace.SpanKindInternal, agentName.String(s.Name), stepLabel.String(s.Label), o.provider)
		return ctx, func(s reasoning.Step, err error) {
			span.SetAttributes(append(confidence(s.Confidence), stopReason.String(string(s.Stop)))...)
			o.end(span, err)
		}
	}
	ctx, span := o.start(ctx, "execute_tool", "", trace.SpanKindInternal, toolType.String("function"), stepLabel.String(s.Label))
	return ctx, func(s reasoning.Step, err error) {
		// A call that never got as far as an ID may bear any name that the model made up.
		if s.Hash == "" && !o.content {
			s.Name = "invalid"
		}
		span.SetName("execute_tool " + s.Name)
		if span.SetAttributes(toolName.String(s.Name), toolCallID.String(s.Hash)); o.content {
			span.SetAttributes(toolArguments.String(s.Input), toolResult.String(s.Text))
		}
		o.end(span, err)
	}
}

func (o *observer) call(ctx context.Context, req llm.Request) (context.Context, func(llm.Response, error)) {
	start := time.Now()
	ctx, span := o.start(ctx, "chat", req.Model, trace.SpanKindClient, append(requestAttributes(req), o.provider)...)
	if o.content && span.IsRecording() {
		span.SetAttributes(inputMessages.String(messages("", req.Messages...)))
	}
	ctx, info := wire.WithCallInfo(ctx)
	return ctx, func(resp llm.Response, err error) {
		server, protocol, reason := info.Seen()
		where := append(serverAttributes(server), o.provider)
		if protocol != "" && !o.isProviderGiven {
			where[len(where)-1] = providerName.String(protocol)
		}
		span.SetAttributes(append(responseAttributes(resp, reason), where...)...)
		if o.content && err == nil {
			span.SetAttributes(outputMessages.String(messages(finishNames[resp.Finish], resp.Message)))
		}
		o.end(span, err)

		common := metric.WithAttributes(append(where, operationName.String("chat"), requestModel.String(req.Model))...)
		if resp.Usage.Known() {
			o.tokens.Record(ctx, int64(resp.Usage.InputTokens), common, metric.WithAttributes(tokenType.String("input")))
			o.tokens.Record(ctx, int64(resp.Usage.OutputTokens), common, metric.WithAttributes(tokenType.String("output")))
		}
		var failure []attribute.KeyValue
		if err != nil {
			failure = append(failure, errorType.String(typeOf(err)))
		}
		o.duration.Record(ctx, time.Since(start).Seconds(), common, metric.WithAttributes(failure...))
	}
}
