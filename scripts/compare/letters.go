package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
)

// This file makes everyday requests to sort words or count letters.

// A wordList has the words from which such requests are made.
type wordList struct{ names, ofMixedCase, long string }

var (
	wordsForTuning = wordList{
		names:       "Martin Marta Priya Pedro Olga Oliver Sven Sara Yusuf Chen Clara Amir Amelia Tomas Thea Ingrid",
		ofMixedCase: "iPad Intel eBay Excel zoom Slack email Zendesk macOS Miro printer PayPal laptop Linux",
		long: "assessment bookkeeper committee embarrassed parallelogram refrigerator independence accommodation " +
			"millennium possession nevertheless cinnamon raspberry entrepreneur statistics Tennessee",
	}
	wordsForReport = wordList{
		names:       "Lagos Lima Lisbon Oslo Osaka Berlin Bergen Cairo Calgary Dublin Delhi Quito Nairobi Naples Hanoi",
		ofMixedCase: "Brie bread Cheddar celery Dijon dill Gouda garlic Tabasco tofu Parmesan pasta Oreos olives",
		long: "Alabama referee Cincinnati questionnaire hippopotamus unnecessary Massachusetts effervescent " +
			"Indianapolis handkerchief bubblegum photosynthesis abracadabra sleeplessness Antarctica indivisibility",
	}
)

func lettersSet() (set, error) {
	words := wordsForReport
	if *tune {
		words = wordsForTuning
	}
	random := rand.New(rand.NewPCG(1, 0))
	var questions []eval.Question
	for i, word := range strings.Fields(words.long) {
		counting := countingQuestion(word, i)
		counting.ID = fmt.Sprint("count", i+1)
		sorting := words.sortingQuestion(random, i)
		sorting.ID = fmt.Sprint("sort", i+1)
		questions = append(questions, counting, sorting)
	}
	return set{name: "letters", questions: questions, strategies: []string{"bare", "auto"}, grade: gradeLetters}, nil
}

// gradeLetters reads a count or an order from a reply in any wording.
func gradeLetters(_ context.Context, q eval.Question, trace *reasoning.Trace) (bool, error) {
	if strings.HasPrefix(q.ID, "count") {
		count, _ := reasoning.ExtractAnswer(trace.Text, reasoning.Number)
		return count == q.Answer, nil
	}
	wanted := strings.Split(strings.ToLower(q.Answer), ", ")
	written := strings.FieldsFunc(strings.ToLower(trace.Text), func(r rune) bool { return !unicode.IsLetter(r) })
	written = slices.DeleteFunc(written, func(word string) bool { return !slices.Contains(wanted, word) })
	return slices.Equal(written[max(0, len(written)-len(wanted)):], wanted), nil
}

// countingQuestion asks for the vowels of a word, or for its commonest letter.
func countingQuestion(word string, turn int) eval.Question {
	count := func(letters ...string) (sum int) {
		for _, letter := range letters {
			sum += strings.Count(strings.ToLower(word), letter)
		}
		return sum
	}
	commonest := slices.MaxFunc(strings.Split(strings.ToLower(word), ""), func(a, b string) int { return count(a) - count(b) })
	switch turn % 3 {
	case 0:
		return eval.Question{Text: fmt.Sprintf("How many %s's are in %s?", commonest, word), Answer: strconv.Itoa(count(commonest))}
	case 1:
		text := fmt.Sprintf("How many times does the letter %s appear in the word %s?", commonest, word)
		return eval.Question{Text: text, Answer: strconv.Itoa(count(commonest))}
	}
	return eval.Question{Text: fmt.Sprintf("Count the vowels in %q.", word), Answer: strconv.Itoa(count("a", "e", "i", "o", "u"))}
}

// sortingQuestion asks to sort four to eleven words.
func (w wordList) sortingQuestion(random *rand.Rand, turn int) eval.Question {
	order, words := "Sort these names alphabetically: ", strings.Fields(w.names)
	if turn%2 == 1 {
		order, words = "Sort the following words in alphabetical order: ", strings.Fields(w.ofMixedCase)
	}
	random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	words = words[:4+turn/2]
	text := order + strings.Join(words, ", ")
	slices.SortFunc(words, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return eval.Question{Text: text, Answer: strings.Join(words, ", ")}
}
