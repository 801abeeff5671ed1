package reasoning

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// ExtractAnswer finds the answer in a model's reply, and reports whether there is
// one in format f.
//
// It takes the last answer that the reply announces ("Final answer:", "the answer
// is", "####", \boxed{}, <answer> tags, a JSON field, 【答案】), and otherwise
// reads the closing sentence. It ignores thinking, markers in code fences and
// quotations, and any next question that the model made up. "Unknown", and two
// answers at once, are no answer.
func ExtractAnswer(text string, f Format) (string, bool) {
	if f.validate() != nil {
		return "", false
	}
	result, _ := readText(text, f) // an error comes with no answer
	return result.Answer, result.Answer != ""
}

// SameAnswer reports whether two answers mean the same.
//
// Numbers are compared exactly, at any size, whatever their separators and
// notation: "$64,000" is "64000.00", and `\frac{1}{2}` is "0.5" and "50%". A unit
// may be left out, but two units must agree. Tuples, sets, dates, option letters,
// yes and no, JSON and simple formulas are compared by value, and other text
// without regard to case, spacing and Unicode variants. In doubt, two answers
// differ.
func SameAnswer(a, b string, f Format) bool {
	if f.isCode() {
		return strings.TrimSpace(a) == strings.TrimSpace(b)
	}
	if f.typed != nil {
		f = Format{}
	}
	return f.validate() == nil && answer.Same(a, b, f.rules())
}

// ParseSteps splits written reasoning into steps, without their markers. A step
// may span lines. It looks for the given markers, in which {n} stands for a
// number, then for "Step n", arrows, numbering, headings and bullets, and falls
// back on lines and then sentences. Thinking, and a closing line that only
// announces the answer, are not steps.
func ParseSteps(text string, markers ...string) []string {
	_, text = textutil.SplitThinking(text)
	if r := answer.Read(text, &anything); r.Marked && r.Announced {
		if r.Working == "" && strings.Contains(r.Final, "\n") { // the answer came first
			_, r.Working, _ = strings.Cut(strings.TrimSpace(text), "\n")
		}
		text = r.Working
	}
	return reply.SplitSteps(text, markers...)
}

// ReadReply makes a Result of a reply to task: the Answer in the task's Format,
// the Working before it, and the Text for a person.
//
// The error is [ErrNoAnswer], with the reason in the result's Stop, if the reply
// was cut off or refused, says that it does not know, asks a question back,
// holds nothing in the Format, or cites a passage that the task does not have.
func ReadReply(resp llm.Response, task Task) (Result, error) {
	text := strings.TrimSpace(resp.Message.Content)
	switch resp.Finish {
	case llm.FinishLength:
		return Result{Working: text, Stop: StopCutOff}, whyCutOff(&resp)
	case llm.FinishFiltered:
		refused := fmt.Errorf("%w: the model or a content filter refused", ErrNoAnswer)
		return Result{Text: text, Stop: StopFiltered}, refused
	case llm.FinishStop, llm.FinishToolCalls:
	}
	// A marker in an echo of the question is not the model's own.
	question := strings.TrimSpace(task.Question)
	if text != question && strings.Contains(text, question) && answer.Read(question, &anything).Marked {
		text = strings.ReplaceAll(text, question, "")
	}
	result, err := readText(text, task.Format)
	if len(task.Passages) > 0 {
		result, err = readWithPassages(text, &task, result, err)
	}
	if task.Format.IsZero() {
		result.Answer = answer.WithoutEcho(result.Answer, task.Question)
	}
	return result, err
}

func whyCutOff(resp *llm.Response) error {
	cutOff := noAnswer("problem.cut_off")
	if isLoop(resp) {
		return loopError{cutOff}
	}
	return cutOff
}

// A loopError is a cut-off for which a higher limit is no remedy.
type loopError struct{ cutOff error }

func (loopError) Error() string {
	return ErrNoAnswer.Error() + ": the model repeats itself without end; reword the request, or use another model"
}

func (e loopError) Unwrap() error { return e.cutOff }

// isLoop reports whether a reply was cut off while it repeated itself.
func isLoop(resp *llm.Response) bool {
	const minBytes = 200
	last := cmp.Or(resp.Message.Content, resp.Message.Thinking)
	return resp.Finish == llm.FinishLength && textutil.RepeatedTail(last) >= minBytes
}

// noAnswer returns an [ErrNoAnswer] that wraps the named phrase, which a model may be told.
func noAnswer(problem string) error {
	return fmt.Errorf("%w: %w", ErrNoAnswer, prompt.NewFeedback(problem, nil))
}

func readText(text string, f Format) (Result, error) {
	if f.typed != nil {
		return f.typed.read(text)
	}
	if f.isCode() {
		return f.readCode(text)
	}
	read := answer.Read(text, f.rules())
	result := Result{Answer: read.Answer, Text: read.Final, Working: read.Working}
	switch {
	case read.Declined == answer.DontKnow:
		result.Stop = StopDontKnow
		return result, fmt.Errorf("%w: the model does not know", ErrNoAnswer)
	case read.Declined == answer.Asks:
		result.Stop = StopQuestion
		return result, fmt.Errorf("%w: the model asks a question back; see Text", ErrNoAnswer)
	case read.Answer == "" && read.Final == "":
		result.Stop = StopNoAnswer
		return result, noAnswer("problem.empty")
	case strings.HasSuffix(read.Final, " ="):
		return Result{Text: read.Final, Stop: StopNoAnswer}, noAnswer("problem.broken_off")
	case read.Answer == "" && !f.IsZero():
		result.Stop = StopNoAnswer
		problem := &prompt.Feedback{Name: "problem.no_answer", Detail: f.description()}
		return result, fmt.Errorf("%w: %w", ErrNoAnswer, problem)
	}
	return result, nil
}
