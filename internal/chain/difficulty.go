package chain

import (
	"strings"

	"github.com/reasoning/reasoning/internal/arith"
	"github.com/reasoning/reasoning/internal/plain"
)

// A working of this size is long; docs/routing.md has the measurement.
const longLines, longBytes = 12, 1000

// Difficulty says how the working of a chain shows that its problem is hard for the model,
// or returns "" if it does not.
func Difficulty(working string) string {
	lines := 0
	for line := range strings.Lines(plain.Clip(working, longBytes)) {
		if strings.TrimSpace(line) != "" {
			lines++
		}
	}
	switch {
	case lines >= longLines || len(working) >= longBytes:
		return "takes many steps"
	case len(arith.Slips(working)) > 0:
		return "has a slip in its arithmetic"
	case hedges(working) > 0:
		return "hedges"
	}
	return ""
}
