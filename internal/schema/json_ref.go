package schema

import (
	"net/url"
	"strings"
)

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// RefPath returns the steps of a schema's reference, and whether it is one within the same
// document, such as "#/$defs/name".
func RefPath(ref string) (path []string, isLocal bool) {
	ref, err := url.PathUnescape(ref)
	steps := strings.Split(ref, "/")
	for _, step := range steps[1:] {
		path = append(path, pointerEscapes.Replace(step))
	}
	return path, err == nil && steps[0] == "#"
}
