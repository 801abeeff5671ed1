package toolcall

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning/llm"
)

// textOf feeds a reply to a filter in pieces of a size, and returns the text that comes out.
func textOf(f *Filter, reply string, size int) string {
	var text strings.Builder
	for at := 0; at < len(reply); at += size {
		_, piece := f.Add(reply[at:min(len(reply), at+size)])
		text.WriteString(piece)
	}
	return text.String()
}

func TestOnlyTheReplyIsTextHoweverItIsCut(t *testing.T) {
	long := strings.Repeat("There are 42 in stock, at <b>4</b> each [p1], and 1 < 2. ", 4) + "That is all that there is to say about it, as far as I can see from here."
	code := long + "\n```go\nfmt.Println(\"a program that goes on for long enough to be told from a call\")\nreturn\n"
	for _, tt := range []struct {
		shape       Shape
		reply, want string
	}{
		{Draft, long, ""},
		{Whole, " \n a  b \n", "a  b"},
		{Whole, "<think>hm, so</think>\n\nYes.", "Yes."},
		{AfterLabel, "5 × 17 = 85.\nThe answer is 85.", ""},
		{AfterLabel, "Plan.\n**Final answer:**\n\nDear Ada, hello.", "Dear Ada, hello."},
		{AfterLabel, "Plan.\nFinal answer: **Yes**, it is.", "**Yes**, it is."},
		{AfterLabel, "Plan.\n**Final answer: yes**", ""},
		{AfterLabel, "```go\nx\n```\nFinal answer: see above", ""},
		{UnlessCalls, long, long},
		{UnlessCalls, code, strings.TrimSpace(code)},
		{UnlessCalls, "Action figures? " + long, "Action figures? " + long},
		{UnlessCalls, "Thought: I have no final answer: " + long, ""},
		{UnlessCalls, "Sure, right away.", ""},
		{UnlessCalls, "Let me look that up. " + long, ""},
		{UnlessCalls, "Thought: I know it.\nFinal Answer: It is 42.", "It is 42."},
		{UnlessCalls, "Thought: " + long + "\nAction: stock {}", ""},
		{UnlessCalls, "Final Answer: [stock(item=\"" + long + "\")]", ""},
		{UnlessCalls, "Ok.\n<tool_call>" + long, ""},
		{UnlessCalls, "Ok.\n```json\n{\"name\": \"stock\", \"arguments\": {\"item\": \"" + long, ""},
		{UnlessCalls, long + "\nstock(item=1)", long},
		{UnlessCalls, long + " <|python_start|>{}", long},
	} {
		for _, size := range []int{1, 2, 5, 60} {
			f := &Filter{Shape: tt.shape, Tools: []llm.ToolSpec{{Name: "stock"}}}
			assert.Equal(t, tt.want, textOf(f, tt.reply, size), "%q in pieces of %d", tt.reply, size)
		}
	}
}

func TestLessIsHeldFromAModelThatCallsWithoutWords(t *testing.T) {
	const reply = "There are 42 hinges in stock."
	assert.Equal(t, reply, textOf(&Filter{Shape: UnlessCalls, Terse: true}, reply, 3))
	assert.Empty(t, textOf(&Filter{Shape: UnlessCalls, Terse: true}, "Now let me check the other one.", 3))
	usual := &Filter{Shape: UnlessCalls}
	assert.Empty(t, textOf(usual, reply, 3))
	assert.Equal(t, reply, usual.Held())
}
