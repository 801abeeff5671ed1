package eval

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/table"
)

// This file reads the right answers of a file, and what they say about the format.

// finalAnswer drops the worked solution that GSM8K and its like put before "####".
func finalAnswer(text string) string {
	if i := strings.LastIndex(text, "#### "); i >= 0 && !strings.Contains(text[i:], "\n") {
		return strings.TrimSpace(text[i+5:])
	}
	return text
}

var (
	listedOption = regexp.MustCompile(`(?:^|\s)\(?([A-J])[).:] +`)
	loneLetter   = regexp.MustCompile(`^\(?([A-Za-z])[).]?$`)
)

// formatOf returns the format that a right answer implies, and the answer in it.
func formatOf(question, answer string) (reasoning.Format, string) {
	switch strings.ToLower(answer) {
	case "true", "yes":
		return reasoning.YesNo, "yes"
	case "false", "no":
		return reasoning.YesNo, "no"
	}
	if plainNumber.MatchString(answer) {
		return reasoning.Number, answer
	}
	if m := loneLetter.FindStringSubmatch(answer); m != nil {
		if options := optionsIn(question); len(options) > 1 && int(strings.ToUpper(m[1])[0]-'A') < len(options) {
			return reasoning.OneOf(options...), options[strings.ToUpper(m[1])[0]-'A']
		}
	}
	return reasoning.Format{}, answer
}

// optionsIn returns the options that a question lists, as "(A) red".
func optionsIn(question string) []string {
	var found [][]int
	for _, m := range listedOption.FindAllStringSubmatchIndex(question, 100) {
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
		options[i] = lettered(i, strings.TrimSpace(text))
	}
	return options
}

func lettered(i int, text string) string { return fmt.Sprintf("(%c) %s", 'A'+i, text) }

func (c columns) optionsOf(row table.Row) []string {
	cell := row.Cell(c.options)
	options := cell.List
	var columnar struct{ Text []string } // as in ARC
	switch {
	case options != nil || cell.Text == "" || json.Unmarshal([]byte(cell.Text), &options) == nil:
	case json.Unmarshal([]byte(cell.Text), &columnar) == nil:
		options = append([]string{}, columnar.Text...)
	default:
		options = strings.FieldsFunc(cell.Text, func(r rune) bool { return r == '|' || r == '\n' })
	}
	for i, column := range c.lettered {
		if text := row.Cell(column).Text; text != "" { // a gap before it stays, so that the letters do
			options = append(append(options, make([]string, max(0, i-len(options)))...), text)
		}
	}
	return options
}

// What firstOption returns if the answers are not positions, or do not show where they start.
const (
	byText    = -1
	uncertain = -2
)

// firstOption returns the number of the first option, 0 or 1, if answers are given so.
func (c columns) firstOption(rows []table.Row) int {
	var zero, last, strangers bool
	for _, row := range rows {
		options, answer := c.optionsOf(row), row.Cell(c.answer).Text
		if n, err := strconv.Atoi(answer); err == nil && len(options) > 0 {
			zero, last, strangers = zero || n == 0, last || n == len(options), strangers || !slices.Contains(options, answer)
		}
	}
	switch {
	case !strangers:
		return byText
	case zero == last:
		return uncertain
	case zero:
		return 0
	}
	return 1
}

// withOptions adds options to the question, and makes the answer one of them.
func (q Question) withOptions(texts []string, first int) (Question, error) {
	if len(texts) < 2 || len(texts) > 26 {
		return q, fmt.Errorf("it has %d options; give 2 to 26, as a JSON list or with | between them", len(texts))
	}
	options := make([]string, len(texts))
	for i, text := range texts {
		if text = strings.TrimSpace(text); text == "" || text[0] == '{' {
			return q, fmt.Errorf("option %c is empty, or not text; write it out", 'A'+i)
		}
		if m := listedOption.FindStringSubmatchIndex(text); m != nil && m[0] == 0 && int(text[m[2]]-'A') == i {
			text = text[m[1]:]
		}
		options[i] = lettered(i, text)
	}
	at := slices.IndexFunc(texts, func(text string) bool { return strings.EqualFold(strings.TrimSpace(text), q.Answer) })
	if n, err := strconv.Atoi(q.Answer); err == nil && first == uncertain {
		return q, fmt.Errorf("the answer %d could count the options from 0 or from 1; give letters", n)
	} else if err == nil && first != byText {
		at = n - first
	} else if m := loneLetter.FindStringSubmatch(q.Answer); m != nil && at < 0 {
		at = int(strings.ToUpper(m[1])[0] - 'A')
	}
	if at < 0 || at >= len(options) {
		return q, fmt.Errorf("the answer %q is none of the options; give its letter or its text", plain.Line(q.Answer, 60))
	}
	q.Text += "\n" + strings.Join(options, "\n")
	q.Format, q.Answer = reasoning.OneOf(options...), options[at]
	return q, nil
}
