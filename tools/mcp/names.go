package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/lazy"
)

const maxName = 64

var notInName = lazy.Regexp(`[^A-Za-z0-9_-]`)

// plainName returns a name as models take it: with underscores for other characters, and cut.
func plainName(name string) string {
	name = notInName().ReplaceAllString(name, "_")
	return name[:min(len(name), maxName)]
}

// offeredNames returns a distinct name for each of a server's own, which are distinct. Where the
// plain name would be another tool's, or has lost letters and so may be that of a tool on another
// server, it ends in a hash. A counter would not do: a stored call must find the same tool when the
// server lists them in another order.
func offeredNames(prefix string, own []string) []string {
	uses := map[string]int{}
	for _, name := range own {
		uses[plainName(prefix+name)]++
	}
	names := make([]string, len(own))
	for i := range own {
		whole := prefix + own[i]
		name := plainName(whole)
		losesLetters := len(whole) > maxName || strings.ContainsFunc(whole, func(r rune) bool { return r > unicode.MaxASCII })
		if name != whole && (uses[name] > 1 || losesLetters) {
			name = withHash(name, whole)
			for uses[name] > 0 {
				name = withHash(name, name)
			}
			uses[name]++
		}
		names[i] = name
	}
	return names
}

func withHash(name, of string) string {
	sum := sha256.Sum256([]byte(of))
	suffix := fmt.Sprintf("_%x", sum[:4])
	name = strings.Trim(name, "_")
	return name[:min(len(name), maxName-len(suffix))] + suffix
}
