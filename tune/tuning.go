package tune

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/store"
	"github.com/reasoning/reasoning/llm"
)

// A Tuning is the settings that a [Tuner] has found. It holds for the model and the kind of
// question that it was tuned on. Its file has the training rows, so keep it as you keep those.
type Tuning struct {
	// Model and Gain say how it came about.
	Model string          `json:"model,omitempty"`
	Gain  eval.Difference `json:"gain,omitzero"`

	// Defaults is a stamp in the files of earlier releases, and selects nothing.
	Defaults int `json:"defaults,omitempty"`

	// Instructions and Prompts are as in a [reasoning.Engine].
	Instructions string            `json:"instructions,omitempty"`
	Prompts      map[string]string `json:"prompts,omitempty"`
	// Answer is the format that all the questions had, if they had one that can be stored.
	Answer eval.AnswerFormat `json:"answer,omitzero"`
	// Fit has the routes and any guarantee. If it is nil, the Engine's routes stay.
	Fit *eval.Fit `json:"fit,omitempty"`
	// Vote, if set, is the strategy "tuned", which Fit leads to.
	Vote *Vote `json:"vote,omitempty"`
	// Classifier, if set, is the strategy "classifier", which Fit or Plan leads to.
	Classifier *Classifier `json:"classifier,omitempty"`
	// Plan is set by a tuning for cost. It is the strategy "plan", and a route to it comes before the Engine's.
	Plan *Plan `json:"plan,omitempty"`

	// NearestExamples and Examples are as in an Engine.
	NearestExamples int                 `json:"nearest_examples,omitempty"`
	Examples        []reasoning.Example `json:"examples,omitempty"`
	// EmbeddingModel names the model of Engine.Embeddings, if the nearest examples or the Classifier need it.
	EmbeddingModel string `json:"embedding_model,omitempty"`
	// Seen has a hash of each row that it was tuned on, sorted, for [Tuning.Saw].
	Seen []string `json:"seen,omitempty"`
	// BasePrompts are the library's prompts as they were in the test. They stay in effect, behind
	// Prompts and the Engine's own, when a later release words them otherwise.
	BasePrompts map[string]string `json:"base_prompts,omitempty"`
}

// A Vote is a fixed number of samples of the named strategy, or of the default for a vote.
type Vote struct {
	Of      string `json:"of,omitempty"`
	Samples int    `json:"samples"`
}

// startFrom returns the tuning that leaves e as it is, for questions.
func startFrom(e *reasoning.Engine, questions []eval.Question) Tuning {
	return Tuning{
		Model:           llm.ModelName(e.LLM),
		BasePrompts:     reasoning.DefaultPrompts(),
		Instructions:    e.Instructions,
		Prompts:         e.Prompts,
		Answer:          eval.AnswerFormatOf(questions),
		NearestExamples: e.NearestExamples,
		Examples:        e.Examples,
		EmbeddingModel:  e.Embeddings.ModelName(),
	}
}

// Apply gives e the tuned settings. They replace its Instructions, Examples and Format,
// and its Routes if those were fitted, so give it an Engine that does only this job.
// Prompts and Strategies that were not tuned stay. With a guarantee, e refuses another model.
//
// If t has an EmbeddingModel, runs fail until e has Embeddings. If it has none, e loses its Embeddings,
// since the gain and any guarantee were measured without.
func (t *Tuning) Apply(e *reasoning.Engine) {
	e.Instructions = t.Instructions
	e.Examples, e.NearestExamples = t.Examples, t.NearestExamples
	base, _ := t.changedBasePrompts()
	e.Prompts = with(base, with(e.Prompts, t.Prompts))
	if t.EmbeddingModel == "" {
		e.Embeddings = nil
	} else if e.Embeddings == nil {
		e.Embeddings = reasoning.NewEmbeddings(missingEmbedder(t.EmbeddingModel))
	}
	t.Answer.Apply(e)
	if t.Fit != nil {
		fit := *t.Fit
		fit.Conditions.Model = cmp.Or(fit.Conditions.Model, t.Model) // earlier releases stored it only there
		if t.Defaults == 1 {
			fit.Conditions.Prompts = "defaults 1"
		}
		fit.Apply(e)
	}
	if t.Vote != nil {
		e.Strategies = with(e.Strategies, map[string]reasoning.Strategy{tuned: t.Vote.strategy(e)})
	}
	if t.Classifier != nil {
		e.Strategies = with(e.Strategies, map[string]reasoning.Strategy{classifierName: t.Classifier})
	}
	if t.Plan != nil {
		t.Plan.apply(e, t)
	}
}

// finish notes the rows that helped to make t, and drops an embedding model that nothing in it uses.
func (t *Tuning) finish(seen []eval.Question) {
	if t.NearestExamples == 0 && t.Classifier == nil {
		t.EmbeddingModel = ""
	}
	for i := range seen {
		t.Seen = append(t.Seen, identityOf(&seen[i]))
	}
	slices.Sort(t.Seen)
}

// changedBasePrompts returns the BasePrompts that this release words otherwise, and the names of
// those among them that it cannot use.
func (t *Tuning) changedBasePrompts() (usable map[string]string, unusable []string) {
	usable = map[string]string{}
	today := reasoning.DefaultPrompts()
	for name, text := range t.BasePrompts {
		switch {
		case text == today[name] || prompt.Retired(name):
		case prompt.Check(name, text) == nil:
			usable[name] = text
		default:
			unusable = append(unusable, name)
		}
	}
	slices.Sort(unusable)
	return usable, unusable
}

// Notices says which of t's stored settings this release ignores, in a sentence for each.
func (t *Tuning) Notices() (notices []string) {
	if t.Defaults == 1 {
		notices = append(notices, "the tuning was made with prompts that this release no longer has; tune again")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Prompts)) {
		if prompt.Retired(name) {
			notices = append(notices, fmt.Sprintf("the tuning's prompt %s is retired, and is ignored", name))
		}
	}
	_, unusable := t.changedBasePrompts()
	for _, name := range unusable {
		notices = append(notices, fmt.Sprintf("the tuning's prompt %q does not fit this release, and is ignored; tune again", name))
	}
	return notices
}

// A missingEmbedder is the name of a model that a tuning needs, and the Engine lacks.
type missingEmbedder string

func (m missingEmbedder) ModelName() string { return string(m) }

func (missingEmbedder) Embed(context.Context, []string) ([][]float32, error) {
	return nil, errNoEmbeddings
}

var errNoEmbeddings = &llm.Error{
	Kind:    llm.ErrUnknownModel,
	Message: "the tuning needs its embedding model",
	Remedy:  "set Engine.Embeddings to reasoning.NewEmbeddings of a client for that model",
}

// with returns a new map, since copies of an Engine share theirs.
func with[V any](old, more map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, old)
	maps.Copy(all, more)
	return all
}

func (v *Vote) strategy(e *reasoning.Engine) reasoning.Strategy {
	vote := reasoning.SelfConsistency{MaxSamples: v.Samples, Waves: reasoning.AllSamples}
	if v.Of != "" {
		vote.Of = strategyNamed(e, v.Of)
	}
	return vote
}

// strategyNamed returns one of e's strategies, or one that fails for want of it.
func strategyNamed(e *reasoning.Engine, name string) reasoning.Strategy {
	s, err := e.Strategy(name)
	if err == nil {
		return s
	}
	return reasoning.StrategyFunc(tuned, func(context.Context, *reasoning.Run, reasoning.Task) (reasoning.Result, error) {
		return reasoning.Result{}, fmt.Errorf("%w (in the tuning)", err)
	})
}

// Saw reports whether q, or a repeat of it, helped to make t. Such a question says nothing
// of how well t does.
func (t *Tuning) Saw(q eval.Question) bool {
	_, found := slices.BinarySearch(t.Seen, identityOf(&q))
	return found
}

var tuningFormat = store.Format{Name: "reasoning-tuning", Version: 1, Unescaped: true}

type tuningFields Tuning // without the methods

// MarshalJSON adds the members "format" and "version".
func (t Tuning) MarshalJSON() ([]byte, error) { return tuningFormat.Marshal(tuningFields(t)) }

// UnmarshalJSON reads a tuning of this release or an earlier one.
func (t *Tuning) UnmarshalJSON(data []byte) error {
	if err := tuningFormat.Unmarshal(data, (*tuningFields)(t)); err != nil {
		return fmt.Errorf("tune: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Prompts)) {
		if err := prompt.Check(name, t.Prompts[name]); err != nil {
			return fmt.Errorf("%w (in the tuning)", err)
		}
	}
	slices.Sort(t.Seen)
	if t.Plan != nil {
		return t.Plan.check(t.Classifier)
	}
	return nil
}

// Save writes t to a JSON file, which it replaces in one step.
func (t *Tuning) Save(path string) error { return store.Save(path, t) }

// Load reads a file that [Tuning.Save] wrote.
func Load(path string) (*Tuning, error) { return store.Load[Tuning](path) }
