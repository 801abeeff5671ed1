// Package tools has ready-made tools: an exact calculator, Wikipedia, web search
// through SearXNG, and a page fetcher. All are ReadOnly. A lookup that fails is an
// error, and never made-up data.
//
//	engine.Tools = []reasoning.Tool{tools.Calculator(), tools.Wikipedia(tools.WikipediaConfig{})}
//
// For files, a shell or anything else, use an MCP server through package tools/mcp.
package tools

import (
	"context"
	"errors"

	"github.com/reasoning/reasoning"
	"github.com/reasoning/reasoning/internal/answer"
)

// Calculator returns the tool "calculator". It works with exact fractions, so 0.1 +
// 0.2 is 0.3, and it knows + - * / ^ !, percentages, brackets, sqrt and pi. It parses arithmetic
// and nothing else, and refuses an expression of over 1000 bytes or a number of over
// about 2400 digits.
func Calculator() reasoning.Tool {
	return readOnly(reasoning.NewTool("calculator", "Computes an expression such as (3 + 4) * 2^5.", func(_ context.Context, in struct {
		Expression string `json:"expression"`
	}) (string, error) {
		if result, ok := answer.Calculate(in.Expression); ok {
			return result, nil
		}
		return "", errors.New("that cannot be computed; use only numbers of a sensible size, + - * / ^ !, percentages, brackets, sqrt and pi, and do not divide by zero")
	}))
}

func readOnly(tool reasoning.Tool) reasoning.Tool {
	tool.ReadOnly = true
	return tool
}
