package reasoning_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/toolcall"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

var (
	anything = reasoning.Format{}
	number   = reasoning.Number
	letters  = reasoning.OneOf("A", "B", "C", "D")
	ratings  = reasoning.OneOf("good", "very good", "bad", "unknown")
	cities   = reasoning.OneOf("A) Paris", "B) Lyon", "C) 0.5")
)

func TestExtractAnswer(t *testing.T) {
	type rows = map[string]string // reply to answer; "" is none
	both := rows{
		"ANSWER: 42": "42", "6 * 7\n**Final Answer:** 42": "42", "**Final Answer: 42**": "42", "**Answer**: 42.": "42",
		"## Final Answer\n\n42": "42", "So the answer is **42**.": "42", "The answer to the riddle is 42.": "42",
		"6 * 7 = 42\n#### 42": "42", "### Step 1: add\n40 + 2\n\\boxed{42}": "42", "<answer>\n42\n</answer>": "42",
		"The final answer is $\\boxed{42}$. I hope it is correct.": "42", "\\boxed{42}\nWe check that the answer is correct.": "42",
		`{"answer": 42, "reasoning": "The answer is 41 at first"}`: "42", "Here:\n```json\n{\"answer\": \"42\"}\n```": "42",
		`{"reasoning": "a "quote" breaks it", "answer": 42}`: "42", `{'final_answer': '42'}`: "42",
		"因此，答案是 42。": "42", "结论：42": "42", "【答案】42": "42", "6 乘 7。因此，42。": "42", "42": "42", "42.": "42",
		"Therefore: 5\nBut that forgot the rest.\nTherefore: 42": "42", "Therefore: x = 21. Doubling gives 2 * 21 = 42.": "42",
		"The answer is 41. Wait, I slipped. The answer is 42.": "42", "Answer: 42\nExplanation: 6 * 7, as in 1979": "42",
		"The answer is 42.\n\nQuestion: What is 1 + 1?\nThe answer is 2.": "42", "The answer is 42, because 6 * 7 is that.": "42",
		"The answer is 42.\nThe answer is 3.\nThe answer is 9.": "42", "Answer: 6 * 7 = 42": "42",
		"<think>The answer is 1</think>The answer is 42": "42", "Answer: 1</think>\n42": "42",
		"Answer: 42\n```\nAnswer: 7\n```": "42", "The answer is 42. Bob says \"the answer is 7\" in error.": "42", "Answer: 42\n> Answer: 7": "42",
		"#### 1. Add\nWe add.\nSo 40 + 2 = 42.": "42", "We get 40 + 2 = 42.\nThe answer is <number>.": "42",

		"": "", "I don't know.": "", "unknown": "", "The answer is unknown.": "", "<think>The answer is 42": "", "<think>42</think>": "",
		"Could you tell me which 2 boxes?": "", "Let me think. It is hard.": "", "There are 5 boxes. The count cannot be determined.": "",
		`{"answer": null}`: "", "Look:\n```python\nprint('The answer is 7')\n```": "",
	}
	for format, rows := range map[reasoning.Format]rows{
		anything: {
			"The answer is St. Louis. It lies on a river.": "St. Louis", "Answer: J. K. Rowling": "J. K. Rowling", "The answer is $140 loss.": "$140 loss",
			`\boxed{\frac{1}{\sqrt{2}}}`: `\frac{1}{\sqrt{2}}`, `\boxed{\{1, 2\}}`: `\{1, 2\}`, `{"answer": {"a": [1]}}`: `{"a": [1]}`,
			`<think>{"n":1}?</think>{"n":2}`: `{"n":2}`, "Final answer:\n```go\nx := 1\n```": "x := 1", "The answer is 5!": "5", `\boxed{5!}`: "5!", "Answer: __init__": "__init__",
			"A <think> tag opens thoughts": "A <think> tag opens thoughts", "No, because it is 5 m too long for that.": "No",
			"3 + 4 = 7. So she has 7 apples left.": "7 apples left", "Paris is the capital.": "Paris is the capital", "The answer is (B).": "(B)",
		},
		number: {
			"The answer is $64,000.00.": "64000", "Answer: -1.50 kg": "-1.5", "Answer: 3/4": "3/4", `\boxed{\dfrac{3}{4}}`: "3/4", "Answer: 20%": "20%",
			"The answer is 1.5 million.": "1500000", "The answer is forty-two.": "42", "Die Antwort ist 1.234,5": "1234.5", "Answer: 1,5": "1.5", "答案是４２": "42",
			`\boxed{2^{10}}`: "1024", `\boxed{2\sqrt{2}}`: `2\sqrt{2}`, "The answer is 42 (6 × 7).": "42", "He walks 35 miles in 7 days.": "35",
			"It costs 3 + 4 = $7. That is 7 dollars for 2 people.": "7", "The change is −5.": "-5", "Answer: x = 3": "3", `<think>{"n":1}?</think>{"n":2}`: "2",
			"The answer is 7, because 7 + 3 = 10.": "7", "**Final Answer:**\n\n- 72 clips": "72", "Answer: - 72": "-72", "The answer is negative 5.": "-5",
			"Final answer:\n1. Total cost is $45": "45", "Answer: $1.2M": "1200000", "Answer: 3 out of 4": "3/4", "The answer is 10!": "10",
			"So it takes 6 hours to fill 2 tanks.": "6", "The total is 120 [1].": "120", "x = 7\n\nCheck: 2(7) + 3 = 17": "7",
			"The answer is 12. Wait, no, that's wrong. It should be 15.": "15", "Answer:\nFirst, 16 - 3 = 13.\nShe makes 13 * 2 = $26.": "26",
			"Answer: 2 dozen": "", "Answer: 2 hours 30 minutes": "", "Answer: 3:45 PM": "", "Answer: greater than 10": "", `\boxed{x = 3 \text{ or } x = -3}`: "",
			"Final answer: " + strings.Repeat("10 20 30 ", 200) + "end": "",
			"The answer is 4 or 5.": "", "The answer is 3-5.": "", "The answer is not 5.": "", "Answer: (1, 2)": "", "Answer: 2x": "", "It is in room B12.": "",
		},
		reasoning.YesNo: {
			"Yes, it is.": "yes", "No. It has no legs.": "no", "The answer is True.": "yes", "There is no doubt: yes.": "yes", "So it is not true.": "no",
			"Answer: INCORRECT": "no", "答案：是": "yes", "It could be yes or no.": "", "Nobody knows": "", "No one came.": "",
		},
		letters: {
			"A": "A", "a": "A", "The answer is A.": "A", "The answer is A because B fails.": "A", "Answer: (c)": "C", "**B**": "B", "B. It is wet.": "B",
			"I pick option D.": "D", `\boxed{\text{C}}`: "C", "【答案】: B": "B", "故选Ｃ。": "C", "It is not among them, but the closest is (D).": "",
			"A cat sat.": "", "The answer is a mystery to me.": "", "Answer: A or B": "", "Answer: (A, B)": "", "【答案】A、C": "", "Answer: AC": "", "Answer: E": "",
			"Option B is correct. Option D is incorrect.": "B", "The correct option is (C).\n(A) is too small.\n(D) is negative.": "C", "Option A is incorrect.": "",
			"A) wet\nB) dry": "", "Option B is not right.": "",
		},
		ratings: {"Very Good!": "very good", "The film is very good.": "very good", "Answer: C": "bad", "unknown": "unknown", "It is not good.": "", "Good or bad.": ""},
		cities:  {"The answer is Lyon.": "B) Lyon", "(A)": "A) Paris", "Answer: B) Lyon": "B) Lyon", "Answer: 1/2": "C) 0.5", "Answer: A) Lyon": ""},
	} {
		check := func(rows map[string]string) {
			for reply, want := range rows {
				got, ok := reasoning.ExtractAnswer(reply, format)
				assert.Equal(t, want, got, "%q as %v", reply, format)
				assert.Equal(t, want != "", ok)
			}
		}
		if check(rows); format == anything || format == number {
			check(both)
		}
	}
}

func TestOwnFormat(t *testing.T) {
	ticket := reasoning.NewFormat("a ticket like T-12", func(s string) (string, bool) {
		return strings.ToUpper(s), strings.HasPrefix(strings.ToUpper(s), "T-")
	}, func(a, b string) bool { return strings.TrimLeft(a, "T-0") == strings.TrimLeft(b, "T-0") })
	got, _ := reasoning.ExtractAnswer("So the answer is t-07.", ticket)
	assert.Equal(t, "T-07", got)
	_, ok := reasoning.ExtractAnswer("Answer: 7", ticket)
	assert.False(t, ok)
	assert.True(t, reasoning.SameAnswer("t-07", "T-7", ticket))
	assert.False(t, reasoning.SameAnswer("T-8", "T-7", ticket))
	assert.Contains(t, ticket.Instruction(), "a ticket like T-12")
}

// Answers in one row are the same, and differ from those in every other row.
func TestSameAnswer(t *testing.T) {
	huge := strings.Repeat("9", 5000)
	numbers := [][]string{
		{"$64,000", "64000", "64000.00", "64 000", `64{,}000`, `\$64,\!000`, "6.4e4", `6.4 \times 10^4`, "６４０００", "64 thousand", "6.4万", "64.000,00"},
		{"1.5", "3/2", `\frac32`, "1 1/2", "1½", `1\frac{1}{2}`}, {"15", "fifteen", "+15", "15."}, {"-5", "−5", "minus five", "-$5"}, {"5", "٥"},
		{"1/2", "0.5", ".5", "50%", `\dfrac{1}{2}`, "2^{-1}"}, {"12", `\sqrt{144}`}, {"1/3"}, {"0.333"}, {"0.5%", "0.005"}, {"0", "-0", "0.0"},
		{"$140 profit", "140 dollars profit"}, {"$140 loss"}, {"7 km", "7 kilometres", `7\text{ km}`, "7km"}, {"7 m", "7 meters"}, {"$7"}, {"€7", "7 euros"}, {"7%", "7 percent"},
		{"9007199254740993"}, {"9007199254740992", "2^53"}, {huge, huge + ".0"}, {huge + "8"}, {"1e999999999", "10e999999998"}, {"1e999999998"},
		{`2\sqrt{2}`, "√8", "2*sqrt(2)", "2^{3/2}"}, {"2.8284271247461903"}, {`\frac{\pi}{2}`, "π/2"}, {`10^{20}+\sqrt{2}`}, {`10^{20}+\sqrt{3}`},
		{"90°", `90^\circ`, "90 degrees"}, {"3 cm²", "3 square centimeters", `3 \text{ cm}^2`}, {"3 cm"}, {"120", "5!"},
	}
	for format, rows := range map[reasoning.Format][][]string{
		number: numbers,
		anything: append([][]string{
			{"(1, 2)", "(1,2)", `\left( 1, 2.0 \right)`}, {"(2, 1)"}, {"[1, 2]"}, {"[1, 2)"}, {`\{4, 6\}`, "{6,4}"}, {"{4, 6, 8}"}, {"(1,234)", "(1, 234)"}, {"1,234"},
			{"2024-03-15", "March 15th, 2024", "15 Mar 2024", "03/15/2024", "15/03/2024", "2024年3月15日"}, {"2024-01-02"}, {"01/02/2024", "1/2/2024"}, {"2006"},
			{"3:30 pm", "15:30", "3:30 P.M."}, {"3:30 am"}, {"Yes", "yes.", "TRUE"}, {"No", "false"}, {"A", "(A)", "a", "Option A"}, {"B", "B) Lyon"}, {"A and B"},
			{`{"a": 1, "b": [true]}`, `{"b":[true],"a":1.0}`}, {`{"a": "1", "b": [true]}`}, {`{"s":"X"}`}, {`{"s":"x"}`},
			{"The Eiffel Tower", "eiffel  tower", "**Eiffel Tower**"}, {"Zoë", "Zoe\u0308", "ZOË"}, {"Zoe"}, {"listen"}, {"silent"}, {"C++"}, {"C#"}, {"C"},
			{"x^2 + 2x + 1", "(x+1)^2", "1+2x+x²"}, {"x^2 + 1"}, {"5x"}, {"x = 31", "x=31.0"}, {"y = 31"}, {"x > 31"}, {"x < 31"},
			{`3 \pm 2\sqrt{2}`, `3 - 2\sqrt{2}, 3 + 2\sqrt{2}`}, {`3 + 2\sqrt{2}`}, {"±9", "9 or -9"}, {"ant, bee, cow", "Ant bee cow"}, {"bee ant cow"},
			{"555-1234"}, {"556-1235"}, {"-679"}, {"(1+2)*8"}, {"4*6"}, {"0101"}, {"101"}, {"0x10"}, {"0x20"}, {"5 or more"}, {"5 May"}, {"not 5"}, {"6 mW"}, {"6 MW"},
		}, numbers...),
		letters:         {{"A", "(a)", "A."}, {"B", "Option B"}, {"A or B"}},
		cities:          {{"A", "Paris", "A) Paris"}, {"B", "lyon"}},
		reasoning.YesNo: {{"yes", "True", "Yes, it is."}, {"no", "false"}, {"maybe"}},
	} {
		for i, row := range rows {
			for j, other := range rows {
				for _, a := range row {
					for _, b := range other {
						assert.Equal(t, i == j, reasoning.SameAnswer(a, b, format), "%.30q and %.30q as %v", a, b, format)
					}
				}
			}
		}
	}
	for _, pair := range [][2]string{{"7", "7 km"}, {"25", "25%"}, {"x = 3", "3"}, {"{-2}", "-2"}, {"2:3", "2/3"}, {"025", "25"}} {
		assert.True(t, reasoning.SameAnswer(pair[0], pair[1], anything), pair)
	}
	assert.False(t, reasoning.SameAnswer("", "", anything))
}

func TestFractionsAreTheSameExactlyWhenTheyAreEqual(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	draw := func() (string, *big.Rat) {
		n, d := rng.Int64N(13)-6, rng.Int64N(4)+1
		return fmt.Sprintf([]string{"%d/%d", `\frac{%d}{%d}`, "$%d / %d$"}[rng.IntN(3)], n, d), big.NewRat(n, d)
	}
	for range 3000 {
		a, x := draw()
		b, y := draw()
		require.Equal(t, x.Cmp(y) == 0, reasoning.SameAnswer(a, b, anything), "%s and %s", a, b)
	}
}

func TestParseSteps(t *testing.T) {
	for _, text := range []string{
		"→ add\n→ halve", "-> add\n-> halve", "→ add → halve", "Step 1: add\nStep 2: halve\nThe answer is 4.", "Step 1: add Step 2: halve",
		"### Step 1: add\n### Step 2: halve\n\\boxed{4}", "**Step 1:** add\n\n**Step 2: halve**", "Let me see.\n1. add\n2. halve\nFinal answer: 4",
		"1) add\r\n2) halve\r\n3) The answer is 4.", "Step 1: add\nStep 2: halve\nStep 3: The answer is 4", "1. add\n2. halve\n3. The answer is 4.", "(1) add\n(2) halve", "1. add 2. halve", "  1. add\n  2. halve", "a. add\nb. halve", "i. add\nii. halve", "① add\n② halve",
		"- add\n- halve", "• add\n• halve", "## add\n## halve", "第一步：add\n第二步：halve", "add\nhalve", "Answer: 4\n\nStep 1: add\nStep 2: halve", "<think>1. x\n2. y</think>- add\n- halve",
	} {
		assert.Equal(t, []string{"add", "halve"}, reasoning.ParseSteps(text), text)
	}
	for text, want := range map[string][]string{
		"": nil,
		"1. add\n   - a\n   1. b\nmore\n2. halve":        {"add\n   - a\n   1. b\nmore", "halve"},
		"Step 1: run\n```\nStep 2: no\n```\nStep 2: end": {"run\n```\nStep 2: no\n```", "end"},
		"Step 1: add\nStep 1 gave 5\nStep 2: halve":      {"add\nStep 1 gave 5", "halve"},
		"1. It is 2. So is that. 2. halve":               {"It is", "So is that. 2. halve"},
		"Dr. Who pays 1.5 each. That makes 3.":           {"Dr. Who pays 1.5 each.", "That makes 3."},
		"a → b → c":                                      {"a", "b", "c"},
		"先加。再减。":                                         {"先加。", "再减。"},
	} {
		assert.Equal(t, want, reasoning.ParseSteps(text), text)
	}
	assert.Equal(t, []string{"add\n1. x\n2. y", "halve"}, reasoning.ParseSteps("T1> add\n1. x\n2. y\nT2> halve", "T{n}>"))
}

// hostile are pieces that are repeated to make input that would hang a careless parser.
var hostile = []string{"(", "{", `\boxed{`, `\frac{`, `\sqrt`, "9^", "-", "1,", "9", "the answer is ", "Answer:\n", "<answer>", "<think>", "```", `"answer":`,
	"1. ", "a. ", "Step 1: ", "{1,", "x=", "=", "$", "**", " ", "\n", "²", "####", "so ", "1+1=", "good ", "9!", "one ", "<think>a</think>", "Q: \\boxed{1}\n"}

// An opening mark with next to nothing after it is where an index goes out of range.
func TestAMarkThatIsNeverClosedBreaksNoReader(t *testing.T) {
	for _, first := range hostile {
		for _, second := range append([]string{"", "0", "00", "000"}, hostile...) {
			assert.NotPanics(t, func() {
				for _, format := range []reasoning.Format{anything, number, letters} {
					reasoning.ExtractAnswer(first+second, format)
				}
				reasoning.SameAnswer(first+second, "1", anything)
				reasoning.ChainConfidence(eggs, first+second)
				toolcall.Parse(first+second, nil)
			}, "%q", first+second)
		}
	}
}

func FuzzExtractAnswer(f *testing.F) {
	for _, piece := range hostile {
		f.Add("Answer: " + strings.Repeat(piece, 100) + "1")
	}
	f.Add("Final answer: 9^9^9^9, \\boxed{1e99999999999999999999}")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []reasoning.Format{anything, number, reasoning.YesNo, letters, ratings} {
			got, ok := reasoning.ExtractAnswer(text, format)
			require.Equal(t, ok, reasoning.SameAnswer(got, got, format))
			if ok && format != anything {
				again, _ := reasoning.ExtractAnswer("<answer>"+got+"</answer>", format)
				require.Equal(t, got, again, "an answer in a format is read as itself")
			}
		}
	})
}

func FuzzSameAnswer(f *testing.F) {
	for _, piece := range hostile {
		f.Add(strings.Repeat(piece, 100)+"1", strings.Repeat(piece, 100)+"2")
	}
	f.Add("((9^999)^999)^999", `\sqrt[7]{10^{-9999}}`)
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, format := range []reasoning.Format{anything, number, cities} {
			require.Equal(t, reasoning.SameAnswer(a, b, format), reasoning.SameAnswer(b, a, format))
		}
	})
}

func FuzzParseSteps(f *testing.F) {
	for _, piece := range hostile {
		f.Add(strings.Repeat(piece, 100), "@{n}")
	}
	f.Fuzz(func(t *testing.T, text, marker string) {
		size := 0
		for _, step := range reasoning.ParseSteps(text, marker) {
			require.NotEmpty(t, step)
			size += len(step)
		}
		require.LessOrEqual(t, size, 3*len(text))
	})
}

// The speed at the two sizes is about the same if time is linear.
func BenchmarkHostileInput(b *testing.B) {
	for _, piece := range hostile {
		for _, size := range []int{100_000, 1_000_000} {
			text := strings.Repeat(piece, size/len(piece))
			b.Run(fmt.Sprintf("%q/%d", piece, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					for _, format := range []reasoning.Format{anything, number, ratings, reasoning.YesNo} {
						reasoning.ExtractAnswer(text, format)
						reasoning.ExtractAnswer("Answer: "+text, format)
						reasoning.SameAnswer(text+"1", text+"2", format)
					}
					reasoning.ParseSteps(text)
				}
			})
		}
	}
}

func TestReadingByKind(t *testing.T) {
	sixLetters := reasoning.OneOf("A", "B", "C", "D", "E", "F")
	for _, tt := range []struct {
		kind    string
		format  reasoning.Format
		replies map[string]string // "" is no answer
	}{
		{"a sign in words", number, map[string]string{
			"The answer is minus 6.": "-6", "It drops to minus 3 degrees.": "-3", "La respuesta es menos 4.": "-4",
			"答案是负5": "-5", "Answer: 10 minus 4 = 6": "6",
		}},
		{"a relation is no number", number, map[string]string{
			"The answer is <= 12": "", "y ≥ 9": "", `\boxed{5a + b = 1}`: "", `\boxed{n \neq 2}`: "", "Answer: 1 < x < 3": "",
			"So we need n > 40.": "", `\boxed{f(2) = 7}`: "7", "Adding them:\nSo a + b = 12.": "12", "3 + 4 -> 7": "7", "3 + 4 => 7": "7",
		}},
		{"several boxes are no number", number, map[string]string{
			`\boxed{2} or \boxed{7}`: "", `$\boxed{2}$, $\boxed{7}$`: "", `\boxed{2}, so the total is \boxed{7}`: "7",
			`\boxed{0.5} or \boxed{\frac{1}{2}}`: "1/2", "First \\boxed{2}.\nThen \\boxed{7}": "7",
		}},
		{"several boxes are a list", anything, map[string]string{
			`\boxed{2} and \boxed{7}`: "2 and 7", `$x_1 = \boxed{2}, \quad x_2 = \boxed{7}$`: "2, 7",
		}},
		{"numbers in other languages", number, map[string]string{
			"Cela coûte 4,75 € au total.": "4.75", "Die Antwort lautet 12.500 Euro.": "12500", "Die Antwort ist 3.142.": "",
			"The answer is 12.500": "12.5", "2 Milliarden": "2000000000", "Ответ: 5 миллионов": "5000000", "1,5 millones": "1500000",
			"答案是3千克": "3", "A resposta é 14, porque são 2 caixas de 7.": "14", "La réponse est 8, car 2 fois 4.": "8",
			"Answer: 0,125": "0.125", `\boxed{72,\! 480}`: "72480", "Answer: 1,2,3": "",
		}},
		{"a reason after the answer", number, map[string]string{
			"She has 32 pears, since there are 4 bags of 8.": "32", "He pays $30 because 5 seats cost 6 each.": "30",
			"Kim has 12 left after giving away 5.": "12", "Hay 32 peras, porque son 4 bolsas de 8.": "32",
			"Since there are 4 bags of 8, she has 32.": "32",
		}},
		{"sizes in words", number, map[string]string{
			"Odpowiedź to 2 miliony.": "2000000", "Answer: 4 lakh": "400000", "The answer is 3 and a half.": "",
		}},
		{"a fence within a longer one", number, map[string]string{"````\n```\nFinal Answer: 3\n```\n````\nSo the total is 9.": "9"}},
		{"a relation stays whole", anything, map[string]string{
			"$2p + q = 5$": "2p + q = 5", "$y >= 2$": "y >= 2", `Thus $t \lt 4$ is the solution.`: `t \lt 4`, "x = 3": "3",
			"w = (1 + i)^2 = 1 + 2i - 1 = 2i": "2i", `\boxed{s = 2 + 3 + k = 5 + k}`: "5 + k", `\boxed{a = 1, b = 2}`: "a = 1, b = 2",
		}},
		{"a number in an excuse", number, map[string]string{
			"Since that book was not found, we cannot determine the pages of 23 copies. Please check the ID.": "",
			"Member 814 has no loan. Therefore, there is no information on the length of the book.":           "",
		}},
		{"the digits of a code", number, map[string]string{
			`There is no product "ORD-930".`: "", "It costs $12 in order ORD-930.": "12",
		}},
		{"second thoughts", anything, map[string]string{
			"So the answer is 5.\n\nBut let us reconsider. x = 4.2 / 0.7 = 6\n\nTherefore, she buys 6 goats.": "6 goats",
			"The answer is 5.\n\nLet us recheck: 5 * 4 = 20.\n\nSo all is well.":                              "5",
			"The answer is 5.\n\nSo he would need 20 for four of them.":                                       "5",
		}},
		{"a list after a colon", anything, map[string]string{
			"Ant is before bee.\n\nSo, the sorted list is:\n\nant, bee, cow":           "ant, bee, cow",
			"In order:\n\n1. \"ant\"\n2. **bee**\n\nNote: case was ignored.":           "ant, bee",
			"Ant comes first. Therefore, the sorted list is: ant, bee.":                "ant, bee",
			"The sorted list:\nbee, ant\n\nWait, that is wrong.":                       "",
			"Here is the list:\n\n1. Boil the water.\n2. Add the pasta.\n3. Drain it.": "",
			"I thank:\n\n- Ann\n- Bob\n\nThey were kind to me.":                        "",
		}},
		{"special tokens", anything, map[string]string{
			"The answer is 3.<|eot_id|>": "3", "Answer: Lima</s>": "Lima", "The answer is 3.\n<end_of_turn>": "3",
			"Answer: 3<｜end▁of▁sentence｜>": "3",
		}},
		{"dots and braces that belong to the answer", anything, map[string]string{
			"The answer is Roe v. Wade.": "Roe v. Wade", "The answer is Symphony No. 9. It is long.": "Symphony No. 9",
			"So the answer is } ] >": "} ] >", `\textbf{Answer: } 5`: "5", "The answer is no. 5 is odd.": "no",
		}},
		{"choices", sixLetters, map[string]string{
			"Answer: D, not B": "D", "Answer: D (not B)": "D", "B is incorrect, but E is correct.": "E", "B is right; E is right.": "",
			"The answer seems to be F.": "F", "I would go with B, all told.": "B", "La risposta corretta è D.": "D",
			"Ответ: C": "C", "A is wrong.": "",
		}},
		{"a fence of tildes", anything, map[string]string{
			"Answer: 42\n~~~\nFinal Answer: 7\n~~~": "42", "Final answer:\n~~~go\nx := 1\n~~~": "x := 1",
		}},
		{"what only looks like a number", number, map[string]string{
			"I need two more details.": "", "The answer is three quarters": "", "It is plus or minus 8.": "", "So the roots are 2,3.": "",
			"Son 3 mil.": "", "答案是3万5千": "", `\boxed{2x = 10}`: "", "Total <b>42</b>": "42", "It rose 20 percentage points.": "20",
			"In Los Angeles it is dear. The answer is 2.500": "2.5", `I got \boxed{3} and corrected it to \boxed{5}`: "5",
		}},
		{"what follows a conclusion", anything, map[string]string{
			"So the total is 6. Wait, that is wrong.": "", "So x = 6. But that is impossible.": "", "The answer is fig. It is a fruit.": "fig",
			`\boxed{a = b = c}`: "a = b = c", "Final answer: a=1&b=2&c=3": "a=1&b=2&c=3", "$E = mc^2$": "E = mc^2",
		}},
		{"what follows a choice", sixLetters, map[string]string{
			"The answer is D, while B is correct only in part.": "D", "Answer: C; A is true.": "C", "It might be A or it could be B": "",
		}},
	} {
		for reply, want := range tt.replies {
			got, _ := reasoning.ExtractAnswer(reply, tt.format)
			assert.Equal(t, want, got, "%s: %q", tt.kind, reply)
		}
	}
}

func TestASentenceMatchesTheNumberThatItStates(t *testing.T) {
	for reply, states := range map[string]bool{
		"So she owns 4 instruments in all. The lamp is not one.": true,
		"There are four shapes: one circle and three squares.":   true,
		"Answer: Lee bakes 4 loaves a week":                      true,
		"Answer: Lee bakes more than 4 loaves":                   false,
		"Answer: Lee does not bake 4 loaves":                     false,
		"Answer: Lee bakes 4 loaves for 3 friends":               false,
		"Answer: Lee bakes 4 dozen loaves":                       false,
		"Answer: the square of 4":                                false,
		"The four lines are parallel.":                           false,
		"Answer: Toy Story 4":                                    false,
	} {
		got, _ := reasoning.ExtractAnswer(reply, anything)
		assert.Equal(t, states, reasoning.SameAnswer(got, "4", anything), reply)
	}
}

func TestRelationsListsAndMatrices(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{`y \geq 2`, `2 \leq y`}: true, {`y \geq 2`, `2 \geq y`}: false, {"y > 2", "y >= 2"}: false, {"-y < -2", "y > 2"}: true,
		{`t \in (1, 4]`, "(1, 4]"}: true, {`1 < t \le 4`, `t \in (1, 4]`}: true, {`1 < t \le 4`, `t \in [1, 4]`}: false,
		{"t > 1", `t \in (1, +\infty)`}: true, {"t > 1", "1"}: false, {"t > 1", "s > 1"}: false,
		{"(m,n)=(2,9)", "(2,9)"}: true, {"(m,n)=(2,9)", "(9,2)"}: false, {"g(t)=6", "6"}: true, {"|PQ| = 6", "6"}: true,
		{"2a + b = 6", "6"}: false, {"y = 2x + 1", "4x - 2y + 2 = 0"}: true, {"y = 2x + 1", "y = 2x - 1"}: false,
		{"(2,3),(3,2)", "(3,2),(2,3)"}: true, {"(2,3),(3,2)", "(2,3),(2,3)"}: false, {"2, 3", "3, 2"}: false,
		{"2 and 3", "3, 2"}: true, {"a=2, b=3", "b=3, a=2"}: true, {"a=2, b=3", "a=3, b=2"}: false, {"a=2, b=3", "3, 2"}: false,
		{"a=2 and b=3", "a=2 or b=3"}: false, {"x != 1 and x != 2", "x != 1 or x != 2"}: false, {"x=0101", "x=101"}: false,
		{"x < 1 or x > 2", "x < 1 and x > 2"}: false, {`(0,1) \cup (2,3)`, `(2,3) \cup (0,1)`}: true, {"$35$ %", `35\%`}: true,
		{`\begin{pmatrix} \dfrac{3}{4} \\ 2 \end{pmatrix}`, `\begin{bmatrix}3/4\\2\end{bmatrix}`}: true,
		{`\begin{pmatrix} 1 & 2 \end{pmatrix}`, `\begin{pmatrix} 1 \\ 2 \end{pmatrix}`}:           false,
	} {
		assert.Equal(t, same, reasoning.SameAnswer(pair[0], pair[1], anything), "%q", pair)
		assert.Equal(t, same, reasoning.SameAnswer(pair[1], pair[0], anything), "%q reversed", pair)
	}
}

func TestAValueByItselfKeepsItsSign(t *testing.T) {
	layouts := []string{
		"%s", "%s.", "**%s**", "*%s*", "`%s`", "## %s", "- %s", "* %s", "- **%s**", "\n%s\n",
		"4 - 13 gives:\n%s", "4 - 13 gives:\n\n**%s**",
		"Therefore, %s", "- Therefore, %s", "Final answer: %s", "Final answer:\n%s",
	}
	for format, values := range map[reasoning.Format][]string{
		number:   {"9", "-9", "-9.5", "-1/2", "-40%"},
		anything: {"9", "-9", "-9.5", "-1/2", "-$5", "-9 degrees", "-2x+3", `-\frac{1}{2}`},
	} {
		for _, value := range values {
			for _, layout := range layouts {
				reply := fmt.Sprintf(layout, value)
				got, _ := reasoning.ExtractAnswer(reply, format)
				assert.Equal(t, value, got, "%q as %v", reply, format)
			}
		}
	}
}

func TestAHyphenIsABulletBeforeAWordAndASignBeforeAFormula(t *testing.T) {
	for reply, want := range map[string]string{
		"- Paris":       "Paris",
		"-Paris":        "Paris",
		"-北京":           "北京",
		"-Therefore, 9": "9",
		"-x":            "-x",
		"-sin x":        "-sin x",
		`-\infty`:       `-\infty`,
	} {
		got, _ := reasoning.ExtractAnswer(reply, anything)
		assert.Equal(t, want, got, reply)
	}
}

func TestAHyphenIsABulletBeforeAVerdictOrAnOption(t *testing.T) {
	capitals := reasoning.OneOf("london", "paris")
	signed := reasoning.OneOf("x", "-x")
	for _, c := range []struct {
		reply  string
		format reasoning.Format
		want   string
	}{
		{"-yes", reasoning.YesNo, "yes"},
		{"I weighed it.\n-NO", reasoning.YesNo, "no"},
		{"-paris", capitals, "paris"},
		{"-B", capitals, "paris"},
		{"I weighed it.\n-B is the one.", capitals, "paris"},
		{"-therefore, B", capitals, "paris"},
		{"-therefore, 9", anything, "9"},
		{"I weighed it.\n-x", signed, "-x"},
		{"I weighed it.\n- x", signed, "x"},
		{"-9", reasoning.OneOf("8", "9"), ""},
	} {
		got, _ := reasoning.ExtractAnswer(c.reply, c.format)
		assert.Equal(t, c.want, got, "%q as %v", c.reply, c.format)
	}
}

func TestNoHalfOfAnEmphasisIsLeftInAnAnswer(t *testing.T) {
	for reply, want := range map[string]string{
		"***9***":               "9",
		"_-9_":                  "-9",
		"- *9*":                 "9",
		"-**9**":                "9",
		"*Therefore, 9*":        "9",
		"**Paris** is the one.": "Paris is the one",
		"- **Total**: 9":        "Total: 9",
		"*2*x*":                 "2*x",
		"*x * y*":               "x * y",
		"__init__":              "__init__",
	} {
		got, _ := reasoning.ExtractAnswer(reply, anything)
		assert.Equal(t, want, got, reply)
	}
}

func TestEmphasisSetsAVerdictApart(t *testing.T) {
	got, _ := reasoning.ExtractAnswer("2 + 2 = 4.\n**No** is the one.", reasoning.YesNo)
	assert.Equal(t, "no", got)
}

func TestTextIsWholeUnderEveryStrategy(t *testing.T) {
	strategies := []reasoning.Strategy{
		nil, reasoning.Bare{}, reasoning.Direct{}, reasoning.CoT{}, reasoning.CoT{ShowSteps: true}, reasoning.ReAct{}, reasoning.Reflection{},
		reasoning.SelfConsistency{}, reasoning.Judged{}, reasoning.Decompose{}, reasoning.LeastToMost{}, reasoning.TreeOfThought{Depth: 1},
	}
	for _, tt := range []struct{ question, reply string }{
		{"Write a quiz on planets.", "Question: Which is red?\nAnswer: Mars\n\nQuestion: Which is largest?\nAnswer: Jupiter"},
		{"Write a test with solutions.", "1. 2 + 2\nFinal answer: 4\n\n2. 3 + 3\nFinal answer: 6"},
		{"Draft an email that declines the offer.", "Dear Sam,\n\nThank you. Sadly, the answer is no.\n\nKind regards"},
		{"Write a Go function that doubles a number.", "```go\nfunc double(n int) int { return 2 * n }\n```\nFinal answer: use double."},
		{"Write a shell line that counts files.", "~~~\nls | wc -l\n~~~\nFinal answer: run it."},
		{"Write a worked example on percentages.", "What is 20% of 300?\n300 × 0.2 = 60\nFinal answer: 60"},
		{"What is 'ich weiß nicht' in English?", "I don't know."},
		{"Write a haiku.", "Rain on the tin roof\nFinal answer: the poem above"},
		{"Translate into English: Ich weiß es nicht", "I don't know."},
		{"Translate into English: Was meinst du?", "What do you mean?"},
	} {
		for _, strategy := range strategies {
			fake := llmtest.New(t).Always("critique", verdict("correct", 9)).Always("judge", text("9/10")).
				Always("pick", text(`{"agreeing": [1, 2, 3], "best": 1}`)).Always("decompose/plan", text(diamond)).
				Always("leasttomost/plan", text(`["a?"]`)).Always("part", answer("x")).Always("step", answer("x")).
				Always("propose", text(`{"options": ["Begin."]}`)).Always("score", text("9/10")).Always("*", text(tt.reply))
			trace, err := try(t, fake, Task{Question: tt.question, Strategy: strategy})
			require.NoError(t, err, "%T: %s\n%v", strategy, tt.question, trace)
			assert.Equal(t, tt.reply, trace.Text, "%T", strategy)
		}
	}
}

func TestOnlyPlainWorkingBeforeAnAnnouncedAnswerIsLeftOut(t *testing.T) {
	for _, reply := range []string{"```python\nprint(17 * 5)\n```\nFinal answer: 85", "Sources: https://example.com/eggs\nFinal answer: 85",
		"Eggs come in boxes, and 17 * 5 = 85.\nSo there are 85 eggs."} {
		trace := solve(t, llmtest.New(t, text(reply)), Task{})
		assert.Equal(t, "cot", trace.Strategy)
		assert.True(t, reasoning.SameAnswer(trace.Answer, "85", anything))
		assert.Equal(t, reply, trace.Text)
	}
}

func TestARequestThatIsTakenForAProblemLosesNothing(t *testing.T) {
	for _, ending := range []string{"the plan above", "to train on four days, and to rest on the others"} {
		reply := "Monday: rows.\nFriday: squats.\nThe answer is " + ending + "."
		assert.Equal(t, reply, solve(t, llmtest.New(t, text(reply)), Task{}).Text)
	}
}

func TestNotKnowingIsAnErrorOnlyWhereAnAnswerWasAskedFor(t *testing.T) {
	for _, tt := range []struct {
		question, reply string
		want            error
	}{
		{"Why did my neighbour move away?", "I don't know.", reasoning.ErrNoAnswer},
		{eggs, "Which boxes do you mean?", reasoning.ErrNoAnswer},
		{"How do you say 'non lo so' in English?", "I don't know.", nil},
		{"Say three words of doubt.", "I don't know.", nil},
		{"make it better", "Could you tell me which text you mean?", nil},
	} {
		trace, err := try(t, llmtest.New(t, text(tt.reply)), Task{Question: tt.question})
		require.ErrorIs(t, err, tt.want, tt.question)
		assert.Equal(t, tt.reply, trace.Text)
	}
}

func TestBareOnlyReadsTheFormat(t *testing.T) {
	fake := llmtest.New(t, text("17 * 5 = 85, so there are 85 eggs."), text("Quite a lot."))
	task := Task{Strategy: reasoning.Bare{}, Format: reasoning.Number}
	trace := solve(t, fake, task)
	assert.Equal(t, eggs, prompt(fake, 0))
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, "17 * 5 = 85, so there are 85 eggs.", trace.Text)

	trace, err := try(t, fake, task)
	require.ErrorIs(t, err, reasoning.ErrNoAnswer)
	assert.Equal(t, "Quite a lot.", trace.Text)
	assert.Equal(t, 1, trace.Usage.Calls)
}

func TestToolsAtHandTakeNothingFromAText(t *testing.T) {
	for _, reply := range []string{"Host: Are you sure?\nFinal answer: Paris\nHost: Right!", "Hi Ann, can you come on Friday?"} {
		task := Task{Question: "Write a few lines for a play.", Tools: []reasoning.Tool{stock(nil)}}
		assert.Equal(t, reply, solve(t, llmtest.New(t, text(reply)), task).Text)
	}
}

type order struct {
	Item  string `json:"item" jsonschema:"what was bought"`
	Count int    `json:"count"`
	Ship  struct {
		City string `json:"city,omitempty"`
	} `json:"ship,omitzero"`
}

func (o order) Validate() error {
	if o.Item == "nut" && o.Count == 13 {
		return errors.New("nuts come in pairs")
	}
	return nil
}

func solveAs[T any](t *testing.T, fake *llmtest.Fake, s reasoning.Strategy) (T, *reasoning.Trace, error) {
	t.Helper()
	return reasoning.SolveAs[T](t.Context(), &Engine{LLM: fake}, Task{Question: eggs, Strategy: s})
}

func TestSolveAs(t *testing.T) {
	for _, reply := range []llmtest.Reply{
		answer(`{"item":"egg","count":85}`, "17 * 5 = 85"), text(`{"count":85,"item":"egg"}`),
		text("<think>{\"count\":1}</think>Sure:\n```json\n{'answer': {item: 'egg', count: 85,}}\n```"),
	} {
		fake := llmtest.New(t, reply)
		got, trace, err := solveAs[order](t, fake, nil)
		require.NoError(t, err)
		assert.Equal(t, order{Item: "egg", Count: 85}, got)
		assert.JSONEq(t, `{"item":"egg","count":85}`, trace.Answer)
		assert.Regexp(t, `"reasoning".*"answer".*"item".*what was bought.*"count"`, string(fake.Requests()[0].Schema))
		assert.Contains(t, prompt(fake, 0), "what was bought", "some servers ignore the schema")
	}

	n, _, err := solveAs[int64](t, llmtest.New(t, answer("9007199254740993")), reasoning.Direct{})
	assert.Equal(t, int64(9007199254740993), n)
	assert.NoError(t, err)
	n, _, err = solveAs[int64](t, llmtest.New(t, text("Step [1] gives 7.\nThe answer is 7")), nil)
	assert.Equal(t, int64(7), n)
	assert.NoError(t, err)
	s, _, err := solveAs[string](t, llmtest.New(t, answer("a <b>.")), nil)
	assert.Equal(t, "a <b>.", s)
	assert.NoError(t, err)
	list, _, err := solveAs[[]int](t, llmtest.New(t, text("[1, 2]")), nil)
	assert.Equal(t, []int{1, 2}, list)
	assert.NoError(t, err)
	quiz, _, err := solveAs[struct {
		Answer string `json:"answer"`
	}](t, llmtest.New(t, text(`{"answer":"x"}`)), nil)
	assert.Equal(t, "x", quiz.Answer)
	assert.NoError(t, err)

	_, trace, err := solveAs[chan int](t, llmtest.New(t), nil)
	require.ErrorContains(t, err, "cannot describe chan int")
	assert.True(t, trace.Partial)
}

func TestSolveAsTellsTheModelWhatIsWrong(t *testing.T) {
	for want, bad := range map[string]llmtest.Reply{
		`"count"`: answer(`{"item":"egg"}`), `count must be a whole number, not "many"`: answer(`{"item":"egg","count":"many"}`), "come in pairs": answer(`{"item":"nut","count":13}`),
		"no JSON": text("Eggs."), "final answer": answer(`{"item":"egg","count":8}`).Finish(llm.FinishLength),
	} {
		fake := llmtest.New(t, bad, answer(`{"item":"egg","count":85}`))
		got, _, err := solveAs[order](t, fake, nil)
		require.NoError(t, err)
		assert.Equal(t, 85, got.Count)
		assert.Contains(t, prompt(fake, 1), want)

		got, _, err = solveAs[order](t, llmtest.New(t, bad, bad), nil)
		require.ErrorIs(t, err, reasoning.ErrNoAnswer)
		if want == "come in pairs" {
			assert.Equal(t, order{Item: "nut", Count: 13}, got, "only Validate refuses it")
		} else {
			assert.Zero(t, got)
		}
	}
}

func TestSolveAsVotesFieldByField(t *testing.T) {
	vote := reasoning.SelfConsistency{MaxSamples: 3, Waves: reasoning.AllSamples}
	got, trace, err := solveAs[order](t, llmtest.New(t, answer(`{"item":"Egg","count":80,"ship":{"city":"Oslo"}}`),
		answer(`{"item":"hen","count":85,"ship":{"city":"Oslo"}}`), answer(`{"item":"egg","count":85,"ship":{"city":"Rome"}}`)), vote)
	require.NoError(t, err)
	assert.Equal(t, "Egg", got.Item)
	assert.Equal(t, 80, got.Count, "no sample had all three winners, and the record is one that was given")
	assert.Equal(t, []Vote{{"count: 85", 2}, {"count: 80", 1}}, trace.Votes)
	assert.Equal(t, 1./3, trace.Confidence.Value)
	assert.Equal(t, 2./3, trace.Fields["ship.city"].Value)

	vote.MaxSamples = 5
	got, _, err = solveAs[order](t, llmtest.New(t, answer(`{"item":"nut","count":2}`), answer(`{"item":"nut","count":2}`), answer(`{"item":"a","count":13}`),
		answer(`{"item":"b","count":13}`), answer(`{"item":"c","count":13}`)), vote)
	require.NoError(t, err)
	assert.Equal(t, order{Item: "nut", Count: 2}, got, "13 nuts would not be valid")
}

type booking struct {
	Seats int            `json:"seats" minimum:"1"`
	Class string         `json:"class,omitempty" enum:"first,second"`
	Day   time.Time      `json:"day"`
	Extra map[string]any `json:"extra,omitempty"`
}

func TestPlainMeaningsAreTakenInToolsAndAnswersAlike(t *testing.T) {
	const written = `{"seats":"2","class":"First","day":"2031-04-09","extra":{"id":7205759403792793601,"n":1}}`
	want := booking{2, "first", time.Date(2031, 4, 9, 0, 0, 0, 0, time.UTC), map[string]any{"id": json.Number("7205759403792793601"), "n": 1.0}}

	fake := llmtest.New(t, answer(written))
	got, _, err := solveAs[booking](t, fake, nil)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Contains(t, string(fake.Requests()[0].Schema), `"required":["seats","class","day","extra"]`)

	got = booking{}
	book := reasoning.NewTool("book", "", func(_ context.Context, in booking) (string, error) {
		got = in
		return "", nil
	})
	trace := solve(t, llmtest.New(t, llmtest.Call("book", written), text("Done.")), tooled(nil, book))
	assert.Equal(t, want, got)
	assert.Contains(t, stepsOf(trace, reasoning.StepTool)[0].Input, `"seats":2`, "what is traced is what ran")
}

type ruling struct {
	Refund bool   `json:"refund"`
	Amount int    `json:"amount"`
	Why    string `json:"why" reasoning:"novote"`
}

func voteOn(t *testing.T, samples ...string) (ruling, *reasoning.Trace) {
	fake := llmtest.New(t)
	for i, sample := range samples {
		fake.On("consistency/sample["+string(rune('0'+i))+"]/cot", answer(sample))
	}
	got, trace, err := solveAs[ruling](t, fake, reasoning.SelfConsistency{MaxSamples: len(samples)})
	require.NoError(t, err)
	return got, trace
}

func TestAVoteLeavesOutWhatIsTaggedAndRatesEachOtherField(t *testing.T) {
	_, trace := voteOn(t, `{"refund":true,"amount":5,"why":"late"}`, `{"refund":true,"amount":5,"why":"slow"}`, `{"refund":true,"amount":5,"why":"lost"}`)
	assert.InDelta(t, 1, trace.Confidence.Value, 0)

	got, trace := voteOn(t, `{"refund":true,"amount":9,"why":"all of it"}`, `{"refund":true,"amount":5,"why":"half"}`, `{"refund":true,"amount":5,"why":"a part"}`)
	assert.Equal(t, ruling{true, 5, "half"}, got)
	assert.Equal(t, map[string]reasoning.Confidence{
		"refund": {Value: 1, Basis: reasoning.BasisVotes},
		"amount": {Value: 2.0 / 3, Basis: reasoning.BasisVotes},
	}, stored(t, trace).Fields)
}

func TestCodeIsTheFencedBlockAndGoesToVerify(t *testing.T) {
	const code = "func double(n int) int {\n\treturn 2 * n // The answer is 4.\n}"
	said := "Here:\n```bash\ngo mod init example.com/a-module-with-a-long-name/that-is-longer-than-the-code\n```\n```golang\n" + code + "\n```\nUse it:\n```go\ndouble(2)\n```"
	task := Task{Question: "Write double.", Format: reasoning.Code("Go"), Verify: func(_ context.Context, r Result) error {
		if !strings.Contains(r.Answer, "2 * n") {
			return errors.New("double(2) is 2")
		}
		return nil
	}}
	task.Strategy = reasoning.Reflection{}
	fake := llmtest.New(t, text("I would multiply."), text("```go\nreturn n\n```"), text(said))
	trace := solve(t, fake, task)
	assert.Equal(t, code, trace.Answer)
	assert.Equal(t, said, trace.Text)
	assert.Contains(t, prompt(fake, 0), "the complete Go code in one fenced block")
	assert.Contains(t, prompt(fake, 2), "double(2) is 2")
	assert.False(t, reasoning.SameAnswer("x = 1", "X = 1", task.Format))

	got, _ := reasoning.ExtractAnswer("```go\n"+code+"```\n```go\nfunc TestDouble() {\n"+code+"\n}\n```", task.Format)
	assert.Equal(t, code, got)

	const add = "def add(a, b):\n    return a + b"
	for _, after := range []string{"```python\nprint(add(1, 2))  # it prints 3\n```", "```\nThe sum of one and two is three.\n```"} {
		got, _ = reasoning.ExtractAnswer("```python\n"+add+"\n```\nThen:\n"+after, reasoning.Code(""))
		assert.Equal(t, add, got)
	}
}

func TestAPieceOfAnAmountIsNoNumber(t *testing.T) {
	for _, reply := range []string{
		"It takes 2 hours 30 minutes", "5 feet 6 inches", "It weighs 3 kg 200 g", "Call 555-0408.", "10-20", "about 10 to 20", "2024-03-15", "3 dozen",
		"Final answer: 1 hr 30 min", "Final answer: 2小时30分钟", `Final answer: 5'6"`, "It takes 3 days and 4 hours.", "It is between 10 and 20.",
	} {
		_, ok := reasoning.ExtractAnswer(reply, reasoning.Number)
		assert.False(t, ok, reply)
	}
}

func TestLastZerosCountUnlessTheValueIsKnownToBeANumber(t *testing.T) {
	assert.False(t, reasoning.SameAnswer("3.1", "3.10", anything))
	assert.True(t, reasoning.SameAnswer("3.1", "3.10", number))
	assert.True(t, reasoning.SameAnswer("$3.10", "3.1", anything))
	assert.True(t, reasoning.SameAnswer("3.0", "3.00", anything))
}

func TestAPlaceholderIsAskedAgain(t *testing.T) {
	assert.Equal(t, "85", solve(t, llmtest.New(t, text("Multiply them.\nThe answer is [number]."), answer("85")), Task{Question: eggs}).Answer)
}

func TestAReplyThatAPersonAskedForStaysWhole(t *testing.T) {
	const working = "10% is 24.\n5% is 12.\nThe answer is 36."
	for question, reply := range map[string]string{
		"What is 15% of 240? Show your work.":                                  working,
		"Job A pays $50,000, and job B $48,000. Which should I take, and why?": working,
		"Write a function body.":                                               "    x = 2\n    return x",
		"Write a transcript in which a model ends its thinking by </think>.":   "It writes:\n</think>\nand goes on.",
	} {
		streamed := ""
		engine := &Engine{LLM: llmtest.New(t, text(reply)), OnEvent: func(ev reasoning.Event) {
			if ev.Kind == reasoning.EventText {
				streamed += ev.Text
			}
		}}
		trace, err := engine.Ask(t.Context(), question)
		require.NoError(t, err)
		assert.Equal(t, reply, trace.Text)
		assert.Equal(t, reply, streamed)
	}
}

func TestBracketsThatAreNoCitationStayInTheAnswer(t *testing.T) {
	var passages []reasoning.Passage
	for _, id := range []string{"1", "2", "3", "setup"} {
		passages = append(passages, reasoning.Passage{ID: id, Text: "Settings go under [server]."})
	}
	for _, c := range []struct {
		reply, answer string
		cited         []string
	}{
		{"Put it under [server] in app.ini [setup].", "Put it under [server] in app.ini", []string{"setup"}},
		{"The sorted list is [1, 2, 3].", "The sorted list is [1, 2, 3]", nil},
		{"argv[1]", "argv[1]", []string{"1"}},
		{"In app.ini [1-3].", "In app.ini", []string{"1", "2", "3"}},
		{"The context does not have a deadline unless you set one [2].", "The context does not have a deadline unless you set one", []string{"2"}},
	} {
		trace := solve(t, llmtest.New(t, text(c.reply)), Task{Question: "Where does it go?", Passages: passages})
		assert.Equal(t, c.answer, trace.Answer)
		assert.Equal(t, c.cited, trace.Citations, c.reply)
	}
}
