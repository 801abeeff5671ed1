package answer

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

// WithoutEcho shortens an answer that is a sentence, such as "The capital of
// Peru is Lima", to the half that does not just repeat the question.
func WithoutEcho(answer, question string) string {
	if len(answer) > maxShort || len(question) > 4*maxShort || strings.Count(answer, " ") < 2 || negated(answer) {
		return answer
	}
	for _, verb := range []string{" is ", " are ", " was ", " were "} {
		left, right, ok := strings.Cut(answer, verb)
		if !ok {
			continue
		}
		switch leftEchoes, rightEchoes := echoes(left, question), echoes(right, question); {
		case leftEchoes && !rightEchoes && !wordy(right):
			return clean(right)
		case rightEchoes && !leftEchoes && !wordy(left) && !slices.Contains(pronouns, lowerASCII(left)):
			return clean(left)
		}
	}
	return answer
}

var (
	pronouns    = []string{"it", "this", "that", "he", "she", "they", "there"}
	alwaysAsked = []string{"the", "a", "an", "of", "result", "value", "answer"}
)

// echoes reports whether text has several words, and no word or number that question lacks.
func echoes(text, question string) bool {
	words := textutil.Words(text)
	if len(words) < 2 {
		return false
	}
	asked := textutil.Words(question)
	isNew := func(word string) bool { return !slices.Contains(asked, word) && !slices.Contains(alwaysAsked, word) }
	isNewNumber := func(n numeral) bool { return !strings.Contains(question, text[n.start:n.end]) }
	return !slices.ContainsFunc(words, isNew) && !slices.ContainsFunc(scanNumbers(text), isNewNumber)
}
