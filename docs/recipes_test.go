package docs

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/llm/openai"
)

var update = flag.Bool("update", false, "write what each recipe prints into its page")

// aRecipe is a whole program, and then its output.
var aRecipe = regexp.MustCompile("(?s)```go\n(package main\n.*?)```\n\n```text\n(.*?)```")

const recordedModel = "smollm3-3b"

// TestRecipesPrintWhatTheyShow runs each program against a server that replays the local model.
func TestRecipesPrintWhatTheyShow(t *testing.T) {
	recipes := 0
	for path, text := range pages(t) {
		at := aRecipe.FindStringSubmatchIndex(text)
		if at == nil {
			continue
		}
		recipes++
		name := strings.TrimSuffix(filepath.Base(path), ".md")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			printed := runRecipe(t, name, text[at[2]:at[3]])
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(text[:at[4]]+printed+text[at[5]:]), 0o600))
				return
			}
			assert.Equal(t, text[at[4]:at[5]], printed)
		})
	}
	assert.GreaterOrEqual(t, recipes, 9)
}

func runRecipe(t *testing.T, name, code string) string {
	folder := t.TempDir()
	file, program := filepath.Join(folder, "main.go"), filepath.Join(folder, "program")
	build, env := []string{"build"}, []string{}
	if strings.Contains(code, "func Test") {
		file, build = filepath.Join(folder, "main_test.go"), []string{"test", "-c"}
	} else {
		model := llmtest.Recorded(t, filepath.Join("testdata", name+".json"), func() llm.LLM {
			return openai.New(openai.Config{BaseURL: os.Getenv("OPENAI_BASE_URL"), Model: recordedModel, Timeout: -1})
		})
		env = []string{"OPENAI_BASE_URL=" + testkit.Serve(t, model) + "/v1", "REASONING_MODEL=" + recordedModel}
	}
	require.NoError(t, os.WriteFile(file, []byte(code), 0o600))
	out, err := exec.Command("go", append(build, "-o", program, file)...).CombinedOutput()
	require.NoError(t, err, "%s", out)

	cmd := exec.CommandContext(t.Context(), program)
	cmd.Env = env
	out, err = cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}
