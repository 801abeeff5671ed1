package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/cli"
	"github.com/reasoning/reasoning/gateway"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools"
	"github.com/reasoning/reasoning/tools/js"
)

// A feature is one job, as each interface asks for it.
type feature struct {
	name, strategy string
	task           reasoning.Task
	flags          []string
	reply          llmtest.Reply
}

func numbered(n int, format string) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf(format, i))
	}
	return lines
}

// features returns them with questions, replies, labels and so on of size times the usual.
func features(b *testing.B, size int) []feature {
	write := func(name, text string) string {
		path := filepath.Join(b.TempDir(), name)
		require.NoError(b, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	story := strings.Join(numbered(4*size, "On day %d the shop gets a crate of jars, and a few of them are broken."), " ")
	problem := reasoning.Task{Question: story + " How many jars are whole?"}
	working := llmtest.Answer("85", numbered(12*size, "Crate %d adds its whole jars to those that were counted before it.")...)
	with := func(change func(*reasoning.Task)) reasoning.Task {
		task := problem
		change(&task)
		return task
	}

	labels := numbered(20*size, "team_%d")
	fields := strings.Join(numbered(10*size, `"field_%d": {"type": "string"}`), ", ")
	schema := `{"type": "object", "properties": {` + fields + `}}`
	document := strings.Join(numbered(1000*size, "Line %d of the log says that a crate has come, and where it went."), "\n")
	rows := numbered(10*size, "p%d,"+strings.Repeat("The shop keeps its jars in crates. ", 15))
	var passages []reasoning.Passage
	for _, row := range rows {
		id, text, _ := strings.Cut(row, ",")
		passages = append(passages, reasoning.Passage{ID: id, Text: text})
	}
	toolLoop := llmtest.Func(func(_ context.Context, req llm.Request) (llm.Response, error) {
		reply := llm.Assistant("The answer is 85.")
		if round := len(req.Messages) / 2; round <= size {
			call := llm.ToolCall{ID: fmt.Sprint(round), Name: "calculator", Arguments: fmt.Sprintf(`{"expression": "17 * %d"}`, round)}
			reply = llm.Message{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{call}}
		}
		return llm.Response{Message: reply}, nil
	})

	return []feature{
		{"text", "auto", reasoning.Task{Question: "Write this up as a letter. " + story}, nil, llmtest.Text(story + story)},
		{"chain", "cot", problem, nil, working},
		{"vote", "consistency", problem, nil, working},
		{"program", "program", problem, nil,
			llmtest.Text("```js\nlet n = 85;\n" + strings.Join(numbered(10*size, "n += 0 * %d;"), "\n") + "\nconsole.log(n);\n```")},
		{"label", "direct", with(func(t *reasoning.Task) { t.Format = reasoning.OneOf(labels...) }),
			[]string{"--format", strings.Join(labels, ",")}, llmtest.Answer("team_7")},
		{"fields", "direct", with(func(t *reasoning.Task) { t.Format = reasoning.FormatForSchema([]byte(schema)) }),
			[]string{"--config", write("reason.yaml", fmt.Sprintf("answer: {schema: %q}", schema))},
			llmtest.Answer("{" + strings.Join(numbered(10*size, `"field_%d": "a value"`), ", ") + "}")},
		{"tools", "react", with(func(t *reasoning.Task) { t.Tools = []reasoning.Tool{tools.Calculator()} }),
			[]string{"--tools", "calculator"}, toolLoop},
		{"passages", "auto", with(func(t *reasoning.Task) { t.Passages = passages }),
			[]string{"--passages", write("passages.csv", "id,text\n"+strings.Join(rows, "\n"))}, llmtest.Text("The answer is 85 [p3].")},
		{"document", "auto", with(func(t *reasoning.Task) { t.Document = document }),
			[]string{"--document", write("log.txt", document)}, working},
	}
}

// BenchmarkFeatures times each feature through each interface, on a model that takes no time.
// The command and the gateway run in this process.
func BenchmarkFeatures(b *testing.B) {
	for _, size := range []int{1, 10} {
		for _, f := range features(b, size) {
			model := llm.Func(func(ctx context.Context, req llm.Request) (llm.Response, error) {
				return llmtest.New(b, f.reply).Generate(ctx, llm.Request{Messages: req.Messages, Schema: req.Schema})
			})
			engine := &reasoning.Engine{LLM: model, Sandbox: js.Sandbox{}, Format: f.task.Format, Tools: f.task.Tools}
			measure := func(through string, run func(b *testing.B)) {
				b.Run(fmt.Sprintf("%s/%s/%dx", f.name, through, size), func(b *testing.B) {
					for b.Loop() {
						run(b)
					}
				})
			}
			task := f.task
			task.Strategy, _ = engine.Strategy(f.strategy)
			measure("go", func(b *testing.B) {
				_, err := engine.Solve(b.Context(), task)
				require.NoError(b, err)
			})
			measure("command", func(b *testing.B) {
				got := runIn(b.Context(), cli.App{LLM: model}, f.task.Question, append([]string{"ask", "-s", f.strategy}, f.flags...)...)
				require.Zero(b, got.status, got.err)
			})
			if f.task.Passages != nil || f.task.Document != "" { // a request has no place for those
				continue
			}
			handler := &gateway.Handler{Engine: engine}
			body, _ := json.Marshal(map[string]any{"model": "m+" + f.strategy, "messages": []llm.Message{llm.User(f.task.Question)}})
			measure("gateway", func(b *testing.B) {
				w := httptest.NewRecorder()
				handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost/v1/chat/completions", strings.NewReader(string(body))))
				require.Equal(b, http.StatusOK, w.Code, w.Body)
			})
		}
	}
}
