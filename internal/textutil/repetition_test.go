package textutil

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func lines(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestTail(t *testing.T) {
	for text, want := range map[string]int{
		"":                                      0,
		"Start. " + strings.Repeat("ab", 50):    100,
		strings.Repeat("Once more. ", 4) + "On": 46,
		strings.Repeat("Once more. ", 3):        0,
		strings.Repeat("ab", 50) + " Done.":     0,
		lines("%d. the same\n", 20):             20 * len("the same\n"),
		lines("row,%d\n", 200):                  0,
	} {
		assert.Equal(t, want, RepeatedTail(text), text)
	}
}

func TestAWatchNoticesALoopSoonAfterItsLimit(t *testing.T) {
	watch := LoopWatch{Limit: 1000}
	assert.False(t, watch.Add(lines("step %d\n", 200)))
	written := 0
	for !watch.Add("again ") {
		written += len("again ")
	}
	assert.InDelta(t, 1300, written, 320)
}
