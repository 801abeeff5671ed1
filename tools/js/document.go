package js

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/reasoning/reasoning"
)

const codeDescription = "Runs JavaScript and shows what it prints. It has doc, the text; lines, an array; and " +
	"tools.ask({question, texts}), which has a reader answer for each text."

// Tool implements [reasoning.Interpreter]: it returns the tool "code". No variable lasts from one call to the next.
func (s Sandbox) Tool(
	document string, ask func(ctx context.Context, question string, texts []string) ([]string, error),
) reasoning.Tool {
	tool := reasoning.NewTool("code", codeDescription, func(ctx context.Context, args codeArgs) (string, error) {
		var askErr error // the run must see it as it is, since it may be a pause or the end of the budget
		asking := reasoning.NewTool("ask", "", func(ctx context.Context, args askArgs) (answers []string, _ error) {
			if askErr == nil {
				answers, askErr = ask(ctx, args.Question, args.Texts)
			}
			return answers, askErr
		})
		out, err := s.run(ctx, job{Code: args.Code, Document: document}, []reasoning.Tool{asking})
		if err = cmp.Or(askErr, err); err != nil && out.Printed != "" {
			err = fmt.Errorf("%w\n%s", err, out.Printed)
		}
		return cmp.Or(strings.TrimSpace(out.Printed+plainly(out.Value)), "(it printed nothing)"), err
	})
	tool.ReadOnly = true
	return tool
}

type (
	codeArgs struct {
		Code string `json:"code"`
	}
	askArgs struct {
		Question string   `json:"question"`
		Texts    []string `json:"texts"`
	}
)
