package reasoning

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/classify"
	"github.com/reasoning/reasoning/internal/prompt"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/textutil"
	"github.com/reasoning/reasoning/llm"
)

// A Format says what an answer must look like: how it is asked for, read and
// compared. The zero Format takes anything.
type Format struct {
	spec   *answer.Spec
	detail string       // the options of a choice, the description of a custom format, or a language
	typed  *typedFormat // from SolveAs
}

// Number takes one number. The answer comes without currency, separators or
// unit: "64000", "-1.5", "3/4" or "20%", or an expression if it is irrational.
var Number = Format{spec: &answer.Spec{Kind: answer.Number}}

// NewFormat returns a Format of your own. The description completes "The answer
// is …", as "a date like 2024-12-31" does. Parse is given a candidate that
// was found in a reply, and returns it in a standard form, which it must accept
// too. Same compares two such forms; if it is nil, they must be equal.
func NewFormat(
	description string,
	parse func(candidate string) (answer string, ok bool),
	same func(a, b string) bool,
) Format {
	return Format{spec: &answer.Spec{Kind: answer.Custom, Parse: parse, Same: same}, detail: description}
}

// IsZero reports whether f is the zero Format, which takes anything.
func (f Format) IsZero() bool { return f.spec == nil }

// String describes the format, as in "a number".
func (f Format) String() string {
	if f.IsZero() {
		return "anything"
	}
	return f.description().Error()
}

// description is for a Format that is not zero.
func (f Format) description() *prompt.Feedback {
	switch {
	case f.typed != nil:
		return prompt.NewFeedback("format.json", prompt.Values{"schema": f.detail})
	case f.isCode():
		return f.codeDescription()
	case f.spec.Kind == answer.Number:
		return prompt.NewFeedback("format.number", nil)
	case f.spec.Kind == answer.YesNo:
		return prompt.NewFeedback("format.yesno", nil)
	case f.spec.Kind == answer.Choice:
		return prompt.NewFeedback("format.choice", prompt.Values{"options": f.detail})
	case f.IsSet():
		return prompt.NewFeedback("format.set", prompt.Values{"options": f.detail})
	}
	return prompt.NewFeedback("format.custom", prompt.Values{"description": f.detail})
}

// Instruction returns a sentence for a prompt, which asks for the answer in a
// way that [ExtractAnswer] reads. Its words never change; [Run.Wording] has those
// of a run, which follow Engine.Prompts.
func (f Format) Instruction() string { return f.instruction(prompt.Renderer{}) }

func (f Format) instruction(prompts prompt.Renderer) string {
	switch {
	case f.IsZero():
		return prompts.Render("instruction.any", nil)
	case f.typed != nil:
		return f.typed.instruction(prompts, "instruction.json", prompts.RenderError(f.description()))
	case f.isCode():
		return prompts.Render("instruction.code", prompt.Values{"description": prompts.RenderError(f.description())})
	case f.spec.Kind == answer.Number:
		return prompts.Render("instruction.number", nil)
	case f.spec.Kind == answer.YesNo:
		return prompts.Render("instruction.yesno", nil)
	case f.spec.Kind == answer.Choice:
		return prompts.Render("instruction.choice", prompt.Values{"options": f.detail})
	}
	return prompts.Render("instruction.custom", prompt.Values{"description": prompts.RenderError(f.description())})
}

// Schema returns the JSON Schema to put in a request for the answer, or nil. Only
// those of [SolveAs], [FormatFor] and [FormatForSchema] have one.
func (f Format) Schema() json.RawMessage {
	if f.typed == nil {
		return nil
	}
	return f.typed.schema
}

// Parse reports whether value, by itself, is an answer in f, and returns it in f's own
// form. [ExtractAnswer] looks for one in a longer text.
func (f Format) Parse(value string) (answer string, ok bool) {
	if f.validate() != nil {
		return "", false
	}
	return f.check(value)
}

func (f Format) check(value string) (string, bool) {
	if f.typed != nil {
		value, err := f.typed.check(json.RawMessage(value))
		if err != nil {
			return "", false
		}
		return value, true
	}
	if f.isCode() {
		return codeSpec.Parse(value)
	}
	return answer.Check(value, f.rules())
}

var anything answer.Spec

func (f Format) rules() *answer.Spec {
	if f.spec == nil {
		return &anything
	}
	return f.spec
}

func (f Format) validate() error {
	switch spec := f.rules(); {
	case f.typed != nil:
		return f.typed.err
	case spec.Kind == answer.Custom && spec.Parse == nil:
		return errors.New("reasoning: NewFormat needs a parse function")
	case spec.Kind == answer.Choice || spec.Kind == answer.Set:
		return f.validateOptions()
	}
	return nil
}

// Code.

// Code takes a program in a language such as "go", or in any if that is empty. The answer
// is what stands in the reply's fenced block, for Task.Verify to run, and the Text is the
// whole reply. Of several blocks it is the last, unless that is under half as long as the
// longest, or only uses or tests an earlier one.
func Code(language string) Format {
	return Format{spec: &codeSpec, detail: strings.TrimSpace(language)}
}

var codeSpec = answer.Spec{
	Kind:  answer.Custom,
	Parse: func(code string) (string, bool) { return code, strings.TrimSpace(code) != "" },
}

func (f Format) isCode() bool { return f.spec == &codeSpec }

// isLiteral reports whether answers in f are JSON or code, in which nothing is prose or a citation.
func (f Format) isLiteral() bool { return f.typed != nil || f.isCode() }

func (f Format) codeDescription() *prompt.Feedback {
	if f.detail == "" {
		return prompt.NewFeedback("format.code", nil)
	}
	return prompt.NewFeedback("format.code_in", prompt.Values{"language": f.detail})
}

func (f Format) readCode(text string) (Result, error) {
	if code := answer.Code(text, f.detail); code != "" {
		return Result{Answer: code, Text: text}, nil
	}
	if declined, err := readText(text, Format{}); err != nil {
		return declined, err
	}
	problem := &prompt.Feedback{Name: "problem.no_answer", Detail: f.codeDescription()}
	return Result{Text: text, Stop: StopNoAnswer}, fmt.Errorf("%w: %w", ErrNoAnswer, problem)
}

// Asking for an answer.

// DefaultPrompts returns every prompt that the library says to a model, by name, in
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
	// AnswerOnlySchema goes with it in a request, for a choice or a typed answer. It is nil for any other.
	AnswerOnlySchema json.RawMessage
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
	w.AnswerOnly, w.AnswerOnlySchema = answerOnly(prompts, &task, w)
	return w
}

func answerOnly(prompts prompt.Renderer, task *Task, w Wording) (instruction string, _ json.RawMessage) {
	f := task.Format
	switch {
	case f.IsZero():
		return "", nil
	case f.typed != nil:
		return f.typed.instruction(prompts, "instruction.only_json", w.Description), f.typed.bareSchema
	case f.isCode():
		return w.Instruction, nil
	case !f.isChoice() || len(task.Passages) > 0: // a reply from passages cites them, or says that they do not tell
		return prompts.Render("instruction.only", prompt.Values{"description": w.Description}), nil
	}
	instruction = prompts.Render("instruction.choose", nil)
	switch {
	case f == YesNo:
		instruction = prompts.Render("instruction.choose_yesno", nil)
	case f.IsSet():
		instruction = prompts.Render("instruction.choose_set", nil)
	}
	// A small model chooses far better with the options beside the question, so a short list is repeated.
	const maxRepeated = 400
	if f != YesNo && (len(f.detail) <= maxRepeated || !f.isListedIn(task.Instructions)) {
		values := prompt.Values{"options": f.detail, "instruction": instruction}
		instruction = prompts.Render("instruction.options", values)
	}
	return instruction, f.choiceSchema().AsAnswer()
}

// wantsFullReply reports whether r's task, in format f, has no short answer.
func (r *Run) wantsFullReply(f Format) bool { return f.IsZero() && !r.Class().ShortAnswer }

func lowerFirst(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToLower(text[:size]) + text[size:]
}

// Reading an answer.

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
	result, err := readText(text, f)
	if err != nil {
		return "", false
	}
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
		isJSON := json.Valid([]byte(a)) && json.Valid([]byte(b))
		return isJSON && f.typed.roles.Key(a) == f.typed.roles.Key(b) || answer.Same(a, b, &anything)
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
		if why := textutil.WhyRefused(resp.Warnings); why != "" {
			refused = fmt.Errorf("%w, as %s", refused, why)
		}
		return Result{Text: text, Stop: StopFiltered}, refused
	case llm.FinishStop, llm.FinishToolCalls:
	}
	// A marker in an echo of the question is not the model's own.
	question := strings.TrimSpace(task.Question)
	if text != question && strings.Contains(text, question) && answer.Read(question, &anything).Marked {
		text = strings.ReplaceAll(text, question, "")
	}
	task.Format = task.Format.asShownIn(&task)
	result, err := readText(text, task.Format)
	if len(task.Passages) > 0 {
		result, err = readWithPassages(text, &task, result, err)
	}
	if err == nil {
		if err = checkQuotes(result.Answer, &task); err != nil {
			result.Stop = StopNoAnswer
		}
	}
	if task.Format.IsZero() {
		result.Answer = answer.WithoutEcho(result.Answer, task.Question)
	}
	return result, err
}

// isComplete reports whether a reply was neither cut off nor filtered.
func isComplete(finish llm.Finish) bool {
	return finish != llm.FinishLength && finish != llm.FinishFiltered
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
	case read.Answer == "" && read.Unfilled:
		result.Stop = StopNoAnswer
		return result, fmt.Errorf("%w: the reply has a placeholder where its answer should be", ErrNoAnswer)
	case read.Answer == "" && !f.IsZero():
		result.Stop = StopNoAnswer
		problem := &prompt.Feedback{Name: "problem.no_answer", Detail: f.description()}
		return result, fmt.Errorf("%w: %w", ErrNoAnswer, problem)
	}
	return result, nil
}

// ReadReply is [ReadReply] with what the run knows of task, so that reading the Answer loses
// nothing that the user asked for.
//
// Where the reply is the product (see Class.FreeReply), the Text is all of it but for
// working before "Final answer:", and "I don't know" in a translation or a long text is
// no refusal. For any task without a Format, the Text leaves out only working
// before an announced answer, and not if that has code, a table or sources in it, or the
// answer only sums it up.
func (r *Run) ReadReply(resp llm.Response, task Task) (Result, error) {
	result, err := ReadReply(resp, task)
	text := strings.TrimSpace(resp.Message.Content)
	complete := text != "" && result.Stop != StopCutOff && result.Stop != StopFiltered
	switch {
	case !complete || !task.Format.IsZero():
	case err == nil && result.Text == text:
	case r.Class().FreeReply:
		return r.asOpenEnded(text, task, result, err)
	case answer.HoldsProduct(result.Working), !answer.Read(text, &anything).Marked, answer.SumsUp(text, result.Answer):
		result.Text = text
	}
	return result, err
}

// asOpenEnded corrects what ReadReply has made of a reply that is the product.
func (r *Run) asOpenEnded(text string, task Task, result Result, err error) (Result, error) {
	working, reply := answer.CutWorking(text)
	if isTooShort := len(strings.Fields(reply)) <= 2; isTooShort && classify.Read(task.Question).OrdersWriting() {
		working, reply = "", text // such as a worked example, which ends in its answer
	}
	result.Text = reply
	if working != "" {
		result.Working = working
	}
	if err == nil || len(task.Passages) > 0 || r.mayDecline(task, reply) {
		return result, err
	}
	return Result{Answer: reply, Text: reply, Working: result.Working}, nil
}

// mayDecline reports whether an open-ended reply that reads as "I don't know", or as a question
// back, is to be taken at its word.
func (r *Run) mayDecline(task Task, reply string) bool {
	if isSubtask := task.Question != r.session.task.Question; isSubtask {
		return true
	}
	if classify.Read(task.Question).AsksForText() {
		return false
	}
	return len(task.Tools) > 0 || answer.IsBrief(reply)
}

// Citations.

func (t *Task) citationsIn(text string) reply.Citations {
	sources := []string{t.Question}
	for _, passage := range t.Passages {
		sources = append(sources, passage.Text)
	}
	return reply.ReadCitations(text, t.passageIDs(), sources...)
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
	if read := task.citationsIn(text); read.Plain != text { // a citation is no part of the Answer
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
	return cmp.Or(strings.TrimSpace(task.citationsIn(text).Plain), text)
}

// checkCitations returns an error if text cites a passage that the task does not have.
func checkCitations(text string, task *Task) error {
	ids := task.passageIDs()
	invented := task.citationsIn(text).Invented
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
	// The brackets of a value, such as a list, are no citation.
	if cited := task.citationsIn(result.Text).Cited; len(cited) > 0 && !task.Format.isLiteral() {
		return cited
	}
	return task.citationsIn(result.Working).Cited
}
