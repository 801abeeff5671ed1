package config

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/internal/connect"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/retrieve"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/tune"
)

// Additions are what flags and the program add to a file. They come first.
type Additions struct {
	Server         connect.Server
	EmbeddingModel string
	// LLM replaces the default server.
	LLM        llm.LLM
	Protocols  connect.Protocols
	Strategies map[string]reasoning.Strategy
	// Tools can be named like the built-in ones.
	Tools []reasoning.Tool
	// Use names more tools to offer, and MCP has the commands of more servers.
	Use []string
	MCP [][]string
	// Sandbox is the Engine's.
	Sandbox reasoning.Evaluator
	// Stderr gets that of MCP servers.
	Stderr io.Writer
}

// A Setup is an Engine and what it holds open.
type Setup struct {
	Engine *reasoning.Engine
	Models *Models
	// Fingerprint differs between setups that may answer differently.
	Fingerprint string
	// FingerprintFor is the same for one model, whatever other models and prices the file has.
	FingerprintFor func(model string) string
	// Tuning is the one that the Engine has, or nil.
	Tuning *tune.Tuning
	// Notices say what the file or its tuning has that is ignored.
	Notices []string

	tools    *toolbox
	measured reasoning.Conditions // see [File.measuredWith]
}

// Close stops the MCP servers.
func (s *Setup) Close() { s.tools.close() }

// Build checks what the file's entries say of each other, and makes its Engine.
// Call [Setup.UseModel] before that runs.
func (f *File) Build(ctx context.Context, add Additions) (*Setup, error) {
	models, err := f.models(add)
	if err != nil {
		return nil, err
	}
	e := &reasoning.Engine{
		LLM:             models,
		Sandbox:         add.Sandbox,
		Strategies:      map[string]reasoning.Strategy{},
		Prompts:         f.Prompts,
		Instructions:    f.Instructions,
		Budget:          reasoning.Budget(f.Budget),
		Prices:          map[string]reasoning.Price{},
		Temperature:     f.Temperature,
		Effort:          llm.Effort(f.Effort),
		Memory:          reasoning.Memory{MaxTokens: f.HistoryTokens},
		MaxReplyTokens:  f.MaxReplyTokens,
		NearestExamples: f.NearestExamples,
		MinConfidence:   f.MinConfidence,
	}
	for _, example := range f.Examples {
		e.Examples = append(e.Examples, reasoning.Example(example))
	}
	maps.Copy(e.Strategies, add.Strategies)
	CompleteStrategies(e)

	box, err := f.toolbox(add)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(f.CheckPrompts(), f.setPrices(e), f.setAgents(e, box), f.setRoutes(e), f.setConfidence(e),
		box.check(f.DefaultTools, "default_tools"))
	if err != nil {
		return nil, err
	}
	tuning, err := f.applyTuning(e)
	if err != nil {
		return nil, err
	}
	embeddingModel := cmp.Or(add.EmbeddingModel, f.EmbeddingModel)
	notices := f.Notices()
	if tuning != nil {
		embeddingModel = tuning.EmbeddingModel // its gain and its promise hold for its own way of finding examples
		notices = append(notices, tuning.Notices()...)
		if tuning.Fit != nil && tuning.Fit.Promise != nil && e.MinConfidence != tuning.Fit.Promise.MinConfidence {
			notices = append(notices, "the file's own routes or min_confidence come first, so the tuning's error rate is not guaranteed")
		}
	}
	if models.protocols = add.Protocols; embeddingModel != "" {
		if e.Embeddings, err = f.embeddings(embeddingModel, models); err != nil {
			return nil, err
		}
	}
	f.Answer.format().Apply(e)
	use := slices.Concat(f.DefaultTools, add.Use)
	for i, command := range add.MCP {
		name := "--mcp " + strconv.Itoa(i+1)
		box.defined[name], use = Tool{Type: "mcp", Command: command}, append(use, name)
	}
	if err = box.check(use); err == nil {
		e.Tools, err = box.get(ctx, use)
	}
	if err != nil {
		box.close()
		return nil, err
	}
	same := *f
	same.Gateway = Gateway{}
	fingerprintFor := func(model string) string {
		own := same
		own.Prices, own.Models = nil, nil
		data, _ := json.Marshal([]any{own, f.Models[model], models.Server})
		return string(data)
	}
	const retiredFlag = false                                               // stored results are found by a fingerprint that has it
	fingerprint, _ := json.Marshal([]any{same, models.Server, retiredFlag}) // a NaN in it fails every run
	return &Setup{
		Engine: e, Models: models, Fingerprint: string(fingerprint), FingerprintFor: fingerprintFor,
		Tuning: tuning, Notices: notices, tools: box, measured: f.measuredWith(e, models),
	}, nil
}

// CheckPrompts reports a prompt or a placeholder that does not exist, and never did.
func (f *File) CheckPrompts() error {
	for _, name := range slices.Sorted(maps.Keys(f.Prompts)) {
		if err := prompt.Check(name, f.Prompts[name]); err != nil {
			return f.errorAt(f.node("prompts", name).Line, "%w", err)
		}
	}
	return nil
}

// Notices names each retired key and prompt that f has.
func (f *File) Notices() (notices []string) {
	retired := func(what string, path ...any) {
		notices = append(notices, f.errorAt(f.node(path...).Line, "%s is retired, and is ignored", what).Error())
	}
	if f.Defaults != 0 {
		retired("the key defaults", "defaults")
	}
	for _, name := range slices.Sorted(maps.Keys(f.Agents)) {
		if f.Agents[name].Code {
			retired("the key code", "agents", name, "code")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Prompts)) {
		if prompt.Retired(name) {
			retired("the prompt "+name, "prompts", name)
		}
	}
	return notices
}

// Paths returns those of f and of the files that it names.
func (f *File) Paths() []string {
	paths := []string{f.path}
	for _, named := range []string{f.Calibration, f.Tuning} {
		if named != "" {
			paths = append(paths, f.resolve(named))
		}
	}
	return paths
}

func (f *File) setPrices(e *reasoning.Engine) error {
	for _, name := range slices.Sorted(maps.Keys(f.Prices)) {
		price := f.Prices[name]
		if !(min(price.Input, price.Output, price.CachedInput, price.CacheWrite, price.LongInput, price.LongOutput) >= 0) {
			return f.errorAt(f.node("prices", name).Line, "the price of %s must not be negative", name)
		}
		e.Prices[name] = reasoning.Price(price)
	}
	for name, m := range f.Models {
		if price, ok := f.Prices[m.Model]; ok && f.Prices[name] == (Price{}) {
			e.Prices[name] = reasoning.Price(price)
		}
	}
	return nil
}

func (f *File) setRoutes(e *reasoning.Engine) error {
	classifiers := map[string]reasoning.Classifier{"hybrid": reasoning.HybridClassifier{}, "rules": reasoning.RuleClassifier{}, "model": reasoning.ModelClassifier{}}
	if e.Classifier = classifiers[cmp.Or(f.Classifier, "hybrid")]; e.Classifier == nil {
		return f.errorAt(f.node("classifier").Line, "the classifier must be one of %s", keys(classifiers))
	}
	levels := []reasoning.Level{"", reasoning.LevelSimple, reasoning.LevelModerate, reasoning.LevelComplex, reasoning.LevelAmbiguous}
	for i, route := range f.Routes {
		if !slices.Contains(levels, route.When.Level) {
			return f.errorAt(f.node("routes", i, "when", "level").Line, "the level must be simple, moderate, complex or ambiguous")
		}
		e.Routes = append(e.Routes, reasoning.Route{Name: route.Name, When: route.When.fits, Strategy: route.Strategy})
	}
	return nil
}

func (w When) fits(c reasoning.Class, t reasoning.Task) bool {
	is := func(want *bool, got bool) bool { return want == nil || *want == got }
	return (w.Level == "" || w.Level == c.Level) &&
		is(w.HasTools, len(t.Tools) > 0) &&
		is(w.LongDocument, retrieve.IsLong(t.Document)) &&
		is(w.NeedsTools, c.NeedsTools) &&
		is(w.Dependent, c.Dependent) &&
		is(w.Independent, c.Independent) &&
		is(w.Explore, c.Explore) &&
		is(w.ShortAnswer, c.ShortAnswer) &&
		is(w.FreeReply, c.FreeReply) &&
		(w.AsksForText == nil || *w.AsksForText == (c.FreeReply && classify.Read(t.Question).AsksForText())) &&
		is(w.HighStakes, c.HighStakes)
}

func (f *File) setConfidence(e *reasoning.Engine) (err error) {
	if !(f.MinConfidence >= 0 && f.MinConfidence <= 1) {
		return f.errorAt(f.node("min_confidence").Line, "min_confidence takes a number from 0 to 1")
	}
	if f.Calibration == "" {
		return nil
	}
	if e.Calibration, err = reasoning.LoadCalibration(f.resolve(f.Calibration)); err != nil {
		return f.errorAt(f.node("calibration").Line, "%w", err)
	}
	return nil
}

func (a Answer) format() eval.AnswerFormat {
	format := eval.AnswerFormat{Labels: a.Labels, Several: a.Several, Number: a.Number, YesNo: a.YesNo}
	if a.Schema != "" {
		format.Schema = []byte(a.Schema)
	}
	return format
}

func (f *File) applyTuning(e *reasoning.Engine) (*tune.Tuning, error) {
	if f.Tuning == "" {
		return nil, nil
	}
	tuning, err := tune.Load(f.resolve(f.Tuning))
	if err != nil {
		return nil, f.errorAt(f.node("tuning").Line, "%w", err)
	}
	if tuning.Plan != nil && f.Audit != nil {
		if tuning.Plan.Audit = *f.Audit; !(*f.Audit >= 0 && *f.Audit <= 1) {
			return nil, f.errorAt(f.node("audit").Line, "audit takes a share from 0 to 1")
		}
	}
	routes, calibration := e.Routes, e.Calibration
	tuning.Apply(e)
	if routes != nil && tuning.Plan == nil { // the file's own come first, and its threshold goes with them
		e.Routes, e.Calibration, e.MinConfidence = routes, calibration, 0
	}
	e.MinConfidence = cmp.Or(f.MinConfidence, e.MinConfidence)
	return tuning, nil
}

// resolve returns where a file lies that f names.
func (f *File) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.path), path)
}
