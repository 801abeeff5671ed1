// Package table reads rows from CSV, TSV, JSON and JSON Lines, as people save them.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/reasoning/reasoning/internal/stored"
)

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
}

// A Cell is a value.
type Cell struct {
	Column int
	Text   string
	// List is set for a JSON array, and Number for a JSON number.
	List   []string
	Number bool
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

// Key returns a column's name without its case, spacing and punctuation.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Read reads a table. The header is the first row of whose names known recognizes the
// most, and the rows above it are titles.
func Read(r io.Reader, known func(names []string) int) (*Table, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	if looksLikeJSON(text) {
		return readJSON(text, known)
	}
	return readDelimited(text, known)
}

func decode(data []byte) (string, error) {
	switch {
	case len(data) > MaxBytes:
		return "", fmt.Errorf("it is over %d MiB; split it", MaxBytes>>20)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("it is a workbook or an archive; save the sheet as CSV")
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return "", errors.New("it is compressed; unpack it with gunzip")
	}
	data = stored.UTF8(data)
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it is not text; save it as CSV in UTF-8")
	}
	if !utf8.Valid(data) {
		var err error
		if data, err = fromWindows(data); err != nil {
			return "", err
		}
	}
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x1a", "").Replace(string(data))
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

// fromWindows reads the encoding of Excel's plain CSV in Western languages. Their
// accented letters stand among plain ones, where other scripts have long runs.
func fromWindows(data []byte) ([]byte, error) {
	run, line := 0, 1
	for _, b := range data {
		if run++; b < utf8.RuneSelf {
			run = 0
		}
		if b == '\n' {
			line++
		}
		if run > 4 {
			return nil, fmt.Errorf("it is not in UTF-8, and line %d is not Western European either; save it as CSV in UTF-8", line)
		}
	}
	return charmap.Windows1252.NewDecoder().Bytes(data)
}
