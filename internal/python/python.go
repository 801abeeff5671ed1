// Package python imitates Python for the programs that models write. [Calculate] runs a few lines of
// it in exact arithmetic. The rest rewrites it as Starlark, which lacks imports, f-strings, powers,
// generators, chained comparisons, "is", and methods as functions, such as str.lower.
//
// The result calls _import(name), _format(value, spec), _compare(a, operator, b, …) and
// pow(base, exponent), which the caller provides. Lines keep their numbers. What is not
// understood is left for Starlark's parser to refuse.
package python

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ToStarlark returns source as Starlark.
func ToStarlark(source string) string {
	source = anImport.ReplaceAllStringFunc(source, rewriteImport)
	source = aSignature.ReplaceAllStringFunc(source, withoutTypes)
	source = rewriteExpressions(source, 0)
	return rewriteChains(source)
}

var (
	anImport   = regexp.MustCompile(`(?m)^([ \t]*)(?:from ([\w.]+) )?import ([\w., *]+)`)
	aSignature = regexp.MustCompile(`(?m)^[ \t]*def \w+\(.*\)( *->.*)?:`)
	aType      = regexp.MustCompile(`: *\w+(\[[\w\[\], ]*\])?| *->[^:]*`)
)

func rewriteImport(statement string) string {
	parts := anImport.FindStringSubmatch(statement)
	indent, module := parts[1], parts[2]
	var assignments []string
	for item := range strings.SplitSeq(parts[3], ",") {
		name, alias, renamed := strings.Cut(strings.TrimSpace(item), " as ")
		if !renamed {
			alias, _, _ = strings.Cut(name, ".")
		}
		switch {
		case name == "*":
			assignments = append(assignments, fmt.Sprintf("_import(%q)", module))
		case module == "":
			assignments = append(assignments, fmt.Sprintf("%s = _import(%q)", alias, name))
		default:
			assignments = append(assignments, fmt.Sprintf("%s = _import(%q).%s", alias, module, name))
		}
	}
	return indent + strings.Join(assignments, "; ")
}

func withoutTypes(signature string) string { return aType.ReplaceAllString(signature, "") }

// A lexeme has the blanks and comments that follow it, and what a rewrite has put around it.
type lexeme struct {
	before, text, after, gap string
	partner                  int // of a bracket, and otherwise the lexeme's own place
}

var aToken = regexp.MustCompile(`(?s)([rf]?(?:""".*?"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|` +
	`\d[\d_]*\.?\d*(?:[eE][-+]?\d+)?\w*|\.\d+|[\pL_][\pL\d_]*|\*\*=?|<<|>>|[<>=!]=|#[^\n]*|.)([ \t]*)`)

func splitLexemes(source string) []lexeme {
	var tokens []lexeme
	var open []int
	for i, match := range aToken.FindAllStringSubmatch(source, -1) {
		t := lexeme{text: match[1], gap: match[2], partner: i}
		switch t.text {
		case "(", "[", "{":
			open = append(open, i)
		case ")", "]", "}":
			if len(open) > 0 {
				t.partner, open = open[len(open)-1], open[:len(open)-1]
				tokens[t.partner].partner = i
			}
		}
		tokens = append(tokens, t)
	}
	return tokens
}

const maxNesting = 3 // of f-strings

func rewriteExpressions(source string, nesting int) string {
	tokens := splitLexemes(source)
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.text
		switch {
		case t.text == "(":
			bracketGenerator(tokens, i)
		case t.text == "**" && i > 0 && endsOperand(tokens[i-1].text):
			start, end := operandStart(tokens, i-1), exponentEnd(tokens, i+1)
			tokens[start].before += "pow("
			tokens[end].after = ")" + tokens[end].after
			texts[i] = ","
		case t.text == "is" && textAt(tokens, i+1) == "not":
			texts[i] = "!="
		case t.text == "is":
			texts[i] = "=="
		case t.text == "not" && textAt(tokens, i-1) == "is":
			texts[i] = ""
		case isMethodOfStr(tokens, i):
			texts[i] = "(lambda text, *arguments: text"
			tokens[i+2].after = "(*arguments))" + tokens[i+2].after
		case isFString(t.text) && nesting < maxNesting:
			texts[i] = rewriteFString(t.text, nesting)
		case unicode.IsDigit(rune(t.text[0])):
			texts[i] = strings.ReplaceAll(t.text, "_", "")
		}
	}
	var b strings.Builder
	for i, t := range tokens {
		b.WriteString(t.before + texts[i] + t.after + t.gap)
	}
	return b.String()
}

func textAt(tokens []lexeme, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].text
}

// isMethodOfStr reports whether a method such as str.lower starts at a lexeme.
func isMethodOfStr(tokens []lexeme, at int) bool {
	return tokens[at].text == "str" && textAt(tokens, at-1) != "." && textAt(tokens, at+1) == "." && at+2 < len(tokens)
}

// bracketGenerator makes a list of a generator that the parenthesis at open starts.
func bracketGenerator(tokens []lexeme, open int) {
	closing := tokens[open].partner
	isGenerator := false
	for i := open + 1; i < closing; i = tokens[i].partner + 1 {
		isGenerator = isGenerator || tokens[i].text == "for"
	}
	if isGenerator {
		tokens[open].after += "["
		tokens[closing].before += "]"
	}
}

var reservedWords = strings.Fields("and or not in is if else elif for while return lambda")

func endsOperand(text string) bool {
	if text == "" || text[0] == '#' || slices.Contains(reservedWords, text) {
		return false
	}
	last := rune(text[len(text)-1])
	return strings.ContainsRune(`)]"'_`, last) || unicode.IsLetter(last) || unicode.IsDigit(last) || last == '.' && len(text) > 1
}

// operandStart returns where the operand starts that ends at a lexeme, with its calls, items and attributes.
func operandStart(tokens []lexeme, end int) int {
	for {
		start := tokens[end].partner
		switch {
		case start < end && endsOperand(textAt(tokens, start-1)):
			end = start - 1
		case textAt(tokens, start-1) == "." && endsOperand(textAt(tokens, start-2)):
			end = start - 2
		default:
			return start
		}
	}
}

// exponentEnd returns where the exponent ends that starts at a lexeme. It may be a power itself.
func exponentEnd(tokens []lexeme, at int) int {
	for at < len(tokens) {
		if text := tokens[at].text; text == "-" || text == "+" {
			at++
			continue
		}
		end := max(at, tokens[at].partner)
		switch textAt(tokens, end+1) {
		case "(", "[":
			at = end + 1
		case ".", "**":
			at = end + 2
		default:
			return end
		}
	}
	return len(tokens) - 1
}

func isFString(text string) bool {
	return (strings.HasPrefix(text, `f"`) || strings.HasPrefix(text, `f'`)) && !strings.HasPrefix(text, `f"""`)
}

var aField = regexp.MustCompile(`\{\{|\}\}|\{([^{}]+?)(?:![rs])?(?::([^{}\])]*))?\}`)

func rewriteFString(written string, nesting int) string {
	quote, body := written[1:2], written[2:len(written)-1]
	joined := aField.ReplaceAllStringFunc(body, func(field string) string {
		parts := aField.FindStringSubmatch(field)
		if parts[1] == "" {
			return field[:1]
		}
		return fmt.Sprintf("%s + _format(%s, %q) + %[1]s", quote, rewriteExpressions(parts[1], nesting+1), parts[2])
	})
	return "(" + quote + joined + quote + ")"
}
