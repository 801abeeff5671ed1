package cli

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/lazy"
)

// This file is what reason eval writes to its folder.

func (e *evalFlags) openFolder(s *session, files *fileWriter) (err error) {
	names := []string{pageName, configName, fitName, calibrationName}
	if !e.isAgainstOwnReport() {
		names = append(names, reportName)
	}
	if e.folder, err = openFolder(files, s.screen, e.out, names...); err != nil || !e.fresh {
		return err
	}
	return e.folder.setAside()
}

func (e *evalFlags) isAgainstOwnReport() bool {
	return e.earlier != nil && sameFile(e.against, filepath.Join(e.out, reportName))
}

var (
	plainID       = lazy.Regexp(`^[a-z0-9_]{1,60}$`)
	plainStrategy = lazy.Regexp(`^[a-z0-9_-]{1,60}$`)
	oddCharacter  = lazy.Regexp(`[^A-Za-z0-9_-]`)
)

// traceName returns a file's name that no other result has, even where case is ignored.
func traceName(r eval.Result) string {
	name := r.Strategy + "-" + r.ID
	if plainStrategy().MatchString(r.Strategy) && plainID().MatchString(r.ID) {
		return name + ".json"
	}
	name = oddCharacter().ReplaceAllString(name, "_")
	sum := sha256.Sum256([]byte(r.Strategy + "\x00" + r.ID))
	return fmt.Sprintf("%s.%x.json", name[:min(len(name), 60)], sum[:6])
}

func (e *evalFlags) writeTrace(r eval.Result, trace *reasoning.Trace) error {
	name := filepath.Join("traces", traceName(r))
	path, err := e.folder.place(nil, name)
	if err != nil {
		return err
	}
	return e.folder.writeJSON(path(name), trace)
}

func (e *evalFlags) writeReport(s *session, report *eval.Report) error {
	keepWhole := func(path pathFunc) error {
		earlier, _ := eval.LoadReport(path(reportName)) // with none, there is nothing to keep
		if earlier == nil || !isWhole(earlier) {
			return nil
		}
		if report.Unfinished {
			return fmt.Errorf("the report in %s is of a finished run", e.out)
		}
		return keepLarger(path(reportName), questionsIn(earlier), questionsIn(report))
	}
	page, err := e.folder.put(pageName, keepWhole, report.WriteHTML)
	if err != nil {
		return err
	}
	s.notef("report: %s", page)
	if e.isAgainstOwnReport() { // a run that fails the comparison must not become what the next is compared with
		return nil
	}
	path, err := e.folder.place(keepWhole, reportName)
	if err != nil {
		return err
	}
	return e.folder.saveWith(path(reportName), report.Save)
}

func questionsIn(report *eval.Report) (n int) {
	for _, s := range report.Strategies {
		n = max(n, s.Questions)
	}
	return n
}

// recommend writes a configuration, with the guarantee if one was asked for.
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
		why = "The guarantee is for " + fit.Strategy + ". " + fit.Promise.String()
		if best := report.Recommendation.Strategy; best != fit.Strategy {
			why += " To keep that guarantee, the configuration uses " + fit.Strategy + " in place of " + best + "."
		}
		s.result(e.asJSON, why)
	}
	if fit == nil {
		return nil
	}

	return e.writeFit(s, fit, why)
}

func (e *evalFlags) writeFit(s *session, fit *eval.Fit, why string) error {
	keepBetter := func(path pathFunc) error {
		earlier, _ := eval.LoadFit(path(fitName)) // with none, there is nothing to keep
		if earlier == nil {
			return nil
		}
		if earlier.Promise != nil && fit.Promise == nil {
			return fmt.Errorf("%s has a threshold from --max-error", path(configName))
		}
		return keepLarger(path(configName), earlier.Questions, fit.Questions)
	}
	path, err := e.folder.place(keepBetter, configName, fitName, calibrationName)
	if err != nil {
		return err
	}

	s.useServersNames(fit)
	r := e.recommendation(s, "Written by reason eval.\n"+why)
	r.Fit = fit
	if fit.Calibration != nil {
		r.Calibration = filepath.Base(path(calibrationName))
		if err := e.folder.writeJSON(path(calibrationName), fit.Calibration); err != nil {
			return err
		}
	}
	text, err := s.file.Recommend(r)
	if err != nil {
		return err
	}
	if err := cmp.Or(e.folder.writeJSON(path(fitName), fit), e.folder.write(path(configName), text)); err != nil {
		return err
	}
	s.notef("recommended configuration: %s (for --config), and %s beside it (for eval.LoadFit)", path(configName), filepath.Base(path(fitName)))
	if s.Engine.MinConfidence > 0 && fit.Promise == nil {
		s.warnf("your min_confidence was for other routes, so it is not in there; find one for these with --max-error")
	}
	return nil
}

// useServersNames makes a fit name its models as their servers do, and not as the configuration does.
func (s *session) useServersNames(fit *eval.Fit) {
	fit.Conditions = s.Models.Stored(fit.Conditions)
	if fit.Calibration != nil {
		fit.Calibration.Conditions = fit.Conditions
	}
}

// result writes a line to standard output, unless JSON has that to itself.
func (s *session) result(besideJSON bool, text string) {
	if besideJSON {
		s.notef("%s", text)
	} else {
		s.write(s.out, text+"\n")
	}
}
