package reply

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCitationsAreToldFromOtherBrackets(t *testing.T) {
	ids := []string{"faq-1", "faq-2", "Terms, part 3"}
	for reply, want := range map[string][2]string{
		"Yes [faq-2][FAQ-1], and [faq-2].":                 {"faq-2|faq-1", ""},
		"Yes [faq-1, faq-9; doc7].":                        {"faq-1", "faq-9|doc7"},
		"Yes 【faq-1】 (Source: faq-2) [Terms, part 3]":      {"faq-1|faq-2|Terms, part 3", ""},
		`Yes [passage id="faq-1"] [^faq-2]`:                {"faq-1|faq-2", ""},
		"Yes [faq-1: Returns].\nSource: faq-2":             {"faq-1|faq-2", ""},
		"Yes [Source 3], for days[4].":                     {"", "3|4"},
		"Use items[1] and args[doc7], as it says [faq-1].": {"faq-1", ""},
		"Yes [2].": {"", "2"},
		"[Submit] [URGENT] [A1234] items[0] [0, 100]":      {"", ""},
		"[sic] [Your Name] [1, 2] [2024] [v2](http://a.b)": {"", ""},
		"`a[faq-9]` and\n```\nb[faq-1]\n```":               {"", ""},
	} {
		r := ReadCitations(reply, ids)
		assert.Equal(t, want, [2]string{strings.Join(r.Cited, "|"), strings.Join(r.Invented, "|")}, reply)
	}
	assert.Equal(t, Citations{Cited: []string{"2"}, Invented: []string{"3"}, Plain: "It is 30."}, ReadCitations("It is 30 [2][3].", []string{"1", "2"}))
	assert.Equal(t, []string{"2"}, ReadCitations("The founder was [2] Smith.", []string{"1", "2"}).Cited)
	assert.Equal(t, []string{"gift-cards"}, ReadCitations("See [gift-cards].", []string{"returns"}).Invented)
}

func TestSayingThatThePassagesAreSilent(t *testing.T) {
	for reply, want := range map[string]bool{
		"The passages do not say.":                                          true,
		"I looked. The provided documents don't explicitly mention cats.":   true,
		"There is no information about cats in the given passages.":         true,
		"The passages do not contain information about the price [1], [2].": true,
		"The passages do not say [a].":                                      true,
		"The passages do not say when, but it costs $4 [a].":                false,
		"It costs $4 [a]. The passages do not say when.":                    false,
		"I couldn't find that in the provided passages.":                    true,
		"The answer is not in the passages.":                                true,
		"I'm sorry. The passages don't discuss it. Please write to us.":     true,
		"The passages do not say. They only cover returns [a].":             true,
		"If your documents do not include a photo, bring one [a].":          false,
		"None of the documents need a stamp [a].":                           false,
		"The power source does not include a battery [a].":                  false,
		"Returns are free. The passages do not say who collects them.":      false,
		"The passages do not mention it, so I searched. It takes 3 days.":   false,
		"The passage [h-2] does not provide information about parking.":     true,
		"No, there is no pool mentioned in the passage [h-2].":              true,
		"No, cats are not allowed, as stated in the passage [h-2].":         false,
		"It takes 3 days [a]; the passages do not mention a fee.":           false,
		"It takes 3 days [a]. As for the fee, the passages do not say.":     false,
		"The document does not have to be signed [a].":                      false,
		"Passage [a] is on returns. So, the passages do not say.":           true,
		"The passages do not say. They cover returns [a].":                  true,
		"The passages don't say anything about it. Please call 555-0100.":   true,
		"Neither passage mentions a warranty.":                              true,
		"The warranty does not cover water.":                                false,
		"":                                                                  false,
	} {
		assert.Equal(t, want, SaysNotInPassages(reply), reply)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("It is so [faq-1, faq-9] (source: faq-2).")
	f.Fuzz(func(t *testing.T, reply string) {
		ids := []string{"faq-1", "faq-2"}
		reading := ReadCitations(reply, ids)
		assert.Subset(t, ids, reading.Cited)
		for _, id := range ids {
			assert.NotContains(t, reading.Invented, id)
		}
	})
}
