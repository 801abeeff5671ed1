package reasoning

import (
	"fmt"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/prompt"
)

// Code takes a program in a language such as "go", or in any if that is empty. The answer
// is what stands in the reply's fenced block, for Task.Verify to run, and the Text is the
// whole reply. Of several blocks it is the last, unless that is under half as long as the
// longest, or only uses or tests an earlier one.
func Code(language string) Format {
	return Format{spec: &codeSpec, detail: strings.TrimSpace(language)}
}

var codeSpec = answer.Spec{
	Kind:  answer.Custom,
	Parse: func(code string) (string, bool) { return code, strings.TrimSpace(code) != "" },
}

func (f Format) isCode() bool { return f.spec == &codeSpec }

// isLiteral reports whether answers in f are JSON or code, in which nothing is prose or a citation.
func (f Format) isLiteral() bool { return f.typed != nil || f.isCode() }

func (f Format) codeDescription() *prompt.Feedback {
	if f.detail == "" {
		return prompt.NewFeedback("format.code", nil)
	}
	return prompt.NewFeedback("format.code_in", prompt.Values{"language": f.detail})
}

func (f Format) readCode(text string) (Result, error) {
	if code := answer.Code(text, f.detail); code != "" {
		return Result{Answer: code, Text: text}, nil
	}
	if declined, err := readText(text, Format{}); err != nil {
		return declined, err
	}
	problem := &prompt.Feedback{Name: "problem.no_answer", Detail: f.codeDescription()}
	return Result{Text: text, Stop: StopNoAnswer}, fmt.Errorf("%w: %w", ErrNoAnswer, problem)
}
