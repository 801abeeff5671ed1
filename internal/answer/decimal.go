package answer

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A decimal is ±digits × 10^exp, with no zeros at either end of digits. Two are
// equal if and only if their values are, at any size, without arithmetic.
type decimal struct {
	negative bool
	digits   string
	exp      int64
}

// scanDecimal reads an unsigned number from the start of s, with its separators
// and exponent. It returns the number without separators and the bytes read.
func scanDecimal(s string) (plain string, n int) {
	n = digits(s)
	plain = s[:n]
	point := byte('.')
	if n >= 1 && n <= 3 && s[0] != '0' && n < len(s) && strings.IndexByte(",' _.", s[n]) >= 0 {
		sep, end, groups, last := s[n], n, 0, 0
		for end < len(s) && s[end] == sep {
			size := digits(s[end+1:])
			if size != 3 && (size != 2 || sep != ',' || last == 3) { // India groups by two, then three
				break
			}
			end, groups, last = end+1+size, groups+1, size
		}
		comma := end+1 < len(s) && s[end] == ',' && isDigit(s[end+1])
		// One dot is a decimal point, unless a decimal comma follows.
		if last == 3 && (sep != '.' || groups > 1 || comma) {
			plain, n = strings.ReplaceAll(s[:end], string(sep), ""), end
			if comma && sep != ',' {
				point = ','
			}
		}
	}
	if n < len(s) && s[n] == point && digits(s[n+1:]) > 0 {
		size := digits(s[n+1:])
		plain, n = plain+"."+s[n+1:n+1+size], n+1+size
	}
	if n > 0 && n+1 < len(s) && s[n]|0x20 == 'e' {
		rest, _ := cutAny(s[n+1:], "-", "+")
		if size := digits(rest); size > 0 {
			end := len(s) - len(rest) + size
			plain, n = plain+"e"+s[n+1:end], end
		}
	}
	return plain, n
}

// parseDecimal reads what scanDecimal returns, with an optional minus.
func parseDecimal(plain string) (d decimal, ok bool) {
	plain, d.negative = strings.CutPrefix(plain, "-")
	mantissa, exp, hasExp := strings.Cut(plain, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	all := whole + fraction
	if all == "" || digits(all) != len(all) {
		return d, false
	}
	if hasExp {
		var err error
		if d.exp, err = strconv.ParseInt(exp, 10, 60); err != nil {
			return d, false
		}
	}
	trimmed := strings.TrimRight(all, "0")
	d.exp += int64(len(all) - len(trimmed) - len(fraction))
	if d.digits = strings.TrimLeft(trimmed, "0"); d.digits == "" {
		return decimal{}, true
	}
	return d, true
}

// maxDigits bounds the numbers that arithmetic is done on.
const maxDigits = 2000

func (d decimal) small() bool { return int64(len(d.digits))+max(d.exp, -d.exp) <= maxDigits }

func (d decimal) rat() *big.Rat {
	if !d.small() {
		return nil
	}
	r, _ := new(big.Rat).SetString(d.String())
	return r
}

func (d decimal) String() string {
	s, point := d.digits, len(d.digits)+int(d.exp)
	switch {
	case s == "":
		return "0"
	case max(d.exp, -d.exp) > maxDigits:
		s += "e" + strconv.FormatInt(d.exp, 10)
	case d.exp >= 0:
		s += strings.Repeat("0", int(d.exp))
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

var (
	ones = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
	tens = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
)

// scanWords reads a number below a million in English words from the start of
// s, which is in lower case.
func scanWords(s string) (value, n int) {
	group, room := 0, 100 // a word must be less than room: "one two" is not 3
	for at := 0; at < len(s); {
		end := at
		for end < len(s) && isLetter(s[end]) {
			end++
		}
		word := s[at:end]
		small, ten := slices.Index(ones, word), slices.Index(tens, word)
		switch {
		case small >= 0 && small < room && (small > 0 || n == 0):
			group, room = group+small, 0
		case ten >= 0 && room == 100:
			group, room = group+20+10*ten, 10
		case word == "hundred" && group > 0 && group < 20:
			group, room = group*100, 100
		case word == "thousand" && group > 0 && value == 0:
			value, group, room = group*1000, 0, 100
		case word == "and" && n > 0 && room == 100:
			at = end + 1
			continue
		default:
			return value + group, n
		}
		if n = end; end < len(s) && s[end] != ' ' && s[end] != '-' {
			break
		}
		at = end + 1
	}
	return value + group, n
}
