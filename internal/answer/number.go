package answer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/calc"
	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file picks the number that a phrase gives as its answer.

// numberIn returns the number in s, without currency, separators or unit.
// Earlier is the working before s, and announced is whether s follows a marker.
func numberIn(s, earlier string, announced bool) (string, verdict) {
	s = normalize(s)
	if head, tail, ok := strings.Cut(s, ","); ok && strings.TrimPrefix(head, "-") == "0" && textutil.LeadingDigits(tail) == 3 {
		s = head + "." + tail // no thousands start with a zero
	}
	s = withDecimalPoints(s)
	if hasUnreadScale(s) {
		return "", conflict
	}
	if q, ok := parseQuantity(s); ok && (announced || q.unit == "" || !textutil.IsLetter(s[0])) {
		return q.String(), found
	}
	if len(s) > 4*maxShort {
		if announced {
			return "", conflict
		}
		s = strings.TrimSpace(s[len(s)-4*maxShort:])
	}
	if announced {
		if answer, v := openingNumber(s); v != skip {
			return answer, v
		}
	}
	if r, ok := parseRelation(s); ok && r.isOpenStatement() && (announced || earlier == "" || !r.isEquation()) {
		return "", conflict
	}
	tail := strings.TrimSpace(s[strings.LastIndexAny(s, "=≈")+1:])
	tail = strings.TrimPrefix(tail, "\x89\x88") // the rest of ≈
	if before := s[:len(s)-len(tail)]; endsInBound().MatchString(before[max(0, len(before)-6):]) {
		return "", conflict
	}
	if v, ok := calc.Evaluate(tail); ok && !v.Symbolic && !isCode(tail) && !strings.Contains(s, " or ") {
		if !v.Exact {
			return tail, found
		}
		return v.String(), found
	}
	if announced && (isRange(s) || isCode(s) || isMaths(tail) || strings.Contains(s, " or ") && strings.Count(s, "=") > 1) {
		return "", conflict
	}
	if n, ok := scanNumeral(s, 0); ok && announced && n.plain && tail == s {
		return n.String(), found // "42 were left after 3 days"
	}
	n, ok := pick(s, earlier)
	switch {
	case !ok:
		return "", skip
	case isPartOfMore(s, n), strings.Contains(s[:n.start], "between ") && strings.HasSuffix(s[:n.start], " and "):
		return "", conflict
	case isRange(s[max(0, n.start-12):min(len(s), n.end+12)]) && strings.Contains(s, " or "), negated(s[max(0, n.start-5):n.start]),
		n.start > 1 && s[n.start-1] == ':' && textutil.IsDigit(s[n.start-2]), announced && isBound().MatchString(s[max(0, n.start-20):n.start]),
		endsInBound().MatchString(s[max(0, n.start-6):n.start]), strings.HasSuffix(s[:n.start], "plus or minus "),
		n.start > 1 && s[n.start-1] == ',' && textutil.IsDigit(s[n.start-2]):
		return "", conflict
	case followsMinusWord(s[:n.start]) && n.value[0] != '-':
		n.value = "-" + n.value
	}
	return n.String(), found
}

var (
	isBound = lazy.Regexp(`((greater|more|less|fewer) than|at (least|most)|[<>]=?) ?$`)
	// endsInBound matches a sign of inequality, and not an arrow or the end of a tag.
	endsInBound = lazy.Regexp(`((^|[^-=<>a-z])|(^|[^<a-z])[a-z])(<=?|>=?|!=) ?$`)
	compound    = lazy.Regexp(`^ ?((hours?|minutes?|feet|foot|ft|h|lbs?|pounds?|years?|dollars?),? (and )?\d|dozens?\b|and (a|one|two|three)[ -](half|third|quarter)|thirds|halves|quarters of|squared|cubed|:\d)`)
	outOf       = lazy.Regexp(`^(\d+) out of (\d+)$`)
)

// oneWordBetween matches the rest of "3 kg 200 g", "5'6" or "10 to 20" after the first number.
var oneWordBetween = lazy.Regexp(`^( to \d|'\d| ?\pL+,? ?(and )?\d+ ?\pL+\.?$)`)

// isPartOfMore reports whether n is only a piece of what s says at its place: of a date, a range or a
// code, or of an amount in several units.
func isPartOfMore(s string, n numeral) bool {
	word := s[strings.LastIndexByte(s[:n.start], ' ')+1:]
	word, _, _ = strings.Cut(word, " ")
	if word = strings.TrimRight(word, ".,;:"); isCode(word) && !strings.HasSuffix(word, ":00") {
		return true
	}
	return slices.ContainsFunc(scanNumbers(s), func(other numeral) bool {
		goesOn := cmp.Or(compound().FindString(s[other.end:]), oneWordBetween().FindString(s[other.end:]))
		reaches := other.start == n.start || other.start < n.start && other.end+len(goesOn) > n.start
		return goesOn != "" && reaches && !strings.HasPrefix(s[other.end:], ":00")
	})
}

// openingNumber reads an announced answer that starts with its number and goes on
// to explain it, as "7, because 7 + 3 = 10" and "42 (6 × 7)" do.
func openingNumber(s string) (string, verdict) {
	n, ok := scanNumeral(s, 0)
	if !ok {
		return "", skip
	}
	if m := outOf().FindStringSubmatch(s); m != nil {
		return m[1] + "/" + m[2], found
	}
	goesOn := compound().MatchString(s[n.end:]) || oneWordBetween().MatchString(s[n.end:])
	if goesOn && !strings.Contains(s, "=") && !strings.HasPrefix(s[n.end:], ":00") {
		return "", conflict // "2 hours 30 minutes" is not 2
	}
	for _, link := range []string{" (", ", ", " because ", " since ", " as ", "; "} {
		head, rest, ok := strings.Cut(s, link)
		if !ok || link == " (" && (!strings.HasSuffix(s, ")") || strings.Contains(s, ") ")) || link == ", " && (rest == "" || !textutil.IsLetter(rest[0]) || strings.HasPrefix(rest, "or ")) {
			continue
		}
		if q, ok := parseQuantity(head); ok {
			return q.String(), found
		}
	}
	return "", skip
}

// String writes the numeral for a program to read.
func (n numeral) String() string {
	s := n.value
	if d, ok := calc.ParseDecimal(s); ok {
		s = d.String()
	}
	if n.percent {
		s += "%"
	}
	return s
}

// isRange reports whether s opens with two numbers that are both offered.
func isRange(s string) bool {
	nums := scanNumbers(s)
	for i := 1; i < min(len(nums), 3); i++ {
		switch between := strings.TrimSpace(s[nums[i-1].end:nums[i].start]); between {
		case "or", ", or":
			return true
		case "to", "and", ",", "-":
			return i == 1 && (nums[0].start == 0 || strings.HasSuffix(s[:nums[0].start], "between ")) && !strings.Contains(s, "=")
		}
	}
	return false
}

// isMaths reports whether s is a formula or a tuple, and not words.
func isMaths(s string) bool {
	run := 0
	for i := range len(s) {
		if run++; !textutil.IsLetter(s[i]) {
			run = 0
		}
		if s[i] == '\\' {
			run = -20
		}
		if run > 2 || s[i] >= 0x80 {
			return false
		}
	}
	return strings.ContainsAny(s, `\^+,*`) || len(s) > 1 && textutil.IsDigit(s[0]) && textutil.IsLetter(s[len(s)-1]) && !strings.Contains(s, " ")
}

// scanNumbers returns the numbers in s, but not digits that are part of a name.
func scanNumbers(s string) []numeral {
	var nums []numeral
	for i := 0; i < len(s); i++ {
		c := s[i]
		if !textutil.IsDigit(c) && strings.IndexByte("-$.\\\xe2\xc2", c) < 0 {
			continue
		}
		if i > 0 && (c == '-' || c == '.') && (isAlnum(s[i-1]) || s[i-1] == ')' || s[i-1] == '%' || c == '-' && i > 1 && s[i-1] == ' ' && textutil.IsDigit(s[i-2])) {
			continue // a hyphen, a subtraction or a full stop
		}
		if c == '-' && i+1 < len(s) && s[i+1] == ' ' {
			continue // a bullet or a dash
		}
		n, ok := scanNumeral(s, i)
		if !ok {
			continue
		}
		if !textutil.IsDigit(c) || i == 0 || !textutil.IsLetter(s[i-1]) && s[i-1] != '^' && s[i-1] != '_' && s[i-1] != '#' && !strings.HasSuffix(s[:i], "^{") {
			nums = append(nums, n)
		}
		i = n.end - 1
	}
	return nums
}

// pick chooses the answer among the numbers of a closing sentence: the result
// of its own calculation, or the one that the working arrived at, or the last
// that is not a circumstance such as "in 7 days".
func pick(s, earlier string) (numeral, bool) {
	nums := scanNumbers(s)
	nums = slices.DeleteFunc(nums, func(n numeral) bool { // "Step 2:", "3. "
		return strings.HasSuffix(lowerASCII(s[max(0, n.start-5):n.start]), "step ") || n.start == 0 && strings.HasPrefix(s[n.end:], ". ")
	})
	nums = slices.DeleteFunc(nums, func(n numeral) bool { return startsCode().MatchString(s[max(0, n.start-3):n.start]) })
	if len(nums) == 0 {
		return numeral{}, false
	}
	if eq := strings.LastIndexByte(s, '='); eq >= 0 {
		if i := slices.IndexFunc(nums, func(n numeral) bool { return n.start > eq }); i >= 0 {
			nums, earlier = nums[i:], ""
		}
	}
	if len(nums) == 1 {
		return nums[0], true
	}
	reasonAt := len(s)
	if at := givesReason().FindStringIndex(s[nums[0].end:]); at != nil {
		reasonAt = nums[0].end + at[0]
	}
	main := slices.DeleteFunc(slices.Clone(nums), func(n numeral) bool { return n.start > reasonAt || isCircumstance(s, n) })
	for _, list := range [][]numeral{main, nums} {
		for _, n := range slices.Backward(list) {
			if lastResult(earlier, n.value) {
				return n, true
			}
		}
	}
	if len(main) == 0 {
		return nums[len(nums)-1], true
	}
	return main[len(main)-1], true
}

// givesReason matches the start of a clause that explains what has been said.
var givesReason = lazy.Regexp(`(, (since|as|da|denn|car|pois|want|bo)| (because|after \w+ing|porque|ya que|weil|parce qu.|puisque|` +
	`perché|poiché|omdat|eftersom|fordi|karena|çünkü|ponieważ|потому что|так как)) |因为`)

func isCircumstance(s string, n numeral) bool {
	before := s[max(0, n.start-80):n.start]
	if strings.LastIndexByte(before, '(') > strings.LastIndexByte(before, ')') || strings.HasSuffix(before, "[") || strings.HasPrefix(s[n.end:], "-") {
		return true
	}
	if _, ordinal := textutil.CutAny(s[n.end:], "st", "nd", "rd", "th"); ordinal {
		return true
	}
	words := strings.Fields(lowerASCII(before))
	if n := len(words); n > 1 && slices.Contains([]string{"to", "after", "by", "before"}, words[n-2]) { // "to fill 2 tanks"
		return true
	}
	return len(words) > 0 && slices.Contains([]string{"in", "for", "after", "per", "over", "the", "all", "every", "within", "on", "his", "her", "their", "these", "those", "than", "from"}, words[len(words)-1])
}

// lastResult reports whether value is the result of the last calculation in text.
func lastResult(text, value string) bool {
	i := strings.LastIndexByte(text, '=')
	if i < 0 {
		return false
	}
	line, _, _ := strings.Cut(text[i+1:min(len(text), i+60)], "\n")
	n, ok := scanNumeral(normalize(line), 0)
	return ok && calc.SameNumeral(n.value, value, 0)
}

// isCode reports whether s is digits joined by hyphens, or by several slashes or
// dots, or is in hexadecimal: a range, score, date or id, and not arithmetic.
func isCode(s string) bool {
	s = strings.TrimPrefix(s, "-")
	if strings.HasPrefix(s, "0x") || strings.HasPrefix(s, "0b") {
		return true
	}
	return strings.Trim(s, "0123456789-/.:") == "" && (strings.Contains(strings.ReplaceAll(s, "/-", ""), "-") || strings.Count(s, "/") > 1 || strings.Contains(s, ":"))
}

// startsCode matches what comes before the digits of a code such as INV-204.
var startsCode = lazy.Regexp(`^[A-Z]{2}-$`)
