package files

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// This file reads the text of a file that a person has saved.

var (
	// ErrEmpty is for a file with no text in it.
	ErrEmpty = errors.New("it is empty")
	// ErrNotUTF8 is for a file with bytes of another encoding.
	ErrNotUTF8 = errors.New(`not in UTF-8; save the file as UTF-8, which Excel calls "CSV UTF-8"`)
)

// marks makes all line ends \n, and drops the marks that joining and padding files leave.
var marks = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x1a", "")

// DecodeText returns the text of a file in UTF-8, or in UTF-16 with a byte order mark, with
// its lines ended by \n.
func DecodeText(data []byte) (string, error) { return DecodeTextAs(data, "") }

// DecodeTextAs is [DecodeText] for a file that, unless it has a byte order mark, is in the named
// encoding, such as windows-1250.
func DecodeTextAs(data []byte, encodingName string) (string, error) {
	decoder, err := decoderFor(encodingName)
	if err != nil {
		return "", err
	}
	switch {
	case bytes.HasPrefix(data, []byte("%PDF-")):
		return "", errors.New("it is a PDF; save its text, for example with pdftotext")
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("it is an office file or an archive; save it as CSV or plain text")
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return "", errors.New("it is compressed; unpack it with gunzip")
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(decoder), data)
	if err != nil {
		line := 1 + bytes.Count(decoded, []byte("\n"))
		return "", fmt.Errorf("line %d is %w", line, ErrNotUTF8)
	}
	if before, _, isBad := bytes.Cut(decoded, []byte("\uFFFD")); isBad && decoder != encoding.UTF8Validator {
		line := 1 + bytes.Count(before, []byte("\n"))
		return "", fmt.Errorf("line %d is not in %s; name the encoding that the file has", line, encodingName)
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

func decoderFor(name string) (transform.Transformer, error) {
	if name == "" {
		return encoding.UTF8Validator, nil
	}
	named, err := htmlindex.Get(name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("there is no encoding %q; use a name such as windows-1252, macintosh or shift_jis", name)
	case named == unicode.UTF8:
		return encoding.UTF8Validator, nil
	}
	return named.NewDecoder(), nil
}
