package eval_test

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
)

func read(t *testing.T, text string, opts eval.ReadOptions) []eval.Question {
	t.Helper()
	questions, err := eval.Read(strings.NewReader(text), opts)
	require.NoError(t, err, text)
	return questions
}

func utf16LE(s string) string {
	var b []byte
	for _, u := range utf16.Encode([]rune(s)) {
		b = append(b, byte(u), byte(u>>8))
	}
	return string(b)
}

const clean = "question,answer\n\"Café, 3 at 1.50?\",4.5\nHow far?,-1234\n"

var forms = map[string]string{
	"clean":              clean,
	"BOM and CRLF":       "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
	"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
	"UTF-16":             utf16LE("\uFEFF" + clean),
	"fenced":             "```csv\n" + clean + "```\n",
	"German Excel":       "sep=;\nQuiz 3;;\n;;\nFrage;Antwort;\nCafé, 3 at 1.50?;4,5;\n;;\nHow far?;-1.234;\n",
	"titles and footer":  "Questions, week 3\n\n Question , Expected Answer (exact),Notes\n\"Café, 3 at 1.50?\", \"4.5\",a\n# left out\nHow far?,\"-1,234\"\nTotal,-1229.5\n",
	"tabs, no header":    "Café, 3 at 1.50?\t4.5\nHow far?\t-1,234",
	"bookkeeping":        "target|input\n４．５|Café, 3 at 1.50?\n(1234)|How far?\n",
	"joined files":       "question,answer\n\"Café, 3 at 1.50?\",4.5\nquestion,answer\nHow far?,1234-\n",
	"JSON Lines":         `{"Problem": "Café, 3 at 1.50?", "solution": "long", "answer": 4.5}` + "\n\n" + `{"problem": "How far?", "answer": "Add.\n#### -1,234"}`,
	"JSON in a wrapper":  `{"name": "x", "examples": [{"input": "Café, 3 at 1.50?", "target": "4.5"}, {"input": "How far?", "target": -1234}]}`,
	"JSON with comments": "// mine\n[{\"q\": \"Café, 3 at 1.50?\", \"a\": 4.5,}, /* x */ {\"q\": \"How far?\", \"a\": -1234},\n]",
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []eval.Question{{ID: "1", Text: "Café, 3 at 1.50?", Answer: "4.5", Format: reasoning.Number}, {ID: "2", Text: "How far?", Answer: "-1234", Format: reasoning.Number}}
	for name, text := range forms {
		assert.Equal(t, want, read(t, text, eval.ReadOptions{}), name)
	}
}

func TestQuotationMarksInATSVAreText(t *testing.T) {
	questions := read(t, "\"Faust\" is by whom?\tGoethe\n\"Odd one?\t5\nAnd a 3\" nail?\t6\n", eval.ReadOptions{})
	require.Len(t, questions, 3)
	assert.Equal(t, `"Faust" is by whom?`, questions[0].Text)
	assert.Equal(t, `"Odd one?`, questions[1].Text)
}

func TestWhatIsAmbiguousOrMissingIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"question;answer\nA?;7\nB?;1,234\n":                                 "line 3: the answer 1,234 could have a decimal mark",
		"A?\t7\nB?\t70.000\n":                                               "line 2: the answer 70.000 could have",
		"question,answer\nA?,1\nB?,\n":                                      `line 3 has no answer to "B?"`,
		"question,answer\nA?,1\nB?,#DIV/0!\n":                               "line 3: the answer is the spreadsheet error",
		"question,answer\nA?,1\nB?,NaN\n":                                   "line 3 has no number",
		"question,answer\nA?,4,5\n":                                         "line 2 has 3 cells",
		"question,answer\n\"A?,1\nB?,2\n":                                   "line 2 opens a quotation",
		"question,answer,Answer\nA?,1,2\n":                                  `two columns are named "answer"`,
		"riddle,key\nA?,1\n":                                                "line 1 names no question and answer column: riddle, key",
		"question,hint\nA?,1\n":                                             `no column "answer" among question, hint`,
		"question,A,B,C,answer\nPick?,red,,blue,C\n":                        "line 2: option B is empty",
		`{"question": "A?", "choices": {"a": "x"}, "answer": "a"}`:          "it has 0 options",
		"question,answer\n":                                                 "no questions",
		"":                                                                  "empty",
		"PK\x03\x04":                                                        "save it as CSV",
		"question,answer\n\xcf\xf0\xe8\xe2\xe5\xf2?,1\n":                    "line 2 is not in UTF-8",
		utf16LE("q,a\nA?,1\n"):                                              "not text in UTF-8",
		`{"q": "A?", "a": 1}` + "\n" + `{"q": "B?" "a": 2}`:                 "line 2 is not valid JSON",
		`{"train": [{"q": "A?", "a": 1}], "test": [{}]}`:                    "several lists (test, train)",
		`{"question": "A?", "choices": ["x", "y", "z"], "answer": 1}`:       "from 0 or from 1",
		`{"question": "A?", "choices": ["x", "y", "z"], "answer": "green"}`: "none of the options",
	} {
		_, err := eval.Read(strings.NewReader(text), eval.ReadOptions{})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestOptionsSettleIt(t *testing.T) {
	const text = "riddle;key;n\nA?;1,234;x\n"
	assert.Equal(t, "1.234", read(t, text, eval.ReadOptions{QuestionColumn: "Riddle", AnswerColumn: "2", Decimal: ","})[0].Answer)
	q := read(t, text, eval.ReadOptions{QuestionColumn: "riddle", AnswerColumn: "key", Decimal: ".", Format: &reasoning.Format{}})[0]
	assert.Equal(t, eval.Question{ID: "1", Text: "A?", Answer: "1234"}, q)
}

func TestFormatsFollowFromAnswers(t *testing.T) {
	for text, want := range map[string][3]string{ // the format, an answer that is right, and one that is not
		`{"question": "Is it?", "answer": false}`:                                                           {"yes or no", "no", "yes"},
		`{"input": "When?\nOptions:\n(A) May\n(B) June", "target": "(B)"}`:                                  {"one of: (A) May, (B) June", "B", "A"},
		`{"question": "Hue?", "choices": ["red", "blue"], "answer": 0}`:                                     {"one of: (A) red, (B) blue", "red", "blue"},
		`{"question": "Hue?", "choices": {"text": ["red", "blue"], "label": ["A", "B"]}, "answerKey": "B"}`: {"one of: (A) red, (B) blue", "blue", "red"},
		"op,question,answer\nsum,What is 2+2?,4":                                                            {"a number", "4", "5"},
		"question,A,B,C,answer\nSum?,3,4,5,B":                                                               {"one of: (A) 3, (B) 4, (C) 5", "B", "C"},
		`{"question": "Who?", "answers": ["Ada Lovelace", "Lovelace"]}`:                                     {"anything", "lovelace", "Byron"},
		`{"problem": "Half?", "answer": "\\frac{1}{2}"}`:                                                    {"anything", "0.5", "2"},
	} {
		q := read(t, text, eval.ReadOptions{})[0]
		assert.Equal(t, want[0], q.Format.String(), text)
		assert.True(t, q.Accepts(want[1]), text)
		assert.False(t, q.Accepts(want[2]), text)
	}
}

func TestIDsAndContext(t *testing.T) {
	assert.Equal(t, []eval.Question{{ID: "x", Text: "Who?", Answer: "Al", Document: "Al did."}, {ID: "x#2", Text: "Who?", Answer: "Bo"}},
		read(t, "id,passage,question,answer\nx,Al did.,Who?,Al\nx,,Who?,Bo\n", eval.ReadOptions{}))
}

func FuzzRead(f *testing.F) {
	for _, text := range forms {
		f.Add(text)
	}
	f.Add("question,choices,answer\nA) x B) y?,x|y,1\nB?,x|y,0")
	f.Fuzz(func(t *testing.T, text string) {
		questions, err := eval.Read(strings.NewReader(text), eval.ReadOptions{})
		assert.Equal(t, err != nil, len(questions) == 0)
		for _, q := range questions {
			assert.NotEmpty(t, strings.TrimSpace(q.Text))
			assert.NotEmpty(t, q.Answer)
		}
	})
}
