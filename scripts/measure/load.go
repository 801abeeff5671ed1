package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// load reads NAME.jsonl.gz or NAME.jsonl, a JSON object on each line.
func load[T interface{ check() error }](dir, name string) ([]T, error) {
	path := filepath.Join(dir, name+".jsonl")
	data, err := os.ReadFile(path + ".gz")
	if errors.Is(err, fs.ErrNotExist) {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; see docs/corpus.md for the layout, or leave this section out with -only", err)
	}
	var r io.Reader = bytes.NewReader(data)
	if z, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		r = z
	}
	var rows []T
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 64<<20)
	for n := 1; lines.Scan(); n++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		var row T
		if err = json.Unmarshal(line, &row); err == nil {
			err = row.check()
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w; each line must be an object in UTF-8, as docs/corpus.md describes", path, n, err)
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 && lines.Err() == nil {
		return nil, fmt.Errorf("%s has no rows", path)
	}
	return rows, lines.Err()
}

// heldOut reports whether a question is in the half that nothing was tuned on.
func heldOut(question string) bool {
	h := fnv.New32a()
	fmt.Fprint(h, question)
	return h.Sum32()>>8%2 == 1
}

// inParallel returns f of 0 to n-1.
func inParallel[T any](n int, f func(i int) T) []T {
	out, workers := make([]T, n), runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for first := range workers {
		wg.Go(func() {
			for i := first; i < n; i += workers {
				out[i] = f(i)
			}
		})
	}
	wg.Wait()
	return out
}
