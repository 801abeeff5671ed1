package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/store"
)

// The files in the folder of reason eval or reason tune.
const (
	resultsName     = "results.jsonl"
	reportName      = "report.json"
	pageName        = "report.html"
	splitsName      = "splits.jsonl"
	configName      = "reason.yaml"
	fitName         = "fit.json"
	calibrationName = "calibration.json"
	tuningName      = "tuning.json"
	differingName   = "differing.jsonl"
	rewritesName    = "rewrites"
)

// A folder is where reason eval or reason tune writes.
type folder struct {
	*fileWriter
	screen *screen
	dir    string
}

// openFolder checks, before anything is paid for, that dir can take results and the named files.
// None of them may be an input, and a folder that has no results yet must not have them already.
func openFolder(w *fileWriter, s *screen, dir string, names ...string) (*folder, error) {
	w.root = dir
	f := &folder{fileWriter: w, screen: s, dir: dir}
	check, isInUse := w.check, holdsResults(f.path(resultsName))
	if isInUse {
		check = w.checkNotInput
	}
	for _, name := range append(names, resultsName) {
		if err := check(f.path(name)); err != nil {
			return nil, usagef("%w; name another folder with --out", err)
		}
	}
	if isInUse && len(w.recordsOf(f.path(resultsName))) == 0 {
		if err := f.adoptReports(); err != nil {
			return nil, err
		}
	}
	return f, w.record(f.path(resultsName), nil)
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// holdsResults reports whether a file begins as an experiment's does, or as a power cut leaves one.
func holdsResults(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	const opening = `{"format":"reasoning-results"`
	head, err := io.ReadAll(io.LimitReader(file, 256))
	written, _, _ := bytes.Cut(head, []byte{0})
	isCutShort := len(head) > 0 && strings.HasPrefix(opening, string(written))
	return err == nil && (isCutShort || bytes.Contains(head, []byte(`"reasoning-results"`)))
}

// adoptReports takes over the reports in a folder that has no log, as those of earlier releases
// have none. Nothing shows whether they were edited, so it keeps a copy of each.
func (f *folder) adoptReports() error {
	for _, name := range []string{reportName, pageName, splitsName} {
		path := f.path(name)
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		kept := withTime(path)
		if err := store.WriteFile(kept, data); err != nil {
			return err
		}
		f.screen.notef("a copy of the earlier %s is kept as %s", name, kept)
		if err := f.record(path, data); err != nil {
			return err
		}
	}
	return nil
}

// A pathFunc gives the place of a file in a folder, by its usual name.
type pathFunc func(name string) string

// place finds paths for files that belong together. If one that is there must not be replaced,
// or keep has a reason for it to stay, they all get a number, as in reason-2.yaml.
func (f *folder) place(keep func(pathFunc) error, names ...string) (pathFunc, error) {
	const mostTries = 1000
	for n := 1; n <= mostTries; n++ {
		path := func(name string) string {
			if n == 1 {
				return f.path(name)
			}
			return withSuffix(f.path(name), fmt.Sprint("-", n))
		}
		var why error
		for _, name := range names {
			why = cmp.Or(why, f.check(path(name)))
		}
		if why == nil && keep != nil {
			why = keep(path)
		}
		if why == nil {
			return path, nil
		}
		if n == 1 {
			f.screen.warnf("%v, so it is kept, and the new one gets another name", why)
		}
	}
	return nil, fmt.Errorf("%s has no free name for %s; name another folder with --out", f.dir, names[0])
}

// keepLarger is a reason to keep a file that rests on more questions than its successor, as after a trial with --limit.
func keepLarger(path string, earlier, now int) error {
	if earlier <= now {
		return nil
	}
	return fmt.Errorf("%s rests on %d questions, and this run on %d", path, earlier, now)
}

// put writes a file that stands by itself, and returns its path.
func (f *folder) put(name string, keep func(pathFunc) error, render func(io.Writer) error) (string, error) {
	path, err := f.place(keep, name)
	if err != nil {
		return "", err
	}
	return path(name), f.writeFrom(path(name), render)
}

// setAside puts the time in the names of the results and of the others, if no run is writing to them.
func (f *folder) setAside(others ...string) error {
	unlock, err := files.Lock(f.path(resultsName))
	if err != nil {
		return err
	}
	for _, name := range append(others, resultsName) {
		if renameErr := os.Rename(f.path(name), withTime(f.path(name))); !errors.Is(renameErr, fs.ErrNotExist) {
			err = cmp.Or(err, renameErr)
		}
	}
	return errors.Join(err, unlock())
}

// withTime returns path with the time in its name, which no file has.
func withTime(path string) string {
	for t := time.Now(); ; t = t.Add(time.Millisecond) {
		timed := withSuffix(path, t.Format("-20060102-150405.000"))
		if _, err := os.Lstat(timed); err != nil {
			return timed
		}
	}
}

func withSuffix(path, suffix string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + suffix + extension
}
