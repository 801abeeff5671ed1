package answer

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/similar"
)

// WithoutEcho shortens an answer that is a sentence, such as "The capital of
// Peru is Lima", to the half that does not just repeat the question.
func WithoutEcho(answer, question string) string {
	if len(answer) > maxShort || len(question) > 4*maxShort || strings.Count(answer, " ") < 2 || negated(answer) {
		return answer
	}
	asked := similar.Words(question + " the a an of result value answer")
	echoes := func(s string) bool {
		words := similar.Words(s)
		return len(words) > 1 && !slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(asked, w) }) &&
			!slices.ContainsFunc(scanNumbers(s), func(n numeral) bool { return !strings.Contains(question, s[n.start:n.end]) })
	}
	for _, verb := range []string{" is ", " are ", " was ", " were "} {
		left, right, ok := strings.Cut(answer, verb)
		switch {
		case ok && echoes(left) && !echoes(right) && !wordy(right):
			return clean(right)
		case ok && echoes(right) && !echoes(left) && !wordy(left) && !slices.Contains([]string{"it", "this", "that", "he", "she", "they", "there"}, lowerASCII(left)):
			return clean(left)
		}
	}
	return answer
}
