package files

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func countKnown(names []string) (n int) {
	for _, name := range names {
		if key := ColumnKey(name); key == "question" || key == "answer" {
			n++
		}
	}
	return n
}

func TestRead(t *testing.T) {
	for text, line := range map[string]int{
		"Question,Answer\n\"a, b\",4\n":             2,
		"Quiz 3;\n;\nQuestion;Answer\r\na, b;4\r\n": 4,
		"```\nQuestion\tAnswer\na, b\t4\n```":       3,
		"\n" + `{"Question": "a, b", "Answer": 4}`:  2,
	} {
		table, err := ReadTable(strings.NewReader(text), "", countKnown)
		require.NoError(t, err, text)
		require.Len(t, table.Rows, 1, text)
		row := table.Rows[0]
		question, answer := row.Cell(slices.Index(table.Names, "Question")), row.Cell(slices.Index(table.Names, "Answer"))
		assert.Equal(t, "a, b", question.Text, text)
		assert.Equal(t, "4", answer.Text, text)
		assert.Equal(t, line, row.Line, text)
		assert.Zero(t, row.Cell(9))
	}
}

func TestAnOpenQuotationNamesItsLine(t *testing.T) {
	_, err := ReadTable(strings.NewReader("question,answer\n\"a,1\nb,2\n"), "", countKnown)
	assert.ErrorContains(t, err, "line 2")
}
