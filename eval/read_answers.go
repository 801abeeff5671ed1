package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file reads the right answers of a file, and what they say about the format.

// answersOf returns all that a row accepts.
func (c *columns) answersOf(row files.Row) []string {
	if _, best := scoredOptions(row.Cell(c.scores).Text); best != "" {
		return []string{best}
	}
	cell := row.Cell(c.answer)
	answers := []string{finalAnswer(cell.Text)}
	// In a string, [1, 2] is more likely an interval than two answers.
	if items, ok := listIn(cell.Text); ok && len(items) > 0 && (cell.List != nil || items[0][0] == '"') {
		answers = textsOf(items)
	}
	if spans, ok := spansIn(cell.Text); ok {
		answers = spans
	}
	var distinct []string
	seen := map[string]bool{"": true}
	for _, answer := range answers {
		if !seen[answer] {
			distinct = append(distinct, answer)
		}
		seen[answer] = true
	}
	return distinct
}

// spansIn reads SQuAD's {"text": […]} and TriviaQA's {"value": …, "aliases": […]}.
func spansIn(cell string) (answers []string, ok bool) {
	var spans struct {
		Text, Aliases []string
		Value         string
	}
	if !strings.HasPrefix(cell, "{") || json.Unmarshal([]byte(cell), &spans) != nil {
		return nil, false
	}
	var members map[string]any
	_ = json.Unmarshal([]byte(cell), &members) // it is an object
	isOfSQuAD := spans.Text != nil && (len(members) == 1 || members["answer_start"] != nil)
	isOfTriviaQA := spans.Aliases != nil && spans.Value != ""
	return slices.Concat([]string{spans.Value}, spans.Text, spans.Aliases), isOfSQuAD || isOfTriviaQA
}

// finalAnswer drops the worked solution that GSM8K and its like put before "####".
func finalAnswer(text string) string {
	if i := strings.LastIndex(text, "#### "); i >= 0 && !strings.Contains(text[i:], "\n") {
		return strings.TrimSpace(text[i+5:])
	}
	return text
}

// setFormat gives q the format that its right answer implies, and puts the answer in it.
func (q *Question) setFormat() {
	letter := loneLetter().FindStringSubmatch(q.Answer)
	switch verdict := yesOrNo(q.Answer); {
	case q.Also != nil:
		q.setSeveralLetters()
	case verdict != "":
		q.Format, q.Answer = reasoning.YesNo, verdict
	case plainNumber().MatchString(q.Answer) && !isPaddedCode(q.Answer):
		q.Format = reasoning.Number
	case letter != nil:
		options := optionsIn(q.Text)
		if at := int(strings.ToUpper(letter[1])[0] - 'A'); len(options) > 1 && at < len(options) {
			q.Format, q.Answer = reasoning.OneOf(options...), options[at]
		}
	}
}

// isPaddedCode reports whether digits start with a zero, as a postcode does and no number.
func isPaddedCode(text string) bool {
	return len(text) > 1 && text[0] == '0' && textutil.LeadingDigits(text) == len(text)
}

// setSeveralLetters takes a list of letters for the right ones of the options in q's text.
func (q *Question) setSeveralLetters() {
	all := append([]string{q.Answer}, q.Also...)
	isOther := func(answer string) bool { return !loneLetter().MatchString(answer) }
	if slices.ContainsFunc(all, isOther) || len(optionsIn(q.Text)) < 2 {
		return
	}
	q.Answer, _ = parseLetters(strings.ToUpper(strings.Join(all, ",")))
	q.Format, q.Also = severalOptions, nil
}

func yesOrNo(answer string) string {
	switch strings.ToLower(answer) {
	case "true", "yes":
		return "yes"
	case "false", "no":
		return "no"
	}
	return ""
}

var explainedVerdict = lazy.Regexp(`(?i)^(yes|no)([.,!]$|[.,!] +\D)`)

// dropExplanations reads "No. Hens sink." as no, in a file of which every answer is yes or no.
func dropExplanations(questions []Question) {
	isOther := func(q Question) bool { return q.Format != reasoning.YesNo && !explainedVerdict().MatchString(q.Answer) }
	if slices.ContainsFunc(questions, isOther) {
		return
	}
	for i := range questions {
		q := &questions[i]
		if m := explainedVerdict().FindStringSubmatch(q.Answer); m != nil {
			q.Format, q.Answer, q.Also = reasoning.YesNo, strings.ToLower(m[1]), nil
		}
	}
}

// anAssertion matches promptfoo's way to write a check, such as "icontains:lima".
var anAssertion = lazy.Regexp(`(?s)^((?:not-)?(?:i?contains(?:-\w+)?|equals|starts-with|regex|llm-rubric|grade|` +
	`factuality|model-graded-\w+|similar(?:\([\d.]+\))?|levenshtein(?:\(\d+\))?|javascript|python|fn|eval)): *(.+)$|` +
	`^((?:is|contains)-json)$`)

// setAssertion reads q's answer as a check, and reports whether it is one.
func (q *Question) setAssertion(judged bool) (isAssertion bool, err error) {
	m := anAssertion().FindStringSubmatch(q.Answer)
	if m == nil {
		return false, nil
	}
	kind, value := m[1]+m[3], m[2]
	pattern := regexp.QuoteMeta(value)
	switch kind {
	case "equals":
		q.Answer = value
		return false, nil
	case "llm-rubric", "grade":
		q.Answer, q.Rubric = "", value
		if !judged {
			return true, errors.New("its answer is a rubric; grade with a judge, by --judge or Experiment.Judge and ReadOptions.Judged")
		}
		return true, nil
	case "contains", "icontains":
	case "contains-any", "icontains-any":
		pattern = betweenChoices().ReplaceAllString(pattern, "|")
	case "starts-with":
		pattern = "^" + pattern
	case "regex":
		pattern = value
	default:
		return true, fmt.Errorf("the check %s is not supported; write the answer itself, or use icontains, regex or llm-rubric", kind)
	}
	if strings.HasPrefix(kind, "i") {
		pattern = "(?i)" + pattern
	}
	q.Answer = value
	if q.Pattern, err = regexp.Compile(pattern); err != nil {
		return true, fmt.Errorf("%w; correct it", err)
	}
	return true, nil
}

var betweenChoices = lazy.Regexp(` *, *`)
