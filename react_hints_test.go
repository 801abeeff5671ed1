package reasoning_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

var aHint = regexp.MustCompile(`\w+ with .* as the \w+`)

func TestAFailedCallWithAPartOfACodeIsToldTheWhole(t *testing.T) {
	for name, tt := range map[string]struct {
		question string
		call     llmtest.Reply
		hint     string
	}{
		"a part":          {"BK-17", llmtest.Call("pages", byBook{"17"}), `again with "BK-17" as the book_id`},
		"the whole":       {"book BK-17", llmtest.Call("pages", byBook{"BK-17"}), ""},
		"another number":  {"BK-17", llmtest.Call("pages", byBook{"7"}), ""},
		"a call that ran": {"BK-17", llmtest.Call("loan_book", byLoan{"17"}), ""},
	} {
		fake := llmtest.New(t, tt.call, text("300"))
		engine := Engine{LLM: fake}
		task := Task{Question: tt.question, Tools: libraryTools(), Strategy: ReAct{Protocol: reasoning.ProtocolNative}}
		_, err := engine.Solve(t.Context(), task)
		assert.NoError(t, err, name)
		assert.Equal(t, tt.hint, aHint.FindString(prompt(fake, 1)), name)
	}
}

func TestInTextTheQuestionSaysWhichToolTakesItsCode(t *testing.T) {
	const hint = "\n(L17 is the loan_id, which loan_book takes.)"
	for question, isHinted := range map[string]bool{"And loan L17?": true, "And L17?": false, "Loan L17 or book B20?": false} {
		fake := llmtest.New(t, text("Final Answer: 300"))
		solve(t, fake, Task{Question: question, Tools: libraryTools(), Strategy: inText})
		assert.Equal(t, isHinted, strings.Contains(prompt(fake, 0), hint), question)
	}
}

// findingBook is a task whose first tool has this result.
func findingBook(result string) Task {
	tools := libraryTools()
	tools[0] = reasoning.NewTool("loan_book", "", func(context.Context, byLoan) (string, error) { return result, nil })
	return Task{Question: "How long is my book?", Tools: tools, Strategy: ReAct{}}
}

func TestTheNumberOfACodeIsNoAnswer(t *testing.T) {
	find := llmtest.Call("loan_book", byLoan{"L1"})
	fake := llmtest.New(t, find, text("It has 820 pages."), text("I mean 820."))
	assert.Equal(t, "I mean 820.", solve(t, fake, findingBook(`{"book_id":"B-820"}`)).Text)
	assert.Equal(t, `pages with "B-820" as the book_id`, aHint.FindString(prompt(fake, 2)))

	for result, reply := range map[string]string{
		`{"book_id":"B-820"}`:             "It is B-820.",
		`{"book_id":"B-820","pages":820}`: "It has 820 pages.",
		`{"book_id":"B-20"}`:              "It has 120 pages.",
		`{"shelf":"S-820"}`:               "It is on shelf 820.",
	} {
		assert.Equal(t, reply, solve(t, llmtest.New(t, find, text(reply)), findingBook(result)).Text)
	}
}

func TestAnAnswerThatIsASlipGoesBackOnce(t *testing.T) {
	const slip = "22 * 829 = 18,398"
	task := Task{Question: "What do 22 cost?", Format: number, Tools: libraryTools(), Strategy: ReAct{}}

	fake := llmtest.New(t, text(slip), text("18238"))
	assert.Equal(t, "18238", solve(t, fake, task).Answer)
	assert.Contains(t, prompt(fake, 1), "18238")

	assert.Equal(t, "18398", solve(t, llmtest.New(t, text(slip), text(slip)), task).Answer)
	assert.Equal(t, "7", solve(t, llmtest.New(t, text("You wrote "+slip+".\nThe answer is 7.")), task).Answer)
}

func TestAnAnswerThatLeavesOutTheQuestionsCountGoesBack(t *testing.T) {
	look := llmtest.Call("pages", byBook{"B2"})
	task := Task{Question: "How many pages are in 19 copies of B2?", Tools: libraryTools()}
	fake := llmtest.New(t, look, text("300 pages."), text("5700"))
	assert.Equal(t, "5700", solve(t, fake, task).Answer)
	assert.Contains(t, prompt(fake, 2), "also has the number 19")

	for question, reply := range map[string]string{
		"How many pages are in 19 copies of B2?": "5700 pages.",
		"How many pages has each of 19 copies?":  "Each of the 19 has 300.",
		"How many pages has book 2 in all?":      "300 pages.", // the call has it
		"My son is 12 and asks if B2 is long.":   "It has 300 pages.",
	} {
		task.Question = question
		assert.Equal(t, reply, solve(t, llmtest.New(t, look, text(reply)), task).Text)
	}
}
