package answer

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/calc"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// Same reports whether a and b are the same answer. An empty one equals none.
func Same(a, b string, spec *Spec) bool {
	if a == b && spec.Kind != Custom {
		return strings.TrimSpace(a) != ""
	}
	if spec.Kind == Any {
		return sameValue(a, b, 0) && !differInLastZeros(clean(a), clean(b))
	}
	x, xOK := Check(a, spec)
	y, yOK := Check(b, spec)
	switch {
	case !xOK || !yOK:
		return !xOK && !yOK && sameValue(a, b, 0)
	case spec.Kind == Number:
		return sameValue(x, y, 0) && !unitsDiffer(a, b)
	case spec.Same != nil:
		return spec.Same(x, y)
	}
	return x == y
}

var aDottedPair = lazy.Regexp(`^\d+\.\d+$`)

// differInLastZeros reports whether two values such as 3.1 and 3.10 may be versions or sections. Nothing
// says that they are numbers, unless the format or a unit does.
func differInLastZeros(a, b string) bool {
	return a != b && aDottedPair().MatchString(a) && aDottedPair().MatchString(b) && !strings.HasSuffix(strings.TrimRight(a, "0"), ".")
}

// unitsDiffer reports whether a and b are both quantities, of different things.
func unitsDiffer(a, b string) bool {
	p, pOK := parseQuantity(normalize(a))
	q, qOK := parseQuantity(normalize(b))
	return pOK && qOK && !p.sameUnit(q)
}

const maxNesting = 6

func sameValue(rawA, rawB string, depth int) bool {
	if rawA == rawB {
		return strings.TrimSpace(rawA) != ""
	}
	if x, y := decodeJSON(rawA), decodeJSON(rawB); x != nil && y != nil {
		return sameJSON(x, y)
	}
	a, b := normalize(rawA), normalize(rawB)
	a, b = strings.ReplaceAll(a, `+\infty`, `\infty`), strings.ReplaceAll(b, `+\infty`, `\infty`)
	if a == "" || b == "" || a == b {
		return a != "" && a == b
	}
	x, xOK := parseMoment(a)
	y, yOK := parseMoment(b)
	if xOK && yOK {
		return x == y
	}
	p, pOK := parseQuantity(a)
	q, qOK := parseQuantity(b)
	if pOK && qOK {
		return p.same(q) && !zerosMatter(a, b) && !zerosMatter(b, a)
	}
	if foldA := fold(a); foldA != "" && foldA == fold(b) || truth(a) != "" && truth(a) == truth(b) || sameLetter(a, b) {
		return true
	}
	if depth >= maxNesting || xOK && !pOK || yOK && !qOK {
		return false
	}
	if depth == 0 && (pOK && isStatedIn(b, p) || qOK && isStatedIn(a, q)) {
		return true
	}
	for _, compare := range []func(a, b string, depth int) (same, decided bool){sameMatrix, sameList, sameRelation} {
		if same, decided := compare(a, b, depth+1); decided {
			return same
		}
	}
	if pOK {
		a = p.String()
	}
	if qOK {
		b = q.String()
	}
	return sameExpression(a, b)
}

// isStatedIn reports whether q is a bare number, and the one that a sentence states.
func isStatedIn(sentence string, q quantity) bool {
	stated, ok := statedNumber(sentence)
	return ok && q.unit == "" && q.same(quantity{numeral: stated})
}

// zerosMatter reports whether a's leading zeros are part of a bit string or a
// code, such as 0101 or 02134, and b lacks them.
func zerosMatter(a, b string) bool {
	return len(a) > 2 && a[0] == '0' && textutil.LeadingDigits(a) == len(a) && len(a) != len(b) && (len(a) > 3 || strings.Trim(a, "01") == "")
}

// sameLetter reports whether both name one option by its letter.
func sameLetter(a, b string) bool {
	read := func(s string) (byte, string) {
		letter, rest := leadingLetter(s, false)
		text := strings.TrimLeft(rest, ".:) ")
		if second, _ := leadingLetter(strings.TrimLeft(text, ", "), false); rest != "" &&
			(rest[0] == ' ' && s[0] != '(' || strings.IndexByte(".:) ", rest[0]) < 0 || second != 0 || s[0] >= 'a' && text != "" || strings.HasPrefix(text, "and ") || strings.HasPrefix(text, "or ")) {
			return 0, ""
		}
		return letter, text
	}
	x, xText := read(a)
	y, yText := read(b)
	return x != 0 && x == y && (xText == "" || yText == "" || fold(xText) == fold(yText))
}

func sameExpression(a, b string) bool {
	// Two sums with one value are still two answers to "make 24 from these".
	unworked := func(s string) bool {
		return strings.Trim(s, "0123456789+-*/() ") == "" && strings.ContainsAny(strings.TrimLeft(s, "-( "), "+-*")
	}
	if strings.Count(a+b, ":") == 1 { // a ratio against a number; two might be scores
		a, b = strings.Replace(a, ":", "/", 1), strings.Replace(b, ":", "/", 1)
	}
	if isCode(a) || isCode(b) || unworked(a) && unworked(b) {
		return false
	}
	x, ok := calc.Evaluate(a)
	if !ok {
		return false
	}
	y, ok := calc.Evaluate(b)
	// Without an operator, letters and digits are a name: 2ab is not 2ba.
	named := func(v calc.Value, s string) bool { return v.Symbolic && !strings.ContainsAny(s, `+-*/^\(`) }
	return ok && x.Equal(y) && (!named(x, a) || !named(y, b) || strings.ReplaceAll(a, " ", "") == strings.ReplaceAll(b, " ", ""))
}

// decodeJSON returns the object or array that s is, or nil.
func decodeJSON(s string) any {
	if s = clean(s); s == "" || s[0] != '{' && s[0] != '[' || !json.Valid([]byte(s)) {
		return nil
	}
	dec := json.NewDecoder(strings.NewReader(s))
	dec.UseNumber()
	var v any
	if dec.Decode(&v) != nil {
		return nil
	}
	return v
}

func sameJSON(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameJSON)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameJSON)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && calc.SameNumeral(lowerASCII(string(a)), lowerASCII(string(b)), 0)
	}
	return a == b
}
