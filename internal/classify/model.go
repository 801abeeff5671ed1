package classify

import (
	_ "embed"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/reply"
)

// Each file has a logistic regression, with a line for each feature: its weight, a tab and its name.
var (
	//go:embed problem.tsv
	problemWeights string
	//go:embed screen.tsv
	screenWeights string
	//go:embed computable.tsv
	computableWeights string
	//go:embed working.tsv
	workingWeights string
)

var (
	// problemModel tells problems from other requests. It stands apart from the other two, so that
	// fitting those anew moves no request between a plain reply and a chain of thought.
	problemModel = modelOf(problemWeights)
	// screenModel does the same, and also knows computable problems and the requests that look like them.
	screenModel = modelOf(screenWeights)
	// computableModel tells the problems that a program should solve from the rest.
	computableModel = modelOf(computableWeights)
	// workingModel tells a last sentence that asks to see the working, such as "Explain each step."
	workingModel = modelOf(workingWeights)
)

// A model returns the log odds of its class.
type model func(features []string) float64

func modelOf(lines string) model {
	weights := sync.OnceValue(func() map[string]float64 {
		byFeature := map[string]float64{}
		for line := range strings.Lines(lines) {
			number, feature, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
			byFeature[feature], _ = strconv.ParseFloat(number, 64) // a test reads them all
		}
		return byFeature
	})
	return func(features []string) (sum float64) {
		for _, feature := range features {
			sum += weights()[feature]
		}
		return sum
	}
}

var (
	// aWord takes each Chinese or Japanese character for one, and a LaTeX command too.
	aWord = lazy.Regexp(`[\p{Han}\p{Hiragana}\p{Katakana}]|\\?[^\PL\p{Han}\p{Hiragana}\p{Katakana}]+|\d+(?:[.,]\d+)*`)

	signs = map[string]func() *regexp.Regexp{
		"latex":    lazy.Regexp(`\$[^$\n]*([\\^_=]|\b[a-z]\b)[^$\n]*\$|\\\[`),
		"equation": lazy.Regexp(`\w ?= ?[-\d(]`),
		"money":    lazy.Regexp(`[$€£]\d|\d ?[%€]`),
		"code":     lazy.Regexp("`|[a-z]_[a-z]{2}|[a-z]{2}\\.[a-z]{2}|[a-z]{3}\\(|;\n|://"),
		"list":     lazy.Regexp(`(?m)^\s*([-*•]|\d\.) `),
	}
)

// Features returns what the model knows of r, sorted: the words of its two ends, a few
// counts and signs that hold in any language, and how those go together.
func (r Request) Features() []string { return slices.Clone(r.features()) }

func (r Request) findFeatures() []string {
	numbers := "numbers " + strconv.Itoa(reply.CountQuantities(r.Text, 4))
	asks := "asks " + strconv.FormatBool(r.IsQuestion())
	sentences := "sentences " + magnitude(len(sentenceGap().FindAllStringIndex(r.Text, 32)))
	features := []string{
		"always", numbers, asks, sentences, numbers + " " + asks, sentences + " " + asks,
		"bytes " + magnitude(len(r.Text)/32),
		"lines " + magnitude(strings.Count(r.Text, "\n")),
		"options " + strconv.FormatBool(r.Options() >= 0),
	}
	for name, sign := range signs {
		if sign().MatchString(r.Text) {
			features = append(features, "has "+name)
		}
	}
	features = appendWords(features, "opening", r.Opening)
	features = appendWords(features, "closing", r.Closing)
	slices.Sort(features)
	return slices.Compact(features)
}

// FeaturesOfClosing returns the words of r's last sentence, sorted.
func (r Request) FeaturesOfClosing() []string {
	features := appendWords([]string{"always"}, "closing", r.Closing)
	slices.Sort(features)
	return slices.Compact(features)
}

func magnitude(n int) string { return strconv.Itoa(bits.Len(uint(n))) }

// appendWords adds the features of a sentence. How it starts tells the most.
func appendWords(features []string, place, sentence string) []string {
	words := aWord().FindAllString(sentence, 30)
	for i, word := range words {
		if word[0] <= '9' {
			words[i] = "0"
		}
		features = append(features, "word "+words[i])
		if i == 0 {
			features = append(features, place+" starts "+words[0], "starts "+words[0])
		} else {
			features = append(features, "pair "+words[i-1]+" "+words[i])
		}
	}
	return features
}
