package config

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/tools"
	"github.com/reasoning/reasoning/tools/mcp"
)

// toolKeys has the keys that each type of tool takes.
var toolKeys = map[string]string{
	"calculator": "", "wikipedia": "base_url user_agent", "search": "base_url", "fetch": "user_agent",
	"mcp": "command env only prefix needs_approval",
}

// A toolbox makes tools by name, each when it is first needed.
type toolbox struct {
	file    *File
	add     Additions
	defined map[string]Tool

	made   sync.Map // by name, a []reasoning.Tool
	making singleflight.Group

	mu      sync.Mutex
	servers []*mcp.Server
}

func (f *File) toolbox(add Additions) (*toolbox, error) {
	b := &toolbox{file: f, add: add,
		defined: map[string]Tool{"calculator": {Type: "calculator"}, "wikipedia": {Type: "wikipedia"}, "fetch": {Type: "fetch"}}}
	for _, tool := range add.Tools {
		b.defined[tool.Name] = Tool{}
		b.made.Store(tool.Name, []reasoning.Tool{tool})
	}
	for _, name := range slices.Sorted(maps.Keys(f.Tools)) {
		tool, node := f.Tools[name], f.node("tools", name)
		if tool.Command != nil {
			tool.Type = cmp.Or(tool.Type, "mcp")
		}
		tool.Type = cmp.Or(tool.Type, name)
		switch _, known := toolKeys[tool.Type]; {
		case !known:
			return nil, f.errorAt(f.node("tools", name, "type").Line, "tool %s needs one of the types %s", name, keys(toolKeys))
		case tool.Type == "mcp" && len(tool.Command) == 0:
			return nil, f.errorAt(node.Line, "tool %s needs a command, such as [my-server, --stdio]", name)
		case tool.Type == "search" && tool.BaseURL == "":
			return nil, f.errorAt(node.Line, "tool %s needs the base_url of your SearXNG", name)
		}
		if err := f.only(node, "a tool of the type "+tool.Type, "type "+toolKeys[tool.Type]); err != nil {
			return nil, err
		}
		b.defined[name] = tool
		b.made.Delete(name)
	}
	return b, nil
}

// check refuses unknown names. The path leads to their list, if that is in the file.
func (b *toolbox) check(names []string, path ...any) error {
	for i, name := range names {
		if _, ok := b.defined[name]; !ok {
			line := 0
			if path != nil {
				line = b.file.node(append(path, i)...).Line
			}
			return b.file.errorAt(line, "unknown tool %q; use one of %s, or define it under tools in a configuration file", name, keys(b.defined))
		}
	}
	return nil
}

func (b *toolbox) get(ctx context.Context, names []string) (all []reasoning.Tool, err error) {
	for i, name := range names {
		// Whoever asks first must not cancel the start of a server for the others.
		made := b.making.DoChan(name, func() (any, error) {
			if tools, ok := b.made.Load(name); ok {
				return tools, nil
			}
			tools, err := b.make(context.WithoutCancel(ctx), name)
			if err == nil {
				b.made.Store(name, tools)
			}
			return tools, err
		})
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case r := <-made:
			if r.Err != nil {
				return nil, r.Err
			} else if !slices.Contains(names[:i], name) {
				all = append(all, r.Val.([]reasoning.Tool)...)
			}
		}
	}
	return all, nil
}

func (b *toolbox) make(ctx context.Context, name string) ([]reasoning.Tool, error) {
	var tool reasoning.Tool
	switch t := b.defined[name]; t.Type {
	case "calculator":
		tool = tools.Calculator()
	case "wikipedia":
		tool = tools.Wikipedia(tools.WikipediaConfig{BaseURL: t.BaseURL, UserAgent: t.UserAgent})
	case "search":
		tool = tools.Search(tools.SearchConfig{BaseURL: t.BaseURL})
	case "fetch":
		tool = tools.Fetch(tools.FetchConfig{UserAgent: t.UserAgent})
	default:
		return b.start(ctx, name, t)
	}
	tool.Name = name
	return []reasoning.Tool{tool}, nil
}

func (b *toolbox) start(ctx context.Context, name string, t Tool) ([]reasoning.Tool, error) {
	cmd := exec.Command(t.Command[0], t.Command[1:]...)
	cmd.Stderr, cmd.Env = b.add.Stderr, mcp.Environ()
	for variable, value := range t.Env {
		cmd.Env = append(cmd.Env, variable+"="+os.ExpandEnv(value))
	}
	detach(cmd)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	// That a tool is read-only is the server's own word, which counts only if the user trusts the server.
	isTrusted := t.NeedsApproval != nil && !*t.NeedsApproval
	server, err := mcp.Start(ctx, cmd, mcp.Options{Prefix: t.Prefix, Only: t.Only, TrustHints: isTrusted, NeedsApproval: !isTrusted})
	if err != nil {
		return nil, fmt.Errorf("tool %s: %w", name, err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.servers = append(b.servers, server)
	return server.Tools, nil
}

func (b *toolbox) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, server := range b.servers {
		server.Close()
	}
	b.servers = nil
}
