// Package textfile reads text in the encodings that people's programs save it in.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/reasoning/reasoning/internal/stored"
)

// ErrEmpty is for a file with no text in it.
var ErrEmpty = errors.New("it is empty")

// Decode returns the text of a file, with its lines ended by \n.
func Decode(data []byte) (string, error) {
	switch {
	case bytes.HasPrefix(data, []byte("%PDF-")):
		return "", errors.New("it is a PDF; save its text, for example with pdftotext")
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("it is an office file or an archive; save it as CSV or plain text")
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return "", errors.New("it is compressed; unpack it with gunzip")
	}
	data = stored.UTF8(data)
	if 3*bytes.Count(data[:min(len(data), 512)], []byte{0}) > min(len(data), 512) || bytes.Contains(data, []byte{0, 1}) { // a few are padding
		return "", errors.New("it is not text; save it as text in UTF-8")
	}
	if !utf8.Valid(data) {
		var err error
		if data, err = fromWindows(data); err != nil {
			return "", err
		}
	}
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x1a", "", "\x00", "").Replace(string(data))
	if strings.TrimSpace(text) == "" {
		return "", ErrEmpty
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
			return nil, fmt.Errorf("it is not in UTF-8, and line %d is not Western European either; save it as text in UTF-8", line)
		}
	}
	return charmap.Windows1252.NewDecoder().Bytes(data)
}
