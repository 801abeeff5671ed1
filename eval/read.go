package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/table"
)

// ReadOptions settle what a file leaves open. The zero value works it out, and fails
// where that would be a guess.
type ReadOptions struct {
	// QuestionColumn and AnswerColumn are names, or numbers counted from 1. Default:
	// the usual names, or in a file with no header, its two columns.
	QuestionColumn, AnswerColumn string
	// Decimal is the decimal mark of the answers, "." or ",".
	Decimal string
	// Format, if not nil, is that of every answer. Default: a number, yes or no, or
	// one of the question's options, where the right answer is one, and else anything.
	Format *reasoning.Format
}

// Load reads the questions in a file, as [Read] does.
func Load(path string, opts ReadOptions) ([]Question, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > table.MaxBytes {
		return nil, fmt.Errorf("eval: %s: it is over %d MiB; split it", path, table.MaxBytes>>20)
	}
	questions, err := read(f, opts)
	if err != nil {
		return nil, fmt.Errorf("eval: %s: %w", path, err)
	}
	return questions, nil
}

// Read reads labelled questions from CSV, TSV, JSON or JSON Lines, of up to 256 MiB
// and a million rows. It tells the form, the encoding and the separator from the
// content, and passes over titles and blank rows. Beside the question and the answer
// it takes an id, a context and options, from columns of their usual names.
func Read(r io.Reader, opts ReadOptions) ([]Question, error) {
	questions, err := read(r, opts)
	if err != nil {
		return nil, fmt.Errorf("eval: cannot read the questions: %w", err)
	}
	return questions, nil
}

func read(r io.Reader, opts ReadOptions) ([]Question, error) {
	if !slices.Contains([]string{"", ".", ","}, opts.Decimal) {
		return nil, fmt.Errorf(`the decimal mark is set to %q; use "." or ","`, opts.Decimal)
	}
	t, err := table.Read(r, opts.known)
	if err != nil {
		return nil, err
	}
	cols, err := opts.findColumns(t)
	if err != nil {
		return nil, err
	}
	rows, err := cols.labelled(t)
	if err == nil {
		err = mendNumbers(rows, cols.answer)
	}
	if err != nil {
		return nil, err
	}
	decimal, err := decimalMark(rows, cols.answer, t.Separator, opts.Decimal)
	if err != nil {
		return nil, err
	}
	firstOption := cols.firstOption(rows)
	questions, seen := make([]Question, len(rows)), make(map[string]bool, len(rows))
	for i, row := range rows {
		q, err := cols.questionOf(row, decimal, firstOption)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.Line, err)
		}
		if opts.Format != nil {
			q.Format = *opts.Format
		}
		for q.ID = cmp.Or(q.ID, strconv.Itoa(i+1)); seen[q.ID]; {
			q.ID += "#" + strconv.Itoa(i+1)
		}
		questions[i], seen[q.ID] = q, true
	}
	return questions, nil
}

// labelled returns the rows that hold questions. It leaves out comments and a closing
// note, and refuses any other row that lacks its question or its answer.
func (c columns) labelled(t *table.Table) ([]table.Row, error) {
	var rows []table.Row
	for i, row := range t.Rows {
		question, answer := row.Cell(c.question).Text, row.Cell(c.answer).Text
		first := strings.ToLower(row.Cells[0].Text)
		remark := t.Separator != 0 && len(row.Cells) == 1 && !strings.ContainsAny(first, "?？")
		switch {
		case t.Separator != 0 && i >= len(t.Rows)-3 && total.MatchString(first) && (question == "" || answer == "" || !strings.Contains(question, " ") || total.MatchString(strings.ToLower(question))):
		case question != "" && answer != "":
			rows = append(rows, row)
		case remark && (strings.HasPrefix(first, "#") || t.Names == nil && rows == nil || footer.MatchString(first)):
		case question == "":
			return nil, fmt.Errorf("line %d has no question; fill it in, or remove the row", row.Line)
		default:
			return nil, fmt.Errorf("line %d has no answer to %q; fill it in, or remove the row", row.Line, plain.Line(question, 60))
		}
	}
	if rows == nil {
		return nil, errors.New("it has no questions")
	}
	return rows, nil
}

func (c columns) questionOf(row table.Row, decimal string, firstOption int) (Question, error) {
	q := Question{ID: row.Cell(c.id).Text, Text: row.Cell(c.question).Text, Document: row.Cell(c.context).Text}
	cell := row.Cell(c.answer)
	if q.Answer = finalAnswer(cell.Text); cell.List != nil {
		q.Answer, q.Also = cell.List[0], cell.List[1:]
	} else if !cell.Number {
		q.Answer = withPoint(q.Answer, decimal)
	}
	if options := c.optionsOf(row); options != nil {
		return q.withOptions(options, firstOption)
	}
	if q.Also == nil {
		q.Format, q.Answer = formatOf(q.Text, q.Answer)
	}
	return q, nil
}
