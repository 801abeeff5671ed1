package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file reads the options of multiple-choice questions.

const maxOptions = 26

var (
	listedOption   = lazy.Regexp(`(?:^|\s)\(?([A-Z])[).:] +`)
	letteredOption = lazy.Regexp(`^\(?([A-Z])(?:\) *|[.:] +)`)
	loneLetter     = lazy.Regexp(`^\(?([A-Za-z])[).]?$`)
)

// What stands for the number of the first option if the answers are not positions, or do
// not show where those start.
const (
	byText    = -1
	uncertain = -2
)

// spreadOptions returns the columns that hold one option each, as "A", "option 1" or
// "choice0" do, and the number of the first.
func spreadOptions(names []string) (columns []int, from int) {
	series := func(prefixes []string, suffix func(i int) string) (found []int) {
		for i := 0; i <= maxOptions; i++ {
			var wanted []string
			for _, prefix := range prefixes {
				wanted = append(wanted, prefix+suffix(i))
			}
			at := find(names, wanted)
			if at < 0 {
				break
			}
			found = append(found, at)
		}
		return found
	}
	prefixes := []string{"option", "choice", "opt", "op", "ending", "alternative"}
	if found := series(append([]string{""}, prefixes...), func(i int) string { return string(rune('a' + i)) }); len(found) > 1 {
		return found, uncertain
	}
	for from := range 2 {
		if found := series(prefixes, func(i int) string { return strconv.Itoa(from + i) }); len(found) > 1 {
			return found, from
		}
	}
	return nil, uncertain
}

// optionsIn returns the options that a question lists, as "(A) red".
func optionsIn(question string) []string {
	var found [][]int
	for _, m := range listedOption().FindAllStringSubmatchIndex(question, 100) {
		if question[m[2]] == 'A' && len(found) < 2 {
			found = nil
		}
		if int(question[m[2]]-'A') == len(found) {
			found = append(found, m)
		}
	}
	options := make([]string, len(found))
	for i, m := range found {
		text := question[m[1]:]
		if i+1 < len(found) {
			text = question[m[1]:max(m[1], found[i+1][0])]
		}
		text, _, _ = strings.Cut(text, "\n")
		// On a line with the others, the last option has no more sentences than the one before. An instruction may follow.
		if i > 0 && i == len(found)-1 && !strings.Contains(question[found[i-1][1]:m[1]], "\n") {
			sentences := slices.Collect(answer.Sentences(text))
			inPrevious := len(slices.Collect(answer.Sentences(question[found[i-1][1]:m[0]])))
			text = strings.TrimSuffix(strings.Join(sentences[:min(len(sentences), max(1, inPrevious))], " "), ".")
		}
		options[i] = lettered(i, strings.TrimSpace(text))
	}
	return options
}

func lettered(i int, text string) string { return fmt.Sprintf("(%c) %s", 'A'+i, text) }

// A stemmed question holds its own options, as in CommonsenseQA.
type stemmed struct {
	Stem    string
	Choices json.RawMessage
}

// optionsOf returns the texts of a row's options, or nil if it has none.
func (c *columns) optionsOf(row files.Row) []string {
	written := row.Cell(c.options).Text
	if question := row.Cell(c.question); question.Object {
		var s stemmed
		_ = json.Unmarshal([]byte(question.Text), &s) // setQuestion refuses what this cannot read
		written = cmp.Or(string(s.Choices), written)
	}
	options := optionTexts(written)
	if options == nil {
		options, _ = scoredOptions(row.Cell(c.scores).Text)
	}
	for i, column := range c.spread {
		if text := row.Cell(column).Text; text != "" {
			gap := make([]string, max(0, i-len(options))) // it stays, so that the letters do
			options = append(append(options, gap...), text)
		}
	}
	return options
}

func optionTexts(written string) []string {
	var columnar struct{ Text []string } // as in ARC
	if items, ok := listIn(written); ok {
		return textsOf(items)
	}
	switch {
	case written == "":
		return nil
	case json.Unmarshal([]byte(written), &columnar) == nil:
		return append([]string{}, columnar.Text...)
	}
	return strings.FieldsFunc(written, func(r rune) bool { return r == '|' || r == '\n' })
}

// scoredOptions reads BIG-bench's {"Yes": 0, "No": 1}, and returns the best option too.
func scoredOptions(written string) (options []string, best string) {
	var scores map[string]float64
	if json.Unmarshal([]byte(written), &scores) != nil || len(scores) == 0 {
		return nil, ""
	}
	options = memberNames(written)
	best = slices.MaxFunc(options, func(a, b string) int { return cmp.Compare(scores[a], scores[b]) })
	slices.Sort(options) // the right one is often written first
	return options, best
}

// firstOption returns the number of the first option, 0 or 1, if answers are given so.
func (c *columns) firstOption(rows []files.Row) int {
	var hasZero, hasLast, hasStrangers bool
	for _, row := range rows {
		options := c.optionsOf(row)
		if len(options) == 0 {
			continue
		}
		for _, answer := range c.answersOf(row) {
			if n, err := strconv.Atoi(answer); err == nil {
				hasZero = hasZero || n == 0
				hasLast = hasLast || n == len(options)
				hasStrangers = hasStrangers || !slices.Contains(options, answer)
			}
		}
	}
	switch {
	case !hasStrangers:
		return byText
	case hasZero && hasLast:
		return uncertain
	case hasZero:
		return 0
	case hasLast:
		return 1
	}
	return c.spreadFrom
}

// withoutLetters drops the letters that options have of their own, as in "A)10".
func withoutLetters(texts []string) ([]string, error) {
	if len(texts) < 2 || len(texts) > maxOptions {
		return nil, fmt.Errorf("it has %d options; give 2 to %d, as a JSON list or with | between them", len(texts), maxOptions)
	}
	bare := make([]string, len(texts))
	for i, text := range texts {
		text = strings.TrimSpace(text)
		if text == "" || text[0] == '{' && json.Valid([]byte(text)) {
			return nil, fmt.Errorf("option %c is empty, or not text; write it out", 'A'+i)
		}
		if m := letteredOption().FindStringSubmatch(text); m != nil && int(m[1][0]-'A') == i && m[0] != text {
			text = text[len(m[0]):]
		}
		bare[i] = text
	}
	return bare, nil
}

// placeOf returns which of the options an answer is: by its position, its text or its letter.
func placeOf(answer string, texts []string, first int) (int, error) {
	at := slices.IndexFunc(texts, func(text string) bool { return strings.EqualFold(text, answer) })
	n, err := strconv.Atoi(answer)
	letter := loneLetter().FindStringSubmatch(answer)
	if letter == nil {
		letter = letteredOption().FindStringSubmatch(answer)
	}
	switch isNumber := err == nil; {
	case isNumber && first == uncertain:
		return 0, fmt.Errorf("the answer %d could count the options from 0 or from 1; give letters", n)
	case isNumber && first != byText:
		at = n - first
	case at < 0 && letter != nil:
		at = int(strings.ToUpper(letter[1])[0] - 'A')
	}
	if at < 0 || at >= len(texts) {
		return 0, fmt.Errorf("the answer %q is none of the options; give its letter or its text", textutil.Line(answer, 60))
	}
	return at, nil
}

// setOptions adds options to the question, and makes its answer one of them. Where
// several are right, it is their letters.
func (q *Question) setOptions(texts []string, first int) error {
	texts, err := withoutLetters(texts)
	if err != nil {
		return err
	}
	if q.Answer == "" {
		return errors.New("it has options and no answer; give the right one")
	}
	var letters []byte
	for _, answer := range append([]string{q.Answer}, q.Also...) {
		at, err := placeOf(answer, texts, first)
		if err != nil {
			return err
		}
		letters = append(letters, byte('A'+at))
	}
	options := make([]string, len(texts))
	for i, text := range texts {
		options[i] = lettered(i, text)
	}
	q.Text += "\n" + strings.Join(options, "\n")
	q.Format, q.Answer, q.Also = reasoning.OneOf(options...), options[letters[0]-'A'], nil
	if set, _ := parseLetters(string(letters)); len(set) > 1 {
		q.Format, q.Answer = severalOptions, set
	}
	return nil
}

// severalOptions is the format of a question of which more than one option is right.
var severalOptions = reasoning.NewFormat("the letters of all the right options, with commas between them", parseLetters, nil)

var betweenLetters = lazy.Regexp(`\band\b|[\s,;、&()\[\]"'.*]+`)

// parseLetters reads "C and (A)" or "AC" as "A, C".
func parseLetters(text string) (string, bool) {
	letters := strings.Split(betweenLetters().ReplaceAllString(text, ""), "")
	isOther := func(letter string) bool { return letter < "A" || letter > "Z" }
	if len(letters) == 0 || slices.ContainsFunc(letters, isOther) {
		return "", false
	}
	slices.Sort(letters)
	return strings.Join(slices.Compact(letters), ", "), true
}

// askAllForSeveral gives every choice the format for several options if one has it, since
// the format would otherwise tell how many are right.
func askAllForSeveral(questions []Question) {
	if !slices.ContainsFunc(questions, func(q Question) bool { return q.Format == severalOptions }) {
		return
	}
	for i := range questions {
		q := &questions[i]
		if m := letteredOption().FindStringSubmatch(q.Answer); m != nil && !q.Format.IsZero() {
			q.Format, q.Answer = severalOptions, m[1]
		}
	}
}
