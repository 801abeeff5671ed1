package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/textutil"
)

// columns has the index of each column that is used, or -1.
type columns struct {
	question, answer, id, context int
	holdsSets                     bool // the answers are sets, so an empty list is one

	options, scores int
	spread          []int // the options, where each has a column
	spreadFrom      int   // the number in the name of the first of those, or uncertain

	history, system, passages, tools, calls int

	rubric, reply, verdict, replyA, replyB, winner int
}

func (o ReadOptions) findColumns(t *files.Table) (columns, error) {
	if len(t.Rows) == 0 {
		return columns{}, errors.New("it has no questions")
	}
	c := sideColumns(t.Names)
	if o.Judged {
		c.findJudges(t)
	}
	var err error
	if t.Names == nil {
		err = c.findUnnamed(t)
	} else {
		c.question = findNumbered(t.Names, questionNames)
		c.answer, err = c.findAnswer(t, o.Judged)
	}
	if err != nil && (o.AnswerColumn == "" || t.Names == nil && o.QuestionColumn == "") {
		return c, err
	}
	if c.question, err = column(t, "question", o.QuestionColumn, c.question); err != nil {
		return c, err
	}
	needsAnswer := !o.Judged && !o.Unlabelled && c.calls < 0 && c.scores < 0
	if needsAnswer || c.answer >= 0 || o.AnswerColumn != "" {
		if c.answer, err = column(t, "answer", o.AnswerColumn, c.answer); err != nil {
			return c, err
		}
	}
	if c.question == c.answer {
		return c, errors.New("the question and the answer are the same column; name two")
	}
	if c.context < 0 {
		c.context = find(t.Names, []string{"input"}) // beside an instruction
	}
	for _, side := range []*int{&c.context, &c.history, &c.passages, &c.calls, &c.rubric} {
		if *side == c.question || *side == c.answer {
			*side = -1
		}
	}
	return c, nil
}

// sideColumns finds all but the question and the answer.
func sideColumns(names []string) columns {
	c := columns{
		question: -1,
		answer:   -1,
		id:       find(names, idNames),
		context:  find(names, contextNames),
		options:  find(names, optionNames),
		scores:   find(names, scoreNames),
		history:  find(names, historyNames),
		system:   find(names, systemNames),
		passages: find(names, passageNames),
		calls:    find(names, callNames),
		tools:    -1,
		rubric:   -1,
		reply:    -1,
		verdict:  -1,
		replyA:   -1,
		replyB:   -1,
		winner:   -1,
	}
	c.spread, c.spreadFrom = spreadOptions(names)
	if c.calls >= 0 {
		c.tools = find(names, toolNames)
	}
	return c
}

// findJudges finds the columns that only a judge has use for.
func (c *columns) findJudges(t *files.Table) {
	c.rubric = find(t.Names, rubricNames)
	if reply, verdict := find(t.Names, replyNames), find(t.Names, verdictNames); min(reply, verdict) >= 0 {
		c.reply, c.verdict = reply, verdict
	}
	a, b, winner := find(t.Names, replyANames), find(t.Names, replyBNames), find(t.Names, winnerNames)
	if min(a, b, winner) >= 0 {
		c.replyA, c.replyB, c.winner = a, b, winner
	}
}

// findAnswer returns the column whose name most surely says that it has the right answers, or -1.
func (c *columns) findAnswer(t *files.Table, judged bool) (int, error) {
	ranks := map[int]int{}
	var candidates []int
	for i, name := range t.Names {
		ranks[i] = answerRank(stemOf(name))
		isTaken := i == c.verdict || slices.Contains(c.spread, i)
		isTopic := (judged || c.calls >= 0) && (slices.Contains(classNames, keyOf(name)) || namesSets(keyOf(name)))
		if ranks[i] >= 0 && !isTaken && !isTopic {
			candidates = append(candidates, i)
		}
	}
	if filled := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return isEmpty(t, i) }); len(filled) > 0 {
		candidates = filled
	}
	if len(candidates) == 0 {
		return -1, nil
	}
	best := slices.MinFunc(candidates, func(a, b int) int { return ranks[a] - ranks[b] })
	isWeak := ranks[best] >= answerRank(weakNames[0])
	bestName := stemOf(t.Names[best])
	classesCompete := c.holdsMessages(t.Names) && slices.Contains(weakNames, bestName) && !slices.Contains(labelNames, bestName)
	for i, name := range t.Names {
		isEqual := ranks[i] == ranks[best] && keyOf(name) != keyOf(t.Names[best]) // column reports the same name
		isLikelier := isWeak && ranks[i] < 0 && mayNameAnswer().MatchString(keyOf(name)) && i != c.reply && i != c.calls
		isClass := classesCompete && slices.Contains(candidates, i) && slices.Contains(classNames, keyOf(name))
		if (isEqual || isLikelier || isClass) && !isEmpty(t, i) && !haveSameCells(t, i, best) {
			return -1, fmt.Errorf("either %q or %q may hold the right answers; name one, with --answer-column or ReadOptions",
				textutil.Line(t.Names[best], 60), textutil.Line(name, 60))
		}
	}
	return best, nil
}

// holdsMessages reports whether the questions are named as texts to be classified are.
func (c *columns) holdsMessages(names []string) bool {
	return c.question >= 0 && slices.Contains(messageNames, stemOf(names[c.question]))
}

// answerKey returns the key of the name of the answers' column, or "" if it has none.
func (c *columns) answerKey(names []string) string {
	if c.answer < 0 || c.answer >= len(names) {
		return ""
	}
	return keyOf(names[c.answer])
}

// writtenAnswer returns a row's answer as the file has it.
func (c *columns) writtenAnswer(row files.Row) string {
	if cell := row.Cell(c.answer); cell.Text != "" || cell.List == nil || !c.holdsSets {
		return cell.Text
	}
	return "[]"
}

func isEmpty(t *files.Table, column int) bool {
	return !slices.ContainsFunc(t.Rows, func(r files.Row) bool { return r.Cell(column).Text != "" })
}

func haveSameCells(t *files.Table, a, b int) bool {
	return !slices.ContainsFunc(t.Rows, func(r files.Row) bool { return r.Cell(a).Text != r.Cell(b).Text })
}

// column returns the column that the user named, or else the one that was found.
func column(t *files.Table, what, named string, found int) (int, error) {
	if named != "" {
		found = slices.IndexFunc(t.Names, func(name string) bool { return files.ColumnKey(name) == files.ColumnKey(named) })
		if n, err := strconv.Atoi(named); found < 0 && err == nil && n > 0 {
			return n - 1, nil
		}
	}
	if found < 0 {
		return 0, fmt.Errorf("it has no column %q among %s; name the %s column, with --%[3]s-column or ReadOptions",
			cmp.Or(named, what), cmp.Or(textutil.Line(strings.Join(t.Names, ", "), 300), "its unnamed ones"), what)
	}
	hasItsName := func(name string) bool { return files.ColumnKey(name) == files.ColumnKey(t.Names[found]) }
	if t.Names != nil && slices.ContainsFunc(t.Names[found+1:], hasItsName) {
		return 0, fmt.Errorf("two columns are named %q; give the number of the %s column, with --%[2]s-column or ReadOptions", t.Names[found], what)
	}
	return found, nil
}

// findUnnamed takes the columns of a file with no known header: a question with its options
// and a letter, or else just two, if the first row is a question like the others.
func (c *columns) findUnnamed(t *files.Table) error {
	if last := letterColumn(t.Rows); last > 0 {
		c.question, c.answer = 0, last
		for option := 1; option < last; option++ {
			c.spread = append(c.spread, option)
		}
		return nil
	}
	first := t.Rows[max(0, slices.IndexFunc(t.Rows, func(r files.Row) bool { return len(r.Cells) > 1 }))]
	var texts []string
	for _, cell := range first.Cells {
		texts = append(texts, cell.Text)
	}
	if len(texts) == 2 {
		c.question, c.answer = first.Cells[0].Column, first.Cells[1].Column
		if len(texts[1]) > len(texts[0]) && strings.HasSuffix(texts[1], "?") {
			c.question, c.answer = c.answer, c.question
		}
		if wider := slices.IndexFunc(t.Rows, func(r files.Row) bool { return len(r.Cells) > 2 }); wider >= 0 {
			return fmt.Errorf("line %d has more than two cells; put a cell that holds %q in quotation marks", t.Rows[wider].Line, string(t.Separator))
		}
		text := first.Cell(c.question).Text
		if len(text) > 30 || strings.ContainsAny(text, "?？0123456789") || amount().MatchString(first.Cell(c.answer).Text) {
			return nil
		}
	}
	return fmt.Errorf("line %d names no question and answer column: %s; call them so, or name them with --question-column and --answer-column or ReadOptions",
		first.Line, textutil.Line(strings.Join(texts, ", "), 300))
}

// letterColumn returns the last column, if in each row it holds the letter of one of the
// columns between it and a question in the first. Otherwise it returns 0.
func letterColumn(rows []files.Row) int {
	last := rows[0].Cells[len(rows[0].Cells)-1].Column
	hasQuestion := false
	for _, row := range rows {
		letter := row.Cell(last).Text
		if last < 3 || len(letter) != 1 || int(letter[0]-'A') >= last-1 || row.Cells[len(row.Cells)-1].Column != last {
			return 0
		}
		hasQuestion = hasQuestion || strings.ContainsAny(row.Cell(0).Text, " ?？")
	}
	if !hasQuestion {
		return 0
	}
	return last
}

// describe returns text such as `question "text", answer "category"`.
func (c *columns) describe(names []string) string {
	var parts []string
	add := func(role string, columns ...int) {
		var shown []string
		for _, i := range columns {
			switch {
			case i >= len(names):
				shown = append(shown, "column "+strconv.Itoa(i+1))
			case i >= 0:
				shown = append(shown, strconv.Quote(textutil.Line(names[i], 60)))
			}
		}
		if shown != nil {
			parts = append(parts, role+" "+strings.Join(shown, " "))
		}
	}
	add("question", c.question)
	add("answer", c.answer)
	add("id", c.id)
	add("document", c.context)
	add("options", append([]int{c.options, c.scores}, c.spread...)...)
	add("history", c.system, c.history)
	add("passages", c.passages)
	add("tools", c.tools)
	add("expected calls", c.calls)
	add("rubric", c.rubric)
	add("labelled replies", c.reply, c.verdict, c.replyA, c.replyB, c.winner)
	return strings.Join(parts, ", ")
}
