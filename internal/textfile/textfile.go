// Package textfile reads the text of a file that a person has saved.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEmpty is for a file with no text in it.
var ErrEmpty = errors.New("it is empty")

// marks makes all line ends \n, and drops the marks that joining and padding files leave.
var marks = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x1a", "")

// Decode returns the text of a file in UTF-8, or in UTF-16 with a byte order mark, with
// its lines ended by \n.
func Decode(data []byte) (string, error) {
	switch {
	case bytes.HasPrefix(data, []byte("%PDF-")):
		return "", errors.New("it is a PDF; save its text, for example with pdftotext")
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("it is an office file or an archive; save it as CSV or plain text")
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return "", errors.New("it is compressed; unpack it with gunzip")
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		line := 1 + bytes.Count(decoded, []byte("\n"))
		return "", fmt.Errorf(`line %d is not in UTF-8; save the file as UTF-8, which Excel calls "CSV UTF-8"`, line)
	}
	text := marks.Replace(strings.TrimRight(string(decoded), "\x00"))
	switch {
	case strings.Contains(text, "\x00"):
		return "", errors.New("it is not text in UTF-8; save it as that")
	case strings.TrimSpace(text) == "":
		return "", ErrEmpty
	}
	return text, nil
}
