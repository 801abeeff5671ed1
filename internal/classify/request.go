package classify

import (
	"slices"
	"strings"
	"sync"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file tells a problem, which has one answer that could be checked, from a
// request whose reply is the product: writing, code, advice, a translation or chat.
//
// A few rules decide where the form of a request leaves no doubt, and a logistic regression
// decides the rest. scripts/fitrequests fits its weights; docs/figures.md has the data.

// A Request is a user's message, taken apart.
type Request struct {
	// Text is in lower case. Of a long message it has the two ends.
	Text string
	// Opening and Closing are its first and last sentence. What is asked for nearly always
	// stands in one of them, and the text that it is about in between.
	Opening, Closing string
	second           string // the sentence after Opening, as in "Here is my essay. Shorten it."

	// Several rules and models ask for these, and each takes passes over Text.
	features func() []string
	options  func() int
}

var (
	aCodeBlock  = lazy.Regexp("(?s)```.*?(```|$)")
	aDrawing    = lazy.Regexp(`(?s)\[asy\].*?\[/asy\]`)
	sentenceGap = lazy.Regexp(`[.!?:]["”')]?\s+|[\n。！？：]\s*`)
)

// Read takes a message apart.
func Read(message string) Request {
	text := strings.ToLower(textutil.Clip(message, 4000))
	text = aCodeBlock().ReplaceAllString(text, "\n```\n")
	text = strings.TrimSpace(aDrawing().ReplaceAllString(text, " "))
	r := Request{Text: text, Opening: text, Closing: text}
	if gaps := sentenceGap().FindAllStringIndex(text, -1); gaps != nil {
		r.Opening = strings.TrimSpace(text[:gaps[0][1]])
		if len(gaps) > 1 {
			r.second = text[gaps[0][1]:gaps[1][1]]
		}
		if gaps[len(gaps)-1][1] == len(text) {
			gaps = gaps[:len(gaps)-1]
		}
		if len(gaps) > 0 {
			r.Closing = text[gaps[len(gaps)-1][1]:]
		}
	}
	r.options = sync.OnceValue(r.findOptions)
	r.features = sync.OnceValue(r.findFeatures)
	return r
}

var (
	// worksOnText matches an order to do something to a text, whatever that text is.
	worksOnText = lazy.Regexp(orderOpening +
		`(translate|summari[sz]e|rewrite|rephrase|paraphrase|proofread|reword|edit|shorten|tl;?dr|` +
		`polish (up|this|it|my|the)|(fix|correct|check|improve) (the|my|any) (grammar|spelling|wording|typos?)|` +
		`(convert|put|turn) (this|it|the following) (in|to|into) [a-z]+ ?[:.]|` +
		`(reply|respond) to|continue (the|this|my) (story|text|poem|dialogue)|` +
		`how do (you|i) say|what does (["'“].*|\pL+) (mean|stand for)|what(['’]s| is) ["'“].*["'”] in \pL+|` +
		`übersetze\w*|fasse|tradu\w+|résume\w*|resume|riassumi|vertaal|przetłumacz|dịch|terjemahkan|переведи\pL*)([^\pL]|$)|` +
		`^(请|帮我)*(把|将)?.{0,12}(翻译|总结|改写|润色)|(翻訳|要約)して|(번역|요약)해`)
	// ordersWriting matches an order for a new text, unless that is one of writtenAnswer.
	ordersWriting = lazy.Regexp(orderOpening + `((write|draft|compose)( me| us)? (an?|some) |` +
		`(suggest|give me|come up with) (an?|some) (\w+ )?(title|headline|slogan|question|joke|riddle)s?\b)`)
	writtenAnswer = lazy.Regexp(
		` an? (\w+ )?(equation|expression|fraction|decimal|ratio|formula|number|integer|inequality|polynomial)\b`)
	// movesFigure matches the translating that geometry does.
	movesFigure = lazy.Regexp(`translate the (point|graph|triangle|vector|parabola)\b`)

	letteredOption = lazy.Regexp(`(?m)(^|\s)\(?[a-e]\) \S`)
	optionsHeading = lazy.Regexp(`(?m)^(options|choices|answer choices):\s*$`)
	// A formula, with at most a few words before it.
	aFormula   = lazy.Regexp(`^([a-z' ]{0,24}:? )?` + formulaPart + `*(true|false|\d)(is|` + formulaPart + `)*\??$`)
	anOperator = lazy.Regexp(
		`(\d|\)) *([-+*/x×÷^]|plus|minus|times|divided by) *[-(\d]|(true|false|\)) (and|or) |not (true|false|\()`)
)

const orderOpening = `^\W*((please|kindly|now|can you|could you|help me|bitte|por favor),? )*`

const formulaPart = `(true|false|not|and|or|plus|minus|times|divided by|[-+*/x×÷^().,%$= \d])`

// Options returns where a list of answers to choose from begins in r.Text, or -1.
func (r Request) Options() int { return r.options() }

func (r Request) findOptions() int {
	if heading := optionsHeading().FindStringIndex(r.Text); heading != nil {
		return heading[0]
	}
	if letters := letteredOption().FindAllStringIndex(r.Text, 3); len(letters) == 3 {
		return letters[0][0]
	}
	return -1
}

// AsksForText reports whether r plainly asks for a text: one to be written, translated,
// summarised or rewritten.
func (r Request) AsksForText() bool {
	isAboutText := func(sentence string) bool {
		return worksOnText().MatchString(sentence) && !movesFigure().MatchString(sentence)
	}
	return r.OrdersWriting() || slices.ContainsFunc([]string{r.Opening, r.second, r.Closing}, isAboutText)
}

// OrdersWriting reports whether r plainly asks for a new text.
func (r Request) OrdersWriting() bool {
	return ordersWriting().MatchString(r.Opening) && !writtenAnswer().MatchString(r.Opening)
}

// IsQuestion reports whether r ends in a question mark.
func (r Request) IsQuestion() bool {
	return strings.HasSuffix(r.Text, "?") || strings.HasSuffix(r.Text, "？")
}

// IsProblem reports whether r has one answer that could be checked, and why it thinks so.
func (r Request) IsProblem() (is bool, why string) {
	switch {
	case r.AsksForText():
		return false, "it asks for a text, or for work on one"
	case optionsHeading().MatchString(r.Text):
		return true, "it lists options"
	case aFormula().MatchString(r.Text) && anOperator().MatchString(r.Text):
		return true, "it is a formula"
	}
	if problemModel(r.Features()) > 0 {
		return true, "it reads like a problem with one answer"
	}
	return false, "it reads like a request for a reply"
}

// NeedsWorking reports whether r is a problem, or something to compute.
func (r Request) NeedsWorking() bool {
	isProblem, _ := r.IsProblem()
	return isProblem || r.IsComputable(false)
}

// The thresholds are not at even odds, since the mistakes differ in cost. They were chosen by cross-validation.
const (
	// A problem that is screened out only gets a chain of thought or the bare call.
	screenLogOdds = 0.25
	// A request with no number, quotation or list seldom has anything to compute with.
	screenLogOddsWithNoData = 2
	// A program is nearly as good as a chain at a word problem, and a chain is far worse at computing.
	computableLogOdds = -1
)

// IsComputable reports whether r is better solved by a program than in prose. A question with options never is:
// a model's program often picks the wrong option for a right value.
func (r Request) IsComputable(hasFormat bool) bool {
	if r.AsksForText() || r.Options() >= 0 {
		return false
	}
	features := r.FeaturesWithShape()
	least := screenLogOdds
	if !strings.ContainsAny(r.Text, `0123456789"“«「:`) {
		least = screenLogOddsWithNoData
	}
	return (hasFormat || screenModel(features) > least) && computableModel(features) > computableLogOdds
}
