package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Save writes v as indented JSON, as [WriteFile] does.
func Save(path string, v any) error {
	var data bytes.Buffer
	if err := Encode(&data, v); err != nil {
		return err
	}
	return WriteFile(path, data.Bytes())
}

// Encode writes v to w as [Save] does to a file.
func Encode(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

// WriteFile writes data for its owner's eyes only. It makes the folder if need be, and
// replaces the file in one step, so that a crash leaves either the old content or the
// new. What a crash leaves beside it, the next write clears.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}

	drafts := draftsOf(path)
	if info, err := os.Lstat(drafts); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is in the way of saving %s; remove it", drafts, path)
	}
	older, _ := os.ReadDir(drafts) // usually there is no such folder
	draft, err := writeDraft(drafts, data)
	if err == nil {
		err = publish(draft, path)
	}
	if err == nil {
		for _, entry := range older {
			_ = os.Remove(filepath.Join(drafts, entry.Name())) // its writer may have been quicker
		}
	} else if draft != "" {
		_ = os.Remove(draft) // the error that matters is the first
	}
	_ = os.Remove(drafts) // unless another Save is using it
	return err
}

// draftsOf names the folder for a file's drafts. With one of their own, finding them
// costs the same however many files lie beside it. Its name is short, whatever the file's is.
func draftsOf(path string) string {
	sum := sha256.Sum256([]byte(filepath.Base(path)))
	return filepath.Join(filepath.Dir(path), fmt.Sprintf(".saving-%x", sum[:8]))
}

// writeDraft returns the path of a new file in folder, if it could make one.
func writeDraft(folder string, data []byte) (string, error) {
	f, err := createIn(folder)
	if err != nil {
		return "", err
	}
	_, err = f.Write(data)
	return f.Name(), errors.Join(err, f.Sync(), f.Close())
}

func createIn(folder string) (f *os.File, err error) {
	const tries = 100 // another Save may remove the folder between the two steps
	for range tries {
		if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		f, err = os.CreateTemp(folder, "")
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return f, err
}

// publish renames a draft to path. If the draft has been cleared, a Save that began
// after it has succeeded, and would have replaced it in any case.
func publish(draft, path string) error {
	err := os.Rename(draft, path)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(path)
	}
	return err
}
