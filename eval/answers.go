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
	// amount splits "€ -1.234,5 kg" into what comes before, the digits, and what comes after.
	amount       = regexp.MustCompile(`^([-+−$€£ ]*)(\d[\d.,' \x{a0}\x{202f}’]*\d|\d)((?:[eE][-+]?\d+)?[ \x{a0}]?[%€$£]?|[ \x{a0}]\pL+)$`)
	eitherWay    = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	decimalPoint = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}([,' \x{a0}\x{202f}’]\d{3})+)(\.\d+)?$`)
	decimalComma = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}([.' \x{a0}\x{202f}’]\d{3})+)(,\d+)?$`)
	plainNumber  = regexp.MustCompile(`^[-+−]?[$€£]?-?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?$`)
)

// decimalMark works out from the answers themselves whether 1,234 is about one or
// about a thousand. Where none tells, it is a point, except in a file of semicolons,
// which is how spreadsheets save where it is a comma.
func decimalMark(rows []table.Row, column int, separator byte, given string) (string, error) {
	if given != "" || separator == 0 {
		return given, nil
	}
	var point, comma, open *table.Row
	for i, row := range rows {
		m := amount.FindStringSubmatch(finalAnswer(row.Cell(column).Text))
		if m == nil {
			continue
		}
		switch isPoint, isComma := decimalPoint.MatchString(m[2]), decimalComma.MatchString(m[2]); {
		case eitherWay.MatchString(m[2]) && open == nil:
			open = &rows[i]
		case isPoint && !isComma:
			point = &rows[i]
		case isComma && !isPoint:
			comma = &rows[i]
		}
	}
	switch {
	case open != nil && (point != nil) == (comma != nil) && (separator == ';' || comma != nil):
		return "", fmt.Errorf(`line %d: the answer %s could have a decimal mark or a thousands separator; give the decimal mark, with --decimal or ReadOptions`,
			open.Line, finalAnswer(open.Cell(column).Text))
	case comma != nil && point == nil:
		return ",", nil
	case comma != nil && separator == ';':
		return eitherMark, nil
	}
	return ".", nil
}

// eitherMark is for a column with both marks and no number that could be read both ways.
const eitherMark = ".,"

// withPoint writes an amount with a decimal point and no other separator.
func withPoint(answer, decimal string) string {
	m := amount.FindStringSubmatch(answer)
	mark := '.'
	switch {
	case m == nil:
		return answer
	case strings.Contains(decimal, ",") && decimalComma.MatchString(m[2]):
		mark = ','
	case decimal == "," || !decimalPoint.MatchString(m[2]):
		return answer
	}
	return m[1] + strings.Map(func(r rune) rune {
		switch {
		case r == mark:
			return '.'
		case r < '0' || r > '9':
			return -1
		}
		return r
	}, m[2]) + m[3]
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
	if options == nil && json.Unmarshal([]byte(cell.Text), &options) != nil && cell.Text != "" {
		options = strings.FieldsFunc(cell.Text, func(r rune) bool { return r == '|' || r == '\n' })
	}
	for _, column := range c.lettered {
		if text := row.Cell(column).Text; text != "" {
			options = append(options, text)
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
		text = strings.TrimSpace(text)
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
