package reply

import (
	"math/big"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/calc"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file finds how far each side of an equation reaches into the prose.

type kind int

const (
	other kind = iota
	number
	operator
	word
)

type token struct {
	kind  kind
	text  string
	value *big.Rat
	unit  string // the word after a number, without a plural s
	tight bool   // no space comes before it
}

func lex(line string) []token {
	var tokens []token
	for i := 0; i < len(line); {
		t, n := token{text: line[i : i+1], tight: i > 0 && line[i-1] != ' '}, 1
		switch c := line[i]; {
		case c == ' ' || c == '$':
			i++
			continue
		case textutil.IsLetter(c) || c >= 0x80 || c == '\\':
			for i+n < len(line) && (textutil.IsLetter(line[i+n]) || line[i+n] >= 0x80 || line[i+n] == '\'') {
				n++
			}
			if t.kind, t.text = word, strings.ToLower(line[i:i+n]); t.text == "€" || t.text == "£" {
				i += n
				continue
			}
		case strings.IndexByte("+-*/^", c) >= 0:
			t.kind = operator
		case c == '=' && (i > 0 && strings.IndexByte("<>!=", line[i-1]) >= 0 || i+1 < len(line) && strings.IndexByte("=>", line[i+1]) >= 0):
			t.text = "?"
		case c == '.' && t.tight && textutil.IsLetter(line[i-1]):
		default:
			if text, size := calc.ScanDecimal(line[i:]); size > 0 {
				value := calc.Rat(text)
				if n = size; value != nil {
					t.kind, t.text, t.value = number, text, value
				}
			}
		}
		tokens, i = append(tokens, t), i+n
	}
	for i := 1; i+1 < len(tokens); i++ { // x between numbers means times
		t, before, after := &tokens[i], tokens[i-1], tokens[i+1]
		if t.text == "x" && (before.kind == number || before.text == ")" || before.text == "%" || before.kind == word && i > 1 && tokens[i-2].kind == number) &&
			(after.kind == number || after.text == "(" && !t.tight) {
			t.kind, t.text = operator, "*"
		}
	}
	return tokens
}

// connectors carry a calculation on in words, so the digits are only part of it.
var connectors = strings.Fields("of times plus minus by less than from twice half double triple over not mod sqrt log if suppose assume")

// unitAt returns how many of the tokens are the unit of the number before them.
func unitAt(tokens []token) int {
	n := 0
	for n < len(tokens) && n < 5 {
		t := tokens[n]
		slash := t.text == "/" && n+1 < len(tokens) && tokens[n+1].kind == word && len(tokens[n+1].text) > 1
		if !slash && (t.kind != word || len(t.text) < 2 || t.text[0] == '\\' || n == 0 && t.tight || slices.Contains(connectors, t.text)) {
			break
		}
		n++
	}
	return n
}

// expression reads numbers with their units, operators and brackets from the
// start of tokens, and returns them without the units, and how many it read.
func expression(tokens []token) (side []token, n int) {
	operand, depth := true, 0 // whether one is due
	good, read := 0, 0
	for n < len(tokens) {
		t := tokens[n]
		switch {
		case operand && (t.text == "(" || t.text == "-" && n+1 < len(tokens) && tokens[n+1].tight):
			if t.text == "(" {
				depth++
			}
		case operand && t.kind == number:
			operand = false
		case !operand && t.kind == number && n+2 < len(tokens) && tokens[n+1].text == "/" && tokens[n-1].kind == number: // 1 1/2
		case !operand && t.text == "%":
		case !operand && t.text == ")" && depth > 0:
			depth--
		case !operand && t.text == "(" && t.tight:
			depth, operand = depth+1, true
		case !operand && t.kind == operator:
			operand = true
		default:
			return side[:good], read
		}
		if n++; !operand {
			if size := unitAt(tokens[n:]); size > 0 {
				t.unit, n = strings.TrimSuffix(tokens[n].text, "s"), n+size
			}
		}
		if side = append(side, t); !operand && depth == 0 {
			good, read = len(side), n
		}
	}
	return side[:good], read
}

// leftSide returns the longest calculation that ends the tokens, unless what comes
// before it shows that it is only the end of something longer.
func leftSide(tokens []token) ([]token, bool) {
	for start := 0; start < len(tokens); {
		side, n := expression(tokens[start:])
		if start+n < len(tokens) || n == 0 {
			start++
			continue
		}
		if start == 0 && len(tokens) == maxTokens {
			return nil, false
		}
		if start > 0 && continuesFromBefore(tokens, start) {
			return nil, false
		}
		return side, slices.ContainsFunc(side[1:], func(t token) bool { return t.kind == operator })
	}
	return nil, false
}

// continuesFromBefore reports whether the token before start shows that the calculation which
// begins there is only the end of something longer.
func continuesFromBefore(tokens []token, start int) bool {
	before, first := tokens[start-1], tokens[start]
	if before.kind == number || slices.Contains(connectors, before.text) || strings.ContainsAny(before.text, ")}%{_|!") {
		return true
	}
	switch before.kind {
	case operator:
		isBullet := start == 1 && !first.tight && (before.text == "-" || before.text == "*")
		return !isBullet
	case word:
		isVariable := len(before.text) == 1 && (before.text != "a" || first.tight)
		isCommand := before.text[0] == '\\'
		isCall := first.text == "(" && first.tight
		return isVariable || isCommand || isCall || first.text == "-"
	default: // as in 3:45 or 1,5
		isSeparator := before.text == ":" || before.text == "," || before.text == "."
		return isSeparator && first.tight && start > 1 && tokens[start-2].kind == number
	}
}

// rightSide returns the number or calculation that starts the tokens, or nil if it
// runs on into algebra, a time or a remainder.
func rightSide(tokens []token) []token {
	side, n := expression(tokens)
	denies := func(t token) bool {
		return t.text == "wrong" || t.text == "incorrect" || t.text == "false" || t.text == "not"
	}
	if slices.ContainsFunc(tokens[:min(len(tokens), n+3)], denies) {
		return nil // it is quoted to be denied
	}
	if len(side) == 0 || n == len(tokens) {
		return side
	}
	if runsOn(tokens[n:]) {
		return nil
	}
	return side
}

// runsOn reports whether the tokens that follow a calculation make it a part of something else.
func runsOn(after []token) bool {
	next, hasMore := after[0], len(after) > 1
	isModulo := func(t token) bool { return t.text == "mod" }
	switch {
	case slices.ContainsFunc(after[:min(len(after), 6)], isModulo):
		return true
	case next.kind == word:
		isVariable := len(next.text) == 1 && next.text != "a"
		return isVariable || next.tight && next.text[0] < 0x80 || next.text[0] == '\\'
	case next.kind == operator: // a dash before a word only starts a remark
		return next.text != "-" || hasMore && len(after[1].text) == 1
	case next.text == ":" || next.text == ",":
		return hasMore && after[1].tight
	}
	return next.text == "?" || next.text == "(" && next.tight
}
