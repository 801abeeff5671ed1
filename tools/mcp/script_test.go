package mcp_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools/mcp"
)

// A script is a server that writes JSON by hand, as one that is built on the SDK cannot.
type script struct {
	// Pages are the results of tools/list in turn. The last is repeated, with its number for each "#N".
	Pages []string
	// Replies has, by tool, the member "result" or "error". Any other tool returns its request.
	// "#HUGE" stands for more text than a message may have.
	Replies map[string]string
	// Frame, if set, is the format of what is written for a call, of its ID and its member.
	Frame string
}

func listOf(tools ...string) []string {
	return []string{`{"tools":[` + strings.Join(tools, ",") + `]}`}
}

func serveScript(path string, in io.Reader, out io.Writer) {
	var s script
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &s)
	page := 0
	for lines := bufio.NewScanner(in); lines.Scan(); {
		var request struct {
			ID, Params json.RawMessage
			Method     string
		}
		var call struct{ Name string }
		_ = json.Unmarshal(lines.Bytes(), &request)
		_ = json.Unmarshal(request.Params, &call)
		reply := `"error":{"code":-32601,"message":"no such method"}`
		switch {
		case request.ID == nil:
			continue
		case request.Method == "initialize":
			reply = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"script"}}`
		case request.Method == "tools/list":
			reply = `"result":` + strings.ReplaceAll(s.Pages[min(page, len(s.Pages)-1)], "#N", strconv.Itoa(page))
			page++
		case s.Replies[call.Name] != "":
			reply = s.Replies[call.Name]
		case request.Method == "tools/call":
			reply = `"result":{"structuredContent":` + string(request.Params) + `}`
		}
		frame := `{"jsonrpc":"2.0","id":%s,%s}`
		if request.Method == "tools/call" {
			frame = cmp.Or(s.Frame, frame)
		}
		if before, after, isHuge := strings.Cut(reply, "#HUGE"); isHuge {
			reply = before + strings.Repeat("x", 65<<20) + after
		}
		fmt.Fprintf(out, frame+"\n", request.ID, reply)
	}
}

func (s script) save(t *testing.T) (path string) {
	path = filepath.Join(t.TempDir(), "script.json")
	data, err := json.Marshal(s)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func (s script) command(t *testing.T) *exec.Cmd {
	cmd := exec.Command(os.Args[0], s.save(t), "as scripted")
	cmd.Env = []string{"GORACE=atexit_sleep_ms=0"} // or under -race each server takes a second to end
	return cmd
}

// start returns the tools that Start makes of a script.
func (s script) start(t *testing.T) []reasoning.Tool {
	server, err := mcp.Start(t.Context(), s.command(t), mcp.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { server.Close() })
	return server.Tools
}

// connect returns the tools of a session that the user has opened.
func (s script) connect(t *testing.T) []reasoning.Tool {
	session, err := sdk.NewClient(&sdk.Implementation{Name: "user"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: s.command(t)}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	tools, err := mcp.Tools(t.Context(), session, mcp.Options{})
	require.NoError(t, err)
	return tools
}

// shownAfter runs a loop with one call, and returns what the model is then shown: the result first.
func shownAfter(t *testing.T, tools []reasoning.Tool, name, arguments string) []llm.Message {
	t.Helper()
	fake := llmtest.New(t, llmtest.Call(name, arguments), llmtest.Answer("done"))
	_, err := (&reasoning.Engine{LLM: fake}).Solve(t.Context(), reasoning.Task{Question: "Do it.", Tools: tools})
	require.NoError(t, err)
	return fake.Requests()[1].Messages[2:]
}
