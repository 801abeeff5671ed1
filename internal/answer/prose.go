package answer

import (
	"iter"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/lazy"
	"github.com/reasoning/reasoning/internal/textutil"
)

// This file reads a reply that does not announce its answer.

type sentence struct {
	text  string
	start int
}

// lastSentences returns the last sentences outside code fences, the last first.
func (d *document) lastSentences() []sentence {
	var out []sentence
	for end := len(d.text); end > 0 && len(out) < 4; {
		start := strings.LastIndexByte(d.text[:end], '\n') + 1
		var line []sentence
		for at := start; at < end; {
			n := sentenceEnd(d.text[at:end])
			if s := strings.TrimSpace(d.text[at : at+n]); strings.Trim(s, "`\\[]$-*") != "" && !d.fenced(at+n-1) && !strings.HasPrefix(s, "> ") {
				line = append(line, sentence{s, at})
			}
			at += n
		}
		slices.Reverse(line)
		out, end = append(out, line...), start-1
	}
	return out[:min(len(out), maxCandidates)]
}

var connectives = []string{"therefore", "thus", "hence", "so", "in conclusion", "conclusion", "result", "in total", "因此", "所以", "综上所述", "综上", "结论", "故"}

// concludes returns what follows the "Therefore" that s starts with, or else s without its opening marks.
func concludes(s string) (string, bool) {
	_, s = cutOpeningMarks(s)
	words := strings.TrimLeft(s, lineMarks)
	head := lowerASCII(words[:min(len(words), 20)])
	rest, ok := textutil.CutAny(head, connectives...)
	if !ok || rest != "" && isAlnum(rest[0]) {
		return s, false
	}
	rest, _ = textutil.CutAny(strings.TrimPrefix(words[len(head)-len(rest):], "**"), ",", "，", "是")
	return afterLabel(rest), true
}

// Concludes reports whether the last sentence of text starts like a conclusion.
func Concludes(text string) bool {
	for _, s := range newDocument(text).lastSentences() {
		_, ok := concludes(s.text)
		return ok
	}
	return false
}

func readProse(d *document, spec *Spec) (Reading, verdict) {
	sentences := d.lastSentences()
	for len(sentences) > 1 && (isPleasantry(sentences[0].text) || endsInPlaceholder(sentences[0].text)) {
		sentences = sentences[1:]
	}
	bare := clean(d.text)
	if spec.Kind == Choice && byText(bare, spec.Options) != "" || spec.Kind == Custom || len(sentences) == 0 && isAtom(bare) || isStructured(bare) && spec.Kind == Any {
		if r, v := readValue(d.text, spec); v == found {
			r.Final = d.text
			return r, v
		}
	}
	if len(sentences) == 0 || declines(d.text, false) != "" || saysUnknown(sentences[0].text) || spec.Kind == Choice && listsOptions(sentences) {
		return Reading{}, skip
	}
	if spec.Kind == Any {
		if list := d.statedList(); list != "" {
			return Reading{Answer: list, Final: d.text}, found
		}
	}
	if spec.Kind == YesNo || spec.Kind == Choice { // "Yes, because …", "B. It is …"
		if answer := leading(d.text, spec); answer != "" && !Concludes(d.text) {
			return Reading{Answer: answer, Final: d.text}, found
		}
	}
	for i, s := range sentences[:min(len(sentences), 4)] {
		text := s.text
		if spec.Kind != YesNo { // in "**No** it is not", only the stars set the verdict apart
			text = withoutOpeningEmphasis(text)
		}
		body, concluded := concludes(text)
		var answer string
		v := skip
		switch body = clean(body); {
		case strings.HasSuffix(body, "?") || strings.HasSuffix(body, "？") || strings.HasSuffix(body, ":"):
			v = conflict
		case spec.Kind == Any && i > 0 && (!concluded || !strings.ContainsAny(body, "0123456789")):
		case spec.Kind == Any:
			if answer = anyIn(body, d.text[:s.start], concluded, len(sentences) == 1 && len(d.fences) == 0); answer != "" {
				v = found
			} else if lead := leading(d.text, &Spec{Kind: YesNo}); lead != "" {
				return Reading{Answer: lead, Final: d.text}, found
			}
		case spec.Kind == Number:
			answer, v = numberIn(body, d.text[:s.start], false)
		default:
			answer, v = readSentence(body, spec)
			if _, calledRight := affirmed(body, spec.Options); spec.Kind == Choice && negated(body) && !concluded && calledRight != found {
				v = skip // it rules an option out, and the choice may come before
			}
		}
		switch {
		case v == found && spec.Kind == Choice && !concluded && statesAnother(sentences, answer, spec.Options):
			return Reading{}, skip
		case v == found && spec.Kind == Any && strings.HasPrefix(s.text, "So ") && len(sentences) > 1 && !isAtom(answer):
			return Reading{}, skip // any essay can end like that
		case v == found && (concluded && isAtom(answer) || spec.Kind != Any):
			return Reading{Answer: answer, Working: strings.TrimSpace(d.text[:s.start]), Final: strings.TrimSpace(d.text[s.start:])}, found
		case v == found:
			return Reading{Answer: answer, Final: d.text}, found
		case spec.Kind == Any && v == skip && i < 2 && isAside(s.text):
		case v == conflict || spec.Kind == Any || i > 0 && concluded:
			return Reading{}, skip
		}
	}
	if spec.Kind == YesNo || spec.Kind == Choice {
		if answer := leading(d.text, spec); answer != "" {
			return Reading{Answer: answer, Final: d.text}, found
		}
	}
	return Reading{}, skip
}

// statesAnother reports whether one of the sentences is a line such as "Category: billing" for another option.
func statesAnother(sentences []sentence, name string, options []Option) bool {
	return slices.ContainsFunc(sentences, func(s sentence) bool {
		_, value, _ := strings.Cut(s.text, ":")
		other := byText(clean(slotEdge().Split(value, 2)[0]), options)
		return other != "" && other != name
	})
}

// readSentence reads a sentence as a value of a format. Where "-x" is none, "x" may be.
func readSentence(s string, spec *Spec) (string, verdict) {
	r, v := readValue(s, spec)
	if rest, bulleted := withoutTightBullet(s); bulleted && v == skip {
		r, v = readValue(rest, spec)
	}
	return r.Answer, v
}

// isAside reports whether a sentence may be a remark after the conclusion.
func isAside(s string) bool {
	_, concluded := concludes(s)
	return !concluded && len(s) < 120 && !strings.ContainsAny(s, "0123456789") && !changesVerdict().MatchString(s)
}

var changesVerdict = lazy.Regexp(
	`(?i)\b(but|however|wait|actually|instead|wrong|incorrect|mistake|impossible|cannot|true|false|yes|no|none|answer)\b`)

// anyIn returns the short value in the last sentence of a reply of any format.
func anyIn(s, earlier string, concluded, alone bool) string {
	if len(s) > maxShort && strings.Contains(s, " ") {
		return ""
	}
	if parts := strings.Split(s, "**"); len(parts) == 3 && (concluded || alone || strings.Contains(earlier, "=")) && !strings.HasSuffix(parts[1], ":") && !negated(s) {
		return clean(parts[1])
	}
	if formula := statedFormula(s); formula != "" && (concluded || alone || strings.Contains(earlier+s, "=")) {
		return formula
	}
	if (alone || concluded || strings.ContainsAny(s, "0123456789")) && isAtom(s) {
		return s
	}
	// A sentence that ends a calculation stands for its number.
	if (concluded || strings.Contains(earlier, "=") || strings.Contains(s, "=")) && !negated(s) {
		text := normalize(s)
		if i := strings.LastIndexByte(text, '='); i > 0 && strings.IndexByte("<>!", text[i-1]) < 0 || i == 0 {
			text = text[i+1:]
		}
		if n, ok := pick(text, earlier); ok && standsAlone(text, n) && (len(scanNumbers(text)) == 1 || lastResult(earlier, n.value)) {
			if q := strings.TrimSpace(text[n.start:]); isAtom(q) {
				return q
			}
			if strings.Contains(earlier+s, "=") && n.plain {
				return text[n.start:n.end]
			}
		}
	}
	if concluded || alone {
		return shorten(s)
	}
	return ""
}

// standsAlone reports whether n is no bound, and no part of a longer formula.
func standsAlone(s string, n numeral) bool {
	after := textutil.TrimBlanks(s[n.end:])
	goesOn := after != "" && strings.IndexByte(`+*^\`, after[0]) >= 0
	return !goesOn && !endsInBound().MatchString(s[max(0, n.start-6):n.start])
}

func negated(s string) bool {
	s = " " + lowerASCII(s) + " "
	return slices.ContainsFunc([]string{" not ", "n't ", " never ", " neither ", " cannot ", " incorrect", " wrong", "不是", "不正确", "错误"},
		func(word string) bool { return strings.Contains(s, word) })
}

func isPleasantry(s string) bool {
	_, ok := textutil.CutAny(lowerASCII(s[:min(len(s), 30)]), "i hope", "hope this", "hope that", "let me know", "feel free", "please let me", "would you like", "do you want", "is there anything",
		"note:", "check:", "**note", "**check", "verification:", "source:")
	return ok
}

// Sentences yields the sentences of text, trimmed.
func Sentences(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			n := sentenceEnd(rest)
			if s := strings.TrimSpace(rest[:n]); s != "" && !yield(s) {
				return
			}
			rest = rest[n:]
		}
	}
}

func endsInPlaceholder(s string) bool {
	i := strings.LastIndexByte(s, '<')
	return i >= 0 && isPlaceholder(clean(s[i:]))
}

// listsOptions reports whether the last two sentences are lines of a lettered list.
func listsOptions(sentences []sentence) bool {
	if len(sentences) < 2 {
		return false
	}
	last, _ := leadingLetter(sentences[0].text, false)
	previous, _ := leadingLetter(sentences[1].text, false)
	return previous != 0 && last == previous+1
}
