package eval

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/reasoning/reasoning/internal/filelock"
	"github.com/reasoning/reasoning/internal/stored"
)

const (
	resultsFormat  = "reasoning-results"
	resultsVersion = 1
)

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
	unlock, err := filelock.Take(path)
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
	lines, whole, err := scanEntries(j.file, yield)
	switch {
	case err != nil:
	case lines == 0:
		_, err = fmt.Fprintf(j.file, "{\"format\":%q,\"version\":%d}\n", resultsFormat, resultsVersion)
	case !whole:
		_, err = j.file.WriteString("\n")
	}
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

// scanEntries returns the number of lines, and whether the last one has its end. A
// line that was cut short, as by a crash, is passed over.
func scanEntries(f *os.File, yield func(entry)) (lines int, whole bool, err error) {
	reader := bufio.NewReader(f)
	for n := 1; ; n++ {
		line, err := reader.ReadBytes('\n')
		switch isLast := errors.Is(err, io.EOF); {
		case isLast && len(line) == 0:
			return lines, whole, nil
		case err != nil && !isLast:
			return 0, false, err
		}
		whole = err == nil
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		lines++
		if lines == 1 {
			err = stored.Decode(line, resultsFormat, resultsVersion, &struct{}{})
		} else {
			err = yieldEntry(line, yield)
		}
		if err != nil {
			return 0, false, fmt.Errorf("eval: %s, line %d: %w; mend it, or name another file for the results", f.Name(), n, err)
		}
	}
}

func yieldEntry(line []byte, yield func(entry)) error {
	var e entry
	switch err := json.NewDecoder(bytes.NewReader(line)).Decode(&e); {
	case errors.Is(err, io.ErrUnexpectedEOF):
	case err != nil:
		return err
	case e.Result != nil && e.Outcome != "":
		yield(entry{Result: e.Result})
	case e.Verdict != nil:
		yield(entry{Verdict: e.Verdict})
	}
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
	_, _, err = scanEntries(f, func(e entry) {
		if e.Result != nil {
			results = append(results, *e.Result)
		}
	})
	return results, err
}
