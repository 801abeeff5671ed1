package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/textutil"
)

// ReadOptions settle what a file leaves open. The zero value works it out, and fails
// where that would be a guess.
type ReadOptions struct {
	// QuestionColumn and AnswerColumn are names, or numbers counted from 1. Default:
	// the usual names, or in a file with no header, its two columns.
	QuestionColumn, AnswerColumn string
	// Decimal is the decimal mark of the answers, "." or ",".
	Decimal string
	// Format, if not nil, is that of every answer. Default: that of the right answer, which
	// may be a number, yes or no, an option, one or several of the file's class labels, or a JSON object.
	Format *reasoning.Format
	// Encoding is that of a file with no byte order mark, such as "windows-1252". Default: UTF-8.
	Encoding string
	// Judged reads a file for a [Judge]: it needs no answers, and may have rubrics and labelled replies.
	Judged bool
	// Unlabelled takes a file that has no column of answers, such as a log of requests.
	Unlabelled bool
	// Explain, if not nil, gets a line that says which columns were chosen, and another if the
	// answers look like class labels but cannot be read as such.
	Explain io.Writer
}

// Load reads the questions in a file, as [Read] does.
func Load(path string, opts ReadOptions) ([]Question, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > files.MaxBytes {
		return nil, fmt.Errorf("eval: %s: it is over %d MiB; split it", path, files.MaxBytes>>20)
	}
	questions, err := read(f, opts)
	if err != nil {
		return nil, fmt.Errorf("eval: %s: %w", path, err)
	}
	return questions, nil
}

// Read reads labelled questions from CSV, TSV, JSON or JSON Lines, of up to 256 MiB
// and a million rows. It tells the form and the separator from the content, and passes
// over titles and blank rows. The other fields of a [Question] come from columns of their
// usual names, which docs/evaluation.md lists.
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
	t, err := files.ReadTable(r, opts.Encoding, opts.known)
	if errors.Is(err, files.ErrNotUTF8) {
		return nil, fmt.Errorf("%w, or name its encoding, such as windows-1252, with --encoding or ReadOptions", err)
	}
	if err != nil {
		return nil, err
	}
	if opts.Unlabelled && t.Names == nil && len(t.Rows) > 0 && len(t.Rows[0].Cells) == 1 && opts.known([]string{t.Rows[0].Cells[0].Text}) > 0 {
		return nil, fmt.Errorf("line %d may be the header of one column, or a title above two; "+
			"put each question in quotation marks, or name both columns", t.Rows[0].Line)
	}
	opts.splitOffReplies(t)
	cols, err := opts.findColumns(t)
	if err != nil {
		return nil, err
	}
	cols.holdsSets = namesSets(cols.answerKey(t.Names)) || opts.Format != nil && opts.Format.IsSet()
	questions, written, err := opts.questionsIn(t, &cols)
	if err != nil {
		return nil, err
	}
	remark, err := opts.setFormats(questions, written, cols.answerKey(t.Names))
	if err != nil {
		return nil, err
	}
	if opts.Explain != nil {
		fmt.Fprintf(opts.Explain, "%s, from the columns: %s\n", textutil.Count(len(questions), "question"), cols.describe(t.Names))
		if remark != "" {
			fmt.Fprintln(opts.Explain, remark)
		}
	}
	return questions, nil
}

// A rowReader has what must be known of a whole file to read one of its rows.
type rowReader struct {
	*columns
	decimal     string
	firstOption int
	judged      bool
}

// questionsIn returns the questions of t, and their answers as they are written there.
func (o ReadOptions) questionsIn(t *files.Table, cols *columns) (questions []Question, written []string, err error) {
	rows, err := cols.questionRows(t, o.Judged || o.Unlabelled)
	if err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(cols.checkSplitCells(t, rows), mendNumbers(rows, cols.answer)); err != nil {
		return nil, nil, err
	}
	reader := rowReader{columns: cols, firstOption: cols.firstOption(rows), judged: o.Judged}
	if reader.decimal, err = decimalMark(rows, cols.answer, t.Separator, o.Decimal); err != nil {
		return nil, nil, err
	}

	questions = make([]Question, len(rows))
	written = make([]string, len(rows))
	seen := make(map[string]bool, len(rows))
	for i, row := range rows {
		q, err := reader.questionOf(row)
		if err != nil {
			return nil, nil, fmt.Errorf("line %d: %w", row.Line, err)
		}
		q.ID = cmp.Or(q.ID, strconv.Itoa(i+1))
		for seen[q.ID] {
			q.ID += "#" + strconv.Itoa(i+1)
		}
		seen[q.ID] = true
		questions[i], written[i] = q, cols.writtenAnswer(row)
	}
	askAllForSeveral(questions)
	return questions, written, nil
}

// setFormats gives the questions the format that the user has set, or one that follows from all
// their answers together. The remark is that of setClasses.
func (o ReadOptions) setFormats(questions []Question, written []string, column string) (remark string, err error) {
	if o.Format != nil {
		imposeFormat(questions, written, *o.Format)
		return "", nil
	}
	if !o.Judged {
		dropExplanations(questions)
	}
	if err := setSchema(questions); err != nil {
		return "", err
	}
	if areSets, err := setSets(questions, written, column); areSets || err != nil {
		return "", err
	}
	return setClasses(questions, written, column), nil
}

// imposeFormat gives every question the format. An answer that is written as one of its options
// is that option, even if by itself it reads otherwise, as "true" reads as yes.
func imposeFormat(questions []Question, written []string, format reasoning.Format) {
	options := map[string]string{}
	for _, option := range format.Options() {
		options[classKey(option)] = option
	}
	for i := range questions {
		questions[i].Format = format
		if option, ok := options[classKey(written[i])]; ok {
			questions[i].Answer = option
		}
		if format.IsSet() && written[i] != "" {
			labels := append([]string{}, labelsIn(written[i])...)
			for j, label := range labels {
				labels[j] = cmp.Or(options[classKey(label)], label)
			}
			list, _ := textutil.MarshalJSON(labels) // strings always encode
			inOrder, _ := format.Parse(string(list))
			questions[i].Answer, questions[i].Also = cmp.Or(inOrder, string(list)), nil
		}
	}
}

func (r rowReader) questionOf(row files.Row) (Question, error) {
	q := Question{ID: row.Cell(r.id).Text, Document: row.Cell(r.context).Text, Rubric: row.Cell(r.rubric).Text}
	var passagesErr, labelledErr error
	q.Passages, passagesErr = passagesIn(row.Cell(r.passages).Text)
	q.Labelled, labelledErr = r.labelledIn(row)
	if err := cmp.Or(r.setQuestion(&q, row), r.setCalls(&q, row), passagesErr, labelledErr); err != nil {
		return q, err
	}
	err := r.setAnswer(&q, row)
	return q, err
}

func (r rowReader) setAnswer(q *Question, row files.Row) error {
	cell, answers := row.Cell(r.answer), r.answersOf(row)
	switch {
	case len(answers) > 1:
		q.Answer, q.Also = answers[0], answers[1:]
	case len(answers) == 1 && cell.Number:
		q.Answer = answers[0]
	case len(answers) == 1:
		q.Answer = withPoint(answers[0], r.decimal)
	case r.holdsSets && cell.List != nil:
		q.Answer = "[]"
	case !r.judged && q.Calls == nil && (r.answer >= 0 || r.scores >= 0 || r.calls >= 0):
		return errors.New("it has no answer; fill it in, or remove the row")
	}
	options := r.optionsOf(row)
	isYesOrNo := r.scores >= 0 && len(options) == 2 && yesOrNo(options[0]) != "" && yesOrNo(options[1]) != ""
	if options != nil && !isYesOrNo {
		return q.setOptions(options, r.firstOption)
	}
	if isAssertion, err := q.setAssertion(r.judged); isAssertion {
		return err
	}
	q.setFormat()
	return nil
}
