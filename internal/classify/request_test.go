package classify

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadFindsTheTwoEnds(t *testing.T) {
	r := Read("Look at this:\n```\nx = 1. Why?\n```\nIt fails. Fix it.")
	assert.Equal(t, "look at this:", r.Opening)
	assert.Equal(t, "fix it.", r.Closing)
	assert.NotContains(t, r.Text, "why")
}

func TestIsProblem(t *testing.T) {
	const problem = "A crate holds 6 jars. How many jars are in 9 crates?"
	for message, want := range map[string]bool{
		problem: true, "12 times 7?": true, "not ( False or True ) is": true, "Pick one.\nOptions:\n- up\n- down": true,
		"Translate into Dutch: " + problem: false, problem + "\nPlease proofread the above.": false, "请把这句话翻译成英文：" + problem: false,
		"Here is my text. Please shorten it.\n" + problem: false, "Convert this to French: " + problem: false,
		"Write an email with these.\nOptions:\n- Monday\n- Friday": false, "Write a riddle with the numbers 3 and 4. What would be good?": false,
		"Put the following in Danish: " + problem: false, "Reply to this: " + problem: false, "Continue the story: " + problem: false,
		"Polish plums cost $3 a bag. How much do 4 bags cost?": true, "Translate the point (1, 2) by 3 units up. What is the sum of its coordinates?": true,
		"Suggest a name for my 2 cats.": false, "2024": false, "": false,
	} {
		got, why := Read(message).IsProblem()
		assert.Equal(t, want, got, message)
		assert.NotEmpty(t, why)
	}
}

func TestEveryWeightCanBeRead(t *testing.T) {
	for lines, model := range map[string]model{problemWeights: problemModel, screenWeights: screenModel, computableWeights: computableModel} {
		for line := range strings.Lines(lines) {
			number, feature, _ := strings.Cut(strings.TrimSpace(line), "\t")
			weight, err := strconv.ParseFloat(number, 64)
			require.NoError(t, err, line)
			assert.InDelta(t, weight, model([]string{feature}), 0, line)
		}
	}
}

func TestIsComputable(t *testing.T) {
	for message, want := range map[string]bool{
		"What is 90431 times 2276?": true, `Spell "marmalade" backwards.`: true, "Wie viele Tage liegen zwischen dem 01.02.2003 und dem 04.05.2006?": true,
		"Sort these words alphabetically: oak, elm, yew, ash":  true,
		"A crate holds 6 jars. How many jars are in 9 crates?": false, "Write a function that sorts [3, 1, 2].": false,
		"What is 90431 times 2276?\nOptions:\n(A) 205820956\n(B) 205820965": false, "What does it cost again?": false, "": false,
	} {
		assert.Equal(t, want, Read(message).IsComputable(false), message)
	}
}
