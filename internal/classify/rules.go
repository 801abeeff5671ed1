package classify

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/reply"
	"github.com/reasoning/reasoning/internal/textutil"
)

// A Task is what the rules know of one.
type Task struct {
	Question               string
	HasFormat, HasPassages bool
	// NeedsConfidence is set if the answer will be held to a threshold, which takes a short one.
	NeedsConfidence bool
}

// A Class is what the rules make of a task. The fields mean what those of reasoning.Class do.
type Class struct {
	Level                                                  string
	Dependent, Explore, ShortAnswer, Computable, FreeReply bool
	Why                                                    string
}

// The levels.
const (
	Simple    = "simple"
	Moderate  = "moderate"
	Complex   = "complex"
	Ambiguous = "ambiguous"
)

// These rules read the question in lower case, and sort the problems that [Request.IsProblem] has found.
var (
	saysGreeting = lazy.Regexp(
		`^(hi|hello|hey|thanks|thank you|good (morning|afternoon|evening)|bye|goodbye|ok|okay|how are you|你好|` +
			`谢谢)([ ,!.?]+(there|again|a lot|so much|how are you))*[ ,!.?]*$`)
	saysSum = lazy.Regexp(
		`^((what is|what's|calculate|compute|evaluate|how much is):? *)?([-+*/x×÷^().,%$= \d]|plus|minus|` +
			`times|divided by)*\d([-+*/x×÷^().,%$= \d]|plus|minus|times|divided by)*\??$`)
	saysLookup = lazy.Regexp(
		`^(what(?:'s| is| are| was| were| year| colou?r| language| country| city| does .* (mean|stand for))|` +
			`which (country|city|planet|element|year|river|ocean|continent|language|animal)|who|when|where|` +
			`how (do you (say|spell)|tall|high|old is|many \w+ (are (there )?in|does an?|do))|define|translate|` +
			`name (the|an?)|spell)\b`)
	saysReasoning = lazy.Regexp(
		`\b(why|explain|if|how (do|does|can|would|should) [^y]|difference|suppose|given|assum\w+|unless|than|` +
			`probability|solve|implications?|best|before|after|next)\b`)
	saysDependent = lazy.Regexp(
		`\b(first(ly)?,? (find|compute|calculate|work out|determine|identify|list|convert)\b.*\bthen|` +
			`then use|using (that|this|the result)|based on (that|this|the result)|use (that|this|the) (result|` +
			`answer|number))\b`)
	anotherQuestion = lazy.Regexp(`,? and (what|which|who|when|where|how|why) `)
	aQuote          = lazy.Regexp("(?s)```.*?```|\"[^\"\n]{12,}\"")
	saysPuzzle      = lazy.Regexp(`\b(game of 24|24 game|` +
		`(solve|here is|here's) (an?|this|the( following)?)( [\w-]+){0,2} ` +
		`(puzzle|sudoku|crossword)( *([.:!?\n]|$)| by | for me))|^(\w+ )?(puzzle|sudoku):`)
	// saysTarget and saysUse together make a game like that of 24.
	saysTarget = lazy.Regexp(
		`\b(make|reach|get|obtain|equals?) (exactly |to )?\d+( *([.,:?!]|$)| (from|using|with|out of|by) )`)
	saysUse = lazy.Regexp(
		`\b(use|using|combine|from)( only)?( each of)?( the| these)?( numbers)?:? \d+(,? \d+)+,?( and)? \d+`)
	saysRiddle = lazy.Regexp(`\b(riddle|trick question|brain ?teaser|ambiguous)\b`)
)

// ByRules classifies a task by its wording and shape.
func ByRules(task Task) Class {
	whole := Read(task.Question)
	c := Class{Level: Moderate}
	isProblem, why := whole.IsProblem()
	isComputable := whole.IsComputable(task.HasFormat)
	if isComputable && !isProblem {
		isProblem, why = true, "it reads like something to compute"
	}
	if task.HasFormat {
		isProblem, why = true, "its answer has a format"
	}
	// Options hold numbers and words that say nothing of how hard the question is.
	stem := whole.Text
	if at := whole.Options(); at > 0 {
		stem = stem[:at]
	}
	q := readQuestion(stem)
	if q.has(saysTarget()) && q.has(saysUse()) && q.words <= 40 && !whole.AsksForText() {
		isProblem = true
	}

	switch {
	case !isProblem && q.has(saysGreeting()):
		c.Level, c.FreeReply, c.Why = Simple, true, "a greeting"
	case task.HasPassages && !task.HasFormat && whole.Options() < 0 && q.numbers < 2:
		c.FreeReply, c.Why = true, "a question to the passages"
	case !isProblem && isOneFact(q):
		c.Level, c.ShortAnswer, c.Why = Simple, true, "a short factual question"
	case isProblem && !task.HasFormat && !task.NeedsConfidence && workingModel(whole.FeaturesOfClosing()) > 0:
		c.FreeReply, c.Why = true, "it asks to see the working"
	case !isProblem:
		c.FreeReply, c.Why = true, why
	default:
		c.ShortAnswer, c.Why = true, why
		c.gradeProblem(q)
		c.Computable = isComputable && c.Level != Simple
	}
	c.Why = "rules: " + c.Why
	return c
}

var saysOneFact = lazy.Regexp(`^(what(?:'s| is| was) the (capital|name|currency|population|symbol|chemical)|` +
	`(what|which) (year|colou?r|language|country|city|planet|element|river|ocean|continent)|` +
	`who (is|was|wrote|painted|invented|discovered)|when (did|was|is)|where (is|was) [^m]|how many \w+ (does|do) an?)`)

func isOneFact(q question) bool { return q.isLookup() && q.has(saysOneFact()) }

func isSearch(q question) bool {
	asksForAmount := strings.Contains(q.text, "how many") || strings.Contains(q.text, "how much")
	return !asksForAmount && (q.has(saysPuzzle()) || q.has(saysTarget()) && q.has(saysUse()))
}

// gradeProblem says what kind of problem q is, if it is no plain one.
func (c *Class) gradeProblem(q question) {
	switch {
	case q.has(saysSum()) && q.numbers <= 2 && len(strings.Map(keepDigit, q.text)) <= 4:
		c.Level, c.Why = Simple, "one small operation"
	case isOneFact(q):
		c.Level, c.Why = Simple, "a short factual question"
	case q.has(saysRiddle()):
		c.Level, c.Why = Ambiguous, "it "+q.quote(saysRiddle())
	case isSearch(q):
		c.Level, c.Explore, c.Why = Complex, true, "a puzzle that takes a search"
	case q.has(saysDependent()):
		c.Dependent, c.Why = true, "its parts build on each other"
	case q.words > 150 && q.numbers > 7:
		c.Level = Complex
		c.Why = "a long problem: " + textutil.Count(q.words, "word") + ", " + textutil.Count(q.numbers, "number")
	case q.numbers >= 2 && q.words > 8:
		c.Why = "a word problem with " + textutil.Count(q.numbers, "number")
	}
}

// A question is what the rules see of one.
type question struct {
	text                      string // in lower case, without what it quotes
	words, numbers, questions int
}

func readQuestion(stem string) question {
	whole := strings.ToLower(strings.TrimSpace(textutil.Clip(stem, 4000)))
	// Quoted text and code are what the question is about, not how it is asked.
	text := aQuote().ReplaceAllString(whole, "…")
	marks := strings.Count(text, "?") + strings.Count(text, "？")
	return question{
		text:      text,
		words:     len(strings.Fields(whole)),
		numbers:   reply.CountQuantities(text, 20),
		questions: marks + len(anotherQuestion().FindAllStringIndex(text, 2)),
	}
}

func (q question) has(rule *regexp.Regexp) bool { return rule.MatchString(q.text) }

// quote gives a rule's match as a reason.
func (q question) quote(rule *regexp.Regexp) string {
	return fmt.Sprintf("says %q", rule.FindString(q.text))
}

func (q question) isLookup() bool {
	oneLine := q.words <= 16 && q.questions <= 1 && !strings.Contains(q.text, ". ") && !strings.Contains(q.text, "\n")
	return oneLine && q.numbers < 2 && q.has(saysLookup()) && !q.has(saysReasoning())
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}
