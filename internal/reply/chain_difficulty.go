package reply

import (
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

// A working of this size is long; docs/routing.md has the measurement.
const longLines, longBytes = 12, 1000

// HasManySteps reports whether the working of a chain takes many steps.
func HasManySteps(working string) bool {
	lines := 0
	for line := range strings.Lines(textutil.Clip(working, longBytes)) {
		if strings.TrimSpace(line) != "" {
			lines++
		}
	}
	return lines >= longLines || len(working) >= longBytes
}

// FirstFlaw says what in the working of a chain suggests that it is wrong, or returns "" if nothing does.
func FirstFlaw(working string) string {
	switch {
	case len(Slips(working)) > 0:
		return "has a slip in its arithmetic"
	case hedges(working) > 0:
		return "hedges"
	}
	return ""
}
