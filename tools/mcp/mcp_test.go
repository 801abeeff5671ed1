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
	if os.Getenv("BE_THE_SERVER") == "" {
		goleak.VerifyTestMain(m)
		return
	}
	type item struct {
		Item string `json:"item"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "shop"}, &sdk.ServerOptions{PageSize: 1})
	sdk.AddTool(server, &sdk.Tool{Name: "stock.count", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *sdk.CallToolRequest, in item) (*sdk.CallToolResult, any, error) {
			if in.Item != "nut" {
				return nil, nil, errors.New("no such item")
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "4"}, &sdk.ImageContent{MIMEType: "image/png", Data: []byte{1}}}}, nil, nil
		})
	sdk.AddTool(server, &sdk.Tool{Name: "crash"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		os.Exit(0)
		return nil, nil, nil
	})
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
}

func server() *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = []string{"BE_THE_SERVER=1"}
	return cmd
}

func TestAServersToolsInALoop(t *testing.T) {
	shop, err := mcp.Start(t.Context(), server(), mcp.Options{Prefix: "shop_"})
	require.NoError(t, err)
	defer shop.Close()
	const count = "shop_stock_count"
	fake := llmtest.New(t, llmtest.Call(count, `{"item":"nut"}`).Call(count, `{"item":"car"}`).Call(count, `{"item":4}`).Call("shop_crash", nil).Call(count, `{"item":"bolt"}`),
		llmtest.Answer("4"))
	_, err = (&reasoning.Engine{LLM: fake}).Solve(t.Context(), reasoning.Task{Question: "How many nuts?", Tools: shop.Tools})
	require.NoError(t, err)
	for i, want := range []string{`^4\n\[content that is not text\]$`, "^Error: no such item", "^Error: .*did not run", "^Error: ", "^Error: "} {
		assert.Regexp(t, want, fake.Requests()[1].Messages[2+i].Content)
	}
}

func TestOptions(t *testing.T) {
	for _, trust := range []bool{false, true} {
		shop, err := mcp.Start(t.Context(), server(), mcp.Options{Only: []string{"stock.count"}, TrustHints: trust, NeedsApproval: true})
		require.NoError(t, err)
		assert.Equal(t, []any{1, trust, !trust}, []any{len(shop.Tools), shop.Tools[0].ReadOnly, shop.Tools[0].NeedsApproval})
		require.NoError(t, shop.Close())
	}
	_, err := mcp.Start(t.Context(), server(), mcp.Options{Only: []string{"stok"}})
	require.ErrorContains(t, err, `it has ["crash" "stock.count"]`)
	_, err = mcp.Start(t.Context(), exec.Command("no-such-program"), mcp.Options{})
	require.ErrorContains(t, err, "did not start")
}
