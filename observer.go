package reasoning

import (
	"context"

	"github.com/reasoning/reasoning/llm"
)

// An Observer stands around the parts of a run, for tracing and metrics; package
// otelreasoning has one. Each function is called as its part begins, possibly on several
// goroutines at once. It returns the context for that part, and a function to call when
// the part ends. Any of the three may be nil.
//
// Unlike Engine.OnEvent, it does not make the model stream.
type Observer struct {
	Run func(context.Context, Task) (context.Context, func(*Trace, error))
	// Step is for strategies and tool calls.
	Step func(context.Context, Step) (context.Context, func(Step, error))
	// Call gets a request whose Model is filled in, if the client names its own.
	Call func(context.Context, llm.Request) (context.Context, func(llm.Response, error))
}

// observe begins the part that r's step is. What it returns ends it, after r is closed.
func (r *Run) observe(ctx context.Context) (context.Context, func(error)) {
	begin := r.session.engine.Observer.Step
	if begin == nil {
		return ctx, func(error) {}
	}
	step := func() Step {
		r.session.tree.Lock()
		defer r.session.tree.Unlock()
		return r.node.Step
	}
	ctx, end := begin(ctx, step())
	return ctx, func(err error) { end(step(), err) }
}

// call makes a call to a model of the given name.
func (o Observer) call(ctx context.Context, model llm.LLM, name string, req llm.Request) (resp llm.Response, err error) {
	if o.Call != nil {
		named := req
		named.Model = name
		var end func(llm.Response, error)
		ctx, end = o.Call(ctx, named)
		defer func() { end(resp, err) }()
	}
	return model.Generate(ctx, req)
}
