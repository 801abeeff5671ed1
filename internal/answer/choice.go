package answer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// An Option is one of a fixed set of answers.
type Option struct {
	Name   string // as the user wrote it
	letter byte   // or 0
	text   string // folded; "" if the option is only a letter
}

// HasLetterAndText reports whether o is written as "A) red" is.
func (o Option) HasLetterAndText() bool {
	letter, _ := leadingLetter(o.Name, true)
	return letter != 0 && letter == o.letter && o.text != "" && o.text != fold(o.Name)
}

// Options reads a list such as "A", "B"; or "red", "green"; or "A) red",
// "B) green". Options without letters of their own are lettered in order.
func Options(names []string) []Option {
	options := make([]Option, len(names))
	lettered := true
	for i, name := range names {
		letter, rest := leadingLetter(strings.TrimSpace(name), true)
		options[i] = Option{name, letter, fold(strings.TrimLeft(rest, ".:) "))}
		lettered = lettered && letter != 0 && (rest == "" || rest[0] != ' ' || name[0] == '(')
	}
	if !lettered {
		clash := slices.ContainsFunc(names, func(n string) bool { return len(n) == 1 && textutil.IsLetter(n[0]) })
		for i, name := range names {
			if options[i] = (Option{Name: name, text: fold(name)}); i < 26 && !clash {
				options[i].letter = byte('A' + i)
			}
		}
	}
	return options
}

// ShownIn returns s without the letters that [Options] has given, unless one of the texts shows them.
func (s *Spec) ShownIn(texts ...string) *Spec {
	first := s.Options[0]
	if hasOwn := first.text != fold(first.Name); hasOwn || first.letter == 0 {
		return s
	}
	if slices.ContainsFunc(texts, showsLetters().MatchString) {
		return s
	}
	unlettered := *s
	unlettered.Options = slices.Clone(s.Options)
	for i := range unlettered.Options {
		unlettered.Options[i].letter = 0
	}
	return &unlettered
}

var showsLetters = lazy.Regexp(`(?is)(^|[\s(])a[).:] .*[\s(]b[).:] `)

// leadingLetter reads "B", "(B)", "B.", "option B" and the like from the start of s.
func leadingLetter(s string, anyCase bool) (letter byte, rest string) {
	s = strings.TrimLeft(s, "*_$ ")
	head := lowerASCII(s[:min(len(s), 12)])
	after, named := textutil.CutAny(head, "option ", "choice ", "letter ", "选项", "选")
	s, opened := textutil.CutAny(strings.TrimLeft(s[len(head)-len(after):], "*_$ "), "(", "[", "（", "【", `\text{`, "{")
	if s == "" || !textutil.IsLetter(s[0]) || len(s) > 1 && (isAlnum(s[1]) || strings.IndexByte("'-+/^=_", s[1]) >= 0) {
		return 0, ""
	}
	letter, rest = s[0], s[1:]
	if opened {
		var closed bool
		if rest, closed = textutil.CutAny(rest, ")", "]", "）", "】", "}"); !closed && rest != "" {
			return 0, ""
		}
	}
	rest = strings.TrimLeft(rest, "*$")
	if len(rest) > 1 && rest[0] == '.' && textutil.IsLetter(rest[1]) && len(rest) > 2 && rest[2] == '.' { // "e.g."
		return 0, ""
	}
	if !opened && !named && len(rest) > 1 && rest[0] == ' ' && isAlnum(rest[1]) && strings.IndexByte("AaIi", letter) >= 0 {
		// An article or a pronoun, unless the next word cannot follow one.
		if _, ok := textutil.CutAny(rest, " because", " since", " is ", " as ", " and ", " or ", " which", " seems"); !ok {
			return 0, ""
		}
	}
	if letter >= 'a' && !opened && !named && !anyCase && strings.Trim(rest, ".) ") != "" {
		return 0, ""
	}
	return letter &^ 0x20, rest
}

func byLetter(letter byte, options []Option) string {
	for _, o := range options {
		if letter != 0 && o.letter == letter {
			return o.Name
		}
	}
	return ""
}

// byText returns the option that s is, word for word.
func byText(s string, options []Option) string {
	if len(s) > 4*maxShort {
		return ""
	}
	folded := ""
	for _, o := range options {
		if s == o.Name {
			return o.Name
		}
	}
	for _, o := range options {
		if o.text == "" {
			continue
		}
		if folded == "" {
			folded = fold(s)
		}
		if o.text == folded || textutil.IsDigit(o.text[0]) && sameValue(o.text, s, 0) {
			return o.Name
		}
	}
	var alike []string // but for what joins their words, as "Non toxic" and non-toxic are
	if words := wordJoints.Replace(folded); folded != "" && !strings.ContainsAny(folded, "0123456789") {
		for _, o := range options {
			if wordJoints.Replace(o.text) == words {
				alike = append(alike, o.Name)
			}
		}
	}
	name, _ := only(alike, false)
	return name
}

var wordJoints = strings.NewReplacer("-", " ", "_", " ")

// choiceIn returns the one option that a phrase picks.
func choiceIn(s string, options []Option) (string, verdict) {
	s = narrow(s)
	if name, v := affirmed(s, options); v != skip {
		return name, v
	}
	if at := ruledOut().FindStringIndex(s[:min(len(s), 4*maxShort)]); at != nil && at[0] > 0 {
		s = s[:at[0]]
	}
	if len(s) > 3 && s[0] == '(' && s[2] == ',' { // "(A, B)"
		s = s[1:]
	}
	if letter, rest := leadingLetter(s, false); letter != 0 {
		name := byLetter(letter, options)
		second, _ := textutil.CutAny(textutil.TrimBlanks(rest), "、", ",", "，", "/", "&")
		second, _ = textutil.CutAny(textutil.TrimBlanks(second), "and ", "or ", "和", "或")
		if other, tail := leadingLetter(second, false); other != letter && byLetter(other, options) != "" && len(second) < len(textutil.TrimBlanks(rest)) && !negated(tail) {
			return "", conflict
		}
		if other := byText(clean(strings.TrimLeft(rest, ".:) ")), options); name != "" && other != "" && other != name {
			return "", conflict // the letter of one option and the text of another
		}
		if next := string(letter + 1); strings.HasPrefix(rest, ".") && strings.Contains(rest, " "+next+". ") && byLetter(letter+1, options) != "" {
			return "", conflict // it lists the options
		}
		if name != "" && !negated(rest[:min(len(rest), 14)]) {
			return name, found
		}
	}
	if len(s) > 1 && len(s) <= len(options) && !strings.ContainsFunc(s, func(r rune) bool { return r > 'Z' || byLetter(byte(r), options) == "" }) {
		return "", conflict // "ACD"
	}
	if len(s) > 4*maxShort {
		return "", skip
	}
	lettered := lettersNamed(s, options)
	name, v := only(append(textsNamed(s, options), lettered...), negated(s))
	if v == found && lettered == nil && !standsApart(s, name, options) {
		return "", skip
	}
	return name, v
}

// slotEdge matches what sets a value apart from the sentence around it.
var slotEdge = lazy.Regexp(`[:：,;，；(（]| [-–—] | (is|are|was|be|as|because|since) |是`)

// standsApart reports whether s gives an option as a value by itself. One that merely occurs in it
// may be part of a longer word, or be denied in words that no list has. One that a single word follows,
// as in "Toxic: no", is a key and not a value.
func standsApart(s, name string, options []Option) bool {
	parts := slotEdge().Split(s, -1)
	if len(parts) == 2 && len(strings.Fields(parts[1])) == 1 && !strings.ContainsAny(s, "(（0123456789") {
		parts = parts[1:]
	}
	return slices.ContainsFunc(parts, func(part string) bool { return byText(clean(part), options) == name })
}

var (
	// ruledOut matches the start of what a choice is set against.
	ruledOut = lazy.Regexp(`(,| and| but| -|;) not |\(not |,? (rather than|instead of) `)
	aClause  = lazy.Regexp(`[;,] (but |so |and |while )?| (but|while|whereas) `)
	affirms  = lazy.Regexp(`^ is (the )?(right|correct|best|true)( (one|answer|option|choice))?\W*$`)
)

// affirmed returns the one option that a clause of s calls right, whatever it says of others.
func affirmed(s string, options []Option) (string, verdict) {
	if len(s) > maxShort || !strings.Contains(s, " is ") {
		return "", skip
	}
	var names []string
	for i, clause := range aClause().Split(s, -1) {
		letter, rest := leadingLetter(clause, false)
		if i == 0 && letter != 0 && !strings.HasPrefix(rest, " is ") {
			return "", skip // it opens with its choice
		}
		if name := byLetter(letter, options); name != "" && affirms().MatchString(rest) {
			names = append(names, name)
		}
	}
	return only(names, false)
}

func only(names []string, negated bool) (string, verdict) {
	slices.Sort(names)
	switch names = slices.Compact(names); {
	case len(names) == 1 && !negated:
		return names[0], found
	case len(names) == 0:
		return "", skip
	}
	return "", conflict
}

// lettersNamed returns the options that s names by a letter that cannot be a word.
func lettersNamed(s string, options []Option) (names []string) {
	lower := lowerASCII(s)
	for i := range len(s) {
		if s[i]-'A' >= 26 || i > 0 && isAlnum(s[i-1]) || i+1 < len(s) && isAlnum(s[i+1]) {
			continue
		}
		before, after := strings.TrimRight(lower[max(0, i-12):i], "* "), strings.TrimLeft(s[i+1:], "*")
		named := slices.ContainsFunc([]string{"option", "choice", "choose", "pick", "select", "go with", "going with", "opt for", "vote for", "选", "选项", "选择"}, func(w string) bool { return strings.HasSuffix(before, w) })
		bracketed := strings.HasPrefix(after, ")") && (len(before) < 2 || !isAlnum(before[len(before)-2]) || before[len(before)-1] != '(')
		ends := after == "" && (strings.HasSuffix(before, " is") || strings.HasSuffix(before, " to be") || strings.HasSuffix(before, ":") || strings.HasSuffix(before, "是"))
		if name := byLetter(s[i], options); name != "" && (named || bracketed || ends || strings.HasPrefix(after, "选项")) {
			names = append(names, name)
		}
	}
	return names
}

// textsNamed returns the options whose text occurs in s.
func textsNamed(s string, options []Option) (names []string) {
	// The longest text first, so that "very good" is not also "good".
	folded := ""
	for _, o := range slices.SortedStableFunc(slices.Values(options), func(a, b Option) int { return len(b.text) - len(a.text) }) {
		if o.text == "" {
			break
		}
		if folded == "" {
			folded = fold(s) + " "
		}
		each(folded, o.text, func(at int) {
			if end := at + len(o.text); folded[at] != 0 && wordEdge(folded[:at], folded[end:]) {
				names = append(names, o.Name)
				folded = folded[:at] + strings.Repeat("\x00", len(o.text)) + folded[end:]
			}
		})
	}
	return names
}

func wordEdge(before, after string) bool {
	inWord := func(r rune) bool {
		return (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_') && !unicode.Is(unicode.Han, r)
	}
	b, _ := utf8.DecodeLastRuneInString(before)
	a, _ := utf8.DecodeRuneInString(after)
	decimal := len(after) > 1 && (a == '.' || a == ',') && textutil.IsDigit(after[1]) || b == '.' && len(before) > 1 && textutil.IsDigit(before[len(before)-2])
	return !inWord(b) && !inWord(a) && !decimal
}

// leading returns the answer that a reply opens with, before it explains.
func leading(text string, spec *Spec) string {
	line, rest, _ := strings.Cut(text[:min(len(text), 4*maxShort)], "\n")
	if spec.Kind == YesNo {
		line = strings.TrimLeft(line, "*_")
		if i := strings.IndexAny(line+".", ",.!:;*—，。"); i > 0 {
			return truth(line[:i])
		}
		return ""
	}
	if next, _ := leadingLetter(strings.TrimSpace(rest), false); next != 0 {
		return "" // it lists the options
	}
	if letter, after := leadingLetter(line, false); letter != 0 && (after == "" || after[0] != ' ' || line[0] == '(') {
		name, _ := choiceIn(clean(line), spec.Options)
		return name
	}
	return byText(clean(line[:sentenceEnd(line)]), spec.Options)
}

// truth returns "yes" or "no" for a word that means one of them.
func truth(word string) string {
	if len(word) > 12 {
		return ""
	}
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "yes", "true", "yep", "yeah", "是", "是的", "对", "ja", "oui", "sí":
		return "yes"
	case "no", "false", "nope", "否", "不是", "不", "不对", "nein", "non":
		return "no"
	}
	return ""
}

func yesNoIn(s string) (string, verdict) {
	switch lowerASCII(s[:min(len(s), 12)]) {
	case "correct", "y", "正确":
		return "yes", found
	case "incorrect", "n", "错误":
		return "no", found
	}
	if answer := leading(s, &Spec{Kind: YesNo}); answer != "" {
		return answer, found
	}
	var answers []string
	words := strings.Fields(lowerASCII(s[:min(len(s), 4*maxShort)]))
	for i, word := range words {
		bare := strings.Trim(word, `*_"'().,;:!`)
		answer := truth(bare)
		// In "no reason" and "a false start" the word describes the next one.
		describes := bare != "yes" && strings.HasSuffix(word, bare) && i+1 < len(words) &&
			!slices.Contains([]string{"because", "since", "as", "or", "and", "that", "-"}, words[i+1])
		if answer == "" || describes {
			continue
		}
		if i > 0 && (words[i-1] == "not" || strings.HasSuffix(words[i-1], "n't")) {
			if bare != "true" {
				return "", conflict
			}
			answer = "no"
		}
		answers = append(answers, answer)
	}
	return only(answers, false)
}

// OptionWith returns the one option that has part among its words, as "(E) blue ball" has "blue".
// A number is no such part, since 5 is not "5 to 10".
func OptionWith(part string, names []string) (name string, ok bool) {
	part = fold(part)
	if len(part) > maxShort || utf8.RuneCountInString(part) < 2 || strings.ContainsAny(part, "0123456789") {
		return "", false
	}
	var with []string
	for _, o := range Options(names) {
		each(o.text, part, func(at int) {
			if before := o.text[:at]; wordEdge(before, o.text[at+len(part):]) && !negated(before) {
				with = append(with, o.Name)
			}
		})
	}
	name, v := only(with, false)
	return name, v == found
}
