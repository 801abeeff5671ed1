package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/otelreasoning"
)

// exportsSignal reports whether OpenTelemetry's standard variables ask for TRACES or METRICS.
func exportsSignal(signal string) (bool, error) {
	otlp := func(setting string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+setting), os.Getenv("OTEL_EXPORTER_OTLP_"+setting))
	}
	switch exporter := os.Getenv("OTEL_" + signal + "_EXPORTER"); {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter+otlp("ENDPOINT") == "":
		return false, nil
	case exporter != "" && exporter != "otlp":
		return false, usagef("OTEL_%s_EXPORTER takes otlp or none", signal)
	case otlp("PROTOCOL") != "" && otlp("PROTOCOL") != "http/protobuf":
		return false, usagef("OTEL_EXPORTER_OTLP_PROTOCOL takes only http/protobuf; set that, and the collector's port for it, usually 4318")
	}
	return true, nil
}

// exportTelemetry instruments e if the standard variables ask for that. Stop sends what is left.
func exportTelemetry(ctx context.Context, e *reasoning.Engine, logger *slog.Logger) (stop func(), err error) {
	traces, tracesErr := exportsSignal("TRACES")
	metrics, metricsErr := exportsSignal("METRICS")
	if err := cmp.Or(tracesErr, metricsErr); err != nil || !traces && !metrics {
		return func() {}, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "reason")), resource.WithFromEnv(), resource.WithTelemetrySDK())
	if err != nil {
		return nil, usageError(err)
	}

	tracing := []trace.TracerProviderOption{trace.WithResource(service)}
	if traces {
		exporter, err := otlptracehttp.New(ctx)
		if err != nil {
			return nil, usageError(err)
		}
		tracing = append(tracing, trace.WithBatcher(exporter))
	}
	measuring := []metric.Option{metric.WithResource(service)}
	if metrics {
		exporter, err := otlpmetrichttp.New(ctx)
		if err != nil {
			return nil, usageError(err)
		}
		measuring = append(measuring, metric.WithReader(metric.NewPeriodicReader(exporter)))
	}
	tracer, meter := trace.NewTracerProvider(tracing...), metric.NewMeterProvider(measuring...)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { logger.Warn("telemetry was not sent", "error", err.Error()) }))
	otelreasoning.Instrument(e, otelreasoning.Config{
		TracerProvider: tracer,
		MeterProvider:  meter,
		Content:        strings.EqualFold(os.Getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"), "true"),
	})
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if err := errors.Join(tracer.Shutdown(ctx), meter.Shutdown(ctx)); err != nil {
			otel.Handle(err)
		}
	}, nil
}
