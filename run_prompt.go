package reasoning

import (
	"strings"
	"unicode/utf8"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
)

// DefaultPrompts returns every prompt and nudge that the library says to a model, by name, in
// a new map. Engine.Prompts replaces them.
//
// A placeholder is a name in braces, such as {question}. A replacement may use those
// that its default has. If it asks for JSON, it must ask for the same members.
func DefaultPrompts() map[string]string { return prompt.Defaults() }

// Prompt returns the prompt of the given name, from Engine.Prompts or else the
// defaults, with values in place of its placeholders. [DefaultPrompts] has the names.
// A value's key is its placeholder without the braces.
func (r *Run) Prompt(name string, values map[string]string) (string, error) {
	return r.session.prompts.Prompt(name, values)
}

// A Wording has the ways in which a prompt can ask for a task's answer.
type Wording struct {
	// Description completes "The answer is …", as "a number" does. It is empty for the
	// zero Format.
	Description string
	// Instruction asks for the answer at the end of a reply, in a way that [ReadReply] reads.
	Instruction string
	// AfterWorking follows a sentence that asks for working. It asks for the answer, or
	// for a full reply if the task has no short one.
	AfterWorking string
	// AnswerOnly asks for the answer and nothing else. It is empty for the zero Format.
	AnswerOnly string
}

// Wording returns the run's words for asking for task's answer.
func (r *Run) Wording(task Task) Wording {
	prompts, f := prompt.From(r), task.Format
	w := Wording{Instruction: f.instruction(prompts)}
	inInstructions := f.isListedIn(task.Instructions)
	if inInstructions || f.repeatsOptionsOf(task.Question) {
		w.Instruction = prompts.Render("instruction.listed", prompt.Values{"instruction": w.Instruction})
	}
	if !f.IsZero() {
		w.Description = prompts.RenderError(f.description())
	}
	switch {
	case f.typed != nil:
		w.AfterWorking = w.Instruction
	case r.wantsFullReply(f):
		w.AfterWorking = prompts.Render("instruction.then_reply", nil)
	default:
		w.AfterWorking = prompts.Render("instruction.then", prompt.Values{"instruction": lowerFirst(w.Instruction)})
	}
	switch {
	case f.IsZero():
	case f.isLiteral():
		w.AnswerOnly = w.Instruction
	case f.spec.Kind == answer.Choice:
		w.AnswerOnly = prompts.Render("instruction.only_choice", prompt.Values{"options": f.detail})
		if inInstructions {
			w.AnswerOnly = prompts.Render("instruction.only_listed", prompt.Values{"instruction": w.AnswerOnly})
		}
	default:
		w.AnswerOnly = prompts.Render("instruction.only", prompt.Values{"description": w.Description})
	}
	return w
}

// wantsFullReply reports whether r's task, in format f, has no short answer.
func (r *Run) wantsFullReply(f Format) bool { return f.IsZero() && !r.Class().ShortAnswer }

func lowerFirst(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToLower(text[:size]) + text[size:]
}
