package reasoning

import (
	"regexp"
	"strings"

	"github.com/reasoning/reasoning/internal/plain"
	"github.com/reasoning/reasoning/internal/request"
)

// These are the rules of RuleClassifier in version 2 of the defaults. They sort the
// problems that package request has told from other requests.
var (
	saysPuzzle = regexp.MustCompile(`\b(game of 24|24 game|` +
		`(solve|here is|here's) (an?|this|the( following)?)( [\w-]+){0,2} ` +
		`(puzzle|sudoku|crossword)( *([.:!?\n]|$)| by | for me))|^(\w+ )?(puzzle|sudoku):`)
	// saysTarget and saysUse together make a game like that of 24.
	saysTarget = regexp.MustCompile(
		`\b(make|reach|get|obtain|equals?) (exactly |to )?\d+( *([.,:?!]|$)| (from|using|with|out of|by) )`)
	saysUse = regexp.MustCompile(
		`\b(use|using|combine|from)( only)?( each of)?( the| these)?( numbers)?:? \d+(,? \d+)+,?( and)? \d+`)
	saysRiddle = regexp.MustCompile(`\b(riddle|trick question|brain ?teaser|ambiguous)\b`)
)

func classifyV2(task Task) Class {
	whole := request.Read(task.Question)
	c := Class{Level: LevelModerate, HighStakes: task.HighStakes, NeedsTools: len(task.Tools) > 0}
	isProblem, why := whole.IsProblem()
	if !task.Format.IsZero() {
		isProblem, why = true, "its answer has a format"
	}
	// Options hold numbers and words that say nothing of how hard the question is.
	stem := whole.Text
	if at := whole.Options(); at > 0 {
		stem = stem[:at]
	}
	q := readQuestion(stem)
	if q.has(saysTarget) && q.has(saysUse) && q.words <= 40 && !whole.AsksForText() {
		isProblem = true
	}

	switch {
	case !isProblem && q.has(saysGreeting):
		c.Level, c.FreeReply, c.Why = LevelSimple, true, "a greeting"
	case len(task.Passages) > 0 && task.Format.IsZero() && whole.Options() < 0 && q.numbers < 2:
		c.FreeReply, c.Why = true, "a question to the passages"
	case !isProblem && isOneFact(q):
		c.Level, c.ShortAnswer, c.Why = LevelSimple, true, "a short factual question"
	case !isProblem:
		c.FreeReply, c.Why = true, why
	default:
		c.ShortAnswer, c.Why = true, why
		c.gradeProblem(q)
	}
	c.Why = "rules: " + c.Why
	return c
}

var saysOneFact = regexp.MustCompile(`^(what(?:'s| is| was) the (capital|name|currency|population|symbol|chemical)|` +
	`(what|which) (year|colou?r|language|country|city|planet|element|river|ocean|continent)|` +
	`who (is|was|wrote|painted|invented|discovered)|when (did|was|is)|where (is|was) [^m]|how many \w+ (does|do) an?)`)

func isOneFact(q asked) bool { return q.isLookup() && q.has(saysOneFact) }

func isSearch(q asked) bool {
	asksForAmount := strings.Contains(q.text, "how many") || strings.Contains(q.text, "how much")
	return !asksForAmount && (q.has(saysPuzzle) || q.has(saysTarget) && q.has(saysUse))
}

// gradeProblem says what kind of problem q is, if it is no plain one.
func (c *Class) gradeProblem(q asked) {
	switch {
	case q.has(saysSum) && q.numbers <= 2 && len(strings.Map(keepDigit, q.text)) <= 4:
		c.Level, c.Why = LevelSimple, "one small operation"
	case isOneFact(q):
		c.Level, c.Why = LevelSimple, "a short factual question"
	case q.has(saysRiddle):
		c.Level, c.Why = LevelAmbiguous, "it "+q.quote(saysRiddle)
	case isSearch(q):
		c.Level, c.Explore, c.Why = LevelComplex, true, "a puzzle that takes a search"
	case q.has(saysDependent):
		c.Dependent, c.Why = true, "its parts build on each other"
	case q.words > 150 && q.numbers > 7:
		c.Level = LevelComplex
		c.Why = "a long problem: " + plain.Count(q.words, "word") + ", " + plain.Count(q.numbers, "number")
	case q.numbers >= 2 && q.words > 8:
		c.Why = "a word problem with " + plain.Count(q.numbers, "number")
	}
}
