// Package mcp offers the tools of a Model Context Protocol server to a model,
// through the official Go SDK. That is also the way to file and shell tools.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/schema"
)

// Options say how a server's tools are offered. The zero value offers them all, each
// as having side effects.
type Options struct {
	// Prefix goes before each name, to keep the tools of two servers apart.
	Prefix string
	// Only, if set, lists the server's tools to offer.
	Only []string
	// TrustHints believes a server that says a tool is read-only.
	TrustHints bool
	// NeedsApproval is set on every tool that is not ReadOnly.
	NeedsApproval bool
}

// A Server is a running MCP server.
type Server struct {
	// Tools are its tools, for Task.Tools.
	Tools   []reasoning.Tool
	session *sdk.ClientSession
}

// Start runs cmd as a server on its standard input and output. Close it when done.
// A cmd without Env inherits this process's environment, keys included.
func Start(ctx context.Context, cmd *exec.Cmd, opts Options) (*Server, error) {
	client := sdk.NewClient(&sdk.Implementation{Name: "reasoning", Version: "1"}, nil)
	session, err := client.Connect(ctx, &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return nil, fmt.Errorf("mcp: %s did not start as an MCP server: %w; check the command, and set cmd.Stderr to see its output", cmd.Path, err)
	}
	tools, err := Tools(ctx, session, opts)
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return &Server{tools, session}, nil
}

// Close stops the server.
func (s *Server) Close() error { return s.session.Close() }

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// Tools returns the tools of a session that you have opened, for example over HTTP.
// Characters that models do not take in a name become underscores.
func Tools(ctx context.Context, session *sdk.ClientSession, opts Options) ([]reasoning.Tool, error) {
	var tools []reasoning.Tool
	var names []string
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, fmt.Errorf("mcp: listing tools: %w", err)
		}
		if names = append(names, t.Name); len(opts.Only) > 0 && !slices.Contains(opts.Only, t.Name) {
			continue
		}
		parameters, err := json.Marshal(t.InputSchema)
		if err == nil {
			_, err = schema.Parse(parameters)
		}
		if err != nil {
			return nil, fmt.Errorf("mcp: tool %q: %w; leave it out with Options.Only", t.Name, err)
		}
		name := notInName.ReplaceAllString(opts.Prefix+t.Name, "_")
		readOnly := opts.TrustHints && t.Annotations != nil && t.Annotations.ReadOnlyHint
		tools = append(tools, reasoning.Tool{
			Name: name[:min(len(name), 64)], Description: t.Description, Parameters: parameters,
			ReadOnly: readOnly, NeedsApproval: opts.NeedsApproval && !readOnly,
			Func: func(ctx context.Context, args json.RawMessage) (string, error) {
				result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: t.Name, Arguments: args})
				if err != nil {
					return "", err
				}
				return text(result)
			},
		})
	}
	for _, name := range opts.Only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("mcp: the server has no tool %q; it has %q", name, names)
		}
	}
	return tools, nil
}

// text returns a result as text. What is not text is named, and not dropped in silence.
func text(result *sdk.CallToolResult) (string, error) {
	var parts []string
	for _, content := range result.Content {
		part := "[content that is not text]"
		switch c := content.(type) {
		case *sdk.TextContent:
			part = c.Text
		case *sdk.ResourceLink:
			part = c.URI
		case *sdk.EmbeddedResource:
			if c.Resource != nil && c.Resource.Blob == nil {
				part = c.Resource.Text
			}
		}
		parts = append(parts, part)
	}
	if parts == nil && result.StructuredContent != nil {
		data, err := json.Marshal(result.StructuredContent)
		if err != nil {
			return "", err
		}
		parts = []string{string(data)}
	}
	switch {
	case result.NeedsInput():
		return "", errors.New("the tool asks for input from the user, which cannot be given here")
	case result.IsError:
		return "", errors.New(strings.Join(parts, "\n"))
	}
	return strings.Join(parts, "\n"), nil
}
