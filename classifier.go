package reasoning

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/schema"
	"github.com/reasoning/reasoning/llm"
)

// A Classifier describes a task, so that a [Route] can pick its strategy. Calls
// that it makes through run are labelled "classify" and count against the budget.
type Classifier interface {
	Classify(ctx context.Context, run *Run, task Task) (Class, error)
}

// ClassifierFunc makes a [Classifier] of a function.
type ClassifierFunc func(ctx context.Context, run *Run, task Task) (Class, error)

// Classify calls f.
func (f ClassifierFunc) Classify(ctx context.Context, run *Run, task Task) (Class, error) {
	return f(ctx, run, task)
}

// RuleClassifier classifies by the task's wording and shape, with no call.
// What it does not take for a problem, in any language, is a free reply.
type RuleClassifier struct{}

// Classify implements [Classifier], and never fails. The run may be nil.
func (RuleClassifier) Classify(_ context.Context, _ *Run, task Task) (Class, error) {
	return classifyByRules(task), nil
}

// ModelClassifier asks a model, in one call. If it cannot read the reply it says
// moderate, and Why says so.
type ModelClassifier struct {
	// LLM and Model choose a model, usually a cheaper one. Default: the one in use.
	LLM   llm.LLM
	Model string
	// Template is the prompt, with {question}. It must ask for a JSON object with
	// "level", and may ask for the other members of a [Class].
	Template string
}

// classifySchema describes a classifiedAs.
var classifySchema = json.RawMessage(`{"type":"object","properties":{` +
	`"level":{"type":"string","enum":["simple","moderate","complex","ambiguous"]},` +
	`"parts":{"type":"string","enum":["one","dependent","independent"]},` +
	`"short_answer":{"type":"boolean"},"explore":{"type":"boolean"},"needs_tools":{"type":"boolean"}},` +
	`"required":["level","parts","short_answer","explore","needs_tools"],"additionalProperties":false}`)

type classifiedAs struct {
	Class
	Parts string `json:"parts"`
}

// Classify implements [Classifier].
func (m ModelClassifier) Classify(ctx context.Context, run *Run, task Task) (Class, error) {
	prompts, err := prompt.From(run).With(prompt.Override{Name: "classify", Template: m.Template})
	if err != nil {
		return Class{}, err
	}
	text := prompts.Render("classify", prompt.Values{"question": describeTask(prompts, task)})
	// No small token limit here: a thinking model would spend it before it replied.
	req := llm.Request{Messages: []llm.Message{llm.User(text)}, Schema: classifySchema}
	resp, err := run.With(CallSettings{LLM: m.LLM, Model: m.Model}).WithoutThinking().Generate(ctx, req)
	if err != nil {
		return Class{}, err
	}
	if class, ok := readClass(resp); ok {
		class.FreeReply = !class.ShortAnswer && classifyByRules(task).FreeReply
		return class, nil
	}
	return Class{
		Level:      LevelModerate,
		NeedsTools: len(task.Tools) > 0,
		Unsure:     true,
		Why:        "the model's reply could not be read, so moderate is the fallback",
	}, nil
}

// describeTask returns the question, with what a classifier should know of its setting.
func describeTask(prompts prompt.Renderer, task Task) string {
	lines := []string{prompts.Clip(task.Question, 4000)}
	if n := len(task.History); n > 0 {
		last := prompts.Clip(task.History[n-1].Content, 300)
		lines = append(lines, prompts.Render("classify.history", prompt.Values{"message": last}))
	}
	for _, tool := range task.Tools {
		values := prompt.Values{"name": tool.Name, "description": prompts.Clip(tool.Description, 100)}
		lines = append(lines, prompts.Render("classify.tool", values))
	}
	return strings.Join(lines, "\n")
}

func readClass(resp llm.Response) (Class, bool) {
	var said classifiedAs
	if raw, ok := schema.FindJSON(resp.Message.Content); !ok || json.Unmarshal(raw, &said) != nil {
		said.Class = Class{Level: Level(strings.Trim(resp.Message.Content, " \n.*\""))} // the bare word will do
	}
	c := said.Class
	c.Level = Level(strings.ToLower(string(c.Level)))
	c.Dependent = c.Dependent || said.Parts == "dependent"
	c.Independent = c.Independent || said.Parts == "independent"
	c.HighStakes = false // only the caller can say so
	c.Why = "the model says so"
	known := slices.Contains([]Level{LevelSimple, LevelModerate, LevelComplex, LevelAmbiguous}, c.Level)
	return c, known && resp.Finish != llm.FinishLength
}

// HybridClassifier uses [RuleClassifier], and asks the model only where the rules are unsure.
// The present rules never are, so it makes no call.
type HybridClassifier struct {
	Model ModelClassifier
}

// Classify implements [Classifier].
func (h HybridClassifier) Classify(ctx context.Context, run *Run, task Task) (Class, error) {
	if class := classifyByRules(task); !class.Unsure {
		return class, nil
	}
	return h.Model.Classify(ctx, run, task)
}
