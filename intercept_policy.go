package reasoning

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/llm"
)

// A replyPolicy says what the sender of a request may see of the run that answers it.
//
// A model can repeat anything that it was shown, in any words. So the policy goes by
// what the Engine gives the run, and never searches the text that comes out.
type replyPolicy struct {
	engine    *Engine
	forClient bool // the sender is a gateway's client, and not the program itself
	public    any  // examples that are the library's own

	private     bool // the model is given text that the sender did not send
	checked     bool // the reply must be in a Format, or meet a MinConfidence
	custom      bool // code of the program's runs, which may add any text and any check
	toldToThink bool
	verbatim    bool // the latest strategy to start takes its reply as it is written
}

func (e *Engine) policyFor(ctx context.Context, s Strategy, task Task) *replyPolicy {
	p := &replyPolicy{
		engine:    e,
		forClient: runstate.IsForClient(ctx),
		public:    runstate.PublicExamples(ctx),
		private:   e.Instructions != "" || len(e.Examples) > 0 || len(e.Tools) > 0 || len(e.Prompts) > 0,
		checked:   !task.Format.IsZero() || !e.Format.IsZero() || e.MinConfidence > 0,
	}
	p.inspect(runstate.Parts{s, e.Effort}, 0)
	return p
}

// note takes a step of the run into account.
func (p *replyPolicy) note(step *Step) {
	if step.Kind == StepStrategy { // any other may ask again, or keep only a part of what it has streamed
		p.verbatim = step.Name == (Bare{}).Name() || step.Name == (Direct{}).Name()
	}
	if step.Kind != StepClassify {
		return
	}
	var classifier replyPolicy // which checks no reply
	classifier.inspect(p.engine.Classifier, 0)
	p.private = p.private || classifier.private || classifier.custom

	routes := p.engine.Routes
	if routes == nil {
		routes = DefaultRoutes()
	}
	names := []string{step.Name}
	for _, route := range routes {
		if route.Strategy != step.Name {
			continue
		}
		names = append(names, route.IfHard, route.IfTooLong)
		if route.worksOnLetters {
			names = append(names, CoT{}.Name())
		}
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		routed, _ := p.engine.Strategy(name) // the run reports an unknown one
		p.inspect(routed, 0)
	}
}

// inspect notes the text and the code of the program's in a strategy, or in a part of one.
func (p *replyPolicy) inspect(part any, depth int) {
	if p.custom = p.custom || depth > maxDepth; p.custom {
		return
	}
	switch part := part.(type) {
	case nil, WaveRule: // which only counts
	case string:
		p.private = p.private || part != ""
	case Tool:
		p.private = true
	case []Example:
		p.private = p.private || len(part) > 0 && !reflect.DeepEqual(part, p.public)
	case llm.Effort:
		p.toldToThink = p.toldToThink || part != "" && part != llm.EffortNone
	case *named:
		p.inspect(part.of, depth+1)
	case runstate.Composite:
		p.inspect(part.Parts(), depth+1)
	default:
		p.inspectValue(reflect.ValueOf(part), depth+1)
	}
}

func (p *replyPolicy) inspectValue(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case !isLibraryType(v.Type()):
		p.custom = true
	case v.IsZero():
	case kind == reflect.Func, kind == reflect.Map:
		p.custom = true
	case kind == reflect.Pointer:
		p.inspect(v.Elem().Interface(), depth)
	case kind == reflect.Slice:
		for _, item := range v.Seq2() {
			p.inspect(item.Interface(), depth)
		}
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			isModelName := field.Type.Kind() == reflect.String && strings.HasSuffix(field.Name, "Model")
			switch {
			case !field.IsExported():
				p.custom = p.custom || !value.IsZero()
			case !isModelName && field.Type != reflect.TypeFor[llm.LLM]():
				p.inspect(value.Interface(), depth)
			}
		}
	}
}

// isLibraryType reports whether t is of the language, of this package, or of those with its
// sandboxes and defaults.
func isLibraryType(t reflect.Type) bool {
	below, inModule := strings.CutPrefix(t.PkgPath(), reflect.TypeFor[Engine]().PkgPath())
	if !inModule { // a struct with no name can have the methods of any type that it embeds
		return t.PkgPath() == "" && t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Duration]()
	}
	isSupport := strings.HasPrefix(below, "/tools/") || strings.HasPrefix(below, "/internal/")
	return below == "" || isSupport && !strings.HasSuffix(below, "_test")
}

// mayReject reports whether the reply may have a check to pass once it is written.
func (p *replyPolicy) mayReject() bool { return p.checked || p.custom }

// hidesWorking reports whether the sender gets nothing of the run but its reply.
func (p *replyPolicy) hidesWorking() bool { return p.forClient && (p.private || p.custom) }

// streamsWorking reports whether the working may go out before the reply, which it gives away, is accepted.
func (p *replyPolicy) streamsWorking() bool {
	return !p.forClient || !p.private && !p.mayReject()
}

// mayBeThinking reports whether the content of a call that has shown no thinking may be thinking
// that the sender is not to see. Some models mark only where theirs ends.
func (p *replyPolicy) mayBeThinking(ctx context.Context, model string) bool {
	if !p.hidesWorking() {
		return false
	}
	e := p.engine
	hasThought := e.traits().has(&target{client: e.LLM, name: model}, thinksUnasked)
	return p.toldToThink || hasThought || llm.Thinks(ctx, e.LLM, model)
}

// learnFrom notes a model that thinks unasked. The run does too, but for a copy of the Engine
// that ends with it.
func (p *replyPolicy) learnFrom(step *Step) {
	if step.Thinking != "" && !p.toldToThink {
		p.engine.traits().add(&target{client: p.engine.LLM, name: step.Model}, thinksUnasked)
	}
}

// allowsPartial reports whether the text of a run that has ended in an error may be the reply.
// It may not if a check has rejected it or has not seen it, or if it may be working that is hidden.
func (p *replyPolicy) allowsPartial(ctx context.Context, trace *Trace, lastCall *Step, err error) bool {
	if trace.Stop == StopDontKnow || trace.Stop == StopQuestion {
		return !p.checked && !isA[uncheckedError](err)
	}
	if p.custom || p.engine.MinConfidence > 0 {
		return false
	}
	switch trace.Stop {
	case StopNoAnswer:
		return !p.checked && p.verbatim
	case StopBudget, StopLimit, StopStuck, StopCutOff, StopFiltered, StopError:
		isReply := p.verbatim && (lastCall.Thinking != "" || !p.mayBeThinking(ctx, lastCall.Model))
		return trace.Answer != "" || !p.checked && (isReply || !p.hidesWorking())
	default:
		return false
	}
}

// marked returns err, marked as private if it may quote what the sender is not to see.
func (p *replyPolicy) marked(err error) error {
	quotesRejected := p.forClient && p.checked && errors.Is(err, ErrNoAnswer)
	if p.hidesWorking() || quotesRejected {
		return runstate.PrivateError{Err: err}
	}
	return err
}
