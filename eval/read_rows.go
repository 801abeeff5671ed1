package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file tells the rows that hold questions from the rest, and from damaged ones.

var (
	total  = lazy.Regexp(`(?i)^(totals?|sum|grand total):?$`)
	footer = lazy.Regexp(`(?i)^(\(?\d+ (rows?|records?|questions?)|totals?\b|source\b|notes?\b|generated\b|exported\b|end of\b|page \d|-{3})`)
)

// questionRows leaves out comments, totals and a closing note, and refuses any other row
// that lacks its question or something to grade by.
func (c *columns) questionRows(t *files.Table, mayLackAnswers bool) ([]files.Row, error) {
	var rows []files.Row
	end := len(t.Rows) // of those with a label
	for end > 0 && !c.hasLabel(t.Rows[end-1]) {
		end--
	}
	for i, row := range t.Rows {
		question := row.Cell(c.question).Text
		first := row.Cells[0].Text
		isDelimited := t.Separator != 0
		// Among the questions, a row with all its separators is one of them.
		mayBeRemark := rows == nil || i >= end || row.Width < len(t.Names) || t.Names == nil
		isRemark := isDelimited && mayBeRemark && len(row.Cells) == 1 && !strings.ContainsAny(first, "?？")
		isTitle := t.Names == nil && rows == nil
		switch {
		case isDelimited && i >= len(t.Rows)-3 && c.isTotal(row):
		case question != "" && (mayLackAnswers && c.answer < 0 || c.hasLabel(row)):
			rows = append(rows, row)
		case isRemark && (strings.HasPrefix(first, "#") || isTitle || footer().MatchString(first)):
		case question == "":
			return nil, fmt.Errorf("line %d has no question; fill it in, or remove the row", row.Line)
		default:
			return nil, fmt.Errorf("line %d has no answer to %q; fill it in, or remove the row", row.Line, textutil.Line(question, 60))
		}
	}
	if rows == nil {
		return nil, errors.New("it has no questions")
	}
	return rows, nil
}

// isTotal reports whether a row starts with a word such as "Total", and has no question beside it.
func (c *columns) isTotal(row files.Row) bool {
	question := row.Cell(c.question).Text
	return total().MatchString(row.Cells[0].Text) && (question == "" || total().MatchString(question) || amount().MatchString(question))
}

func (c *columns) hasLabel(row files.Row) bool {
	isFilled := func(column int) bool { return row.Cell(column).Text != "" }
	return slices.ContainsFunc([]int{c.answer, c.scores, c.calls, c.rubric}, isFilled) || row.Cell(c.calls).List != nil ||
		c.writtenAnswer(row) != ""
}

var (
	beforeComma = lazy.Regexp(`^[-+−$€£]*[1-9]\d{0,2}$`)
	afterComma  = lazy.Regexp(`^\d{3}(\.\d+)?$`)
)

// checkSplitCells refuses a row in which a comma that is not quoted has pushed a part of a
// cell into a spare column, where it would go unnoticed.
func (c *columns) checkSplitCells(t *files.Table, rows []files.Row) error {
	if t.Separator != ',' || t.Names == nil {
		return nil
	}
	widths := map[int]int{}
	numbersAfterAnswer := 0
	for _, row := range rows {
		widths[row.Width]++
		if amount().MatchString(row.Cell(c.answer + 1).Text) {
			numbersAfterAnswer++
		}
	}
	nextIsNumeric := numbersAfterAnswer > 1 && 2*numbersAfterAnswer > len(rows)
	for _, row := range rows {
		answer, next := row.Cell(c.answer).Text, row.Cell(c.answer+1).Text
		isTooWide := row.Width > len(t.Names) && (len(rows) == 1 || widths[row.Width] < len(rows))
		isAtAnswer := beforeComma().MatchString(answer) && afterComma().MatchString(next) && !slices.Contains(c.spread, c.answer+1)
		hasSpilled := row.Cells[len(row.Cells)-1].Column > max(c.question, c.answer)
		switch {
		case isAtAnswer && (isTooWide || !nextIsNumeric):
			return fmt.Errorf("line %d: the answer may be %s or %[2]s,%s; put it in quotation marks, or remove the column after it",
				row.Line, answer, next)
		case isTooWide && hasSpilled && widths[row.Width] <= widths[row.Width-1]:
			return fmt.Errorf("line %d has more commas than the other rows; put a cell that holds one in quotation marks", row.Line)
		}
	}
	return nil
}
