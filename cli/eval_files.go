package cli

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/filelock"
)

// This file is what reason eval writes to its folder.

// setAside renames a file of results, if there is one and no run is writing to it.
func setAside(results string) error {
	unlock, err := filelock.Take(results)
	if err != nil {
		return err
	}
	return errors.Join(renameByTime(results), unlock())
}

// renameByTime puts the time in the name of a file or a folder, if there is one.
func renameByTime(path string) error {
	extension := filepath.Ext(path)
	err := os.Rename(path, strings.TrimSuffix(path, extension)+time.Now().Format("-20060102-150405.000")+extension)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

var (
	plainID       = regexp.MustCompile(`^[a-z0-9_]{1,60}$`)
	plainStrategy = regexp.MustCompile(`^[a-z0-9_-]{1,60}$`)
	oddCharacter  = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

// traceName returns a file's name that no other result has, even where case is ignored.
func traceName(r eval.Result) string {
	name := r.Strategy + "-" + r.ID
	if plainStrategy.MatchString(r.Strategy) && plainID.MatchString(r.ID) {
		return name + ".json"
	}
	name = oddCharacter.ReplaceAllString(name, "_")
	sum := sha256.Sum256([]byte(r.Strategy + "\x00" + r.ID))
	return fmt.Sprintf("%s.%x.json", name[:min(len(name), 60)], sum[:6])
}

func writePage(path string, report *eval.Report) error {
	var page bytes.Buffer
	if err := report.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o600)
}

func (e *evalFlags) writeReport(s *session, report *eval.Report) error {
	path := filepath.Join(e.out, "report.html")
	if err := writePage(path, report); err != nil {
		return err
	}
	s.notef("report: %s", path)
	// A run that fails the comparison must not become what the next is compared with.
	if stored := filepath.Join(e.out, reportName); e.earlier == nil || !sameFile(e.against, stored) {
		return report.Save(stored)
	}
	return nil
}

// recommend writes a configuration, with the promise if one was asked for.
func (e *evalFlags) recommend(s *session, report *eval.Report) error {
	if report.Recommendation.Strategy == "auto" && e.maxError == 0 {
		s.notef("the routes that you have are the best of these, so no configuration is written")
		return nil
	}
	fit, _ := report.Fit() // if there is none, the table says why
	why := report.Recommendation.Why
	if e.maxError > 0 {
		var err error
		if fit, err = report.FitWithin(float64(e.maxError), float64(e.risk)); err != nil {
			return err
		}
		why = "The promise is for " + fit.Strategy + ". " + fit.Promise.String()
		s.result(e.asJSON, why)
	}
	if fit == nil {
		return nil
	}

	r := e.recommendation(s, "Written by reason eval, which replaces it on each run.\n"+why)
	r.Fit = fit
	if fit.Calibration != nil {
		r.Calibration = "calibration.json"
		if err := fit.Calibration.Save(filepath.Join(e.out, r.Calibration)); err != nil {
			return err
		}
	}
	text, err := s.file.Recommend(r)
	if err != nil {
		return err
	}
	path := filepath.Join(e.out, "reason.yaml")
	if err := cmp.Or(fit.Save(filepath.Join(e.out, "fit.json")), os.WriteFile(path, text, 0o600)); err != nil {
		return err
	}
	s.notef("recommended configuration: %s (for --config), and fit.json beside it (for eval.LoadFit)", path)
	return nil
}

// result writes a line to standard output, unless JSON has that to itself.
func (s *session) result(besideJSON bool, text string) {
	if besideJSON {
		s.notef("%s", text)
	} else {
		s.write(s.out, text+"\n")
	}
}
