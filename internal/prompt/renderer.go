package prompt

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

// A Source gives prompts by name, as a [Set] and a run do.
type Source interface {
	Prompt(name string, values map[string]string) (string, error)
}

// An Override is a strategy's own template for a prompt, which comes first unless it is empty.
type Override struct {
	Name, Template string
	// Needs and Allows, if set, replace those of the prompt's [Entry].
	Needs, Allows string
}

// A Renderer words a strategy's prompts. Their templates were checked beforehand, so its
// methods have no error to return: an unknown name is a bug in the library, and panics.
// The zero Writer uses the defaults.
type Renderer struct {
	source    Source
	overrides []Override
}

// From returns a Writer for the prompts of source.
func From(source Source) Renderer { return Renderer{source: source} }

// With returns a Writer that prefers the given templates, or says what is wrong with one.
func (w Renderer) With(templates ...Override) (Renderer, error) {
	w.overrides = nil
	for _, own := range templates {
		if own.Template == "" {
			continue
		}
		entry := table[own.Name]
		entry.Needs = cmp.Or(own.Needs, entry.Needs)
		entry.Allows = cmp.Or(own.Allows, entry.Allows)
		if err := entry.check(describeTemplate(own.Template), own.Template); err != nil {
			return w, err
		}
		w.overrides = append(w.overrides, own)
	}
	return w, nil
}

// Render returns the prompt of the given name with its values filled in.
func (w Renderer) Render(name string, values Values) string {
	for _, own := range w.overrides {
		if own.Name == name {
			return table[name].fill(own.Template, values)
		}
	}
	if w.source == nil {
		w.source = (*Set)(nil)
	}
	text, err := w.source.Prompt(name, values)
	if err != nil {
		panic(err)
	}
	return text
}

// RenderError words an error for a model: a [Feedback] as its prompt stands, and any other by its text.
func (w Renderer) RenderError(err error) string {
	phrase, ok := err.(*Feedback) //nolint:errorlint // what wraps a Phrase has words of its own
	if !ok {
		return err.Error()
	}
	if phrase.Detail == nil {
		return w.Render(phrase.Name, phrase.Values)
	}
	values := Values{"detail": w.RenderError(phrase.Detail)}
	maps.Copy(values, phrase.Values)
	return w.Render(phrase.Name, values)
}

// RenderAll words each of the phrases.
func (w Renderer) RenderAll(phrases []*Feedback) []string {
	var texts []string
	for _, phrase := range phrases {
		texts = append(texts, w.RenderError(phrase))
	}
	return texts
}

// Clip shortens text to about limit bytes by leaving out its middle, and says so there.
func (w Renderer) Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return textutil.ClipWith(text, limit, w.Render("clipped", Values{"bytes": strconv.Itoa(len(text) - limit)}))
}

// Numbered lists texts a line each, through a prompt that takes {n} and {text}. Each is
// clipped to limit bytes.
func (w Renderer) Numbered(name string, texts []string, limit int) string {
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = w.Render(name, Values{"n": strconv.Itoa(i + 1), "text": w.Clip(text, limit)})
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// Solution returns the working and the text of a result together, for a judge to read.
func (w Renderer) Solution(working, text, answer string) string {
	switch {
	case strings.Contains(text, working):
		return text
	case text == answer:
		return w.Render("solution", Values{"working": working, "answer": answer})
	}
	return working + "\n" + text
}

// MaxQuoted is how many bytes of one step, answer or message a prompt repeats.
const MaxQuoted = 8 << 10

// A Feedback is a prompt that has yet to be worded. Code that has no run at hand returns
// one to say what is wrong with a reply; as an error, it has the default words.
type Feedback struct {
	Name   string
	Values Values
	// Detail, if not nil, stands for {detail}.
	Detail error
}

// NewFeedback returns the Phrase of the given name.
func NewFeedback(name string, values Values) *Feedback { return &Feedback{Name: name, Values: values} }

func (p *Feedback) Error() string { return Renderer{}.RenderError(p) }
