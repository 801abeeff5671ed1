package reasoning

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// A Passage is a text that an answer may rest on, such as a search has found.
type Passage struct {
	// ID is what the model cites it by. Keep it short. It has up to 200 bytes, and no
	// square or angle bracket, quotation mark or line break.
	ID   string `json:"id"`
	Text string `json:"text"`
}

// maxPassageBytes is the most that a task's passages may hold together. No model reads more.
const maxPassageBytes = 16 << 20

func validatePassages(passages []Passage) error {
	if len(passages) == 0 {
		return nil
	}
	seen := make(map[string]bool, len(passages))
	for i, p := range passages {
		switch {
		case strings.TrimSpace(p.ID) == "":
			return fmt.Errorf("reasoning: passage %d has no ID; give it one to be cited by", i+1)
		case len(p.ID) > 200 || strings.ContainsAny(p.ID, "[]<>\"\r\n") || p.ID != strings.TrimSpace(p.ID):
			return fmt.Errorf("reasoning: the passage ID %q cannot be cited; use up to 200 bytes, "+
				"with no brackets, quotation marks, line breaks or outer blanks", textutil.Clip(p.ID, 80))
		case seen[p.ID]:
			return fmt.Errorf("reasoning: two passages have the ID %q; rename one", p.ID)
		}
		seen[p.ID] = true
	}
	if sizeOf(passages) > maxPassageBytes {
		return errors.New("reasoning: the passages are over 16 MiB; retrieve those that bear on the question")
	}
	return nil
}

func sizeOf(passages []Passage) (bytes int) {
	for _, p := range passages {
		bytes += len(p.ID) + len(p.Text)
	}
	return bytes
}

func (t Task) passageIDs() []string {
	ids := make([]string, len(t.Passages))
	for i, p := range t.Passages {
		ids[i] = p.ID
	}
	return ids
}

// listIDs writes the first of some IDs as they are cited.
func listIDs(ids []string) string {
	const most = 10
	list := "[" + strings.Join(ids[:min(len(ids), most)], "], [") + "]"
	if len(ids) > most {
		list += ", …"
	}
	return list
}

// passageTag matches what would end a passage early, or forge another.
var passageTag = regexp.MustCompile(`(?i)<(\s*/?\s*passage)`)

func (t Task) showPassages() string {
	prompts := prompt.From(t.prompts)
	shown := make([]string, len(t.Passages))
	for i, p := range t.Passages {
		escaped := passageTag.ReplaceAllString(p.Text, "&lt;$1")
		shown[i] = prompts.Render("passage", prompt.Values{"id": p.ID, "text": escaped})
	}
	name := "passages"
	if len(t.Tools) > 0 {
		name = "passages.with_tools"
	}
	return prompts.Render(name, prompt.Values{"passages": strings.Join(shown, "\n"), "ids": listIDs(t.passageIDs())})
}

// readWithPassages corrects what has been read from a reply that may cite passages.
func readWithPassages(text string, task *Task, result Result, err error) (Result, error) {
	if task.Format.isLiteral() && err == nil {
		return result, nil
	}
	if reply.SaysNotInPassages(text) {
		return Result{Text: text, Stop: StopDontKnow}, fmt.Errorf("%w: the passages do not say", ErrNoAnswer)
	}
	if task.Format.isLiteral() {
		return result, err
	}
	if miscited := checkCitations(text, task); miscited != nil {
		return Result{Text: result.Text, Working: result.Working, Stop: StopNoAnswer}, miscited
	}
	if read := reply.ReadCitations(text, task.passageIDs()); read.Plain != text { // a citation is no part of the Answer
		var uncited Result
		uncited, err = readText(read.Plain, task.Format)
		result.Answer, result.Stop = uncited.Answer, uncited.Stop
	}
	return result, err
}

// withoutCitations returns a reply as the chat keeps it. The passages are not kept, and a
// model that sees their IDs goes on to make up citations, and facts to go with them.
func withoutCitations(text string, task *Task) string {
	if len(task.Passages) == 0 || task.Format.isLiteral() {
		return text
	}
	return cmp.Or(strings.TrimSpace(reply.ReadCitations(text, task.passageIDs()).Plain), text)
}

// checkCitations returns an error if text cites a passage that the task does not have.
func checkCitations(text string, task *Task) error {
	ids := task.passageIDs()
	invented := reply.ReadCitations(text, ids).Invented
	if len(invented) == 0 || task.Format.isLiteral() {
		return nil
	}
	values := prompt.Values{"invented": listIDs(invented), "ids": listIDs(ids)}
	return citationError{prompt.NewFeedback("problem.citation", values)}
}

// A citationError is the ErrNoAnswer of a reply that cites what it was not given.
type citationError struct{ *prompt.Feedback }

func (e citationError) Error() string { return ErrNoAnswer.Error() + ": " + e.Feedback.Error() }

func (e citationError) Unwrap() []error { return []error{ErrNoAnswer, e.Feedback} }

// citationsOf returns what a result's text cites or, if that is nothing, its working.
func citationsOf(result Result, task *Task) []string {
	if len(task.Passages) == 0 || result.Stop == StopDontKnow {
		return nil
	}
	ids := task.passageIDs()
	// The brackets of a value, such as a list, are no citation.
	if cited := reply.ReadCitations(result.Text, ids).Cited; len(cited) > 0 && !task.Format.isLiteral() {
		return cited
	}
	return reply.ReadCitations(result.Working, ids).Cited
}

// blamePassages adds to an overflow how large the passages are.
func blamePassages(passages []Passage, err error) error {
	if !errors.Is(err, llm.ErrContextOverflow) {
		return err
	}
	return fmt.Errorf("%w (Task.Passages has %s of about %d tokens in all: give fewer or shorter ones)",
		err, textutil.Count(len(passages), "passage"), sizeOf(passages)/4)
}
