package answer

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/lazy"
)

// A Decline is a way of not answering.
type Decline string

// The ways of not answering.
const (
	DontKnow Decline = "dont_know"
	Asks     Decline = "question"
)

var unknowns = []string{
	"unknown", "n/a", "not sure", "unsure", "unclear", "no idea", "no answer", "not known", "undetermined", "idk",
	"不知道", "未知", "不确定",
}

// isUnknown reports whether a value stands for "I don't know".
func isUnknown(value string) bool {
	return len(value) < 20 && slices.Contains(unknowns, lowerASCII(value)) || len(value) < maxShort && saysUnknown(value[:sentenceEnd(value)])
}

var admissions = []string{
	"i don't know", "i do not know", "i dont know", "i have no idea", "i'm not sure", "i am not sure", "i cannot answer", "i can't answer",
	"i cannot determine", "i can't determine", "i cannot tell", "i can't tell", "i cannot solve", "i can't solve", "i'm unable to", "i am unable to",
	"i don't have enough", "i do not have enough", "i don't have access", "i do not have access", "i can't help", "i cannot help",
	"cannot be determined", "can't be determined", "not enough information", "insufficient information", "impossible to determine",
	"not possible to determine", "we cannot determine", "we can't determine", "we cannot provide", "i cannot provide",
	"there is no information", "我不知道", "无法确定", "无法回答",
}

// saysUnknown reports whether a sentence admits to having no answer, and does
// not go on to guess one or merely quote the words.
func saysUnknown(s string) bool {
	if len(s) > maxShort {
		return false
	}
	s = strings.ReplaceAll(lowerASCII(s), "’", "'")
	for _, words := range admissions {
		if before, after, ok := strings.Cut(s, words); ok {
			return !strings.Contains(after, " but ") && !strings.ContainsAny(before, "\"“") && !strings.HasSuffix(before, "'")
		}
	}
	return false
}

var clarifies = lazy.Regexp(`\b(could|can|would) you (please )?(clarify|specify|provide|tell me|give me|share|rephrase|be more)|` +
	`\b(do|did) you mean|\bare you (referring|asking)|^(which|what)\b.*\b((do|did|are|would) you|is your)\b`)

// declines reports whether a whole reply declines to answer. If an answer in
// some format was needed and none was found, less evidence will do.
func declines(text string, needed bool) Decline {
	if len(text) > 2*maxShort && !needed || text == "" {
		return ""
	}
	first := strings.TrimSpace(text[:sentenceEnd(text)])
	last := first
	for s := range Sentences(text) {
		last = s
	}
	asks := strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？")
	short := len(first)+len(last) >= len(text)-1 // one or two sentences
	switch {
	case asks && (needed || short && clarifies().MatchString(lowerASCII(last))):
		return Asks
	case isUnknown(clean(first)) && (needed || !strings.ContainsAny(text[len(first):], "0123456789=")), saysUnknown(last) && (needed || short):
		return DontKnow
	}
	return ""
}

// AsksBack reports whether a reply is little more than a question to the user, and
// not an answer that ends in an offer of more help.
func AsksBack(text string) bool {
	if len(text) > maxShort || !strings.HasSuffix(text, "?") && !strings.HasSuffix(text, "？") {
		return false
	}
	all := slices.Collect(Sentences(text))
	last := lowerASCII(all[len(all)-1])
	return !isPleasantry(last) && !strings.Contains(last, "help") && !strings.Contains(last, "assist") && !strings.Contains(last, "anything else") &&
		(len(all) == 1 || len(all) == 2 && !strings.ContainsAny(all[0], "0123456789"))
}

var saysMissing = lazy.Regexp(`\b(not (be )?found|(not|n't) (exist|find|have|available)|no (such|information|record)|there (is|are) no|an error|failed|` +
	`cannot|can't|unable to|not able to|invalid|not valid|a valid|please (provide|check|verify))\b`)

// givesUp reports whether a reply says that something could not be found or done.
func givesUp(text string) bool {
	return len(text) <= 2*maxShort && saysMissing().MatchString(strings.ReplaceAll(lowerASCII(text), "’", "'"))
}

// Refuses reports whether a reply that should retell a source declines to. It does if it gives up, or
// its writer speaks of themself, while most of it has nothing to do with the source.
func Refuses(reply, source string) bool {
	words := strings.FieldsFunc(strings.ToLower(reply), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	speaksOfSelf := len(reply) <= 2*maxShort && (slices.Contains(words, "i") || slices.Contains(words, "my"))
	if !speaksOfSelf && !givesUp(reply) {
		return declines(reply, false) != ""
	}
	source = strings.ToLower(source)
	words = slices.DeleteFunc(words, func(word string) bool { return len(word) <= 4 }) // any text has those
	foreign := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(source, word) })
	return 2*len(foreign) >= len(words) || declines(reply, false) != ""
}
