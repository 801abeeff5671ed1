package wire

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reasoning/reasoning/internal/runstate"
	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/llm"
)

// A Learner finds out what a model takes from its refusals, since lists of model names go stale.
// It sends a refused request again with a workaround, and remembers that once the request has passed.
// Every adapter has one. The zero value is ready.
type Learner struct {
	lessons
	schemaTrials store.Cache[string, schemaTrial] // by model
}

// A Protocol is what a [Learner] needs of an adapter. Only Attempt is required.
type Protocol struct {
	// Attempt sends a request once. The shared workarounds have been applied to it.
	Attempt func(ctx context.Context, sent llm.Request, ws Workarounds) (llm.Response, error)
	Retry   llm.Retry
	// MaxTokens is for requests that set none.
	MaxTokens int
	// Given returns the workarounds that need no refusal.
	Given func(llm.Request) Workarounds
	// ExplainSchema is for refusals of a request's schema, and Explain for those of the protocol's own fields.
	ExplainSchema, Explain Explainer
	// Guess is for a refusal that nothing explains. If its workarounds do not help, the caller gets that refusal.
	Guess func(sent llm.Request, ws Workarounds, refused *llm.Error) Workarounds
}

// An Explainer returns the workarounds that would get past a refusal of what was sent.
type Explainer func(sent llm.Request, ws Workarounds, refusal Refusal) Workarounds

var noTools = Workaround{Name: "no tools", Scope: ForShape}

// Knows reports whether w has been learnt of a whole model.
func (l *Learner) Knows(model string, w Workaround) bool {
	return l.known.Of(keyIn(w, llm.Request{Model: model})).Has(w)
}

// Generate checks req, whose model must be named, and sends it until it passes or nothing more is
// learnt. That ends, since each round adds a workaround.
func (l *Learner) Generate(ctx context.Context, req llm.Request, p Protocol) (llm.Response, error) {
	if err := Check(req); err != nil {
		return llm.Response{}, err
	}
	known := append(p.given(req), l.recall(req)...)
	if known.Has(noTools) { // the server's words were for another caller
		return llm.Response{}, Complete(&llm.Error{Kind: llm.ErrToolsUnsupported, Message: req.Model + " does not support tools"}, nil)
	}
	var (
		learnt      Workarounds
		unexplained error
	)
	for {
		ws := slices.Concat(known, learnt)
		sent, warnings := ws.fit(req, p.MaxTokens)
		resp, err := p.send(ctx, sent, ws)
		if err == nil {
			resp.Warnings = slices.Concat(resp.Warnings, warnings)
			resp.Usage = resp.Usage.Add(l.noteSuccess(ctx, req, resp, learnt, p))
			return resp, nil
		}
		more := p.explain(sent, ws, refusalIn(err))
		if more == nil {
			more = p.guess(sent, ws, err)
			unexplained = cmp.Or(unexplained, err)
		}
		if more != nil {
			learnt = append(learnt, more...)
			continue
		}
		// No success confirms this one, so it is not taken if the server may only have quoted req.
		if len(req.Tools) > 0 && errors.Is(err, llm.ErrToolsUnsupported) && !Mentions(req, saysNoTools()) {
			l.remember(req, noTools)
		}
		if refusalIn(err) != "" {
			err = unexplained
		}
		return resp, err
	}
}

// noteSuccess returns the usage of any call that it makes.
func (l *Learner) noteSuccess(ctx context.Context, req llm.Request, resp llm.Response, learnt Workarounds, p Protocol) llm.Usage {
	if hasThought(resp) && LeavesThinking(req) {
		l.remember(req, ThinksUnasked)
	}
	if !learnt.Has(Doubtful) {
		l.remember(req, learnt...)
	}
	if !learnt.Has(NoSchema) {
		return llm.Usage{}
	}
	return l.noteRefusedSchema(ctx, req, p)
}

func hasThought(resp llm.Response) bool {
	return resp.Message.Thinking != "" || resp.Usage.ThinkingTokens > 0 || hasHiddenThinking(resp.Message)
}

// LeavesThinking reports whether req leaves it to the model whether it thinks.
func LeavesThinking(req llm.Request) bool {
	return req.Effort == "" && !runstate.HasThinkingOption(req)
}

func (p Protocol) given(req llm.Request) Workarounds {
	if p.Given == nil {
		return nil
	}
	return p.Given(req)
}

func (p Protocol) send(ctx context.Context, sent llm.Request, ws Workarounds) (llm.Response, error) {
	once := llm.Func(func(ctx context.Context, sent llm.Request) (llm.Response, error) { return p.Attempt(ctx, sent, ws) })
	return llm.WithRetry(once, p.Retry).Generate(ctx, sent)
}
