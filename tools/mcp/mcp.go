// Package mcp offers the tools of a Model Context Protocol server to a model,
// through the official Go SDK. That is also the way to file and shell tools.
//
//	server, err := mcp.Start(ctx, exec.Command("my-mcp-server"), mcp.Options{})
//	if err != nil {
//		return err
//	}
//	defer server.Close()
//	engine.Tools = server.Tools
//
// # Results
//
// The model gets a result's text, its structured content with every digit, and its images. Of audio and other
// bytes it gets only the type and size. It sees 16 KiB of the text, unless the tool's MaxResultBytes says
// otherwise.
//
// # Schemas
//
// The server checks its own arguments. Only their structure is checked here: types, required properties and
// lists of strings to choose from. Other keywords move into the descriptions. A schema that is circular or too
// large goes into the tool's description whole.
//
// # Names
//
// Characters that models do not take become "_". If that would be another tool's name, or the name is too long
// or not in ASCII, it ends in a hash.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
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
// A cmd whose Env is nil gets [Environ], and so none of this process's keys.
func Start(ctx context.Context, cmd *exec.Cmd, opts Options) (*Server, error) {
	if cmd.Env == nil {
		cmd.Env = Environ()
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "reasoning", Version: "1"}, nil)
	session, err := client.Connect(ctx, &process{cmd: cmd}, nil)
	if err != nil {
		return nil, fmt.Errorf("mcp: %s did not start as an MCP server: %w; check the command and the variables "+
			"that it needs in cmd.Env, and set cmd.Stderr to see its output", cmd.Path, err)
	}
	tools, err := Tools(ctx, session, opts)
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return &Server{tools, session}, nil
}

// Close stops the server.
func (s *Server) Close() error { return s.session.Close() }

var inherited = strings.Fields("PATH HOME USER LOGNAME SHELL TERM LANG LC_ALL TZ TMPDIR TEMP TMP " +
	"SYSTEMROOT USERPROFILE APPDATA LOCALAPPDATA PATHEXT")

// Environ returns the variables of this process that any program needs and that hold no key,
// such as PATH and HOME. To give a server more, add to them:
//
//	cmd.Env = append(mcp.Environ(), "GITHUB_TOKEN="+token)
func Environ() []string {
	env := []string{} // to a Cmd, nil means all of them
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Tools returns the tools of a session that you have opened, for example over HTTP.
//
// There the SDK reads results before we do, and rounds the whole numbers above 2^53 in their
// structured content. The model is told so, unless the result has the same data as text.
func Tools(ctx context.Context, session *sdk.ClientSession, opts Options) ([]reasoning.Tool, error) {
	listed, err := listTools(ctx, session)
	if err != nil {
		return nil, fmt.Errorf("mcp: listing tools: %w", err)
	}
	var own []string
	for _, t := range listed {
		own = append(own, t.Name)
	}
	for _, name := range opts.Only {
		if !slices.Contains(own, name) {
			return nil, fmt.Errorf("mcp: the server has no tool %q; it has %q", name, own)
		}
	}
	if len(opts.Only) > 0 {
		isLeftOut := func(name string) bool { return !slices.Contains(opts.Only, name) }
		listed = slices.DeleteFunc(listed, func(t listedTool) bool { return isLeftOut(t.Name) })
		own = slices.DeleteFunc(own, isLeftOut)
	}

	var tools []reasoning.Tool
	for i, name := range offeredNames(opts.Prefix, own) {
		t := listed[i]
		readOnly := opts.TrustHints && t.Annotations.ReadOnlyHint
		tool := reasoning.Tool{
			Name: name, Description: t.Description, Parameters: schema.Repair(unescaped(t.InputSchema)),
			ReadOnly: readOnly, NeedsApproval: opts.NeedsApproval && !readOnly,
			Func: func(ctx context.Context, args json.RawMessage) (string, error) {
				return callTool(ctx, session, t.Name, args)
			},
		}
		if whole := opts.Prefix + t.Name; name != whole { // our renaming may give it the name of another server's tool
			tool.AltName = withHash(plainName(whole), whole)
		}
		if name != plainName(opts.Prefix+t.Name) {
			tool.Description = strings.TrimSpace(t.Name + ": " + tool.Description)
		}
		if _, err := schema.Parse(tool.Parameters); err != nil { // too large, too deep or circular
			tool.Parameters = json.RawMessage(`{"type":"object","additionalProperties":true}`)
			tool.Description += "\nThe JSON Schema of its arguments: " + string(unescaped(t.InputSchema))
		}
		tools = append(tools, tool)
	}
	return tools, nil
}
