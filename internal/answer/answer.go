// Package answer finds the answer in a model's reply, and decides whether two
// answers are the same.
//
// Everything here takes time linear in its input. Where two readings are
// possible it reports no answer, or a difference: merging two answers that
// differ is worse than splitting one.
package answer

import (
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// A Kind is a family of answers.
type Kind int

// The kinds of answer.
const (
	Any Kind = iota
	Number
	YesNo
	Choice
	Set
	Custom
)

// A Spec says what counts as an answer.
type Spec struct {
	Kind    Kind
	Options []Option                    // for Choice and Set
	Parse   func(string) (string, bool) // for Custom
	Same    func(a, b string) bool      // for Custom; may be nil
}

// A Reading is a reply taken apart.
type Reading struct {
	// Answer is the short value, or "" if there is none.
	Answer string
	// Marked reports that the reply announced its answer, in so many words.
	Marked bool
	// Announced reports that Final does nothing but that: it is no step of the working.
	Announced bool
	// Unfilled reports that the reply ends by announcing a placeholder, such as [number].
	Unfilled bool
	// Working is what leads up to the answer, and Final is the part for a person.
	// If the two cannot be told apart, Final is the whole reply.
	Working, Final string
	// Declined is set if the reply says that it has no answer.
	Declined Decline
}

// A verdict is what came of reading one candidate.
type verdict int

const (
	skip     verdict = iota // not an answer: look elsewhere
	found                   // an answer
	conflict                // several answers at once: the reply has none
)

// maxCandidates bounds the markers and sentences that are tried, from the end.
const maxCandidates = 24

// Read finds the answer in reply.
func Read(reply string, spec *Spec) Reading {
	r := read(reply, spec)
	if spec.Kind != Number || r.Answer == "" {
		return r
	}
	if ungrouped := regrouped(reply); ungrouped != reply {
		r.Answer = read(ungrouped, spec).Answer
	}
	return r
}

// endToken matches the special tokens that some servers leave at the end of a reply.
var endToken = lazy.Regexp(`(\s*(<[|｜][\w▁]+[|｜]>|</s>|<eos>|<end_of_turn>|<turn\|>))+$`)

func withoutEndToken(text string) string {
	if !strings.HasSuffix(text, ">") {
		return text
	}
	start := max(0, len(text)-200)
	return text[:start] + endToken().ReplaceAllString(text[start:], "")
}

func read(reply string, spec *Spec) Reading {
	_, text := textutil.SplitThinking(reply)
	text = withoutEndToken(strings.TrimSpace(text))
	doc := newDocument(text)
	whole := Reading{Final: doc.text}

	if value, working, ok := doc.jsonAnswer(); ok {
		r, _ := readValue(value, spec)
		r.Marked, r.Announced, r.Working, r.Final = r.Answer != "", true, working, value
		return r
	}
	markers := doc.markers
	for i := len(markers) - 1; i >= max(0, len(markers)-maxCandidates); i-- {
		m := markers[i]
		if doc.retracted(m) {
			break
		}
		if r, ok := doc.secondThoughts(m, spec); ok {
			return r
		}
		value := doc.value(m)
		if first, all := doc.boxesUpTo(i); first < i && spec.Kind != Custom {
			return doc.readBoxes(first, all, spec)
		}
		if m.kind == phrase && spec.Kind != Set && (commentsOnAnswer(value) || wordy(value) && doc.delimitedBefore(i)) {
			continue
		}
		r, v := readValue(value, spec)
		whole.Unfilled = whole.Unfilled || i == len(markers)-1 && strings.ContainsAny(value, "<[{_") && isPlaceholder(clean(value))
		if v == skip && (m.kind == phrase || spec.Kind != Choice && spec.Kind != YesNo || isPlaceholder(clean(value))) {
			continue // but an announced answer that is none of the options stays none
		}
		r.Marked = r.Declined == "" && v == found
		r.Working, r.Final, r.Announced = doc.split(i)
		return r
	}
	readRest := readProse
	if spec.Kind == Set {
		readRest = readWhole
	}
	r, v := readRest(doc, spec)
	if v != found {
		whole.Declined = declines(doc.text, spec.Kind != Any)
		return whole
	}
	return r
}

func readWhole(d *document, spec *Spec) (Reading, verdict) {
	r, v := readValue(unfence(d.text), spec)
	r.Final = d.text
	return r, v
}

// readValue reads text that was announced as the answer.
func readValue(value string, spec *Spec) (Reading, verdict) {
	if spec.Kind == Set {
		set, v := setIn(strings.Trim(value, " \t\r\n*`"), spec.Options)
		return Reading{Answer: set}, v
	}
	bare := clean(value)
	if spec.Kind == Choice && bare != "" {
		if option := byText(bare, spec.Options); option != "" { // "unknown" or "?" may be an option
			return Reading{Answer: option}, found
		}
	}
	if bare == "" || isPlaceholder(bare) {
		return Reading{}, skip
	}
	if isUnknown(bare) {
		return Reading{Declined: DontKnow}, conflict
	}
	var r Reading
	v := skip
	switch spec.Kind {
	case Any:
		if v = found; len(bare) <= maxShort || !strings.ContainsAny(bare, " \n") || isStructured(bare) {
			r.Answer = withoutChain(shorten(bare))
		}
	case Number:
		r.Answer, v = numberIn(bare, "", true)
	case YesNo:
		r.Answer, v = yesNoIn(bare)
	case Choice:
		r.Answer, v = choiceIn(bare, spec.Options)
	case Set: // it has been read
	case Custom:
		for _, candidate := range []string{bare, strings.TrimSpace(value), shorten(bare)} {
			if answer, ok := spec.Parse(candidate); ok && answer != "" {
				return Reading{Answer: answer}, found
			}
		}
	}
	return r, v
}

// maxShort is the longest prose, in bytes, that still counts as a short value.
const maxShort = 400

// Check returns value in the spec's own form, if it is an answer by itself.
func Check(value string, spec *Spec) (string, bool) {
	r, v := readValue(value, spec)
	return r.Answer, v == found && r.Answer != ""
}
