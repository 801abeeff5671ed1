package calc

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

// A Decimal is ±digits × 10^Exp, with no zeros at either end of digits. Two are
// equal if and only if their values are, at any size, without arithmetic.
type Decimal struct {
	negative bool
	digits   string
	Exp      int64
}

// ScanDecimal reads an unsigned number from the start of s, with its separators
// and exponent. It returns the number without separators and the bytes read.
func ScanDecimal(s string) (plain string, n int) {
	n = textutil.LeadingDigits(s)
	plain = s[:n]
	point := byte('.')
	if n >= 1 && n <= 3 && s[0] != '0' && n < len(s) && strings.IndexByte(",' _.", s[n]) >= 0 {
		sep, end, groups, last := s[n], n, 0, 0
		for end < len(s) && s[end] == sep {
			size := textutil.LeadingDigits(s[end+1:])
			if size != 3 && (size != 2 || sep != ',' || last == 3) { // India groups by two, then three
				break
			}
			end, groups, last = end+1+size, groups+1, size
		}
		comma := end+1 < len(s) && s[end] == ',' && textutil.IsDigit(s[end+1])
		// One dot is a decimal point, unless a decimal comma follows.
		if last == 3 && (sep != '.' || groups > 1 || comma) {
			plain, n = strings.ReplaceAll(s[:end], string(sep), ""), end
			if comma && sep != ',' {
				point = ','
			}
		}
	}
	if n < len(s) && s[n] == point && textutil.LeadingDigits(s[n+1:]) > 0 {
		size := textutil.LeadingDigits(s[n+1:])
		plain, n = plain+"."+s[n+1:n+1+size], n+1+size
	}
	if n > 0 && n+1 < len(s) && s[n]|0x20 == 'e' {
		rest, _ := textutil.CutAny(s[n+1:], "-", "+")
		if size := textutil.LeadingDigits(rest); size > 0 {
			end := len(s) - len(rest) + size
			plain, n = plain+"e"+s[n+1:end], end
		}
	}
	return plain, n
}

// ParseDecimal reads what ScanDecimal returns, with an optional minus.
func ParseDecimal(plain string) (d Decimal, ok bool) {
	plain, d.negative = strings.CutPrefix(plain, "-")
	mantissa, exp, hasExp := strings.Cut(plain, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	all := whole + fraction
	if all == "" || textutil.LeadingDigits(all) != len(all) {
		return d, false
	}
	if hasExp {
		var err error
		if d.Exp, err = strconv.ParseInt(exp, 10, 60); err != nil {
			return d, false
		}
	}
	trimmed := strings.TrimRight(all, "0")
	d.Exp += int64(len(all) - len(trimmed) - len(fraction))
	if d.digits = strings.TrimLeft(trimmed, "0"); d.digits == "" {
		return Decimal{}, true
	}
	return d, true
}

// maxDigits bounds the numbers that arithmetic is done on.
const maxDigits = 2000

func (d Decimal) small() bool { return int64(len(d.digits))+max(d.Exp, -d.Exp) <= maxDigits }

func (d Decimal) rat() *big.Rat {
	if !d.small() {
		return nil
	}
	r, _ := new(big.Rat).SetString(d.String())
	return r
}

// String writes d without an exponent, unless that would take too many digits.
func (d Decimal) String() string {
	s, point := d.digits, len(d.digits)+int(d.Exp)
	switch {
	case s == "":
		return "0"
	case max(d.Exp, -d.Exp) > maxDigits:
		s += "e" + strconv.FormatInt(d.Exp, 10)
	case d.Exp >= 0:
		s += strings.Repeat("0", int(d.Exp))
	case point > 0:
		s = s[:point] + "." + s[point:]
	default:
		s = "0." + strings.Repeat("0", -point) + s
	}
	if d.negative {
		return "-" + s
	}
	return s
}

// ScanMagnitude reads a decimal, a fraction or a mixed number.
func ScanMagnitude(s string) (value, rest string) {
	if top, bottom, rest := scanFraction(s); top != "" {
		return top + "/" + bottom, rest
	}
	value, n := ScanDecimal(s)
	if rest = s[n:]; n == 0 || textutil.LeadingDigits(value) != len(value) || n > 18 {
		return value, rest
	}
	if top, bottom, after := scanFraction(textutil.TrimBlanks(rest)); top != "" && len(top)+len(bottom) < 18 {
		if part, ok := new(big.Rat).SetString(top + "/" + bottom); ok && part.Cmp(big.NewRat(1, 1)) < 0 {
			whole, _ := ParseDecimal(value)
			return part.Add(part, whole.rat()).RatString(), after
		}
	}
	return value, rest
}

func scanFraction(s string) (top, bottom, rest string) {
	if after, ok := strings.CutPrefix(s, `\frac{`); ok {
		top, n := ScanDecimal(after)
		if after, ok = strings.CutPrefix(after[n:], "}{"); ok && top != "" {
			bottom, n := ScanDecimal(after)
			if after, ok = strings.CutPrefix(after[n:], "}"); ok && bottom != "" {
				return top, bottom, after
			}
		}
	} else if n := textutil.LeadingDigits(s); n > 0 && strings.HasPrefix(s[n:], "/") {
		if bottom, m := ScanDecimal(s[n+1:]); m > 0 && !strings.HasPrefix(s[n+1+m:], "/") {
			return s[:n], bottom, s[n+1+m:]
		}
	}
	return "", "", s
}

// SameNumeral reports whether a × 10^shift equals b.
func SameNumeral(a, b string, shift int64) bool {
	x, xOK := ParseDecimal(a)
	y, yOK := ParseDecimal(b)
	if xOK && yOK {
		if x.digits != "" {
			x.Exp += shift
		}
		return x == y
	}
	p, q := Rat(a), Rat(b)
	if p == nil || q == nil {
		return a == b && shift == 0
	}
	return p.Mul(p, Decimal{digits: "1", Exp: shift}.rat()).Cmp(q) == 0
}

// Rat returns the value of a numeral, or nil if it is too large or undefined.
func Rat(value string) *big.Rat {
	top, bottom, isFraction := strings.Cut(value, "/")
	x, ok := ParseDecimal(top)
	if !ok || !x.small() {
		return nil
	}
	r := x.rat()
	if isFraction {
		y, ok := ParseDecimal(bottom)
		if !ok || !y.small() || y.digits == "" {
			return nil
		}
		r.Quo(r, y.rat())
	}
	return r
}
