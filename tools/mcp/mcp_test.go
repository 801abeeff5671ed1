package mcp_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/llm/llmtest"
	"github.com/reasoning/reasoning/tools/mcp"
)

// The test binary is also the server, in a process of its own.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "as a shop":
		serveShop()
	case "as scripted":
		serveScript(os.Args[1], os.Stdin, os.Stdout)
	default:
		goleak.VerifyTestMain(m)
	}
}

func serveShop() {
	type item struct {
		Item string `json:"item"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "shop"}, &sdk.ServerOptions{PageSize: 1})
	sdk.AddTool(server, &sdk.Tool{Name: "stock.count", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *sdk.CallToolRequest, in item) (*sdk.CallToolResult, any, error) {
			if in.Item != "nut" {
				return nil, nil, errors.New("no such item")
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "4"}, &sdk.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}}}, nil, nil
		})
	sdk.AddTool(server, &sdk.Tool{Name: "crash"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		os.Exit(0)
		return nil, nil, nil
	})
	sdk.AddTool(server, &sdk.Tool{Name: "env"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return nil, map[string]any{"env": os.Environ()}, nil
	})
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
}

func server() *exec.Cmd { return exec.Command(os.Args[0], "as a shop") }

func TestAServersToolsInALoop(t *testing.T) {
	shop, err := mcp.Start(t.Context(), server(), mcp.Options{Prefix: "shop_"})
	require.NoError(t, err)
	defer shop.Close()
	const count = "shop_stock_count"
	fake := llmtest.New(t, llmtest.Call(count, `{"item":"nut"}`).Call(count, `{"item":"car"}`).Call(count, `{"item":4}`).Call("shop_crash", nil).Call(count, `{"item":"bolt"}`),
		llmtest.Answer("4"))
	_, err = (&reasoning.Engine{LLM: fake}).Solve(t.Context(), reasoning.Task{Question: "How many nuts?", Tools: shop.Tools})
	require.NoError(t, err)
	for i, want := range []string{`^4\n\[image 1: image/png, 8 bytes\]$`, "^Error: no such item", "^Error: .*did not run", "^Error: ", "^Error: "} {
		assert.Regexp(t, want, fake.Requests()[1].Messages[2+i].Content)
	}
}

func TestAServerGetsNoKeyUnlessItIsGivenOne(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "secret")
	t.Setenv("TZ", "UTC")
	environment := func(cmd *exec.Cmd) string {
		shop, err := mcp.Start(t.Context(), cmd, mcp.Options{Only: []string{"env"}})
		require.NoError(t, err)
		defer shop.Close()
		env, err := shop.Tools[0].Func(t.Context(), []byte("{}"))
		require.NoError(t, err)
		return env
	}
	env := environment(server())
	assert.NotContains(t, env, "OPENAI_API_KEY")
	assert.Contains(t, env, "TZ=UTC")

	cmd := server()
	cmd.Env = append(mcp.Environ(), "SHOP_TOKEN=t")
	env = environment(cmd)
	assert.NotContains(t, env, "OPENAI_API_KEY")
	assert.Contains(t, env, "SHOP_TOKEN=t")
}

func TestOptions(t *testing.T) {
	for _, trust := range []bool{false, true} {
		shop, err := mcp.Start(t.Context(), server(), mcp.Options{Only: []string{"stock.count"}, TrustHints: trust, NeedsApproval: true})
		require.NoError(t, err)
		require.Len(t, shop.Tools, 1)
		assert.Equal(t, trust, shop.Tools[0].ReadOnly)
		assert.Equal(t, !trust, shop.Tools[0].NeedsApproval)
		require.NoError(t, shop.Close())
	}
	_, err := mcp.Start(t.Context(), server(), mcp.Options{Only: []string{"stok"}})
	require.ErrorContains(t, err, `it has ["crash" "env" "stock.count"]`)
	_, err = mcp.Start(t.Context(), exec.Command("no-such-program"), mcp.Options{})
	require.ErrorContains(t, err, "did not start")
}
