package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/files"
)

const passagesHelp = "what the answer is to rest on and cite: a text `file`, a table with the columns id and text, " +
	"or a folder of those; may be repeated"

func readPassages(ctx context.Context, paths []string) (passages []reasoning.Passage, err error) {
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			return nil, usageError(err)
		}
		for _, file := range files {
			more, err := passagesIn(ctx, file)
			if err != nil {
				return nil, err
			}
			passages = append(passages, more...)
		}
	}
	return passages, usageError(reasoning.Task{Question: "?", Passages: passages}.Validate())
}

// filesAt returns path or, if that is a folder, its files that are not hidden.
func filesAt(path string) (files []string, err error) {
	if path == "-" {
		return nil, errors.New("--passages cannot read standard input; name a file or a folder")
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the folder %s has no files; name the one that holds the passages", path)
	}
	return files, err
}

var tableExtensions = []string{".csv", ".tsv", ".json", ".jsonl", ".ndjson"}

// passagesIn returns the rows of a table, or else the file as one passage under its name.
func passagesIn(ctx context.Context, path string) ([]reasoning.Passage, error) {
	extension := filepath.Ext(path)
	name := strings.TrimSuffix(filepath.Base(path), extension)
	if !slices.Contains(tableExtensions, strings.ToLower(extension)) {
		text, err := readText(ctx, nil, path, false)
		return []reasoning.Passage{{ID: name, Text: strings.TrimSpace(text)}}, err
	}
	data, err := readInput(ctx, nil, path)
	if err != nil {
		return nil, err
	}
	passages, err := passagesInTable(data, name)
	if err != nil {
		return nil, usagef("%s: %w", path, err)
	}
	return passages, nil
}

// The names of a table's columns, the better first.
var (
	idColumns   = []string{"id", "passageid", "docid", "key", "name", "title"}
	textColumns = []string{"text", "passage", "content", "pagecontent", "body"}
)

func findColumn(names, wanted []string) int {
	for _, key := range wanted {
		if at := slices.IndexFunc(names, func(name string) bool { return files.ColumnKey(name) == key }); at >= 0 {
			return at
		}
	}
	return -1
}

// passagesInTable numbers the rows after the file's name if they have no IDs.
func passagesInTable(data []byte, name string) (passages []reasoning.Passage, err error) {
	t, err := files.ReadTable(bytes.NewReader(data), "", func(names []string) int {
		return min(1, findColumn(names, idColumns)+1) + min(1, findColumn(names, textColumns)+1)
	})
	if err != nil {
		return nil, err
	}
	id, text := findColumn(t.Names, idColumns), findColumn(t.Names, textColumns)
	if text < 0 || len(t.Rows) == 0 {
		return nil, errors.New("it has no rows under a column named text; name its columns id and text")
	}
	for i, row := range t.Rows {
		p := reasoning.Passage{ID: name + "-" + strconv.Itoa(i+1), Text: row.Cell(text).Text}
		if id >= 0 {
			p.ID = strings.TrimSpace(row.Cell(id).Text)
		}
		if p.ID == "" || strings.TrimSpace(p.Text) == "" {
			return nil, fmt.Errorf("line %d lacks its id or its text; fill that in, or remove the line", row.Line)
		}
		passages = append(passages, p)
	}
	return passages, nil
}
