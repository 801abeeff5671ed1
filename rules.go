package reasoning

import (
	"fmt"
	"regexp"
	"strings"
)

// These are the rules of RuleClassifier. They read the question in lower case.
var (
	saysGreeting = regexp.MustCompile(`^(hi|hello|hey|thanks|thank you|good (morning|afternoon|evening)|bye|goodbye|ok|okay|how are you|你好|谢谢)([ ,!.?]+(there|again|a lot|so much|how are you))*[ ,!.?]*$`)
	saysSum      = regexp.MustCompile(`^((what is|what's|calculate|compute|evaluate|how much is):? *)?([-+*/x×÷^().,%$= \d]|plus|minus|times|divided by)*\d([-+*/x×÷^().,%$= \d]|plus|minus|times|divided by)*\??$`)
	saysLookup   = regexp.MustCompile(`^(what(?:'s| is| are| was| were| year| colou?r| language| country| city| does .* (mean|stand for))|which (country|city|planet|element|year|river|ocean|continent|language|animal)|` +
		`who|when|where|how (do you (say|spell)|tall|high|old is|many \w+ (are (there )?in|does an?|do))|define|translate|name (the|an?)|spell)\b`)
	saysReasoning = regexp.MustCompile(`\b(why|explain|if|how (do|does|can|would|should) [^y]|difference|suppose|given|assum\w+|unless|than|probability|solve|implications?|best|before|after|next)\b`)
	saysAmbiguous = regexp.MustCompile(`\b(ambiguous|riddle|trick question|paradox|brain ?teaser|could mean|open to interpretation|it depends|in your opinion|` +
		`most likely|what is the meaning of life|is it (ethical|moral|better)|should (i|we) \w+.* or )\b`)
	saysExplore = regexp.MustCompile(`\b(brainstorm|(different|several|multiple|alternative|possible|various) (approaches|ways|options|strategies|solutions|designs)|` +
		`explore|best (way|approach|strategy)|puzzle|game of 24|(make|reach|get|obtain) 24|sudoku|crossword|trade-?offs?|come up with)\b`)
	saysComplex = regexp.MustCompile(`\b(prove|proof|derive|design|architect\w*|implement|refactor|optimi[sz]e|analy[sz]e|critique|debug|essay|algorithm|` +
		`write an? (\w+ ){0,2}(program|function|report|plan|proposal|class|script))\b|^plan\b`)
	saysDependent   = regexp.MustCompile(`\b(first(ly)?,? (find|compute|calculate|work out|determine|identify|list|convert)\b.*\bthen|then use|using (that|this|the result)|based on (that|this|the result)|use (that|this|the) (result|answer|number))\b`)
	saysIndependent = regexp.MustCompile(`\b(compare|contrast|for each of|each of the following|pros and cons|respectively|separately)\b`)
	saysLiveData    = regexp.MustCompile(`\b(look up|search (for|the)|latest|current(ly)?|right now|today's|weather|stock price|news)\b`)
	saysShort       = regexp.MustCompile(`\b(how (many|much|old|long|far|tall|fast)|what (is|was|are|will be) (the|his|her|their|its) (\w+ ){0,2}(number|total|sum|value|cost|price|probability|area|average|result|difference|product|remainder|name|age|speed|time)|` +
		`what (percent\w*|fraction|time|day|year|number)|which|calculate|compute|solve|find (the|x)|yes or no|true or false)\b|(^|[.?!] )(is|are|was|were|does|do|did|has|have|will|who|when) [^.?!]*\?|多少|wie ?viel`)
	saysLong = regexp.MustCompile(`\b(explain|describe|write|why|summari[sz]e|discuss|prove|design|list|translate|tell me|give me|draft|outline|suggest|create)\b`)

	aNumber         = regexp.MustCompile(`\d+(?:[.,]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|half|twice|dozen)\b`)
	anotherQuestion = regexp.MustCompile(`,? and (what|which|who|when|where|how|why) `)
	anOption        = regexp.MustCompile(`(?m)(^|\s)\(?[a-e]\) \S`)
	aQuote          = regexp.MustCompile("(?s)```.*?```|\"[^\"\n]{12,}\"")
)

func classifyByRules(task Task) Class {
	// Quoted text and code are what the question is about, not how it is asked.
	whole := strings.ToLower(strings.TrimSpace(clip(task.Question, 4000)))
	q := aQuote.ReplaceAllString(whole, "…")
	var (
		words     = len(strings.Fields(whole))
		numbers   = len(aNumber.FindAllStringIndex(q, 20))
		questions = strings.Count(q, "?") + strings.Count(q, "？") + len(anotherQuestion.FindAllStringIndex(q, 2))
		oneLine   = words <= 16 && questions <= 1 && !strings.Contains(q, ". ") && !strings.Contains(q, "\n")
	)
	c := Class{Level: LevelModerate, HighStakes: task.HighStakes}
	c.NeedsTools = len(task.Tools) > 0 || saysLiveData.MatchString(q) && numbers < 2
	c.ShortAnswer = task.Format.spec != nil || len(anOption.FindAllStringIndex(q, 2)) == 2 ||
		saysShort.MatchString(q) && !saysLong.MatchString(q) && questions <= 1
	c.Dependent = saysDependent.MatchString(q)
	c.Independent = !c.Dependent && !c.ShortAnswer && (questions > 1 && (numbers < 2 || anotherQuestion.MatchString(q)) || saysIndependent.MatchString(q))
	c.Explore = saysExplore.MatchString(q)

	switch {
	case saysGreeting.MatchString(q):
		c.Level, c.Why = LevelSimple, "a greeting"
	case saysSum.MatchString(q):
		c.ShortAnswer, c.Why = true, "arithmetic with several operations or long numbers"
		if numbers <= 2 && len(strings.Map(keepDigit, q)) <= 4 {
			c.Level, c.Why = LevelSimple, "one small operation"
		}
	case saysAmbiguous.MatchString(q):
		c.Level, c.Why = LevelAmbiguous, fmt.Sprintf("it says %q", saysAmbiguous.FindString(q))
	case oneLine && numbers < 2 && saysLookup.MatchString(q) && !saysReasoning.MatchString(q) && !c.Explore && !c.Independent && !c.Dependent:
		c.Level, c.ShortAnswer, c.Why = LevelSimple, true, "a short factual question"
	case c.Explore:
		c.Level, c.Why = LevelComplex, fmt.Sprintf("it says %q", saysExplore.FindString(q))
	case saysComplex.MatchString(q) && (!c.ShortAnswer || numbers < 2):
		c.Level, c.Why = LevelComplex, fmt.Sprintf("it says %q", saysComplex.FindString(q))
	case c.Dependent || c.Independent:
		c.Why = "it has several parts"
	case c.ShortAnswer && (numbers > 7 || words > 150):
		c.Level, c.Why = LevelComplex, fmt.Sprintf("a long problem: %s, %s", count(words, "word"), count(numbers, "number"))
	case numbers >= 2 && (c.ShortAnswer || questions == 1 && !saysLong.MatchString(q)):
		c.ShortAnswer, c.Why = true, "a word problem with "+count(numbers, "number")
	case c.ShortAnswer:
		c.Why = "a question with a short answer"
	case words <= 40 && saysLong.MatchString(q):
		c.Why = fmt.Sprintf("a short request that says %q", saysLong.FindString(q))
	case len(task.Document) > longDocument:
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
