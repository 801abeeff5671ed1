package otelreasoning_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/otelreasoning"
)

// observe runs a tool loop in which every text holds the word "private". It returns the
// spans by their paths.
func observe(t *testing.T, content bool) (map[string]tracetest.SpanStub, metricdata.ResourceMetrics) {
	exporter, reader := tracetest.NewInMemoryExporter(), metric.NewManualReader()
	tracing := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter))
	stock := reasoning.NewTool("stock", "", func(ctx context.Context, _ struct{ Item string }) (string, error) {
		_, span := tracing.Tracer("db").Start(ctx, "query")
		span.End()
		return "", errors.New("a private failure")
	})
	usage := llm.Usage{InputTokens: 10, OutputTokens: 4, CachedTokens: 3}
	fake := llmtest.New(t, llmtest.Call("stock", `{"Item": "private"}`).Call("private", nil).Usage(usage), llmtest.Text("It is private.").Usage(usage))
	engine := &reasoning.Engine{LLM: fake}
	otelreasoning.Instrument(engine, otelreasoning.Config{TracerProvider: tracing, MeterProvider: metric.NewMeterProvider(metric.WithReader(reader)), Provider: "p", Content: content})

	ctx, caller := tracing.Tracer("app").Start(t.Context(), "app")
	_, err := engine.Solve(ctx, reasoning.Task{Question: "A private question?", Tools: []reasoning.Tool{stock}, Strategy: reasoning.Using{Model: "m", Of: reasoning.ReAct{}}})
	require.NoError(t, err)
	caller.End()
	assert.Nil(t, fake.Requests()[0].OnDelta, "tracing does not make the model stream")

	spans, paths := map[string]tracetest.SpanStub{}, map[trace.SpanID]string{}
	for _, span := range slices.Backward(exporter.GetSpans()) {
		paths[span.SpanContext.SpanID()] = paths[span.Parent.SpanID()] + "/" + span.Name
		spans[paths[span.SpanContext.SpanID()]] = span
	}
	var metrics metricdata.ResourceMetrics
	require.NoError(t, reader.Collect(t.Context(), &metrics))
	return spans, metrics
}

func attributes(span tracetest.SpanStub) map[string]any {
	all := map[string]any{}
	for _, kv := range span.Attributes {
		all[string(kv.Key)] = kv.Value.AsInterface()
	}
	return all
}

const agent = "/app/invoke_workflow reasoning/invoke_agent react"

func TestSpansAndMetrics(t *testing.T) {
	spans, metrics := observe(t, false)
	assert.Contains(t, spans, agent+"/execute_tool stock/query")
	assert.Equal(t, trace.SpanKindClient, spans[agent+"/chat m"].SpanKind)
	assert.Equal(t, map[string]any{
		"gen_ai.operation.name": "chat", "gen_ai.provider.name": "p", "gen_ai.request.model": "m", "gen_ai.request.temperature": 0.0, "reasoning.label": "react",
		"gen_ai.response.finish_reasons": []string{"tool_call"}, "gen_ai.usage.input_tokens": int64(10), "gen_ai.usage.output_tokens": int64(4),
		"gen_ai.usage.cache_read.input_tokens": int64(3), "gen_ai.response.model": "m",
	}, attributes(spans[agent+"/chat m"]))
	tool := spans[agent+"/execute_tool stock"]
	assert.Equal(t, codes.Error, tool.Status.Code)
	assert.Subset(t, attributes(tool), map[string]any{"gen_ai.tool.name": "stock", "gen_ai.operation.name": "execute_tool", "error.type": "_OTHER"})
	assert.Subset(t, attributes(spans["/app/invoke_workflow reasoning"]), map[string]any{"reasoning.usage.input_tokens": int64(20), "reasoning.stop": "answered"})
	for path, span := range spans {
		assert.NotContains(t, fmt.Sprint(path, attributes(span), span.Status, span.Events), "private")
	}

	tokens, duration := metrics.ScopeMetrics[0].Metrics[0], metrics.ScopeMetrics[0].Metrics[1]
	assert.Equal(t, "gen_ai.client.token.usage", tokens.Name)
	assert.Equal(t, "gen_ai.client.operation.duration", duration.Name)
	sums := map[string]int64{}
	for _, point := range tokens.Data.(metricdata.Histogram[int64]).DataPoints {
		kind, _ := point.Attributes.Value("gen_ai.token.type")
		sums[kind.AsString()] = point.Sum
	}
	assert.Equal(t, map[string]int64{"input": 20, "output": 8}, sums)
}

func TestContentOnRequest(t *testing.T) {
	spans, _ := observe(t, true)
	assert.JSONEq(t, `[{"role": "user", "parts": [{"type": "text", "content": "A private question?"}]}]`, attributes(spans[agent+"/chat m"])["gen_ai.input.messages"].(string))
	assert.JSONEq(t, `{"Item": "private"}`, attributes(spans[agent+"/execute_tool stock"])["gen_ai.tool.call.arguments"].(string))
	assert.Equal(t, "a private failure", spans[agent+"/execute_tool stock"].Status.Description)
}

func TestSavingsAreCounted(t *testing.T) {
	reader := metric.NewManualReader()
	engine := &reasoning.Engine{LLM: llmtest.New(t)}
	otelreasoning.Instrument(engine, otelreasoning.Config{MeterProvider: metric.NewMeterProvider(metric.WithReader(reader))})
	cheap := reasoning.StrategyFunc("plan", func(_ context.Context, run *reasoning.Run, _ reasoning.Task) (reasoning.Result, error) {
		run.Note(reasoning.Step{Saving: &reasoning.Saving{AnsweredBy: "small", Saved: 0.25, Audited: true, Differs: true}})
		return reasoning.Result{Answer: "4"}, nil
	})
	for range 2 {
		_, err := engine.Solve(t.Context(), reasoning.Task{Question: "2 + 2?", Strategy: cheap})
		require.NoError(t, err)
	}

	var metrics metricdata.ResourceMetrics
	require.NoError(t, reader.Collect(t.Context(), &metrics))
	byName := map[string]metricdata.Aggregation{}
	for _, m := range metrics.ScopeMetrics[0].Metrics {
		byName[m.Name] = m.Data
	}
	assert.InDelta(t, 0.5, byName["reasoning.saving.saved"].(metricdata.Sum[float64]).DataPoints[0].Value, 1e-9)
	audits := byName["reasoning.saving.audits"].(metricdata.Sum[int64]).DataPoints[0]
	differs, _ := audits.Attributes.Value("reasoning.saving.differs")
	assert.EqualValues(t, 2, audits.Value)
	assert.True(t, differs.AsBool())
}
