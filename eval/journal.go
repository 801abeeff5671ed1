package eval

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/reasoning/reasoning/internal/stored"
)

const (
	resultsFormat  = "reasoning-results"
	resultsVersion = 1
)

// A journal is a file of results: a line that names the format, and then one for each.
type journal struct{ file *os.File }

func openJournal(path string) (*journal, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	return &journal{f}, err
}

// read yields the file's results, and leaves it ready for more.
func (j *journal) read(yield func(Result)) error {
	lines, whole, err := scanResults(j.file, yield)
	switch {
	case err != nil:
	case lines == 0:
		_, err = fmt.Fprintf(j.file, "{\"format\":%q,\"version\":%d}\n", resultsFormat, resultsVersion)
	case !whole:
		_, err = j.file.WriteString("\n")
	}
	return err
}

func (j *journal) add(r Result) error {
	line, err := json.Marshal(r)
	if err == nil {
		_, err = j.file.Write(append(line, '\n'))
	}
	if err != nil {
		return fmt.Errorf("eval: a result could not be saved: %w", err)
	}
	return nil
}

func (j *journal) close() error { return errors.Join(j.file.Sync(), j.file.Close()) }

// scanResults returns the number of lines, and whether the last one has its end. A
// line that was cut short, as by a crash, is passed over.
func scanResults(f *os.File, yield func(Result)) (lines int, whole bool, err error) {
	reader, headed := bufio.NewReader(f), false
	for n := 1; ; n++ {
		line, err := reader.ReadBytes('\n')
		if len(line) == 0 && errors.Is(err, io.EOF) {
			return lines, whole, nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return 0, false, err
		}
		if whole = err == nil; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var r Result
		if lines++; !headed {
			headed, err = true, stored.Decode(line, resultsFormat, resultsVersion, &struct{}{})
		} else if err = json.NewDecoder(bytes.NewReader(bytes.TrimSpace(line))).Decode(&r); errors.Is(err, io.ErrUnexpectedEOF) {
			continue
		}
		if err != nil {
			return 0, false, fmt.Errorf("eval: %s, line %d: %w; mend it, or name another file for the results", f.Name(), n, err)
		}
		if r.Outcome != "" {
			yield(r)
		}
	}
}

// LoadResults reads all that experiments have written to a ResultsFile, oldest first.
func LoadResults(path string) ([]Result, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var results []Result
	_, _, err = scanResults(f, func(r Result) { results = append(results, r) })
	return results, err
}
