package reasoning_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning"
)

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
