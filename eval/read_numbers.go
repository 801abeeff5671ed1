package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"

	"golang.org/x/text/width"

	"github.com/reasoning/reasoning/internal/files"
)

// This file reads the numbers among the right answers of a file.

var (
	bookkept  = lazy.Regexp(`^\(([$€£]?\d[\d.,]*)\)$|^([$€£]?\d[\d.,]*)-$`)
	noNumber  = lazy.Regexp(`(?i)^(nan|-?inf|n/?a|null|-+|\?+)$`)
	cellError = lazy.Regexp(`^#(DIV/0!|N/A|VALUE!|REF!|NAME\?|NUM!|NULL!|#+)$`)
)

// mendNumbers reads "(7)" and "7-" as -7 in a column that is otherwise of numbers, and
// refuses what a spreadsheet or a script writes where it has no value.
func mendNumbers(rows []files.Row, column int) error {
	var odd []*files.Cell
	numbers, firstLine := 0, 0
	for _, row := range rows {
		at := slices.IndexFunc(row.Cells, func(c files.Cell) bool { return c.Column == column })
		if at < 0 {
			continue
		}
		cell := &row.Cells[at]
		switch narrow := width.Narrow.String(finalAnswer(cell.Text)); {
		case cellError().MatchString(narrow):
			return fmt.Errorf("line %d: the answer is the spreadsheet error %s; correct it, or remove the row", row.Line, narrow)
		case amount().MatchString(narrow):
			cell.Text, numbers = narrow, numbers+1
		case bookkept().MatchString(narrow):
			odd = append(odd, cell)
		case noNumber().MatchString(narrow):
			odd, firstLine = append(odd, cell), cmp.Or(firstLine, row.Line)
		}
	}
	if numbers == 0 || numbers+len(odd) < len(rows) {
		return nil
	}
	if firstLine > 0 {
		return fmt.Errorf("line %d has no number for its answer, as the other rows do; fill it in, or remove the row", firstLine)
	}
	for _, cell := range odd {
		cell.Text = bookkept().ReplaceAllString(width.Narrow.String(cell.Text), "-$1$2")
	}
	return nil
}

var (
	// amount splits "€ -1.234,5 kg" into what comes before, the digits, and what comes after.
	amount         = lazy.Regexp(`^([-+−$€£ ]*)(\d[\d.,' \x{a0}\x{202f}’]*\d|\d)((?:[eE][-+]?\d+)?[ \x{a0}]?[%€$£]?|[ \x{a0}]\pL+)$`)
	eitherWay      = lazy.Regexp(`^[1-9]\d{0,2}[.,]\d{3}$`)
	roundWithPoint = lazy.Regexp(`\.\d\d0\b`) // as 70.000, which few would write for 70
	decimalPoint   = lazy.Regexp(`^(\d+|[1-9]\d{0,2}([,' \x{a0}\x{202f}’]\d{3})+)(\.\d+)?$`)
	decimalComma   = lazy.Regexp(`^(\d+|[1-9]\d{0,2}([.' \x{a0}\x{202f}’]\d{3})+)(,\d+)?$`)
	plainNumber    = lazy.Regexp(`^[-+−]?[$€£]?-?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?$`)
)

// decimalMark works out from the answers themselves whether 1,234 is about one or
// about a thousand. Where none tells, it is a point, except in a file of semicolons,
// which is how spreadsheets save where it is a comma.
func decimalMark(rows []files.Row, column int, separator byte, given string) (string, error) {
	if given != "" || separator == 0 {
		return given, nil
	}
	var point, comma, open *files.Row
	for i, row := range rows {
		m := amount().FindStringSubmatch(finalAnswer(row.Cell(column).Text))
		if m == nil {
			continue
		}
		switch isPoint, isComma := decimalPoint().MatchString(m[2]), decimalComma().MatchString(m[2]); {
		case eitherWay().MatchString(m[2]) && open == nil:
			open = &rows[i]
		case isPoint && !isComma:
			point = &rows[i]
		case isComma && !isPoint:
			comma = &rows[i]
		}
	}
	switch {
	case open != nil && (point != nil) == (comma != nil) && (separator == ';' || comma != nil || separator != ',' && roundWithPoint().MatchString(open.Cell(column).Text)):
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
	m := amount().FindStringSubmatch(answer)
	mark := '.'
	switch {
	case m == nil:
		return answer
	case strings.Contains(decimal, ",") && decimalComma().MatchString(m[2]):
		mark = ','
	case decimal == "," || !decimalPoint().MatchString(m[2]):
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
