package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// ReadEvents calls handle with each JSON document of a reply: the data of each
// server-sent event, or the whole body if that is plain JSON. The body decides,
// because servers ignore "stream" and mislabel content types. It reports
// whether the reply was such a single document.
func ReadEvents(body io.Reader, handle func(data []byte) error) (single bool, err error) {
	r := bufio.NewReaderSize(body, 512) // it lasts as long as a stream, and longer lines still pass
	first, err := skipSpace(r)
	if errors.Is(err, io.EOF) {
		return false, Broken("the reply is empty")
	} else if err != nil {
		return false, err
	}
	if first == '{' || first == '[' || first == '<' {
		data, err := io.ReadAll(r)
		if err != nil {
			return true, err
		}
		return true, handle(data)
	}

	var data []byte
	flush := func() error {
		event := bytes.TrimSpace(data)
		data = data[:0]
		if len(event) == 0 {
			return nil
		}
		return handle(event)
	}
	for {
		line, readErr := r.ReadBytes('\n')
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return false, readErr
		}
		line = bytes.TrimSpace(line)
		value, isData := bytes.CutPrefix(line, []byte("data:"))
		if !isData {
			value, isData = bytes.CutPrefix(line, []byte("error:")) // llama.cpp
			value = append(append([]byte(`{"error":`), value...), '}')
		}
		if isData && string(bytes.TrimSpace(value)) == "[DONE]" {
			return false, flush()
		}
		// An event ends at a blank line, which some servers leave out.
		whole := isData && len(data) == 0 && json.Valid(value)
		if isData {
			data = append(append(data, value...), '\n')
		}
		if len(line) == 0 || whole || readErr != nil {
			if err := flush(); err != nil || readErr != nil {
				return false, err
			}
		}
	}
}

func skipSpace(r *bufio.Reader) (rune, error) {
	for {
		c, _, err := r.ReadRune()
		if err != nil {
			return 0, err
		}
		if c != ' ' && c != '\n' && c != '\r' && c != '\t' && c != '\uFEFF' {
			return c, r.UnreadRune()
		}
	}
}
