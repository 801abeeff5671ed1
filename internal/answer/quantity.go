package answer

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/calc"
	"github.com/reasoning/reasoning/internal/textutil"
)

// A numeral is a number as it stands in a text.
type numeral struct {
	start, end int
	value      string // a plain decimal, or a fraction of two
	currency   string
	percent    bool
	plain      bool // no letter or operator touches it
}

var currencies = [][2]string{
	{"US$", "dollar"}, {"$", "dollar"}, {"€", "euro"}, {"£", "pound"}, {"¥", "yen"}, {"₹", "rupee"}, {"USD ", "dollar"}, {"EUR ", "euro"},
}

// scanNumeral reads a number with its sign, currency, fraction, scale and
// percent sign from offset at of s, which is normalized.
func scanNumeral(s string, at int) (num numeral, ok bool) {
	num.start = at
	rest, negative := strings.CutPrefix(s[at:], "-")
	if at == 0 {
		rest = textutil.TrimBlanks(strings.TrimPrefix(rest, "+"))
	}
	for _, c := range currencies {
		if after, ok := strings.CutPrefix(rest, c[0]); ok {
			num.currency, rest = c[1], textutil.TrimBlanks(after)
			if !negative {
				rest, negative = strings.CutPrefix(rest, "-")
			}
			break
		}
	}
	value, rest := calc.ScanMagnitude(rest)
	if value == "" {
		return num, false
	}
	if d, ok := calc.ParseDecimal(value); ok {
		for range 3 { // as in "2 hundred thousand"
			exponent, after := cutScale(rest)
			if exponent == 0 {
				break
			}
			d.Exp += exponent
			value, rest = d.String(), after
		}
		if i := strings.IndexByte("kKMB", (rest + " ")[0]); i >= 0 && num.currency != "" && !textutil.IsLetter((rest + " ")[1]) { // $1.2M
			d.Exp += []int64{3, 3, 6, 9}[i]
			value, rest = d.String(), rest[1:]
		}
	}
	if after, ok := textutil.CutAny(textutil.TrimBlanks(rest), "%", "percent", "per cent", "pct"); ok && (after == "" || !textutil.IsLetter(after[0])) {
		num.percent, rest = true, after
	}
	if num.value, num.end = value, len(s)-len(rest); negative {
		num.value = "-" + value
	}
	num.plain = rest == "" || strings.IndexByte(" .,;)", rest[0]) >= 0 || rest[0] >= 0x80
	return num, true
}

// A quantity is a number with what it counts.
type quantity struct {
	numeral
	unit string
}

var (
	// Words after a number that change it, so that it is not just that number.
	modifiers = strings.Fields("or and to not no squared cubed factorial dozen dozens half halves third thirds quarter quarters fourth fourths " +
		"fifths tenths hundredths hundreds thousands millions billions plus minus over pi sqrt sin cos tan log ln negative below bc bce " +
		"is are was were if but least most k bn lakh crore january february march april may june july august september october november december")
	fillers = strings.Fields("in total left remaining altogether each all the a of exactly")
	units   = func() map[string]string {
		m := map[string]string{}
		for group := range strings.SplitSeq("m meter metre;cm centimeter centimetre;mm millimeter millimetre;km kilometer kilometre;"+
			"g gram;kg kilogram kilo;l L liter litre;ml mL milliliter;s sec second;min minute;h hr hour;ft foot feet;inch inches;"+
			"mi mile;lb pound;oz ounce;° degree deg;dollar usd buck 美元;euro eur;yen yuan 元;person people;square sq", ";") {
			names := strings.Fields(group)
			for _, name := range names {
				m[name] = names[0]
			}
		}
		m["mph"] = "mi per h"
		return m
	}()
)

// parseQuantity reads s, which is normalized, if it is one number and a unit.
func parseQuantity(s string) (q quantity, ok bool) {
	if s == "" {
		return q, false
	}
	if rest, negative := textutil.CutAny(s, minusWords...); negative && textutil.LeadingDigits(rest) > 0 {
		s = "-" + rest
	}
	if q.numeral, ok = scanNumeral(s, 0); !ok {
		lower, negative := textutil.CutAny(lowerASCII(s[:min(len(s), 100)]), "minus ", "negative ")
		value, n := scanWords(lower)
		if n == 0 {
			return q, false
		}
		sign := map[bool]string{true: "-"}[negative]
		s = sign + strconv.Itoa(value) + s[min(len(s), 100)-len(lower)+n:]
		if q.numeral, ok = scanNumeral(s, 0); !ok || strings.ContainsFunc(s[q.end:], unicode.IsUpper) { // "One Direction"
			return q, false
		}
	}
	q.unit, ok = parseUnit(s[q.end:])
	for _, money := range []string{"dollar", "euro", "yen", "cent", "rupee"} {
		if rest, is := strings.CutPrefix(q.unit+" ", money+" "); is && (q.currency == "" || q.currency == money) {
			q.currency, q.unit = money, strings.TrimSpace(rest)
		}
	}
	return q, ok
}

var unitSigns = strings.NewReplacer("^{2}", " square", "^2", " square", "^{3}", " cubic", "^3", " cubic", "/", " per ", "°", " ° ", "€", " euro", "$", " dollar", ".", "")

func parseUnit(s string) (string, bool) {
	if s == "" {
		return "", true
	}
	if len(s) > 80 || s[0] == '^' {
		return "", false
	}
	words := strings.Fields(unitSigns.Replace(s))
	var out []string
	for i, word := range words {
		lower := strings.ToLower(word)
		if len(word) > 2 { // shorter ones keep their case: mW is not MW
			word = lower
			if _, known := units[word]; !known && !strings.HasSuffix(word, "ss") {
				word = strings.TrimSuffix(word, "s")
			}
		}
		short, known := units[word]
		attached := i == 0 && textutil.IsLetter(s[0])
		switch {
		case slices.Contains(modifiers, lower) && word != "K", len(words) > 5,
			strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && r != '°' }),
			attached && (len(word) == 1 && word != "g" || !known && !slices.Contains([]string{"am", "pm"}, lower)),
			len(words) == 1 && len(word) == 1 && !known && word[0] >= 'a': // a variable, as in "2 x"
			return "", false
		case known:
			out = append(out, short)
		case slices.Contains([]string{"am", "pm"}, lower):
			out = append(out, lower)
		case word == "square" || word == "cubic" || !slices.Contains(fillers, word):
			out = append(out, word)
		}
	}
	if n := len(out); n == 2 && (out[1] == "square" || out[1] == "cubic") {
		out[0], out[1] = out[1], out[0]
	}
	return strings.Join(out, " "), true
}

// directions say which way an amount goes, and go with any currency. Up and down alternate.
var directions = []string{"profit", "loss", "gain", "lost", "increase", "decrease", "more", "less", "higher", "lower", "extra", "fewer"}

// sameUnit reports whether two quantities can count the same thing. One without
// a unit agrees with any.
func (q quantity) sameUnit(r quantity) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	counts := func(q quantity) string {
		switch {
		case q.percent:
			return "%"
		case q.currency != "":
			return q.currency
		case slices.Contains(directions, q.unit):
			return ""
		}
		return q.unit
	}
	return !differ(q.unit, r.unit) && !differ(counts(q), counts(r))
}

// same reports whether two quantities are one. 50% is both 0.5 and a bare 50, but
// a bare 0.5 is not 0.5%.
func (q quantity) same(r quantity) bool {
	if !q.sameUnit(r) {
		return false
	}
	if calc.SameNumeral(q.value, r.value, 0) {
		if v := calc.Rat(q.value); q.percent != r.percent && v != nil && v.Sign() != 0 {
			return v.Abs(v).Cmp(big.NewRat(1, 1)) >= 0
		}
		return true
	}
	if r.percent {
		q, r = r, q
	}
	return q.percent && !r.percent && calc.SameNumeral(q.value, r.value, -2)
}

// Contradict reports whether two replies that give the same number mean opposite
// directions by it, or different currencies or measures.
func Contradict(a, b string) bool {
	p, pOK := parseQuantity(normalize(Read(a, &Spec{}).Answer))
	q, qOK := parseQuantity(normalize(Read(b, &Spec{}).Answer))
	if !pOK || !qOK {
		return false
	}
	i, j := slices.Index(directions, p.unit), slices.Index(directions, q.unit)
	return i >= 0 && j >= 0 && i%2 != j%2 ||
		p.currency != q.currency && p.currency != "" && q.currency != "" ||
		p.unit != q.unit && units[p.unit] != "" && units[q.unit] != ""
}
