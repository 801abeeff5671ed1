package reply

import (
	"math/big"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/answer"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/prompt"
)

// This file checks the calculations in written reasoning.
//
// It stays silent wherever a line has another reading under which it is right:
// a rounded result, a percentage, a change of unit, a running total, algebra.

// An Equation is a claim of the form "3 * 7 = 24".
type Equation struct {
	Text     string
	Operands []*big.Rat
	// Claimed is the number after the equals sign, and Actual the value before it.
	Claimed, Actual *big.Rat
	Wrong           bool
}

// Equations returns the calculations in text, outside code fences, that can be
// checked.
func Equations(text string) []Equation {
	var out []Equation
	fenced := false
	for line := range strings.Lines(text) {
		if fenced = fenced != answer.TogglesFence(line); fenced || !strings.Contains(line, "=") {
			continue
		}
		tokens := lex(answer.Plain(line))
		for i, t := range tokens {
			if t.text != "=" {
				continue
			}
			if eq, ok := check(tokens[max(0, i-maxTokens):i], tokens[i+1:min(len(tokens), i+1+maxTokens)]); ok {
				out = append(out, eq)
			}
		}
	}
	return out
}

// Slips returns what there is to say of each wrong calculation in text.
func Slips(text string) []*prompt.Feedback {
	var slips []*prompt.Feedback
	for _, eq := range Equations(text) {
		if eq.Wrong {
			slips = append(slips, eq.Slip())
		}
	}
	return slips
}

// Slip returns what there is to say of an equation that is wrong.
func (e Equation) Slip() *prompt.Feedback {
	actual := strings.TrimSuffix(strings.TrimRight(e.Actual.FloatString(6), "0"), ".")
	return prompt.NewFeedback("arithmetic", prompt.Values{"equation": e.Text, "result": actual})
}

var aQuantity = lazy.Regexp(
	`\d+(?:[.,]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|half|twice|dozen)\b`)

// CountQuantities counts the numbers in lower-case text, in figures or in words, up to limit.
func CountQuantities(text string, limit int) int {
	return len(aQuantity().FindAllStringIndex(text, limit))
}

// maxTokens bounds one side of an equation.
const maxTokens = 120

func check(before, after []token) (eq Equation, ok bool) {
	left, ok := leftSide(before)
	if !ok {
		return eq, false
	}
	right := rightSide(after)
	if len(right) == 0 {
		return eq, false
	}
	values := readings(left)
	claims := readings(right)
	first := slices.IndexFunc(right, func(t token) bool { return t.kind == number })
	if len(values) == 0 || len(claims) == 0 {
		return eq, false
	}
	eq = Equation{Text: spell(left) + " = " + spell(right), Actual: values[0], Claimed: claims[0], Wrong: true}
	for _, t := range left {
		if t.kind == number {
			eq.Operands = append(eq.Operands, t.value)
		}
	}
	claims = append(claims, readings(right[:first+1])...) // a running total: 3 + 4 = 7 * 2 = 14
	divides := slices.ContainsFunc(left, func(t token) bool { return t.text == "/" })
	for _, value := range values {
		for _, claim := range claims {
			if agrees(value, claim, right[first].text, divides || inexact(left)) {
				eq.Wrong = false
			}
		}
	}
	if eq.Wrong && convertsUnits(left, right) {
		return eq, false
	}
	return eq, true
}

// agrees reports whether claim is value, exactly or to the digits written.
func agrees(value, claim *big.Rat, written string, mayRound bool) bool {
	gap := new(big.Rat).Sub(value, claim)
	_, decimals, _ := strings.Cut(written, ".")
	unit := new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(len(decimals))), nil))
	return gap.Sign() == 0 || (mayRound || decimals != "") && gap.Abs(gap).Cmp(unit) < 0
}

func inexact(side []token) bool {
	return slices.ContainsFunc(side, func(t token) bool { return t.text == "%" || t.kind == number && !t.value.IsInt() })
}

// convertsUnits reports whether the sides may be in different units, as in
// "2 hours + 30 minutes = 150" and "3 * 20 = 1 hour".
func convertsUnits(left, right []token) bool {
	var units, measures []string
	for _, t := range slices.Concat(left, right) {
		if t.unit != "" && !slices.Contains(units, t.unit) {
			units = append(units, t.unit)
		}
		if slices.Contains(convertible, t.unit) && !slices.Contains(measures, t.unit) {
			measures = append(measures, t.unit)
		}
	}
	multiplies := slices.ContainsFunc(left, func(t token) bool { return t.text == "*" || t.text == "/" })
	return len(measures) > 1 && !multiplies || slices.ContainsFunc(units, func(u string) bool { return slices.Contains(scaling, u) })
}

var (
	convertible = strings.Fields("second minute min hour hr day week month year inch inche feet foot ft yard mile cm m km meter g gram kg ounce oz pound lb ml liter cup pint quart gallon")
	scaling     = strings.Fields("cent dozen hundred thousand million billion k pair quarter dime nickel pennie am pm squared cubed percent mod modulo remainder r rem base")
)

// readings returns the values that one side can have: a percentage may be meant
// as a fraction or as a count, and "12 / 3/4" may divide by three quarters.
func readings(side []token) []*big.Rat {
	var plain, bare, grouped strings.Builder
	percent := false
	for i, t := range side {
		plain.WriteString(t.text + " ")
		if percent = percent || t.text == "%"; t.text != "%" {
			bare.WriteString(t.text + " ")
		}
		switch {
		case i > 0 && side[i-1].text == "/" && i+2 < len(side) && t.kind == number && side[i+1].text == "/" && side[i+2].kind == number:
			grouped.WriteString("(" + t.text)
		case i > 2 && side[i-3].text == "/" && side[i-2].kind == number && side[i-1].text == "/" && t.kind == number:
			grouped.WriteString(t.text + ")")
		default:
			grouped.WriteString(t.text + " ")
		}
	}
	var values []*big.Rat
	for i, expr := range []string{plain.String(), bare.String(), grouped.String()} {
		if i > 0 && strings.ReplaceAll(expr, " ", "") == strings.ReplaceAll(plain.String(), " ", "") {
			continue
		}
		if v, ok := answer.Evaluate(strings.ReplaceAll(expr, " / ", "/")); ok {
			values = append(values, v)
		}
	}
	// "100 - 20%" takes a fifth off.
	if n := len(side); percent && n == 4 && side[0].kind == number && side[3].text == "%" {
		if v, ok := answer.Evaluate(side[0].text + "*(1" + side[1].text + side[2].text + "%)"); ok {
			values = append(values, v)
		}
	}
	return values
}

func spell(side []token) string {
	words := make([]string, len(side))
	for i, t := range side {
		words[i] = t.text
	}
	return strings.NewReplacer("( ", "(", " )", ")", " %", "%").Replace(strings.Join(words, " "))
}

// Numbers returns the numbers in text, in digits or in common words.
func Numbers(text string) []*big.Rat {
	var out []*big.Rat
	for _, t := range lex(answer.Plain(text)) {
		if t.kind == number {
			out = append(out, t.value)
		} else if n := slices.Index(numberWords, t.text); n >= 0 {
			out = append(out, big.NewRat(int64(n), 1))
		}
	}
	return out
}

var numberWords = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
