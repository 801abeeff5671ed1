package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning/llm/llmtest"
)

func TestPassagesComeFromTablesFilesAndFolders(t *testing.T) {
	for _, path := range []string{
		file(t, "a.csv", "\ufeffHandbook\n\nID;Text\nreturns;Within 30 days.\n"),
		file(t, "a.jsonl", `{"id":"returns","text":"Within 30 days."}`),
		file(t, "returns.md", "Within 30 days.\n"),
		filepath.Dir(file(t, "returns.txt", "Within 30 days.")),
	} {
		fake := llmtest.New(t, llmtest.Text("In a week [refunds]."), llmtest.Text("In 30 days [returns]."))
		got := run(t, fake, "", "ask", "--passages", path, "Tell me about returns.")
		assert.Equal(t, "In 30 days [returns].\n", got.out, path)
		assert.Contains(t, got.err, "cites: returns")
		assert.Contains(t, fake.Requests()[0].Messages[0].Content, "<passage id=\"returns\">\nWithin 30 days.\n</passage>")
	}
}

func TestBadPassagesAreRefusedWithTheRemedy(t *testing.T) {
	for path, want := range map[string]string{
		file(t, "a.csv", "id,words\n1,a\n"):      "name its columns id and text",
		file(t, "a.csv", "id,text\n1,a\n1,b\n"):  "rename one",
		file(t, "a.csv", "id,text\n1,a\n,b c\n"): "line 3 lacks",
		t.TempDir():                              "has no files",
	} {
		got := run(t, llmtest.New(t), "", "ask", "--passages", path, "Why?")
		assert.Equal(t, 2, got.status)
		assert.Contains(t, got.err, want)
	}
}

func TestChatRemembersToolsMarksWithdrawnWordsAndCompacts(t *testing.T) {
	rambling := strings.Repeat("That is a fine question. ", 8)
	fake := llmtest.New(t,
		llmtest.Text(rambling).Call("calculator", `{"expression":"6*7"}`), llmtest.Text("It is 42."),
		llmtest.Text(rambling), llmtest.Text("Notes."), llmtest.Text("Bye."))
	got := run(t, fake, "What is 6*7?\nThanks\nBye\n", "chat", "-t", "calculator", "--history-tokens", "60")
	assert.Contains(t, got.out, " [withdrawn]\nIt is 42.\n")
	assert.Equal(t, "42", fake.Requests()[2].Messages[2].Content)
	assert.Contains(t, got.err, "the chat is compacted")
}
