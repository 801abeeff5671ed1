package reasoning_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// strategyFiles hold the built-in strategies.
var strategyFiles = []string{
	"cascade.go", "consistency.go", "cot.go", "leasttomost.go", "program.go", "react.go", "recursive.go",
	"reflection.go", "supervisor.go", "tot.go",
}

// privateUsesOfRun returns the private fields and methods of a Run that a file selects. It goes by names: those that
// Run has, on anything that is named like a Run or is declared as one.
func privateUsesOfRun(t *testing.T, name string, source any) (uses []string) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, source, 0)
	require.NoError(t, err)

	runs := map[string]bool{"run": true}
	ast.Inspect(file, func(n ast.Node) bool {
		if field, ok := n.(*ast.Field); ok && types.ExprString(field.Type) == "*Run" {
			for _, name := range field.Names {
				runs[name.Name] = true
			}
		}
		return true
	})
	ast.Inspect(file, func(n ast.Node) bool {
		if selector, ok := n.(*ast.SelectorExpr); ok && !selector.Sel.IsExported() && isRun(selector.X, runs) {
			uses = append(uses, fmt.Sprint(fset.Position(selector.Pos()), " ", selector.Sel))
		}
		return true
	})
	return uses
}

func isRun(x ast.Expr, runs map[string]bool) bool {
	switch x := x.(type) {
	case *ast.Ident:
		return runs[x.Name]
	case *ast.SelectorExpr:
		return runs[x.Sel.Name]
	case *ast.CallExpr: // such as run.WithSampling()
		method, ok := x.Fun.(*ast.SelectorExpr)
		return ok && strings.HasPrefix(method.Sel.Name, "With") && isRun(method.X, runs)
	}
	return false
}

func TestABuiltInStrategyUsesOnlyWhatAUsersCan(t *testing.T) {
	for _, name := range strategyFiles {
		assert.Empty(t, privateUsesOfRun(t, name, nil))
	}

	const offender = `package p
func f(run, judge *Run, l loop) { run.open(); _ = judge.session; l.run.WithDrafts().call(); run.Notef(""); l.act() }`
	assert.Len(t, privateUsesOfRun(t, "offender.go", offender), 3)
}
