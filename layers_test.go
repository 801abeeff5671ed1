package reasoning_test

import (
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
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type layer int

// Each layer may use those before it.
const (
	values layer = iota
	theRun
	strategies
	theEngine
)

// layerOf places a file by its name up to the first underscore. That is a strategy's
// unless it is listed here, so a new one is held to the strictest rule.
func layerOf(file string) (l layer, unit string) {
	unit, _, _ = strings.Cut(strings.TrimSuffix(filepath.Base(file), ".go"), "_")
	switch unit {
	case "task", "strategy", "format", "tool", "trace", "budget", "errors", "parse", "confidence", "event":
		return values, unit
	case "run":
		return theRun, unit
	case "reasoning", "classifier", "intercept":
		return theEngine, unit
	}
	return strategies, unit
}

// breaches type-checks the package with an extra file, and lists the uses of names that
// its layers forbid.
func breaches(t *testing.T, extraName, extraSource string) []string {
	fset := token.NewFileSet()
	extra, err := parser.ParseFile(fset, extraName, "package reasoning\n"+extraSource, 0)
	require.NoError(t, err)
	files := []*ast.File{extra}
	names, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(fset, name, nil, 0)
		require.NoError(t, err)
		files = append(files, file)
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: importer.ForCompiler(fset, "gc", exportData(t))}
	pkg, err := config.Check("reasoning", fset, files, info)
	require.NoError(t, err)

	var found []string
	for use, object := range info.Uses {
		if object.Pkg() != pkg {
			continue
		}
		from, declared := fset.Position(use.Pos()), fset.Position(object.Pos())
		user, userUnit := layerOf(from.Filename)
		owner, ownerUnit := layerOf(declared.Filename)
		crossesEdge := userUnit != ownerUnit && (user == strategies && owner != values || owner == strategies)
		namesRun := object.Name() == "Run" // in the signature of Strategy
		if crossesEdge && !object.Exported() || owner > user && !namesRun {
			found = append(found, fmt.Sprintf("%s uses %s of %s", from, object.Name(), declared.Filename))
		}
	}
	return found
}

// exportData finds the compiled packages that this one imports.
func exportData(t *testing.T) importer.Lookup {
	out, err := exec.Command("go", "list", "-deps", "-export", "-f", "{{.ImportPath}}={{.Export}}", ".").Output()
	require.NoError(t, err)
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		files[path] = file
	}
	return func(path string) (io.ReadCloser, error) { return os.Open(files[path]) }
}

func TestNoPrivateNameCrossesAStrategysEdge(t *testing.T) {
	assert.Empty(t, breaches(t, "nothing.go", ""))
}

func TestABreachOfTheLayersIsFound(t *testing.T) {
	for file, source := range map[string]string{
		"mine.go":           "var _ = Run{}.session",
		"cot_more.go":       "var _ = isVote",
		"reasoning_more.go": "var _ = describeLimit",
		"run_more.go":       "var _ Using",
	} {
		assert.Len(t, breaches(t, file, source), 1, source)
	}
}
