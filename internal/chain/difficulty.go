package chain

import (
	"strings"

	"github.com/reasoning/reasoning/internal/arith"
	"github.com/reasoning/reasoning/internal/plain"
)

// A working of this size is long; docs/routing.md has the measurement.
const longLines, longBytes = 12, 1000

// IsLong reports whether the working of a chain takes many steps.
func IsLong(working string) bool {
	lines := 0
	for line := range strings.Lines(plain.Clip(working, longBytes)) {
		if strings.TrimSpace(line) != "" {
			lines++
		}
	}
	return lines >= longLines || len(working) >= longBytes
}

// Flaw says what in the working of a chain suggests that it is wrong, or returns "" if nothing does.
func Flaw(working string) string {
	switch {
	case len(arith.Slips(working)) > 0:
		return "has a slip in its arithmetic"
	case hedges(working) > 0:
		return "hedges"
	}
	return ""
}
