package reasoning_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/llm"
)

var update = flag.Bool("update", false, "write testdata/requests.txt anew")

func TestTheRequestsAreThoseInTheGoldenFile(t *testing.T) {
	const path = "testdata/requests.txt"
	sent := sentInScenes(t, Engine{})
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(sent), 0o600))
	}
	golden, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(golden), sent, "if the change is meant, run: go test -run GoldenFile . -update")
}

// sentInScenes plays every scene, and returns its requests as text.
func sentInScenes(t *testing.T, engine Engine) string {
	var sent strings.Builder
	synctest.Test(t, func(t *testing.T) {
		all := scenes()
		slices.SortFunc(all, func(a, b scene) int { return strings.Compare(a.name, b.name) })
		for _, s := range all {
			fmt.Fprintf(&sent, "######## %s\n", s.name)
			var previous llm.Request
			for _, req := range s.play(t.Context(), engine) {
				sent.WriteString(describeRequest(req, previous))
				previous = req
			}
		}
		time.Sleep(2 * time.Hour) // for the tools that were abandoned
	})
	return sent.String()
}

// describeRequest leaves out what a request shares with the one before it.
func describeRequest(req, previous llm.Request) string {
	text := "==== " + req.Label + "\n"
	if settings := settingsOf(req); settings != settingsOf(previous) {
		text += "settings: " + settings + "\n"
	}
	shared := 0
	for shared < min(len(req.Messages), len(previous.Messages)) && assert.ObjectsAreEqual(req.Messages[shared], previous.Messages[shared]) {
		shared++
	}
	if shared > 0 {
		text += fmt.Sprintf("(messages as before: %d)\n", shared)
	}
	for _, m := range req.Messages[shared:] {
		text += fmt.Sprintf("%s%s:\n%s", m.Role, strings.Repeat(" (image)", len(m.Images)), indented(m.Content))
		for _, call := range m.ToolCalls {
			text += fmt.Sprintf("  call %s %.200s\n", call.Name, call.Arguments)
		}
	}
	return text
}

func settingsOf(req llm.Request) string {
	req.Label, req.Messages = "", nil
	data, _ := json.Marshal(req) // it has only what encodes
	return string(data)
}

// indented shows the two ends of a long text or line, which are test data.
func indented(text string) string {
	lines := strings.Split(text, "\n")
	if len(lines) > 40 {
		lines = slices.Concat(lines[:5], []string{fmt.Sprintf("[%d lines]", len(lines)-15)}, lines[len(lines)-10:])
	}
	var out strings.Builder
	for _, line := range lines {
		if len(line) > 1000 {
			line = fmt.Sprintf("%s[%d bytes]%s", line[:100], len(line)-200, line[len(line)-100:])
		}
		out.WriteString(strings.TrimRight("  | "+line, " ") + "\n")
	}
	return out.String()
}
