package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/llm"
)

// pairsOf returns each question with its answer.
func pairsOf(questions []eval.Question) (pairs []string) {
	for _, q := range questions {
		pairs = append(pairs, q.Text+"="+strings.Join(append([]string{q.Answer}, q.Also...), "|"))
	}
	return pairs
}

func TestLayoutsThatHoldTheSameTwoQuestions(t *testing.T) {
	for _, text := range []string{
		"question,expected result,result\nA?,1,7\nB?,2,7",
		"Question,Reference,Right answer\nA?,book,1\nB?,book,2",
		"Question,Label,Expected response\nA?,easy,1\nB?,hard,2",
		"question,answer,correct_output\nA?,7,1\nB?,7,2",
		"question,gold,expected\nA?,1,1\nB?,2,2",
		"question,category,solution\nA?,sums,1\nB?,dates,2",
		"text,topic,label\nA?,sums,1\nB?,dates,2",
		"question,reference_solution,answer\nA?,Add.,1\nB?,Add.,2",
		"category,question,answer\nsum,A?,1\ntotal,B?,2\nTotal,,3",
		"Question 1,Answer 1\nA?,1\nB?,2",
		"question,answer,notes\nA?,1,\nB?,2,hard",
		"question,answer,tokens\nA?,1,200\nB?,2,315",
		"question,answer,notes\nA?,1,a,\nB?,2,,",
		`{"question": ["A?", "B?"], "answer": [1, 2]}`,
		`{"question": {"9": "A?", "10": "B?"}, "answer": {"10": 2, "9": 1}}`,
		`{"0": {"question": "A?", "answer": 1}, "1": {"question": "B?", "answer": 2}}`,
		`{"columns": ["question", "answer"], "index": [0, 1], "data": [["A?", 1], ["B?", 2]]}`,
		`{"question": "A?", "answer": null, "label": 1} {"question": "B?", "answer": null, "label": 2}`,
		`{"question": "A?", "answers": {"text": ["1", "1"], "answer_start": [0, 0]}} {"question": "B?", "answers": [{"text": "2"}]}`,
		`{"input": [{"role": "user", "content": "A?"}], "ideal": ["1"]} {"input": [{"role": "user", "content": "B?"}], "ideal": "2"}`,
		"question,__expected\nA?,equals: 1\nB?,2",
	} {
		assert.Equal(t, []string{"A?=1", "B?=2"}, pairsOf(read(t, text, eval.ReadOptions{})), text)
	}
}

func TestACategoryCalledSumIsNoTotal(t *testing.T) {
	assert.Equal(t, []string{"2+2=4", "3+3=6"}, pairsOf(read(t, "kind,question,answer\nsum,2+2,4\nsum,3+3,6\nSum,2,10", eval.ReadOptions{})))
}

func TestWhatWouldBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"question,gold,expected\nA?,1,2":                                     `either "gold" or "expected" may hold the right answers; name one, with --answer-column`,
		"text,category,reference\nHi,greeting,T-17":                          `either "reference" or "category"`,
		"question,label,my answer\nA?,easy,2":                                `either "label" or "my answer"`,
		"Question 1,Answer 1,Question 2,Answer 2\nA?,1,B?,2":                 `either "Answer 1" or "Answer 2"`,
		"question,answer,notes\nA?,7,\nB?,1,200,":                            "line 3: the answer may be 1 or 1,200; put it in quotation marks",
		"question,answer,notes\nA?,7\nB?,$1,200.50":                          "line 3: the answer may be $1 or $1,200.50",
		"question,answer,notes\nA?,7,\nB, or C?,C,":                          "line 3 has more commas than the other rows",
		`{"question": {"id": 1}, "answer": 2}`:                               `its question is the JSON {"id": 1}`,
		`{"question": ["a", "b"], "answer": [1]}`:                            `its question is the JSON ["a", "b"]`,
		`{"question": "A?", "answers": {"text": []}}`:                        "line 1: it has no answer",
		`{"input": [{"role": "system", "content": "Hi."}], "ideal": "x"}`:    "do not end with the user's",
		"question,__expected\nA?,javascript: output.length < 9":              "the check javascript is not supported",
		"question,__expected\nA?,llm-rubric: is polite":                      "--judge",
		"question,__expected\nA?,regex: (":                                   "missing closing )",
		"question,answer,history\nA?,1,we talked":                            "its history is not a list of messages",
		`{"question": "A?", "answer": 1, "passages": [{"id": "a"}]}`:         "its passage 1 has no text",
		`{"question": "A?", "expected_calls": "look it up"}`:                 "its expected calls cannot be read",
		`{"question": "A?", "tool_calls": [{"name": "f", "arguments": 3}]}`:  "not a JSON object",
		"question,answer\nA?,1\ncaf\xe9?,2":                                  "line 3 is not in UTF-8; save the file as UTF-8, which Excel calls \"CSV UTF-8\", or name its encoding",
		`{"question": "A?", "choices": ["x", "y"], "label": ["A", "green"]}`: `the answer "green" is none of the options`,
	} {
		_, err := eval.Read(strings.NewReader(text), eval.ReadOptions{})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestOptionsAreShownHoweverTheyAreWritten(t *testing.T) {
	for _, text := range []string{
		"question,option 1,option 2,option 3,answer\nWhich hue?,red,blue,green,2",
		"question,choice0,choice1,choice2,label\nWhich hue?,red,blue,green,1",
		"question,Option A,Option B,Option C,answer\nWhich hue?,red,blue,green,blue",
		"Which hue?,red,blue,green,B",
		"question,choices,answer\nWhich hue?,\"['red', 'blue', 'green']\",B",
		`{"question": "Which hue?", "options": ["A)red", "B)blue", "C)green"], "correct": "B"}`,
		`{"question": "Which hue?", "options": ["(A)red", "(B)blue", "(C)green"], "label": "B", "answer": null}`,
		`{"answerKey": "B", "question": {"stem": "Which hue?", "choices": [{"label": "A", "text": "red"}, {"label": "B", "text": "blue"}, {"label": "C", "text": "green"}]}}`,
	} {
		assert.Equal(t, []string{"Which hue?\n(A) red\n(B) blue\n(C) green=(B) blue"}, pairsOf(read(t, text, eval.ReadOptions{})), text)
	}
}

func TestAnEleventhOption(t *testing.T) {
	for _, text := range []string{
		"question,A,B,C,D,E,F,G,H,I,J,K,answer\nWhich?,s,t,u,v,w,x,y,z,zz,zy,last,K",
		`{"question": "Which?\n(A) s\n(B) t\n(C) u\n(D) v\n(E) w\n(F) x\n(G) y\n(H) z\n(I) zz\n(J) zy\n(K) last", "answer": "K"}`,
	} {
		q := read(t, text, eval.ReadOptions{})[0]
		assert.Contains(t, q.Text, "(K) last")
		assert.Equal(t, "(K) last", q.Answer)
	}
}

func TestRightRepliesAreAccepted(t *testing.T) {
	for text, replies := range map[string][2]string{ // one that is right, and one that is not
		"question,answer\nWho?,\"[\"\"Ada\"\", \"\"Lovelace\"\"]\"":                                     {"Lovelace", "Byron"},
		"question,answer\nWho?,\"['Ada', 'Lovelace']\"":                                                 {"Lovelace", "Byron"},
		"question,answer\nWhich interval?,\"[1, 2]\"":                                                   {"[1, 2]", "1"},
		`{"question": "Who?", "answer": {"value": "Ada", "aliases": ["Lovelace"]}}`:                     {"Lovelace", "Byron"},
		`{"input": "Do hens float?", "target": "No. Hens sink."}`:                                       {"no", "yes"},
		`{"input": "Do hens float?", "target": "No. They sink.", "target_scores": {"Yes": 0, "No": 1}}`: {"no", "yes"},
		`{"input": "Hue?", "target_scores": {"red": 1, "blue": 0}}`:                                     {"B", "A"},
		`{"question": "Hues?", "options": ["red", "big", "blue"], "label": ["A", "C"]}`:                 {"C and (A)", "A"},
		`{"question": "Hues? (A) red (B) big (C) blue", "label": ["A", "C"]}`:                           {"AC", "A, B, C"},
		`{"question": "Who?", "answer": {"name": "Ada", "born": {"year": 1815}}}`:                       {`{"born": {"year": 1815.0}, "name": "ada"}`, `{"name": "Ada"}`},
	} {
		q := read(t, text, eval.ReadOptions{})[0]
		assert.True(t, q.Accepts(replies[0]), text)
		assert.False(t, q.Accepts(replies[1]), text)
	}
}

func TestAFormatDoesNotGiveTheAnswerAway(t *testing.T) {
	several := read(t, `{"q": "A?", "options": ["x", "y"], "label": ["A", "B"]} {"q": "B?", "options": ["x", "y"], "label": ["B"]}`, eval.ReadOptions{})
	assert.Equal(t, several[0].Format.String(), several[1].Format.String())
	assert.Equal(t, "B", several[1].Answer)

	for _, q := range read(t, "text,label\na?,yes\nb?,no\nc?,maybe\nd?,Yes", eval.ReadOptions{}) {
		assert.Equal(t, "one of: maybe, no, yes", q.Format.String())
	}
}

func TestChecksOfPromptfoo(t *testing.T) {
	for check, texts := range map[string][2]string{
		"icontains:lima":            {"It is LIMA, I think.", "Cusco"},
		"contains: a.b":             {"see a.b", "see axb"},
		`"icontains-any: red, tan"`: {"Tan.", "blue"},
		"starts-with: Dear":         {"Dear Al", "Oh Dear"},
		`regex: \d{4}`:              {"in 1815", "in 99"},
	} {
		pattern := read(t, "question,__expected\nA?,"+check, eval.ReadOptions{})[0].Pattern
		assert.Regexp(t, pattern, texts[0])
		assert.NotRegexp(t, pattern, texts[1])
	}
}

func TestOnlyLabelsBecomeClasses(t *testing.T) {
	rows := func(header string, answer func(i int) string) string {
		for i := range 12 {
			header += fmt.Sprintf("\nMessage %c?,%s", 'a'+i, answer(i))
		}
		return header
	}
	twoLabels := func(i int) string { return []string{"spam", "ham", "Spam"}[i%3] }
	for text, want := range map[string]string{
		rows("text,category", twoLabels):                                            "one of: ham, spam",
		rows("question,answer", twoLabels):                                          "one of: ham, spam",
		"text,intent\na,café\nb,cafe\u0301\nc,ｃａｆé\nd,Café.\ne,tea":                 "one of: café, tea",
		"text,intent\nHi,greet\nBye,leave":                                          "one of: greet, leave",
		rows("question,label", func(i int) string { return fmt.Sprint("city", i) }): "anything",
		rows("text,label", func(i int) string { return fmt.Sprint(i % 2) }):         "a number",
		rows("text,label", func(i int) string { return fmt.Sprint(i%2 == 0) }):      "yes or no",
	} {
		questions := read(t, text, eval.ReadOptions{})
		assert.Equal(t, want, questions[0].Format.String(), text)
		assert.True(t, questions[len(questions)-1].Accepts(questions[len(questions)-1].Answer))
	}
}

func TestLabelsThatAreNotReadAsClassesAreRemarkedOn(t *testing.T) {
	explained := func(text string) string {
		var explanation strings.Builder
		read(t, text, eval.ReadOptions{Explain: &explanation})
		_, remark, _ := strings.Cut(explanation.String(), "\n")
		return remark
	}
	assert.Contains(t, explained("text,intent\na,0\nb,1\nc,0"), "write each class's name")
	assert.Contains(t, explained("text,intent\na,greet\nb,\"leave\nor stay\"\nc,leave"), `that of question "2" is not one short label`)
	assert.Empty(t, explained("text,intent\na,greet\nb,leave"))
	assert.Empty(t, explained("question,answer\na,1\nb,1\nc,1\nd,1\ne,2\nf,2\ng,2\nh,2"))
}

func TestAnAnswerThatIsAnOptionOfTheSetFormatStaysThatOption(t *testing.T) {
	format := reasoning.OneOf("true", "false", "unknown")
	questions := read(t, "text,label\na,TRUE\nb,false\nc,unknown", eval.ReadOptions{Format: &format})
	assert.Equal(t, []string{"a=true", "b=false", "c=unknown"}, pairsOf(questions))
}

func TestASchemaFollowsFromTheAnswers(t *testing.T) {
	var lines string
	for i := range 8 {
		lines += fmt.Sprintf(`{"text": "Ticket %d", "expected": {"team": %q, "order": %[1]d, "tags": ["t%[1]d"]}}`, i, []string{"sales", "it"}[i%2])
	}
	format := read(t, lines+`{"text": "Odd", "expected": {"team": "it", "order": null}}`, eval.ReadOptions{})[0].Format
	assert.Contains(t, format.String(), `"properties":{"team":{"type":"string","enum":["it","sales"]},"order":{"type":["null","number"]},`+
		`"tags":{"type":"array","items":{"type":"string"}}},"required":["team","order"]`)
}

func TestWhatAQuestionComesWith(t *testing.T) {
	q := read(t, `{"system_prompt": "Be brief.", "history": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}],
		"question": "Weather?", "passages": ["Rain.", {"id": 7, "text": "Sun."}],
		"tools": [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}],
		"expected_calls": [{"name": "weather", "arguments": {"city": "Oslo"}, "result": "snow"}]}`, eval.ReadOptions{})[0]
	assert.Equal(t, []llm.Message{llm.System("Be brief."), llm.User("Hi"), llm.Assistant("Yes?")}, q.History)
	assert.Equal(t, []reasoning.Passage{{ID: "1", Text: "Rain."}, {ID: "7", Text: "Sun."}}, q.Passages)
	assert.Equal(t, []llm.ToolCall{{Name: "weather", Arguments: `{"city": "Oslo"}`}}, q.Calls)
	result, err := q.Tools[0].Func(t.Context(), []byte(`{"city": "oslo"}`))
	require.NoError(t, err)
	assert.Equal(t, "snow", result)

	none := read(t, `{"question": "Hi", "expected_calls": []} {"question": "1+1?", "answer": 2}`, eval.ReadOptions{})
	assert.Equal(t, []llm.ToolCall{}, none[0].Calls)
	assert.Nil(t, none[1].Calls)
}

func TestAFileForAJudge(t *testing.T) {
	var explained strings.Builder
	questions := read(t, "question,category,rubric,response,label\nA poem,writing,It rhymes.,Roses…,FAIL\nA joke,fun,,,", eval.ReadOptions{Judged: true, Explain: &explained})
	assert.Equal(t, []eval.Question{
		{ID: "1", Text: "A poem", Rubric: "It rhymes.", Labelled: []eval.LabelledReply{{Text: "Roses…"}}}, {ID: "2", Text: "A joke"},
	}, questions)
	assert.Equal(t, `2 questions, from the columns: question "question", rubric "rubric", labelled replies "response" "label"`+"\n", explained.String())

	q := read(t, "prompt,reply_a,reply_b,winner\nA poem,x,y,B", eval.ReadOptions{Judged: true})[0]
	assert.Equal(t, []eval.LabelledReply{{Text: "x"}, {Text: "y", Good: true}}, q.Labelled)
}

func TestAnEncodingIsTakenOnlyIfItIsNamed(t *testing.T) {
	for encoding, text := range map[string]string{"windows-1250": "Caf\xe9 \x9a", "macintosh": "Caf\x8e s", "latin1": "\uFEFFCafé s"} {
		mark, _, _ := strings.Cut(text, "C")
		got := read(t, mark+"q,a\n"+strings.TrimPrefix(text, "\uFEFF")+",1", eval.ReadOptions{Encoding: encoding})
		assert.Regexp(t, `^Café [sš]$`, got[0].Text, encoding)
	}
	for encoding, want := range map[string]string{"shift_jis": "line 2 is not in shift_jis", "utf-8": "line 2 is not in UTF-8", "klingon": `no encoding "klingon"`} {
		_, err := eval.Read(strings.NewReader("q,a\n\xfd?,1"), eval.ReadOptions{Encoding: encoding})
		assert.ErrorContains(t, err, want)
	}
}

func TestATypedAnswerMayHaveTheMembersOfADataSet(t *testing.T) {
	for _, answer := range []string{`{"name":"Bob","aliases":["Rob"]}`, `{"page":1,"text":["Hi"]}`} {
		assert.JSONEq(t, answer, read(t, `{"question": "Who?", "answer": `+answer+`}`, eval.ReadOptions{})[0].Answer)
	}
}

func TestARowWithoutItsLabelIsNoRemark(t *testing.T) {
	for _, row := range []string{"Notes app will not sync,", "#4521 was charged twice,"} {
		_, err := eval.Read(strings.NewReader("text,category\nHi,greet\n"+row+"\nBye,leave"), eval.ReadOptions{})
		require.ErrorContains(t, err, "line 3 has no answer")
	}
}
