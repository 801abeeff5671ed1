// Package kept stores the results of a measurement in the repository, so that its tables can be
// rebuilt with no model.
package kept

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/reasoning/reasoning/eval"
)

// Add adds results to a file, in place of any that it has for the same strategy and
// question. Of two such results it keeps the first.
// It leaves out the questions and their answers, which are not ours to publish.
func Add(path string, results []eval.Result) error {
	earlier, err := eval.LoadResults(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	inOrder := func(a, b eval.Result) int {
		return cmp.Or(cmp.Compare(a.Strategy, b.Strategy), cmp.Compare(a.ID, b.ID))
	}
	all := slices.Concat(results, earlier)
	slices.SortStableFunc(all, inOrder)
	all = slices.CompactFunc(all, func(a, b eval.Result) bool { return inOrder(a, b) == 0 })

	lines := bytes.NewBufferString(`{"format":"reasoning-results","version":1}` + "\n")
	for _, r := range all {
		brief := eval.Result{
			ID:         r.ID,
			Strategy:   r.Strategy,
			Outcome:    r.Outcome,
			Confidence: r.Confidence,
			Usage:      r.Usage,
			Duration:   r.Duration.Round(100 * time.Millisecond),
		}
		if err := json.NewEncoder(lines).Encode(brief); err != nil {
			return err
		}
	}
	return os.WriteFile(path, lines.Bytes(), 0o600)
}
