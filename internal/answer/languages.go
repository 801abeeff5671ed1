package answer

import (
	"strings"
	"unicode"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file reads answers and numbers as other languages than English write them.

// answerWords are the words for "answer", in lower case as far as ASCII goes.
var answerWords = []string{
	"antwort", "antwoord", "respuesta", "resposta", "risposta", "réponse", "ответ", "Ответ", "odpowiedź", "答え", "정답",
}

// afterAnswerWord matches what stands between such a word and the answer.
var afterAnswerWord = lazy.Regexp(`^( (finale?|correcta|correta|corretta|correcte|esatta))?\**` +
	`( ?[:：]| (lautet|ist|is|est|es|é|è|to|—|-)[ :]|は|은)`)

// scales are the words that multiply a number by a power of ten.
var scales = func() map[string]int64 {
	byWord := map[string]int64{}
	for exponent, words := range map[int64]string{
		2: "hundred",
		3: "thousand tausend mille mila duizend tusen tysiąc tysiące tysięcy ribu тысяча тысячи тысяч тыс 千 천",
		4: "万 萬 만",
		5: "lakh lakhs",
		6: "million millions millionen mio millón millones milhão milhões milione milioni miljoen " +
			"miljon miljoner millioner milion miliony milionów milyon juta triệu миллион миллиона миллионов млн 百万", //nolint:misspell // it is Polish
		7: "千万 crore crores",
		8: "亿 億 억",
		9: "billion milliard milliards milliarde milliarden mrd miliardo miliardi miljard miljarder miliard miliardy miliardów " +
			"milyar miliar bilhão bilhões миллиард миллиарда миллиардов млрд",
		12: "trillion",
	} {
		for word := range strings.FieldsSeq(words) {
			byWord[word] = exponent
		}
	}
	return byWord
}()

// cutScale removes a word such as "million" from the start of s, and returns its exponent.
func cutScale(s string) (exponent int64, rest string) {
	s = textutil.TrimBlanks(s)
	if rest, isUnit := textutil.CutAny(s, "千克", "千米", "千瓦", "千卡", "千焦", "千帕", "千升"); isUnit {
		return 0, rest
	}
	for _, size := range []int{len("百万"), len("万")} { // these scripts have no spaces
		if len(s) >= size && s[0] >= 0xe0 && scales[s[:size]] != 0 {
			return scales[s[:size]], s[size:]
		}
	}
	const longest = 24
	end := strings.IndexFunc(s[:min(len(s), longest)]+" ", func(r rune) bool { return !unicode.IsLetter(r) })
	return scales[strings.ToLower(s[:end])], s[end:]
}

var (
	aCommaNumber = lazy.Regexp(`(?:^|[^\d,.(\[{])\d+(,)(?:\d{1,2}|\d{4,})(?:$|[^\d,.)\]}]|[,.](?:$|\D))`)
	aDotNumber   = lazy.Regexp(`(?:^|[^\d,.])[1-9]\d{0,2}(\.)(\d{3})(?:$|[^\d,.]|[,.](?:$|\D))`)

	// These are common words of the languages that have a decimal comma, and group thousands by dots.
	telltaleWord = lazy.Regexp(`(?i)\b(antwort|insgesamt|beträgt|kostet|respuesta|réponse|resposta|risposta|antwoord)\b|\p{Cyrillic}{3}`)
	shortWord    = lazy.Regexp(`(?:^|\s)(der|das|ist|und|sind|hat|el|la|los|las|es|en|son|le|les|est|fait|é|são|è|sono|het|een)\b`)
	beforeMoney  = lazy.Regexp(`^,\d+ ?([€$]|[Ee]uro)`)

	// unreadScale matches a size that has two readings, or is made of several parts, as 3万5千 is.
	unreadScale = lazy.Regexp(`\d ?(mil|[Bb]illionen|billón|billones)($|[ .,])|\d[万萬千百亿億만천억] ?\d`)
)

func hasUnreadScale(s string) bool {
	mayHave := strings.Contains(s, "il") || strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxLatin1 })
	return mayHave && unreadScale().MatchString(s)
}

// usesDecimalComma reports whether text has a telltale word, or at least so many short ones.
func usesDecimalComma(text string, shortWords int) bool {
	return telltaleWord().MatchString(text) || len(shortWord().FindAllStringIndex(text, shortWords)) == shortWords
}

// withDecimalPoints turns the comma of 6,35 into a point, where that number opens s or is
// money, or the language has such commas. Before three digits it is left to separate
// thousands, and in a list or a tuple to separate items.
func withDecimalPoints(s string) string {
	if !strings.Contains(s, ",") {
		return s
	}
	commas := aCommaNumber().FindAllStringSubmatchIndex(s, -1)
	inLanguage := commas != nil && usesDecimalComma(s, 1)
	out := []byte(s)
	for _, at := range commas {
		opens := strings.Trim(s[:min(at[2], 40)], "-0123456789") == ""
		if opens || inLanguage || beforeMoney().MatchString(s[at[2]:min(len(s), at[2]+20)]) {
			out[at[2]] = '.'
		}
	}
	return string(out)
}

// regrouped returns a reply with the dot of 45.000 taken out, if its language groups
// thousands so. Models also write decimal points in those languages, but end no decimal in
// a zero. So any other such number is in doubt, and becomes two that cannot be read as one.
func regrouped(reply string) string {
	if !hasDotGroup(reply) || !usesDecimalComma(reply, 2) {
		return reply
	}
	var out strings.Builder
	done := 0
	for _, at := range aDotNumber().FindAllStringSubmatchIndex(reply, -1) {
		out.WriteString(reply[done:at[2]])
		if !strings.HasSuffix(reply[at[4]:at[5]], "0") {
			out.WriteString(" or ")
		}
		done = at[3]
	}
	return out.String() + reply[done:]
}

func hasDotGroup(s string) (has bool) {
	each(s, ".", func(at int) {
		has = has || at > 0 && textutil.IsDigit(s[at-1]) && textutil.LeadingDigits(s[at+1:min(len(s), at+5)]) == 3
	})
	return has
}

// minusWords make the number after them negative.
var minusWords = []string{"minus ", "negative ", "menos ", "moins ", "meno ", "минус ", "负", "負", "マイナス"}

// beforeSign matches the end of a text after which "minus" is a sign, and no subtraction.
var beforeSign = lazy.Regexp(`(^|[:=是为為は]|(^| )(is|was|are|be|to|of|at|equals|ist|es|est|é|è|равен|равно)) *$`)

// followsMinusWord reports whether text, which comes before a number, ends in a word that is its sign.
func followsMinusWord(text string) bool {
	text = strings.ToLower(text[max(0, len(text)-40):])
	for _, word := range minusWords {
		if before, ok := strings.CutSuffix(text, word); ok {
			return word == "negative " || beforeSign().MatchString(before)
		}
	}
	return false
}
