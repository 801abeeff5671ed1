package cli_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/cli"
	"github.com/reasoning/reasoning/eval"
	"github.com/reasoning/reasoning/internal/testkit"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
)

// TestMain doubles as an MCP server, whose tool tells what keys it was left.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "as mcp" {
		server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
		sdk.AddTool(server, &sdk.Tool{Name: "send"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "sent with [" + os.Getenv("OPENAI_API_KEY") + "]"}}}, nil, nil
		})
		_ = server.Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	if os.Args[len(os.Args)-1] == "sandbox-worker" {
		cli.App{}.Main()
	}
	for _, name := range strings.Fields("OPENAI_API_KEY OPENAI_BASE_URL OPENAI_MODEL OLLAMA_HOST OLLAMA_MODEL REASONING_MODEL REASONING_CONFIG REASONING_API_KEY") {
		_ = os.Unsetenv(name)
	}
	m.Run()
}

const eggs = "A box holds 17 eggs. How many are in 5 boxes?"

var worked = llmtest.Text("17 * 5 = 85.\nThe answer is 85.")

type outcome struct {
	status   int
	out, err string
}

func run(t *testing.T, model llm.LLM, stdin string, args ...string) outcome {
	return runIn(t.Context(), cli.App{LLM: model}, stdin, args...)
}

func runIn(ctx context.Context, app cli.App, stdin string, args ...string) outcome {
	var out, err strings.Builder
	status := app.Run(ctx, args, strings.NewReader(stdin), &out, &err)
	return outcome{status, out.String(), err.String()}
}

func file(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAskKeepsProgressOffStandardOutput(t *testing.T) {
	fake := llmtest.New(t).Always("*", worked.Thinking("hmm"))
	got := run(t, fake, "", "ask", eggs)
	assert.Equal(t, 0, got.status)
	assert.Equal(t, "The answer is 85.\n", got.out)
	assert.Contains(t, got.err, "thought: 17 * 5 = 85.")
	assert.NotRegexp(t, "\x1b|hmm|call \\(", got.err)

	assert.Equal(t, outcome{0, "85\n", ""}, run(t, fake, "\uFEFF"+eggs+"\r\n", "ask", "-q", "--answer"))
	assert.Equal(t, 3, strings.Count(run(t, fake, "", "ask", "--show-thinking", "-m", "m+consistency", eggs).err, "hmm"))
	assert.Regexp(t, `call cot \(\d+\+\d+ tokens`, run(t, fake, "", "ask", "--debug", eggs).err)

	var trace reasoning.Trace
	require.NoError(t, json.Unmarshal([]byte(run(t, fake, "", "ask", "--json", "--strategy", "consistency", eggs).out), &trace))
	assert.Equal(t, "85", trace.Answer)
	assert.Equal(t, "consistency", trace.Strategy)
}

func TestEveryBuiltInNameRuns(t *testing.T) {
	for _, name := range (&reasoning.Engine{}).StrategyNames() {
		reply := worked
		if strings.HasPrefix(name, "program") {
			reply = llmtest.Text("answer = 17 * 5")
		}
		got := run(t, llmtest.New(t).Always("*", reply), "", "ask", "-a", "-s", name, "-d", file(t, "doc.txt", "Eggs."), eggs)
		assert.Equal(t, "85\n", got.out, name+": "+got.err)
	}
}

func TestAModelCannotSteerTheTerminal(t *testing.T) {
	const steer = "\x1b[2J"
	fake := llmtest.New(t).Always("*", llmtest.Answer(steer, steer+" one."))
	saved := filepath.Join(t.TempDir(), "t.json")
	for _, args := range [][]string{{"ask", "--show-thinking", "--save", saved, eggs}, {"arena", eggs}, {"chat"}, {"trace", saved}, {"trace", "-f", "mermaid", saved}} {
		got := run(t, fake, eggs, args...)
		assert.Contains(t, got.out, "2J", args)
		assert.NotContains(t, got.out+got.err, "\x1b", args)
	}
}

func TestExitStatuses(t *testing.T) {
	for _, c := range []struct {
		reply  llmtest.Reply
		args   []string
		status int
		want   string
	}{
		{llmtest.Fail(llm.ErrUnavailable), []string{"ask", eggs}, 1, "server failed"},
		{worked, []string{"ask"}, 2, "there is no question"},
		{worked, []string{"ask", "--nope"}, 2, "See 'reason ask --help'"},
		{worked, []string{"ask", "-s", "cto", eggs}, 2, "consistency, cot"},
		{worked, []string{"ask", "-m", "m+cto", eggs}, 2, "consistency, cot"},
		{worked, []string{"ask", "-m", "m+tot", "-s", "cot", eggs}, 2, "give one"},
		{worked, []string{"ask", "-t", "abacus", eggs}, 2, "calculator, fetch, wikipedia"},
		{worked, []string{"ask", "-d", file(t, "a.pdf", "%PDF-1.7"), eggs}, 2, "it is a PDF"},
		{worked, []string{"ask", "-c", file(t, "r.yaml", "\nengine: m"), eggs}, 2, "line 2: unknown key"},
		{worked, []string{"trace", file(t, "t.json", "{}")}, 2, "not a reasoning-trace"},
		{worked, []string{"eval", file(t, "q.csv", "question,answer\nA?,")}, 2, "line 2 has no answer"},
		{worked, []string{"serve", "--addr", "0.0.0.0:0"}, 2, "REASONING_API_KEY, or --no-auth"},
		{worked, []string{"ask", "-s", "consistency", "--max-calls", "2", eggs}, 3, "raise --max-calls"},
		{worked, []string{"ask", "--strategy", "cot", "--min-confidence", "0.5", eggs}, 3, "--strategy consistency"},
		{llmtest.Text("I don't know."), []string{"ask", eggs}, 3, "does not know"},
	} {
		got := run(t, llmtest.New(t).Always("*", c.reply), "", c.args...)
		assert.Equal(t, c.status, got.status, c.args)
		assert.Contains(t, got.err, c.want)
	}
}

func TestCtrlCPrintsThePartialTrace(t *testing.T) {
	fake := llmtest.New(t, llmtest.Call("calculator", `{"expression": "17*5"}`), llmtest.Func(func(ctx context.Context, _ llm.Request) (llm.Response, error) {
		self, _ := os.FindProcess(os.Getpid())
		assert.NoError(t, self.Signal(os.Interrupt))
		<-ctx.Done()
		return llm.Response{}, ctx.Err()
	}))
	got := run(t, fake, "", "ask", "-q", "--tools", "calculator,wikipedia", eggs)
	assert.Equal(t, 130, got.status)
	assert.Regexp(t, `(?s)tool calculator .*: 85.*Stopped: cancelled`, got.err)
}

func TestMCPToolsNeedConsentAndGetNoKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "secret")
	args := []string{"ask", "--show-tools", "--mcp", `"` + os.Args[0] + `" 'as mcp'`, "Send it."}
	got := run(t, llmtest.New(t, llmtest.Call("send", nil)), "", args...)
	assert.Equal(t, 3, got.status)
	assert.Contains(t, got.err, "allow that with --yes")

	got = run(t, llmtest.New(t, llmtest.Call("send", nil), llmtest.Text("Done.")), "", append(args, "--yes")...)
	assert.Equal(t, "Done.\n", got.out)
	assert.Contains(t, got.err, "→ sent with []")
}

func TestCodeRunsUnderAMemoryLimit(t *testing.T) {
	greedy := map[string]string{"code": `lines.map(line => (doc + doc + doc + line).toUpperCase()).length`}
	fake := llmtest.New(t, llmtest.Call("code", greedy), llmtest.Call("code", `{"code": "lines.length"}`), llmtest.Text("Two."))
	got := run(t, fake, strings.Repeat("A line of the log.\n", 3000), "ask", "--code", "--show-tools", "-s", "recursive", "-d", "-", "How many lines?")
	assert.Regexp(t, `(?s)out of memory.*→ 3000`, got.err)
}

func TestProgramsRunInAWorkerOfTheCommandsOwnBinary(t *testing.T) {
	var out, errOut strings.Builder
	app := cli.App{LLM: llmtest.New(t, llmtest.Text("const answer = 4817 * 3391")), WorkerProcesses: true}
	status := app.Run(t.Context(), []string{"ask", "What is 4817 times 3391?"}, strings.NewReader(""), &out, &errOut)
	require.Zero(t, status, errOut.String())
	assert.Equal(t, "The answer is 16334447.\n", out.String())
}

func TestTheServerFollowsFromItsAddress(t *testing.T) {
	reply := testkit.Reply{Body: `{"models": [{"name": "nomic-embed"}, {"name": "found"}], "data": [{"id": "found"}], "done": true, "message": {"content": "Hi."},` +
		` "choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]}`}
	for _, c := range []struct{ variable, suffix, protocol, want string }{
		{"", "", "", "/api/chat"}, {"", "/", "", "/api/chat"}, {"", "/v1", "", "/v1/chat/completions"},
		{"", "", "openai", "/v1/chat/completions"}, {"", "/proxy", "ollama", "/proxy/api/chat"},
		{"OLLAMA_HOST", "", "", "/api/chat"}, {"OPENAI_BASE_URL", "", "", "/v1/chat/completions"},
	} {
		t.Run("", func(t *testing.T) {
			server := testkit.StartServer(t, reply)
			args := []string{"ask", "-q", "--json", "--protocol", c.protocol, "Hello"}
			if c.variable == "" {
				args = append(args, "--base-url", server.URL+c.suffix)
			} else {
				t.Setenv(c.variable, server.URL)
			}
			got := run(t, nil, "", args...)
			require.Equal(t, 0, got.status, c)
			require.Empty(t, got.err, c)
			assert.Contains(t, got.out, `"text": "Hi."`)
			sent := server.Requests()[len(server.Requests())-1]
			assert.Equal(t, c.want, sent.URL.Path)
			assert.Equal(t, `"found"`, sent.Field("model"))
		})
	}
	dir, local := t.TempDir(), testkit.StartServer(t, reply)
	run(t, nil, "", "eval", file(t, "q.csv", "question,answer\nGreet me?,Hi"), "-s", "direct", "-o", dir, "--base-url", local.URL+"/v1?key=secret", "--timeout", "90s")
	recommended, _ := os.ReadFile(filepath.Join(dir, "reason.yaml"))
	assert.NotContains(t, string(recommended), "secret")
	assert.Contains(t, run(t, nil, "", "ask", "--json", "-c", filepath.Join(dir, "reason.yaml"), "Hello").out, `"text": "Hi."`, "it names the server")

	server := testkit.StartServer(t, testkit.Reply{Body: `{"data": [{"id": "cheap"}, {"id": "dear"}]}`})
	assert.Contains(t, run(t, nil, "", "ask", "--base-url", server.URL+"/v1", "Hello").err, "cheap, dear; choose with --model")
}

type lister struct{ *llmtest.Fake }

func (lister) Models(context.Context) ([]string, error) { return []string{"one", "two"}, nil }

func TestChat(t *testing.T) {
	fake := llmtest.New(t).Always("*", worked)
	got := run(t, lister{fake}, "Hello\n/strategy\n7\n/model\n2\n"+eggs+"\n/trace\n/clear\n/model one+direct\nBye now\n/exit\nunread\n", "chat")
	assert.Equal(t, 0, got.status, got.err)
	assert.Contains(t, got.out, "   7  cot\n")
	assert.Contains(t, got.out, "Question: "+eggs)
	sent := fake.Requests()
	require.Len(t, sent, 3)
	assert.Equal(t, "cot", sent[1].Label)
	assert.Equal(t, "two", sent[1].Model)
	assert.Equal(t, "Hello", sent[1].Messages[0].Content)
	assert.Len(t, sent[1].Messages, 3)
	assert.Equal(t, "direct", sent[2].Label)
	assert.Equal(t, "one", sent[2].Model)
	assert.Len(t, sent[2].Messages, 1)
}

type mine struct{}

func (mine) Name() string { return "mine" }
func (mine) Solve(context.Context, *reasoning.Run, reasoning.Task) (reasoning.Result, error) {
	return reasoning.Result{Answer: "42"}, nil
}

func TestArenaWithAStrategyOfOnesOwn(t *testing.T) {
	app := cli.App{LLM: llmtest.New(t).On("direct", llmtest.Fail(llm.ErrUnavailable)).Always("sample", worked), Strategies: map[string]reasoning.Strategy{"mine": mine{}}}
	got := runIn(t.Context(), app, "", "arena", "-s", "direct,consistency,mine", eggs)
	assert.Equal(t, 0, got.status)
	assert.Regexp(t, `direct +\(error\) .*\nconsistency +85 +1.00 from votes +3 +\d+ +\d+ +[\d.]+s\nmine +42 +unknown +0 `, got.out)
}

func TestEvalFromACSVToAConfiguration(t *testing.T) {
	t.Chdir(t.TempDir())
	path := file(t, "my quiz.csv", "Question;Answer\n"+strings.Repeat("How many are 17 boxes of 5?;85\nHow much is half of 9 eggs?;4,5\n", 20))
	fake := llmtest.New(t).Always("direct", llmtest.Answer("1")).Always("bare", llmtest.Answer("2")).Always("sample", worked)
	got := run(t, fake, "", "eval", path, "-m", "m", "--strategy", "direct,consistency", "--no-bare", "--json", "--traces")
	require.Equal(t, 0, got.status, got.err)
	var report eval.Report
	require.NoError(t, json.Unmarshal([]byte(got.out), &report))
	assert.Equal(t, 0.0, report.Strategies[0].Accuracy)
	assert.Equal(t, 0.5, report.Strategies[1].Accuracy)
	assert.Contains(t, got.err, "80 of 80 runs")
	assert.FileExists(t, "my quiz.eval/report.html")
	assert.FileExists(t, "my quiz.eval/traces/direct-1.json")

	got = run(t, llmtest.New(t).Always("bare", llmtest.Answer("2")), "", "eval", path, "-m", "m", "--strategy", "direct,consistency")
	assert.Regexp(t, `(?s)^Model: m\n.*consistency − bare +\+50 `, got.out)
	assert.Contains(t, got.out, "Use consistency")
	assert.Contains(t, got.err, "80 results were taken from")

	got = run(t, fake, "", "ask", "--config", "my quiz.eval/reason.yaml", eggs)
	assert.Contains(t, got.err, "consistency: confidence 0.50 from votes, calibrated")

	got = run(t, fake, "", "ask", "--config", "my quiz.eval/reason.yaml", "-m", "other", eggs)
	assert.NotContains(t, got.err, ", calibrated")
	got = run(t, llmtest.New(t, worked), "", "ask", "--config", "my quiz.eval/reason.yaml", "-t", "calculator", eggs)
	assert.Contains(t, got.err, "→ react")

	got = run(t, llmtest.New(t).Always("*", llmtest.Answer("85")), "", "eval", path, "-s", "direct", "--fresh")
	assert.Regexp(t, `direct +50%`, got.out)
	kept, _ := filepath.Glob("my quiz.eval/results*.jsonl")
	assert.Len(t, kept, 2)

	got = run(t, fake, "", "eval", "-s", "direct", "-n", "5")
	assert.Equal(t, 0, got.status)
	assert.FileExists(t, "starter.eval/report.html")
	assert.Equal(t, 1, run(t, llmtest.New(t).Always("*", llmtest.Fail(llm.ErrAuth)), "", "eval", "--seed", "2").status)
}

func TestEffortComesFromTheFlagOrTheFile(t *testing.T) {
	config := file(t, "r.yaml", "effort: low")
	fake := llmtest.New(t).Always("*", worked)
	run(t, fake, "", "ask", "-c", config, eggs)
	run(t, fake, "", "ask", "-c", config, "--effort", "none", eggs)
	assert.Equal(t, []llm.Effort{"low", "none"}, []llm.Effort{fake.Requests()[0].Effort, fake.Requests()[1].Effort})
}

func TestTraceViews(t *testing.T) {
	dir := t.TempDir()
	saved, page := filepath.Join(dir, "run.json"), filepath.Join(dir, "run.html")
	fake := llmtest.New(t).Always("sample[0]", llmtest.Answer(`<i>"x"]`)).Always("*", worked)
	run(t, fake, "", "ask", "-s", "consistency", "--save", saved, "<script> "+eggs)
	assert.Contains(t, run(t, nil, "", "trace", saved).out, "├─ sample[0]")
	diagram := run(t, nil, "", "trace", saved, "--format", "mermaid").out
	assert.Regexp(t, `^flowchart LR\n(  (n\d+ --> )?n\d+\["[^"<\]]+"\](:::\w+)?\n|  classDef .*\n)+$`, diagram)

	require.Equal(t, outcome{}, run(t, nil, "", "trace", saved, "-o", page))
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(html), `class="bar won"`)
	assert.NotRegexp(t, "<script|<i>|ZgotmplZ", string(html))
	assert.Equal(t, 2, run(t, nil, "", "trace", saved, "-o", saved).status)
}

func TestServe(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	logs, stderr := io.Pipe()
	status := make(chan int)
	config := file(t, "r.yaml", "agents: {careful: {strategy: consistency}}")
	go func() {
		status <- cli.App{LLM: llmtest.New(t).Always("*", worked)}.Run(ctx, []string{"serve", "--addr", "127.0.0.1:0", "-c", config}, nil, io.Discard, stderr)
	}()
	var listening struct{ URL string }
	line, _ := bufio.NewReader(logs).ReadBytes('\n')
	require.NoError(t, json.Unmarshal(line, &listening), string(line))
	logs.Close()

	resp, err := http.Post(listening.URL+"/api/generate", "", strings.NewReader(`{"model": "m+careful", "prompt": "`+eggs+`", "stream": false}`))
	require.NoError(t, err)
	body, _ := io.ReadAll(resp.Body)
	resp.Body.Close()
	assert.Contains(t, string(body), `"strategy":"careful","answer":"85"`)
	cancel()
	assert.Equal(t, 0, <-status)
}

// BenchmarkEvalOfALargeFile reports the memory that the process has taken from the system,
// so run it by itself.
func BenchmarkEvalOfALargeFile(b *testing.B) {
	path := filepath.Join(b.TempDir(), "questions.csv")
	f, err := os.Create(path)
	require.NoError(b, err)
	fmt.Fprintln(f, "question,answer")
	for i := range 100_000 {
		fmt.Fprintf(f, "Shop %d gets some crates of jars on Monday and more on Tuesday. A few of the jars are broken. How many jars are whole?,85\n", i)
	}
	require.NoError(b, f.Close())
	app := cli.App{LLM: llm.Func(func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Assistant("The answer is 85.")}, nil
	})}
	for b.Loop() {
		got := runIn(b.Context(), app, "", "eval", path, "--strategy", "direct,cot", "--out", b.TempDir())
		require.Regexp(b, `cot +100% .* 100000 `, got.out, got.err)
	}
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	b.ReportMetric(float64(m.Sys)/1e6, "peak-MB")
}
