package textutil

import (
	"slices"
	"strings"
)

// SameModel reports whether two names are of one model. Ollama adds ":latest" to a name with no tag.
func SameModel(a, b string) bool {
	return strings.TrimSuffix(a, ":latest") == strings.TrimSuffix(b, ":latest")
}

// HasModel reports whether a list of names has that of a model.
func HasModel(names []string, model string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return SameModel(name, model) })
}
