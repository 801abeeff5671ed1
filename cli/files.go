package cli

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reasoning/reasoning/internal/store"
)

// A fileWriter is the one way in which a command writes a file. It replaces only what the same
// kind of command wrote, if that is unchanged and is no input of this run.
//
// It knows those by a log of checksums in each folder. A mark within the file would not
// fit every format, and a time of change does not survive a copy.
type fileWriter struct {
	command string
	inputs  []fs.FileInfo
	outputs []io.Writer                         // standard output and error
	root    string                              // if set, the folder whose log covers those below it too
	logs    map[string]map[string][]writeRecord // by folder and file name
}

const logName = ".reason-written"

var logFormat = store.Format{Name: "reasoning-written", Version: 1}

// A writeRecord is a line of a folder's log.
type writeRecord struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	SHA256  string `json:"sha256"`
}

// newFileWriter returns one that writes as the named command, and spares cmd's standard input too.
func newFileWriter(cmd *cobra.Command, command string, inputs ...string) *fileWriter {
	w := &fileWriter{command: command, outputs: []io.Writer{cmd.OutOrStdout(), cmd.ErrOrStderr()}, logs: map[string]map[string][]writeRecord{}}
	for _, path := range inputs {
		if info, err := os.Stat(path); err == nil {
			w.inputs = append(w.inputs, info)
		}
	}
	if stdin, ok := cmd.InOrStdin().(*os.File); ok {
		if info, err := stdin.Stat(); err == nil && info.Mode().IsRegular() {
			w.inputs = append(w.inputs, info)
		}
	}
	return w
}

// checkNotInput returns an error if the command has read the file at path, under any name.
func (w *fileWriter) checkNotInput(path string) error {
	info, err := os.Stat(path)
	if err == nil && slices.ContainsFunc(w.inputs, func(input fs.FileInfo) bool { return os.SameFile(input, info) }) {
		return fmt.Errorf("%s is an input of this command", path)
	}
	return nil
}

// check says why writing to path would lose something, or returns nil.
func (w *fileWriter) check(path string) error {
	if err := w.checkNotInput(path); err != nil {
		return err
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder", path)
	case isStream(info) || w.outputAt(path) != nil || info.Mode().IsRegular() && info.Size() == 0:
		return nil
	}
	target := followLinks(path)
	records := w.recordsOf(target)
	if len(records) == 0 {
		return fmt.Errorf("%s exists, and there is no record that reason %s wrote it", path, w.command)
	}
	data, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	if !slices.Contains(records, w.recordFor(target, data)) {
		return fmt.Errorf("%s has been edited since it was written", path)
	}
	return nil
}

// refuse is check for a path that the user has named.
func (w *fileWriter) refuse(path string) error {
	if err := w.check(path); err != nil {
		return usagef("%w; name another file, or remove it", err)
	}
	return nil
}

// write replaces the file at path in one step, unless refuse has an error.
func (w *fileWriter) write(path string, data []byte) error {
	if err := w.refuse(path); err != nil {
		return err
	}
	if output := w.outputAt(path); output != nil {
		_, err := output.Write(data)
		return err
	}
	if info, err := os.Stat(path); err == nil && isStream(info) {
		return os.WriteFile(path, data, 0o600)
	}
	path = followLinks(path)
	if err := w.record(path, data); err != nil { // first, so that after a crash either content is known
		return err
	}
	return store.WriteFile(path, data)
}

// outputAt returns the command's own output if path leads to it, as /dev/stdout does, or else nil.
// To open that again would erase what the command has printed there.
func (w *fileWriter) outputAt(path string) io.Writer {
	target, err := os.Stat(path)
	if err != nil {
		return nil
	}
	for _, output := range w.outputs {
		if info, err := fileOf(output).Stat(); err == nil && os.SameFile(info, target) { // a nil File gives an error
			return output
		}
	}
	return nil
}

// saveWith is write for a value that saves itself.
func (w *fileWriter) saveWith(path string, save func(path string) error) error {
	if err := w.refuse(path); err != nil {
		return err
	}
	path = followLinks(path)
	if err := save(path); err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return w.record(path, data)
}

func (w *fileWriter) writeJSON(path string, v any) error {
	return w.writeFrom(path, func(to io.Writer) error { return store.Encode(to, v) })
}

// writeFrom writes what render does.
func (w *fileWriter) writeFrom(path string, render func(io.Writer) error) error {
	var data bytes.Buffer
	if err := render(&data); err != nil {
		return err
	}
	return w.write(path, data.Bytes())
}

// record adds to the log that data is the command's own content for path.
func (w *fileWriter) record(path string, data []byte) error {
	record := w.recordFor(path, data)
	folder, _ := w.locate(path)
	if slices.Contains(w.recordsOf(path), record) {
		return nil
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(folder, logName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	w.logs[folder][record.Name] = append(w.logs[folder][record.Name], record)
	line, _ := logFormat.Marshal(record) // strings always encode
	_, err = log.Write(append(line, '\n'))
	return errors.Join(err, log.Close())
}

func (w *fileWriter) recordFor(path string, data []byte) writeRecord {
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	_, name := w.locate(path)
	return writeRecord{Name: name, Command: w.command, SHA256: sum}
}

// recordsOf returns those of the command's writes to path. What cannot be read of the log
// only makes a file count as somebody else's, so it is no error.
func (w *fileWriter) recordsOf(path string) []writeRecord {
	folder, name := w.locate(path)
	if w.logs[folder] == nil {
		byName := map[string][]writeRecord{}
		log, _ := os.ReadFile(filepath.Join(folder, logName))
		for line := range bytes.Lines(log) {
			var r writeRecord
			if logFormat.Unmarshal(bytes.TrimLeft(line, "\x00"), &r) == nil && r.Command == w.command {
				byName[r.Name] = append(byName[r.Name], r)
			}
		}
		w.logs[folder] = byName
	}
	return w.logs[folder][name]
}

// locate returns the folder whose log covers path, and the file's name in that log.
func (w *fileWriter) locate(path string) (folder, name string) {
	if name, err := filepath.Rel(w.root, path); w.root != "" && err == nil && filepath.IsLocal(name) {
		return w.root, filepath.ToSlash(name)
	}
	return filepath.Dir(path), filepath.Base(path)
}

// isStream reports whether a file is a pipe or a terminal, which holds nothing to lose.
func isStream(info fs.FileInfo) bool { return info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0 }

// followLinks returns the file that path leads to, so that a write leaves a link a link.
func followLinks(path string) string {
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return path
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}
