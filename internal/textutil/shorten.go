package textutil

import (
	"fmt"
	"strings"
)

// Clip shortens s to about limit bytes by leaving out its middle.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return ClipWith(s, limit, fmt.Sprintf("[… %d bytes left out …]", len(s)-limit))
}

// ClipWith returns the first and the last limit/2 bytes of s, which is longer than
// limit, with mark on a line between them.
func ClipWith(s string, limit int, mark string) string {
	head := strings.ToValidUTF8(s[:limit/2], "")
	tail := strings.ToValidUTF8(s[len(s)-limit/2:], "")
	return head + "\n" + mark + "\n" + tail
}

// Count returns text such as "1 call" or "3 calls".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
