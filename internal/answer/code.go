package answer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// languageNames gives the usual name of a language that fences call by another.
var languageNames = map[string]string{
	"golang": "go", "py": "python", "python3": "python", "js": "javascript", "ts": "typescript", "rs": "rust",
	"sh": "bash", "shell": "bash", "c++": "cpp", "c#": "csharp", "cs": "csharp", "rb": "ruby", "yml": "yaml",
}

func languageName(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(languageNames[name], name)
}

type codeBlock struct{ language, code string }

var aTest = lazy.Regexp(`(?m)^\s*(func Test|def test_|class Test|(describe|test)\(|@Test|#\[test\])`)

func isTest(b codeBlock) bool { return aTest().MatchString(b.code) }

func namesLanguage(b codeBlock) bool {
	return !slices.Contains([]string{"", "text", "txt", "plaintext", "output", "console"}, b.language)
}

var (
	aDefinition = lazy.Regexp(`\b(?:def|func|function|fn|class) +(\w+)`)
	aCall       = lazy.Regexp(`(\w+)\(`)
)

// withoutUses leaves out each block that only shows how to call an earlier one.
func withoutUses(blocks []codeBlock) (kept []codeBlock) {
	defined := map[string]bool{}
	for _, b := range blocks {
		var own []string
		for _, found := range aDefinition().FindAllStringSubmatch(b.code, -1) {
			if found[1] != "main" {
				own = append(own, found[1])
			}
		}
		callsEarlier := slices.ContainsFunc(aCall().FindAllStringSubmatch(b.code, -1), func(call []string) bool { return defined[call[1]] })
		if len(own) == 0 && callsEarlier {
			continue
		}
		kept = append(kept, b)
		for _, name := range own {
			defined[name] = true
		}
	}
	return kept
}

// Code returns the main fenced block of a reply that is in a language, or else in none that
// is named. If language is "", any will do. It returns "" if there is no such block.
func Code(reply, language string) string {
	_, text := textutil.SplitThinking(reply)
	blocks := codeBlocks(text)
	if language = languageName(language); language != "" {
		if !slices.ContainsFunc(blocks, func(b codeBlock) bool { return b.language == language }) {
			language = ""
		}
		blocks = slices.DeleteFunc(blocks, func(b codeBlock) bool { return b.language != language })
	}
	if slices.ContainsFunc(blocks, namesLanguage) {
		blocks = slices.DeleteFunc(blocks, func(b codeBlock) bool { return !namesLanguage(b) })
	}
	if len(blocks) > 0 && !isTest(blocks[0]) { // then tests were not what was asked for
		blocks = slices.DeleteFunc(blocks, isTest)
	}
	blocks = withoutUses(blocks)
	longest := 0
	for _, b := range blocks {
		longest = max(longest, len(b.code))
	}
	for _, b := range slices.Backward(blocks) {
		if 2*len(b.code) >= longest {
			return b.code
		}
	}
	return ""
}

// codeBlocks returns the blocks that are closed, without the indentation of their fences.
func codeBlocks(text string) (blocks []codeBlock) {
	var fence, indent, language string
	var code strings.Builder
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		switch {
		case fence == "":
			at := max(strings.Index(line, "```"), strings.Index(line, "~~~"))
			if at < 0 {
				continue
			}
			info := strings.TrimLeft(line[at:], "`~")
			if strings.Contains(info, "`") { // code within a line
				continue
			}
			fence = line[at : len(line)-len(info)]
			indent = line[:len(line)-len(textutil.TrimBlanks(line))]
			language, _, _ = strings.Cut(strings.TrimSpace(info), " ")
			code.Reset()
		case strings.HasPrefix(bare, fence) && strings.Trim(bare, "`~") == "", strings.HasSuffix(bare, "}"+fence):
			code.WriteString(strings.TrimRight(strings.TrimPrefix(line, indent), "`~ \t\r\n"))
			blocks = append(blocks, codeBlock{languageName(language), strings.TrimRight(code.String(), " \t\r\n")})
			fence = ""
		default:
			code.WriteString(strings.TrimPrefix(line, indent))
		}
	}
	return blocks
}

// Program returns the program in a reply that was asked to be only code: its first fenced block, which a stop string
// may have left open, or else all of it.
func Program(reply string) string {
	if blocks := codeBlocks(reply + "\n````````"); len(blocks) > 0 {
		return blocks[0].code
	}
	reply = strings.TrimSpace(reply)
	if inline, isQuoted := strings.CutPrefix(reply, "`"); isQuoted {
		return strings.Trim(inline, "`")
	}
	return reply
}
