package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning"
)

// display says how much of a run to show as it goes.
type display struct{ thinking, tools bool }

func (d *display) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&d.thinking, "show-thinking", false, "show the model's thinking and drafts as it writes them")
	cmd.Flags().BoolVar(&d.tools, "show-tools", false, "show each tool call's arguments and result in full")
	cmd.Flags().BoolP("quiet", "q", false, "show no progress")
}

// A watcher shows one run.
type watcher struct {
	*session
	display
	debug   bool
	mute    bool            // the reply is printed in another form
	atEnd   bool            // the reply is printed once it is final, since a pipe cannot take words back
	writing string          // the label of the call that is followed as it writes
	missed  map[string]bool // calls that began to write meanwhile
	held    []string        // the replies of those that have ended
	replied bool
}

func (w *watcher) run(ctx context.Context, task reasoning.Task) (trace *reasoning.Trace, err error) {
	// OnEvent is called before a run goes on, so steps and questions come in their order.
	engine := *w.Engine
	w.missed = map[string]bool{}
	if !w.mute || !w.quiet {
		engine.OnEvent = w.show
	}
	trace, err = engine.Solve(ctx, task)
	if w.atEnd && !w.mute && trace.Text != "" {
		w.write(w.out, trace.Text+"\n")
	}
	if w.replied {
		w.write(w.out, "\n")
	}
	if len(trace.Citations) > 0 {
		w.notef("cites: %s", strings.Join(trace.Citations, ", "))
	}
	if ctx.Err() == nil && trace.Usage.Calls > 0 {
		w.notef("%s", footer(trace))
	}
	return trace, err
}

func (w *watcher) show(ev reasoning.Event) {
	switch ev.Kind {
	case reasoning.EventText:
		if !w.mute && !w.atEnd {
			w.write(w.out, ev.Text)
			w.replied = true
		}
	case reasoning.EventWithdrawn:
		if w.replied {
			w.write(w.out, " [withdrawn]\n")
			w.replied = false
		}
	case reasoning.EventDraft, reasoning.EventThinking:
		// Of calls that write at once, one is followed. The others are shown as they end.
		if w.thinking && w.writing == "" && !w.missed[ev.Label] {
			w.writing = ev.Label
			w.notef("%s:", ev.Label)
		}
		if w.writing == ev.Label {
			w.write(w.err, ev.Text)
		} else if w.thinking {
			w.missed[ev.Label] = true
		}
	case reasoning.EventStart:
		if step := ev.Step; step.Kind == reasoning.StepStrategy && !strings.Contains(step.Label, "[") {
			w.notef("%s …", step.Label)
		}
	case reasoning.EventStep:
		w.step(*ev.Step)
	}
}

func (w *watcher) step(s reasoning.Step) {
	nested := strings.Contains(s.Label, "[")
	switch s.Kind {
	case reasoning.StepCall:
		if w.missed[s.Label] {
			w.held = append(w.held, s.Label+":\n"+strings.TrimSpace(s.Thinking+"\n"+s.Text))
		} else if w.writing == s.Label {
			w.writing = ""
		}
		for ; w.writing == "" && len(w.held) > 0; w.held = w.held[1:] {
			w.notef("%s", w.held[0])
		}
		for _, warning := range s.Warnings {
			w.notef("warning: %s", warning)
		}
		if s.Text, s.Warnings = "", nil; w.debug {
			w.notef("  %v", s)
		}
	case reasoning.StepTool:
		if w.tools {
			w.notef("  tool %s %s\n    → %s%s", s.Name, s.Input, strings.ReplaceAll(s.Text+s.Error, "\n", "\n      "), s.Fate)
		} else {
			s.Input, s.Text = "", ""
			w.notef("  %v", s)
		}
	case reasoning.StepStrategy:
		if nested && (s.Answer != "" || s.Error != "") {
			w.notef("  %v", s)
		}
	case reasoning.StepThought:
		if !w.thinking && (!nested || w.debug) {
			w.notef("  %v", s)
		}
	case reasoning.StepTodo:
		for _, item := range s.Steps {
			w.notef("  %v", item)
		}
	case reasoning.StepBranch:
	default:
		if !nested || w.debug {
			w.notef("  %v", s)
		}
	}
}

func footer(t *reasoning.Trace) string {
	return t.Strategy + ": confidence " + t.Confidence.String() + "; " + t.Usage.String() + "; " + seconds(t.Duration)
}
