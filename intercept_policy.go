package reasoning

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/disclose"
)

// A replyPolicy says what the sender of a request may see of the run that answers it.
//
// A model can repeat anything that it was shown, in any words. So the policy goes by
// what the Engine gives the run, and never searches the text that comes out.
type replyPolicy struct {
	private       bool // the Engine gives the model something that the sender did not send
	hasFormat     bool
	hasThreshold  bool // a MinConfidence
	custom        bool // a strategy of the program's runs, which may add anything and check anything
	allowsWorking bool // the operator shows it, whatever it holds

	// Routing may yet lead to such a strategy. It is known by the name of its step, or if it
	// has no step, is taken to run as soon as routing begins.
	customSteps    []string
	routesToCustom bool
	routed         bool
}

func (e *Engine) policyFor(s Strategy, task Task) replyPolicy {
	p := replyPolicy{
		private:        e.Instructions != "" || len(e.Examples) > 0 || len(e.Tools) > 0 || len(e.Prompts) > 0,
		hasFormat:      !task.Format.IsZero() || !e.Format.IsZero(),
		hasThreshold:   e.MinConfidence > 0,
		custom:         isCustom(s),
		routesToCustom: isCustom(e.Classifier),
	}
	for _, routed := range e.routedStrategies() {
		switch {
		case !isCustom(routed):
		case isTransparent(routed) || routed.Name() == "":
			p.routesToCustom = true
		default:
			p.customSteps = append(p.customSteps, routed.Name())
		}
	}
	return p
}

// routedStrategies returns those that e's routes can lead to, or nil if all are built in.
func (e *Engine) routedStrategies() (all []Strategy) {
	if len(e.Strategies) == 0 {
		return nil
	}
	routes := e.Routes
	if routes == nil {
		routes = DefaultRoutes()
	}
	names := []string{"cot"} // where no route fits
	for _, route := range routes {
		names = append(names, route.Strategy, route.IfHard, route.IfTooLong)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if s, err := e.Strategy(name); err == nil {
			all = append(all, s)
		}
	}
	return all
}

// isCustom reports whether a strategy or a classifier holds any code or text of the program's. It
// does not if it is made only of this library's types, set with numbers, switches and constants.
func isCustom(part any) bool { return holdsCustom(reflect.ValueOf(&part).Elem()) }

func holdsCustom(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Interface:
		isForeign := !v.IsNil() && !isLibraryType(v.Elem().Type())
		return isForeign || holdsCustom(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if holdsCustom(v.Field(i)) {
				return true
			}
		}
		return false
	case reflect.Slice:
		for i := range v.Len() {
			if holdsCustom(v.Index(i)) {
				return true
			}
		}
		return false
	case reflect.String:
		return v.Type() == reflect.TypeFor[string]() && v.Len() > 0
	case reflect.Func:
		return !v.IsNil() && v.Type() != reflect.TypeFor[WaveRule]() // which only counts
	case reflect.Pointer:
		return !v.IsNil() && !v.Elem().CanFloat() && !v.Elem().CanInt()
	case reflect.Map, reflect.Chan, reflect.Array:
		return !v.IsZero()
	default:
		return false
	}
}

// isLibraryType reports whether t is of this package, or of those with its sandboxes and defaults.
func isLibraryType(t reflect.Type) bool {
	below, inModule := strings.CutPrefix(t.PkgPath(), reflect.TypeFor[Engine]().PkgPath())
	isSupport := strings.HasPrefix(below, "/tools/") || strings.HasPrefix(below, "/internal/")
	return inModule && (below == "" || isSupport && !strings.HasSuffix(below, "_test"))
}

// note takes the start of a step into account.
func (p *replyPolicy) note(step *Step) {
	switch {
	case step.Kind == StepClassify:
		p.routed = true
		p.custom = p.custom || p.routesToCustom
	case step.Kind == StepStrategy && p.routed:
		p.custom = p.custom || slices.Contains(p.customSteps, step.Name)
	}
}

// mayReject reports whether the reply has a check to pass once it is written.
func (p *replyPolicy) mayReject() bool { return p.custom || p.hasFormat || p.hasThreshold }

// showsWorking reports whether the sender gets the working beside a reply.
func (p *replyPolicy) showsWorking() bool { return p.allowsWorking || !p.private && !p.custom }

// streamsWorking reports whether it may go out before the reply is accepted, which it gives away.
func (p *replyPolicy) streamsWorking() bool {
	return p.allowsWorking || p.showsWorking() && !p.mayReject()
}

// isVerbatim reports whether a built-in strategy takes a reply in no Format as it is written.
// Any other may ask again, or find that the reply is only a part of what it has streamed.
func isVerbatim(strategy string) bool {
	return strategy == (Bare{}).Name() || strategy == (Direct{}).Name()
}

// allowsPartial reports whether the text of a run that has ended in an error may be the reply.
// It may not if a check has rejected it, or if the run ended before a check that it had to pass.
func (p *replyPolicy) allowsPartial(trace *Trace) bool {
	if p.custom || p.hasThreshold || p.hasFormat && trace.Answer == "" {
		return false
	}
	switch trace.Stop {
	case StopBudget, StopLimit, StopStuck, StopCutOff, StopFiltered, StopError:
		return true
	case StopNoAnswer:
		return !p.hasFormat && isVerbatim(trace.Strategy)
	default:
		return false
	}
}

// marked returns err, marked as private if it may quote what the sender is not to see.
func (p *replyPolicy) marked(err error) error {
	quotesRejected := p.mayReject() && errors.Is(err, ErrNoAnswer)
	if !p.showsWorking() || quotesRejected {
		return disclose.PrivateError{Err: err}
	}
	return err
}
