package reply

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

func cut(s string, options ...string) (string, bool) {
	for _, p := range options {
		if rest, ok := strings.CutPrefix(s, p); ok && p != "" {
			return rest, true
		}
	}
	return s, false
}

// prefixes matches any of the markers, in which {n} stands for a number.
func prefixes(markers ...string) style {
	return func(line string) (string, bool) {
		for _, marker := range markers {
			head, tail, hasNumber := strings.Cut(strings.TrimSpace(marker), "{n}")
			rest, ok := strings.CutPrefix(line, head)
			if ok && hasNumber {
				after := strings.TrimLeft(rest, "0123456789")
				if ok = after != rest; ok {
					rest, ok = strings.CutPrefix(after, tail)
				}
			}
			if ok && rest != line {
				return rest, true
			}
		}
		return "", false
	}
}

var (
	arrow  = prefixes("→", "->", "=>", "⇒", "➜", "➔", "-->")
	bullet = func(line string) (string, bool) { return cut(line, "- ", "* ", "+ ", "•", "◦", "‣", "– ") }
)

func undecorated(line string) string {
	line, _ = cut(line, "- ", "* ")
	return strings.TrimLeft(line, "#*_ ")
}

const numerals = "0123456789０１２３４５６７８９一二三四五六七八九十"

func stepWord(line string) (string, bool) {
	line = undecorated(line)
	if rest, ok := numbered(line); ok {
		line = undecorated(rest)
	}
	rest, ok := cut(line, "Step", "step", "STEP", "Schritt", "Étape", "Paso", "步骤", "第")
	if !ok {
		return "", false
	}
	rest = strings.TrimLeft(rest, " #")
	after := strings.TrimLeft(rest, numerals)
	if after == rest {
		if after, ok = cut(rest, "one", "two", "three", "four", "five", "six", "One", "Two", "Three", "Four", "Five", "Six"); !ok {
			return "", false
		}
	}
	if strings.HasPrefix(line, "第") {
		if after, ok = cut(after, "步"); !ok {
			return "", false
		}
	}
	// "Step 2 gave 5" refers to a step, and does not start one.
	after = strings.TrimLeft(after, "*_ ")
	if rest, ok := cut(after, ":", "：", ". ", ".\n", ".*", ")", "-", "–", "—", "，", "、", "\n"); ok {
		return rest, true
	}
	return after, after == "" || after[0] >= 'A' && after[0] <= 'Z' || after[0] >= utf8.RuneSelf
}

func numbered(line string) (string, bool) {
	line = strings.TrimLeft(line, "#*_ ")
	if r, size := utf8.DecodeRuneInString(line); r >= '①' && r <= '⑳' {
		return line[size:], true
	}
	line, opened := cut(line, "(", "（", "[")
	rest := strings.TrimLeft(line, numerals)
	if rest == line || len(line)-len(rest) > 6 {
		return "", false
	}
	if opened {
		return cut(rest, ") ", "）", "] ", ").")
	}
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ')') && (rest[1] >= 'A' && rest[1] <= 'Z' || rest[1] >= utf8.RuneSelf) {
		return rest[1:], true
	}
	return cut(rest, ". ", ") ", ".) ", ": ", ".**", ".\n", ".\t", "、", "．")
}

// inTurn matches 1., 2., 3. in turn, which tells them from a sentence that
// ends in a number.
func inTurn() style {
	next := 1
	return func(s string) (string, bool) {
		rest, ok := numbered(s)
		if ok = ok && strings.Trim(s[:len(s)-len(rest)], "#*_ ([]).:") == strconv.Itoa(next); ok || next == 1 {
			next++
			return rest, true
		}
		return "", false
	}
}

func lettered(line string) (string, bool) {
	line = strings.TrimPrefix(strings.TrimLeft(line, "*_"), "(")
	rest := strings.TrimLeft(line, "ivxIVX")
	if rest == line && line != "" && (line[0]|0x20)-'a' < 26 {
		rest = line[1:]
	}
	if rest == line {
		return "", false
	}
	return cut(rest, ". ", ") ")
}

func heading(line string) (string, bool) {
	rest := strings.TrimLeft(line, "#")
	return rest, rest != line && strings.HasPrefix(rest, " ")
}

func anyLine(line string) (string, bool) {
	_, continues := cut(line, "```", "~~~", "$$", `\[`)
	return line, strings.TrimSpace(line) != "" && !continues
}
