package python

import (
	"regexp"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
)

var (
	// isCode matches the start of a line that only a program would have.
	isCode = regexp.MustCompile(`^\s*(` +
		`[\pL_][\pL\d_]*( [\pL\d_]+){0,3}(, *\w+)* *[-+*/]?=[^=]|` +
		`(def \w+|print) ?\(|import \w+$|from \w+ import |return\b|(for|while|if) .*:$)`)
	listMark = regexp.MustCompile(`^(\d+[.)]|[-*]) +`)
)

// namesLanguage matches the start of a fence that says that it holds code.
var namesLanguage = regexp.MustCompile("^\\s*[`~]{3,} *(?i:python|py|starlark|sql|js|javascript|go|lua|r)\\b")

// FindProgram returns the program in a model's reply, or "": the fenced blocks that hold code,
// or else the lines that are code.
func FindProgram(reply string) string {
	var fenced, block, loose strings.Builder
	inFence, blockHasCode, followsCode := false, false, false
	for text := range strings.Lines(reply + "\n```\n") {
		text = strings.TrimRight(text, " \t\r\n")
		switch {
		case answer.TogglesFence(text):
			if inFence && blockHasCode && !setsAnswer(fenced.String()) {
				fenced.WriteString(block.String())
			}
			block.Reset()
			inFence, blockHasCode = !inFence, namesLanguage.MatchString(text)
		case inFence:
			block.WriteString(text + "\n")
			blockHasCode = blockHasCode || isCode.MatchString(text)
		default:
			text = strings.Trim(listMark.ReplaceAllString(text, ""), "`")
			isIndented := strings.HasPrefix(text, " ") || strings.HasPrefix(text, "\t")
			if followsCode = isCode.MatchString(text) || followsCode && isIndented; followsCode {
				loose.WriteString(text + "\n")
			}
		}
		if fenced.Len() > maxSource {
			break
		}
	}
	if fenced.Len() > 0 {
		return strings.TrimRight(fenced.String(), "\n")
	}
	return strings.TrimRight(loose.String(), "\n")
}

// setsAnswer reports whether code is complete, so that a block after it only shows its output.
func setsAnswer(code string) bool {
	return strings.Contains(code, "print(") || strings.Contains("\n"+code, "\nanswer =")
}
