package eval

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/store"
)

var resultsFormat = store.Format{Name: "reasoning-results", Version: 1}

// header is the first line of a journal.
var header, _ = resultsFormat.Marshal(struct{}{}) // which always encodes

// A journal is a file of results: a line that names the format, and then one for each entry.
// A nil journal keeps nothing.
type journal struct {
	file   *os.File
	unlock func() error
}

// An entry is a result, or else a judge's verdict.
type entry struct {
	*Result
	Verdict *storedVerdict `json:"verdict,omitempty"`
}

type storedVerdict struct {
	Key    string `json:"key"`
	Answer string `json:"answer"`
}

func openJournal(path string) (*journal, error) {
	unlock, err := files.Lock(path)
	if err != nil {
		return nil, fmt.Errorf("eval: %w", err)
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, errors.Join(err, unlock())
	}
	return &journal{file: f, unlock: unlock}, nil
}

// read yields the file's entries, and leaves it ready for more.
func (j *journal) read(yield func(entry)) error {
	s := &scanner{yield: yield}
	if err := s.scan(j.file); err != nil {
		return err
	}
	var opening []byte
	if s.isMidLine {
		opening = append(opening, '\n')
	}
	if !s.hasHeader {
		opening = fmt.Appendf(opening, "%s\n", header)
	}
	_, err := j.file.Write(opening)
	return err
}

// add may be called concurrently, since a line is one write.
func (j *journal) add(e entry) error {
	if j == nil {
		return nil
	}
	line, err := json.Marshal(e)
	if err == nil {
		_, err = j.file.Write(append(line, '\n'))
	}
	if err != nil {
		return fmt.Errorf("eval: a result could not be saved: %w", err)
	}
	return nil
}

func (j *journal) close() error { return errors.Join(j.file.Sync(), j.file.Close(), j.unlock()) }

// A scanner reads a journal, and passes over what a crash has left of a line.
type scanner struct {
	yield     func(entry)
	hasHeader bool
	isMidLine bool // the file's last line lacks its end
}

func (s *scanner) scan(f *os.File) error {
	reader := bufio.NewReader(f)
	for n := 1; ; n++ {
		line, err := reader.ReadBytes('\n')
		switch isLast := errors.Is(err, io.EOF); {
		case isLast && len(line) == 0:
			return nil
		case err != nil && !isLast:
			return err
		}
		s.isMidLine = err != nil
		if err := s.scanLine(line); err != nil {
			return fmt.Errorf("eval: %s, line %d: %w; correct it, or name another file for the results", f.Name(), n, err)
		}
	}
}

// scanLine reads each part of a line between zero bytes. After a power cut those stand for
// the blocks that were never written, so what follows them may be the end of another line.
func (s *scanner) scanLine(line []byte) error {
	followsGap := line[0] == 0
	for part := range bytes.FieldsFuncSeq(line, func(r rune) bool { return r == 0 }) {
		part = bytes.TrimSpace(part)
		isFragment := followsGap && s.hasHeader && !isObject(string(part))
		if len(part) > 0 && !isFragment {
			if err := s.scanPart(part); err != nil {
				return err
			}
		}
		followsGap = true
	}
	return nil
}

func (s *scanner) scanPart(part []byte) error {
	if !s.hasHeader {
		if isCutShort := len(part) < len(header) && bytes.HasPrefix(header, part); isCutShort {
			return nil
		}
		s.hasHeader = true
		return resultsFormat.Unmarshal(part, &struct{}{})
	}
	var e entry
	decoder := json.NewDecoder(bytes.NewReader(part))
	switch err := decoder.Decode(&e); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil
	case err != nil:
		return err
	case decoder.InputOffset() < int64(len(part)):
		return errors.New("there is more after the result")
	case e.Result != nil:
		if err := e.Outcome.check(); err != nil {
			return err
		}
	case e.Verdict == nil && !bytes.Equal(part, header): // two files may have been joined
		return errors.New("this is neither a result nor a verdict")
	case e.Verdict == nil:
		return nil
	}
	s.yield(e)
	return nil
}

// LoadResults reads all that experiments have written to a ResultsFile, oldest first.
func LoadResults(path string) ([]Result, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var results []Result
	s := &scanner{yield: func(e entry) {
		if e.Result != nil {
			results = append(results, *e.Result)
		}
	}}
	err = s.scan(f)
	return results, err
}
