package python

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// A text is a string.
type text struct {
	words string
	shows value // the last value that was put into it, or nil
}

func (t text) String() string { return t.words }

var (
	field       = regexp.MustCompile(`\{([^{}:]+)(?::([^{}]*))?\}`)
	fixedPlaces = regexp.MustCompile(`\.(\d)f$`)
	escapes     = strings.NewReplacer(`\n`, "\n", `\t`, " ", `\'`, "'", `\"`, `"`, `\\`, `\`)
)

// literal returns the value of a string as it is written, with the fields of an f-string filled in.
func (p *parser) literal(written string) (value, error) {
	quoted, hasFields := strings.CutPrefix(written, "f")
	rest := escapes.Replace(quoted[1 : len(quoted)-1])
	var t text
	for hasFields && len(t.words) <= maxText {
		at := field.FindStringSubmatchIndex(rest)
		if at == nil {
			break
		}
		inner, err := p.parserFor(rest[at[2]:at[3]], p.vars)
		if err != nil {
			return nil, err
		}
		v, err := inner.wholeExpression()
		if err != nil {
			return nil, err
		}
		t.words += rest[:at[0]] + formatField(v, rest[at[3]:at[1]-1])
		t.shows = v
		rest = rest[at[1]:]
	}
	t.words += rest
	return t.bounded()
}

func formatField(v value, format string) string {
	n, isNumber := v.(number)
	if places := fixedPlaces.FindStringSubmatch(format); isNumber && places != nil {
		digits, _ := strconv.Atoi(places[1]) // it is one digit
		return n.FloatString(digits)
	}
	return v.String()
}

func (t text) bounded() (value, error) {
	if len(t.words) > maxText {
		return nil, errors.New("a text is too long")
	}
	return t, nil
}

func (t text) join(other text) (value, error) {
	t.words += other.words
	if other.shows != nil {
		t.shows = other.shows
	}
	return t.bounded()
}
