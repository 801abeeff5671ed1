package eval

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/reasoning/reasoning/internal/files"
	"github.com/reasoning/reasoning/internal/textutil"
)

//go:embed report.html
var reportText string

var reportPage = files.NewPage(reportText, template.FuncMap{"line": textutil.Line})

// maxMisses is how many of the runs that were not right a page lists.
const maxMisses = 200

// WriteHTML writes the report as one page that needs no other file, with plots of
// accuracy against cost, of calibration, and of accuracy against coverage.
func (r *Report) WriteHTML(w io.Writer) error {
	var misses []Result
	missed := 0
	for i := range r.Results {
		if result := &r.Results[i]; !result.right() && (result.Outcome != OutcomeReplied || result.Preference == PreferenceWorse) {
			missed++
			if missed <= maxMisses {
				misses = append(misses, r.Results[i])
			}
		}
	}
	calibration, coverage := r.confidenceFigures()
	return reportPage.Execute(w, map[string]any{
		"Report":      r,
		"Summary":     r.summaryTable(),
		"Differences": r.differenceTable(),
		"Confidence":  r.confidenceTable(),
		"Preferences": r.preferenceTable(),
		"Fields":      r.fieldTable(),
		"Confusions":  r.confusionTable(),
		"Cost":        r.costFigure(),
		"Calibration": calibration,
		"Coverage":    coverage,
		"Misses":      misses,
		"Missed":      missed,
	})
}
