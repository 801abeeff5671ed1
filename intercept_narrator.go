package reasoning

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// A narrator tells a run as the thinking and the content of one reply. Of calls that
// go on at once, it tells one as it streams and the others after it, each in one piece.
type narrator struct {
	policy   *replyPolicy
	onDelta  func(llm.Delta) // may be nil
	hasStops bool            // they can be applied only at the end

	thinking, content strings.Builder
	model             string     // of the latest call
	thought           bool       // that call has set its thinking apart
	holdsText         bool       // any more of it comes with the end of the run
	waiting           []*account // the first is being told
	strategy          string     // the label of the outermost strategy
}

// An account is what there is to tell of one step.
type account struct {
	label, heading string
	untold         strings.Builder
	begun, ended   bool
}

// listen passes on as much of a run as cannot be withdrawn later, since no protocol can do that.
func (n *narrator) listen(ctx context.Context, ev Event) {
	if ev.Kind == EventStart || ev.Kind == EventStep && ev.Step.Kind == StepClassify {
		n.policy.note(ev.Step)
	}
	switch {
	case ev.Kind == EventStart && ev.Step.Kind == StepStrategy:
		n.holdsText = !n.policy.verbatim || n.hasStops || n.policy.mayReject()
	case ev.Kind == EventStart && ev.Step.Kind == StepCall:
		n.model, n.thought = ev.Step.Model, false
	case ev.Kind == EventThinking:
		n.thought = true
	case ev.Kind == EventWithdrawn, ev.Kind == EventStep && ev.Step.Kind == StepCall:
		n.holdsText = true
	case ev.Kind == EventText && !n.holdsText:
		if n.content.Len() == 0 && !n.thought {
			n.holdsText = n.policy.mayBeThinking(ctx, n.model)
		}
		if !n.holdsText {
			n.send(llm.Delta{Content: ev.Text})
		}
	}
	if n.policy.streamsWorking() {
		n.follow(ev)
	}
}

// follow tells what an event adds to the working.
func (n *narrator) follow(ev Event) {
	i := slices.IndexFunc(n.waiting, func(p *account) bool { return p.label == ev.Label && !p.ended })
	switch {
	case ev.Kind == EventStart && ev.Step.Kind == StepStrategy:
		n.strategy = cmp.Or(n.strategy, ev.Label)
	case ev.Kind == EventStart && ev.Step.Kind == StepCall:
		n.waiting = append(n.waiting, &account{label: ev.Label, heading: n.heading(ev.Label)})
	case ev.Kind == EventStep && ev.Step.Kind != StepCall:
		n.add("", remark(*ev.Step))
	case i < 0:
	case ev.Kind == EventStep:
		n.waiting[i].ended = true
	case ev.Kind == EventDraft || ev.Kind == EventThinking:
		n.waiting[i].untold.WriteString(ev.Text)
	}
	n.tell()
}

// retell tells a run that has ended.
func (n *narrator) retell(trace *Trace) {
	for step := range trace.All() {
		switch {
		case step.Kind == StepStrategy:
			n.strategy = cmp.Or(n.strategy, step.Label)
		case step.Kind != StepCall:
			n.add("", remark(step))
		case step.Label == n.strategy && strings.TrimSpace(step.Text) == trace.Text: // it is the content
			n.add(n.heading(step.Label), step.Thinking)
		default:
			n.add(n.heading(step.Label), strings.TrimSpace(step.Thinking+"\n"+step.Text))
		}
		n.tell()
	}
}

func (n *narrator) add(heading, text string) {
	if text != "" {
		p := &account{heading: heading, ended: true}
		p.untold.WriteString(text)
		n.waiting = append(n.waiting, p)
	}
}

func (n *narrator) tell() {
	for len(n.waiting) > 0 {
		p := n.waiting[0]
		if text := p.untold.String(); text != "" {
			if !p.begun {
				text = n.separator() + p.heading + text
				p.begun = true
			}
			p.untold.Reset()
			n.send(llm.Delta{Thinking: text})
		}
		if !p.ended {
			return
		}
		n.waiting = n.waiting[1:]
	}
}

func (n *narrator) separator() string {
	if n.thinking.Len() == 0 {
		return ""
	}
	return "\n\n"
}

func (n *narrator) send(d llm.Delta) {
	n.thinking.WriteString(d.Thinking)
	n.content.WriteString(d.Content)
	if n.onDelta != nil {
		n.onDelta(d)
	}
}

// end sends what is left of the content, and returns all that was told.
func (n *narrator) end(content string) llm.Message {
	rest, continues := strings.CutPrefix(content, n.content.String())
	if !continues && rest != "" { // a model has ended thinking that it never marked as begun
		rest = "\n\n" + rest
	}
	if rest != "" {
		n.send(llm.Delta{Content: rest})
	}
	return llm.Message{Role: llm.RoleAssistant, Thinking: n.thinking.String(), Content: n.content.String()}
}

// heading names a call, unless it is the outermost strategy's first.
func (n *narrator) heading(label string) string {
	if label == n.strategy {
		return ""
	}
	return "[" + label + "]\n"
}

// remark returns what a step adds to the replies of the calls.
func remark(s Step) string {
	switch {
	case s.Kind == StepTool:
		return s.Name + " " + s.Input + " → " + textutil.Clip(cmp.Or(s.Error, s.Text), 500)
	case s.Kind == StepNote && s.Aside:
		return ""
	case s.Kind == StepNote && s.Name != "":
		return s.Name + ": " + s.Text
	case s.Kind == StepNote, s.Kind == StepClassify, s.Kind == StepTree:
		return s.Text
	}
	return ""
}
