// Package docs checks that the manual's code compiles and that its links lead somewhere.
package docs

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// setting is what a fragment may take for granted. It becomes the body of a function.
const setting = `package p
import (
	"context"; "errors"; "fmt"; "log"; "net/http"; "testing"; "time"
	goopenai "github.com/sashabaranov/go-openai"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"MODULE"; "MODULE/cli"; "MODULE/eval"; "MODULE/gateway"; "MODULE/otelreasoning"; "MODULE/tools"; "MODULE/tune"
	"MODULE/llm"; "MODULE/llm/decision"; "MODULE/llm/llmtest"; "MODULE/llm/ollama"; "MODULE/llm/openai"; "MODULE/tools/js"
)
type Order struct{}
var (
	ctx context.Context; t *testing.T; err error
	engine *reasoning.Engine; task reasoning.Task; trace, stored *reasoning.Trace; outcomes []reasoning.Graded
	myLLM llm.LLM; myStrategy reasoning.Strategy; config openai.Config
	question, gold, path, url, key string
	limiter interface{ Wait(context.Context) error }
)
`

func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("*.md")
	require.NoError(t, err)
	texts := map[string]string{}
	for _, path := range append(paths, "../README.md", "../CHANGELOG.md") {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		texts[path] = string(data)
	}
	return texts
}

func TestCodeCompiles(t *testing.T) {
	list, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "../...", "github.com/stretchr/testify/require", "testing").Output()
	require.NoError(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(list)) {
		name, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[name] = file
	}
	files := token.NewFileSet()
	compiled := importer.ForCompiler(files, "gc", func(name string) (io.ReadCloser, error) { return os.Open(exports[name]) })

	blocks := 0
	for path, text := range pages(t) {
		for _, m := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatchIndex(text, -1) {
			code := text[m[2]:m[3]]
			if strings.HasPrefix(code, "import ") {
				blocks++
				compileInItsModule(t, code)
				continue
			}
			whole, before, after := strings.HasPrefix(code, "package "), strings.ReplaceAll(setting, "MODULE", "github.com/reasoning/reasoning"), ""
			switch {
			case whole:
				before = ""
			case !regexp.MustCompile(`(?m)^func `).MatchString(code):
				before, after = before+"func _() error {\n", "return nil }"
			}
			source := fmt.Sprintf("%s//line %s:%d\n%s%s", before, path, 1+strings.Count(text[:m[2]], "\n"), code, after)
			file, err := parser.ParseFile(files, path, source, 0)
			if blocks++; !assert.NoError(t, err) {
				continue
			}
			_, _ = (&types.Config{Importer: compiled, Error: func(err error) {
				// A fragment need not use all that it declares.
				if e, _ := errors.AsType[types.Error](err); whole || !e.Soft || !strings.Contains(e.Msg, "not used") {
					t.Error(err)
				}
			}}).Check("p", files, []*ast.File{file}, nil)
		}
	}
	assert.Greater(t, blocks, 15)
}

var extraModule = regexp.MustCompile(`reasoning/(llm/anthropic|llm/gemini|bridge/\w+)`)

// compileInItsModule is for code that imports one of the extra modules. That would download its
// SDK, so it is done only in CI.
func compileInItsModule(t *testing.T, code string) {
	if os.Getenv("CI") == "" {
		return
	}
	file := filepath.Join(t.TempDir(), "p.go")
	require.NoError(t, os.WriteFile(file, []byte("package p\n"+code), 0o600))
	module := filepath.Join("..", extraModule.FindStringSubmatch(code)[1])
	out, err := exec.Command("go", "-C", module, "build", file).CombinedOutput()
	assert.NoError(t, err, "%s", out)
}

func TestLinksLeadSomewhere(t *testing.T) {
	for path, text := range pages(t) {
		text = regexp.MustCompile("(?s)```.*?```").ReplaceAllString(text, "")
		for _, m := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			if _, err := os.Stat(target); !assert.NoError(t, err, path) || m[2] == "" {
				continue
			}
			data, _ := os.ReadFile(target)
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(m[2][1:], "-", `\W+`) + `$`)
			assert.True(t, heading.Match(data), "%s links to %s%s", path, m[1], m[2])
		}
	}
}
