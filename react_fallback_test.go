package reasoning_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
)

type (
	byLoan struct {
		Loan string `json:"loan_id"`
	}
	byBook struct {
		Book string `json:"book_id"`
	}
)

func libraryTools() []reasoning.Tool {
	return []reasoning.Tool{
		reasoning.NewTool("loan_book", "", func(context.Context, byLoan) (string, error) { return "B2", nil }),
		reasoning.NewTool("pages", "", func(_ context.Context, in byBook) (int, error) {
			if in.Book != "B2" {
				return 0, errors.New("there is no such book")
			}
			return 300, nil
		}),
	}
}

func TestAModelThatSkipsAStepAndGivesUpTriesAgainInText(t *testing.T) {
	for question, guess := range map[string]string{
		"How long is the book of loan L1?": "L1",      // the question names another tool's parameter
		"How long is what I borrowed?":     "book123", // nobody gave it
		"How long is Emma?":                "Emma",    // it is no ID
		"How long is L1?":                  "L1",      // a tool's name says that it finds a book
	} {
		fake := llmtest.New(t,
			llmtest.Call("pages", byBook{guess}),
			text("That book was not found."),
			text(`Action: loan_book {"loan_id": "L1"}`),
			text(`Action: pages {"book_id": "B2"}`),
			text("Final Answer: 300"))
		assert.Equal(t, "300", solve(t, fake, Task{Question: question, Tools: libraryTools()}).Answer)
		assert.Empty(t, fake.Requests()[2].Tools)
		assert.Contains(t, prompt(fake, 2), question, "the mistake is out of view")
	}
}

func TestARightCallThatFindsNothingEndsTheLoop(t *testing.T) {
	for name, tt := range map[string]struct {
		engine Engine
		task   Task
	}{
		"the argument was given": {task: Task{Question: "How long is book L1?"}},
		"beside another's":       {task: Task{Question: "How long is book L1, of my loan?"}},
		"the protocol is set":    {task: Task{Question: "And loan L1?", Strategy: reasoning.ReAct{Protocol: reasoning.ProtocolNative}}},
	} {
		tt.engine.LLM = llmtest.New(t, llmtest.Call("pages", byBook{"L1"}), text("That book was not found."))
		tt.task.Tools = libraryTools()
		trace, err := tt.engine.Solve(t.Context(), tt.task)
		assert.NoError(t, err, name)
		assert.Equal(t, "That book was not found.", trace.Text, name)
	}
}

func TestASideEffectStaysInViewWhenTheTextProtocolTakesOver(t *testing.T) {
	pay := reasoning.NewTool("pay", "", func(context.Context, struct{}) (string, error) { return "", errors.New("gateway 504") })
	calls := llmtest.Call("pay", nil).Call("pages", byBook{"B9"})
	fake := llmtest.New(t, calls, text("I cannot say."), text("Final Answer: No."))
	solve(t, fake, Task{Question: "Is my book long?", Tools: append(libraryTools(), pay)})
	assert.Contains(t, prompt(fake, 2), "gateway 504")
	assert.Contains(t, prompt(fake, 2), "(Another tool may have to find the book_id first.)")
}

func TestAReplyStandsUnlessAToolHasFoundNothing(t *testing.T) {
	for result, failure := range map[string]error{"": errors.New("gateway 504"), "Closed.": nil} {
		tools := libraryTools()
		tools[1] = reasoning.NewTool("pages", "", func(context.Context, byBook) (string, error) { return result, failure })
		const reply = "That failed for 1 book, and there are no others."
		fake := llmtest.New(t, llmtest.Call("pages", byBook{"Emma"}), text(reply))
		assert.Equal(t, reply, solve(t, fake, Task{Question: "End the loan of Emma.", Tools: tools}).Text)
	}
}

func TestACallThatWaitsForAnEarlierResultDoesNotRun(t *testing.T) {
	for later, tools := range map[string]int{"book_id": 1, "result of loan_book": 1, "the book": 1, "L1": 1, "book_123": 1, "B2": 2,
		"[ID from step 1]": 1, "<ID 1>": 1, "ids[first]": 2, "Jungle Book": 2, "your test result": 2, "see [the docs] here": 2} {
		fake := llmtest.New(t,
			text(`Action: loan_book {"loan_id": "L1"}`+"\n"+`Action: pages {"book_id": "`+later+`"}`),
			text("Final Answer: 300"))
		trace := solve(t, fake, Task{Notes: "There is a B2.", Tools: libraryTools(), Strategy: inText})
		assert.Len(t, stepsOf(trace, reasoning.StepTool), tools, later)
	}
}

func TestACallWithABlankForItsValueWaits(t *testing.T) {
	fake := llmtest.New(t,
		text(`Action: loan_book {"loan_id": "L1"}`+"\n"+`Action: pages {"book_id": [book_ID]} to get the length`),
		text("Final Answer: 300"))
	tools := libraryTools()
	for i := range tools {
		tools[i].ReadOnly = true
	}
	trace := solve(t, fake, Task{Tools: tools, Strategy: inText})
	assert.Len(t, stepsOf(trace, reasoning.StepTool), 1)
}

func TestOfTwoCallsWithOneIDTheQuestionPicksTheRightOne(t *testing.T) {
	fake := llmtest.New(t,
		text(`Action: pages {"book_id": "L1"}`+"\n"+`Action: loan_book {"loan_id": "L1"}`),
		text("Final Answer: B2"))
	trace := solve(t, fake, Task{Question: "What is loan L1 for?", Tools: libraryTools(), Strategy: inText})
	assert.Len(t, stepsOf(trace, reasoning.StepTool), 1)
	assert.Contains(t, prompt(fake, 1), "Observation: B2")
}

func TestAnAnswerAfterAFailedGuessIsTriedAgainInText(t *testing.T) {
	fake := llmtest.New(t,
		llmtest.Call("pages", byBook{"book123"}),
		text("It has 80 pages."),
		text(`Action: pages {"book_id": "B2"}`),
		text("Final Answer: 300"))
	assert.Equal(t, "300", solve(t, fake, Task{Question: "How long is what I borrowed?", Tools: libraryTools()}).Answer)
}

func TestACodeIsNotPassedOnAsEveryID(t *testing.T) {
	fake := llmtest.New(t,
		text(`Action: loan_book {"card": "LC17"}`+"\n"+`Action: pages {"book_id": "LC17"}`),
		text("Final Answer: 300"))
	trace := solve(t, fake, Task{Tools: libraryTools(), Strategy: inText})
	assert.Len(t, stepsOf(trace, reasoning.StepTool), 1)
}

func TestACallThatWasAskedForIsNeverDropped(t *testing.T) {
	for _, first := range []string{`pages {"id": "L1"}`, `pages {"book_id": "L1"}`} {
		fake := llmtest.New(t, text("Action: "+first+"\n"+`Action: loan_book {"loan_id": "L1"}`), text("Final Answer: B2"))
		trace := solve(t, fake, Task{Question: "Count the pages of loan L1.", Tools: libraryTools(), Strategy: inText})
		assert.Len(t, stepsOf(trace, reasoning.StepTool), 2)
	}
}

func TestAWrongToolIsOutOfSightUntilAnotherFindsSomething(t *testing.T) {
	guess := []llmtest.Reply{text(`Action: pages {"book_id": "L1"}`), text("Final Answer: There is no such book.")}
	task := Task{Question: "How long is the book of loan L1?", Tools: libraryTools(), Strategy: inText}
	trace := solve(t, llmtest.New(t, guess...), task)
	assert.Equal(t, "There is no such book.", trace.Text, "the other tool may have a side effect")

	task.Tools[0].ReadOnly, task.Tools[1].ReadOnly = true, true
	fake := llmtest.New(t, guess[0], guess[1],
		text(`Action: loan_book {"loan_id": "L1"}`), text(`Action: pages {"book_id": "B2"}`), text("Final Answer: 300"))
	assert.Equal(t, "300", solve(t, fake, task).Answer)
	assert.NotContains(t, prompt(fake, 2), "pages")
	assert.Contains(t, fake.Requests()[3].Messages[len(fake.Requests()[3].Messages)-3].Content, "- pages")

	trace = solve(t, llmtest.New(t, guess[0], guess[1], guess[0], guess[1]), task)
	assert.Equal(t, "There is no such book.", trace.Text, "it insists")
}
