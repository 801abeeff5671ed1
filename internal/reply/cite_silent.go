package reply

import (
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/lazy"
)

// thePassages matches the ways in which a model speaks of what it was given.
const thePassages = `(?:the|these|those) (?:(?:provided|given|supplied|available|above) )?` +
	`(?:passages?|documents?|context|sources?|texts?|excerpts?|information)(?: provided| given| above| you (?:provided|gave))?` +
	`(?: \[[^\]]{1,100}\])?`

const tell = `(?:say|mention|contain|specify|provide|include|state|address|cover|give|answer|indicate|have|discuss)`

var saysSilent = lazy.Regexp(`(?i)\b(?:` +
	thePassages + ` (?:do|does)(?: not|n['’]t)(?: \w+ly)? ` + tell + `|` +
	`(?:none|neither) of ` + thePassages + ` ` + tell + `|neither passage ` + tell + `|` +
	thePassages + ` ` + tell + `s? no(?:thing)?\b|` +
	`no [^.,]{1,60} (?:mentioned|stated|specified) in ` + thePassages + `|` +
	`(?:no (?:information|mention)|(?:not|n['’]t|cannot)(?: \w+ly)? (?:mentioned|stated|specified|covered|found|provided|find)|is not)\b` +
	`[^.]{0,120}\bin (?:any of )?` + thePassages + `)|n['’]t find\b[^.]{0,120}\bin ` + thePassages)

var (
	// endsSilent matches a refusal after some working.
	endsSilent = lazy.Regexp(`(?i)(?:^|[.!?:\n\[*"] ?|\b(?:so|therefore|thus|is|that),? )the passages do not say(?: ?\[[^\]]*\])?\W*$`)
	prefaces   = lazy.Regexp(`(?i)\b(?:sorry|apolog\w+|unfortunately|i(?: have)? (?:looked|checked|searched))\b`)
	givesFact  = lazy.Regexp(`[\d\[【]`)
	// isNoAnswer matches what a refusal goes on to say: what the passages are about, or whom to ask.
	isNoAnswer       = lazy.Regexp(`(?i)\b(?:they|it|passages?) only\b|^they (?:cover|discuss|describe|are about)|^please\b`)
	saysMust         = lazy.Regexp(`(?i)(?:not|n['’]t) have to\b`)
	factThenCitation = lazy.Regexp(`\S+ \S+ \S+ ?[\[【]`)
	// speaksOfSaying matches a remark on a text, which "The context does not have a deadline" need not be.
	speaksOfSaying = lazy.Regexp(`(?i)^(\S+ ){0,6}(passages?|say|mention|specify|state|information)\b[^,;]*(, ?\[[^\]]*\])*\W*$`)
	saysYet        = lazy.Regexp(`(?i)\b(?:but|however|although|though|so)\b`)
)

// SaysNotInPassages reports whether a reply comes down to saying that the passages hold no answer.
// One that also answers a part does not.
func SaysNotInPassages(reply string) bool {
	if endsSilent().MatchString(reply[max(0, len(reply)-300):]) {
		return true
	}
	sentences := slices.Collect(answer.Sentences(reply))
	at := slices.IndexFunc(sentences, func(s string) bool { return saysSilent().MatchString(s) || !prefaces().MatchString(s) })
	if at < 0 || !saysSilent().MatchString(sentences[at]) {
		return false
	}
	// Words that are given a source are a fact, even if they speak of a context or a document.
	match := saysSilent().FindStringIndex(sentences[at])
	before, after := sentences[at][:match[0]], sentences[at][match[1]:]
	isOfSaying := speaksOfSaying().MatchString(sentences[at][match[0]:])
	if factThenCitation().MatchString(before) || !isOfSaying && factThenCitation().MatchString(after) || saysMust().MatchString(sentences[at]) {
		return false
	}
	rest := sentences[at+1:]
	if yet := saysYet().FindStringIndex(sentences[at]); yet != nil {
		rest = append(rest, strings.TrimSpace(sentences[at][yet[1]:]))
	}
	return !slices.ContainsFunc(rest, func(s string) bool { return givesFact().MatchString(s) && !isNoAnswer().MatchString(s) })
}
