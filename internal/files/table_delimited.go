package files

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// headRows is how many rows are looked at to find the separator and the header.
const headRows = 50

func readDelimited(text string, known func([]string) int) (*Table, error) {
	separators, first := []byte{'\t', ';', ',', '|'}, 1
	if hint, rest, _ := strings.Cut(text, "\n"); len(hint) == 5 && strings.EqualFold(hint[:4], "sep=") {
		separators, text, first = []byte{hint[4]}, rest, 2
	}
	t, header, best := &Table{Separator: separators[0]}, -1, 0
	for _, separator := range separators {
		if at, score := findHeader(records(text, separator, first), known); score > best {
			t.Separator, header, best = separator, at, score
		}
	}
	if header < 0 && isOneColumn(text, best, known) {
		t.Separator, header = '\t', 0 // so that a comma is text
	}
	i := -1
	for rec := range records(text, t.Separator, first) {
		switch i++; {
		case rec.unclosed:
			return nil, fmt.Errorf("line %d opens a quotation that is not closed; close it, or double the quotation mark inside it", rec.line)
		case i == header:
			t.Names = rec.fields
		case i < header || t.Names != nil && slices.Equal(rec.fields, t.Names): // a title, or the header of a joined file
		case t.Names != nil && len(rec.fields) > len(t.Names):
			return nil, fmt.Errorf("line %d has %d cells, and the header has %d; put a cell that holds %q in quotation marks",
				rec.line, len(rec.fields), len(t.Names), string(t.Separator))
		case len(t.Rows) == MaxRows:
			return nil, errTooManyRows
		default:
			row := Row{Line: rec.line, Width: rec.width, Cells: make([]Cell, 0, len(rec.fields))}
			for column, field := range rec.fields {
				if field != "" {
					row.Cells = append(row.Cells, Cell{Column: column, Text: field})
				}
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t, nil
}

// isOneColumn reports whether text opens with a known name by itself, which is no title of a wider table.
// Alike is how many of its first rows have the same number of cells, and more than one.
func isOneColumn(text string, alike int, known func([]string) int) bool {
	name, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	rows := min(headRows, 1+strings.Count(rest, "\n"))
	return known([]string{name}) > 0 && 5*alike < 4*rows
}

// findHeader returns the index of the header, or -1, and how well the records fit
// their separator: by the names known, and then by how many have the commonest width.
func findHeader(all iter.Seq[record], known func([]string) int) (header, score int) {
	widths, names, i := map[int]int{}, 0, 0
	header = -1
	for rec := range all {
		if len(rec.fields) > 1 {
			widths[len(rec.fields)]++
			score = max(score, widths[len(rec.fields)])
			// One known word makes a header only of the first row of that width: further down it is data.
			if n := known(rec.fields); n > names && (n > 1 || widths[len(rec.fields)] == 1) {
				header, names = i, n
			}
		}
		if i++; i == headRows {
			break
		}
	}
	return header, names*(headRows+1) + score
}

// A record is a row that is not blank, without the empty cells at its end.
type record struct {
	line     int
	fields   []string
	width    int // with the empty cells at its end
	unclosed bool
}

// records splits text. It stands in for encoding/csv, which cannot read the TSV of
// data sets, where a quotation mark at the start of a cell may be part of the text:
// strictly it refuses that, and lazily it swallows the following rows.
func records(text string, separator byte, line int) iter.Seq[record] {
	return func(yield func(record) bool) {
		for rest := text; rest != ""; {
			rec := record{line: line}
			for more := true; more; {
				field, n, ok := quoted(rest, separator)
				if !ok {
					if n = strings.IndexAny(rest, string([]byte{separator, '\n'})); n < 0 {
						n = len(rest)
					}
					field = rest[:n]
					rec.unclosed = rec.unclosed || separator != '\t' && strings.HasPrefix(field, `"`) && strings.Count(field, `"`)%2 == 1
				}
				rec.fields, line = append(rec.fields, strings.TrimSpace(field)), line+strings.Count(rest[:n], "\n")
				more, rest = n < len(rest) && rest[n] == separator, rest[min(n+1, len(rest)):]
			}
			line++
			rec.width = len(rec.fields)
			for len(rec.fields) > 0 && rec.fields[len(rec.fields)-1] == "" {
				rec.fields = rec.fields[:len(rec.fields)-1]
			}
			if len(rec.fields) > 0 && !yield(rec) {
				return
			}
		}
	}
}

// quoted reads a cell that is wholly in quotation marks, and returns where it ends.
func quoted(s string, separator byte) (field string, end int, ok bool) {
	body, ok := strings.CutPrefix(strings.TrimLeft(s, " "), `"`)
	for i := 0; ok; i += 2 {
		next := strings.IndexByte(body[i:], '"')
		if next < 0 {
			break
		}
		if i += next; strings.HasPrefix(body[i:], `""`) {
			continue
		}
		after := strings.TrimLeft(body[i+1:], " ")
		return strings.ReplaceAll(body[:i], `""`, `"`), len(s) - len(after), after == "" || after[0] == separator || after[0] == '\n'
	}
	return "", 0, false
}
