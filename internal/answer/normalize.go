package answer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

var symbols = map[rune]string{
	'−': "-", '–': "-", '‐': "-", '‑': "-", '×': "*", '·': "*", '⋅': "*", '÷': "/", '⁄': "/", '∕': "/",
	'π': `\pi `, '√': `\sqrt `, '∛': `\sqrt[3]`, '∞': `\infty `, '≤': "<=", '≥': ">=", '≠': "!=", '∪': `\cup `, '∈': `\in `, '∅': "{}", '±': `\pm `,
	'‘': "'", '’': "'", '“': `"`, '”': `"`, '、': ",", '￥': "¥", '٫': ".", '٬': ",", 'º': "°",
	'½': " 1/2", '⅓': " 1/3", '⅔': " 2/3", '¼': " 1/4", '¾': " 3/4", '⅕': " 1/5", '⅛': " 1/8", '⅜': " 3/8", '⅝': " 5/8", '⅞': " 7/8",
	'\u200b': "", '\ufeff': "", '\u00ad': "",
}

// accents lists, for each combining mark, pairs of a letter and its accented form.
var accents = map[rune]string{
	'\u0300': "aàeèiìoòuùAÀEÈIÌOÒUÙ", '\u0301': "aáeéiíoóuúyýcćnńsśzźAÁEÉIÍOÓUÚYÝCĆNŃSŚZŹ", '\u0302': "aâeêiîoôuûAÂEÊIÎOÔUÛ",
	'\u0303': "aãnñoõAÃNÑOÕ", '\u0308': "aäeëiïoöuüyÿAÄEËIÏOÖUÜеёЕЁ", '\u030a': "aåuůAÅUŮ", '\u0327': "cçsşCÇSŞ",
	'\u030c': "cčeěnňrřsšzžCČEĚNŇRŘSŠZŽ", '\u0306': "gğaăGĞAĂийИЙ",
}

const superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹"

// narrow replaces the Unicode variants of digits, letters and signs by ASCII,
// and joins common accents to their letters.
func narrow(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return s
	}
	out := make([]byte, 0, len(s))
	raised := false
	for _, r := range s {
		i := strings.IndexRune(superscripts+"⁻", r)
		if was := raised; r >= utf8.RuneSelf && i >= 0 != was || r < utf8.RuneSelf && was {
			raised = !was
			out = append(out, map[bool]string{true: "^{", false: "}"}[raised]...)
		}
		switch text, isSymbol := symbols[r]; {
		case r < utf8.RuneSelf:
			out = append(out, byte(r))
		case raised:
			out = append(out, "0123456789-"[utf8.RuneCountInString((superscripts + "⁻")[:i])])
		case isSymbol:
			out = append(out, text...)
		case r >= '！' && r <= '～':
			out = append(out, byte(r-'！'+'!'))
		case unicode.IsSpace(r):
			out = append(out, ' ')
		case unicode.IsDigit(r):
			zero := r
			for unicode.IsDigit(zero - 1) {
				zero--
			}
			out = append(out, byte('0'+(r-zero)%10))
		default:
			out = compose(out, r)
		}
	}
	if raised {
		out = append(out, '}')
	}
	return string(out)
}

func compose(out []byte, r rune) []byte {
	base, size := utf8.DecodeLastRune(out)
	for pairs := []rune(accents[r]); len(pairs) > 0; pairs = pairs[2:] {
		if pairs[0] == base {
			return utf8.AppendRune(out[:len(out)-size], pairs[1])
		}
	}
	return utf8.AppendRune(out, r)
}

// commands are the LaTeX commands that have a plain spelling, or none.
var commands = map[string]string{
	"left": "", "right": "", "displaystyle": "", "big": "", "Big": "", "bigl": "", "bigr": "", "quad": " ", "qquad": " ",
	"dfrac": `\frac`, "tfrac": `\frac`, "cfrac": `\frac`, "times": "*", "cdot": "*", "div": "/", "circ": "°", "degree": "°",
	"le": "<=", "leq": "<=", "leqslant": "<=", "ge": ">=", "geq": ">=", "geqslant": ">=", "ne": "!=", "neq": "!=", "lt": "<", "gt": ">",
	"emptyset": "{}", "varnothing": "{}", "approx": "≈", "euro": "€", "pounds": "£",
	"(": "", ")": "", "[": "", "]": "", ",": " ", ";": " ", ":": " ", " ": " ", "$": "$", "%": "%", "{": "{", "}": "}",
}

// normalize spells the same mathematics the same way, in one pass.
func normalize(s string) string {
	s = narrow(clean(s))
	if !strings.ContainsAny(s, "\\{*$") {
		return singleSpaced(s)
	}
	dollars := strings.Count(s, "$") - strings.Count(s, `\$`)
	delimited := dollars%2 == 0 && (strings.Contains(s, `\`) || dollars > 0 && aDelimitedNumber().MatchString(s))
	var out []byte
	var dropped []bool // for each open brace, whether to drop its partner
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && i+1 < len(s):
			end := i + 2
			for textutil.IsLetter(s[i+1]) && end < len(s) && textutil.IsLetter(s[end]) {
				end++
			}
			name := s[i+1 : end]
			switch text, known := commands[name]; {
			case name == "!": // a negative space, as in 41,\! 250
				end = len(s) - len(textutil.TrimBlanks(s[end:]))
			case known:
				out = append(out, text...)
			case wrapsText(name) && strings.HasPrefix(textutil.TrimBlanks(s[end:]), "{"):
				end += strings.IndexByte(s[end:], '{') + 1
				dropped = append(dropped, true)
				if n := len(out); n > 0 && textutil.IsDigit(out[n-1]) {
					out = append(out, ' ')
				}
			default:
				out = append(out, s[i:end]...)
			}
			i = end - 1
		case strings.HasPrefix(s[i:], "{,}"):
			out, i = append(out, ','), i+2
		case c == '{':
			out, dropped = append(out, c), append(dropped, false)
		case c == '}' && len(dropped) > 0:
			if !dropped[len(dropped)-1] {
				out = append(out, c)
			}
			dropped = dropped[:len(dropped)-1]
		case strings.HasPrefix(s[i:], "**"):
			if i > 0 && i+2 < len(s) && textutil.IsDigit(s[i-1]) && textutil.IsDigit(s[i+2]) {
				out = append(out, '^')
			}
			i++
		case c != '$' || !delimited:
			out = append(out, c)
		}
	}
	return degrees.Replace(strings.Join(strings.Fields(string(out)), " "))
}

// aDelimitedNumber matches $28$, whose dollar signs are LaTeX's.
var aDelimitedNumber = lazy.Regexp(`(^| )\$-?\d[\d.,]*\$($|\D)`)

var degrees = strings.NewReplacer("^{°}", "°", "^°", "°", "^ { ° }", "°", "^ °", "°")

func wrapsText(command string) bool {
	switch command {
	case "text", "textbf", "textit", "textrm", "mathrm", "mathbf", "mathit", "mbox", "textnormal", "operatorname", "boxed":
		return true
	}
	return false
}

// fold returns s for comparison as words: in one case, without an opening
// article, and with spaces only between letters and digits.
func fold(s string) string {
	s = strings.ToLower(normalize(s))
	if rest, ok := textutil.CutAny(s, "the ", "an ", "a "); ok && len(rest) > 2 && textutil.IsLetter(rest[0]) && textutil.IsLetter(rest[1]) &&
		!strings.HasPrefix(rest, "and ") && !strings.HasPrefix(rest, "or ") {
		s = rest
	}
	return squeeze(s)
}

func squeeze(s string) string {
	out := make([]byte, 0, len(s))
	word := func(c byte) bool { return isAlnum(c) || c >= utf8.RuneSelf }
	for i := range len(s) {
		if s[i] != ' ' || i > 0 && i+1 < len(s) && (word(s[i-1]) || s[i-1] == ',' || s[i-1] == '.') && word(s[i+1]) && (s[i-1] != ',' || thousandAfter(s[i+1:])) {
			out = append(out, s[i])
		}
	}
	return string(out)
}

// thousandAfter reports whether s starts with exactly three digits, so that a
// comma before it could be taken for a separator of thousands.
func thousandAfter(s string) bool { return textutil.LeadingDigits(s) == 3 }

var simpleFraction = lazy.Regexp(`\\frac\{([^{}]*)\}\{([^{}]*)\}`)

// Plain returns a line with its Unicode and simple LaTeX spelled in ASCII.
func Plain(line string) string {
	line = normalize(line)
	if strings.Contains(line, `\frac`) {
		line = simpleFraction().ReplaceAllString(line, "(($1)/($2))")
	}
	return line
}

// singleSpaced returns s trimmed, with one space for each run of white space.
func singleSpaced(s string) string {
	isOtherSpace := func(r rune) bool { return r != ' ' && unicode.IsSpace(r) }
	if strings.Contains(s, "  ") || strings.ContainsFunc(s, isOtherSpace) {
		return strings.Join(strings.Fields(s), " ")
	}
	return strings.TrimSpace(s)
}
