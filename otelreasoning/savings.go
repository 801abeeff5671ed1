package otelreasoning

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/reasoning/reasoning"
)

// savings measures what a tuning for cost does in service.
type savings struct {
	runs, audits metric.Int64Counter
	saved        metric.Float64UpDownCounter
}

func (s *savings) init(meter metric.Meter) error {
	var runsErr, auditsErr, savedErr error
	s.runs, runsErr = meter.Int64Counter(savingRuns, metric.WithDescription("Runs of a tuning for cost, by the stage that answered."))
	s.audits, auditsErr = meter.Int64Counter(savingAudits, metric.WithDescription("Cheap answers that were compared with the strong model's."))
	s.saved, savedErr = meter.Float64UpDownCounter(savingSaved, metric.WithDescription("Money saved, in the currency of the prices."))
	return errors.Join(runsErr, auditsErr, savedErr)
}

func (s *savings) record(ctx context.Context, span trace.Span, t *reasoning.Trace) {
	for step := range t.All() {
		saving := step.Saving
		if saving == nil {
			continue
		}
		span.SetAttributes(answeredBy.String(saving.AnsweredBy))
		s.runs.Add(ctx, 1, metric.WithAttributes(answeredBy.String(saving.AnsweredBy)))
		s.saved.Add(ctx, saving.Saved)
		if saving.Audited {
			span.SetAttributes(auditDiffers.Bool(saving.Differs))
			s.audits.Add(ctx, 1, metric.WithAttributes(auditDiffers.Bool(saving.Differs)))
		}
	}
}
