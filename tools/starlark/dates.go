package starlark

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// This file is Python's datetime, without zones and without a clock.

var dateMembers = starlark.StringDict{
	"date":          dateClass{builtin("date", newDate)},
	"datetime":      dateClass{builtin("datetime", newDate)},
	"timedelta":     builtin("timedelta", newSpan),
	"relativedelta": builtin("relativedelta", newSpan),
}

// An unpacker reads the arguments of a call into pairs of a name and a pointer, as [starlark.UnpackArgs] does.
type unpacker func(pairs ...any) error

func builtin(name string, f func(unpack unpacker) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return f(func(pairs ...any) error { return starlark.UnpackArgs(name, args, kwargs, pairs...) })
	})
}

func constant(name string, value starlark.Value) *starlark.Builtin {
	return builtin(name, func(unpack unpacker) (starlark.Value, error) { return value, unpack() })
}

// A dateClass makes dates, when it is called and with its method strptime.
type dateClass struct{ *starlark.Builtin }

func (dateClass) AttrNames() []string { return []string{"strptime"} }

func (dateClass) Attr(name string) (starlark.Value, error) {
	switch name {
	case "now", "today", "utcnow":
		return nil, errors.New("there is no clock; take the date from the question")
	case "strptime":
		return builtin(name, parseDate), nil
	case "date", "datetime", "timedelta": // a model forgets whether it has imported the class or the module
		return dateMembers[name], nil
	}
	return nil, nil
}

type date struct{ time.Time }

func newDate(unpack unpacker) (starlark.Value, error) { return date{}.replace(unpack) }

func (d date) replace(unpack unpacker) (starlark.Value, error) {
	year, month, day := d.Year(), int(d.Month()), d.Day()
	hour, minute, second := d.Clock()
	err := unpack("year?", &year, "month?", &month, "day?", &day, "hour?", &hour, "minute?", &minute, "second?", &second)
	t := time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC)
	if err == nil && (t.Year() != year || int(t.Month()) != month || t.Day() != day || year < 1 || year > 9999) {
		err = errors.New("there is no such date")
	}
	return date{t}, err
}

// layouts has Go's layout for each of Python's codes.
var layouts = map[string]string{
	"%Y": "2006", "%y": "06", "%m": "01", "%-m": "1", "%d": "02", "%-d": "2", "%B": "January", "%b": "Jan",
	"%A": "Monday", "%a": "Mon", "%H": "15", "%I": "03", "%-I": "3", "%M": "04", "%S": "05", "%p": "PM", "%j": "002",
}

var aCode = regexp.MustCompile(`%-?[A-Za-z]`)

func (d date) strftime(pattern string) string {
	return aCode.ReplaceAllStringFunc(pattern, func(code string) string { return cmp.Or(d.Format(layouts[code]), code) })
}

func parseDate(unpack unpacker) (starlark.Value, error) {
	var text, pattern string
	if err := unpack("text", &text, "format", &pattern); err != nil {
		return nil, err
	}
	layout := aCode.ReplaceAllStringFunc(pattern, func(code string) string {
		return cmp.Or(layouts[strings.Replace(code, "%", "%-", 1)], layouts[code]) // a leading zero may be left out
	})
	t, err := time.Parse(layout, text)
	if err != nil {
		return nil, fmt.Errorf("%q does not fit the format %q", text, pattern)
	}
	return date{t}, nil
}

func (d date) String() string        { return strings.TrimSuffix(d.Format(time.DateTime), " 00:00:00") }
func (date) Type() string            { return "datetime" }
func (date) Freeze()                 {}
func (date) Truth() starlark.Bool    { return true }
func (d date) Hash() (uint32, error) { return starlark.MakeInt64(d.Unix()).Hash() }

func (d date) Cmp(other starlark.Value, _ int) (int, error) {
	that, _ := other.(date) // Starlark compares only values of one type
	return d.Compare(that.Time), nil
}

func (date) AttrNames() []string {
	return strings.Fields("date day hour isoformat isoweekday minute month replace second strftime weekday year")
}

func (d date) Attr(name string) (starlark.Value, error) {
	numbers := map[string]int{
		"year": d.Year(), "month": int(d.Month()), "day": d.Day(), "hour": d.Hour(), "minute": d.Minute(), "second": d.Second(),
	}
	if n, ok := numbers[name]; ok {
		return starlark.MakeInt(n), nil
	}
	sinceMonday := (int(d.Weekday()) + 6) % 7
	switch name {
	case "weekday":
		return constant(name, starlark.MakeInt(sinceMonday)), nil
	case "isoweekday":
		return constant(name, starlark.MakeInt(sinceMonday+1)), nil
	case "date":
		return constant(name, date{d.Truncate(24 * time.Hour)}), nil
	case "isoformat":
		return constant(name, starlark.String(strings.Replace(d.String(), " ", "T", 1))), nil
	case "replace":
		return builtin(name, d.replace), nil
	case "strftime":
		return builtin(name, func(unpack unpacker) (starlark.Value, error) {
			var pattern string
			err := unpack("format", &pattern)
			return starlark.String(d.strftime(pattern)), err
		}), nil
	}
	return nil, nil
}

func (d date) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	switch other := other.(type) {
	case span:
		if op == syntax.PLUS {
			return d.add(other), nil
		}
		if op == syntax.MINUS && side == starlark.Left {
			return d.add(other.times(-1)), nil
		}
	case date:
		if op == syntax.MINUS && side == starlark.Left {
			return span{seconds: d.Unix() - other.Unix()}, nil
		}
	}
	return nil, nil
}

// add keeps to the last day of a month that is too short.
func (d date) add(s span) date {
	t := d.AddDate(0, int(s.months), 0)
	if t.Day() != d.Day() {
		t = t.AddDate(0, 0, -t.Day())
	}
	return date{time.Unix(t.Unix()+s.seconds, 0).UTC()}
}

// A span is a timedelta, or a relativedelta, which may have months.
type span struct{ months, seconds int64 }

const secondsInDay = 24 * 60 * 60

// An amount is an argument that may be whole or not.
type amount float64

func (a *amount) Unpack(value starlark.Value) error {
	f, ok := starlark.AsFloat(value)
	if !ok || !(math.Abs(f) < 1e12) {
		return errors.New("it must be a number below a trillion")
	}
	*a = amount(f)
	return nil
}

func newSpan(unpack unpacker) (starlark.Value, error) {
	var days, seconds, minutes, hours, weeks, months, years amount
	err := unpack("days?", &days, "seconds?", &seconds, "minutes?", &minutes, "hours?", &hours,
		"weeks?", &weeks, "months?", &months, "years?", &years)
	seconds += 60*minutes + 3600*hours + secondsInDay*(days+7*weeks)
	return span{months: int64(months + 12*years), seconds: int64(math.Round(float64(seconds)))}, err
}

func (s span) times(n int64) span { return span{s.months * n, s.seconds * n} }

func (s span) days() int64 { return int64(math.Floor(float64(s.seconds) / secondsInDay)) }

func (s span) String() string {
	if s.seconds%secondsInDay == 0 {
		return fmt.Sprint(s.days(), " days")
	}
	return fmt.Sprintf("%d:%02d:%02d", s.seconds/3600, s.seconds/60%60, s.seconds%60)
}

func (span) Type() string            { return "timedelta" }
func (span) Freeze()                 {}
func (s span) Truth() starlark.Bool  { return s != span{} }
func (s span) Hash() (uint32, error) { return starlark.MakeInt64(s.seconds).Hash() }
func (span) AttrNames() []string     { return []string{"days", "seconds", "total_seconds"} }

func (s span) Cmp(other starlark.Value, _ int) (int, error) {
	that, _ := other.(span) // Starlark compares only values of one type
	return cmp.Or(cmp.Compare(s.months, that.months), cmp.Compare(s.seconds, that.seconds)), nil
}

func (s span) Attr(name string) (starlark.Value, error) {
	switch name {
	case "days":
		return starlark.MakeInt64(s.days()), nil
	case "seconds":
		return starlark.MakeInt64(s.seconds - s.days()*secondsInDay), nil
	case "total_seconds":
		return constant(name, starlark.MakeInt64(s.seconds)), nil
	}
	return nil, nil
}

func (s span) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if n, err := starlark.AsInt32(other); err == nil && op == syntax.STAR {
		return s.times(int64(n)), nil
	}
	that, isSpan := other.(span)
	if !isSpan || side != starlark.Left || op != syntax.PLUS && op != syntax.MINUS {
		return nil, nil
	}
	if op == syntax.MINUS {
		that = that.times(-1)
	}
	return span{s.months + that.months, s.seconds + that.seconds}, nil
}
