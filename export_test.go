package reasoning

import (
	"maps"
	"slices"
	"testing"
)

// AddDefaults adds a version of the defaults for the length of a test, which must not be
// parallel. It has other words for a chain, and routes every task to one.
func AddDefaults(t *testing.T) (version int) {
	released := defaultsByVersion
	t.Cleanup(func() { defaultsByVersion = released })

	next := newestDefaults()
	next.prompts = maps.Clone(next.prompts)
	chain := next.prompts["cot"]
	chain.Text = "Newer: " + chain.Text
	next.prompts["cot"] = chain
	next.routes = []Route{{Name: "newer", Strategy: "cot"}}
	defaultsByVersion = slices.Concat(released, []versionedDefaults{next})
	return len(defaultsByVersion)
}
