package answer

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/calc"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file finds the one number or formula that a sentence states.

// qualifiers are the words with which a sentence says something else than its number.
var qualifiers = lazy.Regexp(`\b(than|least|most|or|between|over|under|above|below|up to|if|unless|half|twice|` +
	`times|dozens?|thirds?|quarters?|squared|cubed|root|plus|minus|negative|before|after|except)\b|[<>=^\\?]`)

// statedNumber returns the number of a sentence such as "Kim packs 9 boxes a day", which is
// normalized. Of several, it is the one before a colon that the others spell out.
func statedNumber(s string) (numeral, bool) {
	s, _, _ = strings.Cut(s, ". I hope")
	if head, _, ok := strings.Cut(s, ": "); ok && len(numbersIn(head)) == 1 {
		s = head
	}
	if len(s) > maxShort || lowerCaseWords(s) < 2 || negated(s) || qualifiers().MatchString(lowerASCII(s)) {
		return numeral{}, false
	}
	numbers := numbersIn(s)
	if len(numbers) != 1 || !numbers[0].plain || !followsVerb(s[:numbers[0].start]) {
		return numeral{}, false
	}
	return numbers[0], true
}

// notVerbs are the words after which a number is part of a description, as in "the square of 5".
var notVerbs = strings.Fields("a an the of in on at to by for from with but and as all any each every no these those")

// followsVerb reports whether the text before a number seems to be a subject and its verb.
func followsVerb(before string) bool {
	words := strings.Fields(strings.TrimSuffix(lowerASCII(before), "a total of "))
	return len(words) >= 2 && !slices.Contains(notVerbs, words[len(words)-1])
}

// lowerCaseWords counts the words that tell a sentence from a name such as "Apollo 11".
func lowerCaseWords(s string) (n int) {
	for word := range strings.FieldsSeq(s) {
		if len(word) > 1 && word[0]-'a' < 26 && textutil.IsLetter(word[1]) {
			n++
		}
	}
	return n
}

// numbersIn returns the numbers of s, in digits or in English words.
func numbersIn(s string) []numeral {
	numbers, lower := scanNumbers(s), lowerASCII(s)
	for at := 0; at < len(lower); at++ {
		if at > 0 && lower[at-1] != ' ' {
			continue
		}
		_, size := scanWords(lower[at:])
		if size == 0 || lower[at:at+size] == "one" && !countsOne(lower[:at], lower[at+size:]) {
			continue
		}
		if q, ok := parseQuantity(lower[at : at+size]); ok {
			exponent, _ := cutScale(lower[at+size:])
			q.start, q.end = at, at+size
			q.plain = exponent == 0 && !strings.HasPrefix(lower[at+size:], "-") // as in "two-thirds"
			numbers = append(numbers, q.numeral)
		}
		at += size
	}
	return numbers
}

// countsOne reports whether the "one" between two texts is a number, and not a pronoun.
func countsOne(before, after string) bool {
	follows := func(verb string) bool { return strings.HasSuffix(before, " "+verb+" ") }
	return slices.ContainsFunc([]string{"is", "has", "have", "only", "exactly", "just"}, follows) &&
		!strings.HasPrefix(after, " of ")
}

var aMathsSpan = lazy.Regexp(`(?s)\$\$(.+?)\$\$|\$([^$]+)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]`)

// statedFormula returns what a sentence that is a formula, or has just one, gives as its answer.
func statedFormula(s string) string {
	if !strings.ContainsAny(s, `=<>≤≥≠$\`) {
		return ""
	}
	isBare := !hasWord(normalize(s))
	if at := aMathsSpan().FindAllStringSubmatchIndex(s, 2); !isBare {
		if len(at) != 1 || strings.ContainsAny(s[:at[0][0]]+s[at[0][1]:], "0123456789") || negated(s) {
			return ""
		}
		s = clean(s[at[0][0]:at[0][1]])
	}
	formula := normalize(s)
	r, isRelation := parseRelation(formula)
	if !isRelation {
		if isBare || hasWord(formula) || isName().MatchString(formula) {
			return ""
		}
		return s
	}
	value, hasValue := r.value()
	computed, isComputed := calc.Evaluate(value)
	_, isQuantity := parseQuantity(value)
	if hasValue && (isQuantity || isComputed && !computed.Symbolic || isList(value)) {
		return lastTerm(s)
	}
	return withoutChain(s)
}

// withoutChain returns the end of a calculation such as z = 6 + i + 1 = 7 + i, and any other s as it is.
func withoutChain(s string) string {
	if strings.Count(s, "=") < 2 {
		return s
	}
	r, ok := parseRelation(normalize(s))
	if !ok || len(r.terms) < 3 || strings.Contains(s, "&") || slices.ContainsFunc(r.terms, hasWord) {
		return s
	}
	if value, hasValue := r.value(); !hasValue || isName().MatchString(value) && value[0] != '\\' { // as in a = b = c
		return s
	}
	return lastTerm(s)
}

func lastTerm(equation string) string {
	return clean(equation[strings.LastIndexByte(equation, '=')+1:])
}
