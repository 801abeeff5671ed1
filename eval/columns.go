package eval

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/table"
)

// The usual names of columns, as table.Key gives them, the likeliest first.
var (
	questionNames = strings.Fields("question questions problem prompt query instruction questiontext input q task text frage aufgabe pregunta domanda pergunta vraag 问题")
	answerNames   = strings.Fields("expectedanswer correctanswer referenceanswer goldanswer finalanswer expected expectedoutput groundtruth gold " +
		"answer answers answerkey target label reference correct ideal solution output result a antwort lösung réponse respuesta risposta resposta antwoord 答案")
	idNames      = strings.Fields("id uid qid questionid uniqueid")
	contextNames = strings.Fields("context passage document body")
	optionNames  = strings.Fields("choices options")

	total  = regexp.MustCompile(`^(totals?|sum|grand total):?$`)
	footer = regexp.MustCompile(`^(\(?\d+ (rows?|records?|questions?)|totals?\b|source\b|notes?\b|generated\b|exported\b|end of\b|page \d|-{3})`)
)

// known counts how many of the question and the answer have a column among names.
func (o ReadOptions) known(names []string) (n int) {
	for _, wanted := range [][]string{append([]string{table.Key(o.QuestionColumn)}, questionNames...), append([]string{table.Key(o.AnswerColumn)}, answerNames...)} {
		// A number or a letter by itself is more likely data than a name.
		wanted = slices.DeleteFunc(wanted, func(name string) bool {
			return strings.Trim(name, "0123456789") == "" || name == "a" && (n == 0 || find(names, []string{"q"}) < 0)
		})
		if find(names, wanted) >= 0 {
			n++
		}
	}
	return n
}

func find(names, wanted []string) int {
	best, rank := -1, len(wanted)
	for i, name := range names {
		name, _, _ = strings.Cut(name, " (") // as in "Answer (number)"
		if at := slices.Index(wanted, table.Key(name)); at >= 0 && at < rank {
			best, rank = i, at
		}
	}
	return best
}

// columns has the index of each column that is used, or -1.
type columns struct {
	question, answer, id, context, options int
	lettered                               []int // the options, where they are A, B, C and so on
}

func (o ReadOptions) findColumns(t *table.Table) (c columns, err error) {
	if len(t.Rows) == 0 {
		return c, errors.New("it has no questions")
	}
	c = columns{question: -1, answer: -1, id: find(t.Names, idNames), context: find(t.Names, contextNames), options: find(t.Names, optionNames)}
	for letter := 'a'; letter <= 'j'; letter++ {
		at := find(t.Names, []string{string(letter), "option" + string(letter), "choice" + string(letter)})
		if at < 0 {
			break
		}
		c.lettered = append(c.lettered, at)
	}
	answers := answerNames
	if len(c.lettered) < 2 {
		c.lettered = nil
	} else {
		answers = slices.DeleteFunc(slices.Clone(answers), func(name string) bool { return name == "a" })
	}
	if t.Names == nil {
		if c.question, c.answer, err = twoColumns(t); o.QuestionColumn != "" && o.AnswerColumn != "" {
			err = nil
		}
	} else {
		c.question, c.answer = find(t.Names, questionNames), find(t.Names, answers)
	}
	var questionErr, answerErr error
	c.question, questionErr = column(t, "question", o.QuestionColumn, c.question)
	c.answer, answerErr = column(t, "answer", o.AnswerColumn, c.answer)
	if input := find(t.Names, []string{"input"}); c.context < 0 && input != c.question && input != c.answer {
		c.context = input // beside an instruction
	}
	if err = cmp.Or(err, questionErr, answerErr); err == nil && c.question == c.answer {
		err = errors.New("the question and the answer are the same column; name two")
	}
	if c.context == c.question || c.context == c.answer {
		c.context = -1
	}
	return c, err
}

// column returns the column that the user named, or else the one that was found.
func column(t *table.Table, what, named string, found int) (int, error) {
	if named != "" {
		found = slices.IndexFunc(t.Names, func(name string) bool { return table.Key(name) == table.Key(named) })
		if n, err := strconv.Atoi(named); found < 0 && err == nil && n > 0 {
			return n - 1, nil
		}
	}
	if found < 0 {
		return 0, fmt.Errorf("it has no column %q among %s; name the %s column, with --%[3]s-column or ReadOptions",
			cmp.Or(named, what), cmp.Or(plain.Line(strings.Join(t.Names, ", "), 300), "its unnamed ones"), what)
	}
	if t.Names != nil && slices.ContainsFunc(t.Names[found+1:], func(name string) bool { return table.Key(name) == table.Key(t.Names[found]) }) {
		return 0, fmt.Errorf("two columns are named %q; give the number of the %s column, with --%[2]s-column or ReadOptions", t.Names[found], what)
	}
	return found, nil
}

// twoColumns takes the columns of a file with no known header, if there are just two
// and the first row is a question like the others.
func twoColumns(t *table.Table) (question, answer int, err error) {
	first := t.Rows[max(0, slices.IndexFunc(t.Rows, func(r table.Row) bool { return len(r.Cells) > 1 }))]
	var texts []string
	for _, cell := range first.Cells {
		texts = append(texts, cell.Text)
	}
	if len(texts) == 2 {
		question, answer = first.Cells[0].Column, first.Cells[1].Column
		if len(texts[1]) > len(texts[0]) && strings.HasSuffix(texts[1], "?") {
			question, answer = answer, question
		}
		text := first.Cell(question).Text
		wider := slices.IndexFunc(t.Rows, func(r table.Row) bool { return len(r.Cells) > 2 })
		if wider >= 0 {
			return 0, 1, fmt.Errorf("line %d has more than two cells; put a cell that holds %q in quotation marks", t.Rows[wider].Line, string(t.Separator))
		}
		if len(text) > 30 || strings.ContainsAny(text, "?？0123456789") || amount.MatchString(first.Cell(answer).Text) {
			return question, answer, nil
		}
	}
	return 0, 1, fmt.Errorf("line %d names no question and answer column: %s; call them so, or name them with --question-column and --answer-column or ReadOptions",
		first.Line, plain.Line(strings.Join(texts, ", "), 300))
}
