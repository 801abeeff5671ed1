package reasoning_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/toolcall"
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
