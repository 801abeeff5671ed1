package answer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reasoning/reasoning/internal/textutil"
)

// A document is a reply with the places where it announces an answer.
type document struct {
	text    string
	lower   string   // text with ASCII letters in lower case, so offsets agree
	fences  [][2]int // fenced code
	markers []marker // in order
	// unclosed is the offset just after the start of a fence that never ends, or 0.
	unclosed int
}

type markerKind int

const (
	phrase markerKind = iota // "the answer is", up to the end of the sentence
	label                    // "Answer:", "####", up to the end of the line
	tag                      // <answer>…</answer>
	boxed                    // \boxed{…}
	field                    // "answer": in JSON
)

// A marker starts at start, and its value at end.
type marker struct {
	kind       markerKind
	start, end int
}

func newDocument(text string) *document {
	d := &document{text: text, lower: lowerASCII(text)}
	d.findFences()
	if len(d.fences) == 1 && d.fences[0] == [2]int{0, len(text)} { // one fence around it all
		switch info, _, _ := strings.Cut(d.lower[3:], "\n"); strings.TrimSpace(info) {
		case "", "json", "text", "markdown", "xml":
			d.fences = nil
		}
	}
	d.findMarkers()
	d.dropInventedQuestion()
	d.dropInventedAnswers()
	return d
}

func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if c-'A' < 26 {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}

// each calls f with the offset of every occurrence of sub in s.
func each(s, sub string, f func(at int)) {
	for at := 0; ; at += len(sub) {
		i := strings.Index(s[at:], sub)
		if i < 0 {
			return
		}
		at += i
		f(at)
	}
}

func (d *document) findFences() {
	for _, fence := range []string{"```", "~~~"} {
		open, openLength, end := -1, 0, 0
		each(d.text, fence, func(at int) {
			if at < end { // within the same run of marks
				return
			}
			end = len(d.text) - len(strings.TrimLeft(d.text[at:], fence[:1]))
			switch {
			case open >= 0 && end-at >= openLength:
				d.fences, open = append(d.fences, [2]int{open, end}), -1
			case open < 0 && (fence == "```" || d.atLineStart(at, " ")):
				open, openLength = at, end-at
			}
		})
		if open >= 0 && strings.TrimSpace(d.text[open+openLength:]) != "" {
			d.fences, d.unclosed = append(d.fences, [2]int{open, len(d.text)}), open+1
		}
	}
	slices.SortFunc(d.fences, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
}

func (d *document) fenced(at int) bool {
	i, _ := slices.BinarySearchFunc(d.fences, at, func(f [2]int, at int) int { return cmp.Compare(f[0], at) })
	return i > 0 && at < d.fences[i-1][1]
}

// lineBefore returns the part of the line before at, or its last 400 bytes.
func (d *document) lineBefore(at int) string {
	s := d.lower[max(0, at-400):at]
	return s[strings.LastIndexByte(s, '\n')+1:]
}

func (d *document) atLineStart(at int, decoration string) bool {
	return strings.Trim(d.lineBefore(at), decoration) == ""
}

// quoted reports whether at lies in a block quote, inline code or quotation marks.
func (d *document) quoted(at int) bool {
	before := d.lineBefore(at)
	after, _, _ := strings.Cut(d.text[at:min(len(d.text), at+400)], "\n")
	if strings.HasPrefix(strings.TrimLeft(before, " "), "> ") {
		return true
	}
	if i := strings.LastIndexByte(before, '"'); i >= 0 && strings.Count(before, `"`)%2 == 1 &&
		(i == 0 || !isAlnum(before[i-1])) && strings.Contains(after, `"`) {
		return true
	}
	return strings.Count(before, "`")%2 == 1 && strings.Contains(after, "`") ||
		strings.Count(before, "“") > strings.Count(before, "”")
}

func (d *document) findMarkers() {
	var hidden []marker // JSON in a fence, and all in an unclosed one, counts if nothing else does
	add := func(kind markerKind, start, end int) {
		switch m := (marker{kind, start, end}); {
		case d.fenced(start) && (kind == field || d.unclosed > 0 && start >= d.unclosed):
			hidden = append(hidden, m)
		case kind == field || !d.fenced(start) && !d.quoted(start):
			d.markers = append(d.markers, m)
		}
	}
	each(d.lower, "answer", func(at int) {
		if kind, start, end, ok := d.answerWord(at); ok {
			add(kind, start, d.pastBrace(start, end))
		}
	})
	for _, command := range []string{`\boxed`, `\fbox`} {
		each(d.text, command, func(at int) { add(boxed, at, at+len(command)) })
	}
	each(d.text, "####", func(at int) {
		// GSM8K's marker, not a Markdown heading: a number follows, or one last word.
		if strings.HasPrefix(d.text[at+4:], "#") {
			return
		}
		line, rest, _ := strings.Cut(d.text[at+4:min(len(d.text), at+400)], "\n")
		line = strings.TrimSpace(line)
		if _, ok := parseQuantity(normalize(line)); ok && !strings.Contains(line, ". ") ||
			strings.TrimSpace(rest) == "" && line != "" && !strings.Contains(line, ":") && !wordy(line) {
			add(label, at, at+4)
		}
	})
	each(d.text, "答案", func(at int) {
		rest := d.text[at+len("答案"):]
		if after, ok := textutil.CutAny(rest, "】", "：", ":", "**：", "**:"); ok {
			add(label, at, len(d.text)-len(after))
		} else if after, ok := textutil.CutAny(rest, "是", "为", "為", "应该是", "应为", "应是", "应选", "选", "就是"); ok {
			add(phrase, at, len(d.text)-len(after))
		}
	})
	for _, word := range []string{"故选", "结论：", "结论:", "答："} {
		each(d.text, word, func(at int) { add(phrase, at, at+len(word)) })
	}
	for _, words := range []string{"correct option is", "correct choice is", "best choice is", "best option is"} {
		each(d.lower, words, func(at int) {
			if at == 0 || !textutil.IsLetter(d.lower[at-1]) {
				add(phrase, at, at+len(words))
			}
		})
	}
	for _, word := range answerWords {
		each(d.lower, word, func(at int) {
			end := at + len(word)
			if link := afterAnswerWord().FindString(d.lower[end:min(len(d.lower), end+30)]); link != "" {
				add(phrase, at, end+len(link))
			}
		})
	}
	if i := strings.LastIndexByte(d.text, '\n'); i >= 0 && strings.HasPrefix(d.text[i+1:], "A: ") && len(d.text)-i < 30 {
		add(label, i+1, i+3)
	}
	if len(d.markers) == 0 {
		d.markers = hidden
	}
	slices.SortFunc(d.markers, func(a, b marker) int { return cmp.Compare(a.start, b.start) })
}

// pastBrace returns the end of a marker, after the brace that closes it in \textbf{Answer:}.
func (d *document) pastBrace(start, end int) int {
	before := d.lineBefore(start)
	rest, closes := strings.CutPrefix(textutil.TrimBlanks(d.text[end:min(len(d.text), end+8)]), "}")
	if closes && strings.Count(before, "{") > strings.Count(before, "}") {
		return min(len(d.text), end+8) - len(rest)
	}
	return end
}

// answerWord looks around the word "answer" at offset at.
func (d *document) answerWord(at int) (kind markerKind, start, end int, ok bool) {
	before, rest := d.lineBefore(at), d.lower[at+len("answer"):]
	start = at
	for _, final := range []string{"final ", "final_", "final-", "final", "correct ", "correct_"} {
		if b, ok := strings.CutSuffix(before, final); ok {
			before, start = b, at-len(final)
			break
		}
	}
	offset := func(rest string) int { return len(d.text) - len(rest) }
	last := byte(' ')
	if before != "" {
		last = before[len(before)-1]
	}
	switch {
	case isAlnum(last):
		return 0, 0, 0, false
	case last == '<' && strings.HasPrefix(rest, ">"):
		return tag, start - 1, offset(rest[1:]), true
	case (last == '"' || last == '\'') && strings.HasPrefix(rest, string(last)):
		after, ok := strings.CutPrefix(textutil.TrimBlanks(rest[1:]), ":")
		return field, start - 1, offset(after), ok
	}
	for _, word := range []string{"wrong ", "incorrect ", "previous ", "initial ", "first ", "example ", "your ", "their ", "his ", "her ", "if the ", "whether the ", "suppose the ", "assume the "} {
		if b, ok := strings.CutSuffix(before, word); ok && (b == "" || !isAlnum(b[len(b)-1])) {
			return 0, 0, 0, false
		}
	}
	bare := strings.TrimLeft(rest[:min(len(rest), 8)], "*_ }")
	bare = rest[min(len(rest), 8)-len(bare):]
	if after, ok := textutil.CutAny(bare, ":", "：", "= "); ok && !strings.HasSuffix(before, "to ") {
		return label, start, offset(after), true
	}
	if (strings.HasPrefix(bare, "\n") || strings.HasPrefix(bare, "\r\n")) && strings.Trim(before, "#*_ ") == "" { // a heading
		return label, start, offset(bare), true
	}
	if strings.HasPrefix(bare, "to ") { // "the answer to the question is"
		clause := bare[:min(len(bare), 60)]
		if i := strings.Index(clause, " is"); i >= 0 && !strings.ContainsAny(clause[:i], ".,\n\"") {
			bare = bare[i+1:]
		}
	}
	bare, _ = textutil.CutAny(bare, "choice ", "option ", "here ")
	after, ok := textutil.CutAny(bare, "is", "would be", "should be", "must be", "will be", "appears to be", "seems to be", "has to be", "turns out to be")
	return phrase, start, offset(after), ok && (after == "" || !isAlnum(after[0])) && len(bare) < len(rest)
}

// dropInventedQuestion cuts the reply where, having answered, the model goes on
// to make up the next example.
func (d *document) dropInventedQuestion() {
	if len(d.markers) == 0 {
		return
	}
	for at := d.markers[0].end; ; {
		i := strings.IndexByte(d.lower[at:], '\n')
		if i < 0 {
			return
		}
		at += i + 1
		line := strings.TrimLeft(d.lower[at:min(len(d.lower), at+40)], "#*_ ")
		rest, ok := textutil.CutAny(line, "question", "problem", "user", "human", "q", "问题", "题目", "问")
		if _, colon := textutil.CutAny(strings.TrimLeft(rest, "*_ "), ":", "："); ok && colon && !d.fenced(at) {
			d.cut(at)
			return
		}
	}
}

// dropInventedAnswers cuts the reply where the model goes on to answer questions
// that nobody asked: line after line with an answer, and no reasoning between.
func (d *document) dropInventedAnswers() {
	follows := func(a, b marker) bool {
		_, gap, newline := strings.Cut(d.lower[min(a.end, b.start):b.start], "\n")
		return newline && a.kind == phrase && b.kind == phrase && strings.TrimSpace(gap) == "the"
	}
	for i := 0; i+2 < len(d.markers); i++ {
		if m := d.markers[i:]; follows(m[0], m[1]) && follows(m[1], m[2]) {
			d.cut(m[0].end + strings.IndexByte(d.text[m[0].end:], '\n'))
		}
	}
}

func (d *document) cut(at int) {
	d.text = strings.TrimRight(d.text[:at], " \t\r\n")
	d.lower = d.lower[:len(d.text)]
	d.markers = slices.DeleteFunc(d.markers, func(m marker) bool { return m.end > len(d.text) })
}

// retracted reports whether the reply takes back what it announced at m.
func (d *document) retracted(m marker) bool {
	after := d.lower[m.end:min(len(d.lower), m.end+200)]
	return slices.ContainsFunc([]string{"wait, no", "that's wrong", "that is wrong", "i made a mistake", "correction:"}, func(words string) bool {
		return strings.Contains(after, words)
	})
}

var thinksAgain = []string{"re-examine", "reexamine", "reconsider", "re-evaluate", "reevaluate", "recheck", "re-check"}

// secondThoughts returns the conclusion of a reply that thinks again after what it said at m.
func (d *document) secondThoughts(m marker, spec *Spec) (Reading, bool) {
	after := d.lower[m.end:min(len(d.lower), m.end+400)]
	isInAfter := func(word string) bool { return strings.Contains(after, word) }
	if m.kind != phrase || !slices.ContainsFunc(thinksAgain, isInAfter) || !Concludes(d.text[m.end:]) {
		return Reading{}, false
	}
	r, v := readProse(d, spec)
	return r, v == found && isAtom(r.Answer)
}

// delimitedBefore reports whether a tag or a box comes before marker i.
func (d *document) delimitedBefore(i int) bool {
	return slices.ContainsFunc(d.markers[:i], func(m marker) bool { return m.kind == tag || m.kind == boxed })
}

func isAlnum(c byte) bool { return textutil.IsDigit(c) || textutil.IsLetter(c) }
