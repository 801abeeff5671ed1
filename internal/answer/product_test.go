package answer

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCodeTablesAndSourcesAreFoundOnAnyLine(t *testing.T) {
	for line, want := range map[string]bool{
		"Run ```ls``` there.":         true,
		"  ~~~":                       true,
		"| jar | crate |":             true,
		"[1] The handbook":            true,
		"**Sources:** the handbook":   true,
		"## REFERENCES":               true,
		"See http://example.com.":     true,
		"See HTTPS://example.com.":    true,
		"It is about ~~~ ten.":        false,
		"So |x| is 3 and |y| is 4.":   false,
		"The first item is items[1].": false,
		"Sources of heat are few.":    false,
	} {
		for _, working := range []string{line, line + "\nLast.", "First.\n" + line, "First.\n" + line + "\nLast."} {
			assert.Equal(t, want, HoldsProduct(working), working)
		}
	}
}
