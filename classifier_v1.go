package reasoning

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/reasoning/reasoning/internal/arith"
	"github.com/reasoning/reasoning/internal/document"
	"github.com/reasoning/reasoning/internal/plain"
)

// These are the rules of RuleClassifier in version 1 of the defaults. They read the question in lower case.
var (
	saysGreeting = regexp.MustCompile(
		`^(hi|hello|hey|thanks|thank you|good (morning|afternoon|evening)|bye|goodbye|ok|okay|how are you|你好|` +
			`谢谢)([ ,!.?]+(there|again|a lot|so much|how are you))*[ ,!.?]*$`)
	saysSum = regexp.MustCompile(
		`^((what is|what's|calculate|compute|evaluate|how much is):? *)?([-+*/x×÷^().,%$= \d]|plus|minus|` +
			`times|divided by)*\d([-+*/x×÷^().,%$= \d]|plus|minus|times|divided by)*\??$`)
	saysLookup = regexp.MustCompile(
		`^(what(?:'s| is| are| was| were| year| colou?r| language| country| city| does .* (mean|stand for))|` +
			`which (country|city|planet|element|year|river|ocean|continent|language|animal)|who|when|where|` +
			`how (do you (say|spell)|tall|high|old is|many \w+ (are (there )?in|does an?|do))|define|translate|` +
			`name (the|an?)|spell)\b`)
	saysReasoning = regexp.MustCompile(
		`\b(why|explain|if|how (do|does|can|would|should) [^y]|difference|suppose|given|assum\w+|unless|than|` +
			`probability|solve|implications?|best|before|after|next)\b`)
	saysAmbiguous = regexp.MustCompile(
		`\b(ambiguous|riddle|trick question|paradox|brain ?teaser|could mean|open to interpretation|` +
			`it depends|in your opinion|most likely|what is the meaning of life|is it (ethical|moral|better)|` +
			`should (i|we) \w+.* or )\b`)
	saysExplore = regexp.MustCompile(
		`\b(brainstorm|(different|several|multiple|alternative|possible|various) (approaches|ways|options|` +
			`strategies|solutions|designs)|explore|best (way|approach|strategy)|puzzle|game of 24|(make|reach|` +
			`get|obtain) 24|sudoku|crossword|trade-?offs?|come up with)\b`)
	saysComplex = regexp.MustCompile(
		`\b(prove|proof|derive|design|architect\w*|implement|refactor|optimi[sz]e|analy[sz]e|critique|debug|` +
			`essay|algorithm|write an? (\w+ ){0,2}(program|function|report|plan|proposal|class|script))\b|^plan\b`)
	saysDependent = regexp.MustCompile(
		`\b(first(ly)?,? (find|compute|calculate|work out|determine|identify|list|convert)\b.*\bthen|` +
			`then use|using (that|this|the result)|based on (that|this|the result)|use (that|this|the) (result|` +
			`answer|number))\b`)
	saysIndependent = regexp.MustCompile(
		`\b(compare|contrast|for each of|each of the following|pros and cons|respectively|separately)\b`)
	saysLiveData = regexp.MustCompile(
		`\b(look up|search (for|the)|latest|current(ly)?|right now|today's|weather|stock price|news)\b`)
	saysShort = regexp.MustCompile(
		`\b(how (many|much|old|long|far|tall|fast)|what (is|was|are|will be) (the|his|her|their|` +
			`its) (\w+ ){0,2}(number|total|sum|value|cost|price|probability|area|average|result|difference|` +
			`product|remainder|name|age|speed|time)|what (percent\w*|fraction|time|day|year|number)|which|` +
			`calculate|compute|solve|find (the|x)|yes or no|true or false)\b|(^|[.?!] )(is|are|was|were|does|do|` +
			`did|has|have|will|who|when) [^.?!]*\?|多少|wie ?viel`)
	saysLong = regexp.MustCompile(
		`\b(explain|describe|write|why|summari[sz]e|discuss|prove|design|list|translate|tell me|give me|` +
			`draft|outline|suggest|create)\b`)

	anotherQuestion = regexp.MustCompile(`,? and (what|which|who|when|where|how|why) `)
	anOption        = regexp.MustCompile(`(?m)(^|\s)\(?[a-e]\) \S`)
	aQuote          = regexp.MustCompile("(?s)```.*?```|\"[^\"\n]{12,}\"")
)

// An asked is a question as the rules see it.
type asked struct {
	text                      string // in lower case, without what it quotes
	words, numbers, questions int
}

func readQuestion(question string) asked {
	whole := strings.ToLower(strings.TrimSpace(plain.Clip(question, 4000)))
	// Quoted text and code are what the question is about, not how it is asked.
	text := aQuote.ReplaceAllString(whole, "…")
	marks := strings.Count(text, "?") + strings.Count(text, "？")
	return asked{
		text:      text,
		words:     len(strings.Fields(whole)),
		numbers:   arith.CountQuantities(text, 20),
		questions: marks + len(anotherQuestion.FindAllStringIndex(text, 2)),
	}
}

func (q asked) has(rule *regexp.Regexp) bool { return rule.MatchString(q.text) }

// quote gives a rule's match as a reason.
func (q asked) quote(rule *regexp.Regexp) string {
	return fmt.Sprintf("says %q", rule.FindString(q.text))
}

func (q asked) wantsShortAnswer() bool {
	hasOptions := len(anOption.FindAllStringIndex(q.text, 2)) == 2
	return hasOptions || q.has(saysShort) && !q.has(saysLong) && q.questions <= 1
}

func (q asked) hasIndependentParts() bool {
	severalQuestions := q.questions > 1 && (q.numbers < 2 || q.has(anotherQuestion))
	return severalQuestions || q.has(saysIndependent)
}

func (q asked) isLookup() bool {
	oneLine := q.words <= 16 && q.questions <= 1 && !strings.Contains(q.text, ". ") && !strings.Contains(q.text, "\n")
	return oneLine && q.numbers < 2 && q.has(saysLookup) && !q.has(saysReasoning)
}

func classifyV1(task Task) Class {
	q := readQuestion(task.Question)
	c := Class{Level: LevelModerate, HighStakes: task.HighStakes}
	c.NeedsTools = len(task.Tools) > 0 || q.has(saysLiveData) && q.numbers < 2
	c.ShortAnswer = !task.Format.IsZero() || q.wantsShortAnswer()
	c.Dependent = q.has(saysDependent)
	c.Independent = !c.Dependent && !c.ShortAnswer && q.hasIndependentParts()
	c.Explore = q.has(saysExplore)

	switch {
	case q.has(saysGreeting):
		c.Level, c.Why = LevelSimple, "a greeting"
	case q.has(saysSum):
		c.ShortAnswer, c.Why = true, "arithmetic with several operations or long numbers"
		if q.numbers <= 2 && len(strings.Map(keepDigit, q.text)) <= 4 {
			c.Level, c.Why = LevelSimple, "one small operation"
		}
	case q.has(saysAmbiguous):
		c.Level, c.Why = LevelAmbiguous, "it "+q.quote(saysAmbiguous)
	case q.isLookup() && !c.Explore && !c.Independent && !c.Dependent:
		c.Level, c.ShortAnswer, c.Why = LevelSimple, true, "a short factual question"
	case c.Explore:
		c.Level, c.Why = LevelComplex, "it "+q.quote(saysExplore)
	case q.has(saysComplex) && (!c.ShortAnswer || q.numbers < 2):
		c.Level, c.Why = LevelComplex, "it "+q.quote(saysComplex)
	case c.Dependent || c.Independent:
		c.Why = "it has several parts"
	case c.ShortAnswer && (q.numbers > 7 || q.words > 150):
		c.Level = LevelComplex
		c.Why = "a long problem: " + plain.Count(q.words, "word") + ", " + plain.Count(q.numbers, "number")
	case q.numbers >= 2 && (c.ShortAnswer || q.questions == 1 && !q.has(saysLong)):
		c.ShortAnswer, c.Why = true, "a word problem with "+plain.Count(q.numbers, "number")
	case c.ShortAnswer:
		c.Why = "a question with a short answer"
	case q.words <= 40 && q.has(saysLong):
		c.Why = "a short request that " + q.quote(saysLong)
	case document.IsLong(task.Document):
		c.Why = "a long document"
	case len(task.Tools) > 0:
		c.Why = "tools are offered"
	default:
		c.Unsure, c.Why = true, "no rule applies"
	}
	c.Why = "rules: " + c.Why
	return c
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}
