package answer

import (
	"strings"
	"time"
)

var dateLayouts = []string{
	"2006-1-2", "2006/1/2", "2006年1月2日", "January 2 2006", "Jan 2 2006", "2 January 2006", "2 Jan 2006", "2-Jan-2006",
	"Monday January 2 2006", "January 2", "Jan 2", "2 January", "2 Jan", "2.1.2006",
}

var dateNoise = strings.NewReplacer(",", "", " of ", " ", "the ", "", "sept ", "sep ", ". ", " ",
	"1st", "1", "2nd", "2", "3rd", "3", "0th", "0", "1th", "1", "2th", "2", "3th", "3", "4th", "4", "5th", "5", "6th", "6", "7th", "7", "8th", "8", "9th", "9",
	"a.m.", "am", "p.m.", "pm", "a.m", "am", "p.m", "pm")

// parseMoment returns a date or a time of day in one spelling. A date such as
// 01/02/2024, which has two readings, equals only itself.
func parseMoment(s string) (string, bool) {
	if len(s) < 3 || len(s) > 40 || !strings.ContainsAny(s, "0123456789") || !strings.ContainsAny(s, "-/.: 年mM") {
		return "", false
	}
	s = dateNoise.Replace(lowerASCII(s))
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, s); err == nil {
			return t.Format(time.DateOnly), true
		}
	}
	american, err1 := time.Parse("1/2/2006", s)
	european, err2 := time.Parse("2/1/2006", s)
	switch {
	case err1 == nil && err2 == nil && !american.Equal(european):
		return american.Format("01/02/2006"), true
	case err1 == nil:
		return american.Format(time.DateOnly), true
	case err2 == nil:
		return european.Format(time.DateOnly), true
	}
	for _, layout := range []string{"3:04pm", "3pm", "15:04"} {
		if t, err := time.Parse(layout, strings.ReplaceAll(s, " ", "")); err == nil {
			return t.Format("15:04"), true
		}
	}
	return "", false
}
