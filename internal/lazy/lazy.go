// Package lazy compiles a regular expression when it is first used. The library has some 200, and a
// program needs few of them; compiling them all would be half of the time that it takes to start.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp returns a function that gives the compiled expression.
func Regexp(expr string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
	if testing.Testing() {
		compiled() // so that a faulty one fails every test, even if none uses it
	}
	return compiled
}
