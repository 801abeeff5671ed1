// Package stop applies stop strings, which servers may ignore.
package stop

import "strings"

// Cut returns text up to the first stop string in it, and whether there is one. An
// empty stop string is none.
func Cut(text string, stops []string) (string, bool) {
	end := len(text)
	for _, stop := range stops {
		if i := strings.Index(text, stop); i >= 0 && stop != "" {
			end = min(end, i)
		}
	}
	return text[:end], end < len(text)
}
