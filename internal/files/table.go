package files

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// This file reads rows from CSV, TSV, JSON and JSON Lines, as people save them.

// The limits of a file.
const (
	MaxBytes = 256 << 20
	MaxRows  = 1_000_000
)

var errTooManyRows = fmt.Errorf("it has over %d rows; split it", MaxRows)

// A Table is the rows of a file, under its header.
type Table struct {
	// Names are those of the columns, as they are written. A file without a header has none.
	Names []string
	Rows  []Row
	// Separator is that of the columns, or 0 for JSON.
	Separator byte
}

// A Row has its cells by the index of their column.
type Row struct {
	Line  int
	Cells []Cell
	// Width is how many cells its separators make, the empty ones at its end included.
	Width int
}

// A Cell is a value.
type Cell struct {
	Column int
	Text   string
	// List is set for a JSON array, Number for a JSON number, and Object for a JSON object.
	// The Text of an array or an object is its JSON.
	List           []string
	Number, Object bool
}

// Cell returns the row's cell in a column, which is empty if there is none.
func (r Row) Cell(column int) Cell {
	for _, c := range r.Cells {
		if c.Column == column {
			return c
		}
	}
	return Cell{}
}

// ColumnKey returns a column's name without its case, spacing and punctuation.
func ColumnKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// ReadTable reads a table. The header is the first row of whose names known recognizes the
// most, and the rows above it are titles. An empty encoding is UTF-8.
func ReadTable(r io.Reader, encoding string, known func(names []string) int) (*Table, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("it is over %d MiB; split it", MaxBytes>>20)
	}
	text, err := DecodeTextAs(data, encoding)
	if err != nil {
		return nil, err
	}
	if text = unfenced(text); looksLikeJSON(text) {
		return readJSON(text, known)
	}
	return readDelimited(text, known)
}

// unfenced takes off the code fence that comes with a copy from a chat. The lines keep
// their numbers.
func unfenced(text string) string {
	start := len(text) - len(strings.TrimLeft(text, " \n"))
	body, closed := strings.CutSuffix(strings.TrimRight(text, " \n"), "\n```")
	if !closed || !strings.HasPrefix(text[start:], "```") {
		return text
	}
	_, body, _ = strings.Cut(body[min(start, len(body)):], "\n")
	return text[:start] + "\n" + body
}
