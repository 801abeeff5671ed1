package classify

import "regexp"

// Each of these matches a whole request, so that nothing else is asked for beside it.
var (
	// A program sorts by character codes, which misplace every letter with an accent.
	sortsWords = regexp.MustCompile(orderOpening +
		`(alphabeti[sz]e( \pL+){0,3}|(sort|order|arrange|put)( \pL+){0,3} (alphabetically|in(to)? alphabetical order)):` +
		`([^.!?[:^ascii:]]|\.[!-~])+\.?$`)
	countsOneLetter = regexp.MustCompile(countOpening +
		`(times (does |is )?the letter ` + quotedOrNot + `|["'‘“]?\pL["'’”]?['’]s) ` + inside + `(the word )?` + quotedOrNot + `[.?]?$`)
	// The word must be named as one: the vowels "in English" are not those of "English".
	countsLetters = regexp.MustCompile(countOpening +
		`(letters|vowels|consonants) ` + inside + `(the word ` + quotedOrNot + `|["'‘“]\pL+["'’”])[.?]?$`)
)

const (
	countOpening = orderOpening + `(how many|count the( number of)?) `
	inside       = `((are|are there|appears?|occurs?) )?in `
	quotedOrNot  = `["'‘“]?\pL+["'’”]?`
)

// WorksOnLetters reports whether r asks only to sort a list by the alphabet, or to count letters
// in a word. A model reads tokens and not letters, so it is poor at both.
func (r Request) WorksOnLetters() bool {
	return sortsWords.MatchString(r.Text) || countsOneLetter.MatchString(r.Text) || countsLetters.MatchString(r.Text)
}
