package reasoning

import (
	"context"
	"log/slog"
	"time"
)

// This file writes to Engine.Logger.

func (e *Engine) logRun(ctx context.Context, trace *Trace, err error) {
	if e.Logger == nil {
		return
	}
	level, attrs := slog.LevelInfo, []slog.Attr{slog.Any("trace", trace)}
	if err != nil {
		level, attrs = slog.LevelWarn, append(attrs, slog.String("code", ErrorOf(err).Code))
	}
	if e.LogContent {
		attrs = append(attrs, contentAttrs(trace.Question, trace.Text, trace.Error)...)
	}
	e.Logger.LogAttrs(ctx, level, "reasoning run", attrs...)
}

// logStep logs r's step, which is a call to a model or a tool that has ended.
func (r *Run) logStep(ctx context.Context) {
	e := r.session.engine
	if e.Logger == nil || !e.Logger.Enabled(ctx, slog.LevelDebug) {
		return
	}
	r.session.job.mu.Lock()
	step := r.node.Step
	r.session.job.mu.Unlock()

	attrs := []slog.Attr{
		slog.String("label", step.Label),
		slog.Bool("failed", step.Error != ""),
		slog.Duration("duration", time.Since(r.node.place.Began())),
	}
	switch {
	case step.Kind == StepCall:
		attrs = append(attrs, slog.String("model", step.Model), slog.String("finish", string(step.Finish)))
		attrs = append(attrs, slog.Any("usage", r.Usage()))
	case step.Hash != "": // or else the name may be any words of the model's
		attrs = append(attrs, slog.String("tool", step.Name), slog.String("id", step.Hash))
		attrs = append(attrs, slog.String("fate", string(step.Fate)), slog.Bool("approved", step.Approved))
	}
	if e.LogContent {
		attrs = append(attrs, contentAttrs(step.Input, step.Text, step.Error)...)
	}
	e.Logger.LogAttrs(ctx, slog.LevelDebug, "reasoning "+string(step.Kind), attrs...)
}

func contentAttrs(input, output, failure string) []slog.Attr {
	return []slog.Attr{slog.String("input", input), slog.String("output", output), slog.String("error", failure)}
}
