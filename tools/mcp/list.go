package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// These end a list that has no end.
const (
	maxTools = 100_000
	maxPages = 20_000
	// maxStalePages is how many in a row may bring no new tool.
	maxStalePages = 100
)

// A listedTool is a tool as its server describes it.
type listedTool struct {
	Name        string
	Description string
	InputSchema json.RawMessage
	Annotations struct{ ReadOnlyHint bool }
}

// listTools returns a server's tools, each name once.
func listTools(ctx context.Context, session *sdk.ClientSession) ([]listedTool, error) {
	var tools []listedTool
	names, cursors := map[string]bool{}, map[string]bool{}
	cursor, stalePages := "", 0
	for pages := 0; pages < maxPages && len(tools) <= maxTools; pages++ {
		listed, next, err := listPage(ctx, session, cursor)
		if err != nil {
			return nil, err
		}
		known := len(tools)
		for _, t := range listed {
			if t.Name != "" && !names[t.Name] { // one without a name cannot be called
				names[t.Name] = true
				tools = append(tools, t)
			}
		}
		stalePages++
		if len(tools) > known {
			stalePages = 0
		}
		// Some servers never stop giving a cursor. Others keep the place themselves, and
		// give new tools for the same one.
		goesRound := stalePages > 0 && cursors[next] || stalePages == maxStalePages
		if next == "" || goesRound {
			return tools, nil
		}
		cursor, cursors[next] = next, true
	}
	return nil, fmt.Errorf("the list has not ended within %d pages and %d tools; check the server's nextCursor", maxPages, maxTools)
}

func listPage(ctx context.Context, session *sdk.ClientSession, cursor string) (tools []listedTool, next string, err error) {
	raw, _, err := rawResult(ctx, func(ctx context.Context) (any, error) {
		return session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
	})
	if err != nil {
		return nil, "", err
	}
	var page struct {
		Tools      []json.RawMessage
		NextCursor string
	}
	if err := json.Unmarshal(raw, &page); err != nil {
		return nil, "", errors.New("the server's reply is no list of tools; check its version")
	}
	tools = make([]listedTool, len(page.Tools))
	for i := range tools {
		_ = json.Unmarshal(page.Tools[i], &tools[i]) // a member of the wrong type is skipped, and the rest are read
	}
	return tools, page.NextCursor, nil
}
