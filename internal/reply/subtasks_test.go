package reply

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/schema"
)

func TestReadList(t *testing.T) {
	for _, tt := range []struct {
		reply, request string
		want           []string
	}{
		{reply: `["a", " b ", "…"]`, want: []string{"a", "b"}},
		{reply: "1. a\n2. b", want: []string{"a", "b"}},
		{reply: `{"note": "x", "items": ["a"]}`, want: []string{"a"}},
		{reply: `{"warnings": ["z"], "Questions": ["a"], "steps": ["y"]}`, want: []string{"a"}},
		{reply: `{"steps": ["a"], "warnings": ["z"]}`, want: []string{"a"}},
		{reply: `{"risks": ["z"], "moves": ["a"], "steps": ["y"]}`, request: `Reply with {"moves": […]}`, want: []string{"a"}},
		{reply: `{"questions": [], "warnings": ["z"]}`, want: []string{}},
		{reply: `{"pros": ["y"], "cons": ["z"]}`},
		{reply: `{"questions": [1]}`},
	} {
		assert.Equal(t, tt.want, ReadList(tt.reply, tt.request, "questions"), tt.reply)
	}
}

func TestReadSubtasks(t *testing.T) {
	got, err := ReadSubtasks(`[{"id": "x", "question": " a "}, {"id": 2, "question": "b", "needs": ["x", "x", 2]}]`, 2)
	require.NoError(t, err)
	assert.Equal(t, []Subtask{{Question: "a"}, {Question: "b", Needs: []int{0}}}, got)

	for reply, want := range map[string]string{
		"Hm.": "not the JSON", "[]": "no subtasks", `[{}, {}, {}]`: "more than 2", `[{"question": "…?"}]`: "needs a question",
		`[{"question": "a", "needs": [7]}]`:                                  "no subtask 7",
		`[{"question": "a", "needs": [2]}, {"question": "b", "needs": [1]}]`: "circle",
	} {
		_, err := ReadSubtasks(reply, 2)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheSchemasDescribeWhatIsRead(t *testing.T) {
	for raw, reply := range map[string]string{
		string(SubtasksSchema):                `{"subtasks": [{"id": 1, "question": "a", "needs": []}, {"id": 2, "question": "b", "needs": [1]}]}`,
		string(ListSchema("questions", 2, 2)): `{"questions": ["a", "b"]}`,
	} {
		s, err := schema.Parse([]byte(raw))
		require.NoError(t, err)
		require.NoError(t, s.Validate([]byte(reply)))
		subtasks, _ := ReadSubtasks(reply, 2)
		assert.Equal(t, 2, len(subtasks)+len(ReadList(reply, "", "questions")))
	}
}

func FuzzReadSubtasks(f *testing.F) {
	f.Add(`{"subtasks": [{"id": 1, "question": "a"}, {"id": 2, "question": "b", "needs": [1]}]}`)
	f.Fuzz(func(t *testing.T, reply string) {
		subtasks, _ := ReadSubtasks(reply, 4)
		require.LessOrEqual(t, len(subtasks), 4)
		for i, subtask := range subtasks {
			for _, need := range subtask.Needs {
				require.True(t, need >= 0 && need < len(subtasks) && need != i, "%d needs %d", i, need)
			}
		}
	})
}
